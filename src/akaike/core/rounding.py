"""Bounds on the rounding that an input value has undergone."""

from decimal import Decimal

import numpy as np

from akaike.arrays import FloatArray

_MIN_VECTORIZED_SIZE = 100
_MAX_VECTORIZED_DECIMALS = 8


def compute_last_digit_unit(values: FloatArray) -> FloatArray:
    """The unit of each value's last digit: 0.01 for 12.34, and 1 for a whole number or NaN."""
    units = np.ones(values.shape)
    is_fractional = np.isfinite(values) & (values != np.round(values))
    for decimals in range(1, _MAX_VECTORIZED_DECIMALS + 1) if values.size > _MIN_VECTORIZED_SIZE else ():
        with np.errstate(over="ignore"):  # up to 15 digits, rounding is exact and agrees with repr
            is_exact = is_fractional & (np.abs(values) < 10.0 ** (15 - decimals)) & (values.round(decimals) == values)
        units[is_exact] = 10.0**-decimals
        is_fractional &= ~is_exact
    exponents = [Decimal(repr(value)).as_tuple().exponent for value in values[is_fractional].tolist()]
    units[is_fractional] = 10.0 ** np.array(exponents, dtype=float)
    return units


def compute_rounding_error(values: FloatArray) -> FloatArray:
    """Return the maximum absolute difference between each value and its unrounded original."""
    magnitude = np.minimum(np.abs(np.nan_to_num(values)), 1e300)  # the largest double has no spacing
    # Some programs store single precision and then print more digits than that holds.
    storage_error = np.minimum(1e-7 * magnitude, 0.01) + 4 * np.spacing(magnitude) + 1e-9
    error: FloatArray = compute_last_digit_unit(values) / 2 + storage_error
    return error
