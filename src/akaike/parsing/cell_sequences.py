"""Whole-column operations on cells, whether they are in a list or encoded."""

import re
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from akaike.arrays import BoolArray, IndexArray
from akaike.parsing.cells import Cell
from akaike.parsing.encoded_cells import EncodedCells

CellSequence = Sequence[Cell | None]


def convert_rows(rows: Sequence[int]) -> IndexArray:
    return np.arange(rows.start, rows.stop) if isinstance(rows, range) else np.asarray(rows, dtype=np.intp)


def compact_rows(rows: IndexArray) -> Sequence[int]:
    """Return the ascending `rows` as a range if they are consecutive, and otherwise as a list."""
    return range(rows[0], rows[-1] + 1) if len(rows) and rows[-1] - rows[0] == len(rows) - 1 else rows.tolist()


def select_cells(cells: CellSequence, indices: IndexArray) -> CellSequence:
    if isinstance(cells, EncodedCells):
        return cells.select_cells(indices)
    return list(map(cells.__getitem__, indices.tolist()))


def factorize_cells(cells: CellSequence) -> tuple[list[Any], IndexArray]:
    """Return the distinct cells in order of first appearance, and each cell's index among them."""
    if isinstance(cells, EncodedCells):
        is_present = cells.flag_occurring_values()
        return cells.decode_values(np.flatnonzero(is_present)), (np.cumsum(is_present) - 1)[cells.codes]
    codes = {cell: code for code, cell in enumerate(dict.fromkeys(cells))}
    return list(codes), np.fromiter(map(codes.__getitem__, cells), np.intp, len(cells))


def count_distinct(cells: CellSequence) -> int:
    return int(cells.flag_occurring_values().sum()) if isinstance(cells, EncodedCells) else len(set(cells))


def find_texts(cells: CellSequence, pattern: str) -> list[str]:
    """Return the distinct texts in which `pattern` matches. It must be valid for both `re` and RE2."""
    if isinstance(cells, EncodedCells):
        return cells.find_texts(pattern)
    return list(filter(re.compile(pattern).search, {cell for cell in cells if type(cell) is str}))


def flag_cells(cells: CellSequence, values: Collection[Cell | None]) -> BoolArray:
    """Flag the cells that equal one of `values`."""
    if not isinstance(cells, EncodedCells):
        return np.fromiter(map(set(values).__contains__, cells), bool, len(cells))
    return np.isin(cells.codes, cells.find_codes([value or "" for value in values if isinstance(value, str | None)]))
