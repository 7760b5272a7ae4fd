"""Experience rating: the price of each layer, its burning cost, and its sensitivity to trend and threshold."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from akaike.analysis.aggregate.analysis import AnnualLossAnalysis
from akaike.analysis.base import Analysis
from akaike.analysis.distribution_fit import build_candidates
from akaike.arrays import BoolArray, FloatArray
from akaike.core.caveats import Caveat
from akaike.core.criteria import get_criterion
from akaike.core.ranking import RankedModel, Ranking, rank_fits
from akaike.datasets.analysis_options import AnalysisOptions, Layer
from akaike.datasets.experience import MAX_EXPECTED_COUNT_OF_EMPTY_YEAR, AdjustedExperience, ExperienceData
from akaike.errors import AkaikeError
from akaike.fitting.univariate.fit import fit_families, get_fit
from akaike.formatting import format_list, quote_text

TREND_SHIFT = 0.02
_THRESHOLD_QUANTILES = (0.25, 0.5)
_MIN_SENSITIVITY_LOSSES = 15


@dataclass(frozen=True, eq=False)
class BurningCost:
    """One layer's trended experience before aggregate terms. Each array has one element per year."""

    inner_counts: FloatArray
    """The number of losses that end inside the layer, below their policy limit; 0 if there is only one."""
    inner_totals: FloatArray
    """The sum of those losses, at their original price level."""
    other_payments: FloatArray
    """The layer's payments on all other losses."""
    layer_losses: FloatArray
    """The layer's total payments, times the count development factor."""
    is_complete: BoolArray
    """The year's trended threshold is at or below the attachment, so every loss to the layer is reported."""
    annual_cost: float
    """The complete years' losses per unit of exposure, times the exposure of the pricing year."""


@dataclass(frozen=True)
class Scenario:
    """The mixture's expected annual loss to each layer after one change of assumption; None if it cannot be priced."""

    trend_shift: float
    min_threshold: float
    loss_count: int
    means: list[float] | None


@dataclass(frozen=True, eq=False)
class PricingAnalysis(Analysis):
    ranking: Ranking
    data: ExperienceData
    adjusted: AdjustedExperience
    original_annual: AnnualLossAnalysis
    """With the bootstrap replicates."""

    @cached_property
    def annual(self) -> AnnualLossAnalysis:
        """Keyed by the model names of `ranking`, which a report replaces with labels."""
        original = self.original_annual
        return original if original.ranking is self.ranking else replace(original, ranking=self.ranking)

    @property
    def layers(self) -> list[Layer]:
        return [treaty.layer for treaty in self.data.options.treaties]

    @property
    def models(self) -> tuple[RankedModel, ...]:
        return self.ranking.distinct.models

    @cached_property
    def capped_losses(self) -> FloatArray:
        """The trended losses, each capped at its policy limit, which is not trended."""
        limits = self.data.options.policy_limits
        return np.minimum(self.adjusted.losses.lower, np.inf if limits is None else limits)

    @cached_property
    def burning_costs(self) -> list[BurningCost]:
        return list(map(self._compute_burning_cost, self.layers))

    def _compute_burning_cost(self, layer: Layer) -> BurningCost:
        data, table, payments = self.data, self.data.table, layer.compute_payments(self.capped_losses)
        is_inner = (payments > 0) & (payments < layer.width) & (self.capped_losses == self.adjusted.losses.lower)
        # The sum of one loss would disclose it.
        is_inner &= np.bincount(data.year_indices, is_inner)[data.year_indices] > 1
        inner_counts, inner_totals, other_payments, totals = (
            np.bincount(data.year_indices, weights, len(table.years)).astype(float)
            for weights in (is_inner, data.losses.lower * is_inner, payments * ~is_inner, payments)
        )
        is_complete = self.adjusted.counts.thresholds <= layer.attachment * (1 + 1e-12)
        totals *= table.count_development
        annual_cost = float(totals[is_complete].sum() / table.exposures[is_complete].sum() * data.options.exposure)
        return BurningCost(inner_counts, inner_totals, other_payments, totals, is_complete, annual_cost)

    def find_model_range(self, layer_index: int) -> list[tuple[float, str]]:
        """Return the (mean, model name) of the lowest and highest price in the 95% set."""
        supported = (model for model in self.models if model.in_confidence_set)
        means = sorted((self.annual.by_model[model.name][layer_index].mean, model.name) for model in supported)
        return [means[0], means[-1]]

    @cached_property
    def means_before_limits(self) -> list[float] | None:
        """The mixture's expected annual losses without policy limits; None if no limit affects a layer."""
        limits = self.data.options.policy_limits
        if limits is None or limits.min() >= max(layer.exhaustion_point for layer in self.layers):
            return None
        options = replace(self.adjusted.options, policy_limits=None)
        return _compute_means(self.ranking, replace(self.adjusted, options=options))

    @cached_property
    def scenarios(self) -> list[Scenario]:
        """The trend lower and higher, then the threshold raised, to no more than the lowest attachment."""
        losses, attachment = self.adjusted.losses, min(layer.attachment for layer in self.layers)
        quantiles = [float(f"{value:.2g}") for value in np.quantile(losses.lower, _THRESHOLD_QUANTILES)]
        thresholds = [
            threshold
            for threshold in sorted({min(quantile, attachment) for quantile in quantiles})
            if _MIN_SENSITIVITY_LOSSES <= (losses.lower > threshold).sum() < losses.n
        ]
        changes = [(-TREND_SHIFT, 0.0), (TREND_SHIFT, 0.0), *((0.0, threshold) for threshold in thresholds)]
        return [self._run_scenario(*change) for change in changes]

    def _run_scenario(self, trend_shift: float, min_threshold: float) -> Scenario:
        adjusted = self.data.adjust_losses(trend_shift, min_threshold)
        try:
            fits = fit_families(adjusted.losses, [get_fit(model).name for model in self.ranking.models])
            ranking = rank_fits(build_candidates(fits, AnalysisOptions()), get_criterion(self.ranking.criterion))
            means = _compute_means(ranking, adjusted)
        except AkaikeError:  # such as a higher trend that lifts every threshold above the attachment
            means = None
        return Scenario(trend_shift, min_threshold, adjusted.losses.n, means)

    def collect_caveats(self) -> Iterator[Caveat]:
        """The caveats, most important first."""
        data, table = self.data, self.data.table
        if data.trend is None and (not data.index_base or data.index_base[0] < data.pricing_year):
            extent = f"after {data.index_base[0]:.0f}, where the index ends" if data.index_base else "to the losses"
            text = f"No trend is applied {extent}. If losses inflate, the price is too low. Give a trend, or 0%."
            yield Caveat("no-trend", "No trend", text)
        counts, count_fit = self.adjusted.counts, self.annual.count_fits[self.ranking.leader.name]
        expected_counts = count_fit.rate * counts.exposures * count_fit.relative_survival
        if (is_suspect := (counts.counts == 0) & (expected_counts > MAX_EXPECTED_COUNT_OF_EMPTY_YEAR)).any():
            years = format_list(f"{year:.0f}" for year in table.years[is_suspect])
            yield Caveat(
                "empty-year",
                "A year has no losses",
                f"No loss is listed for {years}, where at least {expected_counts[is_suspect].min():.0f} would be "
                "expected. That lowers the price and widens its spread. If the listing omits a year, remove it from "
                "the table of years.",
            )
        yield from self.annual.collect_caveats()
        undeveloped = [
            noun
            for noun, factors in (("counts", table.count_development), ("amounts", table.amount_development))
            if (factors == 1).all()
        ]
        if undeveloped:
            yield Caveat(
                "no-development",
                "Losses are taken as fully developed",
                f"No development is applied to the {' or '.join(undeveloped)}. If recent years are immature the price "
                "is too low: add Count development or Amount development to the table of years.",
            )
        if table.is_premium:
            text = f"{quote_text(table.exposure_name)} is taken to be at the rates and prices of {data.pricing_year}."
            yield Caveat("premium-as-exposure", "Premium is the exposure", text)

    def build_json_fields(self) -> dict[str, Any]:
        data, table, counts = self.data, self.data.table, self.adjusted.counts
        years = [
            {
                "year": int(table.years[row]),
                "exposure": float(table.exposures[row]),
                "threshold": float(table.thresholds[row]),
                "factor": float(factor),
                "trended_threshold": float(counts.thresholds[row]),
                "count": int(counts.counts[row]),
                "layer_losses": [float(cost.layer_losses[row]) for cost in self.burning_costs],
            }
            for row, factor in enumerate(data.compute_factors())
        ]
        layers = [
            asdict(treaty)
            | {
                "burning_cost": self.burning_costs[index].annual_cost,
                "mean_before_limits": self.means_before_limits and self.means_before_limits[index],
            }
            for index, treaty in enumerate(data.options.treaties)
        ]
        pricing = {"year": data.pricing_year, "trend": data.trend, "exposure": data.options.exposure, "layers": layers}
        details = {"years": years, "sensitivity": list(map(asdict, self.scenarios))}
        return self.annual.build_json_fields() | {"pricing": pricing | details}

    def build_model_json_fields(self, model: RankedModel) -> dict[str, Any]:
        return self.annual.build_model_json_fields(model)


def compute_gross_means(annual: AnnualLossAnalysis) -> FloatArray:
    """Return the expected annual losses before aggregate terms, with shape (distinct model, layer)."""
    names = [model.name for model in annual.ranking.distinct.models]
    rates = np.array([annual.count_fits[name].rate for name in names]) * annual.options.exposure
    return np.asarray(rates[:, None] * [annual.expected_layer_losses[name] for name in names])


def _compute_means(ranking: Ranking, adjusted: AdjustedExperience) -> list[float]:
    analysis = AnnualLossAnalysis.from_ranking(ranking, adjusted.counts, replace(adjusted.options, bootstrap=0))
    if any(treaty.has_aggregate_terms for treaty in adjusted.options.treaties):
        return [annual.mean for annual in analysis.mixture]
    # Without aggregate terms the mean needs no annual distribution.
    weights, means = np.array([model.weight for model in ranking.distinct.models]), compute_gross_means(analysis)
    return [float(weights @ column) if np.isfinite(column).all() else np.inf for column in means.T]


def find_pricing_analysis(analyses: tuple[Analysis, ...]) -> PricingAnalysis:
    return next(analysis for analysis in analyses if isinstance(analysis, PricingAnalysis))
