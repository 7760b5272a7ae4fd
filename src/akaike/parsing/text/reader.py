"""Detects whether text is delimited, space-aligned or a series of printouts, and parses it as a grid."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from akaike.errors import AkaikeError
from akaike.parsing.cells import is_number, is_value
from akaike.parsing.claims_headings import classify_heading
from akaike.parsing.grid import Grid
from akaike.parsing.options import ReadOptions
from akaike.parsing.records.reader import MAX_HEADER_ROWS
from akaike.parsing.reshaped_grid import ReshapedGrid
from akaike.parsing.score_headings import ScoreRole
from akaike.parsing.scores.layout import ScoreTableLayout, find_score_tables
from akaike.parsing.text.console import parse_console_rows
from akaike.parsing.text.delimited import (
    SAMPLE_LENGTH,
    SEPARATORS,
    build_delimited_grid,
    build_extra_field_error,
    check_field_count,
    split_rows,
    strip_decoration,
)
from akaike.parsing.text.printouts import build_printout_rows, has_printouts, parse_printouts
from akaike.parsing.text.records import parse_record_text

_LATEX = re.compile(r"\\(?:begin|end|label|cline|cmidrule)\b.*|\\[A-Za-z]+|\\\\(?:\[.*\])?|[\\${}]")
_OUTPUT_PREFIX = re.compile(r"^ *(?:##?>|##(?= |\t|$)) ?", re.MULTILINE)
_COMMENT_BLOCK = re.compile(r"(?:^ *#.*(?:\n|\Z)){2,}", re.MULTILINE)
_COMMENT_PREFIX = re.compile(r"^ *#'?", re.MULTILINE)
_BOX_RULE = re.compile(r"^[ \u2500-\u257f]+$", re.MULTILINE)
_MAX_HEADER_GAP = 4
_MAX_TITLE_ROWS = 6
_MARKDOWN_RULE = re.compile(r"^ *\|?( ?:?-+:? ?\|)+( ?:?-+:?)? *$", re.MULTILINE)


def parse_text_grid(text: str, options: ReadOptions) -> Grid:
    text = strip_decoration(text)
    if options.is_raw_data or (options.fitting and options.fitting.kind):
        return parse_record_text(text)
    check_field_count(text)
    text = _strip_markup(_strip_output_prefixes(text))
    if has_printouts(text[:SAMPLE_LENGTH]) and (grid := _build_printout_grid(text, options)):
        return grid
    separator_scores = {
        separator: _score_separator(separator, text[:SAMPLE_LENGTH], options) for separator in SEPARATORS
    }
    separator = max(separator_scores, key=separator_scores.__getitem__)
    has_values, row_count = separator_scores[separator]
    if not row_count:
        return (
            parse_record_text(text)
            if _has_claims_data(text[:SAMPLE_LENGTH], options)
            else _parse_console_grid(text, options)
        )
    if not has_values and _find_console_tables(text[:SAMPLE_LENGTH], options):  # the separator is a legend's
        return _parse_console_grid(text, options)
    rows = list(split_rows(text, separator))
    headers = [index for index, row in enumerate(rows) if _is_header(row, options)]
    for start, end in pairwise([*headers, len(rows)]):
        _align_header(rows, start, end, separator, options)
    return build_delimited_grid(rows, separator)


def _strip_output_prefixes(text: str) -> str:
    """Remove the "#>" of reprex, the "##" of knitr, and the "#" of consecutive commented lines."""
    if "#" not in text:
        return text
    stripped = _OUTPUT_PREFIX.sub("", text)
    stripped = _COMMENT_BLOCK.sub(
        lambda block: _COMMENT_PREFIX.sub("", block[0]) if re.search(r"(?m)^ *#'?\s", block[0]) else block[0], stripped
    )
    return strip_decoration(stripped)


def _build_printout_grid(text: str, options: ReadOptions) -> Grid | None:
    """Return the tables that lie between the printouts, and below them a table of the printouts themselves."""
    printouts = parse_printouts(text)
    if not printouts:
        return None
    lines = text.split("\n")
    for printout in printouts:
        last_row = printout.statistics.get("BIC", printout.statistics["AIC"])[1]
        lines[printout.rows.start : last_row + 1] = [""] * (last_row + 1 - printout.rows.start)
    remainder = "\n".join(lines)
    has_delimited_table = any(
        _score_separator(separator, remainder[:SAMPLE_LENGTH], options)[0] for separator in SEPARATORS
    )
    tables = _find_console_tables(re.sub(r"(?m)^\W*2 Log L\b.*", "", remainder), options)
    if len(printouts) == 1 and (tables or has_delimited_table):
        return None
    cells = (
        (row, column.index, table.grid.get_cell(row, column.index))
        for table in tables
        if not table.grid.is_transposed
        for row in range(table.header.row - _MAX_TITLE_ROWS, table.body.last_row + 1)
        for column in table.header.columns
    )
    return ReshapedGrid.from_cells(cells).append_rows(len(lines) + 1, build_printout_rows(printouts))


def _find_console_tables(text: str, options: ReadOptions) -> list[ScoreTableLayout]:
    """Return the space-aligned tables that have several models and an unambiguous score or log-likelihood."""
    try:
        tables = find_score_tables(_parse_console_grid(text, options), options)
    except AkaikeError:
        return []
    return [
        table
        for table in tables
        if len(table.body.model_rows) > 1 and any(column.spec.is_table_marker for column in table.header.columns)
    ]


def _strip_markup(text: str) -> str:
    """Remove the table markup of LaTeX, Markdown or box-drawing characters."""
    if re.search("[│┃║]", text[:SAMPLE_LENGTH]):
        return re.sub("[┃║┆]", "│", _BOX_RULE.sub("", text))
    if "\\begin{tabular" in text[:SAMPLE_LENGTH]:
        return _LATEX.sub("", re.sub(r"\\Delta\b", "Δ", text)).replace("&", "\t")
    return _MARKDOWN_RULE.sub("", text) if "|" in text[:SAMPLE_LENGTH] else text


def _has_claims_data(sample: str, options: ReadOptions) -> bool:
    cells = re.split(r"[\n\t;,|]|  +", "\n".join(sample.split("\n")[:MAX_HEADER_ROWS]))
    if not options.fitting or not (options.columns or any(classify_heading(cell.strip(' "')) for cell in cells)):
        return False
    return not any(find_score_tables(_parse_console_grid(sample, options), options))


def _parse_console_grid(text: str, options: ReadOptions) -> Grid:
    has_fit_heading = any(map(options.may_be_fit_heading, set(re.findall(r"[^\W\d]\S*", text))))
    return replace(Grid.from_rows(parse_console_rows(text, options) if has_fit_heading else []), decimal_hint="point")


def _has_values(row: Sequence[str]) -> bool:
    return any(map(is_value, filter(None, reversed(row))))


def _is_header(row: Sequence[str], options: ReadOptions) -> bool:
    return len(row) > 1 and not _has_values(row) and any(map(options.is_fit_heading, row, range(len(row)), strict=True))


def _score_separator(separator: str, sample: str, options: ReadOptions) -> tuple[bool, int]:
    """Return whether `separator` yields a known heading with values, and a row count that is 0 without a heading."""
    lines = [[cell.strip(' "') for cell in line.split(separator)] for line in sample.split("\n") if line.strip()]
    rows = [row for row in lines if len(row) > 1]
    value_rows = [row for row in rows if _has_values(row)]
    headers = [index for index, row in enumerate(lines) if _is_header(row, options)]
    texts = {cell for row in value_rows for cell in row}
    specs = {text: options.classify_heading(text) for text in filter(options.may_be_fit_heading, texts)}
    labels = {text for text, spec in specs.items() if spec and spec.is_table_marker}
    has_values = any(
        len(row) > 1 and _has_values(row) for index in headers for row in lines[index + 1 : index + _MAX_HEADER_GAP]
    ) or any(label in labels and is_value(value) for row in value_rows for label, value in pairwise(filter(None, row)))
    has_heading = headers or labels or any(options.is_fit_heading(cell) for row in value_rows for cell in row[:2])
    # Commas also occur in titles, so without values they must at least give rows of equal length.
    is_plausible = separator != "," or bool(value_rows) or (len(rows) > 1 and len(set(map(len, rows))) == 1)
    return has_values, len(value_rows) + 1 if has_heading and is_plausible else 0


def _align_header(rows: list[list[str]], start: int, end: int, separator: str, options: ReadOptions) -> None:
    """Insert the heading that R omits for row names. Any other extra number means that a comma split a value."""
    header = rows[start]
    overlong_rows = [index for index in range(start + 1, end) if any(map(is_number, rows[index][len(header) :]))]
    if not overlong_rows:
        return
    if _has_row_names(header, [row for row in rows[start + 1 : end] if _has_values(row)], separator, options):
        header.insert(0, "")
    elif separator == ",":
        raise build_extra_field_error(overlong_rows[0])


def _has_row_names(header: Sequence[str], body: Sequence[Sequence[str]], separator: str, options: ReadOptions) -> bool:
    if not header[0] or any(len(row) != len(header) + 1 for row in body):
        return False
    is_numbered = all(row[0].isdigit() for row in body)
    spec = options.classify_heading(header[0])
    if spec and spec.role in (ScoreRole.NAME, ScoreRole.GROUP):
        return is_numbered and not any(is_number(row[1]) for row in body)
    return is_numbered or spec is not None or header[0].startswith("(") or separator != ","
