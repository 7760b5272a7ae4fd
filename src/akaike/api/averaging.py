"""Model averaging."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from akaike.analysis.averaging import estimates as averaging
from akaike.api.arguments import convert_scores
from akaike.arrays import FloatArray
from akaike.errors import AkaikeError


def model_average(
    scores: ArrayLike,
    estimates: ArrayLike,
    se: ArrayLike | None = None,
    method: Literal["full", "conditional"] = "full",
) -> averaging.ModelAverage:
    """Average by Akaike weight. `estimates` and `se` have shape (models,) or (models, terms); NaN is an absent term.

    The result has `estimate`, the unconditional `se`, and the 95% interval `lower` to `upper`: one for each column,
    or single numbers for a single list of estimates. With no `se`, all but the estimate are NaN.
    """
    score_array = convert_scores(scores).ravel()
    values = _convert_model_rows("estimates", estimates, len(score_array))
    standard_errors = np.full(values.shape, np.nan) if se is None else _convert_model_rows("se", se, len(score_array))
    if standard_errors.shape != values.shape:
        raise AkaikeError(
            f"estimates has shape {values.shape} and se has {standard_errors.shape}", "Give one se for each"
        )
    matrix_shape = len(score_array), -1
    average = averaging.compute_model_average(
        score_array, values.reshape(matrix_shape), standard_errors.reshape(matrix_shape), method
    )
    return average if values.ndim == 2 else replace(average, estimate=average.estimate[0], se=average.se[0])


def term_importance(scores: ArrayLike, included: ArrayLike) -> Any:
    """Sum the weights of the models that contain each term. `included` is boolean, of shape (models, terms)."""
    score_array = convert_scores(scores).ravel()
    flags = _convert_model_rows("included", included, len(score_array))
    return averaging.compute_term_importance(score_array, np.nan_to_num(flags) != 0)


def _convert_model_rows(name: str, argument: ArrayLike, model_count: int) -> FloatArray:
    try:
        values: FloatArray = np.ma.filled(np.ma.asarray(argument, dtype=float), np.nan)
    except TypeError, ValueError, OverflowError:
        raise AkaikeError(
            f"{name} is not an array of numbers", "Give a row for each model, with NaN for an absent term"
        ) from None
    if values.ndim not in (1, 2) or len(values) != model_count:
        raise AkaikeError(
            f"there are {model_count:,} scores, but {name} has shape {values.shape}", "Give a row for each"
        )
    if np.isinf(values).any():
        raise AkaikeError(f"{name} contains an infinite value", "Give finite numbers, with NaN for an absent term")
    return values
