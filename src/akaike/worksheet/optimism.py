"""The worksheet function that simulates optimism."""

from typing import Annotated, Any

from akaike.errors import AkaikeError
from akaike.parsing.cells import format_cell, is_text
from akaike.worksheet.ranges import RangeArgument
from akaike.worksheet.registry import worksheet_function
from akaike.worksheet.tables import pad_row
from akaike.worksheet.values import BLANK, Rows
lazy from akaike.analysis.optimism.caveats import collect_simulation_caveats
lazy from akaike.analysis.optimism.experiment import build_experiment
lazy from akaike.analysis.optimism.simulation import simulate_optimism
lazy from akaike.report.builders.optimism import build_optimism_table


@worksheet_function(
    name="AIC_OPTIMISM", category="Fitting", example='=AIC_OPTIMISM("exponential","gamma","shape=0.5,scale=1",50,500)'
)
def compute_cell_optimism(
    family: Annotated[list[str] | None, 'The distribution to fit, or several to choose among, as in "gamma,weibull".'],
    truth: Annotated[str | None, "The distribution that the samples come from."],
    params: Annotated[
        RangeArgument, 'Its parameters: "shape=2,scale=1", or a range of names beside or above their values.'
    ],
    n: Annotated[float | None, "The size of each sample."],
    repeats: Annotated[float | None, "The number of samples. Left out: 2,000."] = None,
    seed: Annotated[float | None, "A whole number that fixes the random draws. Left out: 0."] = None,
) -> Rows:
    """Simulates how far a fitted log-likelihood exceeds that of a fresh sample, and returns this optimism with its
    standard error, beside the k that AIC allows for it."""
    try:
        experiment = build_experiment(
            family or (),
            truth or "",
            _parse_parameter_pairs(params),
            n,
            2000 if repeats is None else repeats,
            seed or 0,
        )
        simulation = simulate_optimism(experiment)
    except AkaikeError as error:
        raise error.add_location(f"Argument {error.field}") from None
    table = build_optimism_table(simulation)
    notes: Rows = [
        pad_row([BLANK, caveat.full_text], len(table.columns)) for caveat in collect_simulation_caveats(simulation)
    ]
    return [*map(list, table.to_cells()), *notes]


def _parse_parameter_pairs(params: RangeArgument) -> Any:
    """Return "name=value" text, or (name, value) pairs from a range of two columns or two rows."""
    rows = [row for row in params.rows if any(map(format_cell, row))]
    cells = [cell for row in rows for cell in row if format_cell(cell)]
    if all(isinstance(cell, str) and "=" in cell for cell in cells):
        return ";".join(cells)
    return zip(*rows, strict=False) if all(map(is_text, rows[0])) else rows
