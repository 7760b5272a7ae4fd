"""Parses model names into terms: R formulas such as `a*b`, and MARK names such as `Phi(t)p(.)`."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import product

from akaike.errors import AkaikeError
from akaike.formatting import quote_text
from akaike.parsing.cells import is_error, is_missing_marker

type Term = tuple[str, ...]
"""The variables of a main effect or an interaction."""

MAX_TERMS = 1024
_NULL_MODEL = re.compile(
    r"(?i)(?:the |only )?\(?(?:null?|(?:random )?intercepts?|const(?:ant)?|empty|none|dot|mean(?=[ -]only)"
    r"|no (?:covariates?|predictors?|effects?|terms|variables))\)?(?:[ _.-]?(?:only|model))*|[-–—.01]?"
)
_LABEL = (
    r"(?:(?:the )?(?:global|full|saturated|maximal|complete|all|base(?:line)?|reduced|best|top|final|null)"
    r"(?: (?:terms|variables|covariates|predictors|effects))?"
    r"|(?:m|h|fm|fit|mod|glm|lm)[ _.]?\d+[a-z]?|model[\w.]*(?: \w+)?|[\w -]+[ _.](?:model|hypothesis))"
)
_LABELED_FORMULA = re.compile(rf"(?i){_LABEL}(?:\s*(?::\s|=)(.+)|\s+\((.+)\))")
_MARK_NOTATION = re.compile(r"\)\s*\w+\s*\(|\(\s*(?:\.\s*\)|~)|\b(?:[Pp]hi|[Pp]si|[pSφΦψΨ])\(")
_SUBMODEL = re.compile(r"[\s,;+]*([^\W\d][\w'\"]*)\s*\(((?:[^()]|\([^()]*\))*)\)")


def parse_model_terms(names: Sequence[str]) -> list[list[str]]:
    """Return each model's terms, with one spelling per term. An error's `positions` holds the model's index."""
    is_mark = any(map(_MARK_NOTATION.search, names))
    variables = {word.casefold() for name in names if re.search("[+*~]", name) for word in _split_variables(name)}
    spellings: dict[tuple[str, frozenset[str]], str] = {}
    models = []
    for index, name in enumerate(names):
        try:
            terms = _parse_model(name.strip(), is_mark, variables)
        except AkaikeError as error:
            raise AkaikeError(f"{quote_text(name)}, which {error.cause}", error.remedy, indices=[index]) from None
        models.append(
            [
                spellings.setdefault(
                    (parameter.casefold(), _normalize_term(term)),
                    f"{parameter}({':'.join(term)})" if parameter else ":".join(term),
                )
                for parameter, term in terms
            ]
        )
    return models


def _split_variables(name: str) -> list[str]:
    return [word.strip() for word in re.split(r"[+*~,:]", _strip_label(name))]


def _strip_label(name: str) -> str:
    match = _LABELED_FORMULA.fullmatch(name)
    return (match[1] or match[2]).strip() if match else name


def _build_error(cause: str = "does not list its terms") -> AkaikeError:
    return AkaikeError(cause, 'Write the terms of that model, as in "a + b + a:b", or 1 for the intercept alone')


def _parse_model(name: str, is_mark: bool, variables: set[str]) -> list[tuple[str, Term]]:
    """Return (MARK parameter, term) pairs. The parameter is empty for an ordinary formula."""
    name = _strip_label(name)
    if _NULL_MODEL.fullmatch(name):
        return []
    is_label = re.fullmatch(_LABEL, name, re.IGNORECASE) and name.casefold() not in variables
    if is_label or is_error(name) or is_missing_marker(name):
        raise _build_error()
    if is_mark:
        name = name.strip("{} ")
        if _SUBMODEL.sub("", name):
            raise _build_error("is not in the MARK notation of the other models")
        return [
            (parameter, term)
            for parameter, formula in _SUBMODEL.findall(name)
            for term in _expand_formula(formula.strip().removeprefix("~"))
        ]
    *response, formula = name.split("~")
    if len(response) > 1 or (response and "." in _split_variables(formula)):
        raise _build_error()
    return [("", term) for term in _expand_formula(formula)]


@lru_cache(maxsize=MAX_TERMS)
def _normalize_term(term: Term) -> frozenset[str]:
    return frozenset("".join(variable.casefold().split()) for variable in term)


def _split_top_level(text: str, separator: str) -> list[str]:
    """Split outside parentheses. Operands are at even indices, and separators at odd ones."""
    parts, depth, start = [], 0, 0
    for match in re.finditer(rf"[()]|{separator}", text):
        depth += (match[0] == "(") - (match[0] == ")")
        if depth == 0 and match[0] not in "()":
            parts += [text[start : match.start()], match[0].strip()]
            start = match.end()
    if depth:
        raise _build_error("has unbalanced parentheses")
    return [*parts, text[start:]]


def _expand_formula(formula: str) -> list[Term]:
    terms: dict[frozenset[str], Term] = {}
    parts = ["+", *_split_top_level(formula, r"[+,]|\s-\s|-(?=\s*1\s*$)(?<![\w)]-)")]
    for sign, summand in zip(parts[::2], parts[1::2], strict=True):
        crossed: list[Term] = []
        for factor in _split_top_level(summand, "[*×]")[::2]:
            crossed = _cross_terms(crossed, _expand_interaction(factor))
        for term in crossed:
            if sign == "-":
                terms.pop(_normalize_term(term), None)
            else:
                terms.setdefault(_normalize_term(term), term)
    return list(terms.values())


def _cross_terms(left: list[Term], right: list[Term]) -> list[Term]:
    """a*b = a + b + a:b."""
    return [*left, *right, *_interact_terms(left, right)]


def _interact_terms(left: list[Term], right: list[Term]) -> list[Term]:
    if len(left) * len(right) > MAX_TERMS:
        raise _build_error(f"expands to more than {MAX_TERMS:,} terms")
    return [tuple(dict.fromkeys(first + second)) for first, second in product(left, right)]


def _expand_interaction(text: str) -> list[Term]:
    terms: list[Term] = [()]
    for operand in _split_top_level(text, ":")[::2]:
        terms = _interact_terms(terms, _expand_operand(operand.strip()))
    return terms


def _expand_operand(operand: str) -> list[Term]:
    if _NULL_MODEL.fullmatch(operand):
        return []
    group = re.fullmatch(r"\(([^|]*)\)(?:\s*\^\s*([1-9]))?", operand)  # (1|site) is a random effect, not a group
    if not group:
        return [(re.sub(r"(?i)[ -]only$", "", operand),)]
    terms = base = _expand_formula(group[1])
    for _ in range(int(group[2] or 1) - 1):
        terms = list({_normalize_term(term): term for term in reversed(_cross_terms(terms, base))}.values())[::-1]
    return terms
