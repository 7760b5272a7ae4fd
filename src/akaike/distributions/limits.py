"""Distributions that are not candidates, but limits of families at a boundary of their parameter space."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import special

from akaike.arrays import BoolArray, FloatArray
from akaike.distributions.base import Distribution
from akaike.distributions.parameterization import Parameterization, SummaryStatistics
from akaike.formatting import format_estimate
from akaike.numerics.special import FloatOrArray, evaluate_gamma_continued_fraction


@dataclass(frozen=True)
class SingleParameterPareto(Distribution):
    """S(x) = (threshold / x)^shape for x >= threshold."""

    name = "single_parameter_pareto"
    shape: FloatOrArray
    threshold: FloatOrArray

    @property
    def description(self) -> str:
        return f"single-parameter Pareto distribution that starts at {format_estimate(float(self.threshold))}"

    def _is_below_support(self, x: FloatArray) -> BoolArray:
        return x < self.threshold

    def _compute_log_density(self, x: FloatArray) -> FloatArray:
        return np.asarray(np.log(self.shape) - np.log(x) + self._compute_log_survival(x))

    def _compute_log_survival(self, x: FloatArray) -> FloatArray:
        return -self.shape * np.log(x / self.threshold)


def parameterize_truncated_power_law(summary: SummaryStatistics) -> Parameterization:
    """Return the limit in which the body of a distribution moves far below the deductibles."""
    return replace(_parameterize_fixed_threshold(summary, summary.min_deductible), is_ground_up=False)


def parameterize_threshold_power_law(summary: SummaryStatistics) -> Parameterization:
    """Return the power law with an estimated threshold.

    For exact losses the estimate is the minimum. For bands it is a coordinate, and the likelihood has a kink at each
    band's bound, so those thresholds are boundaries.
    """
    if summary.is_max_threshold_observed and not summary.lower_bounds:
        return Parameterization(_build_fixed_power_law, summary, rebuild=parameterize_threshold_power_law)
    kinks = [*filter(None, summary.lower_bounds), *[summary.max_threshold] * summary.is_max_threshold_observed]
    return Parameterization(
        _build_free_power_law,
        summary,
        starts=((0, -0.5), (0, -3)),
        boundaries=tuple(_parameterize_fixed_threshold(summary, threshold) for threshold in kinks),
        rebuild=parameterize_threshold_power_law,
    )


def _parameterize_fixed_threshold(summary: SummaryStatistics, threshold: FloatOrArray) -> Parameterization:
    return Parameterization(_build_fixed_power_law, replace(summary, max_threshold=threshold))


def _build_fixed_power_law(summary: SummaryStatistics, u: FloatArray) -> SingleParameterPareto:
    return SingleParameterPareto(np.exp(u) / summary.log_sd, summary.max_threshold)


def _build_free_power_law(summary: SummaryStatistics, u: FloatArray, v: FloatArray) -> SingleParameterPareto:
    log_range = summary.log_sd
    if any(summary.lower_bounds):
        log_range = min(log_range, float(np.log(summary.max_threshold / max(summary.lower_bounds))))
    return SingleParameterPareto(np.exp(u) / summary.log_sd, summary.max_threshold * np.exp(-log_range * np.exp(v)))


@dataclass(frozen=True)
class TaperedPowerLaw(Distribution):
    """f(x) ∝ x^-power exp(-x / scale) for x >= threshold: the gamma (power 1) or inverse Gaussian (1.5) of shape 0."""

    name = "shape_to_zero"
    power: float
    scale: FloatOrArray
    threshold: float

    @property
    def description(self) -> str:
        return "power law with an exponential taper that is left when its shape falls to 0"

    def _is_below_support(self, x: FloatArray) -> BoolArray:
        return x < self.threshold

    def _compute_log_density(self, x: FloatArray) -> FloatArray:
        z = x / self.scale
        return np.asarray(-self.power * np.log(z) - z - np.log(self.scale) - self._compute_log_tail(self.threshold))

    def _compute_log_survival(self, x: FloatArray) -> FloatArray:
        return self._compute_log_tail(x) - self._compute_log_tail(self.threshold)

    def _compute_log_tail(self, x: FloatOrArray) -> FloatArray:
        """Return log Γ(1 - power, x / scale)."""
        z = np.asarray(x / self.scale)
        if self.power == 1:
            direct = np.log(special.exp1(z))
        else:
            direct = np.log(2 / np.sqrt(z) - 2 * np.sqrt(np.pi) * special.erfcx(np.sqrt(z))) - z
        if not (is_large := z > 30).any():
            return np.asarray(direct)
        fraction = evaluate_gamma_continued_fraction(1 - self.power, z)
        return np.asarray(np.where(is_large, (1 - self.power) * np.log(z) - z - np.log(fraction), direct))


def parameterize_tapered_power_law(
    power: float, summary: SummaryStatistics, boundaries: tuple[Parameterization, ...] = ()
) -> Parameterization:
    transform = partial(_build_tapered_power_law, power)
    return Parameterization(transform, summary, boundaries=boundaries, is_ground_up=False)


def _build_tapered_power_law(power: float, summary: SummaryStatistics, u: FloatArray) -> TaperedPowerLaw:
    return TaperedPowerLaw(power, summary.sd * np.exp(u), summary.min_deductible)
