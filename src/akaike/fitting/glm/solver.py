"""Estimates a GLM's coefficients by Newton's method."""

from dataclasses import replace
from functools import partial

import numpy as np

from akaike.arrays import FloatArray
from akaike.fitting.glm.family import GlmFamily, GlmSolution, RowDerivatives
from akaike.fitting.glm.matrix import DesignMatrix, compute_inverse_root

MAX_ITERATIONS = 300
LOGLIK_TOLERANCE = 1e-9
_MAX_HALVINGS = 100
_MAX_GAIN_RATIO = 3e-3
"""An outdated information matrix is reused only if its predicted gain is this much below the previous step's."""
_STALL_TOLERANCE = 1e-4
"""A predicted gain below this that no step realises is rounding error."""
_BARRIER_STRENGTHS = (1e-1, 1e-3, 1e-5, 1e-7, 1e-9)


def solve_glm(family: GlmFamily, matrix: DesignMatrix, start: FloatArray, is_warm: bool = False) -> GlmSolution:
    """`is_warm` means that `start` is near the maximum, so that the information changes little on the way."""
    solve = partial(_solve_constrained, matrix, is_warm)
    return family.estimate_nuisance(solve(family, start), matrix, solve)


def _solve_constrained(matrix: DesignMatrix, is_warm: bool, family: GlmFamily, start: FloatArray) -> GlmSolution:
    if not family.has_finite_boundary:
        return _maximize_kernel(family, matrix, start, is_warm)
    for strength in _BARRIER_STRENGTHS:
        solution = _maximize_kernel(family.add_log_barrier(strength), matrix, start, is_warm=False)
        start = solution.coefficients
    return replace(solution, family=family, rows=family.compute_derivatives(matrix.multiply_vector(start)))


def _maximize_kernel(family: GlmFamily, matrix: DesignMatrix, coefficients: FloatArray, is_warm: bool) -> GlmSolution:
    """Newton's method with step halving. It reuses the information matrix while that converges fast enough."""
    rows = family.compute_derivatives(matrix.multiply_vector(coefficients))
    objective, root, predicted_gain = float(rows.kernel.sum()), None, 0.0
    for _ in range(MAX_ITERATIONS):
        scale, gradient = family.estimate_kernel_scale(objective), matrix.multiply_transposed(rows.score)
        tolerance = LOGLIK_TOLERANCE * scale + 1e-13 * abs(objective)
        max_gain = _MAX_GAIN_RATIO * predicted_gain
        if root is None or not np.sum((gradient @ root) ** 2) < (max_gain if is_warm else min(max_gain, tolerance)):
            root = _factorize_information(matrix, rows, gradient)
        if root is None:
            break
        step = root @ (gradient @ root)
        predicted_gain = float(step @ gradient)
        is_last = predicted_gain <= tolerance
        for _ in range(1 if is_last else _MAX_HALVINGS):
            trial_rows = family.compute_derivatives(matrix.multiply_vector(coefficients + step))
            if (trial_objective := float(trial_rows.kernel.sum())) > objective - is_last * tolerance:
                break
            step /= 2
        else:
            return GlmSolution(family, coefficients, rows, predicted_gain <= max(_STALL_TOLERANCE * scale, tolerance))
        coefficients, rows, objective = coefficients + step, trial_rows, trial_objective
        if is_last:
            return GlmSolution(family, coefficients, rows, True)
    return GlmSolution(family, coefficients, rows, False)


def _factorize_information(matrix: DesignMatrix, rows: RowDerivatives, gradient: FloatArray) -> FloatArray | None:
    """Return R such that RR' is the inverse information: the expected one where the likelihood is not concave."""
    for information in (rows.observed, rows.expected):
        try:
            root = compute_inverse_root(matrix.compute_gram(information))
        except np.linalg.LinAlgError:
            continue
        if np.isfinite(root @ (gradient @ root)).all():
            return root
    return None
