"""Variable projection: solves the linear parameters exactly, and runs Levenberg-Marquardt on the others.

Every function works on a batch, whose members are trial points for one or several groups.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from akaike.arrays import FloatArray, IndexArray
from akaike.fitting.curves.curve import Curve

_MIN_SQUARED_SINE = 1e-20
"""A basis function at a smaller angle to the preceding ones is dropped as collinear."""
_MAX_LOG_STEP = 2.0


class PointBatch(NamedTuple):
    """Arrays of shape (groups, points). A shorter group is padded with points of weight 0."""

    x: FloatArray
    y: FloatArray
    root_weights: FloatArray

    def select_groups(self, index: Any) -> PointBatch:
        return PointBatch(self.x[index], self.y[index], self.root_weights[index])


class Projection(NamedTuple):
    rss: FloatArray
    """Infinite where the curve is undefined at some point."""
    residuals: FloatArray
    orthonormal_basis: list[FloatArray]
    variables: dict[str, FloatArray]
    """x, and every parameter with a trailing axis of length 1."""


@dataclass(frozen=True)
class StoppingRule:
    max_iterations: int
    tolerance: float
    """On the predicted relative decrease of RSS."""
    initial_damping: float = 1e-3
    prunes_laggards: bool = False
    """Stop a member whose progress is too slow to overtake the best member of its group."""


def project_points(curve: Curve, points: PointBatch, coordinates: FloatArray) -> Projection:
    """Solve the linear parameters by modified Gram-Schmidt. `coordinates` has shape (..., nonlinear parameters)."""
    model, axes, variables = curve.model, curve.axes or {}, {"x": points.x}
    for index, name in enumerate(model.nonlinear):
        column = coordinates[..., index, None]
        variables[name] = np.exp(column) if axes and axes[name].is_positive else column
    offset, *basis = model.basis_program.compute_values(variables)
    residuals = (points.y - offset) * points.root_weights
    orthonormal_basis: list[FloatArray] = []
    triangle, inverse_norms, coefficients = [], [], []
    for function in basis:
        vector = function * points.root_weights
        initial_norm = squared_norm = np.vecdot(vector, vector, keepdims=True)
        overlaps = []
        for direction in orthonormal_basis:
            overlaps.append(np.vecdot(direction, vector, keepdims=True))
            vector = vector - overlaps[-1] * direction
        if overlaps:
            squared_norm = np.vecdot(vector, vector, keepdims=True)
        inverse_norms.append(np.where(squared_norm > _MIN_SQUARED_SINE * initial_norm + 1e-290, squared_norm**-0.5, 0))
        orthonormal_basis.append(direction := vector * inverse_norms[-1])
        coefficients.append(np.vecdot(direction, residuals, keepdims=True))
        residuals = residuals - coefficients[-1] * direction
        triangle.append(overlaps)
    for column_index in reversed(range(len(basis))):
        value = variables[model.linear[column_index]] = coefficients[column_index] * inverse_norms[column_index]
        for row_index, overlap in enumerate(triangle[column_index]):
            coefficients[row_index] = coefficients[row_index] - overlap * value
    return Projection(np.fmin(np.vecdot(residuals, residuals), np.inf), residuals, orthonormal_basis, variables)


def _linearize_residuals(curve: Curve, points: PointBatch, coordinates: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return RSS and the normal equations [J'J | J'r], with Kaufman's approximation to the Jacobian J."""
    projection, axes = project_points(curve, points, coordinates), curve.axes or {}
    member_count, size = coordinates.shape
    rows = np.empty((member_count, size + 1, points.x.shape[1]))
    for index, derivative in enumerate(curve.model.gradient_program.compute_values(projection.variables)):
        name = curve.model.nonlinear[index]
        rows[:, index] = derivative * projection.variables[name] if axes and axes[name].is_positive else derivative
    rows[:, size] = 0
    rows *= points.root_weights[:, None]
    rows[~np.isfinite(rows)] = 0
    initial_norms = None if axes else np.vecdot(rows, rows, keepdims=True)
    for direction in projection.orthonormal_basis:
        rows -= (rows @ direction[:, :, None]) * direction[:, None]
    if initial_norms is not None:
        # In a user's curve, a parameter may duplicate a linear one, which leaves only rounding error in its row.
        rows *= np.vecdot(rows, rows, keepdims=True) > _MIN_SQUARED_SINE * initial_norms
    rows[:, size] = projection.residuals
    equations = rows[:, :size] @ rows.mT
    return np.where(np.isfinite(equations.sum(axis=(1, 2))), projection.rss, np.inf), equations


def minimize_rss(
    curve: Curve, points: PointBatch, starts: FloatArray, groups: IndexArray, rule: StoppingRule
) -> tuple[FloatArray, FloatArray]:
    """Descend from each row of `starts` on the points of its group. Return the final coordinates and RSS.

    A member that converges also takes its last step, which is too small to need evaluating.
    """
    is_single_group, size = len(points.x) == 1, starts.shape[1]
    identity = np.eye(size)
    max_steps = np.array(
        [_MAX_LOG_STEP if axis.is_positive else np.inf for axis in (curve.axes or {}).values()] or np.inf
    )
    final_coordinates = starts.copy()
    final_rss, equations = _linearize_residuals(
        curve, points if is_single_group else points.select_groups(groups), starts
    )
    members = np.flatnonzero(final_rss < np.inf)
    coordinates, rss, equations = starts[members], final_rss[members], equations[members]
    damping, squared_norms = np.full(len(members), rule.initial_damping), np.full(coordinates.shape, 1e-280)
    for iteration in range(rule.max_iterations):
        # Damping by the largest norm so far keeps a parameter from escaping where the curve is insensitive to it.
        squared_norms = np.maximum(squared_norms, equations.diagonal(0, 1, 2))
        matrices = equations[:, :, :size] + (damping[:, None] * squared_norms)[:, None] * identity
        steps = np.linalg.solve(matrices, equations[:, :, size:])[:, :, 0]
        predicted_decrease = np.vecdot(steps, equations[:, :, size])
        trials = coordinates + np.maximum(np.minimum(steps, max_steps), -max_steps)
        is_active = predicted_decrease > rule.tolerance * rss
        if rule.prunes_laggards and iteration and len(starts) > len(points.x):
            final_rss[members] = rss
            best_rss = np.full(len(points.x), np.inf)
            np.minimum.at(best_rss, groups, final_rss)
            is_active &= rss - 30 * predicted_decrease * (1 + 10 * damping) <= best_rss[groups[members]]
        if not is_active.all():
            is_converged = (np.abs(steps) < 1e-3 * (np.abs(coordinates) + np.isfinite(max_steps))).all(axis=1)
            final_coordinates[members] = np.where(is_converged[:, None], trials, coordinates)
            final_rss[members] = rss
            if not is_active.any():
                return final_coordinates, final_rss
            members, coordinates, trials, rss, equations, damping, squared_norms = (
                array[is_active] for array in (members, coordinates, trials, rss, equations, damping, squared_norms)
            )
        if not members.size:
            break
        trial_rss, trial_equations = _linearize_residuals(
            curve, points if is_single_group else points.select_groups(groups[members]), trials
        )
        # A negligible decrease means an asymptote, on which the damping rises until the member stops.
        is_progress = trial_rss < rss * (1 - rule.tolerance / 2)
        if is_progress.all():
            coordinates, rss, equations, damping = trials, trial_rss, trial_equations, np.maximum(damping / 8, 1e-13)
        else:
            damping = np.where(is_progress, np.maximum(damping / 8, 1e-13), np.maximum(damping * 10, 1e-4))
            is_better = trial_rss < rss
            np.copyto(coordinates, trials, where=is_better[:, None])
            np.copyto(equations, trial_equations, where=is_better[:, None, None])
            rss = np.minimum(rss, trial_rss)
    final_coordinates[members], final_rss[members] = coordinates, rss
    return final_coordinates, final_rss
