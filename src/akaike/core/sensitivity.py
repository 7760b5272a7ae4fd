"""The sensitivity of a ranking to the candidate set and to the criterion."""

from dataclasses import dataclass

import numpy as np

from akaike.core.criteria import CRITERIA, TIC, get_criterion
from akaike.core.ranking import Ranking
from akaike.core.weights import compute_deltas, compute_weights


@dataclass(frozen=True)
class RivalRemoval:
    rival: str
    leader_weight: float
    gain: float


@dataclass(frozen=True)
class CriterionAlternative:
    criterion: str
    weights: tuple[float, ...]
    """In the order of the ranking's models."""
    leader_indices: frozenset[int]
    """Indices into `weights`; several for a tie."""


def compute_removals(ranking: Ranking) -> tuple[RivalRemoval, ...]:
    """Return w_1 / (1 - w_j) for each rival j."""
    # A rival has at most half of the weight, so the subtraction loses no digits.
    leader_weight, *rival_weights = ranking.weights.tolist()
    return tuple(
        RivalRemoval(name, leader_weight / (1 - weight), leader_weight * weight / (1 - weight))
        for name, weight in zip(ranking.candidates.name[1:], rival_weights, strict=True)
    )


def compute_alternatives(ranking: Ranking) -> tuple[CriterionAlternative, ...]:
    """Substitute each related criterion's penalty, which needs no log-likelihood. Skip an undefined criterion."""
    current, k = get_criterion(ranking.criterion), ranking.candidates.k
    if ranking.n is None or current is TIC or np.isnan(k).any() or not np.isnan(ranking.candidates.min_k).all():
        return ()
    n, alternatives = np.array(float(ranking.n)), []
    for criterion in CRITERIA.values():
        is_defined = criterion.min_residual_df is None or n > k.max() + criterion.min_residual_df
        if criterion.is_quasi == current.is_quasi and is_defined:
            scores = ranking.deltas + (criterion.compute_penalty(k, n) - current.compute_penalty(k, n))
            leader_indices = frozenset(np.flatnonzero(compute_deltas(scores) <= 1e-9).tolist())
            weights = tuple(compute_weights(scores).tolist())
            alternatives.append(CriterionAlternative(criterion.name, weights, leader_indices))
    return tuple(alternatives)
