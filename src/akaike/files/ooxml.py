"""What the xlsx and xlsb readers share: package relationships, and loading a dense sheet with calamine."""

import posixpath
from typing import NamedTuple
from xml.etree import ElementTree
from zipfile import ZipFile

from python_calamine import CalamineWorkbook, CellError

from akaike.parsing.cells import ErrorCell
from akaike.parsing.grid import Grid

# Calamine allocates a sheet's bounding rectangle, at about 70 bytes a cell, however few cells are filled.
MAX_SPARSE_AREA = 100_000


class Relationship(NamedTuple):
    kind: str
    """The last segment of the type URI, such as "worksheet"."""
    part: str


def read_relationships(archive: ZipFile, source_part: str) -> dict[str, Relationship]:
    """Return the relationships of `source_part` by id, omitting those whose target is not in the archive."""
    # Part names are case-insensitive, and some Windows libraries write them with backslashes.
    members = {name.replace("\\", "/").lower(): name for name in archive.namelist()}
    directory, file_name = posixpath.split(source_part.replace("\\", "/").lower())
    relationships_part = members.get(posixpath.join(directory, "_rels", f"{file_name}.rels"))
    relationships = {}
    for element in ElementTree.fromstring(archive.read(relationships_part)) if relationships_part else ():
        target = posixpath.join("/", directory, element.get("Target", "").replace("\\", "/").lower())
        if part := members.get(posixpath.normpath(target).lstrip("/")):
            relationships[element.get("Id", "")] = Relationship(posixpath.basename(element.get("Type", "")), part)
    return relationships


def load_dense_sheet(book: CalamineWorkbook, name: str) -> Grid:
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    top, left = sheet.start or (0, 0)
    rows = sheet.to_python(preserve_errors=True, empty_as_none=True)
    return Grid.from_cells(
        (
            (row, column, ErrorCell(cell.value) if type(cell) is CellError else cell)
            for row, cells in enumerate(rows, top)
            for column, cell in enumerate(cells, left)
            if cell is not None
        ),
        name,
    )
