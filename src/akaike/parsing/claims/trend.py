"""Checks that losses and their thresholds are on the same price level."""

import re
from collections.abc import Iterable

import numpy as np

from akaike.arrays import FloatArray
from akaike.errors import AkaikeError, OptionHint
from akaike.formatting import quote_text

_TREND_MARKER = re.compile(
    r"(?i)(?<![a-z])(?:trended|indexed|inflated|revalued|restated|as[ _.-]?if|on[ _.-]?level(?:l?ed)?"
    r"|(?:inflation|cpi)[ _.-]?adj(?:usted)?|(?:(?:in|at) )?(?:\d{4}|current|today'?s) (?:prices|values|money|terms))"
)
_UNTRENDED_MARKER = re.compile(r"(?i)(?<![a-z])(?:un|non|not)[ _.-]?(?:trended|indexed)|original|nominal")
_MAX_FACTOR_LEVELS = 50
_MIN_LOSSES_NEAR_THRESHOLD = 5
_ROUNDING_TOLERANCE = 2e-3


def is_trended(heading: str) -> bool:
    heading = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading)
    return bool(_TREND_MARKER.search(heading)) and not _UNTRENDED_MARKER.search(heading)


def strip_trend_marker(heading: str) -> str:
    return _TREND_MARKER.sub("", _UNTRENDED_MARKER.sub("", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading)))


def check_threshold_is_trended(
    loss_heading: str,
    threshold_heading: str,
    losses: FloatArray,
    thresholds: FloatArray,
    unused_columns: Iterable[tuple[str, FloatArray]],
) -> None:
    """Reject an untrended threshold for trended losses, as shown by the headings or by an unused column."""
    if is_trended(threshold_heading) or not (has_threshold := (thresholds > 0) & (losses > 0)).any():
        return
    cause = f"{quote_text(loss_heading)} is trended, but the threshold {quote_text(threshold_heading)} is not"
    if is_trended(loss_heading):
        raise _build_untrended_error(cause, threshold_heading)
    losses, thresholds = losses[has_threshold], thresholds[has_threshold]
    for label, column in unused_columns:
        values = column[has_threshold]
        # The column may hold the original losses, the trend factors or the trended thresholds.
        if (values > 0).all() and any(
            _is_trend_factor(factors, losses / thresholds) for factors in (losses / values, values, values / thresholds)
        ):
            raise _build_untrended_error(f"{label} indicates that {cause}", threshold_heading)


def _build_untrended_error(cause: str, threshold_heading: str) -> AkaikeError:
    return AkaikeError(
        cause,
        "Multiply each row's threshold by its trend factor, under the heading Trended threshold. "
        "If it is already on the price level of the losses, give it that heading or name it as the deductible",
        OptionHint("columns", ("deductible", threshold_heading)),
    )


def _is_trend_factor(factors: FloatArray, loss_ratios: FloatArray) -> bool:
    """Whether losses start at threshold x factor: none in the interval below that, and several in the one above."""
    trended_ratios = loss_ratios / factors
    if not 1 - _ROUNDING_TOLERANCE <= trended_ratios.min() < 1.1:
        return False
    levels = np.unique(factors.round(2))
    return bool(
        1 < len(levels) <= min(_MAX_FACTOR_LEVELS, len(factors) / 3)
        and np.mean(np.abs(factors - factors.round()) > _ROUNDING_TOLERANCE) >= 0.5
        and (trended_ratios < factors).sum() >= _MIN_LOSSES_NEAR_THRESHOLD
    )
