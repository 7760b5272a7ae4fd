"""Simulates the optimism of the maximized log-likelihood, which AIC's penalty estimates."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from akaike.analysis.optimism.caveats import collect_simulation_caveats
from akaike.analysis.optimism.estimate import MonteCarloEstimate
from akaike.analysis.optimism.experiment import build_experiment
from akaike.analysis.optimism.results import FamilyOptimism, Simulation
from akaike.analysis.optimism.simulation import simulate_optimism
from akaike.core.caveats import Caveat
from akaike.core.ranking import Ranking
from akaike.errors import AkaikeError
from akaike.report.builders.optimism import build_optimism_record, build_optimism_report
from akaike.report.renderers.terminal import render_terminal
lazy from akaike.analysis.optimism.regression import simulate_regression_optimism


@dataclass(frozen=True, repr=False)
class OptimismResult:
    """On the scale of the log-likelihood. Among several families, `estimate`, `se` and `k` are the selected one's."""

    estimate: float
    """Infinite where a fit has no finite expected log-likelihood. NaN where the simulation does not converge."""
    se: float
    k: float
    trace: float | None
    """tr(J⁻¹K) at the pseudo-true parameters. None at a boundary, and among several families."""
    extra: MonteCarloEstimate | None
    """Among several families, the part that is due to selection, with its `value` and `se`."""
    families: tuple[FamilyOptimism, ...]
    caveats: tuple[Caveat, ...]
    _simulation: Simulation

    def __repr__(self) -> str:
        return render_terminal(build_optimism_report(self._simulation))

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON report's record."""
        return build_optimism_record(self._simulation)


def optimism(
    family: Sequence[str] | str, truth: str, params: Mapping[str, float], n: int, repeats: int = 2000, seed: int = 0
) -> OptimismResult:
    """Fit `family` to `repeats` samples of size `n` from `truth` with `params`, and estimate the optimism."""
    try:
        simulation = simulate_optimism(build_experiment(family, truth, params, n, repeats, seed))
    except AkaikeError as error:
        raise error.add_location(f"Argument {error.field}") from None
    return _build_result(simulation)


def simulate_glm_optimism(
    fits: Ranking, truth: str | None = None, repeats: int = 1000, seed: int = 0
) -> OptimismResult:
    """Refit the models of `fits`, a result of `fit_glm`, to responses drawn from the model `truth` or the leader."""
    try:
        return _build_result(simulate_regression_optimism(fits, truth, repeats, seed))
    except AkaikeError as error:
        raise error.add_location(f"Argument {error.field}") from None


def _build_result(simulation: Simulation) -> OptimismResult:
    extra, caveats = (
        simulation.winner.extra if simulation.winner else None,
        tuple(collect_simulation_caveats(simulation)),
    )
    return OptimismResult(
        simulation.estimate,
        simulation.se,
        simulation.k,
        simulation.trace,
        extra,
        simulation.families,
        caveats,
        simulation,
    )
