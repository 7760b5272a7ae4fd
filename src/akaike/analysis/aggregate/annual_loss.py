"""The annual ceded loss C = min(max(S - aggregate deductible, 0), annual limit), with its error verified.

Each quantity is read from a lattice sized for it. The lattices are refined until two successive results agree.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cache

import numpy as np

from akaike.analysis.aggregate.compound import AggregateLattice, CompoundBatch, CompoundComponent, CountMixture
from akaike.analysis.aggregate.layer_severity import LayerSeverity, LossProfile
from akaike.arrays import BoolArray, FloatArray, IndexArray
from akaike.datasets.treaty import TreatyTerms
from akaike.distributions.base import Distribution
from akaike.errors import DomainError

_MAX_QUANTILE_ITERATIONS = 200
_MAX_LATTICE_END = 1e140


@dataclass(frozen=True)
class AnnualLoss:
    """The distribution of the annual ceded loss C. A divergent measure is `math.inf`."""

    mean: float
    sd: float
    var: float
    """The value at risk: the quantile of C at the level."""
    tvar: float
    """var + E max(C - var, 0) / (1 - level)."""
    attachment_probability: float
    """P(C > 0)."""
    exhaustion_probability: float
    """P(C = annual limit); 0 if there is no limit."""
    premium: float
    """The initial premium that, with the expected reinstatement premiums, equals `mean`."""


ANNUAL_FIELDS = tuple(member.name for member in fields(AnnualLoss))


@dataclass(frozen=True)
class LatticePrecision:
    cell_counts: tuple[int, ...]
    tolerance: float
    """The relative difference allowed between successive lattices."""
    probability_floor: float
    """A probability may also differ by this times P(S > 0)."""
    quadrature_tolerance: float
    knot_count: int
    """The number of values to which long lists of thresholds and limits are reduced."""


# The error falls at least as fast as the square root of the step, so by half with each refinement: the finer result's
# error is at most the difference, and typically a fifteenth of it.
VERIFIED_PRECISION = LatticePrecision(tuple(4**power for power in range(4, 11)), 5e-4, 1e-8, 1e-9, 512)
REPLICATE_PRECISION = LatticePrecision((64, 256, 1024, 4096), 2e-2, 1e-4, 1e-5, 24)


@dataclass(frozen=True, eq=False)
class AnnualModel:
    """A severity distribution and its annual counts, with one row of parameters per mixture that contains it."""

    severity: Distribution
    counts: CountMixture
    mixture_indices: IndexArray
    weights: FloatArray


@dataclass(frozen=True, eq=False)
class AnnualMixtures:
    """A batch of mixtures of annual distributions. In a mixture, one model holds for a whole year."""

    models: Sequence[AnnualModel]
    mixture_count: int
    profile: LossProfile
    typical_loss: float

    def compute_annual_losses(self, terms: TreatyTerms, level: float) -> list[AnnualLoss]:
        """Return the result of each mixture to 0.1%, or raise if that accuracy cannot be verified."""
        values, is_verified = self.estimate_measures(terms, level, VERIFIED_PRECISION)
        if not is_verified.all():
            raise DomainError(
                f"the annual loss to {terms.layer} cannot be computed to 0.1% on "
                f"{VERIFIED_PRECISION.cell_counts[-1]:,} grid points, because it spans too many orders of magnitude",
                "Use a lower level, a layer of limited width or a smaller expected number of losses",
            )
        return [AnnualLoss(*row) for row in values.tolist()]

    @np.errstate(all="ignore")
    def estimate_measures(
        self, terms: TreatyTerms, level: float, precision: LatticePrecision
    ) -> tuple[FloatArray, BoolArray]:
        """Return the `ANNUAL_FIELDS` with shape (mixture, field), and whether each row met the tolerance."""
        # A loss beyond the amount that exhausts the treaty has the same effect as that amount.
        cap = min(terms.layer.width, terms.aggregate_deductible + terms.annual_limit)
        settings = self.profile.compress_knots(precision.knot_count), terms.layer.attachment, cap, self.typical_loss
        components = []
        for model in self.models:
            severity = LayerSeverity(model.severity, len(model.weights), *settings, precision.quadrature_tolerance)
            components.append(CompoundComponent(severity, model.counts, model.mixture_indices, model.weights))
        batch = CompoundBatch(components, self.mixture_count, precision.cell_counts[-1])
        evaluator = _TreatyEvaluator(batch, terms, level, precision.probability_floor)
        values = np.full((self.mixture_count, len(ANNUAL_FIELDS)), np.nan)
        is_verified = np.zeros(self.mixture_count, dtype=bool)
        for cell_count in precision.cell_counts:
            if not len(pending := np.flatnonzero(~is_verified)):
                break
            refined, floors = evaluator.compute_measures(cell_count, pending)
            is_verified[pending] = np.isclose(values[pending], refined, precision.tolerance, floors).all(axis=1)
            values[pending] = refined
        return values, is_verified


class _TreatyEvaluator:
    def __init__(self, batch: CompoundBatch, terms: TreatyTerms, level: float, probability_floor: float) -> None:
        self._probability_floor = probability_floor
        self._batch, self._terms, self._tail_probability = batch, terms, 1 - level
        self._top = terms.aggregate_deductible + terms.annual_limit
        # Given that S > 0, a first guess at its scale; the quantile search corrects it and keeps the correction.
        scales = 4 * batch.mean / batch.nonzero_probability
        scales = np.where(np.isfinite(scales) & (scales > 0), scales, batch.components[0].severity.typical_loss)
        self._quantile_ends = batch.choose_lattice_end(np.minimum(scales + terms.aggregate_deductible, self._top))

    def compute_measures(self, cell_count: int, mixtures: IndexArray) -> tuple[FloatArray, FloatArray]:
        """Return the measures of `mixtures`, and the absolute errors that are negligible, each (mixture, field)."""
        batch, terms, deductible = self._batch, self._terms, self._terms.aggregate_deductible
        total_mean, total_square = batch.mean[mixtures], batch.second_moment[mixtures]

        @cache
        def build_lattice(end: float) -> AggregateLattice:
            return batch.build_lattice(end, cell_count, mixtures)

        def compute_excess(x: float, is_inclusive: bool = False) -> FloatArray:
            """Return P(S > x), E max(S - x, 0) and E max(S - x, 0)², with shape (3, mixture)."""
            if x == 0:
                return np.array([batch.nonzero_probability[mixtures], total_mean, total_square])
            if x == np.inf:
                return np.zeros((3, len(mixtures)))
            lattice = build_lattice(float(batch.choose_lattice_end(x)))
            first = lattice.compute_stop_loss(x)
            second = np.where(
                total_square < np.inf, total_square - lattice.compute_limited_square(x) - 2 * x * first, np.inf
            )
            excess = np.array([lattice.compute_survival(x, is_inclusive), first, second]).clip(0)
            # Far above the distribution, the moments are below the rounding error of the lattice.
            survival_below = lattice.cell_survival[:, int(x / lattice.step) - 1]
            excess[1:, survival_below < 1e-11 * batch.nonzero_probability[mixtures]] = 0
            return np.where(np.isinf(np.array([np.zeros_like(first), total_mean, total_square])), np.inf, excess)

        attachment_probability, excess, excess_square = compute_excess(deductible)
        exhaustion_probability, overflow, overflow_square = compute_excess(self._top, is_inclusive=True)
        mean = np.maximum(excess - overflow, 0)
        square = excess_square - overflow_square - (2 * terms.annual_limit * overflow if self._top < np.inf else 0)
        sd = np.where(square < np.inf, np.sqrt(np.maximum(square - mean**2, 0)), np.inf)
        reinstated = excess - compute_excess(deductible + terms.reinstatable_amount)[1]
        premium = mean
        if terms.reinstatable_amount:
            premium = mean / (1 + terms.reinstatement_rate * np.maximum(reinstated, 0) / terms.layer.width)

        is_exhausted = exhaustion_probability > self._tail_probability
        var = np.where(is_exhausted, terms.annual_limit, 0.0)
        tail_excess = np.where(is_exhausted, 0, mean)
        if len(rows := np.flatnonzero((attachment_probability > self._tail_probability) & ~is_exhausted)):
            quantiles, stop_losses = self._find_quantiles(cell_count, mixtures[rows])
            var[rows] = np.clip(quantiles - deductible, 0, terms.annual_limit)
            tail_excess[rows] = np.maximum(stop_losses - overflow[rows], 0)
        tvar = np.minimum(var + tail_excess / self._tail_probability, terms.annual_limit)

        values = np.array([mean, sd, var, tvar, attachment_probability, exhaustion_probability, premium]).T
        values[:, 4:6] = values[:, 4:6].clip(0, 1)
        amount_floor, sd_floor = 1e-9 * total_mean, 1e-5 * np.sqrt(total_square)
        probability_floor, tvar_floor = (
            self._probability_floor * batch.nonzero_probability[mixtures],
            amount_floor / self._tail_probability,
        )
        floors = [amount_floor, sd_floor, amount_floor, tvar_floor, probability_floor, probability_floor, amount_floor]
        return values, np.nan_to_num(np.array(floors).T, posinf=0)

    def _find_quantiles(self, cell_count: int, mixtures: IndexArray) -> FloatArray:
        """Return the quantiles of S and E max(S - quantile, 0), each from a lattice that it fills well; else NaN."""
        results, ends = np.full((2, len(mixtures)), np.nan), self._quantile_ends
        max_end = self._batch.choose_lattice_end(min(self._top, _MAX_LATTICE_END))
        is_pending = np.ones(len(mixtures), dtype=bool)
        for _ in range(_MAX_QUANTILE_ITERATIONS):
            for end in np.unique(ends[mixtures[is_pending]]).tolist():
                if not len(rows := np.flatnonzero(is_pending & (ends[mixtures] == end))):
                    continue
                lattice = self._batch.build_lattice(end, cell_count, mixtures[rows])
                quantiles = np.minimum(
                    lattice.find_quantile(self._tail_probability), self._top if end >= max_end else np.inf
                )
                is_found = (quantiles >= end / 3) & (quantiles < np.inf)
                results[:, rows[is_found]] = np.array([quantiles, lattice.compute_stop_loss(quantiles)])[:, is_found]
                next_ends = self._batch.choose_lattice_end(np.where(quantiles < np.inf, 1.25 * quantiles, 2 * end))
                ends[mixtures[rows]] = np.where(is_found, end, next_ends.clip(end / 2**20, max_end))
                is_pending[rows] = ends[mixtures[rows]] != end
            if not is_pending.any():
                break
        return results
