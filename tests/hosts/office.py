"""An isolated LibreOffice: its profile, shared extensions and settings are all in one directory."""

import json
import os
import shutil
import subprocess
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from akaike.hosts.libreoffice.install import find_unopkg
from akaike.hosts.libreoffice.office_python import build_office_environment


def is_available() -> bool:
    return bool(shutil.which("soffice") and find_unopkg())


class Office:
    def __init__(self, directory: Path) -> None:
        self.directory = directory
        (directory / "shared").mkdir(parents=True)
        self._private = {
            "UserInstallation": (directory / "profile").as_uri(),
            "UNO_SHARED_PACKAGES_CACHE": (directory / "shared").as_uri(),
            "XDG_CONFIG_HOME": str(directory / "config"),
        }
        self.environment = build_office_environment() | self._private
        self.soffice = ["soffice", f"-env:UserInstallation={self._private['UserInstallation']}", "--norestore"]

    def build_active_environment(self, python: str) -> dict[str, str]:
        return self.environment | {"PATH": os.pathsep.join([str(Path(python).parent), *os.get_exec_path()])}

    def run_akaike(self, *arguments: str, python: str) -> subprocess.CompletedProcess[str]:
        """Runs the command as from a terminal with the virtual environment active."""
        command = [python, "-c", "from akaike.cli import main; main()", *arguments]
        return subprocess.run(command, env=self.build_active_environment(python), capture_output=True, encoding="utf-8")

    def convert_workbook(self, workbook: Path, suffix: str, environment: dict[str, str] | None = None) -> Path:
        directory = workbook.parent / "converted"
        command = [*self.soffice, "--headless", "--convert-to", suffix, "--outdir", str(directory), str(workbook)]
        subprocess.run(command, env=environment or self.environment, check=True, capture_output=True, timeout=900)
        return directory / f"{workbook.stem}.{suffix.partition(':')[0]}"

    @contextmanager
    def start_calc(self, *, visible: bool = False) -> Iterator[Calc]:
        pipe = uuid.uuid4().hex
        command = [*self.soffice, "--nologo" if visible else "--headless", f"--accept=pipe,name={pipe};urp;"]
        driver = ["python3", str(Path(__file__).with_name("office_driver.py")), pipe]
        with (
            subprocess.Popen(command, env=self.environment, stderr=subprocess.DEVNULL) as office,
            subprocess.Popen(driver, env=self.environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process,
        ):
            try:
                yield Calc(process, office.pid)
            finally:
                process.communicate(timeout=60)
                office.wait(timeout=60)


class Calc:
    """Each method is the one of that name in office_driver.Driver."""

    def __init__(self, driver: subprocess.Popen, pid: int) -> None:
        self._driver, self.pid = driver, pid

    def __getattr__(self, method: str):
        def call_driver(*arguments):
            self._driver.stdin.write(json.dumps([method, arguments]).encode() + b"\n")
            self._driver.stdin.flush()
            failure, result = json.loads(self._driver.stdout.readline())
            assert not failure, failure
            return result

        return call_driver
