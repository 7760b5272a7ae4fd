"""Simulation results. Optimism is on the log-likelihood scale, where AIC estimates it by k."""

from dataclasses import dataclass

from akaike.analysis.optimism.estimate import MonteCarloEstimate
from akaike.analysis.optimism.experiment import SimulationDesign
from akaike.analysis.optimism.pseudo_true import PseudoTrueFit


@dataclass(frozen=True)
class FamilyOptimism:
    name: str
    k: int
    optimism: MonteCarloEstimate
    finite_optimism: MonteCarloEstimate
    """The estimate over the samples whose gap is finite."""
    pseudo_true: PseudoTrueFit
    wins: float
    """The proportion of samples in which the family has the lowest AIC."""
    failed: int
    boundary: int
    infinite: int
    """The number of fits whose expected log-likelihood on a fresh sample is minus infinity."""

    @property
    def estimate(self) -> float:
        return self.optimism.value

    @property
    def se(self) -> float:
        return self.optimism.se

    @property
    def trace(self) -> float | None:
        return self.pseudo_true.trace


@dataclass(frozen=True)
class SelectedModelOptimism:
    """The family with the lowest AIC in each sample."""

    k: float
    """The mean parameter count of the selected family."""
    optimism: MonteCarloEstimate
    extra: MonteCarloEstimate
    """The part of the optimism due to model selection."""


@dataclass(frozen=True)
class Simulation:
    """`estimate`, `se` and `k` are those of the family or, among several, of the winner."""

    design: SimulationDesign
    families: tuple[FamilyOptimism, ...]
    winner: SelectedModelOptimism | None

    @property
    def estimate(self) -> float:
        return (self.winner or self.families[0]).optimism.value

    @property
    def se(self) -> float:
        return (self.winner or self.families[0]).optimism.se

    @property
    def k(self) -> float:
        return (self.winner or self.families[0]).k

    @property
    def trace(self) -> float | None:
        """tr(J⁻¹K) at the pseudo-true parameters. None at a boundary, and among several families."""
        return None if self.winner else self.families[0].trace
