"""The coefficients of the leading regressions, and the leader's binned residuals."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import ndtri

from akaike.analysis.diagnostics.regression import RegressionAnalysis, compute_least_squares_summary
from akaike.core.ranking import RankedModel
from akaike.fitting.glm.fit import RegressionFit, get_regression_fit
from akaike.formatting import format_count, format_estimate, format_list, quote_text
from akaike.report.builders.ranking import count_leaders
from akaike.report.document import (
    DetailLevel,
    DocumentBlock,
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
from akaike.report.labels import format_family_name
from akaike.report.number_formats import TEXT

_COLUMNS = (TableColumn("Coefficient", TEXT), TableColumn("Estimate"), TableColumn("Standard error"))
_LEAST_SQUARES_COLUMNS = (
    TableColumn("Model", TEXT),
    *map(TableColumn, ("RSS", "R²", "Adjusted R²", "Residual SE", "Maximum-likelihood sd")),
)
_LEAST_SQUARES_NOTE = (
    "The residual standard error divides RSS by the residual degrees of freedom. The maximum-likelihood sd, which the "
    "log-likelihood uses, divides it by n."
)
_MAX_RIVALS, _MAX_SUMMARY_ROWS = 3, 10
_MAX_UNBINNED_ROWS = 100
_MAX_BINS, _TARGET_BIN_SIZE = 20, 10
_MIN_BIN_SIZE = 5
"""The mean of a smaller bin would disclose individual responses."""


def build_sections(analysis: RegressionAnalysis, detail: DetailLevel) -> Iterator[Section]:
    ranking = analysis.ranking
    leader, *rivals = ranking.distinct.models[: 1 + _MAX_RIVALS]
    blocks, figures = [build_coefficient_table(leader)], []
    summaries = {
        model.name: summary
        for model in ranking.models[: count_leaders(ranking, _MAX_SUMMARY_ROWS)]
        if (summary := compute_least_squares_summary(get_regression_fit(model)))
    }
    if summaries:
        rows = [(name, *summary) for name, summary in summaries.items()]
        blocks.append(TableBlock("Least-squares fit", _LEAST_SQUARES_COLUMNS, rows, _LEAST_SQUARES_NOTE))
    if leader.name in summaries:
        figures.append(("R² of the leader", format_estimate(summaries[leader.name].r_squared)))
    yield Section("Coefficients", blocks, key_figures=figures, fitting_methods=_describe_fitting(analysis))
    if detail is DetailLevel.BRIEF:
        return
    yield Section("Residuals", _build_residual_blocks(leader))
    if rivals := [model for model in rivals if not model.is_negligible]:
        yield Section("Rivals", list(map(build_coefficient_table, rivals)))


def _describe_fitting(analysis: RegressionAnalysis) -> str:
    data, ranking = analysis.data, analysis.ranking
    fits = list(map(get_regression_fit, ranking.models))
    families = dict.fromkeys(f"{format_family_name(fit.family.name)} family, {fit.family.link} link" for fit in fits)
    sentence = (
        f"Generalised linear models of {data.response_name} ({'; '.join(families)}) were fitted by maximum likelihood "
        f"to the same {format_count(len(data), 'row')}"
    )
    features = {
        "each row’s exposure": data.exposure,
        "prior weights": data.weights,
        "the number of trials": data.trials,
    }
    if allowances := format_list(name for name, values in features.items() if values is not None):
        sentence += f", allowing for {allowances}"
    if excluded_count := sum(data.excluded_row_counts.values()):
        sentence += f", after leaving out {excluded_count:,} that could not be used"
    if any(fit.family.dispersion_name for fit in fits):
        sentence += ". An estimated dispersion counts as a parameter"
    if any(fit.pearson_dispersion == ranking.c_hat for fit in fits):
        sentence += ". Overdispersion was estimated from Pearson’s χ² for the fullest model"
    return f"{sentence}."


def build_coefficient_table(model: RankedModel) -> TableBlock:
    fit = get_regression_fit(model)
    estimates, errors, family = fit.coefficients, model.se or {}, fit.family
    rows: list[Sequence[TableValue]] = [(name, estimates.get(name, "infinite"), errors.get(name)) for name in fit.names]
    rows += [(name, "aliased", None) for name in fit.aliased]
    note = f"{format_family_name(family.name)} family, {family.link} link"
    note += (
        f", maximum-likelihood {family.dispersion_name} {format_estimate(fit.dispersion)}, which counts in k."
        if family.dispersion_name
        else "."
    )
    note += " Standard errors allow for c-hat, but not" if fit.c_hat > 1 else " Standard errors do not allow"
    return TableBlock(f"Estimates for {quote_text(model.name)}", _COLUMNS, rows, f"{note} for the choice of model.")


def _bin_rows(means: np.ndarray) -> list[np.ndarray]:
    """Row indices by ascending fitted mean. Ties share a bin, or the order of the data would show as a pattern."""
    order = np.argsort(means, kind="stable")
    sorted_means, row_count = means[order], len(means)
    bin_count = max(1, min(_MAX_BINS, row_count // _TARGET_BIN_SIZE))
    starts = [0]
    for start in np.searchsorted(sorted_means, sorted_means[np.arange(1, bin_count) * row_count // bin_count]):
        if start - starts[-1] >= _MIN_BIN_SIZE:
            starts.append(start)
    return np.split(order, starts[1:])


def _build_residual_blocks(leader: RankedModel) -> list[DocumentBlock]:
    fit, name = get_regression_fit(leader), quote_text(leader.name)
    if len(fit.family.y) <= _MAX_UNBINNED_ROWS:
        return [Paragraph(f"Each point is one row’s Pearson residual under {name}."), _build_row_plots(fit)]
    return [Paragraph(f"Rows are grouped by the mean that {name} gives them."), _build_binned_plots(fit)]


def _compute_range(values: Sequence[float]) -> list[float]:
    """The ends of a reference line, which must have a length even if every value is the same."""
    low, high = min(values), max(values)
    margin = 0 if high - low > 1e-9 * abs(high) else abs(high) / 10 or 1
    return [low - margin, high + margin]


def _build_row_plots(fit: RegressionFit) -> PlotGrid:
    # Sorting and rounding keep the chart's points from being a listing of the rows.
    means, residuals = fit.means(), fit.compute_residuals().round(2)
    order = np.lexsort((residuals, means))
    fitted, residual_axis = means[order].tolist(), PlotAxis("Pearson residual")
    quantiles = ndtri((np.arange(len(means)) + 0.5) / len(means)).tolist()
    diagonal = _compute_range(quantiles)
    scatter_plot = Plot(
        "Residuals against fitted",
        PlotAxis("Fitted mean"),
        residual_axis,
        [
            PlotSeries("zero", _compute_range(fitted), [0, 0], "dashed"),
            PlotSeries("rows", fitted, residuals[order].tolist(), "points", is_data=True),
        ],
        "A curve suggests a missing term or another link, and a funnel suggests another family.",
    )
    quantile_plot = Plot(
        "Normal Q-Q plot of the residuals",
        PlotAxis("Normal quantile"),
        residual_axis,
        [
            PlotSeries("standard normal", diagonal, diagonal, "dashed"),
            PlotSeries("rows", quantiles, np.sort(residuals).tolist(), "points", is_data=True),
        ],
        "Points steeper than the line mean more spread than the model allows."
        + " Small counts and skewed responses depart from it even if the model is right."
        * (fit.family.name != "gaussian"),
    )
    return PlotGrid([scatter_plot, quantile_plot])


def _build_binned_plots(fit: RegressionFit) -> PlotGrid:
    means, residuals, family = fit.means(), fit.compute_residuals(), fit.family
    bins = _bin_rows(means)

    def average_bins(values: np.ndarray, weights: np.ndarray | None) -> list[float]:
        return [float(np.average(values[rows], weights=None if weights is None else weights[rows])) for rows in bins]

    fitted, observed = average_bins(means, family.weights), average_bins(family.y, family.weights)
    root_mean_squares = np.sqrt(average_bins(residuals**2, family.frequencies)).tolist()
    x_axis, x_range = PlotAxis("Fitted mean"), _compute_range(fitted)
    calibration_plot = Plot(
        "Observed against fitted",
        x_axis,
        PlotAxis("Observed mean"),
        [
            PlotSeries("perfect fit", x_range, x_range, "dashed"),
            PlotSeries("data", fitted, observed, "points", is_data=True),
        ],
        "A bend away from the line suggests a missing term or another link.",
    )
    dispersion_plot = Plot(
        "Spread of the residuals",
        x_axis,
        PlotAxis("Root mean square, Pearson", includes_zero=True),
        [
            PlotSeries("expected", x_range, [1, 1], "dashed"),
            PlotSeries("data", fitted, root_mean_squares, "points", is_data=True),
        ],
        "Points well above the line mean overdispersion, and a trend suggests another family.",
    )
    return PlotGrid([calibration_plot, dispersion_plot])
