"""Chooses the score column of a table, and checks the table's own differences and weights against it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from akaike.arrays import FloatArray
from akaike.core.criteria import AIC, CRITERIA, Criterion
from akaike.core.rounding import compute_last_digit_unit, compute_rounding_error
from akaike.core.weights import compute_weights
from akaike.errors import AkaikeError
from akaike.formatting import quote_text
from akaike.parsing.score_headings import ScoreRole
from akaike.parsing.scores.header import ScoreTableColumn
from akaike.parsing.scores.score_columns import ScoreColumns
from akaike.parsing.scores.series import ScoreSeries

_MIN_WEIGHT_DEFICIT = 0.01


def select_score_columns(reader: ScoreColumns) -> list[ScoreSeries]:
    """Return the primary series first: the requested one, else that matching the deltas or weights, else AIC."""
    requested = reader.options.criterion
    columns, differences = _group_by_criterion(reader, ScoreRole.SCORE), _group_by_criterion(reader, ScoreRole.DELTA)
    if not columns or (requested in differences and requested not in columns):
        columns = differences
    if not columns:
        return []
    by_criterion = {
        criterion: ScoreSeries(column, criterion, reader.read_numbers_or_nan(column))
        for criterion, (column, *_) in columns.items()
    }
    ranked = sorted(by_criterion.values(), key=lambda series: series.criterion is not AIC)
    matching = (series for series in ranked if len(ranked) > 1 and _has_matching_derived_column(reader, series))
    primary = by_criterion[requested] if requested and requested in by_criterion else next(matching, ranked[0])
    others = [series for series in ranked if series is not primary]
    if reader.options.use == "loglik":
        return [primary, *others]
    reader.select_unique_column(columns[primary.criterion], primary.criterion.name)
    primary = replace(primary, values=reader.read_numbers(primary.column))
    if primary.is_difference and (primary.values < 0).any():
        error = AkaikeError(
            f"{quote_text(primary.column.heading)} has negative values, so it is not each score minus the minimum",
            "Give the scores themselves, or differences from the best model",
            indices=np.flatnonzero(primary.values < 0).tolist(),
        )
        raise reader.locate_error(error, primary.column)
    return [primary, *others]


def _group_by_criterion(reader: ScoreColumns, role: ScoreRole) -> dict[Criterion, list[ScoreTableColumn]]:
    columns: dict[Criterion, list[ScoreTableColumn]] = {}
    for column in reader.find_columns(role):
        if criterion := _resolve_criterion(reader, column):
            columns.setdefault(criterion, []).append(column)
    return columns


def _resolve_criterion(reader: ScoreColumns, column: ScoreTableColumn) -> Criterion | None:
    if column.spec.criterion:
        return CRITERIA[column.spec.criterion]
    if column.spec.is_explicit:
        return reader.options.criterion or AIC
    if reader.find_columns(ScoreRole.SCORE) or reader.find_columns(ScoreRole.LOGLIK):
        return None
    # A bare "delta" with nothing else to go by is in the criterion that is asked for, or that heads the weights.
    criteria = (weights.spec.criterion for weights in reader.find_columns(ScoreRole.WEIGHT))
    return reader.options.criterion or CRITERIA.get(next(criteria, None) or "")


def _has_matching_derived_column(reader: ScoreColumns, scores: ScoreSeries) -> bool:
    return bool(
        _find_matching_differences(reader, scores)
        or _find_matching_weights(reader, scores, _find_related_columns(reader, ScoreRole.WEIGHT, scores))
    )


def _find_related_columns(reader: ScoreColumns, role: ScoreRole, scores: ScoreSeries) -> list[ScoreTableColumn]:
    """Return the columns with `role` whose heading names no other criterion."""
    allowed = (None, scores.criterion.name.lower())
    return [
        column for column in reader.find_columns(role) if column.spec.criterion in allowed and column != scores.column
    ]


def _compute_rounding_errors(values: FloatArray) -> FloatArray:
    """Treat integers among decimals as having dropped trailing zeros, not as less precise."""
    errors, is_integer = compute_rounding_error(values), values == np.round(values)
    return (
        errors
        if is_integer.all()
        else np.where(is_integer, errors - 0.5 + compute_last_digit_unit(values[~is_integer]).max() / 2, errors)
    )


def _find_matching_differences(reader: ScoreColumns, scores: ScoreSeries) -> ScoreTableColumn | None:
    is_scored = ~np.isnan(scores.values)
    for column in _find_related_columns(reader, ScoreRole.DELTA, scores) if is_scored.any() else ():
        differences = reader.read_numbers_or_nan(column)[is_scored]
        if (differences >= 0).all():
            offsets = scores.values[is_scored] - differences
            tolerance = _compute_rounding_errors(scores.values[is_scored]) + _compute_rounding_errors(differences)
            if (offsets - tolerance).max() <= (offsets + tolerance).min():
                return column
    return None


def select_ranking_differences(reader: ScoreColumns, scores: ScoreSeries) -> FloatArray | None:
    """Return the stated differences if they have more digits than the scores or show that the best model is missing."""
    if scores.is_difference:
        return scores.values
    column = _find_matching_differences(reader, scores)
    if column is None:
        return None
    is_scored = ~np.isnan(scores.values)
    differences = np.where(is_scored, reader.read_numbers_or_nan(column), np.nan)
    # Ignore digits that come from floating-point subtraction.
    if (
        compute_last_digit_unit(differences[is_scored].round(8)).min()
        < compute_last_digit_unit(scores.values[is_scored]).min()
    ):
        reader.record_use(column, "differences, which have more digits than the scores")
        return differences
    reader.record_use(column, "differences, which agree with the scores")
    min_difference = np.nanmin(differences)
    return scores.values - np.nanmin(scores.values) + min_difference if min_difference > 0 else None


class _StatedWeights(NamedTuple):
    column: ScoreTableColumn
    total: float
    error: float


def _find_matching_weights(
    reader: ScoreColumns, scores: ScoreSeries, columns: list[ScoreTableColumn]
) -> _StatedWeights | None:
    """Return the first of `columns` proportional to the Akaike weights. Others may be exposures or prior weights."""
    is_scored = ~np.isnan(scores.values)
    for column in columns if is_scored.any() else ():
        expected = compute_weights(scores.values[is_scored])
        stated = reader.read_numbers_or_nan(column)[is_scored]
        if np.isnan(stated[np.argmax(expected)]):
            continue
        is_known = ~np.isnan(stated)
        scale = 100 if stated[is_known].max() > 1 else 1
        expected, errors, stated = (
            expected[is_known],
            _compute_rounding_errors(stated[is_known]) / scale,
            stated[is_known] / scale,
        )
        total, error = float(stated.sum() / expected.sum()), float(errors.sum())
        relative_tolerance = np.expm1(min(_compute_rounding_errors(scores.values[is_scored]).max(), 1.0))
        tolerance = errors + expected * (error + total * relative_tolerance)
        if 0 < total <= 1 + error + _MIN_WEIGHT_DEFICIT and (np.abs(stated - total * expected) <= tolerance).all():
            return _StatedWeights(column, total, error)
    return None


def compute_stated_weight_total(reader: ScoreColumns, scores: ScoreSeries) -> float | None:
    """Return the sum of the table's own weights if it is clearly below 1, else None."""
    if weights := _find_matching_weights(reader, scores, reader.find_columns(ScoreRole.WEIGHT)):
        reader.record_use(weights.column, "weights, which agree with the computed ones")
        return weights.total if weights.total + weights.error < 1 - _MIN_WEIGHT_DEFICIT else None
    for column in _find_related_columns(reader, ScoreRole.WEIGHT, scores):
        reader.record_use(column, f"not used: these are not the weights that {quote_text(scores.column.heading)} gives")
    return None
