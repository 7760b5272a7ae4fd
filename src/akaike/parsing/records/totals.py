"""Distinguishes totals and other summary rows from records."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from functools import partial

import numpy as np

from akaike.arrays import BoolArray, FloatArray
from akaike.errors import AkaikeError
from akaike.parsing.cell_sequences import convert_rows, find_texts, flag_cells
from akaike.parsing.grid import Grid
from akaike.parsing.records.footer import find_footer_start, is_record
from akaike.parsing.records.footer_statistics import find_statistics_start

# A "total loss" is a type of claim, unless its value equals a sum.
_TOTAL_LABEL = re.compile(
    r"(?i)(?:.+ |sub-?|grand)?totals?\W*|(?:sub-?|grand )?totals?\b.*|sum(?: of .+|me)?:?|gesamt|Σ"
)
_CLAIM_TYPE_LABEL = re.compile(r"(?i)total (?:loss|theft|disability|write.?off)")
_STATISTIC_LABEL = re.compile(
    r"(?i)(?:average|avg|mean|median|min(?:imum)?|max(?:imum)?|largest|smallest|count|variance|sd|all"
    r"|st(?:d|andard)?\.? ?dev(?:iation)?)(?: (?:of )?(?:claims?|loss(?:es)?|size|cost|amount|severity|rows))*\W*"
)
_MAX_LABEL_LENGTH = 60
_MIN_AMBIGUOUS_TERMS = 3
_MIN_CONCLUSIVE_TERMS = 8
"""A value that equals the sum of this many others is a total."""


def flag_summary_rows(
    grid: Grid, rows: Sequence[int], values: FloatArray, is_exempt: BoolArray, data_columns: Collection[int]
) -> BoolArray:
    """Flag the `rows` that are totals or statistics of `values`. An `is_exempt` row cannot be an unlabelled total."""
    is_summary = _flag_totals(grid, rows, values, is_exempt, data_columns)
    indices = np.flatnonzero(~is_summary)
    has_identifiers = partial(is_record, grid, rows, data_columns=data_columns)
    try:
        start = find_statistics_start(values[indices], convert_rows(rows)[indices], has_identifiers)
    except AkaikeError as error:
        error.indices = tuple(indices[list(error.indices)].tolist())
        raise
    is_summary[indices[start:]] = True
    return is_summary


def _flag_totals(
    grid: Grid, rows: Sequence[int], values: FloatArray, is_exempt: BoolArray, data_columns: Collection[int]
) -> BoolArray:
    labels = _drop_categories(_find_summary_labels(grid, rows), values)
    summary_indices = [index for index, label in labels.items() if not _CLAIM_TYPE_LABEL.match(label)]
    is_summary_row = np.arange(len(rows)) >= find_footer_start(grid, rows, summary_indices, data_columns)
    amounts = np.nan_to_num(values, posinf=0, neginf=0)
    body_end = int(np.flatnonzero(amounts * ~is_summary_row).max(initial=-1)) + 1
    label_counts = Counter(labels.values())
    # Below the last record a label suffices: a total may be stale, and a mean equals no sum.
    while (label := labels.get(body_end - 1)) and label_counts[label] == 1 and not _CLAIM_TYPE_LABEL.match(label):
        is_summary_row[(body_end := body_end - 1)] = True
    is_detached = _flag_detached_rows(grid, rows, data_columns)
    cumulative_sums, term_counts = (np.concatenate([[0], np.cumsum(array)]) for array in (amounts, amounts != 0))
    block_start, summary_total = 0, 0.0
    for index in sorted({*labels, *np.flatnonzero(is_detached).tolist(), 0, max(body_end - 1, 0)}):
        label, term_count = labels.get(index), term_counts[index] - term_counts[block_start]
        following_sums = (cumulative_sums[body_end] - cumulative_sums[index + 1],) if index == 0 else ()
        if is_summary_row[index] or (label and (np.isnan(values[index]) and _TOTAL_LABEL.fullmatch(label))):
            is_summary = True
        elif not _matches_sum(
            amounts[index],
            cumulative_sums[index] - cumulative_sums[block_start],
            cumulative_sums[index] - summary_total,
            *following_sums,
        ):
            is_summary = bool(label and _STATISTIC_LABEL.fullmatch(label) and index and is_summary_row[index - 1])
        elif label or is_exempt[index]:
            is_summary = bool(label)
        else:
            term_count = term_counts[body_end] - 1 if index == 0 else term_count or term_counts[index]
            is_summary = term_count >= (2 if is_detached[index] else _MIN_CONCLUSIVE_TERMS)
            if not is_summary and index and term_count >= _MIN_AMBIGUOUS_TERMS:
                raise AkaikeError(
                    "this is the sum of the rows above it, so it may be a total",
                    "Label it Total or delete it; if it is an observation, move it further up",
                    indices=[index],
                )
        if is_summary:
            is_summary_row[index], block_start, summary_total = True, index + 1, summary_total + amounts[index]
    confirmed_counts = Counter(label for index, label in labels.items() if is_summary_row[index])
    for index, label in labels.items():
        may_be_category = _CLAIM_TYPE_LABEL.match(label) or (label_counts[label] > 2 and not np.isnan(values[index]))
        if may_be_category and 2 * confirmed_counts[label] < label_counts[label]:
            is_summary_row[index] = False
        elif not is_summary_row[index] and _TOTAL_LABEL.fullmatch(label) and not _CLAIM_TYPE_LABEL.match(label):
            raise AkaikeError(
                "this row is labelled as a total, but is not the sum of the rows above it",
                "Delete the row if it is a total, or change its label if it is an observation",
                indices=[index],
            )
    return is_summary_row


def _drop_categories(labels: dict[int, str], values: FloatArray) -> dict[int, str]:
    """Remove a repeated label such as "Total" if one of its rows is smaller than rows that it would have to sum."""
    categories = set()
    for label, repeat_count in Counter(labels.values()).items():
        if repeat_count > 1 and _TOTAL_LABEL.fullmatch(label) and not (values < 0).any():
            indices = np.array([index for index, other in labels.items() if other == label])
            unlabelled = np.where(np.isin(np.arange(len(values)), list(labels)), np.nan, values)
            block_maxima = np.fmax.reduceat(unlabelled, [0, *indices])
            # A total may precede or follow its block.
            if (values[indices] < np.fmin(block_maxima[:-1], block_maxima[1:])).any():
                categories.add(label)
    last = len(values) - 1
    has_grand_total = last >= _MIN_CONCLUSIVE_TERMS and _matches_sum(values[last], np.nansum(values[:last]))
    summary_labels = {
        index: label for index, label in labels.items() if label not in categories or np.isnan(values[index])
    }
    return summary_labels | ({last: "Grand total"} if has_grand_total and last in labels else {})


def _matches_sum(value: float, *sums: float) -> bool:
    """Whether `value` equals one of `sums`, allowing a large total to be rounded to an integer."""
    return value > 0 and any(abs(value - total) <= min(0.5, 1e-4 * value) + 1e-12 * value for total in sums)


def _find_summary_labels(grid: Grid, rows: Sequence[int]) -> dict[int, str]:
    labels: dict[int, str] = {}
    for column in grid.columns:
        cells = grid.get_cells(rows, column)
        texts = find_texts(cells, "(?i)[^0-9]$|^total")
        if label_texts := [text for text in texts if len(text) <= _MAX_LABEL_LENGTH and _is_summary_label(text)]:
            labels |= {index: str(cells[index]) for index in np.flatnonzero(flag_cells(cells, label_texts)).tolist()}
    return labels


def _is_summary_label(text: str) -> bool:
    return bool(_TOTAL_LABEL.fullmatch(text) or _STATISTIC_LABEL.fullmatch(text))


def _flag_detached_rows(grid: Grid, rows: Sequence[int], data_columns: Collection[int]) -> BoolArray:
    """Flag the rows next to a blank row, and those with a blank in a mostly filled column such as an identifier."""
    has_gap = np.diff(convert_rows(rows)) > 1
    is_detached = np.append(has_gap, False) | np.append(False, has_gap)
    for column, cells in grid.columns.items():
        if column not in data_columns and len(cells) > 0.7 * len(rows):
            is_detached |= flag_cells(grid.get_cells(rows, column), [None])
    return np.asarray(is_detached)
