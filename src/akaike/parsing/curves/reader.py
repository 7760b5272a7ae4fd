"""Finds the columns of x and y in a grid."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import count, takewhile

import numpy as np

from akaike.arrays import BoolArray
from akaike.datasets.curves import CurveData, CurveOptions
from akaike.datasets.source import ParsedDataset, ParsedTable
from akaike.errors import AkaikeError, OptionHint
from akaike.formatting import format_list, quote_text
from akaike.parsing.cell_sequences import flag_cells
from akaike.parsing.cells import is_number, normalize_label
from akaike.parsing.curves.points import PointColumn, PointColumns, infer_log_base, parse_points, strip_replicate_suffix
from akaike.parsing.grid import Grid, format_column_letters, parse_column_letters
from akaike.parsing.options import CurveColumns, ReadOptions
from akaike.parsing.records.reader import MAX_HEADER_ROWS, RecordTable, find_header_row, read_records

GROUP_BY_HEADING = "headings"
_COLUMN_RANGE = re.compile(r"([A-Z]{1,3}):([A-Z]{1,3})")
_UNIT_SUFFIX = re.compile(r"\s*(\([^()]*\)|\[[^\[\]]*\])$")
_ROLE_LABELS = {"x": "x", "weights": "weights", "sd": "known standard deviations", "group": "the group"}


def parse_curve_table(grid: Grid, names: CurveColumns, options: ReadOptions, file: str) -> ParsedTable[CurveData]:
    """If no row names x, return the widest row's texts as headings, and no dataset."""
    header_row = _find_header_row(grid, names.x)
    headings = grid.get_row_texts(find_header_row(grid, len) or 0 if header_row is None else header_row)
    table = ParsedTable[CurveData]([(heading, column) for column, heading in headings.items()], ())
    if header_row is None:
        return table
    try:
        return replace(table, datasets=[_parse_dataset(grid, header_row, names, options, file)])
    except AkaikeError as error:
        return replace(table, datasets=[error])


def _find_header_row(grid: Grid, x_name: str) -> int | None:
    """Return the row that names x or, for column letters, the row above the first number, which may be -1."""
    if match := _COLUMN_RANGE.fullmatch(x_name):
        cells = grid.columns.get(parse_column_letters(match[1]), {})
        return next((row - 1 for row in grid.filled_rows[:MAX_HEADER_ROWS] if is_number(cells.get(row))), None)
    return find_header_row(grid, lambda texts: len(texts) * bool(_match_headings(texts, x_name)))


def _match_headings(headings: dict[int, str], name: str) -> list[int]:
    """Match exactly, else ignoring case, else also ignoring a bracketed unit as in "Conc (µM)"."""
    key = normalize_label(name.strip())
    return (
        [column for column, text in headings.items() if text == name]
        or [column for column, text in headings.items() if normalize_label(text) == key]
        or _require_one_heading(
            {column: text for column, text in headings.items() if normalize_label(_UNIT_SUFFIX.sub("", text)) == key}
        )
    )


def _require_one_heading(headings: dict[int, str]) -> list[int]:
    """Return no columns if the headings differ: "OD (450)" and "OD (600)" are not replicates."""
    return list(headings) if len(set(headings.values())) == 1 else []


def _resolve_columns(grid: Grid, headings: dict[int, str], name: str, is_y: bool = False) -> list[int]:
    """Resolve a heading, letters such as B:D or, for y, a list of them or the stem of numbered headings."""
    columns = _match_headings(headings, name)
    if not columns and (match := _COLUMN_RANGE.fullmatch(name.strip())):
        first, last = sorted(map(parse_column_letters, match.groups()))
        columns = [column for column in grid.columns if first <= column <= last]
    if not columns and is_y and "," in name:
        return [column for part in name.split(",") for column in _resolve_columns(grid, headings, part, is_y)]
    if not columns and is_y:
        columns = _match_headings({index: strip_replicate_suffix(heading) for index, heading in headings.items()}, name)
    if not columns:
        remedy = f"The headings are {format_list(map(quote_text, headings.values()), max_items=12) or 'blank'}"
        raise AkaikeError(f"there is no column headed {quote_text(name.strip())}", remedy)
    if len(columns) > 1 and not is_y:
        raise AkaikeError(f"{quote_text(name)} names {len(columns)} columns", "Name one by its letter, as in A:A")
    return columns


def _find_unheaded_neighbours(grid: Grid, headings: dict[int, str], column: int) -> list[int]:
    """Return the filled columns to the right of `column` that have no heading, as under a merged cell."""
    return list(takewhile(lambda index: index in grid.columns and index not in headings, count(column + 1)))


def _parse_dataset(
    grid: Grid, header_row: int, names: CurveColumns, options: ReadOptions, file: str
) -> ParsedDataset[CurveData]:
    headings = grid.get_row_texts(header_row)
    has_column_groups = names.group == GROUP_BY_HEADING and not _match_headings(headings, GROUP_BY_HEADING)
    requested = {"x": names.x, "weights": names.weights, "sd": names.sd, "group": not has_column_groups and names.group}
    roles = {role: _resolve_columns(grid, headings, name)[0] for role, name in requested.items() if name}
    y_columns = sorted({column for name in names.y for column in _resolve_columns(grid, headings, name, is_y=True)})
    neighbours = {index for column in y_columns for index in _find_unheaded_neighbours(grid, headings, column)}
    neighbours -= {*y_columns, *roles.values()}
    if any(_COLUMN_RANGE.fullmatch(name) for name in names.y):
        neighbours = set()
    elif has_column_groups:
        y_columns = sorted({*y_columns, *neighbours})
    if shared := [role for role, column in roles.items() if column in y_columns]:
        raise AkaikeError(f"one column is both y and {_ROLE_LABELS[shared[0]]}", "Name a different column for each")

    labels = {column: headings.get(column) or f"column {format_column_letters(column)}" for column in grid.columns}
    for column in y_columns:
        if column not in headings and column - 1 in y_columns and headings:
            labels[column] = labels[column - 1]
    used = {column: labels[column] for column in (*roles.values(), *y_columns)}
    flag_points = partial(_flag_points, roles["x"], y_columns[0])
    table = read_records(grid, header_row, used, y_columns[0], options.decimal, flag_points)
    _check_unheaded_replicates(table, y_columns, sorted(neighbours.difference(y_columns)))

    def read_column(column: int) -> PointColumn:
        return PointColumn(labels[column], table.get_cells(column), partial(table.format_location, column))

    group_labels = [labels[column] for column in y_columns] if has_column_groups else []
    if len(stems := set(map(strip_replicate_suffix, group_labels))) > 1 and len(stems) < len(set(group_labels)):
        group_labels = list(map(strip_replicate_suffix, group_labels))
    optional = {role: read_column(column) for role, column in roles.items() if role != "x"}
    columns = PointColumns(read_column(roles["x"]), list(map(read_column, y_columns)), optional, group_labels)
    log_base = infer_log_base(columns.x.heading, names.log_x, options.curve_options or CurveOptions())
    dataset = parse_points(columns, table.decimal_mark, log_base, names.relative)
    usages = {column: _ROLE_LABELS[role] for role, column in roles.items()}
    usages |= dict.fromkeys(y_columns, "y" if len(y_columns) == 1 else "a replicate of y")
    return replace(
        dataset,
        name=grid.get_display_name(file),
        source=grid.format_source(file, table.format_range(list(used))),
        columns=tuple(
            table.describe_column(column, labels[column], usages.get(column)) for column in sorted({*headings, *used})
        ),
        notes=(*dataset.notes, *table.notes),
    )


def _flag_points(x_column: int, y_column: int, table: RecordTable) -> BoolArray:
    """Flag the rows that cannot be unlabelled totals. A y may equal the sum of the others, as in a doubling series."""
    x, y = table.read_numbers(x_column), table.read_numbers(y_column)
    is_point = ~flag_cells(table.get_cells(x_column), [None])
    is_point[-1] &= not np.allclose([x[-1], y[-1]], [np.nansum(x[:-1]), np.nansum(y[:-1])], rtol=1e-9, atol=0)
    return is_point


def _check_unheaded_replicates(table: RecordTable, y_columns: Sequence[int], neighbours: Sequence[int]) -> None:
    """Reject an unheaded column that tracks y: it may be a replicate under a merged heading, or fitted values."""
    y = table.read_numbers(y_columns[0])
    for column in neighbours:
        differences = table.read_numbers(column) - y
        is_paired = ~np.isnan(differences)
        if is_paired.sum() > 2 and np.mean(differences[is_paired] ** 2) < np.var(y[is_paired]):
            first, last_y, last = map(format_column_letters, (y_columns[0], y_columns[-1], neighbours[-1]))
            raise AkaikeError(
                "this column has no heading, and its values resemble y, so it may be a replicate",
                "Give each replicate the same heading, or select y by its column letters",
                OptionHint("y", f"{first}:{last}"),
                OptionHint("y", f"{first}:{last_y}"),
            ).add_location(table.format_location(column))
