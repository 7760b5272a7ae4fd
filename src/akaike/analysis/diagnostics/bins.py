"""Observed and expected counts in bins."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from akaike.arrays import FloatArray
from akaike.datasets.observations import FrequencyData
from akaike.distributions.base import Distribution
from akaike.fitting.univariate.likelihood import LikelihoodData
from akaike.numerics.weighted_points import WeightedPoints

_MAX_COUNT_BINS = 60
_MAX_BANDS = 200
_NO_DEDUCTIBLE = np.finfo(float).tiny
"""Represents a deductible of 0, because compression takes logs."""


def choose_breakpoints(data: LikelihoodData) -> FloatArray:
    """Return the bounds of the data's own classes or bands; for individual losses, log-spaced breakpoints."""
    rows = data.observations
    if isinstance(rows, FrequencyData):
        min_count = max(rows.lower.min() - 1, 0)
        max_count = max(rows.lower.max(), rows.upper[rows.upper < np.inf].max() - 1)
        if max_count - min_count <= _MAX_COUNT_BINS:
            return np.arange(min_count, max_count + 1, dtype=float)
        return np.unique(np.geomspace(min_count + 1, max_count + 1, _MAX_COUNT_BINS).round() - 1)
    if len(data.bands):
        bounds = np.unique(np.concatenate([*data.bands.columns, data.censored.columns[0]]))
        return subsample_evenly(bounds[bounds > rows.deductible.min()], _MAX_BANDS)
    class_count = int(np.clip(2 * rows.n**0.35, 4, 40))
    breakpoints = np.geomspace(rows.lower.min(), rows.lower.max(), class_count + 1)[1:-1]
    if unit := detect_rounding_unit(data):
        breakpoints = (np.floor(breakpoints / unit) + 0.5) * unit
    return np.unique(breakpoints)


def detect_rounding_unit(data: LikelihoodData) -> float:
    """Return the unit to which losses were rounded if their ties would bias the distance tests, otherwise 0."""
    (losses,), ties = data.exact.columns, data.exact.weights
    if len(losses) < 2 or ties.max() <= max(1, 0.2 * np.sqrt(ties.sum())):
        return 0.0
    unit = float(np.diff(losses).min())
    return unit if np.allclose(losses / unit, np.round(losses / unit), rtol=0, atol=1e-3) else 0.0


def subsample_evenly(values: FloatArray, max_count: int) -> FloatArray:
    return values.take(np.linspace(0, len(values) - 1, min(max_count, len(values))).round().astype(int))


@dataclass(frozen=True, eq=False)
class BinnedCounts:
    """Bins (edges[i], edges[i + 1]] that cover the real line and split no band or censored row."""

    edges: FloatArray
    observed: FloatArray
    conditions: WeightedPoints
    """The deductibles or exposures, on which a row's bin probabilities depend."""
    has_exposure: bool

    @classmethod
    def from_likelihood_data(cls, data: LikelihoodData) -> Self:
        rows, breakpoints = data.observations, choose_breakpoints(data)
        is_interval = rows.lower < rows.upper
        opened_counts = np.searchsorted(np.sort(rows.lower[is_interval]), breakpoints, side="left")
        closed_counts = np.searchsorted(np.sort(rows.upper[is_interval]), breakpoints, side="right")
        breakpoints = breakpoints[opened_counts == closed_counts]
        observed = np.bincount(np.searchsorted(breakpoints, rows.upper), rows.weights, minlength=len(breakpoints) + 1)
        has_exposure = isinstance(rows, FrequencyData)
        conditions = WeightedPoints.from_rows(
            rows.weights, rows.exposure if has_exposure else np.maximum(rows.deductible, _NO_DEDUCTIBLE)
        )
        return cls(
            np.concatenate([[-np.inf], breakpoints, [np.inf]]),
            observed.astype(float),
            conditions.compress_bins(400),
            has_exposure,
        )

    def compute_probabilities(self, distribution: Distribution) -> FloatArray:
        """Return bin probabilities of shape (bin, condition, parameter row)."""
        conditions = self.conditions.columns[0]
        edges = self.edges[:, None, None]
        if self.has_exposure:
            log_survival = distribution.apply_exposure(conditions).compute_log_survival(edges)
        else:
            log_survival_at_deductible = distribution.compute_log_survival(
                np.where(conditions > _NO_DEDUCTIBLE, conditions, -np.inf)
            )
            log_survival = np.minimum(distribution.compute_log_survival(edges) - log_survival_at_deductible, 0)
        return np.asarray(-np.diff(np.exp(log_survival), axis=0)).transpose(0, 2, 1)

    def compute_expected_counts(self, distribution: Distribution) -> FloatArray:
        """Return expected counts of shape (bin, parameter row)."""
        return np.asarray(self.conditions.weights @ self.compute_probabilities(distribution))
