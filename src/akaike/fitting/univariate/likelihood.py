"""The log-likelihood of a batch of samples: one definition for every family."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from akaike.arrays import BoolArray, FloatArray, IndexArray
from akaike.datasets.observations import FrequencyData, Observations, SeverityData
from akaike.distributions.base import Distribution
from akaike.distributions.parameterization import Parameterization, SummaryStatistics
from akaike.numerics.special import FloatOrArray
from akaike.numerics.weighted_points import WeightedPoints

BLOCK_SIZE = 1 << 14
"""The number of values computed per numpy call: small enough for the processor's cache."""
_MAX_LOWER_BOUNDS = 20
_COMPRESSED_BIN_COUNT = 1000


@dataclass(frozen=True)
class Likelihood:
    """A sum of terms, each a function of a distribution and the columns of its weighted points."""

    terms: tuple[tuple[Callable[..., FloatArray], WeightedPoints], ...]

    def compute_logliks(
        self, distribution: Distribution, indices: IndexArray, trial_count: int = 1
    ) -> tuple[FloatArray, FloatArray]:
        """Return log-likelihoods and magnitudes of shape (len(indices), trial_count).

        The parameters of `distribution` are scalars or have that shape plus a last axis of length 1. Row i applies to
        the sample `indices[i]`. A magnitude is the sum of the absolute terms, and scales the rounding error.
        """
        logliks, magnitudes = np.zeros((2, len(indices), trial_count))
        row_step = max(1, 2 * BLOCK_SIZE // (len(self) * trial_count))
        point_step = max(256, BLOCK_SIZE // (min(row_step, len(indices)) * trial_count))
        for first_row in range(0, len(indices), row_step):
            rows = slice(first_row, first_row + row_step)
            selected = distribution.select_indices(rows) if row_step < len(indices) else distribution
            for formula, points in self.terms:
                for first_point in range(0, len(points), point_step):
                    block = slice(first_point, first_point + point_step)
                    weights, *columns = (
                        array[indices[rows], None, block] if array.ndim > 1 else array[block]
                        for array in (points.weights, *points.columns)
                    )
                    values = formula(selected, *columns) * weights
                    sums = values.sum(axis=-1)
                    if weights.ndim > 1 and np.isnan(sums).any():  # A point of weight 0 may be outside the support.
                        values = np.where(weights > 0, values, 0)
                        sums = values.sum(axis=-1)
                    logliks[rows] += sums
                    magnitudes[rows] += np.abs(values).sum(axis=-1)
        return np.where(np.isfinite(logliks), logliks, -np.inf), magnitudes

    def __len__(self) -> int:
        return sum(len(points) for _, points in self.terms)


class SampleBatch(ABC):
    """The input of `maximize_likelihood`: `sample_count` samples of `n` observations each."""

    approximation_tolerance: ClassVar[float]
    """An approximation may err by this times √n, which moves a maximum by about this many standard errors."""
    min_accepted_level: ClassVar[int] = 0
    """Coarser approximations only supply start points."""

    def __init__(self, likelihood: Likelihood, sample_count: int, n: int) -> None:
        self.likelihood, self.sample_count, self.n = likelihood, sample_count, n
        self._approximations: dict[int, Likelihood] = {}

    @cached_property
    def summary(self) -> SummaryStatistics:
        return self._compute_summary()

    def approximate_likelihood(self, level: int) -> Likelihood:
        """Return the likelihood on fewer points. Accuracy increases with `level`, up to the full length."""
        if level not in self._approximations:
            terms = tuple((formula, self._compress_points(points, level)) for formula, points in self.likelihood.terms)
            self._approximations[level] = Likelihood(terms)
        return self._approximations[level]

    def group_samples(
        self, space: Parameterization, indices: Sequence[int]
    ) -> Iterator[tuple[Parameterization, Sequence[int]]]:
        """Partition `indices` into groups that share one version of `space`."""
        yield space, indices

    @abstractmethod
    def _compress_points(self, points: WeightedPoints, level: int) -> WeightedPoints: ...

    @abstractmethod
    def _compute_summary(self) -> SummaryStatistics: ...


class LikelihoodData(SampleBatch):
    """Observations split by type of likelihood term, shared by every fit. With 1-D weights, a batch of one."""

    approximation_tolerance = 1e-6
    min_accepted_level = 1

    def __init__(self, observations: Observations) -> None:
        self.observations = rows = observations
        is_exact, is_censored, is_band = _classify_rows(rows)
        exposure = (rows.exposure,) if isinstance(rows, FrequencyData) else ()

        def aggregate_rows(mask: BoolArray, *columns: FloatArray) -> WeightedPoints:
            weights = rows.weights.compress(mask, axis=-1)
            return WeightedPoints.from_rows(weights, *(column[mask] for column in (*columns, *exposure)))

        self.exact = aggregate_rows(is_exact, rows.lower)
        self.censored = aggregate_rows(is_censored, rows.lower)
        self.bands = aggregate_rows(is_band, rows.lower, rows.upper)
        self.deductibles = aggregate_rows(rows.deductible > 0, rows.deductible)
        terms = (
            (_compute_exact_term, self.exact),
            (_compute_censored_term, self.censored),
            (_compute_band_term, self.bands),
            (_compute_truncation_term, self.deductibles),
        )
        super().__init__(Likelihood(terms), len(np.atleast_2d(rows.weights)), rows.n)

    @property
    def distinct_count(self) -> int:
        """The number of distinct losses, bands or counts."""
        return len(self.exact) + len(self.censored) + len(self.bands)

    @cached_property
    def compressed_observations(self) -> Observations:
        """For large data, far fewer rows, over which any smooth function has nearly the same weighted sum."""
        rows = self.observations
        if len(rows.weights) <= BLOCK_SIZE:
            return rows
        if isinstance(rows, FrequencyData):
            points = WeightedPoints.from_rows(rows.weights, rows.lower, rows.upper, rows.exposure)
            points = points.compress_bins(_COMPRESSED_BIN_COUNT)
            lower, upper, exposure = points.columns
            return FrequencyData(lower, upper, points.weights, np.zeros(len(points)), exposure, rows.n)
        is_exact, columns = rows.lower == rows.upper, (rows.weights, rows.deductible, rows.lower, rows.upper)
        exact = WeightedPoints.from_rows(*(column[is_exact] for column in columns[:3]))
        exact = exact.compress_bins(_COMPRESSED_BIN_COUNT)
        other = WeightedPoints.from_rows(*(column[~is_exact] for column in columns))
        pairs = zip((*exact.columns, exact.columns[-1], exact.weights), (*other.columns, other.weights), strict=True)
        deductible, lower, upper, weights = map(np.concatenate, pairs)
        return SeverityData(lower, upper, weights, deductible, np.ones(len(weights)), rows.n)

    def _compress_points(self, points: WeightedPoints, level: int) -> WeightedPoints:
        return points.compress_bins(40 * 10**level)

    def _compute_summary(self) -> SummaryStatistics:
        exact, censored, bands, _ = (points for _, points in self.approximate_likelihood(0).terms)
        weights = np.concatenate([exact.weights, censored.weights, bands.weights])
        midpoints = bands.columns[0] / 2 + bands.columns[1] / 2
        if isinstance(self.observations, FrequencyData):
            counts = np.concatenate([exact.columns[0], censored.columns[0] + 1, midpoints + 0.5])
            exposures = np.concatenate([points.columns[-1] for points in (exact, censored, bands)])
            positive_mean = np.average(counts, weights=weights * (counts > 0))
            mean = float(weights @ counts / (weights @ exposures))
            return SummaryStatistics(mean, zero_overlap=np.exp(min(1 - positive_mean, 0)))
        # The claims in a band from 0 may all lie near its upper bound, as censored claims may near their lower bound.
        midpoints = np.where(bands.columns[0] > 0, midpoints, bands.columns[1])
        amounts = np.concatenate([exact.columns[0], censored.columns[0], midpoints])
        scale = amounts.max()
        mean, sd = _compute_mean_and_sd(amounts / scale, weights)
        log_mean, log_sd = _compute_mean_and_sd(np.log(amounts), weights)
        min_deductible = float(self.observations.deductible.min())
        summary = SummaryStatistics(mean * scale, (sd or mean) * scale, log_mean, log_sd or 1.0, min_deductible)
        minima = (points.columns[-1].min(initial=np.inf) for points in (self.exact, self.bands))
        return self._add_threshold_bounds(summary, *minima)

    def _add_threshold_bounds(self, summary: SummaryStatistics, min_loss: float, min_upper: float) -> SummaryStatistics:
        """Bound the support's threshold by the smallest exact loss and the smallest upper bound of a band."""
        threshold = float(min(min_loss, min_upper))
        bounds = np.union1d(self.bands.columns[0], self.censored.columns[0]) if len(self.bands) else np.empty(0)
        return replace(
            summary,
            max_threshold=threshold,
            is_max_threshold_observed=bool(threshold == min_loss),
            lower_bounds=tuple(bounds[bounds < threshold][-_MAX_LOWER_BOUNDS:].tolist()),
        )


def compute_row_logliks(distribution: Distribution, rows: Observations) -> FloatArray:
    """Return the unweighted log-likelihood of each of `rows`, along the last axis."""
    is_exact, is_censored, is_band = _classify_rows(rows)
    logliks = np.zeros(np.shape(distribution.compute_log_survival(np.ones(1)))[:-1] + rows.lower.shape)
    for formula, mask, columns in (
        (_compute_exact_term, is_exact, (rows.lower,)),
        (_compute_censored_term, is_censored, (rows.lower,)),
        (_compute_band_term, is_band, (rows.lower, rows.upper)),
    ):
        logliks[..., mask] = formula(distribution, *(column[mask] for column in (*columns, rows.exposure)))
    is_truncated = rows.deductible > 0
    logliks[..., is_truncated] += _compute_truncation_term(distribution, rows.deductible[is_truncated])
    return logliks


def _classify_rows(rows: Observations) -> tuple[BoolArray, BoolArray, BoolArray]:
    """Return masks of the exact, right-censored and interval-censored (band) rows."""
    is_exact, is_censored = rows.lower == rows.upper, rows.upper == np.inf
    return is_exact, is_censored, ~(is_exact | is_censored)


def _compute_exact_term(distribution: Distribution, x: FloatArray, exposure: FloatOrArray = 1.0) -> FloatArray:
    return distribution.apply_exposure(exposure).compute_log_density(x)


def _compute_censored_term(distribution: Distribution, lower: FloatArray, exposure: FloatOrArray = 1.0) -> FloatArray:
    return distribution.apply_exposure(exposure).compute_log_survival(lower)


def _compute_band_term(
    distribution: Distribution, lower: FloatArray, upper: FloatArray, exposure: FloatOrArray = 1.0
) -> FloatArray:
    return distribution.apply_exposure(exposure).compute_log_interval_probability(lower, upper)


def _compute_truncation_term(distribution: Distribution, deductible: FloatArray) -> FloatArray:
    return -distribution.compute_log_survival(deductible)


def _compute_mean_and_sd(values: FloatArray, weights: FloatArray) -> tuple[float, float]:
    mean = np.average(values, weights=weights)
    return float(mean), float(np.sqrt(np.average((values - mean) ** 2, weights=weights)) if np.ptp(values) else 0)
