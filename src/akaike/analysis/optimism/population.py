"""The true distribution as points and probabilities, for sampling and for expectations."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
from scipy import special

from akaike.analysis.optimism.experiment import Experiment
from akaike.arrays import FloatArray
from akaike.datasets.observations import FrequencyData, Observations, SeverityData
from akaike.distributions.base import Distribution
from akaike.distributions.families.base import CountFamily, DistributionFamily
from akaike.errors import DomainError

_MAX_LOG_OFFSET = 450
_MIN_PROBABILITY = 1e-250
"""At these limits a convergent expectation has converged, and none of its terms overflows."""
_MAX_ENDPOINT_FRACTION = 1e-4
"""The largest fraction of a convergent expectation that its two outermost points may contribute."""
_NEGLIGIBLE_PROBABILITY = 1e-12
_MAX_LOG_ODDS = 32


@dataclass(frozen=True, eq=False)
class Population:
    data_type: type[Observations]
    points: FloatArray
    probabilities: FloatArray
    """For a continuous distribution, quadrature weights."""
    quantile_function: Callable[[FloatArray], FloatArray]
    """The quantile function, of the log-odds of the probability."""

    def draw_samples(self, rng: np.random.Generator, sample_count: int, n: int) -> FloatArray:
        """Return an array of shape (sample_count, n), each row in ascending order."""
        return self.quantile_function(np.sort(rng.logistic(size=(sample_count, n))))

    @np.errstate(all="ignore")
    def compute_expectation(self, values: FloatArray) -> FloatArray:
        """Return the expectation of `values`, whose last axis matches `points`; infinite if it diverges."""
        terms = values * self.probabilities
        total = terms.sum(axis=-1)
        if self.data_type is FrequencyData:
            return np.asarray(total)
        endpoints = terms[..., 0] + terms[..., -1]
        return np.where(
            np.abs(endpoints) > _MAX_ENDPOINT_FRACTION * np.abs(terms).sum(axis=-1), endpoints * np.inf, total
        )

    def compute_expected_loglik(self, distribution: Distribution) -> FloatArray:
        """Return E log f(X) for one observation, for each row of the parameters of `distribution`."""
        return self.compute_expectation(distribution.compute_log_density(self.points))

    def build_expected_sample(self, n: int, min_probability: float = 0.0) -> Observations:
        """Return a sample of size `n` in which each point has its expected, fractional, frequency."""
        mask = self.probabilities >= min_probability
        points = self.points[mask]
        return self.data_type(
            points, points, n * self.probabilities[mask], np.zeros_like(points), np.ones_like(points), n
        )


@np.errstate(all="ignore")
def build_population(experiment: Experiment) -> Population:
    truth = experiment.truth
    population = (
        _discretize_frequency(truth)
        if isinstance(truth, CountFamily)
        else _discretize_severity(_ensure_positive_support(experiment))
    )
    if population is None:
        raise DomainError(
            f"the {experiment.design.truth_description} is too spread out or too concentrated to simulate",
            "Choose less extreme parameters",
            field="params",
        )
    return population


def _ensure_positive_support(experiment: Experiment) -> DistributionFamily:
    truth = experiment.truth
    if not truth.allows_negative:
        return truth
    names = [family.name for family in experiment.families if not family.allows_negative]
    if not names:
        # The optimism of a normal fit is invariant to the location.
        return cast(DistributionFamily, replace(cast(Any, truth), mean=40 * experiment.params["sd"]))
    if (probability := np.exp(truth.compute_log_cdf(0.0))) > _NEGLIGIBLE_PROBABILITY:
        raise DomainError(
            f'a loss is negative with chance {probability:.2g}, and "{names[0]}" cannot be fitted to such losses',
            "Make the mean over 7.1 times the sd, or choose another truth",
            field="params",
        )
    return truth


def _discretize_severity(truth: DistributionFamily) -> Population | None:
    """Discretize `truth` by the trapezoidal rule on a sinh-spaced grid of log losses around the median."""
    lower_quartile, median, upper_quartile = np.log(truth.compute_quantile([0.25, 0.5, 0.75]))
    half_iqr = (upper_quartile - lower_quartile) / 2
    # For a normal, the negligible probability of a loss near or below 0 is omitted.
    min_probability = _NEGLIGIBLE_PROBABILITY if truth.allows_negative else _MIN_PROBABILITY

    def build_grid(spacing: float) -> tuple[FloatArray, FloatArray]:
        t = np.arange(-12, 12, spacing)
        offsets = half_iqr * np.sinh(t)
        points = np.exp(median + offsets)
        probabilities = np.exp(truth.compute_log_density(points) + median + offsets) * half_iqr * np.cosh(t) * spacing
        mask = (np.abs(offsets) < _MAX_LOG_OFFSET) & (points > 1e-300) & (points < 1e300)
        mask &= probabilities > min_probability
        return points[mask], probabilities[mask]

    rules = (build_grid(0.08 / 2**depth) for depth in range(4))
    if not (rule := next((candidate for candidate in rules if abs(candidate[1].sum() - 1) < 1e-9), None)):
        return None
    fine_points = build_grid(1e-3)[0]
    log_odds, logs = truth.compute_log_cdf(fine_points) - truth.compute_log_survival(fine_points), np.log(fine_points)
    table = log_odds[np.isfinite(log_odds)], logs[np.isfinite(log_odds)]
    return Population(SeverityData, *rule, lambda variates: np.exp(np.interp(variates, *table)))


def _discretize_frequency(truth: DistributionFamily) -> Population | None:
    """Discretize `truth` with one point per count, or with narrow bins where the range spans thousands."""
    endpoints = truth.compute_quantile(special.expit(np.linspace(-_MAX_LOG_ODDS, _MAX_LOG_ODDS, 4001)))
    if not endpoints[0] < endpoints[-1] < 1e12:
        return None
    endpoints = np.union1d(endpoints, np.linspace(endpoints[0], endpoints[-1], 1001).round())
    cdf, first_indices = np.unique(
        np.append(-np.expm1(truth.compute_log_survival(endpoints[:-1])), 1.0), return_index=True
    )
    probabilities = np.diff(cdf, prepend=0.0)
    medians = np.minimum(truth.compute_quantile(cdf - probabilities / 2), endpoints[first_indices])
    log_odds = special.logit(cdf)
    return Population(
        FrequencyData, medians, probabilities, lambda variates: medians[np.searchsorted(log_odds, variates)]
    )
