"""The comparison that the public functions return."""

from os import PathLike
from pathlib import Path
from typing import Any

from akaike.pipeline.comparison import Comparison
lazy from akaike.analysis.risk.analysis import get_risk_analysis
lazy from akaike.batch.destination import save_single_report
lazy from akaike.report.model import Report
lazy from akaike.report.renderers.formats import ReportRenderer
lazy from akaike.report.renderers.json_records import build_comparison_record
lazy from akaike.report.renderers.terminal import render_terminal


class DisplayableComparison(Comparison):
    """Ranked models with their caveats. It prints as a table, and displays as one in a notebook."""

    def __repr__(self) -> str:
        return render_terminal(Report("", None, (self,)), hint="The attribute models has them all.")

    def _repr_html_(self) -> str:
        return ReportRenderer(Report("", None, (self,))).render_notebook()

    @property
    def mixture(self) -> dict[str, float | None] | None:
        """For fitted losses, the risk measures of the weighted mixture, shaped like a model's `risk`."""
        if not self.leader.risk:
            return None
        analysis = get_risk_analysis(self)
        return analysis.options.summarize_risk(analysis.mixture)

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON report's record. `pandas.DataFrame(comparison.to_dict()["models"])` gives the table."""
        return build_comparison_record(self)

    def save(self, path: str | PathLike[str], *, include_data: bool = False, overwrite: bool = False) -> Path:
        """Write the report in the format of the suffix of `path`: xlsx, html, md, json, docx, tex or csv."""
        return save_single_report(Report("", None, (self,)), Path(path), include_data, overwrite)


def make_displayable(comparison: Comparison, title: str | None = None) -> DisplayableComparison:
    return DisplayableComparison.from_ranking(comparison, title=title or comparison.title)
