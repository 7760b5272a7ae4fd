"""Locates tables of models in a grid: by rows, transposed or in long format."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from string import digits

import numpy as np

from akaike.arrays import FloatArray
from akaike.errors import AkaikeError
from akaike.parsing.cell_sequences import CellSequence
from akaike.parsing.cells import format_cell, guess_number, is_error, is_number, is_value
from akaike.parsing.grid import Grid
from akaike.parsing.numbers import NumberReader
from akaike.parsing.options import ReadOptions
from akaike.parsing.score_headings import FIT_ROLES, HeadingSpec, ScoreRole
from akaike.parsing.scores.body import ScoreTableBody, classify_body_rows
from akaike.parsing.scores.header import ScoreTableColumn, ScoreTableHeader, parse_headers
from akaike.parsing.scores.long_format import pivot_long_tables

_LETTER = re.compile(r"[^\W\d_]")
_METADATA = re.compile(r"(?i)[\w .-]{1,20}=|>|\w+:$|(exported|created|generated|date|author|user|source|notes?)\b")
_MIN_PREFILTER_TEXTS = 1000
_MAX_TITLE_ROWS = 6
_MAX_LABEL_DISTANCE = 40


@dataclass(frozen=True)
class ScoreTableLayout:
    grid: Grid
    header: ScoreTableHeader
    body: ScoreTableBody
    lines_above: tuple[str, ...]
    options: ReadOptions

    @property
    def title(self) -> str:
        titles = (line for line in self.lines_above if re.search(r"\w", line) and not _METADATA.match(line))
        return self.header.banner or next(titles, "").removeprefix("* ").rstrip(": ")

    def find_columns(self, role: ScoreRole) -> list[ScoreTableColumn]:
        """Return the columns with `role`, in descending priority."""
        columns = [column for column in self.header.columns if column.role == role]
        return sorted(columns, key=lambda column: -column.spec.priority)

    @cached_property
    def context_lines(self) -> tuple[str, ...]:
        """The titles above the table and the notes below it."""
        return (*self.lines_above, *map(self.format_row, self.body.note_rows))

    def read_texts(self, column: ScoreTableColumn, rows: Sequence[int]) -> list[str]:
        return list(map(format_cell, self.grid.get_cells(rows, column.index)))

    def format_row(self, row: int) -> str:
        return _format_row(self.grid, row, [column.index for column in self.header.columns])

    def format_heading_location(self, column: ScoreTableColumn) -> str:
        return self.grid.format_cell_location([self.header.row], column.index)

    def read_numbers(self, column: ScoreTableColumn, rows: Sequence[int]) -> FloatArray:
        """Return one value per row, with NaN for a blank or a failed fit."""
        cells = self.grid.get_cells(rows, column.index)
        return self._number_reader.read_numbers(cells, allow_missing=True, is_count=column.role == ScoreRole.N)

    def read_numbers_or_nan(self, column: ScoreTableColumn, rows: Sequence[int]) -> FloatArray:
        """Return one value per row, with NaN for any unparsable cell such as "<0.001". For auxiliary columns."""
        cells = self.grid.get_cells(rows, column.index)
        is_percent = np.array([isinstance(cell, str) and cell.endswith("%") for cell in cells])
        cells = [cell.rstrip("% ") if isinstance(cell, str) else cell for cell in cells]
        try:
            numbers = self._number_reader.read_numbers([cell if is_number(cell) else None for cell in cells])
        except AkaikeError:
            return np.full(len(rows), np.nan)
        return np.where(is_percent, np.round(numbers.clip(-1e100, 1e100) / 100, 14), numbers)

    @cached_property
    def _number_reader(self) -> NumberReader:
        def iter_columns() -> Iterator[CellSequence]:
            for column in self.header.columns:
                if column.heading and column.role not in (ScoreRole.NAME, ScoreRole.GROUP):
                    yield self.grid.get_cells(self.body.model_rows, column.index)

        return NumberReader(iter_columns, self.options.decimal, self.grid.decimal_hint)


def find_score_tables(grid: Grid, options: ReadOptions) -> list[ScoreTableLayout]:
    """Return the long-format tables, then the others in reading order."""
    anchors = _find_anchors(grid, options)
    pivoted, remainder = pivot_long_tables(grid, anchors, options)
    if pivoted:
        long_tables = [
            table
            for wide_grid in pivoted
            for table in _TableFinder(wide_grid, options).find_tables(_find_anchors(wide_grid, options))
        ]
        return long_tables + find_score_tables(remainder, options)
    labels = [cell for cell in anchors if _is_row_label(grid, *cell)]
    finder = _TableFinder(grid, options)
    tables = finder.find_tables(sorted(set(anchors) - set(labels)))
    transposed_tables = []
    labels = [(row, column) for row, column in labels if not finder.is_consumed(row, column)]
    for block in _cluster_cells(labels):
        transposed = grid.transpose_rows(
            range(max(0, block[0][0] - _MAX_LABEL_DISTANCE), block[-1][0] + _MAX_LABEL_DISTANCE)
        )
        transposed_tables += _TableFinder(transposed, options).find_tables(
            sorted((column, row) for row, column in block)
        )
    # "AIC | 120" alone is a note, unless the sheet has no other table.
    multi_model_tables = [table for table in transposed_tables if len(table.body.model_rows) > 1]
    return tables + (
        multi_model_tables if tables or multi_model_tables or len(transposed_tables) > 1 else transposed_tables
    )


def _find_anchors(grid: Grid, options: ReadOptions) -> list[tuple[int, int]]:
    """Return the (row, column) of each cell that may head scores or log-likelihoods."""
    anchors = []
    for column, cells in grid.columns.items():
        texts = {cell for cell in cells.values() if isinstance(cell, str)}
        if len(texts) > _MIN_PREFILTER_TEXTS and not options.columns:  # no known heading ends in a digit
            texts = {text for text in texts if text[-1] not in digits and options.may_be_fit_heading(text)}
        texts = set(filter(_LETTER.search, texts))
        fits = {text for text in texts if options.is_fit_heading(text, column)}
        anchors += [(row, column) for row, cell in cells.items() if cell in fits] if fits else []
    return sorted(anchors)


def _is_row_label(grid: Grid, row: int, column: int) -> bool:
    neighbour = grid.get_cell(row, column + 1)
    if neighbour is None and not is_value(grid.get_cell(row + 1, column)):
        neighbour = grid.get_cell(row, column + 2)
    # Excel turns a heading such as -2LL into #NAME?, so an error beside it does not make this a data row.
    return is_value(neighbour) and not (is_error(neighbour) and is_number(grid.get_cell(row + 1, column)))


def _cluster_cells(cells: list[tuple[int, int]]) -> list[list[tuple[int, int]]]:
    blocks: list[list[tuple[int, int]]] = []
    for cell in cells:
        if not blocks or cell[0] - blocks[-1][-1][0] > 2 * _MAX_LABEL_DISTANCE:
            blocks.append([])
        blocks[-1].append(cell)
    return blocks


class _TableFinder:
    def __init__(self, grid: Grid, options: ReadOptions) -> None:
        self.grid, self.options = grid, options
        self.consumed_rows: dict[int, set[int]] = defaultdict(set)
        self.last_searched_rows: dict[int, int] = {}

    def is_consumed(self, row: int, column: int) -> bool:
        return row in self.consumed_rows.get(column, ())

    def find_tables(self, anchors: list[tuple[int, int]]) -> list[ScoreTableLayout]:
        tables = []
        for row, column in anchors:
            if (
                self.is_consumed(row, column)
                or row <= self.last_searched_rows.get(column, -1)
                or not self._has_values_below(row, column)
            ):
                continue
            headers = parse_headers(self.grid, row, column, self.options, self.is_consumed)
            new_tables = [table for header in headers if (table := self._build_table(header))]
            for table in new_tables:
                for member in table.header.columns:
                    self.consumed_rows[member.index].update(
                        (row, table.header.row), table.body.model_rows, table.body.label_rows
                    )
            tables += new_tables
        return tables

    def _has_values_below(self, row: int, column: int) -> bool:
        """Text counts too: a short header is above the names, and an invalid value must be reported."""
        below = self.grid.get_cells(range(row + 1, row + _MAX_LABEL_DISTANCE), column)
        return any(map(is_value, below)) or (
            below[0] is not None and not self.options.is_fit_heading(format_cell(below[0]))
        )

    def _build_table(self, header: ScoreTableHeader) -> ScoreTableLayout | None:
        specs = [column.spec for column in header.columns]
        fits = [column for column in header.columns if column.role in FIT_ROLES]
        has_models = any(
            spec.role in (ScoreRole.K, ScoreRole.RSS) or (spec.role == ScoreRole.NAME and spec.priority == 3)
            for spec in specs
        )
        if not fits or not (has_models or any(spec.is_table_marker for spec in specs)):
            return None
        if all(column.role == ScoreRole.RSS for column in fits) and not _is_rss_table(specs):
            return None
        body = classify_body_rows(self.grid, header, self.options)
        fit_values = [
            cell for column in fits for cell in self.grid.get_cells(body.model_rows, column.index) if cell is not None
        ]
        # Words alone may be a glossary, or a list of banks' BICs.
        if not any(has_models or is_value(cell) or re.match(r"\W?\d", format_cell(cell)) for cell in fit_values):
            self.last_searched_rows |= dict.fromkeys((column.index for column in fits), body.last_row)
            return None
        return ScoreTableLayout(self.grid, header, body, self._read_lines_above(header), self.options)

    def _read_lines_above(self, header: ScoreTableHeader) -> tuple[str, ...]:
        """Return the nearest block of text above the header, excluding the upper line of two-line headings."""
        grid, columns = self.grid, [column.index for column in header.columns]
        if grid.is_transposed:
            return ()
        last_line = {format_cell(grid.get_cell(header.row, column)) for column in columns}
        has_two_lines = any(column.heading and column.heading not in last_line for column in header.columns)
        start, column_range = header.row - (2 if has_two_lines else 1), range(max(0, columns[0] - 1), columns[-1] + 1)
        lines: list[str] = []
        for row in range(start, max(-1, start - _MAX_TITLE_ROWS), -1):
            line = _format_row(grid, row, column_range)
            if any(self.is_consumed(row, column) for column in columns) or (lines and not line):
                break
            lines += [line] if line else []
        return tuple(reversed(lines))


def _is_rss_table(specs: Sequence[HeadingSpec]) -> bool:
    """An analysis of variance has sums of squares and df too, so require a parameter count or RSS beside Model."""
    has_count = any(spec.role == ScoreRole.K and spec.is_certain for spec in specs)
    has_rss = any(spec.role == ScoreRole.RSS and spec.is_certain for spec in specs)
    return has_count or (has_rss and any(spec.role == ScoreRole.NAME or spec.is_explicit for spec in specs))


def _format_row(grid: Grid, row: int, columns: Sequence[int]) -> str:
    """Join the cells of `row`, formatting a label followed by a number as "label = number"."""
    cells = [cell for column in columns if (cell := grid.get_cell(row, column)) is not None]
    parts = (
        f"{'= ' if index and guess_number(cell) is not None else ''}{format_cell(cell)}"
        for index, cell in enumerate(cells)
    )
    return " ".join(parts)
