"""Tests whether scores agree with their log-likelihoods and k, within rounding error."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from akaike.arrays import FloatArray, IndexArray
from akaike.core.criteria import AIC, BIC, Criterion
from akaike.core.rounding import compute_rounding_error

_MAX_N = 1e10
_MAX_BIC_PENALTY = 25  # of BIC per parameter, at the largest n


@dataclass(frozen=True)
class PenaltyAgreement:
    is_exact: bool
    """False if they agree up to a constant common to all rows, which confirms only the differences in k."""
    n: float | None


@dataclass(frozen=True)
class ImpliedPenalties:
    """Score + 2 loglik for the `rows` that have a score, a log-likelihood and k. Arrays have shape (rows,)."""

    rows: IndexArray
    values: FloatArray
    tolerance: FloatArray
    k: FloatArray

    def shift_parameter_counts(self, offset: float) -> Self:
        return replace(self, k=np.maximum(self.k + offset, 0))

    def find_agreement(self, criterion: Criterion, n: float | None) -> PenaltyAgreement | None:
        """Return None if the penalties are not those of `criterion`. If `n` is None, any common n is accepted."""
        if not criterion.needs_n:
            n = 1.0
        elif n is not None and n < self._compute_min_n(criterion):
            return None
        for is_exact in (True, False):
            best = n or self._estimate_n(criterion, is_exact)
            if self._compute_excess_error(criterion, np.array([best]), is_exact)[0] <= 0:
                return PenaltyAgreement(is_exact, best if criterion.needs_n else None)
        return None

    def compute_offsets(self, criterion: Criterion, n: float | None) -> FloatArray:
        """Return implied minus expected penalties. If `n` is None, use the n that minimises the median residual."""
        if n is None and criterion.needs_n:
            n_grid = np.unique(np.geomspace(self._compute_min_n(criterion), _MAX_N, 2000).round())
            residuals = np.abs(self.values[:200] - criterion.compute_penalty(self.k[:200], n_grid[:, None]))
            n = float(n_grid[np.argmin(np.median(residuals, axis=1))])
        with np.errstate(divide="ignore", invalid="ignore"):
            return self.values - criterion.compute_penalty(self.k, np.array(n or 1.0))

    def _compute_min_n(self, criterion: Criterion) -> float:
        return (
            2.0 if criterion.min_residual_df is None else float(np.floor(self.k.max())) + criterion.min_residual_df + 1
        )

    def _compute_excess_error(self, criterion: Criterion, n_grid: FloatArray, is_exact: bool) -> FloatArray:
        """Return, for each n in `n_grid`, the largest residual in excess of its tolerance."""
        offsets = np.atleast_2d(self.values - criterion.compute_penalty(self.k, n_grid[:, None]))
        tolerance, is_fractional = self.tolerance, self.k != np.round(self.k)
        if is_fractional.any():
            tolerance = tolerance + compute_rounding_error(self.k) * is_fractional * (
                _MAX_BIC_PENALTY if criterion.needs_n else 2
            )
        lowest, highest = (offsets - tolerance).max(axis=1), (offsets + tolerance).min(axis=1)
        excess: FloatArray = np.maximum(lowest, -highest) if is_exact else lowest - highest
        return excess

    def _estimate_n(self, criterion: Criterion, is_exact: bool) -> float:
        """Minimise the excess error, which is unimodal in n, by iterated grid search."""
        bounds = self._compute_min_n(criterion), max(_MAX_N, 2 * self._compute_min_n(criterion))
        while True:
            n_grid = np.unique(np.geomspace(*bounds, 17).round())
            excesses = self._compute_excess_error(criterion, n_grid, is_exact)
            best = int(np.argmin(excesses))
            next_bounds = float(n_grid[max(best - 1, 0)]), float(n_grid[min(best + 1, len(n_grid) - 1)])
            if excesses[best] <= 0 or next_bounds == bounds:
                return float(n_grid[best])
            bounds = next_bounds


def find_outlier_rows(offsets: FloatArray, tolerance: FloatArray) -> tuple[list[int], FloatArray]:
    """Return the indices beyond `tolerance`, and the offsets. If all are, offsets are relative to the median."""
    if not (np.abs(offsets) <= tolerance).any():
        offsets, tolerance = offsets - np.sort(offsets)[len(offsets) // 2], tolerance + tolerance.min()
    outliers: list[int] = np.flatnonzero(~(np.abs(offsets) <= tolerance)).tolist()
    return outliers or [int(np.argmax(np.abs(offsets)))], offsets


def explain_offset(criterion: Criterion, offset: float, tolerance: float, loglik: float, k: float) -> str:
    if criterion is BIC:
        return "it was fitted to a different number of observations, or counts other parameters"
    explanations = (
        (-2.0, "one parameter fewer is counted, as statsmodels does with the variance"),
        (2.0, "one parameter more is counted, such as a variance"),
        (-2 * k, "no penalty is added"),
        (-k, "the penalty is k where 2k belongs"),
    )
    for expected, explanation in explanations:
        if abs(offset - expected) <= 2 * tolerance:
            return explanation
    if criterion.min_residual_df is not None and offset < -2 * k:
        return f"n is too small for this k, which leaves {criterion.name} undefined"
    if loglik > 0:
        return "the log-likelihood has the opposite sign"
    if offset > 0 and criterion is AIC:
        return "it is an AICc or a BIC, or counts other parameters"
    return "a constant is left out of the likelihood, as R's extractAIC does"


def is_per_observation(scores: FloatArray, loglik: FloatArray | None, n: float | None) -> bool:
    """Return whether `scores` appear divided by n, as in Stata's glm. Without `loglik`, test their size and range."""
    if loglik is None:
        return bool(n and n >= 100 and np.abs(scores).max() < min(n / 10, 30) and 0 < np.ptp(scores) < 0.5)
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = -2 * loglik / scores
    if not np.isfinite(ratios).all() or ratios.min() < 4 or np.abs(scores).max() > 60:
        return False
    return bool(ratios.max() < 1.5 * ratios.min() and (n is None or 0.5 < np.median(ratios) / n < 1.5))
