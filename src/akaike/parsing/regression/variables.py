"""Parses one column as numbers or as a factor. An error's `indices` are rows of that column."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date, time, timedelta
from typing import Any

import numpy as np

from akaike.arrays import FloatArray, require_all
from akaike.datasets.variables import Factor, Variable
from akaike.errors import AkaikeError
from akaike.formatting import format_names, quote_text
from akaike.parsing.cell_sequences import count_distinct, factorize_cells
from akaike.parsing.cells import (
    UncalculatedFormula,
    describe_non_number,
    format_cell,
    is_error,
    is_number,
    normalize_label,
)
from akaike.parsing.numbers import DecimalMark
from akaike.parsing.records.amounts import (
    CURRENCY,
    check_single_currency,
    describe_invalid_amount,
    parse_amounts,
    parse_band,
)

# "None" and "-" are excluded, since either may be a factor level.
_MISSING_MARKER = re.compile(r"<?NA>?|(?i:n/a|n\.a\.|nan|null)|\.")
_MAX_ALPHANUMERIC_LEVELS, _MAX_LEVELS_WITH_UNIT = 20, 5
_REGIONS = frozenset({"EU", "EUR", "EMEA", "APAC", "LATAM", "AF", "OC", "Europe", "Asia", "Africa"})
_INTERVAL = re.compile(r"[(\[][^,;]+[,;][^,;]+[)\]]")
_MISSING_NUMBER_MARKER = re.compile(r"(?i)\?|na|none|missing")


def parse_variable(cells: Sequence[Any] | Variable, decimal_mark: DecimalMark | None, as_factor: bool) -> Variable:
    """A missing number is NaN, and a missing level has the code -1."""
    if isinstance(cells, Factor):
        return cells
    if isinstance(cells, np.ndarray):
        numbers = cells
    else:
        if _is_repetitive_text(cells):
            distinct, codes = factorize_cells(cells)
            with suppress(AkaikeError):  # The pass over all rows below raises it again, with their indices.
                variable = parse_variable(distinct, decimal_mark, as_factor)
                return (
                    replace(variable, codes=variable.codes[codes]) if isinstance(variable, Factor) else variable[codes]
                )
        numbers = _parse_numbers(cells, decimal_mark)
        unparsed_indices = [index for index in np.flatnonzero(np.isnan(numbers)).tolist() if cells[index] is not None]
        non_numbers = {cell for cell in {cells[index] for index in unparsed_indices} if not is_missing_cell(cell)}
        _check_cell_errors(cells, non_numbers, as_factor)
        if as_factor and (non_numbers or _has_distinct_labels_for_equal_numbers(cells, numbers)):
            return _parse_factor(cells, is_declared=True)
        if non_numbers and np.isnan(numbers).all():
            return _parse_factor(cells, is_declared=False)
        if text_cells := {cell for cell in non_numbers if not _MISSING_NUMBER_MARKER.fullmatch(format_cell(cell))}:
            raise _build_mixed_type_error(cells, text_cells)
        check_single_currency(cells)
    require_all(~np.isinf(numbers), lambda _: "the value is infinite", "Enter a number, or leave it blank", "")
    return encode_factor(numbers) if as_factor else numbers


def _is_repetitive_text(cells: Sequence[Any]) -> bool:
    return len(cells) > 1000 and isinstance(cells[0], str | None) and 2 * count_distinct(cells) < len(cells)


def _parse_numbers(cells: Sequence[Any], decimal_mark: DecimalMark | None) -> FloatArray:
    if not _may_be_numeric(cells):
        return np.full(len(cells), np.nan)
    numbers = parse_amounts(cells, decimal_mark)
    unparsed_indices = np.flatnonzero(np.isnan(numbers)).tolist()
    if percent_indices := [
        index for index in unparsed_indices if isinstance(cells[index], str) and cells[index].endswith("%")
    ]:
        numbers[percent_indices] = (
            parse_amounts([cells[index].rstrip("% ") for index in percent_indices], decimal_mark) / 100
        )
    return numbers


def _has_distinct_labels_for_equal_numbers(cells: Sequence[Any], numbers: FloatArray) -> bool:
    """Whether two labels, such as the codes 1.1 and 1.10, parse to the same number."""
    texts = {format_cell(cell) for cell in set(cells) if cell is not None and not is_missing_cell(cell)}
    return len(texts) > len(np.unique(numbers[~np.isnan(numbers)]))


def encode_factor(numbers: FloatArray) -> Factor:
    values = np.unique(numbers[~np.isnan(numbers)])
    codes = np.where(np.isnan(numbers), -1, np.searchsorted(values, numbers))
    return Factor(tuple(repr(value).removesuffix(".0") for value in values.tolist()), codes)


def _may_be_numeric(cells: Sequence[Any]) -> bool:
    """A cheap test that avoids parsing a column of few distinct labels row by row."""
    if len(set(cells[:1000])) > 100:
        return True
    return any(re.search(r"\d", cell) if isinstance(cell, str) else is_number(cell) for cell in set(cells))


def _is_amount(cell: Any) -> bool:
    return is_number(CURRENCY.sub("", cell).strip("% ") if isinstance(cell, str) else cell)


def is_missing_cell(cell: Any) -> bool:
    return cell != cell or (isinstance(cell, str) and bool(_MISSING_MARKER.fullmatch(cell)))


def _check_cell_errors(cells: Sequence[Any], non_numbers: set[Any], as_factor: bool) -> None:
    if error_cells := {cell for cell in non_numbers if isinstance(cell, UncalculatedFormula) or is_error(cell)}:
        indices = _find_indices(cells, error_cells)
        description, remedy = describe_non_number(cells[indices[0]])
        remedy = "Correct the formula, or clear the cell" if is_error(cells[indices[0]]) else remedy
        raise AkaikeError(f"the entry is {description}", remedy, indices=indices)
    if not as_factor and (
        ambiguous := {cell for cell in non_numbers if _is_amount(cell) or isinstance(cell, date | time | timedelta)}
    ):
        raise _build_mixed_type_error(cells, ambiguous)


def _build_mixed_type_error(cells: Sequence[Any], invalid_cells: set[Any]) -> AkaikeError:
    indices = _find_indices(cells, invalid_cells)
    description, remedy, hints = describe_invalid_amount(cells[indices[0]])
    if not _is_amount(cells[indices[0]]):
        remedy = "Enter a number, with 0 for none, or NA if it is missing. If this column is a factor, name it as one"
    return AkaikeError(f"the entry is {description}", remedy, *hints, indices=indices)


def _find_indices(cells: Sequence[Any], targets: set[Any]) -> list[int]:
    return [index for index, cell in enumerate(cells) if cell in targets]


def _parse_factor(cells: Sequence[Any], is_declared: bool) -> Factor:
    texts = {cell: format_cell(cell) for cell in set(cells) if cell is not None and not is_missing_cell(cell)}
    levels = sorted(set(texts.values()), key=lambda level: (level.casefold(), level))
    units = {match[1] if (match := re.fullmatch(r"\W?\d[\d.,]*(.*)", level)) else None for level in levels}
    is_binned = all(_INTERVAL.fullmatch(level) or parse_band(level) for level in levels)
    if (
        not is_declared
        and not is_binned
        and None not in units
        and len(levels) > (_MAX_ALPHANUMERIC_LEVELS if len(units) > 1 else _MAX_LEVELS_WITH_UNIT)
    ):
        raise AkaikeError(
            f"the entries, such as {quote_text(levels[0])}, look like measurements but are not plain numbers",
            "Remove their units, or name this column as a factor",
        )
    if not _REGIONS.isdisjoint(levels) and (ambiguous := _find_indices(cells, {"NA"})):
        raise AkaikeError(
            'among these regions, "NA" could mean North America or a missing value',
            "Spell out the region, or clear the cells if it is missing",
            indices=ambiguous,
        )
    spellings_by_key = defaultdict(list)
    for level in levels:
        spellings_by_key[normalize_label(level)].append(level)
    # "Male" and "male" are one level, but the genotypes "AA" and "Aa" are two.
    if not is_declared and (spellings := next((group for group in spellings_by_key.values() if len(group) > 1), None)):
        rarest_indices = min(
            (_find_indices(cells, {cell for cell in texts if texts[cell] == spelling}) for spelling in spellings),
            key=len,
        )
        raise AkaikeError(
            f"{format_names(spellings)} may be one level spelt in different ways",
            "Spell them alike. If they are different levels, name this column as a factor",
            indices=rarest_indices,
        )
    code_by_level = {level: code for code, level in enumerate(levels)}
    codes = {cell: code_by_level[text] for cell, text in texts.items()}
    return Factor(tuple(levels), np.array([codes.get(cell, -1) for cell in cells], dtype=np.intp))
