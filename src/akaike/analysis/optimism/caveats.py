"""Caveats on a simulated optimism."""

import math
from collections.abc import Iterator

from akaike.analysis.optimism.results import FamilyOptimism, Simulation
from akaike.core.caveats import Caveat
from akaike.formatting import format_estimate, quote_text


def collect_simulation_caveats(simulation: Simulation) -> list[Caveat]:
    repeats, winner = simulation.design.repeats, simulation.winner
    caveats = [caveat for family in simulation.families for caveat in _generate_family_caveats(family, repeats)]
    if winner and winner.optimism.is_unstable:
        caveats.append(_build_instability_caveat("the winner", winner.optimism.value))
    return caveats


def _generate_family_caveats(family: FamilyOptimism, repeats: int) -> Iterator[Caveat]:
    name, finite_mean = quote_text(family.name), family.finite_optimism.value
    if family.infinite:
        yield Caveat(
            "infinite-optimism",
            "The optimism is infinite",
            f"In {family.infinite:,} of {repeats:,} samples, the fitted {name} rules out values that the truth can "
            "give, or has far too light a tail for them. Its expected log-likelihood on a fresh sample is then minus "
            "infinity, or too low to compute, and no penalty makes up for that."
            + (f" The other samples average {format_estimate(finite_mean)}." if math.isfinite(finite_mean) else ""),
        )
    elif family.trace == math.inf:
        yield Caveat(
            "infinite-trace",
            "The optimism grows with n",
            f"The truth's tail is so heavy that tr(J⁻¹K) is infinite for {name}. No fixed penalty suits every n.",
        )
    elif family.trace is None and not (family.pseudo_true.distribution or family.pseudo_true.is_at_boundary):
        yield Caveat("no-trace", "There is no tr(J⁻¹K)", f"No member of {name} was found to be closest to the truth.")
    if family.optimism.is_unstable:
        yield _build_instability_caveat(name, family.estimate)
    if family.failed:
        yield Caveat(
            "failed-fits",
            "Some samples could not be fitted",
            f"The likelihood of {name} has no peak in {family.failed:,} of {repeats:,} samples, as when every count "
            "is 0. They are left out. They are the most misleading samples, so the estimate understates the optimism "
            "and can even be negative.",
        )
    limit = family.pseudo_true.distribution if family.pseudo_true.is_at_boundary else None
    if family.boundary or limit:
        yield Caveat(
            "boundary",
            "Some fits are at a boundary",
            f"{name} collapses to a simpler distribution in {family.boundary:,} of {repeats:,} samples, which are "
            "counted with the rest. The argument for k assumes that this never happens."
            + (f" Its closest member is itself the {limit.description}, so it has no tr(J⁻¹K)." if limit else ""),
        )


def _build_instability_caveat(subject: str, estimate: float) -> Caveat:
    outcome = (
        "The estimate is probably too low, and its standard error too small."
        if math.isfinite(estimate)
        else "Their average does not settle, so there is no estimate: the optimism may be infinite."
    )
    return Caveat(
        "unstable",
        "The simulation is unstable",
        f"For {subject}, a few extreme gaps outweigh the rest. {outcome} Try a larger n.",
    )
