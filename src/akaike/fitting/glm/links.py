"""Inverse links as the log of the mean and its derivatives, which stay accurate for tiny means."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import special

from akaike.arrays import FloatArray
from akaike.numerics.special import LOG_SQRT_TWO_PI, FloatOrArray, compute_log_complement, compute_softplus


class LinkValues(NamedTuple):
    """A function of the linear predictor, with its first two derivatives."""

    value: FloatArray
    derivative: FloatOrArray
    second_derivative: FloatOrArray


_LINK_POWERS = {"identity": 1.0, "inverse": -1.0, "sqrt": 2.0}
"""The mean is the linear predictor to this power."""


def compute_log_mean(link: str, predictor: FloatArray) -> LinkValues:
    """NaN where the predictor is out of range."""
    if link == "log":
        return LinkValues(predictor, 1.0, 0.0)
    derivative = _LINK_POWERS[link] / predictor
    return LinkValues(_LINK_POWERS[link] * np.log(predictor), derivative, -derivative / predictor)


def _invert_logit(predictor: FloatArray) -> tuple[LinkValues, LinkValues]:
    log_success = -compute_softplus(-predictor)
    log_failure = np.minimum(log_success - predictor, 0)
    success, failure = np.exp(log_success), np.exp(log_failure)
    second_derivative = -success * failure
    return LinkValues(log_success, failure, second_derivative), LinkValues(log_failure, -success, second_derivative)


def _invert_probit(predictor: FloatArray) -> tuple[LinkValues, LinkValues]:
    def compute_tail(sign: int) -> LinkValues:
        z = sign * predictor
        value = special.log_ndtr(z)
        ratio = np.exp(-0.5 * z * z - LOG_SQRT_TWO_PI - value)
        return LinkValues(value, sign * ratio, -ratio * np.clip(z + ratio, 0, None))

    return compute_tail(1), compute_tail(-1)


def _invert_cloglog(predictor: FloatArray) -> tuple[LinkValues, LinkValues]:
    hazard = np.exp(np.clip(predictor, -700, 300))
    return _compute_complement(failure := LinkValues(-hazard, -hazard, -hazard)), failure


def _invert_log(predictor: FloatArray) -> tuple[LinkValues, LinkValues]:
    return (success := LinkValues(predictor, 1.0, 0.0)), _compute_complement(success)


def _compute_complement(log_probability: LinkValues) -> LinkValues:
    odds = 1 / np.expm1(-log_probability.value)
    derivative = -odds * log_probability.derivative
    return LinkValues(
        compute_log_complement(log_probability.value),
        derivative,
        derivative * (log_probability.derivative - derivative) - odds * log_probability.second_derivative,
    )


BINOMIAL_LINKS: dict[str, Callable[[FloatArray], tuple[LinkValues, LinkValues]]] = {
    "logit": _invert_logit,
    "probit": _invert_probit,
    "cloglog": _invert_cloglog,
    "log": _invert_log,
}
"""By link, the log probabilities of success and of failure."""


def apply_link(link: str, mean: float) -> float:
    return float(compute_predictors(link, np.array(mean, dtype=float)))


def compute_predictors(link: str, means: FloatArray) -> FloatArray:
    """Return the linear predictor for each of `means`."""
    if link in _LINK_POWERS:
        return means ** (1 / _LINK_POWERS[link])
    functions = {"log": np.log, "logit": special.logit, "probit": special.ndtri}
    return np.asarray(np.log(-np.log1p(-means)) if link == "cloglog" else functions[link](means))
