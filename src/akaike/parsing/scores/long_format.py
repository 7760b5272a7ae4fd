"""Pivots long-format tables (model, statistic, value) to one row per model."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, count, takewhile

from akaike.parsing.cells import format_cell, is_number, is_text, is_value
from akaike.parsing.grid import Grid
from akaike.parsing.options import ReadOptions
from akaike.parsing.reshaped_grid import CellIndex, ReshapedGrid, SourceCell
from akaike.parsing.score_headings import NUMERIC_ROLES, UNKNOWN, ScoreRole, normalize_heading

_VALUE_HEADING = re.compile(r"n?val(ue)?s?|estimate|result|score|wert|valeur|valor")
_MAX_HEADER_DISTANCE = 40
_MAX_TITLE_ROWS = 6


@dataclass(frozen=True)
class LongTable:
    header_row: int
    rows: list[int]
    columns: list[int]
    statistic_column: int
    value_column: int


def pivot_long_tables(grid: Grid, anchors: Sequence[CellIndex], options: ReadOptions) -> tuple[list[Grid], Grid]:
    """Return a grid for each long-format table, and `grid` without their cells. `anchors` are cells such as "AIC"."""
    pivoted: list[Grid] = []
    label_counts = Counter((column, grid.get_cell(row, column)) for row, column in anchors)
    for row, column in anchors:
        if label_counts[column, grid.get_cell(row, column)] > 1 and (
            table := _find_long_table(grid, row, column, options)
        ):
            pivoted.append(_pivot_table(grid, table, options))
            consumed = {table.header_row, *table.rows}
            remaining = {
                index: {
                    source_row: cell for source_row, cell in grid.columns[index].items() if source_row not in consumed
                }
                for index in table.columns
            }
            grid = replace(grid, columns={**grid.columns, **remaining})
    return pivoted, grid


def _find_long_table(grid: Grid, row: int, column: int, options: ReadOptions) -> LongTable | None:
    """Return the table in which the cell at `row` and `column` is a statistic's label, if there is one."""
    label = options.classify_heading(format_cell(grid.get_cell(row, column)))
    if not (label and label.is_table_marker) or not any(is_value(cells.get(row)) for cells in grid.columns.values()):
        return None
    for header_row in range(row - 1, max(row - _MAX_HEADER_DISTANCE, -1), -1):
        headings = grid.get_row_texts(header_row)
        left = takewhile(headings.__contains__, count(column - 1, -1))
        columns = sorted([*left, *takewhile(headings.__contains__, count(column))])
        if (
            column not in columns
            or len(columns) < 3
            or any(is_value(grid.get_cell(header_row, index)) for index in columns)
        ):
            continue
        others = [index for index in columns if index != column]
        specs = {index: spec for index in others if (spec := options.classify_heading(headings[index], index))}
        values = [index for index in others if _VALUE_HEADING.fullmatch(normalize_heading(headings[index]))]
        if not values and any(spec.role == ScoreRole.NAME for spec in specs.values()):
            values = [index for index in others if index not in specs and is_number(grid.get_cell(row, index))]
        if len(values) != 1 or any(spec.is_table_marker for spec in specs.values()):
            return None
        rows = _find_body_rows(grid, header_row, columns, column, values[0])
        return LongTable(header_row, rows, columns, column, values[0]) if row in rows else None
    return None


def _find_body_rows(grid: Grid, header_row: int, columns: list[int], statistic: int, value: int) -> list[int]:
    """Return the rows up to the next header. Blank rows, section titles and notes do not end the table."""
    rows: list[int] = []
    for row in grid.get_rows_below(header_row):
        cell_count = sum(grid.get_cell(row, index) is not None for index in columns)
        is_record = is_text(grid.get_cell(row, statistic)) and not is_text(grid.get_cell(row, value))
        follows_gap = bool(rows) and row > rows[-1] + 1
        repeats_header = grid.get_cell(row, value) == grid.get_cell(header_row, value)
        if repeats_header or (follows_gap and cell_count > 1 and not is_record):
            break
        if cell_count:
            rows.append(row)
    return rows


def _select_key_columns(grid: Grid, table: LongTable, rows: list[int], options: ReadOptions) -> dict[int, list[str]]:
    """Return the columns that identify or describe a model, with their text. Per-statistic columns are omitted."""
    specs = {
        index: options.classify_heading(format_cell(grid.get_cell(table.header_row, index)), index) or UNKNOWN
        for index in table.columns
        if index not in (table.statistic_column, table.value_column)
    }
    statistics = list(map(format_cell, grid.get_cells(rows, table.statistic_column)))
    keys: dict[int, list[str]] = {}

    def count_distinct(*columns: list[str]) -> int:
        return len(set(zip(*keys.values(), *columns, strict=True)))

    def rank_column(index: int) -> tuple[int, bool]:
        return specs[index].priority if specs[index].role == ScoreRole.NAME else -1, is_text(
            grid.get_cell(rows[0], index)
        )

    for index in sorted(specs, key=rank_column, reverse=True):
        texts = list(map(format_cell, grid.get_cells(rows, index)))
        if specs[index].role not in NUMERIC_ROLES | {ScoreRole.REMARK}:  # a merged cell holds its text in its first row
            texts = [*accumulate(texts, _fill_blank)]
        is_row_id = len(set(texts)) == len(rows)
        resolves_duplicates = not is_row_id and count_distinct(statistics, texts) > count_distinct(statistics)
        if not keys or resolves_duplicates or count_distinct(texts) == count_distinct():
            keys[index] = texts
    return dict(sorted(keys.items()))


def _fill_blank(previous: str, text: str) -> str:
    return text or previous


def _pivot_table(grid: Grid, table: LongTable, options: ReadOptions) -> Grid:
    labelled_rows = [row for row in table.rows if is_text(grid.get_cell(row, table.statistic_column))]
    keys = _select_key_columns(grid, table, labelled_rows, options)
    labels: dict[str, int] = {}
    occurrences: Counter[tuple[str, ...]] = Counter()
    first_rows: dict[tuple[tuple[str, ...], int], int] = {}
    records: dict[int, tuple[tuple[str, ...], dict[str, int]]] = {}
    for row, key in zip(labelled_rows, zip(*keys.values(), strict=True), strict=True):
        label = normalize_heading(format_cell(grid.get_cell(row, table.statistic_column)))
        labels.setdefault(label, row)
        # A repeated statistic starts another model of the same name, so that neither value is overwritten.
        occurrences[(*key, label)] += 1
        first_row = first_rows.setdefault((key, occurrences[(*key, label)]), row)
        records.setdefault(first_row, (key, {}))[1][label] = row

    def copy_cell(row: int, column: int) -> SourceCell:
        return grid.get_cell(row, column), (row, column)

    rows = [[copy_cell(row, index) for index in table.columns] for row in _find_title_rows(grid, table)]
    header = [copy_cell(table.header_row, index) for index in keys]
    rows += [[], header + [copy_cell(row, table.statistic_column) for row in labels.values()]]
    for row in sorted({*records, *set(table.rows).difference(labelled_rows)}):
        if row in records:
            key, value_rows = records[row]
            cells: list[SourceCell] = [(text or None, (row, index)) for index, text in zip(keys, key, strict=True)]
            for label in labels:
                origin = value_rows.get(label, row), table.value_column
                cells.append((grid.get_cell(*origin) if label in value_rows else None, origin))
            rows.append(cells)
        else:  # a section title, a failed fit or a note
            rows += [[]] * all(grid.get_cell(row - 1, index) is None for index in table.columns)
            rows.append([copy_cell(row, index) for index in keys])
    empty = ReshapedGrid({}, grid.sheet, grid.decimal_hint, False, grid.hidden_rows, grid.skipped_rows)
    return empty.append_rows(0, rows)


def _find_title_rows(grid: Grid, table: LongTable) -> range:
    return range(max(table.header_row - _MAX_TITLE_ROWS, 0), table.header_row)
