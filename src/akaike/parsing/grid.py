"""A sheet, a range or a text file as a sparse grid of cells."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePath
from typing import Any, Literal, Self

import numpy as np

from akaike.errors import AkaikeError, OptionHint
from akaike.formatting import format_count, format_list, quote_text
from akaike.parsing.cell_sequences import CellSequence, compact_rows, convert_rows
from akaike.parsing.cells import Cell, format_cell
from akaike.parsing.encoded_cells import EncodedColumn
from akaike.parsing.numbers import DecimalMark

type HiddenRowPolicy = Literal["include", "skip"]
MAX_CELLS = 20_000_000
MAX_TEXT_FIELDS = 60_000_000
"""The limit for regular delimited text, whose columns are encoded."""
_DEFAULT_SHEET_NAME = re.compile(r"(?i)(sheet|tabelle|feuil|hoja|blad|foglio|planilha) ?\d*")


def check_cell_count(count: int, limit: int = MAX_CELLS) -> None:
    if count > limit:
        raise AkaikeError(
            f"there are more than {limit:,} filled cells, which is the limit for one sheet",
            "Copy the table to a separate file",
        )


def format_column_letters(column: int) -> str:
    quotient, remainder = divmod(column, 26)
    return (format_column_letters(quotient - 1) if quotient else "") + chr(ord("A") + remainder)


def parse_column_letters(letters: str) -> int:
    return (parse_column_letters(letters[:-1]) + 1) * 26 + ord(letters[-1]) - ord("A") if letters else -1


@dataclass(frozen=True)
class Grid:
    columns: Mapping[int, Mapping[int, Cell]]
    """Non-empty cells by 0-based column, then 0-based row. A distant cell costs one entry."""
    sheet: str = ""
    decimal_hint: DecimalMark | None = None
    is_transposed: bool = False
    """Rows and columns are swapped; addresses still name the original cells."""
    hidden_rows: frozenset[int] = frozenset()
    """Sheet rows that are hidden, and that the user has chosen neither to include nor to skip."""
    skipped_rows: tuple[int, ...] = ()
    """Sheet rows that were removed, in ascending order. Later rows move up; addresses still name the original cells."""

    @classmethod
    def from_rows(cls, rows: Iterable[Sequence[Any]], sheet: str = "") -> Self:
        return cls.from_cells(
            ((row, column, cell) for row, cells in enumerate(rows) for column, cell in enumerate(cells)), sheet
        )

    @classmethod
    def from_cells(cls, cells: Iterable[tuple[int, int, Any]], sheet: str = "") -> Self:
        columns: dict[int, dict[int, Cell]] = defaultdict(dict)
        for row, column, cell in cells:
            if cell is not None and (not isinstance(cell, str) or (cell := cell.strip())):
                columns[column][row] = cell
        return cls(dict(sorted(columns.items())), sheet)

    @cached_property
    def filled_rows(self) -> Sequence[int]:
        if masks := [cells.is_filled for cells in self.columns.values() if isinstance(cells, EncodedColumn)]:
            return compact_rows(np.flatnonzero(np.any(masks, axis=0)))
        return sorted(set[int]().union(*self.columns.values()))

    def get_rows_below(self, row: int) -> Sequence[int]:
        return self.filled_rows[bisect_right(self.filled_rows, row) :]

    def get_cell(self, row: int, column: int) -> Cell | None:
        cells = self.columns.get(column)
        return cells.get(row) if cells else None

    def get_cells(self, rows: Sequence[int], column: int) -> CellSequence:
        if isinstance(cells := self.columns.get(column, {}), EncodedColumn):
            is_run = isinstance(rows, range) and rows.step == 1
            return cells.cells.select_cells(slice(rows[0], rows[-1] + 1) if is_run and rows else convert_rows(rows))
        return list(map(cells.get, rows))

    def get_row_texts(self, row: int) -> dict[int, str]:
        return {column: format_cell(cells[row]) for column, cells in self.columns.items() if row in cells}

    def transpose_rows(self, rows: range) -> Self:
        """Return a grid whose columns are `rows`."""
        transposed = {
            row: {column: cells[row] for column, cells in self.columns.items() if row in cells} for row in rows
        }
        return replace(self, columns={row: cells for row, cells in transposed.items() if cells}, is_transposed=True)

    def resolve_hidden_rows(self, policy: HiddenRowPolicy | None) -> Self:
        """Keep or remove the hidden rows. With no `policy`, a table that has data in one is rejected later."""
        if policy is None or not self.hidden_rows:
            return self
        if policy == "include":
            return replace(self, hidden_rows=frozenset())
        # A gap would end a table, so the remaining rows are renumbered.
        skipped = tuple(sorted(self.hidden_rows))
        columns = {
            column: {
                row - bisect_right(skipped, row): cell for row, cell in cells.items() if row not in self.hidden_rows
            }
            for column, cells in self.columns.items()
        }
        columns = {column: cells for column, cells in columns.items() if cells}
        return replace(self, columns=columns, hidden_rows=frozenset(), skipped_rows=skipped)

    def build_hidden_rows_error(self, rows: Iterable[int], columns: Collection[int]) -> AkaikeError | None:
        """Return an error if a hidden row has a value in the table body that `rows` and `columns` define."""
        if not self.hidden_rows:
            return None
        cells = ((row, column) for row in rows for column in columns if self.get_cell(row, column) is not None)
        hidden = sorted(self.hidden_rows.intersection(column if self.is_transposed else row for row, column in cells))
        if not hidden:
            return None
        return AkaikeError(
            f"the table has data in {format_count(len(hidden), 'hidden row')}",
            "Clear the filter or unhide the rows, or copy the visible rows to a new sheet",
            OptionHint("hidden_rows", "include"),
            OptionHint("hidden_rows", "skip"),
        ).add_location(f"row{'s' if len(hidden) > 1 else ''} {format_list(str(row + 1) for row in hidden)}")

    def _get_row_number(self, row: int) -> int:
        """Return the 1-based number that the sheet shows for `row`."""
        skipped = self.skipped_rows
        return row + 1 + bisect_right(range(len(skipped)), row, key=lambda index: skipped[index] - index)

    def format_address(self, row: int, column: int) -> str:
        if self.is_transposed:
            row, column = column, row
        return f"{format_column_letters(column)}{self._get_row_number(row)}"

    @property
    def sheet_location(self) -> str:
        return self.sheet and f"sheet {quote_text(self.sheet)}"

    def get_display_name(self, file_name: str) -> str:
        """Return the sheet name, or the stem of `file_name` if the sheet has a default name."""
        return PurePath(file_name).stem if not self.sheet or _DEFAULT_SHEET_NAME.fullmatch(self.sheet) else self.sheet

    def format_source(self, file_name: str, extent: str) -> str:
        sheet = self.sheet if re.fullmatch(r"\w*", self.sheet) else "'{}'".format(self.sheet.replace("'", "''"))
        return ", ".join(filter(None, (file_name, f"{sheet}!{extent}" if sheet else extent)))

    def format_row_location(self, row: int) -> str:
        return f"column {format_column_letters(row)}" if self.is_transposed else f"row {self._get_row_number(row)}"

    def format_cell_location(self, rows: Sequence[int], column: int) -> str:
        return f"cell{'s' if len(rows) > 1 else ''} {format_list(self.format_address(row, column) for row in rows)}"
