"""Installs, checks and removes the add-ins, with the self-check workbook that they share."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from akaike.errors import AkaikeError
from akaike.hosts import self_check
from akaike.hosts.base import Host, get_app_directory, remove_file, write_file
from akaike.hosts.build_info import REINSTALL
from akaike.hosts.excel.install import ExcelHost
from akaike.hosts.lambdas.install import LambdaHost
from akaike.hosts.libreoffice.install import LibreOfficeHost
from akaike.hosts.officejs.install import OfficeJsHost

HOSTS: dict[str, Host] = {
    "excel": ExcelHost(),
    "libreoffice": LibreOfficeHost(),
    "lambda": LambdaHost(),
    "officejs": OfficeJsHost(),
}


def select_hosts(names: Sequence[str]) -> list[Host]:
    """All of them, if none is named."""
    return [host for name, host in HOSTS.items() if name in names or not names]


def find_available_hosts() -> list[Host]:
    """If no spreadsheet program is detected, assume desktop Excel on Windows and Excel on the web elsewhere."""
    default_host = HOSTS["excel" if sys.platform == "win32" else "lambda"]
    return [host for host in HOSTS.values() if host.is_available() or host.is_installed()] or [default_host]


def find_active_hosts() -> list[Host]:
    return [host for host in HOSTS.values() if host.is_installed()] or find_available_hosts()


def build_addins(hosts: Sequence[Host], output_directory: Path) -> Iterator[Path]:
    builders = {host.file_name: host.build_addin for host in hosts}
    if any(host.runs_python for host in hosts):
        builders[self_check.FILE_NAME] = self_check.build_self_check
    for name, builder in builders.items():
        write_file(output_directory / name, builder())
        yield output_directory / name


def install_addin(host: Host) -> str:
    lines = [f"installed {host.install_addin()}", host.next_step]
    if host.runs_python:
        write_file(get_app_directory() / self_check.FILE_NAME, self_check.build_self_check())
        lines.append(f"To confirm that it works, open {get_app_directory() / self_check.FILE_NAME}")
    host.verify_install()
    return "\n  ".join(lines)


def uninstall_addin(host: Host) -> str:
    was_installed = host.is_installed()
    if was_installed:
        host.uninstall_addin()
    workbook = get_app_directory() / self_check.FILE_NAME
    if workbook.exists() and not any(
        other_host.runs_python and other_host.is_installed() for other_host in HOSTS.values()
    ):
        remove_file(workbook)
    with suppress(OSError):  # it is missing, or holds something else
        get_app_directory().rmdir()
    return "removed." if was_installed else "was not installed."


def get_status(host: Host) -> str:
    if not host.is_installed():
        name = next(name for name, other_host in HOSTS.items() if other_host is host)
        raise AkaikeError("the add-in is not installed", f"{REINSTALL} --host {name}")
    description = host.verify_install()
    host.verify_running()
    return f"OK: {description}"
