"""Model-averaged predictions of the mean response for new rows."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from akaike.analysis.averaging.estimates import Z_95, compute_model_average
from akaike.analysis.base import Analysis
from akaike.analysis.regression.contrasts import estimate_predictors, select_weighted_models
from akaike.arrays import BoolArray, FloatArray, require_all
from akaike.core.ranking import Ranking
from akaike.datasets.variables import Factor, Variable, flag_missing
from akaike.fitting.glm.family import GlmFamily
from akaike.fitting.glm.fit import get_regression_fit
from akaike.fitting.glm.links import BINOMIAL_LINKS, compute_predictors
from akaike.formatting import quote_text

_MAX_RELATIVE_ERROR = 50
"""A standard error this large on a log or logit scale comes from an infinite coefficient."""


@dataclass(frozen=True, eq=False)
class Predictions(Analysis):
    """Every array has one entry for each new row, which is NaN if the row has a missing value."""

    ranking: Ranking = field(repr=False)
    mean: FloatArray
    se: FloatArray
    """Unconditional: it includes the variance between models."""
    lower: FloatArray
    """Like `upper`, an end of the 95% confidence interval of the mean, symmetric on the leader's link scale."""
    upper: FloatArray
    is_extrapolated: BoolArray
    """A number in the row is outside the range of the fitted rows."""
    inputs: Mapping[str, list[float | str | None]]
    """The columns that were used, by heading."""
    unit: str
    """A sentence that says what a prediction is the mean of."""
    pure_premium: FloatArray | None = None
    """With a cost column, shape (3, rows): the mean count times the mean cost, and the ends of its interval."""

    @classmethod
    @np.errstate(all="ignore")
    def from_rows(
        cls, ranking: Ranking, variables: Mapping[str, Variable], exposure: FloatArray | None, row_count: int
    ) -> Self:
        """`variables` are encoded like those of the fitted data. An error's `indices` are the new rows."""
        models = select_weighted_models(ranking)
        leader = get_regression_fit(models[0])
        data = leader.design.data
        sources = {name: variables[name] for name in data.source_variables}
        if exposure is not None and data.exposure_name:
            sources[data.exposure_name] = exposure
        is_missing = np.any([np.zeros(row_count, dtype=bool), *map(flag_missing, sources.values())], axis=0)
        multipliers = np.ones(row_count) if exposure is None else exposure
        # A binomial's exposure scales its hazard, and any other family's scales its mean.
        offsets = np.zeros(row_count)
        if leader.family.name == "binomial":
            offsets, multipliers = np.log(multipliers), np.ones(row_count)
        rates, errors = np.empty((2, len(models), row_count))
        for index, model in enumerate(models):
            fit = get_regression_fit(model)
            predictors, predictor_errors = estimate_predictors(model, variables, row_count)
            _check_rows(is_missing | ~np.isnan(predictors), model.name, "no fitted row has this combination of values")
            rates[index], derivatives = fit.family.compute_rate(predictors + offsets, fit.dispersion)
            errors[index] = np.abs(derivatives) * predictor_errors
            is_valid = np.isfinite(rates[index]) & ((rates[index] <= 1) | (fit.family.name != "binomial"))
            _check_rows(is_missing | is_valid, model.name, "the mean is outside the range of the response")
        average = compute_model_average(np.array([model.delta for model in models]), rates, errors, "full")
        rate, se = (np.where(is_missing, np.nan, values) for values in (average.estimate, average.se))
        lower, upper = _compute_interval(leader.family, rate, se)
        is_extrapolated = np.zeros(row_count, dtype=bool)
        for name, fitted in data.source_variables.items():
            if not isinstance(fitted, Factor):
                values = np.asarray(variables[name])
                is_extrapolated |= (values < fitted.min()) | (values > fitted.max())
        unit = f"Each is the mean of {quote_text(data.response_name)}"
        if leader.family.name == "binomial":
            unit = "Each is the probability of a success in one trial"
        if data.exposure_name:
            unit += " at the row's exposure" if exposure is not None else " at an exposure of 1"
        inputs = {name: _list_values(variable) for name, variable in sources.items()}
        mean, se, lower, upper = (values * multipliers for values in (rate, se, lower, upper))
        return cls(ranking, mean, se, lower, upper, is_extrapolated, inputs, f"{unit}.")

    @np.errstate(all="ignore")
    def add_pure_premium(self, severity: Predictions) -> Self:
        """Take the two predictions to be independent, so that their variances add on the log scale."""
        log_error = np.hypot(np.where(self.mean == 0, 0, self.se / self.mean), severity.se / severity.mean)
        factors = np.exp(np.array([[0], [-1], [1]]) * Z_95 * log_error)
        return replace(self, pure_premium=self.mean * severity.mean * factors)

    def to_dict(self) -> dict[str, list[Any]]:
        """Return the results by column, as `pandas.DataFrame` takes them."""
        columns = {name: getattr(self, name).tolist() for name in ("mean", "se", "lower", "upper", "is_extrapolated")}
        if self.pure_premium is not None:
            columns |= zip(("premium", "premium_lower", "premium_upper"), self.pure_premium.tolist(), strict=True)
        return columns

    def build_json_fields(self) -> dict[str, Any]:
        columns = self.to_dict()
        return {"predictions": [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]}


def _check_rows(is_valid: BoolArray, model_name: str, reason: str) -> None:
    cause = f"{quote_text(model_name)} cannot predict this row, since {reason}"
    require_all(is_valid, lambda _: cause, "Remove the row, or leave out that model", "")


def _compute_interval(family: GlmFamily, rate: FloatArray, se: FloatArray) -> FloatArray:
    """Return the lower and upper ends, shape (2, rows), within the range of the family's mean."""
    predictor = compute_predictors(family.link, rate)
    half_width = np.where(se == 0, 0, Z_95 * se / np.abs(family.compute_rate(predictor, 0.0)[1]))
    ends = predictor + np.array([[-1], [1]]) * half_width
    if family.link in BINOMIAL_LINKS:
        ends[:, half_width > Z_95 * _MAX_RELATIVE_ERROR] = np.nan
    elif (family.name, family.link) != ("gaussian", "identity"):
        ends = np.maximum(ends, 0)
    bounds = np.sort(family.compute_rate(ends, 0.0)[0], axis=0)
    return np.minimum(bounds, 1) if family.name == "binomial" else bounds


def _list_values(variable: Variable) -> list[Any]:
    if isinstance(variable, Factor):
        return list(np.array([*variable.levels, None], dtype=object)[variable.codes])
    return list(variable.tolist())
