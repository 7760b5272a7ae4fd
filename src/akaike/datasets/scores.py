"""Models that were fitted elsewhere, as a table states them."""

from collections.abc import Mapping
from dataclasses import dataclass

from akaike.arrays import FloatArray
from akaike.core.candidates import CandidateTable
from akaike.core.criteria import Criterion


@dataclass(frozen=True, eq=False)
class ScoreTable:
    candidates: CandidateTable
    criterion: Criterion
    n: float | None
    c_hat: float | None
    stated_weight_total: float | None
    """The sum of the table's own weights, where it shows that rows are missing."""
    labels: Mapping[str, str]
    """Descriptions for a report, by model name, where the names are only row numbers."""
    estimates: Mapping[str, tuple[FloatArray, FloatArray]]
    """Estimates and standard errors by term, each of shape (models,), with NaN where a model lacks the term."""
