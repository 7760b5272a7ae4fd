"""From scores to differences, weights, ranks and the confidence set."""

import numpy as np

from akaike.arrays import BoolArray, FloatArray, IndexArray
from akaike.errors import AkaikeError

CONFIDENCE_LEVEL = 0.95
CLOSE_DELTA = 2.0
"""Scores within this distance estimate similar predictive performance."""
MIN_PARTIAL_WEIGHT_SUM = 0.9
"""The weights of a confidence set add up to less than 1."""
MIN_CLOSE_SCORE_RATIO = 0.8
"""Values that add up to 100 are scores, not percentages, if min / max reaches this, as for 48 and 52."""


def compute_deltas(scores: FloatArray, axis: int | None = None) -> FloatArray:
    """d_i = score_i - min(scores), along `axis` or over all scores. A NaN score is ignored, and gives NaN."""
    with np.errstate(over="ignore"):
        differences: FloatArray = scores - np.fmin.reduce(scores, axis=axis, keepdims=True)
    return differences


def compute_relative_likelihoods(scores: FloatArray, axis: int | None = None) -> FloatArray:
    """exp(-d_i / 2)."""
    return np.exp(-0.5 * compute_deltas(scores, axis))


def compute_weights(scores: FloatArray, axis: int | None = None) -> FloatArray:
    """w_i = exp(-d_i / 2) / sum_j exp(-d_j / 2), along `axis` or over all scores, skipping NaN."""
    # The best model contributes exp(0) = 1, so the sum cannot underflow to zero.
    likelihoods = compute_relative_likelihoods(scores, axis)
    weights: FloatArray = likelihoods / np.nansum(likelihoods, axis=axis, keepdims=True)
    return weights


def is_weight_vector(values: FloatArray) -> bool:
    """Whether `values` add up to 1 or to 100 within their rounding, as weights do and scores do only by chance."""
    if values.size < 2 or values.min() < 0 or not 0 < values.max() <= 100:
        return False
    lowest, highest = float(values.min()), float(values.max())
    is_ranked_deltas = values[0] == 0 < values[1] and (np.diff(values) >= 0).all()
    if is_ranked_deltas or (highest > 1 and lowest >= MIN_CLOSE_SCORE_RATIO * highest):
        return False
    scale = 100 if highest > 1 else 1
    decimals = next((count for count in range(2, 6) if abs(round(highest / scale, count) - highest / scale) < 1e-12), 6)
    # Each value is off by at most half a unit, and the sum of many by less than sqrt(count) units.
    tolerance = 0.999 * min(values.size / 2, values.size**0.5) * 10.0**-decimals
    min_total = MIN_PARTIAL_WEIGHT_SUM if scale == 1 and lowest > 0 else 1
    return bool(min_total - tolerance < values.sum() / scale < 1 + tolerance)


def reject_weights(scores: FloatArray) -> None:
    """Weights passed as scores would reverse the ranking."""
    if is_weight_vector(scores.ravel()):
        raise AkaikeError(
            f"the scores are non-negative and add up to {scores.sum():.4g}, so they appear to be Akaike weights",
            "Give the AIC values or their differences. If these are scores, head the column AIC "
            "or add 1000 to each, which changes no weight",
        )


def compute_evidence_ratio(score: FloatArray, other: FloatArray) -> FloatArray:
    """exp((other - score) / 2), infinite past a gap of about 1,420."""
    # From the scores, since a ratio of weights is 0/0 once both have underflowed.
    with np.errstate(over="ignore"):
        return np.exp(0.5 * (other - score))


def compute_tie_tolerance(scores: FloatArray) -> FloatArray:
    """How far floating-point arithmetic alone can part two scores that are equal on paper."""
    # Capped, because near 1e15 neighbouring doubles are 0.125 apart, and that is a real difference in support.
    noise: FloatArray = np.clip(4 * np.spacing(np.minimum(np.abs(scores), 1e15)), 1e-12, 1e-6)
    return noise


def compute_ranks(ascending_scores: FloatArray) -> IndexArray:
    """1, 1, 3: tied models share the best of their places."""
    return np.searchsorted(ascending_scores, ascending_scores - compute_tie_tolerance(ascending_scores)) + 1


def compute_confidence_set(cumulative_weights: FloatArray, model_ranks: IndexArray) -> BoolArray:
    """The models, in rank order, up to the one that reaches 95%, and its ties."""
    crossing = np.searchsorted(cumulative_weights, CONFIDENCE_LEVEL - 1e-12)
    inside: BoolArray = model_ranks <= model_ranks[crossing]
    return inside
