"""A table with one row per model, assembled from values that the source holds in another layout."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

from akaike.errors import AkaikeError
from akaike.parsing.cells import Cell
from akaike.parsing.grid import Grid

type CellIndex = tuple[int, int]
type SourceCell = tuple[Cell | None, CellIndex]

_COLUMN_GAP = 5  # keeps the appended table out of the columns of any other


@dataclass(frozen=True)
class ReshapedGrid(Grid):
    """Reports the source address of each cell that `append_rows` added."""

    origins: Mapping[CellIndex, CellIndex] = field(default_factory=dict)

    def append_rows(self, first_row: int, rows: Iterable[Iterable[SourceCell]]) -> Self:
        columns, origins = {index: dict(cells) for index, cells in self.columns.items()}, dict(self.origins)
        first_column = max(columns) + _COLUMN_GAP if columns else 0
        for row, cells in enumerate(rows, first_row):
            for column, (cell, origin) in enumerate(cells, first_column):
                origins.setdefault((row, 0), origin)
                origins[row, column] = origin
                if cell is not None:
                    columns.setdefault(column, {})[row] = cell
        return replace(self, columns=dict(sorted(columns.items())), origins=origins)

    def build_hidden_rows_error(self, rows: Iterable[int], columns: Collection[int]) -> AkaikeError | None:
        indices = [(row, column) for row in rows for column in columns]
        source = Grid.from_cells((*self.origins.get(index, index), self.get_cell(*index)) for index in indices)
        source = replace(source, hidden_rows=self.hidden_rows)
        return source.build_hidden_rows_error(source.filled_rows, source.columns)

    def format_address(self, row: int, column: int) -> str:
        return super().format_address(*self.origins.get((row, column), (row, column)))

    def format_row_location(self, row: int) -> str:
        return super().format_row_location(self.origins.get((row, 0), (row, 0))[0])
