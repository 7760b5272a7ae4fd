import os
import shutil
import subprocess

import pytest
from click.testing import CliRunner

from akaike.cli import main


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI installs every program that the tests need, so a skip there is a failure."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
    return report


@pytest.fixture
def akaike_command(tmp_path, monkeypatch):
    """Runs the command in an empty directory. A traceback fails the test."""
    monkeypatch.chdir(tmp_path)

    def run_command(*arguments, stdin=None):
        return CliRunner().invoke(main, list(map(str, arguments)), input=stdin, catch_exceptions=False)

    return run_command


@pytest.fixture(scope="session")
def convert_in_calc(tmp_path_factory):
    """Opens workbooks in LibreOffice, which calculates them, and saves each in another format."""
    soffice = shutil.which("soffice")
    if not soffice:
        pytest.skip("LibreOffice is not installed")
    profile = tmp_path_factory.mktemp("calc-profile").as_uri()

    def convert_workbooks(paths, suffix):
        output_directory = tmp_path_factory.mktemp("converted")
        command = [soffice, f"-env:UserInstallation={profile}", "--headless", "--convert-to", suffix]
        subprocess.run([*command, "--outdir", output_directory, *paths], check=True, capture_output=True, timeout=180)
        return [output_directory / f"{path.stem}.{suffix}" for path in paths]

    return convert_workbooks
