"""Fits one regression. A fit stores no per-row array, so that a search can hold many."""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import cast

import numpy as np

from akaike.arrays import FloatArray, IndexArray
from akaike.core.fitted_model import BoundaryLimit, PenaltyTrace
from akaike.core.ranking import RankedModel
from akaike.datasets.formula import Formula
from akaike.fitting.glm.design import DesignBuilder, ModelMatrix
from akaike.fitting.glm.discrete import PoissonFamily
from akaike.fitting.glm.family import GlmFamily, RowDerivatives
from akaike.fitting.glm.matrix import DesignMatrix, compute_inverse_root
from akaike.fitting.glm.separation import find_infinite_coefficients, find_separated_rows
from akaike.fitting.glm.solver import solve_glm
from akaike.fitting.glm.trace import compute_regression_trace


@dataclass(frozen=True, eq=False, repr=False)
class RegressionFit:
    formula: Formula
    family: GlmFamily
    design: DesignBuilder
    loglik: float
    names: tuple[str, ...]
    estimates: FloatArray
    unscaled_errors: FloatArray
    """Standard errors before scaling by c-hat. These and `estimates` are NaN for an infinite coefficient."""
    dispersion: float
    """The family's nuisance parameter: infinite for a negative binomial that is a Poisson."""
    pearson_dispersion: float
    """Pearson's χ² over its degrees of freedom."""
    aliased: tuple[str, ...]
    is_weakly_identified: bool
    is_at_boundary: bool
    """A fitted mean is at the end of its range, with finite coefficients."""
    working_coefficients: FloatArray
    """The coefficients of the centred and scaled columns."""
    shape_parameters: dict[str, float]
    is_shape_at_boundary: bool
    c_hat: float = 1.0

    # Required by `FittedModel`. `RegressionAnalysis` supplies the equivalent caveats.
    risk = None
    sparsity = None
    misfit = None

    @property
    def k(self) -> int:
        return len(self.names) + self.family.nuisance_count

    @property
    def is_poisson(self) -> bool:
        return self.family.name == PoissonFamily.name or self.dispersion == np.inf

    @property
    def distribution(self) -> Hashable:
        return (
            PoissonFamily.name if self.is_poisson else self.family.name,
            self.family.link,
            *self.shape_parameters.values(),
            frozenset(self.formula.terms),
            self.formula.has_intercept,
        )

    @property
    def infinite_coefficients(self) -> list[str]:
        return [self.names[index] for index in np.flatnonzero(np.isnan(self.estimates))]

    @property
    def coefficients(self) -> dict[str, float]:
        """The finite coefficients, also at a boundary."""
        return self._map_to_names(self.estimates)

    @property
    def standard_errors(self) -> dict[str, float]:
        return self._map_to_names(self.unscaled_errors * np.sqrt(self.c_hat))

    @property
    def params(self) -> dict[str, float] | None:
        return None if self.limit else self.coefficients

    @property
    def se(self) -> dict[str, float] | None:
        return None if self.limit else self.standard_errors

    @property
    def limit(self) -> BoundaryLimit | None:
        if self.dispersion == np.inf:
            return BoundaryLimit(
                PoissonFamily.name, self.coefficients, "Poisson model of the same terms", is_ground_up=True
            )
        if self.is_shape_at_boundary:
            description = f"end of the range of its power, {self.shape_parameters['power']:g}"
            return BoundaryLimit(self.family.name, self.coefficients, description, is_ground_up=True)
        if self.is_at_boundary:
            description = "boundary of its range, where some outcomes are certain"
            return BoundaryLimit(self.family.name, self.coefficients, description, is_ground_up=True)
        return None

    @cached_property
    @np.errstate(all="ignore")
    def trace(self) -> PenaltyTrace | None:
        if self.limit or self.infinite_coefficients:
            return None
        try:
            matrix = self.design.build_matrix(self.formula).matrix
            trace = compute_regression_trace(self._fitted_family, matrix, self.working_coefficients, self.dispersion)
        except np.linalg.LinAlgError:
            return None
        return trace if np.isfinite(trace.value) else None

    @np.errstate(all="ignore")
    def means(self) -> FloatArray:
        """The expected response of each row that was fitted."""
        return self.family.compute_means(self._compute_predictor(), self.dispersion)

    @np.errstate(all="ignore")
    def compute_residuals(self) -> FloatArray:
        """Return the Pearson residuals, whose variance is about 1 under a correct model."""
        family = self._fitted_family
        scale = family.compute_precision(self.dispersion) / self.c_hat / family.frequencies
        return np.asarray(
            _compute_pearson_residuals(family.compute_derivatives(self._compute_predictor())) * np.sqrt(scale)
        )

    @np.errstate(all="ignore")
    def predict_rates(self, rows: IndexArray) -> tuple[FloatArray, FloatArray]:
        """Return the means of `rows` per unit of exposure or per trial, and their delta-method standard errors."""
        matrix = self.design.build_matrix(self.formula).matrix
        design_rows = matrix.select_rows(rows)
        rate, derivative = self.family.compute_rate(design_rows @ self.working_coefficients, self.dispersion)
        return rate, np.abs(derivative) * np.linalg.norm(design_rows @ self.compute_covariance_root(matrix), axis=1)

    @np.errstate(all="ignore")
    def compute_covariance_root(self, matrix: DesignMatrix) -> FloatArray:
        """Return R such that RR' is the covariance of `working_coefficients`, given this fit's `matrix`."""
        information = self._fitted_family.compute_derivatives(
            matrix.multiply_vector(self.working_coefficients)
        ).expected
        variance = self.c_hat if self.family.is_discrete else self.pearson_dispersion
        try:
            return np.asarray(compute_inverse_root(matrix.compute_gram(information)) * np.sqrt(variance))
        except np.linalg.LinAlgError:
            return np.full((matrix.column_count, matrix.column_count), np.nan)

    @property
    def _fitted_family(self) -> GlmFamily:
        return self.family.fix_nuisance(self.dispersion, self.shape_parameters)

    def _compute_predictor(self) -> FloatArray:
        return self.design.build_matrix(self.formula).matrix.multiply_vector(self.working_coefficients)

    def _map_to_names(self, values: FloatArray) -> dict[str, float]:
        return {name: value for name, value in zip(self.names, values.tolist(), strict=True) if math.isfinite(value)}


def get_regression_fit(model: RankedModel) -> RegressionFit:
    """Narrow the type of `model.fit` for a ranked regression."""
    return cast(RegressionFit, model.fit)


def _compute_pearson_residuals(rows: RowDerivatives) -> FloatArray:
    return np.where(rows.expected > 0, rows.score / np.sqrt(rows.expected), 0)


def _compute_cold_start(family: GlmFamily, matrix: DesignMatrix, has_intercept: bool) -> FloatArray:
    """Return the coefficients whose predictor is nearest to the constant that fits the overall mean."""
    if has_intercept:
        return np.asarray(np.eye(1, matrix.column_count)[0] * family.compute_initial_intercept())
    ones = np.ones(len(family.y))
    constant = np.linalg.lstsq(matrix.compute_gram(ones), matrix.multiply_transposed(ones))[0]
    return np.asarray(constant * family.compute_initial_intercept())


def _compute_warm_start(neighbour: RegressionFit, family: GlmFamily, model_matrix: ModelMatrix) -> FloatArray | None:
    """Return the coefficients that `neighbour` shares, unless they may be infeasible or refer to other columns."""
    if (
        neighbour.family is not family
        or family.has_finite_boundary
        or not neighbour.formula.has_intercept
        or neighbour.infinite_coefficients
        or neighbour.is_weakly_identified
        or model_matrix.is_nearly_aliased
    ):
        return None
    coefficients = dict(zip(neighbour.names, neighbour.working_coefficients.tolist(), strict=True))
    return np.array([coefficients.get(name, 0.0) for name in model_matrix.names])


@np.errstate(all="ignore")
def fit_regression(
    formula: Formula,
    family: GlmFamily,
    design: DesignBuilder,
    model_matrix: ModelMatrix,
    neighbour: RegressionFit | None = None,
) -> RegressionFit | str:
    """Return the fit, or the reason why there is none. `neighbour` is a fit of similar terms to start from."""
    matrix = model_matrix.matrix
    if not matrix.column_count:
        return "all its columns are 0"
    solution = None
    if neighbour and (start := _compute_warm_start(neighbour, family, model_matrix)) is not None:
        solution = solve_glm(family, matrix, start, is_warm=True)
    if not (solution and solution.has_converged):
        solution = solve_glm(family, matrix, _compute_cold_start(family, matrix, formula.has_intercept))
    rows, residual_df = solution.rows, family.n - matrix.column_count
    if family.is_exact_fit(rows, residual_df):
        return "it fits every row exactly, so its likelihood has no maximum"
    if not solution.has_converged:
        return "the fit did not converge"
    loglik, dispersion = solution.family.maximize_loglik(rows)
    residuals, is_separated = _compute_pearson_residuals(rows), find_separated_rows(solution)
    pearson_dispersion = float(residuals @ residuals / residual_df) if residual_df > 0 else np.nan
    is_at_boundary = family.has_finite_boundary and bool(is_separated.any())
    estimates = model_matrix.to_original @ solution.coefficients
    try:
        errors = np.hypot.reduce(
            np.abs(model_matrix.to_original @ compute_inverse_root(matrix.compute_gram(rows.expected))), axis=1
        )
    except np.linalg.LinAlgError:
        errors = np.full(matrix.column_count, np.nan)
    if is_at_boundary:
        errors[:] = np.nan
    else:
        is_infinite = find_infinite_coefficients(model_matrix, is_separated)
        estimates[is_infinite] = errors[is_infinite] = np.nan
    return RegressionFit(
        formula, family, design, loglik, model_matrix.names, estimates,
        errors if family.is_discrete else errors * np.sqrt(pearson_dispersion), dispersion, pearson_dispersion,
        model_matrix.aliased, model_matrix.is_nearly_aliased, is_at_boundary, solution.coefficients,
        solution.family.shape_parameters, solution.family.is_shape_at_boundary,
    )  # fmt: skip
