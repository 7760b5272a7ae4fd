"""k beside tr(J⁻¹K), and the weights that each gives."""

from collections.abc import Iterator

from akaike.analysis.diagnostics.penalties import MAX_CHECKED_MODELS, PenaltyAnalysis
from akaike.core.criteria import TIC
from akaike.report.builders.ranking import collapse_minor_rows
from akaike.report.document import DetailLevel, Section, TableBlock, TableColumn
from akaike.report.number_formats import INTEGER, SCORE, TEXT, WEIGHT

_COLUMNS = (
    TableColumn("Model", TEXT),
    TableColumn("k", INTEGER),
    TableColumn("tr(J⁻¹K)", SCORE),
    TableColumn("TIC", SCORE),
    TableColumn("AIC weight", WEIGHT),
    TableColumn("TIC weight", WEIGHT),
)


def build_sections(analysis: PenaltyAnalysis, detail: DetailLevel) -> Iterator[Section]:
    ranking = analysis.ranking
    is_requested = detail > DetailLevel.BRIEF or ranking.criterion == TIC.name
    if not is_requested or not any(model.trace for model in ranking.models[:MAX_CHECKED_MODELS]):
        return
    rows = [
        (row.model.name, row.model.k, row.trace, row.tic, row.weight_by_k, row.weight_by_trace) for row in analysis.rows
    ]
    note = (
        "AIC takes the optimism of a fit to be k, which holds if the model is right. TIC estimates it from the data, "
        "as tr(J⁻¹K), which is noisy in a small sample."
    )
    if len(rows) < len(ranking.models):
        note += " Both weights are shares among these leading models alone. A boundary fit has no TIC."
    yield Section(
        "Penalty check",
        [collapse_minor_rows(TableBlock("k beside the estimated optimism", _COLUMNS, rows, note), ranking)],
    )
