"""S(x) = exp(-(x / scale)^shape) for x > 0."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from akaike.arrays import FloatArray
from akaike.distributions.families.base import DistributionFamily
from akaike.distributions.limits import parameterize_truncated_power_law
from akaike.distributions.parameterization import Parameterization, SummaryStatistics
from akaike.numerics.special import FloatOrArray


@dataclass(frozen=True)
class Weibull(DistributionFamily):
    name = "weibull"
    shape: FloatOrArray
    log_scale: FloatOrArray
    """Above a deductible, the best scale can be too small for a double."""

    @classmethod
    def build_parameterization(cls, summary: SummaryStatistics) -> Parameterization:
        return Parameterization(
            cls._from_coordinates, summary, ((0, -0.25), (-2, -0.5)), (parameterize_truncated_power_law(summary),)
        )

    @classmethod
    def _from_coordinates(cls, summary: SummaryStatistics, u: FloatArray, v: FloatArray) -> Self:
        # v sets the hazard at the geometric mean of the data, which stays fixed as the shape tends to 0.
        shape = np.exp(u) / summary.log_sd
        return cls(shape, summary.log_mean + (u - v) / shape - v * summary.log_sd)

    def _compute_log_density(self, x: FloatArray) -> FloatArray:
        log_x = np.log(x)
        z = self.shape * (log_x - self.log_scale)
        return np.asarray(z - np.exp(z) - log_x + np.log(self.shape))

    def _compute_log_survival(self, x: FloatArray) -> FloatArray:
        return -np.exp(self.shape * (np.log(x) - self.log_scale))
