"""The closed-form worksheet functions: scores, differences, weights and evidence ratios."""

from typing import Annotated

import numpy as np

from akaike.arrays import FloatArray, require_all
from akaike.core import criteria, weights
from akaike.core.least_squares import compute_rss_loglik
from akaike.errors import AkaikeError
from akaike.formatting import format_number
from akaike.parsing.score_headings import ScoreRole
from akaike.worksheet.ranges import NumericRange, apply_to_scores, broadcast_ranges
from akaike.worksheet.registry import worksheet_function

type LoglikArgument = Annotated[
    NumericRange, "The maximised log-likelihood, with its sign: not -2 times it. A cell or a range.", ScoreRole.LOGLIK
]
type ParameterCountArgument = Annotated[
    NumericRange, "The number of estimated parameters, counting an estimated variance or dispersion."
]
type RssArgument = Annotated[
    NumericRange, "The residual sum of squares, as from Solver or LINEST. A cell or a range.", ScoreRole.RSS
]
type CoefficientCountArgument = Annotated[
    NumericRange, "The number of the curve's parameters: 2 for a line. Leave out the variance: 1 is added for it."
]
type SampleSizeArgument = Annotated[NumericRange, "The number of observations that the model was fitted to."]
type DispersionArgument = Annotated[
    NumericRange, "The overdispersion of the fullest model: at least 1, and one value for the whole set."
]
type ScoresArgument = Annotated[
    NumericRange,
    "One AIC, AICc or BIC per model, all fitted to the same data. Blank cells are skipped.",
    ScoreRole.SCORE,
]


def _compute_scores(
    criterion: criteria.Criterion, loglik: NumericRange, k: NumericRange, **settings: NumericRange
) -> FloatArray:
    logliks, k_values, *others = broadcast_ranges(loglik, k, *settings.values())
    is_present = ~(np.isnan(logliks) | np.isnan(k_values))
    setting_values = {name: values[is_present] for name, values in zip(settings, others, strict=True)}
    for name, values in setting_values.items():
        if np.isnan(values).any():
            raise AkaikeError(f"{name} is blank for a model that has a log-likelihood and k", f"Enter {name}")
    scores = np.full(is_present.shape, np.nan)
    scores[is_present] = criterion.compute_scores(logliks[is_present], k_values[is_present], **setting_values)
    return scores


@worksheet_function(name="AIC", category="Scores", example="=AIC(-50.1,1)", is_linear=True)
def compute_aic(loglik: LoglikArgument, k: ParameterCountArgument) -> FloatArray:
    """Returns Akaike's information criterion, -2*loglik + 2*k. Lower is better."""
    return _compute_scores(criteria.AIC, loglik, k)


@worksheet_function(name="AICC", category="Scores", example="=AICC(-50.1,3,20)", is_linear=True)
def compute_aicc(loglik: LoglikArgument, k: ParameterCountArgument, n: SampleSizeArgument) -> FloatArray:
    """Returns AIC corrected for a small sample, AIC + 2*k*(k+1)/(n-k-1). Needs n > k+1."""
    return _compute_scores(criteria.AICC, loglik, k, n=n)


@worksheet_function(name="BIC", category="Scores", example="=BIC(-50.1,3,20)", is_linear=True)
def compute_bic(loglik: LoglikArgument, k: ParameterCountArgument, n: SampleSizeArgument) -> FloatArray:
    """Returns the Bayesian information criterion, -2*loglik + k*LN(n). Lower is better."""
    return _compute_scores(criteria.BIC, loglik, k, n=n)


@worksheet_function(name="QAIC", category="Scores", example="=QAIC(-50.1,3,1.5)", is_linear=True)
def compute_qaic(loglik: LoglikArgument, k: ParameterCountArgument, c_hat: DispersionArgument) -> FloatArray:
    """Returns AIC for overdispersed counts, -2*loglik/c_hat + 2*(k+1). Leave c_hat out of k: the 1 counts it."""
    return _compute_scores(criteria.QAIC, loglik, k, c_hat=c_hat)


@worksheet_function(name="QAICC", category="Scores", example="=QAICC(-50.1,3,20,1.5)", is_linear=True)
def compute_qaicc(
    loglik: LoglikArgument, k: ParameterCountArgument, n: SampleSizeArgument, c_hat: DispersionArgument
) -> FloatArray:
    """Returns QAIC corrected for a small sample, QAIC + 2*(k+1)*(k+2)/(n-k-2). Needs n > k+2."""
    return _compute_scores(criteria.QAICC, loglik, k, n=n, c_hat=c_hat)


def _compute_rss_scores(
    criterion: criteria.Criterion, rss: NumericRange, parameter_count: NumericRange, n: NumericRange
) -> FloatArray:
    rss_values, counts, sizes = broadcast_ranges(rss, parameter_count, n)
    is_present = ~(np.isnan(rss_values) | np.isnan(counts))
    rss_values, counts, sizes = rss_values[is_present], counts[is_present], sizes[is_present]
    if np.isnan(sizes).any():
        raise AkaikeError("n is blank for a model that has an RSS and a parameter count", "Enter n")
    criteria.check_k(counts)
    require_all(sizes > counts, lambda _: "n must exceed parameter_count", "Check the order of the arguments", "n")
    scores = np.full(is_present.shape, np.nan)
    scores[is_present] = criterion.compute_scores(compute_rss_loglik(rss_values, sizes), counts + 1, sizes)
    return scores


@worksheet_function(name="AIC_RSS", category="Scores", example="=AIC_RSS(0.0147,3,11)")
def compute_rss_aic(rss: RssArgument, parameter_count: CoefficientCountArgument, n: SampleSizeArgument) -> FloatArray:
    """Returns AIC for a least-squares fit, n*(LN(2*PI()*rss/n)+1) + 2*k, where k is parameter_count + 1 for the
    variance. It equals R's AIC."""
    return _compute_rss_scores(criteria.AIC, rss, parameter_count, n)


@worksheet_function(name="AICC_RSS", category="Scores", example="=AICC_RSS(0.0147,3,11)")
def compute_rss_aicc(rss: RssArgument, parameter_count: CoefficientCountArgument, n: SampleSizeArgument) -> FloatArray:
    """Returns AICc for a least-squares fit, AIC_RSS + 2*k*(k+1)/(n-k-1), where k is parameter_count + 1 for the
    variance. Needs n > k+1."""
    return _compute_rss_scores(criteria.AICC, rss, parameter_count, n)


@worksheet_function(name="BIC_RSS", category="Scores", example="=BIC_RSS(0.0147,3,11)")
def compute_rss_bic(rss: RssArgument, parameter_count: CoefficientCountArgument, n: SampleSizeArgument) -> FloatArray:
    """Returns BIC for a least-squares fit, n*(LN(2*PI()*rss/n)+1) + k*LN(n), where k is parameter_count + 1 for the
    variance."""
    return _compute_rss_scores(criteria.BIC, rss, parameter_count, n)


@worksheet_function(name="AKAIKE_WEIGHT", category="Model comparison", example="=AKAIKE_WEIGHT(122,{120;122;124})")
def compute_model_weight(
    score: Annotated[NumericRange, "The score of one model. It must be among the scores."], scores: ScoresArgument
) -> FloatArray:
    """Returns one model's share of support within the set. To fill it down, anchor the scores, as in
    AKAIKE_WEIGHT(B2,$B$2:$B$9)."""
    candidates = scores.nonblank_values
    if not score.nonblank_values.size:
        return score.values
    ordered = np.sort(candidates)
    tolerances = 1e-14 * np.abs(values := score.nonblank_values)  # Excel's = compares 15 digits
    is_missing = ordered.searchsorted(values - tolerances) == ordered.searchsorted(values + tolerances, "right")
    if is_missing.any():
        raise AkaikeError(
            f"score is {format_number(values[is_missing][0])}, which is not among the scores",
            "Select the scores of all the models, and anchor the range, as in $B$2:$B$9",
        )
    return (
        weights.compute_evidence_ratio(score.values, candidates.min(keepdims=True))
        / weights.compute_relative_likelihoods(candidates).sum()
    )


@worksheet_function(name="AKAIKE_WEIGHTS", category="Model comparison", example="=AKAIKE_WEIGHTS({120;122;124})")
def compute_cell_weights(scores: ScoresArgument) -> FloatArray:
    """Returns each model's share of support within this set. The shares add up to 1; they are not probabilities
    that a model is true. In Calc and Excel 2019, use AKAIKE_WEIGHT, or enter this as an array formula."""
    return apply_to_scores(scores, weights.compute_weights)


@worksheet_function(name="AIC_DELTAS", category="Model comparison", example="=AIC_DELTAS({120;122;124})")
def compute_cell_deltas(scores: ScoresArgument) -> FloatArray:
    """Returns each score less the lowest. The best model has 0, and models within 2 of it are close."""
    return _require_finite(apply_to_scores(scores, weights.compute_deltas), "a difference")


@worksheet_function(
    name="RELATIVE_LIKELIHOODS", category="Model comparison", example="=RELATIVE_LIKELIHOODS({120;122;124})"
)
def compute_cell_likelihoods(scores: ScoresArgument) -> FloatArray:
    """Returns EXP(-delta/2) for each model: its support as a fraction of the best model's."""
    return apply_to_scores(scores, weights.compute_relative_likelihoods)


@worksheet_function(name="EVIDENCE_RATIO", category="Model comparison", example="=EVIDENCE_RATIO(120,124)")
def compute_cell_evidence_ratio(
    score: Annotated[NumericRange, "The score of the model whose support you want.", ScoreRole.SCORE],
    other: Annotated[NumericRange, "The score of the model to set it against. A cell or a range.", ScoreRole.SCORE],
) -> FloatArray:
    """Returns how many times more support the first model has than the second, EXP((other-score)/2)."""
    return _require_finite(weights.compute_evidence_ratio(*broadcast_ranges(score, other)), "the evidence ratio")


def _require_finite(results: FloatArray, quantity: str) -> FloatArray:
    require_all(
        ~np.isinf(results), lambda _: f"{quantity} is too large for a cell", "Report the scores instead", "score"
    )
    return results
