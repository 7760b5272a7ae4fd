"""The tail index: the α in S(x) ∝ x^-α for large x. The mean is finite only for α > 1."""

import numpy as np

from akaike.arrays import BoolArray, FloatArray
from akaike.distributions.base import Distribution
from akaike.fitting.univariate.maximization import LikelihoodMaximum

ASYMPTOTIC_LOSS = 1e250
"""Large enough that a power tail has its asymptotic slope to machine precision, in any currency unit."""
_SECANT_RATIO = 1e-40
_CRITICAL_Z = 1.96


@np.errstate(all="ignore")
def compute_tail_slope(distribution: Distribution, x: float = ASYMPTOTIC_LOSS) -> FloatArray:
    """Return -d log S / d log x just below `x`, for each row of parameters."""
    log_survival = distribution.compute_log_survival([x * _SECANT_RATIO, x]).reshape(-1, 2)
    slopes = (log_survival[:, 1] - log_survival[:, 0]) / np.log(_SECANT_RATIO)
    return np.where(np.isnan(slopes), np.inf, slopes)


def has_infinite_mean(distribution: Distribution) -> BoolArray:
    return compute_tail_slope(distribution) <= 1 + 1e-12


def compute_tail_index(distribution: Distribution) -> float | None:
    """Return α, or None for a tail that is lighter than any power."""
    outer_slope, inner_slope = (
        float(compute_tail_slope(distribution, x)[0]) for x in (ASYMPTOTIC_LOSS, ASYMPTOTIC_LOSS * _SECANT_RATIO)
    )
    return outer_slope if abs(outer_slope - inner_slope) < 1e-9 * inner_slope else None


@np.errstate(all="ignore")
def compute_tail_index_lower_bound(maximum: LikelihoodMaximum) -> float | None:
    """Return the lower 95% confidence bound of α, computed on log(1 + 1/α), whose error is nearly constant."""
    index = compute_tail_index(maximum.distribution)
    if index is None or not len(maximum.optimum.point):
        return index
    forward, backward, step = maximum.perturb_parameters()
    slopes = (np.log1p(1 / compute_tail_slope(forward)) - np.log1p(1 / compute_tail_slope(backward))) / (2 * step[:, 0])
    return float(1 / np.expm1(np.log1p(1 / index) + _CRITICAL_Z * np.linalg.norm(slopes)))
