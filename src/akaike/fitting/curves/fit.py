"""Fits curves to `CurveData`: to all points, to each group, or with one parameter varying by group."""

import math
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

import numpy as np

from akaike.arrays import FloatArray
from akaike.core.fitted_model import BoundaryLimit
from akaike.core.ranking import RankedModel
from akaike.datasets.curves import CurveData
from akaike.fitting.curves.curve import Curve
from akaike.fitting.curves.joint import JointProblem
from akaike.fitting.curves.library import is_in_domain
from akaike.fitting.curves.projection import PointBatch
from akaike.fitting.curves.search import search_parameters
from akaike.fitting.curves.solution import CurveSolution
from akaike.formatting import format_count, format_list, quote_text

_MAX_LIMIT_DEVIANCE = 0.02
"""An unidentified fit collapses to a limit whose deviance is at most this much higher."""
_UNDEFINED_FAILURE = "no parameter values were found at which it is defined for every x"


@dataclass(frozen=True, eq=False)
class CurveFit:
    curve: Curve
    data: CurveData
    solution: CurveSolution
    """Of `curve`, or of the limit that it collapses to."""
    parameter_count: int
    objective: float
    """The infimum of the solution's objective."""

    trace = risk = sparsity = misfit = None

    @property
    def expression(self) -> str:
        return str(self.curve.expression)

    @property
    def k(self) -> int:
        return self.parameter_count + (self.data.sd is None)

    @cached_property
    def loglik(self) -> float:
        data, n = self.data, len(self.data)
        if data.sd is not None:
            return float(-self.objective / 2 - np.log(data.sd).sum() - n / 2 * math.log(2 * math.pi))
        log_weights = 0.0 if data.weights is None else float(np.log(data.weights).sum())
        return log_weights / 2 - n / 2 * (math.log(self.objective) + math.log(2 * math.pi / n) + 1)

    @property
    def rss(self) -> float:
        """Weighted: chi-square for known SDs, and the sum of squared relative errors for relative weighting."""
        return float(self.point_weights @ self.residuals**2) if self.data.is_relative else self.objective

    @property
    def r_squared(self) -> float:
        y, weights = self.data.y, self.point_weights
        total = float(weights @ (y - np.average(y, weights=weights)) ** 2)
        return 1 - self.rss / total if total else math.nan

    @property
    def point_weights(self) -> FloatArray:
        return self.fitted_values**-2.0 if self.data.is_relative else _compute_root_weights(self.data) ** 2

    @cached_property
    @np.errstate(all="ignore")
    def fitted_values(self) -> FloatArray:
        values = self.solution.values
        columns = (values[self.data.group.codes] if self.data.group and len(values) > 1 else values).T
        curve = self.solution.curve
        mean = curve.expression.compute_values(dict(zip(curve.parameters, columns, strict=True), x=self.data.x))
        return np.asarray(mean + np.zeros(len(self.data)))

    @property
    def residuals(self) -> FloatArray:
        return self.data.y - self.fitted_values

    @property
    def standardized_residuals(self) -> FloatArray:
        """Each residual over the estimated standard deviation of its point."""
        variance = 1.0 if self.data.sd is not None else self.rss / self.solution.residual_df
        return np.asarray(self.residuals * np.sqrt(self.point_weights / variance))

    def predict(self, x: FloatArray, group_index: int = 0) -> FloatArray:
        """Return the curve's height at each `x`, NaN outside its domain."""
        x = np.asarray(x, dtype=float)
        return self.solution.predict_with_se(x.ravel(), group_index)[0].reshape(x.shape)

    def format_parameter(self, name: str, group_index: int) -> str:
        levels = self.data.group.levels if self.data.group else ()
        return f"{name}[{levels[group_index]}]"

    def iter_parameters(self) -> Iterator[tuple[str, int, int]]:
        """Yield each estimated parameter's label, group index and parameter index in the solution."""
        group_count = len(self.solution.coordinates)
        for index, name in enumerate(self.solution.curve.parameters):
            if group_count == 1 or self.solution.problem.is_shared[index]:
                yield name, 0, index
            else:
                yield from ((self.format_parameter(name, group), group, index) for group in range(group_count))

    def _label_values(self, values: FloatArray) -> dict[str, float]:
        return {label: float(values[group, index]) for label, group, index in self.iter_parameters()}

    @property
    def params(self) -> dict[str, float] | None:
        return None if self.limit else self._label_values(self.solution.values)

    @property
    def se(self) -> dict[str, float] | None:
        return None if self.limit else self._label_values(self.solution.se)

    @cached_property
    def limit(self) -> BoundaryLimit | None:
        solution, is_unidentified = self.solution, self.solution.is_unidentified
        if not is_unidentified.any():
            if solution.curve is self.curve:
                return None
            description = solution.curve.description
            return BoundaryLimit(solution.curve.name, self._label_values(solution.values), description, True)
        labels = [label for label, group, index in self.iter_parameters() if is_unidentified[group, index]]
        values = {label: value for label, value in self._label_values(solution.values).items() if label not in labels}
        prefix = "limit" if solution.curve is self.curve else solution.curve.description
        description = f"{prefix} in which {format_list(labels)} {'is' if len(labels) == 1 else 'are'} not identified"
        return BoundaryLimit("unidentified", values, description, True)

    @property
    def distribution(self) -> Hashable:
        return self.solution.curve.expression, len(self.solution.coordinates), self.solution.problem.is_shared.tobytes()

    @property
    def is_weakly_identified(self) -> bool:
        return not self.limit and self.solution.is_weakly_identified


def get_curve_fit(model: RankedModel) -> CurveFit:
    return cast(CurveFit, model.fit)


def _compute_root_weights(data: CurveData) -> FloatArray:
    """For relative weighting, those of the search, which the likelihood then refines."""
    if data.weights is not None:
        return np.sqrt(data.weights)
    return 1 / data.sd if data.sd is not None else 1 / data.y if data.is_relative else np.ones(len(data))


class CurveFitter:
    """Fits any number of curves to one dataset. A method that cannot fit its curve returns the reason."""

    def __init__(self, data: CurveData, start: Mapping[str, float]) -> None:
        self.data, self.start = data, start
        arrays = (data.x, data.y, _compute_root_weights(data))
        order = np.argsort(data.x, kind="stable")
        self._pooled_points = PointBatch(*(array[None, order] for array in arrays))
        self._pooled_solutions: dict[Curve, CurveSolution | None] = {}
        self._separate_values: dict[Curve, FloatArray | None] = {}
        self._distinct_count = np.count_nonzero(np.diff(self._pooled_points.x)) + 1
        if data.group:
            order = np.lexsort((data.x, data.group.codes))
            self._grouped_points = PointBatch(*(array[None, order] for array in arrays))
            self._group_sizes = np.bincount(data.group.codes)
            ends = np.cumsum(self._group_sizes).tolist()
            self._groups = [
                self._grouped_points.select_groups(np.s_[:, first:last])
                for first, last in zip([0, *ends], ends, strict=False)
            ]
            self._group_distinct_counts = np.array([np.count_nonzero(np.diff(group.x)) + 1 for group in self._groups])

    @np.errstate(all="ignore")
    def orient_plateaus(self, curve: Curve) -> Curve:
        """Return a built-in `curve` in the form whose fitted `bottom` is below its `top`."""
        if curve.axes is None or "bottom" not in curve.parameters or self._check_fittable(curve, len(curve.parameters)):
            return curve
        if not (solution := self._solve_pooled(curve.anchor_at(self.data.x))):
            return curve
        values = dict(zip(curve.parameters, solution.values[0], strict=True))
        if values["bottom"] <= values["top"]:
            return curve
        swapped = curve.swap_plateaus()
        problem = replace(solution.problem, curve=swapped.anchor_at(self.data.x))
        self._pooled_solutions[problem.curve] = replace(solution, problem=problem)
        return swapped

    @np.errstate(all="ignore")
    def fit_pooled(self, curve: Curve) -> CurveFit | str:
        curve = curve.anchor_at(self.data.x)
        if reason := self._check_fittable(curve, len(curve.parameters)):
            return reason
        if not (solution := self._solve_pooled(curve)):
            return _UNDEFINED_FAILURE
        limit_solution = self._select_limit(solution)
        objective = min(solution.equations.objective, limit_solution.equations.objective)
        return CurveFit(curve, self.data, limit_solution, len(curve.parameters), objective)

    @np.errstate(all="ignore")
    def fit_grouped(self, curve: Curve, varying: str | None = None) -> CurveFit | str:
        """Let the parameter `varying` differ between groups, or every parameter if it is None."""
        curve = curve.anchor_at(self.data.x)
        is_shared = np.array([varying not in (None, name) for name in curve.parameters])
        parameter_count = int(np.where(is_shared, 1, len(self._groups)).sum())
        if reason := self._check_fittable(curve, parameter_count):
            return reason
        can_separate = self._group_distinct_counts.min() >= len(curve.parameters)
        if varying is None and not can_separate and self.data.group:
            level = quote_text(self.data.group.levels[self._group_distinct_counts.argmin()])
            return f"the group {level} has fewer distinct values of x than its {len(curve.parameters)} parameters"
        if not (pooled := self._solve_pooled(curve)):
            return _UNDEFINED_FAILURE
        x, y, root_weights = (array[0] for array in self._grouped_points)
        problem = JointProblem(curve, x, y, root_weights, self.data.is_relative, self._group_sizes, is_shared)
        starts = [np.repeat(pooled.coordinates, len(self._groups), axis=0)]
        values = self._solve_separately(pooled) if can_separate else None
        if values is not None:
            separate = curve.encode_values(values)
            merged = np.where(is_shared, np.median(separate, axis=0), separate)
            starts = [separate] if varying is None else [*starts, merged]
        if varying is None and not self.data.is_relative and values is not None:
            coordinates = starts[0]
        else:
            coordinates = min(map(problem.minimize_objective, starts), key=lambda result: result[1])[0]
        solution = CurveSolution(problem, coordinates, self.data.sd is not None)
        if solution.equations.objective == math.inf:
            return _UNDEFINED_FAILURE
        return CurveFit(curve, self.data, solution, parameter_count, solution.equations.objective)

    def _check_fittable(self, curve: Curve, parameter_count: int) -> str | None:
        if not is_in_domain(curve, self.data.x):
            return f"it needs every x to be {'above' if curve.domain == 'positive' else 'at least'} 0"
        if self._distinct_count < len(curve.parameters):
            return f"its {len(curve.parameters)} parameters exceed the {self._distinct_count} distinct values of x"
        if len(self.data) <= parameter_count:
            return f"its {format_count(parameter_count, 'parameter')} need more than {len(self.data):,} points"
        return None

    def _solve_pooled(self, curve: Curve) -> CurveSolution | None:
        if curve not in self._pooled_solutions:
            values, rss = search_parameters(curve, [self._pooled_points], self.start)
            x, y, root_weights = (array[0] for array in self._pooled_points)
            is_shared = np.zeros(len(curve.parameters), dtype=bool)
            problem = JointProblem(curve, x, y, root_weights, self.data.is_relative, np.array([len(x)]), is_shared)
            coordinates = curve.encode_values(values)
            if self.data.is_relative and rss[0] < math.inf:
                coordinates = problem.minimize_objective(coordinates)[0]
            solution = CurveSolution(problem, coordinates, self.data.sd is not None)
            self._pooled_solutions[curve] = solution if solution.equations.objective < math.inf else None
        return self._pooled_solutions[curve]

    def _solve_separately(self, pooled: CurveSolution) -> FloatArray | None:
        curve = pooled.curve
        if curve not in self._separate_values:
            start = dict(zip(curve.parameters, pooled.values[0].tolist(), strict=True))
            values, rss = search_parameters(curve, self._groups, start)
            self._separate_values[curve] = values if np.isfinite(rss).all() else None
        return self._separate_values[curve]

    def _select_limit(self, solution: CurveSolution) -> CurveSolution:
        """Return the simplest limit that fits as well as an unidentified `solution`, or else `solution`."""
        if not solution.is_unidentified.any():
            return solution
        curves = (curve.anchor_at(self.data.x) for curve in solution.curve.limits)
        limits = [limit for curve in curves if (limit := self._solve_pooled(curve))]
        best_objective = min(candidate.equations.objective for candidate in (solution, *limits))
        for limit in sorted(limits, key=lambda limit: limit.parameter_count):
            if limit.equations.objective <= best_objective + _MAX_LIMIT_DEVIANCE * solution.variance:
                return self._select_limit(limit)
        return solution
