"""Detects a model that was entered twice."""

import re
from collections import defaultdict
from collections.abc import Hashable

import numpy as np

from akaike.arrays import FloatArray
from akaike.core.ranking import RankedModel, Ranking
from akaike.core.rounding import compute_last_digit_unit

_MAX_EXPECTED_COINCIDENCES = 0.05
_ROUNDING_SAMPLE_SIZE = 1000


def find_duplicate_groups(ranking: Ranking) -> list[list[RankedModel]]:
    """Group models by name, and by score where their terms or the score's precision exclude a coincidence."""
    # The source's own values, since a computed score has more digits than its inputs justify.
    delta, score, loglik = ranking.candidates.delta, ranking.candidates.score, ranking.candidates.loglik
    source_values = np.select([~np.isnan(delta), ~np.isnan(score)], [delta, score], loglik)
    is_coincidence_unlikely = _estimate_coincidences(source_values) < _MAX_EXPECTED_COINCIDENCES
    # Only models that share a name or a delta can be duplicates, and deltas are ascending.
    is_tied = np.diff(ranking.deltas) == 0
    tied_indices = np.flatnonzero(np.append(is_tied, False) | np.append(False, is_tied)).tolist()
    by_name: dict[str, list[RankedModel]] = defaultdict(list)
    by_fit: dict[Hashable, list[RankedModel]] = defaultdict(list)
    for model in ranking.models if len(set(ranking.candidates.name)) < len(source_values) else ():
        by_name[model.name].append(model)
    for model in (ranking.models[index] for index in tied_indices):
        by_fit[model.delta, model.k, None if is_coincidence_unlikely else _tokenize_name(model.name)].append(model)
    same_fit = [group for group in by_fit.values() if len({model.name for model in group}) > 1]
    return [group for group in by_name.values() if len(group) > 1] + same_fit


def _estimate_coincidences(values: FloatArray) -> float:
    """Two unrelated values within 1 of each other are equal with a probability of about one last-digit unit."""
    ascending = np.sort(values)
    pair_count = (np.searchsorted(ascending, ascending + 1, side="right") - np.arange(1, len(values) + 1)).sum()
    return float(pair_count * compute_last_digit_unit(values[:_ROUNDING_SAMPLE_SIZE]).min())


def _tokenize_name(name: str) -> tuple[str, ...]:
    return tuple(sorted(re.findall(r"\w+|[*:×^]", name.casefold())))
