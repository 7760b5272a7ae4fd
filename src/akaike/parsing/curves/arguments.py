"""Parses the curves, starting values and lists of numbers that a user types."""

import math
import re
from collections.abc import Iterable

from akaike.errors import AkaikeError
from akaike.formatting import quote_text


def parse_curve_models(texts: Iterable[str]) -> dict[str, str]:
    """Map names to expressions, from "NAME=EXPRESSION". A bare expression, or one after "y =", is its own name."""
    models: dict[str, str] = {}
    for text in texts:
        *names, expression = (part.strip() for part in text.split("="))
        name = next((name for name in names if name.lower() not in ("", "y", "f(x)")), expression)
        if name in models:
            raise AkaikeError(f"two models are called {quote_text(name)}", "Give each a unique name")
        models[name] = expression
    return models


def parse_start_values(texts: Iterable[str]) -> dict[str, float]:
    """Parse texts such as "a=1,b=2e-3"."""
    values = {}
    items = iter(_split_items(texts))
    for item in items:
        name, separator, value = (part.strip() for part in item.partition("="))
        if not separator and name.isidentifier():  # a range of names beside values
            value = next(items, "")
        if not (name and value):
            raise AkaikeError(
                f"the starting value {quote_text(item)} needs both a name and a value", "Write them as in a=1,b=0.5"
            )
        values[name] = _parse_finite(value)
    return values


def parse_number_list(texts: Iterable[str]) -> tuple[float, ...]:
    return tuple(map(_parse_finite, _split_items(texts)))


def _split_items(texts: Iterable[str]) -> list[str]:
    return [item.strip() for text in texts for item in re.split("[,;]", text) if item.strip()]


def _parse_finite(text: str) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise AkaikeError(f"{quote_text(text)} is not a finite number", "Write numbers as in 0.5 or 1e-9")
    return value
