"""The Burr of type XII: S(x) = (1 + (x / scale)^shape2)^-shape1 for x > 0."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from akaike.arrays import FloatArray
from akaike.distributions.families.base import DistributionFamily
from akaike.distributions.families.weibull import Weibull
from akaike.distributions.limits import parameterize_threshold_power_law
from akaike.distributions.parameterization import Parameterization, SummaryStatistics
from akaike.numerics.special import FloatOrArray, compute_softplus


@dataclass(frozen=True)
class Burr(DistributionFamily):
    name = "burr"
    shape1: FloatOrArray
    shape2: FloatOrArray
    log_scale: FloatOrArray

    @classmethod
    def build_parameterization(cls, summary: SummaryStatistics) -> Parameterization:
        # There may be further local maxima with a mode near the smallest loss.
        min_w = (np.log(summary.max_threshold) - summary.log_mean) / summary.log_sd
        starts = (0, 0, -0.4), (2, 0, 0.3), (-1.5, -0.3, min_w / 2), (-3, -0.3, min_w), (0, -0.7, min_w - 1)
        boundaries = Weibull.build_parameterization(summary), parameterize_threshold_power_law(summary)
        return Parameterization(cls._from_coordinates, summary, starts, boundaries)

    @classmethod
    def _from_coordinates(cls, summary: SummaryStatistics, u: FloatArray, v: FloatArray, w: FloatArray) -> Self:
        # The boundaries are u → ∞, the Weibull, and u → -∞, a power law with its threshold set by w.
        shape1 = np.exp(u)
        shape2 = np.exp(v) * (1 + 1 / shape1) / summary.log_sd
        return cls(shape1, shape2, summary.log_mean + w * summary.log_sd + np.log1p(shape1) / shape2)

    def _compute_log_density(self, x: FloatArray) -> FloatArray:
        log_x = np.log(x)
        z = self.shape2 * (log_x - self.log_scale)
        # Split by the sign of z, so that nothing cancels when shape2 is huge.
        linear_term = np.minimum(z, -self.shape1 * z)
        correction = (self.shape1 + 1) * np.log1p(np.exp(-np.abs(z)))
        return np.asarray(linear_term - correction - log_x + np.log(self.shape1 * self.shape2))

    def _compute_log_survival(self, x: FloatArray) -> FloatArray:
        return -self.shape1 * compute_softplus(self.shape2 * (np.log(x) - self.log_scale))
