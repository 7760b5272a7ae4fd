"""Prices the loss listings of one file, with a table of years from the same file or another."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from akaike.errors import AkaikeError, OptionHint
from akaike.files.loader import TEXT_SUFFIXES, WORKBOOK_SUFFIXES, load_input_file
from akaike.formatting import quote_text
from akaike.parsing.experience.years import is_year_table, iter_column_blocks
from akaike.parsing.grid import Grid
from akaike.parsing.options import ReadOptions
from akaike.pipeline.reader import price_grids
from akaike.report.model import Report


def price_file(source: Path | bytes, options: ReadOptions, years: str | None) -> Report:
    """`years` is a sheet of `source` or a path. None finds the table of years in `source`, if there is one."""
    name = _get_display_name(source)
    options = replace(options, is_raw_data=True)
    try:
        loaded = load_input_file(source, name, replace(options, sheet=None))
        grids = list(loaded.grids)
        if options.sheet and not _find_sheet(grids, options.sheet) and any(grid.sheet for grid in grids):
            grids += load_input_file(source, name, options).grids  # a hidden sheet, or an error that lists the sheets
        grids += list(_load_hidden_year_table(source, name, options, years, loaded.skipped_sheets, grids))
    except AkaikeError as error:
        return Report.from_error(name, error)
    year_grid, year_file, notes = _find_sheet(grids, years or ""), "", loaded.notes
    if years and not year_grid:
        year_file = _get_display_name(Path(years))
        try:
            year_grid, sha256 = _load_year_file(Path(years), year_file, options)
        except AkaikeError as error:
            return Report(name, loaded.sha256, (), (error.add_location(year_file),))
        notes += (f"The table of years is from {year_file}, whose SHA-256 is {sha256}.",)
    result = price_grids([grid for grid in grids if grid is not year_grid], options, name, year_grid, year_file)
    comparisons = tuple(replace(comparison, notes=(*comparison.notes, *notes)) for comparison in result.comparisons)
    return Report(name, loaded.sha256, comparisons, result.errors)


def _get_display_name(source: Path | bytes) -> str:
    return (
        source.name.encode(errors="surrogateescape").decode(errors="replace") if isinstance(source, Path) else "stdin"
    )


def _find_sheet(grids: list[Grid], name: str) -> Grid | None:
    return next(
        (grid for grid in grids if grid.sheet and grid.sheet.strip().casefold() == name.strip().casefold()), None
    )


def _load_hidden_year_table(
    source: Path | bytes, name: str, options: ReadOptions, years: str | None, sheets: Sequence[str], visible: list[Grid]
) -> Iterator[Grid]:
    """Yield the hidden sheet that `years` names. Reject an unnamed one that has the only table of years."""
    for sheet in sheets:
        is_named = sheet.strip().casefold() == (years or "").strip().casefold()
        if is_named or not (years or any(map(_has_year_table, visible))):
            (grid,) = load_input_file(source, name, replace(options, sheet=sheet)).grids
            if is_named:
                yield grid
            elif _has_year_table(grid):
                cause = f"the table of years is on the hidden sheet {quote_text(sheet)}"
                raise AkaikeError(cause, "Unhide that sheet, or name it", OptionHint("years", sheet))


def _has_year_table(grid: Grid) -> bool:
    return any(map(is_year_table, iter_column_blocks(grid)))


def _load_year_file(path: Path, name: str, options: ReadOptions) -> tuple[Grid, str]:
    """Return the table of years and the file's SHA-256."""
    if not path.exists() and path.suffix.lower() not in TEXT_SUFFIXES | WORKBOOK_SUFFIXES:
        cause = f"there is no sheet and no file called {quote_text(name)}"
        raise AkaikeError(cause, "Name the sheet or the file that has the table of years", OptionHint("years"))
    loaded = load_input_file(path, name, replace(options, sheet=None))
    grids = list(loaded.grids)
    grids = list(filter(_has_year_table, grids)) or grids
    if len(grids) != 1:
        raise AkaikeError("the file does not have exactly one table of years", "Copy the table to a file of its own")
    return grids[0], loaded.sha256
