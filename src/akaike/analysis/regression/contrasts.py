"""Evaluates linear combinations of new rows' predictors under every model that has weight."""

from collections.abc import Callable, Mapping

import numpy as np

from akaike.arrays import FloatArray
from akaike.core.ranking import RankedModel, Ranking
from akaike.datasets.variables import Variable
from akaike.fitting.glm.fit import get_regression_fit

_NEGLIGIBLE_WEIGHT = 1e-7
"""The total weight of the lowest-ranked models that an average may omit, since each costs a pass over the data."""
_MAX_CHUNK_ELEMENTS = 4_000_000


def select_weighted_models(ranking: Ranking) -> list[RankedModel]:
    models = ranking.distinct.models
    return [model for model in models if model.cumulative_weight - model.weight < 1 - _NEGLIGIBLE_WEIGHT]


def estimate_predictors(
    model: RankedModel,
    variables: Mapping[str, Variable],
    row_count: int,
    combine_rows: Callable[[FloatArray], FloatArray] | None = None,
) -> tuple[FloatArray, FloatArray]:
    """Return the linear predictor of each row and its standard error, both NaN where it is not estimable.

    `combine_rows` maps the rows' design matrix to contrasts of its rows, which are then estimated instead.
    """
    fit = get_regression_fit(model)
    model_matrix = fit.design.build_matrix(fit.formula)
    root = fit.compute_covariance_root(model_matrix.matrix)
    chunk_size = row_count if combine_rows else max(1, _MAX_CHUNK_ELEMENTS // len(model_matrix.labels))
    predictors, errors = [], []
    for start in range(0, row_count, chunk_size):
        indices = np.arange(start, min(start + chunk_size, row_count))
        rows = model_matrix.build_rows({name: variable[indices] for name, variable in variables.items()}, len(indices))
        rows = model_matrix.convert_rows(combine_rows(rows) if combine_rows else rows)
        predictors.append(rows @ fit.working_coefficients)
        errors.append(np.linalg.norm(rows @ root, axis=1))
    return np.concatenate(predictors), np.concatenate(errors)
