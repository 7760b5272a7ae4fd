"""The terms of candidate regressions."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from akaike.core.candidates import MAX_MODELS
from akaike.errors import AkaikeError, OptionHint
from akaike.formatting import format_count, format_names, quote_text

type Term = tuple[str, ...]
"""One variable, or the several of an interaction."""
type Prerequisites = Mapping[Term, frozenset[Term]]
"""For each term, the lower-order terms without which a search does not take it."""
type Powers = Mapping[str, tuple[str, int]]
"""The base and exponent of each variable such as x^2."""


@dataclass(frozen=True)
class Formula:
    terms: tuple[Term, ...]
    """Main effects first."""
    title: str = ""
    has_intercept: bool = True

    @property
    def name(self) -> str:
        return self.title or self.text

    @property
    def text(self) -> str:
        return (" + ".join(map(format_term, self.terms)) or "intercept only") + ("" if self.has_intercept else " - 1")

    def select_terms(self, terms: Iterable[Term]) -> Formula:
        """Return the untitled formula with only `terms`, in this formula's order."""
        return Formula(tuple(filter(set(terms).__contains__, self.terms)), has_intercept=self.has_intercept)


def format_term(term: Term) -> str:
    return ":".join(term)


def collect_terms(formulas: Iterable[Formula]) -> list[Term]:
    return sorted(dict.fromkeys(term for formula in formulas for term in formula.terms), key=len)


def find_prerequisites(terms: Sequence[Term], powers: Powers) -> Prerequisites:
    """A term requires each other of `terms` that divides it: a:b requires a and b, and x^3 requires x and x^2."""
    exponents = {term: dict(powers.get(name, (name, 1)) for name in term) for term in terms}
    return {
        term: frozenset(
            other
            for other in terms
            if exponents[other] != exponents[term]
            and all(exponent <= exponents[term].get(base, 0) for base, exponent in exponents[other].items())
        )
        for term in terms
    }


def check_main_effects(terms: Sequence[Term], powers: Powers) -> None:
    """Raise unless a search over `terms` has the main effects of every interaction and the base of every power."""
    for term in terms:
        if missing := [name for name in term if (name,) not in terms]:
            raise AkaikeError(
                f"a search takes {quote_text(format_term(term))} only with its main effects, "
                f"and lacks {format_names(missing)}",
                f"Write {'*'.join(term)}, which stands for the interaction and its main effects",
            )
        if term[0] in powers and (base := powers[term[0]][0],) not in terms:
            cause = f"a search takes {quote_text(term[0])} only with {quote_text(base)}"
            raise AkaikeError(cause, f"Add {quote_text(base)} to the terms")


def enumerate_subsets(scope: Formula, prerequisites: Prerequisites) -> list[Formula]:
    """Return every subset of the terms of `scope` that contains the prerequisites of its terms."""
    subsets: list[frozenset[Term]] = [frozenset()]
    for term in sorted(scope.terms, key=lambda term: len(prerequisites[term])):
        subsets += [subset | {term} for subset in subsets if prerequisites[term] <= subset]
        if len(subsets) > MAX_MODELS:
            raise AkaikeError(
                f"the subsets of {format_count(len(scope.terms), 'term')} make more than {MAX_MODELS:,} models, "
                "which is the limit for one search",
                "Search stepwise instead, or name the models that are real candidates",
                OptionHint("stepwise", True),
            )
    return [scope.select_terms(subset) for subset in subsets if subset or scope.has_intercept]


def enumerate_reductions(formula: Formula, prerequisites: Prerequisites) -> Iterator[tuple[Term, Formula]]:
    """Yield each term that no other term of `formula` requires, and the formula without it."""
    required = frozenset[Term]().union(*(prerequisites[term] for term in formula.terms))
    for term in formula.terms if formula.has_intercept or len(formula.terms) > 1 else ():
        if term not in required:
            yield term, formula.select_terms(set(formula.terms) - {term})


def enumerate_extensions(formula: Formula, scope: Formula, prerequisites: Prerequisites) -> Iterator[Formula]:
    """Yield `formula` with each other term of `scope` whose prerequisites it has."""
    for term in scope.terms:
        if term not in formula.terms and prerequisites[term].issubset(formula.terms):
            yield scope.select_terms((*formula.terms, term))
