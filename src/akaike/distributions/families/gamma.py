"""f(x) ∝ x^(shape - 1) exp(-x / scale) for x > 0."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from akaike.arrays import FloatArray
from akaike.distributions.families.base import DistributionFamily
from akaike.distributions.limits import parameterize_tapered_power_law
from akaike.distributions.parameterization import Parameterization, SummaryStatistics
from akaike.numerics.special import FloatOrArray, compute_log_gamma_tails, compute_log_poisson


@dataclass(frozen=True)
class Gamma(DistributionFamily):
    name = "gamma"
    shape: FloatOrArray
    scale: FloatOrArray

    @classmethod
    def build_parameterization(cls, summary: SummaryStatistics) -> Parameterization:
        return Parameterization(
            cls._from_coordinates, summary, ((0, 0),), (parameterize_tapered_power_law(1, summary),)
        )

    @classmethod
    def _from_coordinates(cls, summary: SummaryStatistics, u: FloatArray, v: FloatArray) -> Self:
        shape = np.exp(u) / summary.log_sd**2
        return cls(shape, summary.mean * np.exp(v) / (1 + shape))

    def _compute_log_density(self, x: FloatArray) -> FloatArray:
        return np.asarray(compute_log_poisson(self.shape, x / self.scale) + np.log(self.shape) - np.log(x))

    def _compute_log_survival(self, x: FloatArray) -> FloatArray:
        return compute_log_gamma_tails(self.shape, x / self.scale)[1]

    def _compute_log_cdf(self, x: FloatArray) -> FloatArray:
        return compute_log_gamma_tails(self.shape, x / self.scale)[0]
