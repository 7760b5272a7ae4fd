"""Ranks candidates by a criterion. The result is plain data, stored by column."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from akaike.arrays import FloatArray, IndexArray, replace_nan_with_none
from akaike.core import weights
from akaike.core.candidates import Candidate, CandidateTable, add_model_context, check_common_basis
from akaike.core.criteria import TIC, Criterion, check_c_hat, check_k, check_n
from akaike.core.fitted_model import BoundaryLimit, FittedModel, PenaltyTrace
from akaike.errors import AkaikeError
from akaike.formatting import format_names

NEGLIGIBLE_WEIGHT = 0.001
"""Below this weight, a model has no caveats of its own in a report."""


class RankedModel(NamedTuple):
    """One row of a `Ranking`."""

    name: str
    rank: int
    loglik: float | None
    k: float | None
    score: float | None
    delta: float
    relative_likelihood: float
    weight: float
    cumulative_weight: float
    in_confidence_set: bool
    evidence_ratio: float
    """Support for the leader over this model; infinite on overflow."""
    known_k: float | None
    """k, or its lower bound where only that is known."""
    input_index: int
    """The model's index among the candidates as they were given."""
    fit: FittedModel | None

    @property
    def params(self) -> dict[str, float] | None:
        """Like `se`, None at a boundary and for a model that was fitted elsewhere."""
        return self.fit.params if self.fit else None

    @property
    def se(self) -> dict[str, float] | None:
        return self.fit.se if self.fit else None

    @property
    def limit(self) -> BoundaryLimit | None:
        return self.fit.limit if self.fit else None

    @property
    def is_negligible(self) -> bool:
        return self.weight < NEGLIGIBLE_WEIGHT and not self.in_confidence_set

    @property
    def boundary(self) -> bool:
        return self.limit is not None

    @property
    def trace(self) -> PenaltyTrace | None:
        return self.fit.trace if self.fit else None

    @property
    def tic(self) -> float | None:
        return _compute_tic(self.loglik, self.fit)

    @property
    def risk(self) -> dict[str, float | None] | None:
        return self.fit.risk if self.fit else None


@dataclass(frozen=True)
class ExcludedModel:
    name: str
    reason: str


@dataclass(frozen=True, eq=False)
class Ranking:
    """Models in ascending order of score. Every array has shape (models,)."""

    criterion: str
    candidates: CandidateTable
    input_indices: IndexArray
    scores: FloatArray
    """NaN where only a difference was given."""
    excluded: tuple[ExcludedModel, ...]
    n: float | None
    c_hat: float | None
    stated_weight_total: float | None = None
    """The sum of the source table's own weights, where it shows that rows are missing."""

    @cached_property
    def _sort_keys(self) -> FloatArray:
        return _select_sort_keys(self.candidates, self.scores)

    @cached_property
    def deltas(self) -> FloatArray:
        return weights.compute_deltas(self._sort_keys)

    @cached_property
    def weights(self) -> FloatArray:
        return weights.compute_weights(self._sort_keys)

    @cached_property
    def models(self) -> tuple[RankedModel, ...]:
        """The rows, best first."""
        keys, candidates = self._sort_keys, self.candidates
        ranks, cumulative_weights = weights.compute_ranks(keys), np.minimum(np.cumsum(self.weights), 1.0)
        derived_columns = (
            self.deltas,
            weights.compute_relative_likelihoods(keys),
            self.weights,
            cumulative_weights,
            weights.compute_confidence_set(cumulative_weights, ranks),
            weights.compute_evidence_ratio(keys[0], keys),
        )
        rows = zip(
            candidates.name.tolist(),
            ranks.tolist(),
            replace_nan_with_none(candidates.loglik),
            _convert_counts(candidates.k),
            replace_nan_with_none(self.scores),
            *(column.tolist() for column in derived_columns),
            _convert_counts(candidates.known_k),
            self.input_indices.tolist(),
            candidates.fit.tolist(),
            strict=True,
        )
        return tuple(map(RankedModel._make, rows))

    @property
    def leader(self) -> RankedModel:
        return self.models[0]

    def select_models(self, indices: Sequence[int] | IndexArray) -> Ranking:
        """Rank the models at the ascending `indices` without the others."""
        rows = np.asarray(indices, dtype=np.intp)
        return Ranking(
            self.criterion, self.candidates.select_rows(rows), self.input_indices[rows], self.scores[rows],
            self.excluded, self.n, self.c_hat,
        )  # fmt: skip

    @cached_property
    def distinct(self) -> Ranking:
        """Fits that collapse to one distribution count once. The one with the smallest k always ranks first."""
        fits = self.candidates.fit.tolist()
        if not any(fit and fit.limit for fit in fits):
            return self
        first_indices: dict[Hashable, int] = {}
        for index, fit in enumerate(fits):
            first_indices.setdefault(fit.distribution if fit else index, index)
        return self if len(first_indices) == len(fits) else self.select_models(list(first_indices.values()))

    @cached_property
    def close_rivals(self) -> tuple[RankedModel, ...]:
        """The distinct models other than the leader whose delta is at most 2."""
        max_delta = weights.CLOSE_DELTA + weights.compute_tie_tolerance(np.nan_to_num(self.scores[0]))
        return self.distinct.models[1 : np.searchsorted(self.distinct.deltas, max_delta, side="right")]


def rank_candidates(
    candidates: CandidateTable, criterion: Criterion, n: float | None = None, c_hat: float | None = None
) -> Ranking:
    """Rank the candidates that have a score and list the rest as excluded. An error's `indices` are table rows."""
    if criterion is TIC:
        candidates = _assign_tic_scores(candidates)
    has_no_score = np.isnan(candidates.score) & np.isnan(candidates.delta) & np.isnan(candidates.loglik)
    is_excluded = has_no_score | candidates.failure.astype(bool)
    indices = np.flatnonzero(~is_excluded)
    if not indices.size:
        raise AkaikeError("no model has a score", "Give each model's score, or its log-likelihood and k")
    included = candidates.select_rows(indices)
    try:
        check_common_basis(included)
        if n is None:
            n = next(iter(_convert_counts(included.n[~np.isnan(included.n)][:1])), None)
        scores = _compute_scores(included, criterion, n, c_hat)
    except AkaikeError as error:
        error.indices = tuple(indices[list(error.indices)].tolist())
        raise
    keys = _select_sort_keys(included, scores)
    if np.isnan(keys).any():
        raise AkaikeError("some models have only a score, and others only a difference", "Give every model a score")
    if np.isinf(weights.compute_deltas(keys)).any():
        raise AkaikeError("the difference between two scores overflows", "Check the largest and the smallest")
    order = np.argsort(keys, kind="stable")
    excluded = tuple(
        ExcludedModel(name, failure or "it has no score")
        for name, failure in zip(candidates.name[is_excluded], candidates.failure[is_excluded], strict=True)
    )
    return Ranking(criterion.name, included.select_rows(order), indices[order], scores[order], excluded, n, c_hat)


def rank_fits(candidates: Sequence[Candidate], criterion: Criterion, c_hat: float | None = None) -> Ranking:
    """Rank models that akaike fitted. An error has no `indices`, which callers would interpret as data rows."""
    try:
        return rank_candidates(CandidateTable.from_candidates(candidates), criterion, c_hat=c_hat)
    except AkaikeError as error:
        error.indices = ()
        raise


def build_tic_error() -> AkaikeError:
    return AkaikeError(
        "TIC needs the raw data, which a table of scores lacks", "Fit the raw data, or use another criterion"
    )


def _convert_counts(counts: FloatArray) -> list[float | None]:
    """Return integral values as int and NaN as None. An effective k may be fractional."""
    return [int(count) if count and count.is_integer() else count for count in replace_nan_with_none(counts)]


def _compute_tic(loglik: float | None, fit: FittedModel | None) -> float | None:
    return 2 * fit.trace.value - 2 * loglik if fit and fit.trace and loglik is not None else None


def _assign_tic_scores(candidates: CandidateTable) -> CandidateTable:
    if not any(candidates.fit):
        raise build_tic_error()
    scores = np.array(list(map(_compute_tic, candidates.loglik, candidates.fit, strict=True)), dtype=float)
    if np.isnan(scores).all():
        raise AkaikeError("no model has a TIC, since every fit is at a boundary", "Compare by AIC")
    failures = candidates.failure.copy()
    failures[np.isnan(scores) & ~failures.astype(bool)] = "it has no TIC, since its maximum is at a boundary"
    return replace(candidates, score=scores, failure=failures)


def _select_sort_keys(candidates: CandidateTable, scores: FloatArray) -> FloatArray:
    """Prefer the given differences, which may have more digits than the scores."""
    return scores if np.isnan(candidates.delta).any() else candidates.delta


def _compute_scores(
    candidates: CandidateTable, criterion: Criterion, n: float | None, c_hat: float | None
) -> FloatArray:
    """Return each score as given, or else from its log-likelihood and k; NaN where only a difference is given."""
    n_array, c_hat_array = (None if value is None else np.array(float(value)) for value in (n, c_hat))
    try:
        if n_array is not None:
            check_n(n_array)
        if c_hat_array is not None:
            check_c_hat(c_hat_array)
    except AkaikeError as error:
        error.indices = ()
        raise
    needs_score = np.isnan(candidates.score) & np.isnan(candidates.delta)
    if (lacks_k := needs_score & np.isnan(candidates.k)).any():
        raise AkaikeError(
            f"there is a log-likelihood but no k for {format_names(candidates.name[lacks_k])}",
            "Enter the number of estimated parameters",
            indices=np.flatnonzero(lacks_k),
            field="k",
        )
    k = np.nan_to_num(candidates.known_k)
    with add_model_context(candidates.name):
        check_k(k)
        if n_array is not None:
            criterion.check_domain(k, n_array)
        if not needs_score.any():
            return candidates.score
        computed = criterion.compute_scores(np.nan_to_num(candidates.loglik), k, n_array, c_hat_array)
    return np.where(needs_score, computed, candidates.score)
