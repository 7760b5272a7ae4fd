"""The models that enter a comparison, and the check that their likelihoods are comparable."""

import math
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, fields
from operator import attrgetter
from typing import Any, Self

import numpy as np

from akaike.arrays import FloatArray, IndexArray, ObjectArray
from akaike.core.fitted_model import FittedModel
from akaike.errors import AkaikeError, DomainError, OptionHint
from akaike.formatting import format_list, format_names, format_number, quote_text

MAX_MODELS = 100_000
_NUMERIC_FIELDS = ("score", "loglik", "k", "n", "delta", "min_k")


@dataclass(frozen=True)
class Candidate:
    """A fitted model: its score, or its log-likelihood and k. With neither, it is listed as excluded."""

    name: str
    score: float | None = None
    loglik: float | None = None
    k: float | None = None
    n: float | None = None
    delta: float | None = None
    """Ranks the models instead of `score`, where a table gives only differences or gives them with more digits."""
    min_k: float | None = None
    """A lower bound on k, set where only differences in k are certain. That suffices for AIC, but not for AICc."""
    response: str | None = None
    method: str | None = None
    """ML or REML."""
    failure: str | None = None
    """The reason why the model cannot be ranked."""
    fit: FittedModel | None = field(default=None, repr=False, compare=False)
    """Set where akaike fitted the model."""

    def __post_init__(self) -> None:
        for name in _NUMERIC_FIELDS:
            if (value := getattr(self, name)) is not None and not math.isfinite(value):
                raise DomainError(
                    f"the {name} of {quote_text(self.name)} is {value}",
                    "Give a finite number, or None for a failed fit",
                )


@dataclass(frozen=True, eq=False)
class CandidateTable:
    """The fields of `Candidate` as arrays of shape (models,). A missing value is NaN, or None in an object array."""

    name: ObjectArray
    score: FloatArray
    loglik: FloatArray
    k: FloatArray
    n: FloatArray
    delta: FloatArray
    min_k: FloatArray
    response: ObjectArray
    method: ObjectArray
    failure: ObjectArray
    fit: ObjectArray

    @classmethod
    def from_columns(cls, name: Sequence[str], **columns: Any) -> Self:
        """Each keyword is a field, with one value per model or one for all. An omitted field is missing."""
        check_model_count(len(name))
        arrays: dict[str, Any] = {}
        for column in fields(cls):
            arrays[column.name] = np.empty(len(name), float if column.name in _NUMERIC_FIELDS else object)
            arrays[column.name][:] = name if column.name == "name" else columns.get(column.name)
        return cls(**arrays)

    @classmethod
    def from_candidates(cls, candidates: Sequence[Candidate]) -> Self:
        check_model_count(len(candidates))
        names = [column.name for column in fields(cls)]
        return cls.from_columns(**{name: list(map(attrgetter(name), candidates)) for name in names})

    def __len__(self) -> int:
        return len(self.name)

    @property
    def known_k(self) -> FloatArray:
        """k, or its lower bound where only that is known."""
        return np.where(np.isnan(self.min_k), self.k, self.min_k)

    def select_rows(self, indices: IndexArray) -> Self:
        return type(self)(*(getattr(self, column.name)[indices] for column in fields(self)))


def check_model_count(model_count: int) -> None:
    if model_count > MAX_MODELS:
        raise AkaikeError(
            f"there are more than {MAX_MODELS:,} models, which is the limit for one comparison",
            "Keep the models that are real candidates, or split them into groups",
        )


@contextmanager
def add_model_context(names: Sequence[str] | ObjectArray) -> Iterator[None]:
    """Add model names to the cause of an error whose `indices` refer to `names`."""
    try:
        yield
    except AkaikeError as error:
        if error.indices:
            first, *others = (names[index] for index in error.indices)
            error.cause = f"for {quote_text(first)}, {error.cause}"
            error.cause += f"; the same applies to {format_names(others)}" if others else ""
        raise


_BASIS_FIELDS: dict[str, tuple[str, str, tuple[OptionHint, ...]]] = {
    "n": (
        "numbers of observations",
        "Refit every model to the same rows; missing values are the usual cause. "
        "If a column headed n holds something else, rename or exclude it",
        (OptionHint("columns", ("n", "none")),),
    ),
    "response": (
        "responses",
        "Compare models of one response. For a transformed response, add the Jacobian to the log-likelihood first",
        (),
    ),
    "method": ("fitting methods", "Refit every model by ML; a REML likelihood is not comparable with an ML one", ()),
}


def check_common_basis(candidates: CandidateTable) -> None:
    """Refuse models that state different sample sizes, responses or fitting methods."""
    for field_name, (description, remedy, hints) in _BASIS_FIELDS.items():
        column = getattr(candidates, field_name)
        indices = np.flatnonzero(~np.isnan(column) if field_name == "n" else column.astype(bool))
        counts = Counter(column[indices].tolist())
        if len(counts) > 1:
            is_modal = column[indices] == counts.most_common(1)[0][0]
            outliers = indices[~is_modal]
            *differing, modal = (
                f"{quote_text(candidates.name[index])} has {_format_value(column[index])}"
                for index in (*outliers, indices[is_modal][0])
            )
            raise AkaikeError(
                f"the models have different {description}, so their likelihoods cannot be compared: "
                f"{format_list(differing)}, but {modal}",
                remedy,
                *hints,
                indices=outliers,
                field=field_name,
            )


def _format_value(value: Hashable) -> str:
    return format_number(value) if isinstance(value, float) else str(value)
