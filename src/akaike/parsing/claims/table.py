"""The parsing steps that severity and frequency tables share."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import ClassVar

import numpy as np

from akaike.arrays import BoolArray, FloatArray, IndexArray
from akaike.datasets.observations import Observations
from akaike.datasets.source import ColumnUsage, ParsedDataset
from akaike.errors import AkaikeError, OptionHint
from akaike.formatting import format_number, quote_text
from akaike.parsing.claims.ambiguity_checks import check_count_column
from akaike.parsing.claims.layout import ClaimsColumn, ClaimsHeader, ClaimsSchema
from akaike.parsing.claims.segments import select_grouping_columns, split_segments
from akaike.parsing.claims.settings import apply_settings
from akaike.parsing.grid import Grid
from akaike.parsing.options import NO_COLUMN, FitOptions, ReadOptions
from akaike.parsing.records.amounts import check_single_currency, describe_invalid_amount, parse_bands
from akaike.parsing.records.reader import RecordTable, read_records
from akaike.parsing.roles.candidates import CandidateColumn, RoleMatch

_NOT_APPLICABLE = r"[-–—.]|<?n\.?/?a\.?>?|nan|none|null"
_UNBOUNDED = rf"{_NOT_APPLICABLE}|\+?inf(inity)?|∞|\+|unlimited|no limit|open|(and |& |or )?(over|above|more|up)"
_BLANK_PATTERNS = {
    "deductible": f"{_NOT_APPLICABLE}|nil",
    "limit": _UNBOUNDED,
    "lower": rf"{_NOT_APPLICABLE}|-inf(inity)?|-∞|under|below|up to|less than",
    "upper": _UNBOUNDED,
}
_FIELD_DESCRIPTIONS = {
    "count": "how many observations the row stands for",
    "deductible": "the deductible, below which a loss is not seen",
    "censored": "whether the loss is censored",
    "lower": "the start of a band",
    "upper": "the end of a band",
    "exposure": "the exposure of each observation",
}
_ROLE_REMEDIES = {
    "deductible": ", and state whether the amounts are ground-up or net of it",
    "censored": ", and give the value that marks a censored loss",
}


class ClaimsTable(ABC):
    """One table of claims. Construction reads and validates the whole table; `iter_datasets` splits it by segment."""

    schema: ClassVar[ClaimsSchema]
    is_discrete: ClassVar[bool]

    def __init__(self, grid: Grid, header: ClaimsHeader, fields: dict[str, ClaimsColumn], options: ReadOptions) -> None:
        self.grid, self.header, self.fields, self.options = grid, header, fields, options
        settings = (
            setting
            for setting in header.settings
            if setting.field in self.schema.setting_fields and setting.field not in fields
        )
        self.fit_options = apply_settings(options.fitting or FitOptions(), settings, options.decimal)
        if self.fit_options.censored_value is not None and "censored" not in fields:
            raise AkaikeError(
                "censored_value is given, but there is no censoring flag",
                "Name the flag's column",
                OptionHint("columns", ("censored", "HEADING")),
            )
        headings = {column.index: column.heading for column in fields.values()}
        total_column = next(fields[field] for field in ("count", "value", "lower") if field in fields)
        self.records = read_records(grid, header.row, headings, total_column.index, options.decimal, self._flag_classes)
        self.values: dict[str, FloatArray] = {}
        """By field, one value per record, with NaN for a blank. A band label is split into `lower` and `upper`."""
        self.is_invalid: dict[str, BoolArray] = {}
        for field in fields:
            self._read_field(field)
        self._discard_misidentified_fields()
        self.grouping_columns, grouping_notes = select_grouping_columns(self.records, header, options)
        self.segments = split_segments(self.records, self.grouping_columns)
        self.notes = [*self.records.notes, *grouping_notes]
        used_columns = {*fields.values(), *self.grouping_columns}
        self.unused_columns = [column for column in header.columns if column not in used_columns]
        self._prepare_table()

    @abstractmethod
    def _prepare_table(self) -> None:
        """Complete `values`, and run the checks that need all segments."""

    @abstractmethod
    def _build_data(self, values: dict[str, FloatArray], indices: IndexArray, notes: list[str]) -> Observations:
        """Build the dataset of the segment at `indices` from its `values`, and append to its `notes`."""

    @abstractmethod
    def _describe_fields(self) -> dict[str, str]:
        """Return the descriptions of the fields whose meaning depends on the type of table."""

    def _read_values(self, field: str) -> FloatArray:
        return self.records.read_numbers(self.fields[field].index)

    def _read_field(self, field: str) -> None:
        self.values[field] = self._read_values(field)
        self.is_invalid[field] = is_invalid = np.isnan(self.values[field])
        indices, blank_pattern = np.flatnonzero(is_invalid), _BLANK_PATTERNS.get(field, "")
        cells = self.records.get_cells(self.fields[field].index, indices)
        is_invalid[indices] = [
            cell is not None and not (isinstance(cell, str) and re.fullmatch(blank_pattern, cell, re.I))
            for cell in cells
        ]
        if field == "value" and "lower" not in self.fields and is_invalid.any():
            bounds = np.full((2, len(is_invalid)), np.nan)
            bounds[:, indices] = parse_bands(cells, self.records.decimal_mark, self.is_discrete)
            self.values["lower"], self.values["upper"] = bounds
            is_invalid &= np.isnan(bounds[0])

    def _flag_classes(self, records: RecordTable) -> BoolArray:
        """A row with a count and its own value or band is no unlabelled total, even if its count equals the sum."""
        is_class = np.zeros(len(records.rows), dtype=bool)
        for field in self.fields.keys() & {"value", "lower"} if "count" in self.fields else ():
            values = records.read_numbers(self.fields[field].index).copy()
            indices = np.flatnonzero(np.isnan(values))
            cells = records.get_cells(self.fields[field].index, indices)
            values[indices], _ = parse_bands(cells, records.decimal_mark, self.is_discrete)
            is_class |= ~np.isnan(values) & ~np.isclose(2 * values, np.nansum(values))
        return is_class

    def _discard_misidentified_fields(self) -> None:
        """Discard the fields whose values contradict the role that their headings suggest."""
        values, fields, discarded = self.values, self.fields, []
        if "count" in fields and not fields["count"].explicit_fields and _is_serial_number(values["count"]):
            discarded.append("count")
        if fields.keys() >= {"value", "lower"}:
            has_counts = "count" in fields and not discarded
            if not (has_counts or fields["lower"].explicit_fields or np.isnan(values["value"]).any()):
                discarded += ["lower", "upper"]  # without counts, From and To are a period and not a band
            elif not np.isnan(np.fmax(values["lower"], values.get("upper", np.nan))).any():
                discarded.append("value")  # the band's total or mean
        for mapping in (fields, values, self.is_invalid):
            for field in discarded:
                mapping.pop(field, None)

    def _read_candidates(self, columns: Sequence[ClaimsColumn], indices: IndexArray) -> Iterator[CandidateColumn]:
        for column in columns:
            cells = self.records.get_cells(column.index, indices)
            yield CandidateColumn(column.label, column.heading, cells, self.options.decimal, self.grid.decimal_hint)

    @staticmethod
    def _build_role_error(match: RoleMatch) -> AkaikeError:
        return AkaikeError(
            match.cause,
            f"Name that column as the {match.role} column{_ROLE_REMEDIES.get(match.role, '')}. "
            "If it has no such role, disable the role or omit the column",
            OptionHint("columns", (match.role, match.column.heading or "LETTER:LETTER")),
            OptionHint("columns", (match.role, NO_COLUMN)),
        )

    def iter_datasets(self, file: str) -> Iterator[ParsedDataset[Observations] | AkaikeError]:
        """Yield each segment's dataset or error: an invalid segment does not stop the others."""
        used_columns = [column.index for column in (*self.fields.values(), *self.grouping_columns)]
        source = self.grid.format_source(file, self.records.format_range(used_columns))
        for name, indices in self.segments.items():
            locate_error = partial(self._locate_error, name, indices)
            values, notes = {field: column[indices] for field, column in self.values.items()}, self.notes.copy()
            try:
                self._check_cells(indices)
                candidates = [column for column in self.unused_columns if column.has_numbers]
                is_count_disabled = self.options.is_role_disabled("count")
                check_count_column(values, self.fields.get("count"), [] if is_count_disabled else candidates)
                data = self._build_data(values, indices, notes)
            except AkaikeError as error:
                yield locate_error(error)
                continue
            analysis_options = self.fit_options.analysis_options
            if (claims_per_year := analysis_options.claims_per_year) and len(self.segments) > 1:
                share = data.n / float(np.nansum(self.values.get("count", len(self.records.rows))))
                analysis_options = replace(analysis_options, claims_per_year=claims_per_year * share)
                notes.append(
                    f"This segment has {share:.1%} of the claims, "
                    f"and so of the {format_number(claims_per_year)} a year."
                )
            yield ParsedDataset(
                data,
                name=name or self.grid.get_display_name(file),
                source=source,
                columns=self._describe_columns(),
                notes=tuple(notes),
                analysis_options=analysis_options,
                locate_error=locate_error,
            )

    def _check_cells(self, indices: IndexArray) -> None:
        for field, is_invalid in self.is_invalid.items():
            if len(invalid_indices := np.flatnonzero(is_invalid[indices])):
                cell = self.grid.columns[self.fields[field].index][self.records.rows[indices[invalid_indices[0]]]]
                description, remedy, hints = describe_invalid_amount(cell)
                if field == "censored":
                    description, hints = "neither yes nor no", (OptionHint("censored_value"),)
                    remedy = "Enter yes or 1 for a censored loss and no or 0 otherwise, or name the censored value"
                elif field == "value" and self.is_discrete:
                    remedy += ". Enter 0 for no claims"
                cause = f"the {field} entry is {description}"
                raise AkaikeError(cause, remedy, *hints, indices=invalid_indices, field=field)
        if "value" in self.fields:
            check_single_currency(self.records.get_cells(self.fields["value"].index, indices), "value")

    def _locate_error(self, segment: str, indices: IndexArray, error: AkaikeError) -> AkaikeError:
        column = self.fields.get(error.field) or self.fields.get("value") or self.fields["lower"]
        if error.indices or (error.field in self.fields and column.heading):
            error.add_location(self.records.format_location(column.index, indices[list(error.indices)]))
        return error.add_location(segment and f"segment {quote_text(segment)}")

    def _describe_columns(self) -> tuple[ColumnUsage, ...]:
        descriptions = _FIELD_DESCRIPTIONS | self._describe_fields()
        read_as = {column: descriptions[field] for field, column in self.fields.items()}
        read_as |= dict.fromkeys(self.grouping_columns, "the segment")
        return tuple(
            self.records.describe_column(column.index, column.heading, read_as.get(column))
            for column in self.header.columns
            if column.heading or column in read_as
        )


def _is_serial_number(counts: FloatArray) -> bool:
    """Whether `counts` number the rows, which may since have been sorted or filtered."""
    is_consecutive = len(counts) > 4 and (np.diff(np.sort(counts)) == 1).all()
    return bool(is_consecutive or (len(counts) > 50 and (np.diff(counts) > 0).all()))
