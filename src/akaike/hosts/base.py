"""The interface that each spreadsheet host implements for `akaike addin`."""

from abc import ABC, abstractmethod
from pathlib import Path

import click

from akaike.errors import AkaikeError
from akaike.files.atomic_write import write_file_atomically
from akaike.hosts.build_info import REINSTALL, BuildInfo


class Host(ABC):
    title: str
    file_name: str
    runs_python = True
    is_built_by_default = True

    @property
    @abstractmethod
    def next_step(self) -> str:
        """What the user does after installing."""

    @abstractmethod
    def is_available(self) -> bool:
        """Whether the spreadsheet program is on this computer."""

    @abstractmethod
    def build_addin(self) -> bytes: ...

    @abstractmethod
    def install_addin(self) -> str:
        """Replace any installed copy, and return a description of the location."""

    @abstractmethod
    def uninstall_addin(self) -> None: ...

    @abstractmethod
    def is_installed(self) -> bool: ...

    @abstractmethod
    def verify_install(self) -> str:
        """Return a description of the installed add-in. Raise AkaikeError if it cannot run."""

    def verify_running(self) -> None:  # noqa: B027  (most hosts have no server)
        """Raise AkaikeError if something that the user starts after installing is not ready."""


class FileHost(Host):
    """A host whose add-in is a single file in a directory."""

    @abstractmethod
    def get_directory(self) -> Path: ...

    @property
    def path(self) -> Path:
        return self.get_directory() / self.file_name

    def install_addin(self) -> str:
        write_file(self.path, self.build_addin())
        return f"at {self.path}"

    def uninstall_addin(self) -> None:
        remove_file(self.path)

    def is_installed(self) -> bool:
        return self.path.is_file()


def verify_build_info(text: str, *, needs_xlwings: bool = False) -> BuildInfo:
    """Return the build information in an add-in's `text`. Raise if its interpreter no longer matches it."""
    recorded = BuildInfo.from_text(text)
    if recorded is None:
        raise AkaikeError("the add-in is damaged, or comes from another version of akaike", REINSTALL)
    current = recorded.probe_interpreter()
    if recorded.akaike != current.akaike:
        cause = f"the add-in was built for akaike {recorded.akaike}, but its Python now has {current.akaike}"
    elif recorded.functions != current.functions:
        cause = "the functions have changed since the add-in was built"
    elif needs_xlwings and recorded.xlwings != current.xlwings:
        cause = f"the add-in was built for xlwings {recorded.xlwings}, but its Python now has {current.xlwings}"
    else:
        return recorded
    raise AkaikeError(cause, REINSTALL)


def get_app_directory() -> Path:
    """Return the directory of the installed workbooks."""
    return Path(click.get_app_dir("akaike"))


def write_file(path: Path, content: bytes) -> None:
    try:
        write_file_atomically(path, content)
    except AkaikeError as error:
        error.remedy = "Close Excel and LibreOffice, check that you may write to the directory, and try again"
        raise
    check_redirection(path)


def check_redirection(path: Path) -> None:
    """Reject a file that Windows has redirected to the private storage of a packaged Python (bpo-45337)."""
    real_path = path.resolve()
    if {"Packages", "LocalCache"} <= set(real_path.parts) - set(path.absolute().parts):
        raise AkaikeError(
            f"the Microsoft Store's Python redirected this file to {real_path}, where spreadsheets cannot see it",
            "Run akaike addin uninstall. Then reinstall akaike with uv tool install --managed-python, "
            "and run akaike addin install",
        ).add_location(str(path))


def remove_file(path: Path) -> None:
    try:
        path.unlink(missing_ok=True)
    except OSError as error:
        cause = f"this cannot be removed ({error.strerror})"
        raise AkaikeError(cause, "Close Excel and LibreOffice, and try again").add_location(str(path)) from None
