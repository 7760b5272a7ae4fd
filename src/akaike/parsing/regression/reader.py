"""Finds a regression's data in a grid, by the heading of its response."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from akaike.arrays import IndexArray
from akaike.datasets.regression import RegressionData
from akaike.datasets.regression_options import RegressionOptions
from akaike.datasets.source import ParsedDataset, ParsedTable
from akaike.datasets.variables import Factor
from akaike.errors import AkaikeError
from akaike.formatting import quote_text
from akaike.parsing.grid import Grid, format_column_letters
from akaike.parsing.options import ReadOptions
from akaike.parsing.records.amounts import infer_decimal_mark
from akaike.parsing.records.reader import find_header_row, read_records
from akaike.parsing.regression.columns import parse_regression_columns
from akaike.parsing.regression.specification import COST_ROLES, RegressionSpec, ResponseType, resolve_spec
from akaike.parsing.regression.term_parser import HeadingResolver
from akaike.parsing.roles.candidates import CandidateColumn


def parse_regression_table(
    grid: Grid, regression: RegressionOptions, response_type: ResponseType, options: ReadOptions, file: str
) -> ParsedTable[RegressionData]:
    """If no row names the response, return the widest row's texts as headings, and no dataset."""
    header_row = find_header_row(
        grid, lambda texts: len(texts) * HeadingResolver(texts.values()).has_heading(regression.response)
    )
    headings = grid.get_row_texts(find_header_row(grid, len) or 0 if header_row is None else header_row)
    table = ParsedTable[RegressionData]([(heading, column) for column, heading in headings.items()], ())
    if header_row is None:
        return table
    try:
        spec = resolve_spec(regression, headings.values(), response_type)
        return replace(table, datasets=[_parse_dataset(grid, header_row, spec, options, file)])
    except AkaikeError as error:
        return replace(table, datasets=[error])


def _parse_dataset(
    grid: Grid, header_row: int, spec: RegressionSpec, options: ReadOptions, file: str
) -> ParsedDataset[RegressionData]:
    headings = grid.get_row_texts(header_row)
    column_by_heading = {heading: column for column, heading in headings.items()}
    used_headings = {column_by_heading[heading]: heading for heading in spec.headings}
    response_column = column_by_heading[spec.heading_by_role["response"]]
    table = read_records(grid, header_row, used_headings, response_column, options.decimal)
    for column, heading in used_headings.items():
        if heading not in map(spec.heading_by_role.get, COST_ROLES):  # A cost is blank wherever there is no claim.
            table.check_not_merged(column, "NA where a value is missing")

    def format_location(heading: str, indices: Sequence[int]) -> str:
        return f"{table.format_location(column_by_heading[heading], indices)} ({quote_text(heading)})"

    def read_unused_columns(indices: IndexArray) -> Iterator[CandidateColumn]:
        for column, heading in headings.items():
            if column not in used_headings:
                label = f"{quote_text(heading)} (column {format_column_letters(column)})"
                yield CandidateColumn(
                    label, heading, table.get_cells(column, indices), options.decimal, grid.decimal_hint
                )

    columns = {heading: table.get_cells(column) for column, heading in used_headings.items()}
    # Factor codes such as 1.10 are no evidence of the decimal mark.
    numeric_columns = (cells for heading, cells in columns.items() if heading not in spec.factors)
    decimal_mark = options.decimal or infer_decimal_mark(numeric_columns, grid.decimal_hint)
    dataset = parse_regression_columns(columns, spec, decimal_mark, format_location, read_unused_columns)
    return replace(
        dataset,
        name=grid.get_display_name(file),
        source=grid.format_source(file, table.format_range(list(used_headings))),
        columns=tuple(
            table.describe_column(column, heading, _describe_roles(heading, spec, dataset.data))
            for column, heading in headings.items()
        ),
        notes=(*dataset.notes, *table.notes),
    )


def _describe_roles(heading: str, spec: RegressionSpec, data: RegressionData) -> str:
    roles = [
        f"the {role.replace('_', ' ')}"
        for role, role_heading in spec.heading_by_role.items()
        if role_heading == heading
    ]
    variable = data.variables.get(heading)
    if isinstance(variable, Factor):
        roles.append(
            f"a factor with {len(variable.levels):,} levels, against {quote_text(variable.levels[variable.base])}"
        )
    elif variable is not None:
        roles.append("a number")
    return " and ".join(roles)
