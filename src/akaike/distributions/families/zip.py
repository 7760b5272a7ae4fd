"""A Poisson count, replaced by 0 with probability `zero`."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import special

from akaike.arrays import FloatArray
from akaike.distributions.families.poisson import Poisson
from akaike.distributions.families.zero_inflated import ZeroInflated
from akaike.distributions.parameterization import Parameterization, SummaryStatistics
from akaike.numerics.special import FloatOrArray, compute_softplus


@dataclass(frozen=True)
class ZeroInflatedPoisson(ZeroInflated):
    name = "zip"
    zero: FloatOrArray

    @classmethod
    def build_parameterization(cls, summary: SummaryStatistics) -> Parameterization:
        return Parameterization(
            cls._from_coordinates, summary, ((0, -2), (0, 1)), (Poisson.build_parameterization(summary),)
        )

    @classmethod
    def _from_coordinates(cls, summary: SummaryStatistics, u: FloatArray, v: FloatArray) -> Self:
        return cls(summary.mean * np.exp(u + summary.zero_overlap * compute_softplus(v)), special.expit(v))

    @property
    def component(self) -> Poisson:
        return Poisson(self.mean)
