"""Information criteria: each is -2 loglik / c_hat plus a penalty."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from akaike.arrays import FloatArray, require_all
from akaike.errors import AkaikeError, OptionHint
from akaike.formatting import format_list, format_number, quote_text

_PLACEHOLDER_N = np.array(1.0)


@dataclass(frozen=True)
class Criterion:
    name: str
    compute_penalty: Callable[[FloatArray, FloatArray], FloatArray]
    """A function of k and n."""
    needs_n: bool = False
    is_quasi: bool = False
    min_residual_df: int | None = None
    """Defined only when n > k + min_residual_df."""
    small_sample_variant: str | None = None
    quasi_variant: str | None = None

    def compute_scores(
        self, loglik: FloatArray, k: FloatArray, n: FloatArray | None = None, c_hat: FloatArray | None = None
    ) -> FloatArray:
        """Return the criterion for arguments that broadcast together."""
        self.check_domain(k, n)
        if self.is_quasi:
            if c_hat is None:
                raise AkaikeError(
                    f"{self.name} needs c-hat, the overdispersion of the fullest model",
                    "Give c-hat",
                    OptionHint("c_hat"),
                )
            check_c_hat(c_hat)
            loglik = loglik / c_hat
        with np.errstate(over="ignore", invalid="ignore"):
            scores = -2 * loglik + self.compute_penalty(k, _PLACEHOLDER_N if n is None else n)
        require_all(np.isfinite(scores), lambda _: f"{self.name} overflows", "Check the values", "loglik")
        return scores

    def check_domain(self, k: FloatArray, n: FloatArray | None) -> None:
        check_k(k)
        if not self.needs_n:
            return
        if n is None:
            raise AkaikeError(
                f"{self.name} needs n, the number of observations",
                "Add a column headed n, or give n",
                OptionHint("n"),
            )
        check_n(n)
        if self.min_residual_df is not None:
            k_values, n_values = np.broadcast_arrays(k, n)
            require_all(
                n_values > k_values + self.min_residual_df,
                lambda index: (
                    f"{self.name} is undefined with k = {format_number(k_values.flat[index])} "
                    f"and n = {format_number(n_values.flat[index])}, since n must exceed k + {self.min_residual_df}"
                ),
                "Leave out the models that have too many parameters for the data, or check n",
                "k",
            )


def check_k(k: FloatArray) -> None:
    require_all(
        k >= 0,
        lambda index: f"k is {format_number(k.flat[index])}, but a number of parameters cannot be negative",
        "Enter the number of estimated parameters, and check that k and the log-likelihood are not swapped",
        "k",
    )


def check_n(n: FloatArray) -> None:
    require_all(
        n >= 1,
        lambda index: f"n is {format_number(n.flat[index])}, but there must be at least 1 observation",
        "Enter the number of observations that the models were fitted to",
        "n",
    )


def check_c_hat(c_hat: FloatArray) -> None:
    require_all(
        c_hat >= 1,
        lambda index: f"c-hat is {format_number(c_hat.flat[index])}, but it must be at least 1",
        "With no overdispersion, use 1 or compare by AIC",
        "c_hat",
    )
    require_all(
        c_hat == c_hat.flat[0] if c_hat.size else np.array(True),
        lambda index: (
            f"c-hat is both {format_number(c_hat.flat[0])} and {format_number(c_hat.flat[index])}, "
            "but the set needs one value"
        ),
        "Use the c-hat of the fullest model for every model",
        "c_hat",
    )


def _compute_aic_penalty(k: FloatArray, n: FloatArray) -> FloatArray:
    return 2 * k


def _compute_aicc_penalty(k: FloatArray, n: FloatArray) -> FloatArray:
    return 2 * k + 2 * k * (k + 1) / (n - k - 1)


AIC = Criterion("AIC", _compute_aic_penalty, small_sample_variant="AICc", quasi_variant="QAIC")
AICC = Criterion("AICc", _compute_aicc_penalty, needs_n=True, min_residual_df=1, quasi_variant="QAICc")
BIC = Criterion("BIC", lambda k, n: k * np.log(n), needs_n=True)
# The quasi criteria count c-hat as one more parameter.
QAIC = Criterion("QAIC", lambda k, n: _compute_aic_penalty(k + 1, n), is_quasi=True, small_sample_variant="QAICc")
QAICC = Criterion("QAICc", lambda k, n: _compute_aicc_penalty(k + 1, n), needs_n=True, is_quasi=True, min_residual_df=2)
# Its penalty needs the data, so only a model that was fitted here has one, with tr(J⁻¹K) in place of k.
TIC = Criterion("TIC", _compute_aic_penalty)

CRITERIA = {criterion.name.lower(): criterion for criterion in (AIC, AICC, BIC, QAIC, QAICC)}


def get_criterion(name: str) -> Criterion:
    criteria = CRITERIA | {"tic": TIC}
    try:
        return criteria[name.strip().lower()]
    except KeyError:
        names = format_list(
            (criterion.name for criterion in criteria.values()), max_items=len(criteria), conjunction="or"
        )
        raise AkaikeError(f"there is no criterion called {quote_text(name)}", f"Use {names}") from None


def parse_criterion(name: str | None) -> Criterion | None:
    return get_criterion(name) if name else None


def resolve_criterion(requested: Criterion | None, default: Criterion, c_hat: float | None) -> Criterion:
    """Return `requested` or `default`. A `c_hat` selects the default's quasi variant, so it is never ignored."""
    criterion = requested or default
    if c_hat is None or criterion.is_quasi:
        return criterion
    if requested is None and default.quasi_variant:
        return get_criterion(default.quasi_variant)
    raise AkaikeError(f"{criterion.name} makes no use of c-hat", "Leave c-hat out, or compare by QAIC or QAICc")
