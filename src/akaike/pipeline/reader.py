"""The one path from grids to comparisons, for files and worksheet ranges."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from akaike.datasets.source import ParsedDataset, ParsedTable
from akaike.errors import AkaikeError, NoTableError, OptionHint
from akaike.formatting import quote_text
from akaike.parsing.grid import Grid
from akaike.parsing.options import NO_COLUMN, ReadOptions, matches_column
from akaike.parsing.scores.reader import parse_score_tables
from akaike.pipeline.comparison import Comparison
from akaike.pipeline.dispatch import compare_dataset
lazy from akaike.parsing.claims.reader import parse_claims
lazy from akaike.parsing.curves.reader import parse_curve_table
lazy from akaike.parsing.experience.reader import is_pricing_sheet, parse_experience, parse_pricing_sheet
lazy from akaike.parsing.regression.reader import parse_regression_table
lazy from akaike.parsing.regression.term_parser import HeadingResolver
lazy from akaike.pipeline.regression import infer_response_type


@dataclass(frozen=True)
class ParseResult:
    comparisons: tuple[Comparison, ...]
    errors: tuple[AkaikeError, ...]
    """One for each invalid table, group or segment."""

    def require_comparisons(self) -> tuple[Comparison, ...]:
        """Raise the first error, for a caller that cannot return both comparisons and errors."""
        if self.errors:
            raise self.errors[0]
        return self.comparisons


def read_grids(grids: Iterable[Grid], options: ReadOptions, file: str = "") -> ParseResult:
    """Compare every dataset in `grids`. An invalid dataset does not affect the others, but there must be one."""
    results: list[Comparison | AkaikeError] = []
    headings: list[tuple[str, int]] = []
    for grid in grids:
        for table in _parse_tables(grid, options, file):
            headings += table.headings
            results += (_compare_or_locate_error(dataset, grid, options) for dataset in table.datasets)
    if not results:
        results = [_build_no_table_error(options, headings)]
    elif error := _build_unmatched_column_error(options, headings):
        results = [error]
    return ParseResult(
        tuple(result for result in results if isinstance(result, Comparison)),
        tuple(result.add_location(file) for result in results if isinstance(result, AkaikeError)),
    )


def price_grids(
    grids: Sequence[Grid], options: ReadOptions, file: str = "", year_grid: Grid | None = None, year_file: str = ""
) -> ParseResult:
    """Price each loss listing in `grids`. `year_file` names the source of `year_grid` if it is another file."""
    comparisons, errors = [], []
    for dataset in parse_experience(grids, options, file, year_grid, year_file):
        try:
            if isinstance(dataset, AkaikeError):
                raise dataset
            comparisons.append(compare_dataset(dataset, options))
        except AkaikeError as error:
            errors.append(error if year_file in error.locations else error.add_location(file))
    return ParseResult(tuple(comparisons), tuple(errors))


def _parse_tables(grid: Grid, options: ReadOptions, file: str) -> Sequence[ParsedTable[Any]]:
    """Unless `options` selects a type of data, claims are parsed only from a grid with no score table."""
    if options.curve_columns:
        return [parse_curve_table(grid, options.curve_columns, options, file)]
    if regression := options.regression:
        return [parse_regression_table(grid, regression, infer_response_type(regression), options, file)]
    score_tables = [] if options.fitting and options.fitting.kind else list(parse_score_tables(grid, options, file))
    if options.fitting and not options.fitting.kind and not score_tables and is_pricing_sheet(grid, options):
        return [parse_pricing_sheet(grid, options, file)]
    if options.fitting and not score_tables and (claims_table := parse_claims(grid, options, file)):
        return [claims_table]
    return score_tables


def _compare_or_locate_error(
    dataset: ParsedDataset[Any] | AkaikeError, grid: Grid, options: ReadOptions
) -> Comparison | AkaikeError:
    if isinstance(dataset, AkaikeError):
        return dataset.add_location(grid.sheet_location)
    try:
        return compare_dataset(dataset, options)
    except AkaikeError as error:
        return error.add_location(grid.sheet_location)


def _build_unmatched_column_error(options: ReadOptions, headings: Sequence[tuple[str, int]]) -> AkaikeError | None:
    for role, target in options.columns:
        if target != NO_COLUMN and not any(matches_column(target, *heading) for heading in headings):
            cause = f"no table has a column headed {quote_text(target)}"
            return AkaikeError(cause, "Check the spelling", OptionHint("columns", (role, "HEADING")))
    return None


def _build_no_table_error(options: ReadOptions, headings: Sequence[tuple[str, int]]) -> NoTableError:
    if name := options.curve_columns.x if options.curve_columns else options.regression and options.regression.response:
        error = HeadingResolver(heading for heading, _ in headings).build_missing_error(name)
        return NoTableError(error.cause, error.remedy)
    if options.fitting and options.fitting.kind:
        content, heading = {"severity": ("losses", "Loss"), "frequency": ("claim counts", "Claims")}[
            options.fitting.kind
        ]
        return NoTableError(
            f"no column of {content} was found",
            f"Head that column {heading}, or assign its role",
            OptionHint("columns", ("value", "HEADING")),
        )
    return NoTableError(
        "no table of models was found",
        "Give each model a row, under headings such as Model and AIC, or Model, logLik and k. "
        "For raw data, use akaike fit. For other headings, assign each column's role",
        OptionHint("columns", ("aic", "Fit")),
    )
