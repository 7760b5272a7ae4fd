"""The cost of a layer when each claim is first capped at its policy limit."""

from dataclasses import dataclass
from itertools import product
from typing import Self

import numpy as np

from akaike.analysis.risk.quadrature import integrate_survival_function
from akaike.arrays import FloatArray, IndexArray
from akaike.datasets.analysis_options import Layer
from akaike.datasets.observations import Observations
from akaike.distributions.base import Distribution

_MAX_KNOTS = 256


def count_limited_claims(observations: Observations, amount: float) -> int:
    """Return the number of claims whose policy limit is below `amount`."""
    return 0 if observations.limit is None else int(observations.weights[observations.limit < amount].sum())


@dataclass(frozen=True, eq=False)
class LimitProfile:
    """The joint distribution of the claims' deductibles and of their limits, clipped to one layer."""

    deductibles: FloatArray
    breakpoints: FloatArray
    """The attachment, then the clipped limits in ascending order."""
    proportions: FloatArray
    """Shape (deductible, interval): the proportion of claims whose limit is at or above the interval's end."""

    @classmethod
    def from_observations(cls, observations: Observations, layer: Layer, ground_up: bool) -> Self | None:
        """Return None if no limit affects `layer`, which must attach at or above every deductible."""
        if observations.limit is None or not count_limited_claims(observations, layer.exhaustion_point):
            return None
        limits = np.append(layer.attachment, observations.limit.clip(layer.attachment, layer.exhaustion_point))
        breakpoints, limit_terms = assign_to_knots(limits)
        deductibles, deductible_terms = assign_to_knots(observations.deductible * (not ground_up))
        masses = np.zeros((len(deductibles), len(breakpoints)))
        for (rows, row_shares), (columns, column_shares) in product(deductible_terms, limit_terms):
            np.add.at(masses, (rows, columns[1:]), observations.weights * row_shares * column_shares[1:])
        return cls(deductibles, breakpoints, np.cumsum(masses[:, :0:-1], axis=1)[:, ::-1] / observations.n)

    def compute_cost(self, distribution: Distribution, row_count: int, scale: float, tolerance: float) -> FloatArray:
        """Return the layer's cost per reported claim for each of the `row_count` parameter rows of `distribution`."""

        def compute_log_survival(x: FloatArray) -> FloatArray:
            return np.broadcast_to(np.where(x > 0, distribution.compute_log_survival(x), 0), (row_count, len(x)))

        lower, upper = self.breakpoints[:-1], self.breakpoints[1:]
        log_reciprocals = -compute_log_survival(self.deductibles)
        shift = log_reciprocals.max(axis=1, keepdims=True)
        terms = np.exp(compute_log_survival(lower) + shift) * (np.exp(log_reciprocals - shift) @ self.proportions)
        rows, intervals = np.nonzero(terms > 0)
        integrals = integrate_survival_function(
            distribution, rows, lower[intervals], upper[intervals], scale, tolerance
        )
        return np.bincount(rows, terms[rows, intervals] * integrals, row_count).astype(float)


def assign_to_knots(
    values: FloatArray, max_count: int = _MAX_KNOTS
) -> tuple[FloatArray, list[tuple[IndexArray, FloatArray]]]:
    """Return knots, and pairs of each value's knot index and share.

    The knots are the distinct values, unless there are too many: then each is split linearly between two knots.
    """
    knots, indices = np.unique(values, return_inverse=True)
    if len(knots) <= max_count:
        return knots, [(indices, np.ones(len(values)))]
    interior = knots[np.isfinite(knots) & (knots > 0)]
    knots = np.union1d(np.geomspace(interior[0], interior[-1], max_count), knots[[0, -1]])
    positions = np.interp(values, np.nan_to_num(knots), np.arange(len(knots)))
    indices = np.minimum(positions.astype(np.intp), len(knots) - 2)
    return knots, [(indices, indices + 1 - positions), (indices + 1, positions - indices)]
