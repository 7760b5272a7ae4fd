"""Reads a worksheet function's arguments: the rules for blanks, headings and errors."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np

from akaike.arrays import FloatArray
from akaike.errors import AkaikeError
from akaike.formatting import quote_text
from akaike.parsing.cells import format_cell, is_text
from akaike.parsing.grid import Grid
from akaike.parsing.numbers import NumberReader
from akaike.parsing.score_headings import ScoreRole, classify_score_heading
from akaike.worksheet.column_checks import check_column
from akaike.worksheet.values import convert_to_rows

_MAX_TRAILING_BLANKS = 10_000  # so that B:B does not return a million cells


@dataclass(frozen=True)
class NumericRange:
    """A cell or a range of numbers."""

    values: FloatArray
    """Two-dimensional, NaN for a blank or a heading, with trailing blank rows and columns trimmed."""
    shape: tuple[int, int]
    """(rows, columns) of the selection, before trimming."""
    headings: tuple[str, ...] = ()

    @property
    def nonblank_values(self) -> FloatArray:
        """One-dimensional, in row-major order."""
        return self.values[~np.isnan(self.values)]

    def pad_trailing_blanks(self) -> NumericRange:
        if self.values.shape == self.shape:
            return self
        trimmed = np.minimum(np.subtract(self.shape, self.values.shape), _MAX_TRAILING_BLANKS)
        return replace(self, values=np.pad(self.values, [(0, count) for count in trimmed], constant_values=np.nan))


def read_numbers(argument: Any, role: ScoreRole | None = None) -> NumericRange:
    if type(argument) is float and argument - argument == 0:
        return NumericRange(np.array([[argument]]), (1, 1))
    rows = convert_to_rows(argument)
    height, width = len(rows), len(rows[0])
    if len(set(map(len, rows))) > 1:
        raise AkaikeError("the rows differ in length", "Give a cell or a rectangle of cells")
    cells = list(chain.from_iterable(rows))
    headings: list[str] = []
    if str in set(map(type, cells)):
        cells = [(cell.strip() or None) if isinstance(cell, str) else cell for cell in cells]
        headings = _pop_headings(cells, 1 if height == 1 else width)
    try:
        values = NumberReader(lambda: [cells]).read_numbers(cells).reshape(height, width)
    except AkaikeError as error:
        row, column = divmod(error.indices[0], width)
        location = f"row {row + 1}, column {column + 1} of the range" if len(cells) > 1 else "the value"
        error.cause = f"{location} is {error.cause}"
        error.remedy = "Enter a plain number there, or clear the cell to leave it out"
        raise
    filled_rows, filled_columns = np.nonzero(~np.isnan(values))
    values = values[: filled_rows.max(initial=-1) + 1, : filled_columns.max(initial=-1) + 1]
    if role:
        check_column(values, headings, role)
    return NumericRange(values, (height, width), tuple(headings))


def _pop_headings(cells: list[Any], width: int) -> list[str]:
    """Blank the first non-empty row of `cells` and return its text, if every cell in it is a heading."""
    first = next((index for index, cell in enumerate(cells) if cell is not None), None)
    if first is not None and len(cells) > width:
        heading_slice = slice(first - first % width, first - first % width + width)
        if all(cell is None or _is_heading(cell) for cell in cells[heading_slice]):
            headings, cells[heading_slice] = cells[heading_slice], [None] * width
            return list(filter(None, headings))
    return []


def _is_heading(cell: Any) -> bool:
    """A mistyped number such as 12O.5 is not a heading, nor is NA: either would drop a model silently."""
    if not is_text(cell):
        return False
    text = format_cell(cell)
    return not re.search(r"\d", text) or bool(
        classify_score_heading(text) or re.match(r"(?i)q?[ab]icc?\b\D*\d{1,4}\D*$", text)
    )


def read_number(argument: Any) -> float | None:
    """One number; None for a blank or omitted argument. A range may repeat it, as a column headed n does."""
    distinct = np.unique(read_numbers(argument).nonblank_values)
    if len(distinct) > 1:
        raise AkaikeError("it holds several different numbers", "Give one value for the whole set of models")
    return float(distinct[0]) if len(distinct) else None


def read_text(argument: Any) -> str | None:
    cells = [text for row in convert_to_rows(argument) for cell in row if (text := format_cell(cell).strip())]
    if len(cells) > 1:
        raise AkaikeError("it holds several cells", "Give one cell, or text in quotation marks")
    return cells[0] if cells else None


def read_flag(argument: Any) -> bool:
    text = (read_text(argument) or "").upper()
    if text not in ("TRUE", "1", "FALSE", "0", ""):  # Calc passes TRUE as 1
        raise AkaikeError(f"it is {quote_text(text)}", "Give TRUE or FALSE")
    return text in ("TRUE", "1")


def read_names(argument: Any) -> list[str] | None:
    """From a range, or from text with commas between them."""
    cells = (format_cell(cell) for row in convert_to_rows(argument) for cell in row)
    return [name.strip() for cell in cells for name in re.split("[,;]", cell) if name.strip()] or None


@dataclass(frozen=True)
class RangeArgument:
    """An unparsed range, for a function that needs its shape and its text."""

    rows: Sequence[Sequence[Any]]


def read_cells(argument: Any) -> RangeArgument:
    return RangeArgument(convert_to_rows(argument))


def read_grid(argument: Any) -> Grid:
    return Grid.from_rows(convert_to_rows(argument))


def broadcast_ranges(*arguments: NumericRange) -> Sequence[FloatArray]:
    """Broadcast by the selected shapes, so that a column with one non-blank value is not treated as a scalar."""
    if all(argument.values.shape == argument.shape == (1, 1) for argument in arguments):
        return [argument.values for argument in arguments]
    extent = []
    for axis, unit in enumerate(("rows", "columns")):
        vectors = [argument for argument in arguments if argument.shape[axis] > 1]
        if len(sizes := sorted({argument.shape[axis] for argument in vectors})) > 1:
            raise AkaikeError(
                f"one range has {sizes[0]:,} {unit} and another has {sizes[-1]:,}",
                "Select ranges of one size, or a single cell",
            )
        extent.append(max((argument.values.shape[axis] for argument in vectors), default=1))
    padded = []
    for argument in arguments:
        values = np.full(
            [size if selected_size > 1 else 1 for size, selected_size in zip(extent, argument.shape, strict=True)],
            np.nan,
        )
        values[: argument.values.shape[0], : argument.values.shape[1]] = argument.values
        padded.append(values)
    return np.broadcast_arrays(*padded)


def apply_to_scores(scores: NumericRange, compute: Callable[[FloatArray], FloatArray]) -> FloatArray:
    """Apply `compute` to the non-blank scores as one candidate set. Blanks keep their indices."""
    results = scores.values.copy()
    if results.size:
        results[~np.isnan(results)] = compute(scores.nonblank_values)
    return results
