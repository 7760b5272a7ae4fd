"""The Monte Carlo mean of the gaps between fitted and expected log-likelihood, with its standard error."""

import math
from dataclasses import dataclass, replace

import numpy as np

from akaike.arrays import FloatArray

_INFINITE_VARIANCE_SHAPE, _INFINITE_MEAN_SHAPE = 0.5, 1.0
"""The generalized Pareto shapes at which the variance and the mean become infinite."""
_TIE_TOLERANCE = 1e-4
"""Count data give tied gaps, and ties at the threshold would bias the shape estimate upwards."""
_MIN_USABLE_SAMPLES = 10
_CHECKPOINT_COUNT = 40


@dataclass(frozen=True)
class MonteCarloEstimate:
    value: float
    """Infinite if any gap is. NaN if the gaps are too heavy-tailed to average, or there are too few."""
    se: float
    is_unstable: bool = False
    """A few extreme samples dominate, so that `se` understates the error."""
    running_estimates: tuple[tuple[int, float, float], ...] = ()
    """The running (repeat count, mean, standard error) at evenly spaced checkpoints."""


def estimate_optimism(gaps: FloatArray, controls: FloatArray, is_usable: np.ndarray) -> MonteCarloEstimate:
    """Return the mean of `gaps`, flagged if they are heavy-tailed, and NaN if they appear to have no mean."""
    result, terms = compute_controlled_mean(gaps, controls, is_usable), np.where(is_usable, gaps, 0) - controls
    if not math.isfinite(result.value) or not is_heavy_tailed(terms):
        return result
    return replace(
        MonteCarloEstimate(math.nan, math.nan) if is_heavy_tailed(terms, _INFINITE_MEAN_SHAPE) else result,
        is_unstable=True,
    )


def compute_controlled_mean(gaps: FloatArray, controls: FloatArray, is_usable: np.ndarray) -> MonteCarloEstimate:
    """Return the mean of `gaps` where `is_usable`. The control variates `controls` have mean 0 over all samples."""
    if is_usable.sum() < _MIN_USABLE_SAMPLES:
        return MonteCarloEstimate(math.nan, math.nan)
    if np.isinf(gaps[is_usable]).any():
        return MonteCarloEstimate(math.inf, math.nan)
    terms = np.where(is_usable, gaps, 0) - controls

    def summarize_prefix(repeats: int) -> tuple[int, float, float]:
        mean = terms[:repeats].sum() / is_usable[:repeats].sum()
        sd = np.std(terms[:repeats] - mean * is_usable[:repeats], ddof=1) / is_usable[:repeats].mean()
        return repeats, float(mean), float(sd / np.sqrt(repeats))

    checkpoints = np.unique(np.linspace(0, len(terms), _CHECKPOINT_COUNT + 1).astype(int))
    path = tuple(
        summarize_prefix(int(repeats)) for repeats in checkpoints if is_usable[:repeats].sum() >= _MIN_USABLE_SAMPLES
    )
    return MonteCarloEstimate(*path[-1][1:], running_estimates=path)


def is_heavy_tailed(values: FloatArray, shape: float = _INFINITE_VARIANCE_SHAPE) -> bool:
    """Whether the largest departures from the median fall off like a generalised Pareto of at least this shape.

    The shape is the moment estimate of Dekkers, Einmahl and de Haan, which is near 0 for an exponential tail.
    """
    tail_count = int(min(len(values) / 5, 3 * np.sqrt(len(values))))
    threshold, *largest = np.sort(np.abs(values - np.median(values)))[-tail_count - 1 :]
    excesses = np.log(np.divide(largest, threshold))
    if not len(excesses := excesses[excesses > _TIE_TOLERANCE]):
        return False
    first_moment, second_moment = excesses.mean(), np.mean(excesses**2)
    # A small sample cannot distinguish a small shape from 0.
    return bool(first_moment + 1 - 0.5 / (1 - first_moment**2 / second_moment) > max(shape, 3.5 / np.sqrt(tail_count)))
