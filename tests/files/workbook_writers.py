"""Writes workbooks from tuples of sheet name, visibility state, rows and 1-based hidden row numbers."""

import struct
import zipfile

import openpyxl


def write_xlsx(path, sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, state, rows, hidden_rows in sheets:
        sheet = book.create_sheet(name)
        sheet.sheet_state = state
        for row in rows:
            sheet.append(row)
        for row_number in hidden_rows:
            sheet.row_dimensions[row_number].hidden = True
    book.save(path)
    return path


def write_xlsb(path, sheets, last_cell=None):
    """Write the records of [MS-XLSB] that a reader needs, since no free program writes the format."""

    def pack_record(record_type, payload=b""):
        header = [record_type] if record_type < 128 else [record_type & 127 | 128, record_type >> 7]
        return bytes([*header, len(payload)]) + payload

    def pack_string(text):
        return struct.pack("<I", len(text)) + text.encode("utf-16-le")

    def format_relationships(kind, targets):
        uri = f"http://schemas.openxmlformats.org/officeDocument/2006/relationships/{kind}"
        elements = "".join(
            f'<Relationship Id="rId{index}" Type="{uri}" Target="{target}"/>' for index, target in enumerate(targets)
        )
        return f'<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">{elements}</Relationships>'

    with zipfile.ZipFile(path, "w") as archive:
        book = pack_record(131) + pack_record(143)
        for index, (name, state, rows, hidden_rows) in enumerate(sheets):
            last_row, last_column = last_cell or (len(rows) - 1, len(rows[0]) - 1)
            state_code = ["visible", "hidden", "veryHidden"].index(state)
            book += pack_record(
                156, struct.pack("<II", state_code, index + 1) + pack_string(f"rId{index}") + pack_string(name)
            )
            stream = (
                pack_record(129) + pack_record(148, struct.pack("<4I", 0, last_row, 0, last_column)) + pack_record(145)
            )
            for row, cells in enumerate(rows):
                stream += pack_record(0, struct.pack("<IIHH5x", row, 0, 300, 0x1000 * (row + 1 in hidden_rows)))
                for column, cell in enumerate(cells):
                    record_type, value = (
                        (6, pack_string(cell)) if isinstance(cell, str) else (5, struct.pack("<d", cell))
                    )
                    stream += pack_record(record_type, struct.pack("<II", column, 0) + value)
            archive.writestr(f"xl/worksheets/sheet{index}.bin", stream + pack_record(146) + pack_record(130))
        archive.writestr("xl/workbook.bin", book + pack_record(144) + pack_record(132))
        archive.writestr("_rels/.rels", format_relationships("officeDocument", ["xl/workbook.bin"]))
        targets = [f"worksheets/sheet{index}.bin" for index in range(len(sheets))]
        archive.writestr("xl/_rels/workbook.bin.rels", format_relationships("worksheet", targets))
    return path
