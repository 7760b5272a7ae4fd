"""The Kaplan–Meier estimate of survival, for truncated and censored data."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from akaike.arrays import FloatArray
from akaike.numerics.weighted_points import WeightedPoints


@dataclass(frozen=True, eq=False)
class KaplanMeierEstimate:
    points: FloatArray
    """The distinct event values, in ascending order."""
    event_counts: FloatArray
    at_risk_counts: FloatArray

    @classmethod
    def from_events(
        cls, events: WeightedPoints, censored: WeightedPoints, entries: WeightedPoints | None = None
    ) -> Self:
        """A row is at risk from its entry to its event or censoring, inclusive."""
        points = events.columns[0]
        at_risk = np.cumsum(events.weights[::-1])[::-1] + _sum_tail_weights(censored, points)
        if entries is not None:
            at_risk -= _sum_tail_weights(entries, np.nextafter(points, np.inf))
        return cls(points, events.weights, at_risk)

    @property
    def survival(self) -> FloatArray:
        """The estimate before the first point, then just after each point."""
        return np.concatenate([[1.0], np.cumprod(1 - self.event_counts / self.at_risk_counts)])


def _sum_tail_weights(weighted_points: WeightedPoints, points: FloatArray) -> FloatArray:
    """Return the total weight of `weighted_points` at or above each of `points`."""
    tail_weights: FloatArray = np.append(np.cumsum(weighted_points.weights[::-1])[::-1], 0)
    return tail_weights[np.searchsorted(weighted_points.columns[0], points)]
