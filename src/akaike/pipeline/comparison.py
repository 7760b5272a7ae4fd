"""The public result: a ranking with its provenance, analyses and caveats."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from akaike.analysis.base import Analysis
from akaike.core.caveats import Caveat, collect_caveats
from akaike.core.ranking import ExcludedModel, Ranking
from akaike.core.sensitivity import CriterionAlternative, RivalRemoval, compute_alternatives, compute_removals
from akaike.datasets.source import ColumnUsage


@dataclass(frozen=True, eq=False)
class Comparison(Ranking):
    title: str = "Model comparison"
    source: str | None = None
    columns: tuple[ColumnUsage, ...] = ()
    notes: tuple[str, ...] = ()
    """How the source was parsed, beyond `columns`."""
    labels: Mapping[str, str] = field(default_factory=dict, repr=False)
    """Descriptions that a report shows in place of model names that are only row numbers."""
    analyses: tuple[Analysis, ...] = field(default=(), repr=False)

    @classmethod
    def from_ranking(cls, ranking: Ranking, **details: Any) -> Self:
        """Copy the fields of `ranking`, which may be a `Comparison`, and set the fields in `details`."""
        return cls(**{member.name: getattr(ranking, member.name) for member in fields(ranking)} | details)

    def rename_models(self, names: Sequence[str], excluded_names: Sequence[str]) -> Self:
        """Return a copy with other names for `models` and `excluded`, in its analyses and caveats too."""
        candidates = replace(self.candidates, name=np.array(names, dtype=object))
        excluded = tuple(map(ExcludedModel, excluded_names, (model.reason for model in self.excluded), strict=True))
        ranking = replace(self, candidates=candidates, excluded=excluded, analyses=())
        analyses: tuple[Any, ...] = self.analyses
        return replace(ranking, analyses=tuple(replace(analysis, ranking=ranking) for analysis in analyses))

    @cached_property
    def removals(self) -> tuple[RivalRemoval, ...]:
        """The leader's weight with each rival removed in turn."""
        return compute_removals(self)

    @cached_property
    def alternatives(self) -> tuple[CriterionAlternative, ...]:
        """The same models under each related criterion, this one included. Empty unless n and k are known."""
        return compute_alternatives(self)

    @cached_property
    def caveats(self) -> tuple[Caveat, ...]:
        """The caveats specific to this comparison, then the standing ones."""
        analysis_caveats = [caveat for analysis in self.analyses for caveat in analysis.collect_caveats()]
        # An analysis may reword a standing caveat for its kind of data.
        rewordings = {caveat.code: caveat for caveat in analysis_caveats if caveat.standing}
        return (
            *(caveat for caveat in analysis_caveats if not caveat.standing),
            *(rewordings.get(caveat.code, caveat) for caveat in collect_caveats(self)),
        )
