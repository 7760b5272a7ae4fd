"""Parses numeric cells: amounts with currency symbols, bands such as "0-1,000", classes such as "4+"."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

import numpy as np

from akaike.arrays import FloatArray
from akaike.errors import AkaikeError, OptionHint
from akaike.formatting import format_list, quote_text
from akaike.parsing.cell_sequences import CellSequence, factorize_cells, find_texts, flag_cells, select_cells
from akaike.parsing.cells import (
    MINUS_SIGNS,
    Cell,
    describe_non_number,
    format_cell,
    is_error,
    is_value,
    parse_number_candidates,
)
from akaike.parsing.encoded_cells import EncodedCells
from akaike.parsing.numbers import DecimalMark

CURRENCY = re.compile(
    r"(?:US|[ACR]|NZ|HK)?\$|[£€¥₹₩]|(?<![A-Za-z])(?:USD|EUR|GBP|CHF|JPY|CAD|AUD|NZD|DKK|SEK|NOK|ZAR|INR|CNY|kr\.?)"
    r"(?![A-Za-z])"
)
_BAND_END = r"\d[\d.,'’ ]*?(?:e[-+]?\d+|[km])?"
_BAND_PATTERNS = tuple(
    re.compile(pattern.replace("START", f"(?P<start>{_BAND_END})").replace("END", f"(?P<end>{_BAND_END})"))
    for pattern in (
        r"(?:from )?START ?(?:-|to|\.\.) ?END",
        r"START ?(?:- ?<|to under|to less than) ?END(?P<before>)",
        # A negative start is open: R's cut() extends its first interval below the data.
        r"(?:\[|(?P<after>[(\]])) *(?:START|-(?:inf|∞|[\d.e+-]+)) *(?:;|, |,(?=[^,]*$)) *(?:END|\+?(?:inf|∞)) *"
        r"(?:\]|(?P<before>[)\[]))",
        r"START ?(?:\+|plus|(?:or|and|&) (?:more|over|above|up))",
        r"(?:>=|≥|at least|(?P<after>>|over|above|more than|greater than)) ?START",
        r"(?:<=|≤|up to|at most|(?P<before><|under|below|less than)) ?END",
        r"END (?:or|and) (?:less|fewer|under|below)",
    )
)
SUFFIX_MULTIPLIERS = {"k": 1e3, "m": 1e6, "bn": 1e9}
_MAX_SAMPLED_CELLS = 5000
_MAX_BAND_LENGTH = 60
_PLAIN_NUMBER_PATTERNS = {
    "point": r"^-?[0-9]{1,99}(\.[0-9]+)?([eE][-+]?[0-9]{1,2})?$",
    "comma": r"^-?[0-9]{1,99}(,[0-9]+)?$",
    None: r"^-?[0-9]{1,99}$",
}


@dataclass(frozen=True)
class BandLabel:
    """The bounds of a band as they were written; None for an open one."""

    start: str | None
    end: str | None
    is_start_exclusive: bool
    is_end_exclusive: bool


@lru_cache(maxsize=4096)
def parse_band(text: str) -> BandLabel | None:
    if len(text) > _MAX_BAND_LENGTH:
        return None
    normalized = format_cell(CURRENCY.sub("", text)).translate(MINUS_SIGNS).casefold().strip()
    for pattern in _BAND_PATTERNS:
        if match := pattern.fullmatch(normalized):
            groups = {name: group for name, group in match.groupdict().items() if group is not None}
            return BandLabel(groups.get("start"), groups.get("end"), "after" in groups, "before" in groups)
    return None


def is_amount_or_band(cell: Cell | None) -> bool:
    """Whether `cell` is a number, an amount with a currency, a band, or a placeholder for one."""
    return is_value(cell) or (
        isinstance(cell, str) and (is_value(_strip_currency(cell)) or parse_band(cell) is not None)
    )


def _strip_currency(text: str) -> str:
    return CURRENCY.sub("", text).strip()


def infer_decimal_mark(columns: Iterable[CellSequence], hint: DecimalMark | None) -> DecimalMark | None:
    """Return the decimal mark of all `columns`, or None if it is ambiguous. Magnitudes are no evidence for losses."""
    marks: set[DecimalMark] = set()
    ambiguous_texts: set[str] = set()
    has_whole_numbers = has_bands = False
    for column in columns:
        number_forms, texts = set(), (cell for cell in column if isinstance(cell, str))
        if not hint and any(isinstance(cell, str) and cell.startswith(("£", "$")) for cell in column[:50]):
            hint = "point"
        for text, is_band_end in _iter_number_texts(dict.fromkeys(islice(texts, _MAX_SAMPLED_CELLS))):
            point, comma = parse_number_candidates(text)
            if (point is None) != (comma is None):
                marks.add("point" if comma is None else "comma")
            elif point != comma:
                ambiguous_texts.add(text)
                has_bands |= is_band_end
                number_forms.add("ambiguous")
            elif point is not None:
                number_forms.add("whole")
        has_whole_numbers |= len(number_forms) == 2
    if marks:
        return marks.pop() if len(marks) == 1 else None
    comma_flags = {"," in text for text in ambiguous_texts}
    if has_bands and len(comma_flags) == 1 and all(text.endswith(("0", "001", "999")) for text in ambiguous_texts):
        return "point" if True in comma_flags else "comma"
    if comma_flags == {False}:  # Among 850 and 920, the point in 1.250 may be a thousands mark.
        return None if has_whole_numbers or hint == "comma" else "point"
    return None if hint == "comma" and has_whole_numbers else hint


def _iter_number_texts(column: Iterable[Cell | None]) -> Iterator[tuple[str, bool]]:
    for cell in column:
        if isinstance(cell, str):
            band = None if cell.replace(".", "").isdigit() else parse_band(cell)
            yield from (
                ((end, True) for end in (band.start, band.end) if end) if band else [(_strip_currency(cell), False)]
            )


def parse_amounts(cells: CellSequence, decimal_mark: DecimalMark | None) -> FloatArray:
    """Return one value per cell, with NaN for a blank or a cell that is not unambiguously a number."""
    numbers = _cast_plain_numbers(cells, decimal_mark)
    if (indices := np.flatnonzero(np.isnan(numbers))).size:
        distinct, codes = factorize_cells(select_cells(cells, indices))
        numbers[indices] = np.array([_parse_amount_cell(cell, decimal_mark) for cell in distinct])[codes]
    return numbers


def _cast_plain_numbers(cells: CellSequence, decimal_mark: DecimalMark | None) -> FloatArray:
    """Convert the cells that need no interpretation, and return NaN for the others."""
    pattern = _PLAIN_NUMBER_PATTERNS[decimal_mark]
    if isinstance(cells, EncodedCells):
        return cells.cast_numbers(pattern, "," if decimal_mark == "comma" else ".")
    if set(map(type, cells)) <= {float, int, type(None)}:
        return np.array(cells, dtype=float)
    is_plain = re.compile(pattern).match
    plain_cells = [
        (cell.replace(",", ".") if is_plain(cell) else None)
        if type(cell) is str
        else cell
        if type(cell) in (float, int)
        else None
        for cell in cells
    ]
    return np.array(plain_cells, dtype=float)


def _parse_amount_cell(cell: Cell | None, decimal_mark: DecimalMark | None) -> float:
    point, comma = parse_number_candidates(_strip_currency(cell) if isinstance(cell, str) else cell)
    if point is None or comma is None or point == comma:
        return next((number for number in (point, comma) if number is not None), math.nan)
    return {"point": point, "comma": comma, None: math.nan}[decimal_mark]


def parse_bands(cells: CellSequence, decimal_mark: DecimalMark | None, is_discrete: bool) -> FloatArray:
    """Return the lower and upper bounds, shape (2, len(cells)): NaN for a cell that is no band, ∞ for an open top.

    If `is_discrete`, the bounds are the first and last integers in the band.
    """

    def parse_bound(text: str) -> float:
        return _parse_amount_cell(text.rstrip("km").strip(), decimal_mark) * SUFFIX_MULTIPLIERS.get(text[-1], 1)

    bounds = np.full((2, len(cells)), np.nan)
    for index, cell in enumerate(cells):
        if isinstance(cell, str) and (band := parse_band(cell)):
            lower, upper = parse_bound(band.start or "0"), parse_bound(band.end) if band.end else math.inf
            if is_discrete:
                lower = np.floor(lower) + 1 if band.start and band.is_start_exclusive else np.ceil(lower)
                upper = np.ceil(upper) - 1 if band.is_end_exclusive else np.floor(upper)
            if not math.isnan(lower + upper):
                bounds[:, index] = lower, upper
    return bounds


def describe_invalid_amount(cell: Cell) -> tuple[str, str, tuple[OptionHint, ...]]:
    """Return a description of a cell that is not a number, the remedy and the option hints."""
    for text, _ in _iter_number_texts([cell]):
        point, comma = parse_number_candidates(text)
        if point is not None and comma is not None and point != comma:
            return (
                f"{quote_text(format_cell(cell))}, which could mean {point:.10g} or {comma:.10g}",
                "Enter it without a thousands mark, or state the decimal mark",
                (OptionHint("decimal", "point"), OptionHint("decimal", "comma")),
            )
    description, remedy = describe_non_number(cell)
    is_mistyped = isinstance(cell, str | int | float) or is_error(cell)
    return description, "Enter a number, or delete the row" if is_mistyped else remedy, ()


def check_single_currency(cells: CellSequence, field: str = "") -> None:
    """Reject mixed currencies. The error's `indices` are the first cell in each currency."""
    texts = find_texts(cells, "[^-0-9.,]")
    if len(currencies := sorted(set(CURRENCY.findall("\n".join(texts))))) > 1:
        first_indices = sorted(
            int(flag_cells(cells, [text for text in texts if currency in text]).argmax()) for currency in currencies
        )
        cause = f"the amounts are in different currencies, {format_list(currencies)}"
        raise AkaikeError(cause, "Convert them to one", indices=first_indices, field=field)
