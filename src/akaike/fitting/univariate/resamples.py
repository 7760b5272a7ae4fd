"""Bootstrap resamples, stored as rows of weights on the distinct original observations."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from akaike.arrays import IndexArray
from akaike.datasets.observations import Observations
from akaike.distributions.parameterization import Parameterization, SummaryStatistics
from akaike.fitting.univariate.likelihood import LikelihoodData
from akaike.fitting.univariate.maximization import add_warm_starts
from akaike.numerics.weighted_points import WeightedPoints

_MAX_BATCH_WEIGHTS = 1 << 19
_MAX_BATCH_SIZE = 500
_NODE_COUNTS = (6, 18, 54)
"""The size of the Gauss rule at each approximation level. Higher levels use the full data."""


class ResampleBatch(LikelihoodData):
    """Resamples of `original`. `observations.weights` has shape (resample, row)."""

    approximation_tolerance = 3e-4
    min_accepted_level = 0

    def __init__(self, observations: Observations, original: LikelihoodData) -> None:
        super().__init__(observations)
        self._original = original

    def count_distinct_values(self) -> IndexArray:
        """Return the number of distinct losses, bands or counts in each resample."""
        return np.sum(
            [np.count_nonzero(points.weights, axis=1) for points in (self.exact, self.censored, self.bands)], 0
        )

    def group_samples(
        self, space: Parameterization, indices: Sequence[int]
    ) -> Iterator[tuple[Parameterization, Sequence[int]]]:
        """Where `space` depends on the smallest loss or band, rebuild it for each distinct value of those."""
        if not space.rebuild:
            yield space, indices
            return
        minima = [
            np.where(points.weights[list(indices)] > 0, points.columns[-1], np.inf).min(axis=1, initial=np.inf)
            for points in (self.exact, self.bands)
        ]
        distinct_minima, labels = np.unique(np.column_stack(minima), axis=0, return_inverse=True)
        for label, (min_loss, min_upper) in enumerate(distinct_minima):
            rebuilt = space.rebuild(self._add_threshold_bounds(self.summary, min_loss, min_upper))
            yield add_warm_starts(rebuilt, self._original), np.compress(labels.ravel() == label, indices).tolist()

    def extract_sample(self, index: int) -> LikelihoodData | None:
        """Return resample `index` as a batch of one, or None if it is degenerate and no family can be fitted."""
        rows, is_drawn = self.observations, self.observations.weights[index] > 0
        columns = {name: getattr(rows, name)[is_drawn] for name in ("lower", "upper", "deductible", "exposure")}
        sample = LikelihoodData(replace(rows, weights=rows.weights[index, is_drawn], **columns))
        is_informative = (columns["upper"] < np.inf) & (columns["upper"] > columns["deductible"])
        return sample if sample.distinct_count > 1 and is_informative.any() else None

    def _compress_points(self, points: WeightedPoints, level: int) -> WeightedPoints:
        return points.compress_runs(_NODE_COUNTS[level]) if level < len(_NODE_COUNTS) else points

    def _compute_summary(self) -> SummaryStatistics:
        return self._original.summary


def draw_resamples(original: LikelihoodData, resample_count: int, seed: int) -> Iterator[ResampleBatch]:
    """Draw claims with replacement, each with its deductible and exposure. Row order does not affect the result."""
    rows, rng = original.observations, np.random.default_rng(seed)
    distinct = WeightedPoints.from_rows(rows.weights, rows.lower, rows.upper, rows.deductible, rows.exposure)
    lower, upper, deductible, exposure = distinct.columns
    row_count = len(distinct)
    # Drawing indices is several times faster than a multinomial draw, unless the rows have large weights.
    claim_rows = np.repeat(np.arange(row_count), distinct.weights.astype(int)) if rows.n <= 4 * row_count else None
    max_batch_size = int(np.clip(_MAX_BATCH_WEIGHTS // row_count, 1, _MAX_BATCH_SIZE))
    for start in range(0, resample_count, max_batch_size):
        batch_size = min(max_batch_size, resample_count - start)
        if claim_rows is None:
            weights = rng.multinomial(rows.n, distinct.weights / rows.n, batch_size).astype(float)
        else:
            weights = np.empty((batch_size, row_count))
            for index, claims in enumerate(rng.integers(rows.n, size=(batch_size, rows.n))):
                weights[index] = np.bincount(claim_rows[claims], minlength=row_count)
        yield ResampleBatch(type(rows)(lower, upper, weights, deductible, exposure, rows.n), original)
