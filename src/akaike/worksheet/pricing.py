"""The worksheet function that prices a layer. The mixture's mean comes first, so that a single cell shows it."""

from typing import Annotated, cast

from akaike.datasets.analysis_options import AnalysisOptions
from akaike.datasets.pricing_terms import PricingTerms
from akaike.parsing.cells import format_cell
from akaike.parsing.claims.literals import parse_trend
from akaike.parsing.options import FitOptions, ReadOptions
from akaike.pipeline.reader import price_grids
from akaike.worksheet.claims import FamiliesArgument, LimitBasisArgument, list_parse_notes
from akaike.worksheet.ranges import RangeArgument
from akaike.worksheet.registry import worksheet_function
from akaike.worksheet.risk import WidthArgument, read_layer
from akaike.worksheet.tables import add_range_context, stack_blocks
from akaike.worksheet.values import BLANK, Rows
lazy from akaike.analysis.pricing import find_pricing_analysis
lazy from akaike.parsing.experience.reader import build_range_grids
lazy from akaike.report.builders.pricing import build_layer_table

_EXAMPLE_LOSSES = (
    '{"Year","Loss";2022,120;2022,310;2022,940;2023,150;2023,480;2023,2400;2024,130;2024,250;2024,560;2024,1300}'
)
_EXAMPLE_YEARS = '{"Year","Exposure","Threshold";2022,90,100;2023,95,100;2024,100,100}'


@worksheet_function(
    name="PRICE_LAYER",
    category="Decisions",
    example=f'=PRICE_LAYER({_EXAMPLE_LOSSES},{_EXAMPLE_YEARS},1000,500,0.05,2025,110,"single_pareto,lognormal")',
)
def price_layer(
    losses: Annotated[RangeArgument, "The losses with their headings, such as Year, Loss and Limit. Or one column."],
    years: Annotated[
        RangeArgument, "A table headed Year, Exposure, Threshold and any Index. Or the year of each loss."
    ],
    width: WidthArgument,
    attachment: Annotated[float | None, "The ground-up loss at which it starts to pay: the 50 of 200 xs 50."],
    trend: Annotated[RangeArgument | None, "The annual inflation of losses and thresholds, such as 5%."] = None,
    year: Annotated[float | None, "The year to price. Left out: the one after the experience."] = None,
    exposure: Annotated[float | None, "The exposure of that year. Left out: its row's, or the last year's."] = None,
    families: FamiliesArgument = None,
    aggregate_deductible: Annotated[float | None, "Deducted from the year's total loss to the layer."] = None,
    aggregate_limit: Annotated[float | None, "The most that the layer pays in a year."] = None,
    reinstatements: Annotated[float | None, "Their number. Left out: unlimited and free."] = None,
    reinstatement_rate: Annotated[float | None, "The premium for one full reinstatement. Left out: 100%."] = None,
    threshold: Annotated[float | None, "One reporting threshold, if the table of years has none."] = None,
    frequency: Annotated[str | None, '"poisson" or "negative_binomial". Left out: both, weighted by AIC.'] = None,
    level: Annotated[float | None, "For the annual VaR and TVaR. Left out: 0.995."] = None,
    resamples: Annotated[float | None, "The number of resamples for a 95% interval, such as 200."] = None,
    limit_basis: LimitBasisArgument = None,
) -> Rows:
    """Returns the expected annual loss to a layer, with its spread and premium: first for the weighted mixture of
    the distributions fitted to the trended losses, then for each."""
    trend_text = format_cell(trend.rows[0][0]) if trend else ""
    layer_terms = (aggregate_deductible, aggregate_limit, reinstatements, reinstatement_rate)
    terms = PricingTerms(
        parse_trend(trend_text) if trend_text else None, year, exposure, frequency, *map(_wrap_optional, layer_terms)
    )
    bootstrap = int(resamples) if resamples and resamples.is_integer() else cast(int, resamples or 0)
    analysis_options = AnalysisOptions(_wrap_optional(level), (read_layer(width, attachment),), bootstrap=bootstrap)
    fitting = FitOptions(
        "severity",
        families,
        limit_basis=limit_basis and limit_basis.lower(),
        deductible=threshold,
        analysis_options=analysis_options,
        pricing=terms,
    )
    listing, year_grid = build_range_grids(losses.rows, years.rows)
    with add_range_context():
        comparisons = price_grids([listing], ReadOptions(fitting=fitting), year_grid=year_grid).require_comparisons()
    (comparison,) = comparisons
    analysis = find_pricing_analysis(comparison.analyses)
    table = build_layer_table(analysis, 0).to_cells()
    block: Rows = [[table[1][2], f"Expected loss to {analysis.layers[0]} in {analysis.data.pricing_year}"]]
    block += map(list, table)
    block.append(["Burning cost, before aggregate terms", BLANK, analysis.burning_costs[0].annual_cost])
    notes = [caveat.full_text for caveat in analysis.collect_caveats()] + list_parse_notes(comparison)
    notes += [f"Excluded: {model.name}, because {model.reason}." for model in comparison.excluded]
    if comparison.leader.fit and (misfit := comparison.leader.fit.misfit):
        notes.append(f"Even the leader fits badly: {misfit}.")
    return stack_blocks(comparisons, [block + [[BLANK, note] for note in notes]])


def _wrap_optional(number: float | None) -> tuple[float, ...]:
    return () if number is None else (number,)
