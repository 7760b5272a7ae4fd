"""A simulated optimism beside k and tr(J⁻¹K): as a report, and as JSON."""

import math
from dataclasses import replace
from typing import Any

from akaike.analysis.optimism.caveats import collect_simulation_caveats
from akaike.analysis.optimism.estimate import MonteCarloEstimate
from akaike.analysis.optimism.results import Simulation
from akaike.formatting import format_count, quote_text
from akaike.report.builders.optimism_plots import build_optimism_plots
from akaike.report.document import (
    DocumentBlock,
    Paragraph,
    Section,
    TableBlock,
    TableColumn,
    TableValue,
)
from akaike.report.labels import format_family_name
from akaike.report.model import Report, replace_nonfinite
from akaike.report.number_formats import ESTIMATE, INTEGER, PERCENT, TEXT, NumberFormat


def _is_fixed_point(number: float) -> bool:
    """Whether three decimals show `number` well."""
    return not number or 0.001 <= abs(number) < 1000


_OPTIMISM_FORMAT = NumberFormat(
    lambda number: f"{number:.3f}" if _is_fixed_point(number) else ESTIMATE.format_number(number),
    lambda number: "0.000" if _is_fixed_point(number) else ESTIMATE.select_code(number),
)
_K_FORMAT = NumberFormat(lambda k: f"{k:.3g}", lambda k: "0.00" if k % 1 else "0")
_COLUMNS = (
    TableColumn("Model", TEXT),
    TableColumn("Optimism", _OPTIMISM_FORMAT),
    TableColumn("SE", _OPTIMISM_FORMAT),
    TableColumn("k", _K_FORMAT),
    TableColumn("tr(J⁻¹K)", _OPTIMISM_FORMAT),
    TableColumn("Boundary", INTEGER),
    TableColumn("Failed", INTEGER),
)


def build_optimism_report(simulation: Simulation) -> Report:
    experiment = simulation.design
    design = (
        f"Drawn from the {experiment.truth_description}: {format_count(experiment.repeats, 'sample')} of "
        f"{experiment.n:,}, with seed {experiment.seed}. "
        "The optimism is how far a fit's log-likelihood exceeds what it can expect on a fresh sample of the same size."
    )
    caveats = (Paragraph(caveat.full_text) for caveat in collect_simulation_caveats(simulation))
    table = build_optimism_table(simulation)
    blocks: list[DocumentBlock] = [
        Paragraph(design),
        replace(table, rows=[(format_family_name(str(name)), *values) for name, *values in table.rows]),
        *caveats,
        *build_optimism_plots(simulation),
    ]
    section = Section("Optimism", blocks, headline=_describe_optimism(simulation))
    return Report("optimism", None, (), sections=(section,), fields={"optimism": build_optimism_record(simulation)})


def build_optimism_table(simulation: Simulation) -> TableBlock:
    title, families = "Simulated optimism beside the penalty", simulation.families
    rows: list[list[TableValue]] = [
        [family.name, family.estimate, family.se, family.k, family.trace, family.boundary, family.failed]
        for family in families
    ]
    note = "SE is the Monte Carlo standard error. AIC charges twice k, and TIC twice its estimate of the trace."
    if not (winner := simulation.winner):
        return TableBlock(title, _COLUMNS, rows, note)
    rows = [
        *([*row, family.wins] for row, family in zip(rows, families, strict=True)),
        ["The winner", winner.optimism.value, winner.optimism.se, winner.k, *[None] * 4],
        ["Extra from choosing", winner.extra.value, winner.extra.se, *[None] * 5],
    ]
    note += " The extra is over the same models, each chosen as often but without a look at the data."
    return TableBlock(title, (*_COLUMNS, TableColumn("Wins", PERCENT)), rows, note, highlighted_rows=[len(families)])


def _describe_optimism(simulation: Simulation) -> str:
    winner, first = simulation.winner, simulation.families[0]
    subject = (
        f"the winner among {len(simulation.families)} models" if winner else quote_text(format_family_name(first.name))
    )
    optimism = (winner or first).optimism
    if math.isnan(optimism.value):
        return f"The optimism of {subject} cannot be estimated."
    k = _K_FORMAT.format_number(simulation.k)
    sentence = f"The optimism of {subject} is {_format_estimate(optimism)}, where AIC allows {k}"
    if winner and math.isfinite(winner.extra.value):
        return f"{sentence}. Choosing accounts for {_format_estimate(winner.extra)} of it."
    trace = simulation.trace
    return f"{sentence}." if trace is None else f"{sentence} and tr(J⁻¹K) is {_OPTIMISM_FORMAT.format_number(trace)}."


def _format_estimate(estimate: MonteCarloEstimate) -> str:
    value = _OPTIMISM_FORMAT.format_number(estimate.value)
    if estimate.is_unstable:
        return f"very roughly {value}"
    return f"{value} ± {_OPTIMISM_FORMAT.format_number(estimate.se)}" if math.isfinite(estimate.se) else value


def build_optimism_record(simulation: Simulation) -> dict[str, Any]:
    """An infinite or unknown value is None, and a caveat says which it is."""
    experiment, winner = simulation.design, simulation.winner
    counts = ("wins", "boundary", "failed", "infinite")
    record: dict[str, Any] = replace_nonfinite(
        {
            "truth": experiment.truth,
            "params": experiment.params,
            "n": experiment.n,
            "repeats": experiment.repeats,
            "seed": experiment.seed,
            **_select_fields(simulation),
            "extra": winner and {"estimate": winner.extra.value, "se": winner.extra.se},
            "families": [{"name": family.name, **_select_fields(family, *counts)} for family in simulation.families],
            "caveats": [
                {"code": caveat.code, "text": caveat.text} for caveat in collect_simulation_caveats(simulation)
            ],
        }
    )
    return record


def _select_fields(source: object, *extra_fields: str) -> dict[str, float | None]:
    return {name: getattr(source, name) for name in ("estimate", "se", "k", "trace", *extra_fields)}
