"""Renders the ranked tables as one CSV table, unrounded."""

import csv
import io
import re

from akaike.report.document import Document
from akaike.report.renderers.text import replace_unprintable

# Where a spreadsheet would start a formula: at the start of a field, or after another locale's delimiter.
_FORMULA_START = re.compile(r"""(^|[;\t\n])(?=[\s"]*[-=+@＝＋－＠])""")


def render_csv(document: Document) -> bytes:
    """The byte order mark makes Excel decode the file as UTF-8."""
    records = []
    for chapter in document.chapters:
        headings, *rows = chapter.export_table.to_cells()
        title = {"Comparison": chapter.title} if len(document.chapters) > 1 else {}
        records += [title | dict(zip(headings, row, strict=True)) for row in rows]
    field_names = list(dict.fromkeys(name for record in records for name in record))
    buffer = io.StringIO()
    csv.writer(buffer).writerows(
        map(_escape_formula, row)
        for row in (field_names, *([record.get(name, "") for name in field_names] for record in records))
    )
    return buffer.getvalue().encode("utf-8-sig")


def _escape_formula(value: float | str) -> float | str:
    return _FORMULA_START.sub(r"\1'", replace_unprintable(value)) if isinstance(value, str) else value
