"""Reads statsmodels results as candidates, counting k and maximising the likelihood where statsmodels does not."""

import hashlib
import math
from typing import Any

import numpy as np
lazy from scipy.optimize import minimize_scalar

from akaike.core.candidates import Candidate
from akaike.errors import AkaikeError
from akaike.formatting import quote_text

_FIXED_DISPERSION = ("Poisson", "Binomial", "NegativeBinomial")


class StatsmodelsReader:
    """Tracks response digests, to detect models fitted to different data with the same n and response name."""

    def __init__(self) -> None:
        self._responses: dict[bytes, str] = {}

    def build_candidate(self, name: str, result: Any) -> Candidate:
        model = result.model
        class_names = {base_class.__name__ for base_class in type(model).__mro__}
        try:
            loglik = (
                _compute_glm_loglik(result) if "GLM" in class_names and "GEE" not in class_names else float(result.llf)
            )
        except AttributeError, NotImplementedError, TypeError:
            loglik = None
        if loglik is None or class_names & {"GEE", "QuantReg", "RLM"}:
            raise AkaikeError(
                f"{quote_text(name)} was not fitted by maximum likelihood, so it has no AIC",
                "Refit it by maximum likelihood. For overdispersed counts, fit the plain model and give c_hat",
            )
        weights = getattr(model, "freq_weights", None)
        converged = getattr(result, "converged", (getattr(result, "mle_retvals", None) or {}).get("converged", True))
        is_usable = converged and math.isfinite(loglik)
        return Candidate(
            name,
            loglik=loglik if is_usable else None,
            k=_count_parameters(result, class_names),
            n=float(np.sum(weights) if weights is not None else getattr(result, "nobs_effective", result.nobs)),
            response=self._identify_response(model),
            method="REML" if getattr(model, "reml", False) else "ML",
            failure=None if is_usable else "the fit did not converge",
        )

    def _identify_response(self, model: Any) -> str:
        observed = np.sort(np.asarray(model.data.endog, dtype=float), axis=None) + 0.0
        digest = hashlib.sha256(observed.tobytes()).digest()
        if digest not in self._responses:
            label = str(model.endog_names)
            is_duplicate = label in self._responses.values()
            self._responses[digest] = f"other values of {label} ({len(self._responses) + 1})" if is_duplicate else label
        return self._responses[digest]


def _has_estimated_dispersion(result: Any) -> bool:
    is_fixed = isinstance(result.model.scaletype, float)
    return not is_fixed and type(result.family).__name__ not in _FIXED_DISPERSION


def _compute_glm_loglik(result: Any) -> float | None:
    """None for a quasi-likelihood. statsmodels reports ℓ at the Pearson dispersion, which is not its maximum."""
    model, family = result.model, type(result.family).__name__
    if family == "Tweedie" or (family in _FIXED_DISPERSION and result.scale != 1):
        return None
    if not _has_estimated_dispersion(result):
        return float(result.llf)

    def compute_negative_loglik(log_scale: float) -> float:
        return -float(
            result.family.loglike(model.endog, result.mu, model.var_weights, model.freq_weights, math.exp(log_scale))
        )

    start = math.log(result.deviance / np.sum(model.freq_weights))
    return -float(minimize_scalar(compute_negative_loglik, bracket=(start - 0.1, start + 0.1)).fun)


def _count_parameters(result: Any, class_names: set[str]) -> float:
    """An aliased column does not count. A variance does, though statsmodels leaves it out of `params`."""
    design = getattr(result.model, "exog", None)
    aliased_count = 0 if design is None else design.shape[1] - _compute_rank(design)
    has_variance = (
        _has_estimated_dispersion(result)
        if "GLM" in class_names
        else bool(class_names & {"RegressionModel", "MixedLM", "AutoReg"})
    )
    has_variance = has_variance or bool(getattr(result.model, "concentrate_scale", False))
    return float(np.size(result.params) - aliased_count + has_variance - len(getattr(result, "fixed_params", ())))


def _compute_rank(design: Any) -> int:
    column_norms = np.linalg.norm(design, axis=0)
    return int(np.linalg.matrix_rank(design / np.where(column_norms > 0, column_norms, 1))) if design.size else 0
