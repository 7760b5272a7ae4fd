"""Fits the annual number of losses per unit of exposure, allowing for each year's threshold."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from akaike.analysis.aggregate.compound import CountMixture
from akaike.arrays import FloatArray
from akaike.core.weights import compute_weights
from akaike.datasets.treaty import COUNT_FAMILIES, AnnualCounts
from akaike.distributions.base import Distribution
from akaike.distributions.families.negative_binomial import NegativeBinomial
from akaike.distributions.families.poisson import Poisson
from akaike.distributions.parameterization import SummaryStatistics
from akaike.fitting.univariate.likelihood import Likelihood, SampleBatch
from akaike.fitting.univariate.maximization import maximize_likelihood, stack_distributions
from akaike.numerics.weighted_points import WeightedPoints


@dataclass(frozen=True, eq=False)
class CountEstimates:
    """Poisson and negative binomial fits to a batch of samples. Arrays have shape (2, sample), in that order."""

    logliks: FloatArray
    """NaN for a family that was not requested."""
    rates: FloatArray
    """Per unit of exposure."""
    sizes: FloatArray
    """Infinite for the Poisson, and where the negative binomial collapses to it."""
    weights: FloatArray
    """Akaike weights among the requested families. A collapsed negative binomial counts as the Poisson."""

    def select_sample(self, index: int) -> CountEstimates:
        return CountEstimates(*(array[:, [index]] for array in (self.logliks, self.rates, self.sizes, self.weights)))

    def build_annual_counts(self, exposure: float) -> CountMixture:
        """Return the distribution of the count in a year with `exposure`."""
        means, is_poisson = exposure * self.rates[:, :, None], np.isinf(self.sizes[1])
        overdispersed_weights = np.where(is_poisson, 0, self.weights[1])
        negative_binomial = NegativeBinomial(means[1], np.where(is_poisson, 1, self.sizes[1])[:, None])
        return [(Poisson(means[0]), 1 - overdispersed_weights), (negative_binomial, overdispersed_weights)]


@dataclass(frozen=True)
class CountModel:
    name: str
    loglik: float
    k: int
    aic: float
    weight: float
    rate: float
    """The expected number of losses above the lowest threshold, per unit of exposure."""
    size: float | None
    """None for the Poisson, and for a negative binomial that collapses to it."""


@dataclass(frozen=True, eq=False)
class CountFit:
    """The count models under one severity model."""

    estimates: CountEstimates
    """Of one sample."""
    relative_survival: FloatArray
    """For each year, S(its threshold) / S(lowest threshold)."""

    @property
    def rate(self) -> float:
        """The weighted average of the models' rates."""
        return float((self.estimates.weights * self.estimates.rates).sum())

    @property
    def models(self) -> tuple[CountModel, ...]:
        """The families that were fitted, in ascending order of AIC."""
        estimates = self.estimates
        rows = np.hstack([estimates.logliks, estimates.weights, estimates.rates, estimates.sizes]).tolist()
        models = (
            CountModel(name, loglik, k, 2 * k - 2 * loglik, weight, rate, size if size < np.inf else None)
            for k, (name, (loglik, weight, rate, size)) in enumerate(zip(COUNT_FAMILIES, rows, strict=True), start=1)
            if not np.isnan(loglik)
        )
        return tuple(sorted(models, key=lambda model: model.aic))

    def draw_counts(self, rng: np.random.Generator, exposures: FloatArray, sample_count: int) -> FloatArray:
        """Return annual counts of shape (sample, year). Each sample's family is drawn by its weight."""
        families = (rng.uniform(size=sample_count) < self.estimates.weights[1, 0]).astype(int)
        means = self.estimates.rates[families] * exposures * self.relative_survival
        sizes = np.minimum(self.estimates.sizes[families], 1e15)
        return np.asarray(rng.poisson(means * rng.gamma(sizes, 1 / sizes, means.shape)), dtype=float)


class _CountBatch(SampleBatch):
    """Annual counts of shape (sample, year), with exposures scaled so that every sample's Poisson rate is 1."""

    approximation_tolerance = 0.0

    def __init__(self, counts: FloatArray, expected_counts: FloatArray) -> None:
        points = WeightedPoints((counts, expected_counts), np.ones(counts.shape))
        super().__init__(Likelihood(((_compute_count_term, points),)), *counts.shape)

    def _compress_points(self, points: WeightedPoints, level: int) -> WeightedPoints:
        return points

    def _compute_summary(self) -> SummaryStatistics:
        return SummaryStatistics(mean=1.0)


def _compute_count_term(distribution: Distribution, counts: FloatArray, exposures: FloatArray) -> FloatArray:
    return distribution.apply_exposure(exposures).compute_log_density(counts)


def extend_support(distribution: Distribution, min_deductible: float, threshold: float) -> Distribution:
    """Continue down to `threshold` a fit that starts at `min_deductible`, the lowest threshold among the losses.

    A year with no loss may have a lower one. Conditional on any higher threshold, the distribution is unchanged.
    """
    if 0 < threshold < min_deductible and np.all(vars(distribution).get("threshold") == min_deductible):
        return type(distribution)(**vars(distribution) | {"threshold": threshold})
    return distribution


@np.errstate(all="ignore")
def compute_relative_survival(distribution: Distribution, years: AnnualCounts) -> FloatArray:
    """Return S(year's threshold) / S(lowest threshold), with shape (parameter row, year)."""
    thresholds = np.where(years.thresholds > 0, years.thresholds, -np.inf)
    log_survival = np.atleast_2d(distribution.compute_log_survival(thresholds))
    return np.exp(log_survival - log_survival[:, [thresholds.argmin()]])


@np.errstate(all="ignore")
def fit_counts(counts: FloatArray, exposures: FloatArray, families: Sequence[str]) -> CountEstimates:
    """Fit `counts` of shape (sample, year), whose means are a rate times `exposures` of the same shape."""
    exposures = np.maximum(exposures, 1e-200 * exposures.max(axis=1, keepdims=True))
    rates = np.tile(counts.sum(axis=1) / exposures.sum(axis=1), (2, 1))
    batch = _CountBatch(counts, rates[0, :, None] * exposures)
    logliks = np.tile(batch.likelihood.compute_logliks(Poisson(1.0), np.arange(len(counts)))[0][:, 0], (2, 1))
    sizes = np.full(rates.shape, np.inf)
    if NegativeBinomial.name in families:
        maxima = maximize_likelihood(NegativeBinomial.build_parameterization(batch.summary), batch)
        interior = {index: fit for index, fit in maxima.items() if not (fit.is_at_boundary or fit.failure_reason)}
        for distribution, indices in stack_distributions(interior):
            rates[1, indices] *= vars(distribution)["mean"][:, 0]
            sizes[1, indices] = vars(distribution)["size"][:, 0]
            logliks[1, indices] = [interior[index].loglik for index in indices]
    logliks[[name not in families for name in COUNT_FAMILIES]] = np.nan
    scores = 2 * np.array([[1], [2]]) - 2 * logliks
    if Poisson.name in families:
        scores[1, np.isinf(sizes[1])] = np.nan
    return CountEstimates(logliks, rates, sizes, np.nan_to_num(compute_weights(scores, axis=0)))
