"""Maps the headings of every supported program to column roles."""

import re
import unicodedata
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import lru_cache

from akaike.core.criteria import CRITERIA
from akaike.parsing.cells import MINUS_SIGNS, format_cell


class ScoreRole(StrEnum):
    NAME = "name"
    GROUP = "group"
    SCORE = "score"
    DELTA = "delta"
    WEIGHT = "weight"
    LOGLIK = "loglik"
    RSS = "rss"
    K = "k"
    N = "n"
    C_HAT = "c_hat"
    RESPONSE = "response"
    METHOD = "method"
    CONVERGED = "converged"
    REMARK = "remark"
    AMBIGUOUS = "ambiguous"
    """May be a score or a log-likelihood, so the user must assign its role."""
    OTHER = "other"
    """Recognised but unused."""
    UNKNOWN = "unknown"


FIT_ROLES = frozenset({ScoreRole.SCORE, ScoreRole.DELTA, ScoreRole.LOGLIK, ScoreRole.RSS, ScoreRole.AMBIGUOUS})
NUMERIC_ROLES = FIT_ROLES | {ScoreRole.WEIGHT, ScoreRole.K, ScoreRole.N, ScoreRole.C_HAT}


@dataclass(frozen=True)
class HeadingSpec:
    role: ScoreRole
    criterion: str | None = None
    factor: float = 1.0
    """A log-likelihood is the cell times this."""
    is_certain: bool = True
    priority: int = 0
    """Of several columns in one role, the highest is used."""
    is_restricted: bool = False
    is_quasi: bool = False
    counts_coefficients: bool = False
    """Beside RSS, this count omits the variance unless the table shows otherwise."""
    ambiguity: str = ""
    is_explicit: bool = False
    """The user assigned the role."""

    @property
    def is_table_marker(self) -> bool:
        """Whether this heading alone identifies a table of models."""
        is_fit = self.role in (ScoreRole.SCORE, ScoreRole.DELTA, ScoreRole.LOGLIK)
        return (is_fit and self.is_certain) or (self.role == ScoreRole.RSS and self.is_explicit)


UNKNOWN = HeadingSpec(ScoreRole.UNKNOWN)

_INFORMATION = r"(?:inf|info|information)?(?:crit(?:erion|eria)?|ic)"
_AKAIKE = rf"akaikes?{_INFORMATION}"
_CORRECTED = r"(?:(?:finite|small)sample)?(?:corrected|secondorder)"
_CRITERION_FULL_NAMES = {
    "aicc": rf"{_CORRECTED}(?:aic|{_AKAIKE})(?:aicc)?|(?:aic|{_AKAIKE})(?:corrected|corr|aicc)",
    "aic": rf"{_AKAIKE}(?:aic)?",
    "bic": rf"sbc|sbic|sic|(?:schwarzs?)?(?:bayes(?:ian)?|schwarzs?){_INFORMATION}(?:bic|sbc)?",
}
_LOGLIK = r"(?:log|ln)(?:l|lk|lik|like|likelihood[a-e]?|likelihoodvalue)|llf|llik|loglh"
_ANY_LOGLIK = rf"(?:{_LOGLIK}|ll|l)"
_NEGATIVE = r"(?:negative|neg|minus)"
_DELTA = r"(?:delta|diff|difference)"
_WEIGHT = r"(?:weights?|wt|wgt|w)"
_PARAMETERS = r"(?:parameters?|params?|parms?|pars?)"
_SQUARES = r"sums?(?:of)?square[sd]"
_COUNT = r"(?:n|no|nr|nb|num|number)(?:of)?"


def _build_ambiguous_spec(ambiguity: str) -> HeadingSpec:
    return HeadingSpec(ScoreRole.AMBIGUOUS, ambiguity=ambiguity)


def _build_patterns() -> dict[str, HeadingSpec]:
    """Return patterns over the output of `normalize_heading`, in order of precedence."""
    patterns: dict[str, HeadingSpec] = {}
    for name in CRITERIA:
        patterns[rf"(?:model)?{name}(?:value|values|score|scores|i|smallerisbetter)?"] = HeadingSpec(
            ScoreRole.SCORE, name
        )
        patterns[rf"(?:{_DELTA}(?:in|i)?|d){name}i?|{name}(?:{_DELTA}s?|deltai)"] = HeadingSpec(ScoreRole.DELTA, name)
        patterns[rf"{name}{_WEIGHT}i?|{_WEIGHT}i?{name}"] = HeadingSpec(ScoreRole.WEIGHT, name)
        patterns[rf"{name}per(?:n|obs|observation)"] = _build_ambiguous_spec(
            "is a score per observation, which gives no weights"
        )
    return patterns | {
        rf"{_DELTA}i?": HeadingSpec(ScoreRole.DELTA, is_certain=False),
        rf"(?:akaike|model)?{_WEIGHT}i?|omegai?": HeadingSpec(ScoreRole.WEIGHT),
        rf"full(?:{_LOGLIK})|(?:{_LOGLIK})full|llmodel": HeadingSpec(ScoreRole.LOGLIK, priority=3),
        rf"(?:max|maximum|maximi[sz]ed|model)?(?:{_LOGLIK})(?:ll|l)?": HeadingSpec(ScoreRole.LOGLIK, priority=2),
        rf"{_NEGATIVE}{_ANY_LOGLIK}|nll|nloglik": HeadingSpec(ScoreRole.LOGLIK, factor=-1, priority=1),
        rf"(?:{_NEGATIVE}|m|n)2x?{_ANY_LOGLIK}": HeadingSpec(ScoreRole.LOGLIK, factor=-0.5, priority=1),
        rf"(?:res|restricted|reml){_ANY_LOGLIK}": HeadingSpec(ScoreRole.LOGLIK, is_restricted=True),
        rf"{_NEGATIVE}2(?:res|restricted|reml){_ANY_LOGLIK}": HeadingSpec(
            ScoreRole.LOGLIK, factor=-0.5, is_restricted=True
        ),
        rf"quasi{_ANY_LOGLIK}": HeadingSpec(ScoreRole.LOGLIK, is_quasi=True),
        r"ll": HeadingSpec(ScoreRole.LOGLIK, is_certain=False),
        rf"x?2x?{_ANY_LOGLIK}": _build_ambiguous_spec("could be 2 or -2 times the log-likelihood"),
        r"(?:resid|residual)?(?:deviance|dev)": _build_ambiguous_spec(
            "is -2 times the log-likelihood in some programs only"
        ),
        r"likelihood|lik|l": _build_ambiguous_spec("is seldom the log-likelihood"),
        r"caic|(?:consistent|conditional)aic(?:caic)?": _build_ambiguous_spec(
            "is the consistent or conditional AIC, not AICc"
        ),
        r"scores?|ic": _build_ambiguous_spec("does not say which criterion it is"),
        rf"rss|sse|ssres(?:id|idual)?|sserr(?:or)?|(?:resid|residual|error)(?:ss|{_SQUARES})(?:rss|sse)?"
        rf"|{_SQUARES}(?:of)?(?:resid|residuals?|errors?)(?:rss|sse)?": HeadingSpec(ScoreRole.RSS, priority=1),
        rf"ss|(?:absolute)?{_SQUARES}": HeadingSpec(ScoreRole.RSS, is_certain=False),
        r"ssr": _build_ambiguous_spec("could be the residual or the regression sum of squares"),
        r"k": HeadingSpec(ScoreRole.K, priority=2),
        rf"k?(?:{_COUNT})?(?:estimated|free|fitted|model)?{_PARAMETERS}(?:k|count|estimated)?": HeadingSpec(
            ScoreRole.K, priority=1, counts_coefficients=True
        ),
        r"df|dof|edf|dfmodel|modeldf|degreesoffreedom|np|p": HeadingSpec(ScoreRole.K, is_certain=False),
        rf"(?:{_COUNT})?(?:obs|observations)(?:used)?|(?:n|rows|cases)used|samplesize"
        rf"|{_COUNT}(?:data)?points": HeadingSpec(ScoreRole.N, priority=1),
        r"n": HeadingSpec(ScoreRole.N),
        r"chat|ĉ|overdispersion": HeadingSpec(ScoreRole.C_HAT),
        r"response(?:var|variable)?|dep(?:endent)?(?:var|variable)?|outcome": HeadingSpec(ScoreRole.RESPONSE),
        r"(?:fit|fitting|estimation)?method|estimation|estimator|reml": HeadingSpec(ScoreRole.METHOD),
        r"notes?|comments?|remarks?|warnings?": HeadingSpec(ScoreRole.REMARK),
        r"converged|convergence|status": HeadingSpec(ScoreRole.CONVERGED),
        r"(?:model|mod)?names?|variablesinmodel": HeadingSpec(ScoreRole.NAME, priority=4),
        r"(?:candidate|fitted)?model(?:s|l|e|o)?|modèle|candidates?": HeadingSpec(ScoreRole.NAME, priority=3),
        r"(?:model)?(?:distributions?|dist|formula|terms|predictors|covariates|variables|specification|structure"
        r"|description|hypothesis|label)": HeadingSpec(ScoreRole.NAME, priority=2),
        r"(?:model|error)?(?:family|link|type|keyfunction|copula|software|package|id)": HeadingSpec(ScoreRole.NAME),
        r"group|peril|species|taxon|segment|line(?:ofbusiness)?|lob|portfolio|product|cover(?:age)?|site|region"
        r"|territory|country|cohort|dataset|data|(?:candidate|model)set|comparison|(?:accident)?year|season|sex"
        r"|population": HeadingSpec(ScoreRole.GROUP),
        rf"rank|ranking|numberinmodel|cum(?:ulative|ul)?(?:akaike|aicc?)?{_WEIGHT}|evidenceratio"
        r"|(?:model|rel|relative)(?:likelihood|lik)|llnull|nullloglik|dloglik|(?:resid|residual)df|dfresid"
        r"|qdeviance": HeadingSpec(ScoreRole.OTHER),
    }


_HEADING_SPECS = list(_build_patterns().items())
_ANY_HEADING = re.compile("|".join(f"({pattern})" for pattern, _ in _HEADING_SPECS))
_SYMBOLS = str.maketrans({"δ": "delta", "∆": "delta", "ω": "omega", "#": "num", "/": "per"})
_BRACKETED = re.compile(r"(.+?)\s*[(\[]([^()\[\]]*)[)\]]")
_SIGNIFICANT_QUALIFIER = re.compile(r"null|neg|minus|per|correct|delta|diff|rank|res|cond|consist|rel|quasi|scal|10|^2")
_MAX_HEADING_LENGTH = 80


def normalize_heading(text: str) -> str:
    """Return `text` in lower case without spaces, punctuation or footnote marks; a leading minus becomes "neg"."""
    text = re.sub(r"[¹²³⁰-⁹ᵃ-ᵡ]+$", "", format_cell(text))
    text = unicodedata.normalize("NFKC", text).translate(MINUS_SIGNS).casefold().translate(_SYMBOLS)
    return re.sub(r"[\W_]+", "", re.sub(r"^[^\w-]*-", "neg", text))


def _abbreviate_criteria(key: str) -> str:
    if re.search("akaike|corr|second|aicaic|bayes|schwarz|sbc|sb?ic", key):  # avoids compiling the full patterns
        for name, full_name in _CRITERION_FULL_NAMES.items():
            key = re.sub(full_name, name, key)
    return key


@lru_cache(maxsize=4096)
def classify_score_heading(heading: str) -> HeadingSpec | None:
    if len(heading) > _MAX_HEADING_LENGTH or heading.startswith(("=", ">")):  # a formula or a command
        return None
    if re.match(r"(?i)s\.?e[\W_]", heading):  # without its punctuation, "se_x" would be a group
        return None
    if match := _ANY_HEADING.fullmatch(_abbreviate_criteria(normalize_heading(heading))):
        spec = _HEADING_SPECS[(match.lastindex or 0) - 1][1]
        if spec.role == ScoreRole.WEIGHT and spec.criterion and heading.lower().endswith("(weights)"):
            return HeadingSpec(ScoreRole.SCORE, spec.criterion)  # R's performance package: "29.5 (0.731)"
        return spec
    if parts := _BRACKETED.fullmatch(heading):
        return _apply_qualifier(classify_score_heading(parts[1]), parts[2])
    return None


def _apply_qualifier(spec: HeadingSpec | None, qualifier: str) -> HeadingSpec | None:
    """Return `spec` unless `qualifier` changes it: "AIC (motor)" is AIC, but "AIC (per claim)" is not."""
    if spec is None or spec.role not in NUMERIC_ROLES:
        return spec
    inner = classify_score_heading(qualifier)
    if inner and inner.role == spec.role:
        is_consistent = inner.factor == spec.factor and inner.criterion in (None, spec.criterion)
        return replace(spec, is_certain=spec.is_certain or inner.is_certain) if is_consistent else None
    if normalize_heading(qualifier) == "reml":
        return replace(spec, is_restricted=True)
    alters_role = _SIGNIFICANT_QUALIFIER.search(normalize_heading(qualifier)) or (
        inner and inner.role == ScoreRole.WEIGHT
    )
    return None if alters_role else spec


FIT_HEADING_PREFILTER = re.compile(
    r"(?i)[abs]ic|sbc|akaike|bayes|schwarz|^\W*(d|n|m|neg)?2?ll|lik|log|ln|ℓ|delta|δ|∆|devian|score|^\W*r?ss|square"
)
"""Matches a word of every table-marking heading, so text without a match can be skipped."""

ASSIGNABLE_SPECS = {
    "name": HeadingSpec(ScoreRole.NAME),
    "group": HeadingSpec(ScoreRole.GROUP),
    "score": HeadingSpec(ScoreRole.SCORE),
    **{key: HeadingSpec(ScoreRole.SCORE, key) for key in CRITERIA},
    "delta": HeadingSpec(ScoreRole.DELTA),
    "weight": HeadingSpec(ScoreRole.WEIGHT),
    "loglik": HeadingSpec(ScoreRole.LOGLIK),
    "negloglik": HeadingSpec(ScoreRole.LOGLIK, factor=-1),
    "minus2loglik": HeadingSpec(ScoreRole.LOGLIK, factor=-0.5),
    "rss": HeadingSpec(ScoreRole.RSS),
    "k": HeadingSpec(ScoreRole.K),
    "parameters": HeadingSpec(ScoreRole.K, counts_coefficients=True),
    "n": HeadingSpec(ScoreRole.N),
    "c_hat": HeadingSpec(ScoreRole.C_HAT),
    "response": HeadingSpec(ScoreRole.RESPONSE),
    "method": HeadingSpec(ScoreRole.METHOD),
    "converged": HeadingSpec(ScoreRole.CONVERGED),
}
"""The roles that the `columns` option accepts."""
