"""P(x) = mean^x / (1 + mean)^(x + 1), from x = 0."""

from dataclasses import dataclass

import numpy as np

from akaike.arrays import ComplexArray, FloatArray
from akaike.distributions.families.base import CountFamily
from akaike.numerics.special import FloatOrArray


@dataclass(frozen=True)
class Geometric(CountFamily):
    name = "geometric"
    aliases = ("geom",)

    @property
    def factorial_moments(self) -> tuple[FloatOrArray, FloatOrArray]:
        return self.mean, 2 * self.mean**2

    def compute_pgf_complement(self, u: ComplexArray) -> ComplexArray:
        return np.asarray(self.mean * u / (1 + self.mean * u))

    def _compute_log_density(self, x: FloatArray) -> FloatArray:
        return np.asarray(-x * np.log1p(1 / self.mean) - np.log1p(self.mean))

    def _compute_log_survival(self, x: FloatArray) -> FloatArray:
        return np.asarray(-(x + 1) * np.log1p(1 / self.mean))
