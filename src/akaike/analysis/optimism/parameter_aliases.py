"""Textbook parameter names. A symbol on whose meaning textbooks disagree, such as the gamma's beta, has no entry."""

from collections.abc import Callable
from typing import NamedTuple

from akaike.errors import DomainError
from akaike.formatting import format_number


class ParameterAlias(NamedTuple):
    name: str
    """The parameter that the alias determines."""
    convert: Callable[[str, float, dict[str, float]], float] | None = None
    """Takes the alias, its value and the other parameters."""


def _invert_rate(alias: str, rate: float, params: dict[str, float]) -> float:
    if rate <= 0:
        raise DomainError(f"{alias} is {format_number(rate)}", "Give a number above 0", field="params")
    return 1 / rate


def _convert_success_probability(alias: str, probability: float, params: dict[str, float]) -> float:
    """Return the mean number of failures before the `size`-th success."""
    if not 0 < probability < 1:
        raise DomainError(f"{alias} is {format_number(probability)}", "Give a number between 0 and 1", field="params")
    return params.get("size", 1) * (1 - probability) / probability


_MEAN, _SHAPE, _SCALE, _SIZE = map(ParameterAlias, ("mean", "shape", "scale", "size"))
_RATE, _PROBABILITY = ParameterAlias("scale", _invert_rate), ParameterAlias("mean", _convert_success_probability)
_NEGATIVE_BINOMIAL = {"mu": _MEAN, "r": _SIZE, "p": _PROBABILITY, "prob": _PROBABILITY}

PARAMETER_ALIASES: dict[str, dict[str, ParameterAlias]] = {
    "exponential": {"lambda": _RATE, "rate": _RATE, "mean": _SCALE},
    "gamma": {"alpha": _SHAPE, "k": _SHAPE, "theta": _SCALE, "lambda": _RATE, "rate": _RATE},
    "inverse_gamma": {"alpha": _SHAPE, "theta": _SCALE},
    "inverse_gaussian": {"mu": _MEAN, "lambda": _SHAPE},
    "lognormal": {"meanlog": ParameterAlias("mu"), "sdlog": ParameterAlias("sigma")},
    "normal": {"mu": _MEAN, "sigma": ParameterAlias("sd")},
    "pareto": {"alpha": _SHAPE, "theta": _SCALE, "lambda": _SCALE},
    "weibull": {"k": _SHAPE, "tau": _SHAPE, "theta": _SCALE},
    "poisson": {"lambda": _MEAN, "mu": _MEAN},
    "geometric": {"p": _PROBABILITY, "prob": _PROBABILITY},
    "negative_binomial": _NEGATIVE_BINOMIAL,
    "zip": {"lambda": _MEAN, "pi": ParameterAlias("zero")},
    "zinb": _NEGATIVE_BINOMIAL | {"pi": ParameterAlias("zero")},
}
GREEK_LETTER_NAMES = str.maketrans(
    {"α": "alpha", "θ": "theta", "λ": "lambda", "μ": "mu", "µ": "mu", "π": "pi", "σ": "sigma", "τ": "tau"}
)
