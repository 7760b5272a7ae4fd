"""Installs the add-in in XLSTART, the directory whose files Excel opens as it starts."""

import locale
import os
import sys
from contextlib import suppress
from pathlib import Path
from zipfile import BadZipFile

from pyopenvba import ExcelFile
from pyopenvba.exceptions import PyOpenVBAError

from akaike.errors import AkaikeError
from akaike.hosts.base import FileHost, check_redirection, verify_build_info
from akaike.hosts.build_info import BuildInfo
from akaike.hosts.excel.xlam import SERVER_MODULE, build_xlam

if sys.platform == "win32":
    import winreg


class ExcelHost(FileHost):
    title = "Excel for Windows"
    file_name = "akaike.xlam"
    next_step = "Restart Excel. It will have an Akaike tab."

    def is_available(self) -> bool:
        """Excel creates the directory only when it first needs it, but its installer registers the COM class."""
        return "APPDATA" in os.environ and (self.get_directory().parent.is_dir() or _is_excel_registered())

    def is_installed(self) -> bool:
        return "APPDATA" in os.environ and super().is_installed()

    def get_directory(self) -> Path:
        if "APPDATA" not in os.environ:
            raise AkaikeError(
                "this is not Windows, or APPDATA is not set",
                "For Excel on a Mac or the web, run akaike addin install with --host officejs or --host lambda",
            )
        return Path(os.environ["APPDATA"], "Microsoft", "Excel", "XLSTART")

    def build_addin(self) -> bytes:
        return build_xlam(BuildInfo.from_environment())

    def verify_install(self) -> str:
        check_redirection(self.path)
        try:
            with ExcelFile(self.path) as book:
                source = book.get_module(SERVER_MODULE)
        except OSError, KeyError, BadZipFile, PyOpenVBAError:
            source = ""
        build_info = verify_build_info(source, needs_xlwings=True)
        _check_code_page(build_info.interpreter)
        _check_dlls(build_info)
        return f"akaike {build_info.akaike} and xlwings {build_info.xlwings}, run by {build_info.interpreter}"


def _is_excel_registered() -> bool:
    if sys.platform == "win32":
        with suppress(OSError), winreg.OpenKey(winreg.HKEY_CLASSES_ROOT, "Excel.Application"):
            return True
    return False


def _check_code_page(interpreter: str) -> None:
    """The DLL is loaded, and starts Python, through the ANSI calls of Windows."""
    try:
        interpreter.encode(locale.getencoding())
    except UnicodeEncodeError:
        raise AkaikeError(
            "xlwings cannot start a Python whose path has letters from outside this computer's language",
            r"Install akaike in a directory such as C:\akaike, then run akaike addin install",
        ).add_location(interpreter) from None


def _check_dlls(build_info: BuildInfo) -> None:
    """Both, since it is Excel's bitness that decides. The VBA looks beside the interpreter and one directory up."""
    directories = Path(build_info.interpreter).parents[:2]
    for name in (f"xlwings{bits}-{build_info.xlwings}.dll" for bits in (64, 32)):
        if not any((directory / name).is_file() for directory in directories):
            raise AkaikeError(
                f"the add-in cannot run, because {name} is in neither {' nor '.join(map(str, directories))}",
                "It comes with xlwings for Windows, but pip's --user puts it elsewhere. "
                "Install akaike again with uv tool install, then run akaike addin install",
            )
