"""Least squares in all parameters at once, where some are shared between groups and the rest vary by group.

The normal equations are block-arrow shaped, so eliminating each group's block makes the cost linear in the groups.
"""

from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from akaike.arrays import BoolArray, FloatArray, IndexArray
from akaike.fitting.curves.curve import Curve

_MIN_EIGENVALUE = 1e-14
"""Of the normal matrix scaled to a unit diagonal. A smaller one is indistinguishable from rounding error."""
_MAX_LOG_STEP = 2.0


class NormalEquations(NamedTuple):
    objective: float
    """The weighted RSS, or for relative errors the equivalent function of the likelihood. Infinite if undefined."""
    matrices: FloatArray
    """J'J of each group, of shape (groups, parameters, parameters)."""
    gradients: FloatArray
    """J'r of each group, of shape (groups, parameters)."""


class NormalSolution(NamedTuple):
    steps: FloatArray
    covariance: FloatArray
    """Of each group's parameters for a unit variance, of shape (groups, parameters, parameters)."""
    is_singular: BoolArray
    """Of shape (groups, parameters): the parameter takes part in a direction that does not change the curve."""


@dataclass(frozen=True, eq=False)
class JointProblem:
    """Points are sorted by group. Coordinates have shape (groups, parameters), with a shared column constant."""

    curve: Curve
    x: FloatArray
    y: FloatArray
    root_weights: FloatArray
    is_relative: bool
    group_sizes: IndexArray
    is_shared: BoolArray
    """For each parameter. All false where there is one group."""

    def linearize_at(self, coordinates: FloatArray) -> NormalEquations:
        is_single_group = len(coordinates) == 1
        values = self.curve.decode_values(coordinates).T
        values = values if is_single_group else np.repeat(values, self.group_sizes, axis=1)
        mean, jacobian = self.curve.compute_mean_and_jacobian(self.x, values)
        if self.is_relative:
            # Maximising the likelihood minimises the relative RSS times the squared geometric mean of the curve.
            errors, geometric_mean = self.y / mean - 1, np.exp(np.log(mean).mean())
            variance = errors @ errors / len(errors)
            objective, root_information = len(errors) * variance * geometric_mean**2, np.sqrt(1 + 2 * variance)
            residuals = geometric_mean * (errors * (1 + errors) - variance) / root_information
            jacobian *= geometric_mean * root_information / mean
        else:
            residuals = (self.y - mean) * self.root_weights
            objective = np.square(residuals).sum()  # A BLAS dot product of this size wastes time in threads.
            jacobian *= self.root_weights
        if is_single_group:
            matrices, gradients = (jacobian @ jacobian.T)[None], (jacobian @ residuals)[None]
        else:
            starts = np.cumsum(self.group_sizes) - self.group_sizes
            matrices = np.empty((len(starts), len(jacobian), len(jacobian)))
            for row, column in combinations_with_replacement(range(len(jacobian)), 2):
                products = np.add.reduceat(jacobian[row] * jacobian[column], starts)
                matrices[:, row, column] = matrices[:, column, row] = products
            gradients = np.add.reduceat(jacobian * residuals, starts, axis=1).T
        if not np.isfinite(objective + matrices.sum() + gradients.sum()):
            return NormalEquations(np.inf, np.zeros_like(matrices), np.zeros_like(gradients))
        return NormalEquations(float(objective), matrices, gradients)

    def solve_equations(
        self, equations: NormalEquations, damping: float = 0.0, is_free: BoolArray | bool = True
    ) -> NormalSolution:
        """Return the damped Gauss-Newton step, which is 0 where `is_free`, shaped like the coordinates, is false."""
        is_shared, identity = self.is_shared, np.eye(len(self.is_shared))
        diagonal = equations.matrices.diagonal(axis1=1, axis2=2)
        diagonal = np.where(is_shared, diagonal.sum(axis=0), diagonal)
        scales = np.where((diagonal > 1e-280) & is_free, diagonal**-0.5, 0)
        scale_products = scales[:, :, None] * scales[:, None]
        matrices, gradients = equations.matrices * scale_products, (equations.gradients * scales)[:, :, None]
        local_block = np.outer(~is_shared, ~is_shared)
        inverse, is_singular = _invert_matrices(matrices * local_block + identity * np.where(is_shared, 1, damping))
        inverse *= local_block
        steps = inverse @ gradients
        if is_shared.any():
            # `responses` maps a change in the shared parameters to the best change in all of a group's parameters.
            responses = (identity - inverse @ matrices) * is_shared
            shared_block = np.outer(is_shared, is_shared)
            complement = (matrices @ responses).sum(axis=0) * shared_block + identity * np.where(is_shared, damping, 1)
            shared_inverse, is_shared_singular = _invert_matrices(complement)
            shared_inverse *= shared_block
            steps = steps + responses @ shared_inverse @ (responses.mT @ gradients).sum(axis=0)
            inverse = inverse + responses @ shared_inverse @ responses.mT
            is_singular = is_singular | (np.abs(responses) @ is_shared_singular > 1e-6)
        return NormalSolution(steps[:, :, 0] * scales, inverse * scale_products, is_singular)

    def minimize_objective(
        self, coordinates: FloatArray, tolerance: float = 1e-11, is_free: BoolArray | bool = True
    ) -> tuple[FloatArray, float]:
        """Run Levenberg-Marquardt until the predicted relative decrease is under `tolerance`."""
        equations, damping = self.linearize_at(coordinates), 1e-6
        max_steps = np.where(self.curve.is_positive, _MAX_LOG_STEP, np.inf)
        for _ in range(200):
            steps = self.solve_equations(equations, damping, is_free).steps
            if not np.vdot(steps, equations.gradients) > tolerance * equations.objective:
                break
            trial = coordinates + np.clip(steps, -max_steps, max_steps)
            trial_equations = self.linearize_at(trial)
            is_progress = trial_equations.objective < equations.objective * (1 - tolerance)
            damping = damping / 5 if is_progress else max(8 * damping, 1e-9)
            if trial_equations.objective < equations.objective:
                coordinates, equations = trial, trial_equations
        return coordinates, equations.objective


def _invert_matrices(matrices: FloatArray) -> tuple[FloatArray, BoolArray]:
    """Return the pseudo-inverses of symmetric matrices, and which rows load on their null spaces."""
    eigenvalues, vectors = np.linalg.eigh(matrices)
    is_null = (eigenvalues < _MIN_EIGENVALUE)[..., None, :]
    inverse = (vectors * np.where(is_null, 0, 1 / eigenvalues[..., None, :])) @ vectors.mT
    return inverse, (vectors**2 * is_null).sum(axis=-1) > 1e-10
