"""Refits every model to bootstrap resamples, and stores the scores and distributions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from akaike.analysis.risk.mixture import MixtureBatch, MixtureComponent, Portfolio
from akaike.arrays import BoolArray, FloatArray
from akaike.core.criteria import TIC, get_criterion
from akaike.core.ranking import Ranking
from akaike.core.weights import compute_weights
from akaike.datasets.analysis_options import AnalysisOptions, RiskMeasure
from akaike.distributions.families.registry import get_families
from akaike.distributions.parameterization import Parameterization
from akaike.fitting.univariate.fit import DistributionFit, fit_family, get_fit
from akaike.fitting.univariate.maximization import add_warm_starts, maximize_likelihood, stack_distributions
from akaike.fitting.univariate.resamples import ResampleBatch, draw_resamples

_EQUIVALENT_LOGLIK_TOLERANCE = 1e-4


@dataclass(frozen=True, eq=False)
class ReplicateMixtures:
    """The fitted distributions and their Akaike weights for one batch of resamples."""

    components: Sequence[MixtureComponent]
    is_usable: BoolArray

    def compute_measures(self, portfolio: Portfolio, measures: Sequence[RiskMeasure]) -> FloatArray:
        """Return shape (2, resample, measure): with all models, then without negligible infinite-mean models."""
        values = np.full((2, len(self.is_usable), len(measures)), np.nan)
        if self.components:
            mixtures = MixtureBatch(self.components, len(self.is_usable), portfolio)
            values[:] = mixtures.compute_measures(measures)
            if trimmed := mixtures.drop_negligible_components():
                values[1] = trimmed.compute_measures(measures)
        return np.where(self.is_usable[:, None], values, np.nan)


@dataclass(frozen=True, eq=False)
class BootstrapReplicates:
    """Arrays of shape (resample, model), with the models in rank order."""

    scores: FloatArray
    """NaN where the refit failed."""
    is_at_boundary: BoolArray
    is_distinct: BoolArray
    """The refit succeeded, and is not the same distribution as a simpler or better-ranked model."""
    batches: Sequence[ReplicateMixtures]


@np.errstate(all="ignore")
def run_bootstrap(
    ranking: Ranking, options: AnalysisOptions, report_progress: Callable[[int], None]
) -> BootstrapReplicates:
    fits = [get_fit(model) for model in ranking.models]
    data = fits[0].likelihood_data
    families = get_families(data.observations.kind)
    spaces = [add_warm_starts(families[fit.name].build_parameterization(data.summary), data) for fit in fits]
    summaries = []
    for resamples in draw_resamples(data, options.bootstrap, options.seed):
        refits = []
        for fit, space in zip(fits, spaces, strict=True):
            refits.append(_FamilyRefits(fit, space, resamples, ranking.criterion))
            report_progress(resamples.sample_count)
        summaries.append(_summarize_refits(refits))
    scores, is_at_boundary, is_distinct, mixtures = zip(*summaries, strict=True)
    return BootstrapReplicates(
        np.concatenate(scores), np.concatenate(is_at_boundary), np.concatenate(is_distinct), mixtures
    )


class _FamilyRefits:
    """One family's fits to a batch of resamples. Each array has one entry per resample."""

    def __init__(
        self, fit: DistributionFit, space: Parameterization, resamples: ResampleBatch, criterion_name: str
    ) -> None:
        self.k, size, criterion = fit.k, resamples.sample_count, get_criterion(criterion_name)
        family = get_families(resamples.observations.kind)[fit.name]
        # A resample with few distinct values may not suit the family, and TIC needs a complete fit.
        batched = np.flatnonzero((resamples.count_distinct_values() > fit.k) & (criterion is not TIC)).tolist()
        maxima = maximize_likelihood(space, resamples, batched)
        maxima = {index: maximum for index, maximum in maxima.items() if not maximum.failure_reason}
        parameter_counts = np.full(size, float(fit.k))
        for index in set(range(size)) - maxima.keys():
            # Only a single fit declares a failure, so that it has the same meaning as for the original data.
            sample = resamples.extract_sample(index)
            single_fit = sample and fit_family(family, sample)
            if isinstance(single_fit, DistributionFit) and (criterion is not TIC or single_fit.trace):
                maxima[index] = single_fit.maximum
                if criterion is TIC and single_fit.trace:
                    parameter_counts[index] = single_fit.trace.value
        self.loglik, self.is_at_boundary = np.full(size, np.nan), np.zeros(size, dtype=bool)
        self.loglik[list(maxima)] = [maximum.loglik for maximum in maxima.values()]
        self.is_at_boundary[list(maxima)] = [maximum.is_at_boundary for maximum in maxima.values()]
        self.scores = criterion.compute_penalty(parameter_counts, np.array(float(resamples.n))) - 2 * self.loglik
        self.distributions = list(stack_distributions(maxima))
        self.names = np.full(size, "", dtype=object)
        for distribution, indices in self.distributions:
            self.names[indices] = distribution.name


def _summarize_refits(refits: Sequence[_FamilyRefits]) -> tuple[FloatArray, BoolArray, BoolArray, ReplicateMixtures]:
    scores = np.column_stack([refit.scores for refit in refits])
    is_distinct = ~np.isnan(scores)
    for (_, simpler), (index, other) in combinations(sorted(enumerate(refits), key=lambda pair: pair[1].k), 2):
        has_same_loglik = np.abs(simpler.loglik - other.loglik) < _EQUIVALENT_LOGLIK_TOLERANCE
        is_distinct[:, index] &= ~((simpler.names == other.names) & has_same_loglik & other.is_at_boundary)
    weights, components = compute_weights(np.where(is_distinct, scores, np.nan), axis=1), []
    for index, refit in enumerate(refits):
        for distribution, indices in refit.distributions:
            if (is_kept := is_distinct[indices, index]).any():
                components.append(MixtureComponent(distribution, indices, weights[indices, index]).select_rows(is_kept))
    is_at_boundary = np.column_stack([refit.is_at_boundary for refit in refits])
    return scores, is_at_boundary, is_distinct, ReplicateMixtures(components, is_distinct.any(axis=1))
