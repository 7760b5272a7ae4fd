"""The command that simulates optimism."""

from typing import Any

import click

from akaike.cli.groups import main
from akaike.cli.hints import build_hint_formatter
from akaike.cli.options import add_output_options, add_printing_options
from akaike.cli.output import output_report
from akaike.cli.progress import show_progress_bar
from akaike.errors import AkaikeError
lazy from akaike.analysis.optimism.experiment import build_experiment
lazy from akaike.analysis.optimism.simulation import simulate_optimism
lazy from akaike.report.builders.optimism import build_optimism_report


@main.command("optimism")
@click.option("--family", required=True, metavar="A,B", help="The distribution to fit, or several to choose among.")
@click.option("--truth", required=True, metavar="NAME", help="The distribution that the samples come from.")
@click.option("--params", required=True, metavar="A=1,B=2", help="The parameters of the truth.")
@click.option("--n", type=int, required=True, metavar="N", help="The size of each sample.")
@click.option("--repeats", type=int, default=2000, show_default=True, metavar="N", help="The number of samples.")
@click.option("--seed", type=int, default=0, show_default=True, metavar="S", help="Fixes the random draws.")
@add_printing_options
@add_output_options(default_directory=None)
def run_simulation(family: str, truth: str, params: str, n: int, repeats: int, seed: int, **settings: Any) -> None:
    """Simulate the optimism that AIC's penalty pays for.

    \b
    For example:
      akaike optimism --family exponential --truth gamma --params shape=0.5,scale=1 --n 100
    """
    try:
        experiment = build_experiment(family, truth, params, n, repeats, seed)
        with show_progress_bar("Simulating", experiment.repeats * len(experiment.families)) as advance:
            simulation = simulate_optimism(experiment, advance)
    except AkaikeError as error:
        raise click.UsageError(error.add_location(f"--{error.field}").format_message(build_hint_formatter())) from None
    output_report(build_optimism_report(simulation), None, **settings)
