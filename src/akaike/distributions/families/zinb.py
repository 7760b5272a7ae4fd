"""A negative binomial count, replaced by 0 with probability `zero`."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import special

from akaike.arrays import FloatArray
from akaike.distributions.families.negative_binomial import NegativeBinomial
from akaike.distributions.families.zero_inflated import ZeroInflated
from akaike.distributions.families.zip import ZeroInflatedPoisson
from akaike.distributions.parameterization import Parameterization, SummaryStatistics
from akaike.numerics.special import FloatOrArray, compute_softplus


@dataclass(frozen=True)
class ZeroInflatedNegativeBinomial(ZeroInflated):
    name = "zinb"
    size: FloatOrArray
    zero: FloatOrArray

    @classmethod
    def build_parameterization(cls, summary: SummaryStatistics) -> Parameterization:
        starts = (0, 0, -2), (0, 0, 1), (0, 3, -2), (0, 3, 1)
        boundaries = (
            NegativeBinomial.build_parameterization(summary),
            ZeroInflatedPoisson.build_parameterization(summary),
        )
        return Parameterization(cls._from_coordinates, summary, starts, boundaries)

    @classmethod
    def _from_coordinates(cls, summary: SummaryStatistics, u: FloatArray, v: FloatArray, w: FloatArray) -> Self:
        return cls(summary.mean * np.exp(u + summary.zero_overlap * compute_softplus(w)), np.exp(v), special.expit(w))

    @property
    def component(self) -> NegativeBinomial:
        return NegativeBinomial(self.mean, self.size)
