"""The bootstrap distribution of the ranking and the risk measures."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from akaike.analysis.base import Analysis
from akaike.analysis.bootstrap.replicates import BootstrapReplicates, run_bootstrap
from akaike.analysis.risk.mixture import BOOTSTRAP_PRECISION, Portfolio
from akaike.arrays import FloatArray
from akaike.core.caveats import Caveat
from akaike.core.ranking import RankedModel, Ranking
from akaike.core.weights import compute_weights
from akaike.datasets.analysis_options import AnalysisOptions, RiskMeasure
from akaike.fitting.univariate.fit import get_fit
from akaike.formatting import format_count, format_list, quote_text
from akaike.progress import ignore_progress

PercentileInterval = tuple[float, float]
MIN_RESAMPLES_FOR_INTERVAL = 40


@dataclass(frozen=True)
class BootstrapModelSummary:
    """One model's results over the resamples."""

    wins: int
    win_share: float | None
    """The proportion of usable resamples in which the model ranks first."""
    weight_interval: PercentileInterval | None
    at_boundary: int
    failed: int


@dataclass(frozen=True, eq=False)
class BootstrapAnalysis(Analysis):
    ranking: Ranking
    options: AnalysisOptions
    replicates: BootstrapReplicates

    @classmethod
    def from_ranking(cls, ranking: Ranking, options: AnalysisOptions) -> Self:
        """Run the bootstrap eagerly, so that an interruption precedes any output."""
        step_count = options.bootstrap * len(ranking.models)
        with options.progress("Resampling", step_count) as report_progress:
            replicates = run_bootstrap(ranking, options, report_progress)
        # A progress callback may be a closure, which cannot be pickled.
        return cls(ranking, replace(options, progress=ignore_progress), replicates)

    @cached_property
    def usable_count(self) -> int:
        """The number of resamples to which at least one model could be fitted."""
        return int(self.replicates.is_distinct.any(axis=1).sum())

    @cached_property
    def model_summaries(self) -> dict[str, BootstrapModelSummary]:
        scores, is_distinct = self.replicates.scores, self.replicates.is_distinct
        winners = np.where(is_distinct, scores, np.inf).argmin(axis=1)[is_distinct.any(axis=1)]
        wins, weights = np.bincount(winners, minlength=scores.shape[1]).tolist(), compute_weights(scores, axis=1)
        return {
            model.name: BootstrapModelSummary(
                wins[index],
                wins[index] / self.usable_count if self.usable_count else None,
                compute_percentile_interval(weights[:, index]),
                int(self.replicates.is_at_boundary[:, index].sum()),
                int(np.isnan(scores[:, index]).sum()),
            )
            for index, model in enumerate(self.ranking.models)
        }

    @cached_property
    def _measure_replicates(self) -> FloatArray:
        portfolio = Portfolio.from_likelihood_data(get_fit(self.ranking.leader).likelihood_data, BOOTSTRAP_PRECISION)
        return np.concatenate(
            [batch.compute_measures(portfolio, self.options.measures) for batch in self.replicates.batches], axis=1
        )

    @cached_property
    def intervals(self) -> dict[RiskMeasure, PercentileInterval]:
        return self._compute_intervals(self._measure_replicates[0])

    @cached_property
    def trimmed_intervals(self) -> dict[RiskMeasure, PercentileInterval]:
        """The intervals in which dropping negligible infinite-mean models makes a bound finite."""
        return {
            measure: interval
            for measure, interval in self._compute_intervals(self._measure_replicates[1]).items()
            if np.isinf(interval).sum() < np.isinf(self.intervals[measure]).sum()
        }

    def _compute_intervals(self, values: FloatArray) -> dict[RiskMeasure, PercentileInterval]:
        pairs = zip(self.options.measures, values.T, strict=True)
        return {measure: interval for measure, column in pairs if (interval := compute_percentile_interval(column))}

    def collect_caveats(self) -> Iterator[Caveat]:
        total, summaries = self.options.bootstrap, self.model_summaries.items()
        if failures := [f"{quote_text(name)} in {summary.failed:,}" for name, summary in summaries if summary.failed]:
            text = (
                f"Of {format_count(total, 'resample')}, the fit failed for "
                f"{format_list(failures, max_items=len(failures))}. "
                "Each such resample was ranked without that model, which favours the others."
            )
            if self.usable_count < total:
                text += f" No model could be fitted to {total - self.usable_count:,} of them."
            yield Caveat("failed-refits", "Some refits failed", text)
        if self.usable_count < MIN_RESAMPLES_FOR_INTERVAL:
            yield Caveat(
                "few-resamples",
                "Too few resamples",
                f"With {format_count(self.usable_count, 'usable resample')}, an interval is only the range of what "
                "was seen, and covers less than 95%. Use 500 or more.",
            )

    def build_json_fields(self) -> dict[str, Any]:
        resample_count, seed = int(self.options.bootstrap), int(self.options.seed)
        return {"bootstrap": {"resamples": resample_count, "seed": seed, "usable": self.usable_count}}

    def build_model_json_fields(self, model: RankedModel) -> dict[str, Any]:
        record = self.model_summaries[model.name]
        return {"bootstrap": vars(record) | {"weight_interval": record.weight_interval and [*record.weight_interval]}}


def compute_percentile_interval(values: FloatArray) -> PercentileInterval | None:
    """Return the 95% percentile interval, rounded outwards to order statistics because `values` may be infinite."""
    sorted_values = np.sort(values[~np.isnan(values)])
    tail_count = max((len(sorted_values) + 1) // MIN_RESAMPLES_FOR_INTERVAL - 1, 0)
    return (float(sorted_values[tail_count]), float(sorted_values[-1 - tail_count])) if len(sorted_values) else None
