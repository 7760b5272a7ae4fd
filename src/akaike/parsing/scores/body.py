"""Classifies the rows below a header as models, section titles, summaries or notes."""

import math
import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import median

import numpy as np

from akaike.arrays import BoolArray
from akaike.errors import AkaikeError
from akaike.formatting import quote_text
from akaike.parsing.cell_sequences import flag_cells
from akaike.parsing.cells import (
    Cell,
    UncalculatedFormula,
    format_cell,
    guess_number,
    is_missing_marker,
    is_number,
    is_text,
    is_value,
)
from akaike.parsing.grid import Grid
from akaike.parsing.numbers import flag_plain_numbers
from akaike.parsing.options import ReadOptions
from akaike.parsing.score_headings import FIT_ROLES, NUMERIC_ROLES, ScoreRole
from akaike.parsing.scores.header import ScoreTableColumn, ScoreTableHeader, has_text_cells
from akaike.parsing.summary_rows import find_summary_kind, matches_aggregate

_NOTE = re.compile(
    r"(?i)(notes?|n\.b\.|abbreviations|signif\. codes|models? ranked|ranked by|random terms|warning)\b"
    r"|[*†‡¹²³ᵃᵇ`>]|[a-c][.)] |(n|c-?hat|ĉ|sample size|observations)\s*[=:]|.*\w: |(\S+ ){2,}\S*[^\s(.]\.$"
    r"|([^\W\d]+,? ){6}"
)
_REMARK = re.compile(r"(?i)(notes?|sources?|n\.?b\.?):|[*†‡]")
_MALFORMED_NUMBER = re.compile(r"\S*\d\S*$|\S+ [-\d.,]+$")
_SETTING_PREFILTER = re.compile(r"(?i)^\W*n(?![a-z])|obs|used|size|points|hat|ĉ|overd")
_FIRST_CHUNK_ROWS = 32
_MAX_GAP_ROWS = 5
_MAX_SECTION_ROWS = 200


def is_note(text: str) -> bool:
    return bool(_NOTE.match(text))


@dataclass
class ScoreTableBody:
    model_rows: list[int] = field(default_factory=list)
    label_rows: list[int] = field(default_factory=list)
    """Rows with a name and nothing else, before a model: section titles or failed fits."""
    rows_after_gap: set[int] = field(default_factory=set)
    note_rows: list[int] = field(default_factory=list)
    """Rows of text, which may state n or c-hat."""
    skipped_rows: dict[int, str] = field(default_factory=dict)
    last_row: int = 0
    error: AkaikeError | None = None


def classify_body_rows(grid: Grid, header: ScoreTableHeader, options: ReadOptions) -> ScoreTableBody:
    return _RowClassifier(grid, header, options).classify_rows()


class _RowClassifier:
    def __init__(self, grid: Grid, header: ScoreTableHeader, options: ReadOptions) -> None:
        self.grid, self.header, self.options = grid, header, options
        columns = header.columns
        fit_columns = [column for column in columns if column.role in (ScoreRole.SCORE, ScoreRole.LOGLIK)]
        self.fit_cells = self._get_column_cells(
            fit_columns or [column for column in columns if column.role in FIT_ROLES]
        )
        self.k_cells = self._get_column_cells([column for column in columns if column.role == ScoreRole.K])
        self.numeric_cells = self._get_column_cells([column for column in columns if column.role in NUMERIC_ROLES])
        self.group_cells = self._get_column_cells([column for column in columns if column.role == ScoreRole.GROUP])
        text_columns = [column for column in columns if column.role not in NUMERIC_ROLES]
        name_columns = [column for column in text_columns if column.role in (ScoreRole.NAME, ScoreRole.GROUP)]
        unknown_columns = [
            column
            for column in text_columns
            if column.role == ScoreRole.UNKNOWN and has_text_cells(grid, header.row, column)
        ]
        self.name_cells = self._get_column_cells(
            name_columns
            if any(column.role == ScoreRole.NAME for column in name_columns)
            else name_columns + unknown_columns
        )
        self.all_cells = self._get_column_cells(list(columns))
        self.body = ScoreTableBody(last_row=header.row)
        self.pending_labels: list[int] = []
        self.scored_rows: list[int] = []
        self.subtotal_start = 0

    def _get_column_cells(self, columns: list[ScoreTableColumn]) -> list[Mapping[int, Cell]]:
        return [self.grid.columns.get(column.index, {}) for column in columns]

    def classify_rows(self) -> ScoreTableBody:
        body, previous_row, next_header = self.body, self.header.row, None
        for row, is_ordinary in self._iter_rows():
            if is_ordinary and self.scored_rows and self.scored_rows[-1] == previous_row == row - 1:
                body.model_rows.append(row)
                self.scored_rows.append(row)
                body.last_row = previous_row = row
                continue
            if row > previous_row + 1:
                body.rows_after_gap.add(row)
            fit_values = [cell for cells in self.fit_cells if (cell := cells.get(row)) is not None]
            label = next((format_cell(cells[row]) for cells in self.name_cells if row in cells), "")
            is_detached = bool(self.scored_rows) and (
                row in body.rows_after_gap or previous_row not in (body.model_rows[-1], *self.pending_labels)
            )
            if self._starts_another_table(row, fit_values, label, is_detached):
                next_header = row
                break
            if fit_values:
                self._classify_scored_row(row, fit_values, label, is_detached, row - previous_row - 1)
            else:
                self._classify_unscored_row(row, label)
            previous_row = row
        self._classify_trailing_labels(next_header)
        return body

    def _iter_rows(self) -> Iterator[tuple[int, bool]]:
        """Yield each filled row, and whether it can only be a model if it directly follows one.

        Chunks double in size, so that a short table does not scan the rest of a long sheet.
        """
        rows = self.grid.filled_rows
        start, size = bisect_right(rows, self.header.row), _FIRST_CHUNK_ROWS
        while chunk := rows[start : start + size]:
            for row, is_ordinary in zip(chunk, self._flag_ordinary_rows(chunk).tolist(), strict=True):
                if is_ordinary or any(row in cells for cells in self.all_cells):
                    yield row, is_ordinary
            start, size = start + size, 2 * size

    def _flag_ordinary_rows(self, rows: Sequence[int]) -> BoolArray:
        """Flag the rows that have a name and a plain fit value, and no label of a summary or a setting."""
        if not self.name_cells:
            return np.zeros(len(rows), dtype=bool)
        is_ordinary = flag_plain_numbers(list(map(self.fit_cells[0].get, rows)))
        for column in self.all_cells:
            cells = list(map(column.get, rows))
            texts = {cell for cell in cells if type(cell) is str and not cell[-1].isdigit()}
            special: set[Cell | None] = {text for text in texts if find_summary_kind([text])}
            if column is self.name_cells[0]:
                special |= {text for text in texts if _SETTING_PREFILTER.search(text) and self._is_setting_label(text)}
                special |= {None, UncalculatedFormula()}
            if special:
                is_ordinary &= ~flag_cells(cells, special)
        return is_ordinary

    def _is_setting_label(self, label: str) -> bool:
        spec = self.options.classify_heading(label)
        return spec is not None and spec.role in (ScoreRole.N, ScoreRole.C_HAT)

    def _starts_another_table(self, row: int, fit_values: list[Cell], label: str, is_detached: bool) -> bool:
        if any(map(is_value, fit_values)):
            # A transposed table starts with a row such as "AIC".
            spec = self.options.classify_heading(label) if is_detached or self.pending_labels else None
            return bool(self.scored_rows and spec and spec.is_table_marker)
        cells = [cells[row] for cells in self.all_cells if row in cells]
        if any(map(is_number, cells)) and not (
            fit_values and all(self.options.classify_heading(format_cell(value)) for value in fit_values)
        ):
            return False
        if (fit_values or len(cells) > 1) and any(self.options.is_fit_heading(format_cell(cell)) for cell in cells):
            return True
        has_only_text = bool(fit_values) and not any(_MALFORMED_NUMBER.match(format_cell(cell)) for cell in fit_values)
        is_other_header = has_only_text and (len(cells) > 1 or not self.name_cells)
        if not (is_other_header and (is_detached or not self.body.rows_after_gap.isdisjoint(self.pending_labels))):
            return False
        self.body.skipped_rows[row] = "the headings of some other table, where this one ends"
        return True

    def _classify_scored_row(self, row: int, fit_values: list[Cell], label: str, is_detached: bool, gap: int) -> None:
        body = self.body
        summary = self._find_summary_kind(row)
        if summary and self._is_aggregate(row, summary):
            self.subtotal_start = len(self.scored_rows)
            body.skipped_rows[row] = "a total or other summary"
        elif self._is_setting(row, label) or (not label and self._is_note_row(fit_values, is_detached)):
            self._add_note_row(row)
        elif not label and (self.name_cells or len(self.scored_rows) > 1) and self._is_unlabelled_summary(row):
            body.skipped_rows[row] = "a total or other summary"
        elif not label and not self.scored_rows and self._is_placeholder_row(row):
            body.skipped_rows[row] = "no name and no value"
        elif is_detached and self._is_isolated_value(row, label, gap):
            body.skipped_rows[row] = "an isolated value"
        else:
            starts_group = self.pending_labels or any(row in cells for cells in self.group_cells)
            is_ambiguous = summary == "sum" or ((summary or is_detached) and not starts_group)
            if is_ambiguous and (summary or self._count_values(row) == 1) and self._is_outlier(row):
                body.error = body.error or AkaikeError(
                    f"{quote_text(label) if label else 'this row'} is far outside the range "
                    "of the models above it, and may not be a model",
                    "Delete the row if it is not a model. If it is one, rename it and remove the blank rows above it",
                ).add_location(self.grid.format_row_location(row))
            self._add_model_row(row)
            self.scored_rows.append(row)

    def _classify_unscored_row(self, row: int, label: str) -> None:
        has_k = any(is_value(cells.get(row)) for cells in self.k_cells)
        summary = self._find_summary_kind(row)
        if summary and self.scored_rows and (not has_k or self._is_aggregate(row, summary)):
            self.body.skipped_rows[row] = "a total or other summary"
        elif _REMARK.match(label):
            self._add_note_row(row)
        elif label and has_k:
            self._add_model_row(row)
        elif label and not self._count_values(row):
            self.pending_labels.append(row)
        elif label and not self.options.classify_heading(label) and row not in self.body.rows_after_gap:
            self._add_model_row(row)
        elif label or any(is_text(cells.get(row)) for cells in self.all_cells):
            self._add_note_row(row)
        elif has_k:
            self.body.skipped_rows[row] = "neither a name nor a score"

    def _add_model_row(self, row: int) -> None:
        self.body.label_rows += self.pending_labels
        self.pending_labels = []
        self.body.model_rows.append(row)
        self.body.last_row = row

    def _add_note_row(self, row: int) -> None:
        self.body.note_rows.append(row)
        self.body.skipped_rows[row] = "a note"

    def _classify_trailing_labels(self, next_header: int | None) -> None:
        """Classify trailing names without values: failed fits if adjacent to the models, else notes or a title."""
        body, pending = self.body, self.pending_labels
        self.pending_labels = []
        next_table_start = math.inf
        if next_header is not None:
            gaps = [row for row in body.rows_after_gap if body.last_row < row < next_header]
            is_titled = next_header not in body.rows_after_gap or len(gaps) > 0
            next_table_start = (max(gaps) if gaps else next_header - 1) if is_titled else next_header
            body.note_rows = [row for row in body.note_rows if row < next_table_start]
        for row in pending:
            label = next(format_cell(cells[row]) for cells in self.name_cells if row in cells)
            if row >= next_table_start:
                break
            if row == body.last_row + 1 and body.model_rows and self._is_model_name(label):
                self._add_model_row(row)
            else:
                self._add_note_row(row)

    def _is_model_name(self, label: str) -> bool:
        """Return False for a label formatted like a note, unless the first model's name is too."""
        others = (format_cell(cells.get(self.body.model_rows[0])) for cells in self.name_cells)
        return not is_note(label) or any(map(is_note, others))

    def _is_placeholder_row(self, row: int) -> bool:
        """Return whether `row` is a units row that contains only dashes."""
        is_named = any(row + 1 in cells for cells in self.name_cells)
        return is_named and all(is_missing_marker(cells[row]) for cells in self.numeric_cells if row in cells)

    def _is_setting(self, row: int, label: str) -> bool:
        """Return whether `row` states n or c-hat, as in "n | 120" below the models."""
        has_one_value = bool(self.scored_rows) and self._count_values(row) == 1
        return has_one_value and self._is_setting_label(label) and self._is_outlier(row)

    @staticmethod
    def _is_note_row(fit_values: list[Cell], is_detached: bool) -> bool:
        text = format_cell(fit_values[0])
        return all(map(is_text, fit_values)) and (is_note(text) or (is_detached and not _MALFORMED_NUMBER.match(text)))

    def _count_values(self, row: int) -> int:
        return sum(is_value(cells.get(row)) for cells in self.numeric_cells)

    def _find_summary_kind(self, row: int) -> str | None:
        return find_summary_kind(cells.get(row) for cells in self.all_cells)

    def _is_aggregate(self, row: int, kind: str) -> bool:
        """Return whether `row` aggregates all preceding models, or those since the last subtotal."""
        following = [cells.get(row + 1) for cells in self.all_cells]
        is_last_row = not any(map(is_number, following)) or find_summary_kind(following)
        starts = {self.subtotal_start, 0 if is_last_row else self.subtotal_start}
        if kind != "sum" and not is_last_row and len(self.scored_rows) - self.subtotal_start > _MAX_SECTION_ROWS:
            return False
        return bool(self.scored_rows) and all(
            any(
                matches_aggregate(cells[row], [cells.get(scored_row) for scored_row in self.scored_rows[start:]], kind)
                for start in starts
            )
            for cells in self.fit_cells + self.k_cells
            if is_number(cells.get(row))
        )

    def _is_unlabelled_summary(self, row: int) -> bool:
        if not self.scored_rows or (
            self.name_cells and not any(self.scored_rows[-1] in cells for cells in self.name_cells)
        ):
            return False
        if any(row + 1 in cells for cells in self.fit_cells):
            return False
        if any(isinstance(cells.get(row), UncalculatedFormula) for cells in self.fit_cells):
            return bool(self.name_cells)
        has_numbers = any(is_number(cells.get(row)) for cells in self.fit_cells)
        kinds = ("sum", "min") if self.name_cells else ("sum",) if self._is_outlier(row) else ()
        return has_numbers and any(self._is_aggregate(row, kind) for kind in kinds)

    def _is_isolated_value(self, row: int, label: str, gap: int) -> bool:
        if self._count_values(row) > 1 and (label or not self.name_cells):
            return False
        has_fewer_values = self._count_values(self.scored_rows[0]) > self._count_values(row)
        if label:
            return has_fewer_values and self._is_outlier(row)
        return bool(self.name_cells) or (gap > _MAX_GAP_ROWS and self._is_outlier(row))

    def _is_outlier(self, row: int) -> bool:
        """Return whether the fit value in `row` is far outside the range of the last 50 models."""
        for cells in self.fit_cells:
            number = guess_number(cells.get(row))
            previous_values = [
                value
                for scored_row in self.scored_rows[-50:]
                if (value := guess_number(cells.get(scored_row))) is not None
            ]
            if number is not None and previous_values:
                margin = max(abs(median(previous_values)) / 2, 3 * (max(previous_values) - min(previous_values)), 10)
                return not min(previous_values) - margin <= number <= max(previous_values) + margin
        return False
