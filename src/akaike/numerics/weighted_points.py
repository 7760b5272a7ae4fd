"""Weighted points, and their compression to a few quadrature nodes with the same moments."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from scipy import linalg, special

from akaike.arrays import BoolArray, FloatArray

_LANCZOS_BLOCK_SIZE = 1 << 15
_MAX_DENSE_NODE_COUNT = 25
"""For a larger matrix, the dense eigensolver starts BLAS threads, which cost far more than they save."""


@dataclass(frozen=True, eq=False)
class WeightedPoints:
    """Distinct rows in ascending order, so that no result depends on the order of the data.

    Each array has shape (point,) or, where it differs between the samples of a batch, (sample, point).
    """

    columns: tuple[FloatArray, ...]
    weights: FloatArray

    @classmethod
    def from_rows(cls, weights: FloatArray, *columns: FloatArray) -> Self:
        """Sort the rows of `columns`, and sum the `weights` of duplicates."""
        # Sorting values is much faster than argsort, and applies where only the last column varies.
        if weights.ndim == 1 and (weights == 1).all() and all((key == key[:1]).all() for key in columns[:-1]):
            points, counts = np.unique(columns[-1], return_counts=True)
            return cls((*(key[: len(points)] for key in columns[:-1]), points), counts.astype(float))
        order = np.lexsort(columns[::-1]) if len(columns) > 1 else np.argsort(columns[0])
        return cls.from_sorted_rows(weights.take(order, axis=-1), *(column[order] for column in columns))

    @classmethod
    def from_sorted_rows(cls, weights: FloatArray, *columns: FloatArray) -> Self:
        """Sum the `weights` of duplicates among rows that are in ascending order."""
        is_start = _mark_run_starts(len(columns[0]), list(columns))
        if is_start.all():
            return cls(columns, weights)
        starts = np.flatnonzero(is_start)
        return cls(tuple(column[starts] for column in columns), np.add.reduceat(weights, starts, axis=-1))

    def __len__(self) -> int:
        return int(self.weights.shape[-1])

    def compress_bins(self, bin_count: int) -> WeightedPoints:
        """Replace each bin of the last column by two nodes with its weight and first three moments of the log.

        This is Gaussian quadrature against the data: the error in the sum of a smooth function is of fourth order in
        the bin width. Bins are cut by width and by rank, which isolates the extreme points. Weights must be 1-D.
        """
        size = len(self)
        if size <= 8 * bin_count:
            return self
        *keys, values = self.columns
        logs = np.log(values)
        width_bins = np.floor((logs - logs.min()) * (bin_count / (np.ptp(logs) or 1)))
        is_start = _mark_run_starts(size, [*keys, width_bins])
        is_start[(size * special.expit(np.linspace(-1, 1, bin_count) * np.log(size))).astype(int)] = True
        starts = np.flatnonzero(is_start)
        if 4 * len(starts) > 3 * size:
            return self
        lengths = np.diff(starts, append=size)
        total = np.add.reduceat(self.weights, starts)
        mean = np.add.reduceat(self.weights * logs, starts) / total
        logs -= np.repeat(mean, lengths)
        squares = self.weights * logs * logs
        variance = np.add.reduceat(squares, starts) / total
        has_variance = (lengths > 1) & (variance > 0)
        shift = np.add.reduceat(squares * logs, starts) / (2 * total * np.where(has_variance, variance, 1))
        radius = np.sqrt(variance + shift**2)
        upper_fraction = np.where(has_variance, (radius - shift) / np.where(has_variance, 2 * radius, 1), 0)
        weights = np.column_stack([total * (1 - upper_fraction), total * upper_fraction]).ravel()
        nodes = np.exp(np.column_stack([mean + shift - radius, mean + shift + radius]))
        # Rounding must not move a node out of its bin, and so possibly across a threshold.
        nodes = nodes.clip(values[starts, None], values[starts + lengths - 1, None])
        columns = (*(np.repeat(key[starts], 2) for key in keys), nodes.ravel())
        return WeightedPoints(tuple(column[weights > 0] for column in columns), weights[weights > 0])

    def compress_runs(self, node_count: int) -> WeightedPoints:
        """Replace each long run of rows that differ only in the last column by a Gauss rule of `node_count` nodes.

        Weights must be 2-D, and each sample gets its own nodes.
        """
        *keys, values = self.columns
        bounds = pairwise([*np.flatnonzero(_mark_run_starts(len(self), keys)), len(self)])
        if not (runs := [slice(start, end) for start, end in bounds if end - start > 2 * node_count]):
            return self
        is_kept = np.ones(len(self), dtype=bool)
        for run in runs:
            is_kept[run] = False
        rules = (_compute_gauss_rule(values[run], self.weights[:, run], node_count) for run in runs)
        kept = np.tile(values[is_kept], (len(self.weights), 1)), self.weights[:, is_kept]
        nodes, weights = map(np.hstack, zip(kept, *rules, strict=True))
        key_indices = np.append(np.flatnonzero(is_kept), np.repeat([run.start for run in runs], node_count))
        return WeightedPoints((*(key[key_indices] for key in keys), nodes), weights)


def _mark_run_starts(size: int, columns: list[FloatArray]) -> BoolArray:
    """Mark the first row, and each row that differs from the previous one in any of `columns`."""
    is_start = np.zeros(size, dtype=bool)
    is_start[:1] = True
    for column in columns:
        is_start[1:] |= column[1:] != column[:-1]
    return is_start


def _compute_gauss_rule(values: FloatArray, weights: FloatArray, node_count: int) -> tuple[FloatArray, FloatArray]:
    """For each row of `weights`, return nodes and weights with the same first 2 × `node_count` moments of the log.

    The Lanczos recurrence gives a tridiagonal matrix whose eigenvalues are the nodes (Golub and Welsch).
    """
    logs, totals = np.log(values), weights.sum(axis=1, keepdims=True)
    center = (logs[0] + logs[-1]) / 2
    logs -= center
    jacobi = np.zeros((len(weights), node_count + 1, node_count + 1))
    row_step = max(1, _LANCZOS_BLOCK_SIZE // len(values))
    for start in range(0, len(weights), row_step):
        rows = slice(start, start + row_step)
        vector = np.sqrt(weights[rows] / np.maximum(totals[rows], 1))
        previous = np.zeros_like(vector)
        for degree in range(node_count):
            residual = logs * vector - previous
            jacobi[rows, degree, degree] = np.einsum("ij,ij->i", residual, vector)
            residual -= jacobi[rows, degree, degree, None] * vector
            jacobi[rows, degree + 1, degree] = np.sqrt(np.einsum("ij,ij->i", residual, residual))
            norm = jacobi[rows, degree + 1, degree, None]
            previous, vector = norm * vector, residual * (1 / np.maximum(norm, 1e-150))
    jacobi = jacobi[:, :node_count, :node_count]
    if node_count <= _MAX_DENSE_NODE_COUNT:
        nodes, eigenvectors = np.linalg.eigh(jacobi)
    else:
        diagonals = (jacobi.diagonal(offset, 1, 2) for offset in (0, -1))
        nodes, eigenvectors = linalg.eigh_tridiagonal(*diagonals, lapack_driver="stev")
    # Rounding must not move a node below the sample's minimum, which may be a threshold.
    minima = values[(weights > 0).argmax(axis=1), None]
    return np.exp(nodes + center).clip(minima, values[-1]), totals * eigenvectors[:, 0] ** 2
