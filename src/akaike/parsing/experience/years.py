"""Reads years from cells, and the table that has one row per year."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, timedelta

import numpy as np

from akaike.arrays import FloatArray, require_all
from akaike.datasets.pricing_terms import MAX_YEAR, MIN_YEAR
from akaike.errors import AkaikeError
from akaike.formatting import format_list, format_number, normalize_name, quote_text
from akaike.parsing.cell_sequences import factorize_cells
from akaike.parsing.cells import Cell, format_cell, is_missing_marker
from akaike.parsing.claims_headings import HeaderCategory, classify_heading, parse_unit_multiplier
from akaike.parsing.grid import Grid
from akaike.parsing.numbers import DecimalMark
from akaike.parsing.records.amounts import describe_invalid_amount
from akaike.parsing.records.reader import MAX_HEADER_ROWS, RecordTable, find_header_row, read_records

_YEAR_HEADING = re.compile(
    r"(?:accident|acc|loss|claim|occurrence|event|underwriting|uw|treaty|policy|calendar|origin|experience)?(?:year|yr)"
    r"(?:of(?:loss|account|occurrence|accident))?|[aupc]y|uwy|yoa|origin|jahr|ann[eé]e|año|anno"
)
_DATE_HEADING = re.compile(r"(?:accident|loss|claim|occurrence|event)?date(?:of(?:loss|occurrence|accident))?|dol")
_YEAR_TEXT = re.compile(r"(?<!\d)(?:18|19|20|21)\d\d(?!\d)|^(?:19|20)\d\d(?=[01]\d[0-3]\d$)")
_SPLIT_YEAR = re.compile(r"\d{4} ?[/–] ?(?:\d\d){1,2}")
_SERIAL_EPOCH, _SERIAL_RANGE = date(1899, 12, 30), (10_000, 80_000)
_MIN_DISTINCT_YEAR_SHARE = 0.7
_DEVELOPMENT = r"(?:develop|dev|ldf|cdf|ultimate)"
_FIELD_HEADINGS = frozendict(
    count_development=rf"(?=.*(?:count|number|freq)).*{_DEVELOPMENT}.*|ibnyr.*",
    amount_development=rf"(?=.*(?:amount|severity|size)).*{_DEVELOPMENT}.*|ibner.*",
    threshold=r"(?!trended|indexed).*(?:threshold|truncation|reportinglevel|notificationlimit).*",
    index=r".*index|cpi|rpi|hicp",
    exposure=r".*exposure.*|policies|vehicles|insureds?|payroll|turnover|tiv|suminsured",
    premium=r".*premium.*|e?g?npi|epi|gwp|gep",
)
_DESCRIPTIVE_HEADING = re.compile(r"(?i)notes?\b.*|comments?|remarks?")
_LISTING_CATEGORIES = (HeaderCategory.LOSS, HeaderCategory.AMOUNT, HeaderCategory.VALUE, HeaderCategory.CLAIM)
_IGNORED_CATEGORIES = (*_LISTING_CATEGORIES, HeaderCategory.CLAIMS, HeaderCategory.COUNT)


def is_year_heading(heading: str) -> bool:
    return bool(_YEAR_HEADING.fullmatch(normalize_name(heading)))


def is_date_heading(heading: str) -> bool:
    return bool(_DATE_HEADING.fullmatch(normalize_name(heading)))


def parse_year(cell: Cell | None, allow_serial: bool = True) -> float:
    """Return the year of a year, a date, a spreadsheet date serial or text such as "2019/20"; NaN if there is none."""
    if isinstance(cell, date):
        return float(cell.year)
    text = format_cell(cell)
    if re.fullmatch(r"\d{4,5}(?:\.\d*)?", text):
        number = float(text)
        if allow_serial and _SERIAL_RANGE[0] < number < _SERIAL_RANGE[1]:
            return float((_SERIAL_EPOCH + timedelta(int(number))).year)
        return number if MIN_YEAR <= number <= MAX_YEAR and number.is_integer() else np.nan
    return float(match[0]) if (match := _YEAR_TEXT.search(text)) else np.nan


def read_years(records: RecordTable, column: int) -> FloatArray:
    cells = records.get_cells(column)
    distinct_cells, codes = factorize_cells(cells)
    years = np.array(list(map(parse_year, distinct_cells)))[codes]
    if len(invalid := np.flatnonzero(np.isnan(years))):
        entry = format_cell(cells[int(invalid[0])])
        cause = f"the year is {f'{quote_text(entry)}, not a year or a date' if entry else 'blank'}"
        error = AkaikeError(cause, "Enter a year of four digits, or a date that has one")
        raise error.add_location(records.format_location(column, invalid))
    return years


def classify_year_column(heading: str) -> str | None:
    """Return the field of a table of years that `heading` names."""
    if is_year_heading(heading):
        return "year"
    key = normalize_name(re.sub(r"[(\[].*[)\]]", "", heading))
    field = next((field for field, pattern in _FIELD_HEADINGS.items() if re.fullmatch(pattern, key)), None)
    categories = {HeaderCategory.EXPOSURE: "exposure", HeaderCategory.POLICIES: "exposure"}
    category = classify_heading(heading)
    return field or ("threshold" if category == HeaderCategory.DEDUCTIBLE else category and categories.get(category))


def _count_year_fields(texts: dict[int, str]) -> int:
    fields = set(map(classify_year_column, texts.values())) - {None}
    return len(fields) if "year" in fields and len(fields) > 1 else 0


def iter_column_blocks(grid: Grid) -> Iterator[Grid]:
    """Yield each run of adjacent filled columns."""
    starts, ends = ([index for index in grid.columns if index + step not in grid.columns] for step in (-1, 1))
    for start, end in zip(sorted(starts), sorted(ends), strict=True):
        yield replace(grid, columns={index: grid.columns[index] for index in range(start, end + 1)})


def is_year_table(grid: Grid) -> bool:
    """Whether `grid` has yearly fields and, unlike a listing of losses, mostly distinct years."""
    if (header_row := find_header_row(grid, _count_year_fields)) is None:
        return False
    headings = grid.get_row_texts(header_row)
    columns = {classify_year_column(heading): column for column, heading in headings.items()}
    years = grid.get_cells(grid.get_rows_below(header_row)[:MAX_HEADER_ROWS], columns["year"])
    has_losses = any(classify_heading(heading) in _LISTING_CATEGORIES for heading in headings.values())
    return len(set(years)) >= _MIN_DISTINCT_YEAR_SHARE * len(years) and not (
        has_losses and columns.keys().isdisjoint({"exposure", "premium"})
    )


def has_year_sequence(grid: Grid) -> bool:
    """Whether one of the first rows or columns of `grid` has three consecutive years in order."""
    rows = grid.filled_rows[:MAX_HEADER_ROWS]
    years = np.array(
        [[parse_year(cell, allow_serial=False) for cell in grid.get_cells(rows, column)] for column in grid.columns]
    )
    is_step = (np.abs(np.diff(lines)) == 1 for lines in (years, years.T))
    return any((steps[:, 1:] & steps[:, :-1]).any() for steps in is_step)


@dataclass(frozen=True, eq=False)
class YearRows:
    """A table of years as it was written. It may include the pricing year."""

    records: RecordTable
    columns: dict[str, int]
    headings: dict[str, str]
    values: dict[str, FloatArray]
    """By field, in the table's order, with NaN for a blank."""
    has_split_years: bool
    """The years are written as 2019/20."""
    location: tuple[str, str]
    """The file, if it is not that of the losses, and the sheet."""

    def locate_error(self, error: AkaikeError) -> AkaikeError:
        column = self.columns.get(error.field, self.columns["year"])
        return error.add_location(*self.location, self.records.format_location(column, error.indices))


def read_year_rows(grid: Grid, decimal: DecimalMark | None, file: str = "") -> YearRows:
    location = (file, grid.sheet_location or "the table of years" * (not file))
    try:
        if (header_row := find_header_row(grid, _count_year_fields)) is None:
            remedy = "Give one row per year under the headings Year, Exposure (or Premium) and Threshold"
            raise AkaikeError("no table of years was found", remedy)
        headings = grid.get_row_texts(header_row)
        columns = _assign_year_fields(grid, header_row, headings)
        used_headings = {column: headings[column] for column in columns.values()}
        total_column = next(column for field, column in columns.items() if field != "year")
        records = read_records(
            grid,
            header_row,
            used_headings,
            total_column,
            decimal,
            lambda table: _flag_year_rows(table, columns["year"]),
        )
        values = {field: _read_numbers(records, column) for field, column in columns.items() if field != "year"}
        values["year"] = read_years(records, columns["year"])
    except AkaikeError as error:
        raise error.add_location(*location) from None
    has_split_years = any(_SPLIT_YEAR.fullmatch(format_cell(cell)) for cell in records.get_cells(columns["year"]))
    field_headings = {field: headings[column] for field, column in columns.items()}
    rows = YearRows(records, columns, field_headings, values, has_split_years, location)
    try:
        _check_year_values(values)
    except AkaikeError as error:
        raise rows.locate_error(error) from None
    return rows


def _flag_year_rows(records: RecordTable, column: int) -> np.ndarray:
    return ~np.isnan([parse_year(cell) for cell in records.get_cells(column)])


def _assign_year_fields(grid: Grid, header_row: int, headings: dict[int, str]) -> dict[str, int]:
    """Reject a numeric column with no known role: ignoring a factor would change the price."""
    candidates: dict[str, list[int]] = {}
    for column, heading in headings.items():
        if _DESCRIPTIVE_HEADING.fullmatch(heading):
            continue
        if field := classify_year_column(heading):
            candidates.setdefault(field, []).append(column)
        elif classify_heading(heading) not in _IGNORED_CATEGORIES and any(
            re.match(r"\W?\d", format_cell(cell)) for cell in grid.get_cells(grid.get_rows_below(header_row), column)
        ):
            raise AkaikeError(
                f"the column {quote_text(heading)} would not be applied",
                "Head it Exposure, Premium, Threshold, Index, Count development or Amount development. "
                'To price without it, start its heading with "Note:"',
            ).add_location(grid.format_cell_location([header_row], column))
    if premium_columns := candidates.pop("premium", None):
        candidates.setdefault("exposure", premium_columns)
    for field, columns in candidates.items():
        if len(columns) > 1:
            names = format_list(quote_text(headings[column]) for column in columns)
            cause = f"{names} could each be the {field.replace('_', ' ')}"
            raise AkaikeError(cause, 'Start the headings of the others with "Note:"')
    return {field: columns[0] for field, columns in candidates.items()}


def _read_numbers(records: RecordTable, column: int) -> FloatArray:
    values, cells = records.read_numbers(column), records.get_cells(column)
    for index in np.flatnonzero(np.isnan(values)).tolist():
        if (cell := cells[index]) is not None and not is_missing_marker(cell):
            description, remedy, hints = describe_invalid_amount(cell)
            error = AkaikeError(f"the entry is {description}", remedy, *hints)
            raise error.add_location(records.format_location(column, [index]))
    return values


def _check_year_values(values: dict[str, FloatArray]) -> None:
    years = values["year"]
    is_first = np.isin(np.arange(len(years)), np.unique(years, return_index=True)[1])
    require_all(is_first, lambda row: f"{years[row]:.0f} appears twice", "Give one row per year", "year")
    for field, column in values.items():
        if field in ("exposure", "threshold"):
            is_invalid, remedy = column < 0, "Enter 0 or more"
        elif field == "index":
            is_invalid, remedy = column <= 0, "Enter the level of the index, such as 104.2, and not its annual change"
        elif field == "count_development":
            is_invalid, remedy = column < 0.999, "Enter the factor to ultimate, 1 or more, and not the share reported"
        else:
            is_invalid, remedy = column <= 0, "Enter the factor to ultimate, such as 1.15"
        if len(indices := np.flatnonzero(is_invalid)):
            cause = f"the {field.replace('_', ' ')} is {format_number(column[indices[0]])}"
            raise AkaikeError(cause, remedy, indices=indices, field=field)
    if "index" in values:
        order = np.argsort(years)
        growth = np.abs(np.diff(np.log(values["index"][order]))) / np.diff(years[order])
        if 0 < np.nanmax(values["index"], initial=0) < 0.5 or (growth > np.log(2.5)).any():
            remedy = "Enter the level of the index, such as 104.2, and not its annual change"
            raise AkaikeError("the index looks like annual rates", remedy, field="index")


def check_threshold_unit(rows: YearRows, loss_heading: str) -> None:
    unit = parse_unit_multiplier(rows.headings.get("threshold", ""))
    if unit and unit != (parse_unit_multiplier(loss_heading) or 1):
        cause = (
            f"{quote_text(rows.headings['threshold'])} is in units of {unit:,}, and {quote_text(loss_heading)} is not"
        )
        raise rows.locate_error(
            AkaikeError(cause, "Use one unit for both, and state it in both headings", field="threshold")
        )
