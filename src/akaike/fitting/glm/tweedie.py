"""The Tweedie family for powers between 1 and 2: a mass at 0 and a density above it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
lazy from scipy.optimize import minimize_scalar

from akaike.arrays import BoolArray, FloatArray, IndexArray, require_all
from akaike.datasets.regression import RegressionData
from akaike.errors import AkaikeError
from akaike.fitting.glm.continuous import ContinuousFamily
from akaike.fitting.glm.dispersion import maximize_dispersion
from akaike.fitting.glm.family import (
    CoefficientSolver,
    DispersionDerivatives,
    GlmSolution,
    RowDerivatives,
    compute_log_exposure,
)
from akaike.fitting.glm.matrix import DesignMatrix
from akaike.formatting import format_number
from akaike.numerics.tweedie_series import compress_log_counts, compute_log_series

MIN_POWER, MAX_POWER = 1.01, 1.99
_POWER_TOLERANCE = 1e-6
_MIN_UNIMODAL_POWER = 1.15
"""Nearer to 1, the density peaks at multiples of phi, so the likelihood of phi has several maxima."""


@dataclass(frozen=True, eq=False)
class TweedieFamily(ContinuousFamily):
    """The variance of a rate is phi * mean^power / weight. An amount over an exposure is such a rate."""

    name = "tweedie"
    links = ("log",)
    support = "a mass at 0 beside its density"
    dispersion_name = "phi"
    has_positive_support = False

    power: float = 1.0
    """At the initial value of 1, `weights` are the prior weights as given."""
    is_power_estimated: bool = True

    @classmethod
    def from_data(cls, data: RegressionData, link: str, power: float | None = None) -> Self:
        y = data.response
        require_all(
            y >= 0,
            lambda index: f"the response is {format_number(y[index])}, but a tweedie response cannot be negative",
            "Net recoveries against their claims, or leave out the row",
            "response",
        )
        if not y.any():
            raise AkaikeError("every response is 0", "Give data in which the response varies", field="response")
        family = cls(link, y, data.weights, compute_log_exposure(data.exposure), is_power_estimated=power is None)
        return family._set_power(power or 1.5)

    def _set_power(self, power: float) -> Self:
        # Scaling a rate by its exposure e divides its dispersion by e^power, and e is also its weight.
        scaled = None if self.log_exposure is None else np.exp((power - self.power) * self.log_exposure)
        return replace(self, power=power, weights=self.weights if scaled is None else self.prior_weights * scaled)

    @property
    def label(self) -> str:
        return self.name if self.is_power_estimated else f"{self.name} (power {self.power:g})"

    @property
    def nuisance_count(self) -> int:
        return 1 + self.is_power_estimated

    @property
    def shape_parameters(self) -> dict[str, float]:
        return {"power": self.power}

    @property
    def is_shape_at_boundary(self) -> bool:
        return self.is_power_estimated and self.power in (MIN_POWER, MAX_POWER)

    def compute_overall_rate(self) -> float:
        return float(self.y.sum() / self.mean_multipliers.sum())

    @cached_property
    def _positive_indices(self) -> IndexArray:
        return np.flatnonzero(self.y > 0)

    @cached_property
    def _saturated_counts(self) -> FloatArray:
        """For each positive response, the expected number of summands at a mean of y and a dispersion of 1."""
        return np.asarray(self.y[self._positive_indices] ** (2 - self.power) / (2 - self.power))

    def _compute_unweighted(self, predictor: FloatArray) -> RowDerivatives:
        log_mean, lower, upper = self._compute_log_mean(predictor).value, self.power - 1, 2 - self.power
        expected = upper * log_mean
        np.exp(expected, out=expected)
        kernel, score, observed = expected * (-1 / upper), -expected, expected * upper
        # The other terms are 0 where the response is, as it is for most policies.
        indices = self._positive_indices
        response_term = self.y[indices] * np.exp(-lower * log_mean[indices])
        kernel[indices] += (self._saturated_counts - response_term) / lower
        score[indices] += response_term
        observed[indices] += lower * response_term
        return RowDerivatives(kernel, score, observed, expected)

    def compute_derivatives(self, predictor: FloatArray) -> RowDerivatives:
        rows = self._compute_unweighted(predictor)
        if self.weights is not None:
            for values in rows:
                values *= self.weights  # In place, since the four arrays are new and distinct.
        return rows

    @cached_property
    def _log_counts(self) -> FloatArray:
        return np.log(self._saturated_counts * self.prior_weights[self._positive_indices])

    def _compute_series(self, precision: float) -> FloatArray:
        return compute_log_series(self._log_counts + np.log(precision), (2 - self.power) / (self.power - 1))

    @cached_property
    def _compressed_log_counts(self) -> tuple[FloatArray, FloatArray]:
        return compress_log_counts(self._log_counts, (2 - self.power) / (self.power - 1))

    def _sum_series(self, precision: float) -> FloatArray:
        """Return the sum of `_compute_series` over the rows."""
        log_counts, weights = self._compressed_log_counts
        return np.asarray(
            compute_log_series(log_counts + np.log(precision), (2 - self.power) / (self.power - 1)) @ weights
        )

    def maximize_loglik(self, rows: RowDerivatives) -> tuple[float, float]:
        kernel = float(rows.kernel.sum())

        def compute_derivatives(precision: float) -> tuple[float, float]:
            _, first, second = self._sum_series(precision)
            return precision * kernel + first, first - second

        start = -len(self._log_counts) / kernel
        if self.power < _MIN_UNIMODAL_POWER:
            starts = start * np.exp(np.linspace(-2, 2, 81))
            start = max(starts, key=lambda precision: self.compute_loglik(rows, 1 / precision))
        dispersion = 1 / maximize_dispersion(compute_derivatives, start)
        return self.compute_loglik(rows, dispersion), dispersion

    def compute_loglik(self, rows: RowDerivatives, dispersion: float) -> float:
        series = self._sum_series(1 / dispersion)[0] if self.y.any() else 0
        return float(rows.kernel.sum() / dispersion + series - np.log(self.y[self.y > 0]).sum())

    def draw_response(self, rng: np.random.Generator, predictor: FloatArray, dispersion: float) -> np.ndarray:
        mean, lower, upper = self.compute_means(predictor, dispersion), self.power - 1, 2 - self.power
        phi = dispersion / self.prior_weights
        return rng.gamma(rng.poisson(mean**upper / (phi * upper)) * upper / lower, phi * lower * mean**lower)

    def compute_precision(self, dispersion: float) -> float:
        return 1 / dispersion

    def compute_dispersion_derivatives(
        self, predictor: FloatArray, rows: RowDerivatives, dispersion: float
    ) -> DispersionDerivatives:
        series = np.zeros((3, len(self.y)))
        series[:, self.y > 0] = self._compute_series(1 / dispersion)
        _, first, second = series
        return DispersionDerivatives(rows.kernel / dispersion + first, first - second, -rows.score / dispersion)

    def estimate_nuisance(self, solution: GlmSolution, matrix: DesignMatrix, solve: CoefficientSolver) -> GlmSolution:
        """Maximise the profile log-likelihood of the power."""
        if not self.is_power_estimated or self.is_exact_fit(solution.rows, self.n - matrix.column_count):
            return solution

        def compute_negative_profile(power: float) -> float:
            nonlocal solution
            solution = solve(self._set_power(power), solution.coefficients)
            return -solution.loglik

        bounds = MIN_POWER, MAX_POWER
        power = float(minimize_scalar(compute_negative_profile, bounds=bounds, options={"xatol": _POWER_TOLERANCE}).x)
        power = next((bound for bound in bounds if abs(power - bound) < 10 * _POWER_TOLERANCE), power)
        return solve(self._set_power(power), solution.coefficients)

    def fix_nuisance(self, dispersion: float, shape_parameters: dict[str, float]) -> Self:
        return self._set_power(shape_parameters["power"])

    def is_exact_fit(self, rows: RowDerivatives, residual_df: float) -> bool:
        scale = self._saturated_counts @ self.prior_weights[self._positive_indices] / (self.power - 1)
        return bool(residual_df < 1 or -rows.kernel.sum() <= 1e-10 * scale)

    def find_extreme_rows(self) -> BoolArray:
        return np.asarray(self.y == 0)

    def count_outcomes(self) -> dict[str, FloatArray]:
        return {"positive response": (self.y > 0).astype(float)}
