"""Finds the loss listings, the table of years and the labelled terms among the sheets of a file."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, cast

import numpy as np

from akaike.datasets.experience import ExperienceData
from akaike.datasets.observations import SeverityData
from akaike.datasets.source import ParsedDataset, ParsedTable
from akaike.errors import AkaikeError, NoTableError, OptionHint
from akaike.formatting import format_list, quote_text
from akaike.parsing.cells import format_cell
from akaike.parsing.claims.contract_terms import LAYER_VALUE, check_terms_are_applied, find_labelled_cells
from akaike.parsing.claims.layout import ClaimsHeader, assign_fields, find_header
from akaike.parsing.claims.settings import UNAPPLIED, SheetSetting, parse_settings_by_row
from akaike.parsing.claims_headings import classify_heading
from akaike.parsing.experience.assembly import build_experience
from akaike.parsing.experience.listing import LossListing, select_exposure_columns, select_year_column
from akaike.parsing.experience.years import (
    YearRows,
    has_year_sequence,
    is_year_heading,
    is_year_table,
    iter_column_blocks,
    read_year_rows,
)
from akaike.parsing.grid import Grid
from akaike.parsing.options import NO_COLUMN, ReadOptions, matches_column
from akaike.parsing.records.amounts import is_amount_or_band
from akaike.parsing.records.reader import MAX_HEADER_ROWS

type ExperienceResult = ParsedDataset[ExperienceData] | AkaikeError


def is_pricing_sheet(grid: Grid, options: ReadOptions) -> bool:
    """Whether `grid` has a table of years beside other columns, and a layer to price."""
    blocks = list(iter_column_blocks(grid))
    if len(blocks) < 2 or not any(map(is_year_table, blocks)):
        return False
    has_layer = any(setting.field == "layers" for block in blocks for setting in _parse_block_settings(block))
    return has_layer or bool(options.fitting and options.fitting.analysis_options.layers)


def parse_pricing_sheet(grid: Grid, options: ReadOptions, file: str) -> ParsedTable[ExperienceData]:
    """Like every `ParsedTable`, its errors omit the sheet."""
    results = parse_experience([grid], options, file)
    for result in results:
        if isinstance(result, AkaikeError):
            result.locations = tuple(location for location in result.locations if location != grid.sheet_location)
    headings = [
        (text, column) for row in grid.filled_rows[:MAX_HEADER_ROWS] for column, text in grid.get_row_texts(row).items()
    ]
    return ParsedTable(headings, results)


def parse_experience(
    grids: Sequence[Grid], options: ReadOptions, file: str, year_grid: Grid | None = None, year_file: str = ""
) -> list[ExperienceResult]:
    """Return one result per loss listing in `grids`. Without `year_grid`, the table of years is found among them."""
    # A treaty covers every segment.
    options = replace(options, columns=(*options.columns, ("group", NO_COLUMN)))
    listings, year_blocks, term_blocks = [], list[Grid](), list[Grid]()
    for grid in grids:
        blocks = [block for block in iter_column_blocks(grid) if is_year_table(block)]
        year_columns = {column for block in blocks for column in block.columns}
        remainder = replace(
            grid, columns={key: cells for key, cells in grid.columns.items() if key not in year_columns}
        )
        year_blocks += blocks
        is_selected = options.sheet is None or grid.sheet.strip().casefold() in ("", options.sheet.strip().casefold())
        if (header := find_header(remainder, options)) and _has_losses(header, options):
            listings += [(remainder, header)] * is_selected
        else:
            term_blocks += iter_column_blocks(remainder)
    if year_grid:
        blocks = list(iter_column_blocks(year_grid))
        year_blocks = [block for block in blocks if is_year_table(block)][:1] or [year_grid]
        term_blocks += [block for block in blocks if block.columns.keys().isdisjoint(year_blocks[0].columns)]
    if not listings:
        remedy = "Give one row per loss under the headings Year and Loss, or name the loss column"
        return [NoTableError("no listing of losses was found", remedy, OptionHint("columns", ("value", "HEADING")))]
    results: list[ExperienceResult] = []
    for grid, header in listings:
        try:
            candidates = [block for block in year_blocks if block.sheet == grid.sheet] or year_blocks
            if len(candidates) > 1:
                cause = (
                    f"there are several tables of years, on {format_list(block.sheet_location for block in candidates)}"
                )
                raise AkaikeError(cause, "Name the one to use", OptionHint("years"))
            rows = read_year_rows(candidates[0], options.decimal, year_file) if candidates else None
            if not rows and (block := next(filter(has_year_sequence, term_blocks), None)):
                raise AkaikeError(
                    "this may be the table of years, but its headings are not recognised",
                    "Give it one row per year under Year, Exposure and Threshold, or put the losses in their own file",
                ).add_location(block.sheet_location)
            settings = tuple(_collect_settings(term_blocks, rows))
            header = replace(header, settings=(*header.settings, *settings))
            results.append(build_experience(*_parse_listing(grid, header, options, rows, file), rows))
        except AkaikeError as error:
            results.append(error)
    return results


def build_range_grids(losses: Sequence[Sequence[Any]], years: Sequence[Sequence[Any]]) -> tuple[Grid, Grid | None]:
    """Return the listing and the table of years for two ranges. Two single columns are losses and their years."""
    if not Grid.from_rows(years).columns:
        return Grid.from_rows(losses), None
    if len(years[0]) > 1:
        return Grid.from_rows(losses), Grid.from_rows(years)
    if len(losses[0]) > 1 or len(years) != len(losses):
        raise AkaikeError(
            f"years is one column of {len(years):,} rows, and losses is {len(losses):,} by {len(losses[0]):,}",
            "Give a table of years with its headings, or one column of losses and the year of each",
        )
    rows = [[*loss, *year] for loss, year in zip(losses, years, strict=True)]
    if not isinstance(rows[0][0], str) or is_amount_or_band(rows[0][0]):
        return Grid.from_rows([["Loss", "Year"], *rows]), None
    return Grid.from_rows([[rows[0][0] if classify_heading(rows[0][0]) else "Loss", "Year"], *rows[1:]]), None


def _has_losses(header: ClaimsHeader, options: ReadOptions) -> bool:
    try:
        return any(column.has_numbers for column in assign_fields(header, LossListing.schema, options).values()) and (
            len(header.columns) > 1 or header.columns[0].category is not None
        )
    except AkaikeError:
        return True  # `_parse_listing` reports the ambiguity


def _parse_block_settings(block: Grid) -> Iterator[SheetSetting]:
    rows = {row: list(block.get_row_texts(row).values()) for row in block.filled_rows[:MAX_HEADER_ROWS]}
    return chain.from_iterable(parse_settings_by_row(rows).values())


def _collect_settings(term_blocks: list[Grid], rows: YearRows | None) -> Iterator[SheetSetting]:
    """Yield the terms on other sheets and around the table of years, and reject those that are not applied."""
    blocks = list(term_blocks)
    if rows:
        grid, first_row, last_row = rows.records.grid, rows.records.header_row, rows.records.rows[-1]
        outer_cells = {
            column: {row: cell for row, cell in cells.items() if not first_row <= row <= last_row}
            for column, cells in grid.columns.items()
        }
        blocks.append(replace(grid, columns=outer_cells))
    for block in blocks:
        settings = list(_parse_block_settings(block))
        first_texts = (
            text for row in block.filled_rows[:MAX_HEADER_ROWS] for text in block.get_row_texts(row).values()
        )
        if not settings and not any(map(LAYER_VALUE.fullmatch, first_texts)):
            continue
        applied_labels = {setting.label for setting in settings if setting.field in LossListing.schema.setting_fields}
        texts = {
            (row, column): format_cell(cell) for column, cells in block.columns.items() for row, cell in cells.items()
        }
        cells = [cell for cell in find_labelled_cells(block, texts) if cell.label.rstrip(" :=") not in applied_labels]
        try:
            check_terms_are_applied(block, cells, (), bool(applied_labels), block.filled_rows[-1])
        except AkaikeError as error:
            raise error.add_location(block.sheet_location) from None
        yield from (setting for setting in settings if setting.field != UNAPPLIED)


def _parse_listing(
    grid: Grid, header: ClaimsHeader, options: ReadOptions, rows: YearRows | None, file: str
) -> tuple[LossListing, ParsedDataset[SeverityData]]:
    try:
        for role, target in options.columns:
            if target != NO_COLUMN and role == "group":
                raise AkaikeError("a price pools every segment", "Remove the group column, or price each separately")
            if target != NO_COLUMN and not any(
                matches_column(target, item.heading, item.index) for item in header.columns
            ):
                raise AkaikeError(f"there is no {role} column headed {quote_text(target)}", "Check the spelling")
        fields = assign_fields(header, LossListing.schema, options)
        fields.pop("exposure", None)
        if "value" not in fields:
            raise AkaikeError("the losses are in bands", "List each loss with its amount and year")
        fields["year"] = fields.get("year") or select_year_column(header, list(fields.values()))
        if rows and rows.has_split_years and not is_year_heading(fields["year"].heading):
            cause = "the table has years such as 2019/20, so the date of a loss does not identify its year"
            raise AkaikeError(cause, "Add a column headed Year to the losses")
        if not (rows and "exposure" in rows.columns) and (
            exposure_columns := select_exposure_columns(header, fields["year"], options)
        ):
            fields["exposure"] = exposure_columns[0]
        listing = LossListing(grid, header, fields, options)
        if len(listing.segments) > 1:
            raise AkaikeError(
                f"the losses are in several currencies, {format_list(listing.segments)}", "Convert them to one"
            )
        if not np.isnan(listing.values.get("lower", np.nan)).all():
            raise AkaikeError("some losses are bands", "List each loss with its amount and year")
        (dataset,) = listing.iter_datasets(file)
        if isinstance(dataset, AkaikeError):
            raise dataset
    except AkaikeError as error:
        raise error.add_location(grid.sheet_location) from None
    return listing, cast(ParsedDataset[SeverityData], dataset)
