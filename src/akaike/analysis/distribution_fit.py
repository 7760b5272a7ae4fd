"""A fitted distribution with its diagnostics and risk measures, each computed on first use."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, fields
from functools import cached_property
from typing import Any, Self, cast

from akaike.analysis.base import Analysis
from akaike.analysis.diagnostics.goodness_of_fit import GoodnessOfFit, assess_goodness_of_fit
from akaike.analysis.diagnostics.plot_data import FitPlotData, compute_plot_data
from akaike.analysis.risk.mixture import MixtureBatch, Portfolio
from akaike.core.candidates import Candidate
from akaike.core.caveats import Caveat
from akaike.core.ranking import RankedModel, Ranking
from akaike.datasets.analysis_options import AnalysisOptions
from akaike.datasets.observations import SeverityData
from akaike.distributions.families.registry import find_family
from akaike.fitting.univariate.fit import DistributionFit, FamilyFits
from akaike.formatting import quote_text


@dataclass(frozen=True, eq=False)
class AnalyzedFit(DistributionFit):
    """The `FittedModel` of a ranked distribution."""

    options: AnalysisOptions = field(default=AnalysisOptions(), repr=False)

    @classmethod
    def from_fit(cls, fit: DistributionFit, options: AnalysisOptions) -> Self:
        return cls(**{member.name: getattr(fit, member.name) for member in fields(fit)}, options=options)

    @cached_property
    def risk(self) -> dict[str, float | None] | None:
        """The risk measures per reported claim; None for counts."""
        if not isinstance(self.likelihood_data.observations, SeverityData):
            return None
        portfolio = Portfolio.from_likelihood_data(self.likelihood_data)
        mixture = MixtureBatch.from_distributions([self.distribution], [1.0], portfolio)
        return self.options.summarize_risk(mixture.compute_single_measures(self.options.measures))

    @cached_property
    def plot_data(self) -> FitPlotData:
        return compute_plot_data(self.distribution, self.likelihood_data)

    @cached_property
    def goodness_of_fit(self) -> GoodnessOfFit:
        return assess_goodness_of_fit(self.maximum, self.likelihood_data)

    @property
    def misfit(self) -> str | None:
        return self.goodness_of_fit.description if self.goodness_of_fit.is_poor else None


@dataclass(frozen=True, eq=False)
class GoodnessOfFitAnalysis(Analysis):
    ranking: Ranking

    def collect_caveats(self) -> Iterator[Caveat]:
        for model in self.ranking.distinct.models:
            if (family := find_family(get_analyzed_fit(model).name)) and family.irregularity:
                yield Caveat(
                    "irregular-model",
                    "AIC is approximate for a mixture or splice",
                    f"For {quote_text(model.name)}, k = {model.k} counts every estimated parameter, but "
                    f"{family.irregularity}. Treat a difference of a few units as undecided.",
                )

    def build_model_json_fields(self, model: RankedModel) -> dict[str, Any]:
        return {"goodness_of_fit": [asdict(test) for test in get_analyzed_fit(model).goodness_of_fit.statistics]}


def build_candidates(fits: FamilyFits, options: AnalysisOptions) -> list[Candidate]:
    """Return the fitted families in order, then the excluded ones. `options` selects each fit's `risk`."""
    analyzed = (AnalyzedFit.from_fit(fit, options) for fit in fits.fitted)
    return [
        *(Candidate(fit.name, loglik=fit.loglik, k=fit.k, n=fit.likelihood_data.n, fit=fit) for fit in analyzed),
        *(Candidate(excluded.name, failure=excluded.reason) for excluded in fits.excluded),
    ]


def get_analyzed_fit(model: RankedModel) -> AnalyzedFit:
    """Return the fit of a `model` that came from `build_candidates`."""
    return cast(AnalyzedFit, model.fit)
