"""Renders a Document as a Word file: the journal table, methods and references, and then the full report."""

import io
from collections import Counter
from collections.abc import Sequence
from itertools import batched, zip_longest
from typing import Any

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Inches, Mm, Pt, RGBColor

from akaike.formatting import truncate_text
from akaike.report.document import (
    CaveatList,
    Chapter,
    Document,
    DocumentBlock,
    ItemList,
    KeyFigures,
    Paragraph,
    PlotGrid,
    Section,
    TableBlock,
    WeightChart,
)
from akaike.report.renderers.images import IMAGE_WIDTH, draw_plots, draw_weight_chart
from akaike.report.renderers.text import measure_width, replace_unprintable

_MAX_TABLE_ROWS, _MAX_UNSPLIT_ROWS = 1000, 25
_MAX_PROPERTY_LENGTH = 255
_MAX_COLUMN_CHARACTERS, _MAX_HEADING_LINE = 50, 10
_INCHES_PER_CHARACTER, _CELL_PADDING = 0.08, 0.18
_ACCENT_COLOUR, _TEXT_COLOUR, _MUTED_COLOUR = "1F4E79", "000000", "55616D"
# Name: font size, colour, and points before and after.
_PARAGRAPH_STYLES = {
    "Normal": (10.5, _TEXT_COLOUR, 0, 6),
    "Title": (20, _ACCENT_COLOUR, 0, 12),
    "Heading 1": (15, _ACCENT_COLOUR, 16, 6),
    "Heading 2": (12, _ACCENT_COLOUR, 14, 4),
    "Caption": (9.5, _TEXT_COLOUR, 8, 4),
    "Table Text": (9, _TEXT_COLOUR, 1.5, 1.5),
    "Note": (8.5, _MUTED_COLOUR, 4, 8),
    "Bibliography": (9.5, _TEXT_COLOUR, 0, 3),
}


def render_docx(document: Document) -> bytes:
    writer = _WordWriter(document)
    writer.add_paragraph(document.title, "Title")
    for index, chapter in enumerate(document.chapters):
        writer.write_chapter(chapter, starts_page=index > 0)
    for section in (*document.front_matter, *document.back_matter):
        writer.write_section(section, "Heading 1")
    buffer = io.BytesIO()
    writer.output.save(buffer)
    return buffer.getvalue()


def _append_element(parent: Any, tag: str, **attributes: str) -> Any:
    """python-docx has no API for fields, borders or repeated header rows."""
    parent.append(element := OxmlElement(tag, {qn(f"w:{name}"): value for name, value in attributes.items()}))
    return element


def _append_field(paragraph: Any, instruction: str, result: str) -> None:
    run = paragraph.add_run(result).element
    _append_element(run.getparent(), "w:fldSimple", instr=instruction).append(run)


class _WordWriter:
    def __init__(self, document: Document) -> None:
        self.output: Any = docx.Document()
        self._caption_counts: Counter[str] = Counter()
        properties, page = self.output.core_properties, self.output.sections[0]
        properties.title = truncate_text(replace_unprintable(document.title), _MAX_PROPERTY_LENGTH)
        properties.author, properties.comments = document.generator, ""
        page.page_width, page.page_height = Mm(210), Mm(297)
        page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Mm(25)
        styles = self.output.styles
        for name, (size, colour, space_before, space_after) in _PARAGRAPH_STYLES.items():
            if name not in styles:
                styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = styles["Normal"]
            font, spacing = styles[name].font, styles[name].paragraph_format
            font.name, font.size, font.color.rgb = "Calibri", Pt(size), RGBColor.from_string(colour)
            spacing.space_before, spacing.space_after, spacing.line_spacing = Pt(space_before), Pt(space_after), 1.05
        styles["Caption"].font.bold = False
        references = styles["Bibliography"].paragraph_format
        references.left_indent, references.first_line_indent = Mm(8), Mm(-8)
        # Looking a style up by name scans every style, which is too slow for each cell.
        self._cell_style_id = styles["Table Text"].style_id
        footer = page.footer.paragraphs[0]
        footer.style = "Note"
        footer.add_run(f"Calculated by {document.generator}. Page ")
        _append_field(footer, "PAGE", "1")

    def add_paragraph(self, text: str, style: str | None = None, label: str = "") -> Any:
        paragraph = self.output.add_paragraph(style=style)
        if label:
            paragraph.add_run(replace_unprintable(label), "Strong")
        paragraph.add_run(replace_unprintable(text))
        return paragraph

    def write_chapter(self, chapter: Chapter, starts_page: bool) -> None:
        self.add_paragraph(chapter.title, "Heading 1").paragraph_format.page_break_before = starts_page
        if chapter.journal_table:
            self._write_table(chapter.journal_table)
        for section in chapter.select_sections("methods"):
            self.write_section(section)
        self.add_paragraph("Findings", "Heading 2")
        for sentence in chapter.summary:
            self.add_paragraph(sentence)
        for section in chapter.sections:
            if section.role not in ("methods", "ranking"):
                self.write_section(section)

    def write_section(self, section: Section, heading_style: str = "Heading 2") -> None:
        if section.title:
            self.add_paragraph(section.title, heading_style)
        for block, next_block in zip_longest(section.blocks, section.blocks[1:]):
            self._write_block(block, section.title)
            if isinstance(block, Paragraph) and isinstance(next_block, PlotGrid | TableBlock):
                self.output.paragraphs[-1].paragraph_format.keep_with_next = True

    def _write_block(self, block: DocumentBlock, section_title: str) -> None:
        match block:
            case Paragraph():
                self.add_paragraph(block.text, {"body": None, "note": "Note", "reference": "Bibliography"}[block.style])
            case CaveatList():
                for caveat in block.caveats:
                    self.add_paragraph(caveat.text, label=f"{caveat.title}. ")
            case ItemList() | KeyFigures():
                for label, text in block.items:
                    self.add_paragraph(text, "List Bullet", label and f"{label}: ")
            case TableBlock():
                self._write_table(block, section_title)
            case WeightChart():
                self._write_figure(draw_weight_chart(block), f"{block.title}.")
            case PlotGrid():
                for plots in batched(block.plots, 2, strict=False):
                    sides = ("Left: ", "Right: ") if len(plots) > 1 else ("",)
                    captions = (f"{side}{plot.title}. {plot.note}" for side, plot in zip(sides, plots, strict=True))
                    self._write_figure(draw_plots(plots), " ".join(map(str.strip, captions)))

    def _add_caption(self, kind: str, text: str) -> Any:
        self._caption_counts[kind] += 1
        paragraph = self.add_paragraph(f"{kind} ", "Caption")
        _append_field(paragraph, rf"SEQ {kind} \* ARABIC", str(self._caption_counts[kind]))
        paragraph.add_run(replace_unprintable(f". {text}"))
        return paragraph

    def _write_figure(self, image: io.BytesIO, caption: str) -> None:
        paragraph = self.output.add_paragraph()
        paragraph.paragraph_format.keep_with_next = True
        run = paragraph.add_run()
        run.add_picture(image, width=Inches(IMAGE_WIDTH))
        run.element.xpath(".//wp:docPr")[0].set("descr", replace_unprintable(caption))
        self._add_caption("Figure", caption)

    def _write_table(self, block: TableBlock, default_title: str = "") -> None:
        self._add_caption(
            "Table", f"{(block.title or default_title).rstrip('.')}."
        ).paragraph_format.keep_with_next = True
        indices = block.major_rows[:_MAX_TABLE_ROWS]
        texts = [
            [column.heading for column in block.columns],
            *(block.format_row(block.rows[index]) for index in indices),
        ]
        table, (widths, font_size) = self.output.add_table(len(texts), len(block.columns)), _fit_table(texts)
        table.autofit = False
        for column, width in zip(table.columns, widths, strict=True):
            column.width = width
        for position, (row, row_texts) in enumerate(zip(table.rows, texts, strict=True)):
            row_index, is_last = indices[position - 1] if position else None, position == len(texts) - 1
            row_properties = row._tr.get_or_add_trPr()
            for tag in ("w:cantSplit", "w:tblHeader")[: 1 if position else 2]:
                _append_element(row_properties, tag)
            for column_index, (cell, text) in enumerate(zip(row.cells, row_texts, strict=True)):
                cell.width, paragraph = widths[column_index], cell.paragraphs[0]
                if not position or is_last:
                    borders = _append_element(cell._tc.get_or_add_tcPr(), "w:tcBorders")
                    for edge, size in (("top", "8"), ("bottom", "4")) if not position else (("bottom", "8"),):
                        _append_element(borders, f"w:{edge}", val="single", sz=size, color=_TEXT_COLOUR)
                paragraph._p.style = self._cell_style_id
                paragraph.paragraph_format.keep_with_next = not position or len(texts) <= _MAX_UNSPLIT_ROWS
                if not block.columns[column_index].is_text:
                    paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT
                    text = text.replace("-", "−", 1) if position and text.startswith("-") else text
                is_bold = not position or row_index in block.highlighted_rows
                run = paragraph.add_run(replace_unprintable(text))
                run.bold = is_bold or (row_index, column_index) in block.bold_cells or None
                run.font.size = font_size
        notes = [block.note, block.minor_label and f"Not shown: {block.minor_label}."]
        if len(indices) < len(block.major_rows):
            notes.append(f"Only the first {len(indices):,} rows are shown; the xlsx report has the rest.")
        self.add_paragraph(" ".join(filter(None, notes)), "Note")


def _fit_table(texts: Sequence[Sequence[str]]) -> tuple[list[Inches], Pt | None]:
    """Return the column widths, and a reduced font size if numbers would otherwise wrap.

    A heading may wrap between words. If the table is too wide, its widest column shrinks first.
    """
    for heading_length in (_MAX_HEADING_LINE, 0):
        lengths = (
            max(map(measure_width, (*heading.split(), heading[:heading_length], *cells)))
            for heading, *cells in zip(*texts, strict=True)
        )
        widths = [_CELL_PADDING + _INCHES_PER_CHARACTER * min(length, _MAX_COLUMN_CHARACTERS) for length in lengths]
        if sum(widths) <= IMAGE_WIDTH:
            break
    excess, widest = sum(widths) - IMAGE_WIDTH, widths.index(max(widths))
    if excess > 0:
        widths[widest] = max(widths[widest] - excess, min(widths[widest], 1.2))
    scale, padding = min(IMAGE_WIDTH / sum(widths), 1.4), _CELL_PADDING * len(widths)
    if scale > 0.99:
        return [Inches(width * scale) for width in widths], None
    text_scale = max((IMAGE_WIDTH - padding) / (sum(widths) - padding), 0.55)
    font_size = Pt(int(2 * text_scale * _PARAGRAPH_STYLES["Table Text"][0]) / 2)
    return [Inches(_CELL_PADDING + (width - _CELL_PADDING) * text_scale) for width in widths], font_size
