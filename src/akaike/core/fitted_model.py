"""The interface that a ranking requires of a model that akaike fitted."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True)
class BoundaryLimit:
    """The distribution that a boundary fit collapses to."""

    name: str
    params: dict[str, float]
    description: str
    """Its name in a sentence, after "the"."""
    is_ground_up: bool
    """False where it describes only losses above the deductibles."""


@dataclass(frozen=True)
class PenaltyTrace:
    value: float
    """tr(J⁻¹K), which is about k if the model is right."""
    z_score: float
    """(value - k) in standard errors."""


class FittedModel(Protocol):
    @property
    def distribution(self) -> Hashable:
        """Equal for fits that are one distribution."""

    @property
    def params(self) -> dict[str, float] | None: ...

    @property
    def se(self) -> dict[str, float] | None: ...

    @property
    def limit(self) -> BoundaryLimit | None: ...

    @property
    def trace(self) -> PenaltyTrace | None:
        """None at a boundary. Computed lazily."""

    @property
    def risk(self) -> dict[str, float | None] | None:
        """The risk measures of a severity model, as in the JSON."""

    @property
    def is_weakly_identified(self) -> bool:
        """Very different parameters fit almost as well."""

    @property
    def sparsity(self) -> str | None:
        """The count that is too small for the model's k, as a phrase; None if there is none."""

    @property
    def misfit(self) -> str | None:
        """The evidence of lack of fit, as a phrase; None if there is none. Computed lazily."""
