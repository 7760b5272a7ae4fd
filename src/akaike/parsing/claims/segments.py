"""Splits claims records by their grouping columns."""

from collections.abc import Sequence

import numpy as np

from akaike.arrays import IndexArray
from akaike.errors import AkaikeError, OptionHint
from akaike.formatting import format_list
from akaike.parsing.cell_sequences import count_distinct, factorize_cells
from akaike.parsing.cells import format_cell, normalize_label
from akaike.parsing.claims.layout import ClaimsColumn, ClaimsHeader
from akaike.parsing.claims_headings import HeaderCategory
from akaike.parsing.options import NO_COLUMN, ReadOptions
from akaike.parsing.records.reader import RecordTable

MAX_SEGMENTS = 200


def select_grouping_columns(
    records: RecordTable, header: ClaimsHeader, options: ReadOptions
) -> tuple[list[ClaimsColumn], list[str]]:
    """Return the columns to split by, and a note if the rows are pooled because several columns qualify."""

    def select_candidates(category: HeaderCategory) -> list[ClaimsColumn]:
        """A column with a distinct value in most rows is an identifier."""
        return [
            column
            for column in header.select_columns(category)
            if 1 < count_distinct(records.get_cells(column.index)) <= len(records.rows) / 2 + 1
        ]

    # Amounts in different currencies can never be pooled.
    currencies = select_candidates(HeaderCategory.CURRENCY)
    if "group" in dict(options.columns):
        return [column for column in header.columns if "group" in column.explicit_fields] + currencies, []
    candidates = select_candidates(HeaderCategory.GROUP)
    candidates = [column for column in candidates if column.heading.casefold() in ("group", "segment")] or candidates
    if len(candidates) < 2:
        return candidates + currencies, []
    labels = format_list(column.label for column in candidates)
    return currencies, [f"The rows are pooled, though {labels} could each split them. To split, name the group column."]


def split_segments(records: RecordTable, columns: Sequence[ClaimsColumn]) -> dict[str, IndexArray]:
    """Return the record indices of each segment, by name, in order of first appearance."""
    if not columns:
        return {"": np.arange(len(records.rows))}
    names, codes = _encode_segments(records, columns[0])
    for column in columns[1:]:
        column_names, column_codes = _encode_segments(records, column)
        pairs, codes = np.unique(codes * len(column_names) + column_codes, return_inverse=True)
        names = [f"{names[pair // len(column_names)]}, {column_names[pair % len(column_names)]}" for pair in pairs]
    if len(names) > MAX_SEGMENTS:
        labels = format_list(column.label for column in columns)
        raise AkaikeError(
            f"there are {len(names):,} segments in {labels}, and the limit is {MAX_SEGMENTS}",
            "Choose a coarser group column, or pool the rows",
            OptionHint("columns", ("group", "HEADING")),
            OptionHint("columns", ("group", NO_COLUMN)),
        )
    order = np.argsort(codes.astype(np.uint8), kind="stable")
    segments = zip(names, np.split(order, np.cumsum(np.bincount(codes))[:-1]), strict=True)
    return dict(sorted(segments, key=lambda segment: segment[1][0]))


def _encode_segments(records: RecordTable, column: ClaimsColumn) -> tuple[list[str], IndexArray]:
    """Return the segment names in `column`, and each record's index among them."""
    cells, cell_codes = factorize_cells(records.get_cells(column.index))
    # "Fire" and "FIRE" are one segment, under the first spelling.
    spellings: dict[str, str] = {}
    names, name_codes = factorize_cells(
        [spellings.setdefault(normalize_label(text := format_cell(cell)), text) for cell in cells]
    )
    codes = name_codes[cell_codes]
    is_named = np.array(list(map(bool, names)))[codes]
    if is_named[0] and is_named.sum() == sum(map(bool, names)):  # merged cells name each segment only once
        return [names[code] for code in codes[is_named]], np.cumsum(is_named) - 1
    return [name or f"No {column.heading or 'segment'}" for name in names], codes
