"""The tariff table, and a chart of each variable's relativities over its exposure."""

import math
from collections.abc import Iterator, Sequence

from akaike.analysis.regression.relativities import Relativity, RelativityAnalysis
from akaike.core.ranking import Ranking
from akaike.formatting import format_estimate, format_list, quote_text
from akaike.report.builders.ranking import count_leaders
from akaike.report.builders.regression import build_coefficient_table
from akaike.report.colours import MINOR_COLOUR
from akaike.report.document import (
    DetailLevel,
    DocumentBlock,
    Plot,
    PlotAxis,
    PlotGrid,
    PlotSeries,
    Section,
    TableBlock,
    TableColumn,
    TableValue,
)
from akaike.report.number_formats import ESTIMATE, INTEGER, SCORE, TEXT, WEIGHT, NumberFormat

_RELATIVITY = NumberFormat(
    lambda value: f"{value:,.{3 if value < 100 else 1}f}" if value >= 0.01 else format_estimate(value),
    lambda value: ("#,##0.000" if value < 100 else "#,##0.0") if value >= 0.01 else ESTIMATE.select_code(value),
)
_LEADER_COLOUR = "0072B2"
_MAX_PLOTTED_LEVELS, _MAX_PLOTS, _MAX_SEVERITY_MODELS = 40, 12, 10
_MAX_PLOTTED_UPPER_RATIO = 5
"""An interval is cut off at this multiple of the largest relativity, so that one sparse level cannot flatten a plot."""


def build_sections(analysis: RelativityAnalysis, detail: DetailLevel) -> Iterator[Section]:
    base_rate = analysis.rows[0]
    blocks: list[DocumentBlock] = [build_tariff_table(analysis)]
    if detail > DetailLevel.BRIEF and (plots := list(_build_plots(analysis))[:_MAX_PLOTS]):
        blocks.append(PlotGrid(plots))
    headline, key_figures = "", []
    if analysis.severity and base_rate.relativity is not None:
        key_figures = [("Base pure premium", premium := format_estimate(base_rate.relativity))]
        headline = f"The pure premium at the base levels is {premium} for an exposure of 1."
    yield Section("Relativities", blocks, headline=headline, is_primary=True, key_figures=key_figures)
    if analysis.severity:
        yield _build_severity_section(analysis.severity)


def build_tariff_table(analysis: RelativityAnalysis) -> TableBlock:
    family, data = analysis.leader.family, analysis.leader.design.data
    ratio_heading = "Premium" if analysis.severity else "Odds ratio" if family.link == "logit" else "Relativity"
    has_sizes = any(size is not None for size in (data.exposure, data.weights, data.trials))
    rows = analysis.rows
    columns: list[tuple[TableColumn, Sequence[TableValue]]] = [
        (TableColumn("Variable", TEXT), [row.factor for row in rows]),
        (
            TableColumn("Level", TEXT),
            [row.level + " (base)" * (row.is_base and row.factor in analysis.variables) for row in rows],
        ),
        (
            TableColumn("Exposure", ESTIMATE) if has_sizes else TableColumn("Rows", INTEGER),
            [row.exposure for row in rows],
        ),
        (
            TableColumn(
                data.response_name if family.is_discrete else "Total", INTEGER if family.is_discrete else ESTIMATE
            ),
            [row.actual for row in rows],
        ),
        (TableColumn("A/E", _RELATIVITY), [row.actual / row.expected if row.expected > 1e-6 else None for row in rows]),
    ]
    fields = {"frequency": "Frequency", "severity": "Severity"} if analysis.severity else {}
    fields |= {"relativity": ratio_heading, "lower": "Lower", "upper": "Upper"}
    if _has_average(analysis):
        fields["averaged"] = "Averaged"
    columns += [
        (TableColumn(heading, _RELATIVITY), [getattr(row, name) for row in rows]) for name, heading in fields.items()
    ]
    headers, values = zip(*columns, strict=True)
    cells = list(map(list, zip(*values, strict=True)))
    cells[0][1] = "base levels"
    title = (
        "Tariff of the pure premium"
        if analysis.severity
        else f"Relativities of {quote_text(analysis.ranking.leader.name)}"
    )
    return TableBlock(title, headers, cells, " ".join(list_tariff_notes(analysis)), highlighted_rows=(0,))


def list_tariff_notes(analysis: RelativityAnalysis) -> Iterator[str]:
    quantity = "odds" if analysis.leader.family.link == "logit" else "rate"
    groups = "each variable and each interaction" if analysis.interactions else "each variable"
    yield f"Multiply the base {quantity} by one row for {groups}."
    yield "A/E is the actual total over the total that the leader expects. Lower and Upper are its 95% interval."
    if any(variable.is_banded for variable in analysis.variables.values()):
        yield "A numeric variable's relativity is exact at the value shown, which is the median of the range beside it."
    if names := analysis.linear_variables:
        yield f"{format_list(names)}: fitted as a linear term. For another shape, use cut, ns or a factor."
    if _has_average(analysis):
        yield "Averaged is the weighted geometric mean over the models with its link."
    if any(row.relativity is None for row in analysis.rows):
        yield "A blank marks a level, or its base level, with no rows or no events: merge it or choose another base."
    if interactions := analysis.untabulated_interactions:
        yield f"The table does not reproduce {format_list(map(':'.join, interactions))}: predict those rows instead."


def _has_average(analysis: RelativityAnalysis) -> bool:
    return any(len(ranking.distinct.models) > 1 for ranking in (analysis.ranking, analysis.severity) if ranking)


def _build_plots(analysis: RelativityAnalysis) -> Iterator[Plot]:
    for name in analysis.variables:
        rows = [row for row in analysis.rows[1:] if row.factor == name and row.relativity is not None]
        if 1 < len(rows) <= _MAX_PLOTTED_LEVELS and any(row.lower or row.averaged_lower for row in rows):
            yield _build_plot(name, rows, analysis)


def _build_plot(name: str, rows: Sequence[Relativity], analysis: RelativityAnalysis) -> Plot:
    relativities = [row.relativity or 0.0 for row in rows]
    limit = _MAX_PLOTTED_UPPER_RATIO * max(relativities)
    lower = [row.lower or relativity for row, relativity in zip(rows, relativities, strict=True)]
    upper = [min(row.upper or relativity, limit) for row, relativity in zip(rows, relativities, strict=True)]
    series = [
        PlotSeries("95% interval", (), lower, "band", y_upper=upper, colour=_LEADER_COLOUR),
        PlotSeries("leader", (), relativities, colour=_LEADER_COLOUR),
    ]
    if _has_average(analysis) and all(row.averaged for row in rows):
        series.append(PlotSeries("model average", (), [row.averaged or 0.0 for row in rows], "dashed"))
    if has_exposure := not math.isnan(rows[0].exposure):
        series.insert(
            0,
            PlotSeries("exposure", (), [row.exposure for row in rows], "bars", is_secondary=True, colour=MINOR_COLOUR),
        )
    is_banded = analysis.variables[name].is_banded
    return Plot(
        name,
        PlotAxis(name, categories=[row.level.partition(" (")[0] if is_banded else row.level for row in rows]),
        PlotAxis("Pure premium relativity" if analysis.severity else "Relativity", includes_zero=True),
        series,
        y2=PlotAxis("Exposure", includes_zero=True) if has_exposure else None,
    )


def _build_severity_section(ranking: Ranking) -> Section:
    models = ranking.models[: count_leaders(ranking, _MAX_SEVERITY_MODELS)]
    columns = (
        TableColumn("Model", TEXT),
        TableColumn("k", INTEGER),
        TableColumn(ranking.criterion, SCORE),
        TableColumn("Delta", SCORE),
        TableColumn("Weight", WEIGHT),
    )
    rows = [(model.name, model.k, model.score, model.delta, model.weight) for model in models]
    note = f"The best {len(models)} of {len(ranking.models):,}, on the {ranking.n:,.0f} rows with a cost."
    table = TableBlock("Models of the cost per claim", columns, rows, note)
    return Section("Severity", [table, build_coefficient_table(ranking.leader)])
