"""The command that serves the Office.js add-in and the report page."""

from contextlib import suppress

import click

from akaike.cli.groups import main
lazy from akaike.hosts.officejs.server import run_server
lazy from akaike.hosts.officejs.settings import ServerSettings


@main.command("serve")
@click.option("--port", type=click.IntRange(0, 65535), help="Default: the add-in's port, or any free one.")
@click.option("--open", "opens_browser", is_flag=True, help="Open the page in the default browser.")
def serve_page(port: int | None, opens_browser: bool) -> None:
    """Serve the report page, and the Office.js add-in if it is installed.

    Only this computer can connect. Stop it with Ctrl+C."""

    def announce_address(settings: ServerSettings) -> None:
        click.echo(f"Serving at {settings.base_url}\nStop with Ctrl+C.")
        if opens_browser:
            click.launch(settings.base_url)

    with suppress(KeyboardInterrupt):
        run_server(port, announce_address)
