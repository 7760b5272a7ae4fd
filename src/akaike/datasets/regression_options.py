"""The regressions that a caller requests."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from akaike.errors import AkaikeError, OptionHint
from akaike.progress import ProgressFactory, ignore_progress

type NameList = Sequence[str] | str | None
"""Names as separate items, or in one string with commas between them."""


@dataclass(frozen=True)
class RegressionOptions:
    """Columns, families and links are named as the user typed them."""

    response: str
    family: Sequence[str] | str
    terms: NameList = None
    link: NameList = None
    factors: NameList = None
    exposure: str | None = None
    weights: str | None = None
    trials: str | None = None
    models: Mapping[str, NameList] = field(default_factory=dict)
    all_subsets: bool = False
    stepwise: bool = False
    drop_one: bool = False
    """Tabulate the effect of dropping each term of the leader. A search always does."""
    base: Mapping[str, object] | NameList = None
    """Base levels, as a mapping or as "Area=North". The level "largest" is the one with the most exposure."""
    power: float | None = None
    average_cost: str | None = None
    """Like `total_cost`, the heading of the cost of the claims that the response counts."""
    total_cost: str | None = None
    severity_family: NameList = None
    progress: ProgressFactory = ignore_progress

    def __post_init__(self) -> None:
        if self.all_subsets and self.stepwise:
            raise AkaikeError("a search is either of all subsets or stepwise", "Choose one of them")
        if self.is_search and (self.models or not self.terms):
            raise AkaikeError("a search takes one list of terms", "Give the terms, and no named models")
        if self.average_cost and self.total_cost:
            raise AkaikeError("there are both an average cost and a total cost", "Give one of them")
        if self.severity_family and not (self.average_cost or self.total_cost):
            hints = OptionHint("average_cost"), OptionHint("total_cost")
            raise AkaikeError("there is a severity family but no cost column", "Name that column", *hints)
        if self.terms and self.models:
            raise AkaikeError("there are both terms and named models", "Give the terms as one more named model")

    @property
    def is_search(self) -> bool:
        return self.all_subsets or self.stepwise
