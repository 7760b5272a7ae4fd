"""A curve's optimum, with its covariance, identifiability and profile-likelihood intervals."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from akaike.arrays import BoolArray, FloatArray
from akaike.fitting.curves.curve import Curve
from akaike.fitting.curves.joint import JointProblem, NormalEquations, NormalSolution

_MAX_LOG_SE = 10.0
"""A positive parameter whose logarithm has a larger standard error is not identified."""
_MAX_PROFILE_STEPS = 30


@dataclass(frozen=True, eq=False)
class CurveSolution:
    problem: JointProblem
    coordinates: FloatArray
    """Of shape (groups, parameters)."""
    has_known_variance: bool

    @property
    def curve(self) -> Curve:
        return self.problem.curve

    @cached_property
    def values(self) -> FloatArray:
        return self.curve.decode_values(self.coordinates)

    @property
    def parameter_count(self) -> int:
        return int(np.where(self.problem.is_shared, 1, len(self.coordinates)).sum())

    @property
    def residual_df(self) -> float:
        """The degrees of freedom of the variance, infinite if it is known."""
        return math.inf if self.has_known_variance else len(self.problem.x) - self.parameter_count

    @cached_property
    @np.errstate(all="ignore")
    def equations(self) -> NormalEquations:
        return self.problem.linearize_at(self.coordinates)

    @property
    def variance(self) -> float:
        return 1.0 if self.has_known_variance else self.equations.objective / self.residual_df

    @cached_property
    @np.errstate(all="ignore")
    def _normal_solution(self) -> NormalSolution:
        return self.problem.solve_equations(self.equations)

    @cached_property
    @np.errstate(all="ignore")
    def covariance(self) -> FloatArray:
        """Of each group's coordinates, of shape (groups, parameters, parameters)."""
        return self.variance * self._normal_solution.covariance

    @cached_property
    def coordinate_se(self) -> FloatArray:
        return np.sqrt(np.abs(self.covariance.diagonal(axis1=1, axis2=2)))

    @property
    def se(self) -> FloatArray:
        return self.coordinate_se * np.where(self.curve.is_positive, self.values, 1)

    @cached_property
    def is_unidentified(self) -> BoolArray:
        """Of shape (groups, parameters): the parameter is redundant, or RSS keeps falling as it runs to a limit."""
        steps, is_positive = np.abs(self._normal_solution.steps), self.curve.is_positive
        # The Gauss-Newton step vanishes at an interior minimum, but not on the way to an asymptote.
        is_diverging = (steps > 0.01 * np.where(is_positive, 1, np.abs(self.coordinates))) & (
            steps > 1e-3 * self.coordinate_se
        )
        is_unbounded = is_positive & ~(self.coordinate_se < _MAX_LOG_SE)
        return np.asarray(self._normal_solution.is_singular | is_diverging | is_unbounded)

    @cached_property
    @np.errstate(all="ignore")
    def is_weakly_identified(self) -> bool:
        inflation = self.coordinate_se**2 * self.equations.matrices.diagonal(axis1=1, axis2=2) / self.variance
        is_collinear = (inflation > 1e4) & (self.coordinate_se > np.abs(self.coordinates))
        is_weak = np.where(self.curve.is_positive, self.coordinate_se > 1.5, is_collinear)
        return bool(self.curve.model.nonlinear and is_weak.any())

    @np.errstate(all="ignore")
    def predict_with_se(self, x: FloatArray, group_index: int) -> tuple[FloatArray, FloatArray]:
        """Return the mean at `x` and its delta-method standard error. The mean is NaN outside the curve's domain."""
        row = min(group_index, len(self.coordinates) - 1)
        mean, jacobian = self.curve.compute_mean_and_jacobian(x, self.values[row, :, None])
        is_defined = np.isfinite(mean) & ((x >= 0) | (self.curve.domain == "real"))
        variances = np.vecdot(jacobian, self.covariance[row] @ jacobian, axis=0)
        return np.where(is_defined, mean, np.nan), np.sqrt(np.abs(variances))

    @np.errstate(all="ignore")
    def find_profile_limit(self, group_index: int, parameter_index: int, t_value: float) -> float:
        """Return the coordinate at which the signed root of the profile deviance is `t_value`, or ±inf if none is."""
        is_free = np.ones(self.coordinates.shape, dtype=bool)
        rows = slice(None) if self.problem.is_shared[parameter_index] else group_index
        is_free[rows, parameter_index] = False
        # The first trial follows the linear approximation, and each later one extends the path found so far.
        unit_gradients = np.zeros(self.coordinates.shape)
        unit_gradients[group_index, parameter_index] = 1
        direction = self.problem.solve_equations(self.equations._replace(gradients=unit_gradients)).steps
        se = self.coordinate_se[group_index, parameter_index]
        direction *= math.copysign(se, t_value) / direction[group_index, parameter_index]
        max_distance = 30 / se if self.curve.is_positive[parameter_index] else 1e4
        target, tolerance = abs(t_value), 1e-6 * self.variance / max(self.equations.objective, 1e-300)
        inner, inner_root, inner_point, outer = 0.0, 0.0, self.coordinates, math.inf
        previous, previous_root, distance = 0.0, 0.0, min(target, 1 / se if max_distance != 1e4 else target)
        for _ in range(_MAX_PROFILE_STEPS):
            point, objective = self.problem.minimize_objective(
                inner_point + (distance - inner) * direction, tolerance, is_free
            )
            if not objective < self.equations.objective + 4 * target**2 * self.variance:
                restart = np.where(is_free, inner_point, point)
                point, objective = min(
                    (point, objective),
                    self.problem.minimize_objective(restart, tolerance, is_free),
                    key=lambda pair: pair[1],
                )
            root = math.sqrt(max(objective - self.equations.objective, 0) / self.variance)
            if root < target:
                direction = (point - inner_point) / (distance - inner)
                inner, inner_root, inner_point = distance, root, point
            else:
                outer = distance
            secant = distance + (target - root) * np.divide(distance - previous, root - previous_root)
            previous, previous_root = distance, root
            is_bracketed = inner <= secant <= min(outer, 3 * distance)
            distance = secant if is_bracketed else min((inner + outer) / 2, 3 * distance)
            if (is_bracketed and abs(root - target) < 1e-3) or outer - inner < 1e-5 * inner:
                break
            if inner > max_distance and inner_root < target:
                return math.copysign(math.inf, t_value)
        return float(self.coordinates[group_index, parameter_index] + math.copysign(distance * se, t_value))
