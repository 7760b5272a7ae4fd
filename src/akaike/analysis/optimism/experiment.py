"""The validated simulation settings. An error's `field` is family, truth, params, n, repeats or seed."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

from akaike.analysis.optimism.parameter_aliases import GREEK_LETTER_NAMES, PARAMETER_ALIASES, ParameterAlias
from akaike.distributions.families.base import DistributionFamily
from akaike.distributions.families.registry import find_family, get_families
from akaike.errors import AkaikeError, DomainError
from akaike.formatting import format_list, format_number, quote_text

MAX_SAMPLE_SIZE = 1_000_000
REPEAT_COUNT_RANGE = (20, 100_000)
MAX_DRAWS = 200_000_000
"""The limit on n × repeats × the number of families."""
_KINDS = ("severity", "frequency")

ParameterValues = Mapping[str, Any] | Iterable[tuple[str, Any]] | str
FamilyNames = Iterable[str] | str


@dataclass(frozen=True)
class SimulationDesign:
    truth: str
    truth_description: str
    """The data-generating model, as a phrase to follow "the"."""
    params: dict[str, float]
    n: int
    repeats: int
    seed: int


@dataclass(frozen=True)
class Experiment:
    families: tuple[type[DistributionFamily], ...]
    truth: DistributionFamily
    params: dict[str, float]
    n: int
    repeats: int
    seed: int

    @property
    def design(self) -> SimulationDesign:
        values = (f"{name} {format_number(value)}" for name, value in self.params.items())
        description = f"{self.truth.description} with {format_list(values)}"
        return SimulationDesign(self.truth.name, description, self.params, self.n, self.repeats, self.seed)


def build_experiment(
    family: FamilyNames, truth: str, params: ParameterValues, n: Any, repeats: Any, seed: Any
) -> Experiment:
    (true_family, *others), families = _parse_families(truth, "truth"), _parse_families(family, "family")
    if others:
        raise AkaikeError("several truths are named", "Name the one family to draw from", field="truth")
    if mismatched := [candidate.name for candidate in families if candidate.kind != true_family.kind]:
        raise AkaikeError(
            f"{quote_text(true_family.name)} is a {true_family.kind} family, and {quote_text(mismatched[0])} is not",
            f"Choose from {_format_family_choices(true_family.kind)}",
            field="family",
        )
    values = validate_parameters(true_family, params)
    # With a smaller n, even a correctly specified normal has infinite optimism.
    min_n = 2 + max(len(candidate.get_parameter_names()) for candidate in families)
    sample_size, repeat_count = (
        parse_integer(n, "n", min_n, MAX_SAMPLE_SIZE),
        parse_integer(repeats, "repeats", *REPEAT_COUNT_RANGE),
    )
    if (draw_count := sample_size * repeat_count * len(families)) > MAX_DRAWS:
        raise DomainError(
            f"n times repeats times the number of families is {draw_count:,}, and the limit is {MAX_DRAWS:,}",
            f"Use at most {MAX_DRAWS // (sample_size * len(families)):,} repeats, or a smaller n",
            field="repeats",
        )
    return Experiment(
        families,
        true_family.from_parameters(values),
        values,
        sample_size,
        repeat_count,
        parse_integer(seed, "seed", 0, 2**63),
    )


def _format_family_choices(*kinds: str) -> str:
    return format_list((name for kind in kinds for name in get_families(kind)), max_items=100, conjunction="or")


def _parse_families(argument: FamilyNames, field: str) -> tuple[type[DistributionFamily], ...]:
    items = argument.split(",") if isinstance(argument, str) else argument if isinstance(argument, Iterable) else ()
    names = [name for item in items if (name := str(item).strip())]
    if not names:
        raise AkaikeError("no family is named", f"Choose from {_format_family_choices(*_KINDS)}", field=field)
    return tuple(dict.fromkeys(_require_family(name, field) for name in names))


def _require_family(name: str, field: str) -> type[DistributionFamily]:
    if family := find_family(name):
        if family.requires_threshold:
            cause = f"{quote_text(family.name)} needs a threshold, and the simulated samples are complete"
            raise AkaikeError(cause, 'Use "pareto"', field=field)
        return family
    raise AkaikeError(
        f"there is no family called {quote_text(name)}", f"Choose from {_format_family_choices(*_KINDS)}", field=field
    )


def validate_parameters(family: type[DistributionFamily], params: ParameterValues) -> dict[str, float]:
    """Validate `params`, and return them in the order of the fields of `family`."""
    names = family.get_parameter_names()
    remedy = (
        f"Give {quote_text(family.name)} its {format_list(names)}, as in {','.join(f'{name}=0.5' for name in names)}"
    )
    raw_values: dict[str, Any] = {}
    aliases, conversions = PARAMETER_ALIASES.get(family.name, {}), []
    for key, value in _parse_parameter_pairs(params, remedy):
        alias = key.translate(GREEK_LETTER_NAMES)
        name, convert = aliases.get(alias) or ParameterAlias(alias)
        conversions += [(name, alias, convert)] if convert else []
        if name not in names:
            raise AkaikeError(f"there is no parameter called {quote_text(key)}", remedy, field="params")
        if name in raw_values:
            raise AkaikeError(f"{name} is given twice", remedy, field="params")
        raw_values[name] = value
    if missing := [name for name in names if name not in raw_values]:
        raise AkaikeError(f"there is no value for {format_list(missing, conjunction='or')}", remedy, field="params")
    values = {name: _parse_number(raw_values[name], name, "params") for name in names}
    values |= {name: convert(alias, values[name], values) for name, alias, convert in conversions}
    for name, value in values.items():
        if name in family.probability_parameters:
            if not 0 <= value < 1:
                remedy = "Give a probability of 0 or more, and below 1"
                raise DomainError(f"{name} is {format_number(value)}", remedy, field="params")
        elif value <= 0 and name not in family.unbounded_parameters:
            raise DomainError(f"{name} is {format_number(value)}", "Give a number above 0", field="params")
    if sum(values[name] for name in family.probability_parameters) >= 1:
        cause = f"{format_list(family.probability_parameters)} add up to 1 or more"
        raise DomainError(cause, "Leave some probability for the first component", field="params")
    return values


def _parse_parameter_pairs(params: ParameterValues, remedy: str) -> list[tuple[str, Any]]:
    pairs: Any = params
    if isinstance(params, str):
        # A comma followed by a digit is part of a number, which is then rejected.
        pairs = [pair.split("=") for pair in re.split(r";|,(?!\d)", params) if pair.strip()]
    try:
        return [(name.strip().lower(), value) for name, value in (pairs.items() if hasattr(pairs, "items") else pairs)]
    except TypeError, ValueError, AttributeError:
        raise AkaikeError("each parameter needs a name and a value", remedy, field="params") from None


def _parse_number(argument: Any, name: str, field: str) -> float:
    try:
        number = float(argument) if isinstance(argument, Real | str) and not isinstance(argument, bool) else math.nan
    except ValueError, OverflowError:
        number = math.nan
    if not math.isfinite(number):
        value_text = "blank" if argument is None else quote_text(str(argument).strip())
        raise AkaikeError(f"{name} is {value_text}", "Give a number, written as in 1500 or 0.25", field=field)
    return number


def parse_integer(argument: Any, field: str, minimum: int, maximum: int) -> int:
    number = _parse_number(argument, field, field)
    if number % 1 or not minimum <= number <= maximum:
        raise DomainError(
            f"{field} is {format_number(number)}", f"Give a whole number from {minimum} to {maximum:,}", field=field
        )
    return argument if type(argument) is int else int(number)
