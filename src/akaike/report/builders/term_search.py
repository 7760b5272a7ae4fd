"""The steps of a stepwise search, and the change in score from dropping each term."""

from collections.abc import Iterator
from dataclasses import astuple

from akaike.analysis.regression.term_search import TermSearchAnalysis
from akaike.formatting import quote_text
from akaike.report.document import DetailLevel, Section, TableBlock, TableColumn
from akaike.report.number_formats import INTEGER, SCORE, TEXT


def build_sections(analysis: TermSearchAnalysis, detail: DetailLevel) -> Iterator[Section]:
    criterion, tables = analysis.ranking.criterion, []
    changes = (
        TableColumn("Change in k", INTEGER),
        TableColumn("Change in log-likelihood", SCORE),
        TableColumn(f"Change in {criterion}", SCORE),
    )
    if analysis.drop_one:
        title = f"Dropping each term of {quote_text(analysis.ranking.leader.name)}"
        note = f"A rise in {criterion} favours keeping the term. A term that another needs is not dropped."
        tables.append(
            TableBlock(title, (TableColumn("Dropped", TEXT), *changes), list(map(astuple, analysis.drop_one)), note)
        )
    if analysis.steps:
        tables.append(
            TableBlock("Steps of the search", (TableColumn("Step", TEXT), *changes), list(map(astuple, analysis.steps)))
        )
    methods = f"Terms were selected by a stepwise search in both directions, by {criterion}." * (
        analysis.steps is not None
    )
    if tables:
        yield Section("Terms", tables, methods=methods)
