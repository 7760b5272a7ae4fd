"""Native charts, and the worksheet that holds their points. Settings are explicit where Excel and Calc differ."""

import math
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

from xlsxwriter import Workbook

from akaike.report.colours import assign_colours
from akaike.report.document import Plot, PlotAxis, PlotSeries, WeightChart
from akaike.report.number_formats import WEIGHT_CODE
from akaike.report.renderers.scales import AxisScale, compute_scales
from akaike.report.renderers.xlsx.worksheet import (
    BODY_STYLE,
    BORDER_COLOUR,
    HEADER_STYLE,
    MUTED_COLOUR,
    TEXT_COLOUR,
    TITLE_STYLE,
    WorksheetWriter,
)

DATA_SHEET_NAME = "Chart data"
_DATA_COLUMN_WIDTH, _MIN_DATA_COLUMNS = 20, 8
_TICK_FONT = {"size": 9, "color": MUTED_COLOUR}
_GRIDLINES = {"visible": True, "line": {"color": BORDER_COLOUR}}
_NO_LINE = {"none": True}

type _DataColumn = tuple[str, Sequence[float | str]]


def create_weight_chart(workbook: Workbook, block: WeightChart, names: list[Any], weights: list[Any]) -> Any:
    """`names` and `weights` are ranges: [sheet, first row, first column, last row, last column]."""
    chart = workbook.add_chart({"type": "bar"})
    labels = {"value": True, "num_format": WEIGHT_CODE}
    points = [{"fill": {"color": f"#{colour}"}} for _, _, colour in block.bars[: block.model_count]]
    chart.add_series({"categories": names, "values": weights, "points": points, "gap": 50, "data_labels": labels})
    maximum = min(1, math.ceil(block.bars[0][1] * 11) / 10)
    chart.set_x_axis({"min": 0, "max": maximum, "num_format": "0.00", "major_gridlines": _GRIDLINES})
    chart.set_y_axis({"reverse": True, "crossing": "max"})
    chart.set_title({"none": True})
    chart.set_legend({"none": True})
    chart.set_chartarea({"border": _NO_LINE})
    return chart


class PlotCharts:
    """Creates a chart for each plot, and collects its points for the last worksheet."""

    def __init__(self, workbook: Workbook) -> None:
        self._workbook = workbook
        self._tables: list[tuple[str, list[_DataColumn]]] = []
        self._row_count = 1

    def create_chart(self, plot: Plot, section_title: str) -> Any:
        header_row = self._row_count + 2  # after a blank row and the table's title
        columns: list[_DataColumn] = []

        def add_column(heading: str, values: Sequence[float | str]) -> list[Any]:
            columns.append((heading, values))
            return [DATA_SHEET_NAME, header_row + 1, len(columns) - 1, header_row + len(values), len(columns) - 1]

        categories, previous_x = plot.x.categories, None
        # Bars and lines over the same categories are two charts, combined.
        charts: dict[str, Any] = {}
        for series, colour in zip(plot.series, assign_colours(plot), strict=True):
            chart_type = "column" if series.style == "bars" else "line" if categories else "scatter"
            # A native chart cannot fill between two curves, so a band is drawn as its bounds.
            for suffix, y in (
                ((", lower", series.y), (", upper", series.y_upper)) if series.y_upper else (("", series.y),)
            ):
                if not y:  # a curve can lie outside the plot, and a range cannot be empty
                    continue
                if (x := categories or series.x) != previous_x:
                    x_range, previous_x = add_column(plot.x.label, x), x
                y_range, name = add_column(series.label + suffix, y), [DATA_SHEET_NAME, header_row, len(columns) - 1]
                if chart_type not in charts:
                    charts[chart_type] = self._workbook.add_chart({"type": chart_type})
                options = {"name": name, "categories": x_range, "values": y_range, "y2_axis": series.is_secondary}
                charts[chart_type].add_series(options | _style_series(series, f"#{colour}"))
                if series.is_secondary:
                    secondary_type = chart_type
        self._tables.append((f"{section_title}. {plot.title}: {plot.y.label}", columns))
        self._row_count = header_row + 1 + max(len(values) for _, values in columns)

        x_scale, y_scale, y2_scale = compute_scales(plot)
        if plot.y2 and y2_scale:
            no_gridlines = {"major_gridlines": {"visible": False}}
            charts[secondary_type].set_y2_axis(_configure_axis(plot.y2, y2_scale) | no_gridlines)
            charts[secondary_type] = charts.pop(secondary_type)  # the primary chart comes first
        chart, *other_charts = charts.values()
        for other_chart in other_charts:
            chart.combine(other_chart)
        crossing = {} if categories else {"crossing": "min"}
        chart.set_x_axis(_configure_axis(plot.x, x_scale) | crossing)
        chart.set_y_axis(_configure_axis(plot.y, y_scale) | crossing)
        chart.set_title({"name": plot.title, "name_font": {"size": 11, "color": TEXT_COLOUR}})
        chart.set_legend({"position": "bottom", "font": _TICK_FONT})
        chart.set_chartarea({"border": _NO_LINE})
        return chart

    def write_data_sheet(self) -> None:
        if not self._tables:
            return
        column_count = max(_MIN_DATA_COLUMNS, *(len(columns) for _, columns in self._tables))
        writer = WorksheetWriter(self._workbook, DATA_SHEET_NAME, [_DATA_COLUMN_WIDTH] * column_count)
        writer.write_paragraph("The points that the charts draw", TITLE_STYLE)
        writer.worksheet.print_area(0, 0, 0, column_count - 1)  # or printing the workbook prints pages of points
        header_style, number_style = HEADER_STYLE._replace(align="right"), BODY_STYLE._replace(align="right")
        for title, columns in self._tables:
            headings, values = zip(*columns, strict=True)
            writer.write_heading(title)
            writer.write_row(headings, [header_style] * len(columns))
            for row in zip_longest(*values):
                writer.write_row(row, [number_style] * len(columns))


def _style_series(series: PlotSeries, colour: str) -> dict[str, Any]:
    if series.style == "bars":
        return {"fill": {"color": colour, "transparency": 70 if series.is_secondary else 0}, "gap": 60}
    if series.style == "points":
        marker = {"type": "circle", "size": 4 if len(series.x) > 12 else 6, "fill": {"color": colour}}
        return {"line": _NO_LINE, "marker": marker | {"border": _NO_LINE}}
    dash_type = {"dashed": "dash", "band": "round_dot"}.get(series.style, "solid")
    return {"line": {"color": colour, "width": 1.5, "dash_type": dash_type}, "marker": {"type": "none"}}


def _configure_axis(axis: PlotAxis, scale: AxisScale) -> dict[str, Any]:
    name_font = {"size": 10, "bold": False, "color": TEXT_COLOUR}
    options: dict[str, Any] = {"name": axis.label, "name_font": name_font, "num_font": _TICK_FONT}
    options["label_position"] = "low"
    if axis.categories:
        return options
    low, high = scale.minimum, scale.maximum
    if not axis.is_log:
        options["major_unit"] = resolution = scale.ticks[1] - scale.ticks[0]
    elif high < 10 * low:
        options["log_base"], resolution = 2, low / 10
    else:
        # Excel labels only the minimum times each power of the base.
        low, high = 10.0 ** math.floor(math.log10(low) + 1e-9), 10.0 ** math.ceil(math.log10(high) - 1e-9)
        options["log_base"], resolution = 10, low
        options["minor_gridlines"] = {"visible": high < 200 * low, "line": {"color": "#EEF1F4"}}
    code = _select_tick_code(resolution, max(high, -low), axis.is_log)
    return options | {"min": low, "max": high, "num_format": code, "major_gridlines": _GRIDLINES}


def _select_tick_code(resolution: float, magnitude: float, is_log: bool) -> str:
    decimals = max(0, -math.floor(math.log10(resolution) + 1e-6))
    if magnitude > 1e10 or decimals > 6:
        return "0.0E+00" if is_log else "0.0##E+00"
    return "[<1000]General;#,##0" if decimals and is_log else f"#,##0.{'0' * decimals}".rstrip(".")
