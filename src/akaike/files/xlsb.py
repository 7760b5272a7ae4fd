"""Reads xlsb workbooks: cells with calamine, extents and hidden rows from the records of [MS-XLSB]."""

import io
import struct
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from zipfile import ZipFile

from python_calamine import CalamineWorkbook

from akaike.errors import AkaikeError
from akaike.files.ooxml import load_dense_sheet, read_relationships
from akaike.files.sheets import SheetHandle
from akaike.parsing.grid import MAX_CELLS, Grid

_BRT_ROW_HDR, _BRT_WS_DIM, _BRT_BUNDLE_SH = 0, 148, 156
_ROW_HIDDEN_FLAG = 0x1000
_MAX_SPARSE_AREA = 3_000_000  # 200 MB in calamine


def open_xlsb(content: bytes, archive: ZipFile) -> list[SheetHandle]:
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    relationships = read_relationships(archive, "xl/workbook.bin")
    sheets = []
    for _, record in _iterate_records(archive.read("xl/workbook.bin"), _BRT_BUNDLE_SH):
        state, _, id_length = struct.unpack_from("<3I", record)
        id_end = 12 + 2 * id_length
        relationship = relationships.get(record[12:id_end].decode("utf-16-le", "replace"))
        if relationship and relationship.kind == "worksheet":
            name = record[id_end + 4 :].decode("utf-16-le")
            sheets.append(SheetHandle(name, state != 0, partial(_load_grid, book, name, archive, relationship.part)))
    return sheets


def _load_grid(book: CalamineWorkbook, name: str, archive: ZipFile, part: str) -> Grid:
    hidden_rows = set()
    for record_type, record in _iterate_records(archive.read(part), _BRT_WS_DIM, _BRT_ROW_HDR):
        if record_type == _BRT_ROW_HDR:
            row, flags = struct.unpack_from("<I6xH", record)
            if flags & _ROW_HIDDEN_FLAG:
                hidden_rows.add(row)
            continue
        top, bottom, left, right = struct.unpack_from("<4I", record)
        max_area = min(MAX_CELLS, max(_MAX_SPARSE_AREA, archive.getinfo(part).file_size))
        if (bottom - top + 1) * (right - left + 1) > max_area:
            raise AkaikeError(
                f"the cells extend to row {bottom + 1:,} and column {right + 1:,}, too far to read as xlsb",
                "Save the workbook as xlsx, or delete the stray cells",
            )
    return replace(load_dense_sheet(book, name), hidden_rows=frozenset(hidden_rows))


def _iterate_records(stream: bytes, *record_types: int) -> Iterator[tuple[int, bytes]]:
    """Yield the type and payload of each record of `record_types`. A header is two varints: type and length."""
    offset = 0
    while offset < len(stream):
        record_type, offset = _read_varint(stream, offset)
        length, offset = _read_varint(stream, offset)
        if record_type in record_types:
            yield record_type, stream[offset : offset + length]
        offset += length


def _read_varint(stream: bytes, offset: int) -> tuple[int, int]:
    if (byte := stream[offset]) < 0x80:
        return byte, offset + 1
    high_bits, end = _read_varint(stream, offset + 1)
    return high_bits << 7 | byte & 0x7F, end
