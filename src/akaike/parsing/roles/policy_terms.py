"""Tests whether an unused column truncates or censors the losses."""

import math
import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from akaike.arrays import BoolArray, FloatArray
from akaike.formatting import quote_text
from akaike.parsing.cells import format_cell
from akaike.parsing.roles.candidates import (
    CandidateColumn,
    CandidateReader,
    RoleMatch,
    is_calendar_year,
    is_identifier,
    sample_rows,
)

_DEDUCTIBLE_HINT = re.compile(
    r"deduc|franchi|franqu|selbstbe|франшиз|\b(ded|excess|xs|retention|thresh\w*|trunc\w*|attach\w*|sir|eigen risico)\b"
)
_OTHER_AMOUNT_HINT = re.compile(r"premium|reserve|outstanding|expense|recover|salvage|mileage|\b(fees?|alae|cc|km)\b")
_CENSORING_HINT = re.compile(
    r"\b(un|r|right|is)?[cz]en[sz](?!us)|ценз|打ち?切|删失|\b(un)?cap(ped)?\b|\blim(it|ited)?\b|exhaust|\bmaxed\b"
)
_STATUS_HINT = re.compile(r"\b(open|closed|(un)?settled|ongoing|pending|(in)?complete|trunc\w*)\b")
_ATTRIBUTE_HINT = re.compile(
    r"sex|gender|male|geschlecht|married|smok|urban|rural|region|zone|area|group|class|type|fraud|injur|fault|attorney"
    r"|litig|large|excess|deduc|\b(cat|new|young)\b"
)
_INDICATOR_HINT = re.compile(r"^(status|event|delta|exact|observed|flag|ind|indicator|c|d|rc)$")
_CENSORING_LEVEL = re.compile(r"(un|right.?|not )?[cz]ens(?!us).*|(un)?capped|(at )?limit(ed)?|exact|[>≥+]=?")
_STATUS_LEVEL = re.compile(r"open|closed|(un)?settled")
_BOOLEAN_LEVELS = frozenset({"", "0", "1", "2", "true", "false", "t", "f", "yes", "no", "y", "n"})
_MIN_LOG_EVIDENCE = 3.5
"""An unrelated column gives this much evidence with probability about exp(-3.5)."""
_MAX_FLAG_LEVELS = 3
_MAX_STANDARD_AMOUNTS = 15
_STANDARD_MANTISSAS = (1, 1.25, 1.5, 2, 2.5, 3, 3.5, 4, 4.5, 5, 6, 7, 7.5, 8, 9)
_TAIL_SIZE = 500


@dataclass(frozen=True, eq=False)
class _LossSample:
    losses: FloatArray
    deductibles: FloatArray
    is_at_limit: BoolArray
    is_estimate: bool


def detect_policy_term(
    losses: FloatArray,
    deductibles: FloatArray | float,
    limits: FloatArray | float,
    is_estimate: bool,
    roles: Collection[str],
    read_candidates: CandidateReader,
) -> RoleMatch | None:
    """Return the first of `roles` that an unused column may have.

    `deductibles` and `limits` are those already known, NaN for none. `is_estimate` says that the losses include
    reserves, so that the amount of an open claim is not a lower bound.
    """
    is_valid = np.isfinite(losses) & (losses > 0)
    if not roles or not is_valid.any():
        return None
    # A limit may bind in only the largest few losses.
    tail_size = min(_TAIL_SIZE, int(is_valid.sum()))
    rows = np.union1d(sample_rows(is_valid), np.argpartition(np.where(is_valid, losses, 0), -tail_size)[-tail_size:])
    losses, deductibles, limits = (
        np.broadcast_to(values, losses.shape)[rows] for values in (losses, deductibles, limits)
    )
    deductibles = np.nan_to_num(deductibles)
    sample = _LossSample(losses, deductibles, losses + deductibles >= limits, is_estimate)
    columns = list(read_candidates(rows))
    for role, test_column in (("limit", _test_limit), ("deductible", _test_deductible), ("censored", _test_flag)):
        for column in columns if role in roles else ():
            if evidence := test_column(column, sample):
                return RoleMatch(role, column, evidence)
    # An amount and one indicator, with no covariates, is the usual layout of censored data in any language.
    attributes = [column for column in columns if not _is_key(column)]
    if "censored" in roles and len(attributes) == 1 and _is_unexplained_indicator(attributes[0], sample):
        return RoleMatch("censored", attributes[0], "it is an indicator, and the only other attribute of the losses")
    return None


def _is_key(column: CandidateColumn) -> bool:
    """Whether the column holds identifiers, dates or years."""
    return 2 * len(set(column.cells)) > len(column.cells) or is_calendar_year(column.numbers)


def _is_unexplained_indicator(column: CandidateColumn, sample: _LossSample) -> bool:
    masks = _split_flag(column, sample)
    is_indicator = len(masks) == 2 and masks.keys() <= _BOOLEAN_LEVELS - {"2"}
    return is_indicator and not (column.matches_heading(_ATTRIBUTE_HINT) or column.matches_heading(_STATUS_HINT))


def _test_limit(column: CandidateColumn, sample: _LossSample) -> str | None:
    """A limit is reached exactly by some losses, and exceeded by none."""
    has_limit = column.numbers > 0
    limits, losses, deductibles = (values[has_limit] for values in (column.numbers, sample.losses, sample.deductibles))
    for caps in (limits, limits - deductibles, limits + deductibles):
        is_reached = np.isclose(losses, caps, rtol=1e-9, atol=0)
        if not is_reached.any() or (losses > caps)[~is_reached].any():
            continue
        # Incurred amounts also bound paid amounts, but they are neither round nor shared between rows.
        is_round = _is_round(limits[is_reached], 3).all() and _is_round(sample.losses, 3).mean() < 0.5
        is_shared = is_reached.sum() > 2 and not is_reached.all() and 5 * len(np.unique(limits)) < len(limits)
        if is_round or is_shared:
            return "some losses reach it exactly, and none exceeds it"
    return None


def _test_deductible(column: CandidateColumn, sample: _LossSample) -> str | None:
    has_deductible = column.numbers > 0
    deductibles, losses = column.numbers[has_deductible], sample.losses[has_deductible]
    if not deductibles.size or (column.numbers < 0).any():
        return None
    has_hint = column.matches_heading(_DEDUCTIBLE_HINT)
    if not has_hint and (
        column.matches_heading(_OTHER_AMOUNT_HINT) or is_calendar_year(deductibles) or is_identifier(deductibles)
    ):
        return None
    levels = np.unique(deductibles)
    # A part of the loss, such as an expense, is also below it in every row, but is neither round nor repeated.
    is_scheduled = 2 * len(levels) <= len(deductibles) or _is_round(levels, 3).all()
    if is_scheduled and _is_truncated(losses, deductibles, sample.losses):
        return "the losses start at its values"
    # Payments net of a deductible say nothing about it, so only the column's own values are evidence.
    is_standard = (
        len(levels) <= min(_MAX_STANDARD_AMOUNTS, len(deductibles) / 3)
        and np.isin(np.round(levels / 10 ** np.floor(np.log10(levels)), 6), _STANDARD_MANTISSAS).all()
        and levels[0] >= 25
        and 0.01 < np.median(deductibles) / np.median(sample.losses) < 2
    )
    if is_standard:
        return "its values are a few round amounts on the scale of the losses"
    return "its heading suggests one" if has_hint and (levels != 1).any() else None


def _is_truncated(losses: FloatArray, thresholds: FloatArray, all_losses: FloatArray) -> bool:
    """Whether far fewer losses are below their thresholds than if the two were independent."""
    violation_count = (losses < thresholds).sum()
    expected_count = np.searchsorted(np.sort(all_losses), thresholds).sum() / len(all_losses)
    if expected_count > _MIN_LOG_EVIDENCE + 10 * violation_count:
        return True
    if violation_count or len(losses) < len(all_losses) or len(losses) < 5:
        return False
    # Thresholds below every loss leave nothing to permute. The losses must then begin abruptly at them.
    margins = np.sort(np.log(losses / thresholds))
    is_abrupt = margins[0] < math.log(1.5) and 4 * margins[0] <= margins[max(4, len(margins) // 10)]
    log_losses = np.log(losses)
    scores = (log_losses.mean() - np.log(thresholds)) / max(log_losses.std(), 1e-12)
    lognormal_count = sum(math.erfc(score / math.sqrt(2)) / 2 for score in scores.tolist())
    return bool(is_abrupt and lognormal_count > max(1, len(losses) / 50))


def _split_flag(column: CandidateColumn, sample: _LossSample) -> dict[str, BoolArray]:
    """Return the rows of each level. Empty if the column is not a flag, or only repeats what the limits show."""
    distinct_cells = set(column.cells)
    if len(distinct_cells) > 3 * _MAX_FLAG_LEVELS:
        return {}
    level_by_cell = {cell: re.sub(r"\.0+$", "", format_cell(cell).casefold()) for cell in distinct_cells}
    row_levels = np.array([level_by_cell[cell] for cell in column.cells])
    masks = {level: row_levels == level for level in sorted(set(level_by_cell.values()))}
    is_redundant = any((mask == sample.is_at_limit).all() for mask in masks.values())
    return masks if 1 < len(masks) <= _MAX_FLAG_LEVELS and not is_redundant else {}


def _test_flag(column: CandidateColumn, sample: _LossSample) -> str | None:
    if not (masks := _split_flag(column, sample)):
        return None
    levels = masks.keys()
    _, inverse, tie_counts = np.unique(sample.losses, return_inverse=True, return_counts=True)
    # A loss that a limit censored equals that limit, which is round or shared with other losses.
    for is_cap in (_is_round(sample.losses, 2), tie_counts[inverse] > 1, sample.losses == sample.losses.max()):
        for level, mask in masks.items():
            if _is_concentrated(is_cap, mask) and np.median(sample.losses[mask]) > np.median(sample.losses[~mask]):
                return f"where it is {quote_text(level) if level else 'blank'}, the losses are large and round or equal"
    # Under random censoring the flag is indistinguishable from any other binary column, except by its text.
    is_boolean = _BOOLEAN_LEVELS.issuperset(levels)
    is_status = any(map(_STATUS_LEVEL.fullmatch, levels)) or (is_boolean and column.matches_heading(_STATUS_HINT))
    if any(map(_CENSORING_LEVEL.fullmatch, levels)) or (is_status and not sample.is_estimate):
        return "it marks some losses as final and others as lower bounds"
    is_amount = np.fmax.reduce(column.numbers) > 2
    if (column.matches_heading(_CENSORING_HINT) and not is_amount) or (
        is_boolean and column.matches_heading(_INDICATOR_HINT)
    ):
        return "it is an indicator, and its heading suggests one"
    return None


def _is_concentrated(has_property: BoolArray, mask: BoolArray) -> bool:
    """Whether nearly all rows in `mask` have a property that is too rare in the others for that to be chance."""
    base_rate = (has_property[~mask].sum() + 1) / ((~mask).sum() + 2)
    log_evidence = -math.log(base_rate) * has_property[mask].sum()
    return bool(has_property[mask].mean() >= 0.9 and base_rate < 0.4 and log_evidence > 2 * _MIN_LOG_EVIDENCE)


def _is_round(amounts: FloatArray, significant_digits: int) -> BoolArray:
    mantissas = amounts / 10 ** (np.floor(np.log10(amounts)) - significant_digits + 1)
    return np.isclose(mantissas, np.round(mantissas), rtol=1e-9, atol=0)
