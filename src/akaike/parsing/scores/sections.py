"""Distinguishes section titles from failed fits: both are rows with only a name."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from akaike.parsing.cells import guess_number
from akaike.parsing.score_headings import FIT_ROLES
from akaike.parsing.scores.layout import ScoreTableLayout

_MIN_SECTION_SEPARATION = 50


def find_section_titles(table: ScoreTableLayout, names: Sequence[str]) -> dict[int, str]:
    """Return the titles by row index. `names` are those of the models that have values."""
    body, known = table.body, set(names)
    labels = {row: table.format_row(row) for row in body.label_rows}
    # A name that another section has fitted is a model. Of the others, the last before the models is their title.
    titles = {row: text for row, text in labels.items() if text not in known}
    titles = {row: text for row, text in titles.items() if row + 1 not in titles or row in body.rows_after_gap}
    if not titles or len(known) < len(names):
        return titles
    detached = {row: text for row, text in titles.items() if row in body.rows_after_gap and row > body.model_rows[0]}
    precedes_models = min(titles) < body.model_rows[0]
    return titles if precedes_models and (detached or _has_separated_ranges(table, sorted(titles))) else detached


def _has_separated_ranges(table: ScoreTableLayout, titles: Sequence[int]) -> bool:
    """Return whether the value ranges of two sections are far apart, which indicates different data."""
    column = next(column for column in table.header.columns if column.role in FIT_ROLES)
    values_by_section: dict[int, list[float]] = defaultdict(list)
    for row in table.body.model_rows:
        if (number := guess_number(table.grid.get_cell(row, column.index))) is not None:
            values_by_section[bisect_right(titles, row)].append(number)
    spans = sorted((min(values), max(values)) for values in values_by_section.values())
    return any(after[0] - before[1] > _MIN_SECTION_SEPARATION for before, after in pairwise(spans))
