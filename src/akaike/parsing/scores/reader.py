"""Parses the tables of fitted models in a grid, with one dataset for each group of models."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from akaike.core.criteria import TIC
from akaike.core.ranking import build_tic_error
from akaike.datasets.scores import ScoreTable
from akaike.datasets.source import ParsedDataset, ParsedTable
from akaike.errors import AkaikeError
from akaike.formatting import format_list
from akaike.parsing.grid import Grid
from akaike.parsing.options import ReadOptions
from akaike.parsing.scores.groups import split_model_groups
from akaike.parsing.scores.layout import ScoreTableLayout, find_score_tables
from akaike.parsing.scores.score_columns import ScoreColumns
from akaike.parsing.scores.score_table import build_score_table


def parse_score_tables(grid: Grid, options: ReadOptions, file: str) -> Iterator[ParsedTable[ScoreTable]]:
    for table in find_score_tables(grid, options):
        headings = [(column.heading, column.index) for column in table.header.columns]
        yield ParsedTable(headings, _parse_groups(table, file))


def _parse_groups(table: ScoreTableLayout, file: str) -> Iterator[ParsedDataset[ScoreTable] | AkaikeError]:
    grid, body = table.grid, table.body
    columns = [column.index for column in table.header.columns]
    hidden_rows_error = grid.build_hidden_rows_error((*body.model_rows, *body.label_rows), columns)
    if table_error := hidden_rows_error or body.error or (table.options.criterion is TIC and build_tic_error()):
        yield table_error
        return
    groups, skipped_row_notes = split_model_groups(table), _describe_skipped_rows(table)
    for group in groups:
        reader = ScoreColumns(table, group, is_whole_table=len(groups) == 1)
        try:
            data = build_score_table(reader)
        except AkaikeError as error:
            yield _locate_error(reader, error)
        else:
            yield ParsedDataset(
                data,
                name=group.label or table.title or grid.get_display_name(file),
                source=grid.format_source(file, _format_range(reader)),
                columns=reader.column_uses,
                notes=(*reader.notes, *skipped_row_notes),
                locate_error=partial(_locate_error, reader),
            )


def _locate_error(reader: ScoreColumns, error: AkaikeError) -> AkaikeError:
    """Add the cells that `error` identifies, or else the group's whole range."""
    reader.locate_error(error)
    return error if error.locations else error.add_location(f"range {_format_range(reader)}")


def _format_range(reader: ScoreColumns) -> str:
    """Return the group's cell range. That of the first group includes the header."""
    grid, header, group = reader.table.grid, reader.table.header, reader.group
    columns = [column.index for column in header.columns if column.heading or column in group.name_columns]
    first_row = header.row if group.rows[0] <= reader.table.body.model_rows[0] else group.rows[0]
    return f"{grid.format_address(first_row, min(columns))}:{grid.format_address(group.rows[-1], max(columns))}"


def _describe_skipped_rows(table: ScoreTableLayout) -> list[str]:
    locations_by_reason = defaultdict(list)
    for row, reason in sorted(table.body.skipped_rows.items()):
        locations_by_reason[reason].append(table.grid.format_row_location(row))
    return [f"Not read as a model: {format_list(rows)} ({reason})." for reason, rows in locations_by_reason.items()]
