"""The command that prices layers from a loss listing."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from akaike.cli.claims import BOOTSTRAP_OPTIONS, FAMILIES_OPTION, LAYER_OPTION, POLICY_OPTIONS
from akaike.cli.groups import main
from akaike.cli.hints import convert_errors
from akaike.cli.options import (
    FILE_ARGUMENT,
    CommandCallback,
    add_input_options,
    add_output_options,
    add_printing_options,
    apply_options,
    pop_dataclass_fields,
)
from akaike.cli.output import output_report, read_input
from akaike.cli.progress import show_progress_bar
lazy from akaike.batch.pricing import price_file
lazy from akaike.datasets.analysis_options import AnalysisOptions
lazy from akaike.datasets.pricing_terms import PricingTerms
lazy from akaike.parsing.claims.literals import (
    parse_amount,
    parse_layer,
    parse_level,
    parse_reinstatements,
    parse_trend,
)
lazy from akaike.parsing.options import FitOptions, ReadOptions

_PER_LAYER = "Give one for all layers, or repeat it for each."
_PRICING_OPTIONS = (
    LAYER_OPTION,
    click.option("--years", metavar="FILE|SHEET", help="The table of years. Default: the one in FILE, if any."),
    click.option("--trend", metavar="5%", help="The annual inflation of losses and thresholds."),
    click.option("--year", type=int, metavar="Y", help="The year to price. Default: the one after the experience."),
    click.option("--exposure", metavar="E", help="The exposure of that year. Default: its row's, or the last year's."),
    click.option("--threshold", metavar="X", help="One reporting threshold for every year, before trend."),
    click.option("--aggregate-deductible", multiple=True, metavar="D", help=_PER_LAYER),
    click.option("--aggregate-limit", multiple=True, metavar="L", help=_PER_LAYER),
    click.option("--reinstatements", multiple=True, metavar="N", help=f"Default: unlimited and free. {_PER_LAYER}"),
    click.option("--reinstatement-rate", multiple=True, metavar="100%", help=f"Default: 100%. {_PER_LAYER}"),
    FAMILIES_OPTION,
    click.option("--frequency", metavar="NAME", help="poisson or negative_binomial. Default: both, weighted by AIC."),
    click.option("--level", metavar="P", help="For the annual VaR and TVaR. Default: 0.995."),
    *POLICY_OPTIONS,
    *BOOTSTRAP_OPTIONS,
)


def _pop_fit_options(arguments: dict[str, Any]) -> FitOptions:
    parsers: dict[str, Callable[[str], object]] = {
        "layers": parse_layer,
        "trend": parse_trend,
        "level": parse_level,
        "reinstatements": parse_reinstatements,
        "reinstatement_rate": parse_level,
        **dict.fromkeys(("exposure", "threshold", "aggregate_deductible", "aggregate_limit"), parse_amount),
    }
    for name, parse in parsers.items():
        if (value := arguments[name]) is not None:
            arguments[name] = tuple(map(parse, value)) if isinstance(value, tuple) else parse(value)
    level = arguments.pop("level")
    analysis_options = AnalysisOptions(
        () if level is None else (level,),
        **pop_dataclass_fields(AnalysisOptions, arguments),
        progress=show_progress_bar,
    )
    return FitOptions(
        "severity",
        deductible=arguments.pop("threshold"),
        analysis_options=analysis_options,
        pricing=PricingTerms(**pop_dataclass_fields(PricingTerms, arguments)),
        **pop_dataclass_fields(FitOptions, arguments),
    )


def _add_pricing_options(command: CommandCallback) -> CommandCallback:
    """Add the pricing options, which `add_input_options` receives as one `fitting` argument."""

    @wraps(command)
    def invoke_with_options(**arguments: Any) -> None:
        with convert_errors(click.UsageError):
            fitting = _pop_fit_options(arguments)
        command(fitting=fitting, **arguments)

    return apply_options(invoke_with_options, *_PRICING_OPTIONS)


@main.command("price")
@FILE_ARGUMENT
@_add_pricing_options
@add_input_options("value=Incurred or year=AY")
@add_printing_options
@add_output_options(default_directory=None)
def price_layers(file: Path, options: ReadOptions, years: str | None, **settings: Any) -> None:
    """Price excess-of-loss layers from losses by year.

    FILE has one row per loss, with its year or date. The table of years has each year's exposure and threshold."""
    output_report(
        price_file(read_input(file), options, years), file, other_inputs=[Path(years)] if years else [], **settings
    )
