"""A lognormal body spliced to a Pareto tail at `threshold`, where the density and its derivative are continuous.

With c = shape × sigma, t = log(x / threshold) / sigma + c has a density proportional to φ(t) up to c, and to
φ(c) exp(-c (t - c)) beyond it. Smoothness fixes the lognormal's mu and the tail's weight, which leaves k = 3.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import special

from akaike.arrays import FloatArray
from akaike.distributions.families.base import DistributionFamily
from akaike.distributions.families.lognormal import Lognormal
from akaike.distributions.limits import parameterize_threshold_power_law
from akaike.distributions.parameterization import Parameterization, SummaryStatistics
from akaike.numerics.special import LOG_SQRT_TWO_PI, FloatOrArray, compute_log_complement


@dataclass(frozen=True)
class LognormalPareto(DistributionFamily):
    name = "lognormal_pareto"
    aliases = ("splice", "spliced")
    is_default = False
    irregularity = (
        "the likelihood is not twice differentiable in the splice point, which is not identified if the data are "
        "purely lognormal or purely Pareto, so k can misstate the optimism"
    )
    sigma: FloatOrArray
    shape: FloatOrArray
    threshold: FloatOrArray

    @classmethod
    def build_parameterization(cls, summary: SummaryStatistics) -> Parameterization:
        min_w = (np.log(summary.max_threshold) - summary.log_mean) / summary.log_sd
        starts = (0, 0.7, 0), (-0.4, -0.2, -0.4), (-1.2, -1, 0.7 * min_w), (-3, -3, 0.98 * min_w), (0, 0, min_w)
        boundaries = Lognormal.build_parameterization(summary), parameterize_threshold_power_law(summary)
        return Parameterization(cls._from_coordinates, summary, starts, boundaries)

    @classmethod
    def _from_coordinates(cls, summary: SummaryStatistics, u: FloatArray, v: FloatArray, w: FloatArray) -> Self:
        # u and w set the body's sigma and mu. The boundaries are v → ∞, the lognormal, and u, v → -∞, a power law.
        sigma, c = summary.log_sd * np.exp(u), np.exp(v)
        return cls(sigma, c / sigma, np.exp(summary.log_mean + w * summary.log_sd + c * sigma))

    def _compute_log_density(self, x: FloatArray) -> FloatArray:
        t, c, _, log_total = self._standardize_loss(x)
        exponent = np.where(t < c, -0.5 * t * t, c * (0.5 * c - t))
        return np.asarray(exponent - np.log(x) - (np.log(self.sigma) + LOG_SQRT_TWO_PI + log_total))

    def _compute_log_survival(self, x: FloatArray) -> FloatArray:
        t, c, log_tail, log_total = self._standardize_loss(x)
        log_upper = special.log_ndtr(-t)
        log_body = log_upper + compute_log_complement(np.minimum(special.log_ndtr(-c) - log_upper, 0))
        upper = np.where(t < c, np.logaddexp(log_body, log_tail), log_tail - c * (t - c)) - log_total
        return np.where(t < 0, compute_log_complement(special.log_ndtr(t) - log_total), upper)

    def _compute_log_cdf(self, x: FloatArray) -> FloatArray:
        t, c, _, log_total = self._standardize_loss(x)
        return np.where(t < c, special.log_ndtr(t) - log_total, super()._compute_log_cdf(x))

    def _standardize_loss(self, x: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray, FloatArray]:
        """Return t, c, and the logs of the tail's mass φ(c) / c and of the total mass Φ(c) + φ(c) / c."""
        c = np.asarray(self.shape * self.sigma)
        log_tail = -0.5 * c * c - LOG_SQRT_TWO_PI - np.log(c)
        t = np.asarray((np.log(x) - np.log(self.threshold)) / self.sigma + c)
        return t, c, log_tail, np.logaddexp(special.log_ndtr(c), log_tail)
