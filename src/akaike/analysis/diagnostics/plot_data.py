"""Plot coordinates that compare the data with a fitted distribution. The observed series are the same for every fit."""

from dataclasses import dataclass

import numpy as np

from akaike.analysis.diagnostics.bins import BinnedCounts, choose_breakpoints, subsample_evenly
from akaike.arrays import FloatArray
from akaike.datasets.observations import FrequencyData
from akaike.distributions.base import Distribution
from akaike.fitting.univariate.likelihood import LikelihoodData
from akaike.numerics.kaplan_meier import KaplanMeierEstimate
from akaike.numerics.weighted_points import WeightedPoints

_PLOT_POINT_COUNT = 100


@dataclass(frozen=True)
class FitSeries:
    x: tuple[float, ...] = ()
    observed: tuple[float, ...] = ()
    fitted: tuple[float, ...] = ()


@dataclass(frozen=True)
class HistogramBin:
    """The bin (lower, upper], or [lower, upper] for counts. `upper` is None for an unbounded bin."""

    lower: float
    upper: float | None
    observed: float
    fitted: float


@dataclass(frozen=True)
class FitPlotData:
    counts: tuple[HistogramBin, ...]
    """Observed against expected numbers of observations, given each row's deductible or exposure."""
    histogram: tuple[HistogramBin, ...] = ()
    """The proportion of losses in each bin per unit of log loss, for a logarithmic x axis."""
    density: FitSeries = FitSeries()
    """The fitted curve on the histogram's scale."""
    tail: FitSeries = FitSeries()
    """The survival function. Every value is positive, for log-log axes."""
    quantiles: FitSeries = FitSeries()
    """The Q-Q plot of observed against fitted losses; x holds their probabilities."""
    binned_tail: FitSeries = FitSeries()
    """`tail` at the histogram's class boundaries, so that it holds no individual loss."""
    binned_quantiles: FitSeries = FitSeries()
    threshold: float = 0.0
    """Every series except `counts` is conditional on the loss exceeding this amount."""


@np.errstate(all="ignore")
def compute_plot_data(distribution: Distribution, data: LikelihoodData) -> FitPlotData:
    bins = BinnedCounts.from_likelihood_data(data)
    starts = np.maximum(bins.edges[:-1] + bins.has_exposure, data.observations.deductible.min())
    counts = _build_bins(starts, bins.edges[1:], bins.observed, bins.compute_expected_counts(distribution)[:, 0])
    if isinstance(data.observations, FrequencyData):
        return FitPlotData(counts)
    threshold, estimate = _estimate_survival(data)
    lower_bound = threshold or -np.inf
    survival = estimate.survival

    def compute_survival(x: FloatArray) -> FloatArray:
        return np.asarray(np.exp(distribution.compute_log_survival(x) - distribution.compute_log_survival(lower_bound)))

    plot_indices = _select_plot_indices(len(estimate.points))
    x, survival_after = estimate.points[plot_indices], survival[plot_indices + 1]
    # An individual loss is plotted at the midpoint of its step, and a band's upper bound at the end of its step.
    plot_survival = survival_after if len(data.bands) else (survival[plot_indices] + survival_after) / 2
    edges = np.unique(np.concatenate([estimate.points[[0, -1]], choose_breakpoints(data)]))
    edges = edges[(edges >= estimate.points[0]) & (edges <= estimate.points[-1])]
    edges = subsample_evenly(edges, compute_max_classes(data.observations.n) + 1)
    if not len(data.bands):
        edges = _round_outer_edges(edges, threshold)
    positions = np.searchsorted(estimate.points, edges, side="right")
    positions[0] = bool(len(data.bands))
    edge_survival, fitted_edge_survival = survival[positions], compute_survival(edges)
    densities = (-np.diff(values) / np.diff(np.log(edges)) for values in (edge_survival, fitted_edge_survival))
    is_interior = (edge_survival > 0) & (edge_survival < 1)
    edge_quantiles = distribution.compute_quantile(1 - edge_survival, lower_bound)
    fitted_survival, grid = compute_survival(x), np.geomspace(edges[0], edges[-1], _PLOT_POINT_COUNT)
    density = grid * np.exp(distribution.compute_log_density(grid) - distribution.compute_log_survival(lower_bound))
    return FitPlotData(
        counts,
        histogram=_build_bins(edges[:-1], edges[1:], *densities),
        density=FitSeries(tuple(grid.tolist()), (), tuple(np.nan_to_num(density).tolist())),
        tail=_build_series((plot_survival > 0) & (fitted_survival > 0), x, plot_survival, fitted_survival),
        quantiles=_build_series(
            plot_survival > 0, 1 - plot_survival, x, distribution.compute_quantile(1 - plot_survival, lower_bound)
        ),
        binned_tail=_build_series(is_interior & (fitted_edge_survival > 0), edges, edge_survival, fitted_edge_survival),
        binned_quantiles=_build_series(is_interior, 1 - edge_survival, edges, edge_quantiles),
        threshold=threshold,
    )


def compute_max_classes(n: int) -> int:
    """Return the largest number of bins that summarizes `n` observations without listing them."""
    return max(4, n // 3)


def _round_outer_edges(edges: FloatArray, minimum: float) -> FloatArray:
    """Round the first and last of `edges`, which are individual losses, outwards by at most a tenth of a bin."""
    if len(edges) < 2:
        return edges
    lower_unit, upper_unit = 10 ** np.floor(np.log10([min(edges[0], edges[1] - edges[0]), edges[-1] - edges[-2]]) - 1)
    lower = np.clip(np.floor(edges[0] / lower_unit) * lower_unit, minimum, edges[0])
    return np.concatenate([[lower], edges[1:-1], [max(np.ceil(edges[-1] / upper_unit) * upper_unit, edges[-1])]])


def _estimate_survival(data: LikelihoodData) -> tuple[float, KaplanMeierEstimate]:
    """Return the lowest amount above which survival is identified, and the estimate. Bands count at their end."""
    rows = data.observations
    is_uncensored = rows.upper < np.inf
    # A loss may equal its deductible, but a band that ends there lies below it.
    entries = np.where(rows.lower < rows.upper, np.nextafter(rows.deductible, np.inf), rows.deductible)
    estimate = KaplanMeierEstimate.from_events(
        WeightedPoints.from_rows(rows.weights[is_uncensored], rows.upper[is_uncensored]),
        data.censored,
        WeightedPoints.from_rows(rows.weights, entries),
    )
    # Where the risk set empties before the next deductible, the estimate reaches 0 and must restart.
    zero_indices = np.flatnonzero(estimate.event_counts[:-1] >= estimate.at_risk_counts[:-1])
    if not len(zero_indices):
        return float(rows.deductible.min()), estimate
    kept = slice(zero_indices[-1] + 1, None)
    threshold = rows.deductible[rows.upper > estimate.points[zero_indices[-1]]].min()
    return float(threshold), KaplanMeierEstimate(
        estimate.points[kept], estimate.event_counts[kept], estimate.at_risk_counts[kept]
    )


def _select_plot_indices(size: int) -> np.ndarray:
    """Return evenly spaced indices below `size`, with additional ones among the largest losses."""
    uniform_indices = subsample_evenly(np.arange(size, dtype=float), 2 * _PLOT_POINT_COUNT)
    return np.union1d(uniform_indices, size - np.geomspace(1, size, _PLOT_POINT_COUNT).round()).astype(int)


def _build_series(mask: np.ndarray, *columns: FloatArray) -> FitSeries:
    mask = mask & np.isfinite(np.array(columns)).all(axis=0)
    return FitSeries(*(tuple(column[mask].tolist()) for column in columns))


def _build_bins(*columns: FloatArray) -> tuple[HistogramBin, ...]:
    rows = np.column_stack(columns).tolist()
    return tuple(
        HistogramBin(lower, None if upper == np.inf else upper, observed, fitted)
        for lower, upper, observed, fitted in rows
    )
