"""Detects unlabelled statistics below a column of observations, by recomputing them."""

import math
from collections.abc import Callable

import numpy as np

from akaike.arrays import FloatArray, IndexArray
from akaike.core.rounding import compute_last_digit_unit, compute_rounding_error
from akaike.errors import AkaikeError
from akaike.parsing.records.footer import MAX_FOOTER_ROWS

_MIN_OBSERVATIONS = 4
_PERCENTILES = (0.01, 0.05, 0.1, 0.25, 0.5, 0.75, 0.8, 0.9, 0.95, 0.975, 0.99, 0.995, 0.999)
_COMPETING_STATISTICS = 10
"""Approximate number of statistics that an arbitrary observation could match."""
_MAX_PROBABILITY_AFTER_GAP, _MAX_PROBABILITY_WITHOUT_GAP, _MAX_AMBIGUOUS_PROBABILITY = 1e-2, 1e-4, 0.1


def find_statistics_start(values: FloatArray, rows: IndexArray, is_record: Callable[[int], bool]) -> int:
    """Return the index from which `values` are statistics of the earlier ones, or `len(values)`.

    `rows` are their row numbers, and `is_record` tells whether a row has the identifiers of an observation.
    """
    for start in range(max(len(values) - MAX_FOOTER_ROWS, _MIN_OBSERVATIONS), len(values)):
        follows_gap = rows[start] > rows[start - 1] + 1
        if not (follows_gap or _is_sum_or_mean(values[start], values[:start])):
            continue
        sample, footer = (part[np.isfinite(part)] for part in (values[:start], values[start:]))
        if len(sample) < _MIN_OBSERVATIONS or not len(footer) or any(map(is_record, rows[start:].tolist())):
            continue
        is_match = (
            np.abs(footer[:, None] - _compute_statistics(sample)) <= compute_rounding_error(footer)[:, None]
        ).any(1)
        probability = math.comb(len(footer), int(is_match.sum())) * math.prod(
            _estimate_match_probability(value, sample) for value in set(footer[is_match].tolist())
        )
        max_probability = _MAX_PROBABILITY_AFTER_GAP if follows_gap else _MAX_PROBABILITY_WITHOUT_GAP
        if is_match.all() and probability < max_probability:
            return start
        if probability < (_MAX_AMBIGUOUS_PROBABILITY if is_match.all() and follows_gap else max_probability):
            raise AkaikeError(
                f"{footer[is_match][0]:.10g} equals a statistic of the rows above, so these rows may be a summary",
                "Label or delete them if they are; if they are observations, move them further up",
                indices=range(start, len(values)),
            )
    return len(values)


def _is_sum_or_mean(value: float, sample: FloatArray) -> bool:
    total = sample.sum()
    is_match = min(abs(value - total), abs(value - total / len(sample))) <= compute_rounding_error(np.array([value]))[0]
    return bool(is_match) and _estimate_match_probability(value, sample) < 1


@np.errstate(all="ignore")
def _compute_statistics(sample: FloatArray) -> FloatArray:
    """The usual spreadsheet statistics, with Excel's definitions of SKEW, KURT, PERCENTILE.INC and PERCENTILE.EXC."""
    n, mean, sd, logs = len(sample), sample.mean(), sample.std(ddof=1), np.log(sample)
    z = (sample - mean) / sd
    skewness = n / ((n - 1) * (n - 2)) * (z**3).sum()
    kurtosis = (n * (n + 1) / (n - 1) * (z**4).sum() - 3 * (n - 1) ** 2) / ((n - 2) * (n - 3))
    return np.array(
        [
            *(n, sample.sum(), mean, sample.min(), sample.max(), np.ptp(sample), skewness, kurtosis),
            *(sd, sd**2, sample.std(), sample.var(), sd / mean, sd / math.sqrt(n), np.abs(sample - mean).mean()),
            *(logs.mean(), logs.std(), logs.std(ddof=1), np.exp(logs.mean())),
            *np.quantile(sample, _PERCENTILES),
            *np.quantile(sample, _PERCENTILES, method="weibull"),
        ]
    )


def _estimate_match_probability(value: float, sample: FloatArray) -> float:
    """The probability that an observation matches a statistic by chance, given the precision of `value`."""
    digits = f"{value:.0f}"
    unit = (
        10 ** (len(digits) - len(digits.rstrip("0")))
        if value.is_integer()
        else compute_last_digit_unit(np.array([value]))[0]
    )
    half_width = max(abs(value) / 4, unit / 2)
    expected_ties = (np.count_nonzero(np.abs(sample - value) <= half_width) + 1) * unit / (2 * half_width)
    # The minimum, the maximum and the median always tie with one observation.
    if np.count_nonzero(sample == value) > 1:
        return 1.0
    return min(1.0, float(_COMPETING_STATISTICS * expected_ties / len(sample)))
