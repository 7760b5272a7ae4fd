"""Reads Excel 97-2003 workbooks, with xlrd: its ragged rows make a stray value in a far corner cost nothing."""

import io
import struct
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import xlrd

from akaike.files.sheets import SheetHandle, build_password_error
from akaike.parsing.cells import Cell, ErrorCell, UncalculatedFormula
from akaike.parsing.grid import Grid

# Record types of [MS-XLS].
_FORMULA, _EOF, _UNCALCED, _BOUND_SHEET, _RECALC_ID, _ROW = 0x06, 0x0A, 0x5E, 0x85, 0x1C1, 0x208
_ROW_HIDDEN_FLAG = 0x20


def open_xls(content: bytes) -> list[SheetHandle]:
    try:
        book = xlrd.open_workbook(file_contents=content, ragged_rows=True, on_demand=True, logfile=io.StringIO())
    except xlrd.XLRDError as error:
        if "encrypted" in str(error):
            raise build_password_error() from None
        raise
    stream = book.mem[book.base : book.base + book.stream_len]
    global_records = list(_iterate_records(stream, 0))
    # Excel and LibreOffice identify their calculation engine. Libraries that cannot calculate do not.
    has_engine_id = any(record_type == _RECALC_ID for record_type, _ in global_records)
    entries = [struct.unpack_from("<IBB", record) for kind, record in global_records if kind == _BOUND_SHEET]
    worksheets = [(offset, state & 3 != 0) for offset, state, sheet_type in entries if sheet_type == 0]
    return [
        SheetHandle(name, is_hidden, partial(_load_grid, book, name, stream, offset, has_engine_id))
        for name, (offset, is_hidden) in zip(book.sheet_names(), worksheets, strict=True)
    ]


def _load_grid(book: Any, name: str, stream: bytes, offset: int, is_calculated: bool) -> Grid:
    hidden_rows, placeholders, has_results = set(), set(), False
    for record_type, record in _iterate_records(stream, offset):
        if record_type == _ROW:
            row, flags = struct.unpack_from("<H10xH", record)
            if flags & _ROW_HIDDEN_FLAG:
                hidden_rows.add(row)
        elif record_type == _FORMULA:
            row, column, result = struct.unpack_from("<HH2x8s", record)
            # The format has no "no result", so a library stores the empty string or 0.
            if (result[0] == 3 and result.endswith(b"\xff\xff")) or not any(result):
                placeholders.add((row, column))
            else:
                has_results = True
        elif record_type == _UNCALCED:
            is_calculated = False
    uncalculated = set() if is_calculated or has_results else placeholders
    cells = (
        (row, column, UncalculatedFormula() if (row, column) in uncalculated else _convert_cell(cell, book.datemode))
        for row, row_cells in enumerate(book.sheet_by_name(name).get_rows())
        for column, cell in enumerate(row_cells)
    )
    return replace(Grid.from_cells(cells, name), hidden_rows=frozenset(hidden_rows))


def _convert_cell(cell: Any, date_mode: int) -> Cell:
    if cell.ctype == xlrd.XL_CELL_ERROR:
        return ErrorCell(xlrd.error_text_from_code[cell.value])
    if cell.ctype == xlrd.XL_CELL_BOOLEAN:
        return bool(cell.value)
    value: Cell = xlrd.xldate_as_datetime(cell.value, date_mode) if cell.ctype == xlrd.XL_CELL_DATE else cell.value
    return value


def _iterate_records(stream: bytes, offset: int) -> Iterator[tuple[int, bytes]]:
    """Yield the type and payload of each record from `offset` to the next EOF record."""
    while (header := struct.unpack_from("<HH", stream, offset))[0] != _EOF:
        record_type, length = header
        offset += 4 + length
        yield record_type, stream[offset - length : offset]
