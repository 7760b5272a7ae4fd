"""Parses worksheet XML in time and memory proportional to its filled cells.

Unlike calamine, it reports hidden rows and uncalculated formulas. openpyxl's streaming reader yields every empty row
before a distant cell, and drops rows that are out of order.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache, cached_property
from xml.etree.ElementTree import Element, iterparse
from zipfile import ZipFile

lazy from openpyxl.styles.numbers import BUILTIN_FORMATS, is_date_format
lazy from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel, from_ISO8601

from akaike.parsing.cells import Cell, ErrorCell, UncalculatedFormula
from akaike.parsing.grid import Grid, parse_column_letters

_TRUE = ("1", "true")
_ESCAPED_CHARACTER = re.compile(r"_x([0-9A-Fa-f]{4})_")
_parse_column = cache(lambda letters: parse_column_letters(letters.strip("$").upper()))


class SheetParser:
    """Holds what the sheets of a workbook share. `parts` maps a relationship kind to its archive member."""

    def __init__(self, archive: ZipFile, workbook: Element, parts: Mapping[str, str]) -> None:
        self._archive, self._parts = archive, parts
        self.recalculates_on_load = any(
            element.get("fullCalcOnLoad") in _TRUE for element in workbook.iterfind("{*}calcPr")
        )
        self._is_1904 = any(element.get("date1904") in _TRUE for element in workbook.iterfind("{*}workbookPr"))

    def parse_sheet(self, name: str, part: str) -> Grid:
        hidden_rows = set()

        def iterate_cells() -> Iterator[tuple[int, int, Cell | None]]:
            row = -1
            for element in self._iterate_elements(part, "row"):
                # A row or cell without a reference follows its predecessor.
                row, column = int(float(element.get("r", row + 2))) - 1, -1
                namespace = element.tag.removesuffix("row")
                for cell in element.findall(f"{namespace}c"):
                    reference = cell.get("r", "")
                    letters = reference.rstrip("0123456789")
                    row, column = (
                        (int(reference[len(letters) :]) - 1, _parse_column(letters)) if reference else (row, column + 1)
                    )
                    if len(cell):
                        yield row, column, self._parse_cell(cell, namespace)
                if element.get("hidden") in _TRUE or element.get("ht") in ("0", "0.0"):
                    hidden_rows.add(row)

        grid = Grid.from_cells(iterate_cells(), name)
        columns = {column: dict(sorted(cells.items())) for column, cells in grid.columns.items()}
        return replace(grid, columns=columns, hidden_rows=frozenset(hidden_rows))

    def _parse_cell(self, cell: Element, namespace: str) -> Cell | None:
        cell_type, text = cell.get("t"), cell.findtext(f"{namespace}v")
        if cell_type == "inlineStr" and (string := cell.find(f"{namespace}is")) is not None:
            return _parse_string(string)
        # Libraries that cannot calculate store no result, or store 0 and request a recalculation.
        is_placeholder = (not text and (text is None or cell_type != "str")) or (
            text == "0" and self.recalculates_on_load
        )
        if is_placeholder and cell.find(f"{namespace}f") is not None:
            return UncalculatedFormula()
        if not text or text.isspace():
            return None
        match cell_type:
            case "s":
                return self._shared_strings[int(text)]
            case "b":
                return text.strip() in _TRUE
            case "e":
                return ErrorCell(text)
            case "str" | "inlineStr":
                return text
        value: Cell | None
        try:
            value = from_ISO8601(text) if cell_type == "d" else float(text)
        except ValueError:
            return text
        if isinstance(value, float) and cell.get("s", "0") != "0" and cell.get("s") in self._date_styles:
            try:
                value = from_excel(value, MAC_EPOCH if self._is_1904 else WINDOWS_EPOCH)
            except OverflowError, ValueError:
                return value
        return value

    def _iterate_elements(self, part: str | None, local_name: str) -> Iterator[Element]:
        if part:
            with self._archive.open(part) as stream:
                suffix = f"}}{local_name}"
                for _, element in iterparse(stream):
                    if element.tag.endswith(suffix) or element.tag == local_name:
                        yield element
                        element.clear()

    @cached_property
    def _shared_strings(self) -> list[str]:
        return list(map(_parse_string, self._iterate_elements(self._parts.get("sharedStrings"), "si")))

    @cached_property
    def _date_styles(self) -> set[str]:
        """The indices of the cell styles that display a date or a time."""
        indices = set()
        for styles in self._iterate_elements(self._parts.get("styles"), "styleSheet"):
            formats = {str(format_id): code for format_id, code in BUILTIN_FORMATS.items()}
            for element in styles.iterfind("{*}numFmts/{*}numFmt"):
                formats[element.get("numFmtId", "")] = element.get("formatCode", "")
            for index, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf")):
                if is_date_format(formats.get(style.get("numFmtId", "0"), "")):
                    indices.add(str(index))
        return indices


def _parse_string(string: Element) -> str:
    """Join the text runs, omitting phonetic guides."""
    text = "".join(run.text or "" for path in ("{*}t", "{*}r/{*}t") for run in string.iterfind(path))
    return _ESCAPED_CHARACTER.sub(lambda match: chr(int(match[1], 16)), text)
