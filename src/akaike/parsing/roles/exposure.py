"""Tests whether counts are proportional to an unused column, by the Poisson likelihood with its log as an offset."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from akaike.arrays import BoolArray, FloatArray, IndexArray
from akaike.parsing.roles.candidates import (
    CandidateColumn,
    CandidateReader,
    RoleMatch,
    is_calendar_year,
    is_identifier,
    sample_rows,
)

_EXPOSURE_HINT = re.compile(
    r"\bexp(os|o?\b)|\b(duration|term|effort|offset|earned|(on|at) ?risk|in ?force|(person|policy) (time|days))\b"
)
_VOLUME_HINT = re.compile(r"premium|insured|payroll|turnover|population|\b(weights?|years|months|days|hours|miles)\b")
_COVARIATE_HINT = re.compile(r"\b(age|id|code|zone|region|district|band|class|group|bonus|malus|score|power)\b")
_OUTCOME_HINT = re.compile(r"\b(claims?|loss(es)?|costs?|paid|incurred|payments?|rate|ratio|freq\w*|expected|fitted)\b")
_FULL_PERIODS = (1, 12, 52, 365, 366)
_POWERS = (0, 0.5, 0.75, 1, 1.5, 2, 3)
_MIN_GAIN, _MIN_GAIN_WITH_HINT = 2.0, 1.0
"""Log likelihood ratios. An unrelated column attains a gain g with probability at most 1 - Φ(sqrt(2 g))."""
_MIN_GAIN_SHARE = 0.8
"""Of the best power's log-likelihood gain, which power 1 must attain. It admits powers from about 0.7 to 1.8."""
_MAX_MISSING_SHARE = 0.2
_SCALING_SWEEPS = 8
_MAX_BINS = 8


@dataclass(frozen=True, eq=False)
class _CountSample:
    counts: FloatArray
    weights: FloatArray
    factors: Sequence[IndexArray]
    covariates: Sequence[FloatArray]

    @cached_property
    def strata(self) -> list[IndexArray]:
        """The level codes of the model's terms, with each covariate in quantile bins."""
        quantiles = np.linspace(0, 1, min(_MAX_BINS, len(self.counts) // 10 + 1) + 1)[1:-1]
        return [
            *self.factors,
            *(np.searchsorted(np.quantile(covariate, quantiles), covariate) for covariate in self.covariates),
        ]

    def select_rows(self, rows: BoolArray | IndexArray) -> _CountSample:
        factors, covariates = [values[rows] for values in self.factors], [values[rows] for values in self.covariates]
        return _CountSample(self.counts[rows], self.weights[rows], factors, covariates)

    def has_collinear_covariate(self, values: FloatArray) -> bool:
        return any(
            np.ptp(covariate) and abs(np.corrcoef(covariate, values)[0, 1]) > 0.98 for covariate in self.covariates
        )

    def fit_means(self, exposure: FloatArray) -> FloatArray:
        """Return the Poisson means of the main-effects model, by iterative proportional fitting."""
        means = exposure * np.average(self.counts, weights=self.weights) / np.average(exposure, weights=self.weights)
        for codes in [*self.strata] * (_SCALING_SWEEPS if len(self.strata) > 1 else 1):
            observed, expected = (np.bincount(codes, self.weights * values) for values in (self.counts, means))
            means = means * (observed / np.maximum(expected, 1e-300))[codes]
        return means

    def compute_gains(self, exposure: FloatArray) -> dict[float, float]:
        """Return, for each power p, the quasi-log-likelihood gain of means proportional to exposure ** p."""
        log_exposure = np.log(exposure) - np.log(exposure.max())
        means = {power: self.fit_means(np.exp(np.maximum(power * log_exposure, -200))) for power in _POWERS}
        logliks = {
            power: self.weights @ (self.counts * np.log(fitted_means + 1e-300)) for power, fitted_means in means.items()
        }
        # Overdispersion inflates a likelihood ratio. The second estimate is that of the offset's own score.
        squared_residuals, variances = self.weights * (self.counts - means[1]) ** 2, self.weights * means[1]
        leverage = (log_exposure - np.average(log_exposure, weights=variances)) ** 2
        dispersion = max(
            squared_residuals.sum() / variances.sum(), squared_residuals @ leverage / (variances @ leverage + 1e-300)
        )
        parameter_count = 1 + sum(np.count_nonzero(np.bincount(codes)) - 1 for codes in self.strata)
        dispersion = max(1, dispersion * len(exposure) / max(len(exposure) - parameter_count, 1))
        return {power: float((loglik - logliks[0]) / dispersion) for power, loglik in logliks.items()}


def detect_exposure(
    counts: FloatArray,
    weights: FloatArray | None,
    read_candidates: CandidateReader,
    factors: Sequence[IndexArray] = (),
    covariates: Sequence[FloatArray] = (),
) -> RoleMatch | None:
    """Return the best supported exposure, if any. `factors` and `covariates` are the model's own terms."""
    weights = np.ones(len(counts)) if weights is None else weights
    is_valid = np.isfinite(counts + weights) & (weights > 0)
    is_event, is_zero = is_valid & (counts > 0), is_valid & (counts == 0)
    if not is_event.any():
        return None
    # Events carry the information and may be rare, so they are sampled apart and the zeros are reweighted to match.
    event_rows, zero_rows = sample_rows(is_event), sample_rows(is_zero)
    zero_weight = is_zero.sum() / max(len(zero_rows), 1) * len(event_rows) / is_event.sum()
    rows = np.union1d(event_rows, zero_rows)
    sample = _CountSample(counts, np.where(is_zero, zero_weight * weights, weights), factors, covariates).select_rows(
        rows
    )
    columns = [column for column in read_candidates(rows) if _is_admissible(column, sample)]
    # A Bonferroni correction keeps the rate of false refusals level as columns are added.
    min_gain = _MIN_GAIN + np.log(max(len(columns), 1))
    matches = [match for column in columns if (match := _test_column(column, sample, min_gain))]
    return max(matches, key=lambda match: match[0])[1] if matches else None


def _is_admissible(column: CandidateColumn, sample: _CountSample) -> bool:
    is_positive, is_event = column.numbers > 0, sample.counts > 0
    exposure = column.numbers[is_positive]
    # A claim amount is also proportional to the count, but it is 0 or blank wherever the count is 0.
    is_outcome = not is_event.all() and is_positive[~is_event].mean() < 0.5
    if is_outcome or is_positive[is_event].mean() < 1 - _MAX_MISSING_SHARE or np.ptp(exposure) == 0:
        return False
    sample = sample.select_rows(is_positive)
    # The model may already have the column's logarithm as a term.
    if (exposure == sample.counts).all() or sample.has_collinear_covariate(np.log(exposure)):
        return False
    if column.matches_heading(_EXPOSURE_HINT):
        return True
    if column.matches_heading(_OUTCOME_HINT) and not column.matches_heading(_VOLUME_HINT):
        return False
    return not (column.matches_heading(_COVARIATE_HINT) or is_identifier(exposure) or is_calendar_year(exposure))


def _test_column(column: CandidateColumn, sample: _CountSample, min_gain: float) -> tuple[float, RoleMatch] | None:
    """Return the gain of the column as an exposure, and the match."""
    is_positive = column.numbers > 0
    exposure = column.numbers[is_positive]
    gains = sample.select_rows(is_positive).compute_gains(exposure)
    if column.matches_heading(_VOLUME_HINT):
        min_gain = _MIN_GAIN_WITH_HINT
    if gains[1] > max(min_gain, _MIN_GAIN_SHARE * max(gains.values()) - 2):
        return gains[1], RoleMatch("exposure", column, "the counts are proportional to it")
    # A policy ends early after a claim, so in real portfolios the power of a duration is often only about 0.5.
    is_period = _is_policy_period(exposure)
    if (is_period or column.matches_heading(_EXPOSURE_HINT)) and gains[0.5] > -2:
        evidence = "most values are part or all of one year" if is_period else "its heading suggests one"
        return gains[1], RoleMatch("exposure", column, f"{evidence}, and the counts do not contradict it")
    if exposure.max() <= 1 and gains[0.5] > min_gain:
        return gains[1], RoleMatch("exposure", column, "its values are fractions, and the counts increase with them")
    return None


def _is_policy_period(values: FloatArray) -> bool:
    """Whether the mode is a full year in some unit, and the other values spread below it."""
    levels, frequencies = np.unique(values, return_counts=True)
    mode, runner_up = levels[frequencies.argmax()], np.sort(frequencies)[-2]
    is_clear_mode = frequencies.max() > max(len(values) / 10, 2 * int(runner_up) + 3)
    return bool(len(levels) > 5 and is_clear_mode and mode in _FULL_PERIODS and levels[-1] <= 1.01 * mode)
