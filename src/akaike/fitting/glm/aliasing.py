"""Finds linearly dependent columns, and a well-conditioned basis for the rest."""

from dataclasses import dataclass

import numpy as np

from akaike.arrays import BoolArray, FloatArray
from akaike.fitting.glm.matrix import DesignMatrix

_MIN_RESIDUAL_FRACTION = 1e-6
"""Below this fraction of unexplained sum of squares, X'X has lost too many digits to decide a column's rank."""


@dataclass(frozen=True, eq=False)
class ColumnBasis:
    combinations: FloatArray
    """Column j is column j of the model, less any earlier ones that nearly or wholly determine it."""
    is_aliased: BoolArray
    is_nearly_aliased: bool


def find_column_basis(matrix: DesignMatrix, row_count: int, relative_error: float) -> ColumnBasis | None:
    """Return None if the columns are well conditioned. `relative_error` is the relative rounding error in a column."""
    gram = matrix.compute_gram(np.ones(row_count))
    squared_norms = gram.diagonal().copy()
    try:
        if (np.linalg.cholesky(gram).diagonal() ** 2 > _MIN_RESIDUAL_FRACTION * squared_norms).all():
            return None
    except np.linalg.LinAlgError:
        pass
    column_count, is_nearly_aliased = matrix.column_count, False
    combinations, is_aliased = np.eye(column_count), squared_norms == 0
    # Gram-Schmidt: each row of `unit_vectors` combines the columns to unit length, and `projections` is X' times it.
    unit_vectors, projections = np.zeros((2, column_count, column_count))
    for index in np.flatnonzero(~is_aliased).tolist():
        combination = combinations[index] - projections[:index, index] @ unit_vectors[:index]
        projection = gram[index] - projections[:index, index] @ projections[:index]
        squared_norm = projection[index]
        if squared_norm <= _MIN_RESIDUAL_FRACTION * squared_norms[index]:
            combination -= (
                unit_vectors[:index] @ matrix.multiply_transposed(matrix.multiply_vector(combination))
            ) @ unit_vectors[:index]
            residual = matrix.multiply_vector(combination)
            squared_norm, projection = residual @ residual, matrix.multiply_transposed(residual)
            combinations[index], is_aliased[index] = (
                combination,
                squared_norm <= relative_error**2 * squared_norms[index],
            )
            if is_aliased[index]:
                continue
            is_nearly_aliased = True
        unit_vectors[index], projections[index] = (
            combination / np.sqrt(squared_norm),
            projection / np.sqrt(squared_norm),
        )
    return ColumnBasis(combinations.T, is_aliased, is_nearly_aliased)
