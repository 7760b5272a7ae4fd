"""Risk measures of fitted losses."""

from dataclasses import dataclass, field, replace
from typing import Any

from numpy.typing import ArrayLike

from akaike.analysis.increased_limits import IncreasedLimit, get_increased_limits
from akaike.analysis.risk.analysis import get_risk_analysis
from akaike.api.arguments import convert_layer, convert_numbers, convert_scalar
from akaike.api.fitting import fit_severity
from akaike.api.results import DisplayableComparison
from akaike.core.caveats import Caveat
from akaike.datasets.analysis_options import DEFAULT_LEVEL, AnalysisOptions, RiskMeasure
from akaike.errors import AkaikeError
from akaike.pipeline.comparison import Comparison
from akaike.pipeline.distributions import attach_analyses


@dataclass(frozen=True)
class RiskEstimate:
    """Per reported claim. A divergent measure is `math.inf`."""

    mixture: float
    without_negligible_models: float | None
    """Where only models of negligible weight make the mixture's value infinite."""
    models: dict[str, float]
    empirical: float | None
    interval: tuple[float, float] | None
    """95%, if the fit was bootstrapped."""
    before_limits: float | None
    """The mixture's cost of a layer without policy limits, if they lower it."""
    _comparison: Comparison = field(repr=False)

    @property
    def caveats(self) -> tuple[Caveat, ...]:
        """The first access is slow, because it runs the goodness-of-fit tests."""
        return self._comparison.caveats

    def __float__(self) -> float:
        return self.mixture


def loss_var(losses: DisplayableComparison | ArrayLike, level: float = DEFAULT_LEVEL, **fitting: Any) -> RiskEstimate:
    """Return the value at risk. `losses` is a result of `fit_severity`, or data to pass to it with `fitting`."""
    return _estimate_risk(losses, RiskMeasure("var", convert_scalar("level", level)), fitting)


def loss_tvar(losses: DisplayableComparison | ArrayLike, level: float = DEFAULT_LEVEL, **fitting: Any) -> RiskEstimate:
    """Return the mean loss beyond the value at risk."""
    return _estimate_risk(losses, RiskMeasure("tvar", convert_scalar("level", level)), fitting)


def layer_cost(
    losses: DisplayableComparison | ArrayLike, width: float, attachment: float, **fitting: Any
) -> RiskEstimate:
    """Return E min(max(loss - attachment, 0), width), with each loss capped at its policy limit."""
    return _estimate_risk(losses, RiskMeasure("layer_cost", layer=convert_layer((width, attachment))), fitting)


def compute_ilf(losses: DisplayableComparison | ArrayLike, limits: ArrayLike, **fitting: Any) -> list[IncreasedLimit]:
    """Return the limited expected value and increased-limit factor at each of `limits`; the first is the base."""
    if not (ilf_limits := tuple(convert_numbers("limits", limits).ravel().tolist())):
        raise AkaikeError("limits is empty", "Give the base limit, then the others")
    return get_increased_limits(_analyze_losses(losses, AnalysisOptions(ilf=ilf_limits), fitting)).results


def _analyze_losses(
    losses: DisplayableComparison | ArrayLike, options: AnalysisOptions, fitting: dict[str, Any]
) -> Comparison:
    bootstrap_options: dict[str, Any] = {name: fitting.pop(name) for name in ("bootstrap", "seed") if name in fitting}
    if not isinstance(losses, DisplayableComparison):
        losses = fit_severity(losses, **fitting)
    elif fitting:
        raise AkaikeError(
            f"the losses are already fitted, so {next(iter(fitting))} cannot be applied", "Pass it to fit_severity"
        )
    previous_options = get_risk_analysis(losses).options
    bootstrap_options = {"bootstrap": previous_options.bootstrap, "seed": previous_options.seed} | bootstrap_options
    return attach_analyses(losses, replace(options, **bootstrap_options))


def _estimate_risk(
    losses: DisplayableComparison | ArrayLike, measure: RiskMeasure, fitting: dict[str, Any]
) -> RiskEstimate:
    comparison = _analyze_losses(losses, AnalysisOptions.from_measure(measure), fitting)
    analysis = get_risk_analysis(comparison)
    return RiskEstimate(
        analysis.mixture[measure],
        analysis.trimmed_mixture[measure] if analysis.trimmed_mixture and measure.is_unbounded else None,
        {name: values[measure] for name, values in analysis.values_by_model.items()},
        analysis.empirical.get(measure),
        analysis.bootstrap.intervals.get(measure) if analysis.bootstrap else None,
        analysis.before_limits.get(measure),
        comparison,
    )
