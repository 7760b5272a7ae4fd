"""Nonparametric estimates of risk measures, where the data identify them."""

from collections.abc import Sequence

import numpy as np

from akaike.analysis.risk.policy_limits import count_limited_claims
from akaike.arrays import FloatArray
from akaike.datasets.analysis_options import RiskMeasure
from akaike.fitting.univariate.likelihood import LikelihoodData
from akaike.numerics.kaplan_meier import KaplanMeierEstimate
from akaike.numerics.weighted_points import WeightedPoints

_PROBABILITY_TOLERANCE = 1e-12


def get_max_amount(data: LikelihoodData) -> float:
    """Return the largest exact loss, censoring point or band bound."""
    return float(max(points.columns[-1].max(initial=0) for points in (data.exact, data.censored, data.bands)))


def is_level_extrapolated(level: float, n: int) -> bool:
    """Return whether fewer than one of `n` claims is expected above the quantile at `level`."""
    return n * (1 - level) < 1 - 1e-9


@np.errstate(all="ignore")
def estimate_empirical_measures(data: LikelihoodData, measures: Sequence[RiskMeasure]) -> dict[RiskMeasure, float]:
    """Return `measures` per reported claim, omitting any that banding, censoring or sample size leaves unknown."""
    if len(data.bands):
        return {}
    edges, survival = np.concatenate([[0], data.exact.columns[0], [np.inf]]), _estimate_survival(data)
    max_identified = get_max_amount(data) if survival[-1] > _PROBABILITY_TOLERANCE else np.inf

    def integrate_survival(start: float, end: float) -> float:
        widths = np.diff(edges.clip(start, min(end, get_max_amount(data))).clip(start))
        return float((survival * widths).sum()) if end <= max_identified else np.nan

    def estimate_measure(measure: RiskMeasure) -> float:
        rows, layer = data.observations, measure.layer
        if layer and rows.limit is not None and count_limited_claims(rows, layer.exhaustion_point):
            lower, upper = (layer.compute_payments(np.minimum(end, rows.limit)) for end in (rows.lower, rows.upper))
            return float(rows.weights @ lower) / rows.n if (lower == upper).all() else np.nan
        if measure.layer:
            return integrate_survival(measure.layer.attachment, measure.layer.exhaustion_point)
        if not measure.level:
            return integrate_survival(0, np.inf)
        var = float(edges[max(int((survival > 1 - measure.level + _PROBABILITY_TOLERANCE).sum()), 1)])
        if is_level_extrapolated(measure.level, data.observations.n):
            return np.nan
        return var if measure.kind == "var" else var + integrate_survival(var, np.inf) / (1 - measure.level)

    return {measure: value for measure in measures if np.isfinite(value := estimate_measure(measure))}


def _estimate_survival(data: LikelihoodData) -> FloatArray:
    """Return the proportion of claims above 0, then above each exact loss.

    A censored claim's weight is redistributed over the larger losses, as in the Kaplan–Meier estimate.
    """
    exact, censored, rows = data.exact, data.censored, data.observations
    tail_weights = np.append(np.cumsum(exact.weights[::-1])[::-1], 0)
    if len(censored):
        estimate = KaplanMeierEstimate.from_events(
            exact, censored, WeightedPoints.from_rows(rows.weights, rows.deductible)
        )
        # Clipping lets the estimate continue where it reaches 0 below a deductible.
        logs = np.append(0, np.cumsum(np.log1p(-estimate.event_counts / estimate.at_risk_counts).clip(-100)))
        positions = np.searchsorted(estimate.points, censored.columns[0], side="right")
        censored_weights = np.bincount(positions, censored.weights, len(logs))
        tail_weights += censored.weights.sum() - np.cumsum(censored_weights)
        tail_weights += np.exp(logs + np.logaddexp.accumulate(np.log(censored_weights) - logs))
    return np.asarray(tail_weights / rows.n)
