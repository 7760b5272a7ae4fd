"""The plain values that pass between a spreadsheet and a worksheet function."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from akaike.arrays import FloatArray
from akaike.errors import AkaikeError, DomainError, HintFormatter

BLANK = ""
type Rows = list[list[float | str]]
type CellResult = float | str | Rows


class ErrorValue(str):
    """ "#VALUE!" or "#NUM!", which the host turns into the real error value, with the reason for it."""

    __slots__ = ("reason",)
    reason: str

    @classmethod
    def from_error(cls, error: AkaikeError, format_hint: HintFormatter) -> Self:
        value = cls("#NUM!" if isinstance(error, DomainError) else "#VALUE!")
        value.reason = error.format_message(format_hint)
        return value


def convert_to_rows(argument: Any) -> Sequence[Sequence[Any]]:
    """A cell, a flat list (one row, as xlwings has it) or rows of cells."""
    if isinstance(argument, np.ndarray | np.generic):
        argument = argument.tolist()
    if not isinstance(argument, list | tuple):
        return [[argument]]
    return argument if argument and isinstance(argument[0], list | tuple) else [argument]


def convert_to_result(numbers: FloatArray) -> CellResult:
    """NaN marks a blank."""
    if numbers.size <= 1:
        return BLANK if numbers.size == 0 or np.isnan(numbers.flat[0]) else float(numbers.flat[0])
    is_blank = np.isnan(numbers)
    rows: Rows = (np.where(is_blank, np.array(BLANK, dtype=object), numbers) if is_blank.any() else numbers).tolist()
    return rows
