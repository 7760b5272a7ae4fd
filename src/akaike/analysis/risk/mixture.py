"""Risk measures of a reported claim under a mixture of distributions. A single model is a mixture of one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from akaike.analysis.risk.policy_limits import LimitProfile
from akaike.analysis.risk.quadrature import integrate_survival_function
from akaike.analysis.risk.tail_index import ASYMPTOTIC_LOSS, has_infinite_mean
from akaike.arrays import BoolArray, FloatArray, IndexArray
from akaike.datasets.analysis_options import RiskMeasure
from akaike.datasets.observations import Observations
from akaike.distributions.base import Distribution, bisect_predicate
from akaike.fitting.univariate.likelihood import LikelihoodData

MAX_NEGLIGIBLE_WEIGHT = 0.01


@dataclass(frozen=True)
class Precision:
    bin_count: int
    """The number of bins to which a long list of deductibles is compressed."""
    tolerance: float
    """The relative difference allowed between the two quadrature rules; the finer rule's error is much smaller."""
    quantile_bit_count: int


FULL_PRECISION = Precision(bin_count=400, tolerance=1e-10, quantile_bit_count=63)
BOOTSTRAP_PRECISION = Precision(bin_count=12, tolerance=1e-4, quantile_bit_count=35)


@dataclass(frozen=True, eq=False)
class Portfolio:
    """The deductibles of the reported claims, in ascending order, and the proportion of claims with each."""

    deductibles: FloatArray
    proportions: FloatArray
    ground_up_proportion: float
    typical_loss: float
    precision: Precision
    limited_claims: Observations | None
    """The claims whose policy limits apply to the cost of a layer; None ignores limits."""

    @classmethod
    def from_likelihood_data(
        cls,
        data: LikelihoodData,
        precision: Precision = FULL_PRECISION,
        ground_up: bool = False,
        apply_limits: bool = True,
    ) -> Self:
        typical_loss, n = float(np.exp(data.summary.log_mean)), data.observations.n
        claims = data.observations if apply_limits else None
        if ground_up:
            return cls(np.empty(0), np.empty(0), 1.0, typical_loss, precision, claims)
        compressed = data.deductibles.compress_bins(precision.bin_count)
        zero_deductible_count = n - data.deductibles.weights.sum()
        return cls(
            compressed.columns[0], compressed.weights / n, zero_deductible_count / n, typical_loss, precision, claims
        )

    @cached_property
    def tail_proportions(self) -> FloatArray:
        """Element i is the proportion of claims whose deductible is at index i or above."""
        return np.append(np.cumsum(self.proportions[::-1])[::-1], 0)


@dataclass(frozen=True, eq=False)
class MixtureComponent:
    distribution: Distribution
    """Its parameters have one row per mixture that contains it."""
    mixture_indices: IndexArray
    """The indices of those mixtures."""
    weights: FloatArray

    @cached_property
    def is_mean_infinite(self) -> BoolArray:
        return np.broadcast_to(has_infinite_mean(self.distribution), self.mixture_indices.shape)

    def select_rows(self, mask: BoolArray) -> Self:
        """Keep the mixtures at which `mask`, of the same shape as `weights`, is true."""
        rows = np.flatnonzero(mask)
        return type(self)(self.distribution.select_indices(rows), self.mixture_indices[rows], self.weights[rows])


@dataclass(frozen=True, eq=False)
class MixtureBatch:
    """A batch of mixtures, such as one per resample."""

    components: Sequence[MixtureComponent]
    mixture_count: int
    portfolio: Portfolio

    @classmethod
    def from_distributions(
        cls, distributions: Sequence[Distribution], weights: Sequence[float], portfolio: Portfolio
    ) -> Self:
        pairs = zip(distributions, weights, strict=True)
        components = [
            MixtureComponent(distribution, np.zeros(1, int), np.array([weight])) for distribution, weight in pairs
        ]
        return cls(components, 1, portfolio)

    def compute_single_measures(self, measures: Sequence[RiskMeasure]) -> dict[RiskMeasure, float]:
        return dict(zip(measures, self.compute_measures(measures)[0].tolist(), strict=True))

    @np.errstate(all="ignore")
    def compute_measures(self, measures: Sequence[RiskMeasure]) -> FloatArray:
        """Return `measures` with shape (mixture, measure)."""
        levels = list(dict.fromkeys(measure.level for measure in measures if measure.level))
        quantiles = dict(zip(levels, self._compute_quantiles(np.array(levels)).T, strict=True))
        values = np.zeros((self.mixture_count, len(measures)))
        starts, ends = np.zeros_like(values), np.zeros_like(values)
        for index, measure in enumerate(measures):
            if measure.layer:
                starts[:, index], ends[:, index] = measure.layer.attachment, measure.layer.exhaustion_point
            elif measure.is_unbounded:
                starts[:, index], ends[:, index] = quantiles[measure.level] if measure.level else 0, np.inf
        integrals = self._integrate_survival(starts.clip(0, ASYMPTOTIC_LOSS), ends)
        for index, measure in enumerate(measures):
            if measure.level:
                var = quantiles[measure.level]
                lower_moment = self._compute_lower_partial_moment(np.minimum(var, 0))
                excess = integrals[:, index] + np.maximum(-var, 0) + lower_moment - self._negative_part_mean
                values[:, index] = var if measure.kind == "var" else var + excess / (1 - measure.level)
            else:
                values[:, index] = integrals[:, index] - (0 if measure.layer else self._negative_part_mean)
        # A weight that underflowed to 0 is still positive.
        is_infinite = self._sum_components([component.is_mean_infinite for component in self.components]) > 0
        values[np.outer(is_infinite, [measure.is_unbounded for measure in measures])] = np.inf
        claims, is_ground_up = self.portfolio.limited_claims, not len(self.portfolio.deductibles)
        for index, layer in enumerate(measure.layer for measure in measures):
            if claims and layer and (profile := LimitProfile.from_observations(claims, layer, is_ground_up)):
                values[:, index] = self._compute_limited_cost(profile)
        return values

    def _compute_limited_cost(self, profile: LimitProfile) -> FloatArray:
        scale, tolerance, terms = self.portfolio.typical_loss, self.portfolio.precision.tolerance, []
        for component in self.components:
            costs = profile.compute_cost(component.distribution, len(component.weights), scale, tolerance)
            terms.append(np.where(np.isinf(costs), np.inf, component.weights * costs))
        return self._sum_components(terms)

    @np.errstate(all="ignore")
    def drop_negligible_components(self) -> Self | None:
        """Drop the infinite-mean components wherever their total weight is negligible; None if there are none."""
        infinite_weight = self._sum_components([part.weights * part.is_mean_infinite for part in self.components])
        components, has_dropped = [], False
        for component in self.components:
            weight = infinite_weight[component.mixture_indices]
            is_negligible = weight < MAX_NEGLIGIBLE_WEIGHT
            is_kept = ~(component.is_mean_infinite & is_negligible)
            has_dropped |= not is_kept.all()
            if is_kept.any():
                rescaled = replace(component, weights=component.weights / (1 - weight * is_negligible))
                components.append(rescaled.select_rows(is_kept))
        return replace(self, components=components) if has_dropped else None

    def _sum_components(self, terms: Sequence[FloatArray | BoolArray]) -> FloatArray:
        """Sum `terms`, one per component, by mixture."""
        total = np.zeros((self.mixture_count, *terms[0].shape[1:]))
        for component, term in zip(self.components, terms, strict=True):
            total[component.mixture_indices] += term
        return total

    @cached_property
    def _log_factors(self) -> list[FloatArray]:
        """For each component, log weight plus the cumulative log Σ proportion / S(deductible) over the deductibles."""
        portfolio, deductibles, factors = self.portfolio, self.portfolio.deductibles, []
        for component in self.components:
            terms = np.full((len(component.weights), len(deductibles) + 1), np.log(portfolio.ground_up_proportion))
            terms[:, 1:] = np.log(portfolio.proportions) - component.distribution.compute_log_survival(deductibles)
            factors.append(np.logaddexp.accumulate(terms, axis=1) + np.log(component.weights)[:, None])
        return factors

    def _compute_survival_terms(self, x: FloatArray) -> tuple[FloatArray, list[FloatArray]]:
        """Return the terms of P(claim > x): the proportion with a deductible above x, and each component's term."""
        positions = np.searchsorted(self.portfolio.deductibles, x, side="right")
        return self.portfolio.tail_proportions[positions], [
            np.exp(
                component.distribution.compute_log_survival(x[component.mixture_indices])
                + np.take_along_axis(factors, positions[component.mixture_indices], 1)
            )
            for component, factors in zip(self.components, self._log_factors, strict=True)
        ]

    def _compute_survival(self, x: FloatArray) -> FloatArray:
        truncated_fraction, terms = self._compute_survival_terms(x)
        return truncated_fraction + self._sum_components(terms)

    def _compute_quantiles(self, levels: FloatArray) -> FloatArray:
        shape = (self.mixture_count, len(levels))
        if not len(levels):
            return np.empty(shape)
        sign = np.where(self._compute_survival(np.zeros(shape)) < 1 - levels - 1e-12, -1, 1)

        def is_below_quantile(x: FloatArray) -> BoolArray:
            survival = self._compute_survival((sign * x).reshape(self.mixture_count, -1)).reshape(x.shape)
            return np.asarray(sign * (survival - (1 - levels)) > 0)

        # For a single mixture, 127 trial values per call cost little more than one.
        stride = 7 if self.mixture_count == 1 else 1
        return sign * bisect_predicate(is_below_quantile, shape, self.portfolio.precision.quantile_bit_count, stride)

    def _integrate_survival(self, starts: FloatArray, ends: FloatArray) -> FloatArray:
        """Return ∫ P(claim > x) dx from `starts` to `ends`, split at every bound and deductible into smooth pieces."""
        typical_loss, tolerance = self.portfolio.typical_loss, self.portfolio.precision.tolerance
        breakpoints = np.sort(
            np.hstack([starts, ends, np.tile(self.portfolio.deductibles, (self.mixture_count, 1))]), axis=1
        )
        lower, upper = breakpoints[:, :-1], breakpoints[:, 1:]
        interval_masks = [
            (lower >= starts[:, [index]]) & (upper <= ends[:, [index]]) & (lower < upper)
            for index in range(starts.shape[1])
        ]
        truncated_fraction, terms = self._compute_survival_terms(lower)
        for component, term in zip(self.components, terms, strict=True):
            is_required = np.any(interval_masks, axis=0)[component.mixture_indices] & (term > 0)
            if len(rows := np.nonzero(is_required)[0]):
                bounds = lower[component.mixture_indices][is_required], upper[component.mixture_indices][is_required]
                term[is_required] *= integrate_survival_function(
                    component.distribution, rows, *bounds, typical_loss, tolerance
                )
        pieces = np.where(truncated_fraction > 0, truncated_fraction * (upper - lower), 0) + self._sum_components(terms)
        return np.column_stack([np.where(mask, pieces, 0).sum(axis=1) for mask in interval_masks])

    def _compute_lower_partial_moment(self, x: FloatArray) -> FloatArray:
        """Return E max(x - claim, 0) for x <= 0."""
        terms = [
            component.weights
            * component.distribution.compute_lower_partial_moment(x[component.mixture_indices, None])[:, 0]
            for component in self.components
        ]
        return self.portfolio.ground_up_proportion * self._sum_components(terms)

    @cached_property
    def _negative_part_mean(self) -> FloatArray:
        return self._compute_lower_partial_moment(np.zeros(self.mixture_count))
