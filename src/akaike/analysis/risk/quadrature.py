"""Adaptive quadrature of survival functions, vectorized over intervals and parameters."""

from functools import cache

import numpy as np

from akaike.analysis.risk.tail_index import ASYMPTOTIC_LOSS, compute_tail_slope
from akaike.arrays import FloatArray, IndexArray
from akaike.distributions.base import Distribution

_INITIAL_BREAKPOINTS = np.array([0, 1.5, 5, 15, 45, 150, np.inf])
_MAX_BISECTION_DEPTH = 60
_ORDER = 16


def integrate_survival_function(
    distribution: Distribution,
    parameter_rows: IndexArray,
    lower: FloatArray,
    upper: FloatArray,
    typical_loss: float,
    tolerance: float,
    order: int = 0,
) -> FloatArray:
    """Return ∫ (x - lower)^order S(x) / S(lower) dx over each (lower, upper), under the matching `parameter_rows`.

    Panels are bisected to a relative `tolerance` in u, where x = lower + scale (exp(u) - 1), and scale is `lower`
    or, where that is 0, `typical_loss`. The rule includes both endpoints and S is monotone, so no step in S is missed.
    """
    scale = np.where(lower > 0, lower, typical_loss)
    log_survival_at_lower = distribution.select_indices(parameter_rows).compute_log_survival(lower[:, None])

    def compute_log_ratio(integral_indices: IndexArray, u: FloatArray) -> FloatArray:
        x = lower[integral_indices, None] + scale[integral_indices, None] * np.expm1(u)
        return np.asarray(
            np.fmax(
                distribution.select_indices(parameter_rows[integral_indices]).compute_log_survival(x)
                - log_survival_at_lower[integral_indices],
                -np.inf,
            )
        )

    breakpoints = np.minimum(
        _INITIAL_BREAKPOINTS, np.log1p((np.minimum(upper, ASYMPTOTIC_LOSS) - lower) / scale)[:, None]
    )
    integral_indices, panels = np.nonzero(np.diff(breakpoints) > 0)
    starts, ends = breakpoints[integral_indices, panels], breakpoints[integral_indices, panels + 1]
    nodes, fine_weights, coarse_weights = _build_clenshaw_curtis_rule()
    integrals = np.zeros(len(lower))
    # S at a panel's start bounds its integral, which eliminates most panels of a light tail.
    log_bounds = compute_log_ratio(integral_indices, starts[:, None])[:, 0] + (1 + order) * ends
    is_significant = log_bounds > np.log(tolerance) - 15
    integral_indices, starts, ends = integral_indices[is_significant], starts[is_significant], ends[is_significant]
    for depth in range(_MAX_BISECTION_DEPTH + 1):
        u = starts[:, None] + (ends - starts)[:, None] * nodes
        integrand = np.exp(compute_log_ratio(integral_indices, u) + (1 + order) * u) * (ends - starts)[:, None]
        if order:
            integrand *= (-np.expm1(-u)) ** order
        estimates, coarse_estimates = (
            np.einsum("pn,n->p", integrand, fine_weights),
            np.einsum("pn,n->p", integrand, coarse_weights),
        )
        totals = integrals + np.bincount(integral_indices, estimates, len(lower))
        needs_split = (np.abs(estimates - coarse_estimates) > tolerance * totals[integral_indices]) & (
            depth < _MAX_BISECTION_DEPTH
        )
        integrals += np.bincount(integral_indices[~needs_split], estimates[~needs_split], len(lower))
        if not needs_split.any():
            break
        integral_indices, midpoints = np.tile(integral_indices[needs_split], 2), (starts + ends)[needs_split] / 2
        starts, ends = np.append(starts[needs_split], midpoints), np.append(midpoints, ends[needs_split])
    integrals *= scale ** (1 + order)
    if len(unbounded := np.flatnonzero(upper == np.inf)):
        # The remaining tail is a power law, which holds most of the integral when its index is near 1.
        tails = distribution.select_indices(parameter_rows[unbounded])
        remainder = np.nan_to_num(
            np.exp(
                tails.compute_log_survival([ASYMPTOTIC_LOSS])
                - log_survival_at_lower[unbounded]
                + (1 + order) * np.log(ASYMPTOTIC_LOSS)
            )
        )[:, 0]
        excess_slope = compute_tail_slope(tails) - (1 + order)
        integrals[unbounded] = np.where(excess_slope > 1e-12, integrals[unbounded] + remainder / excess_slope, np.inf)
    return integrals


@cache
def _build_clenshaw_curtis_rule() -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return the Clenshaw–Curtis nodes on [0, 1], their weights, and the weights of the embedded half-order rule."""
    points = -np.cos(np.linspace(0, np.pi, _ORDER + 1))
    fine_weights, coarse_weights = np.zeros((2, _ORDER + 1))
    for weights, step in ((fine_weights, 1), (coarse_weights, 2)):
        degree = _ORDER // step
        moments = [0 if power % 2 else 1 / (1 - power**2) for power in range(degree + 1)]
        weights[::step] = np.linalg.solve(np.polynomial.chebyshev.chebvander(points[::step], degree).T, moments)
    return (points + 1) / 2, fine_weights, coarse_weights
