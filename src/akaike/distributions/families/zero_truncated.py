"""Counts from 1, for data in which zeros are unobserved. `mean` belongs to the count before truncation."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Self

import numpy as np

from akaike.arrays import BoolArray, ComplexArray, FloatArray
from akaike.distributions.families.base import CountFamily
from akaike.distributions.families.geometric import Geometric
from akaike.distributions.families.negative_binomial import NegativeBinomial
from akaike.distributions.families.poisson import Poisson
from akaike.distributions.parameterization import Parameterization, SummaryStatistics
from akaike.numerics.special import FloatOrArray

_LIMITING_SIZE = 1e-14
"""A zero-truncated negative binomial of this size equals the logarithmic distribution to rounding error."""


class ZeroTruncated(CountFamily):
    """`component` conditional on a count above 0."""

    is_default = False
    allows_zero = False

    @property
    @abstractmethod
    def component(self) -> CountFamily: ...

    @property
    def factorial_moments(self) -> tuple[FloatOrArray, FloatOrArray]:
        first, second = self.component.factorial_moments
        return first / self._nonzero_probability, second / self._nonzero_probability

    def compute_pgf_complement(self, u: ComplexArray) -> ComplexArray:
        return self.component.compute_pgf_complement(u) / self._nonzero_probability

    @property
    def _nonzero_probability(self) -> FloatArray:
        return -np.expm1(self.component.compute_log_density(0))

    def _is_below_support(self, x: FloatArray) -> BoolArray:
        return x < 1

    def _compute_log_density(self, x: FloatArray) -> FloatArray:
        return self.component.compute_log_density(x) - np.log(self._nonzero_probability)

    def _compute_log_survival(self, x: FloatArray) -> FloatArray:
        return np.minimum(self.component.compute_log_survival(x) - np.log(self._nonzero_probability), 0)


@dataclass(frozen=True)
class ZeroTruncatedPoisson(ZeroTruncated):
    name = "zero_truncated_poisson"
    aliases = ("ztpois",)

    @property
    def component(self) -> Poisson:
        return Poisson(self.mean)


@dataclass(frozen=True)
class ZeroTruncatedGeometric(ZeroTruncated):
    name = "zero_truncated_geometric"
    aliases = ("ztgeom",)

    @property
    def component(self) -> Geometric:
        return Geometric(self.mean)


@dataclass(frozen=True)
class Logarithmic(ZeroTruncated):
    """P(x) ∝ (scale / (1 + scale))^x / x: the limit as size → 0. `mean` holds the scale, which is mean / size."""

    name = "logarithmic"

    @property
    def params(self) -> dict[str, FloatOrArray]:
        return {"scale": self.mean}

    @property
    def component(self) -> NegativeBinomial:
        return NegativeBinomial(self.mean * _LIMITING_SIZE, _LIMITING_SIZE)


@dataclass(frozen=True)
class ZeroTruncatedNegativeBinomial(ZeroTruncated):
    name = "zero_truncated_negative_binomial"
    aliases = ("ztnbinom",)
    size: FloatOrArray

    @classmethod
    def build_parameterization(cls, summary: SummaryStatistics) -> Parameterization:
        boundaries = ZeroTruncatedPoisson.build_parameterization(summary), Logarithmic.build_parameterization(summary)
        return Parameterization(cls._from_coordinates, summary, ((0, -1), (0, 3)), boundaries)

    @classmethod
    def _from_coordinates(cls, summary: SummaryStatistics, u: FloatArray, v: FloatArray) -> Self:
        # Towards the logarithmic boundary, the mean decreases in proportion to the size.
        return cls(summary.mean * np.exp(u) / (1 + np.exp(-v)), np.exp(v))

    @property
    def component(self) -> NegativeBinomial:
        return NegativeBinomial(self.mean, self.size)
