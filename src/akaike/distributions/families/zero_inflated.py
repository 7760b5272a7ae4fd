"""The base class of zero-inflated count families."""

from abc import abstractmethod

import numpy as np

from akaike.arrays import ComplexArray, FloatArray
from akaike.distributions.families.base import CountFamily
from akaike.numerics.special import FloatOrArray


class ZeroInflated(CountFamily):
    """0 with probability `zero`, and otherwise a draw from `component`. `mean` is the component's mean."""

    probability_parameters = ("zero",)
    zero: FloatOrArray

    @property
    @abstractmethod
    def component(self) -> CountFamily: ...

    @property
    def factorial_moments(self) -> tuple[FloatOrArray, FloatOrArray]:
        first, second = self.component.factorial_moments
        return (1 - self.zero) * first, (1 - self.zero) * second

    def compute_pgf_complement(self, u: ComplexArray) -> ComplexArray:
        return np.asarray((1 - self.zero) * self.component.compute_pgf_complement(u))

    def _compute_log_density(self, x: FloatArray) -> FloatArray:
        log_component = np.log1p(-self.zero) + self.component.compute_log_density(x)
        return np.where(x == 0, np.logaddexp(np.log(self.zero), log_component), log_component)

    def _compute_log_survival(self, x: FloatArray) -> FloatArray:
        return np.asarray(np.log1p(-self.zero) + self.component.compute_log_survival(x))
