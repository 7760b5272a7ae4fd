"""The outcome of a search over terms: the steps taken, and the cost of dropping each term of the leader."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

from akaike.analysis.base import Analysis
from akaike.core.caveats import Caveat
from akaike.core.ranking import Ranking
from akaike.formatting import format_count


@dataclass(frozen=True)
class TermChange:
    """A model that differs from another by one term. The changes are None if it could not be fitted."""

    term: str
    k_change: float | None
    loglik_change: float | None
    score_change: float | None


@dataclass(frozen=True, eq=False)
class TermSearchAnalysis(Analysis):
    ranking: Ranking
    drop_one: tuple[TermChange, ...]
    """For each term of the leader that no other term requires, in ascending order of `score_change`."""
    steps: tuple[TermChange, ...] | None = None
    """The path of a stepwise search, each term with the sign + or -. None if there was no such search."""

    def collect_caveats(self) -> Iterator[Caveat]:
        if self.steps is not None:
            yield Caveat(
                "partial-search",
                "The search was stepwise",
                f"It fitted {format_count(len(self.ranking.models), 'model')}, not every subset, so a better one may "
                "exist. Weights, averages and importance cover only the models that it visited. They overstate the "
                "support for the leader and its terms, and intervals are too narrow.",
            )

    def build_json_fields(self) -> dict[str, Any]:
        fields: dict[str, Any] = {"drop_one": list(map(asdict, self.drop_one))}
        return fields if self.steps is None else fields | {"steps": list(map(asdict, self.steps))}
