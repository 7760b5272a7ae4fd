"""Builds `CurveData` from columns of cells: stacks replicates, drops blanks and converts log doses."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta

import numpy as np

from akaike.arrays import BoolArray, FloatArray, IndexArray
from akaike.datasets.curves import CurveData, CurveOptions
from akaike.datasets.source import ParsedDataset
from akaike.datasets.variables import Factor
from akaike.errors import AkaikeError, OptionHint
from akaike.formatting import format_count, format_names, quote_text
from akaike.parsing.cell_sequences import factorize_cells, find_texts, flag_cells
from akaike.parsing.cells import Cell, format_cell, is_missing_marker, is_number, normalize_label
from akaike.parsing.numbers import DecimalMark
from akaike.parsing.records.amounts import describe_invalid_amount, parse_amounts

_LOG_HEADING = re.compile(r"(?i)(?:(?P<natural>ln)|log(?:(?P<binary>2)|10)?)(?![a-z\d])|log(?=dose|conc)")
_DOSE_HEADING = re.compile(r"(?i)dose|conc|agonist|inhibitor|drug|molar|\[|\b[munpµμ]?M\b")
_DOSE_RESPONSE_CURVE = re.compile(r"(?i)logistic\d")
_ZERO_DOSE = re.compile(r"(?i)[-−](inf(inity)?|∞)|control|vehicle")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[T ][\d:.]+)?$")
_REPLICATE_SUFFIX = re.compile(r"(?i)[\s_.:#(-]*(?:rep(?:licate)?|(?<![a-z])y)?[\s_.-]*(?<!\d)\d{1,2}\)?$")
_MAX_LOG10_DOSE = 99
_MIN_MERGED_SHARE = 0.4


@dataclass(frozen=True, eq=False)
class PointColumn:
    heading: str
    cells: Sequence[Cell | None]
    format_location: Callable[[Sequence[int]], str]
    """Names the cells at the given indices; with none, the column."""


@dataclass(frozen=True, eq=False)
class PointColumns:
    """Columns of equal length."""

    x: PointColumn
    replicates: Sequence[PointColumn]
    """One or more columns of y."""
    optional: Mapping[str, PointColumn]
    """Any of weights, sd and group."""
    replicate_groups: Sequence[str] = ()
    """The group of each column of y, if groups lie side by side."""


def strip_replicate_suffix(heading: str) -> str:
    """Return "Control" for "Control 2" or "Control_rep2", and "Rep" for "Rep2"."""
    return _REPLICATE_SUFFIX.sub("", heading) or re.sub(r"[\W_]*\d+$", "", heading) or heading


def infer_log_base(heading: str, log_x: bool | None, options: CurveOptions) -> float | None:
    """Return the base if x holds log doses. Without `log_x`, that needs a heading such as "log dose"."""
    match = _LOG_HEADING.match(heading)
    if log_x is None:
        # A curve that the caller chose may be meant for the logarithms themselves.
        is_automatic = not options.curves and _DOSE_HEADING.search(heading)
        log_x = bool(
            match and not options.models and (is_automatic or _DOSE_RESPONSE_CURVE.search(str(options.curves)))
        )
    if not log_x:
        return None
    return math.e if match and match["natural"] else 2 if match and match["binary"] else 10


def parse_points(
    columns: PointColumns, decimal_mark: DecimalMark | None, log_base: float | None, is_relative: bool
) -> ParsedDataset[CurveData]:
    y_matrix = np.column_stack([_read_numbers(column, decimal_mark) for column in columns.replicates])
    has_y = ~np.isnan(y_matrix)
    x, x_name, notes = _read_x(columns.x, decimal_mark, log_base)
    if any(find_texts(column.cells, "%$") for column in (columns.x, *columns.replicates)):
        notes.append("A percentage is read without its sign: 50% is 50.")
    values = {"x": x}
    group_column, levels = columns.optional.get("group"), tuple[str, ...]()
    for field, column in columns.optional.items():
        if column is group_column:
            levels, values[field] = _encode_groups(column.cells)
        else:
            values[field] = _read_numbers(column, decimal_mark)
    sources = {"x": columns.x, **columns.optional}

    is_complete = has_y.copy()
    for field, column in sources.items():
        _check_not_merged(column, has_y.any(axis=1))
        is_unusable = np.isnan(values[field]) | ((values[field] == 0) & (field == "weights"))
        if count := int(is_complete[is_unusable].sum()):
            reason = "a weight of 0 or none" if field == "weights" else f"no {quote_text(column.heading)}"
            notes.append(f"Left out: {format_count(count, 'point')} with {reason}.")
            is_complete[is_unusable] = False
    if count := int((~has_y[~np.isnan(x)]).sum()):
        markers = {text for column in columns.replicates for text in find_texts(column.cells, "^[^0-9]+$")}
        examples = f", entered as {format_names(sorted(markers))}" if markers else ""
        notes.append(f"Left out: {format_count(count, 'blank or missing value')} of y{examples}.")
    rows, replicates = np.nonzero(is_complete)

    def locate_error(error: AkaikeError) -> AkaikeError:
        indices = list(error.indices)
        if error.field == "y":
            replicate = int(replicates[indices[0]]) if indices else 0
            sources["y"] = columns.replicates[replicate]
            indices = [index for index in indices if replicates[index] == replicate]
        column = sources.get(error.field)
        return error.add_location(column.format_location(rows[indices].tolist()) if column else "")

    group = None
    if columns.replicate_groups:
        levels, codes = _encode_groups(columns.replicate_groups)
        group = _select_levels(levels, codes[replicates].astype(np.intp))
    elif group_column:
        group = _select_levels(levels, values["group"][rows].astype(np.intp))
    y_headings = {column.heading for column in columns.replicates}
    y_headings = y_headings if len(y_headings) == 1 else set(map(strip_replicate_suffix, y_headings))
    weights, sd = (values[field][rows] if field in values else None for field in ("weights", "sd"))
    try:
        y_name = y_headings.pop() if len(y_headings) == 1 else "y"
        data = CurveData(x[rows], y_matrix[rows, replicates], weights, sd, is_relative, group, x_name, y_name)
    except AkaikeError as error:
        raise locate_error(error) from None
    return ParsedDataset(data, notes=tuple(notes), locate_error=locate_error)


def _read_x(
    column: PointColumn, decimal_mark: DecimalMark | None, log_base: float | None
) -> tuple[FloatArray, str, list[str]]:
    """Return the values, their name, and a note if they were converted."""
    if log_base:
        power = f"{'e' if log_base == math.e else log_base} to the power of {quote_text(column.heading)}"
        note = f"x is the dose, {power}. Parameters, predictions and interpolated values are in doses too."
        return _read_doses(column, decimal_mark, log_base), "dose", [note]
    if dates := _read_days(column):
        name = f"days since {str(dates[1]).removesuffix(' 00:00:00')}"
        return dates[0], name, [f"x is {quote_text(column.heading)} in {name}."]
    return _read_numbers(column, decimal_mark), column.heading, []


def _read_numbers(column: PointColumn, decimal_mark: DecimalMark | None) -> FloatArray:
    """Return NaN for a blank or a marker such as NA, and raise for any other cell that is not a number."""
    cells = column.cells
    if percentages := find_texts(cells, "%$"):
        if any(is_number(cell) for cell in cells):
            cause = (
                f"{quote_text(column.heading)} mixes percentages such as {quote_text(min(percentages))} with numbers"
            )
            raise AkaikeError(cause, "Write every value in one way").add_location(column.format_location([]))
        cells = _strip_percent_signs(cells)
    numbers = parse_amounts(cells, decimal_mark)
    for index in np.flatnonzero(np.isnan(numbers)).tolist():
        if (cell := column.cells[index]) is not None and not is_missing_marker(cell):
            description, remedy, hints = describe_invalid_amount(cell)
            error = AkaikeError(f"{quote_text(column.heading)} is {description}", remedy, *hints)
            raise error.add_location(column.format_location([index]))
    for text in filter(is_number, find_texts(column.cells, r"\*$")):
        raise AkaikeError(
            f"{quote_text(text)} ends in an asterisk, which is how Prism marks an excluded value",
            "Clear the cell to leave the point out, or remove the asterisk to keep it",
        ).add_location(column.format_location([int(flag_cells(column.cells, [text]).argmax())]))
    return numbers


def _strip_percent_signs(cells: Sequence[Cell | None]) -> list[Cell | None]:
    return [cell.rstrip("% ") or cell if isinstance(cell, str) else cell for cell in cells]


def _read_days(column: PointColumn) -> tuple[FloatArray, datetime] | None:
    """Return days since the earliest date, and that date, if every value is a date or ISO date text."""
    times: list[datetime | None] = []
    for cell in column.cells:
        is_date = isinstance(cell, date) or (isinstance(cell, str) and _ISO_DATE.match(cell))
        if not is_date and cell is not None and not is_missing_marker(cell):
            return None
        try:
            times.append(datetime.fromisoformat(str(cell)) if is_date else None)
        except ValueError:
            return None
    if not (origin := min(filter(None, times), default=None)):
        return None
    return np.array([(time - origin) / timedelta(days=1) if time else np.nan for time in times]), origin


def _read_doses(column: PointColumn, decimal_mark: DecimalMark | None, log_base: float) -> FloatArray:
    is_zero = [isinstance(cell, str) and bool(_ZERO_DOSE.fullmatch(cell)) for cell in column.cells]
    cells = [None if has_zero_dose else cell for cell, has_zero_dose in zip(column.cells, is_zero, strict=True)]
    logs = _read_numbers(PointColumn(column.heading, cells, column.format_location), decimal_mark)
    if (too_large := np.flatnonzero(logs * math.log10(log_base) > _MAX_LOG10_DOSE)).size:
        raise AkaikeError(
            f"{logs[too_large[0]]:g} is too large to be the logarithm of a dose",
            "Read x as it is",
            OptionHint("log_x", False),
        ).add_location(column.format_location(too_large[:1].tolist()))
    return np.where(is_zero, 0.0, float(log_base) ** logs)


def _check_not_merged(column: PointColumn, has_y: BoolArray) -> None:
    """Reject a column that is blank beside much of y: it probably states each value once, as merged cells do."""
    blanks = np.flatnonzero(flag_cells(column.cells, [None]) & has_y).tolist()
    if len(blanks) >= max(2, _MIN_MERGED_SHARE * has_y.sum()):
        raise AkaikeError(
            f"{quote_text(column.heading)} is blank in {len(blanks):,} of the {has_y.sum():,} rows that have a y, "
            "so each value may apply to the rows below it",
            "Fill in every row, with NA where a value is missing",
        ).add_location(column.format_location(blanks[:1]))


def _encode_groups(cells: Sequence[Cell | None]) -> tuple[tuple[str, ...], FloatArray]:
    """Return the labels in order of appearance, ignoring case, and each cell's index among them or NaN."""
    distinct_cells, indices = factorize_cells(cells)
    codes, labels = [], dict[str, tuple[int, str]]()
    for text in map(format_cell, distinct_cells):
        is_missing = text in ("", "NA", "#N/A")  # "none" and "-" may name a control group
        codes.append(math.nan if is_missing else labels.setdefault(normalize_label(text), (len(labels), text))[0])
    return tuple(text for _, text in labels.values()), np.array(codes, dtype=float)[indices]


def _select_levels(levels: Sequence[str], codes: IndexArray) -> Factor:
    used, new_codes = np.unique(codes, return_inverse=True)
    return Factor(tuple(levels[code] for code in used.tolist()), new_codes)
