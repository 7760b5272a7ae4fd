"""Splits text into fields."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import batched, compress, zip_longest

from akaike.datasets.observations import MAX_OBSERVATIONS
from akaike.errors import AkaikeError
from akaike.parsing.cells import Cell, is_number
from akaike.parsing.grid import MAX_CELLS, MAX_TEXT_FIELDS, Grid, check_cell_count
from akaike.parsing.numbers import DecimalMark

SEPARATORS = "\t;,|"
SAMPLE_LENGTH = 200_000
"""The number of characters from which the format is detected."""
_HORIZONTAL_RULE = r"(?=.*[-=_─━]{3})[-=_+|:─━│┼ \t]*"
_DECORATION_LINE = re.compile(rf"\n(?=[-=_+|:─━│┼ \t`s])(?:```.*|sep=.|{_HORIZONTAL_RULE})$", re.MULTILINE)
_ANSI_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_BLANK_LINE = re.compile(r'\n[ \t\r,;|"]*$', re.MULTILINE)
_MAX_HEADER_LINES = 60
_BATCH_ROW_COUNT = 500
"""Rows transposed at once: few enough to be freed before a garbage collection traverses them."""
DECIMAL_MARKS: dict[str, DecimalMark] = {",": "point", ";": "comma"}
_QUOTED_FIELD = r'(?<![^\n\t ,;|])"[^"]*(?:""[^"]*)*"'
_INTERVAL_END = r" *[-+]?(?:[\d.]+(?:[eE][-+]?\d+)?|[iI]nf) *"
_INTERVAL = rf"(?<![^\n\t ,;|])[(\[]{_INTERVAL_END},{_INTERVAL_END}[)\]](?![^\n\t ,;|])"
ATOMIC_FIELD = re.compile(f"{_QUOTED_FIELD}|({_INTERVAL})")
"""A field whose commas, semicolons and spaces do not separate: quoted, or an interval such as (40, 80]."""


def strip_decoration(text: str) -> str:
    """Check the size limits, and remove horizontal rules, code fences and ANSI colours. Line numbers are preserved."""
    _check_row_count(text)
    check_field_count(text, MAX_TEXT_FIELDS)
    text = _ANSI_COLOUR.sub("", text.replace("\r\n", "\n").replace("\r", "\n").replace("\x00", ""))
    return _DECORATION_LINE.sub("\n", f"\n{text}")[1:]


def _check_row_count(text: str) -> None:
    """Count the lines below the header that are not blank, without splitting them."""
    line_count = 1 + text.count("\n" if "\n" in text else "\r")
    if line_count <= MAX_OBSERVATIONS:
        return
    head = text[:SAMPLE_LENGTH].splitlines(keepends=True)[:_MAX_HEADER_LINES]
    has_number = [any(map(is_number, re.split(r'[\s;,|"]', line))) for line in head]
    header_end = max(
        (index + 1 for index, line in enumerate(head) if line.strip() and not has_number[index]), default=0
    )
    blank_lines = _BLANK_LINE.finditer(text, max(0, len("".join(head[:header_end])) - 1))
    if (row_count := line_count - header_end - sum(1 for _ in blank_lines)) > MAX_OBSERVATIONS:
        cause = f"there are {row_count:,} rows, and the limit is {MAX_OBSERVATIONS:,}"
        raise AkaikeError(cause, "Split the file by segment, or use a sample")


def check_field_count(text: str, limit: int = MAX_CELLS) -> None:
    """Count fields by their separators, without splitting them. Runs of separators are empty fields."""
    if len(text) > 2 * limit:
        separator = max((*SEPARATORS, " "), key=text[:SAMPLE_LENGTH].count)
        while separator * 2 in text:
            text = text.replace(separator * 2, separator)
        terminator_count = text.count(separator) + text.count("\n")
        empty_count = text.count(f"{separator}\n") + text.count(f"\n{separator}") + text.count("\n\n")
        check_cell_count(terminator_count - empty_count, limit)


def has_unquoted_intervals(text: str) -> bool:
    sample = text[:SAMPLE_LENGTH]
    return ("(" in sample or "[" in sample or "]" in sample) and any(ATOMIC_FIELD.findall(sample))


def split_rows(text: str, separator: str) -> Iterator[list[str]]:
    """Yield the stripped fields of each row. Quoted text, an interval and a random effect are one field each."""
    if separator in ", " and has_unquoted_intervals(text):
        text = ATOMIC_FIELD.sub(lambda match: f'"{match[1]}"' if match[1] else match[0], text)
    if separator == " ":
        text = "\n".join(line.strip() for line in text.split("\n"))
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    first_line = 1
    try:
        for row in reader:
            # An unclosed quotation mark would make one field of all the rows below it.
            if reader.line_num > first_line and any(re.search(rf"\n.*[{separator}]\s*-?\d", field) for field in row):
                raise csv.Error
            fields = list(map(str.strip, row))
            yield _join_random_effects(fields) if separator == "|" else fields
            first_line = reader.line_num + 1
    except csv.Error:
        raise AkaikeError(
            "a quotation mark is opened and not closed", "Close it or remove it, or save the table again as CSV"
        ).add_location(f"row {first_line}") from None


def _join_random_effects(fields: list[str]) -> list[str]:
    """Undo the split of a term such as (1 | site) at its bar."""
    joined: list[str] = []
    for field in fields:
        if joined and joined[-1].count("(") > joined[-1].count(")") and field.count(")") > field.count("("):
            joined[-1] = f"{joined[-1].removesuffix('\\').rstrip()} | {field}"
        else:
            joined.append(field)
    return joined


def build_delimited_grid(rows: Iterable[Sequence[str]], separator: str) -> Grid:
    """Transpose `rows` into columns. Spreadsheets choose the separator by the decimal mark, so it implies that mark."""
    columns: dict[int, dict[int, Cell]] = defaultdict(dict)
    for batch_index, batch in enumerate(batched(rows, _BATCH_ROW_COUNT, strict=False)):
        row_indices = list(range(batch_index * _BATCH_ROW_COUNT, batch_index * _BATCH_ROW_COUNT + len(batch)))
        for column, fields in enumerate(zip_longest(*batch)):
            columns[column].update(compress(zip(row_indices, fields, strict=True), fields))
    filled_columns = {column: cells for column, cells in columns.items() if cells}
    return Grid(filled_columns, decimal_hint=DECIMAL_MARKS.get(separator))


def build_extra_field_error(row: int) -> AkaikeError:
    return AkaikeError(
        "this row has more fields than there are headings, so a comma has probably split a number or a name",
        "Put quotation marks around any value that contains a comma, or give every column a heading",
    ).add_location(f"row {row + 1}")
