"""Plots of a simulated optimism against k and tr(J⁻¹K)."""

import math

from akaike.analysis.optimism.estimate import MonteCarloEstimate
from akaike.analysis.optimism.results import Simulation
from akaike.report.document import (
    Plot,
    PlotAxis,
    PlotGrid,
    PlotSeries,
)
from akaike.report.labels import format_family_name

_OPTIMISM_AXIS = PlotAxis("Optimism", includes_zero=True)


def build_optimism_plots(simulation: Simulation) -> list[PlotGrid]:
    """Only finite estimates are drawn."""
    entries: list[tuple[str, MonteCarloEstimate, float, float | None]] = [
        (format_family_name(family.name), family.optimism, family.k, family.trace if family.trace != math.inf else None)
        for family in simulation.families
    ]
    if winner := simulation.winner:
        entries.append(("The winner", winner.optimism, winner.k, None))
    if not (entries := [entry for entry in entries if math.isfinite(entry[1].value)]):
        return []
    names, estimates, parameter_counts, traces = zip(*entries, strict=True)
    bars = [
        PlotSeries("Simulated", (), [estimate.value for estimate in estimates], "bars", is_data=True),
        PlotSeries("k", (), parameter_counts, "bars"),
        PlotSeries("tr(J⁻¹K)", (), [trace or 0.0 for trace in traces], "bars"),
    ]
    note = "" if all(traces) else "A missing bar means that there is no finite trace."
    overview = Plot("Optimism against the penalty", PlotAxis("Model", categories=names), _OPTIMISM_AXIS, bars, note)
    return [PlotGrid([overview, *(_build_running_mean_plot(*entry) for entry in entries)])]


def _build_running_mean_plot(name: str, estimate: MonteCarloEstimate, k: float, trace: float | None) -> Plot:
    repeats, means, _ = zip(*estimate.running_estimates, strict=True)
    upper, lower = ([mean + multiplier * se for _, mean, se in estimate.running_estimates] for multiplier in (2, -2))
    levels = {"k": k} | ({"tr(J⁻¹K)": trace} if trace else {})
    if trace and math.isclose(trace, k, rel_tol=2e-3):
        levels = {"k and tr(J⁻¹K)": k}
    series = [
        PlotSeries("Simulated", repeats, means, is_data=True),
        PlotSeries("± 2 SE", repeats, lower, "band", is_data=True, y_upper=upper),
        *(PlotSeries(label, (0, repeats[-1]), (level, level)) for label, level in levels.items()),
    ]
    return Plot(f"Running mean: {name}", PlotAxis("Repeats", includes_zero=True), _OPTIMISM_AXIS, series)
