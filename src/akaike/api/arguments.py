"""Converts and validates the arguments of the public functions."""

import inspect
import math
from collections.abc import Callable
from functools import wraps
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from akaike.arrays import FloatArray
from akaike.core.weights import reject_weights
from akaike.datasets.analysis_options import Layer
from akaike.errors import AkaikeError
lazy from akaike.parsing.claims.literals import parse_layer


def restrict_hints[**Parameters, Result](function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Remove from the errors of `function` the hints that name a keyword that it does not accept."""

    @wraps(function)
    def call_function(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
        try:
            return function(*args, **kwargs)
        except AkaikeError as error:
            parameters = inspect.signature(function).parameters
            error.hints = tuple(hint for hint in error.hints if hint.name in parameters)
            raise

    return call_function


def convert_numbers(name: str, argument: ArrayLike) -> FloatArray:
    if type(argument) is float and math.isfinite(argument):
        return np.array(argument)
    remedy = "Give one finite number for each model. To keep a failed fit on the list, use compare"
    try:
        array = np.asarray(argument)
        has_booleans = isinstance(argument, list | tuple) and bool in set(map(type, argument))
        if array.dtype.kind not in "iufO" or has_booleans or np.ma.is_masked(argument):
            raise TypeError
        values = array.astype(float, copy=False)
    except TypeError, ValueError, OverflowError:
        raise AkaikeError(f"{name} must be a number or an array of numbers", remedy) from None
    if not np.isfinite(values).all():
        index = int(np.flatnonzero(~np.isfinite(values))[0])
        raise AkaikeError(f"{name}{f'[{index}]' if values.ndim else ''} is {array.flat[index]}", remedy)
    return values


def convert_scores(scores: ArrayLike) -> FloatArray:
    values = np.atleast_1d(convert_numbers("scores", scores))
    if not values.size:
        raise AkaikeError("there are no scores", "Give one for each model")
    reject_weights(values)
    return values


def convert_layer(argument: Any) -> Layer:
    """Accept text such as "200xs50", or a pair (width, attachment)."""
    if isinstance(argument, str):
        return parse_layer(argument)
    if np.shape(argument) != (2,):
        raise AkaikeError(f"{argument!r} is not a layer", 'Give its width and attachment, as (200, 50) or "200xs50"')
    width, attachment = argument
    return Layer(
        width if width == math.inf else convert_scalar("width", width), convert_scalar("attachment", attachment)
    )


def convert_layers(argument: Any) -> tuple[Layer, ...]:
    """Accept one layer or a sequence of them."""
    is_one = isinstance(argument, str) or not np.iterable(argument) or any(isinstance(item, Real) for item in argument)
    return tuple(map(convert_layer, [argument] if is_one else argument))


def convert_scalar(name: str, argument: Any) -> float:
    number = convert_numbers(name, argument)
    if number.ndim:
        raise AkaikeError(f"{name} is an array, not a single number", "Give one value for the whole set of models")
    return float(number)
