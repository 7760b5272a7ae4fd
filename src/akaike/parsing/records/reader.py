"""Finds the header, body and footer of a table with one record per row, and returns its columns."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from akaike.arrays import BoolArray, FloatArray, IndexArray
from akaike.datasets.source import ColumnUsage
from akaike.errors import AkaikeError
from akaike.formatting import format_list
from akaike.parsing.cell_sequences import CellSequence, compact_rows, convert_rows, flag_cells
from akaike.parsing.cells import Cell, format_cell, is_number
from akaike.parsing.grid import Grid
from akaike.parsing.numbers import DecimalMark
from akaike.parsing.records.amounts import infer_decimal_mark, is_amount_or_band, parse_amounts
from akaike.parsing.records.totals import flag_summary_rows
from akaike.parsing.summary_rows import find_summary_kind, matches_aggregate

MAX_HEADER_ROWS = 60
"""The number of filled rows that are searched for the header."""
SAMPLE_ROWS = 50
_MIN_MERGED_BLANKS = 10
_UNIT = re.compile(r"[(\[]\D*(0{3}s?)?[)\]]|[-–$£€¥]|[A-Z]{3}|units?")
_PROSE = re.compile(r"[^\W\d_]{2,}\W+[^\W\d_]{2,}")


@dataclass(frozen=True, eq=False)
class RecordTable:
    """The records of a grid. A `column` is a grid column, and `indices` are positions in `rows`."""

    grid: Grid
    header_row: int
    rows: Sequence[int]
    decimal_mark: DecimalMark | None
    notes: tuple[str, ...] = ()
    """The rows that were skipped, with the reasons."""
    _numbers: dict[int, FloatArray] = field(default_factory=dict, repr=False)

    def get_cells(self, column: int, indices: IndexArray | None = None) -> CellSequence:
        rows = self.rows if indices is None else self._row_array[indices]
        return self.grid.get_cells(rows, column)

    @cached_property
    def _row_array(self) -> Any:
        return convert_rows(self.rows)

    def read_numbers(self, column: int) -> FloatArray:
        """Return the column's cached values, with NaN for a blank or a cell that is not unambiguously a number."""
        if column not in self._numbers:
            self._numbers[column] = parse_amounts(self.get_cells(column), self.decimal_mark)
        return self._numbers[column]

    def format_location(self, column: int, indices: Iterable[int] = ()) -> str:
        """Name the cells at `indices`, or the column's heading if there are none."""
        return self.grid.format_cell_location([self.rows[index] for index in indices] or [self.header_row], column)

    def format_range(self, columns: Sequence[int]) -> str:
        """Return the A1 range that spans `columns`, from the header to the last record."""
        top_left = self.grid.format_address(max(self.header_row, 0), min(columns))
        return f"{top_left}:{self.grid.format_address(self.rows[-1], max(columns))}"

    def describe_column(self, column: int, heading: str, read_as: str | None) -> ColumnUsage:
        return ColumnUsage(heading, self.grid.format_address(max(self.header_row, 0), column), read_as or "not used")

    def check_not_merged(self, column: int, blank_replacement: str) -> None:
        """Reject a column that has a value only in the first row of each run, as merged cells and pivot tables do."""
        cells = self.get_cells(column)
        if cells[0] is None or cells.count(None) < max(_MIN_MERGED_BLANKS, 2 * len(cells) / 3):
            return
        if all(left != right for left, right in pairwise(cell for cell in cells if cell is not None)):
            raise AkaikeError(
                "most of this column is blank, so each value may apply to the rows below it, as in merged cells",
                f"Fill in every row, with {blank_replacement}",
            ).add_location(self.format_location(column))


def find_numeric_rows(grid: Grid, rows: Iterable[int]) -> list[int]:
    return [row for row in rows if any(is_amount_or_band(cells.get(row)) for cells in grid.columns.values())]


def find_header_row(
    grid: Grid, score_row: Callable[[dict[int, str]], int], rows: Sequence[int] | None = None
) -> int | None:
    """Return the row whose texts, keyed by column, score highest, or None if every score is 0.

    `rows` are the candidates, by default the first filled rows.
    """
    rows = grid.filled_rows[:MAX_HEADER_ROWS] if rows is None else rows
    scores = {row: score for row in rows if (score := score_row(grid.get_row_texts(row)))}
    if not scores:
        return None
    first = max(scores, key=scores.__getitem__)
    # A title may repeat a heading, so the header is the last tie above the data.
    body_start = min(find_numeric_rows(grid, grid.get_rows_below(first)[:MAX_HEADER_ROWS]), default=first + 1)
    return max(row for row, score in scores.items() if row < body_start and score == scores[first])


def read_records(
    grid: Grid,
    header_row: int,
    headings: Mapping[int, str],
    total_column: int,
    decimal: DecimalMark | None,
    flag_class_rows: Callable[[RecordTable], BoolArray] | None = None,
) -> RecordTable:
    """Return the rows below `header_row`, without units, repeated headers, totals, statistics and footnotes.

    `headings` has the columns in use, and `total_column` is the one that a total would sum. `flag_class_rows`, for a
    list of amounts or classes, flags the rows that cannot be unlabelled totals. Without it the columns may be factors
    and small counts, so only the last row can be an unlabelled total, and a label such as Average may be a level.
    """
    rows, skipped_rows = _find_body_rows(grid, header_row, headings)
    decimal_mark = decimal or infer_decimal_mark(
        (grid.get_cells(rows, column) for column in headings), grid.decimal_hint
    )
    table = RecordTable(grid, header_row, rows, decimal_mark)
    is_numeric = flag_class_rows or any(map(is_number, grid.get_cells(rows[:SAMPLE_ROWS], total_column)))
    values = table.read_numbers(total_column) if is_numeric else np.zeros(len(rows))
    is_exempt = flag_class_rows(table) if flag_class_rows else np.arange(len(rows)) < len(rows) - 1
    try:
        is_summary = flag_summary_rows(grid, rows, values, is_exempt, headings.keys())
    except AkaikeError as error:
        raise error.add_location(table.format_location(total_column, error.indices)) from None
    for index in np.flatnonzero(is_summary).tolist() if not flag_class_rows else ():
        cells = [grid.get_cell(rows[index], column) for column in headings]
        if None not in cells and (aggregate := find_summary_kind(cells)) and aggregate != "sum":
            preceding_values = values[:index][~is_summary[:index]].tolist()
            is_summary[index] = matches_aggregate(values[index], preceding_values, aggregate)
    if is_summary.all():
        raise _build_empty_table_error()
    skipped_rows["a total or other summary"] = convert_rows(rows)[is_summary].tolist()
    return replace(
        table,
        rows=compact_rows(convert_rows(rows)[~is_summary]),
        notes=tuple(
            f"Not read as data: {format_list(map(grid.format_row_location, skipped))} ({reason})."
            for reason, skipped in skipped_rows.items()
            if skipped
        ),
        _numbers={column: numbers[~is_summary] for column, numbers in table._numbers.items()},
    )


def _find_body_rows(
    grid: Grid, header_row: int, headings: Mapping[int, str]
) -> tuple[Sequence[int], dict[str, Sequence[int]]]:
    """Return the rows that are records or summaries, and the other rows by reason."""
    rows = grid.get_rows_below(header_row)
    # Cells beyond a blank column, such as a note or a block of formulas, do not make their row a record.
    first_column, last_column = min(headings), max(headings)
    while first_column - 1 in grid.columns:
        first_column -= 1
    while last_column + 1 in grid.columns:
        last_column += 1
    table_columns = {column: cells for column, cells in grid.columns.items() if first_column <= column <= last_column}
    if len(table_columns) < len(grid.columns):
        rows = Grid(table_columns).get_rows_below(header_row)

    def get_filled_cells(row: int) -> list[Cell]:
        return [cell for column in headings if (cell := grid.get_cell(row, column)) is not None]

    has_numbers = any(is_amount_or_band(cell) for row in rows[:SAMPLE_ROWS] for cell in get_filled_cells(row))

    def is_footnote(row: int) -> bool:
        cells = get_filled_cells(row)
        is_prose = all(not is_amount_or_band(cell) and _PROSE.search(format_cell(cell)) for cell in cells)
        return is_prose and (has_numbers or len(cells) < len(headings))

    first_cells = get_filled_cells(rows[0]) if has_numbers else []
    start, end = int(bool(first_cells) and all(_UNIT.fullmatch(format_cell(cell)) for cell in first_cells)), len(rows)
    while end > start and is_footnote(rows[end - 1]):
        end -= 1
    column, heading = next(iter(headings.items()))
    heading_rows = convert_rows(rows)[flag_cells(grid.get_cells(rows, column), [heading])].tolist()
    repeated_headers = [row for row in heading_rows if not any(map(is_amount_or_band, get_filled_cells(row)))]
    body_rows = sorted(set(rows[start:end]).difference(repeated_headers)) if repeated_headers else rows[start:end]
    if error := grid.build_hidden_rows_error(body_rows, headings):
        raise error
    if not body_rows:
        raise _build_empty_table_error()
    return body_rows, {"units": rows[:start], "a repeated header": repeated_headers, "a footnote": rows[end:]}


def _build_empty_table_error() -> AkaikeError:
    return AkaikeError("there are no observations under the headings", "Enter one row per observation")


def check_blanks_are_not_zeros(counts: FloatArray, blank_count: int, field: str) -> None:
    """Reject counts with many blanks and no 0: pivot tables leave zeros blank, and omitting them inflates rates."""
    if blank_count > max(1, len(counts) / 50) and np.fmin.reduce(counts) == 1:
        raise AkaikeError(
            f"{blank_count:,} counts are blank and none is 0, so a blank may mean 0",
            "Enter 0 where there were none, and delete the rows where the count is unknown",
            field=field,
        )
