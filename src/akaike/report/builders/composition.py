"""The one composition of a report: which sections it has, and in what order."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import cast

from akaike.analysis.base import Analysis
from akaike.formatting import format_count
from akaike.pipeline.comparison import Comparison
from akaike.report.builders import ranking
from akaike.report.builders.findings import describe_columns, describe_finding
from akaike.report.builders.methods import build_methods_sections, merge_references
from akaike.report.colours import MINOR_COLOUR, assign_model_colours
from akaike.report.document import (
    CaveatList,
    Chapter,
    DetailLevel,
    Document,
    ItemList,
    KeyFigures,
    Plot,
    PlotGrid,
    Section,
    TableBlock,
)
from akaike.report.labels import list_full_names
from akaike.report.model import Report
lazy from akaike.analysis.averaging.summary import AveragingAnalysis
lazy from akaike.analysis.bootstrap.analysis import BootstrapAnalysis
lazy from akaike.analysis.curves.analysis import CurveAnalysis
lazy from akaike.analysis.diagnostics.penalties import PenaltyAnalysis
lazy from akaike.analysis.diagnostics.regression import RegressionAnalysis
lazy from akaike.analysis.distribution_fit import GoodnessOfFitAnalysis
lazy from akaike.analysis.increased_limits import IncreasedLimitsAnalysis
lazy from akaike.analysis.pricing import PricingAnalysis
lazy from akaike.analysis.regression.predictions import Predictions
lazy from akaike.analysis.regression.relativities import RelativityAnalysis
lazy from akaike.analysis.regression.term_search import TermSearchAnalysis
lazy from akaike.analysis.risk.analysis import RiskAnalysis
lazy from akaike.report.builders import (
    averaging,
    bootstrap,
    curves,
    distributions,
    increased_limits,
    penalties,
    predictions,
    pricing,
    regression,
    relativities,
    risk,
    term_search,
)
lazy from akaike.report.builders.input_rows import build_input_table

_MAX_LISTED_ERRORS = 100
_DEFAULT_TITLE, _STDIN_NAME = "Model comparison", "stdin"


def build_document(report: Report, detail: DetailLevel) -> Document:
    generator = f"akaike {report.version}"
    chapters = list(map(_build_standalone_chapter, report.sections))
    colours: dict[str, str] = {}
    for original, (comparison, definition) in zip(report.comparisons, report.labelled_comparisons, strict=True):
        colours |= assign_model_colours(ranking.list_charted_names(comparison), colours)
        chapters.append(_build_chapter(original, comparison, definition, colours, report, detail))
    front_matter, back_matter = [], []
    if report.errors and detail > DetailLevel.BRIEF:  # a terminal receives them on stderr
        errors = ItemList([("", str(error)) for error in report.errors[:_MAX_LISTED_ERRORS]])
        title = f"{format_count(len(report.errors), 'table')} in this file could not be compared"
        front_matter.append(Section(title, [errors], "warning"))
    if len(chapters) > 1 and detail > DetailLevel.BRIEF:
        chapters, references = merge_references(chapters)
        back_matter.append(references)
    if report.comparisons:
        caveats = CaveatList([caveat for caveat in report.labelled_comparisons[0][0].caveats if caveat.standing])
        back_matter.append(Section("What the weights do and do not mean", [caveats], "main"))
    title = (
        chapters[0].title
        if report.sections
        else ": ".join(filter(None, [_DEFAULT_TITLE, report.file * (report.file != _STDIN_NAME)]))
    )
    return Document(title, generator, front_matter, chapters, back_matter)


def build_summary(comparison: Comparison, definition: str, analyses: Sequence[Section] | None = None) -> list[str]:
    """The headline of each analysis that has one, the finding, and the `definition` of the model labels."""
    if analyses is None:
        analyses = _build_analyses(comparison, DetailLevel.BRIEF)
    return list(filter(None, [*(section.headline for section in analyses), describe_finding(comparison), definition]))


def _build_analyses(comparison: Comparison, detail: DetailLevel) -> list[Section]:
    return [section for analysis in comparison.analyses for section in _build_analysis(analysis, detail)]


def _build_analysis(analysis: Analysis, detail: DetailLevel) -> Iterator[Section]:
    # Each case imports its class when it is tested, so the only analysis of a score table comes first.
    match analysis:
        case AveragingAnalysis():
            return averaging.build_sections(analysis, detail)
        case CurveAnalysis():
            return curves.build_sections(analysis, detail)
        case PenaltyAnalysis():
            return penalties.build_sections(analysis, detail)
        case RegressionAnalysis():
            return regression.build_sections(analysis, detail)
        case TermSearchAnalysis():
            return term_search.build_sections(analysis, detail)
        case RelativityAnalysis():
            return relativities.build_sections(analysis, detail)
        case Predictions():
            return predictions.build_sections(analysis, detail)
        case GoodnessOfFitAnalysis():
            return distributions.build_sections(analysis, detail)
        case RiskAnalysis():
            return risk.build_sections(analysis, detail)
        case PricingAnalysis():
            return pricing.build_sections(analysis, detail)
        case IncreasedLimitsAnalysis():
            return increased_limits.build_sections(analysis, detail)
        case BootstrapAnalysis():
            return bootstrap.build_sections(analysis, detail)
    raise TypeError(f"no report builder for {type(analysis).__name__}")


def _build_standalone_chapter(section: Section) -> Chapter:
    table = next(block for block in section.blocks if isinstance(block, TableBlock))
    return Chapter(section.title, [section.headline], [Section("", section.blocks, "main")], table)


def _build_chapter(
    original: Comparison,
    comparison: Comparison,
    definition: str,
    colours: Mapping[str, str],
    report: Report,
    detail: DetailLevel,
) -> Chapter:
    """`comparison` and `definition` are the result of `label_models` for `original`."""
    analyses = [_apply_colours(section, comparison, colours) for section in _build_analyses(comparison, detail)]
    summary, ranking_section = (
        build_summary(comparison, definition, analyses),
        ranking.build_ranking_section(comparison, detail),
    )
    table, warnings = cast(TableBlock, ranking_section.blocks[0]), list(_build_warnings(comparison))
    overview, results, details = (
        [section for section in analyses if _classify_section(section) == group]
        for group in ("overview", "result", "detail")
    )
    title = _DEFAULT_TITLE if comparison.title == _STDIN_NAME else comparison.title
    if detail is DetailLevel.BRIEF:
        # Even a brief report of a fit lists the columns, because an unused deductible changes every estimate.
        provenance = _build_provenance("How the table was read", comparison, [], bool(comparison.leader.fit))
        return Chapter(
            title, summary, [*results, ranking_section, *warnings, *details, *provenance], table, comparison.source
        )
    figures = [
        *(figure for section in analyses for figure in section.key_figures),
        *ranking.list_key_figures(comparison),
    ]
    source = [("Source", comparison.source), ("SHA-256 of the file", report.sha256)]
    sections = [
        Section("", [KeyFigures(figures)], "overview"),
        *overview,
        Section("", [ranking.build_weight_chart(comparison, colours)], "overview"),
        *warnings,
        *results,
        ranking_section,
        *details,
        *ranking.build_sensitivity_sections(comparison),
        *build_methods_sections(comparison, analyses, f"akaike {report.version}"),
        *_build_provenance("Where the figures come from", comparison, source, True),
    ]
    if detail is DetailLevel.ROW_LEVEL and (input_table := build_input_table(comparison)):
        sections.append(Section("Individual rows", [input_table]))
    return Chapter(
        title,
        summary,
        sections,
        ranking.build_export_table(comparison, table, list_full_names(original)),
        comparison.source,
        ranking.build_journal_table(comparison, table, definition, _select_caption_subject(comparison, report)),
        ranking.build_workings(comparison),
    )


def _classify_section(section: Section) -> str:
    return (
        "overview" if section.role == "overview" else "result" if section.headline or section.is_primary else "detail"
    )


def _select_caption_subject(comparison: Comparison, report: Report) -> str:
    """The title, without a file name, which means nothing in a paper."""
    title = comparison.title.removeprefix(f"{PurePath(report.file).stem}: ")
    return "" if title in (PurePath(report.file).stem, _DEFAULT_TITLE) else title[:1].upper() + title[1:]


def _apply_colours(section: Section, comparison: Comparison, colours: Mapping[str, str]) -> Section:
    """Give each series that is labelled with a model's name that model's colour."""
    names = {model.name for model in comparison.models}

    def colour_plot(plot: Plot) -> Plot:
        series = [
            replace(series, colour=colours.get(series.label, MINOR_COLOUR)) if series.label in names else series
            for series in plot.series
        ]
        return replace(plot, series=series)

    blocks = [
        PlotGrid(list(map(colour_plot, block.plots))) if isinstance(block, PlotGrid) else block
        for block in section.blocks
    ]
    return replace(section, blocks=blocks)


def _build_warnings(comparison: Comparison) -> Iterator[Section]:
    if exclusions := [(model.name, f"{model.reason}.") for model in comparison.excluded]:
        yield Section("Excluded", [ItemList(exclusions)], "warning")
    # A minor caveat concerns only models of negligible weight.
    if caveats := [caveat for caveat in comparison.caveats if not (caveat.standing or caveat.is_minor)]:
        yield Section("Take care with this table", [CaveatList(caveats)], "warning")


def _build_provenance(
    title: str, comparison: Comparison, source: Sequence[tuple[str, str | None]], lists_columns: bool
) -> Iterator[Section]:
    notes = [*(describe_columns(comparison) if lists_columns else ()), *comparison.notes]
    if items := [*((label, text) for label, text in source if text), *(("", note) for note in notes)]:
        yield Section(title, [ItemList(items, is_note=True)], "main")
