"""Reads least-squares tables: the log-likelihood from RSS, and whether the parameter count includes the variance."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from akaike.arrays import FloatArray
from akaike.core.candidates import add_model_context
from akaike.core.criteria import AICC
from akaike.core.least_squares import compute_rss_loglik
from akaike.core.rounding import compute_rounding_error
from akaike.datasets.source import RSS_ROLE
from akaike.errors import OptionHint
from akaike.formatting import quote_text
from akaike.parsing.score_headings import ScoreRole, normalize_heading
from akaike.parsing.scores.header import ScoreTableColumn
from akaike.parsing.scores.score_columns import ScoreColumns
from akaike.parsing.scores.series import LoglikSeries, ParameterCountSeries, ScoreSeries

_RESIDUAL_DF = re.compile(r"(res|resid|residual|error)df|df(e|res|resid|residual|error)")
_COEFFICIENT_COUNTS = {"constant": 1, "line": 2, "linear": 2, "straightline": 2, "quadratic": 3, "cubic": 4}
_MIN_NAMED_POLYNOMIALS = 2


def read_rss_loglik(reader: ScoreColumns, column: ScoreTableColumn, n: float | None) -> LoglikSeries:
    reader.select_unique_column(reader.find_columns(ScoreRole.RSS), "residual sum of squares")
    if n is None:
        raise reader.build_heading_error(
            column,
            f"{quote_text(column.heading)} gives no likelihood without n, the number of observations",
            "Add a column headed n, or give n",
            OptionHint("n"),
        )
    reader.record_use(column, RSS_ROLE, field="loglik")
    rss = reader.read_numbers(column)
    with add_model_context(reader.group.names):
        return _convert_rss(column, rss, n)


def _convert_rss(column: ScoreTableColumn, rss: FloatArray, n: float) -> LoglikSeries:
    loglik = compute_rss_loglik(rss, np.array(n))
    return LoglikSeries(column, loglik, n / 2 * np.minimum(compute_rounding_error(rss) / rss, 1))


def resolve_rss_counts(
    reader: ScoreColumns, scores: Sequence[ScoreSeries], counts: ParameterCountSeries | None, n: float | None
) -> tuple[ParameterCountSeries | None, bool]:
    """Return k including the variance, and whether the table's own AICc wrongly omits it.

    If the table does not show whether its count includes the variance, the count is returned as a lower bound.
    """
    coefficient_counts = _derive_coefficient_counts(reader, n)
    if counts is None or not counts.column.spec.is_certain:
        if counts or scores or not coefficient_counts:
            return counts, False
        return _add_variance(reader, coefficient_counts, "n minus the residual degrees of freedom"), False
    spec = counts.column.spec
    if spec.is_explicit and not spec.counts_coefficients:
        return counts, False
    score_offset = _find_score_offset(reader, scores, counts.values, n)
    has_stated_aicc = bool(scores) and scores[0].criterion is AICC and score_offset == 0
    omits_variance = (
        True if spec.is_explicit or score_offset == 1 else _infer_omission(reader, counts, coefficient_counts)
    )
    if omits_variance is None:
        if spec.counts_coefficients and has_stated_aicc:
            raise reader.build_heading_error(
                counts.column,
                f"AICc was computed from {quote_text(counts.column.heading)} as it is, which is wrong unless that "
                "count includes the error variance",
                "Head the column k if it includes the variance; otherwise delete the AICc column",
                *build_count_hints(counts.column),
            )
        if has_stated_aicc or reader.find_columns(ScoreRole.LOGLIK):
            return counts, False
        if not spec.counts_coefficients:
            return replace(counts, lower_bounds=counts.values), False
    if omits_variance is False:
        return counts, False
    return _add_variance(reader, counts, quote_text(counts.column.heading)), has_stated_aicc


def build_count_hints(column: ScoreTableColumn) -> list[OptionHint]:
    return [OptionHint("columns", (role, column.heading)) for role in ("k", "parameters")]


def _add_variance(reader: ScoreColumns, counts: ParameterCountSeries, description: str) -> ParameterCountSeries:
    reader.notes.append(f"k is {description} plus 1: a least-squares fit also estimates the error variance.")
    reader.record_use(counts.column, "the parameter count, to which 1 is added for the variance", field="k")
    return replace(counts, values=np.where(counts.values < 0, counts.values, counts.values + 1))


def _derive_coefficient_counts(reader: ScoreColumns, n: float | None) -> ParameterCountSeries | None:
    for column in reader.table.header.columns:
        if n and _RESIDUAL_DF.fullmatch(normalize_heading(column.heading)):
            return ParameterCountSeries(column, n - reader.read_numbers_or_nan(column))
    return None


def _find_score_offset(
    reader: ScoreColumns, scores: Sequence[ScoreSeries], k: FloatArray, n: float | None
) -> int | None:
    """Return what the table added to `k`, 0 or 1, to compute its scores from RSS; None if neither fits alone."""
    column = reader.find_columns(ScoreRole.RSS)[0]
    rss = reader.read_numbers_or_nan(column)
    if n is None or (rss <= 0).any():
        return None
    full = _convert_rss(column, rss, n)
    # Most texts omit the constant, and write n ln(RSS / n) for -2 loglik.
    logliks = full, replace(full, values=full.values + n / 2 * (np.log(2 * np.pi) + 1))
    for series in scores:
        offsets = {
            offset
            for offset in (0, 1)
            for loglik in logliks
            if (implied := series.derive_penalties(loglik, k + offset, None))
            and (agreement := implied.find_agreement(series.criterion, n))
            and (agreement.is_exact or series.is_difference)
        }
        if len(offsets) == 1:
            return offsets.pop()
    return None


def _infer_omission(
    reader: ScoreColumns, counts: ParameterCountSeries, coefficient_counts: ParameterCountSeries | None
) -> bool | None:
    """Return whether `counts` omits the variance, from residual df, polynomial names or a count of 1; else None."""
    named = np.array([_COEFFICIENT_COUNTS.get(normalize_heading(name), np.nan) for name in reader.group.names])
    references = [(coefficient_counts.values, 1)] if coefficient_counts else []
    for reference, min_count in (*references, (named, _MIN_NAMED_POLYNOMIALS)):
        offsets = (counts.values - reference)[~np.isnan(counts.values - reference)]
        if len(offsets) >= min_count and set(offsets.tolist()) in ({0}, {1}):
            return bool(offsets[0] == 0)
    return True if (counts.values == 1).any() else None
