"""P(x) = mean^x exp(-mean) / x!."""

from dataclasses import dataclass

import numpy as np

from akaike.arrays import ComplexArray, FloatArray
from akaike.distributions.families.base import CountFamily
from akaike.numerics.special import FloatOrArray, compute_log_gamma_tails, compute_log_poisson


@dataclass(frozen=True)
class Poisson(CountFamily):
    name = "poisson"
    aliases = ("pois",)

    @property
    def factorial_moments(self) -> tuple[FloatOrArray, FloatOrArray]:
        return self.mean, self.mean**2

    def compute_pgf_complement(self, u: ComplexArray) -> ComplexArray:
        return np.asarray(-np.expm1(-self.mean * u))

    def _compute_log_density(self, x: FloatArray) -> FloatArray:
        return compute_log_poisson(x, self.mean)

    def _compute_log_survival(self, x: FloatArray) -> FloatArray:
        return compute_log_gamma_tails(x + 1, self.mean)[0]

    def _compute_log_cdf(self, x: FloatArray) -> FloatArray:
        return compute_log_gamma_tails(x + 1, self.mean)[1]
