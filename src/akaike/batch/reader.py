"""Runs the pipeline on one input file and returns its report."""

from dataclasses import replace
from pathlib import Path

from akaike.errors import AkaikeError, NoTableError, OptionHint
from akaike.files.loader import load_input_file
from akaike.formatting import format_names
from akaike.parsing.options import ReadOptions
from akaike.pipeline.reader import read_grids
from akaike.report.model import Report


def read_file(source: Path | bytes, options: ReadOptions, name: str | None = None) -> Report:
    """`name` identifies the file in reports and errors. It is never a full path, since reports are shared."""
    name = name or (source.name if isinstance(source, Path) else "stdin")
    name = name.encode(errors="surrogateescape").decode(errors="replace")  # A file name need not be UTF-8.
    try:
        input_file = load_input_file(source, name, options)
        result = read_grids(input_file.grids, options, name)
    except ImportError as error:
        cause = f"a library that is needed for this file cannot be imported ({error})"
        return Report.from_error(name, AkaikeError(cause, "Reinstall akaike with its dependencies"))
    except AkaikeError as error:
        return Report.from_error(name, error)
    match result.errors:
        case (NoTableError() as no_table,) if input_file.skipped_sheets:
            sheet_names = format_names(input_file.skipped_sheets)
            no_table.cause += f" on the visible sheets, and hidden sheets are not read: {sheet_names}"
            no_table.remedy += ". If the table is on a hidden sheet, unhide or select that sheet"
            no_table.hints += (OptionHint("sheet", input_file.skipped_sheets[0]),)
    comparisons = result.comparisons
    if input_file.notes:
        comparisons = tuple(replace(item, notes=(*item.notes, *input_file.notes)) for item in comparisons)
    return Report(name, input_file.sha256, comparisons, result.errors)
