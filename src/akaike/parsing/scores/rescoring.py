"""Computes scores for a criterion that the table does not list."""

import numpy as np

from akaike.arrays import FloatArray
from akaike.core.criteria import Criterion
from akaike.errors import AkaikeError, OptionHint
from akaike.formatting import quote_text
from akaike.parsing.score_headings import ScoreRole
from akaike.parsing.scores.fit_metadata import FitMetadata
from akaike.parsing.scores.rss import build_count_hints
from akaike.parsing.scores.score_columns import ScoreColumns
from akaike.parsing.scores.series import LoglikSeries, ParameterCountSeries, ScoreSeries


def recompute_scores(
    reader: ScoreColumns,
    criterion: Criterion,
    primary: ScoreSeries | None,
    loglik: LoglikSeries | None,
    counts: ParameterCountSeries | None,
    metadata: FitMetadata,
) -> tuple[FloatArray | None, FloatArray | None]:
    """Return (scores, None), (None, differences) if only those are determined, or (None, None) to rank by ℓ and k."""
    counts = _require_k(reader, criterion, counts)
    if loglik and not loglik.has_known_sign:
        heading = loglik.column.heading
        raise reader.build_heading_error(
            loglik.column,
            f"{quote_text(heading)} has positive values, so it could be the log-likelihood or its negative",
            "Head it logLik or -logLik",
            *(OptionHint("columns", (role, heading)) for role in ("loglik", "negloglik")),
        )
    if loglik and not loglik.is_divided_by_c_hat and counts.lower_bounds is None:
        return None, None
    k, n = np.nan_to_num(counts.values), None if metadata.n is None else np.array(metadata.n)
    if loglik:
        values, is_divided = loglik.values, loglik.is_divided_by_c_hat
    else:
        assert primary, "a table has scores or log-likelihoods"
        primary.criterion.check_domain(k, n)
        reader.record_use(primary.column, f"{primary.criterion.name}, from which {criterion.name} is computed")
        values, is_divided = (
            (primary.criterion.compute_penalty(k, np.array(metadata.n or 1.0)) - primary.values) / 2,
            primary.criterion.is_quasi,
        )
    if is_divided and not criterion.is_quasi:
        raise AkaikeError(
            f"the table's values are divided by c-hat, so they give no {criterion.name}",
            "Compare by QAIC or QAICc, or add the log-likelihoods",
        )
    if missing_k := np.flatnonzero(np.isnan(counts.values) & ~np.isnan(values)).tolist():
        raise AkaikeError(
            f"there is no k for {quote_text(reader.group.names[missing_k[0]])}",
            "Enter the number of estimated parameters",
            indices=missing_k,
            field="k",
        )
    c_hat = 1.0 if is_divided else metadata.c_hat
    scores = criterion.compute_scores(np.nan_to_num(values), k, n, None if c_hat is None else np.array(c_hat))
    scores[np.isnan(values)] = np.nan
    if counts.lower_bounds is None and (loglik or not (primary and primary.is_difference)):
        return scores, None
    return None, scores - np.nanmin(scores, initial=np.inf)


def _require_k(reader: ScoreColumns, criterion: Criterion, counts: ParameterCountSeries | None) -> ParameterCountSeries:
    if counts and (counts.lower_bounds is None or criterion.min_residual_df is None):
        return counts
    columns = [counts.column] if counts else reader.find_columns(ScoreRole.K)
    if columns and reader.find_columns(ScoreRole.RSS):
        raise reader.build_heading_error(
            columns[0],
            f"{criterion.name} needs the number of parameters, and the table does not show whether "
            f"{quote_text(columns[0].heading)} is that number with the error variance or without it",
            "Head the column Parameters if it counts only the curve's parameters. If it also counts the variance, "
            "subtract 1 from it first",
            *build_count_hints(columns[0]),
        )
    if counts:
        raise reader.build_heading_error(
            counts.column,
            f"{criterion.name} needs the full number of parameters, but the table confirms only the differences in "
            f"{quote_text(counts.column.heading)}, which may leave out an intercept or a variance, or count c-hat",
            "Add a column headed k, or head this one k if it is the full count",
            OptionHint("columns", ("k", counts.column.heading)),
        )
    for column in columns:
        raise reader.build_heading_error(
            column,
            f"{quote_text(column.heading)} could be the number of parameters or something else, such as residual "
            "degrees of freedom, and no score column determines which",
            "If it counts the estimated parameters, head it k",
            OptionHint("columns", ("k", column.heading)),
        )
    raise AkaikeError(
        f"{criterion.name} needs k, the number of estimated parameters, and the table has no such column",
        f"Add a column headed {'Parameters' if reader.find_columns(ScoreRole.RSS) else 'k'}",
        OptionHint("columns", ("k", "HEADING")),
    )
