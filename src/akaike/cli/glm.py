"""The command that compares regressions."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from akaike.cli.groups import fit_group
from akaike.cli.hints import convert_errors
from akaike.cli.options import (
    C_HAT_OPTION,
    FILE_ARGUMENT,
    add_input_options,
    add_output_options,
    add_printing_options,
    pop_dataclass_fields,
)
from akaike.cli.output import output_report, read_input
from akaike.cli.progress import show_progress_bar
lazy from akaike.analysis.optimism.regression import simulate_regression_optimism
lazy from akaike.batch.predictions import add_predictions
lazy from akaike.batch.reader import read_file
lazy from akaike.datasets.regression_options import RegressionOptions
lazy from akaike.parsing.options import ReadOptions
lazy from akaike.parsing.regression.specification import parse_named_models
lazy from akaike.pipeline.dispatch import check_families
lazy from akaike.report.builders.optimism import build_optimism_report


@fit_group.command("glm")
@FILE_ARGUMENT
@click.option("--response", required=True, metavar="COL", help="The response column.")
@click.option(
    "--family", required=True, multiple=True, metavar="F",
    help="gaussian, poisson, binomial, gamma, lognormal, negative_binomial, tweedie, quasipoisson or "
    "quasibinomial. Several may be listed.",
)  # fmt: skip
@click.option("--link", multiple=True, metavar="L", help="Such as log, identity or probit. Default: the usual one.")
@click.option("--power", type=float, metavar="P", help="The Tweedie power, from 1.01 to 1.99. Default: estimated.")
@click.option(
    "--terms", multiple=True, metavar="A,B,A:B",
    help="One model's terms. A*B means A,B,A:B. Also log(A), A^2, poly(A,3), ns(A,4), cut(A,25,50), and -1.",
)  # fmt: skip
@click.option("--all-subsets", is_flag=True, help="Compare every subset of the terms.")
@click.option("--stepwise", is_flag=True, help="Add and drop one term at a time, where there are too many subsets.")
@click.option("--drop-one", is_flag=True, help="Show the change in score from dropping each term of the leader.")
@click.option("--model", "models", multiple=True, metavar="NAME=A,B", help="A candidate and its terms. Repeatable.")
@click.option("--factors", multiple=True, metavar="A,B", help="Numeric columns to treat as categorical.")
@click.option(
    "--base", multiple=True, metavar="COL=LEVEL",
    help="A factor's base level, or largest for the level with the most exposure. Repeatable.",
)  # fmt: skip
@click.option("--exposure", metavar="COL", help="The column that the mean is proportional to, or none.")
@click.option("--weights", metavar="COL", help="Prior weights, such as the claims behind each average.")
@click.option("--trials", metavar="COL", help="The number of binomial trials in each row.")
@click.option(
    "--optimism", "optimism_repeats", type=int, metavar="N",
    help="Also simulate each model's optimism, from N responses drawn from the leader.",
)  # fmt: skip
@click.option("--average-cost", metavar="COL", help="Each row's cost per claim, for a pure premium tariff.")
@click.option("--total-cost", metavar="COL", help="Each row's cost of all its claims, for the same.")
@click.option("--severity-family", multiple=True, metavar="F", help="The family of that cost. Default: gamma.")
@click.option(
    "--predict", "new_rows_file", type=click.Path(path_type=Path, dir_okay=False, exists=True), metavar="FILE",
    help="Predict the rows of this file, averaging over the models.",
)  # fmt: skip
@C_HAT_OPTION
@add_input_options(column_example=None)
@add_printing_options
@add_output_options(default_directory=None)
def fit_regressions(
    file: Path, options: ReadOptions, new_rows_file: Path | None, optimism_repeats: int | None, **settings: Any
) -> None:
    """Fit regressions to one response, and compare them.

    FILE has a row for each observation, under headings.
    """
    with convert_errors(click.UsageError):
        settings["models"] = parse_named_models(settings["models"])
        regression = RegressionOptions(**pop_dataclass_fields(RegressionOptions, settings), progress=show_progress_bar)
        options = replace(options, regression=regression, is_raw_data=True)
        check_families(options)
    report = read_file(read_input(file), options)
    if new_rows_file:
        report = add_predictions(report, new_rows_file, options)
    if optimism_repeats is not None and report.comparisons:
        if len(report.comparisons) > 1:
            raise click.UsageError("--optimism takes one comparison. Choose a sheet with --sheet.")
        with convert_errors(click.UsageError):
            simulation = simulate_regression_optimism(
                report.comparisons[0], None, optimism_repeats, 0, show_progress_bar
            )
        optimism = build_optimism_report(simulation)
        report = replace(report, sections=optimism.sections, fields=optimism.fields)
    output_report(report, file, other_inputs=[new_rows_file] if new_rows_file else [], **settings)
