"""Reads n, c-hat, the response and the fitting method from a table and its surrounding text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from akaike.arrays import BoolArray, replace_nan_with_none
from akaike.core.candidates import CandidateTable, check_common_basis
from akaike.errors import AkaikeError, OptionHint
from akaike.formatting import format_names, format_number, quote_text
from akaike.parsing.cells import parse_number_candidates
from akaike.parsing.options import NO_COLUMN
from akaike.parsing.score_headings import ScoreRole
from akaike.parsing.scores.header import ScoreTableColumn
from akaike.parsing.scores.score_columns import ScoreColumns

_REML = re.compile(r"(?i)\breml\b|restricted|residual (max|lik)")
_ML = re.compile(r"(?i)\b(fi)?mle?\b|max(imum|\.)? lik")
_STATED_N = re.compile(r"(?i)(?:(?<![\w.-])n|sample size|observations|n\.? ?obs\.?)\s*[=:][\s=]*(\d+(?:[,.' ]\d{3})*)")
_STATED_C_HAT = re.compile(r"(?i)(?:c[-_. ]?hat|ĉ)\s*[=:][\s=]*(\d+(?:[.,]\d+)?)")
_R_WARNING = re.compile(
    r"models are not all fitted to the same number of observations|REML comparisons are not meaningful"
)
_CALL = re.compile(r"^[\w.:]+\((?:formula ?= ?)?(?=[^~()]*(?:\([^~]*\))?[^~()]*~)")
_FORMULA_RESPONSE = re.compile(r"(?:[^~]*[:=]\s*)?([\w.]+(?:\([^~]*\))?)\s*~[^~]*")
_PLAIN_FORMULA = re.compile(r"[\w.]*\s*~(?:\s*(?:[\w.:]+|\([^()]*\|[^()]*\))\s*(?:[+*]|$))+")
_MAX_EXPANDED_FACTORS = 10
_TRANSFORMED = re.compile(r"(?:np\.)?(?:log\w*|ln|sqrt|I)\(\s*([\w.]+).*\)")


@dataclass(frozen=True)
class FitMetadata:
    n: float | None
    c_hat: float | None
    stated_c_hat: float | None
    """The value in the table, regardless of the `c_hat` option."""
    methods: list[str | None]


def read_fit_metadata(reader: ScoreColumns, is_fitted: BoolArray) -> FitMetadata:
    """Reject models that differ in n, response or method. `is_fitted` has shape (models,)."""
    for warning in filter(
        None, (_R_WARNING.search(reader.table.format_row(row)) for row in reader.table.body.note_rows)
    ):
        cause = f"R warns under this table that {warning[0]}"
        raise AkaikeError(cause, "Refit every model to the same rows, and by ML if their fixed effects differ")
    column = reader.select_unique_column(reader.find_columns(ScoreRole.N), "number of observations")
    sizes = replace_nan_with_none(reader.read_numbers(column)) if column else _read_remark_sample_sizes(reader)
    if column:
        reader.record_use(column, "n", field="n")
    methods, responses = _read_methods(reader), _read_responses(reader)
    stated = {"n": sizes, "response": responses, "method": methods}
    masked = {name: np.where(is_fitted, np.array(values, object), np.array(None)) for name, values in stated.items()}
    check_common_basis(CandidateTable.from_columns(reader.group.names, **masked))
    _check_fixed_effects(reader, is_fitted, methods)
    n = next((size for size, has_fit in zip(sizes, is_fitted, strict=True) if has_fit and size is not None), None)
    stated_c_hat = _read_c_hat(reader, is_fitted)
    return FitMetadata(
        _resolve_sample_size(reader, column, n), reader.options.c_hat or stated_c_hat, stated_c_hat, methods
    )


def _check_fixed_effects(reader: ScoreColumns, is_fitted: BoolArray, methods: list[str | None]) -> None:
    """Refuse REML fits whose names are formulas with different fixed effects."""
    names = reader.group.names
    effects = {
        index: extract_fixed_effects(names[index])
        for index, method in enumerate(methods)
        if method == "REML" and is_fitted[index] and _PLAIN_FORMULA.fullmatch(names[index])
    }
    first = min(effects, default=0)
    if differing := [index for index in effects if effects[index] != effects[first]]:
        raise build_reml_error([names[first], names[differing[0]]], differing[:1])


def extract_fixed_effects(formula: str) -> str:
    """Return the sorted terms of an R formula's right-hand side, with `a*b` expanded and no random effects."""
    terms: set[str] = set()
    for term in re.sub(r"\s|\([^()]*\|[^()]*\)", "", formula.partition("~")[2]).split("+"):
        factors = term.split("*")[:_MAX_EXPANDED_FACTORS]
        subsets = (subset for size in range(len(factors)) for subset in combinations(factors, size + 1))
        terms.update(":".join(sorted(":".join(subset).split(":"))) for subset in subsets)
    return " + ".join(sorted(terms - {"", "1"})) or "1"


def build_reml_error(names: Sequence[str], indices: Sequence[int] = ()) -> AkaikeError:
    cause = f"{format_names(names)} are REML fits with different fixed effects, so their likelihoods cannot be compared"
    return AkaikeError(cause, "Refit every model by ML", indices=indices)


def _read_remark_sample_sizes(reader: ScoreColumns) -> list[float | None]:
    def parse_size(column: ScoreTableColumn, text: str) -> str | None:
        return re.sub(r"\D", "", match[1]) if (match := _STATED_N.search(text)) else None

    return [
        float(digits) if digits else None
        for digits in reader.read_texts(ScoreRole.REMARK, "a note that gives n", parse_size)
    ]


def _resolve_sample_size(reader: ScoreColumns, column: ScoreTableColumn | None, column_n: float | None) -> float | None:
    options = reader.options
    if options.n is not None:
        if column and column_n != options.n:
            reader.record_use(column, f"not used: n was given as {format_number(options.n)}")
        return options.n
    if column and column_n is not None:
        if column_n < 1 or not column_n.is_integer():
            raise reader.build_heading_error(
                column,
                f"{quote_text(column.heading)} holds {format_number(column_n)}, which is not a valid sample size",
                "Correct it, or rename or exclude the column",
                OptionHint("columns", ("n", NO_COLUMN)),
            )
        return column_n
    # A note under several groups could be about any one of them.
    lines = [reader.group.label, *(reader.table.context_lines if reader.is_whole_table else ())]
    stated = {float(re.sub(r"\D", "", text)) for line in lines for text in _STATED_N.findall(line)}
    if len(stated) != 1 or min(stated) < 1 or options.is_role_disabled("n"):
        return None
    reader.notes.append(f"n = {format_number(min(stated))} was read from the text around the table.")
    return min(stated)


def _read_c_hat(reader: ScoreColumns, is_fitted: BoolArray) -> float | None:
    """Return None if c-hat differs between models: it is then a diagnostic, not a common divisor."""
    if columns := reader.find_columns(ScoreRole.C_HAT):
        values = reader.read_numbers_or_nan(columns[0])[is_fitted]
        stated = set(values[~np.isnan(values)].tolist())
    else:
        texts = (
            text for line in (reader.group.label, *reader.table.context_lines) for text in _STATED_C_HAT.findall(line)
        )
        stated = {parse_number_candidates(text.replace(",", ".")).point for text in texts}
    return min(stated) if len(stated) == 1 and min(stated) >= 1 else None


def _read_methods(reader: ScoreColumns) -> list[str | None]:
    def parse_method(column: ScoreTableColumn, text: str) -> str | None:
        if column.heading.casefold() == "reml":
            return {"true": "REML", "yes": "REML", "false": "ML", "no": "ML"}.get(text.casefold())
        return "REML" if _REML.search(text) else "ML" if _ML.search(text) else None

    stated = reader.read_texts(ScoreRole.METHOD, "fitting method", parse_method)
    for column in reader.find_columns(ScoreRole.LOGLIK):
        if column.spec.is_restricted:
            has_values = ~np.isnan(reader.read_numbers_or_nan(column))
            return [
                method or ("REML" if has_value else "ML") for method, has_value in zip(stated, has_values, strict=True)
            ]
    names = reader.group.names
    if any(stated) or "REML" not in " ".join(names):
        return stated
    return ["REML" if "REML" in name else "ML" if re.search(r"(?<![A-Z])ML\b", name) else None for name in names]


def _read_responses(reader: ScoreColumns) -> list[str | None]:
    spellings: dict[str, str] = {}

    def canonicalize_response(text: str) -> str | None:
        return spellings.setdefault("".join(text.casefold().split()), text) or None

    stated = reader.read_texts(ScoreRole.RESPONSE, "response", lambda _, text: canonicalize_response(text))
    if any(stated) or reader.options.is_role_disabled("response"):
        return stated
    # Names such as "y ~ x" and "log(y) ~ x" state responses. "psi ~ x" and "p ~ x" may be parts of one likelihood.
    names = reader.group.names if "~" in "".join(reader.group.names) else []
    candidates = [[match[1] if (match := _FORMULA_RESPONSE.fullmatch(_CALL.sub("", name))) else "" for name in names]]
    if reader.table.grid.is_transposed:  # Regression tables head each model's column with its response.
        candidates += [
            reader.table.read_texts(column, reader.group.rows)
            for column in reader.table.header.columns
            if not column.heading
        ]
    for responses in candidates:
        if (
            len(
                {
                    match[1] if (match := _TRANSFORMED.fullmatch(response)) else response
                    for response in responses
                    if response
                }
            )
            == 1
        ):
            return list(map(canonicalize_response, responses))
    return stated
