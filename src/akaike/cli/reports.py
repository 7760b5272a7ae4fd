"""The commands that read every table in a file."""

import sys
from pathlib import Path
from typing import Any

import click

from akaike.cli.claims import add_claims_options
from akaike.cli.groups import main
from akaike.cli.hints import build_hint_formatter
from akaike.cli.options import FILE_ARGUMENT, add_output_options, add_printing_options, add_score_table_options
from akaike.cli.output import format_index_path, get_current_job, output_report, read_input
from akaike.errors import AkaikeError
from akaike.formatting import format_count
lazy from akaike.batch.destination import OutputDestination
lazy from akaike.batch.inputs import find_inputs
lazy from akaike.batch.reader import read_file
lazy from akaike.batch.runner import run_batch
lazy from akaike.batch.samples import copy_samples
lazy from akaike.files.atomic_write import resolve_real_path
lazy from akaike.parsing.options import ReadOptions
lazy from akaike.report.index import IndexEntry

_MAX_PRINTED_FINDINGS = 10


@main.command("report")
@click.argument("paths", nargs=-1, required=True, type=click.Path(path_type=Path, readable=False), metavar="PATH...")
@add_output_options(default_directory="reports")
@add_claims_options(None)
@add_score_table_options
def write_reports(paths: tuple[Path, ...], options: ReadOptions, **settings: Any) -> None:
    """Write reports for workbooks, CSV files or directories of them.

    Tables of fitted models are ranked, and sheets of claims are fitted first. Each input gets NAME.report.xlsx
    and NAME.report.html, and index.html lists every report in the output directory.
    """
    inputs = find_inputs(paths)
    if not inputs:
        raise AkaikeError(
            "there are no workbooks or CSV files here", "Name a file, or a directory that contains some"
        ).add_location(*map(str, paths))
    input_paths = frozenset(resolve_real_path(input_file.path) for input_file in inputs)
    destination = OutputDestination(format_hint=build_hint_formatter(), input_paths=input_paths, **settings)
    entries = []
    try:
        for entry in run_batch(inputs, options, destination, get_current_job()):
            entries.append(entry)
            if len(inputs) > 1:
                status = f": skipped, {entry.skipped}" if entry.skipped else ""
                click.echo(f"[{len(entries)}/{len(inputs)}] {entry.name}{status}", err=True)
            _print_entry(entry)
    finally:  # An interrupted batch has changed the directory too.
        index_path = destination.write_index(entries)
    report_count = sum(bool(entry.files) for entry in entries)
    failure_count = sum(bool(entry.errors or entry.write_errors) for entry in entries)
    summary = f"Reports for {report_count:,} of {format_count(len(entries), 'file')}"
    summary += f"; {failure_count:,} had errors" if failure_count else ""
    click.echo(f"\n{summary}. Open {format_index_path(index_path)}")
    if failure_count or not report_count:
        sys.exit(1)


def _print_entry(entry: IndexEntry) -> None:
    for finding in entry.findings[:_MAX_PRINTED_FINDINGS]:
        click.echo(f"{finding.title}: {finding.text}")
    if len(entry.findings) > _MAX_PRINTED_FINDINGS:
        click.echo(f"The report has {len(entry.findings) - _MAX_PRINTED_FINDINGS:,} more comparisons.")
    for message in (*entry.notices, *(f"Error: {error}" for error in (*entry.errors, *entry.write_errors))):
        click.echo(message, err=True)


@main.command("compare")
@FILE_ARGUMENT
@add_score_table_options
@add_printing_options
@add_output_options(default_directory=None)
def compare_tables(file: Path, options: ReadOptions, **settings: Any) -> None:
    """Print the ranked table and its caveats.

    FILE is a workbook, a CSV file or pasted console output. With -, it is read from standard input.
    """
    output_report(read_file(read_input(file), options), file, **settings)


@main.command("samples")
@click.argument("directory", type=click.Path(file_okay=False, path_type=Path), metavar="DIR")
def write_samples(directory: Path) -> None:
    """Copy the sample workbooks to a directory."""
    for path, is_unmodified in copy_samples(directory).items():
        click.echo(path if is_unmodified else f"{path} exists and differs from the sample, so it was not replaced.")
