"""The commands that fit distributions to claims."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from akaike.cli.groups import fit_group
from akaike.cli.hints import convert_errors
from akaike.cli.options import (
    FILE_ARGUMENT,
    CommandCallback,
    add_input_options,
    add_output_options,
    add_printing_options,
    apply_options,
    pop_dataclass_fields,
    validate_finite,
)
from akaike.cli.output import output_report, read_input
from akaike.cli.progress import show_progress_bar
lazy from akaike.batch.reader import read_file
lazy from akaike.datasets.analysis_options import AnalysisOptions
lazy from akaike.parsing.claims.literals import parse_amount_list, parse_layer, parse_level
lazy from akaike.parsing.claims_headings import ClaimsKind
lazy from akaike.parsing.options import FitOptions, ReadOptions
lazy from akaike.pipeline.dispatch import check_families

_AMOUNT = click.FloatRange(min=0)
FAMILIES_OPTION = click.option(
    "--families", metavar="A,B", help="The distributions to fit. Default: all the usual ones."
)
_ZERO_TRUNCATED_OPTION = click.option(
    "--zero-truncated", is_flag=True, help="Counts of 0 are unobserved, as in a list of the policies that claimed."
)
_DEDUCTIBLE_OPTION = click.option(
    "--deductible", type=_AMOUNT, callback=validate_finite, metavar="X", help="One deductible for every loss."
)
POLICY_OPTIONS = (
    click.option("--limit", type=_AMOUNT, callback=validate_finite, metavar="X", help="One limit for every loss."),
    click.option("--censored-value", metavar="A,B", help="Flag entries that mean censored. Default: yes,1."),
    click.option(
        "--limit-basis",
        type=click.Choice(["loss", "payment"]),
        help="Whether a limit caps the ground-up loss, or the payment after the deductible.",
    ),
    click.option(
        "--net-of-deductible/--ground-up",
        default=None,
        help="Whether the amounts are payments after the deductible, or whole losses.",
    ),
)
LAYER_OPTION = click.option(
    "--layer", "layers", multiple=True, metavar="WxsA", help="A layer to price, as in 200xs50. Repeatable."
)
_RISK_OPTIONS = (
    click.option("--level", "levels", multiple=True, metavar="P", help="For VaR and TVaR. Repeatable. Default: 0.995."),
    LAYER_OPTION,
    click.option("--ilf", metavar="A,B", help="Limits for increased-limit factors, base first, as in 100k,250k,1m."),
    click.option("--claims-per-year", type=float, metavar="N", help="Turns costs per reported claim into annual ones."),
    click.option(
        "--per-ground-up-loss", is_flag=True, help="Add measures that count unreported losses below the deductibles."
    ),
)
BOOTSTRAP_OPTIONS = (
    click.option("--bootstrap", type=int, default=0, metavar="N", help="Refit every model to this many resamples."),
    click.option("--seed", type=int, default=0, metavar="S", help="Fixes the resamples. Default: 0."),
)


def add_claims_options(kind: ClaimsKind | None) -> Callable[[CommandCallback], CommandCallback]:
    """Add the fitting options, which `add_input_options` receives as one `fitting` argument."""

    def decorate_command(command: CommandCallback) -> CommandCallback:
        @wraps(command)
        def invoke_with_options(**arguments: Any) -> None:
            fit_settings = pop_dataclass_fields(FitOptions, arguments)
            analysis_settings = pop_dataclass_fields(AnalysisOptions, arguments)
            with convert_errors(click.UsageError):
                if analysis_settings.get("levels") or analysis_settings.get("layers"):
                    analysis_settings["levels"] = tuple(map(parse_level, analysis_settings["levels"]))
                    analysis_settings["layers"] = tuple(map(parse_layer, analysis_settings["layers"]))
                if ilf_text := analysis_settings.pop("ilf", None):
                    analysis_settings["ilf"] = parse_amount_list(ilf_text)
                analysis_options = AnalysisOptions(**analysis_settings, progress=show_progress_bar)
                fitting = FitOptions(kind, **fit_settings, analysis_options=analysis_options)
            command(fitting=fitting, **arguments)

        return apply_options(
            invoke_with_options,
            FAMILIES_OPTION,
            *(
                (_DEDUCTIBLE_OPTION, *POLICY_OPTIONS, *_RISK_OPTIONS)
                if kind != "frequency"
                else (_ZERO_TRUNCATED_OPTION,)
            ),
            *BOOTSTRAP_OPTIONS,
        )

    return decorate_command


def _register_fit_command(kind: ClaimsKind, column_example: str, summary: str) -> None:
    @fit_group.command(kind, help=summary)
    @FILE_ARGUMENT
    @add_claims_options(kind)
    @add_input_options(column_example)
    @add_printing_options
    @add_output_options(default_directory=None)
    def fit_distributions(file: Path, options: ReadOptions, **settings: Any) -> None:
        with convert_errors(click.UsageError):
            check_families(options)
        output_report(read_file(read_input(file), options), file, **settings)


_register_fit_command(
    "severity",
    "value=Incurred, deductible=Excess or group=none",
    """Fit distributions to the sizes of claims.

    FILE has a column of losses, with any deductibles and limits, or bands with their counts.""",
)
_register_fit_command(
    "frequency",
    "value=Claims, exposure=Years or count=Policies",
    """Fit distributions to numbers of claims.

    FILE has a column of claim counts, with any exposure, or a table of how many policies had each count.""",
)
