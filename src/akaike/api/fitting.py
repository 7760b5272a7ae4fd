"""Fits distributions to claims."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Literal

from numpy.typing import ArrayLike

from akaike.api.arguments import convert_layers, convert_numbers, convert_scalar, restrict_hints
from akaike.api.results import DisplayableComparison, make_displayable
from akaike.core.criteria import parse_criterion
from akaike.datasets.analysis_options import AnalysisOptions
from akaike.datasets.observations import Observations, build_frequency_observations
from akaike.datasets.source import ParsedDataset
from akaike.errors import AkaikeError
from akaike.formatting import format_list
from akaike.parsing.claims.loss_basis import build_severity_data
from akaike.parsing.options import FitOptions, ReadOptions
from akaike.pipeline.dispatch import compare_dataset


@restrict_hints
def fit_severity(
    values: ArrayLike | None = None,
    *,
    deductible: ArrayLike | None = None,
    limit: ArrayLike | None = None,
    families: Sequence[str] | str | None = None,
    count: ArrayLike | None = None,
    lower: ArrayLike | None = None,
    upper: ArrayLike | None = None,
    limit_basis: Literal["loss", "payment"] | None = None,
    net_of_deductible: bool | None = None,
    level: ArrayLike = (),
    layer: Any = (),
    claims_per_year: float | None = None,
    per_ground_up_loss: bool = False,
    bootstrap: int = 0,
    seed: int = 0,
    criterion: str | None = None,
    title: str | None = None,
) -> DisplayableComparison:
    """Fit and rank distributions of claim size. Each column is an array or a scalar; NaN is a missing value.

    A row has a ground-up loss in `values`, or a band (`lower`, `upper`], and stands for `count` claims.
    `level` is a probability and `layer` is "200xs50" or (200, 50); either may be a list.
    """
    analysis_options = AnalysisOptions(
        tuple(convert_numbers("level", level).ravel().tolist()),
        convert_layers(layer),
        None if claims_per_year is None else convert_scalar("claims_per_year", claims_per_year),
        per_ground_up_loss,
        bootstrap,
        seed,
    )
    options = FitOptions(
        "severity",
        families,
        net_of_deductible=net_of_deductible,
        limit_basis=limit_basis,
        analysis_options=analysis_options,
    )
    columns = {
        "value": values,
        "count": count,
        "lower": lower,
        "upper": upper,
        "deductible": deductible,
        "limit": limit,
    }
    # The name of a pandas column may indicate that the amounts are net.
    headings = {field: name for field, column in columns.items() if isinstance(name := getattr(column, "name", 0), str)}
    return _fit_claims(partial(build_severity_data, columns, options, headings), options, criterion, title)


@restrict_hints
def fit_frequency(
    values: ArrayLike | None = None,
    *,
    exposure: ArrayLike | None = None,
    families: Sequence[str] | str | None = None,
    count: ArrayLike | None = None,
    lower: ArrayLike | None = None,
    upper: ArrayLike | None = None,
    zero_truncated: bool = False,
    bootstrap: int = 0,
    seed: int = 0,
    criterion: str | None = None,
    title: str | None = None,
) -> DisplayableComparison:
    """Fit and rank distributions of the number of claims.

    A row has a number in `values`, or a class from `lower` to `upper` inclusive, and stands for `count` policies.
    `zero_truncated` declares that counts of 0 are unobserved.
    """
    analysis_options = AnalysisOptions(bootstrap=bootstrap, seed=seed)
    options = FitOptions("frequency", families, zero_truncated=zero_truncated, analysis_options=analysis_options)
    build_data = partial(build_frequency_observations, values, exposure=exposure, count=count, lower=lower, upper=upper)
    return _fit_claims(build_data, options, criterion, title)


def _fit_claims(
    build_data: Callable[[], Observations], options: FitOptions, criterion: str | None, title: str | None
) -> DisplayableComparison:
    try:
        data = build_data()
    except AkaikeError as error:
        argument = "values" if error.field in ("value", "") else error.field
        raise error.add_location(format_list(f"{argument}[{index}]" for index in error.indices)) from None
    comparison = compare_dataset(ParsedDataset(data), ReadOptions(parse_criterion(criterion), fitting=options))
    return make_displayable(comparison, title)
