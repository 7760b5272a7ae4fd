"""Finds the tables in console output. One reader serves R, Stata, SAS and the rest."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile

from akaike.errors import AkaikeError
from akaike.parsing.cells import is_number, is_text, is_value
from akaike.parsing.options import ReadOptions
from akaike.parsing.scores.body import is_note
from akaike.parsing.text.aligned import Token, join_heading_tokens, split_aligned_columns, tokenize_line

_COMMENT_MARK = re.compile(r"^\s*#+>?(?= |$)")
_BAR_OUTSIDE_BRACKETS = re.compile(r"[|│](?![^()]*\))")  # inside, it is part of a name, as in (1 | site)
_CONFIDENCE_SET_HEADING = re.compile(r"\bw-[AB]IC")
_LEGEND = re.compile(r"\s*([^\s:,]+)(?:, ?[^\s:,]+)*\s*[:=]\s+[^\W\d]")
_BEST_MARK = re.compile(r"(?<=\d) +\*{1,3}(?=\s|$)")
_TIBBLE_TYPES = re.compile(r"\s*\*?(\s*<\w+>)+\s*")
_REMARK = re.compile(r"(?i)(signif\. codes|0 \S\*{3}\S 0|notes?:|a tibble|> )|.*\b(n|c-?hat) ?[=:] ?[\d.,]+\W*$")


@dataclass(frozen=True)
class _ConsoleLine:
    number: int
    text: str
    tokens: list[Token]
    value_count: int

    @property
    def is_data_row(self) -> bool:
        text = self.text.strip()
        if not self.value_count or _REMARK.match(text):
            return False
        return is_value(self.tokens[-1].text) or not is_note(text)


def parse_console_rows(text: str, options: ReadOptions) -> list[list[str]]:
    """Return one row of cells per line. A line outside any table is a single cell."""
    lines = [_parse_line(number, line) for number, line in enumerate(text.split("\n"))]
    rows = [[line.text] for line in lines]
    previous_block: list[int] = []
    for start, end in pairwise([*_find_header_lines(lines, options), len(lines)]):
        block = _split_block(lines[start], lines[start + 1 : end], options)
        for number, cells in block.items():
            rows[number] = cells
        if block and start and (upper_headings := _parse_upper_headings(lines[start - 1], lines[start], block[start])):
            rows[start - 1] = upper_headings
        if not _merge_wrapped_block(rows, previous_block, list(block)):
            previous_block = list(block)
    return rows


def _parse_line(number: int, text: str) -> _ConsoleLine:
    """Tokenize `text`. Comment marks, bars and stars become spaces, which preserves the alignment."""
    text = text.expandtabs()
    for mark in (_COMMENT_MARK, _BAR_OUTSIDE_BRACKETS, _BEST_MARK):
        text = mark.sub(lambda match: " " * len(match[0]), text)
    text = "" if _TIBBLE_TYPES.fullmatch(text) else text.rstrip()
    tokens = tokenize_line(text)
    return _ConsoleLine(number, text, tokens, sum(is_value(token.text or None) for token in tokens))


def _find_header_lines(lines: Sequence[_ConsoleLine], options: ReadOptions) -> Iterator[int]:
    """Yield the index of each text line that directly precedes a data row."""

    def has_numbers(line: _ConsoleLine) -> bool:  # the 2 of "-2 Log Likelihood" is no number
        return line.value_count > 2 or (
            line.value_count > 0 and any(is_number(token.text) for token in join_heading_tokens(line.tokens, options))
        )

    nonblank_lines = [line for line in lines if line.tokens]
    last_header = None
    for before, line, after in zip([None, *nonblank_lines], nonblank_lines, nonblank_lines[1:], strict=False):
        if has_numbers(line) or not after.is_data_row or (after.value_count <= 2 and _is_header(after, options)):
            continue
        if not re.search(r"[^\W\d_]", line.text):  # such as t statistics in brackets
            continue
        starts_block = before is None or before.number < line.number - 1 or not is_value(before.tokens[-1].text)
        is_indented_past_names = line.tokens[0].start > after.tokens[0].end
        has_columns = len(line.tokens) >= max(after.value_count, 2) and 2 * line.value_count < len(line.tokens)
        is_failed_first_row = before is not None and before is last_header and _is_header(before, options)
        if (
            _is_header(line, options)
            or is_indented_past_names
            or (starts_block and has_columns and not is_failed_first_row)
        ):
            last_header = line
            yield line.number


def _is_header(line: _ConsoleLine, options: ReadOptions) -> bool:
    texts = [token.text for token in join_heading_tokens(line.tokens, options)]
    return not any(map(is_number, texts)) and any(map(options.is_fit_heading, texts))


def _split_block(
    header: _ConsoleLine, following_lines: Sequence[_ConsoleLine], options: ReadOptions
) -> dict[int, list[str]]:
    """Return cells by line index; empty for a block that is not a score table and cannot be split."""
    headings = {token.text for token in header.tokens}

    def precedes_legend(line: _ConsoleLine) -> bool:
        return not ((legend := _LEGEND.match(line.text)) and legend[1] in headings and line.value_count < 2)

    first_row = next((index for index, line in enumerate(following_lines) if line.is_data_row), None)
    if first_row is None:
        return {}
    body = [
        following_lines[first_row],
        *(line for line in takewhile(precedes_legend, following_lines[first_row + 1 :]) if line.is_data_row),
    ]
    if _CONFIDENCE_SET_HEADING.search(header.text):  # IQ-TREE puts + or - before each weight
        body = [_parse_line(line.number, re.sub(r"(?<=\d) [-+] ", "   ", line.text)) for line in body]
    median_value_count = sorted(line.value_count for line in body)[len(body) // 2]
    for candidate_lines in (
        body,
        [line for line in body if 2 * line.value_count > median_value_count or line.value_count > 3],
    ):
        if cells := split_aligned_columns(header.tokens, [line.tokens for line in candidate_lines], options):
            return dict(zip((line.number for line in (header, *candidate_lines)), cells, strict=True))
    if _is_header(header, options) and not is_note(header.text.strip()):
        raise AkaikeError(
            "the values do not line up under these headings", "Paste the table with its spacing, or save it as CSV"
        ).add_location(f"row {header.number + 1}")
    return {}


def _parse_upper_headings(upper: _ConsoleLine, header: _ConsoleLine, cells: Sequence[str]) -> list[str] | None:
    """Return the first line of two-line headings, each token assigned to the heading that it overlaps most."""
    if not upper.tokens or upper.tokens[0].start <= header.tokens[0].end or upper.value_count > 1:
        return None
    columns = [index for index, cell in enumerate(cells) for _ in tokenize_line(cell)]
    if len(columns) != len(header.tokens) or not any(is_text(token.text) for token in upper.tokens):
        return None
    texts = [""] * len(cells)
    for token in upper.tokens:
        overlaps = [min(token.end, other.end) - max(token.start, other.start) for other in header.tokens]
        index = columns[overlaps.index(max(overlaps))]
        texts[index] = f"{texts[index]} {token.text}".strip()
    return texts


def _merge_wrapped_block(rows: list[list[str]], first_block: Sequence[int], next_block: Sequence[int]) -> bool:
    """Append `next_block` to `first_block` if R wrapped one wide table, and return whether it did."""
    if not first_block or [rows[index][0] for index in first_block] != [rows[index][0] for index in next_block]:
        return False
    if rows[first_block[0]][0] or set(rows[first_block[0]][1:]) & set(rows[next_block[0]][1:]):
        return False
    for index, continued in zip(first_block, next_block, strict=True):
        rows[index], rows[continued] = rows[index] + rows[continued][1:], []
    return True
