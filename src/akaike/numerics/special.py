"""Special functions on the log scale, accurate in far tails and at large shape parameters."""

from collections.abc import Callable

import numpy as np
from scipy import special

from akaike.arrays import FloatArray

FloatOrArray = float | FloatArray

LOG_SQRT_TWO_PI = 0.5 * np.log(2 * np.pi)
_LOG_UNDERFLOW = -650


def compute_log_complement(log_probability: FloatOrArray) -> FloatArray:
    """Return log(1 - p) from log p."""
    return np.where(
        log_probability > -np.log(2), np.log(-np.expm1(log_probability)), np.log1p(-np.exp(log_probability))
    )


def compute_softplus(z: FloatArray) -> FloatArray:
    """Return log(1 + exp(z)), several times faster than numpy's logaddexp."""
    return np.asarray(np.maximum(z, 0) + np.log1p(np.exp(-np.abs(z))))


def compute_log_poisson(count: FloatOrArray, mean: FloatOrArray) -> FloatArray:
    """Return log(mean^count exp(-mean) / count!) for real count >= 0, without cancellation of large terms."""
    ratio = np.divide(mean, count)
    at_mode = -0.5 * np.log(count) - LOG_SQRT_TWO_PI - _compute_stirling_remainder(np.asarray(count))
    result = np.asarray(at_mode - count * (ratio - 1 - np.log(ratio)))
    return result if np.all(count) else np.where(count == 0, -mean, result)


def _compute_stirling_remainder(x: FloatArray) -> FloatArray:
    square = 1 / (x * x)
    series = (1 / 12 - square * (1 / 360 - square * (1 / 1260 - square * (1 / 1680 - square / 1188)))) / x
    return np.where(x > 15, series, special.gammaln(x + 1) - (x + 0.5) * np.log(x) + x - LOG_SQRT_TWO_PI)


def compute_log_tails(
    cdf: Callable[..., FloatArray], survival: Callable[..., FloatArray], *arguments: FloatOrArray
) -> tuple[FloatArray, FloatArray]:
    """Return log `cdf` and log `survival` at `arguments`. `survival` is slow, so is called only where cdf > 0.99."""
    lower = np.asarray(cdf(*arguments))
    upper, is_high = np.array(1 - lower), lower > 0.99
    upper[is_high] = survival(*(array[is_high] for array in np.broadcast_arrays(*arguments)))
    return np.where(is_high, np.log1p(-upper), np.log(lower)), np.where(is_high, np.log(upper), np.log1p(-lower))


def compute_log_gamma_tails(shape: FloatOrArray, x: FloatOrArray) -> tuple[FloatArray, FloatArray]:
    """Return log P(shape, x) and log Q(shape, x): the regularized lower and upper incomplete gamma functions."""
    shape, x = np.broadcast_arrays(shape, x)
    lower, upper = compute_log_tails(special.gammainc, special.gammaincc, shape, x)
    if (underflows := (lower < _LOG_UNDERFLOW) & (x > 0)).any():
        lower[underflows] = compute_log_poisson(shape[underflows], x[underflows]) + np.log(
            special.hyp1f1(1, shape[underflows] + 1, x[underflows])
        )
    if (underflows := (upper < _LOG_UNDERFLOW) & (x < np.inf)).any():
        upper[underflows] = compute_log_poisson(shape[underflows], x[underflows]) + np.log(
            shape[underflows] / evaluate_gamma_continued_fraction(shape[underflows], x[underflows])
        )
    return lower, upper


def evaluate_gamma_continued_fraction(shape: FloatOrArray, x: FloatArray) -> FloatArray:
    """Return x^shape exp(-x) / Γ(shape, x) by Legendre's continued fraction, for x well above `shape`."""
    fraction = x
    for depth in range(16, 0, -1):
        fraction = x + 2 * depth - 1 - shape - depth * (depth - shape) / fraction
    return fraction
