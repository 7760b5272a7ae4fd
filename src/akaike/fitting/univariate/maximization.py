"""The supremum of a family's likelihood, in the interior of its parameter space or at a boundary."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count, islice

import numpy as np

from akaike.arrays import FloatArray, IndexArray
from akaike.distributions.base import Distribution
from akaike.distributions.parameterization import Parameterization
from akaike.fitting.univariate.likelihood import Likelihood, SampleBatch
from akaike.numerics.newton import MAX_ITERATIONS, OBJECTIVE_TOLERANCE, OptimizeResult, maximize_batch

_MAX_RESTART_DEFICIT = 2.0
"""Local maxima within this log-likelihood of the best on an approximation could be the best on the full data."""
_MIN_WARM_START_SIZE = 300
"""A smaller resample may have a local maximum that the original data lack."""
_RETRY_LEVEL = 2
_PERTURBATION_SIZE = 1e-3


@dataclass(frozen=True, eq=False)
class LikelihoodMaximum:
    """The optimizer's result for one sample, in the coordinates of `parameterization`."""

    parameterization: Parameterization
    sample_index: int
    optimum: OptimizeResult
    loglik: float
    """On the full data, whereas `optimum.value` may be on an approximation."""
    is_at_boundary: bool = False

    @property
    def distribution(self) -> Distribution:
        distribution = self.parameterization.build_distribution(self.optimum.point, self.sample_index)
        return type(distribution)(**{name: np.asarray(value).item() for name, value in vars(distribution).items()})

    @property
    def failure_reason(self) -> str | None:
        if self.optimum.has_converged:
            return None
        if self.loglik == -np.inf:
            return "its likelihood for these data is too small to compute"
        if self.optimum.has_reached_iteration_limit:
            return f"the fit did not converge: the likelihood was still rising after {MAX_ITERATIONS} steps"
        return "the fit did not converge: the likelihood has no peak, so these data do not determine its parameters"

    def perturb_parameters(self, information_divisor: float = 1) -> tuple[Distribution, Distribution, FloatArray]:
        """Return the distributions one small step forward and backward along each principal axis, and the steps.

        Parameters and steps have shape (axis, 1), and steps are in standard errors. Central differences between the
        two distributions give derivatives in coordinates whose estimates are uncorrelated. The steps are sized for
        the observed information divided by `information_divisor`.
        """
        standard_errors = 1 / np.sqrt(self.optimum.curvatures[:, None])
        lengths = _PERTURBATION_SIZE * np.minimum(standard_errors * np.sqrt(information_divisor), 0.1)
        forward, backward = (
            self.parameterization.build_distribution(self.optimum.point + steps, self.sample_index)
            for steps in (lengths * self.optimum.axes, -lengths * self.optimum.axes)
        )
        return forward, backward, lengths / standard_errors


type Maxima = dict[int, LikelihoodMaximum]
"""By sample index."""


@np.errstate(all="ignore")
def maximize_likelihood(space: Parameterization, batch: SampleBatch, indices: Sequence[int] | None = None) -> Maxima:
    """Return the supremum over `space` and its boundaries for the samples `indices` of `batch`, by default all."""
    maxima: Maxima = {}
    for group_space, group in batch.group_samples(space, range(batch.sample_count) if indices is None else indices):
        boundaries = [maximize_likelihood(boundary, batch, group) for boundary in _list_boundaries(group_space, batch)]
        default_starts, warm_starts = group_space.get_start_points(batch.sample_count), group_space.warm_starts
        is_warm = bool(warm_starts) and (len(group_space.starts) == 1 or batch.n >= _MIN_WARM_START_SIZE)
        starts = {index: np.array(warm_starts) if is_warm else default_starts[index] for index in group}
        maxima |= _maximize_interior(group_space, batch, starts, boundaries)
        if is_warm:
            # A warm start near a boundary may not lead back to the interior, and a coarse approximation can miss a
            # maximum that depends on the few smallest losses.
            retries = (index for index in group if maxima[index].is_at_boundary or maxima[index].failure_reason)
            starts = {index: default_starts[index] for index in retries}
            maxima |= _maximize_interior(group_space, batch, starts, boundaries, _RETRY_LEVEL)
    return maxima


@np.errstate(all="ignore")
def add_warm_starts(space: Parameterization, original: SampleBatch) -> Parameterization:
    """Return `space` with the local maxima of the single sample `original` as start points for its resamples."""
    optima = _run_optimizer(space, original.approximate_likelihood(0), {0: space.get_start_points(1)[0]})[0]
    return replace(
        space,
        warm_starts=_select_restart_points([optimum for optimum in optima if optimum.has_converged], np.inf),
        boundaries=tuple(add_warm_starts(boundary, original) for boundary in _list_boundaries(space, original)),
    )


def stack_distributions(maxima: Maxima) -> Iterator[tuple[Distribution, IndexArray]]:
    """Yield, for each parameterization in `maxima`, its fits as parameters of shape (sample, 1), and their indices."""
    groups = defaultdict(list)
    for index in sorted(maxima):
        groups[maxima[index].parameterization].append(index)
    for space, group in groups.items():
        points = np.array([maxima[index].optimum.point for index in group])
        yield space.build_distribution(points, np.array(group)), np.array(group)


def _list_boundaries(space: Parameterization, batch: SampleBatch) -> list[Parameterization]:
    return [boundary for boundary in space.boundaries if boundary.is_ground_up or batch.summary.min_deductible > 0]


def _maximize_interior(
    space: Parameterization,
    batch: SampleBatch,
    starts: Mapping[int, FloatArray],
    boundaries: Sequence[Maxima],
    first_level: int = 0,
) -> Maxima:
    """Maximize from each sample's `starts`, and return the better of the result and the sample's `boundaries`.

    The approximation is refined until it agrees with the full likelihood at its own maximum.
    """
    maxima: Maxima = {}
    tolerance = batch.approximation_tolerance * np.sqrt(batch.n)
    for level in count(first_level):
        if not starts:
            break
        approximation = batch.approximate_likelihood(level)
        is_exact = len(approximation) == len(batch.likelihood)
        optima = _run_optimizer(space, approximation, starts)
        if is_exact or level >= batch.min_accepted_level:
            indices, points = np.array(list(optima)), np.array([[best.point] for best, *_ in optima.values()])
            logliks, _ = batch.likelihood.compute_logliks(space.build_distribution(points, indices[:, None]), indices)
            for (index, (best, *_)), loglik in zip(optima.items(), logliks[:, 0].tolist(), strict=True):
                if is_exact or abs(loglik - best.value) <= tolerance + 2 * best.rounding_error:
                    interior = LikelihoodMaximum(space, index, best, loglik)
                    maxima[index] = _select_maximum(interior, [boundary[index] for boundary in boundaries])
        starts = {index: np.array(_select_restart_points(optima[index])) for index in optima if index not in maxima}
    return maxima


def _run_optimizer(
    space: Parameterization, likelihood: Likelihood, starts: Mapping[int, FloatArray]
) -> dict[int, list[OptimizeResult]]:
    """Return each sample's results in descending order of value. Among ties, a converged run comes first."""
    sample_indices = np.repeat(list(starts), [len(points) for points in starts.values()])

    def evaluate_points(points: FloatArray, runs: IndexArray) -> tuple[FloatArray, FloatArray]:
        indices = sample_indices[runs]
        return likelihood.compute_logliks(space.build_distribution(points, indices[:, None]), indices, points.shape[1])

    def get_sort_key(optimum: OptimizeResult) -> float:
        return optimum.rounding_error - optimum.value - (OBJECTIVE_TOLERANCE if optimum.has_converged else 0)

    optima = iter(maximize_batch(evaluate_points, np.concatenate(list(starts.values()))))
    return {index: sorted(islice(optima, len(points)), key=get_sort_key) for index, points in starts.items()}


def _select_restart_points(
    optima: Sequence[OptimizeResult], max_deficit: float = _MAX_RESTART_DEFICIT
) -> tuple[FloatArray, ...]:
    """Return the distinct local maxima whose value is within `max_deficit` of the first."""
    candidates = (optimum for optimum in reversed(optima) if optimum.value >= optima[0].value - max_deficit)
    return tuple({round(optimum.value, 3): optimum.point for optimum in candidates}.values())


def _select_maximum(interior: LikelihoodMaximum, boundaries: Sequence[LikelihoodMaximum]) -> LikelihoodMaximum:
    """Prefer a boundary unless `interior` exceeds it by more than the tolerance and rounding error."""
    best, *others = *boundaries, interior
    for other in others:
        tolerance = OBJECTIVE_TOLERANCE + best.optimum.rounding_error + other.optimum.rounding_error
        if other.loglik > best.loglik + tolerance:
            best = other
    # A run stopped by the iteration limit well below a boundary might still have exceeded it.
    if best is interior or (interior.optimum.has_reached_iteration_limit and interior.loglik < best.loglik - 0.01):
        return interior
    return replace(best, is_at_boundary=True)
