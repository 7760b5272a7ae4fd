"""tr(J⁻¹K), the optimism of a possibly misspecified model, and the z-score of its difference from k."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from akaike.arrays import FloatArray
from akaike.core.fitted_model import PenaltyTrace
from akaike.datasets.observations import Observations
from akaike.fitting.univariate.likelihood import BLOCK_SIZE, LikelihoodData, compute_row_logliks
from akaike.fitting.univariate.maximization import LikelihoodMaximum

_MIN_ERROR_ABOVE_K, _MIN_ERROR_BELOW_K = 1.5, 2.0
"""Lower bounds on √n times the standard error of the log trace, for a trace above and below k.

A sample with no tail observations understates both the trace and its error. The true value for an exponential is 2.
"""
_ROW_FIELDS = ("lower", "upper", "weights", "deductible", "exposure")


def compute_trace(scores: FloatArray, curvatures: FloatArray, weights: FloatArray) -> PenaltyTrace:
    """Return tr(J⁻¹K) from `scores` of shape (parameter, row), in coordinates where J is the identity.

    `curvatures` is each row's tr(J⁻¹ Jᵢ), and `weights` is its frequency weight.
    """
    squares = np.einsum("ij,ij->j", scores, scores)
    trace, k = float(squares @ weights), len(scores)
    if not trace:
        return PenaltyTrace(0.0, 0.0)
    # Estimation absorbs the component that is correlated with the scores, so it is projected out.
    residuals = squares - curvatures * (trace / k)
    gram = sum((scores[:, block] * weights[block]) @ scores[:, block].T for block in _iterate_blocks(len(weights)))
    residuals -= np.linalg.lstsq(gram, scores @ (weights * residuals), rcond=None)[0] @ scores
    min_error = (_MIN_ERROR_ABOVE_K if trace > k else _MIN_ERROR_BELOW_K) / np.sqrt(weights.sum())
    standard_error = max(np.sqrt(weights @ residuals**2) / trace, min_error)
    return PenaltyTrace(trace, float(np.log(trace / k) / standard_error))


def compute_distribution_trace(maximum: LikelihoodMaximum, data: LikelihoodData) -> PenaltyTrace:
    rows = data.compressed_observations
    return compute_trace(*compute_row_derivatives(maximum, rows), rows.weights)


@np.errstate(all="ignore")
def compute_row_derivatives(maximum: LikelihoodMaximum, rows: Observations) -> tuple[FloatArray, FloatArray]:
    """Return the `scores` and `curvatures` of `rows` at `maximum`, as `trace_from` takes them."""
    # A step sized for all n observations would change one row's log-likelihood by less than its rounding error.
    forward, backward, step = maximum.perturb_parameters(information_divisor=rows.n)
    distributions = maximum.distribution, forward, backward
    scores, curvatures = np.empty((len(step), len(rows.weights))), np.empty(len(rows.weights))
    for block in _iterate_blocks(len(rows.weights)):
        block_rows = replace(rows, **{name: getattr(rows, name)[block] for name in _ROW_FIELDS})
        center, upper, lower = (compute_row_logliks(distribution, block_rows) for distribution in distributions)
        upper, lower = upper - center, lower - center
        scores[:, block], curvatures[block] = (upper - lower) / (2 * step), -np.sum((upper + lower) / step**2, axis=0)
    return scores, curvatures


def _iterate_blocks(size: int) -> Iterator[slice]:
    return (slice(start, start + BLOCK_SIZE) for start in range(0, size, BLOCK_SIZE))
