"""Cell value types, and the parsing of one cell as a number."""

import math
import re
import unicodedata
from dataclasses import dataclass
from datetime import date, time, timedelta
from functools import lru_cache
from typing import NamedTuple

from akaike.formatting import quote_text


@dataclass(frozen=True)
class ErrorCell:
    text: str


@dataclass(frozen=True)
class UncalculatedFormula:
    """A formula whose result is not stored in the file."""


Cell = float | int | str | bool | date | time | timedelta | ErrorCell | UncalculatedFormula

_ERROR_PATTERN = re.compile(r"#(N/A|NV|[A-ZÀ-Ý¡¿][A-ZÀ-Ý0-9/_ ]+[!?])|#{3,}|Err:\d{3}")
_MISSING_VALUE_PATTERN = re.compile(
    r"[-–—.?*…]{1,3}|<?n\.?/?a\.?>?|n\.?[cd]\.?|[-+]?(nan|inf|infinity|∞)|null|none|missing|fail(s|ed|ure)?"
    r"|(did )?(not?|non)[- ]?converge(d|nce)?|(fit )?failed( to converge)?|not (fitted|available|estimable)",
    re.IGNORECASE,
)
# After a number: a footnote mark, or a second number in parentheses, such as its weight.
_ANNOTATION_PATTERN = re.compile(r"\s*[*†‡§¹²³⁰-⁹ªᵃ-ᶿ]+$|(?<=\.\d\d)[a-d]$|(?<=\d)\s+\([<>]?[\d.,]+\)$")
_CONTROL_CHARACTER_PATTERN = re.compile(
    r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f-\x9f\u200b\u200e\u200f\ufeff\ufffe\uffff\ud800-\udfff]"
)
MINUS_SIGNS = str.maketrans(dict.fromkeys("−–—‒‐‑", "-"))


def _compile_number_pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{thousands} '’]\d{{2,3}})*[{thousands} '’]\d{{3}}"
    return re.compile(rf"[-+]?(?:(?:{grouped}|\d+)(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][-+]?\d+)?", re.ASCII)


_DECIMAL_POINT_PATTERN, _DECIMAL_COMMA_PATTERN = _compile_number_pattern(".", ","), _compile_number_pattern(",", ".")
_UNAMBIGUOUS_NUMBER_PATTERN = re.compile(r"-?\d+(?:\.(?:\d{1,2}|\d{4,}))?", re.ASCII)


class NumberCandidates(NamedTuple):
    """A cell's value if the decimal mark is a point, and if it is a comma. "1,234" has both, and they differ."""

    point: float | None
    comma: float | None


def parse_number_candidates(cell: Cell | None) -> NumberCandidates:
    if isinstance(cell, str):
        return _parse_text_candidates(cell)
    if isinstance(cell, int | float) and not isinstance(cell, bool) and math.isfinite(cell):
        return NumberCandidates(float(cell), float(cell))
    return NumberCandidates(None, None)


@lru_cache(maxsize=4096)
def _parse_text_candidates(text: str) -> NumberCandidates:
    if _UNAMBIGUOUS_NUMBER_PATTERN.fullmatch(text) and len(text) < 300:
        return NumberCandidates(float(text), None if "." in text else float(text))
    # Footnote marks go first, because normalising would turn a superscript into a digit.
    text = (
        unicodedata.normalize("NFKC", _ANNOTATION_PATTERN.sub("", text).removeprefix("**"))
        .translate(MINUS_SIGNS)
        .strip()
    )
    text = re.sub(r"^\((.+)\)$|^(.+)-$|^-\s+(.+)$", lambda match: f"-{match[match.lastindex or 0]}", text)
    point = float(re.sub("[, '’]", "", text)) if _DECIMAL_POINT_PATTERN.fullmatch(text) else None
    comma = float(re.sub("[. '’]", "", text).replace(",", ".")) if _DECIMAL_COMMA_PATTERN.fullmatch(text) else None
    return NumberCandidates(
        *(value if value is not None and math.isfinite(value) else None for value in (point, comma))
    )


def guess_number(cell: Cell | None) -> float | None:
    """Return either candidate value. It suffices to detect a table's layout; never compute with it."""
    point, comma = parse_number_candidates(cell)
    return comma if point is None else point


def is_number(cell: Cell | None) -> bool:
    return guess_number(cell) is not None


def is_error(cell: Cell | None) -> bool:
    return isinstance(cell, ErrorCell) or (isinstance(cell, str) and bool(_ERROR_PATTERN.fullmatch(cell)))


def is_missing_marker(cell: Cell | None) -> bool:
    """Whether `cell` is NA, a dot, Inf or another marker of a missing value or a failed fit."""
    if isinstance(cell, float):
        return not math.isfinite(cell)
    return isinstance(cell, str) and bool(_MISSING_VALUE_PATTERN.fullmatch(cell.replace("−", "-")))


def is_value(cell: Cell | None) -> bool:
    """Whether `cell` belongs in a numeric column: a number, a missing marker, an error or any non-string."""
    return cell is not None and (
        not isinstance(cell, str) or is_number(cell) or is_missing_marker(cell) or is_error(cell)
    )


def is_text(cell: Cell | None) -> bool:
    return cell is not None and not is_value(cell)


def format_cell(cell: Cell | None) -> str:
    """Return `cell` as one line of NFC text without control characters, for use as a name or heading."""
    match cell:
        case str() if cell.isascii() and cell.isprintable():
            return cell
        case None | UncalculatedFormula():
            return ""
        case ErrorCell(text):
            return text
        case bool():
            return str(cell).upper()
        case float():
            return f"{cell:.15g}"
    return " ".join(unicodedata.normalize("NFC", _CONTROL_CHARACTER_PATTERN.sub("", str(cell))).split())


def normalize_label(text: str) -> str:
    """Return a key that is equal for labels that differ only in case, width or a final full stop."""
    return unicodedata.normalize("NFKC", text).casefold().rstrip(".")


def describe_non_number(cell: Cell) -> tuple[str, str]:
    """Return a phrase that completes "the cell is ...", and the remedy."""
    if isinstance(cell, UncalculatedFormula):
        return (
            "a formula that has never been calculated",
            "Open the workbook in Excel or LibreOffice, recalculate it and save it",
        )
    if is_error(cell):
        return f"the error {format_cell(cell)}", "Correct the formula, or enter NA if the fit failed"
    if isinstance(cell, date | time | timedelta):
        return "a date or a time, not a number", "Format the cell as a number and enter the value again"
    description = f"the text {quote_text(format_cell(cell))}" if isinstance(cell, str) else format_cell(cell)
    return f"{description}, not a number", "Enter the value from the fitted model, or delete the row"
