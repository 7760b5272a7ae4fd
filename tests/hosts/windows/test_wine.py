"""Windows Python, pywin32, xlwings' DLL and its COM server under Wine, driven by the installed add-in's VBA."""

import json
import pickle
import select
import shutil
import zipfile
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PureWindowsPath

import pytest
from hosts.cases import EXAMPLES, EXCEL_CASES, approximate_rows, build_column
from hosts.excel import Excel, Windows, convert_from_com, convert_to_cells
from hosts.windows.wine import PYTHON, REQUIRED_PROGRAMS, USER_NAME, open_prefix, to_windows_path
from openpyxl import load_workbook
from pyopenvba.apps.excel._model import Range, Workbook
from pyopenvba.exceptions import VBARuntimeError
from pyopenvba.interpreter import method

from akaike.hosts.examples import evaluate_example, parse_example_arguments
from akaike.resources import get_resource_directory
from akaike.worksheet import FUNCTIONS

MISSING_PROGRAMS = [program for program in REQUIRED_PROGRAMS if not shutil.which(program)]
pytestmark = pytest.mark.skipif(bool(MISSING_PROGRAMS), reason=f"the Wine tests need {', '.join(MISSING_PROGRAMS)}")

RESPONSE_TIMEOUT_SECONDS = 120
APPDATA = PureWindowsPath("C:/users", USER_NAME, "AppData/Roaming")
XLAM = APPDATA / "Microsoft/Excel/XLSTART/akaike.xlam"
TABLE = [["Model", "logLik", "k"], ["Gamma Δ", -50, 1], ["Weibull", -40, 2]]


class WineWindows(Windows):
    """Forwards the VBA's Windows calls to a `DllClient`."""

    def __init__(self, send_request):
        super().__init__(partial(send_request, "call_udf"))
        self.send_request = send_request

    @method
    def Load(self, path):
        return float(self.send_request("load_library", path))

    @method
    def Start(self, command):
        self.send_request("activate_server", command)
        return self

    @method
    def GetDirectory(self):
        return self.send_request("get_directory")

    @method
    def SetDirectory(self, path):
        self.send_request("set_directory", path)


@contextmanager
def start_dll_client(wine, working_directory):
    script = to_windows_path(Path(__file__).with_name("dll_client.py"))
    with wine.start_program(PYTHON, "-P", script) as process:

        def send_request(*request):
            pickle.dump(request, process.stdin)
            process.stdin.flush()
            if not select.select([process.stdout], [], [], RESPONSE_TIMEOUT_SECONDS)[0]:
                process.kill()
                pytest.fail(f"no response to {request} within {RESPONSE_TIMEOUT_SECONDS} s")
            response = pickle.load(process.stdout)
            if isinstance(response, Exception):
                raise VBARuntimeError(1000, str(response))
            return response

        send_request("set_directory", to_windows_path(working_directory))
        yield send_request


@pytest.fixture(scope="module")
def wine():
    with open_prefix() as prefix:
        yield prefix


@pytest.fixture(scope="module")
def installation(wine):
    """The result of a default install, for a user who has never started Excel."""
    for directory in (XLAM.parents[1], APPDATA / "akaike"):
        shutil.rmtree(wine.to_local_path(directory), ignore_errors=True)
    return wine.run_akaike("addin", "install")


@pytest.fixture(scope="module")
def xlam(wine, installation, tmp_path_factory):
    assert installation.returncode == 0, installation.stderr
    return Path(shutil.copy(wine.to_local_path(XLAM), tmp_path_factory.mktemp("installed")))


@pytest.fixture(scope="module")
def startup_directory(tmp_path_factory):
    return tmp_path_factory.mktemp("startup")


@pytest.fixture(scope="module")
def send_request(wine, startup_directory):
    with start_dll_client(wine, startup_directory) as send:
        yield send


@pytest.fixture
def excel(wine, xlam, send_request, monkeypatch, tmp_path):
    (tmp_path / "Données 2025").mkdir()
    application = Excel(xlam, None, monkeypatch, documents=to_windows_path(tmp_path / "Données 2025"))
    application.windows = WineWindows(send_request)
    application.add_member(
        Workbook, "SaveCopyAs", lambda _, path: application.app.save(wine.to_local_path(path)), "Filename"
    )
    # The interpreter's save is a Save As, which would otherwise give the workbook the path of each copy.
    application.add_member(Workbook, "FullName", lambda _: r"C:\Données\Book1.xlsx")
    return application


def test_install_without_excel_directory_installs_the_xlam(installation):
    assert (installation.returncode, installation.stderr) == (0, "")
    assert f"installed at {XLAM}" in installation.stdout


def test_excel_is_detected_from_the_registry(wine):
    code = """
import os, winreg
from akaike.hosts.excel.install import ExcelHost
os.environ["APPDATA"] = "C:/missing"
winreg.CreateKey(winreg.HKEY_CLASSES_ROOT, "Excel.Application").Close()
print(ExcelHost().is_available())
winreg.DeleteKey(winreg.HKEY_CLASSES_ROOT, "Excel.Application")
print(ExcelHost().is_available())
"""
    assert wine.run_program(PYTHON, "-", stdin=code).stdout.split() == ["True", "False"]


def test_server_does_not_lock_the_startup_directory(excel, send_request, startup_directory):
    assert excel.evaluate_formula("AIC(-50,2)") == [[104]]
    assert send_request("get_directory") == to_windows_path(startup_directory)
    send_request("set_directory", "C:\\")
    send_request("remove_directory", to_windows_path(startup_directory))
    assert not startup_directory.exists()


@pytest.mark.parametrize("spec", FUNCTIONS.values(), ids=FUNCTIONS)
def test_example_matches_direct_call(excel, spec):
    result = convert_to_cells(excel.call_macro(spec.name, *map(convert_from_com, parse_example_arguments(spec))))
    # An optimizer stops at a slightly different point with Windows' math library.
    expected_rows = EXAMPLES.get(spec.name) or evaluate_example(spec)
    assert result == approximate_rows(expected_rows, rel=1e-6, abs=1e-9)


def test_blanks_errors_and_text_survive_marshalling(excel, subtests):
    for name, case in EXCEL_CASES.items():
        with subtests.test(name):
            excel.get_range("A1:F9").vba_get("ClearContents")
            excel.fill_cells(case.cells)
            assert excel.evaluate_formula(case.formula) == approximate_rows(case.expected)


def test_why_button_explains_error(excel):
    excel.fill_cells(build_column(100, "1O2 €"))
    excel.add_member(Range, "Calculate", lambda _: excel.evaluate_formula("AKAIKE_WEIGHTS(A1:A2)"))
    (message,) = excel.press_button("Why")
    assert 'row 2, column 1 of the range is the text "1O2 €"' in message


@pytest.mark.parametrize("button", ["ReportSelection", "ReportWorkbook"])
def test_report_button_writes_and_replaces_report(wine, excel, button):
    excel.fill_cells(TABLE)
    excel.get_range("A1").vba_get("Select")
    assert excel.press_button(button) == excel.press_button(button) == []
    (page,) = set(map(wine.to_local_path, excel.windows.opened))
    assert "Gamma Δ" in page.read_text(encoding="utf-8")
    assert page.name.replace(" ", "%20") in page.with_name("index.html").read_text(encoding="utf-8")
    assert load_workbook(page.with_suffix(".xlsx")).sheetnames


@pytest.mark.parametrize("scope", ["Selection", "Workbook"])
@pytest.mark.parametrize("suffix", ["docx", "tex", "csv"])
def test_export_button_opens_requested_format(wine, excel, scope, suffix):
    excel.fill_cells(TABLE)
    excel.get_range("A1").vba_get("Select")
    assert excel.press_button(scope + suffix.title()) == []
    (path,) = map(wine.to_local_path, excel.windows.opened)
    assert path.suffix == f".{suffix}"
    assert b"Weibull" in (zipfile.Path(path, "word/document.xml") if suffix == "docx" else path).read_bytes()


def test_workbook_button_keeps_report_when_copy_is_locked(wine, excel, send_request):
    def save_and_lock_copy(_, path):
        excel.app.save(wine.to_local_path(path))
        send_request("lock_file", path)

    excel.add_member(Workbook, "SaveCopyAs", save_and_lock_copy, "Filename")
    excel.fill_cells(TABLE)
    (message,) = excel.press_button("ReportWorkbook")
    send_request("unlock_files")
    assert "temporary copy of the workbook could not be deleted" in message
    assert "Weibull" in wine.to_local_path(excel.windows.opened[0]).read_text(encoding="utf-8")


def test_report_button_names_the_file_that_is_open(excel, send_request):
    excel.fill_cells(TABLE)
    excel.press_button("ReportWorkbook")
    send_request("lock_file", str(PureWindowsPath(excel.windows.opened[0]).with_suffix(".xlsx")))
    (message,) = excel.press_button("ReportWorkbook")
    send_request("unlock_files")
    assert ".report.xlsx: the file cannot be written" in message
    assert len(excel.windows.opened) == 2


def test_help_buttons_open_their_files(wine, excel):
    assert [excel.press_button(button) for button in ("Samples", "SelfCheck", "Help")] == [[], [], []]
    samples, self_check, page = map(wine.to_local_path, excel.windows.opened)
    assert (samples / "ecology_aicc.xlsx").is_file()
    assert load_workbook(self_check).active["A1"].value == "Akaike self-check"
    assert "AKAIKE_WEIGHTS" in page.read_text(encoding="utf-8")


def test_error_dialog_shows_the_exception_of_a_long_traceback(excel):
    # A number where a path belongs fails several frames deep.
    excel.add_member(type(excel.app.application), "DefaultFilePath", lambda _: 1.5)
    (message,) = excel.press_button("Samples")
    assert "TypeError" in message
    assert len(message) < 1024  # MsgBox's limit


def test_batch_with_spawned_workers_matches_linux(wine, akaike_command, tmp_path, monkeypatch):
    directory = tmp_path / "Données 2025"
    directory.mkdir()
    for name in ("ecology_aicc.xlsx", "worked_examples.xlsx"):
        shutil.copy(get_resource_directory("sample_workbooks") / name, directory)
    # Trailing blank lines make the batch large enough for worker processes.
    (directory / "模型.csv").write_text("Model,AIC\nΔ 模型,80\nb,82\n" + "\n" * 200_000, encoding="utf-8")
    monkeypatch.setenv("PYTHON_CPU_COUNT", "2")
    monkeypatch.setenv("AKAIKE_TEST_PROCESS_LOG", to_windows_path(tmp_path))
    result = wine.run_akaike("report", directory.name, "--format", "xlsx,html,json", "-o", "windows", cwd=tmp_path)
    assert (result.returncode, "Δ 模型" in result.stdout) == (0, True), result.stderr
    assert sum(b"--multiprocessing-fork" in path.read_bytes() for path in tmp_path.glob("*.log")) == 2
    akaike_command("report", directory.name, "--format", "json", "-o", "linux")
    assert read_weights(tmp_path / "windows") == pytest.approx(read_weights(tmp_path / "linux"), rel=1e-12)


def read_weights(directory):
    documents = (json.loads(path.read_bytes()) for path in directory.glob("*.json"))
    weights = {
        (comparison["source"], model["name"]): model["weight"]
        for document in documents
        for comparison in document["comparisons"]
        for model in comparison["models"]
    }
    assert len(weights) > 10
    return weights


def test_compare_on_directory_suggests_report(wine):
    result = wine.run_akaike("compare", PYTHON.parent)
    assert (result.returncode, "use akaike report" in result.stderr) == (1, True)


@pytest.mark.usefixtures("xlam")
def test_status_passes_until_uninstall(wine):
    status = wine.run_akaike("addin", "status")
    assert (status.returncode, status.stdout.endswith(f"run by {PYTHON}\n")) == (0, True), status.stderr
    assert wine.run_akaike("addin", "uninstall").returncode == 0
    assert list(wine.to_local_path(APPDATA).rglob("*akaike*")) == []
