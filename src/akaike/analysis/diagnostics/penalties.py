"""Checks the penalty of k against tr(J⁻¹K), for models that were fitted here."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from akaike.analysis.base import Analysis
from akaike.core.caveats import Caveat
from akaike.core.ranking import RankedModel, Ranking
from akaike.core.weights import compute_weights
from akaike.formatting import format_list, format_percent, quote_text

MAX_CHECKED_MODELS = 25
_MIN_Z_SCORE = 2.5
_MIN_RELATIVE_DIFFERENCE = 0.2
"""In a large sample, a trivial difference between the trace and k is statistically significant."""


@dataclass(frozen=True)
class PenaltyCheck:
    model: RankedModel
    trace: float
    tic: float
    weight_by_k: float
    weight_by_trace: float
    """Both weights are normalised over the checked models."""


@dataclass(frozen=True, eq=False)
class PenaltyAnalysis(Analysis):
    ranking: Ranking

    @cached_property
    def rows(self) -> tuple[PenaltyCheck, ...]:
        """For the leading models that have a TIC, best first."""
        checked = [model for model in self.ranking.models[:MAX_CHECKED_MODELS] if model.trace]
        if not checked:
            return ()
        loglik, k, tic = (np.array([getattr(model, field) for model in checked]) for field in ("loglik", "k", "tic"))
        traces = [model.trace.value for model in checked if model.trace]
        by_k, by_trace = compute_weights(2 * k - 2 * loglik).tolist(), compute_weights(tic).tolist()
        return tuple(map(PenaltyCheck, checked, traces, tic.tolist(), by_k, by_trace, strict=True))

    def collect_caveats(self) -> Iterator[Caveat]:
        # Most rivals are misspecified by construction and have little weight, so only the leader is tested.
        leader = self.ranking.leader
        if self.ranking.c_hat or not leader.trace or abs(leader.trace.z_score) < _MIN_Z_SCORE:
            return
        if abs(leader.trace.value / (leader.k or 1) - 1) < _MIN_RELATIVE_DIFFERENCE:
            return
        best_rows = sorted(self.rows, key=lambda row: row.tic)[:3]
        weights = format_list(
            f"{quote_text(row.model.name)} {format_percent(row.weight_by_trace)}" for row in best_rows
        )
        yield Caveat(
            "misspecified",
            "The penalty does not suit the data",
            f"For {quote_text(leader.name)}, tr(J⁻¹K) is {leader.trace.value:,.2f}, further from k = {leader.k:g} than "
            "noise explains. The model misses something in the data, so neither 2k nor its standard errors can be "
            f"trusted. TIC charges twice the trace instead{f', and gives {weights}' if len(best_rows) > 1 else ''}.",
        )

    def build_model_json_fields(self, model: RankedModel) -> dict[str, Any]:
        return {"trace": model.trace and model.trace.value, "tic": model.tic}
