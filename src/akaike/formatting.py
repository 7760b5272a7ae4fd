"""Formats names and numbers for messages, caveats and reports."""

import math
import re
from collections.abc import Iterable

_MAX_NAME_LENGTH = 80


def truncate_text(text: str, length: int = _MAX_NAME_LENGTH) -> str:
    """Truncate `text` to `length` in the middle, since long model names tend to differ at their ends."""
    if len(text) <= length:
        return text
    suffix_length = length // 3
    return f"{text[: length - suffix_length - 1]}…{text[-suffix_length:]}"


def normalize_name(name: str) -> str:
    """Return a key that is equal for "Inverse Gamma", "inverse_gamma" and "inverse.gamma"."""
    return re.sub(r"[\s_.\"'-]", "", name.casefold())


def quote_text(name: str) -> str:
    return f'"{truncate_text(name)}"'


def format_list(items: Iterable[str], max_items: int = 5, conjunction: str = "and") -> str:
    """ "a, b and c", or "a, b and 7 more"."""
    words = list(items)
    if len(words) > max_items + 1:
        words = [*words[:max_items], f"{len(words) - max_items:,} more"]
    return f"{', '.join(words[:-1])} {conjunction} {words[-1]}" if len(words) > 1 else "".join(words)


def format_names(names: Iterable[str]) -> str:
    return format_list(map(quote_text, names))


def format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def format_number(number: float) -> str:
    """Format an input value with up to 10 significant digits."""
    return f"{number:,.10g}"


def count_decimal_places(number: float) -> int | None:
    """Return the decimal places for four significant digits, or None if scientific notation is needed."""
    if not number:
        return 0
    return max(0, 3 - math.floor(math.log10(abs(number)))) if 1e-4 <= abs(number) < 1e13 else None


def format_estimate(number: float) -> str:
    """Format an estimate with four significant digits."""
    if math.isinf(number):
        return "infinite" if number > 0 else "-infinite"
    places = count_decimal_places(number)
    return f"{number:.3e}" if places is None else f"{number:,.{places}f}"


def format_percent(fraction: float) -> str:
    """Never rounds to 0% or 100%, which would claim certainty."""
    if fraction < 0.001:
        return "under 0.1%"
    return "over 99.9%" if fraction > 0.999 else f"{fraction:.1%}"


def format_ratio(ratio: float) -> str:
    if ratio >= 1e6:
        return "over a million times"
    return f"{ratio:,.{max(0, 1 - math.floor(math.log10(ratio)))}f} times"
