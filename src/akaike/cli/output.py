"""Input and output for the commands that process a single file."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from akaike.cli.hints import build_hint_formatter
lazy from akaike.batch.destination import Job, OutputDestination, ReportSource
lazy from akaike.files.atomic_write import resolve_real_path
lazy from akaike.files.loader import MAX_FILE_BYTES
lazy from akaike.report.model import Report
lazy from akaike.report.renderers.json_records import render_json
lazy from akaike.report.renderers.terminal import render_terminal


def read_input(file: Path) -> bytes | Path:
    """Return `file`, or the content of standard input if it is "-"."""
    if str(file) != "-":
        return file
    if sys.stdin.isatty():
        click.echo("Paste the table, then press Ctrl-D (on Windows, Ctrl-Z and Enter).", err=True)
    return sys.stdin.buffer.read(MAX_FILE_BYTES + 1)


def output_report(
    report: Report,
    file: Path | None,
    as_json: bool,
    lists_all: bool,
    directory: Path | None,
    other_inputs: Sequence[Path] = (),
    **settings: Any,
) -> None:
    """Save one input's report if `directory` is set, print it, and exit with status 1 on any error."""
    format_hint = build_hint_formatter()
    errors = [str(error.resolve_hints(format_hint)) for error in report.errors]
    messages = []
    if directory is not None:  # Saved first, so that a failure of standard output does not lose the files.
        location = resolve_real_path(file) if file and str(file) != "-" else None
        input_paths = {*map(resolve_real_path, other_inputs), *filter(None, [location])}
        destination = OutputDestination(directory, format_hint, input_paths=input_paths, **settings)
        source = ReportSource(Path(report.file).stem, location, get_current_job())
        entry, index_path = destination.publish_report(report, source)
        messages = [*(f"Wrote {directory / name}" for name in entry.files), *entry.notices]
        messages += [f"Wrote {format_index_path(index_path)}"] if index_path else []
        errors += entry.write_errors
    if as_json:
        click.echo(render_json(report, include_data=settings["include_data"]), nl=False)
    elif not report.is_empty:
        click.echo(render_terminal(report, lists_all=lists_all, hint="--all lists them."))
    for message in (*messages, *(f"Error: {error}" for error in errors)):
        click.echo(message, err=True)
    if errors:
        sys.exit(1)


def format_index_path(path: Path) -> str:
    if path.name == "index.html":
        return str(path)
    return f"{path} (index.html was modified or is not akaike's; --overwrite replaces it)"


def get_current_job() -> Job:
    """Return the running command's name, and the options that choose which data it analyses."""
    context = click.get_current_context()
    options = context.params
    curve_columns = ", ".join(filter(None, (*options.get("y", ()), options.get("x"), options.get("group"))))
    return (
        context.command.name,
        options.get("sheet"),
        options.get("response") or curve_columns or dict(options.get("columns", ())).get("value"),
        *(options["layers"] if context.command.name == "price" else ()),
    )
