"""Renders a report as plain text."""

import shutil
import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import replace

from akaike.formatting import truncate_text
from akaike.report.builders.composition import build_document
from akaike.report.document import CaveatList, DetailLevel, ItemList, Paragraph, Section, TableBlock
from akaike.report.model import Report
from akaike.report.renderers.text import measure_width, replace_unprintable

_MAX_LINE_WIDTH = 110


def render_terminal(report: Report, *, lists_all: bool = False, hint: str = "") -> str:
    """Prints the leading models unless `lists_all`. `hint` is a sentence that says how to see the others."""
    document = build_document(report, DetailLevel.BRIEF)
    paragraphs = []
    for chapter in document.chapters:
        paragraphs.append(f"{chapter.title} ({chapter.source})" if chapter.source else chapter.title)
        paragraphs += [
            *map(_wrap_text, chapter.summary),
            *(_format_section(section, lists_all, hint) for section in chapter.sections),
        ]
    paragraphs += (_format_section(section, lists_all, hint) for section in document.back_matter)
    # Most console code pages lack the minus sign.
    return replace_unprintable("\n\n".join(filter(None, paragraphs))).replace("−", "-")


def _format_section(section: Section, lists_all: bool, hint: str) -> str:
    heading = f"{section.title}\n" if section.title and section.role != "analysis" else ""
    return heading + "\n\n".join(_format_blocks(section, lists_all, hint))


def _format_blocks(section: Section, lists_all: bool, hint: str) -> Iterator[str]:
    for block in section.blocks:
        match block:
            case Paragraph():
                yield _wrap_text(block.text)
            case CaveatList():
                yield _format_bullets(caveat.full_text for caveat in block.caveats)
            case ItemList():
                yield _format_bullets(f"{label}: {text}" if label else text for label, text in block.items)
            case TableBlock():
                rows = block.rows if lists_all else [block.rows[index] for index in block.major_rows]
                omission = f"Not shown: {block.minor_label}. {hint}" if len(rows) < len(block.rows) else ""
                lines = [
                    block.title,
                    *_format_table(replace(block, rows=rows)),
                    *map(_wrap_text, (omission, block.note)),
                ]
                yield "\n".join(filter(None, lines))


def _format_table(table: TableBlock) -> list[str]:
    padded_columns = []
    for index, column in enumerate(table.columns):
        cells = [column.heading, *(truncate_text(column.format_value(row[index])) for row in table.rows)]
        widths = list(map(measure_width, cells))
        column_width, pad_cell = max(widths), str.ljust if column.is_text else str.rjust
        padded_columns.append(
            [pad_cell(cell, len(cell) + column_width - width) for cell, width in zip(cells, widths, strict=True)]
        )
    return ["  ".join(row).rstrip() for row in zip(*padded_columns, strict=True)]


def _format_bullets(items: Iterable[str]) -> str:
    return "\n".join(_wrap_text(item, "- ") for item in items)


def _wrap_text(text: str, bullet: str = "") -> str:
    width = min(shutil.get_terminal_size((100, 24)).columns, _MAX_LINE_WIDTH)
    return textwrap.fill(text, width, initial_indent=bullet, subsequent_indent=" " * len(bullet))
