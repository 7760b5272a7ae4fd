"""Parses a table of losses into `SeverityData`."""

from dataclasses import replace
from functools import partial
from typing import override

import numpy as np

from akaike.arrays import FloatArray, IndexArray
from akaike.datasets.observations import SeverityData
from akaike.datasets.source import ConstantTermNote
from akaike.errors import AkaikeError, OptionHint
from akaike.formatting import format_count, format_names, format_number, quote_text
from akaike.parsing.cell_sequences import CellSequence, factorize_cells
from akaike.parsing.cells import Cell, format_cell, guess_number, normalize_label
from akaike.parsing.claims.ambiguity_checks import check_duplicate_claim_ids, check_layer_units, check_title_threshold
from akaike.parsing.claims.contract_terms import check_terms_are_applied, find_labelled_cells
from akaike.parsing.claims.layout import SEVERITY_SCHEMA
from akaike.parsing.claims.literals import parse_amount
from akaike.parsing.claims.loss_basis import build_severity_data
from akaike.parsing.claims.settings import MAX_PANEL_ROWS, SheetSetting
from akaike.parsing.claims.table import ClaimsTable
from akaike.parsing.claims.trend import check_threshold_is_trended
from akaike.parsing.claims_headings import (
    CLAIMS_FIELDS,
    HeaderCategory,
    indicates_net_of_deductible,
    indicates_reserves,
)
from akaike.parsing.options import NO_COLUMN, matches_column
from akaike.parsing.roles.policy_terms import detect_policy_term

_CENSORING_FLAGS = dict.fromkeys(("1", "true", "yes", "y"), 1.0) | dict.fromkeys(("0", "false", "no", "n", ""), 0.0)
_BLANK_REPLACEMENTS = {"deductible": "0 where there is none", "limit": "none for no limit"}
_UNASSIGNED_CATEGORIES = (None, HeaderCategory.GROUP, HeaderCategory.LOWER, HeaderCategory.UPPER)


class SeverityTable(ClaimsTable):
    schema = SEVERITY_SCHEMA
    is_discrete = False

    @override
    def _read_values(self, field: str) -> FloatArray:
        if field != "censored":
            return super()._read_values(field)
        return _parse_censoring_flags(self.records.get_cells(self.fields[field].index), self.fit_options.censored_value)

    @override
    def _prepare_table(self) -> None:
        for term in ("deductible", "limit"):
            self._resolve_term(term)
        self._check_labelled_terms()
        if "value" not in self.fields:
            return
        losses, loss_heading = self.values["value"], self.fields["value"].heading
        titles = (loss_heading, *self.header.title_lines)
        if "deductible" in self.values and not self._is_explicit("deductible"):
            unused_columns = (
                (column.label, self.records.read_numbers(column.index))
                for column in self.unused_columns
                if column.has_numbers
            )
            check_threshold_is_trended(
                loss_heading, self._get_headings()["deductible"], losses, self.values["deductible"], unused_columns
            )
        limit = self.fit_options.limit
        if limit and not self._is_explicit("limit") and (losses > limit + (self.fit_options.deductible or 0)).any():
            raise AkaikeError(
                "some losses exceed the limit stated above the data, so it may be a layer's limit and cap nothing",
                'Start its label with "Note:". If it does censor the losses, give it as a column or an option',
                OptionHint("limit"),
            )
        self._check_unused_columns(losses, loss_heading)
        check_layer_units(self.fit_options.analysis_options.layers, losses, titles)
        self._check_title_threshold(losses, titles)

    def _check_title_threshold(self, losses: FloatArray, titles: tuple[str, ...]) -> None:
        if "deductible" not in self.values:
            check_title_threshold(losses, titles)

    def _select_dataset_values(self, values: dict[str, FloatArray]) -> dict[str, FloatArray]:
        return values

    def _resolve_term(self, term: str) -> None:
        """Put the deductible or the limit in `values`, whether it comes from a column, a label or an option."""
        amount, column = getattr(self.fit_options, term), self.fields.get(term)
        if amount is not None and column:
            cause = f"the {term} is given both as an option and as {column.label}"
            raise AkaikeError(cause, "Omit the option, or disable the column", OptionHint("columns", (term, NO_COLUMN)))
        if amount is not None:
            self.values[term] = np.broadcast_to(float(amount), len(self.records.rows))
            self.notes.append(ConstantTermNote(f"Every row has a {term} of {format_number(amount)}."))
        elif column:
            self.records.check_not_merged(column.index, _BLANK_REPLACEMENTS[term])
            if term == "deductible" and (blank_count := int(np.isnan(self.values[term]).sum())):
                self.notes.append(
                    f"The deductible is blank in {format_count(blank_count, 'row')}, which is read as none."
                )

    def _is_explicit(self, term: str) -> bool:
        """Whether the caller gave `term` or named its heading. Selecting a column by position does not count."""
        if column := self.fields.get(term):
            return any(matches_column(target, column.heading, None) for _, target in self.options.columns)
        return getattr(self.options.fitting, term, None) is not None

    def _get_headings(self) -> dict[str, str]:
        labels = {setting.field: setting.label for setting in self.header.settings}
        return labels | {field: column.heading for field, column in self.fields.items()}

    def _check_labelled_terms(self) -> None:
        """Reject a term that is stated outside the records and has no effect on the results."""
        grid, header, rows = self.grid, self.header, self.records.rows
        applied_labels = {setting.label for setting in header.settings if self._is_applied(setting)}
        outer_rows = [*grid.filled_rows[: grid.filled_rows.index(rows[0])], *grid.get_rows_below(rows[-1])]
        table_columns = {column.index for column in self.fields.values()}
        for column in header.columns:
            is_adjacent = column.index - 1 <= max(table_columns)
            if len(grid.columns[column.index]) > MAX_PANEL_ROWS or (column.heading and is_adjacent):
                table_columns.add(column.index)
        texts = {
            (row, index): format_cell(cells[row])
            for index, cells in grid.columns.items()
            for row in (outer_rows if index in table_columns else cells)
            if row in cells and not (row == header.row and index in table_columns)
        }
        labelled = [cell for cell in find_labelled_cells(grid, texts) if cell.label.rstrip(" :=") not in applied_labels]
        is_pricing = bool(self.fit_options.analysis_options.layers)
        check_terms_are_applied(grid, labelled, self.values.keys(), is_pricing, rows[-1])

    def _is_applied(self, setting: SheetSetting) -> bool:
        """A labelled deductible or limit is not applied if it is stricter than the column that replaces it."""
        if setting.field not in self.fields or self.fields[setting.field].explicit_fields:
            return setting.field in self.schema.setting_fields
        amount, values = parse_amount(setting.texts[0], self.options.decimal), self.values[setting.field]
        return bool((np.nan_to_num(values) >= amount if setting.field == "deductible" else values <= amount).all())

    def _check_unused_columns(self, losses: FloatArray, loss_heading: str) -> None:
        """Reject an unused column that behaves as a policy term. A single segment may be too small to show it."""
        roles = {role for role in CLAIMS_FIELDS if role not in self.values and not self.options.is_role_disabled(role)}
        columns = [
            column
            for column in self.unused_columns
            if column.category in _UNASSIGNED_CATEGORIES and not column.explicit_fields
        ]
        deductibles, limits = (self.values.get(term, np.nan) for term in ("deductible", "limit"))
        read_candidates, is_estimate = partial(self._read_candidates, columns), indicates_reserves(loss_heading)
        if columns and (match := detect_policy_term(losses, deductibles, limits, is_estimate, roles, read_candidates)):
            raise self._build_role_error(match)

    @override
    def _build_data(self, values: dict[str, FloatArray], indices: IndexArray, notes: list[str]) -> SeverityData:
        notes += check_duplicate_claim_ids(self.unused_columns, partial(self.records.get_cells, indices=indices))
        if values.keys() >= {"lower", "upper"}:
            _join_bands(values["lower"], values["upper"])
        if (flags := values.pop("censored", None)) is not None and "value" in values:
            # A censored loss is an open band that starts at its amount.
            is_censored = (flags == 1) & ~np.isnan(values["value"])
            values["lower"] = np.where(is_censored, values["value"], values.get("lower", np.nan))
            values["value"] = np.where(is_censored, np.nan, values["value"])
        title = next(filter(indicates_net_of_deductible, self.header.title_lines), "")
        headings = self._get_headings()
        data = build_severity_data(self._select_dataset_values(values), self.fit_options, headings, title)
        # A censoring point hides part of a loss, but unlike a policy limit it does not cap the payment.
        return replace(data, limit=None) if "censor" in headings.get("limit", "").casefold() else data

    @override
    def _describe_fields(self) -> dict[str, str]:
        is_net, caps_payment = self.fit_options.net_of_deductible, self.fit_options.limit_basis == "payment"
        payment_limit = "the limit on the payment, so a loss is censored at deductible plus limit"
        return {
            "value": "the payment, to which the deductible is added" if is_net else "the ground-up loss",
            "limit": payment_limit if caps_payment else "the limit, at which a loss is censored",
        }


def _parse_censoring_flags(cells: CellSequence, censored_value: str | None) -> FloatArray:
    """Return 1 for a censored loss, 0 for another and NaN for an invalid flag. `censored_value` is comma-separated."""
    distinct, codes = factorize_cells(cells)
    if censored_value is None:
        return np.asarray(
            np.take([_CENSORING_FLAGS.get(format_cell(cell).casefold(), np.nan) for cell in distinct], codes)
        )

    def normalize_flag(cell: Cell | None) -> float | str:
        return normalize_label(format_cell(cell).strip()) if (number := guess_number(cell)) is None else number

    censored_flags = set(map(normalize_flag, censored_value.split(",")))
    is_censored = {cell: normalize_flag(cell) in censored_flags for cell in distinct}
    if not any(is_censored.values()):
        raise AkaikeError(
            f"no censoring flag is {quote_text(censored_value)}",
            f"Choose from {format_names(sorted(map(format_cell, is_censored)))}",
            OptionHint("censored_value"),
        )
    flags: FloatArray = np.array(list(is_censored.values()), dtype=float)[codes]
    return flags


def _join_bands(lower: FloatArray, upper: FloatArray) -> None:
    """Close the rounding gaps in `lower`, in place: after "0-1,000", the band "1,001-5,000" starts at 1,000."""
    ends = np.round(upper, 2)
    bands = np.unique(np.column_stack([np.nan_to_num(lower), ends])[~np.isnan(ends)], axis=0)
    if (bands[1:, 0] < bands[:-1, 1]).any() or (bands[:, 0] == bands[:, 1]).any():
        return  # Per-claim intervals and exact losses do not partition the range.
    for step in (0.01, 1.0):
        has_gap = np.isin(np.round(lower - step, 2), ends) & ~np.isin(np.round(lower, 2), ends)
        lower[has_gap] = np.round(lower[has_gap] - step, 2)
