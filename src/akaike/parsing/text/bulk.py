"""Splits large delimited text with Arrow's CSV reader."""

lazy import pyarrow as pa
lazy from pyarrow import csv

from akaike.errors import AkaikeError
from akaike.parsing.encoded_cells import EncodedCells, EncodedColumn, build_text_array
from akaike.parsing.text.delimited import has_unquoted_intervals, split_rows

MIN_BULK_LENGTH = 500_000
"""Shorter text is split before Arrow could be imported."""
_TAIL_LENGTH = 20_000


def split_bulk_text(text: str, separator: str, head: list[list[str]]) -> dict[int, EncodedColumn] | None:
    """Return the columns of `text`, or None unless each line between its first rows, `head`, and its end is regular.

    Titles and footers may be ragged, so the lines at both ends go through `split_rows`.
    """
    if (
        len(text) < MIN_BULK_LENGTH
        or separator in " |"
        or has_unquoted_intervals(text)
        or _has_padded_quote(text, separator)
    ):
        return None
    start, end = 0, text.rfind("\n", 0, len(text) - _TAIL_LENGTH) + 1
    for _ in head:
        start = text.find("\n", start) + 1
    if not 0 < start < end or any("\n" in field for row in head for field in row):
        return None
    names = [str(column) for column in range(max(map(len, head[-10:])))]
    try:
        tail = list(split_rows(text[end:], separator))
        body = csv.read_csv(
            pa.py_buffer(text[start:end].encode()),
            csv.ReadOptions(column_names=names),
            csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
    except pa.ArrowInvalid, AkaikeError:
        return None
    if body.num_rows != text.count("\n", start, end):  # A quoted field spans lines.
        return None
    columns = {}
    for column in range(max(map(len, head + tail))):
        head_texts, tail_texts = ([row[column] if column < len(row) else "" for row in rows] for rows in (head, tail))
        body_texts = body.column(column).chunks if column < len(names) else [build_text_array([""] * body.num_rows)]
        columns[column] = EncodedColumn(EncodedCells.from_parts(head_texts, body_texts, tail_texts))
    del body, body_texts
    pa.default_memory_pool().release_unused()  # Arrow would keep about 100 bytes a row throughout the fit.
    return {column: cells for column, cells in columns.items() if cells}


def _has_padded_quote(text: str, separator: str) -> bool:
    """Arrow takes a quotation mark after a space literally."""
    return '"' in text and (f'{separator} "' in text or '  "' in text or '\n "' in text)
