"""A table's columns of scores, log-likelihoods and parameter counts, as numbers."""

from dataclasses import dataclass

import numpy as np

from akaike.arrays import FloatArray
from akaike.core.criteria import Criterion
from akaike.core.rounding import compute_rounding_error
from akaike.parsing.score_headings import ScoreRole
from akaike.parsing.scores.header import ScoreTableColumn
from akaike.parsing.scores.penalty_agreement import ImpliedPenalties


@dataclass(frozen=True)
class LoglikSeries:
    column: ScoreTableColumn
    values: FloatArray
    tolerance: FloatArray
    factor: float = 1.0
    """Each value is its cell times this."""
    has_known_sign: bool = True

    @property
    def is_divided_by_c_hat(self) -> bool:
        return self.column.spec.is_quasi


@dataclass(frozen=True)
class ParameterCountSeries:
    column: ScoreTableColumn
    values: FloatArray
    lower_bounds: FloatArray | None = None
    """Set where the column is certain only of the differences in k."""


@dataclass(frozen=True)
class ScoreSeries:
    """A column of scores, or of their differences."""

    column: ScoreTableColumn
    criterion: Criterion
    values: FloatArray

    @property
    def is_difference(self) -> bool:
        return self.column.role == ScoreRole.DELTA

    def derive_loglik(self, k: FloatArray) -> LoglikSeries:
        """Return the log-likelihoods that these AIC values and `k` imply."""
        values = (self.criterion.compute_penalty(k, np.array(1.0)) - self.values) / 2
        return LoglikSeries(self.column, values, compute_rounding_error(self.values) / 2)

    def derive_penalties(
        self, loglik: LoglikSeries | None, k: FloatArray, c_hat: float | None
    ) -> ImpliedPenalties | None:
        """Return None if no row has a comparable score, log-likelihood and k."""
        if (
            loglik is None
            or loglik.column == self.column
            or (loglik.is_divided_by_c_hat and not self.criterion.is_quasi)
        ):
            return None
        divisor = c_hat if self.criterion.is_quasi and not loglik.is_divided_by_c_hat else 1.0
        rows = np.flatnonzero(~np.isnan(self.values + loglik.values + k))
        if divisor is None or not rows.size:
            return None
        scores, values, tolerance = self.values[rows], loglik.values[rows] / divisor, loglik.tolerance[rows] / divisor
        if divisor != 1:  # c-hat is itself rounded
            tolerance = (
                tolerance + np.abs(values - np.median(values)) * compute_rounding_error(np.array([divisor])) / divisor
            )
        return ImpliedPenalties(rows, scores + 2 * values, compute_rounding_error(scores) + 2 * tolerance, k[rows])
