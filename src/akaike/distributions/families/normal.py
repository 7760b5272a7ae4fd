"""The normal distribution. Its support includes negative losses, so it is not fitted by default."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from akaike.arrays import BoolArray, FloatArray
from akaike.distributions.families.base import DistributionFamily
from akaike.distributions.families.exponential import Exponential
from akaike.distributions.parameterization import Parameterization, SummaryStatistics
from akaike.numerics.special import LOG_SQRT_TWO_PI, FloatOrArray


@dataclass(frozen=True)
class Normal(DistributionFamily):
    name = "normal"
    aliases = ("norm",)
    unbounded_parameters = ("mean",)
    is_default = False
    allows_negative = True
    mean: FloatOrArray
    sd: FloatOrArray

    @classmethod
    def build_parameterization(cls, summary: SummaryStatistics) -> Parameterization:
        exponential = replace(Exponential.build_parameterization(summary), is_ground_up=False)
        return Parameterization(cls._from_coordinates, summary, ((0, 0),), (exponential,))

    @classmethod
    def _from_coordinates(cls, summary: SummaryStatistics, u: FloatArray, v: FloatArray) -> Self:
        # Towards the exponential boundary, the mean decreases in proportion to the variance.
        return cls(summary.mean + v * summary.sd * (1 + np.exp(2 * u)), summary.sd * np.exp(u))

    @np.errstate(all="ignore")
    def compute_quantile(self, probability: ArrayLike, lower_bound: ArrayLike = -np.inf) -> FloatArray:
        log_survival = np.log1p(-np.asarray(probability, dtype=float)) + self.compute_log_survival(lower_bound)
        return np.asarray(self.mean - self.sd * special.ndtri_exp(log_survival))

    def compute_lower_partial_moment(self, x: FloatArray) -> FloatArray:
        z = (x - self.mean) / self.sd
        return np.asarray(self.sd * (z * special.ndtr(z) + np.exp(-0.5 * z * z - LOG_SQRT_TWO_PI)))

    def _is_below_support(self, x: FloatArray) -> BoolArray:
        return np.isneginf(x)

    def _compute_log_density(self, x: FloatArray) -> FloatArray:
        return np.asarray(-0.5 * ((x - self.mean) / self.sd) ** 2 - (np.log(self.sd) + LOG_SQRT_TWO_PI))

    def _compute_log_survival(self, x: FloatArray) -> FloatArray:
        return np.asarray(special.log_ndtr((self.mean - x) / self.sd))

    def _compute_log_cdf(self, x: FloatArray) -> FloatArray:
        return np.asarray(special.log_ndtr((x - self.mean) / self.sd))
