"""Workbooks that libraries write differently from Excel."""

import re
import subprocess
import sys
import zipfile
from datetime import datetime

import openpyxl
import pytest
import xlwt
from helpers import assert_scores, write_workbook

import akaike
from akaike.batch.reader import read_file
from akaike.files.workbooks import load_grids, open_workbook
from akaike.parsing.cells import ErrorCell
from akaike.parsing.options import ReadOptions

SCORES = {"a": 100.0, "b": 103.5}
ROWS = [["Model", "AIC"], *SCORES.items()]
SHEET, WORKBOOK, RELATIONSHIPS = "xl/worksheets/sheet1.xml", "xl/workbook.xml", "xl/_rels/workbook.xml.rels"


def build_substitution(part, pattern, replacement):
    def edit_parts(parts):
        parts[part], count = re.subn(pattern, replacement, parts[part], flags=re.DOTALL)
        assert count

    return edit_parts


def build_part_rename(old_name, new_name):
    def edit_parts(parts):
        for name in list(parts):
            parts[name.replace(old_name, new_name)] = parts.pop(name).replace(old_name, new_name)

    return edit_parts


def build_row_append(cell):
    return build_substitution(SHEET, "</sheetData>", f'<row r="20">{cell}</row></sheetData>')


def add_namespace_prefix(parts):
    parts[SHEET] = re.sub(r"<(/?)(?=[a-z])", r"<\1x:", parts[SHEET]).replace("xmlns=", "xmlns:x=")


def encode_as_utf16(parts):
    parts[SHEET] = parts[SHEET].replace("UTF-8", "UTF-16").encode("utf-16")


PACKAGE_EDITS = {
    "no root relationships": lambda parts: parts.pop("_rels/.rels"),
    "no styles": lambda parts: parts.pop("xl/styles.xml"),
    "renamed workbook": build_part_rename("workbook.xml", "book2.xml"),
    "renamed shared strings": build_part_rename("sharedStrings.xml", "strings.xml"),
    "renamed worksheet directory": build_part_rename("worksheets/", "tabs/"),
    "absolute targets": build_substitution(RELATIONSHIPS, 'Target="', 'Target="/xl/'),
    "dot in target": build_substitution(RELATIONSHIPS, 'Target="', 'Target="./'),
    "module without relationship": build_substitution(
        WORKBOOK, "</sheets>", '<sheet name="M" sheetId="9" state="veryHidden" r:id=""/></sheets>'
    ),
    "other relationship prefix": build_substitution(WORKBOOK, r"(xmlns:)r(?==)|\br(:id)", r"\1rel\2"),
    "sheet namespace prefix": add_namespace_prefix,
    "utf-16 sheet": encode_as_utf16,
    "no cell references": build_substitution(SHEET, r' r="\w+"', ""),
    "decimal row numbers": build_substitution(SHEET, r'<row r="(\d+)"', r'<row r="\1.0"'),
    "rows out of order": build_substitution(SHEET, r'(<row r="2".*?</row>)(<row r="3".*?</row>)', r"\2\1"),
    "understated dimension": build_substitution(SHEET, 'ref="A1:B3"', 'ref="A1"'),
    "absolute dimension": build_substitution(SHEET, 'ref="A1:B3"', 'ref="$A$1:$B$3"'),
    "whitespace around number": build_substitution(SHEET, "<v>103.5</v>", "<v> 103.5 </v>"),
    "whitespace around string index": build_substitution(SHEET, "<v>2</v>", "<v> 2 </v>"),
    "unknown cell type": build_row_append('<c r="F20" t="text"><v>checked</v></c>'),
    "unknown error": build_row_append('<c r="F20" t="e"><v>#ERROR!</v></c>'),
    "empty shared string index": build_row_append('<c r="F20" t="s"><v></v></c>'),
    "extension in cell": build_row_append('<c r="F20"><v>1</v><extLst/></c>'),
}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("edit_parts", PACKAGE_EDITS.values(), ids=PACKAGE_EDITS)
def test_package_that_openpyxl_reads_is_read(tmp_path, edit_parts):
    path = write_workbook(tmp_path / "fits.xlsx", Fits=ROWS)
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    edit_parts(parts)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    assert openpyxl.load_workbook(path)["Fits"]["B3"].value == 103.5
    (comparison,) = akaike.compare_file(path)
    assert_scores(comparison, SCORES)


@pytest.mark.parametrize("stray_cell", ["B2", "XFD1048576"], ids=["dense", "sparse"])
def test_cell_types_do_not_depend_on_sparsity(tmp_path, stray_cell):
    book = openpyxl.Workbook()
    values = ["text", 1.5, 7, True, datetime(2024, 3, 1, 12, 30), "#DIV/0!"]
    book.active.append(values)
    book.active[stray_cell] = 1
    book.save(tmp_path / "types.xlsx")
    (grid,) = load_grids(open_workbook((tmp_path / "types.xlsx").read_bytes()), None)
    assert [grid.get_cell(0, column) for column in range(6)] == [*values[:5], ErrorCell("#DIV/0!")]


def test_sparse_sheets_are_each_opened_a_fixed_number_of_times(tmp_path, monkeypatch):
    book = openpyxl.Workbook()
    for index in range(40):
        book.create_sheet(f"Run {index}")["CQ1048576"] = 1
    book.save(tmp_path / "runs.xlsx")
    opened_parts, open_member = [], zipfile.ZipFile.open
    monkeypatch.setattr(
        zipfile.ZipFile,
        "open",
        lambda archive, part, *arguments: opened_parts.append(part) or open_member(archive, part, *arguments),
    )
    assert len(list(load_grids(open_workbook((tmp_path / "runs.xlsx").read_bytes()), None))) == 41
    assert max(map(opened_parts.count, opened_parts)) == 2


def test_uncalculated_xls_formula_is_rejected(tmp_path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Fits")
    for row, cells in enumerate([*ROWS, ["leader", xlwt.Formula("B2-10")]]):
        for column, cell in enumerate(cells):
            sheet.write(row, column, cell)
    book.save(tmp_path / "fits.xls")
    (error,) = read_file(tmp_path / "fits.xls", ReadOptions()).errors
    assert 'cell B4: the AIC of "leader" is a formula that has never been calculated' in str(error)


def test_calculated_xls_formula_may_be_zero_or_empty(tmp_path, convert_in_calc):
    book = openpyxl.Workbook()
    for row in [["Model", "AIC"], ["a", 2], ["b", "=B2-2"], ['=IF(B2>0,"",1)', '=IF(B2>0,"",1)']]:
        book.active.append(row)
    book.save(tmp_path / "fits.xlsx")
    (comparison,) = akaike.compare_file(convert_in_calc([tmp_path / "fits.xlsx"], "xls")[0])
    assert_scores(comparison, {"a": 2, "b": 0})


def test_import_error_is_not_reported_as_damage(tmp_path):
    path = write_workbook(tmp_path / "fits.xlsx", Fits=ROWS)
    program = "import sys; sys.modules['python_calamine'] = None; from akaike.cli import main; main()"
    stderr = subprocess.run([sys.executable, "-c", program, "compare", path], capture_output=True, text=True).stderr
    assert "cannot be imported" in stderr
    assert "python_calamine" in stderr
    assert "Traceback" not in stderr
