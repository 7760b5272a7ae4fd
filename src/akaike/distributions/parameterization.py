"""A family's parameter space in the optimizer's coordinates, scaled by summary statistics of the data."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from akaike.arrays import FloatArray, IndexArray
from akaike.distributions.base import Distribution
from akaike.numerics.special import FloatOrArray


@dataclass(frozen=True)
class SummaryStatistics:
    """The location and scale of the data. Coordinates relative to these do not depend on the currency unit."""

    mean: float
    """For counts, per unit of exposure."""
    sd: float = 1.0
    log_mean: float = 0.0
    """The mean of the log losses."""
    log_sd: float = 1.0
    """The standard deviation of the log losses."""
    min_deductible: float = 0.0
    max_threshold: FloatOrArray = np.inf
    """The largest lower bound of the support that is consistent with every loss; an array has one per sample."""
    is_max_threshold_observed: bool = True
    """`max_threshold` is an exact loss, not the upper bound of a band."""
    lower_bounds: tuple[float, ...] = ()
    """For grouped data, the lower bounds of bands and censored losses below `max_threshold`."""
    zero_overlap: float = 1.0
    """Near 1 where counts are so low that zero inflation is confounded with the mean; near 0 where it is not."""


@dataclass(frozen=True, eq=False)
class Parameterization:
    """A parameter space in unbounded coordinates, which are of order 1 for typical data.

    Good coordinates make the likelihood ridge towards each boundary a straight line, which Newton's method follows
    in few iterations.
    """

    transform: Callable[..., Distribution]
    """Maps `summary` and one array per coordinate to a distribution. Not a closure, so that fits can be pickled."""
    summary: SummaryStatistics
    starts: tuple[tuple[FloatOrArray, ...], ...] = ((0,),)
    """The default start points. A coordinate that is an array has one value per sample."""
    boundaries: tuple[Parameterization, ...] = ()
    """The family's limiting distributions."""
    is_ground_up: bool = True
    """False for a limit that exists only above a deductible, and so only where every row has one."""
    rebuild: Callable[[SummaryStatistics], Parameterization] | None = None
    """Set where the space depends on the smallest loss, and so differs between resamples."""
    warm_starts: tuple[FloatArray, ...] = ()
    """For resamples, the local maxima of the original data."""

    def get_start_points(self, sample_count: int) -> FloatArray:
        """Return `starts` with shape (sample, start, coordinate)."""
        points = np.empty((sample_count, len(self.starts), len(self.starts[0])))
        for start, coordinate in np.ndindex(points.shape[1:]):
            points[:, start, coordinate] = self.starts[start][coordinate]
        return points

    def build_distribution(self, points: FloatArray, sample_indices: IndexArray | int) -> Distribution:
        """Map `points` of shape (..., coordinate) to parameters of shape (..., 1), which broadcast against data.

        `sample_indices` gives each point's sample, and broadcasts against the leading axes of `points`.
        """
        summary = self.summary
        if isinstance(summary.max_threshold, np.ndarray):
            summary = replace(summary, max_threshold=summary.max_threshold[sample_indices, None])
        return self.transform(summary, *(points[..., axis, None] for axis in range(points.shape[-1])))
