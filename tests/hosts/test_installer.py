"""akaike addin, with a temporary APPDATA. LibreOffice's install is in test_calc.py."""

import json
import locale
import subprocess
import sys
from dataclasses import replace

import pytest
from click.testing import CliRunner
from hosts.environments import create_test_environment

from akaike.cli import main
from akaike.hosts.build_info import BuildInfo
from akaike.hosts.excel.xlam import build_xlam
from akaike.hosts.libreoffice import install as libreoffice


def run_addin(*arguments):
    return CliRunner().invoke(main, ["addin", *map(str, arguments)], catch_exceptions=False)


def list_file_names(directory):
    return sorted(path.name for path in directory.rglob("*") if path.is_file())


@pytest.fixture(autouse=True)
def appdata(tmp_path, monkeypatch):
    directory = tmp_path / "Zoë Brontë" / "AppData"
    (directory / "Microsoft" / "Excel").mkdir(parents=True)
    for variable in ("APPDATA", "XDG_CONFIG_HOME", "HOME"):
        monkeypatch.setenv(variable, str(directory))
    monkeypatch.setattr(libreoffice, "find_unopkg", lambda: None)
    return directory


@pytest.fixture(autouse=True)
def environment(tmp_path, monkeypatch):
    """As pip lays it out on Windows, with xlwings' DLLs at the root."""
    directory = tmp_path / "Zoë Brontë" / "env"
    monkeypatch.setattr(sys, "executable", create_test_environment(directory))
    for bits in (32, 64):
        (directory / f"xlwings{bits}-{BuildInfo.from_environment().xlwings}.dll").touch()
    return directory


@pytest.fixture
def xlam(appdata):
    return appdata / "Microsoft" / "Excel" / "XLSTART" / "akaike.xlam"


def test_install_records_current_interpreter(appdata, xlam):
    for _ in range(2):
        installed = run_addin("install")
        assert installed.exit_code == 0
        assert str(xlam) in installed.stdout
    assert list_file_names(appdata) == ["akaike-self-check.xlsx", "akaike.xlam"]
    status = run_addin("status")
    assert (status.exit_code, status.stdout.endswith(f"run by {sys.executable}\n")) == (0, True)


def test_uninstall_preserves_unrelated_files(appdata, xlam):
    run_addin("install", "--host", "excel", "--host", "lambda")
    xlam.with_name("PERSONAL.XLSB").touch()
    assert run_addin("uninstall").exit_code == 0
    assert list_file_names(appdata) == ["PERSONAL.XLSB"]
    assert not list(appdata.rglob("*akaike*"))


def test_uninstall_preserves_other_hosts(appdata):
    run_addin("install", "--host", "excel", "--host", "lambda")
    run_addin("uninstall", "--host", "lambda")
    assert list_file_names(appdata) == ["akaike-self-check.xlsx", "akaike.xlam"]


def test_install_defaults_to_lambda_workbook(appdata):
    (appdata / "Microsoft" / "Excel").rmdir()
    assert run_addin("install").exit_code == run_addin("status").exit_code == 0
    assert list_file_names(appdata) == ["akaike-lambda.xlsx"]


def test_build_installs_nothing(appdata, tmp_path):
    assert run_addin("build", "-o", tmp_path / "for Zoë").exit_code == 0
    assert list_file_names(tmp_path / "for Zoë") == [
        "akaike-lambda.xlsx",
        "akaike-self-check.xlsx",
        "akaike.oxt",
        "akaike.xlam",
    ]
    assert not list_file_names(appdata)


def assert_failure(result, *phrases):
    assert result.exit_code == 1
    assert [phrase for phrase in phrases if phrase not in result.stderr] == []


def test_status_reports_missing_addin():
    assert_failure(
        run_addin("status"), "Excel for Windows: the add-in is not installed", "akaike addin install --host excel"
    )


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"akaike": "0.0.1"}, "built for akaike 0.0.1"),
        ({"xlwings": "0.1.0"}, "built for xlwings 0.1.0"),
        ({"functions": 0}, "the functions have changed"),
        ({"interpreter": "moved/python.exe"}, "moved/python.exe: the Python that the add-in uses is no longer there"),
    ],
)
def test_status_detects_stale_build(xlam, change, cause):
    xlam.parent.mkdir()
    xlam.write_bytes(build_xlam(replace(BuildInfo.from_environment(), **change)))
    assert_failure(run_addin("status"), cause, "Run akaike addin install")
    assert run_addin("install").exit_code == 0


def test_status_detects_uninstalled_package(environment):
    run_addin("install")
    next(environment.rglob("twin.pth")).unlink()
    assert_failure(run_addin("status"), sys.executable, "No module named 'akaike'", "Install akaike again")


@pytest.mark.parametrize("module_name", ["python_calamine", "xlrd", "openpyxl"])
def test_status_detects_broken_reader(environment, xlam, module_name):
    xlam.parent.mkdir()
    xlam.write_bytes(build_xlam(BuildInfo.from_environment()))
    next(environment.rglob("twin.pth")).with_name(f"{module_name}.py").write_text(
        "raise ImportError('DLL load failed')"
    )
    assert_failure(run_addin("status"), "DLL load failed", "Install akaike again")


def test_install_and_status_detect_store_python_redirection(appdata, xlam):
    # The link imitates the redirection, which likewise shows only in the resolved path.
    private_directory = appdata / "Local/Packages/PythonSoftwareFoundation.Python.3.15_qbz5n2kfra8p0/LocalCache/Roaming"
    private_directory.mkdir(parents=True)
    xlam.parent.symlink_to(private_directory)
    for command in ("install", "status"):
        assert_failure(run_addin(command), "Microsoft Store", str(private_directory), "--managed-python")


def test_install_accepts_relocated_startup_directory(tmp_path, xlam):
    xlam.parent.symlink_to(tmp_path)
    assert run_addin("install").exit_code == 0


def test_missing_dll_error_lists_directories(environment):
    dll = next(environment.glob("xlwings64*"))
    dll.unlink()
    assert_failure(run_addin("install"), dll.name, str(environment), "uv tool install")


def test_unencodable_interpreter_path_is_reported(monkeypatch):
    monkeypatch.setattr(locale, "getencoding", lambda: "cp1251")
    assert_failure(run_addin("install"), sys.executable, "letters from outside", r"C:\akaike")


@pytest.mark.parametrize(("host", "name"), [("excel", "akaike.xlam"), ("lambda", "akaike-lambda.xlsx")])
def test_status_detects_corrupt_file(appdata, host, name):
    run_addin("install", "--host", host)
    next(appdata.rglob(name)).write_text("not a workbook")
    assert_failure(run_addin("status"), "damaged", "Run akaike addin install")


def test_failed_host_does_not_block_others(appdata, xlam):
    xlam.parent.touch()
    result = run_addin("install", "--host", "excel", "--host", "libreoffice", "--host", "lambda")
    assert_failure(result, f"{xlam}: the file cannot be written", "Close Excel", "unopkg program was not found")
    assert "akaike-lambda.xlsx" in list_file_names(appdata)


def test_missing_python_loader_rolls_back_install(monkeypatch, tmp_path):
    # What unopkg 7.4 says on Debian 12 without python3-uno.
    error_output = b"ERROR: Exception occurred: The service com.sun.star.loader.Python cannot be instantiated"
    actions = []

    def fake_unopkg(command, **_):
        actions.append(command[1])
        return subprocess.CompletedProcess(command, int(command[1] == "add"), b"", error_output)

    monkeypatch.setattr(libreoffice, "find_unopkg", lambda: "unopkg")
    monkeypatch.setattr(subprocess, "run", fake_unopkg)
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    assert_failure(run_addin("install", "--host", "libreoffice"), "Python support is missing", "python3-uno")
    assert actions[:2] == ["add", "remove"]


def test_excel_install_off_windows_suggests_lambda(monkeypatch):
    monkeypatch.delenv("APPDATA")
    assert_failure(run_addin("install", "--host", "excel"), "not Windows", "--host lambda")


def list_imported_modules(code):
    script = f"import json, sys\n{code}\nprint(json.dumps(list(sys.modules)))"
    return set(json.loads(subprocess.check_output([sys.executable, "-c", script]).splitlines()[-1]))


def test_help_does_not_import_numpy():
    assert "numpy" not in list_imported_modules(
        "from akaike.cli import main; main(['addin', '--help'], standalone_mode=False)"
    )


def test_first_excel_request_imports_no_heavy_module():
    code = """
from akaike.hosts.excel.server import import_xlwings
import_xlwings()
from akaike.udfs import AIC
assert AIC([[-50.0]], [[2.0]]) == 104
"""
    assert not list_imported_modules(code) & {"scipy", "openpyxl", "pandas", "matplotlib", "PIL"}


def test_first_calc_request_imports_no_heavy_module():
    code = "from akaike.hosts.libreoffice.server import handle_request as h; assert h('AIC', (-50.0, 2.0)) == ((104,),)"
    assert not list_imported_modules(code) & {"scipy", "openpyxl", "xlwings"}
