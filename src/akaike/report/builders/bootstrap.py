"""The variation of the ranking across bootstrap resamples."""

from collections.abc import Iterator

from akaike.analysis.bootstrap.analysis import BootstrapAnalysis
from akaike.formatting import format_count
from akaike.report.builders.ranking import collapse_minor_rows
from akaike.report.document import (
    DetailLevel,
    Section,
    TableBlock,
    TableColumn,
)
from akaike.report.number_formats import INTEGER, PERCENT, TEXT, WEIGHT

_COLUMNS = (
    TableColumn("Model", TEXT),
    TableColumn("Wins", PERCENT),
    TableColumn("Weight", WEIGHT),
    TableColumn("Lower 95%", WEIGHT),
    TableColumn("Upper 95%", WEIGHT),
    TableColumn("At a boundary", INTEGER),
    TableColumn("Failed", INTEGER),
)


def build_sections(analysis: BootstrapAnalysis, detail: DetailLevel) -> Iterator[Section]:
    rows = []
    for model in analysis.ranking.models:
        record = analysis.model_summaries[model.name]
        interval = record.weight_interval or (None, None)
        rows.append((model.name, record.win_share, model.weight, *interval, record.at_boundary, record.failed))
    resamples = format_count(analysis.options.bootstrap, "resample")
    title = f"Every model refitted to {resamples}, with seed {analysis.options.seed}"
    note = (
        "Rows are drawn with replacement, so the spread shows what other data of this size might have given. A fit "
        "that collapses to a simpler model gives its win to that model."
    )
    table = collapse_minor_rows(TableBlock(title, _COLUMNS, rows, note, highlighted_rows=[0]), analysis.ranking)
    methods = f"Sampling error was assessed by refitting every model to {resamples} of the rows, with replacement."
    yield Section("Stability", [table], methods=methods)
