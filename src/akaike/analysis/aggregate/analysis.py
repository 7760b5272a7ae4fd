"""The annual loss to each treaty under each severity model and under their weighted mixture, with intervals."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np

from akaike.analysis.aggregate.annual_loss import (
    ANNUAL_FIELDS,
    REPLICATE_PRECISION,
    AnnualLoss,
    AnnualMixtures,
    AnnualModel,
)
from akaike.analysis.aggregate.counts import CountFit, compute_relative_survival, extend_support, fit_counts
from akaike.analysis.aggregate.layer_severity import LayerSeverity, LossProfile
from akaike.analysis.base import Analysis
from akaike.analysis.bootstrap.analysis import BootstrapAnalysis, PercentileInterval, compute_percentile_interval
from akaike.analysis.bootstrap.replicates import ReplicateMixtures
from akaike.analysis.risk.analysis import MAX_AGREEMENT_RATIO
from akaike.analysis.risk.empirical import get_max_amount
from akaike.arrays import FloatArray
from akaike.core.caveats import Caveat
from akaike.core.ranking import RankedModel, Ranking
from akaike.datasets.analysis_options import AnalysisOptions, Layer
from akaike.datasets.treaty import AnnualCounts, PricingOptions, TreatyTerms
from akaike.distributions.base import Distribution
from akaike.distributions.parameterization import SummaryStatistics
from akaike.errors import AkaikeError, OptionHint
from akaike.fitting.univariate.fit import get_fit
from akaike.formatting import format_count, format_estimate, format_list, format_number, quote_text
from akaike.progress import ignore_progress

type AnnualIntervals = dict[str, PercentileInterval]
"""95% bootstrap intervals, by field of `AnnualLoss`."""

_MIN_REPLICATE_WEIGHT = 1e-5
"""Within a resample, a model of less weight is omitted unless it could make a measure infinite."""
_MIN_YEARS_FOR_DISPERSION = 8


@dataclass(frozen=True)
class TowerTotal:
    """The sum over layers that do not overlap."""

    mean: float
    premium: float
    annual: AnnualLoss | None
    """None unless the layers are contiguous and have no aggregate terms, so that they act as one layer."""
    intervals: AnnualIntervals
    """For `mean` and `premium`; empty without a bootstrap."""


@dataclass(frozen=True, eq=False)
class AnnualLossAnalysis(Analysis):
    """Sequences of results follow `options.treaties`."""

    ranking: Ranking
    years: AnnualCounts
    options: PricingOptions
    bootstrap: BootstrapAnalysis | None = None
    replicates: FloatArray | None = None
    """The mixture's measures with shape (treaty, resample, field); NaN where no model could be refitted."""

    @classmethod
    def from_ranking(cls, ranking: Ranking, years: AnnualCounts, options: PricingOptions) -> Self:
        """`ranking` holds the severity fits. A bootstrap runs eagerly, so that an interruption precedes any output."""
        threshold = float(years.thresholds.min())
        for terms in options.treaties:
            if terms.layer.attachment < threshold * (1 - 1e-12):
                raise AkaikeError(
                    f"the layer {terms.layer} attaches below every trended threshold, of which the lowest is "
                    f"{format_number(threshold)}, so its cost would omit unreported losses",
                    f"Attach the layer at {format_number(math.ceil(threshold))} or above, or give smaller losses too",
                    OptionHint("layer"),
                    field="layer",
                )
        analysis = cls(ranking, years, replace(options, progress=ignore_progress))
        if not options.bootstrap:
            return analysis
        resampling = AnalysisOptions(bootstrap=options.bootstrap, seed=options.seed, progress=options.progress)
        bootstrap = BootstrapAnalysis.from_ranking(ranking, resampling)
        rng, batches = np.random.default_rng([options.seed, 1]), []
        with options.progress("Pricing resamples", options.bootstrap * len(options.treaties)) as report_progress:
            for batch in bootstrap.replicates.batches:
                values = []
                for measures in analysis._price_resamples(batch, rng):
                    values.append(measures)
                    report_progress(len(measures))
                batches.append(np.array(values))
        return replace(analysis, bootstrap=bootstrap, replicates=np.concatenate(batches, axis=1))

    @cached_property
    def count_fits(self) -> dict[str, CountFit]:
        """By severity model, which determines the proportion of each year's losses that is reported."""
        survival = np.vstack(
            [compute_relative_survival(severity, self.years) for severity in self._severities.values()]
        )
        counts = np.broadcast_to(self.years.counts, survival.shape).astype(float)
        estimates = fit_counts(counts, self.years.exposures * survival, self.options.count_families)
        return {
            name: CountFit(estimates.select_sample(index), survival[index])
            for index, name in enumerate(self._severities)
        }

    @cached_property
    def by_model(self) -> dict[str, tuple[AnnualLoss, ...]]:
        models = [self._build_model(model, index, 1.0) for index, model in enumerate(self.ranking.models)]
        mixtures = self._build_mixtures(models, len(models))
        results = [mixtures.compute_annual_losses(terms, self.options.level) for terms in self.options.treaties]
        return dict(zip(self._severities, zip(*results, strict=True), strict=True))

    @cached_property
    def mixture(self) -> tuple[AnnualLoss, ...]:
        """One model holds for a whole year, with its Akaike weight as its probability."""
        return tuple(map(self._compute_mixture_loss, self.options.treaties))

    @cached_property
    def expected_layer_losses(self) -> dict[str, tuple[float, ...]]:
        """The mean loss to each layer per loss above the lowest threshold, before aggregate terms."""

        @np.errstate(all="ignore")
        def compute_mean(severity: Distribution, layer: Layer) -> float:
            settings = self._profile, layer.attachment, layer.width, self._typical_loss
            return float(LayerSeverity(severity, 1, *settings).compute_moment(1)[0])

        return {
            name: tuple(compute_mean(severity, terms.layer) for terms in self.options.treaties)
            for name, severity in self._severities.items()
        }

    @cached_property
    def intervals(self) -> tuple[AnnualIntervals, ...]:
        """For the mixture. Empty without a bootstrap."""
        return () if self.replicates is None else tuple(map(_compute_intervals, self.replicates))

    @cached_property
    def tower(self) -> TowerTotal | None:
        """None for a single layer, and for layers that overlap and so are alternatives."""
        layers = sorted((terms.layer for terms in self.options.treaties), key=lambda layer: layer.attachment)
        gaps = [1 - lower.exhaustion_point / max(upper.attachment, 1e-300) for lower, upper in pairwise(layers)]
        if not gaps or min(gaps) < -1e-12:
            return None
        annual = None
        if max(gaps) < 1e-12 and not any(terms.has_aggregate_terms for terms in self.options.treaties):
            merged = Layer(sum(layer.width for layer in layers), layers[0].attachment)
            annual = self._compute_mixture_loss(TreatyTerms(merged))
        intervals = {} if self.replicates is None else _compute_intervals(self.replicates.sum(axis=0))
        return TowerTotal(
            sum(loss.mean for loss in self.mixture),
            sum(loss.premium for loss in self.mixture),
            annual,
            {field: interval for field, interval in intervals.items() if field in ("mean", "premium")},
        )

    @property
    def _summary(self) -> SummaryStatistics:
        return get_fit(self.ranking.leader).likelihood_data.summary

    @property
    def _typical_loss(self) -> float:
        return math.exp(self._summary.log_mean)

    @cached_property
    def _profile(self) -> LossProfile:
        return LossProfile.from_columns(self.years.thresholds.min(keepdims=True), self.options.policy_limits)

    @cached_property
    def _severities(self) -> dict[str, Distribution]:
        return {model.name: self._extend_support(get_fit(model).distribution) for model in self.ranking.models}

    def _extend_support(self, severity: Distribution) -> Distribution:
        return extend_support(severity, self._summary.min_deductible, float(self.years.thresholds.min()))

    def _build_model(self, model: RankedModel, mixture_index: int, weight: float) -> AnnualModel:
        counts = self.count_fits[model.name].estimates.build_annual_counts(self.options.exposure)
        return AnnualModel(self._severities[model.name], counts, np.array([mixture_index]), np.array([weight]))

    def _build_mixtures(self, models: Sequence[AnnualModel], mixture_count: int) -> AnnualMixtures:
        return AnnualMixtures(models, mixture_count, self._profile, self._typical_loss)

    def _compute_mixture_loss(self, terms: TreatyTerms) -> AnnualLoss:
        models = [self._build_model(model, 0, model.weight) for model in self.ranking.distinct.models]
        return self._build_mixtures(models, 1).compute_annual_losses(terms, self.options.level)[0]

    def _price_resamples(self, batch: ReplicateMixtures, rng: np.random.Generator) -> Iterator[FloatArray]:
        """Yield each treaty's measures with shape (resample, field).

        The losses were resampled and refitted in `batch`. The counts are drawn from the leader's count models, since
        there are too few years to resample.
        """
        size, is_bounded = len(batch.is_usable), all(terms.layer.width < math.inf for terms in self.options.treaties)
        counts = self.count_fits[self.ranking.leader.name].draw_counts(rng, self.years.exposures, size)
        models = []
        for component in batch.components:
            if not (is_kept := component.weights >= _MIN_REPLICATE_WEIGHT * is_bounded).any():
                continue
            kept = component.select_rows(is_kept)
            severity, own_counts = self._extend_support(kept.distribution), counts[kept.mixture_indices]
            exposures = self.years.exposures * compute_relative_survival(severity, self.years)
            estimates = fit_counts(
                own_counts, np.broadcast_to(exposures, own_counts.shape), self.options.count_families
            )
            annual_counts = estimates.build_annual_counts(self.options.exposure)
            models.append(AnnualModel(severity, annual_counts, kept.mixture_indices, kept.weights))
        for terms in self.options.treaties:
            values = np.full((size, len(ANNUAL_FIELDS)), np.nan)
            if models:
                mixtures = self._build_mixtures(models, size)
                values = mixtures.estimate_measures(terms, self.options.level, REPLICATE_PRECISION)[0]
            yield np.where(batch.is_usable[:, None], values, np.nan)

    def collect_caveats(self) -> Iterator[Caveat]:
        models, treaties = self.ranking.distinct.models, list(enumerate(self.options.treaties))
        if names := [
            model.name for model in models if any(math.isinf(loss.mean) for loss in self.by_model[model.name])
        ]:
            yield Caveat(
                "infinite-annual-loss",
                "The unlimited layer has no finite price",
                f"The expected annual loss is infinite under {format_list(map(quote_text, names), max_items=10)}, "
                "and so under any mixture that includes it. Give the layer a width or an aggregate limit.",
            )
        ranges = []
        for index, terms in treaties:
            means = [(self.by_model[model.name][index].mean, model.name) for model in models if model.in_confidence_set]
            if max(means)[0] > MAX_AGREEMENT_RATIO * min(means)[0]:
                low, high = (f"{format_estimate(mean)} ({quote_text(name)})" for mean, name in (min(means), max(means)))
                ranges.append(f"to {terms.layer} runs from {low} to {high}")
        if ranges:
            yield Caveat(
                "price-disagreement",
                "The models disagree on the price",
                f"Among the models in the 95% set, the expected annual loss {'; that '.join(ranges[:3])}. The data "
                "can hardly tell these models apart, so quote the range with the averaged price.",
            )
        largest = get_max_amount(get_fit(self.ranking.leader).likelihood_data)
        if layers := [str(terms.layer) for _, terms in treaties if terms.layer.exhaustion_point > largest]:
            yield Caveat(
                "extrapolation",
                "Beyond the data",
                f"The largest trended loss is {format_estimate(largest)}, which is below the top of "
                f"{format_list(layers)}. Above it, the price comes from the shape of the fitted curves alone.",
            )
        if (year_count := len(self.years.counts)) < _MIN_YEARS_FOR_DISPERSION:
            yield Caveat(
                "few-years",
                "Few years of experience",
                f"With {format_count(year_count, 'year')}, the counts can hardly show whether the claim rate varies "
                "between years. If it does, the annual spread and the bootstrap interval are too narrow.",
            )
        if self.bootstrap:
            yield from self.bootstrap.collect_caveats()

    def build_json_fields(self) -> dict[str, Any]:
        intervals = self.intervals or [None] * len(self.mixture)
        by_layer = [
            asdict(terms) | asdict(loss) | {"intervals": _list_intervals(interval)}
            for terms, loss, interval in zip(self.options.treaties, self.mixture, intervals, strict=True)
        ]
        annual = asdict(self.mixture[0]) | {"intervals": by_layer[0]["intervals"]}
        tower = self.tower and asdict(self.tower) | {"intervals": _list_intervals(self.tower.intervals)}
        fields = {"mixture": {"annual": annual, "annual_by_layer": by_layer, "tower": tower}}
        return fields | (self.bootstrap.build_json_fields() if self.bootstrap else {})

    def build_model_json_fields(self, model: RankedModel) -> dict[str, Any]:
        losses, count_fit = list(map(asdict, self.by_model[model.name])), self.count_fits[model.name]
        frequency = {"rate": count_fit.rate, "models": list(map(asdict, count_fit.models))}
        fields = {"annual": losses[0], "annual_by_layer": losses, "frequency": frequency}
        return fields | (self.bootstrap.build_model_json_fields(model) if self.bootstrap else {})


def _compute_intervals(values: FloatArray) -> AnnualIntervals:
    """`values` has shape (resample, field)."""
    columns = zip(ANNUAL_FIELDS, values.T, strict=True)
    return {field: interval for field, column in columns if (interval := compute_percentile_interval(column))}


def _list_intervals(intervals: AnnualIntervals | None) -> dict[str, list[float]] | None:
    return {field: list(interval) for field, interval in intervals.items()} if intervals else None
