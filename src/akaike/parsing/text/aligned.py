"""Splits space-aligned lines into cells, where names and headings may also contain spaces."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from akaike.parsing.cells import is_number, is_value
from akaike.parsing.options import ReadOptions
from akaike.parsing.score_headings import NUMERIC_ROLES, ScoreRole

_TOKEN = re.compile(
    r'(?<!\S)(?:[^\s~"]*\()?~\S+(?: [-+*] (?!NA\b)[^\W\d]\S*)*'  # RMark's ~time + sex and p(~time + sex)
    r'|"[^"]*"|\d+ vs \d+(?!\S)|(?<!\S)< (?=[\d.])\S+|(?:\S|(?<=\d)[\u00a0\u202f](?=\d{3}))+'
)
_STEP = re.compile(r"\s*(?:\d+\s+)?([-+] (?!NA\b)[^\W\d]\S*)")
_MAX_HEADING_WORDS = 6
TextRows = list[list[str]]


class Token(NamedTuple):
    start: int
    end: int
    text: str


def tokenize_line(line: str) -> list[Token]:
    """Split `line` at spaces. A stepwise term such as "- age" is one token, or its sign would be a missing marker."""
    tokens = [Token(*match.span(), match[0].strip('"')) for match in _TOKEN.finditer(line)]
    if step := _STEP.match(line):
        start, end = step.span(1)
        tokens = sorted([Token(start, end, step[1]), *(token for token in tokens if not start <= token.start < end)])
    return tokens


def join_heading_tokens(words: Sequence[Token], options: ReadOptions, keep_separable: bool = False) -> list[Token]:
    """Join the words of each known heading. `keep_separable` leaves "AICc delta", which may be two headings."""
    joined, index = [], 0
    while index < len(words):
        longest_run = words[index : index + 1]
        for count in range(2, _MAX_HEADING_WORDS + 1):
            run = words[index : index + count]
            if len(run) < count or run[-1].start - run[-2].end > 1:
                break
            is_separable = keep_separable and all(_is_numeric_heading(word.text, options) for word in run)
            if options.classify_heading(_join_tokens(run)) and not is_separable:
                longest_run = run
        joined.append(Token(longest_run[0].start, longest_run[-1].end, _join_tokens(longest_run)))
        index += len(longest_run)
    return joined


def _join_tokens(tokens: Sequence[Token]) -> str:
    return " ".join(token.text for token in tokens)


def _is_numeric_heading(heading: str, options: ReadOptions) -> bool:
    spec = options.classify_heading(heading)
    return spec is not None and spec.role in NUMERIC_ROLES and spec.role != ScoreRole.AMBIGUOUS


def split_aligned_columns(
    header: Sequence[Token], body: Sequence[Sequence[Token]], options: ReadOptions
) -> TextRows | None:
    """Return the header and body cells, split by offset or else by token count; None if neither is consistent."""
    lost_indent = max(line[-1].end for line in body) - header[-1].end  # pasting often strips the first line's
    indented = [Token(start + lost_indent, end + lost_indent, text) for start, end, text in header]
    return (
        _split_by_position(header, body, options)
        or (_split_by_position(indented, body, options) if lost_indent > 0 == header[0].start else None)
        or _split_by_token_count(join_heading_tokens(header, options, keep_separable=True), body, options)
        or _split_by_token_count(join_heading_tokens(header, options), body, options)
    )


def _split_by_position(
    header: Sequence[Token], body: Sequence[Sequence[Token]], options: ReadOptions
) -> TextRows | None:
    name_headings = [
        joined
        for joined in join_heading_tokens(header, options)
        if (spec := options.classify_heading(joined.text)) and spec.role == ScoreRole.NAME
    ]
    # In a long-format table, "model name" is two headings, and the second labels the statistics.
    starts = {
        token.start for line in body for token in line[1:] if name_headings and options.is_fit_heading(token.text)
    }
    name_headings = [
        joined for joined in name_headings if not any(joined.start < start < joined.end for start in starts)
    ]
    lines = [header, *body]
    spans: list[list[int]] = []
    for start, end in sorted({token[:2] for line in (name_headings, *lines) for token in line}):
        if spans and start < spans[-1][1]:
            spans[-1][1] = max(spans[-1][1], end)
        else:
            spans.append([start, end])
    column_by_offset = {offset: index for index, (start, end) in enumerate(spans) for offset in range(start, end)}
    columns = [[""] * len(lines) for _ in spans]
    for row, line in enumerate(lines):
        for token in line:
            cells = columns[column_by_offset[token.start]]
            cells[row] = f"{cells[row]} {token.text}".strip()
    is_adjacent = [after[0] - before[1] <= 1 for before, after in pairwise(spans)]
    columns = _merge_split_columns(columns, is_adjacent, options)
    checked_columns = {index: column for index, column in enumerate(columns) if not _has_only_formulas(column[1:])}
    has_non_numeric_text = any(
        _is_numeric_heading(heading, options) and not all(map(_is_value_or_bound, filter(None, cells)))
        for heading, *cells in checked_columns.values()
    )
    if has_non_numeric_text or any(
        _is_invalid_column(column, index, options) for index, column in checked_columns.items()
    ):
        return None
    return [list(row) for row in zip(*columns, strict=True)]


def _has_only_formulas(cells: Sequence[str]) -> bool:
    """RMark heads a column of formulas with its parameter's name, which may be p or N."""
    return any(cells) and all(cell.startswith("~") for cell in cells if cell)


def _merge_split_columns(columns: TextRows, is_adjacent: Sequence[bool], options: ReadOptions) -> TextRows:
    """Merge columns that were split at a space common to every name, or inside a wide heading."""
    merged = [columns[0]]
    for index, column in enumerate(columns[1:], start=1):
        (heading, *cells), (last_heading, *last_cells) = column, merged[-1]
        follows_names = any(cell and not is_value(cell) for cell in last_cells) and not _is_numeric_heading(
            last_heading, options
        )
        spec = options.classify_heading(heading)
        is_row_number = all(map(str.isdigit, cells)) and len(set(last_cells)) == len(cells)
        is_name_heading = not last_heading and spec and spec.role == ScoreRole.NAME and not is_row_number
        continues_name = follows_names and (not heading or is_name_heading)
        starts_next_heading = (
            index < len(is_adjacent)
            and is_adjacent[index]
            and _starts_next_heading(heading, last_heading, columns[index + 1], options)
        )
        continues_heading = not any(last_cells) or not (any(cells) or starts_next_heading)
        is_annotation = heading.lower() == "(weights)"
        if is_annotation or (is_adjacent[index - 1] and (continues_name or continues_heading)):
            merged[-1] = [f"{left} {right}".strip() for left, right in zip(merged[-1], column, strict=True)]
        else:
            merged.append(column)
    return merged


def _starts_next_heading(word: str, last_heading: str, column: Sequence[str], options: ReadOptions) -> bool:
    """Whether it starts the next column's heading, as the F does in "AIC F value"."""
    invalidates_last_heading = _is_numeric_heading(last_heading, options) and not options.classify_heading(
        f"{last_heading} {word}"
    )
    return bool(options.classify_heading(f"{word} {column[0]}") or (invalidates_last_heading and any(column[1:])))


def _is_invalid_column(column: Sequence[str], column_index: int, options: ReadOptions) -> bool:
    heading, *cells = column
    multiword_cells = (tokenize_line(cell) for cell in cells if " " in cell)
    has_trailing_number = any(len(words) > 1 and is_number(words[-1].text) for words in multiword_cells)
    if _is_numeric_heading(heading, options):
        return has_trailing_number or not any(is_value(cell or None) for cell in cells)
    if not heading:
        return column_index > 0 and all(map(is_number, cells))
    words = heading.split()
    joins_headings = len(words) > 1 and all(_is_numeric_heading(word, options) for word in words)
    return joins_headings or (
        has_trailing_number and (column_index > 0 or any(_is_numeric_heading(word, options) for word in words))
    )


def _split_by_token_count(
    header: Sequence[Token], body: Sequence[Sequence[Token]], options: ReadOptions
) -> TextRows | None:
    """Assign tokens to headings from the right. The remaining tokens of a line are the name."""
    headings = [token.text for token in header]
    numeric_specs = [options.classify_heading(heading) for heading in headings if _is_numeric_heading(heading, options)]
    if len(set(numeric_specs)) < len(numeric_specs):
        return None
    first_spec = options.classify_heading(headings[0])
    min_token_count = min(map(len, body))
    if first_spec and first_spec.role != ScoreRole.OTHER:
        has_name_heading = first_spec.role not in NUMERIC_ROLES
    else:
        has_name_heading = not _ends_with_values(body, len(headings))
    value_count = len(headings) - has_name_heading
    if not value_count or min_token_count < len(headings):
        return None
    rows = [[_join_tokens(line[:-value_count]), *(token.text for token in line[-value_count:])] for line in body]
    cells = [headings if has_name_heading else ["", *headings], *rows]
    has_unnamed_rows = len({bool(row[0]) for row in rows}) > 1
    is_invalid = any(
        _is_invalid_column(column, index, options) for index, column in enumerate(zip(*cells, strict=True)) if index
    )
    is_invalid |= any(sum(is_number(word) and "." in word for word in row[0].split()) > 1 for row in rows)
    is_invalid |= any(_is_misaligned(line, header) for line in body)
    return None if has_unnamed_rows or is_invalid else cells


def _is_misaligned(line: Sequence[Token], header: Sequence[Token]) -> bool:
    """Whether the values of `line` are right-aligned with other headings than the token count assigns."""
    from_right = {token.end: index for index, token in enumerate(reversed(header))}
    shifts = Counter(
        index - from_right[token.end] for index, token in enumerate(reversed(line)) if token.end in from_right
    )
    return any(shift and count > 2 for shift, count in shifts.items())


def _ends_with_values(body: Sequence[Sequence[Token]], count: int) -> bool:
    return all(len(line) > count and all(_is_value_or_bound(token.text) for token in line[-count:]) for line in body)


def _is_value_or_bound(text: str) -> bool:
    """A weight may be printed as <0.001."""
    return is_value(text.removeprefix("<")) or is_value(text)
