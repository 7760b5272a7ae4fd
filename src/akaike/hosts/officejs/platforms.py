"""What the add-in registers with each operating system: certificate trust, the manifest and a login item."""

import os
import plistlib
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import override

from akaike.errors import AkaikeError
from akaike.hosts.base import remove_file, write_file
from akaike.hosts.build_info import SAFE_FLAGS

ADDIN_ID = "6f0c1b52-8d3e-4a79-9c41-2b7e5a90d3f6"
_TIMEOUT_SECONDS = 300  # the system may be waiting for a password


def _run_command(*arguments: str | Path, must_succeed: bool = True) -> bool:
    command = list(map(str, arguments))
    try:
        process = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=_TIMEOUT_SECONDS)
        output = process.stderr or process.stdout or f"exit status {process.returncode}"
        failure = " ".join(output.split()) if process.returncode else None
    except (OSError, subprocess.TimeoutExpired) as error:
        failure = str(error)
    if failure is not None and must_succeed:
        raise AkaikeError(f"{' '.join(command[:2])} failed ({failure})", "Try again, and accept the system's prompt")
    return failure is None


class Platform:
    """A system with no desktop Excel, where the user uploads the manifest and trusts the certificate in a browser."""

    trust_store: str | None = None
    next_step = "Run akaike serve. In Excel on the web, choose Add-ins, More Add-ins, My Add-ins, Upload My Add-in."

    def trust_certificate(self, path: Path) -> None:
        """Add the certificate to `trust_store`."""

    def is_trusted(self, thumbprint: str) -> bool:
        return False

    def distrust_certificate(self, thumbprint: str) -> None:
        """Remove the certificate from `trust_store`."""

    def register_addin(self, manifest_path: Path) -> None:
        """Sideload the manifest, replacing any earlier one."""

    def is_registered(self) -> bool:
        return True

    def unregister_addin(self) -> None:
        """Undo `register_addin`."""


class MacPlatform(Platform):
    trust_store = "your login keychain"
    next_step = "Restart Excel, then choose Home, Add-ins, Akaike. The server now starts when you log in."
    _LABEL = "org.akaike.serve"

    def __init__(self) -> None:
        library = Path.home() / "Library"
        self._keychain = library / "Keychains/login.keychain-db"
        self._manifest = library / "Containers/com.microsoft.Excel/Data/Documents/wef/akaike-manifest.xml"
        self._agent = library / f"LaunchAgents/{self._LABEL}.plist"
        self._domain = f"gui/{os.getuid()}"
        self._service = f"{self._domain}/{self._LABEL}"

    @override
    def trust_certificate(self, path: Path) -> None:
        _run_command("security", "add-trusted-cert", "-r", "trustRoot", "-p", "ssl", "-k", self._keychain, path)

    @override
    def is_trusted(self, thumbprint: str) -> bool:
        command = ["security", "find-certificate", "-a", "-Z", "-c", "akaike on localhost", str(self._keychain)]
        return thumbprint in subprocess.run(command, capture_output=True, text=True, errors="replace").stdout

    @override
    def distrust_certificate(self, thumbprint: str) -> None:
        _run_command("security", "delete-certificate", "-t", "-Z", thumbprint, self._keychain)

    @override
    def register_addin(self, manifest_path: Path) -> None:
        if self._manifest.parents[1].is_dir():  # Excel creates its container; without it, only the web is left
            write_file(self._manifest, manifest_path.read_bytes())
        command = [sys.executable, *SAFE_FLAGS, "-c", "from akaike.cli import main; main(['serve'])"]
        agent = {"Label": self._LABEL, "ProgramArguments": command, "RunAtLoad": True, "KeepAlive": {"Crashed": True}}
        # Restarting a loaded agent avoids a race: bootout returns before launchd has removed the service.
        is_unchanged = self._agent.is_file() and self._agent.read_bytes() == plistlib.dumps(agent)
        if is_unchanged and _run_command("launchctl", "kickstart", "-k", self._service, must_succeed=False):
            return
        _run_command("launchctl", "bootout", self._service, must_succeed=False)
        write_file(self._agent, plistlib.dumps(agent))
        _run_command("launchctl", "bootstrap", self._domain, self._agent)

    @override
    def is_registered(self) -> bool:
        return self._agent.is_file() and (self._manifest.is_file() or not self._manifest.parents[1].is_dir())

    @override
    def unregister_addin(self) -> None:
        _run_command("launchctl", "bootout", self._service, must_succeed=False)
        remove_file(self._agent)
        remove_file(self._manifest)
        with suppress(OSError):  # it is missing, or holds other add-ins
            self._manifest.parent.rmdir()


class WindowsPlatform(Platform):
    trust_store = "your account's trusted certificates"
    next_step = "Run akaike serve and leave it running. Restart Excel, then choose Home, Add-ins, Akaike."
    _VALUE = (r"HKCU\SOFTWARE\Microsoft\Office\16.0\Wef\Developer", "/v", ADDIN_ID)

    @override
    def trust_certificate(self, path: Path) -> None:
        _run_command("certutil", "-user", "-addstore", "Root", path)

    @override
    def is_trusted(self, thumbprint: str) -> bool:
        return _run_command("certutil", "-user", "-store", "Root", thumbprint, must_succeed=False)

    @override
    def distrust_certificate(self, thumbprint: str) -> None:
        _run_command("certutil", "-user", "-delstore", "Root", thumbprint)

    @override
    def register_addin(self, manifest_path: Path) -> None:
        # Resolved, because Microsoft Store Python redirects new files under %APPDATA%.
        _run_command("reg", "add", *self._VALUE, "/t", "REG_SZ", "/d", manifest_path.resolve(), "/f")

    @override
    def is_registered(self) -> bool:
        return _run_command("reg", "query", *self._VALUE, must_succeed=False)

    @override
    def unregister_addin(self) -> None:
        if self.is_registered():
            _run_command("reg", "delete", *self._VALUE, "/f")


def get_platform() -> Platform:
    return {"darwin": MacPlatform, "win32": WindowsPlatform}.get(sys.platform, Platform)()
