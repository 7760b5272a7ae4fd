"""Fits and compares regressions."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from akaike.api.arguments import convert_scalar, restrict_hints
from akaike.api.results import DisplayableComparison, make_displayable
from akaike.arrays import IndexArray
from akaike.core.criteria import parse_criterion
from akaike.datasets.regression_options import NameList, RegressionOptions
from akaike.datasets.variables import Factor, Variable
from akaike.errors import AkaikeError
from akaike.formatting import format_list, quote_text
from akaike.parsing.options import ReadOptions
from akaike.parsing.regression.columns import parse_regression_columns
from akaike.parsing.regression.new_rows import parse_new_columns, resolve_new_headings
from akaike.parsing.regression.specification import resolve_spec
from akaike.parsing.roles.candidates import CandidateColumn
from akaike.pipeline.comparison import Comparison
from akaike.pipeline.dispatch import compare_dataset
lazy from akaike.analysis.regression.predictions import Predictions
lazy from akaike.analysis.regression.relativities import Relativity
lazy from akaike.pipeline.regression import get_regression_data, infer_response_type, predict_rows, select_relativities


@restrict_hints
def fit_glm(
    columns: Any,
    *,
    response: str,
    family: Sequence[str] | str,
    terms: NameList = None,
    all_subsets: bool = False,
    models: Mapping[str, NameList] | None = None,
    link: NameList = None,
    factors: NameList = None,
    exposure: str | None = None,
    weights: str | None = None,
    trials: str | None = None,
    criterion: str | None = None,
    c_hat: float | None = None,
    title: str | None = None,
    stepwise: bool = False,
    drop_one: bool = False,
    base: Mapping[str, object] | NameList = None,
    power: float | None = None,
    average_cost: str | None = None,
    total_cost: str | None = None,
    severity_family: NameList = None,
) -> DisplayableComparison:
    """Fit one model, named `models`, or a search over `terms`, in each family, to the same rows.

    `columns` is a data frame, or a mapping from heading to values, with None or NaN for a missing one.
    """
    key_by_heading = _index_headings(columns)
    if not all(
        isinstance(name, str | None) for name in (response, exposure, weights, trials, average_cost, total_cost)
    ):
        raise AkaikeError("a column is given by its values", "Put it among the columns, and give its heading")
    regression = RegressionOptions(
        response, family, terms, link, factors, exposure, weights, trials, models or {}, all_subsets,
        stepwise, drop_one, base, None if power is None else convert_scalar("power", power),
        average_cost, total_cost, severity_family,
    )  # fmt: skip
    spec = resolve_spec(regression, map(str, columns), infer_response_type(regression))
    cells = _convert_columns({heading: columns[key_by_heading[heading]] for heading in spec.headings})
    c_hat = None if c_hat is None else convert_scalar("c_hat", c_hat)
    options = ReadOptions(parse_criterion(criterion), c_hat=c_hat, regression=regression)

    def read_unused_columns(indices: IndexArray) -> Iterator[CandidateColumn]:
        for heading, key in key_by_heading.items():
            if heading not in cells and np.shape(columns[key]) == (len(cells[spec.headings[0]]),):
                values = np.asarray(columns[key])[indices].tolist()
                yield CandidateColumn(quote_text(heading), heading, list(map(_convert_value, values)))

    dataset = parse_regression_columns(cells, spec, "point", _format_location, read_unused_columns)
    comparison = compare_dataset(dataset, options)
    return make_displayable(comparison, title)


@restrict_hints
def predict_response(fits: Comparison, rows: Any) -> Predictions:
    """Return the model-averaged mean response of each of `rows`, with its standard error and 95% interval.

    `fits` is the result of `fit_glm`, and `rows` is a data frame or a mapping with the same headings. Without an
    exposure column, a prediction is for an exposure of 1.
    """
    data, key_by_heading = get_regression_data(fits), _index_headings(rows)
    headings = resolve_new_headings(data, list(key_by_heading))
    cells = _convert_columns({name: rows[key_by_heading[heading]] for name, heading in headings.items()})
    row_count = len(next(iter(cells.values() or (rows[key] for key in key_by_heading.values())), ()))
    return predict_rows(fits, parse_new_columns(cells, row_count, data, "point", _format_location))


@restrict_hints
def compute_relativities(fits: Comparison, severity: Comparison | None = None) -> tuple[Relativity, ...]:
    """Return the tariff of `fits`: the base rate, then a row for each level of each variable.

    With `severity`, a comparison of the cost per claim, or if `fits` had a cost column, it is of the pure premium.
    """
    return select_relativities(fits, severity).rows


def _index_headings(columns: Any) -> dict[str, Any]:
    if not hasattr(columns, "keys"):
        raise AkaikeError("the columns have no headings", "Give a data frame, or a dict from heading to values")
    return {str(key): key for key in columns}


def _convert_columns(columns: Mapping[str, Any]) -> dict[str, list[Any] | Variable]:
    cells = {heading: _convert_column(heading, column) for heading, column in columns.items()}
    if len(set(map(len, cells.values()))) > 1:
        lengths = format_list(f"{quote_text(heading)} has {len(column):,}" for heading, column in cells.items())
        raise AkaikeError(f"the columns differ in length: {lengths}", "Give one value for each row")
    return cells


def _format_location(heading: str, indices: Sequence[int]) -> str:
    return format_list(f"{heading}[{index}]" for index in indices) or heading


def _convert_column(name: str, column: Any) -> list[Any] | Variable:
    if categories := getattr(column, "cat", None):
        return Factor(tuple(map(str, categories.categories)), np.asarray(categories.codes, dtype=np.intp))
    values = np.asarray(column, dtype=None if hasattr(column, "dtype") else object)
    if values.ndim != 1:
        raise AkaikeError(f"{quote_text(name)} is not a single column", "Give one value for each row")
    if np.ma.is_masked(column):
        values = np.where(column.mask, np.array(None), values)
    if values.dtype.kind in "iuf":
        return values.astype(float, copy=False)
    if values.dtype.kind in "mM":
        values = values.astype(f"{values.dtype.kind}8[s]")
    return list(map(_convert_value, values.tolist()))


def _convert_value(value: Any) -> Any:
    if isinstance(value, str):
        return value.strip() or None
    if type(value).__name__ == "NAType":  # pandas' mark for a missing value, which cannot be compared
        return None
    return value.item() if isinstance(value, np.generic) else value
