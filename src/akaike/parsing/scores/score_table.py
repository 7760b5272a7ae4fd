"""Builds the `ScoreTable` of one group of models."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from akaike.arrays import FloatArray
from akaike.core.candidates import CandidateTable, add_model_context, check_model_count
from akaike.core.criteria import AIC, AICC, QAIC, Criterion, check_k, resolve_criterion
from akaike.datasets.scores import ScoreTable
from akaike.errors import AkaikeError, OptionHint
from akaike.formatting import format_number, quote_text
from akaike.parsing.score_headings import ScoreRole
from akaike.parsing.scores.consistency import check_no_placeholder, check_not_per_observation, check_scores
from akaike.parsing.scores.estimates import read_estimates
from akaike.parsing.scores.fit_metadata import FitMetadata, read_fit_metadata
from akaike.parsing.scores.groups import check_not_stacked, describe_numbered_models
from akaike.parsing.scores.header import ScoreTableColumn
from akaike.parsing.scores.likelihoods import resolve_loglik_and_k
from akaike.parsing.scores.rescoring import recompute_scores
from akaike.parsing.scores.rss import read_rss_loglik, resolve_rss_counts
from akaike.parsing.scores.score_columns import ScoreColumns
from akaike.parsing.scores.score_selection import (
    compute_stated_weight_total,
    select_ranking_differences,
    select_score_columns,
)
from akaike.parsing.scores.series import LoglikSeries, ParameterCountSeries, ScoreSeries


def build_score_table(reader: ScoreColumns) -> ScoreTable:
    """Validate the columns of one group of models. An error's `indices` refer to the group's rows."""
    check_model_count(len(reader.group.rows))
    options = reader.options
    scores = select_score_columns(reader)
    fit_column = scores[0].column if scores and options.use != "loglik" else _select_loglik_column(reader, bool(scores))
    fits = reader.read_numbers(fit_column)
    metadata = read_fit_metadata(reader, ~np.isnan(fits))
    check_not_stacked(reader.table, reader.group, np.nan_to_num(fits).tolist())
    loglik, counts = resolve_loglik_and_k(reader, scores, metadata)
    if rss_columns := reader.find_columns(ScoreRole.RSS):
        counts, has_wrong_aicc = resolve_rss_counts(reader, scores, counts, metadata.n)
        if has_wrong_aicc and options.use != "score":
            reader.notes.append("The table's own AICc omits the variance from k, so it is not used.")
            options, scores = replace(options, criterion=options.criterion or AICC), []
        if fit_column.role == ScoreRole.RSS or (loglik is None and not scores):
            loglik = read_rss_loglik(reader, rss_columns[0], metadata.n)
    default = scores[0].criterion if scores else QAIC if loglik and loglik.is_divided_by_c_hat else AIC
    if counts:
        _check_criterion_defined(reader, options.criterion or default, loglik, counts, metadata)
    check_no_placeholder(reader, scores[0] if scores else None, loglik, counts)
    primary = None
    if scores:
        check_not_per_observation(reader, scores[0], loglik, metadata.n)
        primary, metadata = check_scores(reader, scores, loglik, counts, metadata)
    criterion = resolve_criterion(options.criterion, primary.criterion if primary else default, options.c_hat)
    if primary and criterion is primary.criterion and options.use != "loglik":
        values, differences = _get_stated_scores(reader, primary, metadata)
    else:
        values, differences = recompute_scores(reader, criterion, primary, loglik, counts, metadata)

    has_loglik = loglik and loglik.has_known_sign and not loglik.is_divided_by_c_hat
    has_k = counts and (counts.lower_bounds is None or counts.column.spec.is_certain)
    candidates = CandidateTable.from_columns(
        reader.group.names,
        score=values,
        loglik=loglik.values if loglik and has_loglik else None,
        k=counts.values if counts and has_k else None,
        delta=differences,
        min_k=counts.lower_bounds if counts else None,
        method=metadata.methods,
        failure=_describe_failures(reader, fit_column, fits),
    )
    c_hat = metadata.c_hat if criterion.is_quasi else None
    reference = primary or ScoreSeries(fit_column, criterion, _round_deltas(candidates, criterion, metadata))
    weight_total = compute_stated_weight_total(reader, reference)
    estimates = read_estimates(reader) if np.isfinite(fits).sum() > 1 else {}
    return ScoreTable(
        candidates,
        criterion,
        metadata.n,
        c_hat,
        weight_total,
        describe_numbered_models(reader.table, reader.group),
        estimates,
    )


def _select_loglik_column(reader: ScoreColumns, has_scores: bool) -> ScoreTableColumn:
    if reader.options.use == "score":
        raise AkaikeError('use is "score", but the table has no column of scores', "Omit that option")
    if columns := reader.find_columns(ScoreRole.LOGLIK) or reader.find_columns(ScoreRole.RSS):
        return columns[0]
    if has_scores:
        raise AkaikeError('use is "loglik", but the table has no log-likelihoods', "Omit that option")
    for column in reader.find_columns(ScoreRole.DELTA):
        raise reader.build_heading_error(
            column,
            f"{quote_text(column.heading)} does not say which criterion these differences are in",
            "Head it dAIC, dAICc or dBIC, or name the criterion",
            OptionHint("criterion"),
        )
    for column in reader.find_columns(ScoreRole.AMBIGUOUS):
        raise reader.build_heading_error(
            column,
            f"there is no score or log-likelihood, and {quote_text(column.heading)} {column.spec.ambiguity}",
            "Rename the column, or assign it the ROLE aic, aicc, bic, loglik, negloglik, minus2loglik or rss",
            OptionHint("columns", ("ROLE", column.heading)),
        )
    raise AkaikeError("no model has a score", "Give each model's score, or its log-likelihood and k")


def _check_criterion_defined(
    reader: ScoreColumns,
    criterion: Criterion,
    loglik: LoglikSeries | None,
    counts: ParameterCountSeries,
    metadata: FitMetadata,
) -> None:
    """Reject an undefined AICc first: it would fail the consistency checks, and R may print it as NA or Inf."""
    k = np.nan_to_num(counts.values if counts.lower_bounds is None else counts.lower_bounds)
    with add_model_context(reader.group.names):
        check_k(np.nan_to_num(counts.values))
        if metadata.n and loglik:
            criterion.check_domain(np.where(np.isnan(loglik.values), 0, k), np.array(metadata.n))


def _get_stated_scores(
    reader: ScoreColumns, primary: ScoreSeries, metadata: FitMetadata
) -> tuple[FloatArray | None, FloatArray | None]:
    if metadata.stated_c_hat and metadata.c_hat and metadata.stated_c_hat != metadata.c_hat:
        raise reader.build_heading_error(
            primary.column,
            f"these scores use c-hat = {format_number(metadata.stated_c_hat)}, not {format_number(metadata.c_hat)}",
            "Omit c-hat, or recompute the scores from the log-likelihoods",
            OptionHint("use", "loglik"),
        )
    reader.record_use(
        primary.column, f"differences in {primary.criterion.name}" if primary.is_difference else primary.criterion.name
    )
    return None if primary.is_difference else primary.values, select_ranking_differences(reader, primary)


def _describe_failures(reader: ScoreColumns, column: ScoreTableColumn, fits: FloatArray) -> list[str | None]:
    """Return the reason for each NaN in `fits`, and None for the other models."""
    reasons: list[str | None] = [None] * len(fits)
    for index in np.flatnonzero(np.isnan(fits)).tolist():
        (text,) = reader.table.read_texts(column, [reader.group.rows[index]])
        reason = f"its {column.heading} is {quote_text(text) if text else 'blank'}"
        reasons[index] = reason if reader.is_converged[index] else "the fit did not converge"
    return reasons


def _round_deltas(candidates: CandidateTable, criterion: Criterion, metadata: FitMetadata) -> FloatArray:
    """Return deltas to one decimal, since the table's own weights may come from unrounded log-likelihoods."""
    scores = np.where(np.isnan(candidates.delta), candidates.score, candidates.delta)
    n, c_hat = (None if value is None else np.array(value) for value in (metadata.n, metadata.c_hat))
    is_derived = np.isnan(scores) & ~np.isnan(candidates.loglik + candidates.k)
    with suppress(AkaikeError):  # ranking raises the same error, with the model's name
        scores[is_derived] = criterion.compute_scores(candidates.loglik[is_derived], candidates.k[is_derived], n, c_hat)
    with np.errstate(over="ignore"):
        deltas: FloatArray = np.round(scores - np.nanmin(scores, initial=np.inf), 1)
    return np.where(np.isinf(deltas), np.nan, deltas)
