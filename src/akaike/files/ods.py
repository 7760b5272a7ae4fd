"""Reads OpenDocument spreadsheets row by row. Calamine would fill in every blank up to a stray value."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from typing import NamedTuple
from xml.etree.ElementTree import Element, iterparse
from zipfile import ZipFile

from akaike.files.sheets import SheetHandle, build_password_error
from akaike.parsing.cells import Cell, UncalculatedFormula
from akaike.parsing.grid import Grid, check_cell_count

_OFFICE, _STYLE, _TABLE, _TEXT = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{part}:1.0}}" for part in ("office", "style", "table", "text")
)


class CellRun(NamedTuple):
    """A value repeated over a block of cells, which is how the format stores equal neighbours."""

    rows: range
    columns: range
    value: Cell
    is_hidden: bool


def open_ods(archive: ZipFile) -> list[SheetHandle]:
    if b"encryption-data" in archive.read("META-INF/manifest.xml"):
        raise build_password_error()
    sheets, hidden_styles = [], set()
    runs: list[CellRun] = []
    row = cell_count = 0
    with archive.open("content.xml") as content:
        for _, element in iterparse(content):
            if element.tag == f"{_TABLE}table-row":
                rows = range(row, row + int(element.get(f"{_TABLE}number-rows-repeated", 1)))
                is_hidden = element.get(f"{_TABLE}visibility", "visible") != "visible"
                for columns, value in _iterate_filled_cells(element):
                    runs.append(CellRun(rows, columns, value, is_hidden))
                    cell_count += len(rows) * len(columns)
                check_cell_count(cell_count)
                row = rows.stop
                element.clear()
            elif element.tag == f"{_STYLE}style":
                if element.find(f"{_STYLE}table-properties[@{_TABLE}display='false']") is not None:
                    hidden_styles.add(element.get(f"{_STYLE}name"))
            elif element.tag == f"{_TABLE}table":
                name = element.attrib[f"{_TABLE}name"]
                is_hidden = element.get(f"{_TABLE}style-name") in hidden_styles
                sheets.append(SheetHandle(name, is_hidden, partial(_build_grid, runs, name)))
                runs, row, cell_count = [], 0, 0
    return sheets


def _build_grid(runs: list[CellRun], name: str) -> Grid:
    cells = ((row, column, run.value) for run in runs for row in run.rows for column in run.columns)
    hidden_rows = frozenset(row for run in runs if run.is_hidden for row in run.rows)
    return replace(Grid.from_cells(cells, name), hidden_rows=hidden_rows)


def _iterate_filled_cells(row: Element) -> Iterator[tuple[range, Cell]]:
    column = 0
    for cell in row:
        columns = range(column, column + int(cell.get(f"{_TABLE}number-columns-repeated", 1)))
        if cell.tag == f"{_TABLE}table-cell" and (value := _parse_cell(cell)) != "":
            yield columns, value
        column = columns.stop


def _parse_cell(cell: Element) -> Cell:
    match cell.get(f"{_OFFICE}value-type"):
        case "float" | "percentage" | "currency":
            return float(cell.attrib[f"{_OFFICE}value"])
        case "boolean":
            return cell.get(f"{_OFFICE}boolean-value") == "true"
        case "date":
            return datetime.fromisoformat(cell.attrib[f"{_OFFICE}date-value"])
        case "time":
            return timedelta()  # never a figure or a name, so its length does not matter
        case None if f"{_TABLE}formula" in cell.attrib and not len(cell):
            return UncalculatedFormula()
    for space in cell.iter():
        if space.tag in (f"{_TEXT}s", f"{_TEXT}tab", f"{_TEXT}line-break"):
            space.text = " "
    paragraphs = ("".join(each.itertext()) for each in cell.findall(f"{_TEXT}p"))
    return cell.get(f"{_OFFICE}string-value") or " ".join(paragraphs)
