"""Qualifications of a ranking. A specific caveat is one function decorated with `@_register_rule`."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from akaike.core.criteria import get_criterion
from akaike.core.duplicates import find_duplicate_groups
from akaike.core.ranking import Ranking
from akaike.core.sensitivity import compute_alternatives
from akaike.formatting import format_count, format_list, format_names, format_number, format_percent, quote_text

type CaveatRule = Callable[[Ranking], str | None]
"""Returns the caveat's text, or None if it does not apply."""

_MIN_OBSERVATIONS_PER_PARAMETER = 40
_MIN_LOGLIK_GAIN = 0.5
_MAX_PLAUSIBLE_C_HAT = 4
_MODEL_LEVEL_CODES = ("boundary", "sparse-data")


@dataclass(frozen=True)
class Caveat:
    code: str
    title: str
    text: str
    standing: bool = False
    is_minor: bool = False
    """It concerns only models of negligible weight, so a report omits it."""

    @property
    def full_text(self) -> str:
        return f"{self.title}. {self.text}"


STANDING_CAVEATS = tuple(
    Caveat(code, title, text, standing=True)
    for code, title, text in (
        (
            "candidate-set",
            "Only for this set",
            "The weights share out support among these models alone. Add, remove or change one model and every "
            "weight can move.",
        ),
        (
            "not-probabilities",
            "Not probabilities",
            "A weight is not the probability that a model is true, and it is not a Bayesian posterior.",
        ),
        (
            "not-validation",
            "Not a validation",
            "The best of a poor set still leads. AIC estimates predictive performance and tests nothing, so the "
            "weights do not validate any estimate or prediction. Diagnostics and context still matter.",
        ),
        (
            "common-basis",
            "One basis assumed",
            "Every model must be fitted to the same observations and the same response, under one likelihood "
            "convention; the scores cannot show this. A constant common to all may be left out. A quasi-likelihood "
            "alone has no ordinary AIC.",
        ),
        (
            "regularity",
            "An approximate penalty",
            "The penalty of 2k is a large-sample approximation. It assumes smooth, identifiable, correctly specified "
            "models with a fixed k, whose estimates lie inside their allowed range.",
        ),
        (
            "selection-optimism",
            "Winners look too good",
            "The penalty does not pay for trying many models and reporting the winner. Expect the leader to do "
            "somewhat worse on new data than its score suggests.",
        ),
    )
)

_RULES: list[tuple[str, str, CaveatRule]] = []


def collect_caveats(ranking: Ranking) -> tuple[Caveat, ...]:
    specific = []
    for code, title, rule in _RULES:
        if text := rule(ranking):
            caveat = Caveat(code, title, text)
            specific.append(restrict_caveat(caveat, rule, ranking) if code in _MODEL_LEVEL_CODES else caveat)
    return (*specific, *STANDING_CAVEATS)


def restrict_caveat(caveat: Caveat, rule: CaveatRule, ranking: Ranking) -> Caveat:
    """Reword `caveat`, which `rule` gave, without the models of negligible weight; or else mark it as minor."""
    indices = [index for index, model in enumerate(ranking.models) if not model.is_negligible]
    text = rule(ranking.select_models(indices)) if len(indices) < len(ranking.models) else caveat.text
    return replace(caveat, text=text) if text else replace(caveat, is_minor=True)


def _register_rule(code: str, title: str) -> Callable[[CaveatRule], CaveatRule]:
    def register_rule(rule: CaveatRule) -> CaveatRule:
        _RULES.append((code, title, rule))
        return rule

    return register_rule


@_register_rule("poor-fit", "Even the leader fits badly")
def _check_leader_fit(ranking: Ranking) -> str | None:
    leader = ranking.leader
    if not leader.fit or not leader.fit.misfit:
        return None
    return (
        f"The data depart from {quote_text(leader.name)} by more than chance explains: {leader.fit.misfit}. Its weight "
        "says only that the others do no better. Look for mixed groups, truncation, censoring or exposure that the fit "
        "ignores, or heaps at round figures, before relying on it."
    )


@_register_rule("large-c-hat", "Overdispersion too large to correct")
def _check_c_hat(ranking: Ranking) -> str | None:
    if ranking.c_hat is None or ranking.c_hat <= _MAX_PLAUSIBLE_C_HAT:
        return None
    return (
        f"c-hat is {ranking.c_hat:.4g}. Above about {_MAX_PLAUSIBLE_C_HAT}, it points to a structural fault in even "
        f"the fullest model, such as a missing term or the wrong family, and not just extra variance. "
        f"{ranking.criterion} then favours small models, so improve the fullest one before relying on this ranking."
    )


@_register_rule("boundary", "A fit at the boundary of its family")
def _check_boundary_fits(ranking: Ranking) -> str | None:
    names_by_limit: dict[str, list[str]] = {}
    for model in ranking.models:
        if model.limit:
            names_by_limit.setdefault(model.limit.description, []).append(model.name)
    if not names_by_limit:
        return None
    text = "; ".join(
        f"{format_names(names)} collapse{'s' * (len(names) == 1)} to the {limit}"
        for limit, names in names_by_limit.items()
    )
    text += ". Such a row keeps its full k and its weight, but has no standard errors, and its penalty is only rough."
    if interior_indices := [index for index, model in enumerate(ranking.models) if not model.boundary]:
        weights = (
            f"{quote_text(model.name)} {format_percent(model.weight)}"
            for model in ranking.select_models(interior_indices).models
        )
        text += f" Without such rows, the weights are {format_list(weights, max_items=3)}."
    return text


@_register_rule("singular-information", "Parameters that the data barely fix")
def _check_identifiability(ranking: Ranking) -> str | None:
    names = [
        model.name
        for model in ranking.models
        if model.in_confidence_set and model.fit and model.fit.is_weakly_identified
    ]
    if not names:
        return None
    return (
        f"For {format_names(names)}, very different parameters fit almost equally well. The estimates, their standard "
        "errors and the penalty are unreliable, and so is anything read from beyond the range of the data."
    )


@_register_rule("sparse-data", "Little information in the data")
def _check_sparsity(ranking: Ranking) -> str | None:
    shortages = {model.name: shortage for model in ranking.models if model.fit and (shortage := model.fit.sparsity)}
    if not shortages:
        return None
    return (
        f"The data have only {next(iter(shortages.values()))}, too few for the parameters of "
        f"{format_names(shortages)}. Their standard errors and penalties assume a large sample, so take them as rough."
    )


@_register_rule("single-model", "Only one model")
def _check_single_model(ranking: Ranking) -> str | None:
    if len(ranking.models) > 1:
        return None
    return f"{quote_text(ranking.leader.name)} has no rival here, so its weight of 1 says nothing about its fit."


@_register_rule("excluded-models", "Models left out")
def _check_excluded_models(ranking: Ranking) -> str | None:
    if not ranking.excluded:
        return None
    excluded = format_list(f"{quote_text(model.name)} ({model.reason})" for model in ranking.excluded)
    return (
        f"The weights leave out {excluded}. "
        "A model that could not be scored is not shown to be worse; with a score, it could change every weight."
    )


@_register_rule("partial-table", "Part of a longer table")
def _check_partial_table(ranking: Ranking) -> str | None:
    min_delta = ranking.candidates.delta[0]
    if ranking.stated_weight_total is not None:
        evidence = f"own weights add up to {ranking.stated_weight_total:.2f}, not 1"
    elif np.nan_to_num(min_delta):
        evidence = f"smallest difference is {format_number(min_delta)}, not 0"
    else:
        return None
    return (
        f"The table's {evidence}, so rows are missing. The weights here are shared among the "
        f"{format_count(len(ranking.models), 'model')} shown, and overstate their support in the full set."
    )


@_register_rule("duplicate-models", "A model may be entered twice")
def _check_duplicate_models(ranking: Ranking) -> str | None:
    # A family is fitted only once, so equal fits are not duplicate entries.
    groups = [] if ranking.leader.fit else find_duplicate_groups(ranking)
    if not groups:
        return None
    first, *others = groups
    suffix = f" The same applies to {format_names(group[0].name for group in others)}." if others else ""
    return (
        f"{format_names(model.name for model in first)} look like one model entered more than once. Each row "
        f"gets its own weight, {format_percent(sum(model.weight for model in first))} in all, which inflates that "
        f"model's share. Keep one row, or give different models different names.{suffix}"
    )


@_register_rule("rounded-scores", "Coarsely rounded scores")
def _check_rounded_scores(ranking: Ranking) -> str | None:
    leading = ranking.candidates.select_rows(np.arange(1 + len(ranking.close_rivals)))
    if ranking.criterion != "AIC" or (leading.score % 1).any() or not np.isnan(leading.delta).all():
        return None
    if not 0.1 < (shift := np.ptp(leading.score + 2 * leading.loglik - 2 * leading.known_k)) < 1.2:
        return None
    return (
        f"The scores are whole numbers, and the log-likelihoods would move the gaps at the top by {shift:.2f}. "
        "Give the scores with more digits, or rank by the log-likelihoods and k instead."
    )


@_register_rule("close-call", "A close call")
def _check_close_rivals(ranking: Ranking) -> str | None:
    rivals = ranking.close_rivals
    if not rivals:
        return None
    return (
        f"{format_list(f'{quote_text(rival.name)} ({rival.delta:.2f} behind)' for rival in rivals)} "
        f"{'is' if len(rivals) == 1 else 'are'} within 2 {ranking.criterion} units of "
        f"{quote_text(ranking.leader.name)}. Their estimated predictive performance is similar, so do not rest a "
        "decision on the order alone."
    )


@_register_rule("uninformative-parameter", "A parameter that adds little")
def _check_uninformative_parameter(ranking: Ranking) -> str | None:
    leader, criterion = ranking.leader, get_criterion(ranking.criterion)
    leader_k = leader.known_k
    descriptions = []
    for rival in ranking.close_rivals:
        if leader_k is None or rival.known_k != leader_k + 1:
            continue
        if rival.loglik is not None and leader.loglik is not None:
            gain = rival.loglik - leader.loglik
        elif ranking.n is not None or not criterion.needs_n:
            penalties = criterion.compute_penalty(np.array([leader_k, leader_k + 1]), np.array(ranking.n or 1.0))
            gain = float(penalties[1] - penalties[0] - rival.delta) / 2
        else:
            continue
        if gain < _MIN_LOGLIK_GAIN - 1e-9:
            descriptions.append(f"{quote_text(rival.name)} (by {max(gain, 0):.2f})")
    if not descriptions:
        return None
    return (
        f"With one parameter more than {quote_text(leader.name)}, the log-likelihood barely rises for "
        f"{format_list(descriptions)}. A model that is the leader plus one useless parameter always stays close to "
        "it, so being close is no evidence for that parameter."
    )


@_register_rule("small-sample", "A small sample")
def _check_sample_size(ranking: Ranking) -> str | None:
    corrected, n = get_criterion(ranking.criterion).small_sample_variant, ranking.n
    max_k = max(model.known_k or 0 for model in ranking.models)
    if corrected is None or n is None or n >= _MIN_OBSERVATIONS_PER_PARAMETER * max_k:
        return None
    alternatives = compute_alternatives(ranking)
    alternative = next((entry for entry in alternatives if entry.criterion == corrected), None)
    if alternative:
        best_indices = sorted(range(len(ranking.models)), key=alternative.weights.__getitem__, reverse=True)[:3]
        weights = format_list(
            f"{quote_text(ranking.models[index].name)} {format_percent(alternative.weights[index])}"
            for index in best_indices
        )
        outcome = f"{corrected} corrects for this, and gives {weights}."
    elif alternatives:
        outcome = f"Even {corrected} is undefined for the largest model."
    else:
        outcome = f"{corrected} corrects for this, but needs each model's full k, which the table does not settle."
    return (
        f"With n = {format_number(n)} and as many as {format_number(max_k)} parameters, there are under "
        f"{_MIN_OBSERVATIONS_PER_PARAMETER} observations per parameter, and {ranking.criterion} favours larger models "
        f"too much. {outcome}"
    )


@_register_rule("criteria-disagree", "The criteria disagree")
def _check_criteria_agreement(ranking: Ranking) -> str | None:
    alternatives = compute_alternatives(ranking)
    if not alternatives or frozenset.intersection(*(entry.leader_indices for entry in alternatives)):
        return None
    choices = format_list(
        f"{entry.criterion} picks {quote_text(ranking.models[min(entry.leader_indices)].name)}"
        for entry in alternatives
    )
    return (
        f"{choices}. They charge differently for each parameter, so the lead depends on "
        "that charge as much as on the data. Choose the criterion by your purpose, not by its answer."
    )


@_register_rule("many-models", "Many models for the data")
def _check_model_count(ranking: Ranking) -> str | None:
    if ranking.n is None or len(ranking.models) <= max(ranking.n / 2, 1):
        return None
    return (
        f"{len(ranking.models):,} models are compared on only {format_number(ranking.n)} observations. "
        f"In so wide a search some model fits well by chance, so confirm {quote_text(ranking.leader.name)} on new data."
    )


@_register_rule("reml", "Fitted by REML")
def _check_reml(ranking: Ranking) -> str | None:
    if "REML" not in ranking.candidates.method.tolist():
        return None
    return (
        "These are REML fits, which can be compared only if every model has the same fixed effects. If the fixed "
        "effects differ, these weights mean nothing: refit by ML."
    )
