"""Simulates optimism for regressions: responses are drawn from one fit, and every candidate is refitted to them."""

from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np

from akaike.analysis.optimism.experiment import REPEAT_COUNT_RANGE, SimulationDesign, parse_integer
from akaike.analysis.optimism.pseudo_true import PseudoTrueFit
from akaike.analysis.optimism.results import Simulation
from akaike.analysis.optimism.simulation import FIT_DTYPE, ModelRun, summarize_runs
from akaike.arrays import FloatArray, IndexArray
from akaike.core.ranking import RankedModel, Ranking
from akaike.errors import AkaikeError, DomainError
from akaike.fitting.glm.design import ModelMatrix
from akaike.fitting.glm.family import GlmFamily
from akaike.fitting.glm.fit import RegressionFit, fit_regression, get_regression_fit
from akaike.fitting.glm.matrix import DesignMatrix
from akaike.fitting.glm.trace import compute_regression_trace
from akaike.formatting import format_names, quote_text
from akaike.progress import ProgressFactory, ignore_progress

MAX_FITTED_ROWS = 1_000_000_000
"""The limit on repeats × models × rows, where each fit's fixed cost counts as 2,000 rows."""
MAX_DESIGN_SIZE = 20_000_000
_PSEUDO_TRUE_ROW_COUNT = 50_000


@dataclass(frozen=True, eq=False)
class _ReplicatedModel:
    """A fitted model on selected rows of its data, each of which is one observation."""

    fit: RegressionFit
    family: GlmFamily
    model_matrix: ModelMatrix

    @classmethod
    def from_rows(cls, fit: RegressionFit, rows: IndexArray) -> Self:
        values = {field.name: getattr(fit.family, field.name) for field in fields(fit.family)}
        arrays: dict[str, Any] = {name: value[rows] for name, value in values.items() if isinstance(value, np.ndarray)}
        if fit.family.is_discrete:
            arrays["weights"] = None
        family = replace(fit.family, **arrays)
        model_matrix = fit.design.build_matrix(fit.formula)
        return cls(fit, family, replace(model_matrix, matrix=DesignMatrix(model_matrix.matrix.select_rows(rows).T)))

    def draw_response(self, rng: np.random.Generator) -> FloatArray:
        family = self.family.fix_nuisance(self.fit.dispersion, self.fit.shape_parameters)
        predictor = self.model_matrix.matrix.multiply_vector(self.fit.working_coefficients)
        return family.draw_response(rng, predictor, self.fit.dispersion).astype(float)

    def fit_response(self, y: FloatArray) -> RegressionFit | None:
        """Return None if the fit fails, as when `y` is outside the family's support."""
        if not y.any():
            return None
        fit = fit_regression(self.fit.formula, self.family.replace_response(y), self.fit.design, self.model_matrix)
        return fit if isinstance(fit, RegressionFit) and np.isfinite(fit.loglik) else None

    def compute_loglik(self, fit: RegressionFit, y: FloatArray) -> float:
        """Return the log-likelihood of `y` at the estimates of `fit`; minus infinity where they exclude it."""
        family = self.family.replace_response(y).fix_nuisance(fit.dispersion, fit.shape_parameters)
        rows = family.compute_derivatives(self.model_matrix.matrix.multiply_vector(fit.working_coefficients))
        loglik = family.compute_loglik(rows, fit.dispersion)
        return loglik if np.isfinite(loglik) else -np.inf


@np.errstate(all="ignore")
def simulate_regression_optimism(
    ranking: Ranking, truth: str | None, repeats: int, seed: int, progress: ProgressFactory = ignore_progress
) -> Simulation:
    """Refit the models of `ranking` to `repeats` responses drawn from the model named `truth`, or from the leader."""
    true_model, repeats = _select_truth(ranking, truth), parse_integer(repeats, "repeats", *REPEAT_COUNT_RANGE)
    true_fit, rng = get_regression_fit(true_model), np.random.default_rng(parse_integer(seed, "seed", 0, 2**63))
    n, fits = int(true_fit.family.n), list(map(get_regression_fit, ranking.models))
    if repeats * len(fits) * (n + 2000) > MAX_FITTED_ROWS or n * sum(fit.k for fit in fits) > MAX_DESIGN_SIZE:
        cause = f"{repeats:,} repeats of {len(fits):,} models on {n:,} observations exceed the limit for one simulation"
        raise DomainError(cause, "Use fewer repeats, models or rows", field="repeats")
    rows = np.repeat(np.arange(len(true_fit.family.y)), true_fit.family.frequencies.astype(int))
    copy_count = min(_PSEUDO_TRUE_ROW_COUNT, MAX_DESIGN_SIZE // max(fit.k for fit in fits)) // n
    large_rows = np.tile(rows, max(copy_count, 1))
    large_y = _ReplicatedModel.from_rows(true_fit, large_rows).draw_response(rng)
    pseudo_true_fits = [_fit_pseudo_true(_ReplicatedModel.from_rows(fit, large_rows), large_y) for fit in fits]

    generator, *models = (_ReplicatedModel.from_rows(fit, rows) for fit in (true_fit, *fits))
    records, controls = np.zeros((len(fits), repeats), FIT_DTYPE), np.zeros((len(fits), repeats))
    with progress("Simulating", repeats) as advance:
        for repeat in range(repeats):
            y, fresh_y = generator.draw_response(rng), generator.draw_response(rng)
            for index, (model, (limit_fit, _)) in enumerate(zip(models, pseudo_true_fits, strict=True)):
                if fit := model.fit_response(y):
                    fresh_loglik = -np.inf if fit.infinite_coefficients else model.compute_loglik(fit, fresh_y)
                    records[index, repeat] = fit.loglik, fresh_loglik, True, fit.limit is not None
                if limit_fit:
                    controls[index, repeat] = model.compute_loglik(limit_fit, y) - model.compute_loglik(
                        limit_fit, fresh_y
                    )
            advance(1)
    runs = [
        ModelRun(model.name, fit.k, pseudo_true, model_records, model_controls)
        for model, fit, (_, pseudo_true), model_records, model_controls in zip(
            ranking.models, fits, pseudo_true_fits, records, controls, strict=True
        )
    ]
    description = f"fitted model {quote_text(true_model.name)}, at the same covariates"
    return summarize_runs(SimulationDesign(true_model.name, description, true_fit.coefficients, n, repeats, seed), runs)


def _select_truth(ranking: Ranking, name: str | None) -> RankedModel:
    if not isinstance(getattr(ranking, "models", None) and ranking.leader.fit, RegressionFit):
        raise AkaikeError("these are not fitted regressions", "Give the result of a regression fit", field="fits")
    if model := next((model for model in ranking.models if name in (None, model.name)), None):
        return model
    choices = format_names(ranking.candidates.name)
    raise AkaikeError(f"there is no model called {quote_text(str(name))}", f"The models are {choices}", field="truth")


def _fit_pseudo_true(model: _ReplicatedModel, y: FloatArray) -> tuple[RegressionFit | None, PseudoTrueFit]:
    """Approximate the limit of the fit, and tr(J⁻¹K) there, from one large sample `y`."""
    fit = model.fit_response(y)
    if not fit or fit.limit or fit.infinite_coefficients:
        return fit, PseudoTrueFit(None, is_at_boundary=fit is not None)
    family = fit.family.fix_nuisance(fit.dispersion, fit.shape_parameters)
    trace = compute_regression_trace(family, model.model_matrix.matrix, fit.working_coefficients, fit.dispersion)
    # The per-row arrays of the large sample are no longer needed.
    return replace(fit, family=model.fit.family), PseudoTrueFit(None, trace=trace.value)
