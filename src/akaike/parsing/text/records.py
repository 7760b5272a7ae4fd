"""Parses text with one observation per line, and arbitrary headings, as a grid."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, islice

from akaike.errors import AkaikeError
from akaike.parsing.cells import is_number
from akaike.parsing.claims.settings import parse_settings
from akaike.parsing.grid import Grid
from akaike.parsing.records.amounts import is_amount_or_band
from akaike.parsing.text.bulk import MIN_BULK_LENGTH, split_bulk_text
from akaike.parsing.text.delimited import (
    ATOMIC_FIELD,
    DECIMAL_MARKS,
    SAMPLE_LENGTH,
    build_delimited_grid,
    build_extra_field_error,
    check_field_count,
    split_rows,
)

_SAMPLE_LINE_COUNT = 200
_HEAD_ROW_COUNT = 500
_NO_SEPARATOR = "\x1f"


def parse_record_text(text: str) -> Grid:
    sample = "\n".join([line for line in text[:SAMPLE_LENGTH].split("\n") if line.strip()][:_SAMPLE_LINE_COUNT])
    separator = _detect_separator(sample)
    head = list(islice(split_rows(_select_leading_lines(text), separator), _HEAD_ROW_COUNT))
    first_data_row, header_width = _align_header(head, separator)
    if columns := split_bulk_text(text, separator, head):
        grid = Grid(columns, decimal_hint=DECIMAL_MARKS.get(separator))
    else:
        check_field_count(text)
        grid = build_delimited_grid(chain(head, islice(split_rows(text, separator), len(head), None)), separator)
    for column, cells in grid.columns.items():
        if column >= header_width and separator in ", ":
            for row, cell in cells.items():
                if row >= first_data_row and is_number(cell):
                    raise build_extra_field_error(row)
    # A single column is comma-separated too if "4,468" had to be quoted.
    if separator == _NO_SEPARATOR and re.search(r'"[^"\n]*\d,\d{3}"', sample):
        return replace(grid, decimal_hint="point")
    return grid


def _select_leading_lines(text: str) -> str:
    """Return whole lines that hold at least the head rows, so that a large text is not copied."""
    end = text.find("\n", MIN_BULK_LENGTH)
    return text[: end + 1] if text.count("\n", 0, max(end, 0)) > 2 * _HEAD_ROW_COUNT else text


def _detect_separator(sample: str) -> str:
    lines = ATOMIC_FIELD.sub(_mask_separators, sample).split("\n")
    value_rows = [index for index, line in enumerate(lines) if is_amount_or_band(line.strip(' "'))]
    for separator in "\t;|":
        if 2 * sum(separator in line for line in lines) > len(lines) and not _is_field_content(separator, lines):
            return separator
    # A comma may be a decimal or a thousands mark, so the line above the values determines whether it separates.
    heading = lines[value_rows[0] - 1] if value_rows and value_rows[0] else ""
    if value_rows and 2 * len(value_rows) >= len(lines) - 1 and "," not in heading:
        if not heading and all("," in line and '"' not in line for line in lines):
            raise AkaikeError(
                "there are no headings, so the commas could separate columns or be part of the numbers",
                "Add a first line with a heading for each column",
            )
        return _NO_SEPARATOR
    if 2 * sum("," in line for line in lines) > len(lines) or "," in heading:
        return ","
    counts = {len(line.split()) for line in lines[len(lines) // 2 : -1] or lines}
    return " " if len(counts) == 1 and counts != {1} else _NO_SEPARATOR


def _mask_separators(field: re.Match[str]) -> str:
    """Replace a field by one of the same kind, numeric or text, that contains no separator."""
    return '"0"' if is_amount_or_band(field[0].strip('"')) else '"text"'


def _is_field_content(character: str, lines: Sequence[str]) -> bool:
    """Whether `character` is inside the unquoted fields of comma-separated `lines`: the header has only commas."""
    first = next(index for index, line in enumerate(lines) if character in line)
    comma_counts = [line.count(",") for line in lines[max(first - 1, 0) :]]
    has_number = any(map(is_number, lines[first].split(",")))
    return (
        first > 0
        and has_number
        and comma_counts[0] > 0
        and comma_counts.count(comma_counts[0]) > 0.9 * len(comma_counts)
    )


def _align_header(rows: list[list[str]], separator: str) -> tuple[int, float]:
    """Return the first data row and the header width, after inserting the heading that R omits for row names."""
    value_rows = (index for index, row in enumerate(rows) if len(row) > 1 and any(map(is_number, row)))
    first_data_row = next((index for index in value_rows if not parse_settings(list(filter(None, rows[index])))), 0)
    header = next((row for row in reversed(rows[:first_data_row]) if any(row)), None)
    if header is None:
        return first_data_row, math.inf
    row_names = [row[0] if len(row) == len(header) + 1 and row[-1] else "" for row in rows[first_data_row:] if any(row)]
    is_sequence = row_names == [str(index + 1) for index in range(len(row_names))]
    if is_sequence or (separator != "," and all(map(str.isdigit, row_names)) and len(set(row_names)) == len(row_names)):
        header.insert(0, "")
    return first_data_row, len(header)
