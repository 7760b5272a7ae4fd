"""Identifies the log-likelihood and k columns, using the scores to resolve ambiguous headings."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from akaike.arrays import FloatArray
from akaike.core.criteria import AIC
from akaike.core.rounding import compute_rounding_error
from akaike.parsing.score_headings import ScoreRole
from akaike.parsing.scores.fit_metadata import FitMetadata
from akaike.parsing.scores.penalty_agreement import PenaltyAgreement
from akaike.parsing.scores.score_columns import ScoreColumns
from akaike.parsing.scores.series import LoglikSeries, ParameterCountSeries, ScoreSeries

_FACTOR_LABELS = {1.0: "log-likelihood", -1.0: "negative log-likelihood", -0.5: "-2 times the log-likelihood"}


def resolve_loglik_and_k(
    reader: ScoreColumns, scores: Sequence[ScoreSeries], metadata: FitMetadata
) -> tuple[LoglikSeries | None, ParameterCountSeries | None]:
    """Return the log-likelihoods and k, each None if absent. `scores[0]` is the primary score column."""
    loglik, k_candidates = _read_loglik(reader), _find_k_candidates(reader)
    if loglik and not loglik.has_known_sign and scores:
        loglik = _resolve_sign(loglik, scores[0], k_candidates, metadata)
    counts = next(filter(None, (_confirm_k(candidate, loglik, scores, metadata) for candidate in k_candidates)), None)
    if loglik and loglik.has_known_sign:
        read_as = "log-likelihood divided by c-hat" if loglik.is_divided_by_c_hat else _FACTOR_LABELS[loglik.factor]
        reader.record_use(loglik.column, read_as, field="loglik")
    if counts:
        includes_c_hat = np.nanmax(reader.read_numbers_or_nan(counts.column) - counts.values, initial=0) > 0
        read_as = "k, plus 1 for c-hat" if includes_c_hat else "k"
        reader.record_use(counts.column, read_as if counts.lower_bounds is None else "k, up to a constant", field="k")
    for column in (candidate.column for candidate in k_candidates if counts is None):
        reader.record_use(column, "not used: nothing confirms that it is k. If it is, head it k")
    return loglik, counts


def _read_loglik(reader: ScoreColumns) -> LoglikSeries | None:
    column = reader.select_unique_column(reader.find_columns(ScoreRole.LOGLIK), "log-likelihood")
    if column is None:
        return None
    cells = reader.read_numbers_or_nan(column) if reader.options.use == "score" else reader.read_numbers(column)
    factor, has_known_sign = column.spec.factor, column.spec.is_certain or not (cells > 0).any()
    return LoglikSeries(column, cells * factor, compute_rounding_error(cells) * abs(factor), factor, has_known_sign)


def _find_k_candidates(reader: ScoreColumns) -> list[ParameterCountSeries]:
    """Return the unambiguous k column, or else every column that may be k."""
    columns = reader.find_columns(ScoreRole.K)
    if certain := reader.select_unique_column([column for column in columns if column.spec.is_certain], "k"):
        return [ParameterCountSeries(certain, reader.read_numbers(certain))]
    return [
        ParameterCountSeries(column, values)
        for column in columns
        if not ((values := reader.read_numbers_or_nan(column)) < 0).any()
    ]


def _find_agreement(
    scores: ScoreSeries, loglik: LoglikSeries | None, k: FloatArray, metadata: FitMetadata
) -> PenaltyAgreement | None:
    implied = scores.derive_penalties(loglik, k, metadata.c_hat)
    if implied is None:
        return None
    return implied.find_agreement(scores.criterion, metadata.n) or implied.find_agreement(scores.criterion, None)


def _resolve_sign(
    loglik: LoglikSeries, primary: ScoreSeries, k_candidates: Sequence[ParameterCountSeries], metadata: FitMetadata
) -> LoglikSeries:
    """Determine from the scores whether positive values under "LL" are ℓ, -ℓ or -2ℓ."""
    for factor in _FACTOR_LABELS:
        signed = replace(loglik, values=loglik.values * factor, factor=factor, has_known_sign=True)
        agreements = (_find_agreement(primary, signed, candidate.values, metadata) for candidate in k_candidates)
        if any(agreement and (agreement.is_exact or primary.is_difference) for agreement in agreements):
            return signed
    return loglik


def _confirm_k(
    counts: ParameterCountSeries, loglik: LoglikSeries | None, scores: Sequence[ScoreSeries], metadata: FitMetadata
) -> ParameterCountSeries | None:
    """Return `counts` if its heading or a score column confirms it: "df" may be residual degrees of freedom."""
    spec, k = counts.column.spec, counts.values
    if scores[0].criterion.is_quasi if scores else loglik and loglik.is_divided_by_c_hat:
        return _confirm_quasi_k(counts, loglik, scores, metadata)
    if spec.is_certain or not scores:
        return counts if spec.is_certain else None
    primary = scores[0]
    if loglik is None and primary.criterion is AIC and not primary.is_difference:
        loglik = primary.derive_loglik(k)  # which a BIC beside it can confirm
    has_varying_k = len(np.unique(k[~np.isnan(k)])) > 1
    for series in scores:
        agreement = _find_agreement(series, loglik, k, metadata)
        if agreement and agreement.is_exact and (has_varying_k or metadata.n or not series.criterion.needs_n):
            return counts
        if agreement and has_varying_k and (series.criterion is AIC or series.is_difference):
            return replace(counts, lower_bounds=k)
    # If some rows confirm it exactly, the column is k and the other rows are wrong.
    implied = primary.derive_penalties(loglik, k, metadata.c_hat)
    return (
        counts
        if implied and (np.abs(implied.compute_offsets(primary.criterion, metadata.n)) <= implied.tolerance).any()
        else None
    )


def _confirm_quasi_k(
    counts: ParameterCountSeries, loglik: LoglikSeries | None, scores: Sequence[ScoreSeries], metadata: FitMetadata
) -> ParameterCountSeries | None:
    """Subtract 1 from `counts` if the scores show that it includes c-hat."""
    for c_hat_count in (0, 1) if scores else ():
        k = np.maximum(counts.values - c_hat_count, 0)
        if (agreement := _find_agreement(scores[0], loglik, k, metadata)) and agreement.is_exact:
            return replace(counts, values=k)
    spec = counts.column.spec
    if spec.is_explicit:
        return counts
    return replace(counts, lower_bounds=np.maximum(counts.values - 1, 0)) if spec.is_certain else None
