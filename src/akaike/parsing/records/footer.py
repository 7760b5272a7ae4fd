"""Detects footer rows with arbitrary labels, such as IBNR or a percentile, from the identifier columns."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from datetime import date

from akaike.errors import AkaikeError
from akaike.parsing.cells import format_cell, is_text
from akaike.parsing.grid import Grid
from akaike.parsing.records.amounts import parse_band

MAX_FOOTER_ROWS = 20
_SAMPLE_ROWS = 200
_YEAR = re.compile(r"(?:19|20)\d\d")
_IDENTIFIER = re.compile(r"\S*\d{4}\S*|\d+[-/ .]?(?!st|nd|rd|th)[^\W\d]{1,2}")


def find_footer_start(
    grid: Grid, rows: Sequence[int], summary_indices: Collection[int], data_columns: Collection[int]
) -> int:
    """Return the index in `rows` at which the footer starts. `summary_indices` have a known summary label."""
    for column in grid.columns.keys() - data_columns:
        if column > max(data_columns):  # text on the right may be a comment on the last record
            continue
        texts = list(map(format_cell, grid.get_cells(rows[-_SAMPLE_ROWS:], column)))
        pattern_counts, text_counts = Counter(map(_get_character_pattern, texts)), Counter(texts)
        modal_pattern, modal_count = pattern_counts.most_common(1)[0]
        is_numbered = "9" in modal_pattern and 2 * modal_count > len(texts)
        body_patterns = set(map(_get_character_pattern, texts[: max(len(texts) - MAX_FOOTER_ROWS, len(texts) // 2)]))
        footer_length = 0
        for text in reversed(texts):
            is_identifier = is_numbered and (
                (_get_character_pattern(text).startswith(modal_pattern) and modal_pattern != "9")
                or ("9" in _get_character_pattern(text) and _get_character_pattern(text) in body_patterns)
                or _IDENTIFIER.fullmatch(text)
                or parse_band(text)
            )
            if not is_text(text or None) or text_counts[text] > 1 or is_identifier:
                break
            footer_length += 1
        if not 0 < footer_length <= min(MAX_FOOTER_ROWS, len(rows) / 2):
            continue
        footer_indices = range(len(rows) - footer_length, len(rows))
        follows_gap = rows[footer_indices[0]] > rows[footer_indices[0] - 1] + 1
        start = (
            footer_indices[0]
            if follows_gap and is_numbered
            else min((index for index in footer_indices if index in summary_indices), default=footer_indices.stop)
        )
        is_complete = len(data_columns) > 1 and all(
            grid.get_cell(rows[footer_indices[0]], index) is not None for index in data_columns
        )
        if (
            is_numbered
            and start > footer_indices[0]
            and not is_complete
            and not is_record(grid, rows, rows[footer_indices[0]], data_columns)
        ):
            raise AkaikeError(
                "this row is labelled unlike the numbered rows above it, so it may be a summary",
                "Delete the row if it is one, or number it like the others",
                indices=range(footer_indices[0], start),
            )
        if start < len(rows):
            return start
    return len(rows)


def is_record(grid: Grid, rows: Sequence[int], row: int, data_columns: Collection[int]) -> bool:
    """Whether `row` has a date, a category or an identifier like those of the first observations in `rows`."""
    for column in grid.columns:
        cell, sample = grid.get_cell(row, column), grid.get_cells(rows[: min(_SAMPLE_ROWS, len(rows) // 2)], column)
        if not cell or 2 * sample.count(None) > len(sample):
            continue
        if is_text(cell):
            pattern = _get_character_pattern(format_cell(cell))
            if cell in sample or ("9" in pattern and pattern in map(_get_character_pattern, map(format_cell, sample))):
                return True
        elif column not in data_columns and (isinstance(cell, date) or _YEAR.fullmatch(format_cell(cell))):
            return True
    return False


def _get_character_pattern(text: str) -> str:
    """Replace each run of digits by 9 and each run of letters by a: "CL-204" becomes "a-9"."""
    return re.sub(r"[^\W\d]+", "a", re.sub(r"\d+", "9", text))
