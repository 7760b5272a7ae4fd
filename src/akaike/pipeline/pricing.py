"""Trends a loss listing, ranks its severity models and prices each layer."""

from collections.abc import Sequence
from dataclasses import replace

from akaike.analysis.aggregate.analysis import AnnualLossAnalysis
from akaike.analysis.distribution_fit import GoodnessOfFitAnalysis
from akaike.analysis.pricing import PricingAnalysis
from akaike.core.criteria import Criterion
from akaike.datasets.experience import ExperienceData
from akaike.pipeline.comparison import Comparison
from akaike.pipeline.distributions import rank_families
from akaike.progress import ignore_progress


def price_experience(
    data: ExperienceData, families: Sequence[str] | str | None, criterion: Criterion | None
) -> Comparison:
    # A progress callback may be a closure, which cannot be pickled.
    stored_data = replace(data, options=replace(data.options, progress=ignore_progress))
    adjusted = stored_data.adjust_losses()
    ranking = replace(rank_families(adjusted.losses, families, criterion), analyses=())
    annual = AnnualLossAnalysis.from_ranking(ranking, adjusted.counts, data.options)
    analyses = (PricingAnalysis(ranking, stored_data, adjusted, annual), GoodnessOfFitAnalysis(ranking))
    return replace(ranking, title=f"Layer price for {data.pricing_year}", analyses=analyses)
