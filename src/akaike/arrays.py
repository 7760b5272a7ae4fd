"""Array types and element-wise validation."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from akaike.errors import DomainError

type FloatArray = NDArray[np.float64]
type ComplexArray = NDArray[np.complex128]
type BoolArray = NDArray[np.bool_]
type IndexArray = NDArray[np.intp]
type ObjectArray = NDArray[np.object_]


def replace_nan_with_none(values: FloatArray) -> list[float | None]:
    result: list[float | None] = np.where(np.isnan(values), np.array(None), values).tolist()
    return result


def require_all(is_valid: BoolArray, format_cause: Callable[[int], str], remedy: str, field: str) -> None:
    """Raise DomainError for the false elements of `is_valid`. `format_cause` takes the first one's flat index."""
    if not is_valid.all():
        indices = np.flatnonzero(~is_valid)
        raise DomainError(format_cause(int(indices[0])), remedy, indices=indices, field=field)
