"""Installs the extension with LibreOffice's own unopkg."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from akaike.errors import AkaikeError
from akaike.hosts.base import Host, verify_build_info, write_file
from akaike.hosts.build_info import REINSTALL, BuildInfo
from akaike.hosts.libreoffice.office_python import build_office_environment, link_uno, unlink_uno
from akaike.hosts.libreoffice.oxt import IDENTIFIER, build_oxt

_TIMEOUT_SECONDS = 180
_PYTHON_LOADER = "com.sun.star.loader.Python"


class LibreOfficeHost(Host):
    title = "LibreOffice Calc"
    file_name = "akaike.oxt"

    @property
    def next_step(self) -> str:
        if sys.platform == "linux":
            return "Restart LibreOffice. It will crash if started in another project's Python environment."
        return "Restart LibreOffice if it is open."

    def is_available(self) -> bool:
        return find_unopkg() is not None

    def build_addin(self) -> bytes:
        return build_oxt(BuildInfo.from_environment())

    def install_addin(self) -> str:
        with TemporaryDirectory() as directory:
            package = Path(directory, self.file_name)
            write_file(package, self.build_addin())
            try:
                _run_unopkg("add", "--force", str(package))
            except AkaikeError as error:
                if _PYTHON_LOADER not in error.cause:
                    raise
                self.uninstall_addin()  # unopkg leaves the extension half registered
                raise AkaikeError(
                    "its Python support is missing",
                    "Install that (python3-uno on Debian and Ubuntu), then run akaike addin install",
                ) from None
        link_uno()
        return "as an extension for every user" if _is_root() else "as an extension"

    def uninstall_addin(self) -> None:
        _run_unopkg("remove", IDENTIFIER)
        _run_unopkg("list")  # unopkg deletes the files, and its backup of them, only when it next starts
        unlink_uno()

    def is_installed(self) -> bool:
        return self.is_available() and IDENTIFIER in _run_unopkg("list")

    def verify_install(self) -> str:
        listing = _run_unopkg("list", IDENTIFIER)
        if "is registered: yes" not in listing or "is registered: no" in listing:
            raise AkaikeError("the extension is disabled, or only partly registered", REINSTALL)
        build_info = verify_build_info(listing)
        return f"akaike {build_info.akaike}, run by {build_info.interpreter}"


def find_unopkg() -> str | None:
    """On the PATH, beside soffice, or where LibreOffice's installers put it."""
    directories = [
        *os.get_exec_path(),
        *(
            Path(executable).resolve().parent
            for executable in map(shutil.which, ("soffice", "libreoffice"))
            if executable
        ),
        *(
            Path(os.environ[key], "LibreOffice", "program")
            for key in ("PROGRAMFILES", "PROGRAMFILES(X86)")
            if key in os.environ
        ),
        "/Applications/LibreOffice.app/Contents/MacOS",
        *sorted(Path("/opt").glob("libreoffice*/program"), reverse=True),
    ]
    return shutil.which("unopkg", path=os.pathsep.join(map(str, directories)))


def _is_root() -> bool:
    return hasattr(os, "geteuid") and os.geteuid() == 0


def _run_unopkg(action: str, *arguments: str) -> str:
    program = find_unopkg()
    if program is None:
        raise AkaikeError(
            "its unopkg program was not found",
            "Install LibreOffice, or run akaike addin build -o DIR and open DIR/akaike.oxt with it",
        )
    # unopkg refuses to install for root alone.
    command = [program, action, *(["--shared"] if _is_root() else []), *arguments]
    try:
        with TemporaryDirectory(ignore_cleanup_errors=True) as temporary_directory:
            # Or unopkg would leave a working copy of the extension in the user's profile, even as it removes it.
            environment = build_office_environment() | {"TMP_EXTENSIONS": Path(temporary_directory).as_uri()}
            process = subprocess.run(
                command, stdin=subprocess.DEVNULL, capture_output=True, env=environment, timeout=_TIMEOUT_SECONDS
            )
    except (OSError, subprocess.TimeoutExpired) as error:
        reason = str(error)
    else:
        if process.returncode == 0:
            return _decode_output(process.stdout)
        reason = " ".join(_decode_output(process.stderr + process.stdout).split())
    raise AkaikeError(
        f"its unopkg program could not {action} the extension ({reason})",
        "Close LibreOffice and try again",
    )


def _decode_output(output: bytes) -> str:
    # On Windows unopkg writes UTF-16. Only the ASCII in it matters.
    return output.replace(b"\0", b"").decode(errors="replace")
