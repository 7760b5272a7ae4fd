"""Reads a row of headings: two-line headings, spacer columns, tables side by side, a header one cell short."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import count, groupby, takewhile

from akaike.parsing.cells import format_cell, guess_number, is_number, is_text, is_value
from akaike.parsing.grid import Grid
from akaike.parsing.options import ReadOptions
from akaike.parsing.score_headings import FIT_ROLES, NUMERIC_ROLES, UNKNOWN, HeadingSpec, ScoreRole

_MAX_SPACER_WIDTH = 2
_INTERCEPT = re.compile(r"(?i)(?:\w+\(?|X\.)?[(.]Int\w*[).]+")
_UNIT = re.compile(r"[(\[].*[)\]]|%|units?")


@dataclass(frozen=True)
class ScoreTableColumn:
    index: int
    heading: str
    spec: HeadingSpec
    banner: str = ""
    """The text of a merged cell above this column and its neighbours."""

    @property
    def role(self) -> ScoreRole:
        return self.spec.role


@dataclass(frozen=True)
class ScoreTableHeader:
    row: int
    """The last row of headings."""
    columns: tuple[ScoreTableColumn, ...]
    banner: str = ""


CellPredicate = Callable[[int, int], bool]


def parse_headers(
    grid: Grid, row: int, anchor: int, options: ReadOptions, is_consumed: CellPredicate
) -> list[ScoreTableHeader]:
    """Return the header that contains cell (`row`, `anchor`), split into one per adjacent table."""
    span = _find_column_span(grid, row, anchor, options, is_consumed)
    if shared := _parse_merged_score_heading(grid, row, anchor, span, options):
        return _split_adjacent_tables(grid, row + 1, shared)
    if _has_second_header_row(grid, row, span, options):
        row += 1
    columns = _parse_columns(grid, row, span, options, is_consumed)
    columns = _align_short_header(grid, row, columns, options)
    return _split_adjacent_tables(grid, row, _mask_coefficient_columns(columns))


def _find_column_span(grid: Grid, row: int, anchor: int, options: ReadOptions, is_consumed: CellPredicate) -> list[int]:
    """Return the indices of the contiguous columns, and of those beyond a spacer that end on the same row."""
    below = range(row, row + 4)
    used = [
        index
        for index, cells in grid.columns.items()
        if not is_consumed(row, index) and not cells.keys().isdisjoint(below)
    ]
    runs = [[index for _, index in run] for _, run in groupby(enumerate(used), lambda pair: pair[1] - pair[0])]
    run_index = next(run_index for run_index, run in enumerate(runs) if anchor in run)
    span = runs[run_index]

    def find_end_row(columns: Sequence[int]) -> int:
        return next(
            index for index in count(row + 1) if all(grid.get_cell(index, column) is None for column in columns)
        )

    def classify_headings(columns: Sequence[int]) -> set[HeadingSpec]:
        return {
            spec
            for index in columns
            if (spec := options.classify_heading(format_cell(grid.get_cell(row, index)), index))
        }

    def is_same_table(run: list[int]) -> bool:
        if max(run[0] - span[-1], span[0] - run[-1]) > _MAX_SPACER_WIDTH + 1:
            return False
        if any(is_value(grid.get_cell(row, index)) for index in run):
            return False
        lacks_names = not any(is_text(grid.get_cell(row + 1, index)) for index in span)
        if lacks_names and run[0] < span[0] and not any(spec.role in FIT_ROLES for spec in classify_headings(run)):
            return True
        return bool(classify_headings(run)) and abs(find_end_row(run) - find_end_row(span)) <= 1

    for neighbours in (reversed(runs[:run_index]), runs[run_index + 1 :]):
        for run in neighbours:
            if not is_same_table(run):
                break
            span = sorted(span + run)
    return span


def _parse_merged_score_heading(
    grid: Grid, row: int, anchor: int, span: Sequence[int], options: ReadOptions
) -> list[ScoreTableColumn]:
    """Return the columns if a score heading is merged over one column per data set, else an empty list."""
    lower = {index: grid.get_cell(row + 1, index) for index in span}
    upper = {index: format_cell(grid.get_cell(row, index)) for index in span}
    merged_indices = [anchor, *takewhile(lambda index: not upper[index], span[span.index(anchor) + 1 :])]
    if len(merged_indices) < 2 or not all(
        is_text(lower[index]) and is_value(grid.get_cell(row + 2, index)) for index in merged_indices
    ):
        return []
    if any(
        bool(options.classify_heading(format_cell(cell))) == (index in merged_indices)
        for index, cell in lower.items()
        if cell is not None
    ):
        return []
    headings = {index: format_cell(lower[index]) or upper[index] for index in span} | {
        index: f"{upper[anchor]} ({lower[index]})" for index in merged_indices
    }
    return [
        ScoreTableColumn(
            index,
            text,
            options.classify_heading(upper[anchor] if index in merged_indices else text, index) or UNKNOWN,
            format_cell(lower[index]) * (index in merged_indices),
        )
        for index, text in headings.items()
    ]


def _has_second_header_row(grid: Grid, row: int, span: Sequence[int], options: ReadOptions) -> bool:
    """Return whether the next row holds headings or units, as opposed to a model with text values."""
    cells = {index: cell for index in span if (cell := grid.get_cell(row + 1, index)) is not None}
    if not cells or any(map(is_value, cells.values())):
        return False
    texts = {index: format_cell(cell) for index, cell in cells.items()}
    specs = [
        options.classify_heading(f"{format_cell(grid.get_cell(row, index))} {text}") or options.classify_heading(text)
        for index, text in texts.items()
    ]
    unit_count = sum(bool(_UNIT.fullmatch(text)) for text in texts.values())
    has_numbers_below = any(is_number(grid.get_cell(row + 2, index)) for index in texts)
    return has_numbers_below and (
        any(spec and spec.role in NUMERIC_ROLES for spec in specs) or 2 * unit_count > len(texts)
    )


def _parse_columns(
    grid: Grid, row: int, span: Sequence[int], options: ReadOptions, is_consumed: CellPredicate
) -> list[ScoreTableColumn]:
    uppers = {index: grid.get_cell(row - 1, index) for index in span if not is_consumed(row - 1, index)}
    if any(map(is_number, uppers.values())):
        uppers = {}
    is_title = sum(cell is not None for cell in uppers.values()) < 2
    columns: list[ScoreTableColumn] = []
    banner = ""
    for index in span:
        lower, upper = format_cell(grid.get_cell(row, index)), format_cell(uppers.get(index))
        banner = upper or banner
        lower_spec = options.classify_heading(lower, index)
        heading, spec = lower, lower_spec
        is_repeated = lower_spec is not None and any(column.spec == lower_spec for column in columns)
        # A merged cell holds its text in its first column only, so "AIC" may stand over "value" and "weight".
        above = banner if lower and (is_repeated or not (lower_spec and lower_spec.is_table_marker)) else upper
        joined_spec = (
            options.classify_heading(f"{above} {lower}".strip()) if above and (lower or not is_title) else None
        )
        if joined_spec and not (
            lower_spec and lower_spec.priority > joined_spec.priority and lower_spec.role == joined_spec.role
        ):
            heading, spec = f"{above} {lower}".strip(), joined_spec
        elif upper and _UNIT.fullmatch(lower):
            heading, spec = upper, options.classify_heading(upper)
        columns.append(ScoreTableColumn(index, heading, spec or UNKNOWN, "" if heading != lower else banner))
    return columns


def _align_short_header(
    grid: Grid, row: int, columns: list[ScoreTableColumn], options: ReadOptions
) -> list[ScoreTableColumn]:
    """Shift the headings right by one column if R's row names have no heading."""
    first = columns[0]
    headed = [column for column in columns if column.heading]
    if not first.heading or first.role == ScoreRole.NAME or len(headed) == len(columns) or columns[len(headed)].heading:
        return columns
    moved = [replace(column, index=after.index) for column, after in zip(headed, columns[1:], strict=False)]
    shifted = [
        ScoreTableColumn(first.index, "", options.classify_heading("", first.index) or UNKNOWN),
        *moved,
        *columns[len(headed) + 1 :],
    ]
    return (
        shifted if _count_type_mismatches(grid, row, shifted) < _count_type_mismatches(grid, row, columns) else columns
    )


def find_coefficient_span(columns: Sequence[ScoreTableColumn]) -> range:
    """Return the indices in `columns` between MuMIn's "(Intercept)" and "df"; empty for any other table."""
    start = next((index for index, column in enumerate(columns) if _INTERCEPT.fullmatch(column.heading)), len(columns))
    end = max((index for index, column in enumerate(columns) if column.heading == "df"), default=0)
    return range(start + 1, end if any(column.role in FIT_ROLES for column in columns[end:]) else 0)


def _mask_coefficient_columns(columns: list[ScoreTableColumn]) -> list[ScoreTableColumn]:
    """Clear the roles of coefficient columns, whose variables may be named N, K or weight."""
    span = find_coefficient_span(columns)
    return [
        replace(column, spec=UNKNOWN)
        if index in span and column.role in NUMERIC_ROLES | {ScoreRole.GROUP} and not column.spec.is_explicit
        else column
        for index, column in enumerate(columns)
    ]


def _count_type_mismatches(grid: Grid, row: int, columns: Sequence[ScoreTableColumn]) -> int:
    """Return the number of columns whose first values are impossible for their role."""
    mismatch_count = 0
    for column in columns:
        cells = [cell for cell in grid.get_cells(range(row + 1, row + 4), column.index) if cell is not None]
        numbers = [number for number in map(guess_number, cells) if number is not None]
        if column.role not in NUMERIC_ROLES or not cells:
            continue
        has_small_counts = all(number.is_integer() and 0 <= number < 40 for number in numbers)
        mismatch_count += (
            not any(map(is_value, cells))
            or (column.role in (ScoreRole.K, ScoreRole.N, ScoreRole.DELTA) and any(number < 0 for number in numbers))
            or (column.role == ScoreRole.WEIGHT and any(number > 1 for number in numbers))
            or (
                column.role in (ScoreRole.SCORE, ScoreRole.LOGLIK)
                and has_small_counts
                and columns[0].role in NUMERIC_ROLES
            )
        )
    return mismatch_count


def has_text_cells(grid: Grid, row: int, column: ScoreTableColumn) -> bool:
    """Return whether the four cells below `row` include text other than MuMIn's "+" indicator."""
    return any(is_text(cell) and cell != "+" for cell in grid.get_cells(range(row + 1, row + 5), column.index))


def _split_adjacent_tables(grid: Grid, row: int, columns: list[ScoreTableColumn]) -> list[ScoreTableHeader]:
    """Start another table at a repeated score or log-likelihood that has its own names or banner."""
    fits = [column.spec for column in columns if column.role in (ScoreRole.SCORE, ScoreRole.LOGLIK)]
    fits = fits or [column.spec for column in columns if column.role in (ScoreRole.DELTA, ScoreRole.RSS)]
    if len(set(fits)) == len(fits):
        return [ScoreTableHeader(row, tuple(columns))]
    parts: list[list[ScoreTableColumn]] = [[]]
    for column in columns:
        current = parts[-1]
        if any(other.role in FIT_ROLES for other in current):
            is_detached = not column.heading or column.index > current[-1].index + 1
            has_new_names = is_detached and has_text_cells(grid, row, column)
            is_repeated = column.role != ScoreRole.UNKNOWN and any(other.spec == column.spec for other in current)
            if is_repeated or has_new_names or (column.banner != current[-1].banner and column.role in NUMERIC_ROLES):
                parts.append([])
        parts[-1].append(column)
    parts = [part for part in parts if any(column.role in FIT_ROLES for column in part)]
    banners = [_find_banner(part) for part in parts]
    has_names = [
        any(column.role == ScoreRole.NAME or has_text_cells(grid, row, column) for column in part) for part in parts
    ]
    if not all(has_names) and (len(set(banners)) < len(banners) or not all(banners[1:])):
        return [ScoreTableHeader(row, tuple(columns))]
    shared = [
        other
        for other in parts[0]
        if other.role not in NUMERIC_ROLES or (other.role == ScoreRole.K and not other.banner)
    ]
    headers = []
    for part, banner, is_named in zip(parts, banners, has_names, strict=True):
        has_k = any(column.role == ScoreRole.K for column in part)
        inherited = [] if is_named else [column for column in shared if not (has_k and column.role == ScoreRole.K)]
        headers.append(ScoreTableHeader(row, (*inherited, *part), banner))
    return headers


def _find_banner(columns: Sequence[ScoreTableColumn]) -> str:
    """Return the text that identifies an adjacent table: its merged heading, or the "Fire" of "AIC (Fire)"."""
    fit = next(column for column in columns if column.role in FIT_ROLES)
    bracketed = re.search(r"\((.+)\)$", fit.heading)
    if bracketed and len(bracketed[1]) > 1:
        return bracketed[1]
    return fit.banner or (columns[0].heading if columns[0].role == ScoreRole.UNKNOWN else "")
