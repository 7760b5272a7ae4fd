"""Model-averaged estimates, and the importance of each term."""

from collections.abc import Iterator

import numpy as np

from akaike.analysis.averaging.summary import AveragingAnalysis
from akaike.report.document import DetailLevel, DocumentBlock, Paragraph, Section, TableBlock, TableColumn
from akaike.report.number_formats import INTEGER, TEXT, WEIGHT

_METHOD_NOTES = {
    "full": "A model that lacks the term counts as estimating 0, which shrinks a weakly supported term towards 0.",
    "conditional": "Only the models that have the term count, which overstates a weakly supported one.",
}
_STANDARD_ERROR_NOTE = (
    "Standard errors are unconditional: they include the disagreement between the models. Intervals are 1.96 of them "
    "either way, which is rough where the models disagree."
)


def build_sections(analysis: AveragingAnalysis, detail: DetailLevel) -> Iterator[Section]:
    blocks: list[DocumentBlock] = [Paragraph(analysis.note)] if analysis.note else []
    headings = ("Estimate", "Standard error", "Lower 95%", "Upper 95%")
    columns = (TableColumn(analysis.subject, TEXT), *map(TableColumn, headings))
    for average in analysis.averages if analysis.term_names else ():
        values = (array.tolist() for array in (average.estimate, average.se, average.lower, average.upper))
        note = _METHOD_NOTES[average.method] if len(analysis.averages) > 1 else "Every model counts, by its weight."
        note += f" {_STANDARD_ERROR_NOTE}" if average.method == "full" else ""
        title = f"{average.method.capitalize()} average, by {analysis.ranking.criterion} weight"
        blocks.append(TableBlock(title, columns, list(zip(analysis.term_names, *values, strict=True)), note))
    if analysis.importance:
        blocks.append(
            TableBlock(
                "Importance of each term",
                (TableColumn("Term", TEXT), TableColumn("Summed weight", WEIGHT), TableColumn("Models", INTEGER)),
                [(importance.term, importance.weight, importance.model_count) for importance in analysis.importance],
                "The summed weight of the models that have the term. It is not the size of an effect, and a useless "
                "term still gets about 0.3. Compare only terms that are in equally many models.",
            )
        )
    if blocks:
        methods = (
            "Estimates were averaged over the models by weight, with unconditional standard errors (Burnham and "
            "Anderson 2004)."
        )
        has_errors = analysis.term_names and np.isfinite(analysis.averages[0].se).any()
        yield Section("Model averages", blocks, methods=methods if has_errors else "")
