"""The table of limited expected values and increased-limit factors."""

from collections.abc import Iterator, Sequence

from akaike.analysis.increased_limits import IncreasedLimitsAnalysis
from akaike.fitting.univariate.fit import get_fit
from akaike.formatting import format_number
from akaike.report.document import DetailLevel, Section, TableBlock, TableColumn, TableValue
from akaike.report.number_formats import FACTOR, TEXT, WEIGHT


def build_sections(analysis: IncreasedLimitsAnalysis, detail: DetailLevel) -> Iterator[Section]:
    columns = [TableColumn("Model", TEXT), TableColumn("Weight", WEIGHT)]
    columns += [TableColumn(format_number(limit), FACTOR) for limit in analysis.limits]
    rows: list[Sequence[TableValue]] = [
        (model.name, model.weight, *(result.models[model.name]["ilf"] for result in analysis.results))
        for model in analysis.ranking.distinct.models
    ]
    yield Section("Increased limits", [build_factor_table(analysis), TableBlock("Factors by model", columns, rows)])


def build_factor_table(analysis: IncreasedLimitsAnalysis) -> TableBlock:
    headings = ["ILF", "Lowest model", "Highest model", *["95% from", "95% to"] * bool(analysis.bootstrap)]
    columns = [TableColumn("Limit"), TableColumn("Limited expected value")]
    columns += [TableColumn(heading, FACTOR) for heading in headings]
    rows = [
        (result.limit, result.lev, result.ilf, *result.ilf_range, *(result.interval or (None, None)))[: len(columns)]
        for result in analysis.results
    ]
    note = (
        f"Each factor is relative to a limit of {format_number(analysis.limits[0])} on the ground-up loss, with no "
        "expenses or risk load. The lowest and highest are among the models in the 95% set."
    )
    if len(get_fit(analysis.ranking.leader).likelihood_data.deductibles):
        note += " The values are per reported claim, given that the loss exceeds its deductible."
    return TableBlock("Increased-limit factors of the weighted mixture", columns, rows, note)
