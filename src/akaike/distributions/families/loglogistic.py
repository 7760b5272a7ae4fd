"""S(x) = 1 / (1 + (x / scale)^shape) for x > 0."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from akaike.arrays import FloatArray
from akaike.distributions.families.base import DistributionFamily
from akaike.distributions.limits import parameterize_truncated_power_law
from akaike.distributions.parameterization import Parameterization, SummaryStatistics
from akaike.numerics.special import FloatOrArray, compute_softplus


@dataclass(frozen=True)
class Loglogistic(DistributionFamily):
    name = "loglogistic"
    aliases = ("llogis",)
    shape: FloatOrArray
    scale: FloatOrArray

    @classmethod
    def build_parameterization(cls, summary: SummaryStatistics) -> Parameterization:
        return Parameterization(
            cls._from_coordinates, summary, ((0.6, 0), (0, -2)), (parameterize_truncated_power_law(summary),)
        )

    @classmethod
    def _from_coordinates(cls, summary: SummaryStatistics, u: FloatArray, v: FloatArray) -> Self:
        return cls(np.exp(u) / summary.log_sd, np.exp(summary.log_mean + v * summary.log_sd))

    def _compute_log_density(self, x: FloatArray) -> FloatArray:
        log_odds = self._compute_log_odds(x)
        return np.asarray(log_odds - 2 * compute_softplus(log_odds) - np.log(x) + np.log(self.shape))

    def _compute_log_survival(self, x: FloatArray) -> FloatArray:
        return -compute_softplus(self._compute_log_odds(x))

    def _compute_log_odds(self, x: FloatArray) -> FloatArray:
        return np.asarray(self.shape * (np.log(x) - np.log(self.scale)))
