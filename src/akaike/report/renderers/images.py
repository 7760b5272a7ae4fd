"""Draws charts as PNG images with matplotlib, for formats that have no native charts."""

import io
import textwrap
import warnings
from collections.abc import Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from akaike.formatting import truncate_text
from akaike.report.colours import assign_colours
from akaike.report.document import Plot, PlotAxis, WeightChart
from akaike.report.number_formats import format_weight
from akaike.report.renderers.scales import AxisScale, compute_scales
from akaike.report.renderers.text import replace_unprintable

IMAGE_WIDTH = 6.3  # inches
_PLOT_HEIGHT, _BAR_HEIGHT = 2.9, 0.24  # inches
_MAX_LABEL_LENGTH = 44
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,
    "font.size": 7.5,
    "axes.titlesize": 8.5,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#E3E7EB",
    "legend.frameon": False,
    "savefig.dpi": 200,
}


@matplotlib.rc_context(_STYLE)
def draw_weight_chart(chart: WeightChart) -> io.BytesIO:
    labels, weights, colours = zip(*chart.bars, strict=True)
    figure = Figure((IMAGE_WIDTH, 0.5 + _BAR_HEIGHT * len(labels)), layout="constrained")
    axes, positions = figure.add_subplot(), range(len(labels))
    bars = axes.barh(positions, weights, 0.65, color=[f"#{colour}" for colour in colours])
    axes.bar_label(bars, list(map(format_weight, weights)), padding=3)
    axes.set_yticks(positions, list(map(_format_label, labels)))
    axes.set(xlabel="Weight", xlim=(0, 1), ylim=(len(labels) - 0.5, -0.5))
    return _encode_png(figure)


@matplotlib.rc_context(_STYLE)
def draw_plots(plots: Sequence[Plot]) -> io.BytesIO:
    """Draws one or two plots side by side."""
    figure = Figure((IMAGE_WIDTH, _PLOT_HEIGHT), layout="constrained")
    for panel, plot in zip(figure.subfigures(1, len(plots), squeeze=False)[0], plots, strict=True):
        _draw_plot(panel, plot)
    return _encode_png(figure)


def _draw_plot(panel: Any, plot: Plot) -> None:
    axes, categories = panel.add_subplot(), plot.x.categories
    x_scale, y_scale, y2_scale = compute_scales(plot)
    axes.set_title(textwrap.fill(_format_label(plot.title, 2 * _MAX_LABEL_LENGTH), _MAX_LABEL_LENGTH))
    axes.grid(axis="y" if categories else "both")
    _configure_axis(axes, "x", plot.x, x_scale)
    _configure_axis(axes, "y", plot.y, y_scale)
    secondary_axes = axes
    if plot.y2 and y2_scale:
        _configure_axis(secondary_axes := axes.twinx(), "y", plot.y2, y2_scale)
        axes.set(zorder=1, frame_on=False)
    bar_series, handles = plot.bar_series, []
    for series, rgb in zip(plot.series, assign_colours(plot), strict=True):
        target, colour = secondary_axes if series.is_secondary else axes, f"#{rgb}"
        x = np.arange(len(categories)) if categories else np.array(series.x)
        if series.style == "bars":
            width, opacity = 0.8 / len(bar_series), 0.3 if series.is_secondary else 1
            handles.append(
                target.bar(
                    x - 0.4 + width * (bar_series.index(series) + 0.5), series.y, width, color=colour, alpha=opacity
                )
            )
        elif series.style == "band":
            handles.append(target.fill_between(x, series.y, series.y_upper, color=colour, alpha=0.2, linewidth=0))
        else:
            line_format = {"points": "o", "dashed": "--", "line": "-"}[series.style]
            size = 3 if len(x) > 12 else 5
            is_clipped = series.style != "points"
            handles += target.plot(x, series.y, line_format, color=colour, ms=size, lw=1.2, clip_on=is_clipped)
    labels = [_format_label(series.label) for series in plot.series]
    panel.legend(handles, labels, loc="outside lower center", ncols=2 if max(map(len, labels)) > 12 else 3)


def _configure_axis(axes: Any, name: str, axis: PlotAxis, scale: AxisScale) -> None:
    axes.set(**{f"{name}label": _format_label(axis.label)})
    target = getattr(axes, f"{name}axis")
    if categories := axis.categories:
        step = 1 + len(categories) // 16
        rotation = {"rotation": 50, "ha": "right", "rotation_mode": "anchor"} if axis.has_long_categories else {}
        labels = [truncate_text(replace_unprintable(label), 20) for label in categories[::step]]
        target.set_ticks(range(0, len(categories), step), labels, **rotation)
        return
    axes.set(**{f"{name}scale": "log" if scale.is_log else "linear", f"{name}lim": (scale.minimum, scale.maximum)})
    target.set_ticks(scale.ticks, list(map(scale.format_tick, scale.ticks)))
    target.set_ticks([], minor=True)


def _format_label(text: str, max_length: int = _MAX_LABEL_LENGTH) -> str:
    return truncate_text(" ".join(replace_unprintable(text).split()), max_length)


def _encode_png(figure: Figure) -> io.BytesIO:
    buffer = io.BytesIO()
    # A character that the font lacks is drawn as a placeholder; the tables have the name in full.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(buffer, format="png")
    return buffer
