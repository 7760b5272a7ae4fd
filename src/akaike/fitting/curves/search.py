"""The global search for a curve's least-squares parameters, separately in each group."""

from collections.abc import Mapping, Sequence

import numpy as np

from akaike.arrays import FloatArray
from akaike.fitting.curves.curve import Curve
from akaike.fitting.curves.projection import PointBatch, StoppingRule, minimize_rss, project_points
from akaike.fitting.curves.sampling import infer_dimensions, sample_coordinates

MAX_SEARCH_POINTS = 400
"""A larger group is searched on this many bin means, and only the result is refined on all of its points."""
_MAX_BATCH_ELEMENTS = 250_000
_MAX_GRID_STARTS = 6
_MAX_RANDOM_SEARCH_GROUPS = 8
_MAX_RESAMPLING_ROUNDS = 6
_GRID_RULE = StoppingRule(100, 1e-8, initial_damping=1e-5, prunes_laggards=True)
_SCREENING_RULE = StoppingRule(25, 1e-7)
_PRECISE_RULE = StoppingRule(300, 1e-16)


def search_parameters(
    curve: Curve, groups: Sequence[PointBatch], start: Mapping[str, float]
) -> tuple[FloatArray, FloatArray]:
    """Return the best values, of shape (groups, parameters), and each group's RSS, infinite if the search failed.

    Each item of `groups` holds one group, sorted by x. `start` adds a trial point to the search.
    """
    values, rss = np.empty((len(groups), len(curve.parameters))), np.empty(len(groups))
    # Groups of similar size share a batch, so that padding stays small.
    batches: dict[int, list[int]] = {}
    for index, group in enumerate(groups):
        size = group.x.shape[1]
        batches.setdefault(-index - 1 if size > MAX_SEARCH_POINTS else size.bit_length(), []).append(index)
    for indices in batches.values():
        points = _stack_groups([groups[index] for index in indices])
        coordinates = np.empty((len(indices), 0))
        if curve.model.nonlinear:
            is_large = points.x.shape[1] > MAX_SEARCH_POINTS
            reduced_points = _bin_points(points) if is_large else points
            if curve.axes is not None:
                coordinates = _search_grid(curve, reduced_points, start)
            else:
                coordinates = _search_user_curve(curve, reduced_points, start, len(groups))
            if is_large:
                starts = coordinates[:, None]
                if start.keys() & set(curve.model.nonlinear):  # Binning may hide the minimum that `start` is near.
                    starts = np.concatenate([starts, _apply_start(curve, starts, start)], axis=1)
                # The log-likelihood is n/2 times log RSS, so its tolerance is 0.00005 at any n.
                rule = StoppingRule(30, min(1e-4 / points.x.size, 1e-9), initial_damping=1e-6)
                coordinates = _descend_to_best(curve, points, starts, rule)
        projection = project_points(curve, points, coordinates)
        rss[indices] = projection.rss
        for column, name in enumerate(curve.parameters):
            values[indices, column] = projection.variables[name][:, 0]
    return _order_exchangeable(curve, values), rss


def _stack_groups(groups: Sequence[PointBatch]) -> PointBatch:
    if len(groups) == 1:
        return groups[0]
    size = max(group.x.shape[1] for group in groups)
    batch = PointBatch(*np.empty((3, len(groups), size)))
    for row, group in enumerate(groups):
        # Padding repeats points evenly, so x stays sorted and keeps its quantiles.
        indices = np.arange(size) * group.x.shape[1] // size
        for target, source in zip(batch, group, strict=True):
            target[row] = source[0, indices]
        batch.root_weights[row, 1:] *= indices[1:] != indices[:-1]
    return batch


def _bin_points(points: PointBatch) -> PointBatch:
    """Replace runs of adjacent points by their weighted means. Equal values of x always share a bin."""
    x, y, weights = points.x[0], points.y[0], points.root_weights[0] ** 2
    starts = np.flatnonzero(np.diff(x, prepend=-np.inf))
    if len(starts) > MAX_SEARCH_POINTS:
        quantile_starts = starts[np.arange(MAX_SEARCH_POINTS // 2) * len(starts) // (MAX_SEARCH_POINTS // 2)]
        even_starts = np.searchsorted(x, np.linspace(x[0], x[-1], MAX_SEARCH_POINTS // 2, endpoint=False))
        starts = np.union1d(quantile_starts, even_starts)
    totals = np.add.reduceat(weights, starts)
    x_means, y_means = (np.add.reduceat(weights * values, starts) / totals for values in (x, y))
    return PointBatch(x_means[None], y_means[None], np.sqrt(totals)[None])


def _compute_trial_rss(curve: Curve, points: PointBatch, trials: FloatArray) -> FloatArray:
    """`trials` has shape (groups, trials, nonlinear parameters). The work is split to fit the processor's cache."""
    rss = np.empty(trials.shape[:2])
    trial_step = max(_MAX_BATCH_ELEMENTS // 4 // points.x.shape[1], 1)
    group_step = max(trial_step // trials.shape[1], 1)
    for group in range(0, len(trials), group_step):
        chunk = points.select_groups(np.s_[group : group + group_step, None])
        for trial in range(0, trials.shape[1], trial_step):
            index = np.s_[group : group + group_step, trial : trial + trial_step]
            rss[index] = project_points(curve, chunk, trials[index]).rss
    return rss


def _descend_to_best(curve: Curve, points: PointBatch, starts: FloatArray, rule: StoppingRule) -> FloatArray:
    """From `starts`, of shape (groups, starts, nonlinear parameters), return each group's best end point."""
    group_count, start_count, size = starts.shape
    groups = np.repeat(np.arange(group_count), start_count)
    coordinates, rss = minimize_rss(curve, points, starts.reshape(-1, size), groups, rule)
    return np.asarray(coordinates.reshape(starts.shape)[np.arange(group_count), rss.reshape(group_count, -1).argmin(1)])


def _search_grid(curve: Curve, points: PointBatch, start: Mapping[str, float]) -> FloatArray:
    """Descend from the best local minima of RSS on the product of the curve's axes."""
    axes, group_count = curve.axes or {}, len(points.x)
    shape = [axis.size for axis in axes.values()]
    trials = np.empty((group_count, *shape, len(axes)))
    for index, axis in enumerate(axes.values()):
        grid_shape = [size if other == index else 1 for other, size in enumerate(shape)]
        trials[..., index] = axis.build_grid(points.x, axis.size).reshape(-1, *grid_shape)
    trials = trials.reshape(group_count, -1, len(axes))
    rss = _compute_trial_rss(curve, points, trials)
    if curve.exchangeable:
        first, second = map(curve.model.nonlinear.index, curve.exchangeable[0])
        rss[trials[..., first] <= trials[..., second]] = np.inf
    rss = rss.reshape(group_count, *shape)
    is_dominated = np.zeros(rss.shape, dtype=bool)
    for dimension in range(1, rss.ndim):
        values, flags = rss.swapaxes(0, dimension), is_dominated.swapaxes(0, dimension)
        flags[1:] |= values[1:] >= values[:-1]
        flags[:-1] |= values[:-1] > values[1:]
    order = np.lexsort((rss.reshape(group_count, -1), is_dominated.reshape(group_count, -1)))
    start_count = min((~is_dominated).reshape(group_count, -1).sum(axis=1).max(), _MAX_GRID_STARTS)
    starts = trials[np.arange(group_count)[:, None], order[:, :start_count]]
    if axes.keys() & start.keys():
        starts = np.concatenate([starts, _apply_start(curve, starts[:, :1], start)], axis=1)
    return _descend_to_best(curve, points, starts, _GRID_RULE)


def _apply_start(curve: Curve, trials: FloatArray, start: Mapping[str, float]) -> FloatArray:
    trials = trials.copy()
    for index, name in enumerate(curve.model.nonlinear):
        if name in start:
            trials[..., index] = np.log(start[name]) if curve.axes and curve.axes[name].is_positive else start[name]
    return trials


def _search_user_curve(curve: Curve, points: PointBatch, start: Mapping[str, float], group_count: int) -> FloatArray:
    if group_count <= _MAX_RANDOM_SEARCH_GROUPS:
        return np.array([_search_randomly(curve, points.select_groups([row]), start) for row in range(len(points.x))])
    # With many groups, `start` is the pooled fit, and each group's optimum is sought around it.
    rng, size = np.random.default_rng(0), len(curve.model.nonlinear)
    nearby = _apply_start(curve, np.ones((200, size)), start)
    nearby[1:] *= np.exp(rng.standard_normal((199, size)) * rng.choice([0.01, 0.3, 1.5], (199, 1)))
    trials = np.concatenate([nearby, sample_coordinates(infer_dimensions(curve), points.x.ravel(), points.y, 200, rng)])
    rss = _compute_trial_rss(curve, points, np.broadcast_to(trials, (len(points.x), *trials.shape)))
    rss[:, 0] = 0
    return _descend_to_best(curve, points, trials[rss.argsort(axis=1)[:, :6]], _GRID_RULE)


def _search_randomly(curve: Curve, points: PointBatch, start: Mapping[str, float]) -> FloatArray:
    """Screen seeded random trials, descend from the best, then resample parts of the best result until none gains."""
    rng, dimensions, size = np.random.default_rng(0), infer_dimensions(curve), len(curve.model.nonlinear)

    def sample_trials(count: int) -> FloatArray:
        return sample_coordinates(dimensions, points.x[0], points.y[0], count, rng)

    def descend_from(starts: FloatArray, rule: StoppingRule) -> tuple[FloatArray, FloatArray]:
        return minimize_rss(curve, points, starts, np.zeros(len(starts), np.intp), rule)

    def find_best(trials: FloatArray, start_count: int) -> tuple[FloatArray, float]:
        order = _compute_trial_rss(curve, points, trials[None])[0].argsort()
        # The best trials often share one basin, so half of the starts are spread over the better third.
        spread = np.linspace(start_count, len(order) // 3, start_count // 2, dtype=int)
        coordinates, rss = descend_from(trials[order[np.r_[: start_count // 2, spread]]], _SCREENING_RULE)
        coordinates, rss = descend_from(coordinates[rss.argsort()[:10]], _PRECISE_RULE)
        # Of equivalent solutions, such as a width of either sign, prefer positive values.
        is_best = rss <= rss.min() * (1 + 1e-9)
        index = np.where(is_best, (coordinates < 0).sum(axis=1), size + 1).argmin()
        return coordinates[index], float(rss[index])

    best, best_rss = find_best(sample_trials(min(1000 * size, 5000)), min(40 * size, 200))
    for _ in range(_MAX_RESAMPLING_ROUNDS if size > 1 else 0):
        is_resampled = rng.random((1500, size)).argsort(axis=1) < rng.integers(1, min(size, 3), (1500, 1))
        candidate, rss = find_best(np.where(is_resampled, sample_trials(1500), best), min(20 * size, 80))
        if not rss < best_rss * (1 - 1e-6):
            break
        best, best_rss = candidate, rss
    if start.keys() & set(curve.model.nonlinear):
        coordinates, start_rss = descend_from(_apply_start(curve, best[None], start), _PRECISE_RULE)
        if start_rss[0] <= best_rss * (1 + 1e-7):
            return np.asarray(coordinates[0])
    return best


def _order_exchangeable(curve: Curve, values: FloatArray) -> FloatArray:
    pairs = [[curve.parameters.index(name) for name in pair] for pair in curve.exchangeable]
    if pairs:
        rows = np.flatnonzero(values[:, pairs[0][0]] < values[:, pairs[0][1]])[:, None]
        for pair in pairs:
            values[rows, pair] = values[rows, pair[::-1]]
    return values
