"""Parses regression terms, and resolves their names to column headings and transforms."""

import math
import re
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from itertools import chain, combinations, pairwise

from akaike.datasets.formula import Formula, Term
from akaike.datasets.regression_options import NameList
from akaike.datasets.transforms import Transform
from akaike.errors import AkaikeError, OptionHint
from akaike.formatting import format_list, format_names, quote_text
from akaike.numerics.expression import Expression, build_name, parse_expression
from akaike.parsing.cells import normalize_label

_INTERCEPT_NAMES = ("1", "(intercept)", "intercept", "intercept only")
_NO_INTERCEPT = re.compile(r"^0$|(?<![\s^])\s*[-−]\s*1$|^[-−]\s*1$")
_CALL = re.compile(r"(\w+)\((.*)\)", re.DOTALL)
_POWER = re.compile(r"(`[^`]+`|\w+\(.*\)|[^\W\d][\w.]*)\^(-?[\d.]+|\(.*\))")
_MAX_CROSSED_COLUMNS = 10
_MAX_BASIS_COLUMNS = frozendict(poly=10, ns=30)


def split_top_level(text: str, separators: str) -> list[str]:
    """Split at `separators` outside backquotes and parentheses, and return the non-empty parts, stripped."""
    parts, depth = [""], 0
    for token in re.findall(r"`[^`]*`|.", text, re.DOTALL):
        depth = max(0, depth + (token in "([") - (token in ")]"))
        if token in separators and not depth:
            parts.append("")
        else:
            parts[-1] += token
    return list(filter(None, map(str.strip, parts)))


class HeadingResolver:
    def __init__(self, headings: Iterable[str]) -> None:
        self._headings = list(headings)

    def resolve_heading(self, name: str) -> str:
        """Return the one heading that equals `name`, or failing that equals it ignoring case."""
        name = name.strip().strip("`")
        matches = self._find_matches(name)
        if len(matches) > 1:
            raise AkaikeError(f"{len(matches)} columns are headed {quote_text(name)}", "Give each a unique heading")
        if not matches:
            raise self.build_missing_error(name)
        return matches[0]

    def build_missing_error(self, name: str) -> AkaikeError:
        if "~" in name:
            remedy = "Give the response on its own, and only what follows the ~ as the terms"
        elif len(parts := split_top_level(name, "-")) > 1 and all(map(self.has_heading, parts)):
            remedy = "Only 1 can be subtracted from the terms. Write a difference as I(a-b)"
        elif re.search(r"[(^]", name):
            remedy = "Only a term can be a transform: compute this one in a separate column"
        elif close_matches := get_close_matches(name, self._headings, n=1):
            remedy = f"Check the spelling: there is {quote_text(close_matches[0])}"
        else:
            remedy = f"The headings are {format_list(map(quote_text, self._headings), max_items=12)}"
        return AkaikeError(f"there is no column headed {quote_text(name)}", remedy)

    def has_heading(self, name: str) -> bool:
        return bool(self._find_matches(name))

    def resolve_headings(self, names: NameList) -> list[str]:
        return [self.resolve_heading(name) for name in self._split_names(names, ",;")]

    def _find_matches(self, name: str) -> list[str]:
        exact_matches = [heading for heading in self._headings if heading == name]
        return exact_matches or [
            heading for heading in self._headings if normalize_label(heading) == normalize_label(name.strip())
        ]

    def _split_names(self, texts: NameList, separators: str) -> Iterator[str]:
        """Split at `separators`, except inside backquotes, parentheses or a text that is itself a heading."""
        for text in [texts] if isinstance(texts, str) else map(str, texts or ()):
            yield from [text] if self.has_heading(text) else split_top_level(text.replace("**", "^"), separators)


class TermParser(HeadingResolver):
    """Collects the `transforms` and `powers` of the formulas that it parses. A heading is never a transform."""

    def __init__(self, headings: Iterable[str]) -> None:
        super().__init__(headings)
        self.transforms: dict[str, Transform] = {}
        self.powers: dict[str, tuple[str, int]] = {}
        names = sorted((name for name in self._headings if re.search(r"[^\W\d_]", name)), key=len, reverse=True)
        # A name directly before a parenthesis is a function.
        pattern = rf"`[^`]*`|(?<![\w.])(?:{'|'.join(map(re.escape, names)) or '(?!)'})(?![\w.(]|\s*=)|\s+"
        self._heading_pattern = re.compile(pattern, re.IGNORECASE)

    def parse_formula(self, texts: NameList, title: str = "") -> Formula:
        """Parse "a,b,a:b", "a + b" or "a*b", which expands to a, b and a:b. "-1" removes the intercept."""
        term_by_variables: dict[frozenset[str], Term] = {}
        has_intercept = True
        for text in self._split_names(texts, ",;+"):
            if not self.has_heading(text) and _NO_INTERCEPT.search(text):
                text, has_intercept = _NO_INTERCEPT.sub("", text), False
            if text.casefold() in _INTERCEPT_NAMES and not self.has_heading(text):
                continue
            crossed_terms = [
                tuple(map(self.parse_variable, self._split_names(part, ":"))) for part in self._split_names(text, "*")
            ]
            if len(crossed_terms) > _MAX_CROSSED_COLUMNS:
                cause = f"{quote_text(text)} crosses over {_MAX_CROSSED_COLUMNS} columns"
                raise AkaikeError(cause, "List the interactions")
            for size in range(1, len(crossed_terms) + 1):
                for term in (tuple(chain(*parts)) for parts in combinations(crossed_terms, size)):
                    if len(set(term)) < len(term):
                        raise AkaikeError(f"{format_names([':'.join(term)])} repeats a column", "Write a square as x^2")
                    term_by_variables.setdefault(frozenset(term), term)
        terms = tuple(sorted(filter(None, term_by_variables.values()), key=len))
        if not terms and not has_intercept:
            raise AkaikeError("a model has neither an intercept nor a term", "Add a term, or remove the -1")
        return Formula(terms, title, has_intercept)

    def parse_variable(self, text: str) -> str:
        """Return the heading that `text` names, or the canonical name of its transform."""
        if self.has_heading(text) or re.fullmatch(r"`[^`]*`|[^(^²³]*", text) or "~" in text:
            return self.resolve_heading(text)
        source = self._heading_pattern.sub(self._quote_heading, text.replace("²", "^2").replace("³", "^3"))
        call = _CALL.fullmatch(source)
        if call and call[1] == "I" and _POWER.fullmatch(call[2]) and len(split_top_level(call[2], "+*/")) == 1:
            source, call = call[2], None
        if self.has_heading(name := source.replace("`", "")):
            return self.resolve_heading(name)
        if len(split_top_level(source.replace("^-", "^"), "-/")) > 1 or not (call or _POWER.fullmatch(source)):
            raise AkaikeError(
                f"{quote_text(text)} is neither a heading nor a transform",
                "Check the spelling. Enclose arithmetic in I(), as in I(a/b), and write interactions as a*b",
            )
        transform = self._parse_transform(name, source, call)
        if not transform.headings:
            raise AkaikeError(f"{quote_text(text)} uses no column", "Remove it from the terms")
        self.transforms[name] = transform
        power = None if call else _POWER.fullmatch(source)
        if power and power[2].isdigit() and int(power[2]) > 1:
            self.powers[name] = self.parse_variable(power[1]), int(power[2])
        return name

    def _quote_heading(self, match: re.Match[str]) -> str:
        return "" if match[0].isspace() else f"`{self.resolve_heading(match[0])}`"

    def _parse_expression(self, source: str) -> Expression:
        expression = parse_expression(source)
        return expression.substitute_names({name: build_name(self.resolve_heading(name)) for name in expression.names})

    def _parse_transform(self, name: str, source: str, call: re.Match[str] | None) -> Transform:
        function, arguments = (call[1].casefold(), split_top_level(call[2], ",;")) if call else ("", [])
        if function in ("factor", "c", "offset"):
            option = "exposure" if function == "offset" else "factors"
            cause = f"{quote_text(name)} is not a transform"
            raise AkaikeError(
                cause, f"Name the column as {'a factor' if option == 'factors' else 'the exposure'}", OptionHint(option)
            )
        if function not in ("poly", "ns", "cut"):
            return Transform(name, self._parse_expression(source[1:] if function == "i" else source))
        try:
            parameters = tuple(float(re.sub(r"^(degree|df)=", "", argument)) for argument in arguments[1:])
        except ValueError:
            parameters = ()
        if function == "cut":
            if not parameters or not all(
                lower < upper for lower, upper in pairwise((-math.inf, *parameters, math.inf))
            ):
                cause = f"{quote_text(name)} needs finite breaks in ascending order"
                raise AkaikeError(cause, "Write it as in cut(Age,25,35,50). The first and last bands are open")
            return Transform(name, self._parse_expression(arguments[0]), "cut", parameters)
        if len(parameters) != 1 or parameters[0] not in range(1, _MAX_BASIS_COLUMNS[function] + 1):
            cause = f"{quote_text(name)} needs one column and an integer from 1 to {_MAX_BASIS_COLUMNS[function]}"
            raise AkaikeError(cause, f"Write it as in {function}(Age,3)")
        return Transform(name, self._parse_expression(arguments[0]), "poly" if function == "poly" else "ns", parameters)
