"""The terms of an excess-of-loss treaty, and the inputs of its annual loss distribution."""

import math
from dataclasses import dataclass

import numpy as np

from akaike.arrays import FloatArray
from akaike.datasets.analysis_options import DEFAULT_LEVEL, AnalysisOptions, Layer
from akaike.errors import AkaikeError, DomainError, OptionHint
from akaike.formatting import format_number, normalize_name, quote_text
from akaike.progress import ProgressFactory, ignore_progress

COUNT_FAMILIES = ("poisson", "negative_binomial")
MAX_REINSTATEMENT_RATE = 10
"""A larger value is a percentage without its sign."""
_MAX_AMOUNT = 1e100


@dataclass(frozen=True)
class TreatyTerms:
    """Cedes min(max(S - aggregate_deductible, 0), annual_limit), where S is the year's total loss to `layer`."""

    layer: Layer
    aggregate_deductible: float = 0.0
    aggregate_limit: float | None = None
    reinstatements: float | None = None
    """None or infinite for unlimited; they are paid only where a number is given."""
    reinstatement_rate: float = 1.0
    """The premium for one full reinstatement as a fraction of the initial premium, pro rata to amount."""

    def __post_init__(self) -> None:
        limit, count = self.aggregate_limit, self.reinstatements
        is_valid = 0 <= self.aggregate_deductible < _MAX_AMOUNT
        _require_value(is_valid, "aggregate_deductible", self.aggregate_deductible, "Give an amount of 0 or more")
        if limit is not None:
            _require_value(
                0 < limit < _MAX_AMOUNT or limit == math.inf, "aggregate_limit", limit, "Give an amount above 0"
            )
        is_valid = 0 <= self.reinstatement_rate <= MAX_REINSTATEMENT_RATE
        remedy = "Give a fraction of the premium, such as 1 for 100%, or 0 for free reinstatements"
        _require_value(is_valid, "reinstatement_rate", self.reinstatement_rate, remedy)
        if count is None:
            if self.reinstatement_rate not in (0, 1):
                cause = "there is a reinstatement rate but no number of reinstatements"
                raise AkaikeError(cause, "Give the number", OptionHint("reinstatements"), field="reinstatements")
            return
        is_valid = count == math.inf or (0 <= count < 2**53 and count % 1 == 0)
        _require_value(is_valid, "reinstatements", count, "Give a whole number, 0 or more")
        if self.layer.width == math.inf:
            cause = "there are reinstatements, but the layer has no width to reinstate"
            raise AkaikeError(cause, "Give a layer of limited width", OptionHint("layer"), field="reinstatements")
        implied_limit = (count + 1) * self.layer.width
        if limit is not None and count < math.inf and not math.isclose(limit, implied_limit, rel_tol=1e-9):
            raise AkaikeError(
                f"the aggregate limit is {format_number(limit)}, but {self.layer} with {format_number(count)} "
                f"reinstatement{'s' * (count != 1)} pays at most {format_number(implied_limit)} a year",
                "Give either the aggregate limit or the number of reinstatements",
                field="aggregate_limit",
            )

    @property
    def annual_limit(self) -> float:
        if self.aggregate_limit is not None:
            return self.aggregate_limit
        return math.inf if self.reinstatements is None else (self.reinstatements + 1) * self.layer.width

    @property
    def reinstatable_amount(self) -> float:
        """The part of the ceded loss that incurs a reinstatement premium."""
        if self.reinstatements is None or not self.reinstatement_rate:
            return 0.0
        return max(self.annual_limit - self.layer.width, 0.0)

    @property
    def has_aggregate_terms(self) -> bool:
        return self.aggregate_deductible > 0 or self.annual_limit < math.inf


@dataclass(frozen=True, eq=False)
class AnnualCounts:
    """One element per year of experience, including years with no loss."""

    counts: FloatArray
    """The number of losses above the year's threshold."""
    exposures: FloatArray
    thresholds: FloatArray
    """Trended like the losses; 0 where there is none."""


@dataclass(frozen=True, eq=False)
class PricingOptions:
    treaties: tuple[TreatyTerms, ...]
    exposure: float
    """That of the treaty year, in the unit of `AnnualCounts.exposures`."""
    level: float = DEFAULT_LEVEL
    frequency: str | None = None
    """One of `COUNT_FAMILIES`. None weights both by AIC."""
    policy_limits: FloatArray | None = None
    """The limit on each ground-up loss, infinite where there is none. None if limits are not applied."""
    bootstrap: int = 0
    seed: int = 0
    progress: ProgressFactory = ignore_progress

    def __post_init__(self) -> None:
        AnalysisOptions(levels=(self.level,), bootstrap=self.bootstrap, seed=self.seed)  # validates these three
        _require_value(
            bool(np.isfinite(self.exposure)) and self.exposure > 0, "exposure", self.exposure, "Give a number above 0"
        )
        if not self.count_families:
            raise AkaikeError(
                f"the frequency family is {quote_text(str(self.frequency))}",
                f"Choose {' or '.join(COUNT_FAMILIES)}",
                OptionHint("frequency", COUNT_FAMILIES[0]),
                field="frequency",
            )

    @property
    def count_families(self) -> tuple[str, ...]:
        requested = self.frequency and normalize_name(self.frequency)
        return tuple(name for name in COUNT_FAMILIES if requested in (None, normalize_name(name)))


def _require_value(is_valid: bool, field: str, value: float, remedy: str) -> None:
    if not is_valid:
        noun = "number of reinstatements" if field == "reinstatements" else field.replace("_", " ")
        raise DomainError(f"the {noun} is {format_number(value)}", remedy, OptionHint(field), field=field)
