"""The commands that the add-in's VBA calls through xlwings. Installed add-ins depend on the public names."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import xlwings

from akaike.batch.destination import OutputDestination, ReportSource
from akaike.batch.reader import read_file
from akaike.batch.samples import copy_samples
from akaike.errors import AkaikeError
from akaike.files.atomic_write import write_file_atomically
from akaike.hosts.xlwings_udfs import convert_error_codes, declare_range_argument
from akaike.parsing.grid import Grid, format_column_letters
from akaike.parsing.options import FitOptions, ReadOptions
from akaike.pipeline.reader import read_grids
from akaike.report.model import Report
from akaike.worksheet import CellResult, ErrorValue, call_function
from akaike.worksheet.hints import format_cell_hint
lazy from akaike.hosts.reference import render_reference
lazy from akaike.hosts.self_check import FILE_NAME, build_self_check

CommandResult = list[str]
"""A path for Excel to open and a message for it to show. Either may be empty."""

_DEFAULT_FORMATS = "html,xlsx"
_REPORT_OPTIONS = ReadOptions(fitting=FitOptions())


def fixed_area(name: str, *arguments: Any) -> CellResult:
    """Evaluate a legacy array formula, entered with Ctrl+Shift+Enter."""
    return call_function(name, convert_error_codes(list(arguments)), is_fixed_array=True)


def why(name: str, *arguments: Any) -> str:
    result = call_function(name, convert_error_codes(list(arguments)))
    return result.reason if isinstance(result, ErrorValue) else ""


def report_on_cells(
    default_directory: str,
    workbook_name: str,
    sheet: str,
    first_row: int,
    first_column: int,
    cells: Any,
    full_name: str = "",
    hidden_rows: str = "",
    formats: str = _DEFAULT_FORMATS,
) -> CommandResult:
    """`hidden_rows` lists one-based sheet row numbers, separated by spaces."""
    positioned_cells = (
        (row, column, cell)
        for row, row_cells in enumerate(convert_error_codes(cells), start=int(first_row) - 1)
        for column, cell in enumerate(row_cells, start=int(first_column) - 1)
    )
    hidden_indices = frozenset(int(row) - 1 for row in hidden_rows.split())
    grid = replace(Grid.from_cells(positioned_cells, sheet), hidden_rows=hidden_indices)
    result = read_grids([grid], _REPORT_OPTIONS, workbook_name)
    report = Report(workbook_name, None, result.comparisons, result.errors)
    first_cell = f"{format_column_letters(int(first_column) - 1)}{int(first_row)}"
    stem = f"{Path(workbook_name).stem} {sheet} {first_cell}"
    return _save_report(
        report,
        default_directory,
        ReportSource(stem, _get_location(full_name), ("selection", sheet, first_cell)),
        formats,
    )


def path_for_copy(workbook_name: str) -> str:
    """A workbook that has never been saved has no suffix, and one on the web may have any name."""
    name = re.sub(r'[<>:"/\\|?*]', "_", workbook_name)
    return str(Path(mkdtemp(prefix="akaike-"), name if Path(name).suffix else f"{name}.xlsx"))


def report_on_copy(
    default_directory: str, copy_path: str, full_name: str = "", formats: str = _DEFAULT_FORMATS
) -> CommandResult:
    path = Path(copy_path)
    try:
        report = read_file(path, _REPORT_OPTIONS)
    finally:
        warnings = _delete_copy(path)
    source = ReportSource(path.stem, _get_location(full_name), ("workbook",))
    return _save_report(report, default_directory, source, formats, *warnings)


def _delete_copy(path: Path) -> list[str]:
    """Return a warning if another process, such as a virus scanner, holds the file open."""
    try:
        path.unlink(missing_ok=True)
    except OSError as error:
        return [f"The temporary copy of the workbook could not be deleted ({error.strerror}): {path}"]
    with suppress(OSError):
        path.parent.rmdir()
    return []


def samples(default_directory: str) -> CommandResult:
    return _write_and_open(_get_output_directory(default_directory) / "Samples", copy_samples)


def self_check(default_directory: str) -> CommandResult:
    return _write_and_open(
        _get_output_directory(default_directory) / FILE_NAME,
        lambda path: write_file_atomically(path, build_self_check()),
    )


def help_page(default_directory: str) -> CommandResult:
    page = render_reference("html").encode()
    return _write_and_open(
        _get_output_directory(default_directory) / "functions.html", lambda path: write_file_atomically(path, page)
    )


def _get_output_directory(default_directory: str) -> Path:
    """Excel's default directory may be unset, or a URL."""
    is_local = default_directory and Path(default_directory).is_dir()
    return Path(default_directory if is_local else Path.home(), "Akaike")


def _get_location(full_name: str) -> str | None:
    """The `FullName` of an unsaved workbook is only "Book1", which Excel reuses for unrelated ones."""
    return full_name if re.search(r"[/\\]", full_name) else None


def _save_report(
    report: Report, default_directory: str, source: ReportSource, formats: str, *warnings: str
) -> CommandResult:
    """`formats` is a comma-separated list of suffixes. Excel opens the first."""
    destination = OutputDestination(
        _get_output_directory(default_directory), format_cell_hint, tuple(formats.split(","))
    )
    entry, _ = destination.publish_report(report, source)
    messages = [*entry.errors, *entry.write_errors, *entry.notices, *warnings]
    return [str(destination.directory / entry.files[0]) if entry.files else "", "\n\n".join(messages)]


def _write_and_open(path: Path, write: Callable[[Path], object]) -> CommandResult:
    try:
        write(path)
    except AkaikeError as error:
        return ["", error.format_message(format_cell_hint)]
    return [str(path), ""]


def _register_command(command: Callable[..., object], range_parameter: str = "") -> None:
    command.__annotations__ = {}  # xlwings would interpret them as converters
    xlwings.func(command)
    if range_parameter:
        declare_range_argument(range_parameter)(command)


_register_command(fixed_area, "arguments")
_register_command(why, "arguments")
_register_command(report_on_cells, "cells")
for _command in (path_for_copy, report_on_copy, samples, self_check, help_page):
    _register_command(_command)
