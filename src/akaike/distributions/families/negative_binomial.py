"""A Poisson count with a gamma-distributed rate: the variance is mean + mean² / size."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import special

from akaike.arrays import ComplexArray, FloatArray
from akaike.distributions.families.base import CountFamily
from akaike.distributions.families.poisson import Poisson
from akaike.distributions.parameterization import Parameterization, SummaryStatistics
from akaike.numerics.special import FloatOrArray, compute_log_poisson, compute_log_tails


@dataclass(frozen=True)
class NegativeBinomial(CountFamily):
    name = "negative_binomial"
    aliases = ("nbinom",)
    size: FloatOrArray

    @classmethod
    def build_parameterization(cls, summary: SummaryStatistics) -> Parameterization:
        return Parameterization(
            cls._from_coordinates, summary, ((0, -1), (0, 3)), (Poisson.build_parameterization(summary),)
        )

    @classmethod
    def _from_coordinates(cls, summary: SummaryStatistics, u: FloatArray, v: FloatArray) -> Self:
        return cls(summary.mean * np.exp(u), np.exp(v))

    @property
    def factorial_moments(self) -> tuple[FloatOrArray, FloatOrArray]:
        return self.mean, self.mean**2 * (1 + 1 / self.size)

    def compute_pgf_complement(self, u: ComplexArray) -> ComplexArray:
        # numpy's complex log1p loses the real part of a small argument.
        return np.asarray(-np.expm1(-self.size * special.log1p(self.mean / self.size * u)))

    def _compute_log_density(self, x: FloatArray) -> FloatArray:
        # As a ratio of Poisson terms, which stays accurate as the size tends to infinity.
        total = x + self.size
        fraction = total / (self.mean + self.size)
        binomial = (
            compute_log_poisson(x, fraction * self.mean)
            + compute_log_poisson(self.size, fraction * self.size)
            - compute_log_poisson(total, total)
        )
        return np.where(x == 0, -self.size * np.log1p(self.mean / self.size), binomial - np.log1p(x / self.size))

    def _compute_log_survival(self, x: FloatArray) -> FloatArray:
        # Only the smaller of p and 1 - p has full precision, and I_p(a, b) = 1 - I_{1-p}(b, a).
        is_swapped = self.mean > self.size
        fraction = np.minimum(self.mean, self.size) / (self.mean + self.size)
        shapes = np.where(is_swapped, self.size, x + 1), np.where(is_swapped, x + 1, self.size)
        return np.where(is_swapped, *compute_log_tails(special.betainc, special.betaincc, *shapes, fraction)[::-1])
