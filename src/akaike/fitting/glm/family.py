"""The base class of GLM families: one response's likelihood as a function of the linear predictor."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import ClassVar, NamedTuple, Self

import numpy as np

from akaike.arrays import BoolArray, FloatArray
from akaike.datasets.regression import RegressionData
from akaike.fitting.glm.links import LinkValues, apply_link, compute_log_mean
from akaike.fitting.glm.matrix import DesignMatrix
from akaike.numerics.special import FloatOrArray


class RowDerivatives(NamedTuple):
    """Arrays of shape (rows,), at a dispersion of 1. Derivatives are with respect to the linear predictor."""

    kernel: FloatArray
    """Minus half the unit deviance."""
    score: FloatArray
    observed: FloatArray
    expected: FloatArray
    """Like `observed`, Fisher information."""


class DispersionDerivatives(NamedTuple):
    """By row: the dispersion's score and observed information, and its cross information with the predictor."""

    score: FloatArray
    observed: FloatOrArray
    cross: FloatArray


@dataclass(frozen=True, eq=False)
class GlmSolution:
    family: GlmFamily
    """The family with any nuisance parameter fixed at its estimate."""
    coefficients: FloatArray
    rows: RowDerivatives
    has_converged: bool

    @property
    def loglik(self) -> float:
        return self.family.maximize_loglik(self.rows)[0]


type CoefficientSolver = Callable[[GlmFamily, FloatArray], GlmSolution]
"""Estimates the coefficients for a family, from starting coefficients."""


@dataclass(frozen=True, eq=False)
class GlmFamily(ABC):
    name: ClassVar[str]
    links: ClassVar[tuple[str, ...]]
    """The default first."""
    is_discrete: ClassVar[bool]
    support: ClassVar[str]
    """The kind of likelihood, as a phrase. Only families of one kind are comparable."""
    dispersion_name: ClassVar[str] = ""
    """Empty if the family estimates none."""

    link: str
    y: FloatArray
    weights: FloatArray | None
    """Prior weights for a density; frequencies for a mass function."""
    log_exposure: FloatArray | None
    note: str = field(default="", kw_only=True)
    """How the response was interpreted, if that is not obvious."""

    @classmethod
    @abstractmethod
    def from_data(cls, data: RegressionData, link: str) -> GlmFamily:
        """Raises DomainError for a response outside the family's support."""

    @abstractmethod
    def _compute_unweighted(self, predictor: FloatArray) -> RowDerivatives: ...

    @abstractmethod
    def maximize_loglik(self, rows: RowDerivatives) -> tuple[float, float]:
        """Return the log-likelihood with every constant, and the dispersion parameter that maximises it."""

    def compute_loglik(self, rows: RowDerivatives, dispersion: float) -> float:
        """Return the log-likelihood at `dispersion`. The default suits a family with no free nuisance parameter."""
        return self.maximize_loglik(rows)[0]

    @abstractmethod
    def draw_response(self, rng: np.random.Generator, predictor: FloatArray, dispersion: float) -> np.ndarray:
        """Return one simulated observation per row."""

    def replace_response(self, y: FloatArray) -> Self:
        return replace(self, y=y)

    def compute_derivatives(self, predictor: FloatArray) -> RowDerivatives:
        rows = self._compute_unweighted(predictor)
        return rows if self.weights is None else RowDerivatives(*(values * self.weights for values in rows))

    @property
    def label(self) -> str:
        return self.name if self.link == self.links[0] else f"{self.name} ({self.link})"

    @property
    def frequencies(self) -> FloatArray:
        """The number of observations that each row represents."""
        return self.weights if self.is_discrete and self.weights is not None else np.ones(len(self.y))

    @property
    def n(self) -> float:
        return float(self.frequencies.sum())

    @property
    def mean_multipliers(self) -> FloatArray:
        """Each row's exposure or number of trials."""
        return np.ones(len(self.y)) if self.log_exposure is None else np.exp(self.log_exposure)

    @property
    def has_finite_boundary(self) -> bool:
        """Whether finite coefficients can give an outcome a probability of 1."""
        return False

    @property
    def nuisance_count(self) -> int:
        """The number of estimated parameters besides the coefficients."""
        return bool(self.dispersion_name)

    @property
    def shape_parameters(self) -> dict[str, float]:
        """The parameters of the variance function."""
        return {}

    @property
    def is_shape_at_boundary(self) -> bool:
        return False

    def compute_overall_rate(self) -> float:
        return float(np.average(self.y, weights=self.weights) / np.average(self.mean_multipliers, weights=self.weights))

    def compute_initial_intercept(self) -> float:
        """Return an intercept at which the likelihood is finite."""
        return apply_link(self.link, self.compute_overall_rate())

    def compute_rate(self, predictor: FloatArray, dispersion: float) -> tuple[FloatArray, FloatOrArray]:
        """Return the mean per unit of exposure or per trial, and its derivative."""
        log_mean = compute_log_mean(self.link, predictor)
        return (mean := np.exp(log_mean.value)), mean * log_mean.derivative

    def compute_means(self, predictor: FloatArray, dispersion: float) -> FloatArray:
        return self.compute_rate(predictor, dispersion)[0] * self.mean_multipliers

    def compute_precision(self, dispersion: float) -> float:
        """Return the factor that converts `RowDerivatives` to derivatives of the log-likelihood."""
        return 1.0

    def compute_dispersion_derivatives(
        self, predictor: FloatArray, rows: RowDerivatives, dispersion: float
    ) -> DispersionDerivatives | None:
        return None

    def estimate_kernel_scale(self, kernel_sum: float) -> float:
        """Return the change in the kernel that corresponds to one unit of log-likelihood."""
        return 1.0

    def estimate_nuisance(self, solution: GlmSolution, matrix: DesignMatrix, solve: CoefficientSolver) -> GlmSolution:
        """Refine `solution` for a nuisance parameter on which the coefficients depend."""
        return solution

    def fix_nuisance(self, dispersion: float, shape_parameters: dict[str, float]) -> GlmFamily:
        """Return the family whose derivatives apply at these estimates."""
        return self

    def add_log_barrier(self, strength: float) -> Self:
        """Return the family with a barrier that keeps the fit off its finite boundary."""
        return self

    def is_exact_fit(self, rows: RowDerivatives, residual_df: float) -> bool:
        """Whether the likelihood is unbounded because the dispersion tends to 0."""
        return False

    def find_extreme_rows(self) -> BoolArray:
        """Return the rows whose response is at an end of the support."""
        return np.zeros(len(self.y), dtype=bool)

    def check_overdispersion_estimable(self) -> None:  # noqa: B027
        """Raises AkaikeError if Pearson's χ² cannot estimate c-hat."""

    def count_outcomes(self) -> dict[str, FloatArray]:
        """Return, by noun, each row's count of the outcomes that a factor level needs several of."""
        return {"row": np.ones(len(self.y))}

    def _compute_log_mean(self, predictor: FloatArray) -> LinkValues:
        log_rate = compute_log_mean(self.link, predictor)
        return log_rate if self.log_exposure is None else log_rate._replace(value=log_rate.value + self.log_exposure)

    def _apply_chain_rule(self, by_log_mean: RowDerivatives, log_mean: LinkValues) -> RowDerivatives:
        if self.link == "log":
            return by_log_mean
        kernel, score, observed, expected = by_log_mean
        square = log_mean.derivative**2
        observed = observed * square - score * log_mean.second_derivative
        return RowDerivatives(kernel, score * log_mean.derivative, observed, expected * square)


def compute_log_exposure(exposure: FloatArray | None) -> FloatArray | None:
    return None if exposure is None else np.log(exposure)
