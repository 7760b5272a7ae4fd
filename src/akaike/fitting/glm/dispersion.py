"""Solves for a gamma shape or a negative binomial size."""

import math
from collections.abc import Callable

import numpy as np
from scipy import special

from akaike.arrays import FloatArray
from akaike.numerics.special import FloatOrArray

_SERIES_THRESHOLD = 100
_MAX_STEP = 3.0


def compute_digamma_gap(x: FloatOrArray) -> tuple[FloatArray, FloatArray]:
    """log x - ψ(x) and its derivative, from their series where the subtraction would lose digits."""
    reciprocal, is_large = 1 / np.asarray(x), np.asarray(x) > _SERIES_THRESHOLD
    gap = np.where(
        is_large,
        reciprocal / 2 + reciprocal**2 / 12 - reciprocal**4 / 120 + reciprocal**6 / 252,
        np.log(x) - special.digamma(x),
    )
    derivative = np.where(
        is_large,
        -(reciprocal**2) / 2 - reciprocal**3 / 6 + reciprocal**5 / 30 - reciprocal**7 / 42,
        reciprocal - special.zeta(2, x),
    )
    return gap, derivative


def maximize_dispersion(
    compute_derivatives: Callable[[float], tuple[float, float]], start: float, upper_bound: float = math.inf
) -> float:
    """Maximise f over x > 0 by bracketed Newton steps on log x. `compute_derivatives` gives x f'(x) and -x² f''(x)."""
    low, high, log_x = -math.inf, math.inf, math.log(start)
    for _ in range(100):
        score, information = compute_derivatives(math.exp(log_x))
        low, high = (log_x, high) if score > 0 else (low, log_x)
        if math.exp(low) >= upper_bound:
            return upper_bound
        curvature = information - score
        step = math.copysign(min(abs(score) / curvature if curvature > 0 else math.inf, _MAX_STEP), score)
        if abs(step) < 1e-6:
            return math.exp(log_x + step)
        log_x = log_x + step if low < log_x + step < high else (low + high) / 2
    return math.exp(log_x)
