"""Rejects scores that contradict the table's log-likelihoods, k or n."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from akaike.core.criteria import AIC, BIC, CRITERIA
from akaike.errors import AkaikeError, OptionHint
from akaike.formatting import format_list, format_names, quote_text
from akaike.parsing.scores.fit_metadata import FitMetadata
from akaike.parsing.scores.penalty_agreement import (
    ImpliedPenalties,
    explain_offset,
    find_outlier_rows,
    is_per_observation,
)
from akaike.parsing.scores.score_columns import ScoreColumns
from akaike.parsing.scores.series import LoglikSeries, ParameterCountSeries, ScoreSeries

_PARAMETER_COUNT_OFFSETS = (0, 1, 2, -1)  # an intercept and a variance; or c-hat, which is counted already
_MAX_PENALTY = 20
"""For one parameter: BIC's with n in the hundreds of millions."""
_MIN_PLACEHOLDER_LEAD = 50


def check_not_per_observation(
    reader: ScoreColumns, primary: ScoreSeries, loglik: LoglikSeries | None, n: float | None
) -> None:
    use = reader.options.use
    rows = ~np.isnan(primary.values if loglik is None else primary.values + loglik.values)
    if use == "loglik" or (use == "score" and loglik is None) or primary.is_difference or not rows.any():
        return
    if is_per_observation(primary.values[rows], None if loglik is None else loglik.values[rows], n):
        remedy = "compute them from the log-likelihoods" if loglik else "confirm that they are totals"
        error = AkaikeError(
            f"the {primary.criterion.name} values {'are' if loglik else 'look as if they are'} per observation, "
            "that is, divided by n, as Stata's glm and EViews print them, which makes all weights look alike",
            f"Multiply them by n, or {remedy}",
            OptionHint("use", "loglik" if loglik else "score"),
            indices=np.flatnonzero(rows).tolist(),
        )
        raise reader.locate_error(error, primary.column)


def check_no_placeholder(
    reader: ScoreColumns, primary: ScoreSeries | None, loglik: LoglikSeries | None, counts: ParameterCountSeries | None
) -> None:
    """Reject a leader whose score comes from a 0 or a blank entered for a failed fit."""
    fit = primary or loglik
    if reader.options.use or fit is None or (primary and primary.is_difference):
        return
    values = fit.values if primary else -2 * fit.values
    is_placeholder = values == 0
    if primary and loglik and not np.isnan(loglik.values).all():
        max_penalty = np.nan_to_num(counts.values, nan=1) * _MAX_PENALTY if counts else 0
        is_placeholder |= (np.nan_to_num(loglik.values) == 0) & (values >= 0) & (values <= max_penalty)
    others = values[~is_placeholder & ~np.isnan(values)]
    if (
        is_placeholder.any()
        and len(others)
        and others.min() - values[is_placeholder].max() > max(_MIN_PLACEHOLDER_LEAD, np.ptp(others))
    ):
        rows = np.flatnonzero(is_placeholder).tolist()
        error = AkaikeError(
            f"{format_names(reader.group.names[index] for index in rows)} would lead by far, "
            "on a 0 or a blank that appears to mark a failed fit",
            "Enter NA there if the fit failed, or else confirm the value",
            OptionHint("use", "score" if primary else "loglik"),
            indices=rows,
        )
        raise reader.locate_error(error, fit.column)


def check_scores(
    reader: ScoreColumns,
    scores: Sequence[ScoreSeries],
    loglik: LoglikSeries | None,
    counts: ParameterCountSeries | None,
    metadata: FitMetadata,
) -> tuple[ScoreSeries, FitMetadata]:
    """Return `scores[0]` and `metadata`, with the criterion or n corrected if the log-likelihoods require it."""
    primary = scores[0]
    if reader.options.use:
        return primary, metadata
    if counts is None:
        _check_penalty_signs(reader, primary, loglik if loglik and loglik.has_known_sign else None, metadata)
        return primary, metadata
    implied = primary.derive_penalties(loglik, counts.values, metadata.c_hat)
    k_offsets = _PARAMETER_COUNT_OFFSETS[: 1 if counts.lower_bounds is None else None]
    if (
        loglik
        and implied
        and not any(
            implied.shift_parameter_counts(k_offset).find_agreement(primary.criterion, metadata.n)
            for k_offset in k_offsets
        )
    ):
        primary, metadata = _reconcile_scores(reader, primary, implied, loglik, metadata)
    _check_bic_sample_size(reader, scores, loglik, counts)
    return primary, metadata


def _reconcile_scores(
    reader: ScoreColumns, primary: ScoreSeries, implied: ImpliedPenalties, loglik: LoglikSeries, metadata: FitMetadata
) -> tuple[ScoreSeries, FitMetadata]:
    """Explain a mismatch by another n (BIC may count events or subjects) or by a mislabelled criterion."""
    if metadata.n and not reader.options.n and (agreement := implied.find_agreement(primary.criterion, None)):
        reader.notes.append(
            f"The {primary.criterion.name} column was computed with an n near {agreement.n:,.0f}, "
            f"not the {metadata.n:,.0f} stated. Its scores are used unchanged, and n is taken as unknown."
        )
        return primary, replace(metadata, n=None)
    for criterion in CRITERIA.values():
        agreement = (
            implied.find_agreement(criterion, metadata.n) if criterion.is_quasi == primary.criterion.is_quasi else None
        )
        if agreement and agreement.is_exact and len(implied.rows) > 1:
            reader.notes.append(
                f"The log-likelihoods show that the column {quote_text(primary.column.heading)} holds {criterion.name}."
            )
            return replace(primary, criterion=criterion), metadata
    raise _build_mismatch_error(reader, primary, implied, loglik, metadata.n)


def _check_bic_sample_size(
    reader: ScoreColumns, scores: Sequence[ScoreSeries], loglik: LoglikSeries | None, counts: ParameterCountSeries
) -> None:
    """Reject a table whose AIC and BIC imply a different n for different models."""
    by_criterion = {series.criterion: series for series in scores if not series.is_difference}
    if BIC not in by_criterion or (AIC not in by_criterion and loglik is None):
        return
    loglik = loglik or by_criterion[AIC].derive_loglik(counts.values)
    implied = by_criterion[BIC].derive_penalties(loglik, counts.values, None)
    if implied and not implied.find_agreement(BIC, None):
        raise _build_mismatch_error(reader, by_criterion[BIC], implied, loglik, None)


def _build_mismatch_error(
    reader: ScoreColumns, scores: ScoreSeries, implied: ImpliedPenalties, loglik: LoglikSeries, n: float | None
) -> AkaikeError:
    outliers, offsets = find_outlier_rows(implied.compute_offsets(scores.criterion, n), implied.tolerance)

    def describe_outlier(index: int) -> str:
        row = implied.rows[index]
        explanation = explain_offset(
            scores.criterion, offsets[index], implied.tolerance[index], loglik.values[row], implied.k[index]
        )
        return f"{quote_text(reader.group.names[row])} is off by {offsets[index]:+,.2f} (probably {explanation})"

    error = AkaikeError(
        f"{quote_text(scores.column.heading)} does not agree with {quote_text(loglik.column.heading)} and k: "
        f"{format_list(map(describe_outlier, outliers), max_items=3)}",
        "Score every model in one way on the same data, or choose one of the two columns",
        OptionHint("use", "loglik"),
        OptionHint("use", "score"),
        indices=implied.rows[outliers].tolist(),
    )
    return reader.locate_error(error, scores.column)


def _check_penalty_signs(
    reader: ScoreColumns, primary: ScoreSeries, loglik: LoglikSeries | None, metadata: FitMetadata
) -> None:
    """Without k, reject a table in which only some implied penalties are negative."""
    implied = (
        None
        if primary.is_difference
        else primary.derive_penalties(loglik, np.zeros(len(primary.values)), metadata.c_hat)
    )
    if implied is None:
        return
    negative = implied.rows[implied.values < -implied.tolerance].tolist()
    if 0 < len(negative) < len(implied.rows):
        explanation = "it probably leaves out a constant that the others keep, as R's extractAIC does"
        if primary.criterion.min_residual_df is not None:
            explanation = f"n is probably too small for its k, which leaves {primary.criterion.name} undefined"
        error = AkaikeError(
            f"the {primary.criterion.name} of {format_names(reader.group.names[index] for index in negative)} is below "
            f"-2 times its log-likelihood, so {explanation}",
            "Correct that score, remove the model, or accept the scores unchecked",
            OptionHint("use", "score"),
            indices=negative,
        )
        raise reader.locate_error(error, primary.column)
