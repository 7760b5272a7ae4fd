"""The averaged estimates of a ranking whose models carry estimates."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from akaike.analysis.averaging.estimates import (
    AVERAGING_METHODS,
    ModelAverage,
    compute_model_average,
    compute_term_importance,
)
from akaike.analysis.base import Analysis
from akaike.arrays import FloatArray, replace_nan_with_none
from akaike.core.ranking import RankedModel, Ranking

type TermEstimates = Mapping[str, tuple[float, float | None]]
"""A model's estimate and standard error by term."""


@dataclass(frozen=True)
class TermImportance:
    term: str
    weight: float
    model_count: int
    """The number of models with the term. Weights are comparable only at equal counts."""


@dataclass(frozen=True, eq=False)
class AveragingAnalysis(Analysis, ABC):
    subject: ClassVar[str] = "Term"
    """The heading of the column that names the estimates."""
    ranking: Ranking

    @abstractmethod
    def collect_estimates(self) -> list[TermEstimates]:
        """Return one mapping for each of `models`."""

    def collect_terms(self) -> Sequence[Collection[str]]:
        """Return the terms of each of `models`: by default, those that it estimates."""
        return self._estimates

    @property
    def note(self) -> str:
        return ""

    @property
    def models(self) -> tuple[RankedModel, ...]:
        return self.ranking.distinct.models

    @cached_property
    def _estimates(self) -> list[TermEstimates]:
        return self.collect_estimates()

    @cached_property
    def term_names(self) -> list[str]:
        """In the order of the model with the most terms."""
        return list(
            dict.fromkeys(name for estimates in sorted(self._estimates, key=len, reverse=True) for name in estimates)
        )

    @cached_property
    def averages(self) -> tuple[ModelAverage, ...]:
        """The full average alone where every model has every term, since the two are then the same."""
        has_gaps = np.isnan(self._estimate_arrays[0]).any()
        return tuple(map(self.compute_average, AVERAGING_METHODS if has_gaps else AVERAGING_METHODS[:1]))

    @cached_property
    def _estimate_arrays(self) -> FloatArray:
        """The estimates and their standard errors, shape (2, models, terms)."""
        pairs = [[estimates.get(name, (None, None)) for name in self.term_names] for estimates in self._estimates]
        return np.array(pairs, dtype=float).reshape(len(pairs), -1, 2).transpose(2, 0, 1)

    def compute_average(self, method: str) -> ModelAverage:
        estimates, se = self._estimate_arrays
        return compute_model_average(self.ranking.distinct.deltas, estimates, se, method)

    @cached_property
    def importance(self) -> tuple[TermImportance, ...]:
        """Highest first, leaving out the terms that every model has."""
        terms = self.collect_terms()
        names = list(dict.fromkeys(name for model_terms in terms for name in model_terms))
        is_included = np.array([[name in model_terms for name in names] for model_terms in terms], dtype=bool)
        weights = compute_term_importance(self.ranking.distinct.deltas, is_included).tolist()
        importances = map(TermImportance, names, weights, is_included.sum(axis=0).tolist(), strict=True)
        return tuple(
            sorted((entry for entry in importances if entry.model_count < len(terms)), key=lambda entry: -entry.weight)
        )

    def build_json_fields(self) -> dict[str, Any]:
        records = [
            {"name": name, "method": average.method, "estimate": estimate, "se": se, "lower": lower, "upper": upper}
            for average in self.averages
            for name, estimate, se, lower, upper in zip(
                self.term_names,
                *map(replace_nan_with_none, (average.estimate, average.se, average.lower, average.upper)),
                strict=True,
            )
        ]
        return {
            "averages": records,
            "importance": {importance.term: importance.weight for importance in self.importance},
        }


@dataclass(frozen=True, eq=False)
class TabulatedAveraging(AveragingAnalysis):
    """Averages the estimates that a table of scores lists."""

    subject = "Estimate of"
    estimates: list[TermEstimates]
    """One mapping for each ranked model."""

    def collect_estimates(self) -> list[TermEstimates]:
        return self.estimates
