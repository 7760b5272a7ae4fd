"""Risk measures of fitted severity models: per model, for their Akaike-weighted mixture, and empirical."""

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, Protocol

from akaike.analysis.base import Analysis
from akaike.analysis.risk.empirical import estimate_empirical_measures, get_max_amount, is_level_extrapolated
from akaike.analysis.risk.mixture import MixtureBatch, Portfolio
from akaike.analysis.risk.policy_limits import count_limited_claims
from akaike.analysis.risk.tail_index import compute_tail_index, compute_tail_index_lower_bound, has_infinite_mean
from akaike.core.caveats import Caveat
from akaike.core.ranking import RankedModel, Ranking
from akaike.datasets.analysis_options import AnalysisOptions, RiskMeasure
from akaike.errors import AkaikeError
from akaike.fitting.univariate.fit import get_fit
from akaike.fitting.univariate.likelihood import LikelihoodData
from akaike.formatting import format_count, format_estimate, format_list, format_percent, quote_text

RiskValues = dict[RiskMeasure, float]
MAX_AGREEMENT_RATIO = 1.2
_MAX_EQUIVALENT_LOGLIK_RANGE, _MAX_EQUIVALENT_RATIO = 0.25, 1.05


class RiskIntervals(Protocol):
    """95% intervals for the mixture's risk measures, as the bootstrap provides them."""

    @property
    def intervals(self) -> dict[RiskMeasure, tuple[float, float]]: ...

    @property
    def trimmed_intervals(self) -> dict[RiskMeasure, tuple[float, float]]: ...


class AnalyzedRanking(Protocol):
    @property
    def analyses(self) -> tuple[Analysis, ...]: ...


@dataclass(frozen=True, eq=False)
class RiskAnalysis(Analysis):
    """Every measure is per reported claim. Policy limits apply to the cost of a layer, and to nothing else."""

    ranking: Ranking
    options: AnalysisOptions
    bootstrap: RiskIntervals | None = None

    @property
    def models(self) -> tuple[RankedModel, ...]:
        return self.ranking.distinct.models

    @property
    def confidence_set(self) -> list[RankedModel]:
        return [model for model in self.models if model.in_confidence_set]

    @property
    def likelihood_data(self) -> LikelihoodData:
        return get_fit(self.ranking.leader).likelihood_data

    @property
    def has_deductibles(self) -> bool:
        return bool(len(self.likelihood_data.deductibles))

    @cached_property
    def values_by_model(self) -> dict[str, RiskValues]:
        return {model.name: self._compute_measures((model,)) for model in self.ranking.models}

    @cached_property
    def mixture(self) -> RiskValues:
        return self._compute_measures(self.models)

    @cached_property
    def trimmed_mixture(self) -> RiskValues | None:
        """The mixture's measures without the infinite-mean models, if their total weight is negligible."""
        trimmed = self._build_mixture(self.models).drop_negligible_components()
        return trimmed.compute_single_measures(self.options.measures) if trimmed else None

    @cached_property
    def before_limits(self) -> RiskValues:
        """The mixture's cost without policy limits, for each layer that a limit affects."""
        measures = [
            measure for measure in self.options.measures if measure.layer and self.count_limited_claims(measure)
        ]
        mixture = self._build_mixture(self.models)
        unlimited = replace(mixture, portfolio=replace(mixture.portfolio, limited_claims=None))
        return unlimited.compute_single_measures(measures) if measures else {}

    @cached_property
    def empirical(self) -> RiskValues:
        return estimate_empirical_measures(self.likelihood_data, self.options.measures)

    @cached_property
    def ground_up(self) -> dict[str, RiskValues] | None:
        """By model name, then "mixture". None unless requested, or if a fit is undefined below the deductibles."""
        if not (self.options.per_ground_up_loss and self.has_deductibles) or self.models_without_ground_up:
            return None
        groups = {model.name: (model,) for model in self.models} | {"mixture": self.models}
        return {name: self._compute_measures(models, ground_up=True) for name, models in groups.items()}

    @property
    def models_without_ground_up(self) -> list[RankedModel]:
        return [model for model in self.models if not get_fit(model).maximum.parameterization.is_ground_up]

    def _compute_measures(self, models: tuple[RankedModel, ...], ground_up: bool = False) -> RiskValues:
        return self._build_mixture(models, ground_up).compute_single_measures(self.options.measures)

    def _build_mixture(self, models: tuple[RankedModel, ...], ground_up: bool = False) -> MixtureBatch:
        weights = [model.weight for model in models] if len(models) > 1 else [1.0]
        portfolio = Portfolio.from_likelihood_data(self.likelihood_data, ground_up=ground_up)
        return MixtureBatch.from_distributions([get_fit(model).distribution for model in models], weights, portfolio)

    @cached_property
    def infinite_mean_models(self) -> list[RankedModel]:
        return [model for model in self.models if has_infinite_mean(get_fit(model).distribution).any()]

    @cached_property
    def borderline_tail_indices(self) -> dict[str, tuple[float, float]]:
        """The (estimate, lower bound) of each tail index in the confidence set whose lower bound is at most 1."""
        fits = {model.name: get_fit(model) for model in self.confidence_set if model not in self.infinite_mean_models}
        bounds = {
            name: (compute_tail_index(fit.distribution), compute_tail_index_lower_bound(fit.maximum))
            for name, fit in fits.items()
        }
        return {name: (index, low) for name, (index, low) in bounds.items() if index and low and low <= 1}

    @property
    def is_mean_unreliable(self) -> bool:
        return bool(self.borderline_tail_indices or (self.infinite_mean_models and not self.trimmed_mixture))

    @property
    def prioritized_measures(self) -> list[RiskMeasure]:
        """The measures in reporting order. Unbounded measures come last if the mean is unreliable."""
        order = ("layer_cost", "var", "tvar", "mean")
        return sorted(
            self.options.measures,
            key=lambda measure: (self.is_mean_unreliable and measure.is_unbounded, order.index(measure.kind)),
        )

    def find_extremes(self, measure: RiskMeasure) -> list[tuple[float, str]]:
        """Return the (value, model name) of the minimum and maximum of `measure` over the confidence set."""
        ranked = sorted((self.values_by_model[model.name][measure], model.name) for model in self.confidence_set)
        return [ranked[0], ranked[-1]]

    def has_disagreement(self, measure: RiskMeasure) -> bool:
        (low, _), (high, _) = self.find_extremes(measure)
        return high > low and high - low > (MAX_AGREEMENT_RATIO - 1) * abs(low)

    @cached_property
    def is_one_model(self) -> bool:
        """Whether the 95% set holds several fits with almost the same likelihood and the same far tail."""
        models = [model for model in self.ranking.models if model.in_confidence_set]
        logliks = [get_fit(model).loglik for model in models]
        if len(models) < 2 or max(logliks) - min(logliks) > _MAX_EQUIVALENT_LOGLIK_RANGE:
            return False
        tail_measure = RiskMeasure("var", 0.995)
        quantiles = [
            self._build_mixture((model,)).compute_single_measures([tail_measure])[tail_measure] for model in models
        ]
        return max(quantiles) <= _MAX_EQUIVALENT_RATIO * min(quantiles)

    def describe_extrapolation(self, measure: RiskMeasure) -> str | None:
        """Describe how `measure` extrapolates beyond the data, or return None."""
        n, max_amount = self.likelihood_data.observations.n, get_max_amount(self.likelihood_data)
        if measure.level and is_level_extrapolated(measure.level, n):
            return f"the level means a 1 in {1 / (1 - measure.level):,.0f} loss, from only {format_count(n, 'claim')}"
        if measure.kind == "var" and self.mixture[measure] > max_amount:
            return f"{measure} is above {format_estimate(max_amount)}, the largest amount in the data"
        if measure.layer and measure.layer.exhaustion_point > max_amount:
            extent = "lies wholly" if measure.layer.attachment >= max_amount else "reaches"
            return f"the layer {measure} {extent} above {format_estimate(max_amount)}, the largest amount in the data"
        return None

    def count_limited_claims(self, measure: RiskMeasure) -> int:
        """Return the number of claims whose policy limit is within the range of `measure`."""
        if measure.layer:
            max_loss = measure.layer.exhaustion_point
        else:
            max_loss = math.inf if measure.is_unbounded else self.mixture[measure]
        return count_limited_claims(self.likelihood_data.observations, max_loss)

    def collect_caveats(self) -> Iterator[Caveat]:
        if moments := " ".join(self._describe_infinite_moments()):
            title = "The mean may be infinite" if self.is_mean_unreliable else "A minor model has an infinite mean"
            is_minor = not self.is_mean_unreliable and all(model.is_negligible for model in self.infinite_mean_models)
            yield Caveat("infinite-moment", title, moments, is_minor=is_minor)
        if self.is_one_model:
            names = format_list(quote_text(model.name) for model in self.ranking.models if model.in_confidence_set)
            yield Caveat(
                "one-model",
                "Effectively one model",
                f"{names} have converged on almost the same distribution. Their agreement is not independent "
                "evidence, and their range says nothing about the risk that this one shape is wrong.",
            )
        yield Caveat(
            "not-validation",
            "Not a validation",
            "The best of a poor set still leads. AIC estimates predictive performance and tests nothing, so the "
            "weights do not validate expected losses, tail quantiles or premiums. Diagnostics and context still "
            "matter.",
            standing=True,
        )
        requested = [measure for measure in self.prioritized_measures if self.options.is_requested(measure)]
        if disputed := [
            measure for measure in requested or self.prioritized_measures if self.has_disagreement(measure)
        ]:
            ranges = "; ".join(map(self._describe_range, disputed[:3]))
            yield Caveat(
                "tail-disagreement",
                "The models disagree on the tail",
                f"Among the models in the 95% set, {ranges}. The data can hardly "
                "tell these models apart, so quote the range with the averaged figure.",
            )
        if reasons := list(dict.fromkeys(filter(None, map(self.describe_extrapolation, requested)))):
            yield Caveat(
                "extrapolation",
                "Beyond the data",
                f"This is an extrapolation: {format_list(reasons)}. Out there a figure comes from the shape of the "
                "fitted curves, which no claim has tested.",
            )
        if limited := next((item for item in requested if not item.layer and self.count_limited_claims(item)), None):
            yield Caveat(
                "before-limits",
                "Before policy limits",
                f"No limit is applied to {limited.description}, though one would cut into it for "
                f"{self.count_limited_claims(limited):,} of the {self.likelihood_data.observations.n:,} claims. "
                "What is paid under those limits is less.",
            )

    def _describe_range(self, measure: RiskMeasure) -> str:
        low, high = (f"{format_estimate(value)} ({quote_text(name)})" for value, name in self.find_extremes(measure))
        return f"{measure.description} runs from {low} to {high}"

    def _describe_infinite_moments(self) -> Iterator[str]:
        if self.infinite_mean_models:
            names = (
                f"{quote_text(model.name)} (weight {format_percent(model.weight)})"
                for model in self.infinite_mean_models
            )
            suffix = ", and so for the mixture" if len(self.models) > 1 else ""
            yield f"The mean and TVaR are infinite under {format_list(names, max_items=10)}{suffix}."
        if self.trimmed_mixture:
            finite_values = format_list(
                f"{measure.description} is {format_estimate(value)}"
                for measure, value in self.trimmed_mixture.items()
                if measure.is_unbounded
            )
            yield f"That weight is negligible{f', and without it {finite_values}' if finite_values else ''}."
        for name, (index, low) in self.borderline_tail_indices.items():
            yield (
                f"The tail index of {quote_text(name)} is {index:.2f} and could be as low as {low:.2f}; "
                "at 1 or less the mean is infinite."
            )
        if self.is_mean_unreliable:
            yield "So the mean and TVaR say little here. Rely on VaR, and on the cost of a layer that has a top."

    def build_json_fields(self) -> dict[str, Any]:
        intervals = self.bootstrap.intervals if self.bootstrap else {}
        per_year = self.options.claims_per_year
        records = [
            {
                "measure": measure.kind,
                "level": measure.level,
                "layer": measure.layer and asdict(measure.layer),
                "mixture": self.mixture[measure],
                "before_limits": self.before_limits.get(measure),
                "without_negligible_models": self.trimmed_mixture and self.trimmed_mixture[measure],
                "interval": list(intervals[measure]) if measure in intervals else None,
                "per_year": per_year * self.mixture[measure] if per_year and not measure.level else None,
                "empirical": self.empirical.get(measure),
                "models": {name: values[measure] for name, values in self.values_by_model.items()},
                "ground_up": self.ground_up and {name: values[measure] for name, values in self.ground_up.items()},
            }
            for measure in self.options.measures
        ]
        return {"mixture": self.options.summarize_risk(self.mixture), "tail": records}

    def build_model_json_fields(self, model: RankedModel) -> dict[str, Any]:
        return {"risk": self.options.summarize_risk(self.values_by_model[model.name])}


def get_risk_analysis(comparison: AnalyzedRanking) -> RiskAnalysis:
    for analysis in comparison.analyses:
        if isinstance(analysis, RiskAnalysis):
            return analysis
    raise AkaikeError("these models were not fitted to losses here", "Give the losses, or the result of fit_severity")
