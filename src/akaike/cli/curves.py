"""The command that compares curves fitted by least squares."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from akaike.cli.groups import fit_group
from akaike.cli.hints import convert_errors
from akaike.cli.options import (
    FILE_ARGUMENT,
    add_input_options,
    add_output_options,
    add_printing_options,
    pop_dataclass_fields,
)
from akaike.cli.output import output_report, read_input
lazy from akaike.batch.reader import read_file
lazy from akaike.datasets.curves import CurveOptions
lazy from akaike.parsing.curves.arguments import parse_curve_models, parse_number_list, parse_start_values
lazy from akaike.parsing.options import CurveColumns, ReadOptions
lazy from akaike.pipeline.dispatch import check_families


@fit_group.command("curve")
@FILE_ARGUMENT
@click.option("--x", required=True, metavar="COL", help="The column of x: a heading, or letters as in A:A.")
@click.option("--y", required=True, multiple=True, metavar="COL", help="The column of y. Replicates: a,b,c or B:D.")
@click.option(
    "--curves", multiple=True, metavar="A,B",
    help="Built-in curves, such as line, michaelis_menten or logistic4. Default: those that suit the range of x.",
)  # fmt: skip
@click.option("--model", "models", multiple=True, metavar="NAME=EXPRESSION", help="As in mine=a*x/(b+x). Repeatable.")
@click.option("--start", multiple=True, metavar="a=1,b=2", help="Starting values, tried besides the automatic search.")
@click.option("--weights", metavar="COL", help="Relative precisions, such as the replicates behind each mean.")
@click.option("--sd", metavar="COL", help="The known standard deviation of each y.")
@click.option("--relative", is_flag=True, help="The standard deviation is proportional to the curve's height.")
@click.option(
    "--group", metavar="COL",
    help='Compare one curve with a curve for each group. "headings" makes each heading of y a group.',
)  # fmt: skip
@click.option("--log-x/--linear-x", default=None, help="Whether x holds log doses. Default: from its heading.")
@click.option("--predict", multiple=True, metavar="X,X", help="Values of x at which to average the curves.")
@click.option("--interpolate", multiple=True, metavar="Y,Y", help="Values of y whose x is required.")
@add_input_options(column_example=None)
@add_printing_options
@add_output_options(default_directory=None)
def fit_curves(file: Path, options: ReadOptions, **settings: Any) -> None:
    """Fit curves to x and y by least squares, and compare them.

    FILE has a row for each x, under headings. No starting values are needed.
    """
    with convert_errors(click.UsageError):
        curve_options = CurveOptions(
            ",".join(settings.pop("curves")) or None,
            parse_curve_models(settings.pop("models")),
            parse_start_values(settings.pop("start")),
            parse_number_list(settings.pop("predict")),
            parse_number_list(settings.pop("interpolate")),
        )
        columns = CurveColumns(**pop_dataclass_fields(CurveColumns, settings))
        options = replace(options, curve_columns=columns, curve_options=curve_options, is_raw_data=True)
        check_families(options)
    output_report(read_file(read_input(file), options), file, **settings)
