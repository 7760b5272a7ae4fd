"""Recognises summary rows. A model may be named "mean", so the values must confirm the label."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from statistics import fmean, median

import numpy as np

from akaike.core.rounding import compute_rounding_error
from akaike.parsing.cells import Cell, parse_number_candidates

_LABEL_SUFFIX = r"(?: (?:of )?(?:the )?(?:q?[ab]icc?|scores?|models?|values?|weights?))?"
_LABEL = re.compile(
    r"(?:(?P<sum>(?:.+ |sub-?)?totals?|sum(?:me)?|Σ|gesamt)|(?P<min>min(?:imum)?|lowest|best|smallest)"
    r"|(?P<max>max(?:imum)?|highest|worst|largest)|(?P<mean>mean|average|avg)|(?P<median>median)"
    rf"|(?P<range>range|difference|gap|spread)|(?P<count>count|number of models))\.?{_LABEL_SUFFIX}\s*[:=]?",
    re.IGNORECASE,
)
_AGGREGATES: dict[str, Callable[[list[float]], float]] = {
    "sum": math.fsum,
    "min": min,
    "max": max,
    "mean": fmean,
    "median": median,
    "range": lambda numbers: max(numbers) - min(numbers),
    "count": len,
}


def find_summary_kind(cells: Iterable[Cell | None]) -> str | None:
    """Return the aggregate, such as "sum" or "min", that one of `cells` names."""
    for cell in cells:
        if isinstance(cell, str) and len(cell) < 60 and (match := _LABEL.fullmatch(cell)):
            return match.lastgroup
    return None


def matches_aggregate(cell: Cell, above: Sequence[Cell | None], kind: str) -> bool:
    """Return whether `cell` is the `kind` aggregate of `above`, with either decimal mark and within rounding error."""
    for stated, *values in zip(*map(parse_number_candidates, (cell, *above)), strict=True):
        numbers = [value for value in values if value is not None]
        if stated is None or not numbers:
            continue
        residual = abs(_AGGREGATES[kind](numbers) - stated)
        if residual <= len(numbers):  # an upper bound on the rounding error, which is slow to compute
            errors = compute_rounding_error(np.array([stated, *numbers]))
            if residual <= (errors.sum() if kind in ("sum", "range") else min(errors[0], errors[1:].min())):
                return True
    return False
