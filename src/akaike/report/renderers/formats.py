"""Renders a report in the file formats. A format's library is imported on first use."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from akaike.report.document import DetailLevel, Document
from akaike.report.model import Report
lazy from akaike.report.builders.composition import build_document
lazy from akaike.report.renderers.csv_table import render_csv
lazy from akaike.report.renderers.json_records import render_json
lazy from akaike.report.renderers.templating import render_template
lazy from akaike.report.renderers.word import render_docx
lazy from akaike.report.renderers.xlsx.workbook import render_xlsx


@dataclass(frozen=True)
class ReportRenderer:
    """Composes the document once for all formats."""

    report: Report
    template_directory: Path | None = None
    include_data: bool = False

    @cached_property
    def document(self) -> Document:
        return build_document(self.report, DetailLevel.ROW_LEVEL if self.include_data else DetailLevel.FULL)

    def render_format(self, suffix: str) -> bytes:
        if suffix == "xlsx":
            return render_xlsx(self.document)
        if suffix == "docx":
            return render_docx(self.document)
        if suffix == "csv":
            return render_csv(self.document)
        if suffix == "json":
            return render_json(self.report, include_data=self.include_data).encode()
        name = f"report.{suffix}"
        return render_template(name, self.template_directory, report=self.report, document=self.document).encode()

    def render_notebook(self) -> str:
        """An HTML fragment for the first comparison."""
        return render_template("notebook.html", None, document=self.document)
