"""f(x) ∝ x^-1.5 exp(-shape (x - mean)² / (2 mean² x)) for x > 0."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import special

from akaike.arrays import FloatArray
from akaike.distributions.families.base import DistributionFamily
from akaike.distributions.families.inverse_gamma import InverseGamma
from akaike.distributions.limits import SingleParameterPareto, parameterize_tapered_power_law
from akaike.distributions.parameterization import Parameterization, SummaryStatistics
from akaike.numerics.special import LOG_SQRT_TWO_PI, FloatOrArray, compute_log_complement


@dataclass(frozen=True)
class InverseGaussian(DistributionFamily):
    name = "inverse_gaussian"
    aliases = ("invgauss",)
    mean: FloatOrArray
    shape: FloatOrArray

    @classmethod
    def build_parameterization(cls, summary: SummaryStatistics) -> Parameterization:
        power_law = Parameterization(_build_half_power_law, summary, starts=((),), is_ground_up=False)
        infinite_mean = Parameterization(_build_levy, summary, boundaries=(power_law,))
        boundaries = infinite_mean, parameterize_tapered_power_law(1.5, summary, (power_law,))
        return Parameterization(cls._from_coordinates, summary, ((0, 0), (-1, -3), (1.5, -1)), boundaries)

    @classmethod
    def _from_coordinates(cls, summary: SummaryStatistics, u: FloatArray, v: FloatArray) -> Self:
        return cls(summary.mean * np.exp(u), np.exp(summary.log_mean) * np.exp(v) / summary.log_sd**2)

    def _compute_log_density(self, x: FloatArray) -> FloatArray:
        exponent = 0.5 * self.shape / x * (x / self.mean - 1) ** 2
        return np.asarray(0.5 * np.log(self.shape) - LOG_SQRT_TWO_PI - 1.5 * np.log(x) - exponent)

    def _compute_log_cdf(self, x: FloatArray) -> FloatArray:
        m, h = self._compute_erfcx_arguments(x)
        return np.where(m < h, self._compute_log_lower(x), compute_log_complement(self._compute_log_upper(x)))

    def _compute_log_survival(self, x: FloatArray) -> FloatArray:
        lower = self._compute_log_lower(x)
        return np.where(lower < -np.log(2), compute_log_complement(lower), self._compute_log_upper(x))

    def _compute_erfcx_arguments(self, x: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return m and h in 2 S(x) = exp(-(m - h)²) (erfcx(m - h) - erfcx(m + h))."""
        h = np.sqrt(0.5 * self.shape) / np.sqrt(x)
        return h * (x / self.mean), h

    def _compute_log_lower(self, x: FloatArray) -> FloatArray:
        m, h = self._compute_erfcx_arguments(x)
        return np.asarray(np.log((special.erfcx(h - m) + special.erfcx(h + m)) / 2) - (m - h) ** 2)

    def _compute_log_upper(self, x: FloatArray) -> FloatArray:
        m, h = self._compute_erfcx_arguments(x)
        # For small h the difference cancels, so its Taylor series is used.
        value = special.erfcx(m)
        first_derivative = 2 * m * value - 2 / np.sqrt(np.pi)
        third_derivative = 4 * first_derivative + 4 * m * (value + m * first_derivative)
        series = -2 * h * first_derivative - h**3 * third_derivative / 3
        difference = np.where(h < 1e-3, series, special.erfcx(m - h) - special.erfcx(m + h))
        return np.asarray(np.log(np.maximum(difference, 0) / 2) - (m - h) ** 2)


def _build_levy(summary: SummaryStatistics, u: FloatArray) -> InverseGamma:
    """Return the limit as the mean tends to infinity."""
    return InverseGamma(0.5, np.exp(summary.log_mean) * np.exp(u))


def _build_half_power_law(summary: SummaryStatistics) -> SingleParameterPareto:
    """Return the limit above the deductibles as the mean tends to infinity and the shape to 0."""
    return SingleParameterPareto(0.5, summary.min_deductible)
