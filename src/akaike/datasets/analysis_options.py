"""Specifies the analyses of fitted distributions: risk measures and the bootstrap."""

import math
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any, Literal, Self

from akaike.arrays import FloatArray
from akaike.datasets.observations import Observations
from akaike.errors import AkaikeError, DomainError
from akaike.formatting import format_number
from akaike.progress import ProgressFactory, ignore_progress

DEFAULT_LEVEL = 0.995
MAX_RESAMPLES = 100_000
_MAX_AMOUNT = 1e100


@dataclass(frozen=True)
class Layer:
    """Pays min(max(loss - attachment, 0), width)."""

    width: float
    attachment: float

    def __post_init__(self) -> None:
        if not (0 < self.width < _MAX_AMOUNT or self.width == math.inf):
            raise DomainError(f"the width of the layer is {format_number(self.width)}", "Give an amount above 0")
        if not 0 <= self.attachment < _MAX_AMOUNT:
            raise DomainError(f"the layer attaches at {format_number(self.attachment)}", "Give an amount of 0 or more")

    def __str__(self) -> str:
        return (
            f"{format_number(self.width) if self.width < math.inf else 'unlimited'} xs {format_number(self.attachment)}"
        )

    @property
    def exhaustion_point(self) -> float:
        return self.attachment + self.width

    def compute_payments(self, losses: FloatArray) -> FloatArray:
        return (losses - self.attachment).clip(0, self.width)


@dataclass(frozen=True)
class RiskMeasure:
    """The mean, VaR or TVaR at `level`, or the expected cost of `layer`, per reported claim."""

    kind: Literal["mean", "var", "tvar", "layer_cost"]
    level: float | None = None
    layer: Layer | None = None

    def __post_init__(self) -> None:
        if self.level is not None and not 0 < self.level < 1:
            raise DomainError(
                f"the level is {format_number(self.level)}", "Give a probability between 0 and 1, such as 0.995"
            )

    def __str__(self) -> str:
        if self.level:
            return f"{'VaR' if self.kind == 'var' else 'TVaR'} {100 * self.level:.14g}%"
        return str(self.layer or "Mean")

    @property
    def description(self) -> str:
        """The measure's name as a noun phrase."""
        return f"the cost of {self}" if self.layer else f"the {self if self.level else 'mean'}"

    @property
    def is_unbounded(self) -> bool:
        """Whether the measure integrates the whole tail, and so is infinite if the mean is."""
        return self.layer.width == math.inf if self.layer else self.kind != "var"


@dataclass(frozen=True)
class AnalysisOptions:
    levels: tuple[float, ...] = ()
    layers: tuple[Layer, ...] = ()
    claims_per_year: float | None = None
    per_ground_up_loss: bool = False
    bootstrap: int = 0
    seed: int = 0
    progress: ProgressFactory = ignore_progress
    single_measure: RiskMeasure | None = None
    """Replaces the default measures, to avoid computing them."""
    ilf: tuple[float, ...] = ()
    """The limits at which to compute increased-limit factors. The first is the base limit."""

    def __post_init__(self) -> None:
        for level in self.levels:
            RiskMeasure("var", level)
        for limit in self.ilf:
            if not 0 < limit < _MAX_AMOUNT:
                raise DomainError(f"an ILF limit is {format_number(limit)}", "Give finite amounts above 0")
        if self.claims_per_year is not None and not 0 < self.claims_per_year < _MAX_AMOUNT:
            raise DomainError(f"the claims per year are {format_number(self.claims_per_year)}", "Give a number above 0")
        for name, number in (("bootstrap", self.bootstrap), ("seed", self.seed)):
            if not isinstance(number, Integral) or isinstance(number, bool) or number < 0:
                raise AkaikeError(f"{name} is {number!r}", "Give a whole number, 0 or more")
        if self.bootstrap > MAX_RESAMPLES:
            cause = f"{self.bootstrap:,} resamples are requested, and the limit is {MAX_RESAMPLES:,}"
            raise AkaikeError(cause, "A thousand are enough for a 95% interval")

    @classmethod
    def from_measure(cls, measure: RiskMeasure, **options: Any) -> Self:
        return cls(
            tuple(filter(None, [measure.level])),
            tuple(filter(None, [measure.layer])),
            single_measure=measure,
            **options,
        )

    def check_attachments(self, observations: Observations) -> None:
        """Reject a layer that losses below a reporting threshold would reach, since the data omit those losses."""
        for layer in self.layers:
            if (is_above := observations.deductible > layer.attachment * (1 + 1e-12)).any():
                threshold, claim_count = (
                    format_number(observations.deductible.max()),
                    observations.weights[is_above].sum(),
                )
                raise AkaikeError(
                    f"the layer {layer} attaches below the reporting threshold (deductible) of {claim_count:,.0f} of "
                    f"the {observations.n:,} claims, which is up to {threshold}, "
                    "so its cost would omit unreported losses",
                    f"Attach the layer at {threshold} or above, or use data with a threshold of at most "
                    f"{format_number(layer.attachment)}",
                    field="deductible",
                )

    def is_requested(self, measure: RiskMeasure) -> bool:
        """Whether the caller requested `measure`, as opposed to its being a default."""
        is_annual_mean = measure.kind == "mean" and self.claims_per_year and not (self.levels or self.layers)
        return bool(measure.layer or measure.level in self.levels or is_annual_mean)

    @cached_property
    def measures(self) -> tuple[RiskMeasure, ...]:
        if self.single_measure:
            return (self.single_measure,)
        levels = dict.fromkeys(self.levels or (DEFAULT_LEVEL,))
        return (
            RiskMeasure("mean"),
            *(measure for level in levels for measure in (RiskMeasure("var", level), RiskMeasure("tvar", level))),
            *(RiskMeasure("layer_cost", layer=layer) for layer in dict.fromkeys(self.layers)),
        )

    def summarize_risk(self, values: dict[RiskMeasure, float]) -> dict[str, float | None]:
        """Return `values` by kind, for the first level and the first layer; None for a kind that is absent."""
        risk: dict[str, float | None] = dict.fromkeys(("mean", "var", "tvar", "layer_cost"))
        return risk | {measure.kind: values.get(measure) for measure in reversed(self.measures)}
