"""The pricing terms as the user states them, before defaults are taken from the experience."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from akaike.datasets.analysis_options import Layer
from akaike.datasets.treaty import TreatyTerms
from akaike.errors import AkaikeError, DomainError, OptionHint
from akaike.formatting import format_count, format_number

LAYER_TERMS = ("aggregate_deductible", "aggregate_limit", "reinstatements", "reinstatement_rate")
MIN_YEAR, MAX_YEAR = 1800, 2200


@dataclass(frozen=True)
class PricingTerms:
    """Each of `LAYER_TERMS` has no value, one for every layer, or one per layer."""

    trend: float | None = None
    year: float | None = None
    exposure: float | None = None
    frequency: str | None = None
    aggregate_deductible: tuple[float, ...] = ()
    aggregate_limit: tuple[float, ...] = ()
    reinstatements: tuple[float, ...] = ()
    reinstatement_rate: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        if self.trend is not None and not -0.5 < self.trend <= 1:
            raise DomainError(f"the trend is {self.trend:.0%} a year", "Give a rate above -50% and up to 100%")
        if self.year is not None and not (MIN_YEAR <= self.year <= MAX_YEAR and self.year % 1 == 0):
            raise DomainError(f"the pricing year is {format_number(self.year)}", "Give a year of four digits")

    def build_treaties(self, layers: Sequence[Layer]) -> tuple[TreatyTerms, ...]:
        if not layers:
            remedy = "Give its width and attachment, as in 700k xs 300k, for example beside a cell labelled Layer"
            raise AkaikeError("there is no layer to price", remedy, OptionHint("layer"))
        terms: dict[str, Any] = {name: values for name in LAYER_TERMS if (values := getattr(self, name))}
        for name, values in terms.items():
            if len(values) not in (1, len(layers)):
                cause = f"{name.replace('_', ' ')} has {len(values)} values for {format_count(len(layers), 'layer')}"
                raise AkaikeError(cause, "Give one value for all layers, or one for each", OptionHint(name))
        return tuple(
            TreatyTerms(layer, **{name: values[index % len(values)] for name, values in terms.items()})
            for index, layer in enumerate(layers)
        )
