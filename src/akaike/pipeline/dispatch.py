"""Turns a parsed dataset of any type into a `Comparison`."""

from dataclasses import replace
from typing import Any

from akaike.datasets.curves import CurveData, CurveOptions
from akaike.datasets.experience import ExperienceData
from akaike.datasets.observations import Observations
from akaike.datasets.regression import RegressionData
from akaike.datasets.scores import ScoreTable
from akaike.datasets.source import ParsedDataset
from akaike.errors import AkaikeError
from akaike.formatting import truncate_text
from akaike.parsing.options import FitOptions, ReadOptions
from akaike.pipeline.comparison import Comparison
from akaike.pipeline.score_comparison import compare_scores
lazy from akaike.distributions.families.registry import select_families
lazy from akaike.fitting.curves.library import resolve_curves
lazy from akaike.pipeline.curves import rank_curves
lazy from akaike.pipeline.distributions import rank_families, select_zero_truncated_families
lazy from akaike.pipeline.pricing import price_experience
lazy from akaike.pipeline.regression import rank_regressions, resolve_families

_MAX_TITLE_LENGTH = 160


def check_families(options: ReadOptions) -> None:
    """Reject an invalid family or link before any input is read."""
    if options.fitting and options.fitting.kind and options.fitting.families is not None:
        select_families(options.fitting.kind, options.fitting.families)
    if options.curve_options:
        resolve_curves(options.curve_options)
    if options.regression:
        resolve_families(options.regression)


def compare_dataset(dataset: ParsedDataset[Any], options: ReadOptions) -> Comparison:
    """Fit, rank and analyse `dataset.data`, and attach the dataset's provenance."""
    try:
        comparison = _compare_data(dataset, options)
    except AkaikeError as error:
        raise dataset.locate_error(error) from None
    return replace(
        comparison,
        title=truncate_text(_build_title(dataset.name, comparison.title), _MAX_TITLE_LENGTH),
        source=dataset.source,
        columns=dataset.columns,
        notes=(*dataset.notes, *comparison.notes),
    )


def _compare_data(dataset: ParsedDataset[Any], options: ReadOptions) -> Comparison:
    match dataset.data:
        case ScoreTable() as scores:
            return compare_scores(scores)
        case RegressionData() as data if options.regression:
            return rank_regressions(data, options.regression, options.criterion, options.c_hat)
        case CurveData() as points:
            return rank_curves(points, options.curve_options or CurveOptions(), options.criterion)
        case ExperienceData() as experience:
            return price_experience(experience, (options.fitting or FitOptions()).families, options.criterion)
        case Observations() as observations:
            fit_options = options.fitting or FitOptions()
            analysis_options = dataset.analysis_options or fit_options.analysis_options
            families = fit_options.families
            if fit_options.zero_truncated:
                families = select_zero_truncated_families(observations, families)
            return rank_families(observations, families, options.criterion, analysis_options)
    raise TypeError(f"unsupported dataset type {type(dataset.data).__name__}")


def _build_title(name: str, subject: str) -> str:
    """Join `name` and `subject`, as in "Motor: claim severity". The default subject is omitted after a name."""
    if not name or subject == Comparison.title:
        return name or subject
    return f"{name}: {subject[0].lower()}{subject[1:]}"
