"""Simulated complete samples of one size, as a batch for `maximize_likelihood`."""

from dataclasses import replace

import numpy as np

from akaike.arrays import FloatArray
from akaike.distributions.base import Distribution
from akaike.distributions.parameterization import SummaryStatistics
from akaike.fitting.univariate.likelihood import Likelihood, SampleBatch
from akaike.numerics.weighted_points import WeightedPoints


class SimulatedBatch(SampleBatch):
    approximation_tolerance = 1e-3  # far below the Monte Carlo error

    def __init__(self, values: FloatArray, population_summary: SummaryStatistics) -> None:
        """`values` has shape (sample, n), and each row is in ascending order."""
        (self.sample_count, self.n), self._has_zeros = values.shape, not values.all()
        self._summary = replace(population_summary, max_threshold=values[:, 0])
        # Compression takes logs, so a sample's zeros are stored as 1 under an even key.
        keys = (2.0 * np.arange(len(values))[:, None] + (values > 0)).ravel()
        self._keyed = WeightedPoints.from_sorted_rows(
            np.ones(values.size), keys, np.where(values > 0, values, 1).ravel()
        )
        # Compressed counts are fractional, and a count family's own method would give them probability 0.
        super().__init__(
            Likelihood(((Distribution.compute_log_density, self._pad_samples(self._keyed)),)), *values.shape
        )

    def _compress_points(self, points: WeightedPoints, level: int) -> WeightedPoints:
        compressed = self._keyed.compress_bins(16 * 4**level)
        if len(compressed) >= len(self._keyed):
            return points
        return min(points, self._pad_samples(compressed), key=len)

    def _compute_summary(self) -> SummaryStatistics:
        return self._summary

    def _pad_samples(self, keyed: WeightedPoints) -> WeightedPoints:
        """Return `keyed` with one row per sample, padded to equal length with points of weight 0."""
        if len(keyed) == self.sample_count * self.n and not self._has_zeros:
            shape = self.sample_count, self.n
            return WeightedPoints((keyed.columns[1].reshape(shape),), keyed.weights.reshape(shape))
        rows, is_positive = np.divmod(keyed.columns[0].astype(int), 2)
        values, row_starts = keyed.columns[1] * is_positive, np.searchsorted(rows, np.arange(self.sample_count))
        columns = np.arange(len(rows)) - row_starts[rows]
        points = np.repeat(values[row_starts, None], columns.max() + 1, axis=1)
        weights = np.zeros(points.shape)
        points[rows, columns], weights[rows, columns] = values, keyed.weights
        return WeightedPoints((points,), weights)
