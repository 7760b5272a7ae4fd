"""Parses the rows to predict, in the terms of the fitted data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from akaike.arrays import FloatArray, require_all
from akaike.datasets.regression import RegressionData
from akaike.datasets.variables import Factor, Variable, flag_missing
from akaike.errors import AkaikeError
from akaike.formatting import format_list, format_number, quote_text
from akaike.parsing.cells import format_cell
from akaike.parsing.grid import Grid
from akaike.parsing.numbers import DecimalMark
from akaike.parsing.records.amounts import infer_decimal_mark
from akaike.parsing.records.reader import find_header_row
from akaike.parsing.regression.columns import LocationFormatter
from akaike.parsing.regression.levels import find_level
from akaike.parsing.regression.term_parser import HeadingResolver
from akaike.parsing.regression.variables import encode_factor, is_missing_cell, parse_variable


@dataclass(frozen=True, eq=False)
class NewRows:
    row_count: int
    variables: Mapping[str, Variable]
    """Like those of the fitted data, but any value may be missing."""
    exposure: FloatArray | None
    format_location: LocationFormatter


def resolve_new_headings(data: RegressionData, headings: Sequence[str]) -> dict[str, str]:
    """Map each fitted heading that a prediction uses to one of `headings`. Only the exposure may be absent."""
    resolver, names = HeadingResolver(headings), list(data.source_variables)
    if data.exposure_name and resolver.has_heading(data.exposure_name):
        names.append(data.exposure_name)
    return {name: resolver.resolve_heading(name) for name in names}


def parse_new_grid(grid: Grid, data: RegressionData, decimal: DecimalMark | None) -> NewRows:
    """Return one row for each grid row from below the header to the last value, so that results align with them."""
    names = [*data.source_variables, data.exposure_name or ""]
    header_row = find_header_row(grid, lambda texts: sum(map(HeadingResolver(texts.values()).has_heading, names)))
    header_row = min(grid.filled_rows, default=0) if header_row is None else header_row
    headings = grid.get_row_texts(header_row)
    column_by_heading = {heading: column for column, heading in headings.items()}
    columns = {
        name: column_by_heading[heading] for name, heading in resolve_new_headings(data, [*headings.values()]).items()
    }
    last_row = max((max(grid.columns[column]) for column in columns.values() or headings), default=header_row)
    rows = range(header_row + 1, last_row + 1)
    if error := grid.build_hidden_rows_error(rows, columns.values()):
        raise error

    def format_location(name: str, indices: Sequence[int]) -> str:
        cells = grid.format_cell_location([rows[index] for index in indices] or [header_row], columns[name])
        return f"{cells} ({quote_text(name)})"

    cells = {name: grid.get_cells(rows, column) for name, column in columns.items()}
    numeric_columns = (cells[name] for name in cells if not isinstance(data.variables.get(name), Factor))
    decimal_mark = decimal or infer_decimal_mark(numeric_columns, grid.decimal_hint)
    return parse_new_columns(cells, len(rows), data, decimal_mark, format_location)


def parse_new_columns(
    columns: Mapping[str, Sequence[Any] | Variable],
    row_count: int,
    data: RegressionData,
    decimal_mark: DecimalMark | None,
    format_location: LocationFormatter,
) -> NewRows:
    """`columns` has the keys that `resolve_new_headings` returns."""
    if not row_count:
        raise AkaikeError("there are no rows to predict", "Enter one row for each prediction under the headings")
    variables: dict[str, Variable] = {}
    name = ""
    try:
        for name, cells in columns.items():
            fitted = data.variables.get(name)
            is_factor = isinstance(fitted, Factor)
            variables[name] = (
                _parse_levels(cells, fitted) if isinstance(fitted, Factor) else _parse_numbers(cells, decimal_mark)
            )
            if name == data.exposure_name and not is_factor:
                _check_exposure(np.asarray(variables[name]))
        for transform in data.transforms.values():
            name = transform.headings[0]
            transform.check_domain(variables)
            if isinstance(fitted := data.variables.get(transform.name), Factor):
                _parse_levels(transform.compute_variables(variables)[transform.name], fitted)
    except AkaikeError as error:
        raise error.add_location(format_location(name, error.indices)) from None
    exposure = np.asarray(variables[data.exposure_name]) if data.exposure_name in variables else None
    return NewRows(row_count, data.encode_rows(variables), exposure, format_location)


def _check_exposure(exposure: FloatArray) -> None:
    require_all(~(exposure < 0), lambda row: f"the exposure is {format_number(exposure[row])}", "Enter 0 or more", "")


def _parse_numbers(cells: Sequence[Any] | Variable, decimal_mark: DecimalMark | None) -> FloatArray:
    variable = parse_variable(cells, decimal_mark, as_factor=False)
    if isinstance(variable, Factor):
        cause = "the entry is text, but the model was fitted to numbers in this column"
        raise AkaikeError(cause, "Enter a number", indices=np.flatnonzero(variable.codes >= 0))
    return variable


def _parse_levels(cells: Sequence[Any] | Variable, fitted: Factor) -> Factor:
    """Code `cells` by the levels of `fitted`, and raise for any other level."""
    if isinstance(cells, np.ndarray):
        cells = encode_factor(cells)
    elif not isinstance(cells, Factor):
        labels = [None if cell is None or is_missing_cell(cell) else format_cell(cell) for cell in cells]
        codes = {label: code for code, label in enumerate(dict.fromkeys(filter(None, labels)))}
        cells = Factor(tuple(codes), np.array([codes.get(label or "", -1) for label in labels], dtype=np.intp))
    factor = cells
    matches = [find_level(fitted.levels, level) for level in factor.levels]
    recoded = Factor(fitted.levels, np.array([-1 if code is None else code for code in (*matches, None)])[factor.codes])
    require_all(
        flag_missing(factor) | ~flag_missing(recoded),
        lambda row: f"the level {quote_text(factor.levels[factor.codes[row]])} is not in the fitted data",
        f"Use {format_list(map(quote_text, fitted.levels), 12, 'or')}, or remove the row",
        "",
    )
    return recoded
