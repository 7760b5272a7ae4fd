"""Detects contract terms on a claims sheet, so that none is dropped silently."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from akaike.errors import AkaikeError
from akaike.formatting import quote_text
from akaike.parsing.cells import is_text
from akaike.parsing.grid import Grid

_TERM_PATTERNS = {
    "aggregate": r"aad|aal|agg(?:regate)?\.?(?: (?:ded\w*|limit|retention|excess|cap))|agg(?:regate)?$"
    r"|annual (?:ded\w*|limit|retention|cap)|stop.?loss|corridor",
    "reinstatements": r"reinst\w*",
    "inflation": r"inflation|trend|index(?:ation)?(?: clause| rate)|indexation|stability clause",
    "share": r"share|co-?insurance|cession|participation|placed|placement|signed line",
    "layer": r"attachment(?: point)?|priority|exhaustion(?: point)?",
    "deductible": r"deductible|retention|threshold|franchise|excess(?! of| kurtosis)|sir",
    "limit": r"(?:sub-?)?limit|cap(?:ped)?",
}
_TERM = "|".join(f"(?P<{name}>{pattern})" for name, pattern in _TERM_PATTERNS.items())
_TERM_LABEL = re.compile(rf"(?i)\b(?:{_TERM})s?\b")
_TERM_IN_TEXT = re.compile(
    rf"(?i)\b(?:{_TERM})s?(?: rate)?(?: (?:of|at|is))?[ :=@$£€]+(?-i:[A-Z]{{3}} ?)?(?!\d{{4}} ?[-–/] ?\d)\d"
    r"|\d%? (?:\w+ )?(?:reinst|inflation|trend\b)"
)
_TERM_VALUE = re.compile(
    r"(?i)(?:[A-Z]{3} ?|\W{0,2})\d|(?:none|nil|no|one|two|three|four|five|unlimited|yes)\b(?! (?!free|paid|re)[a-z]{4})"
)
_NEUTRAL_VALUES = {"reinstatements": "unlimited", "share": r"100(\.0*)? ?%|1"}
_NO_EFFECT = r"0([.,]0*)? ?%?|none|nil|no|unlimited"
_METADATA_LABEL = re.compile(
    r"(?i)\b(?:notes?|source|year|date[ds]?|as (?:at|of)|period|inception|expiry|no|number|id|ref\w*|version|page"
    r"|prepared|printed|updated|tel|phone|units?|currency|premium|e?g?npi|epi|exposure|total|sum|count|n|rows|claims"
    r"|losses|mean|average|median|min(?:imum)?|max(?:imum)?|largest|smallest|sd|st\w* ?dev\w*|variance|cv)\b"
)
_ALREADY_APPLIED = re.compile(r"(?i)^notes?\b|\b(?:trended|indexed|adjusted|revalued|includ\w+|already|after)\b")
_AMOUNT = re.compile(r"(?i)(?!(?:19|20)\d\d$)(?:[A-Z]{3} |\W{0,2})\d[\d.,' ]*(?:%|k|m|bn)?")
LAYER_VALUE = re.compile(r"(?i)(?:\W{0,2}\d[\d.,kmbn ]*|unlimited ?)(?:x/?s?|excess of) ?\W{0,2}[\d.,kmbn]+")
_MAX_LABEL_LENGTH = 60


@dataclass(frozen=True)
class LabelledCell:
    row: int
    column: int
    label: str
    value: str
    """Empty where the label and its value share one cell."""


def is_contract_term(label: str, value: str) -> bool:
    return len(label) <= _MAX_LABEL_LENGTH and bool(_TERM_LABEL.search(label) and _TERM_VALUE.match(value))


def find_labelled_cells(grid: Grid, cells: Mapping[tuple[int, int], str]) -> Iterator[LabelledCell]:
    """Pair each text in `cells`, keyed by (row, column), with the value to its right or else below it."""
    value_keys: set[tuple[int, int] | None] = set()
    for (row, column), text in sorted(cells.items()):
        if {(row, column - 1), (row - 1, column)} & value_keys and LAYER_VALUE.fullmatch(
            text
        ):  # the next layer of a tower
            value_keys.add((row, column))
        if (row, column) not in value_keys and is_text(grid.get_cell(row, column)) and not _AMOUNT.fullmatch(text):
            neighbours = [(row, column + 1) if (row, column + 1) in cells else (row, column + 2)]
            # A value with a label to its left belongs to that label.
            if not is_text(left := cells.get((row + 1, column - 1))) or _TERM_VALUE.match(left or ""):
                neighbours.append((row + 1, column))
            key = next((neighbour for neighbour in neighbours if _TERM_VALUE.match(cells.get(neighbour, ""))), None)
            value_keys.add(key)
            value = cells[key] if key else ""
            label, _, inline_value = text.partition(":")
            if not value and _TERM_VALUE.match(inline_value.strip()):
                text, value = label, inline_value.strip()
            yield LabelledCell(row, column, text, value)


def check_terms_are_applied(
    grid: Grid, cells: Sequence[LabelledCell], applied_fields: Collection[str], is_pricing: bool, last_data_row: int
) -> None:
    """Reject the first of `cells` that states a term.

    No vocabulary covers every contract, so when `is_pricing`, any labelled amount up to `last_data_row` is a
    term unless it is metadata. Labelled amounts below that row are summaries.
    """
    for cell in cells:
        if _ALREADY_APPLIED.search(cell.label):
            continue
        if is_contract_term(cell.label, cell.value) and (match := _TERM_LABEL.search(cell.label)):
            is_term = not re.fullmatch(_NEUTRAL_VALUES.get(match.lastgroup or "", _NO_EFFECT), cell.value, re.I)
        elif match := _TERM_IN_TEXT.search(f"{cell.label} {cell.value}"):
            is_term = match.lastgroup not in applied_fields
        elif "layer" in cell.label.casefold() and re.search(r"(?i)\d\w* ?(?:xs|excess)", f"{cell.label} {cell.value}"):
            is_term = not is_pricing or bool(cell.value)
        else:
            is_amount = cell.row <= last_data_row and bool(_AMOUNT.fullmatch(cell.value))
            is_term = is_pricing and is_amount and not _METADATA_LABEL.search(cell.label)
        if is_term:
            statement = quote_text(cell.label) + (f" is {cell.value}, which" if cell.value else " states a term that")
            raise AkaikeError(
                f"{statement} would not be applied to the results",
                "Deductible, Threshold, Limit and Layer are applied above or beside the claims, each with one value. "
                "Trend, aggregate terms and reinstatements are applied only in a price, as by akaike price. "
                'To get results without this term, start its cell with "Note:"',
            ).add_location(grid.format_cell_location([cell.row], cell.column))
