"""The commands that install the worksheet functions in a spreadsheet application."""

import sys
from collections.abc import Callable
from pathlib import Path

import click

from akaike.cli.groups import addin_group
from akaike.cli.hints import build_hint_formatter
from akaike.errors import AkaikeError
lazy from akaike.hosts import installer
lazy from akaike.hosts.base import Host

_HOST_OPTION = click.option(
    "--host",
    "host_names",
    multiple=True,
    type=click.Choice(["excel", "libreoffice", "lambda", "officejs"], case_sensitive=False),
    help="Excel for Windows, LibreOffice Calc, the LAMBDA workbook, or the Office.js add-in (Mac, web). Repeatable.",
)


@addin_group.command("install")
@_HOST_OPTION
def install_addins(host_names: tuple[str, ...]) -> None:
    """Install in each spreadsheet application on this computer.

    Safe to repeat. Run it again after upgrading akaike.
    """
    hosts = installer.select_hosts(host_names) if host_names else installer.find_available_hosts()
    _run_for_each_host(hosts, installer.install_addin)


@addin_group.command("uninstall")
@_HOST_OPTION
def uninstall_addins(host_names: tuple[str, ...]) -> None:
    """Remove everything that install created."""
    _run_for_each_host(installer.select_hosts(host_names), installer.uninstall_addin)


@addin_group.command("status")
@_HOST_OPTION
def print_status(host_names: tuple[str, ...]) -> None:
    """Check the installation, and explain how to repair it."""
    hosts = installer.select_hosts(host_names) if host_names else installer.find_active_hosts()
    _run_for_each_host(hosts, installer.get_status)


@addin_group.command("build")
@_HOST_OPTION
@click.option(
    "-o", "--output", "directory", required=True, type=click.Path(file_okay=False, path_type=Path), metavar="DIR",
    help="The directory to write to.",
)  # fmt: skip
def build_addins(host_names: tuple[str, ...], directory: Path) -> None:
    """Write the add-ins and the self-check workbook without installing them."""
    hosts = [host for host in installer.select_hosts(host_names) if host_names or host.is_built_by_default]
    for path in installer.build_addins(hosts, directory):
        click.echo(path)


def _run_for_each_host(hosts: list[Host], action: Callable[[Host], str]) -> None:
    """An error in one host does not stop the others."""
    has_failed = False
    for host in hosts:
        try:
            click.echo(f"{host.title}: {action(host)}")
        except AkaikeError as error:
            click.echo(f"Error: {error.add_location(host.title).format_message(build_hint_formatter())}", err=True)
            has_failed = True
    if has_failed:
        sys.exit(1)
