"""Parses typed layers, levels and amounts, such as "1m xs 500k", "99.5%" and "250k"."""

import math
import re

from akaike.datasets.analysis_options import Layer
from akaike.errors import AkaikeError, OptionHint
from akaike.formatting import quote_text
from akaike.parsing.cells import parse_number_candidates
from akaike.parsing.numbers import DecimalMark
from akaike.parsing.records.amounts import CURRENCY, SUFFIX_MULTIPLIERS

_LAYER = re.compile(r"(?P<width>.+?) ?(?:x/?s?|(?:in )?excess(?: of)?) ?(?P<attachment>[\d.].*)")
_AMOUNT = re.compile(r"(?P<digits>.*?) ?(?P<suffix>k|m|bn|%|)")
_MAX_PLAIN_TREND = 0.3


def parse_layer(text: str, decimal_mark: DecimalMark | None = None) -> Layer:
    match = _LAYER.fullmatch(CURRENCY.sub("", text).strip().casefold())
    if not match:
        raise AkaikeError(f"{quote_text(text)} is not a layer", "Write its width, xs and its attachment, as in 200xs50")
    width = math.inf if match["width"] in ("unlimited", "inf") else parse_amount(match["width"], decimal_mark)
    return Layer(width, parse_amount(match["attachment"], decimal_mark))


def parse_amount(text: str, decimal_mark: DecimalMark | None = None) -> float:
    match = _AMOUNT.fullmatch(CURRENCY.sub("", text).strip().casefold())
    digits, suffix = match.groups() if match else (text, "")
    point, comma = parse_number_candidates(digits)
    if point is None and comma is None:
        raise AkaikeError(f"{quote_text(text)} is not a number", "Write it as 250000, 250k or 0.25m")
    # A typed decimal has no trailing 0, and a typed amount with a thousands mark has one.
    if not decimal_mark and None not in (point, comma) and point != comma and ("," in digits) != digits.endswith("0"):
        raise AkaikeError(
            f"{quote_text(text)} could mean {point:.10g} or {comma:.10g}", "Write it with no thousands mark"
        )
    number = next(
        candidate
        for candidate in ((comma, point) if decimal_mark == "comma" else (point, comma))
        if candidate is not None
    )
    return number / 100 if suffix == "%" else number * SUFFIX_MULTIPLIERS.get(suffix, 1)


def parse_level(text: str) -> float:
    return round(parse_amount(text.replace(",", "."), "point"), 15)


def parse_amount_list(text: str) -> tuple[float, ...]:
    """Parse amounts separated by commas or semicolons. A comma before 000 is a thousands mark."""
    separator = r" *; *" if ";" in text else r", +" if ", " in text else r",(?!0\d\d\b)"
    return tuple(map(parse_amount, re.split(separator, text.strip())))


def parse_trend(text: str) -> float:
    """Parse "5%" or "0.05". A larger plain number could be a percentage or a factor, and is rejected."""
    rate = parse_level(text)
    if "%" not in text and abs(rate) > _MAX_PLAIN_TREND:
        percentage = 100 * (rate - 1) if 1 < rate < 1 + _MAX_PLAIN_TREND else rate
        raise AkaikeError(
            f"a trend of {text} would be {rate:.0%} a year, and may mean {percentage:.6g}%",
            f"Write it as a percentage, such as {percentage:.6g}%",
            OptionHint("trend", f"{percentage:.6g}%"),
        )
    return rate


def parse_reinstatements(text: str) -> float:
    words = {"unlimited": math.inf, "inf": math.inf, "none": 0.0, "nil": 0.0}
    return words[key] if (key := text.strip().casefold()) in words else parse_amount(text)
