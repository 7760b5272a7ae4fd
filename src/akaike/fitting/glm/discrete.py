"""The families with a mass function."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import special

from akaike.arrays import BoolArray, FloatArray, IndexArray, require_all
from akaike.datasets.regression import RegressionData
from akaike.distributions.families import negative_binomial
from akaike.errors import AkaikeError
from akaike.fitting.glm.dispersion import compute_digamma_gap, maximize_dispersion
from akaike.fitting.glm.family import (
    CoefficientSolver,
    DispersionDerivatives,
    GlmFamily,
    GlmSolution,
    RowDerivatives,
    compute_log_exposure,
)
from akaike.fitting.glm.links import BINOMIAL_LINKS, apply_link
from akaike.fitting.glm.matrix import DesignMatrix
from akaike.fitting.glm.solver import LOGLIK_TOLERANCE, MAX_ITERATIONS
from akaike.formatting import format_number
from akaike.numerics.special import FloatOrArray, compute_log_poisson

_RATE_TOLERANCE = 0.02
"""The maximum distance of a rounded rate times its weight from an integer."""
_POISSON_SIZE_RATIO = 1e8
"""A size this many times the largest mean adds nothing to the variance."""
_MIN_GAIN_OVER_POISSON = 1e-7
_MAX_DIRECT_COUNT = 1e4
"""Above this count, the direct formula for the Poisson deviance loses digits to cancellation."""


def _is_integral(numbers: FloatArray, tolerance: float = 1e-9) -> BoolArray:
    return np.asarray(np.abs(numbers - np.round(numbers)) <= tolerance)


def _compute_log_ratio(ratio: FloatArray, excess: FloatArray) -> FloatArray:
    """Return log `ratio`, from `excess` = `ratio` - 1 where that is more accurate."""
    return np.log1p(excess, out=np.log(ratio), where=excess > -0.5)


def _extract_counts(data: RegressionData, name: str) -> tuple[FloatArray, FloatArray | None, FloatArray | None, str]:
    """Return the counts, their frequencies, their denominators if the response is a rate, and a note."""
    y, weights = data.response, data.weights
    require_all(
        y >= 0,
        lambda index: f"the response is {format_number(y[index])}, but a {name} response cannot be negative",
        "Correct it, or choose another family",
        "response",
    )
    if weights is None:
        require_all(
            _is_integral(y),
            lambda index: f"the response is {format_number(y[index])}, but a {name} response is a whole number",
            "Give the count itself, with its exposure or its trials. For amounts, use gamma, lognormal or gaussian",
            "response",
        )
        return np.round(y), None, None, ""
    if _is_integral(y).all() and _is_integral(weights).all():
        return np.round(y), weights, None, "Each row stands for as many observations as its weight, and n is their sum."
    require_all(
        _is_integral(y * weights, _RATE_TOLERANCE),
        lambda index: (
            f"the response {format_number(y[index])} times its weight {format_number(weights[index])} is no whole count"
        ),
        "Give the count itself, with its exposure or its trials in place of weights",
        "weights",
    )
    return np.round(y * weights), None, weights, "The response is a rate, so each count is response times weight."


@dataclass(frozen=True, eq=False)
class DiscreteFamily(GlmFamily):
    is_discrete = True
    support = "a mass function"

    @property
    def has_finite_boundary(self) -> bool:
        return self.link != "log"

    def add_log_barrier(self, strength: float) -> Self:
        """A fractional event in each row with none acts as a log barrier."""
        return replace(self, y=np.maximum(self.y, strength))

    def find_extreme_rows(self) -> BoolArray:
        return np.asarray(self.y == 0)

    def _sum_observations(self, by_row: FloatArray) -> float:
        return float(by_row.sum() if self.weights is None else by_row @ self.weights)


class PoissonFamily(DiscreteFamily):
    name = "poisson"
    links = ("log", "identity", "sqrt")

    @classmethod
    def from_data(cls, data: RegressionData, link: str) -> Self:
        counts, frequencies, denominators, note = _extract_counts(data, cls.name)
        if not counts.any():
            raise AkaikeError("every count is 0", "Give data in which the response varies", field="response")
        exposure = data.exposure
        if denominators is not None:
            exposure = denominators if exposure is None else denominators * exposure
        return cls(link, counts, frequencies, compute_log_exposure(exposure), note=note)

    @cached_property
    def _log_y(self) -> FloatArray:
        return np.log(self.y + (self.y == 0))

    @cached_property
    def _distinct_counts(self) -> tuple[FloatArray, IndexArray, FloatArray]:
        """The distinct counts, each row's index into them, and their frequencies."""
        count_indices = np.searchsorted(counts := np.unique(self.y), self.y)
        return counts, count_indices, np.bincount(count_indices, self.weights).astype(float)

    @cached_property
    def _saturated_loglik(self) -> float:
        counts, _, observations = self._distinct_counts
        return float(observations @ compute_log_poisson(counts, counts))

    def _compute_unweighted(self, predictor: FloatArray) -> RowDerivatives:
        log_mean = self._compute_log_mean(predictor)
        mean = np.exp(log_mean.value)
        residual = self.y - mean
        kernel = log_mean.value - self._log_y
        large_log_ratios = kernel[large := self._large_count_indices]
        kernel *= self.y
        kernel += residual
        if large.size:
            kernel[large] = self.y[large] * (large_log_ratios - np.expm1(large_log_ratios))
        return self._apply_chain_rule(RowDerivatives(kernel, residual, mean, mean), log_mean)

    @cached_property
    def _large_count_indices(self) -> IndexArray:
        return np.flatnonzero(self.y > _MAX_DIRECT_COUNT)

    def maximize_loglik(self, rows: RowDerivatives) -> tuple[float, float]:
        return self._saturated_loglik + float(rows.kernel.sum()), 1.0

    def count_outcomes(self) -> dict[str, FloatArray]:
        return {"event": self.y * self.frequencies}

    def draw_response(self, rng: np.random.Generator, predictor: FloatArray, dispersion: float) -> np.ndarray:
        return rng.poisson(self.compute_means(predictor, dispersion))


@dataclass(frozen=True, eq=False)
class FixedSizeNegativeBinomialFamily(PoissonFamily):
    """The negative binomial of a known size."""

    parent: NegativeBinomialFamily
    size: float

    @property
    def _log_y(self) -> FloatArray:
        return np.log(self.y + (self.y == 0)) if self.has_finite_boundary else self.parent._log_y

    def _compute_unweighted(self, predictor: FloatArray) -> RowDerivatives:
        log_mean = self._compute_log_mean(predictor)
        mean, total = np.exp(log_mean.value), self.y + self.size
        residual, size_fraction = self.y - mean, self.size / (mean + self.size)
        # In this form neither term grows with the count, so nothing cancels.
        log_total_ratio = _compute_log_ratio(total / (mean + self.size), residual / (mean + self.size))
        log_odds_ratio = log_mean.value - self._log_y + log_total_ratio
        relative_excess = -size_fraction * residual / self.y
        kernel = self.y * np.where(np.abs(relative_excess) < 0.5, np.log1p(relative_excess), log_odds_ratio)
        kernel += self.size * log_total_ratio
        expected = mean * size_fraction
        return self._apply_chain_rule(
            RowDerivatives(kernel, residual * size_fraction, expected * total / (mean + self.size), expected), log_mean
        )

    def maximize_loglik(self, rows: RowDerivatives) -> tuple[float, float]:
        counts, _, observations = self.parent._distinct_counts
        saturated = negative_binomial.NegativeBinomial(counts, self.size).compute_log_density(counts)
        return float(observations @ saturated + rows.kernel.sum()), self.size

    def draw_response(self, rng: np.random.Generator, predictor: FloatArray, dispersion: float) -> np.ndarray:
        return rng.poisson(rng.gamma(self.size, self.compute_means(predictor, dispersion) / self.size))

    def compute_dispersion_derivatives(
        self, predictor: FloatArray, rows: RowDerivatives, dispersion: float
    ) -> DispersionDerivatives:
        mean = self.compute_means(predictor, dispersion)
        score, observed = (
            self.frequencies * values for values in self.parent.compute_size_derivatives(mean, self.size)
        )
        return DispersionDerivatives(score, observed, -rows.score * mean / (mean + self.size))


class NegativeBinomialFamily(PoissonFamily):
    """Until its size is fixed, its derivatives are those of its limit, the Poisson."""

    name = "negative_binomial"
    dispersion_name = "size"

    def maximize_loglik(self, rows: RowDerivatives) -> tuple[float, float]:
        return super().maximize_loglik(rows)[0], np.inf

    def estimate_nuisance(self, solution: GlmSolution, matrix: DesignMatrix, solve: CoefficientSolver) -> GlmSolution:
        """Alternate between the size and the coefficients, which are nearly orthogonal."""
        poisson, loglik = solution, -np.inf
        size = self._estimate_initial_size(self.compute_means(matrix.multiply_vector(poisson.coefficients), 1.0))
        if size is None:
            # The Poisson is a local maximum, but a few large counts may hide a higher one.
            solution = solve(self.fix_nuisance(size := 1.0, {}), poisson.coefficients)
        for _ in range(MAX_ITERATIONS):
            if (
                size := self._estimate_size(
                    self.compute_means(matrix.multiply_vector(solution.coefficients), 1.0), size
                )
            ) is None:
                return poisson
            solution = solve(self.fix_nuisance(size, {}), solution.coefficients)
            previous_loglik, loglik = loglik, solution.loglik
            if not loglik - previous_loglik > LOGLIK_TOLERANCE:
                return poisson if loglik < poisson.loglik + _MIN_GAIN_OVER_POISSON else solution
        return replace(solution, has_converged=False)

    def fix_nuisance(self, dispersion: float, shape_parameters: dict[str, float]) -> GlmFamily:
        if dispersion == np.inf:
            return self
        return FixedSizeNegativeBinomialFamily(self.link, self.y, self.weights, self.log_exposure, self, dispersion)

    def compute_size_derivatives(self, mean: FloatArray, size: float) -> tuple[FloatArray, FloatArray]:
        """Return each observation's score times `size`, and its information times `size` squared."""
        counts, count_indices, _ = self._distinct_counts
        gap, derivative = (values[0] - values[1:] for values in compute_digamma_gap(np.append(0, counts) + size))
        excess = (self.y - mean) / (mean + size)
        score = gap[count_indices] + _compute_log_ratio((self.y + size) / (mean + size), excess) - excess
        return size * score, -(size**2) * (derivative[count_indices] + excess * excess / (self.y + size))

    def _estimate_initial_size(self, mean: FloatArray) -> float | None:
        """Return the moment estimate, or None without overdispersion."""
        excess_variance = self._sum_observations((self.y - mean) ** 2 - self.y)
        return self._sum_observations(mean * mean) / excess_variance if excess_variance > 0 else None

    def _estimate_size(self, mean: FloatArray, start: float) -> float | None:
        """Return the maximum-likelihood size, or None if it is infinite."""

        def compute_derivatives(size: float) -> tuple[float, float]:
            score, observed = self.compute_size_derivatives(mean, size)
            return self._sum_observations(score), self._sum_observations(observed)

        upper_bound = _POISSON_SIZE_RATIO * float(mean.max())
        size = maximize_dispersion(compute_derivatives, start, upper_bound)
        return size if size < upper_bound else None


@dataclass(frozen=True, eq=False)
class BinomialFamily(DiscreteFamily):
    name = "binomial"
    links = tuple(BINOMIAL_LINKS)

    failures: FloatArray

    @classmethod
    def from_data(cls, data: RegressionData, link: str) -> Self:
        if data.exposure is not None and link not in ("cloglog", "log"):
            raise AkaikeError(
                f"an exposure has no meaning under the {link} link",
                "Use the cloglog link, under which it multiplies the hazard. For successes out of so many, give trials",
                field="exposure",
            )
        successes, frequencies, trials, note = _extract_counts(data, cls.name)
        if trials is not None and data.trials is not None:
            raise AkaikeError("with trials, the weights are not whole numbers", "Leave them out", field="weights")
        field, stated_trials = ("weights", trials) if data.trials is None else ("trials", data.trials)
        denominators = np.ones(len(data)) if stated_trials is None else stated_trials
        require_all(
            _is_integral(denominators),
            lambda index: f"there are {format_number(denominators[index])} trials",
            "Give a whole number of them",
            field,
        )
        require_all(
            successes <= denominators,
            lambda row: (
                f"there are {format_number(successes[row])} successes out of {format_number(denominators[row])}"
            ),
            "Give a response of 0 and 1 or of two labels, or else successes with the column of their trials",
            "response",
        )
        failures = np.round(denominators) - successes
        if not (successes.any() and failures.any()):
            raise AkaikeError("every trial has the same outcome", "Give data with both outcomes", field="response")
        return cls(link, successes, frequencies, compute_log_exposure(data.exposure), failures, note=note)

    @property
    def has_finite_boundary(self) -> bool:
        return self.link == "log"

    def find_extreme_rows(self) -> BoolArray:
        return np.asarray((self.y == 0) | (self.failures == 0))

    def draw_response(self, rng: np.random.Generator, predictor: FloatArray, dispersion: float) -> np.ndarray:
        probabilities = np.minimum(self.compute_means(predictor, dispersion) / self.mean_multipliers, 1)
        return rng.binomial(self.mean_multipliers.astype(int), probabilities)

    def replace_response(self, y: FloatArray) -> Self:
        return replace(self, y=y, failures=self.mean_multipliers - y)

    def check_overdispersion_estimable(self) -> None:
        if self.mean_multipliers.max() == 1:
            raise AkaikeError("single trials cannot show overdispersion", "Fit a plain binomial by AIC, or give c-hat")

    def add_log_barrier(self, strength: float) -> Self:
        return replace(self, failures=np.maximum(self.failures, strength))

    @cached_property
    def mean_multipliers(self) -> FloatArray:
        return self.y + self.failures

    def compute_initial_intercept(self) -> float:
        return apply_link(self.link, self.compute_overall_rate()) - (
            0 if self.log_exposure is None else self.log_exposure.max()
        )

    def compute_rate(self, predictor: FloatArray, dispersion: float) -> tuple[FloatArray, FloatOrArray]:
        success, _ = BINOMIAL_LINKS[self.link](predictor)
        return (probability := np.exp(success.value)), probability * success.derivative

    def compute_means(self, predictor: FloatArray, dispersion: float) -> FloatArray:
        return super().compute_means(self._apply_exposure(predictor), dispersion)

    def _apply_exposure(self, predictor: FloatArray) -> FloatArray:
        return predictor if self.log_exposure is None else predictor + self.log_exposure

    @cached_property
    def _saturated_rows(self) -> FloatArray:
        return np.asarray(
            sum(special.xlogy(values, values / self.mean_multipliers) for values in (self.y, self.failures))
        )

    @cached_property
    def _saturated_loglik(self) -> float:
        successes, failures, trials = (
            compute_log_poisson(values, values) for values in (self.y, self.failures, self.mean_multipliers)
        )
        return self._sum_observations(successes + failures - trials)

    def _compute_unweighted(self, predictor: FloatArray) -> RowDerivatives:
        success, failure = BINOMIAL_LINKS[self.link](self._apply_exposure(predictor))
        kernel, score, second_derivative = (
            self.y * on_success + self.failures * on_failure
            for on_success, on_failure in zip(success, failure, strict=True)
        )
        return RowDerivatives(
            kernel - self._saturated_rows,
            score,
            -second_derivative,
            -self.mean_multipliers * success.derivative * failure.derivative,
        )

    def maximize_loglik(self, rows: RowDerivatives) -> tuple[float, float]:
        return self._saturated_loglik + float(rows.kernel.sum()), 1.0

    def count_outcomes(self) -> dict[str, FloatArray]:
        return {"event": self.y * self.frequencies, "non-event": self.failures * self.frequencies}
