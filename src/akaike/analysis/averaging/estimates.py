"""Model averaging: estimates that include model selection uncertainty."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from akaike.arrays import BoolArray, FloatArray, require_all
from akaike.core.weights import compute_weights
from akaike.errors import AkaikeError
from akaike.formatting import format_number, quote_text

AVERAGING_METHODS = ("full", "conditional")
Z_95 = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True, eq=False)
class ModelAverage:
    """One entry for each term. NaN where there is nothing to average, or a standard error is lacking."""

    estimate: FloatArray
    se: FloatArray
    """Unconditional: it includes the variance between models."""
    method: str

    @property
    def lower(self) -> FloatArray:
        """Like `upper`, an end of the 95% normal interval."""
        return self.estimate - Z_95 * self.se

    @property
    def upper(self) -> FloatArray:
        return self.estimate + Z_95 * self.se


def compute_model_average(scores: FloatArray, estimates: FloatArray, se: FloatArray, method: str) -> ModelAverage:
    """Σ w θ, and √Σ w (se² + (θ - mean)²). `estimates` and `se` are (models, terms); NaN is an absent term."""
    if method not in AVERAGING_METHODS:
        raise AkaikeError(f"there is no averaging method called {quote_text(method)}", "Use full or conditional")
    require_all(
        ~(se < 0),
        lambda index: f"a standard error is {format_number(se.flat[index])}",
        "Enter one that is 0 or more",
        "se",
    )
    is_present = ~np.isnan(estimates)
    is_counted = is_present if method == "conditional" else np.ones_like(is_present)
    weights = np.where(is_counted.any(axis=0), np.zeros(estimates.shape), np.nan)
    for term in np.flatnonzero(is_counted.any(axis=0)):
        # From the scores, since the weights of all the models that have a term may have underflowed.
        weights[is_counted[:, term], term] = compute_weights(scores[is_counted[:, term]])
    values, errors = np.where(is_present, estimates, 0), np.where(is_present, se, 0)
    mean = np.sum(weights * values, axis=0)
    unconditional_se = np.hypot.reduce(np.sqrt(weights) * np.hypot(errors, values - mean), axis=0)
    return ModelAverage(mean, unconditional_se, method)


def compute_term_importance(scores: FloatArray, included: BoolArray) -> FloatArray:
    """The summed weight of the models that have each term."""
    return np.asarray(np.minimum(compute_weights(scores) @ included, 1.0))
