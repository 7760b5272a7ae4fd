"""Reads xlsx and xlsm workbooks: a plain, dense sheet with calamine, and any other with the slower XML parser."""

import io
import re
from collections.abc import Iterator
from functools import cache, partial
from xml.etree import ElementTree
from zipfile import ZipFile

from python_calamine import CalamineWorkbook

from akaike.files.ooxml import MAX_SPARSE_AREA, load_dense_sheet, read_relationships
from akaike.files.sheets import SheetHandle, is_parse_failure
from akaike.files.xlsx_parser import SheetParser
from akaike.parsing.grid import MAX_CELLS, Grid, check_cell_count, parse_column_letters

_CHUNK_BYTES = 1 << 23
_MIN_CELL_BYTES = len(b"<c><v>1</v></c>")
_CELL_END = re.compile(rb"</(?:\w+:)?c>")
_COLUMN_REFERENCE = re.compile(rb' r="([A-Z]{1,3})\d')
_ROW_REFERENCE = re.compile(rb' r="(\d+)')
_HIDDEN_ROW = re.compile(rb"""<row\s[^>]*(?:hidden=["'][1t]|\bht=["']0)""")
_FORMULA_WITHOUT_RESULT = re.compile(rb"<f(?:\s[^>]*)?(?:/>|>[^<]*</f>)(?!<v>[^<])")
_FORMULA_WITH_ZERO = re.compile(rb"<f(?:\s[^>]*)?(?:/>|>[^<]*</f>)<v>0<")
_DEFAULT_PARTS = {"sharedStrings": "xl/sharedStrings.xml", "styles": "xl/styles.xml"}


def open_xlsx(content: bytes, archive: ZipFile) -> list[SheetHandle]:
    workbook_part = dict(read_relationships(archive, "").values()).get("officeDocument", "xl/workbook.xml")
    workbook = ElementTree.fromstring(archive.read(workbook_part))
    relationships = read_relationships(archive, workbook_part)
    default_parts = {kind: part for kind, part in _DEFAULT_PARTS.items() if part in archive.namelist()}
    parts = default_parts | dict(relationships.values())
    parser = SheetParser(archive, workbook, parts)
    # Calamine ignores the relationships of these parts.
    has_default_layout = all(parts.get(kind, part) == part for kind, part in _DEFAULT_PARTS.items())
    open_book = cache(lambda: CalamineWorkbook.from_filelike(io.BytesIO(content)))

    def load_grid(name: str, part: str) -> Grid:
        _check_cell_limit(archive, part)
        if has_default_layout and _is_plain_and_dense(archive, part, parser.recalculates_on_load):
            try:
                return load_dense_sheet(open_book(), name)
            except BaseException as error:  # Calamine rejects some packages that spreadsheets open.
                if not is_parse_failure(error):
                    raise
        return parser.parse_sheet(name, part)

    sheets = []
    for sheet in workbook.iterfind("{*}sheets/{*}sheet"):
        relationship = relationships.get(next((value for key, value in sheet.items() if key.endswith("}id")), ""))
        if relationship and relationship.kind == "worksheet":
            name, is_hidden = sheet.attrib["name"], sheet.get("state") in ("hidden", "veryHidden")
            sheets.append(SheetHandle(name, is_hidden, partial(load_grid, name, relationship.part)))
    if workbook.find("{*}sheets/{*}sheet") is None:
        raise ValueError(f"{workbook_part} lists no sheets")
    return sheets


def _iterate_chunks(archive: ZipFile, part: str) -> Iterator[bytes]:
    """Yield the XML of `part`, split at row boundaries."""
    remainder = b""
    with archive.open(part) as stream:
        while block := stream.read(_CHUNK_BYTES):
            rows, end_tag, remainder = (remainder + block).rpartition(b"row>")
            yield rows + end_tag if end_tag else remainder
            remainder = remainder if end_tag else b""


def _check_cell_limit(archive: ZipFile, part: str) -> None:
    if archive.getinfo(part).file_size > MAX_CELLS * _MIN_CELL_BYTES:
        cell_count = 0
        for chunk in _iterate_chunks(archive, part):
            check_cell_count(cell_count := cell_count + (chunk.count(b"</c>") or len(_CELL_END.findall(chunk))))


def _is_plain_and_dense(archive: ZipFile, part: str, recalculates_on_load: bool) -> bool:
    """False if the sheet is sparse, has unusual markup, or may have hidden rows or uncalculated formulas."""
    cell_count, height, column_references = 0, 0, set()
    for chunk in _iterate_chunks(archive, part):
        if (
            _HIDDEN_ROW.search(chunk)
            or _FORMULA_WITHOUT_RESULT.search(chunk)
            or (recalculates_on_load and _FORMULA_WITH_ZERO.search(chunk))
        ):
            return False
        cell_count += chunk.count(b"</c>")
        height = max(height, *map(int, _ROW_REFERENCE.findall(chunk)), 0)
        column_references.update(_COLUMN_REFERENCE.findall(chunk))
    width = max((parse_column_letters(letters.decode()) + 1 for letters in column_references), default=0)
    return cell_count > 0 and 0 < height * width <= max(MAX_SPARSE_AREA, 4 * cell_count)
