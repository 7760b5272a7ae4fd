"""Worksheet functions that fit distributions to claims."""

import dataclasses
import hashlib
import pickle
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Annotated, Any

from akaike.core.criteria import parse_criterion
from akaike.datasets.source import ConstantTermNote
from akaike.errors import AkaikeError, NoTableError
from akaike.formatting import format_list, quote_text
from akaike.parsing.cells import is_text
from akaike.parsing.grid import Grid, format_column_letters
from akaike.parsing.options import FitOptions, ReadOptions
from akaike.pipeline.comparison import Comparison
from akaike.pipeline.reader import read_grids
from akaike.report.builders.findings import describe_columns
from akaike.worksheet.ranges import RangeArgument, read_number
from akaike.worksheet.registry import worksheet_function
from akaike.worksheet.tables import add_range_context, build_ranked_table
from akaike.worksheet.values import BLANK, Rows
lazy from akaike.pipeline.distributions import attach_analyses

type LossesArgument = Annotated[
    RangeArgument, "A column of ground-up losses. Or a table with headings, such as Lower, Upper and Count for bands."
]
type DeductiblesArgument = Annotated[
    RangeArgument | None, "One deductible for each loss, or one for all. A blank is no deductible."
]
type LimitsArgument = Annotated[
    RangeArgument | None, "One limit for each loss, or one for all. A loss at its limit may have been larger."
]
type FamiliesArgument = Annotated[
    list[str] | None, 'The distributions to fit, as a range or as "gamma,lognormal". Left out: all.'
]
type FitCriterionArgument = Annotated[str | None, "AIC, AICc, BIC or TIC. Left out: AIC."]
type AmountsArgument = Annotated[str | None, '"net" if the amounts are payments after the deductible, or "ground-up".']
type LimitBasisArgument = Annotated[
    str | None, '"payment" if a limit caps the payment after the deductible, or "loss".'
]

EXAMPLE_LOSSES = "{120;250;310;480;560;790;940;1300;1750;2400;3900;8200}"
_IS_NET = {None: None, "net": True, "ground-up": False, "ground up": False, "groundup": False}


def fit_losses(
    losses: RangeArgument,
    deductibles: RangeArgument | None,
    limits: RangeArgument | None,
    criterion: str | None,
    amounts: str | None,
    limit_basis: str | None,
    **settings: Any,
) -> tuple[Comparison, ...]:
    if (amounts and amounts.lower()) not in _IS_NET:
        raise AkaikeError(f"amounts cannot be {quote_text(amounts or '')}", 'Use "net" or "ground-up"')
    analysis_options = settings.pop("analysis_options", None)
    fitting = FitOptions(
        "severity",
        net_of_deductible=_IS_NET[amounts and amounts.lower()],
        limit_basis=limit_basis and limit_basis.lower(),
        **settings,
    )
    arguments = losses, {"deductible": deductibles, "limit": limits}, fitting, criterion
    comparisons = _fit_ranges_once(_FitArguments(hashlib.sha256(pickle.dumps(arguments)).digest(), arguments))
    if analysis_options is None:
        return comparisons
    return tuple(attach_analyses(comparison, analysis_options) for comparison in comparisons)


@dataclass(frozen=True)
class _FitArguments:
    """The arguments of `_fit_ranges`, compared by a digest because ranges are not hashable."""

    digest: bytes
    values: tuple[Any, ...] = dataclasses.field(compare=False)


@lru_cache(maxsize=2)
def _fit_ranges_once(arguments: _FitArguments) -> tuple[Comparison, ...]:
    """A sheet often has several layers and levels on one range of losses, which then share one fit."""
    return _fit_ranges(*arguments.values)


def _fit_ranges(
    data: RangeArgument, terms: Mapping[str, RangeArgument | None], fitting: FitOptions, criterion: str | None
) -> tuple[Comparison, ...]:
    """Concatenate `data` and `terms` by column, and parse the grid exactly as a file would be parsed."""
    rows = data.rows if len(data.rows) > 1 else [[cell] for cell in data.rows[0]]
    grid = Grid.from_rows(rows)
    columns, column_indices = dict(grid.columns), {"value": 0} if len(rows[0]) == 1 else {}
    for index, (field, term) in enumerate(terms.items(), start=len(rows[0])):
        if (
            term is None
            or not (
                term_grid := Grid.from_rows(term.rows if len(term.rows) > 1 else zip(*term.rows, strict=True))
            ).columns
        ):
            continue
        if len(term.rows) == len(term.rows[0]) == 1:
            number = read_number(term.rows)
            if field != "exposure":
                fitting = replace(fitting, **{field: number})  # type: ignore[arg-type]
                continue
            counts = next(iter(grid.columns.values()), {})
            term_grid = Grid({0: {row: "Exposure" if is_text(cell) else number or 0 for row, cell in counts.items()}})
        elif min(shape := (len(term.rows), len(term.rows[0]))) > 1 or max(shape) != len(rows):
            raise AkaikeError(
                f"the data have {len(rows):,} rows, but the {field} range is {shape[0]:,} by {shape[1]:,}",
                "Select one column of the same length, or a single cell",
            )
        columns[index], column_indices[field] = term_grid.columns[0], index
    pairs = tuple(
        (field, f"{format_column_letters(index)}:{format_column_letters(index)}")
        for field, index in column_indices.items()
    )
    options = ReadOptions(parse_criterion(criterion), columns=pairs, fitting=fitting)
    column_legend = format_list(
        f"{field}s as column {format_column_letters(index)}" for field, index in column_indices.items()
    )
    try:
        with add_range_context(f", with {column_legend}" if len(column_indices) > 1 else ""):
            return read_grids([Grid(columns)], options).require_comparisons()
    except NoTableError as error:
        error.remedy = "Select one column of numbers, or a table together with its headings"
        raise


def list_parse_notes(comparison: Comparison) -> list[str]:
    """Return the parser's notes, preceded by the column roles if any column is unused."""
    has_unused_columns = any(column.is_unused for column in comparison.columns)
    notes = [note for note in comparison.notes if not isinstance(note, ConstantTermNote)]
    return [*describe_columns(comparison) * has_unused_columns, *notes]


def _build_parameter_columns(comparison: Comparison) -> Rows:
    params = [(model.limit.params if model.limit else model.params) or {} for model in comparison.models]
    parameter_count = max(map(len, params))
    rows: Rows = [
        [*(f"{word} {index + 1}" for index in range(parameter_count) for word in ("Parameter", "Estimate")), "Note"]
    ]
    for model, estimates in zip(comparison.models, params, strict=True):
        notes = [f"Collapses to the {model.limit.description}, whose parameters these are."] if model.limit else []
        if model is comparison.leader and model.fit and model.fit.misfit:
            notes.append(f"Fits badly: {model.fit.misfit}.")
        pairs = [cell for pair in estimates.items() for cell in pair]
        rows.append([*pairs, *[BLANK] * (2 * parameter_count - len(pairs)), " ".join(notes)])
    return rows


@worksheet_function(
    name="FIT_SEVERITY", category="Fitting", example=f'=FIT_SEVERITY({EXAMPLE_LOSSES},100,5000,"gamma,lognormal")'
)
def fit_severity(
    losses: LossesArgument,
    deductibles: DeductiblesArgument = None,
    limits: LimitsArgument = None,
    families: FamiliesArgument = None,
    criterion: FitCriterionArgument = None,
    amounts: AmountsArgument = None,
    limit_basis: LimitBasisArgument = None,
) -> Rows:
    """Fits distributions to the sizes of claims by maximum likelihood, and returns their ranked table and
    parameters."""
    comparisons = fit_losses(losses, deductibles, limits, criterion, amounts, limit_basis, families=families)
    return build_ranked_table(comparisons, _build_parameter_columns, list_parse_notes)


@worksheet_function(
    name="FIT_FREQUENCY", category="Fitting", example='=FIT_FREQUENCY({0;0;1;0;3;0;2;0;0;6;1;0},1,"poisson,geometric")'
)
def fit_frequency(
    counts: Annotated[
        RangeArgument, "A column of claim counts. Or a table with headings, such as Claims and Policies."
    ],
    exposure: Annotated[
        RangeArgument | None, "The exposure behind each count, such as policy years. Left out: 1."
    ] = None,
    families: FamiliesArgument = None,
    criterion: FitCriterionArgument = None,
) -> Rows:
    """Fits distributions to numbers of claims by maximum likelihood, and returns their ranked table and parameters."""
    return build_ranked_table(
        _fit_ranges(counts, {"exposure": exposure}, FitOptions("frequency", families), criterion),
        _build_parameter_columns,
        list_parse_notes,
    )
