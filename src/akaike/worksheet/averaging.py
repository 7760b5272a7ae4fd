"""Worksheet functions that average over models."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np

from akaike.analysis.averaging import estimates as averaging
from akaike.arrays import BoolArray, FloatArray
from akaike.errors import AkaikeError
from akaike.formatting import format_names, quote_text
from akaike.parsing.cells import format_cell, guess_number, is_missing_marker, is_text
from akaike.parsing.numbers import NumberReader
from akaike.worksheet.model_terms import parse_model_terms
from akaike.worksheet.ranges import NumericRange, RangeArgument
from akaike.worksheet.registry import worksheet_function
from akaike.worksheet.scores import ScoresArgument
from akaike.worksheet.values import BLANK, Rows

_PRESENT_PATTERN = re.compile(r"(?i)[+x✓✔y]|yes|true")
_ABSENT_PATTERN = re.compile(r"(?i)|n|no|false")
_STANDARD_ERROR = re.compile(r"\b(?:s e|se|sem|sd|(?:st|std|standard) ?(?:err|error|dev)|err|error)s?\b(?: of\b)?")
_ESTIMATE = re.compile(r"\b(?:est|estimate|coef|coeff|coefficient|beta|β|unconditional|b(?= \w))s?\b")


class _ModelRange:
    """A range with one row per score (transposed if the scores are a row), without the rows of blank scores."""

    def __init__(self, scores: NumericRange, cells: RangeArgument, name: str) -> None:
        height, width = scores.shape
        if height > 1 and width > 1:
            raise AkaikeError("the scores are a block of cells", "Select one column, or one row")
        rows = cells.rows if width == 1 else list(zip(*cells.rows, strict=True))
        if len(rows) != height * width:
            raise AkaikeError(
                f"the scores span {height * width:,} {'rows' if width == 1 else 'columns'}, and {name} {len(rows):,}",
                "Select ranges that cover the same models, both with headings or both without",
            )
        self.name, self.model_indices = name, np.flatnonzero(~np.isnan(scores.values)).tolist()
        if not self.model_indices:
            raise AkaikeError("there are no scores", "Give one for each model")
        self.model_rows = [
            [cell if type(cell) is float or format_cell(cell).strip() else None for cell in rows[index]]
            for index in self.model_indices
        ]
        heading_row: Sequence[Any] = rows[self.model_indices[0] - 1] if self.model_indices[0] else [None] * len(rows[0])
        self.headings = [format_cell(cell) if is_text(cell) else "" for cell in heading_row]
        self.terms = [heading or str(index + 1) for index, heading in enumerate(self.headings)]

    def parse_numbers(self) -> FloatArray:
        cells = [cell for row in self.model_rows for cell in row]
        try:
            return (
                NumberReader(lambda: [cells]).read_numbers(cells, allow_missing=True).reshape(len(self.model_rows), -1)
            )
        except AkaikeError as error:
            error.remedy = "Enter a number, or leave it blank where the model lacks the term"
            raise self.locate_error(*divmod(error.indices[0], len(self.terms)), error) from None

    def locate_error(self, model_index: int, term_index: int, error: AkaikeError) -> AkaikeError:
        error.cause = f"line {self.model_indices[model_index] + 1}, entry {term_index + 1} is {error.cause}"
        return error.add_location(f"Argument {self.name}")


@worksheet_function(name="MODEL_AVERAGE", category="Decisions", example="=MODEL_AVERAGE({100;102},{1.2;1.5},{0.3;0.4})")
def compute_model_average(
    scores: ScoresArgument,
    estimates: Annotated[
        RangeArgument, "A row beside each score and a column for each term. Blank or NA: the model lacks it."
    ],
    se: Annotated[
        RangeArgument | None, "The standard errors, laid out like the estimates. Headings pair them by term."
    ] = None,
    method: Annotated[str | None, '"full" counts an absent term as 0; "conditional" skips it. Left out: full.'] = None,
) -> Rows:
    """Returns each estimate averaged by Akaike weight, with its unconditional standard error and 95% interval.
    Coefficients must share one link and family; predictions need not."""
    model_range = _ModelRange(scores, estimates, "estimates")
    values = model_range.parse_numbers()
    has_errors = se is not None and any(format_cell(cell).strip() for row in se.rows for cell in row)
    errors = np.full(values.shape, np.nan)
    if se and has_errors:
        se_range = _ModelRange(scores, se, "se")
        if len(se_range.terms) != len(model_range.terms):
            raise AkaikeError("the estimates and their standard errors differ in shape", "Select ranges of one size")
        errors = se_range.parse_numbers()[:, _match_se_columns(model_range.headings, se_range.headings)]
    average = averaging.compute_model_average(scores.nonblank_values, values, errors, (method or "full").lower())
    columns = {"Term": model_range.terms, f"{average.method.capitalize()} average": _convert_to_cells(average.estimate)}
    if has_errors:
        interval_columns = {"Unconditional SE": average.se, "Lower 95%": average.lower, "Upper 95%": average.upper}
        columns |= {heading: _convert_to_cells(array) for heading, array in interval_columns.items()}
    return [list(columns), *map(list, zip(*columns.values(), strict=True))]


def _split_heading(heading: str) -> str:
    """Lower-case words and numbers: "se age 2" for "seAge2"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=SE)(?=[A-Z][a-z])", " ", unicodedata.normalize("NFKC", heading))
    return " ".join(re.findall(r"[^\W\d_]+|\d+", spaced.casefold()))


def _extract_term(heading: str) -> str:
    """The same for "age:sex", "beta_age:sex" and "SE(sex:age)"; empty for "Estimate" and "SE"."""
    parts = (_ESTIMATE.sub("", _STANDARD_ERROR.sub("", _split_heading(part))) for part in heading.split(":"))
    return ":".join(sorted(filter(None, ("".join(part.split()) for part in parts))))


def _match_se_columns(estimate_headings: list[str], se_headings: list[str]) -> list[int]:
    """Return the index of each estimate's standard error: by term if the headings name terms, else by position."""
    terms, se_terms = (list(map(_extract_term, headings)) for headings in (estimate_headings, se_headings))
    indices = list(range(len(terms)))
    is_unlabeled = len(terms) == 1 and not _STANDARD_ERROR.search(_split_heading(se_headings[0]))
    if not any(terms) or terms == ["b"] or is_unlabeled:
        return indices
    if sorted(terms) == sorted(se_terms) and len(set(terms)) == len(terms):
        return [se_terms.index(term) for term in terms]
    for index, (term, se_term) in enumerate(zip(terms, se_terms, strict=True)):
        is_abbreviation = term.startswith(se_term) and term.isalpha()
        is_ordinal = se_term == str(index + 1)
        if se_term not in ("", term) and (se_term in terms or not (is_abbreviation or is_ordinal)):
            raise AkaikeError(
                f"its heading {quote_text(se_headings[index])} does not pair with the estimates "
                f"{format_names(filter(None, estimate_headings))}",
                "Select one standard error for each estimate, headed with the same term, as in age and SE(age)",
            ).add_location("Argument se")
    return indices


def _convert_to_cells(numbers: FloatArray) -> list[Any]:
    return [BLANK if np.isnan(number) else number for number in numbers.tolist()]


@worksheet_function(
    name="TERM_IMPORTANCE", category="Decisions", example='=TERM_IMPORTANCE({100;101;104},{"age";"age + area";"area"})'
)
def compute_term_importance(
    scores: ScoresArgument,
    terms: Annotated[
        RangeArgument,
        'Each model\'s terms, as in "a*b" or "Phi(t)p(.)". Or a column for each term, marked where a model has it.',
    ],
) -> Rows:
    """Returns the summed weight of the models that have each term, and how many models those are."""
    model_range = _ModelRange(scores, terms, "terms")
    is_formulas = len(model_range.terms) == 1 and any(
        _parse_indicator(row[0]) is None and is_text(row[0]) for row in model_range.model_rows
    )
    names, included = (
        _parse_formulas(model_range) if is_formulas else (model_range.terms, _parse_indicators(model_range))
    )
    weights = averaging.compute_term_importance(scores.nonblank_values, included).tolist()
    rows = zip(names, weights, included.sum(axis=0).astype(float).tolist(), strict=True)
    return [["Term", "Summed weight", "Models"], *map(list, rows)]


def _parse_indicator(cell: Any) -> bool | None:
    text, number = format_cell(cell).strip(), guess_number(cell)
    if number is not None or _PRESENT_PATTERN.fullmatch(text):
        return number != 0
    return False if _ABSENT_PATTERN.fullmatch(text) or is_missing_marker(cell) else None


def _parse_indicators(model_range: _ModelRange) -> BoolArray:
    indicators = [list(map(_parse_indicator, row)) for row in model_range.model_rows]
    for index, row in enumerate(indicators):
        if None in row:
            text = format_cell(model_range.model_rows[index][row.index(None)])
            cause = f"{quote_text(text)}, which is neither yes nor no"
            raise model_range.locate_error(
                index, row.index(None), AkaikeError(cause, "Enter 1 if the model has the term, and 0 or a blank if not")
            )
    return np.array(indicators, dtype=bool)


def _parse_formulas(model_range: _ModelRange) -> tuple[list[str], BoolArray]:
    try:
        models = parse_model_terms([format_cell(cell) for (cell,) in model_range.model_rows])
    except AkaikeError as error:
        raise model_range.locate_error(error.indices[0], 0, error) from None
    names = list(dict.fromkeys(term for model in models for term in model))
    return names, np.array([[name in model for name in names] for model in map(set, models)], dtype=bool)
