"""Confidence intervals for a curve's parameters, and for quantities derived from them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import special

from akaike.arrays import FloatArray
from akaike.fitting.curves.fit import CurveFit
from akaike.fitting.curves.solution import CurveSolution
from akaike.numerics.expression import Expression, differentiate_expression

CONFIDENCE_LEVEL = 0.95
MAX_PROFILED_PARAMETERS = 30
"""A fit with more parameters, as with many groups, gets Wald intervals."""


@dataclass(frozen=True)
class ParameterEstimate:
    """A limit is infinite, or 0 for a positive parameter, where the data set none. NaN is unavailable."""

    name: str
    estimate: float
    se: float
    lower: float
    upper: float
    is_derived: bool = False


def compute_t_value(residual_df: float) -> float:
    return float(special.stdtrit(residual_df, (1 + CONFIDENCE_LEVEL) / 2))


@np.errstate(all="ignore")
def summarize_parameters(fit: CurveFit) -> tuple[ParameterEstimate, ...]:
    """For a boundary fit, those of its limit; if that is not identified either, only the estimates that are."""
    solution = fit.solution
    if fit.limit and solution.is_unidentified.any():
        return tuple(ParameterEstimate(*item, math.nan, math.nan, math.nan) for item in fit.limit.params.items())
    t_values = compute_t_value(solution.residual_df) * np.array([-1, 1])
    limits = solution.coordinates + t_values[:, None, None] * solution.coordinate_se
    is_wald_exact = not solution.curve.model.nonlinear and not fit.data.is_relative
    if not is_wald_exact and solution.parameter_count <= MAX_PROFILED_PARAMETERS:
        for _, group, index in fit.iter_parameters():
            limits[:, group, index] = [solution.find_profile_limit(group, index, t_value) for t_value in t_values]
    limits = solution.curve.decode_values(limits)
    estimates = [
        ParameterEstimate(
            label,
            float(solution.values[group, index]),
            float(solution.se[group, index]),
            *limits[:, group, index].tolist(),
        )
        for label, group, index in fit.iter_parameters()
    ]
    return (*estimates, *_iter_derived_estimates(fit, limits, t_values))


def _iter_derived_estimates(fit: CurveFit, limits: FloatArray, t_values: FloatArray) -> Iterator[ParameterEstimate]:
    """A function of one parameter transforms its interval. Any other gets a Wald interval by the delta method."""
    solution, curve = fit.solution, fit.solution.curve
    for name, expression in curve.derived.items():
        indices = list(map(curve.parameters.index, expression.names))
        estimates, se = _apply_delta_method(solution, expression)
        if len(indices) == 1:
            lower, upper = np.sort(expression.compute_values({expression.names[0]: limits[:, :, indices[0]]}), axis=0)
            # A time such as ln(2)/abs(rate) is unbounded if the rate's interval contains 0.
            upper = np.where(limits[:, :, indices[0]].prod(axis=0) < 0, np.inf, upper)
        elif curve.is_positive[indices].any() and set(expression.names).isdisjoint(curve.model.linear):
            lower, upper = estimates * np.exp(t_values[:, None] * se / estimates)
        else:
            lower, upper = estimates + t_values[:, None] * se
        is_shared = len(estimates) == 1 or solution.problem.is_shared[indices].all()
        for group in range(1 if is_shared else len(estimates)):
            label = name if is_shared else fit.format_parameter(name, group)
            values = float(estimates[group]), float(se[group]), float(lower[group]), float(upper[group])
            yield ParameterEstimate(label, *values, is_derived=True)


def _apply_delta_method(solution: CurveSolution, expression: Expression) -> tuple[FloatArray, FloatArray]:
    """Return the value of `expression` in each group, and its standard error."""
    curve = solution.curve
    variables = dict(zip(curve.parameters, solution.values.T, strict=True))
    gradients = np.where(curve.is_positive, solution.values, 1.0)
    for index, name in enumerate(curve.parameters):
        gradients[:, index] *= differentiate_expression(expression, name).compute_values(variables)
    variances = np.einsum("gi,gij,gj->g", gradients, solution.covariance, gradients)
    return expression.compute_values(variables), np.sqrt(variances)
