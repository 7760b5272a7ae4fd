"""The options that several commands share."""

import math
from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from pathlib import Path
from typing import Any

import click

from akaike.batch import REPORT_FORMATS
from akaike.cli.hints import convert_errors
lazy from akaike.core.criteria import parse_criterion
lazy from akaike.parsing.options import ReadOptions
lazy from akaike.pipeline.dispatch import check_families

type CommandCallback = Callable[..., None]

FILE_ARGUMENT = click.argument("file", type=click.Path(path_type=Path, allow_dash=True, readable=False))


def apply_options(command: CommandCallback, *options: Callable[[CommandCallback], CommandCallback]) -> CommandCallback:
    for option in reversed(options):
        command = option(command)
    return command


def pop_dataclass_fields(dataclass_type: Any, arguments: dict[str, Any]) -> dict[str, Any]:
    """Remove and return the items of `arguments` that are fields of `dataclass_type`."""
    return {field.name: arguments.pop(field.name) for field in fields(dataclass_type) if field.name in arguments}


def _parse_column_pairs(
    context: click.Context, parameter: click.Parameter, values: tuple[str, ...]
) -> tuple[tuple[str, str], ...]:
    pairs = [text.partition("=") for text in values]
    if not all(role.strip() and heading.strip() for role, _, heading in pairs):
        raise click.BadParameter("write it as WHAT=HEADING, as in k=df.")
    return tuple((role.strip().lower().replace("-", "_"), heading.strip()) for role, _, heading in pairs)


def validate_finite(context: click.Context, parameter: click.Parameter, value: float | None) -> float | None:
    if value is not None and not math.isfinite(value):
        raise click.BadParameter(f"{value} is not a number.")
    return value


def add_input_options(column_example: str | None) -> Callable[[CommandCallback], CommandCallback]:
    """Add the options for reading a file, which the command receives as one `options` argument."""

    def decorate_command(command: CommandCallback) -> CommandCallback:
        @wraps(command)
        def invoke_with_options(criterion: str | None, **arguments: Any) -> None:
            settings = pop_dataclass_fields(ReadOptions, arguments)
            with convert_errors(click.UsageError):
                options = ReadOptions(parse_criterion(criterion), **settings)
                check_families(options)
            command(options=options, **arguments)

        return apply_options(
            invoke_with_options,
            click.option(
                "--criterion", metavar="C",
                help="AIC, AICc, BIC, QAIC, QAICc or, for raw data, TIC. "
                "Default: the table's own score, AICc for curves, or else AIC.",
            ),
            click.option("--sheet", metavar="NAME", help="Read only this sheet."),
            *[click.option(
                "--column", "columns", multiple=True, callback=_parse_column_pairs, metavar="WHAT=HEADING",
                help=f"Assign a column's role, as in {column_example}. Repeatable.",
            )] * bool(column_example),
            click.option(
                "--decimal", type=click.Choice(["point", "comma"]),
                help="The decimal mark, where 1,234 could mean either.",
            ),
            click.option("--encoding", metavar="NAME", help="A text file's encoding, as in cp1251. Default: detected."),
            click.option(
                "--hidden-rows", type=click.Choice(["include", "skip"]),
                help="Whether to read rows that are hidden or filtered out.",
            ),
        )  # fmt: skip

    return decorate_command


C_HAT_OPTION = click.option(
    "--c-hat",
    type=click.FloatRange(min=1),
    callback=validate_finite,
    metavar="X",
    help="The overdispersion, for QAIC and QAICc.",
)


def add_score_table_options(command: CommandCallback) -> CommandCallback:
    """Add the options for reading tables of fitted models."""
    return apply_options(
        command,
        click.option("--n", type=click.IntRange(min=1), metavar="N", help="The number of observations."),
        C_HAT_OPTION,
        click.option(
            "--use",
            type=click.Choice(["score", "loglik"]),
            help="Which to trust where scores and log-likelihoods disagree.",
        ),
        add_input_options("k=df, aic=Fit, group=Lake or n=none"),
    )


def _parse_formats(context: click.Context, parameter: click.Parameter, value: str) -> tuple[str, ...]:
    formats = tuple(dict.fromkeys(name.strip().lower() for name in value.split(",")))
    if not set(formats) <= set(REPORT_FORMATS):
        raise click.BadParameter(f"choose from {','.join(REPORT_FORMATS)}.")
    return formats


def add_output_options(default_directory: str | None) -> Callable[[CommandCallback], CommandCallback]:
    """Add one option for each setting of an `OutputDestination`."""
    return lambda command: apply_options(
        command,
        click.option(
            "-o", "--output", "directory", type=click.Path(file_okay=False, path_type=Path), metavar="DIR",
            default=default_directory, show_default=True, help="The directory to write reports to.",
        ),
        click.option(
            "--format", "formats", default="xlsx,html", show_default=True, callback=_parse_formats, metavar="LIST",
            help=f"Any of {','.join(REPORT_FORMATS)}.",
        ),
        click.option(
            "--templates", type=click.Path(exists=True, file_okay=False, path_type=Path), metavar="DIR",
            help="A directory of templates that override the built-in ones of the same name.",
        ),
        click.option("--include-data", is_flag=True, help="List the individual rows that were fitted in the report."),
        click.option(
            "--overwrite", is_flag=True,
            help="Replace any file that has a report's name, even a modified one. Inputs are never replaced.",
        ),
    )  # fmt: skip


def add_printing_options(command: CommandCallback) -> CommandCallback:
    return apply_options(
        command,
        click.option("--json", "as_json", is_flag=True, help="Print JSON instead of a table."),
        click.option("--all", "lists_all", is_flag=True, help="Print every model, not only the leaders."),
    )
