"""Parses columns of cells as numbers, resolving an ambiguous "1,234" from the other cells."""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from statistics import median
from typing import Literal

import numpy as np

from akaike.arrays import BoolArray, FloatArray
from akaike.errors import AkaikeError, OptionHint
from akaike.formatting import quote_text
from akaike.parsing.cell_sequences import CellSequence
from akaike.parsing.cells import (
    describe_non_number,
    format_cell,
    is_missing_marker,
    is_text,
    parse_number_candidates,
)

DecimalMark = Literal["point", "comma"]
_PLAIN_TYPES = {float, int, type(None)}
_PLAIN_TEXT = re.compile(r"-?[0-9]{1,99}(?:\.[0-9]+)?")
_POINT_AS_THOUSANDS = re.compile(r"^-?[1-9][0-9]{0,2}\.[0-9]{3}$", re.MULTILINE)
_POINT_AS_DECIMAL = re.compile(r"\.(?![0-9]{3}$)", re.MULTILINE)


def flag_plain_numbers(cells: CellSequence) -> BoolArray:
    """Flag the floats, the integers and the texts such as -12.5."""
    return np.array(
        [bool(_PLAIN_TEXT.fullmatch(cell)) if type(cell) is str else type(cell) in (float, int) for cell in cells]
    )


class NumberReader:
    """Parses the columns of one table or range.

    `get_columns` returns them all, and is called only if a cell is ambiguous. `decimal_mark` is the user's choice;
    `hint` is the mark that the file format implies.
    """

    def __init__(
        self,
        get_columns: Callable[[], Iterable[CellSequence]],
        decimal_mark: DecimalMark | None = None,
        hint: DecimalMark | None = None,
    ) -> None:
        self._get_columns, self._decimal_mark, self._hint = get_columns, decimal_mark, hint

    def read_numbers(self, cells: CellSequence, *, allow_missing: bool = False, is_count: bool = False) -> FloatArray:
        """Return shape (len(cells),), with NaN for a blank and, if `allow_missing`, for a missing marker.

        `is_count` means that the values are integers. An error's cause completes "the cell is ...".
        """
        cell_types = set(map(type, cells))
        if cell_types <= _PLAIN_TYPES or (cell_types <= {str, type(None)} and self._has_only_plain_texts(cells)):
            numbers = np.array(cells, dtype=float)
            if np.isfinite(numbers).sum() + cells.count(None) == len(cells):
                return numbers
        values = [math.nan] * len(cells)
        ambiguous_indices, invalid_cells = [], []
        for index, cell in enumerate(cells):
            point, comma = parse_number_candidates(cell)
            if point is not None and comma is not None and point != comma:
                ambiguous_indices.append(index)
            elif (value := comma if point is None else point) is not None:
                values[index] = value
            elif cell is not None and not (allow_missing and is_missing_marker(cell)):
                invalid_cells.append((index, describe_non_number(cell)))
        if invalid_cells:
            cause, remedy = invalid_cells[0][1]
            raise AkaikeError(cause, remedy, indices=(index for index, _ in invalid_cells))
        if ambiguous_indices:
            magnitudes = [abs(value) for value in values if value and not math.isnan(value)]
            for index, value in zip(
                ambiguous_indices, self._resolve_marks(cells, ambiguous_indices, magnitudes, is_count), strict=True
            ):
                values[index] = value
        return np.array(values, dtype=float)

    def _has_only_plain_texts(self, cells: CellSequence) -> bool:
        """Return whether `float` parses every text correctly, without evidence from the other columns."""
        texts = [cell for cell in cells if isinstance(cell, str)]
        if not all(map(_PLAIN_TEXT.fullmatch, texts)):
            return False
        lines = "\n".join(texts)
        has_decimal_point = "comma" not in (self._decimal_mark, self._hint) and _POINT_AS_DECIMAL.search(lines)
        return bool(has_decimal_point) or not _POINT_AS_THOUSANDS.search(lines)

    def _resolve_marks(
        self, cells: CellSequence, indices: list[int], magnitudes: list[float], is_count: bool
    ) -> Iterator[float]:
        """Yield the value of each cell such as "1.234". `magnitudes` are those of the column's unambiguous values."""
        pairs = [
            (point or 0.0, comma or 0.0)
            for point, comma in (parse_number_candidates(cells[index]) for index in indices)
        ]
        median_magnitude = median(magnitudes) if magnitudes else math.nan
        has_only_integers = all(magnitude.is_integer() for magnitude in magnitudes)
        decimals = [min(map(abs, pair)) for pair in pairs]
        # As decimals, 1.004 and 1.012 would be implausibly small scores that all but tie.
        is_clustered = len(pairs) == len(cells) and max(decimals) < 100 and 0 < max(decimals) - min(decimals) < 1
        for index, (point, comma) in zip(indices, pairs, strict=True):
            as_thousands, as_decimal = sorted((point, comma), key=abs, reverse=True)
            if self._decimal_mark:
                yield point if self._decimal_mark == "point" else comma
                continue
            if is_count and not as_decimal.is_integer():
                yield as_thousands
                continue
            # On a log scale, the thousands reading is the nearer one to the column's other values.
            fits_thousands = has_only_integers and median_magnitude > math.sqrt(as_thousands * as_decimal)
            has_single_mark = len(self._observed_marks) == 1
            mark = min(self._observed_marks) if has_single_mark else self._hint or "point"
            value = point if mark == "point" else comma
            if value == as_decimal and not has_single_mark:
                is_conflicting = mark == "comma" and bool(self._observed_marks)
                is_ambiguous = fits_thousands or is_conflicting or (is_clustered and self._hint != "point")
            elif value == as_decimal:
                is_ambiguous = fits_thousands and "0" not in cells  # a column of differences spans any range
            elif has_single_mark:  # one typo must not make a value, or all the others, a thousand times too large
                is_ambiguous = abs(value) > 100 * median_magnitude and not is_count
            else:
                is_ambiguous = not (fits_thousands and self._hint)
            if is_ambiguous:
                raise AkaikeError(
                    f"{quote_text(format_cell(cells[index]))}, which could be {as_thousands:.10g} or "
                    f"{as_decimal:.10g}, and the other numbers do not determine which",
                    "Enter it without a thousands mark, or specify the decimal mark",
                    OptionHint("decimal", "point"),
                    OptionHint("decimal", "comma"),
                    indices=[index],
                )
            yield value

    @cached_property
    def _observed_marks(self) -> set[DecimalMark]:
        marks: set[DecimalMark] = set()
        for column in self._get_columns():
            texts = {cell for cell in column if isinstance(cell, str)}
            if not any(map(is_text, texts)):
                for point, comma in map(parse_number_candidates, texts):
                    if (point is None) != (comma is None):
                        marks.add("point" if comma is None else "comma")
        return marks
