"""The tables that trace trend, burning cost and expected annual loss. In a workbook their results are formulas."""

from collections.abc import Iterator, Sequence

import numpy as np

from akaike.analysis.pricing import PricingAnalysis, compute_gross_means
from akaike.formatting import format_estimate
from akaike.report.builders.input_rows import MAX_LISTED_ROWS
from akaike.report.builders.ranking import collapse_minor_rows
from akaike.report.document import (
    DetailLevel,
    DocumentBlock,
    FormulaValue,
    Plot,
    PlotAxis,
    PlotGrid,
    PlotSeries,
    TableBlock,
    TableColumn,
    TableValue,
)
from akaike.report.number_formats import ESTIMATE, FACTOR, GENERAL, INTEGER, PERCENT, TEXT, WEIGHT

# References are [table, row, column], counted within the section.
_TREND, _PRICING_YEAR, _EXPOSURE, _BASE_YEAR, _BASE_INDEX = (f"[0,0,{column}]" for column in range(5))
_YEAR_TABLE, _TABLES_BEFORE_LAYERS, _TABLES_PER_LAYER = 1, 2, 2


def build_experience_blocks(analysis: PricingAnalysis, detail: DetailLevel) -> Iterator[DocumentBlock]:
    """A brief report has only the burning costs."""
    year_table, is_brief = _build_year_table(analysis), detail is DetailLevel.BRIEF
    year_columns = {column.key: index for index, column in enumerate(year_table.columns)}
    if not is_brief:
        yield from (_build_assumption_table(analysis), year_table)
    plots = []
    for index in range(len(analysis.layers)):
        cost_table = _build_expected_loss_table(analysis, index)
        fitted_mean = float(cost_table.rows[-1][-1] or 0)
        if not is_brief:
            yield cost_table
        yield _build_burning_cost_table(analysis, index, year_columns, fitted_mean, is_brief)
        plots += _build_burning_cost_plots(analysis, index, fitted_mean)
    if plots and not is_brief:
        yield PlotGrid(plots)
    if detail is DetailLevel.ROW_LEVEL:
        yield _build_loss_table(analysis, year_columns)


def _build_assumption_table(analysis: PricingAnalysis) -> TableBlock:
    data = analysis.data
    columns = [TableColumn("Trend", PERCENT), TableColumn("Pricing year", GENERAL), TableColumn("Exposure")]
    columns += [TableColumn("Index year", GENERAL), TableColumn("Index", GENERAL)] if data.index_base else []
    row = (data.trend or 0.0, data.pricing_year, data.options.exposure, *(data.index_base or ()))
    return TableBlock("Assumptions", columns, [row])


def _build_year_table(analysis: PricingAnalysis) -> TableBlock:
    data, table, counts = analysis.data, analysis.data.table, analysis.adjusted.counts
    inputs = [
        (TableColumn("Year", GENERAL, "year"), table.years),
        (
            TableColumn(table.exposure_name, ESTIMATE if (table.exposures % 1).any() else INTEGER, "exposure"),
            table.exposures,
        ),
        (TableColumn("Losses", INTEGER), counts.counts),
        (TableColumn("Threshold", key="threshold"), table.thresholds),
    ]
    if table.index is not None:
        inputs.append((TableColumn("Index", GENERAL, "index"), table.index))
    for noun, factors in (("count", table.count_development), ("amount", table.amount_development)):
        if (factors != 1).any():
            inputs.append((TableColumn(f"{noun.title()} development", FACTOR, noun), factors))
    columns = [column for column, _ in inputs]
    columns += [TableColumn("Factor", FACTOR, "factor"), TableColumn("Trended threshold")]
    rows = []
    for row, factor in enumerate(data.compute_factors().tolist()):
        cells = {column.key: f"[{_YEAR_TABLE},{row},{index}]" for index, column in enumerate(columns)}
        formula = f"(1+{_TREND})^({_PRICING_YEAR}-{_BASE_YEAR if data.index_base else cells['year']})"
        formula += f"*{_BASE_INDEX}/{cells['index']}" if data.index_base else ""
        formula += f"*{cells['amount']}" if "amount" in cells else ""
        threshold = FormulaValue(counts.thresholds[row], f"{cells['threshold']}*{cells['factor']}")
        rows.append((*(float(values[row]) for _, values in inputs), FormulaValue(factor, formula), threshold))
    note = "The factor takes a year's losses and its threshold to the price level of the pricing year."
    return TableBlock("Trend by year", columns, rows, note)


def _build_expected_loss_table(analysis: PricingAnalysis, layer_index: int) -> TableBlock:
    table, annual = _TABLES_BEFORE_LAYERS + _TABLES_PER_LAYER * layer_index, analysis.annual
    rows: list[Sequence[TableValue]] = []
    means, total = compute_gross_means(annual)[:, layer_index].tolist(), 0.0
    for row, model in enumerate(analysis.models):
        rate, cost = annual.count_fits[model.name].rate, annual.expected_layer_losses[model.name][layer_index]
        mean = means[row]
        total += model.weight * mean if np.isfinite(mean) else mean
        formula = f"[{table},{row},2]*{_EXPOSURE}*[{table},{row},3]"
        rows.append((model.name, model.weight, rate, cost, FormulaValue(mean, formula)))
    last = len(rows) - 1
    formula = f"SUMPRODUCT([{table},0,1]:[{table},{last},1],[{table},0,4]:[{table},{last},4])"
    rows.append(("Weighted mixture", 1.0, None, None, FormulaValue(total, formula)))
    columns = [TableColumn("Model", TEXT), TableColumn("Weight", WEIGHT), TableColumn("Rate")]
    columns += [TableColumn("Layer loss per loss"), TableColumn("Expected annual loss")]
    note = (
        f"Rate × exposure × layer loss per loss, for losses above "
        f"{format_estimate(analysis.adjusted.counts.thresholds.min())} and before aggregate terms. "
        "The weight, the rate and the layer loss come from the fits, so a change of trend needs a new run."
    )
    block = TableBlock(f"Fitted cost of {analysis.layers[layer_index]}", columns, rows, note, [last + 1])
    return collapse_minor_rows(block, analysis.ranking)


def _build_burning_cost_table(
    analysis: PricingAnalysis, layer_index: int, year_columns: dict[str, int], fitted_mean: float, is_brief: bool
) -> TableBlock:
    layer, cost, years = analysis.layers[layer_index], analysis.burning_costs[layer_index], analysis.data.table
    table, exposure = _TABLES_BEFORE_LAYERS + _TABLES_PER_LAYER * layer_index + 1, analysis.data.options.exposure
    fitted_cell, last = f"[{table - 1},{len(analysis.models)},4]", len(years.years) - 1
    rows: list[Sequence[TableValue]] = []
    for row, year in enumerate(years.years.tolist()):
        cells = {key: f"[{_YEAR_TABLE},{row},{index}]" for key, index in year_columns.items()}
        count, total, capped = (f"[{table},{row},{index}]" for index in (4, 5, 6))
        formula = f"({total}*{cells['factor']}-{count}*{layer.attachment!r}+{capped})"
        formula += f"*{cells['count']}" if "count" in cells else ""
        fitted = fitted_mean * years.exposures[row] / exposure
        rows.append(
            (
                f"{year:.0f}",
                FormulaValue(cost.layer_losses[row], formula),
                FormulaValue(fitted, f"{fitted_cell}*{cells['exposure']}/{_EXPOSURE}"),
                "yes" if cost.is_complete[row] else "no",
                *(float(values[row]) for values in (cost.inner_counts, cost.inner_totals, cost.other_payments)),
            )
        )
    losses, flags = (f"[{table},0,{index}]:[{table},{last},{index}]" for index in (1, 3))
    exposures = f"[{_YEAR_TABLE},0,{year_columns['exposure']}]:[{_YEAR_TABLE},{last},{year_columns['exposure']}]"
    formula = f'SUMIF({flags},"yes",{losses})/SUMIF({flags},"yes",{exposures})*{_EXPOSURE}'
    annual_costs = FormulaValue(cost.annual_cost, formula), FormulaValue(fitted_mean, fitted_cell)
    rows.append((f"At {analysis.data.pricing_year} exposure", *annual_costs, None, None, None, None))
    columns = [TableColumn("Year", TEXT), TableColumn("Burning cost"), TableColumn("Fitted cost")]
    columns += [TableColumn("Complete"), TableColumn("Losses inside", INTEGER)]
    columns += [TableColumn("Their original sum"), TableColumn("Other payments")]
    note = "Trended, and before aggregate terms."
    if not cost.is_complete.all():
        note += (
            " A year whose trended threshold is above the attachment is incomplete, and is left out of the last row."
        )
    if not is_brief:
        note += (
            " Burning cost is the original sum × the factor, less the attachment for each loss inside the layer, plus "
            "the other payments, times any count development. Other payments are on losses that exhaust the layer or "
            "reach a policy limit, or that are alone inside it in their year."
        )
    width = 4 if is_brief else len(columns)
    return TableBlock(f"Burning cost of {layer}", columns[:width], [row[:width] for row in rows], note, [last + 1])


def _build_burning_cost_plots(analysis: PricingAnalysis, layer_index: int, fitted_mean: float) -> list[Plot]:
    if not np.isfinite(fitted_mean):
        return []
    years, cost = analysis.data.table, analysis.burning_costs[layer_index]
    labels = [
        f"’{year % 100:02.0f}{'' if is_complete else '*'}"
        for year, is_complete in zip(years.years, cost.is_complete, strict=True)
    ]
    fitted = fitted_mean * years.exposures / analysis.data.options.exposure
    series = [
        PlotSeries("Burning cost", [], cost.layer_losses.tolist(), "bars", is_data=True),
        PlotSeries("Fitted cost", [], fitted.tolist(), "line"),
    ]
    note = "" if cost.is_complete.all() else "* The year's trended threshold is above the attachment."
    x, y = PlotAxis("Year", categories=labels), PlotAxis("Loss to the layer", includes_zero=True)
    return [Plot(f"Burning and fitted cost of {analysis.layers[layer_index]}", x, y, series, note)]


def _build_loss_table(analysis: PricingAnalysis, year_columns: dict[str, int]) -> TableBlock:
    data, limits = analysis.data, analysis.data.options.policy_limits
    table = _TABLES_BEFORE_LAYERS + _TABLES_PER_LAYER * len(analysis.layers)
    payments = [layer.compute_payments(analysis.capped_losses) for layer in analysis.layers]
    rows = []
    for row, year_index in enumerate(data.year_indices[:MAX_LISTED_ROWS].tolist()):
        limit = None if limits is None or np.isinf(limits[row]) else float(limits[row])
        formula = f"[{table},{row},1]*[{_YEAR_TABLE},{year_index},{year_columns['factor']}]"
        trended = FormulaValue(analysis.adjusted.losses.lower[row], formula)
        capped = f"MIN([{table},{row},2]:[{table},{row},3])"
        layer_cells = []
        for layer, values in zip(analysis.layers, payments, strict=True):
            excess = f"MAX({capped}-{layer.attachment!r},0)"
            layer_cells.append(
                FormulaValue(values[row], f"MIN({excess},{layer.width!r})" if layer.width < np.inf else excess)
            )
        rows.append((float(data.table.years[year_index]), float(data.losses.lower[row]), trended, limit, *layer_cells))
    columns = [TableColumn("Year", GENERAL), *map(TableColumn, ("Loss", "Trended loss", "Policy limit"))]
    columns += [TableColumn(str(layer)) for layer in analysis.layers]
    return TableBlock(f"Individual losses: {len(rows):,} of {data.losses.n:,}", columns, rows)
