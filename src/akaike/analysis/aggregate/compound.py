"""A batch of mixtures of compound distributions S = Y₁ + ... + Y_N, evaluated on a lattice by the FFT.

The lattice survival function of S has the generating function (1 - P_N(1 - (1 - z) G(z))) / (1 - z), where G is that
of one loss. Working with survival functions keeps the relative precision of rare losses, and makes the result on
[0, end] independent of the severity beyond `end`. Exponential tilting removes the wrap-around of the transform.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from akaike.analysis.aggregate.layer_severity import LayerSeverity
from akaike.arrays import BoolArray, ComplexArray, FloatArray, IndexArray
from akaike.distributions.families.base import CountFamily

_TILT = 22.0
"""Wrap-around is damped by exp(-22), and rounding error in the half of the transform that is used grows by exp(11)."""
_MAX_ATOM_DIVISIONS = 64

type CountMixture = Sequence[tuple[CountFamily, FloatArray]]
"""Count distributions with their weights of shape (row,), which sum to 1 over the sequence."""


@dataclass(frozen=True, eq=False)
class CompoundComponent:
    """One severity model with its counts. Parameters have one row per mixture that contains it."""

    severity: LayerSeverity
    counts: CountMixture
    mixture_indices: IndexArray
    weights: FloatArray

    def select_rows(self, rows: IndexArray) -> CompoundComponent:
        counts = [(family.select_indices(rows), weights[rows]) for family, weights in self.counts]
        return CompoundComponent(
            self.severity.select_rows(rows), counts, self.mixture_indices[rows], self.weights[rows]
        )

    @cached_property
    def factorial_moments(self) -> FloatArray:
        """E N and E N(N - 1), with shape (2, row)."""
        moments = np.zeros((2, len(self.weights)))
        for family, weights in self.counts:
            for total, moment in zip(moments, family.factorial_moments, strict=True):
                total += weights * np.ravel(moment)
        return moments

    def compute_pgf_complement(self, u: ComplexArray) -> ComplexArray:
        """Return 1 - E (1 - u)^N for `u` of shape (row, point)."""
        result = np.zeros(u.shape, complex)
        for family, weights in self.counts:
            rows = np.flatnonzero(weights)
            result[rows] += weights[rows, None] * family.select_indices(rows).compute_pgf_complement(u[rows])
        return result


@dataclass(frozen=True, eq=False)
class AggregateLattice:
    """The distribution of S on [0, end]. Arrays have one row per selected mixture."""

    step: float
    cell_survival: FloatArray
    """The average of P(S > x) over each cell."""
    atoms: FloatArray
    """P(S = x) at the start of each cell; 0 in the first."""
    nonzero_probability: FloatArray
    mean: FloatArray
    variance_inflation: FloatArray
    """The excess of E S² on the lattice over its true value."""

    @cached_property
    def survival_curve(self) -> tuple[FloatArray, FloatArray]:
        """Points x and P(S > x), between which it is linear. Each x occurs twice: as a left and as a right limit."""
        cumulative_atoms = np.cumsum(self.atoms, axis=1)
        # With the atoms added back the function is continuous, and a cell's average is its value at the midpoint.
        at_midpoints = self.cell_survival + cumulative_atoms
        at_starts = np.hstack([self.nonzero_probability[:, None], (at_midpoints[:, :-1] + at_midpoints[:, 1:]) / 2])
        # The density jumps, or is infinite, just above an atom, so the value there is extrapolated from below.
        extrapolated = 1.5 * at_midpoints[:, 1:-1] - 0.5 * at_midpoints[:, :-2]
        at_starts[:, 2:] = np.where(self.atoms[:, 2:] != 0, extrapolated, at_starts[:, 2:])
        right_limits = at_starts - cumulative_atoms
        curve = np.stack([right_limits + self.atoms, right_limits, self.cell_survival], axis=2)
        x = self.step * (np.arange(self.atoms.shape[1])[:, None] + [0, 0, 0.5])
        return x.ravel(), curve.reshape(len(curve), -1)

    def compute_survival(self, x: float, is_inclusive: bool = False) -> FloatArray:
        """Return P(S > x), or P(S >= x) if `is_inclusive`."""
        points, curve = self.survival_curve
        x += self.step * (-1e-7 if is_inclusive else 1e-7)
        index = np.searchsorted(points, x)
        fraction = (x - points[index - 1]) / (points[index] - points[index - 1])
        return np.asarray(curve[:, index - 1] + fraction * (curve[:, index] - curve[:, index - 1]))

    def find_quantile(self, tail_probability: float) -> FloatArray:
        """Return the smallest x with P(S > x) <= `tail_probability`; infinite where it lies beyond the lattice."""
        points, curve = self.survival_curve
        is_reached = curve <= tail_probability
        rows, indices = np.arange(len(curve)), is_reached.argmax(axis=1).clip(1)
        before, after = curve[rows, indices - 1], curve[rows, indices]
        fraction = np.nan_to_num((before - tail_probability) / (before - after)).clip(0, 1)
        quantiles = points[indices - 1] + fraction * (points[indices] - points[indices - 1])
        return np.where(is_reached.any(axis=1), quantiles, np.inf)

    def compute_stop_loss(self, x: FloatArray | float) -> FloatArray:
        """Return E max(S - x, 0), for one x or one per row."""
        return np.maximum(self.mean - (self._clip_cells(x) * self.cell_survival).sum(axis=1), 0)

    def compute_limited_square(self, x: float) -> FloatArray:
        """Return E min(S, x)², less `variance_inflation`, so that the true E S² can be subtracted from it."""
        widths, starts = self._clip_cells(x), self.step * np.arange(self.atoms.shape[1])
        return np.asarray((widths * (2 * starts + widths) * self.cell_survival).sum(axis=1) - self.variance_inflation)

    def _clip_cells(self, x: FloatArray | float) -> FloatArray:
        """Return the length of each cell that lies below x."""
        return np.asarray((np.reshape(x, (-1, 1)) - self.step * np.arange(self.atoms.shape[1])).clip(0, self.step))


class CompoundBatch:
    """`mixture_count` mixtures of `components`, whose severities share one profile, attachment and cap."""

    def __init__(self, components: Sequence[CompoundComponent], mixture_count: int, max_cell_count: int) -> None:
        self.components, self.mixture_count, self._max_cell_count = components, mixture_count, max_cell_count
        self._integrals: dict[tuple[int, float], tuple[BoolArray, FloatArray]] = {}
        self.mean, self.second_moment, self.nonzero_probability = np.zeros((3, mixture_count))
        for component in components:
            severity, indices, weights = component.severity, component.mixture_indices, component.weights
            (count_mean, pair_mean), first = component.factorial_moments, severity.compute_moment(1)
            second = count_mean * severity.compute_moment(2) + pair_mean * first**2
            # A weight that underflowed to 0 is still positive.
            self.mean[indices] += np.where(first < np.inf, weights * count_mean * first, np.inf)
            self.second_moment[indices] += np.where(second < np.inf, weights * second, np.inf)
            reach_probability = severity.compute_survival(np.zeros(1)).astype(complex)
            self.nonzero_probability[indices] += (
                weights * component.compute_pgf_complement(reach_probability)[:, 0].real
            )

    @cached_property
    def _lattice_unit(self) -> float:
        """A common divisor of the severity's main atoms. Steps are this times a power of 2, so as to contain them."""
        locations = self.components[0].severity.atom_locations[:_MAX_ATOM_DIVISIONS].tolist()
        unit = smallest = locations[0] if locations else 1.0
        for location in locations[1:]:
            divisor, remainder = max(unit, location), min(unit, location)
            while remainder > 1e-9 * min(unit, location):
                divisor, remainder = remainder, abs(divisor - remainder * round(divisor / remainder))
            if divisor * _MAX_ATOM_DIVISIONS >= min(smallest, location):
                unit, smallest = divisor, min(smallest, location)
        return float(unit)

    def choose_lattice_end(self, x: FloatArray | float) -> FloatArray:
        """Return the smallest permitted lattice end that leaves a margin above x."""
        return np.asarray(self._lattice_unit * 2 ** np.ceil(np.log2(1.02 * x / self._lattice_unit)))

    def build_lattice(self, end: float, cell_count: int, mixtures: IndexArray) -> AggregateLattice:
        """Evaluate the ascending `mixtures` on `cell_count` cells, a power of 2, that cover [0, `end`]."""
        step, cells = end / cell_count, np.arange(cell_count)
        tilt = np.exp(-_TILT / (2 * cell_count) * cells)
        one_minus_z = -np.expm1(-(_TILT + 2j * np.pi * np.arange(cell_count + 1)) / (2 * cell_count))
        survival_transform, atom_transform = np.zeros((2, len(mixtures), cell_count + 1), complex)
        variance_inflation = np.zeros(len(mixtures))
        locations = self.components[0].severity.atom_locations
        atom_cells = np.round(np.minimum(locations / step, cell_count)).astype(int)
        is_on_lattice = (atom_cells < cell_count) & np.isclose(atom_cells * step, locations, rtol=1e-9, atol=0)
        for component, integrals in self._select_components(end, mixtures):
            severity, weights = component.severity, component.weights
            rows = np.searchsorted(mixtures, component.mixture_indices)
            # The blocks are stored for the finest lattice, so a coarser one sums the first few.
            merged_count = self._max_cell_count.bit_length() - cell_count.bit_length() + 1
            blocks = np.hstack([integrals[:, :merged_count].sum(axis=1, keepdims=True), integrals[:, merged_count:-1]])
            averages = severity.compute_cell_averages(step, cell_count, blocks)
            u = one_minus_z * np.fft.rfft(averages * tilt, 2 * cell_count)
            survival_transform[rows] += weights[:, None] * component.compute_pgf_complement(u)
            square_excess = (averages * (2 * cells + 1)).sum(axis=1) * step**2 - 2 * integrals[:, -1]
            variance_inflation[rows] += weights * component.factorial_moments[0] * square_excess
            if is_on_lattice.any():
                # S has an atom wherever every loss is 0 or at an atom.
                masses = np.zeros(averages.shape)
                masses[:, atom_cells[is_on_lattice]] = severity.compute_atom_masses(locations[is_on_lattice])
                u = severity.compute_survival(np.zeros(1)) - np.fft.rfft(masses * tilt, 2 * cell_count)
                atom_transform[rows] -= weights[:, None] * component.compute_pgf_complement(u)
        cell_survival = np.fft.irfft(survival_transform / one_minus_z)[:, :cell_count] / tilt
        atoms = np.fft.irfft(atom_transform)[:, :cell_count] / tilt
        atom_spacing = max(np.gcd.reduce(atom_cells[is_on_lattice]), 1)
        atoms[:, (cells % atom_spacing > 0) | (cells == 0)] = 0
        return AggregateLattice(
            step, cell_survival, atoms, self.nonzero_probability[mixtures], self.mean[mixtures], variance_inflation
        )

    def _select_components(self, end: float, mixtures: IndexArray) -> Iterator[tuple[CompoundComponent, FloatArray]]:
        """Yield each component's rows in `mixtures`, with their integrals on [0, `end`], which are computed once.

        The columns are ∫ P(Y > y) dy over each dyadic block of the finest lattice, then ∫ y P(Y > y) dy over all.
        """
        edges = np.append(0, end / 2.0 ** np.arange(self._max_cell_count.bit_length())[::-1])
        for index, component in enumerate(self.components):
            is_selected = np.isin(component.mixture_indices, mixtures) & (component.weights > 0)
            empty = np.zeros(len(is_selected), dtype=bool), np.empty((len(is_selected), len(edges)))
            is_known, integrals = self._integrals.setdefault((index, end), empty)
            if len(rows := np.flatnonzero(is_selected & ~is_known)):
                severity = component.severity.select_rows(rows)
                first_moments = severity.integrate_survival(edges[[0, -1]], order=1)
                integrals[rows], is_known[rows] = np.hstack([severity.integrate_survival(edges), first_moments]), True
            if len(rows := np.flatnonzero(is_selected)):
                yield component if is_selected.all() else component.select_rows(rows), integrals[rows]
