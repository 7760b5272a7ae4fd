"""A Wine prefix with Windows Python, the Windows wheels of every dependency, and this source tree.

The prefix (1.1 GB) is cached in the user's cache directory. Nothing here touches the user's own Wine prefix.
"""

import os
import shutil
import subprocess
import sys
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory
lazy import fcntl

from hosts.windows.downgrade import downgrade_syntax

REQUIRED_PROGRAMS = ("wine", "wineserver", "micromamba", "uv", "as", "objcopy", "ld")
PYTHON_VERSION = "3.14"  # The latest that conda-forge builds for Windows.
USER_NAME = "Zoë Brontë"
ENVIRONMENT = PureWindowsPath("C:/users", USER_NAME, "akaike env")
PYTHON = ENVIRONMENT / "Scripts/python.exe"
_ROOT = Path(__file__).parents[3]
_PROJECT = tomllib.loads((_ROOT / "pyproject.toml").read_text(encoding="utf-8"))
_TIMEOUT_SECONDS = 300


@dataclass(frozen=True)
class WinePrefix:
    directory: Path

    @property
    def variables(self) -> dict[str, str]:
        return os.environ | {
            "WINEPREFIX": str(self.directory),
            "WINEDEBUG": "-all",
            # numpy needs complex functions that only the ucrtbase beside conda-forge's Python has.
            "WINEDLLOVERRIDES": "mscoree,mshtml=;winemenubuilder.exe=d;ucrtbase=n,b",
            "LC_ALL": "C.UTF-8",
            "USER": USER_NAME,
            "PYTHONUTF8": "1",  # The default from Python 3.15.
        }

    def to_local_path(self, path: str | PureWindowsPath) -> Path:
        windows_path = PureWindowsPath(path)
        return Path({"C:": self.directory / "drive_c", "Z:": "/"}[windows_path.drive.upper()], *windows_path.parts[1:])

    def start_program(self, *command: object, **settings) -> subprocess.Popen:
        """Windows Python fails to start if a standard stream is a regular file, so all three are pipes."""
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen(["wine", *map(str, command)], env=self.variables, **streams, **settings)

    def run_program(self, *command: object, stdin: str = "", cwd: Path | None = None) -> subprocess.CompletedProcess:
        return subprocess.run(
            ["wine", *map(str, command)],
            env=self.variables, cwd=cwd, input=stdin, capture_output=True, encoding="utf-8", timeout=_TIMEOUT_SECONDS,
        )  # fmt: skip

    def run_akaike(self, *arguments: object, **settings) -> subprocess.CompletedProcess:
        return self.run_program(PYTHON.with_name("akaike.exe"), *arguments, **settings)

    def run_silently(self, *command: object, check: bool = True) -> None:
        """Wine's services inherit the streams of the command that starts them, so a pipe would never close."""
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        subprocess.run(list(map(str, command)), env=self.variables, check=check, timeout=_TIMEOUT_SECONDS, **streams)

    def stop_server(self) -> None:
        """End the processes of this prefix only."""
        self.run_silently("wineserver", "--kill", check=False)
        self.run_silently("wineserver", "--wait")


def to_windows_path(path: Path) -> str:
    return str(PureWindowsPath("Z:", path.absolute()))


@contextmanager
def open_prefix() -> Iterator[WinePrefix]:
    cache_directory = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "akaike-tests")
    prefix = WinePrefix(cache_directory / f"wine-python{PYTHON_VERSION}")
    cache_directory.mkdir(parents=True, exist_ok=True)
    with (cache_directory / "wine.lock").open("w") as lock_file:
        fcntl.flock(lock_file, fcntl.LOCK_EX)
        try:
            if not prefix.to_local_path(PYTHON).exists():
                _create_prefix(prefix)
            _install_dependencies(prefix)
            _install_package(prefix)
            prefix.stop_server()  # An interrupted session may have left one.
            prefix.run_silently("wineserver", "--persistent")
            prefix.run_silently("wine", "cmd", "/c", "exit")
            _create_launcher(prefix)
            # Wine's desktop process inherits the pipes of the first process that needs it, and keeps them open.
            code = "import ctypes; print(ctypes.windll.user32.GetDesktopWindow(), flush=True); input()"
            with prefix.start_program(PYTHON, "-c", code) as desktop_owner:
                desktop_owner.stdout.readline()
                yield prefix
        finally:
            prefix.stop_server()


def _create_prefix(prefix: WinePrefix) -> None:
    shutil.rmtree(prefix.directory, ignore_errors=True)
    prefix.directory.mkdir()
    prefix.run_silently("wine", "wineboot", "--init")
    prefix.run_silently("wine", "winecfg", "-v", "win10")
    # Without a debugger, a crash exits instead of waiting.
    debugger_key = r"HKLM\Software\Microsoft\Windows NT\CurrentVersion\AeDebug"
    prefix.run_silently("wine", "reg", "add", debugger_key, "/v", "Debugger", "/d", "", "/f")
    prefix.run_silently("wineserver", "--wait")  # COM hangs under the server that created the prefix.
    _create_random_number_dll(prefix.to_local_path("C:/windows/system32/bcryptprimitives.dll"))

    base = prefix.to_local_path("C:/python")
    packages = ["--platform", "win-64", "--channel", "conda-forge", f"python={PYTHON_VERSION}", "pip"]
    subprocess.run(["micromamba", "create", "--quiet", "--yes", "--prefix", base, *packages], check=True)
    (base / "DLLs/_wmi.pyd").unlink()  # It calls a function that Wine lacks.

    # So does `python -m venv`.
    python = prefix.to_local_path(PYTHON)
    python.parent.mkdir(parents=True)
    (python.parents[1] / "pyvenv.cfg").write_text("home = C:\\python\ninclude-system-site-packages = false\n")
    shutil.copy(base / "Lib/venv/scripts/nt/venvlauncher.exe", python)


def _create_random_number_dll(path: Path) -> None:
    """Rust extensions import ProcessPrng, which Wine 8 lacks. Forward it to the equivalent in advapi32."""
    with TemporaryDirectory() as directory:
        definition = "LIBRARY bcryptprimitives.dll\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n"
        Path(directory, "exports.def").write_text(definition)
        for command in (
            ["as", os.devnull, "-o", "empty.o"],
            ["objcopy", "-O", "pe-x86-64", "empty.o", "empty.obj"],
            ["ld", "-m", "i386pep", "--shared", "-e", "0", "-o", path, "exports.def", "empty.obj"],
        ):
            subprocess.run(command, cwd=directory, check=True)


def _install_dependencies(prefix: WinePrefix) -> None:
    environment = prefix.to_local_path(ENVIRONMENT)
    site_packages = environment / "Lib/site-packages"
    platform = ["--python-platform", "windows", "--python-version", PYTHON_VERSION, "--only-binary", ":all:"]
    location = ["--python", sys.executable, "--target", site_packages, "--link-mode", "copy"]
    requirements = ["--constraints", _ROOT / "requirements-dev.lock", *_PROJECT["project"]["dependencies"]]
    subprocess.run(["uv", "pip", "install", "--quiet", "--no-config", *platform, *location, *requirements], check=True)
    for path in site_packages.glob("xlwings*.dll"):  # An installer on Windows puts them at the root.
        path.replace(environment / path.name)


def _install_package(prefix: WinePrefix) -> None:
    """Lay out the files as the wheel does. Unchanged files are not rewritten, so their bytecode stays valid."""
    site_packages = prefix.to_local_path(ENVIRONMENT / "Lib/site-packages")
    contents = {site_packages / "sitecustomize.py": Path(__file__).with_name("startup_hook.py").read_bytes()}
    directories = _PROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["sources"]
    for source_directory, target_directory in directories.items():
        for path in _list_files(_ROOT / source_directory):
            is_package_module = source_directory == "src" and path.suffix == ".py"
            target = site_packages / target_directory / path.relative_to(_ROOT / source_directory)
            contents[target] = downgrade_syntax(path.read_bytes()).encode() if is_package_module else path.read_bytes()
    for path in set(_list_files(site_packages / "akaike")) - contents.keys():
        path.unlink()
    for path, content in contents.items():
        if not path.exists() or path.read_bytes() != content:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)


def _list_files(directory: Path) -> list[Path]:
    return [path for path in directory.rglob("*") if path.is_file() and "__pycache__" not in path.parts]


def _create_launcher(prefix: WinePrefix) -> None:
    """Create akaike.exe with pip's own code, since uv on Linux writes no Windows launcher."""
    if not prefix.to_local_path(PYTHON.with_name("akaike.exe")).exists():
        code = f"""
import sys
sys.path.append("C:/python/Lib/site-packages")
from pip._vendor.distlib.scripts import ScriptMaker
ScriptMaker(None, {str(PYTHON.parent)!a}).make("akaike = {_PROJECT["project"]["scripts"]["akaike"]}")
"""
        result = prefix.run_program(PYTHON, "-", stdin=code)
        assert result.returncode == 0, result.stderr
