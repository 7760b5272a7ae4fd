"""Lays out each chapter as a results sheet, a sheet for each analysis, and the workings."""

import io
import re
from collections.abc import Sequence
from functools import cache

from xlsxwriter import Workbook
from xlsxwriter.utility import xl_rowcol_to_cell

from akaike.report.document import (
    CaveatList,
    Chapter,
    Document,
    FormulaValue,
    ItemList,
    KeyFigures,
    Paragraph,
    PlotGrid,
    RankingTable,
    Section,
    TableBlock,
    WeightChart,
)
from akaike.report.renderers.text import measure_width, replace_unprintable
from akaike.report.renderers.xlsx.charts import DATA_SHEET_NAME, PlotCharts, create_weight_chart
from akaike.report.renderers.xlsx.workings import write_workings
from akaike.report.renderers.xlsx.worksheet import (
    BODY_STYLE,
    HEADER_STYLE,
    HEADING_STYLE,
    LABEL_STYLE,
    MUTED_COLOUR,
    NOTE_STYLE,
    TABLE_STYLE,
    TEXT_COLOUR,
    TITLE_STYLE,
    CellFormula,
    CellStyle,
    WorksheetWriter,
)

_WORKBOOK_OPTIONS = {"in_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
_MAX_SHEET_NAME_LENGTH = 31
_MIN_COLUMN_WIDTH, _MAX_COLUMN_WIDTH, _PAGE_WIDTH = 16, 48, 124  # characters
_MIN_RANKING_WIDTH, _MIN_NAME_WIDTH = 10, 24  # characters
_MAX_MEASURED_ROWS, _MAX_SINGLE_PAGE_ROWS = 200, 25
_PIXELS_PER_CHARACTER, _POINTS_PER_PIXEL = 7, 0.75
_PLOT_HEIGHT, _HEADING_HEIGHT = 330, 26  # pixels
_HIGHLIGHT_COLOUR, _WARNING_COLOUR = "#E8F0F8", "#8A4B00"


def render_xlsx(document: Document) -> bytes:
    buffer = io.BytesIO()
    workbook = Workbook(buffer, _WORKBOOK_OPTIONS)
    workbook.set_properties({"title": replace_unprintable(document.title), "author": document.generator})
    charts = PlotCharts(workbook)
    suffixes = [f" {index + 1}" if index else "" for index in range(len(document.chapters))]
    # Excel reserves "History".
    used_names = {name.casefold() for name in ("History", DATA_SHEET_NAME, *(f"Workings{end}" for end in suffixes))}
    for chapter, suffix in zip(document.chapters, suffixes, strict=True):
        name = _allocate_sheet_name("Report" if chapter.workings and len(suffixes) == 1 else chapter.title, used_names)
        # The ranking comes first, under the summary, so that its header can be frozen.
        sections = [*chapter.select_sections("ranking"), *document.front_matter]
        sections += [*chapter.select_sections("overview", "warning", "main", "methods"), *document.back_matter]
        results = _SectionWriter(workbook, name, chapter.title, sections, charts)
        results.write_summary(chapter)
        results.write_sections()
        results.end_row()
        results.write_paragraph(f"Calculated by {document.generator}.", NOTE_STYLE)
        for section in chapter.sections:
            if section.role == "analysis":
                name = _allocate_sheet_name(section.title + suffix, used_names)
                analysis = _SectionWriter(workbook, name, f"{section.title} ({chapter.title})", [section], charts)
                analysis.write_paragraph(analysis.title, TITLE_STYLE)
                if section.headline:
                    analysis.write_paragraph(section.headline, LABEL_STYLE)
                analysis.write_sections()
        if chapter.workings:
            write_workings(workbook, f"Workings{suffix}", chapter.title, chapter.workings, results.column_widths[1])
    charts.write_data_sheet()
    workbook.close()
    return buffer.getvalue()


def _allocate_sheet_name(title: str, used_names: set[str]) -> str:
    """Returns a valid name that is not in `used_names`, and adds it in lower case."""
    stem = " ".join(re.sub(r"[\[\]:*?/\\'\U00010000-\U0010ffff]", " ", replace_unprintable(title)).split()) or "Report"
    name, copy_number = stem[:_MAX_SHEET_NAME_LENGTH].strip(), 1
    while name.casefold() in used_names:
        suffix = f" ({(copy_number := copy_number + 1)})"
        name = stem[: _MAX_SHEET_NAME_LENGTH - len(suffix)] + suffix
    used_names.add(name.casefold())
    return name


def _compute_column_widths(tables: Sequence[TableBlock]) -> list[float]:
    """A ranking table alone sets the widths. Other tables share columns, and two more fill the page for plots."""
    is_ranking = any(isinstance(table, RankingTable) for table in tables)
    widths: dict[int, float] = {1: _MIN_NAME_WIDTH} if is_ranking else {}
    for table in tables[:1] if is_ranking else tables:
        rows = (*table.rows[:_MAX_MEASURED_ROWS], *table.rows[-1:])
        for index, column in enumerate(table.columns):
            texts = (*column.heading.split(), *(column.format_value(row[index]) for row in rows))
            minimum = widths.get(index, _MIN_RANKING_WIDTH if is_ranking else _MIN_COLUMN_WIDTH)
            widths[index] = min(_MAX_COLUMN_WIDTH, max(minimum, *(measure_width(text) + 3 for text in texts)))
    padding = 0 if is_ranking else (_PAGE_WIDTH - sum(widths.values())) / 2
    return [*(widths[index] for index in sorted(widths)), *([padding, padding] if padding > 0 else [])]


@cache
def _build_table_style(alignment: str, code: str, is_highlighted: bool, is_minor: bool, is_bold: bool) -> CellStyle:
    return TABLE_STYLE._replace(
        bold=is_highlighted or is_bold,
        font_color=MUTED_COLOUR if is_minor else TEXT_COLOUR,
        bg_color=_HIGHLIGHT_COLOUR if is_highlighted else None,
        align=alignment,
        num_format=code,
    )


class _SectionWriter(WorksheetWriter):
    """Writes sections to one worksheet."""

    def __init__(self, workbook: Workbook, name: str, title: str, sections: Sequence[Section], charts: PlotCharts):
        tables = [block for section in sections for block in section.blocks if isinstance(block, TableBlock)]
        super().__init__(workbook, name, _compute_column_widths(tables))
        self.title, self._sections, self._charts = title, sections, charts
        self._ranking_row = 0
        self._table_origins: list[tuple[int, int]] = []
        self._ranking_keys: list[str] = []

    def write_summary(self, chapter: Chapter) -> None:
        headline, *sentences = chapter.summary
        self.write_paragraph(headline, HEADING_STYLE if sentences else TITLE_STYLE)
        for sentence in sentences:
            self.write_paragraph(sentence)
        # A long table pushes the warnings off the first screen.
        titles = [
            title[0].lower() + title[1:]
            for section in self._sections
            if section.role == "warning"
            for block in section.blocks
            for title in ([item.title for item in block.caveats] if isinstance(block, CaveatList) else [section.title])
        ]
        pointer = f" Take care: {'; '.join(titles)}. See below the table." if titles else ""
        self.write_paragraph(f"{chapter.title}.{pointer}", NOTE_STYLE._replace(font_size=10))

    def write_sections(self) -> None:
        for section in self._sections:
            if section.title and section.role not in ("analysis", "ranking"):
                self.write_heading(section.title)
            label_style = LABEL_STYLE._replace(font_color=_WARNING_COLOUR) if section.role == "warning" else LABEL_STYLE
            for block in section.blocks:
                match block:
                    case Paragraph():
                        self.write_paragraph(block.text, NOTE_STYLE if block.style == "note" else BODY_STYLE)
                    case CaveatList():
                        for caveat in block.caveats:
                            self.write_spans((caveat.title, label_style, 2), (caveat.text, BODY_STYLE, None))
                    case ItemList() | KeyFigures():
                        if isinstance(block, KeyFigures):
                            self.write_heading("Key figures")
                        for label, text in block.items:
                            self.write_spans(*[(label, label_style, 2)] * bool(label), (text, BODY_STYLE, None))
                    case TableBlock():
                        self._write_table(block)
                    case WeightChart():
                        self._write_weight_chart(block)
                    case PlotGrid():
                        self._write_plots(block)

    def _write_table(self, table: TableBlock) -> None:
        if table.title:
            self.write_heading(table.title)
        first_column = 1 if self._ranking_keys else 0  # aligns the model names with those of the ranking
        alignments = [
            "left" if column.is_text else "center" if column.key == "rank" else "right" for column in table.columns
        ]
        headings, *rows = table.to_cells()
        self.write_row(headings, [HEADER_STYLE._replace(align=alignment) for alignment in alignments], first_column)
        if isinstance(table, RankingTable):
            self.freeze_header(is_repeated=len(rows) > _MAX_SINGLE_PAGE_ROWS)
            self._ranking_row, self._ranking_keys = self.row_index, [column.key for column in table.columns]
        self._table_origins.append((self.row_index, first_column))
        for row_index, row in enumerate(rows):
            is_highlighted, is_minor = row_index in table.highlighted_rows, row_index in table.minor_rows
            styles = [
                _build_table_style(
                    alignments[index],
                    "General" if isinstance(cell, str) else column.number_format.select_code(cell),
                    is_highlighted,
                    is_minor,
                    (row_index, index) in table.bold_cells,
                )
                for index, (column, cell) in enumerate(zip(table.columns, row, strict=True))
            ]
            cells = [self._resolve_formula(cell) if isinstance(cell, FormulaValue) else cell for cell in row]
            self.write_row(cells, styles, first_column)
        if table.note:
            self.write_paragraph(table.note, NOTE_STYLE)

    def _resolve_formula(self, value: FormulaValue) -> CellFormula:
        def format_reference(match: re.Match[str]) -> str:
            first_row, first_column = self._table_origins[int(match[1])]
            return str(xl_rowcol_to_cell(first_row + int(match[2]), first_column + int(match[3])))

        return CellFormula("=" + re.sub(r"\[(\d+),(\d+),(\d+)\]", format_reference, value.expression), float(value))

    def _write_weight_chart(self, block: WeightChart) -> None:
        last_row = self._ranking_row + block.model_count - 1
        names, weights = (
            [self.worksheet.get_name(), self._ranking_row, index, last_row, index]
            for index in map(self._ranking_keys.index, ("name", "weight"))
        )
        chart = create_weight_chart(self.workbook, block, names, weights)
        height = 60 + block.model_count * (37 if max(len(label) for label, _, _ in block.bars) > 40 else 29)
        chart.set_size(
            {"width": sum(width * _PIXELS_PER_CHARACTER + 5 for width in self.column_widths), "height": height}
        )
        self.end_row()
        # The heading and the chart share one row, so that a page break cannot separate or split them.
        self.worksheet.insert_chart(self.row_index, 0, chart, {"y_offset": _HEADING_HEIGHT, "description": block.title})
        row_height = (height + _HEADING_HEIGHT) * _POINTS_PER_PIXEL + 2
        self.write_spans((block.title, HEADING_STYLE, None), min_height=row_height)

    def _write_plots(self, grid: PlotGrid) -> None:
        width = _PAGE_WIDTH * _PIXELS_PER_CHARACTER // 2
        for start in range(0, len(grid.plots), 2):
            pair = grid.plots[start : start + 2]
            self.end_row()
            for index, plot in enumerate(pair):
                chart = self._charts.create_chart(plot, self.title)
                chart.set_size({"width": width, "height": _PLOT_HEIGHT})
                options = {"x_offset": index * width, "description": plot.title}
                self.worksheet.insert_chart(self.row_index, 0, chart, options)
            self.end_row(_PLOT_HEIGHT * _POINTS_PER_PIXEL + 2)  # one row, which a page break cannot split
            for plot in pair:
                if plot.note:
                    self.write_paragraph(f"{plot.title}. {plot.note}", NOTE_STYLE)
