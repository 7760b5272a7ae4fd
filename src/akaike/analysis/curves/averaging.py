"""The model-averaged curve, its confidence band and its inverse.

The band is the model-averaged tail area interval: the quantiles of the mixture, by Akaike weight, of each curve's t
distribution. It therefore widens where the curves disagree.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from akaike.analysis.curves.parameters import CONFIDENCE_LEVEL
from akaike.arrays import FloatArray
from akaike.fitting.curves.solution import CurveSolution

_GRID_SIZE = 200
_MAX_ROOT_ITERATIONS = 60


class CurveBand(NamedTuple):
    """NaN where no curve is defined."""

    estimate: FloatArray
    lower: FloatArray
    upper: FloatArray


@dataclass(frozen=True, eq=False)
class AveragedCurve:
    solutions: Sequence[CurveSolution]
    weights: FloatArray
    group_index: int

    def _predict_components(self, x: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Return means, standard errors and weights, of shape (curves, points). An undefined curve has weight 0."""
        means, se = np.stack([solution.predict_with_se(x, self.group_index) for solution in self.solutions], axis=1)
        is_defined = np.isfinite(means + se)
        weights = self.weights[:, None] * is_defined
        return np.where(is_defined, means, 0), np.where(is_defined, se, 0), weights / weights.sum(axis=0)

    @np.errstate(all="ignore")
    def predict_mean(self, x: FloatArray) -> FloatArray:
        means, _, weights = self._predict_components(x)
        return np.asarray(np.vecdot(weights, means, axis=0))

    @np.errstate(all="ignore")
    def predict_band(self, x: FloatArray) -> CurveBand:
        means, se, weights = self._predict_components(x)
        residual_df = np.array([[solution.residual_df] for solution in self.solutions])

        def find_quantile(probability: float) -> FloatArray:
            quantiles = np.where(weights > 0, means + special.stdtrit(residual_df, probability) * se, np.nan)

            def compute_excess(heights: FloatArray) -> FloatArray:
                probabilities = special.stdtr(residual_df, (heights - means) / np.maximum(se, 1e-300))
                tail_area = np.clip(np.vecdot(weights, probabilities, axis=0), 1e-12, 1 - 1e-12)
                return np.asarray(special.ndtri(tail_area) - special.ndtri(probability))  # nearly linear in height

            return _find_roots(compute_excess, np.fmin.reduce(quantiles), np.fmax.reduce(quantiles))

        tail = (1 - CONFIDENCE_LEVEL) / 2
        return CurveBand(np.vecdot(weights, means, axis=0), find_quantile(tail), find_quantile(1 - tail))

    @np.errstate(all="ignore")
    def invert_heights(self, heights: FloatArray, data_x: FloatArray) -> Iterator[tuple[float, float, float, float]]:
        """Yield (y, x, lower, upper) for each crossing of each height within the range of `data_x`.

        The interval is the stretch around x in which the band contains y. A limit outside the range is NaN, and a
        height with no crossing yields one row of NaN.
        """
        grid = np.linspace(data_x.min(), data_x.max(), _GRID_SIZE)
        if grid[0] >= 0:
            log_grid = np.geomspace(data_x[data_x > 0].min() / (1 if grid[0] else 100), grid[-1], _GRID_SIZE)
            grid = np.union1d(grid, log_grid)
        band = self.predict_band(grid)
        signs = np.sign(band.estimate - heights[:, None])
        is_crossed = (signs[:, :-1] * signs[:, 1:] < 0) | ((signs[:, :-1] != 0) & (signs[:, 1:] == 0))
        is_crossed[:, 0] |= (signs[:, 0] == 0) & (signs[:, 1] != 0)
        height_indices, cells = np.nonzero(is_crossed)
        targets = heights[height_indices]
        roots = _find_roots(lambda x: self.predict_mean(x) - targets, grid[cells], grid[cells + 1])

        def compute_distance_outside(x: FloatArray) -> FloatArray:
            _, lower, upper = self.predict_band(x)
            return np.maximum(lower - targets, targets - upper)

        is_outside = (band.lower > targets[:, None]) | (band.upper < targets[:, None])
        before = np.where(is_outside & (grid < roots[:, None]), grid, -np.inf).max(axis=1)
        after = np.where(is_outside & (grid > roots[:, None]), grid, np.inf).min(axis=1)
        limits = [
            _find_roots(compute_distance_outside, np.where(np.isfinite(end), end, np.nan), roots)
            for end in (before, after)
        ]
        rows = np.column_stack([targets, roots, *limits])
        for index, height in enumerate(heights.tolist()):
            yield from map(tuple, rows[height_indices == index].tolist() or [[height, np.nan, np.nan, np.nan]])


def _find_roots(function: Callable[[FloatArray], FloatArray], left: FloatArray, right: FloatArray) -> FloatArray:
    """Solve element-wise within each bracket, by the Illinois method. A NaN bracket gives NaN."""
    left_value, right_value = function(left), function(right)
    tolerance = 1e-9 * np.abs(right - left)
    for _ in range(_MAX_ROOT_ITERATIONS):
        fraction = np.clip(np.nan_to_num(right_value / (right_value - left_value)), 0, 1)
        step = fraction * (left - right)
        if not (np.abs(step) > tolerance).any():
            return right + step
        value = function(right + step)
        is_flipped = value * right_value < 0
        left, left_value = np.where(is_flipped, right, left), np.where(is_flipped, right_value, left_value / 2)
        right, right_value = right + step, value
    return right
