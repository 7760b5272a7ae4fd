"""The criteria and the weights, on numbers and arrays."""

from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

from akaike.api.arguments import convert_numbers, convert_scores
from akaike.arrays import FloatArray
from akaike.core import criteria, weights
from akaike.errors import AkaikeError
from akaike.formatting import format_list


def _convert_broadcastable(**arguments: ArrayLike) -> dict[str, FloatArray]:
    arrays = {name: convert_numbers(name, value) for name, value in arguments.items()}
    try:
        np.broadcast(*arrays.values())
    except ValueError:
        shapes = format_list(f"{name} has shape {array.shape}" for name, array in arrays.items())
        raise AkaikeError(shapes, "Give one value for each model, or one for all") from None
    return arrays


def _unwrap_scalar(result: FloatArray) -> Any:
    return result if result.ndim else float(result)


@overload
def aic(loglik: float, k: float) -> float: ...
@overload
def aic(loglik: ArrayLike, k: ArrayLike) -> FloatArray: ...
def aic(loglik: ArrayLike, k: ArrayLike) -> Any:
    """-2 loglik + 2k."""
    return _unwrap_scalar(criteria.AIC.compute_scores(**_convert_broadcastable(loglik=loglik, k=k)))


@overload
def aicc(loglik: float, k: float, n: float) -> float: ...
@overload
def aicc(loglik: ArrayLike, k: ArrayLike, n: ArrayLike) -> FloatArray: ...
def aicc(loglik: ArrayLike, k: ArrayLike, n: ArrayLike) -> Any:
    """AIC + 2k(k + 1) / (n - k - 1), for n > k + 1."""
    return _unwrap_scalar(criteria.AICC.compute_scores(**_convert_broadcastable(loglik=loglik, k=k, n=n)))


@overload
def bic(loglik: float, k: float, n: float) -> float: ...
@overload
def bic(loglik: ArrayLike, k: ArrayLike, n: ArrayLike) -> FloatArray: ...
def bic(loglik: ArrayLike, k: ArrayLike, n: ArrayLike) -> Any:
    """-2 loglik + k ln n."""
    return _unwrap_scalar(criteria.BIC.compute_scores(**_convert_broadcastable(loglik=loglik, k=k, n=n)))


@overload
def qaic(loglik: float, k: float, c_hat: float) -> float: ...
@overload
def qaic(loglik: ArrayLike, k: ArrayLike, c_hat: ArrayLike) -> FloatArray: ...
def qaic(loglik: ArrayLike, k: ArrayLike, c_hat: ArrayLike) -> Any:
    """-2 loglik / c_hat + 2(k + 1). The 1 counts c_hat, so leave it out of k."""
    return _unwrap_scalar(criteria.QAIC.compute_scores(**_convert_broadcastable(loglik=loglik, k=k, c_hat=c_hat)))


@overload
def qaicc(loglik: float, k: float, n: float, c_hat: float) -> float: ...
@overload
def qaicc(loglik: ArrayLike, k: ArrayLike, n: ArrayLike, c_hat: ArrayLike) -> FloatArray: ...
def qaicc(loglik: ArrayLike, k: ArrayLike, n: ArrayLike, c_hat: ArrayLike) -> Any:
    """QAIC + 2(k + 1)(k + 2) / (n - k - 2), for n > k + 2."""
    return _unwrap_scalar(criteria.QAICC.compute_scores(**_convert_broadcastable(loglik=loglik, k=k, n=n, c_hat=c_hat)))


def aic_deltas(scores: ArrayLike) -> FloatArray:
    """score - min(scores), for each score."""
    return weights.compute_deltas(convert_scores(scores))


def relative_likelihoods(scores: ArrayLike) -> FloatArray:
    """exp(-delta / 2) for each score."""
    return weights.compute_relative_likelihoods(convert_scores(scores))


def akaike_weights(scores: ArrayLike) -> FloatArray:
    """Each model's share of the support within this set, in the order given."""
    return weights.compute_weights(convert_scores(scores))


@overload
def evidence_ratio(score: float, other: float) -> float: ...
@overload
def evidence_ratio(score: ArrayLike, other: ArrayLike) -> FloatArray: ...
def evidence_ratio(score: ArrayLike, other: ArrayLike) -> Any:
    """Support for the first model over the second, exp((other - score) / 2). Infinite if other - score > 1,420."""
    arrays = _convert_broadcastable(score=score, other=other)
    for scores in arrays.values():
        weights.reject_weights(scores)
    return _unwrap_scalar(weights.compute_evidence_ratio(**arrays))
