"""S(x) = exp(-x / scale) for x > 0."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from akaike.arrays import BoolArray, FloatArray
from akaike.distributions.families.base import DistributionFamily
from akaike.distributions.parameterization import Parameterization, SummaryStatistics
from akaike.numerics.special import FloatOrArray


@dataclass(frozen=True)
class Exponential(DistributionFamily):
    name = "exponential"
    aliases = ("exp",)
    scale: FloatOrArray

    @classmethod
    def build_parameterization(cls, summary: SummaryStatistics) -> Parameterization:
        return Parameterization(cls._from_coordinates, summary)

    @classmethod
    def _from_coordinates(cls, summary: SummaryStatistics, u: FloatArray) -> Self:
        return cls(summary.mean * np.exp(u))

    def _is_below_support(self, x: FloatArray) -> BoolArray:
        return x < 0

    def _compute_log_density(self, x: FloatArray) -> FloatArray:
        return np.asarray(self._compute_log_survival(x) - np.log(self.scale))

    def _compute_log_survival(self, x: FloatArray) -> FloatArray:
        return -x / self.scale
