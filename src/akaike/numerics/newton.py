"""Newton's method with finite-difference derivatives, vectorized over start points."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import combinations

import numpy as np

from akaike.arrays import FloatArray, IndexArray

type BatchObjective = Callable[[FloatArray, IndexArray], tuple[FloatArray, FloatArray]]
"""Maps points of shape (run, trial, coordinate) and the index of each run to values and magnitudes of shape
(run, trial). The rounding error of a value is proportional to its magnitude."""

MAX_ITERATIONS = 300
OBJECTIVE_TOLERANCE = 1e-7
"""An absolute difference in log-likelihood below which two fits are equivalent."""

_RELATIVE_ROUNDING_ERROR = 8 * np.finfo(float).eps
# The line search tries each multiple of the Newton step, clipped to its radius along each principal axis.
_STEP_MULTIPLIERS, _STEP_RADII = np.array(
    [(1, 2), (2.5, 4), (1, 0.4), (0.5, 1), (1, 0.05), (0.2, 0.1), (0.1, 3e-3), (0.01, 1e-5)]
).T[:, :, None]
_STENCIL_RELATIVE_DECREASE = 1e-10
"""The stencil lowers the objective by this fraction of its magnitude: above rounding error, yet still quadratic."""
_MAX_STENCIL_SPACING = 0.02
_MAX_STALLS = 2
"""The second attempt, with the stencil rescaled at the current point, confirms that no step improves the objective."""


@dataclass(frozen=True, eq=False)
class OptimizeResult:
    """The final state of the run from one start point."""

    point: FloatArray
    value: float
    rounding_error: float
    """The estimated absolute error of `value`."""
    axes: FloatArray
    """The eigenvectors of the negated Hessian, one per row."""
    curvatures: FloatArray
    """Its eigenvalues: the observed information along each axis."""
    has_converged: bool
    """The Hessian is negative definite, and a further step would not improve `value`."""
    has_reached_iteration_limit: bool


def maximize_batch(objective: BatchObjective, start_points: FloatArray) -> list[OptimizeResult]:
    """Run Newton's method from each row of `start_points`. Each run may have its own objective function.

    Derivatives are central differences along the previous principal axes, each with its own spacing. That keeps them
    accurate when the Hessian's eigenvalues differ by many orders of magnitude.
    """
    run_count, dimension = start_points.shape

    def evaluate_objective(points: FloatArray, runs: IndexArray) -> tuple[FloatArray, FloatArray]:
        values, magnitudes = objective(points, runs)
        # Subtracting the rounding error keeps a run from following numerical noise towards a boundary.
        return np.where(values > -np.inf, values - _RELATIVE_ROUNDING_ERROR * magnitudes, -np.inf), magnitudes

    points, all_runs = start_points.astype(float), np.arange(run_count)
    values, magnitudes = (array[:, 0] for array in evaluate_objective(points[:, None], all_runs))
    axes, spacings = np.tile(np.eye(dimension), (run_count, 1, 1)), np.full(points.shape, 1e-4)
    curvatures, newton_steps = np.zeros(points.shape), np.zeros(points.shape)
    stall_counts = np.where((values > -np.inf) & (dimension > 0), 0, _MAX_STALLS)
    for _ in range(MAX_ITERATIONS):
        if not len(active := np.flatnonzero(stall_counts < _MAX_STALLS)):
            break
        stencil_points = points[active, None] + _build_stencil(dimension) @ (spacings[active, :, None] * axes[active])
        differences = evaluate_objective(stencil_points, active)[0] - values[active, None]
        gradient, information = _estimate_derivatives(differences, spacings[active])
        curvatures[active], rotation = np.linalg.eigh(information)
        axes[active] = rotation.transpose(0, 2, 1) @ axes[active]
        absolute_curvatures = np.maximum(np.abs(curvatures[active]), 1e-300)
        newton_steps[active] = (gradient[:, None] @ rotation)[:, 0] / absolute_curvatures
        steps = np.clip(_STEP_MULTIPLIERS * newton_steps[active, None], -_STEP_RADII, _STEP_RADII)
        trial_points = points[active, None] + steps @ axes[active]
        trial_values, trial_magnitudes = evaluate_objective(trial_points, active)
        best_trials = np.arange(len(active)), trial_values.argmax(axis=1)
        gains = trial_values[best_trials] - values[active]
        improved, accepted = active[gains > 0], tuple(indices[gains > 0] for indices in best_trials)
        points[improved], values[improved] = trial_points[accepted], trial_values[accepted]
        magnitudes[improved] = trial_magnitudes[accepted]
        has_progressed = gains > 1e-10 + _RELATIVE_ROUNDING_ERROR * magnitudes[active]
        stall_counts[active] = np.where(has_progressed, 0, stall_counts[active] + 1)
        target_decrease = _STENCIL_RELATIVE_DECREASE * (1 + magnitudes[active, None])
        spacings[active] = np.sqrt(target_decrease / absolute_curvatures).clip(1e-13, _MAX_STENCIL_SPACING)
    # The magnitude omits cancellation inside a formula, which appears as scatter between nearly equal points.
    jitter = np.arange(8)[:, None] * (np.maximum(1e-6 * spacings[:, None], 1e-12) @ axes)
    scatter = np.abs(np.diff(evaluate_objective(points[:, None] + jitter, all_runs)[0], n=2)).max(axis=1)
    errors = np.nan_to_num(_RELATIVE_ROUNDING_ERROR * magnitudes + 2 * scatter, posinf=0)
    # Near a boundary the gains vanish but the steps do not, so both must be small.
    has_converged = ((curvatures > 0) & (np.abs(newton_steps) < 0.1)).all(axis=1) & (values > -np.inf)
    has_converged &= (curvatures * newton_steps**2).sum(axis=1) / 2 < OBJECTIVE_TOLERANCE + 10 * errors
    columns = points, values.tolist(), errors.tolist(), axes, curvatures, has_converged, stall_counts < _MAX_STALLS
    return list(map(OptimizeResult, *columns, strict=True))


@cache
def _build_stencil(dimension: int) -> FloatArray:
    """Return a unit step along each axis and each pair of axes, followed by the negated steps."""
    unit_vectors = np.eye(dimension)
    forward = np.array([*unit_vectors, *(first + second for first, second in combinations(unit_vectors, 2))])
    return np.concatenate([forward, -forward])


def _estimate_derivatives(differences: FloatArray, spacings: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return each run's gradient and negated Hessian from `differences` over the stencil; 0 if one is not finite."""
    dimension = spacings.shape[1]
    differences = np.where(np.isfinite(differences).all(axis=1, keepdims=True), differences, 0)
    forward, backward = differences.reshape(len(differences), 2, -1).transpose(1, 0, 2)
    second = -(forward + backward)
    information = second[:, :dimension, None] * np.eye(dimension)
    for pair, (i, j) in enumerate(combinations(range(dimension), 2), start=dimension):
        information[:, i, j] = information[:, j, i] = (second[:, pair] - second[:, i] - second[:, j]) / 2
    gradient = (forward - backward)[:, :dimension] / (2 * spacings)
    return gradient, information / (spacings[:, :, None] * spacings[:, None])
