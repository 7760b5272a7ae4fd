"""Prices layers from a loss listing and a table of years."""

import math
from collections.abc import Mapping, Sequence
from datetime import date
from numbers import Real
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from akaike.analysis.aggregate.analysis import AnnualIntervals, TowerTotal
from akaike.analysis.aggregate.annual_loss import AnnualLoss
from akaike.analysis.pricing import find_pricing_analysis
from akaike.api.arguments import convert_layers, convert_numbers, convert_scalar, restrict_hints
from akaike.api.results import DisplayableComparison
from akaike.core.criteria import parse_criterion
from akaike.datasets.analysis_options import AnalysisOptions
from akaike.datasets.pricing_terms import PricingTerms
from akaike.errors import AkaikeError
from akaike.formatting import format_names
from akaike.parsing.claims.literals import parse_trend
from akaike.parsing.experience.reader import build_range_grids
from akaike.parsing.options import FitOptions, ReadOptions
from akaike.pipeline.dispatch import check_families
from akaike.pipeline.reader import price_grids
from akaike.progress import ProgressFactory, ignore_progress


class LayerPrice(DisplayableComparison):
    """The ranked severity models, with the annual loss to each layer. Sequences follow the order of the layers."""

    @property
    def annual(self) -> AnnualLoss:
        """The weighted mixture's annual loss to the first layer."""
        return self.annual_by_layer[0]

    @property
    def annual_by_layer(self) -> tuple[AnnualLoss, ...]:
        return find_pricing_analysis(self.analyses).annual.mixture

    @property
    def annual_by_model(self) -> dict[str, tuple[AnnualLoss, ...]]:
        return find_pricing_analysis(self.analyses).annual.by_model

    @property
    def intervals(self) -> tuple[AnnualIntervals, ...]:
        """The mixture's 95% intervals, by field of `annual`. Empty without a bootstrap."""
        return find_pricing_analysis(self.analyses).annual.intervals

    @property
    def burning_costs(self) -> tuple[float, ...]:
        return tuple(cost.annual_cost for cost in find_pricing_analysis(self.analyses).burning_costs)

    @property
    def tower(self) -> TowerTotal | None:
        return find_pricing_analysis(self.analyses).annual.tower

    @property
    def mixture(self) -> None:
        """A price has no measures per claim: see `annual`."""


@restrict_hints
def price_layer(
    losses: Any,
    years: Any = None,
    layer: Any = (),
    *,
    trend: float | str | None = None,
    year: int | None = None,
    exposure: float | None = None,
    threshold: float | None = None,
    aggregate_deductible: ArrayLike = (),
    aggregate_limit: ArrayLike = (),
    reinstatements: ArrayLike = (),
    reinstatement_rate: ArrayLike = (),
    families: Sequence[str] | str | None = None,
    frequency: Literal["poisson", "negative_binomial"] | None = None,
    level: float | None = None,
    limit: float | None = None,
    limit_basis: Literal["loss", "payment"] | None = None,
    net_of_deductible: bool | None = None,
    columns: dict[str, str] | None = None,
    bootstrap: int = 0,
    seed: int = 0,
    criterion: str | None = None,
    title: str | None = None,
    progress: ProgressFactory = ignore_progress,
) -> LayerPrice:
    """Trend the losses, fit severity and frequency, and return the annual loss to each layer.

    `losses` and `years` are tables with headings: a DataFrame, a dict of columns or a list of rows. Alternatively,
    `losses` is a sequence of amounts and `years` has the year or date of each. `layer` is "700k xs 300k",
    (width, attachment) or a list of those. Each aggregate term is one value for all layers, or one per layer.
    """
    scalars = {"year": year, "exposure": exposure, "threshold": threshold, "limit": limit}
    numbers = {name: None if value is None else convert_scalar(name, value) for name, value in scalars.items()}
    terms = PricingTerms(
        None if trend is None else parse_trend(str(trend)),
        numbers["year"],
        numbers["exposure"],
        frequency,
        _convert_layer_term("aggregate_deductible", aggregate_deductible),
        _convert_layer_term("aggregate_limit", aggregate_limit),
        _convert_layer_term("reinstatements", reinstatements),
        _convert_layer_term("reinstatement_rate", reinstatement_rate),
    )
    levels = () if level is None else (convert_scalar("level", level),)
    fitting = FitOptions(
        "severity",
        families,
        net_of_deductible=net_of_deductible,
        limit_basis=limit_basis,
        deductible=numbers["threshold"],
        limit=numbers["limit"],
        analysis_options=AnalysisOptions(
            levels, convert_layers(layer), bootstrap=bootstrap, seed=seed, progress=progress
        ),
        pricing=terms,
    )
    options = ReadOptions(parse_criterion(criterion), columns=tuple((columns or {}).items()), fitting=fitting)
    check_families(options)
    listing, year_grid = build_range_grids(_convert_table(losses), _convert_table(years))
    (comparison,) = price_grids([listing], options, year_grid=year_grid).require_comparisons()
    return LayerPrice.from_ranking(comparison, title=title or comparison.title, source=None)


def _convert_layer_term(name: str, argument: Any) -> tuple[float, ...]:
    values = np.ravel(() if argument is None else argument).tolist()
    return tuple(value if value == np.inf else float(convert_numbers(name, value)) for value in values)


def _convert_table(table: Any) -> Sequence[Sequence[Any]]:
    """Return rows of cells, headed by the column names if there are any. A flat sequence is one column."""
    if isinstance(table, str) or (table is not None and not np.iterable(table)):
        raise AkaikeError("the losses and the years must be tables or sequences", "For a file, use akaike price")
    if isinstance(table, Mapping) or hasattr(table, "columns"):
        source: Any = table
        names = getattr(source, "columns", source)
        columns = {str(name): _convert_cells(source[name]) for name in names}
        if len({len(column) for column in columns.values()}) > 1:
            cause = f"the columns {format_names(columns)} differ in length"
            raise AkaikeError(cause, "Give one value per row in each")
        return [list(columns), *zip(*columns.values(), strict=True)]
    items = [] if table is None else list(table)
    if items and np.ndim(items[0]):
        return list(map(_convert_cells, items))
    return [[cell] for cell in _convert_cells(items)] or [[None]]


def _convert_cells(values: Any) -> list[Any]:
    array = np.asarray(values) if hasattr(values, "dtype") else np.array(None)
    if array.dtype.kind in "iuf" and np.isfinite(array).all():
        return list(array.astype(float).tolist())
    return [value if type(value) is float and math.isfinite(value) else _convert_cell(value) for value in values]


def _convert_cell(value: Any) -> Any:
    if isinstance(value, np.datetime64):
        value = value.astype("datetime64[D]").item()
    if isinstance(value, Real) and not isinstance(value, bool):
        return None if value != value else "unlimited" if value == np.inf else float(value)
    if isinstance(value, date):
        return value if value == value else None  # pandas' NaT is a date that differs from itself
    return value if value is None or isinstance(value, str) else str(value)
