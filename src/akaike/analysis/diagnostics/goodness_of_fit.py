"""Goodness-of-fit tests.

Every p-value is a large-sample approximation that accounts for estimation by projecting the parameter gradients
out of the sampling noise.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import linalg, special

from akaike.analysis.diagnostics.bins import BinnedCounts, detect_rounding_unit
from akaike.arrays import FloatArray
from akaike.datasets.observations import Observations, SeverityData
from akaike.distributions.base import Distribution
from akaike.fitting.univariate.likelihood import LikelihoodData
from akaike.fitting.univariate.maximization import LikelihoodMaximum
from akaike.numerics.kaplan_meier import KaplanMeierEstimate
from akaike.numerics.weighted_points import WeightedPoints

SIGNIFICANCE_LEVEL = 0.01
MAX_RELATIVE_ERROR = 0.1
_MIN_EXPECTED_COUNT = 5
_MIN_EXACT_LOSSES = 20
_NULL_DRAW_COUNT = 1999
_NULL_STEP_COUNT = 250


@dataclass(frozen=True)
class FitStatistic:
    name: str
    value: float
    p_value: float
    df: int | None = None


@dataclass(frozen=True)
class GoodnessOfFit:
    statistics: tuple[FitStatistic, ...]
    """Empty if the sample is too small to test."""
    max_relative_error: float | None
    """The largest |observed / expected - 1| among bins whose standardized residual exceeds 3, if any."""

    @property
    def is_rejected(self) -> bool:
        return any(test.p_value * len(self.statistics) < SIGNIFICANCE_LEVEL for test in self.statistics)

    @property
    def is_poor(self) -> bool:
        """The lack of fit is both significant and material: with enough data, every model is rejected."""
        return self.is_rejected and (self.max_relative_error is None or self.max_relative_error > MAX_RELATIVE_ERROR)

    @property
    def description(self) -> str:
        """A description of the test with the smallest p-value."""
        strongest = min(self.statistics, key=lambda test: test.p_value)
        p_value_text = "under 0.001" if strongest.p_value < 0.001 else f"of {strongest.p_value:.3f}"
        return f"the {strongest.name} test gives a p-value {p_value_text}"


@np.errstate(all="ignore")
def assess_goodness_of_fit(maximum: LikelihoodMaximum, data: LikelihoodData) -> GoodnessOfFit:
    chi_square = _run_chi_square_test(maximum, BinnedCounts.from_likelihood_data(data))
    is_ungrouped = isinstance(data.observations, SeverityData) and not len(data.bands)
    if not is_ungrouped or detect_rounding_unit(data) or data.exact.weights.sum() < _MIN_EXACT_LOSSES:
        return chi_square
    return GoodnessOfFit((*_run_distance_tests(maximum, data), *chi_square.statistics), chi_square.max_relative_error)


def _run_chi_square_test(maximum: LikelihoodMaximum, bins: BinnedCounts) -> GoodnessOfFit:
    """Return the Dzhaparidze–Nikulin statistic, which equals Pearson's if the model was fitted to these `bins`."""
    probabilities = bins.compute_probabilities(maximum.distribution)[:, :, 0]
    group_starts = _merge_sparse_bins(probabilities @ bins.conditions.weights)
    probabilities = np.add.reduceat(probabilities, group_starts)
    observed, expected = np.add.reduceat(bins.observed, group_starts), probabilities @ bins.conditions.weights
    if (df := len(group_starts) - 1 - len(maximum.optimum.point)) < 1:
        return GoodnessOfFit((), None)
    forward, backward, _ = maximum.perturb_parameters()
    gradients = np.add.reduceat(
        bins.compute_expected_counts(forward) - bins.compute_expected_counts(backward), group_starts
    )
    # Rows have different bin probabilities, so the counts vary less than a single multinomial's.
    covariance = np.diag(expected) - (probabilities * bins.conditions.weights) @ probabilities.T
    variances, directions = np.linalg.eigh(covariance / np.sqrt(np.outer(expected, expected)))
    whitening = (directions[:, 1:] / np.sqrt(np.maximum(variances[1:], 1e-12))).T / np.sqrt(expected)
    value = float(np.sum(_project_out_gradients(whitening @ (observed - expected), whitening @ gradients) ** 2))
    statistic = FitStatistic("Chi-square", value, float(special.chdtrc(df, value)), df)
    relative_errors = np.abs(observed / expected - 1)
    return GoodnessOfFit(
        (statistic,), max(relative_errors[relative_errors * np.sqrt(expected) > 3].tolist(), default=None)
    )


def _merge_sparse_bins(expected: FloatArray) -> list[int]:
    """Return the start index of each group of adjacent bins whose total `expected` count is large enough."""
    group_starts, cumulative = [0], 0.0
    for index, count in enumerate(expected, start=1):
        cumulative += count
        if cumulative >= _MIN_EXPECTED_COUNT:
            group_starts.append(index)
            cumulative = 0.0
    return group_starts[:-1] or [0]


def _project_out_gradients(noise: FloatArray, gradients: FloatArray) -> FloatArray:
    """Return the residuals of `noise`, or of each of its rows, after regression on the columns of `gradients`."""
    norms = np.linalg.norm(gradients, axis=0)
    is_usable = np.isfinite(norms) & (norms > 0)
    if not is_usable.any():
        return noise
    basis = linalg.orth(gradients[:, is_usable] / norms[is_usable])
    return np.asarray(noise - noise @ basis @ basis.T)


def _run_distance_tests(maximum: LikelihoodMaximum, data: LikelihoodData) -> tuple[FitStatistic, ...]:
    """Kolmogorov–Smirnov and Anderson–Darling, on each loss's fitted probability given its own deductible.

    Those probabilities are uniform under the model, and censored where the loss is. Their null distribution is drawn
    from the Gaussian process that the Kaplan–Meier estimate tends to.
    """
    rows, distribution = data.observations, maximum.distribution
    is_exact = rows.upper < np.inf
    hazards = _compute_cumulative_hazards(distribution, rows)
    estimate = KaplanMeierEstimate.from_events(
        WeightedPoints.from_rows(rows.weights[is_exact], hazards[is_exact]),
        WeightedPoints.from_rows(rows.weights[~is_exact], hazards[~is_exact]),
    )
    end = hazards.max() if estimate.survival[-1] > 0 else np.inf
    ks_distance, ad_distance = _compute_distances(estimate, end)

    # Adjacent losses are merged into steps, so the cost does not grow with n.
    cumulative_fraction = np.cumsum(estimate.event_counts) / estimate.event_counts.sum()
    step_labels = np.ceil(np.arcsin(np.sqrt(cumulative_fraction)) * (2 * _NULL_STEP_COUNT / np.pi))
    step_starts = np.flatnonzero(np.diff(step_labels, prepend=-1))
    events = np.add.reduceat(estimate.event_counts, step_starts)
    # With one deductible, the score is a smooth function of the hazard, so compressed rows give the same sums.
    score_rows = rows if np.ptp(rows.deductible) else data.compressed_observations
    gradients = _sum_scores(maximum, score_rows, events) / np.sqrt(events)[:, None]
    noise = _draw_null_noise()[: _NULL_DRAW_COUNT * len(events)].reshape(_NULL_DRAW_COUNT, -1)
    noise = _project_out_gradients(noise, gradients)
    hazard_increments = np.add.reduceat(estimate.event_counts / estimate.at_risk_counts, step_starts)
    survival = np.exp(-np.cumsum(hazard_increments))
    masses = -np.diff(survival, prepend=1)
    step_sds = survival * hazard_increments / np.sqrt(events)
    paths = survival * np.cumsum(noise * (hazard_increments / np.sqrt(events)), axis=1)
    # A continuous path overshoots its largest value on a grid by 0.5826 of a step (Siegmund's correction).
    null_ks = (np.abs(paths) + 0.5826 * step_sds).max(axis=1)
    null_ad = paths**2 @ (masses / (survival * (1 - survival)))
    return (
        FitStatistic("Kolmogorov–Smirnov", ks_distance, _compute_p_value(ks_distance, null_ks)),
        FitStatistic("Anderson–Darling", rows.n * ad_distance, _compute_p_value(ad_distance, null_ad)),
    )


def _compute_cumulative_hazards(distribution: Distribution, rows: Observations) -> FloatArray:
    """Return -log P(X > loss | X > deductible) for each of `rows`."""
    hazards, is_truncated = -distribution.compute_log_survival(rows.lower), rows.deductible > 0
    hazards[is_truncated] += distribution.compute_log_survival(rows.deductible[is_truncated])
    # A loss at its deductible has probability 0, and would make the Anderson–Darling integral infinite.
    return hazards.clip(0.1 / rows.n, 700)


def _sum_scores(maximum: LikelihoodMaximum, rows: Observations, events: FloatArray) -> FloatArray:
    """Return the log hazard's gradient, summed over each step's `events` exact losses, with shape (step, axis)."""
    exact = np.flatnonzero(rows.upper < np.inf)
    exact = exact[np.argsort(_compute_cumulative_hazards(maximum.distribution, rows)[exact])]
    losses, weights = rows.lower[exact], rows.weights[exact]
    forward, backward, _ = maximum.perturb_parameters()
    scores = np.atleast_2d(_compute_log_hazard(forward, losses) - _compute_log_hazard(backward, losses))
    bounds, knots, *totals = (np.append(0, np.cumsum(values)) for values in (events, weights, *(weights * scores)))
    return np.column_stack([np.diff(np.interp(bounds, knots, total)) for total in totals])


@cache
def _draw_null_noise() -> FloatArray:
    return np.random.default_rng(0).standard_normal(_NULL_DRAW_COUNT * (_NULL_STEP_COUNT + 1))


def _compute_distances(estimate: KaplanMeierEstimate, end: float) -> tuple[float, float]:
    """Return sup |Ŝ - S| and ∫ (Ŝ - S)² / (S (1 - S)) dF on [0, `end`], for S(t) = exp(-t)."""
    times, survival = np.concatenate([[0], estimate.points, [end]]), estimate.survival
    fitted, log_cdf = np.exp(-times), np.log(-np.expm1(-times))
    ks_distance = np.maximum(np.abs(survival - fitted[:-1]), np.abs(survival - fitted[1:])).max()
    upper = np.where(survival > 0, survival**2 * np.diff(times), 0)
    lower = np.where(survival < 1, (1 - survival) ** 2 * np.diff(log_cdf), 0)
    return float(ks_distance), float(upper.sum() + lower.sum() + fitted[-1] - 1)


def _compute_log_hazard(distribution: Distribution, x: FloatArray) -> FloatArray:
    return np.asarray(distribution.compute_log_density(x) - distribution.compute_log_survival(x))


def _compute_p_value(value: float, null_values: FloatArray) -> float:
    return float((1 + np.count_nonzero(null_values >= value)) / (1 + len(null_values)))
