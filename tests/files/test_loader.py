"""File formats, unreadable files and size limits."""

import subprocess
import sys
import zipfile

import openpyxl
import pytest
import xlsxwriter
from files.workbook_writers import write_xlsb
from helpers import assert_scores, write_workbook

from akaike.batch.reader import read_file
from akaike.parsing.options import ReadOptions

SCORES = {"Größe × âge": 104.2, "b": -105.1}
ROWS = [["Model", "AIC"], *SCORES.items()]


def read_comparison(path, **options):
    report = read_file(path, ReadOptions(**options))
    assert [str(error) for error in report.errors] == []
    (comparison,) = report.comparisons
    return comparison


def read_error_message(path, **options):
    (error,) = read_file(path, ReadOptions(**options)).errors
    return str(error)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["fits.csv", "fits.TSV", "fits.xls"])
def test_text_file_is_read_in_any_encoding_and_suffix(tmp_path, encoding, name):
    (tmp_path / name).write_bytes("".join(f"{model}\t{score}\r\n" for model, score in ROWS).encode(encoding))
    assert_scores(read_comparison(tmp_path / name), SCORES)


@pytest.mark.parametrize("name", ["fits.xlsx", "fits.xlsm", "fits.xlsb"])
def test_sheet_without_table_is_ignored(tmp_path, name):
    path = tmp_path / name
    if name.endswith(".xlsb"):
        write_xlsb(path, [("Notes", "visible", [["AIC is explained here."]], []), ("Fits", "visible", ROWS, [])])
    else:
        write_workbook(path, Notes=[["AIC is explained here."]], Fits=ROWS)
    comparison = read_comparison(path)
    assert_scores(comparison, SCORES)
    assert comparison.source == f"{name}, Fits!A1:B3"


def test_excel_table_total_row_is_excluded(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "fits.xlsx") as book:
        columns = [{"header": "Model", "total_string": "Total"}, {"header": "AIC", "total_function": "sum"}]
        book.add_worksheet().add_table("C4:D7", {"data": ROWS[1:], "columns": columns, "total_row": True})
    assert_scores(read_comparison(tmp_path / "fits.xlsx"), SCORES)


def test_sheet_option_selects_one_sheet(tmp_path):
    path = write_workbook(tmp_path / "fits.xlsx", Old=[["Model", "AIC"], ["a", "1x"]], New=ROWS)
    assert_scores(read_comparison(path, sheet="new"), SCORES)
    assert 'Choose from "Old" and "New"' in read_error_message(path, sheet="Newer")


def run_with_memory_limit(path, megabytes):
    """Run `akaike compare` in a process limited to `megabytes` of data memory."""
    if sys.platform != "linux":
        pytest.skip("only Linux enforces a cap on memory")
    limit_statement = f"import resource; resource.setrlimit(resource.RLIMIT_DATA, ({megabytes} << 20,) * 2)"
    program = (
        f"{limit_statement}; import os; os.environ['OPENBLAS_NUM_THREADS'] = '1'; from akaike.cli import main; main()"
    )
    return subprocess.run([sys.executable, "-c", program, "compare", path], capture_output=True, text=True, timeout=100)


def write_stray_cell_workbook(path, stray_address):
    with xlsxwriter.Workbook(path) as book:
        chart_sheet, sheet = book.add_chartsheet(), book.add_worksheet("Fits")
        for index, row in enumerate([["Model", "AIC"], ["a", 80], ["b", 82]]):
            sheet.write_row(index, 0, row)
        sheet.write(stray_address, 1)
        chart = book.add_chart({"type": "bar"})
        chart.add_series({"values": "=Fits!B2:B3"})
        chart_sheet.set_chart(chart)
    return path


def test_sparse_xlsx_with_chart_sheet_uses_bounded_memory(tmp_path):
    assert (
        "0.7311" in run_with_memory_limit(write_stray_cell_workbook(tmp_path / "fits.xlsx", "XFD1048576"), 400).stdout
    )


@pytest.mark.parametrize(("suffix", "stray_address"), [("xls", "IV65536"), ("ods", "CQ1048576")])
def test_xls_and_ods_support_error_cells_and_sparse_sheets(tmp_path, convert_in_calc, suffix, stray_address):
    broken = openpyxl.Workbook()
    for row in [*ROWS, ["c", "=1/0"]]:
        broken.active.append(row)
    broken.save(tmp_path / "broken.xlsx")
    sources = [
        write_workbook(tmp_path / "fits.xlsx", Fits=ROWS),
        tmp_path / "broken.xlsx",
        write_stray_cell_workbook(tmp_path / "far.xlsx", stray_address),
    ]
    plain, with_error, with_stray_cell = convert_in_calc(sources, suffix)
    assert_scores(read_comparison(plain), SCORES)
    assert 'cell B4: the AIC of "c" is the error #DIV/0!' in read_error_message(with_error)
    assert "0.7311" in run_with_memory_limit(with_stray_cell, 400).stdout


def test_sparse_xlsb_is_rejected_with_remedy(tmp_path):
    assert "Save the workbook as xlsx" in read_error_message(
        write_xlsb(tmp_path / "fits.xlsb", [("Fits", "visible", ROWS, [])], last_cell=(1048575, 94))
    )


def test_uncalculated_xlsx_formula_is_rejected(tmp_path):
    book = openpyxl.Workbook()
    for row in [["Model", "AIC"], ["a", 80], ["b", "=B2+2"]]:
        book.active.append(row)
    book.save(tmp_path / "blank.xlsx")
    for name, result in (("zero", 0), ("calculated", 82)):
        with xlsxwriter.Workbook(tmp_path / f"{name}.xlsx") as workbook:
            sheet = workbook.add_worksheet()
            sheet.write_column(0, 0, ["Model", "a", "b"])
            sheet.write_column(0, 1, ["AIC", 80])
            sheet.write_formula("B3", "=B2+2", None, result)
    for name in ("blank", "zero"):
        assert 'cell B3: the AIC of "b" is a formula that has never been calculated' in read_error_message(
            tmp_path / f"{name}.xlsx"
        )
    assert_scores(read_comparison(tmp_path / "calculated.xlsx"), {"a": 80, "b": 82})


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("gone.xlsx", None, "there is no such file"),
        ("empty.xlsx", b"", "the file is empty"),
        ("blank.csv", b" \r\n", "the file is empty"),
        ("cut.xlsx", b"PK\x03\x04 and no more", "the workbook is damaged"),
        ("text.xlsx", b"Model,AIC\na,1\n", "the workbook is damaged"),
        ("cut.xls", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600), "the workbook is damaged"),
        # [MS-OFFCRYPTO]: an encrypted xlsx is a compound file with a stream of this name.
        (
            "locked.xlsx",
            b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"),
            "the workbook is protected by a password",
        ),
        ("claims.csv", b"Policy,Amount\n1,250\n", "no table of models was found"),
        ("picture.csv", bytes(range(128)) * 20, "no table of models was found"),
    ],
)
def test_unreadable_file_error_names_file_and_cause(tmp_path, name, content, cause):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    assert read_error_message(tmp_path / name).startswith(f"{name}: {cause}")


def test_file_size_limit_is_enforced_before_reading(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(500_000_001)
    assert "over 500 MB" in run_with_memory_limit(tmp_path / "huge.csv", 300).stderr


def test_uncompressed_size_limit_is_enforced_before_reading(tmp_path):
    path = write_workbook(tmp_path / "fits.xlsx", Fits=ROWS)
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("xl/media/huge.bin", b"")
        archive.getinfo("xl/media/huge.bin").file_size = 4_000_000_001
    assert "over 4 GB" in run_with_memory_limit(path, 300).stderr


def test_cell_limit_is_enforced_before_parsing(tmp_path):
    (tmp_path / "wide.csv").write_text("Model,AIC\n" + ("1," * 99 + "1\n") * 200_001)
    assert "more than 20,000,000 filled cells" in run_with_memory_limit(tmp_path / "wide.csv", 450).stderr
    small = write_workbook(tmp_path / "small.xlsx", Fits=ROWS)
    with (
        zipfile.ZipFile(small) as source,
        zipfile.ZipFile(tmp_path / "wide.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as target,
    ):
        for name in source.namelist():
            with target.open(name, "w") as part:
                head, end, tail = source.read(name).partition(b"</sheetData>")
                part.write(head)
                for _ in range(2001 if end else 0):
                    part.write(b"<row>" + b"<c><v>1</v></c>" * 10_000 + b"</row>")
                part.write(end + tail)
    assert "more than 20,000,000 filled cells" in run_with_memory_limit(tmp_path / "wide.xlsx", 450).stderr


def test_model_limit_is_enforced(tmp_path):
    (tmp_path / "long.csv").write_text("Model,AIC\n" + "".join(f"m{index},{index}.5\n" for index in range(100_001)))
    assert "more than 100,000 models" in run_with_memory_limit(tmp_path / "long.csv", 450).stderr
