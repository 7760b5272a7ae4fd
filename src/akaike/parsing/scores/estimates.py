"""Reads the columns of estimates and standard errors that model averaging uses."""

import math
import re
from collections.abc import Iterator

from akaike.arrays import FloatArray
from akaike.errors import AkaikeError
from akaike.formatting import quote_text
from akaike.parsing.score_headings import ScoreRole, normalize_heading
from akaike.parsing.scores.header import ScoreTableColumn
from akaike.parsing.scores.score_columns import ScoreColumns

_SE = r"(?:s ?e|st(?:d|andard)? ?err(?:or)?)"
_STANDARD_ERROR = re.compile(rf"{_SE}(?: of)?(?: (.+))?|(.+) {_SE}")
_ESTIMATE = re.compile(r"\b(?:est(?:imate)?|coef(?:f|ficient)?|beta|b)\b")
_PREDICTION = re.compile(r"(?i)predict|forecast|fitted|expected|mean|premium|price|cost|reserve|quantile|\bt?var\b")


def read_estimates(reader: ScoreColumns) -> dict[str, tuple[FloatArray, FloatArray]]:
    """Return estimates and standard errors by term. An invalid column gives a note and none, not an error."""
    pairs = list(_pair_estimate_columns(reader))
    if not pairs:
        return {}
    try:
        _check_common_scale(reader, [estimate for _, estimate, _ in pairs])
        estimates = {
            name: (reader.read_numbers(estimate), _read_standard_errors(reader, se)) for name, estimate, se in pairs
        }
    except AkaikeError as error:
        message = error.format_message(lambda _: None)
        reader.notes.append(f"The estimates are not averaged. {message[:1].upper()}{message[1:]}")
        return {}
    for _, estimate, se in pairs:
        reader.record_use(estimate, "an estimate, to be averaged")
        reader.record_use(se, f"the standard error of {quote_text(estimate.heading)}")
    return estimates


def _normalize_words(heading: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", heading.casefold()))


def _pair_estimate_columns(reader: ScoreColumns) -> Iterator[tuple[str, ScoreTableColumn, ScoreTableColumn]]:
    """Yield (term, estimate, SE). An SE column belongs to the column it names, or else to the one on its left."""
    unknown_columns = [
        column for column in reader.table.header.columns if column.role == ScoreRole.UNKNOWN and column.heading
    ]
    se_matches = {
        column: match
        for column in unknown_columns
        if (match := _STANDARD_ERROR.fullmatch(_normalize_words(column.heading)))
    }
    others = [
        column for column in unknown_columns if column not in se_matches and column not in reader.group.name_columns
    ]
    names: set[str] = set()
    for se, match in se_matches.items():
        if subject := match[1] or match[2]:
            matches = [column for column in others if _extract_term(column.heading) == _extract_term(subject)]
        else:
            matches = [column for column in others if column.index == se.index - 1]
        if len(matches) == 1 and not all(map(math.isnan, reader.read_numbers_or_nan(estimate := matches[0]))):
            is_generic = not _extract_term(estimate.heading) and estimate.banner and len(se_matches) > 1
            name = estimate.banner if is_generic else estimate.heading
            name += f" ({reader.table.format_heading_location(estimate)})" * (name in names)
            names.add(name)
            yield name, estimate, se


def _extract_term(heading: str) -> str:
    return "".join(_ESTIMATE.sub("", _normalize_words(heading)).split())


def _read_standard_errors(reader: ScoreColumns, column: ScoreTableColumn) -> FloatArray:
    errors = reader.read_numbers(column)
    if (errors < 0).any():
        error = AkaikeError("a standard error is negative", "Correct it", indices=(errors < 0).nonzero()[0])
        raise reader.locate_error(error, column)
    return errors


def _check_common_scale(reader: ScoreColumns, estimates: list[ScoreTableColumn]) -> None:
    if all(_PREDICTION.search(estimate.heading) for estimate in estimates):
        return
    for column in reader.table.header.columns:
        if re.fullmatch("(model|error)?(family|link(function)?)", normalize_heading(column.heading)):
            families = {text.casefold() for text in reader.table.read_texts(column, reader.group.rows) if text}
            if len(families) > 1:
                raise reader.build_heading_error(
                    column,
                    f"the models differ in {quote_text(column.heading)}, so their coefficients mean different things",
                    "Average a prediction instead, in columns headed Prediction and SE",
                )
