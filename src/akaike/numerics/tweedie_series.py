"""The Poisson-gamma series of the Tweedie density, for powers between 1 and 2."""

import numpy as np
lazy from scipy.interpolate import CubicSpline

from akaike.arrays import FloatArray
from akaike.numerics.special import compute_log_poisson

_TERM_OFFSETS = np.arange(-28, 29)[:, None]
_GRID_STEP = 0.01
_COMPRESSED_GRID_STEP = 0.04
_NODES = np.arange(-2.0, 4.0)
_CHUNK_SIZE = 1024


def compute_log_series(log_count: FloatArray, shape: float) -> FloatArray:
    """Return log(y f(y)) at a mean of y, and its first two derivatives by `log_count`, with shape (3, points).

    `log_count` is the log of the expected number of gamma summands, and `shape` their shape parameter. This equals a
    Wright function, but that function's argument overflows for powers near 1.
    """
    step = _GRID_STEP / (1 + shape)
    grid_size = int(np.ptp(log_count) / step) + 4
    if 2 * grid_size < len(log_count):
        grid = log_count.min() + step * np.arange(-1, grid_size)
        return np.asarray(CubicSpline(grid, compute_log_series(grid, shape), axis=1)(log_count))
    chunks = np.array_split(np.exp(log_count), len(log_count) // _CHUNK_SIZE + 1)
    return np.hstack([_sum_series(chunk, shape) for chunk in chunks])


def compress_log_counts(log_count: FloatArray, shape: float) -> tuple[FloatArray, FloatArray]:
    """Return few points and their weights, whose weighted series equals the sum over `log_count`, at any common shift.

    Each value is distributed over the six nearest grid points, by the weights of Lagrange interpolation.
    """
    step = _COMPRESSED_GRID_STEP / (1 + shape)
    if not log_count.size or 2 * (np.ptp(log_count) / step + len(_NODES)) > len(log_count):
        return log_count, np.ones(len(log_count))
    fractions, cells = np.modf((log_count - log_count.min()) / step)
    indices, grid_size = cells.astype(np.intp), int(cells.max()) + len(_NODES)
    moments = [np.bincount(indices, power) for power in np.vander(fractions, len(_NODES), increasing=True).T]
    weights = np.zeros(grid_size)
    for offset, node_weights in enumerate(np.linalg.solve(np.vander(_NODES, increasing=True).T, moments)):
        weights[offset : offset + len(node_weights)] += node_weights
    return log_count.min() + step * (np.arange(grid_size) + _NODES[0]), weights


def _sum_series(mean_count: FloatArray, shape: float) -> FloatArray:
    # The terms are bell-shaped, so sampling them at half of their standard deviation is exact to rounding.
    stride = np.maximum(np.floor(np.sqrt(mean_count / (1 + shape)) / 2), 1)
    counts = np.maximum(np.round(mean_count), 1 - stride * _TERM_OFFSETS[0]) + stride * _TERM_OFFSETS
    log_terms = compute_log_poisson(counts, mean_count) + compute_log_poisson(shape * counts, shape * mean_count)
    max_log_term = log_terms.max(axis=0)
    terms = np.exp(log_terms - max_log_term) * counts
    total, excess = terms.sum(axis=0), counts - mean_count
    mean_excess = (terms * excess).sum(axis=0) / total
    variance = (terms * (excess - mean_excess) ** 2).sum(axis=0) / total
    log_series = max_log_term + np.log(total * stride * shape)
    return np.array([log_series, (1 + shape) * mean_excess, (1 + shape) * ((1 + shape) * variance - mean_count)])
