"""The add-in's VBA, joined to the real Python functions through xlwings."""

import json
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree
from zipfile import ZipFile

import pytest
from hosts.cases import EXAMPLES, EXCEL_CASES, approximate_rows, build_column
from hosts.com_server import start_com_server
from hosts.environments import add_later_function, create_test_environment
from hosts.excel import Excel, convert_from_com, convert_to_cells, convert_to_com
from hosts.later_function import EXAMPLE_RESULT
from openpyxl import load_workbook
from pyopenvba.apps.excel._model import Application, Range, Workbook
from pyopenvba.exceptions import VBARuntimeError

from akaike.hosts.build_info import BuildInfo
from akaike.hosts.examples import evaluate_example, parse_example_arguments
from akaike.hosts.excel.xlam import build_xlam
from akaike.resources import get_resource_directory
from akaike.worksheet import FUNCTIONS

INTERPRETER = r"C:\Users\Zoë O'Neil & Søn\akaike\Scripts\python.exe"
TABLE = [["Model", "logLik", "k"], ["Gamma", -50, 1], ["Weibull", -40, 2]]
CLAIMS = build_column("Claim amount", *(round(90 * 1.17**step, 2) for step in range(30)))


@pytest.fixture(scope="module")
def xlam(tmp_path_factory):
    path = tmp_path_factory.mktemp("excel") / "akaike.xlam"
    path.write_bytes(build_xlam(replace(BuildInfo.from_environment(), interpreter=INTERPRETER)))
    return path


@pytest.fixture
def excel(xlam, call_udf, monkeypatch, tmp_path):
    return Excel(xlam, call_udf, monkeypatch, documents=tmp_path)


@pytest.fixture(scope="module")
def modules(xlam):
    """As olevba extracts them."""
    output = subprocess.check_output([sys.executable, "-m", "oletools.olevba", "--code", "--attr", "--json", str(xlam)])
    return {macro["vba_filename"]: macro["code"] for item in json.loads(output) for macro in item.get("macros", ())}


@pytest.mark.parametrize("spec", FUNCTIONS.values(), ids=FUNCTIONS)
def test_example_evaluates_through_vba(excel, spec):
    result = convert_to_cells(excel.call_macro(spec.name, *map(convert_from_com, parse_example_arguments(spec))))
    assert result == approximate_rows(EXAMPLES.get(spec.name) or evaluate_example(spec))


@pytest.mark.parametrize("case", EXCEL_CASES.values(), ids=EXCEL_CASES)
def test_range_case_matches_expected(excel, case):
    excel.fill_cells(case.cells)
    assert excel.evaluate_formula(case.formula) == approximate_rows(case.expected)


def test_middle_argument_can_be_omitted(excel):
    excel.fill_cells(TABLE)
    assert "QAIC" in excel.evaluate_formula("AIC_TABLE(A1:C3,,,2)")[0]
    assert "BIC" in excel.evaluate_formula('AIC_TABLE(A1:C3,"BIC",30)')[0]


def test_new_function_evaluates_through_vba(new_function, tmp_path, monkeypatch):
    python = create_test_environment(tmp_path / "env")
    add_later_function(tmp_path / "env")
    xlam = tmp_path / "akaike.xlam"
    xlam.write_bytes(build_xlam(replace(BuildInfo.from_environment(), interpreter=INTERPRETER)))
    with start_com_server(python) as call_udf:
        excel = Excel(xlam, call_udf, monkeypatch, documents=tmp_path)
        assert (
            convert_to_cells(
                excel.call_macro(new_function.name, *map(convert_from_com, parse_example_arguments(new_function)))
            )
            == EXAMPLE_RESULT
        )
    assert collect_wizard_entries(excel)[new_function.name][2] == tuple(item.help for item in new_function.arguments)
    assert_lint_passes(xlam)


def test_flat_array_is_read_as_row(excel):
    assert convert_to_cells(excel.call_macro("AIC_DELTAS", convert_from_com([7.0, 9.0]))) == [[0, 2]]


def test_whole_column_is_truncated_to_used_range(excel):
    excel.fill_cells(TABLE)
    assert excel.evaluate_formula("AIC(B:B,C:C)") == build_column("", 102, 84)
    assert all(len(argument) < 10 for argument in excel.windows.requests[-1][2])


@pytest.mark.parametrize("last_row", range(3, 8))
def test_whole_column_mismatches_shorter_range(excel, last_row):
    excel.fill_cells(TABLE)
    assert excel.evaluate_formula(f"AIC(B:B,C2:C{last_row})") == [["#VALUE!"]]


def test_multi_area_range_is_rejected(excel):
    excel.fill_cells(build_column(1, 2, 3, 4))
    assert convert_to_cells(excel.call_macro("AKAIKE_WEIGHTS", excel.get_range("A1:A2,A4"))) == [["#VALUE!"]]


def test_fixed_array_is_padded_with_blanks(excel):
    excel.fill_cells([[100]])
    excel.caller = excel.get_range("B1:B3")
    assert excel.evaluate_formula("AKAIKE_WEIGHTS(A1:A3)") == build_column(1, "", "")


def test_long_text_fits_excel_limit(excel):
    excel.windows.call_udf = lambda *_: [["code", "x" * 300]]
    texts = excel.call_macro("AIC_CAVEATS", 1.0)
    assert (texts.element_type, convert_to_cells(texts)) == ("String", [["code", "x" * 300]])
    excel.windows.call_udf = lambda *_: [[1.0, "x" * 300]]
    assert convert_to_cells(excel.call_macro("AIC_TABLE", 1.0)) == [[1, "x" * 254 + "…"]]


def explain_error(excel, formula):
    excel.add_member(Range, "Calculate", lambda _: excel.evaluate_formula(formula))
    (message,) = excel.press_button("Why")
    return message


def test_why_button_shows_location_cause_and_remedy(excel):
    excel.fill_cells(build_column(100, "1O2"))
    message = explain_error(excel, "AKAIKE_WEIGHTS(A1:A2)")
    assert message.startswith('AKAIKE_WEIGHTS: Argument scores: row 2, column 1 of the range is the text "1O2"')
    assert "Enter a plain number" in message
    assert explain_error(excel, "AIC(-50,2)").startswith("No Akaike function fails")


def test_missing_dll_returns_na_with_remedy(excel):
    excel.windows.has_dll = False
    assert excel.evaluate_formula("AIC(-50,2)") == [["#N/A"]]
    assert excel.windows.directory == "C:\\Documents"
    assert re.search(r"Could not load xlwings64.*akaike addin status", explain_error(excel, "AIC(-50,2)"), re.DOTALL)


def collect_wizard_entries(excel):
    described = {}

    def record_macro_options(_, macro, description, category, help_texts):
        if not is_workbook_visible:
            raise VBARuntimeError(1004, "Cannot edit a macro on a hidden workbook")
        described[macro.partition("!")[2]] = (description, category, convert_to_com(help_texts))

    excel.add_member(
        Application, "MacroOptions", record_macro_options, "Macro", "Description", "Category", "ArgumentDescriptions"
    )
    is_workbook_visible = False
    excel.app.interpreter.run("Workbook_Open", module="ThisWorkbook")
    is_workbook_visible = True
    excel.app.interpreter.run("host_WorkbookActivate", [excel.app.workbook], module="ThisWorkbook")
    return described


def test_wizard_registration_retries_on_activation(excel):
    assert collect_wizard_entries(excel) == {
        name: (spec.summary, "Akaike", tuple(item.help for item in spec.arguments)) for name, spec in FUNCTIONS.items()
    }


@pytest.mark.parametrize("selection", ["C5:E7", "D6", "C:E"])
def test_selection_report_cites_source_range(excel, tmp_path, selection):
    excel.fill_cells(TABLE, top=5, left=3)
    excel.get_range(selection).vba_get("Select")
    assert excel.press_button("ReportSelection") == []
    (page,) = map(Path, excel.windows.opened)
    assert page.parent == tmp_path / "Akaike"
    assert all(text in page.read_text(encoding="utf-8") for text in ("Weibull", "Sheet1!C5:E7"))
    assert page.with_suffix(".xlsx").is_file()


def test_selection_error_cites_sheet_address(excel):
    excel.fill_cells([*TABLE, ["Pareto", "-5O", 1]], top=5, left=3)
    excel.get_range("C5:E8").vba_get("Select")
    (message,) = excel.press_button("ReportSelection")
    assert "cell D8" in message
    assert not excel.windows.opened


def test_selection_report_rejects_hidden_rows(excel):
    excel.fill_cells(TABLE, top=5)
    excel.get_range("A6").vba_get("EntireRow").vba_set("Hidden", True)
    excel.get_range("A5:C7").vba_get("Select")
    (message,) = excel.press_button("ReportSelection")
    assert re.search(r"row 6.*hidden|hidden.*row 6", message, re.IGNORECASE)
    assert not excel.windows.opened


def test_workbook_report_includes_unsaved_cells_and_deletes_copy(excel):
    copies = []
    excel.add_member(Workbook, "SaveCopyAs", lambda _, path: copies.append(excel.app.save(path)), "Filename")
    excel.fill_cells(TABLE)
    assert excel.press_button("ReportWorkbook") == []
    assert "Weibull" in Path(excel.windows.opened[0]).read_text(encoding="utf-8")
    assert not copies[0].parent.exists()


@pytest.mark.parametrize("button", ["ReportWorkbook", "ReportSelection"])
@pytest.mark.parametrize("table", [TABLE, CLAIMS], ids=["models", "claims"])
def test_ribbon_report_matches_cli_report(excel, akaike_command, tmp_path, button, table):
    excel.add_member(Workbook, "SaveCopyAs", lambda _, path: excel.app.save(path), "Filename")
    excel.fill_cells(table)
    excel.get_range("A1").vba_get("Select")
    assert excel.press_button(button) == []
    command = akaike_command("report", excel.app.save(tmp_path / "Book1.xlsx"), "-o", "reports")
    assert command.exit_code == 0
    assert read_report_numbers(tmp_path / "Akaike") == read_report_numbers(tmp_path / "reports") != []


@pytest.mark.parametrize("scope", ["Selection", "Workbook"])
@pytest.mark.parametrize("suffix", ["Docx", "Tex", "Csv"])
def test_export_button_opens_requested_format(excel, scope, suffix):
    excel.add_member(Workbook, "SaveCopyAs", lambda _, path: excel.app.save(path), "Filename")
    excel.fill_cells(TABLE)
    excel.get_range("A1").vba_get("Select")
    assert excel.press_button(scope + suffix) == []
    (path,) = map(Path, excel.windows.opened)
    assert path.name.endswith(f".report.{suffix.lower()}")
    assert path.stat().st_size


def read_report_numbers(directory):
    sheets = [sheet for path in directory.glob("*.xlsx") for sheet in load_workbook(path)]
    return [cell for sheet in sheets for row in sheet.values for cell in row if isinstance(cell, int | float)]


def test_help_buttons_open_their_files(excel):
    assert [excel.press_button(button) for button in ("Samples", "SelfCheck", "Help")] == [[], [], []]
    samples, self_check, page = map(Path, excel.windows.opened)
    assert {item.name for item in samples.glob("*")} == {
        item.name for item in get_resource_directory("sample_workbooks").glob("*.xlsx")
    }
    assert load_workbook(self_check).active["A1"].value == "Akaike self-check"
    assert all(spec.signature in page.read_text(encoding="utf-8") for spec in FUNCTIONS.values())


def test_button_reports_write_failure(excel, tmp_path):
    (tmp_path / "Akaike").write_text("a file where the directory should be")
    (message,) = excel.press_button("Help")
    assert "cannot be written" in message
    assert " -o" not in message


def test_every_ribbon_button_has_handler(xlam, modules):
    with ZipFile(xlam) as package:
        links = ElementTree.fromstring(package.read("_rels/.rels"))
        (part,) = (link.get("Target") for link in links if link.get("Type").endswith("/ui/extensibility"))
        buttons = ElementTree.fromstring(package.read(part)).findall(".//{*}button")
    code = modules["AkaikeRibbon.bas"]
    assert [button.get("id") for button in buttons] == re.findall(r'Case "(\w+)"', code)
    assert all(f"Public Sub {button.get('onAction')}(" in code for button in buttons)


def test_workbook_cannot_override_interpreter(excel, tmp_path):
    (tmp_path / "akaike.conf").write_text('"INTERPRETER_WIN","other.exe"\n"PYTHONPATH","."\n')
    excel.fill_cells([["INTERPRETER_WIN", "other.exe"], ["PYTHONPATH", "."]])
    excel.app.application.vba_get("ActiveSheet").vba_set("Name", "akaike.conf")
    excel.app.open_workbook(excel.app.save(tmp_path / "received.xlsx"))
    assert excel.evaluate_formula("AIC(-50,2)") == [[104]]
    code = "from akaike.hosts.excel.server import run_server; run_server('$(CLSID)')"
    assert excel.windows.commands == [f'"{INTERPRETER}" -E -P -c "{code}"']
    assert excel.windows.libraries == [
        INTERPRETER.replace("python.exe", f"xlwings64-{BuildInfo.from_environment().xlwings}.dll")
    ]


def test_working_directory_is_not_on_import_path(excel, tmp_path, monkeypatch):
    excel.evaluate_formula("AIC(-50,2)")
    flags = excel.windows.commands[0].split('"')[2].split()
    (tmp_path / "xlwings.py").write_text("")
    monkeypatch.setenv("PYTHONPATH", ".")
    command = [sys.executable, *flags, "import importlib.util as u; print(u.find_spec('xlwings').origin)"]
    assert Path(subprocess.check_output(command, cwd=tmp_path, text=True).strip()).name == "__init__.py"


def test_standard_modules_expose_only_worksheet_functions(modules):
    plain_modules = "\n".join(source for name, source in modules.items() if name.endswith(".bas"))
    assert re.findall(r"(?m)^[\w ]*Function (\w+)", plain_modules) == list(FUNCTIONS)


def test_document_properties_name_akaike_as_author(xlam):
    with ZipFile(xlam) as package:
        properties = ElementTree.fromstring(package.read("docProps/core.xml"))
    assert [properties.findtext(f"{{*}}{name}") for name in ("creator", "lastModifiedBy")] == ["akaike", "akaike"]


def test_xlwings_license_notice_is_preserved(modules):
    assert "Zoomer Analytics LLC" in modules["PythonServer.cls"]
    assert "THIS SOFTWARE IS PROVIDED" in modules["PythonServer.cls"]


def test_vba_source_is_ascii_and_passes_linter(xlam, modules):
    assert all(line.isascii() and len(line) < 1024 for source in modules.values() for line in source.splitlines())
    assert_lint_passes(xlam)


def assert_lint_passes(xlam):
    command = [sys.executable, "-m", "pyvbaanalysis", "--fail-level", "error", str(xlam)]
    lint = subprocess.run(command, capture_output=True, text=True)
    assert lint.returncode == 0, lint.stdout
