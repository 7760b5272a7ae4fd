"""log X is normal with mean mu and standard deviation sigma."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import special

from akaike.arrays import FloatArray
from akaike.distributions.families.base import DistributionFamily
from akaike.distributions.limits import parameterize_truncated_power_law
from akaike.distributions.parameterization import Parameterization, SummaryStatistics
from akaike.numerics.special import LOG_SQRT_TWO_PI, FloatOrArray


@dataclass(frozen=True)
class Lognormal(DistributionFamily):
    name = "lognormal"
    aliases = ("lnorm",)
    unbounded_parameters = ("mu",)
    mu: FloatOrArray
    sigma: FloatOrArray

    @classmethod
    def build_parameterization(cls, summary: SummaryStatistics) -> Parameterization:
        return Parameterization(cls._from_coordinates, summary, ((0, 0),), (parameterize_truncated_power_law(summary),))

    @classmethod
    def _from_coordinates(cls, summary: SummaryStatistics, u: FloatArray, v: FloatArray) -> Self:
        # Towards the power-law boundary, mu decreases in proportion to sigma².
        return cls(summary.log_mean + v * summary.log_sd * (1 + np.exp(2 * u)), summary.log_sd * np.exp(u))

    def _compute_log_density(self, x: FloatArray) -> FloatArray:
        return np.asarray(-0.5 * self._standardize_log(x) ** 2 - np.log(x) - (np.log(self.sigma) + LOG_SQRT_TWO_PI))

    def _compute_log_survival(self, x: FloatArray) -> FloatArray:
        return np.asarray(special.log_ndtr(-self._standardize_log(x)))

    def _compute_log_cdf(self, x: FloatArray) -> FloatArray:
        return np.asarray(special.log_ndtr(self._standardize_log(x)))

    def _standardize_log(self, x: FloatArray) -> FloatArray:
        return (np.log(x) - self.mu) / self.sigma
