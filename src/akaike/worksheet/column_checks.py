"""Rejects a range whose headings or values show that it is not the column that an argument expects.

The LAMBDAs apply the same rules, from the keywords here.
"""

import re
from collections.abc import Sequence

import numpy as np

from akaike.arrays import FloatArray
from akaike.core.weights import reject_weights
from akaike.errors import AkaikeError
from akaike.formatting import format_names, quote_text
from akaike.parsing.score_headings import NUMERIC_ROLES, ScoreRole, classify_score_heading, normalize_heading

LOGLIK_SYMBOLS = ("l", "ll", "llf", "llh", "lnl", "logl")
LOGLIK_KEYWORDS = ("loglik", "lnlik", "llik", "logoflik", "logofthelik", "logvrais", "logveros")
LOGLIK_TRANSFORM_KEYWORDS = ("neg", "minus", "nlog", "twice", "ratio", "chi")
# Statistics with no penalty for k. They have the sign of a score, so only the heading identifies them.
UNPENALIZED_SYMBOLS = ("rss", "sse", "ssr", "ss", "mse", "rmse", "mae", "dev", "chi", "chisq")
UNPENALIZED_KEYWORDS = ("deviance", "squar", "resid")
NON_RSS_SYMBOLS = ("rmse", "mse", "mae", "sey", "syx", "rsq", "rsquared", "aic", "aicc", "bic", "loglik", "k", "n")
CRITERION_KEYWORDS = ("aic", "bic", "crit")

_EXPECTED = {
    ScoreRole.SCORE: ({ScoreRole.SCORE, ScoreRole.DELTA}, "Select scores, such as a column headed AIC"),
    ScoreRole.LOGLIK: ({ScoreRole.LOGLIK}, "Select log-likelihoods, with their sign and not doubled"),
}


def check_column(values: FloatArray, headings: Sequence[str], role: ScoreRole) -> None:
    """`values` is two-dimensional, with NaN for a blank. `role` is SCORE, LOGLIK or RSS."""
    if role == ScoreRole.RSS:
        _check_rss_headings(headings)
        return
    is_confirmed = _check_headings(headings, role)
    if is_confirmed:
        return
    filled = values[~np.isnan(values)]
    if role == ScoreRole.SCORE:
        reject_weights(filled)
        if split_loglik_and_k(values[~np.isnan(values).all(axis=1)]):
            raise AkaikeError("it holds log-likelihoods and k, not scores", "Compute the scores with AIC first")
    # RSS, RMSE, chi-square, deviance and -logLik are never negative, whatever their heading or its language.
    elif filled.size and filled.min() >= 0 and not all(map(_is_loglik_heading, headings)):
        raise AkaikeError(
            f"it is headed {format_names(headings)} and has no negative value, so it is not read as a log-likelihood",
            f"{_EXPECTED[role][1]}. If these are log-likelihoods, change the heading to logLik",
        )


def _check_rss_headings(headings: Sequence[str]) -> None:
    for heading in headings:
        if normalize_heading(heading) in NON_RSS_SYMBOLS:
            raise AkaikeError(f"it is headed {quote_text(heading)}", "Select residual sums of squares")


def split_loglik_and_k(block: FloatArray) -> tuple[FloatArray, FloatArray] | None:
    """The two columns of a block, if one is negative and the other holds positive integers."""
    if block.shape[1] == 2 and len(block) > 1:
        for loglik, k in (block.T, block.T[::-1]):
            if (loglik < 0).all() and ((k >= 1) & (k == k.round())).all():
                return loglik, k
    return None


def _check_headings(headings: Sequence[str], role: ScoreRole) -> bool:
    """Return whether the headings confirm `role`. Raise if they contradict it."""
    specs = [
        spec
        for spec in map(classify_score_heading, headings)
        if spec and spec.role in NUMERIC_ROLES - {ScoreRole.AMBIGUOUS}
    ]
    invalid = [heading for heading in headings if _is_unpenalized_heading(heading)]
    if not headings or len(specs) + len(invalid) < len(headings):  # unrecognized headings may be model names
        return False
    roles, remedy = _EXPECTED[role]
    invalid = invalid or [
        heading for heading, spec in zip(headings, specs, strict=True) if spec.role not in roles or spec.factor != 1
    ]
    if invalid:
        raise AkaikeError(f"it is headed {quote_text(invalid[0])}", remedy)
    if len({(spec.role, spec.criterion) for spec in specs}) > 1:
        raise AkaikeError(f"it mixes {format_names(headings)}", "Select one of them")
    return True


def _contains_keyword(key: str, keywords: Sequence[str]) -> bool:
    return any(keyword in key for keyword in keywords)


def _is_loglik_heading(heading: str) -> bool:
    key = normalize_heading(heading)
    is_named = key in LOGLIK_SYMBOLS or _contains_keyword(key, LOGLIK_KEYWORDS)
    return is_named and not _contains_keyword(key, LOGLIK_TRANSFORM_KEYWORDS) and not re.search("2x?l", key)


def _is_unpenalized_heading(heading: str) -> bool:
    key = normalize_heading(heading)
    is_named = key in UNPENALIZED_SYMBOLS or _contains_keyword(key, UNPENALIZED_KEYWORDS)
    return is_named and not _contains_keyword(key, CRITERION_KEYWORDS)
