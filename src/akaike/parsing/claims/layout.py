"""Finds the header of a claims table, and assigns its columns to fields."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, product

from akaike.errors import AkaikeError, OptionHint
from akaike.formatting import format_list, quote_text
from akaike.parsing.cells import Cell, format_cell, guess_number, is_number, is_value
from akaike.parsing.claims.frequency_tables import find_first_class, is_frequency_table
from akaike.parsing.claims.settings import SETTING_FIELDS, SheetSetting, extract_panels, parse_settings_by_row
from akaike.parsing.claims.trend import is_trended, strip_trend_marker
from akaike.parsing.claims_headings import ClaimsKind, classify_heading, indicates_ground_up, indicates_payments
from akaike.parsing.claims_headings import HeaderCategory as Category
from akaike.parsing.grid import Grid, format_column_letters
from akaike.parsing.options import ReadOptions, matches_column
from akaike.parsing.records.amounts import is_amount_or_band, parse_band
from akaike.parsing.records.reader import MAX_HEADER_ROWS, SAMPLE_ROWS, find_header_row, find_numeric_rows


@dataclass(frozen=True, eq=False)
class ClaimsColumn:
    index: int
    heading: str
    category: Category | None
    has_numbers: bool
    explicit_fields: tuple[str, ...]
    """The fields that the caller assigned to this column."""
    sample: list[Cell | None]
    """The first cells below the heading."""

    @property
    def label(self) -> str:
        letters = format_column_letters(self.index)
        return f"{quote_text(self.heading)} (column {letters})" if self.heading else f"column {letters}"


@dataclass(frozen=True)
class ClaimsHeader:
    row: int
    """The row above the data, if the table has no headings."""
    columns: tuple[ClaimsColumn, ...]
    title_lines: tuple[str, ...]
    settings: tuple[SheetSetting, ...]

    def select_columns(self, *categories: Category) -> list[ClaimsColumn]:
        return [column for column in self.columns if column.category in categories and not column.explicit_fields]

    def select_numeric_columns(self, *categories: Category) -> list[ClaimsColumn]:
        return [column for column in self.select_columns(*categories) if column.has_numbers]


def find_header(grid: Grid, options: ReadOptions) -> ClaimsHeader | None:
    """Return the row with the most known headings above numbers, or else the last row of text before the numbers."""
    grid, panels = extract_panels(grid)
    texts = {row: list(grid.get_row_texts(row).values()) for row in grid.filled_rows[:MAX_HEADER_ROWS]}
    settings = parse_settings_by_row(texts)
    # A row that only ends in a setting may be the header.
    rows = [
        row
        for row in texts
        if row not in settings or (settings[row] and not texts[row][0].startswith(settings[row][0].label))
    ]
    if not (numeric_rows := find_numeric_rows(grid, rows)):
        return None

    def count_known_headings(cells: dict[int, str]) -> int:
        """0 for a row with as many numbers as headings, such as "Deductible | 500"."""
        known_count = sum(
            bool(classify_heading(text) or _get_explicit_fields(text, index, options))
            for index, text in cells.items()
            if text and not is_amount_or_band(text)
        )
        return known_count if known_count > sum(map(is_number, cells.values())) else 0

    header_row = find_header_row(grid, count_known_headings, [row for row in rows if row < numeric_rows[-1]])
    if header_row is None:
        header_row = max((row for row in rows if row < numeric_rows[0]), default=numeric_rows[0] - 1)
    headings, sample_rows = grid.get_row_texts(header_row), grid.get_rows_below(header_row)[:SAMPLE_ROWS]
    columns = []
    for index in grid.columns:
        heading, sample = headings.get(index, ""), list(grid.get_cells(sample_rows, index))
        if sample.count(None) < len(sample) or (heading and header_row not in settings):
            columns.append(_build_column(index, heading, sample, options))
    title_lines = [" ".join(texts[row]) for row in rows if row < header_row]
    stated_settings = [setting for row in settings if row <= header_row for setting in settings[row]]
    for panel in panels:
        title_lines += panel.get_title_lines(header_row)
        stated_settings += chain.from_iterable(panel.settings.values())
    return ClaimsHeader(header_row, tuple(columns), tuple(title_lines), tuple(stated_settings))


def _build_column(index: int, heading: str, sample: list[Cell | None], options: ReadOptions) -> ClaimsColumn:
    category = classify_heading(heading) or classify_heading(strip_trend_marker(heading))
    if category == Category.BAND and not any(isinstance(cell, str) and parse_band(cell) for cell in sample):
        category = None  # "Class" may be a class of business.
    has_numbers = any(is_number(cell) or (is_amount_or_band(cell) and not is_value(cell)) for cell in sample)
    has_numbers |= category is None and any(is_number(format_cell(cell).removesuffix("%")) for cell in sample)
    return ClaimsColumn(index, heading, category, has_numbers, _get_explicit_fields(heading, index, options), sample)


def _get_explicit_fields(heading: str, index: int, options: ReadOptions) -> tuple[str, ...]:
    return tuple(field for field, target in options.columns if matches_column(target, heading, index))


def infer_kind(header: ClaimsHeader) -> ClaimsKind | None:
    """Return the type of data that the headings show unambiguously, if any."""
    categories = {column.category for column in header.columns if column.has_numbers}
    has_amounts = categories & {Category.LOSS, Category.AMOUNT}
    has_values = categories & {Category.VALUE, Category.CLAIM}
    if Category.EXPOSURE in categories and (has_values or categories & {Category.CLAIMS, Category.COUNT}):
        return "frequency"
    if categories >= {Category.CLAIMS, Category.POLICIES} and not has_amounts:
        return "frequency"
    has_bands = Category.BAND in categories or categories >= {Category.LOWER, Category.UPPER}
    has_loss_attributes = categories & {Category.DEDUCTIBLE, Category.LIMIT, Category.CLAIMS}
    if Category.LOSS in categories or ((has_amounts or has_values or has_bands) and has_loss_attributes):
        return "severity"
    for column in header.select_numeric_columns(Category.CLAIMS):
        # "Claims" alone may head amounts, which are never 0.
        if column.heading.casefold() != "claims" or 0 in map(guess_number, column.sample):
            return "frequency"
    return None


def _select_singular_claim_columns(header: ClaimsHeader) -> list[ClaimsColumn]:
    """Return the columns headed Claim that are not identifiers: distinct integers, ascending or of one length."""

    def is_identifier(column: ClaimsColumn) -> bool:
        numbers = [number for cell in column.sample if (number := guess_number(cell)) is not None]
        if len(header.columns) == 1 or len(set(numbers)) < len(numbers) or not all(map(float.is_integer, numbers)):
            return False
        is_consecutive = max(numbers, default=0) - min(numbers, default=0) < 2 * len(numbers)
        return is_consecutive or numbers == sorted(numbers) or len({len(f"{number:.0f}") for number in numbers}) == 1

    return [column for column in header.select_numeric_columns(Category.CLAIM) if not is_identifier(column)]


def _select_fallback_loss_columns(header: ClaimsHeader) -> list[ClaimsColumn]:
    """Return the columns headed Claim or Claims, or else those with interval labels, as R's cut() writes them."""
    plural = [
        column for column in header.select_numeric_columns(Category.CLAIMS) if column.heading.casefold() == "claims"
    ]
    intervals = [
        column
        for column in header.columns
        if column.category is None
        and all(text.startswith(("(", "[")) and parse_band(text) for text in map(format_cell, column.sample[:2]))
    ]
    return _select_singular_claim_columns(header) or plural or intervals


def _select_fallback_count_columns(header: ClaimsHeader) -> list[ClaimsColumn]:
    """Return the unrecognised columns whose classes a count column tabulates, or else the count columns."""
    count_columns = _select_singular_claim_columns(header) or header.select_numeric_columns(Category.COUNT)
    class_columns = []
    for column, count_column in product(header.columns, count_columns):
        if column.category is None and (first_class := find_first_class(column.heading, column.sample)) is not None:
            is_table = is_frequency_table(first_class, column.heading, count_column.heading)
            if is_table is None:
                raise AkaikeError(
                    f"{count_column.label} could be the counts to fit, "
                    f"or how often each value in {column.label} occurs",
                    "Name the column to fit, or head it Value",
                    OptionHint("columns", ("value", "HEADING")),
                )
            if is_table:
                class_columns.append(column)
    return class_columns or count_columns


@dataclass(frozen=True)
class ClaimsSchema:
    """The fields of one type of claims table, and the heading categories that each accepts."""

    kind: ClaimsKind
    preferred_value_categories: Sequence[Category]
    value_categories: Sequence[Category]
    select_fallback_value_columns: Callable[[ClaimsHeader], list[ClaimsColumn]]
    field_categories: Mapping[str, Sequence[Category]]
    setting_fields: Sequence[str]
    """The labelled cells that apply."""


SEVERITY_SCHEMA = ClaimsSchema(
    "severity",
    preferred_value_categories=[Category.BAND],
    value_categories=[Category.LOSS, Category.AMOUNT, Category.VALUE, Category.BAND],
    select_fallback_value_columns=_select_fallback_loss_columns,
    field_categories={
        "count": [Category.COUNT, Category.CLAIMS],
        "deductible": [Category.DEDUCTIBLE],
        "limit": [Category.LIMIT],
        "censored": [Category.CENSORED],
    },
    setting_fields=SETTING_FIELDS,
)
FREQUENCY_SCHEMA = ClaimsSchema(
    "frequency",
    preferred_value_categories=[],
    value_categories=[Category.CLAIMS, Category.VALUE, Category.BAND],
    select_fallback_value_columns=_select_fallback_count_columns,
    field_categories={"count": [Category.COUNT, Category.POLICIES], "exposure": [Category.EXPOSURE]},
    setting_fields=["bootstrap", "seed"],
)


def assign_fields(header: ClaimsHeader, schema: ClaimsSchema, options: ReadOptions) -> dict[str, ClaimsColumn]:
    """Return the column of each field except `group`, or nothing if no column holds the claims."""
    explicit_fields = dict(options.columns).keys()
    fields: dict[str, ClaimsColumn] = {}

    def assign_field(field: str, candidates: list[ClaimsColumn]) -> None:
        if field in explicit_fields:
            candidates = [column for column in header.columns if field in column.explicit_fields]
        candidates = [column for column in candidates if column not in fields.values()]
        if len(candidates) > 1:
            letters = format_column_letters(
                min(candidates, key=lambda column: indicates_payments(column.heading)).index
            )
            raise AkaikeError(
                f"{format_list(column.label for column in candidates)} could each be the {field} column",
                "Name one of them, or rename the others",
                OptionHint("columns", (field, f"{letters}:{letters}")),
            )
        fields.update((field, column) for column in candidates)

    lower_columns, upper_columns = header.select_numeric_columns(Category.LOWER), header.select_columns(Category.UPPER)
    if "lower" in explicit_fields or (lower_columns and ("upper" in explicit_fields or upper_columns)):
        assign_field("lower", lower_columns)
        assign_field("upper", upper_columns)
    candidates = (
        header.select_numeric_columns(*schema.preferred_value_categories)
        or header.select_numeric_columns(*schema.value_categories)
        or header.select_columns(*schema.value_categories)
    )
    assign_field("value", [column for column in candidates if indicates_ground_up(column.heading)] or candidates)
    if not fields:
        sole_column = [column for column in header.columns if len(header.columns) == 1 and column.category is None]
        assign_field("value", schema.select_fallback_value_columns(header) or sole_column)
    if not fields.keys() & {"value", "lower"}:
        return {}
    for field, categories in schema.field_categories.items():
        candidates = header.select_columns(*categories)
        if field == "limit" and "lower" not in fields:
            candidates += [
                column for column in upper_columns if column.heading.casefold() not in ("to", "high", "right")
            ]
        if field in ("deductible", "limit") and "value" in fields:
            is_loss_trended = is_trended(fields["value"].heading)
            candidates = [
                column for column in candidates if is_trended(column.heading) == is_loss_trended
            ] or candidates
        assign_field(field, candidates)
    if unsupported := sorted(explicit_fields - {"value", "lower", "upper", "group", *schema.field_categories}):
        raise AkaikeError(f"a {schema.kind} fit has no {unsupported[0]} column", "Remove that column assignment")
    return fields
