"""Appends styled rows to a worksheet. Row and column indices are zero-based."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from xlsxwriter import Workbook

from akaike.report.renderers.text import measure_width, replace_unprintable

ACCENT_COLOUR, TEXT_COLOUR, MUTED_COLOUR, BORDER_COLOUR = "#1F4E79", "#1C2733", "#55616D", "#D5DBE1"
_LINE_SPACING = 1.36
_MAX_ROW_HEIGHT = 409  # points
_MAX_CELL_LENGTH = 32_767  # UTF-16 code units
_MAX_PORTRAIT_WIDTH = 175  # characters


class CellStyle(NamedTuple):
    """The fields are XlsxWriter format properties."""

    font_size: int = 11
    bold: bool = False
    font_color: str = TEXT_COLOUR
    bg_color: str | None = None
    align: str = "left"
    valign: str = "top"
    bottom: int = 0
    num_format: str = "General"


BODY_STYLE = CellStyle()
TITLE_STYLE = CellStyle(14, True, ACCENT_COLOUR)
HEADING_STYLE = CellStyle(12, True, ACCENT_COLOUR)
LABEL_STYLE = CellStyle(bold=True)
NOTE_STYLE = CellStyle(9, font_color=MUTED_COLOUR)
TABLE_STYLE = CellStyle(valign="vcenter", bottom=1)
HEADER_STYLE = CellStyle(bold=True, font_color="#FFFFFF", bg_color=ACCENT_COLOUR, valign="vcenter")


class CellFormula(NamedTuple):
    """The only value that is written as a formula. A string that starts with = stays text."""

    expression: str
    result: float | str
    """Stored for viewers that do not calculate."""


type CellContent = float | str | CellFormula | None


class WorksheetWriter:
    def __init__(self, workbook: Workbook, name: str, column_widths: Sequence[float]) -> None:
        self.workbook, self.column_widths = workbook, column_widths
        self.worksheet = worksheet = workbook.add_worksheet(name)
        self.row_index = 0
        self._formats: dict[CellStyle, Any] = {}
        for index, width in enumerate(column_widths):
            worksheet.set_column(index, index, width)
        worksheet.hide_gridlines(2)
        worksheet.fit_to_pages(1, 0)
        worksheet.set_margins(left=0.5, right=0.5)
        worksheet.set_footer("&C&A, page &P of &N")
        if sum(column_widths) > _MAX_PORTRAIT_WIDTH:
            worksheet.set_landscape()

    def end_row(self, height: float | None = None) -> None:
        """`height` is in points. None leaves the default."""
        if height:
            self.worksheet.set_row(self.row_index, min(height, _MAX_ROW_HEIGHT))
        self.row_index += 1

    def write_row(self, values: Sequence[CellContent], styles: Sequence[CellStyle], first_column: int = 0) -> None:
        line_count = 1
        for column_index, (value, style) in enumerate(zip(values, styles, strict=True), start=first_column):
            self._write_cell(column_index, value, style)
            if isinstance(value, str) and 2 * len(value) > self.column_widths[column_index] - 4:
                line_count = max(line_count, _count_lines(value, style, self.column_widths[column_index]))
        self.end_row(_compute_height(line_count, BODY_STYLE) if line_count > 1 else None)

    def write_spans(self, *spans: tuple[CellContent, CellStyle, int | None], min_height: float = 0) -> None:
        """Each span is a value, a style and a number of columns to merge, or None for all the remaining columns."""
        start, height = 0, min_height
        for value, style, column_count in spans:
            stop = start + column_count if column_count else len(self.column_widths)
            if stop - start > 1:
                # With no format, the covered cells are not written.
                self.worksheet.merge_range(self.row_index, start, self.row_index, stop - 1, "", None)
            self._write_cell(start, value, style)
            # Spreadsheets do not fit the row height to merged cells.
            text = value if isinstance(value, str) else ""
            height = max(height, _compute_height(_count_lines(text, style, sum(self.column_widths[start:stop])), style))
            start = stop
        self.end_row(height)

    def write_paragraph(self, text: str, style: CellStyle = BODY_STYLE) -> None:
        self.write_spans((text, style, None))

    def write_heading(self, text: str) -> None:
        self.end_row()
        self.write_paragraph(text, HEADING_STYLE)

    def freeze_header(self, is_repeated: bool = True) -> None:
        """Freezes the rows written so far. `is_repeated` prints the last of them on each page."""
        self.worksheet.freeze_panes(self.row_index, 0)
        if is_repeated:
            self.worksheet.repeat_rows(self.row_index - 1)

    def _write_cell(self, column_index: int, value: CellContent, style: CellStyle) -> None:
        row_index, cell_format = self.row_index, self._formats.get(style) or self._add_format(style)
        if isinstance(value, CellFormula):
            self.worksheet.write_formula(row_index, column_index, value.expression, cell_format, value.result)
        elif value is None or value == "":
            self.worksheet.write_blank(row_index, column_index, None, cell_format)
        elif isinstance(value, str):
            text = replace_unprintable(value).encode("utf-16-le")[: 2 * _MAX_CELL_LENGTH].decode("utf-16-le", "ignore")
            self.worksheet.write_string(row_index, column_index, text, cell_format)
        else:
            self.worksheet.write_number(row_index, column_index, value, cell_format)

    def _add_format(self, style: CellStyle) -> Any:
        properties = {name: value for name, value in style._asdict().items() if value}
        border = {"bottom_color": BORDER_COLOUR} if style.bottom else {}
        return self._formats.setdefault(style, self.workbook.add_format({**properties, **border, "text_wrap": True}))


def _count_lines(text: str, style: CellStyle, column_width: float) -> int:
    characters_per_line = column_width * 11 / style.font_size * (0.98 if style.bold else 1.05) - 2
    return max(1, math.ceil(measure_width(text) / characters_per_line))


def _compute_height(line_count: int, style: CellStyle) -> float:
    return line_count * style.font_size * _LINE_SPACING + 3
