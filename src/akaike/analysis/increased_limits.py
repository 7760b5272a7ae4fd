"""Limited expected values and increased-limit factors (ILFs), per model and for the weighted mixture."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from akaike.analysis.base import Analysis
from akaike.analysis.bootstrap.analysis import BootstrapAnalysis, compute_percentile_interval
from akaike.analysis.risk.analysis import AnalyzedRanking
from akaike.analysis.risk.empirical import get_max_amount
from akaike.analysis.risk.mixture import BOOTSTRAP_PRECISION, MixtureBatch, Portfolio
from akaike.core.caveats import Caveat
from akaike.core.ranking import Ranking
from akaike.datasets.analysis_options import Layer, RiskMeasure
from akaike.fitting.univariate.fit import get_fit
from akaike.formatting import format_estimate, format_number


@dataclass(frozen=True)
class IncreasedLimit:
    """The results at one limit. `lev` is E min(loss, limit) per reported claim, and `ilf` its ratio to the base's."""

    limit: float
    lev: float
    ilf: float
    ilf_range: tuple[float, float]
    """The minimum and maximum over the 95% set of models."""
    interval: tuple[float, float] | None
    """The 95% bootstrap interval of `ilf`."""
    models: dict[str, dict[str, float]]
    """`lev` and `ilf`, by model name."""


@dataclass(frozen=True, eq=False)
class IncreasedLimitsAnalysis(Analysis):
    ranking: Ranking
    limits: tuple[float, ...]
    """The first is the base limit."""
    bootstrap: BootstrapAnalysis | None = None

    @cached_property
    def results(self) -> list[IncreasedLimit]:
        models, data = self.ranking.distinct.models, get_fit(self.ranking.leader).likelihood_data
        measures = [RiskMeasure("layer_cost", layer=Layer(limit, 0)) for limit in self.limits]
        portfolio = Portfolio.from_likelihood_data(data, apply_limits=False)
        batches = (MixtureBatch.from_distributions([get_fit(model).distribution], [1.0], portfolio) for model in models)
        levs = np.vstack([batch.compute_measures(measures) for batch in batches])
        factors, mixture = levs / levs[:, :1], np.array([model.weight for model in models]) @ levs
        supported = factors[[model.in_confidence_set for model in models]]
        replicates = np.empty((0, len(measures)))
        if self.bootstrap:
            portfolio = Portfolio.from_likelihood_data(data, BOOTSTRAP_PRECISION, apply_limits=False)
            replicates = np.vstack(
                [batch.compute_measures(portfolio, measures)[0] for batch in self.bootstrap.replicates.batches]
            )
        return [
            IncreasedLimit(
                limit,
                float(mixture[index]),
                float(mixture[index] / mixture[0]),
                (float(supported[:, index].min()), float(supported[:, index].max())),
                compute_percentile_interval(replicates[:, index] / replicates[:, 0]),
                {
                    model.name: {"lev": float(levs[row, index]), "ilf": float(factors[row, index])}
                    for row, model in enumerate(models)
                },
            )
            for index, limit in enumerate(self.limits)
        ]

    def collect_caveats(self) -> Iterator[Caveat]:
        max_amount = get_max_amount(get_fit(self.ranking.leader).likelihood_data)
        if max(self.limits) > max_amount:
            yield Caveat(
                "ilf-extrapolation",
                "Limits beyond the data",
                f"The limit of {format_number(max(self.limits))} is above {format_estimate(max_amount)}, the largest "
                "amount in the data, so its factor depends on the shape of the fitted tails. Quote the range with it.",
            )

    def build_json_fields(self) -> dict[str, Any]:
        return {"ilf": [vars(result) for result in self.results]}


def get_increased_limits(comparison: AnalyzedRanking) -> IncreasedLimitsAnalysis:
    return next(analysis for analysis in comparison.analyses if isinstance(analysis, IncreasedLimitsAnalysis))
