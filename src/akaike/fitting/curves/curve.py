"""A curve's definition, and its split into linear and nonlinear parameters."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Literal

import numpy as np

from akaike.arrays import BoolArray, FloatArray
from akaike.fitting.curves.axes import SearchAxis
from akaike.numerics.expression import (
    ZERO,
    Expression,
    ExpressionProgram,
    assign_constants,
    build_name,
    differentiate_expression,
)

_MAX_OFFSET_RANGES = 3
"""The distance of the data from 0, in ranges of x, beyond which `origin` and `unit` move to the data."""


@dataclass(frozen=True, eq=False)
class Curve:
    """The mean of y as an expression in x.

    A built-in curve's expressions may use the constants `origin` and `unit`, which `anchor_at` assigns.
    """

    name: str
    expression: Expression
    axes: Mapping[str, SearchAxis] | None = None
    """The search grid of each nonlinear parameter. None for a user's curve, which gets a random search."""
    domain: Literal["real", "nonnegative", "positive"] = "real"
    limits: tuple[Curve, ...] = ()
    """The curves that it tends to as a parameter tends to 0 or infinity."""
    derived: Mapping[str, Expression] = field(default_factory=dict)
    """Functions of the parameters, such as a half-life."""
    exchangeable: tuple[tuple[str, str], ...] = ()
    """Pairs of parameters that can be swapped together. The first pair is reported in descending order."""
    equivalent: str | None = None
    """The built-in curve of which this is a reparameterisation."""
    description: str = ""
    """Its name in a sentence, after "the", if it is a limit."""

    @cached_property
    def parameters(self) -> tuple[str, ...]:
        return tuple(name for name in self.expression.names if name != "x")

    @cached_property
    def is_positive(self) -> BoolArray:
        """For each parameter, whether it is constrained above 0 and so searched on the log scale."""
        axes = self.axes or {}
        return np.array([name in axes and axes[name].is_positive for name in self.parameters])

    @cached_property
    def model(self) -> SeparableModel:
        return _compile_model(self.expression, self.parameters, None if self.axes is None else tuple(self.axes))

    def anchor_at(self, x: FloatArray) -> Curve:
        """Assign `origin` and `unit`. Far from 0, as calendar years are, coefficients at 0 would overflow."""
        if self.axes is None:
            return self
        return _anchor_curve(self, float(x.min()) if is_far_from_zero(x) else 0.0)

    def swap_plateaus(self) -> Curve:
        """Exchange the names `top` and `bottom`. Each parameter keeps its index, so fitted values stay valid."""
        names = {"top": build_name("bottom"), "bottom": build_name("top")}
        limits = tuple(limit.swap_plateaus() if "top" in limit.parameters else limit for limit in self.limits)
        return replace(self, expression=self.expression.substitute_names(names), limits=limits)

    def encode_values(self, values: FloatArray) -> FloatArray:
        """Map parameter values, of shape (..., parameters), to the unconstrained coordinates of the search."""
        return np.log(values, out=values.copy(), where=self.is_positive)

    def decode_values(self, coordinates: FloatArray) -> FloatArray:
        return np.exp(coordinates, out=coordinates.copy(), where=self.is_positive)

    def compute_mean_and_jacobian(self, x: FloatArray, values: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return the mean, of shape (n,), and its derivatives in the coordinates, of shape (parameters, n).

        `values` has shape (parameters, 1) or (parameters, n).
        """
        mean, *derivatives = self.model.full_program.compute_values(
            dict(zip(self.parameters, values, strict=True), x=x)
        )
        jacobian = np.empty((len(derivatives), len(x)))
        for index, derivative in enumerate(derivatives):
            jacobian[index] = derivative * values[index] if self.is_positive[index] else derivative
        # A form such as 0 * ln(0) arises only where the curve is at an asymptote, and its limit is 0.
        jacobian[~np.isfinite(jacobian)] = 0
        return mean + np.zeros(len(x)), jacobian


def is_far_from_zero(x: FloatArray) -> bool:
    lowest, highest = x.min(), x.max()
    return bool(max(lowest, -highest) > _MAX_OFFSET_RANGES * (highest - lowest))


@lru_cache(maxsize=256)
def _anchor_curve(curve: Curve, origin: float) -> Curve:
    constants = {"origin": origin, "unit": origin or 1.0}
    return replace(
        curve,
        expression=assign_constants(curve.expression, constants),
        derived={name: assign_constants(expression, constants) for name, expression in curve.derived.items()},
    )


@dataclass(frozen=True, eq=False)
class SeparableModel:
    """mean = offset + sum of linear parameter * basis function, where both depend on the nonlinear parameters."""

    linear: tuple[str, ...]
    nonlinear: tuple[str, ...]
    basis_program: ExpressionProgram
    """Outputs the offset, then each basis function."""
    gradient_program: ExpressionProgram
    """Outputs the derivative of the mean in each nonlinear parameter."""
    full_program: ExpressionProgram
    """Outputs the mean, then its derivative in each parameter."""


@lru_cache(maxsize=256)
def _compile_model(
    expression: Expression, parameters: tuple[str, ...], nonlinear: tuple[str, ...] | None
) -> SeparableModel:
    derivatives = {name: differentiate_expression(expression, name) for name in parameters}
    if nonlinear is None:
        linear = _find_linear_parameters(expression, derivatives)
        nonlinear = tuple(name for name in parameters if name not in linear)
    linear = tuple(name for name in parameters if name not in nonlinear)
    offset = assign_constants(expression, dict.fromkeys(linear, 0))
    return SeparableModel(
        linear,
        nonlinear,
        ExpressionProgram([offset, *(derivatives[name] for name in linear)]),
        ExpressionProgram([derivatives[name] for name in nonlinear]),
        ExpressionProgram([expression, *derivatives.values()]),
    )


def _find_linear_parameters(expression: Expression, derivatives: Mapping[str, Expression]) -> tuple[str, ...]:
    """Return a largest set in which the expression is jointly affine, preferring one that sets the scale of y."""
    dependencies = {name: set(derivative.names) for name, derivative in derivatives.items()}
    candidates = [name for name in derivatives if name not in dependencies[name]]
    subsets: list[tuple[str, ...]] = [()]
    for first in candidates:
        subset = [first]
        for name in candidates:
            if name != first and dependencies[name].isdisjoint(subset):
                subset.append(name)
        subsets.append(tuple(subset))
    return max(subsets, key=lambda names: (len(names), assign_constants(expression, dict.fromkeys(names, 0)) == ZERO))
