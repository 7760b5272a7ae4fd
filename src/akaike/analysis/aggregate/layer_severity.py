"""The survival function of one loss to a layer, with its moments and its discretization."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Self

import numpy as np

from akaike.analysis.risk.policy_limits import assign_to_knots
from akaike.analysis.risk.quadrature import integrate_survival_function
from akaike.arrays import FloatArray, IndexArray
from akaike.distributions.base import Distribution

_MAX_KNOTS = 512
_GAUSS_OFFSETS = 0.5 + np.array([-0.5, 0.5]) / np.sqrt(3)


@dataclass(frozen=True, eq=False)
class LossProfile:
    """The joint distribution of the reported losses' thresholds and policy limits, each in ascending order."""

    thresholds: FloatArray
    """0 where there is none."""
    limits: FloatArray
    """On the ground-up loss; infinite where there is none."""
    masses: FloatArray
    """Shape (threshold, limit); they sum to 1."""

    @classmethod
    def from_columns(
        cls,
        thresholds: FloatArray,
        limits: FloatArray | None = None,
        weights: FloatArray | None = None,
        max_knot_count: int = _MAX_KNOTS,
    ) -> Self:
        """Tabulate rows, whose columns broadcast. Beyond `max_knot_count` distinct values, a column is interpolated."""
        thresholds, limits, weights = np.broadcast_arrays(
            thresholds, np.inf if limits is None else limits, 1.0 if weights is None else weights
        )
        threshold_knots, threshold_terms = assign_to_knots(thresholds, max_knot_count)
        limit_knots, limit_terms = assign_to_knots(limits, max_knot_count)
        masses = np.zeros((len(threshold_knots), len(limit_knots)))
        for (rows, row_shares), (columns, column_shares) in product(threshold_terms, limit_terms):
            np.add.at(masses, (rows, columns), weights * row_shares * column_shares)
        return cls(threshold_knots, limit_knots, masses / masses.sum())

    def compress_knots(self, max_count: int) -> Self:
        rows, columns = np.nonzero(self.masses)
        return self.from_columns(self.thresholds[rows], self.limits[columns], self.masses[rows, columns], max_count)

    @cached_property
    def steps(self) -> FloatArray:
        """The thresholds and limits, which divide the line into len(steps) + 1 segments."""
        return np.union1d(self.thresholds, self.limits)

    @cached_property
    def segment_masses(self) -> tuple[FloatArray, FloatArray]:
        """The mass whose threshold is above each segment, and by (threshold, segment) the mass that spans it."""
        starts = np.append(-np.inf, self.steps)
        tail_masses = np.pad(np.cumsum(self.masses[:, ::-1], axis=1)[:, ::-1], ((0, 0), (0, 1)))
        unlimited = tail_masses[:, np.searchsorted(self.limits, starts, side="right")]
        is_reached = self.thresholds[:, None] <= starts
        return (unlimited * ~is_reached).sum(axis=0), unlimited * is_reached


@dataclass(frozen=True, eq=False)
class LayerSeverity:
    """Y = min(max(min(X, policy limit) - attachment, 0), cap) for a reported loss X.

    `distribution` has scalar parameters, or parameters of shape (row_count, 1). Every result has one row for each.
    """

    distribution: Distribution
    row_count: int
    profile: LossProfile
    attachment: float
    cap: float
    typical_loss: float
    """Scales the quadrature of an interval that starts at 0."""
    tolerance: float = 1e-9
    """The relative tolerance of the quadrature."""

    def select_rows(self, rows: IndexArray) -> Self:
        return replace(self, distribution=self.distribution.select_indices(rows), row_count=len(rows))

    @cached_property
    def _log_factors(self) -> FloatArray:
        """log Σ mass / S(threshold) over the losses that span each segment, with shape (row, segment)."""
        thresholds = np.where(self.profile.thresholds > 0, self.profile.thresholds, -np.inf)
        log_survival = np.broadcast_to(
            self.distribution.compute_log_survival(thresholds), (self.row_count, len(thresholds))
        )
        return np.asarray(
            np.logaddexp.reduce(np.log(self.profile.segment_masses[1]) - log_survival[:, :, None], axis=1)
        )

    def _compute_terms(self, x: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Split P(limited loss > x) into the part from thresholds above x, and the part proportional to S(x)."""
        segments = np.searchsorted(self.profile.steps, x, side="right")
        fitted = np.exp(self.distribution.compute_log_survival(x) + self._log_factors[:, segments])
        return self.profile.segment_masses[0][segments], fitted

    def compute_survival(self, y: FloatArray) -> FloatArray:
        """Return P(Y > y) with shape (row, len(y))."""
        constant, fitted = self._compute_terms(self.attachment + y)
        return np.where(y < self.cap, constant + fitted, 0)

    def integrate_survival(self, edges: FloatArray, order: int = 0) -> FloatArray:
        """Return ∫ y^order P(Y > y) dy between consecutive `edges`, with shape (row, interval). `order` is 0 or 1."""
        steps = self.profile.steps - self.attachment
        end = min(edges[-1], self.cap, steps[-1])
        points = np.unique(np.append(edges, steps).clip(edges[0], max(end, edges[0])))
        lower, upper = points[:-1], points[1:]
        # The nudge keeps rounding in attachment + (step - attachment) from landing just below the step.
        constant, fitted = self._compute_terms((self.attachment + lower) * (1 + 4e-16))
        rows, columns = np.nonzero(fitted > 0)
        bounds = self.attachment + lower[columns], self.attachment + upper[columns]
        ratios = integrate_survival_function(self.distribution, rows, *bounds, self.typical_loss, self.tolerance)
        if order:
            ratios = np.where(lower[columns] > 0, lower[columns] * ratios, 0)
            ratios += integrate_survival_function(
                self.distribution, rows, *bounds, self.typical_loss, self.tolerance, 1
            )
        fitted[rows, columns] *= ratios
        fitted += np.where(constant > 0, constant * (upper ** (1 + order) - lower ** (1 + order)) / (1 + order), 0)
        integrals = np.zeros((self.row_count, len(edges) - 1))
        np.add.at(integrals.T, np.searchsorted(edges, lower, side="right") - 1, fitted.T)
        return integrals

    def compute_moment(self, order: int) -> FloatArray:
        """Return E Y^order for an `order` of 1 or 2; infinite where it diverges."""
        return order * self.integrate_survival(np.array([0, np.inf]), order - 1)[:, 0]

    def compute_cell_averages(self, step: float, cell_count: int, block_integrals: FloatArray) -> FloatArray:
        """Return the average of P(Y > y) over each grid cell: the survival function of a lattice with the same mean.

        Two-point Gauss estimates are rescaled to `block_integrals`, the exact integrals over the cells
        [0, 1), [1, 2), [2, 4), [4, 8) and so on. That preserves the mean even where most losses fall in one cell.
        """
        used_count = int(min(cell_count, np.ceil(self.cap / step)))
        starts = step * np.arange(used_count)
        widths = np.minimum(step, self.cap - starts)
        averages = np.zeros((self.row_count, cell_count))
        for offset in _GAUSS_OFFSETS:
            averages[:, :used_count] += self.compute_survival(starts + offset * widths) * widths
        block_starts = (1 << np.arange(cell_count.bit_length())) // 2
        # Where both nodes of every cell of a block lie beyond the losses, its first cell takes the block's integral.
        averages[:, block_starts] += 1e-300
        factors = block_integrals / np.add.reduceat(averages, block_starts, axis=1)
        return np.asarray(averages * np.repeat(factors, np.diff(block_starts, append=cell_count), axis=1) / step)

    @cached_property
    def atom_locations(self) -> FloatArray:
        """The values above 0 that Y takes with positive probability: the cap, then limits by descending weight."""
        offsets = self.profile.limits[np.argsort(-self.profile.masses.sum(axis=0), kind="stable")] - self.attachment
        locations = np.append(self.cap, offsets[(offsets > 0) & (offsets < self.cap * (1 - 1e-12))])
        return np.asarray(locations[locations < np.inf])

    def compute_atom_masses(self, locations: FloatArray) -> FloatArray:
        margin = 1e-12 * (self.attachment + locations)
        return self.compute_survival(locations - margin) - self.compute_survival(locations + margin)
