"""Fits families to observations, ranks them and attaches the analyses."""

from collections.abc import Iterable
from dataclasses import replace

from akaike.analysis.base import Analysis
from akaike.analysis.bootstrap.analysis import BootstrapAnalysis
from akaike.analysis.diagnostics.penalties import PenaltyAnalysis
from akaike.analysis.distribution_fit import GoodnessOfFitAnalysis, build_candidates
from akaike.analysis.increased_limits import IncreasedLimitsAnalysis
from akaike.analysis.risk.analysis import RiskAnalysis
from akaike.analysis.risk.tail_index import has_infinite_mean
from akaike.core.criteria import AIC, Criterion
from akaike.core.ranking import Ranking, rank_fits
from akaike.datasets.analysis_options import AnalysisOptions
from akaike.datasets.observations import Observations, SeverityData
from akaike.distributions.families.registry import get_families, select_families
from akaike.distributions.families.single_pareto import SinglePareto
from akaike.errors import AkaikeError
from akaike.fitting.univariate.fit import fit_families, get_fit
from akaike.formatting import format_count, format_list, quote_text
from akaike.pipeline.comparison import Comparison
from akaike.progress import ignore_progress


def rank_families(
    observations: Observations,
    families: Iterable[str] | str | None = None,
    criterion: Criterion | None = None,
    options: AnalysisOptions | None = None,
) -> Comparison:
    if criterion and criterion.is_quasi:
        raise AkaikeError(f"{criterion.name} does not apply to fitted distributions", "Use AIC, AICc, BIC or TIC")
    options = options or AnalysisOptions()
    fits = fit_families(observations, families, options.per_ground_up_loss, options.progress)
    if not fits.fitted:
        reasons = format_list(f"{quote_text(excluded.name)} ({excluded.reason})" for excluded in fits.excluded)
        raise AkaikeError(f"no family could be fitted: {reasons}", "Give more data, or choose simpler families")
    ranking = rank_fits(build_candidates(fits, replace(options, progress=ignore_progress)), criterion or AIC)
    ranking, notes = _drop_rejected_tail_family(ranking) if families is None else (ranking, ())
    title = f"Claim {observations.kind}"
    return Comparison.from_ranking(ranking, title=title, notes=notes, analyses=_build_analyses(ranking, options))


def _drop_rejected_tail_family(ranking: Ranking) -> tuple[Ranking, tuple[str, ...]]:
    """Above a small deductible, the single-parameter Pareto has no support yet makes the mixture's mean infinite."""
    for index, model in enumerate(ranking.models):
        is_rejected = model.name == SinglePareto.name and model.is_negligible
        if is_rejected and has_infinite_mean(get_fit(model).distribution).any():
            note = (
                f"The single-parameter Pareto is not ranked: its {ranking.criterion} is {model.delta:,.1f} above the "
                "leader's, and its mean is infinite. Name it among the families to rank it."
            )
            return ranking.select_models([*range(index), *range(index + 1, len(ranking.models))]), (note,)
    return ranking, ()


def select_zero_truncated_families(observations: Observations, families: Iterable[str] | str | None) -> list[str]:
    """Return the names of the zero-truncated forms of `families`, by default all, for counts with no zeros."""
    if zero_count := int(observations.weights[observations.upper == 0].sum()):
        raise AkaikeError(
            f"zeros are declared unobserved, but {format_count(zero_count, 'observation')} with a count of 0 "
            f"{'is' if zero_count == 1 else 'are'} in the data",
            "Remove those rows, or fit the counts without zero truncation",
        )
    available = [name for name, family in get_families(observations.kind).items() if not family.allows_zero]
    if families is None:
        return available
    names = []
    for family in select_families(observations.kind, families):
        names.append(f"zero_truncated_{family.name}" if family.allows_zero else family.name)
        if names[-1] not in available:
            cause = f"{quote_text(family.name)} has no zero-truncated form, since extra zeros are then unobserved"
            raise AkaikeError(cause, "Choose from poisson, negative_binomial and geometric")
    return names


def attach_analyses(comparison: Comparison, options: AnalysisOptions) -> Comparison:
    """Return `comparison`, a ranking of distributions, with its analyses rebuilt for `options`."""
    return replace(comparison, analyses=_build_analyses(replace(comparison, analyses=()), options))


def _build_analyses(ranking: Ranking, options: AnalysisOptions) -> tuple[Analysis, ...]:
    observations = get_fit(ranking.leader).likelihood_data.observations
    options.check_attachments(observations)
    bootstrap = BootstrapAnalysis.from_ranking(ranking, options) if options.bootstrap else None
    options = replace(options, progress=ignore_progress)  # A progress callback may not be picklable.
    risk = RiskAnalysis(ranking, options, bootstrap) if isinstance(observations, SeverityData) else None
    ilf = IncreasedLimitsAnalysis(ranking, options.ilf, bootstrap) if risk and options.ilf else None
    return tuple(filter(None, (risk, ilf, bootstrap, GoodnessOfFitAnalysis(ranking), PenaltyAnalysis(ranking))))
