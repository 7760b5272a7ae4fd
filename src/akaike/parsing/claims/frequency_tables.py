"""Distinguishes a frequency table, such as "Eggs | Frequency", from a list with one count per row."""

import re
from collections.abc import Sequence
from itertools import pairwise

from akaike.parsing.cells import Cell, format_cell, guess_number
from akaike.parsing.records.amounts import parse_band

_MAX_CLASS = 999
_ROW_INDEX_HEADING = re.compile(
    r"(?i)(?:.*[ _.])?id|#|no\.?|index|row|obs|unnamed.*|age|time|t|period|year|quarter|month|week|day|hour|policy"
)
_COUNT_VARIABLE_HEADING = re.compile(r"(?i)^(?:number|no\.?) of | per ")


def find_first_class(heading: str, cells: Sequence[Cell | None]) -> int | None:
    """Return 0 or 1 if `cells` are increasing integers from that value and `heading` is not a time or an index."""
    classes = [start for start in map(_parse_class_start, cells) if start is not None]  # a total or a note has none
    if not heading or _ROW_INDEX_HEADING.fullmatch(heading) or len(classes) < 3:
        return None
    are_integers = all(value.is_integer() and value <= _MAX_CLASS for value in classes)
    is_increasing = all(left < right for left, right in pairwise(classes))
    return int(classes[0]) if classes[0] in (0, 1) and are_integers and is_increasing else None


def _parse_class_start(cell: Cell | None) -> float | None:
    band = parse_band(format_cell(cell))
    number = guess_number((band.start or 0) if band else cell)
    return None if number is None else float(number + bool(band and band.is_start_exclusive))


def is_frequency_table(first_class: int, classes_heading: str, count_heading: str) -> bool | None:
    """Return None if exactly one indicator holds, which is ambiguous."""
    indicators = (
        first_class == 0,
        count_heading.casefold().startswith("freq"),
        bool(_COUNT_VARIABLE_HEADING.search(classes_heading)),
    )
    return {0: False, 1: None}.get(sum(indicators), True)
