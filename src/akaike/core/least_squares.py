"""The likelihood of a least-squares fit with independent Gaussian errors of unknown variance."""

import numpy as np

from akaike.arrays import FloatArray, require_all
from akaike.core.criteria import check_n
from akaike.formatting import format_number


def compute_rss_loglik(rss: FloatArray, n: FloatArray) -> FloatArray:
    """Return loglik = -n/2 (ln(2 pi rss / n) + 1), for arguments that broadcast together. NaN stays NaN."""
    check_n(n)
    require_all(
        ~(rss <= 0),
        lambda index: f"RSS is {format_number(rss.flat[index])}, but it must be positive",
        "Enter the residual sum of squares unrounded. A perfect fit has no AIC",
        "loglik",
    )
    return np.asarray(-n / 2 * (np.log(rss) + np.log(2 * np.pi / n) + 1))
