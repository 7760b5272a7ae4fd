"""Tests whether the points depart systematically from a fitted curve."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from akaike.arrays import BoolArray
from akaike.fitting.curves.fit import CurveFit

_MIN_PURE_ERROR_DF = 3
_MIN_RUNS_POINTS = 8
_MAX_EXACT_RUNS_POINTS = 500


@dataclass(frozen=True)
class LackOfFitTest:
    name: str
    p_value: float


def compute_lack_of_fit(fit: CurveFit) -> LackOfFitTest | None:
    """Use chi-square for known SDs, an F test against replicates where there are enough, and otherwise runs."""
    data, parameter_count = fit.data, fit.solution.parameter_count
    if data.sd is not None:
        return LackOfFitTest("chi-square test", float(special.chdtrc(len(data) - parameter_count, fit.rss)))
    group_codes = data.group.codes if data.group else np.zeros(len(data))
    order = np.lexsort((data.x, group_codes))
    starts = np.flatnonzero(np.r_[True, (np.diff(data.x[order]) != 0) | (np.diff(group_codes[order]) != 0)])
    weights, residuals = fit.point_weights[order], fit.residuals[order]
    cell_weights = np.add.reduceat(weights, starts)
    cell_means = np.add.reduceat(weights * residuals, starts) / cell_weights
    pure_error = weights @ (residuals - np.repeat(cell_means, np.diff(starts, append=len(data)))) ** 2
    pure_df, misfit_df = len(data) - len(starts), len(starts) - parameter_count
    if misfit_df < 1:
        return None
    if pure_df >= max(_MIN_PURE_ERROR_DF, len(starts) / 4) and pure_error > 1e-20 * fit.rss:
        statistic = (cell_weights @ cell_means**2 / misfit_df) / (pure_error / pure_df)
        return LackOfFitTest("F test against replicates", float(special.fdtrc(misfit_df, pure_df, statistic)))
    is_above = cell_means[cell_means != 0] > 0
    if len(is_above) < _MIN_RUNS_POINTS or is_above.all() or not is_above.any():
        return None
    return LackOfFitTest("runs test", compute_runs_probability(is_above))


def compute_runs_probability(signs: BoolArray) -> float:
    """Return the probability of so few runs in a random order of `signs`, which has both values."""
    n, above, run_count = len(signs), int(signs.sum()), 1 + int((signs[1:] != signs[:-1]).sum())
    if n > _MAX_EXACT_RUNS_POINTS:
        mean = 1 + 2 * above * (n - above) / n
        return float(special.ndtr((run_count + 0.5 - mean) / math.sqrt((mean - 1) * (mean - 2) / (n - 1))))
    arrangements = sum(
        math.comb(first - 1, (runs + 1) // 2 - 1) * math.comb(n - first - 1, runs // 2 - 1)
        for runs in range(2, run_count + 1)
        for first in (above, n - above)
    )
    return arrangements / math.comb(n, above)
