"""Axis scales and ticks, shared by the formats that draw plots."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from akaike.report.document import Plot, PlotAxis

_MAX_TICKS = 6


@dataclass(frozen=True)
class AxisScale:
    minimum: float
    maximum: float
    is_log: bool
    ticks: tuple[float, ...]

    def normalize_value(self, value: float) -> float:
        """Maps `minimum` to 0 and `maximum` to 1."""
        if self.is_log:
            return (math.log(value) - math.log(self.minimum)) / (math.log(self.maximum) - math.log(self.minimum))
        return (value - self.minimum) / (self.maximum - self.minimum)

    def format_tick(self, tick: float) -> str:
        if self.is_log or self.ticks[1] - self.ticks[0] >= abs(tick) / 1000:
            magnitude = abs(tick if self.is_log else max(self.maximum, -self.minimum))
            for unit, suffix in ((1e12, None), (1e9, "bn"), (1e6, "m"), (1e3, "k")):
                if magnitude >= unit * (10 if unit == 1e3 and not self.is_log else 1) and tick:
                    return f"{tick / unit:g}{suffix}" if suffix else f"{tick:g}"
        return f"{tick:,.10g}"


def compute_scales(plot: Plot) -> tuple[AxisScale, AxisScale, AxisScale | None]:
    """The scales of the x, y and secondary y axes."""
    x_values = (x for series in plot.series for x in series.x)
    y_values, y2_values = (
        [y for series in plot.series if series.is_secondary == is_secondary for y in (*series.y, *series.y_upper)]
        for is_secondary in (False, True)
    )
    return (
        _compute_scale(plot.x, x_values),
        _compute_scale(plot.y, y_values),
        _compute_scale(plot.y2, y2_values) if plot.y2 else None,
    )


def _compute_scale(axis: PlotAxis, values: Iterable[float]) -> AxisScale:
    numbers = [*values, *[0.0] * axis.includes_zero] or [1.0]
    low, high = min(numbers), max(numbers)
    if axis.is_log:
        return _compute_log_scale(low, high)
    if high - low <= 1e-9 * abs(high):
        low, high = (low - abs(low) / 10, high + abs(high) / 10) if high else (0, 1)
    unit = 10.0 ** math.floor(math.log10((high - low) / (_MAX_TICKS - 1)))
    step = next(unit * factor for factor in (1, 2, 5, 10, 20) if (high - low) / (unit * factor) <= _MAX_TICKS - 1)
    ticks = tuple(step * index for index in range(math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9) + 1))
    return AxisScale(ticks[0], ticks[-1], False, ticks)


def _compute_log_scale(low: float, high: float) -> AxisScale:
    min_power = max(math.floor(math.log10(low)), -300)
    max_power = max(min(math.ceil(math.log10(high)), 300), min_power + 1)
    if (decade_count := max_power - min_power) > 2:
        ticks = tuple(10.0**power for power in range(min_power, max_power + 1, math.ceil(decade_count / _MAX_TICKS)))
        return AxisScale(10.0**min_power, 10.0**max_power, True, ticks)
    ticks = tuple(factor * 10.0**power for power in range(min_power - 1, max_power + 1) for factor in (1, 2, 5))
    start, end = max(tick for tick in ticks if tick <= low), min(tick for tick in ticks if tick > high)
    return AxisScale(start, end, True, tuple(tick for tick in ticks if start <= tick <= end))
