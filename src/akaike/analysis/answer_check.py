"""Checks scores and weights worked out by hand, and recognises the usual mistakes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from akaike.arrays import FloatArray
from akaike.core.rounding import compute_last_digit_unit
from akaike.core.weights import compute_deltas, compute_relative_likelihoods, compute_weights
from akaike.formatting import format_names, quote_text

# Rounding the relative likelihoods and their sum moves a weight by about one more unit in the last digit.
_TOLERANCE_UNITS = 1.5
_MAX_TOLERANCE = 0.0501
_MIN_TOLERANCE = 1e-9


@dataclass(frozen=True)
class CheckResult:
    code: str
    text: str


def check_weights(
    names: Sequence[str],
    scores: FloatArray,
    answers: FloatArray,
    k: FloatArray | None = None,
    penalties: FloatArray | None = None,
) -> CheckResult:
    """`answers` is NaN where no weight was given. The penalty mistakes need `k` and each score's penalty."""
    correct_weights = compute_weights(scores)
    is_answered = ~np.isnan(answers)
    if np.nanmax(answers) > 1 and abs(np.nansum(answers) - 100) < 2:
        unit, answers = compute_last_digit_unit(answers[is_answered]).min() / 100, answers / 100
    else:
        unit = compute_last_digit_unit(answers[is_answered]).min()
    tolerance = float(np.clip(_TOLERANCE_UNITS * unit, _MIN_TOLERANCE, _MAX_TOLERANCE))

    def compute_max_error(expected: FloatArray) -> float:
        return float(np.abs(expected - answers)[is_answered].max())

    nearest = min(
        _iter_weight_mistakes(names, scores, answers, k, penalties), key=lambda mistake: compute_max_error(mistake[1])
    )
    # A mistake that fits to the last digit takes precedence over a correct answer within the tolerance.
    is_exact_mistake = (
        compute_max_error(nearest[1]) <= unit / 2 < compute_max_error(correct_weights)
        and compute_max_error(correct_weights) > unit
    )
    if compute_max_error(correct_weights) <= tolerance and not is_exact_mistake:
        if is_answered.all():
            return CheckResult("correct", "Correct: these are the Akaike weights, allowing for rounding.")
        missing = format_names(name for name, has_weight in zip(names, is_answered, strict=True) if not has_weight)
        return CheckResult("incomplete", f"Incomplete: the weights given are right, but there is none for {missing}.")
    worst_index = int(np.nanargmax(np.abs(correct_weights - answers).round(12)))
    name = quote_text(names[worst_index])
    example = f"The weight of {name} should be {correct_weights[worst_index]:.4f}, not {answers[worst_index]:.4g}."
    if compute_max_error(nearest[1]) <= tolerance:
        return CheckResult(nearest[0].code, f"Wrong: {nearest[0].text} {example}")
    return CheckResult("unexplained", f"Wrong, and none of the usual mistakes explains it. {example}")


def check_scores(
    names: Sequence[str], criterion: str, loglik: FloatArray, k: FloatArray, penalties: FloatArray, answers: FloatArray
) -> CheckResult:
    """`answers` is NaN where no score was given."""
    is_answered = ~np.isnan(answers)
    tolerance = compute_last_digit_unit(answers[is_answered]).min() / 2 + _MIN_TOLERANCE
    expected = -2 * loglik + penalties

    def is_match(scores: FloatArray) -> bool:
        return bool(np.abs(scores - answers)[is_answered].max() <= tolerance)

    if is_match(expected):
        if is_answered.all():
            return CheckResult("correct", f"Correct: these are the {criterion} values, allowing for rounding.")
        missing = format_names(name for name, has_score in zip(names, is_answered, strict=True) if not has_score)
        return CheckResult("incomplete", f"Incomplete: the values given are right, but there is none for {missing}.")
    worst_index = int(np.nanargmax(np.abs(expected - answers).round(9)))
    name = quote_text(names[worst_index])
    example = f"The {criterion} of {name} should be {expected[worst_index]:.10g}, not {answers[worst_index]:.10g}."
    for code, text, scores in (
        ("no-penalty", "there is no penalty. You used -2ℓ alone.", -2 * loglik),
        ("half-penalty", "the penalty is k where 2k belongs.", expected - k),
        ("wrong-sign", "the sign is reversed. You used +2ℓ where -2ℓ belongs.", 2 * loglik + penalties),
        ("negated", "the sign of the whole score is reversed.", -expected),
        ("not-doubled", "the log-likelihood is not doubled. You used -ℓ where -2ℓ belongs.", penalties - loglik),
        ("halved", "the whole score is halved.", expected / 2),
        ("penalty-subtracted", "the penalty is subtracted. Add it to -2ℓ.", -2 * loglik - penalties),
    ):
        if is_match(scores):
            return CheckResult(code, f"Wrong: {text} {example}")
    return CheckResult("unexplained", f"Wrong, and none of the usual mistakes explains it. {example}")


def _iter_weight_mistakes(
    names: Sequence[str], scores: FloatArray, answers: FloatArray, k: FloatArray | None, penalties: FloatArray | None
) -> Iterator[tuple[CheckResult, FloatArray]]:
    """Each mistake with the weights that it leads to. Of two that fit equally well, the earlier is reported."""
    deltas, likelihoods = compute_deltas(scores), compute_relative_likelihoods(scores)
    yield (
        CheckResult("no-half", "the half is missing. You used exp(-Δ), where the relative likelihood is exp(-Δ/2)."),
        compute_weights(2 * deltas),
    )
    yield (
        CheckResult("wrong-sign", "the sign is reversed. You used exp(+Δ/2), which favours the worst model."),
        compute_weights(-deltas),
    )
    yield (
        CheckResult("not-normalised", "these are relative likelihoods, not yet normalised. Divide each by their sum."),
        likelihoods,
    )
    if k is not None and penalties is not None:
        yield (
            CheckResult("no-penalty", "there is no penalty. You used the log-likelihoods alone; AIC adds 2k to -2ℓ."),
            compute_weights(deltas - penalties),
        )
        yield (
            CheckResult("half-penalty", "the penalty is k where 2k belongs. AIC is -2ℓ + 2k."),
            compute_weights(deltas - penalties + k),
        )
    if len(scores) > 1:
        yield from _iter_omitted_models(names, scores, answers)


def _iter_omitted_models(
    names: Sequence[str], scores: FloatArray, answers: FloatArray
) -> Iterator[tuple[CheckResult, FloatArray]]:
    # The largest answer gives the denominator that was used, and so the term that it lacks.
    likelihoods = compute_relative_likelihoods(scores)
    max_index = int(np.nanargmax(answers))
    if answers[max_index] <= 0:
        return
    missing_term = likelihoods.sum() - likelihoods[max_index] / answers[max_index]
    unweighted = np.flatnonzero(~(answers > 0))
    candidate_indices = [
        *unweighted[np.argsort(-likelihoods[unweighted])][:1],
        np.abs(likelihoods - missing_term).argmin(),
    ]
    for index in candidate_indices:
        is_included = np.arange(len(scores)) != index
        expected = np.zeros(len(scores))
        expected[is_included] = compute_weights(scores[is_included])
        if answers[index] > 0:
            expected[index] = likelihoods[index] / max(likelihoods[is_included].sum(), 1e-300)
        text = f"{quote_text(names[index])} is left out of the denominator. The sum must run over every candidate."
        yield CheckResult("left-out", text), expected
