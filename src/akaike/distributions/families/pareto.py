"""The Pareto of the second kind, or Lomax: S(x) = (1 + x / scale)^-shape for x > 0."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from akaike.arrays import FloatArray
from akaike.distributions.families.base import DistributionFamily
from akaike.distributions.families.exponential import Exponential
from akaike.distributions.limits import parameterize_truncated_power_law
from akaike.distributions.parameterization import Parameterization, SummaryStatistics
from akaike.numerics.special import FloatOrArray


@dataclass(frozen=True)
class Pareto(DistributionFamily):
    name = "pareto"
    shape: FloatOrArray
    scale: FloatOrArray

    @classmethod
    def build_parameterization(cls, summary: SummaryStatistics) -> Parameterization:
        # A few very small losses can create a second local maximum at a small scale.
        starts = (0.5, 0), (2.5, 0.5), (-1.5, -2 * summary.log_sd)
        boundaries = Exponential.build_parameterization(summary), parameterize_truncated_power_law(summary)
        return Parameterization(cls._from_coordinates, summary, starts, boundaries)

    @classmethod
    def _from_coordinates(cls, summary: SummaryStatistics, u: FloatArray, v: FloatArray) -> Self:
        return cls(np.exp(u), np.exp(summary.log_mean + u + v))

    def _compute_log_density(self, x: FloatArray) -> FloatArray:
        return np.asarray(np.log(self.shape / self.scale) - (self.shape + 1) * np.log1p(x / self.scale))

    def _compute_log_survival(self, x: FloatArray) -> FloatArray:
        return -self.shape * np.log1p(x / self.scale)
