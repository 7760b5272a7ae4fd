"""Fitted distributions: their parameters, goodness-of-fit tests and diagnostic plots."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import batched

import numpy as np

from akaike.analysis.diagnostics.plot_data import HistogramBin, compute_max_classes
from akaike.analysis.distribution_fit import AnalyzedFit, GoodnessOfFitAnalysis, get_analyzed_fit
from akaike.core.ranking import Ranking
from akaike.datasets.observations import Observations, SeverityData
from akaike.formatting import format_estimate, format_list, format_number, quote_text
from akaike.report.builders.ranking import collapse_minor_rows
from akaike.report.document import (
    DetailLevel,
    Paragraph,
    Plot,
    PlotAxis,
    PlotGrid,
    PlotSeries,
    Section,
    TableBlock,
    TableColumn,
    TableValue,
)
from akaike.report.number_formats import INTEGER, P_VALUE, SCORE, TEXT

_MAX_PLOTTED_FITS = 3
_MAX_CLASSES = 25


def build_sections(analysis: GoodnessOfFitAnalysis, detail: DetailLevel) -> Iterator[Section]:
    ranking = analysis.ranking
    observations = get_analyzed_fit(ranking.leader).likelihood_data.observations
    yield Section("Parameters", [_build_parameter_table(ranking)], fitting_methods=_describe_fitting(observations))
    if detail is DetailLevel.BRIEF:
        return
    models = ranking.distinct.models
    fits = {model.name: get_analyzed_fit(model) for model in models}
    # The runner-up is plotted even if its weight is negligible, for contrast.
    leaders = {
        model.name: fits[model.name]
        for index, model in enumerate(models[:_MAX_PLOTTED_FITS])
        if index < 2 or not model.is_negligible
    }
    is_severity = isinstance(observations, SeverityData)
    count_table, count_plot = _build_class_counts(leaders, is_severity)
    plots = PlotGrid([*(_build_severity_plots(leaders, detail) if is_severity else ()), count_plot])
    verdict = Paragraph(_describe_goodness(ranking.leader.name, fits[ranking.leader.name]))
    test_tables = (collapse_minor_rows(table, ranking) for table in _build_test_tables(fits))
    yield Section("Goodness of fit", [verdict, plots, *test_tables, count_table])


def _describe_fitting(observations: Observations) -> str:
    is_interval, is_open = observations.lower < observations.upper, np.isinf(observations.upper)
    features = {
        "left truncation at the deductible": observations.deductible.any(),
        "right censoring": is_open.any(),
        "the grouping of observations into intervals": (is_interval & ~is_open).any(),
        "each observation’s exposure": (observations.exposure != 1).any(),
    }
    allowances = format_list(feature for feature, applies in features.items() if applies)
    return f"Each distribution was fitted by maximum likelihood{allowances and f', allowing for {allowances}'}."


def _build_parameter_table(ranking: Ranking) -> TableBlock:
    rows: list[Sequence[TableValue]] = []
    row_names: list[str] = []
    for model in ranking.models:
        label = f"{model.name} (collapsed)" if model.limit else model.name
        params = model.limit.params if model.limit else model.params or {}
        row_names += [model.name] * len(params)
        for index, (name, estimate) in enumerate(params.items()):
            rows.append(("" if index else label, name, estimate, model.se.get(name) if model.se else None))
    columns = (TableColumn("Model", TEXT), TableColumn("Parameter", TEXT))
    note = "Standard errors come from the observed information, and assume that the model is right."
    if any(model.limit for model in ranking.models):
        note += " A collapsed fit shows the parameters of the distribution that it collapses to."
    observations = get_analyzed_fit(ranking.leader).likelihood_data.observations
    if observations.deductible.any():
        note += " The parameters describe ground-up losses, including the unseen ones below the deductible."
    if (observations.exposure != 1).any():
        note += " A mean is per unit of exposure."
    estimate_columns = (TableColumn("Estimate"), TableColumn("Standard error"))
    table = TableBlock("Maximum likelihood estimates", (*columns, *estimate_columns), rows, note)
    return collapse_minor_rows(table, ranking, row_names)


def _describe_goodness(label: str, leader: AnalyzedFit) -> str:
    name, goodness = quote_text(label), leader.goodness_of_fit
    if not goodness.statistics:
        return f"The data are too few to test whether {name} fits them."
    departure = f"The data depart from the leader, {name}, by more than chance explains"
    if goodness.is_poor:
        return f"{departure}: {goodness.description}."
    if goodness.is_rejected:
        return f"{departure} ({goodness.description}), but no class is clearly out by more than 10%."
    return f"These tests find no clear departure from the leader, {name}. They say nothing beyond the largest value."


def _build_test_tables(fits: Mapping[str, AnalyzedFit]) -> list[TableBlock]:
    """One table, or none if no test applies."""
    test_names = list(dict.fromkeys(test.name for fit in fits.values() for test in fit.goodness_of_fit.statistics))
    columns = [TableColumn("Model", TEXT)]
    for name in test_names:
        columns += [TableColumn(name), TableColumn("p-value", P_VALUE)]
    rows = []
    for label, fit in fits.items():
        results = {test.name: (test.value, test.p_value) for test in fit.goodness_of_fit.statistics}
        rows.append((label, *(value for name in test_names for value in results.get(name, (None, None)))))
    note = (
        "A small p-value is evidence against the model. The tests allow for any truncation, censoring and exposure "
        "and for the estimation of the parameters, and are large-sample approximations."
    )
    return [TableBlock("Tests of fit", columns, rows, note, highlighted_rows=[0])] if test_names else []


def _build_class_counts(fits: Mapping[str, AnalyzedFit], is_severity: bool) -> tuple[TableBlock, Plot]:
    """Observed and expected counts, with adjacent classes merged if there are too many."""
    leader = next(iter(fits.values()))
    max_classes = min(_MAX_CLASSES, compute_max_classes(leader.likelihood_data.observations.n))
    group_size = math.ceil(len(leader.plot_data.counts) / max_classes)
    groups_by_fit = [list(batched(fit.plot_data.counts, group_size, strict=False)) for fit in fits.values()]
    labels = [_format_class_label(group, is_severity) for group in groups_by_fit[0]]
    observed = [sum(histogram_bin.observed for histogram_bin in group) for group in groups_by_fit[0]]
    expected = [[sum(histogram_bin.fitted for histogram_bin in group) for group in groups] for groups in groups_by_fit]
    quantity = "Loss" if is_severity else "Count"
    table = TableBlock(
        "Observed and expected numbers",
        [
            TableColumn(quantity, TEXT),
            TableColumn("Observed", INTEGER),
            *(TableColumn(name, SCORE) for name in fits),
        ],
        list(zip(labels, observed, *expected, strict=True)),
        "Each model's column is the number that it expects, given every row's own terms.",
    )
    series = [PlotSeries(name, (), counts, "bars") for name, counts in zip(fits, expected, strict=True)]
    return table, Plot(
        "Observed against expected",
        PlotAxis(quantity, categories=labels),
        PlotAxis("Observations", includes_zero=True),
        [PlotSeries("observed", (), observed, "bars", is_data=True), *series],
    )


def _format_class_label(bins: Sequence[HistogramBin], is_severity: bool) -> str:
    lower, upper, format_bound = bins[0].lower, bins[-1].upper, format_estimate if is_severity else format_number
    if upper is None:
        return f"over {format_bound(lower)}" if is_severity else f"{format_bound(lower)}+"
    return format_bound(lower) if lower == upper else f"{format_bound(lower)} to {format_bound(upper)}"


def _build_severity_plots(fits: Mapping[str, AnalyzedFit], detail: DetailLevel) -> Iterator[Plot]:
    leader_name, leader = next(iter(fits.items()))
    plot_data, loss_axis = leader.plot_data, PlotAxis("Loss", is_log=True)
    if plot_data.histogram:
        edges = [
            edge
            for histogram_bin in plot_data.histogram
            for edge in (histogram_bin.lower, histogram_bin.upper or histogram_bin.lower)
        ]
        histogram = PlotSeries(
            "data",
            edges,
            [histogram_bin.observed for histogram_bin in plot_data.histogram for _ in range(2)],
            is_data=True,
        )
        curves = [PlotSeries(name, fit.plot_data.density.x, fit.plot_data.density.fitted) for name, fit in fits.items()]
        note = "A curve that fits runs through the middle of each step."
        note += f" Losses are those above {format_number(plot_data.threshold)}." if plot_data.threshold else ""
        density_axis = PlotAxis("Density of log loss", includes_zero=True)
        yield Plot("Data and fitted curves", loss_axis, density_axis, [histogram, *curves], note)
    is_row_level = detail is DetailLevel.ROW_LEVEL
    points_note = "Each point is an individual loss." if is_row_level else "Each point is a class boundary."
    tails = [fit.plot_data.tail if is_row_level else fit.plot_data.binned_tail for fit in fits.values()]
    if tails[0].x:
        min_survival = min(tails[0].observed) / 10  # a log axis has no room for a curve far below the data
        series = [PlotSeries("data", tails[0].x, tails[0].observed, "points", is_data=True)]
        for name, tail in zip(fits, tails, strict=True):
            series.append(PlotSeries(name, *_select_above(tail.x, tail.fitted, min_survival)))
        note = f"{points_note} Points above a curve mean that large losses are more common than the model says."
        yield Plot("Tail", loss_axis, PlotAxis("Chance of a larger loss", is_log=True), series, note)
    quantiles = plot_data.quantiles if is_row_level else plot_data.binned_quantiles
    observed, fitted = _select_above(quantiles.observed, quantiles.fitted, 0)
    if observed:
        diagonal = [min(observed), max(observed)]
        yield Plot(
            "Q-Q plot",
            PlotAxis("Fitted quantile", is_log=True),
            PlotAxis("Observed loss", is_log=True),
            [
                PlotSeries("perfect fit", diagonal, diagonal, "dashed"),
                PlotSeries(leader_name, fitted, observed, "points"),
            ],
            f"{points_note} Points on the line are of the size that the leader expects.",
        )


def _select_above(xs: Sequence[float], ys: Sequence[float], threshold: float) -> tuple[list[float], list[float]]:
    """The coordinates of the points whose y exceeds `threshold`."""
    return [x for x, y in zip(xs, ys, strict=True) if y > threshold], [y for y in ys if y > threshold]
