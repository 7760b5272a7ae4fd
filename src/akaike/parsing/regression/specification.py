"""Resolves `RegressionOptions` against a table's headings."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import chain
from typing import Literal

from akaike.datasets.formula import Formula, Prerequisites, check_main_effects, enumerate_subsets, find_prerequisites
from akaike.datasets.regression_options import NameList, RegressionOptions
from akaike.datasets.transforms import Transform
from akaike.errors import AkaikeError, OptionHint
from akaike.formatting import quote_text
from akaike.parsing.options import NO_COLUMN
from akaike.parsing.regression.levels import LARGEST
from akaike.parsing.regression.term_parser import TermParser, split_top_level

SIZE_ROLES = ("exposure", "weights", "trials")
COST_ROLES = ("average_cost", "total_cost")
NAMED_MODEL_PATTERN = re.compile(r"((?:[^`=(]|\([^`=()]*\))+)(?<![<>!])=(.*)")

type ResponseType = Literal["continuous", "amount", "count", "binomial", "discrete"]
"""What the families share. An "amount" is 0 or positive, and "discrete" mixes count and binomial families."""


@dataclass(frozen=True)
class RegressionSpec:
    formulas: tuple[Formula, ...]
    response_type: ResponseType
    heading_by_role: dict[str, str]
    """The heading of the response, and of any exposure, weights, trials and cost."""
    factors: frozenset[str]
    may_lack_exposure: bool
    """The response is a count or an unweighted amount, and the caller has neither named an exposure nor disabled it."""
    transforms: Mapping[str, Transform]
    prerequisites: Prerequisites
    base_levels: Mapping[str | None, str]
    """By the name of a factor, or of the column that it is cut from. The key None applies to every other factor."""

    @property
    def predictor_names(self) -> list[str]:
        """The headings and transforms that the terms name."""
        return list(dict.fromkeys(name for term in self.prerequisites for name in term))

    @property
    def predictor_headings(self) -> list[str]:
        inputs = (
            self.transforms[name].headings if name in self.transforms else [name] for name in self.predictor_names
        )
        return list(dict.fromkeys(chain(*inputs)))

    @property
    def headings(self) -> list[str]:
        """The columns in use, with the response first."""
        return list(dict.fromkeys([*self.heading_by_role.values(), *self.predictor_headings]))


def resolve_spec(options: RegressionOptions, headings: Iterable[str], response_type: ResponseType) -> RegressionSpec:
    parser = TermParser(headings)
    name_by_role = {role: name for role in ("response", *SIZE_ROLES, *COST_ROLES) if (name := getattr(options, role))}
    if name_by_role.get("exposure", "").casefold() == NO_COLUMN and not parser.has_heading(NO_COLUMN):
        del name_by_role["exposure"]
    if response_type != "count" and not name_by_role.keys().isdisjoint(COST_ROLES):
        raise AkaikeError("a cost column needs a claim count as the response", "Use poisson or negative_binomial")
    heading_by_role = {role: parser.resolve_heading(name) for role, name in name_by_role.items()}
    # An unnamed model has its terms as its key, and is named by their canonical spelling.
    formulas = [
        parser.parse_formula(terms, "" if isinstance(terms, str) and terms == name else str(name))
        for name, terms in (options.models or {"": options.terms}).items()
    ]
    terms = list(dict.fromkeys(term for formula in formulas for term in formula.terms))
    prerequisites = find_prerequisites(terms, parser.powers)
    if options.is_search:
        check_main_effects(terms, parser.powers)
    if options.all_subsets:
        formulas = enumerate_subsets(formulas[0], prerequisites)
    used_names = set(chain(*terms))
    spec = RegressionSpec(
        tuple(formulas),
        response_type,
        heading_by_role,
        frozenset(parser.resolve_headings(options.factors)),
        (response_type == "count" or (response_type == "amount" and not options.weights)) and not options.exposure,
        {name: transform for name, transform in parser.transforms.items() if name in used_names},
        prerequisites,
        _parse_base_levels(options.base, parser),
    )
    for role in ("response", *COST_ROLES):
        if (heading := heading_by_role.get(role)) in spec.predictor_headings:
            cause = f"{quote_text(str(heading))} is both the {role.replace('_', ' ')} and a term"
            raise AkaikeError(cause, "Remove it from the terms")
    return spec


def _parse_base_levels(base: Mapping[str, object] | NameList, parser: TermParser) -> dict[str | None, str]:
    if isinstance(base, Mapping):
        return {parser.parse_variable(str(name)): str(level) for name, level in base.items()}
    levels: dict[str | None, str] = {}
    for text in [base] if isinstance(base, str) else base or ():
        name = None
        for part in split_top_level(text, ",;"):
            if match := re.fullmatch(r"((?:`[^`]*`|\(.*?\)|[^=])+)=(.*)", part):
                levels[name := parser.parse_variable(match[1].strip())] = match[2].strip()
            elif part.casefold() == LARGEST:
                levels[None] = LARGEST
            elif name:  # The level contains a comma.
                levels[name] += f",{part}"
            else:
                cause = f"the base {quote_text(part)} names no factor"
                raise AkaikeError(cause, f"Write it as FACTOR=LEVEL, or as {LARGEST}", OptionHint("base"))
    return levels


def parse_named_models(texts: Iterable[str]) -> dict[str, str]:
    """Map each model's name to its terms, from "NAME=a,b". Terms without a name are their own key."""
    models: dict[str, str] = {}
    for text in texts:
        match = NAMED_MODEL_PATTERN.fullmatch(text)
        name, terms = map(str.strip, match.groups() if match else (text, text))
        if name in models:
            raise AkaikeError(f"two models are called {quote_text(name)}", "Give each a unique name")
        models[name] = terms
    return models
