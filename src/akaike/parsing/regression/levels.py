"""Orders a factor's levels for display, and selects its base level."""

import math
import re
from dataclasses import replace

import numpy as np

from akaike.arrays import FloatArray
from akaike.datasets.variables import Factor
from akaike.errors import AkaikeError, OptionHint
from akaike.formatting import format_list, quote_text
from akaike.parsing.cells import guess_number, normalize_label
from akaike.parsing.numbers import DecimalMark
from akaike.parsing.records.amounts import parse_bands

LARGEST = "largest"
_UNIT_SUFFIX = re.compile(r"(?<=[\d+])\s*[^\W\d]+\.?$")


def sort_levels(factor: Factor, decimal_mark: DecimalMark | None) -> Factor:
    """Put bands and numbers in ascending order, then other labels with "Zone 2" before "Zone 10". The base is kept."""

    def compute_key(level: str) -> tuple[float, float, list[str | int]]:
        words = [
            int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d{1,18})", level.casefold()))
        ]
        for text in (level, _UNIT_SUFFIX.sub("", level)):
            if (number := guess_number(text)) is not None:
                return number, number, words
            lower, upper = parse_bands([text], decimal_mark or "point", is_discrete=False)[:, 0].tolist()
            if not math.isnan(lower):
                return min(lower, upper), upper, words
        return math.inf, math.inf, words

    return factor.recode_levels(tuple(sorted(factor.levels, key=compute_key)))


def select_base(name: str, factor: Factor, level: str, volumes: FloatArray) -> Factor:
    """`level` is one of the levels, or "largest" for the one with the greatest sum of `volumes`."""
    if (code := find_level(factor.levels, level)) is None:
        if level.casefold() != LARGEST:
            raise AkaikeError(
                f"{quote_text(name)} has no level {quote_text(level)} in the rows that are used",
                f"Choose {format_list([*map(quote_text, factor.levels[:12]), LARGEST], 13, 'or')}",
                OptionHint("base"),
            )
        code = int(np.bincount(factor.codes, volumes).argmax())
    return replace(factor, base=code)


def find_level(levels: tuple[str, ...], label: str) -> int | None:
    """Return the index of `label`, or of the only level that equals it but for case, spaces or number format."""
    if label in levels:
        return levels.index(label)
    matches = [code for code, level in enumerate(levels) if _normalize_level(level) == _normalize_level(label)]
    return matches[0] if len(matches) == 1 else None


def _normalize_level(level: str) -> str | float:
    return float(level) if re.fullmatch(r"-?\d+(\.\d+)?", level) else normalize_label(level).replace(" ", "")
