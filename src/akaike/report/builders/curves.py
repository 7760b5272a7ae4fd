"""Fitted curves: their parameters, averaged predictions, and plots of the fit and its residuals."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from akaike.analysis.curves.analysis import MAX_LACK_OF_FIT_P, CurveAnalysis, CurvePoint
from akaike.arrays import FloatArray, IndexArray
from akaike.core.ranking import RankedModel
from akaike.datasets.curves import CurveData
from akaike.fitting.curves.fit import get_curve_fit
from akaike.formatting import format_count, format_estimate, quote_text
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
from akaike.report.number_formats import GENERAL, P_VALUE, TEXT, NumberFormat

_MAX_LEADERS = 3
_MAX_BRIEF_ROWS = 40
_MAX_PLOTTED_GROUPS = 6
_MAX_PLOTTED_POINTS = 300
_GRID_SIZE = 121
_MIN_LOG_AXIS_RATIO = 50
_MAX_KEY_FIGURES = 3
_KEY_PARAMETERS = {"ec50": "EC50", "half_life": "Half-life", "km": "Km", "vmax": "Vmax", "asymptote": "Asymptote"}
_R_SQUARED = NumberFormat("{:.4f}".format, lambda _: "0.0000")
_INTERVAL_COLUMNS = (TableColumn("Lower 95%"), TableColumn("Upper 95%"))


def build_sections(analysis: CurveAnalysis, detail: DetailLevel) -> Iterator[Section]:
    if detail > DetailLevel.BRIEF:
        main_plot, *other_plots = _build_plots(analysis)
        yield Section("", [PlotGrid([main_plot])], "overview")
        yield Section("Fit of the leader", [Paragraph(_describe_lack_of_fit(analysis)), PlotGrid(other_plots)])
    max_rows = _MAX_BRIEF_ROWS if detail is DetailLevel.BRIEF else None
    parameters = build_parameter_table(analysis, max_rows)
    names = [row[0] for row in parameters.rows]
    rows = [
        ("" if row[0] == previous else row[0], *row[1:])
        for previous, row in zip([None, *names], parameters.rows, strict=False)
    ]
    yield Section(
        "Parameters",
        [replace(parameters, rows=rows), _build_fit_table(analysis, detail)],
        key_figures=_list_key_figures(analysis),
        fitting_methods=_describe_fitting(analysis.data),
    )
    tables = []
    if analysis.predictions:
        tables.append(_build_point_table(analysis, analysis.predictions, is_inverse=False))
    if analysis.interpolations:
        tables.append(_build_point_table(analysis, analysis.interpolations, is_inverse=True))
    if tables:
        yield Section("Predictions", tables)


def _list_key_figures(analysis: CurveAnalysis) -> list[tuple[str, str]]:
    """Return the first requested values, the leader's EC50 or similar parameter, and its R²."""
    leader, data, figures = analysis.ranking.leader, analysis.data, []
    if not data.group:
        figures += [(f"{data.x_name} at {data.y_name} = {point.y:g}", point.x) for point in analysis.interpolations]
        figures += [(f"{data.y_name} at {data.x_name} = {point.x:g}", point.y) for point in analysis.predictions]
    for parameter in analysis.summarize_parameters(leader):
        name, bracket, group = parameter.name.partition("[")
        if name in _KEY_PARAMETERS:
            figures.append((f"{_KEY_PARAMETERS[name]}{', ' * bool(bracket)}{group[:-1]}", parameter.estimate))
    texts = [(label, format_estimate(value)) for label, value in figures if math.isfinite(value)]
    return [*texts[:_MAX_KEY_FIGURES], ("R² of the leader", _R_SQUARED.format_number(get_curve_fit(leader).r_squared))]


def _describe_fitting(data: CurveData) -> str:
    if data.sd is not None:
        errors = "known standard deviations"
    elif data.is_relative:
        errors = "a standard deviation proportional to the mean"
    else:
        errors = "constant variance" if data.weights is None else "variance inversely proportional to the weights"
    counting = "" if data.sd is not None else " The error variance was counted as a parameter."
    return f"Curves were fitted by maximum likelihood, assuming independent Gaussian errors with {errors}.{counting}"


def _select_leaders(analysis: CurveAnalysis) -> list[RankedModel]:
    return [model for model in analysis.ranking.distinct.models[:_MAX_LEADERS] if model.in_confidence_set]


def build_parameter_table(analysis: CurveAnalysis, max_rows: int | None = None) -> TableBlock:
    rows: list[Sequence[TableValue]] = []
    for model in _select_leaders(analysis):
        label = f"{model.name} (collapsed)" if model.limit else model.name
        for parameter in analysis.summarize_parameters(model):
            name = f"{parameter.name} (derived)" if parameter.is_derived else parameter.name
            bounds = map(_describe_bound, (parameter.lower, parameter.upper))
            rows.append((label, name, parameter.estimate, parameter.se, *bounds))
    columns = (TableColumn("Curve", TEXT), TableColumn("Parameter", TEXT), TableColumn("Estimate"))
    note = "Intervals are from the profile likelihood, and assume that the curve is right."
    if any(model.limit for model in _select_leaders(analysis)):
        note += " A collapsed fit shows the parameters of the curve that it collapses to."
    if max_rows and len(rows) > max_rows:
        note += f" A saved report lists all {len(rows):,} rows."
    columns_with_errors = (*columns, TableColumn("Standard error"), *_INTERVAL_COLUMNS)
    return TableBlock("Estimates for the leading curves", columns_with_errors, rows[:max_rows], note)


def _describe_bound(bound: float | None) -> TableValue:
    return "unbounded" if bound is not None and math.isinf(bound) else bound


def _build_fit_table(analysis: CurveAnalysis, detail: DetailLevel) -> TableBlock:
    models = analysis.ranking.models
    if detail is DetailLevel.BRIEF and not analysis.options.models:
        models = tuple(_select_leaders(analysis))
    fits = zip(models, map(get_curve_fit, models), strict=True)
    rows = [(model.name, fit.rss, fit.r_squared, fit.expression) for model, fit in fits]
    columns = (TableColumn("Curve", TEXT), TableColumn("RSS", GENERAL), TableColumn("R²", _R_SQUARED))
    data = analysis.data
    note = "RSS is weighted. " * (data.weights is not None or data.sd is not None or data.is_relative)
    note += "The SDs are known, so k counts no variance." if data.sd is not None else "k counts the error variance too."
    table = TableBlock("Fit of each curve", (*columns, TableColumn("Expression", TEXT)), rows, note)
    return table if analysis.options.models else collapse_minor_rows(table, analysis.ranking)


def _build_point_table(analysis: CurveAnalysis, points: Sequence[CurvePoint], is_inverse: bool) -> TableBlock:
    data, has_groups = analysis.data, analysis.data.group is not None
    rows: list[Sequence[TableValue]] = []
    for point in points:
        target, estimate = (point.y, point.x) if is_inverse else (point.x, point.y)
        value = estimate if math.isfinite(estimate) else "out of range"
        rows.append((*[point.group] * has_groups, target, value, *map(_describe_bound, (point.lower, point.upper))))
    target_name, estimate_name = (data.y_name, data.x_name) if is_inverse else (data.x_name, data.y_name)
    columns = [TableColumn(target_name, GENERAL), TableColumn(estimate_name), *_INTERVAL_COLUMNS]
    return TableBlock(
        "Interpolated from the averaged curve" if is_inverse else "Model-averaged predictions",
        [TableColumn("Group", TEXT)] * has_groups + columns,
        rows,
        "Intervals include the choice of curve. They describe the mean response, not one new measurement.",
    )


def _describe_lack_of_fit(analysis: CurveAnalysis) -> str:
    leader, test = quote_text(analysis.ranking.leader.name), analysis.lack_of_fit
    if test is None:
        return f"The data are too few to test whether the leader, {leader}, fits them."
    p_value = P_VALUE.format_number(test.p_value)
    result = f"{test.name}, p {'< ' + p_value[1:] if p_value.startswith('<') else '= ' + p_value}"
    if test.p_value < MAX_LACK_OF_FIT_P:
        return f"The data depart from the leader, {leader}, by more than chance explains ({result})."
    return f"The data show no clear departure from the leader, {leader} ({result})."


def _build_plots(analysis: CurveAnalysis) -> Iterator[Plot]:
    data, leaders = analysis.data, _select_leaders(analysis)
    levels = np.unique(data.x)
    doses = levels[levels > 0]
    # Serial dilutions are evenly spaced on a log axis, and calendar years or times on a linear one.
    is_log = bool(
        levels[0] >= 0
        and doses[-1] >= _MIN_LOG_AXIS_RATIO * doses[0]
        and np.median(doses) - doses[0] < 0.15 * (doses[-1] - doses[0])
    )
    # Zero has no position on a log axis.
    zero_position = float(doses[0] / 10) if is_log and levels[0] == 0 else None
    x_axis, x = PlotAxis(data.x_name, is_log), np.where(data.x == 0, zero_position or 0, data.x)
    residuals = get_curve_fit(leaders[0]).standardized_residuals
    if data.group:
        grid = _build_grid(x, is_log)
        yield from _build_group_plots(analysis, x_axis, grid)
    for group_index, group in enumerate(analysis.group_names[:_MAX_PLOTTED_GROUPS]):
        indices = np.flatnonzero(data.group.codes == group_index) if data.group else np.arange(len(data))
        grid = _build_grid(x[indices], is_log)
        band, bins = analysis.predict_band(grid, group_index), _bin_points(x, indices)
        has_band = np.isfinite(band.lower + band.upper)
        lower, upper = band.lower[has_band].tolist(), band.upper[has_band].tolist()
        series = [PlotSeries("averaged, 95%", grid[has_band].tolist(), lower, "band", y_upper=upper)]
        series += [_build_line(model.name, grid, get_curve_fit(model).predict(grid, group_index)) for model in leaders]
        note = f" A dose of 0 is drawn at {zero_position:.3g}." if zero_position else ""
        if len(bins) < len(indices):
            note += f" Each point is the mean of about {format_count(len(indices) // len(bins), 'point')}."
        if group_index == 0 and len(analysis.group_names) > _MAX_PLOTTED_GROUPS:
            note += f" The first {_MAX_PLOTTED_GROUPS} of {len(analysis.group_names):,} groups are plotted."
        bin_x, bin_y, bin_residuals = (
            [float(values[rows].mean()) for rows in bins] for values in (x, data.y, residuals)
        )
        suffix = f": {group}" if group else ""
        yield Plot(
            f"Data and leading curves{suffix}",
            x_axis,
            PlotAxis(data.y_name),
            [*(line for line in series if line.x), PlotSeries("data", bin_x, bin_y, "points", is_data=True)],
            f"The band is for the mean response, and includes the choice of curve.{note}",
        )
        yield Plot(
            f"Residuals of the leader{suffix}",
            x_axis,
            PlotAxis("Standardized residual"),
            [
                PlotSeries("zero", grid[[0, -1]].tolist(), [0, 0], "dashed"),
                PlotSeries("residuals", bin_x, bin_residuals, "points", is_data=True),
            ],
            "A run on one side of zero suggests another curve, and a funnel suggests weighting.",
        )


def _build_group_plots(analysis: CurveAnalysis, x_axis: PlotAxis, grid: FloatArray) -> Iterator[Plot]:
    """Overlay the groups' curves: those of the leader, then the averaged ones."""
    leader, groups = get_curve_fit(analysis.ranking.leader), analysis.group_names[:_MAX_PLOTTED_GROUPS]
    for title, curves in (
        ("The leader in each group", [leader.predict(grid, index) for index in range(len(groups))]),
        (
            "The averaged curve in each group",
            [analysis.predict_band(grid, index).estimate for index in range(len(groups))],
        ),
    ):
        series = [_build_line(str(group), grid, curve) for group, curve in zip(groups, curves, strict=True)]
        yield Plot(title, x_axis, PlotAxis(analysis.data.y_name), [line for line in series if line.x])


def _build_grid(x: FloatArray, is_log: bool) -> FloatArray:
    return np.geomspace(x.min(), x.max(), _GRID_SIZE) if is_log else np.linspace(x.min(), x.max(), _GRID_SIZE)


def _build_line(label: str, x: FloatArray, y: FloatArray) -> PlotSeries:
    return PlotSeries(label, x[np.isfinite(y)].tolist(), y[np.isfinite(y)].tolist())


def _bin_points(x: FloatArray, indices: IndexArray) -> list[IndexArray]:
    """Return `indices` in ascending x: singly, or in equal bins if there are too many to plot."""
    ordered = indices[np.argsort(x[indices], kind="stable")]
    bin_count = len(ordered) if len(ordered) <= _MAX_PLOTTED_POINTS else _MAX_PLOTTED_POINTS // 3
    return np.array_split(ordered, bin_count)
