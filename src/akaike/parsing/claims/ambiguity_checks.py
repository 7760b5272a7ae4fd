"""Rejects claims tables whose values allow more than one interpretation."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import product

import numpy as np

from akaike.arrays import FloatArray
from akaike.datasets.analysis_options import Layer
from akaike.errors import AkaikeError, OptionHint
from akaike.formatting import format_count, format_list, format_number, quote_text
from akaike.parsing.cell_sequences import count_distinct, find_texts, flag_cells, select_cells
from akaike.parsing.cells import Cell, is_missing_marker
from akaike.parsing.claims.layout import ClaimsColumn
from akaike.parsing.claims.literals import parse_amount
from akaike.parsing.claims_headings import HeaderCategory, parse_unit_multiplier
from akaike.parsing.options import NO_COLUMN
from akaike.parsing.records.amounts import CURRENCY

_FREQUENCY_SHARE_HEADING = re.compile(r"(?i)percent|%|proportion|share|cumul|weight")
_CLAIM_ID_HEADING = re.compile(r"(?i)(claim|loss)[ _.]?(id|no\.?|nr|num|number|ref|reference|#)")
_THRESHOLD = re.compile(
    r"(?i)(?:\b(?:over|above|exceeding|(?:greater|more|larger) than|excess of|xs)|>=?|≥) *"
    r"(\d[\d,.']*(?<=\d)(?:[km]\b)?)(?![\d,.]* ?(?:%|years|months|days))"
)
_MAX_DUPLICATE_SHARE = 0.02


def is_strictly_monotonic(values: FloatArray) -> bool:
    steps = np.diff(values)
    return bool((steps > 0).all() or (steps < 0).all())


def check_count_column(
    values: Mapping[str, FloatArray], count_column: ClaimsColumn | None, unused_columns: Sequence[ClaimsColumn]
) -> None:
    """Reject a table that could be either a frequency table or a list of policies: the two share their headings."""
    if count_column and (count_column.explicit_fields or count_column.category == HeaderCategory.COUNT):
        return
    if not count_column and not unused_columns:
        return
    starts = np.fmax(values.get("value", np.nan), values.get("lower", np.nan))
    is_banded = "value" not in values or np.isnan(values["value"]).all()
    is_distinct, steps = len(np.unique(starts)) == len(starts), np.diff(starts)
    count_hint, no_count_hint = (OptionHint("columns", ("count", target)) for target in ("HEADING", NO_COLUMN))
    if not count_column:
        is_consecutive = len(steps) > 1 and starts[0] <= 1 and (steps == 1).all()
        has_shares = any(_FREQUENCY_SHARE_HEADING.search(column.heading) for column in unused_columns)
        if is_distinct and (is_banded or is_consecutive or (has_shares and (steps > 0).all())):
            labels = format_list((column.label for column in unused_columns), conjunction="or")
            raise AkaikeError(
                f"each class has one row, so {labels} may hold its count",
                "Give the numbers, not shares, under the heading Count, or name or disable the count column",
                count_hint,
                no_count_hint,
            )
    elif count_column.category == HeaderCategory.POLICIES:
        if not is_distinct or starts.min() > 1 or "exposure" in values:
            raise AkaikeError(
                f"{count_column.label} could be how many policies had that many claims each, or had them in total",
                "Name it as the count column for the first, or as the exposure for the second. "
                "If the exposure has its own column, disable the count column",
                count_hint,
                OptionHint("columns", ("exposure", "HEADING")),
                no_count_hint,
            )
    elif not is_banded and not is_strictly_monotonic(starts) and (values["count"] > 1).any():
        raise AkaikeError(
            f"{count_column.label} could be how many claims were of that size, or how many add up to it",
            "Name it as the count column for the first. For the second, list each claim on its own row, "
            "or disable the count column to fit the sums",
            count_hint,
            no_count_hint,
        )


def check_title_threshold(losses: FloatArray, titles: Sequence[str]) -> None:
    """Reject left-truncated losses whose threshold appears only in a title, such as "Losses over 50,000"."""
    for title in titles:
        for threshold in _parse_thresholds(title):
            if threshold <= (min_loss := float(np.fmin.reduce(losses))) < 1.5 * threshold:
                raise AkaikeError(
                    f"{quote_text(title)} suggests that smaller losses were left out: "
                    f"the smallest is {format_number(min_loss)}",
                    "Give the threshold, or 0 for none, beside a cell labelled Threshold above the data",
                    OptionHint("deductible"),
                    OptionHint("threshold"),
                )


def _parse_thresholds(title: str) -> Iterator[float]:
    """Yield each threshold in `title`, in units, thousands and millions."""
    for text in _THRESHOLD.findall(CURRENCY.sub("", title)):
        with suppress(AkaikeError):
            yield from (parse_amount(text) / unit for unit in (1, 1e3, 1e6))


def check_layer_units(layers: Sequence[Layer], losses: FloatArray, titles: Sequence[str]) -> None:
    """Reject a layer that is implausibly large for losses whose title states thousands or millions."""
    for title, layer in product(titles, layers):
        if (unit := parse_unit_multiplier(title) or 1) > 1:
            max_loss = np.fmax.reduce(losses)
            if layer.attachment > 3 * max_loss or (not layer.attachment and 30 * max_loss < layer.width < np.inf):
                raise AkaikeError(
                    f"{quote_text(title)} is in units of {unit:,}, and the layer {layer} seems not to be",
                    "Give the layer in the units of the losses. If it already is, remove the unit from that heading",
                )


def check_duplicate_claim_ids(
    columns: Sequence[ClaimsColumn], get_cells: Callable[[int], Sequence[Cell | None]]
) -> list[str]:
    """Return a note on a few duplicate claim identifiers, and reject many, which indicate a list of payments."""
    notes = []
    for column in columns:
        if _CLAIM_ID_HEADING.fullmatch(column.heading):
            cells = get_cells(column.index)
            markers = filter(is_missing_marker, find_texts(cells, "^[^0-9]+$"))
            identifiers = select_cells(cells, np.flatnonzero(~flag_cells(cells, [None, *markers])))
            duplicate_count = len(identifiers) - count_distinct(identifiers)
            cause = f"{column.label} repeats an earlier entry in {format_count(duplicate_count, 'row')}"
            if duplicate_count > _MAX_DUPLICATE_SHARE * len(identifiers):
                raise AkaikeError(
                    f"{cause}, so the rows may be payments and not whole claims",
                    "Sum each claim on one row. If every row is a separate loss, rename that column",
                )
            if duplicate_count:
                notes.append(f"{cause}. Each row is read as a loss of its own.")
    return notes
