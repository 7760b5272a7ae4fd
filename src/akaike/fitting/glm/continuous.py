"""The families with a density. A row of prior weight w is the average of w observations."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from akaike.arrays import FloatArray, IndexArray, require_all
from akaike.datasets.regression import RegressionData
from akaike.errors import AkaikeError
from akaike.fitting.glm.dispersion import compute_digamma_gap, maximize_dispersion
from akaike.fitting.glm.family import DispersionDerivatives, GlmFamily, RowDerivatives, compute_log_exposure
from akaike.fitting.glm.links import apply_link
from akaike.formatting import format_number
from akaike.numerics.special import LOG_SQRT_TWO_PI, FloatOrArray, compute_log_poisson

_RELATIVE_ROUNDING_ERROR = 1e-13
"""A residual this small, relative to the response, is rounding."""


@dataclass(frozen=True, eq=False)
class ContinuousFamily(GlmFamily):
    is_discrete = False
    support = "a density"
    has_positive_support: ClassVar[bool] = True

    @classmethod
    def from_data(cls, data: RegressionData, link: str) -> Self:
        y = data.response
        if cls.has_positive_support:
            require_all(
                y > 0,
                lambda index: f"the response is {format_number(y[index])}, but a {cls.name} response is above 0",
                "Keep only the rows with a positive response, or choose another family",
                "response",
            )
        elif link != "identity" and not (y > 0).any():
            raise AkaikeError(
                f"the {link} link needs a positive mean, and no response is positive", "Use the identity link"
            )
        return cls(link, y, data.weights, compute_log_exposure(data.exposure))

    @cached_property
    def prior_weights(self) -> FloatArray:
        return np.ones(len(self.y)) if self.weights is None else self.weights

    @cached_property
    def log_y(self) -> FloatArray:
        return np.log(self.y)

    @cached_property
    def _rounding_deviance(self) -> float:
        return float(
            _RELATIVE_ROUNDING_ERROR**2
            * self.prior_weights
            @ (1 + self.log_y**2 if self.has_positive_support else self.y**2)
        )

    def estimate_kernel_scale(self, kernel_sum: float) -> float:
        return -2 * kernel_sum / len(self.y)

    def is_exact_fit(self, rows: RowDerivatives, residual_df: float) -> bool:
        return bool(residual_df < 1 or -2 * rows.kernel.sum() <= self._rounding_deviance)


class GaussianFamily(ContinuousFamily):
    name = "gaussian"
    links: ClassVar[tuple[str, ...]] = ("identity", "log", "inverse")
    dispersion_name = "sd"
    has_positive_support = False

    def compute_initial_intercept(self) -> float:
        if self.link == "identity":
            return self.compute_overall_rate()
        return apply_link(self.link, float(np.abs(self.y).sum() / self.mean_multipliers.sum()))

    def compute_rate(self, predictor: FloatArray, dispersion: float) -> tuple[FloatArray, FloatOrArray]:
        return (predictor, 1.0) if self.link == "identity" else super().compute_rate(predictor, dispersion)

    def _compute_unweighted(self, predictor: FloatArray) -> RowDerivatives:
        if self.link == "identity":
            return _compute_gaussian_derivatives(self.y, predictor, self.mean_multipliers)
        log_mean = self._compute_log_mean(predictor)
        mean = np.exp(log_mean.value)
        kernel, score, _, expected = _compute_gaussian_derivatives(self.y, 1.0, mean)
        return self._apply_chain_rule(RowDerivatives(kernel, score, expected - score, expected), log_mean)

    @cached_property
    def _constant(self) -> float:
        return float(0.5 * np.log(self.prior_weights).sum() - len(self.y) * LOG_SQRT_TWO_PI)

    def maximize_loglik(self, rows: RowDerivatives) -> tuple[float, float]:
        sd = float(np.sqrt(-2 * rows.kernel.mean()))
        return self.compute_loglik(rows, sd), sd

    def compute_loglik(self, rows: RowDerivatives, dispersion: float) -> float:
        return float(self._constant - len(self.y) * np.log(dispersion) + rows.kernel.sum() / dispersion**2)

    def draw_response(self, rng: np.random.Generator, predictor: FloatArray, dispersion: float) -> np.ndarray:
        return rng.normal(self.compute_means(predictor, dispersion), dispersion / np.sqrt(self.prior_weights))

    def compute_precision(self, dispersion: float) -> float:
        return dispersion**-2

    def compute_dispersion_derivatives(
        self, predictor: FloatArray, rows: RowDerivatives, dispersion: float
    ) -> DispersionDerivatives:
        precision = self.compute_precision(dispersion)
        return DispersionDerivatives(precision * rows.kernel + 0.5, 0.5, -precision * rows.score)


def _compute_gaussian_derivatives(y: FloatArray, predictor: FloatOrArray, derivative: FloatArray) -> RowDerivatives:
    residual, information = y - derivative * predictor, derivative * derivative
    return RowDerivatives(-0.5 * residual * residual, residual * derivative, information, information)


class LognormalFamily(GaussianFamily):
    """The linear predictor is the mean of log y."""

    name = "lognormal"
    links = ("log",)
    dispersion_name = "sigma"
    has_positive_support = True

    @cached_property
    def _log_rate(self) -> FloatArray:
        return self.log_y if self.log_exposure is None else self.log_y - self.log_exposure

    def compute_initial_intercept(self) -> float:
        return float(np.average(self._log_rate, weights=self.weights))

    def compute_rate(self, predictor: FloatArray, dispersion: float) -> tuple[FloatArray, FloatOrArray]:
        """Evaluate at the mean prior weight."""
        return (mean := np.exp(predictor + dispersion**2 / (2 * self.prior_weights.mean()))), mean

    def compute_means(self, predictor: FloatArray, dispersion: float) -> FloatArray:
        return np.asarray(np.exp(predictor + dispersion**2 / (2 * self.prior_weights)) * self.mean_multipliers)

    def _compute_unweighted(self, predictor: FloatArray) -> RowDerivatives:
        return _compute_gaussian_derivatives(self._log_rate, predictor, np.ones_like(predictor))

    def compute_loglik(self, rows: RowDerivatives, dispersion: float) -> float:
        # The Jacobian makes it a density of y itself.
        return super().compute_loglik(rows, dispersion) - float(self.log_y.sum())

    def draw_response(self, rng: np.random.Generator, predictor: FloatArray, dispersion: float) -> np.ndarray:
        return rng.lognormal(predictor, dispersion / np.sqrt(self.prior_weights)) * self.mean_multipliers


class GammaFamily(ContinuousFamily):
    name = "gamma"
    links = ("log", "inverse", "identity")
    dispersion_name = "shape"

    def _compute_unweighted(self, predictor: FloatArray) -> RowDerivatives:
        log_mean = self._compute_log_mean(predictor)
        log_ratio = self.log_y - log_mean.value
        excess = np.expm1(log_ratio)
        return self._apply_chain_rule(
            RowDerivatives(log_ratio - excess, excess, excess + 1, np.ones_like(excess)), log_mean
        )

    @cached_property
    def _distinct_weights(self) -> tuple[FloatArray, IndexArray, IndexArray]:
        return np.unique(self.prior_weights, return_inverse=True, return_counts=True)

    def maximize_loglik(self, rows: RowDerivatives) -> tuple[float, float]:
        (weights, _, counts), kernel = self._distinct_weights, float(rows.kernel.sum())

        def compute_derivatives(shape: float) -> tuple[float, float]:
            gap, derivative = compute_digamma_gap(shapes := shape * weights)
            return float(shape * kernel + counts @ (shapes * gap)), float(-counts @ (shapes**2 * derivative))

        shape = maximize_dispersion(compute_derivatives, -0.5 * len(self.y) / kernel)
        return self.compute_loglik(rows, shape), shape

    def draw_response(self, rng: np.random.Generator, predictor: FloatArray, dispersion: float) -> np.ndarray:
        shapes = dispersion * self.prior_weights
        return rng.gamma(shapes, self.compute_means(predictor, dispersion) / shapes)

    def compute_loglik(self, rows: RowDerivatives, dispersion: float) -> float:
        (weights, _, counts), shape = self._distinct_weights, dispersion
        saturated_loglik = counts @ (compute_log_poisson(shape * weights, shape * weights) + np.log(shape * weights))
        return float(saturated_loglik + shape * rows.kernel.sum() - self.log_y.sum())

    def compute_precision(self, dispersion: float) -> float:
        return dispersion

    def compute_dispersion_derivatives(
        self, predictor: FloatArray, rows: RowDerivatives, dispersion: float
    ) -> DispersionDerivatives:
        weights, weight_indices, _ = self._distinct_weights
        gap, derivative = compute_digamma_gap(shapes := dispersion * weights)
        score = dispersion * rows.kernel + (shapes * gap)[weight_indices]
        return DispersionDerivatives(score, -(shapes**2 * derivative)[weight_indices], -dispersion * rows.score)
