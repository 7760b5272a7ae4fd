"""A design matrix X and the products that fitting needs. Factors with many levels make it sparse."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from akaike.arrays import BoolArray, FloatArray, IndexArray

_CHUNK_ELEMENT_COUNT = 32_768
"""Small enough for the CPU cache."""
_MAX_NARROW_COLUMNS = 8
"""Up to this many columns, matrix-vector products give X'WX faster than one matrix product."""


@dataclass(frozen=True, eq=False)
class DesignMatrix:
    columns: Any
    """X transposed, of shape (columns, rows)."""

    @property
    def column_count(self) -> int:
        return int(self.columns.shape[0])

    def multiply_vector(self, coefficients: FloatArray) -> FloatArray:
        """Xb."""
        return np.asarray(coefficients @ self.columns)

    def multiply_transposed(self, weights: FloatArray) -> FloatArray:
        """X'w."""
        return np.asarray(self.columns @ weights)

    def compute_gram(self, weights: FloatArray) -> FloatArray:
        """X'WX."""
        total = np.zeros((self.column_count, self.column_count))
        for rows in self._split_rows():
            total += (self.columns[:, rows] * weights[rows]) @ self.columns[:, rows].T
        return total

    def compute_leverages(self, inverse: FloatArray) -> FloatArray:
        """x'Ax for each row x."""
        chunks = (self.columns[:, rows] for rows in self._split_rows())
        return np.concatenate([np.einsum("ij,ij->j", inverse @ chunk, chunk) for chunk in chunks])

    def select_rows(self, indices: Any) -> FloatArray:
        return np.asarray(self.columns[:, indices].T)

    def select_columns(self, is_selected: BoolArray) -> DesignMatrix:
        return type(self)(self.columns[is_selected])

    def change_basis(self, basis: FloatArray) -> DesignMatrix:
        """XB."""
        return DesignMatrix(basis.T @ self.columns)

    def _split_rows(self) -> list[slice]:
        chunk_size = max(_CHUNK_ELEMENT_COUNT // self.column_count, 1024)
        return [slice(start, start + chunk_size) for start in range(0, self.columns.shape[1], chunk_size)]


class SparseDesignMatrix(DesignMatrix):
    """`columns` is a scipy CSR array."""

    @cached_property
    def _row_major(self) -> Any:
        return self.columns.T.tocsr()

    def multiply_vector(self, coefficients: FloatArray) -> FloatArray:
        return np.asarray(self._row_major @ coefficients)

    def compute_gram(self, weights: FloatArray) -> FloatArray:
        weighted = self.columns.copy()
        weighted.data *= weights[weighted.indices]
        return np.asarray((weighted @ self._row_major).toarray())

    def compute_leverages(self, inverse: FloatArray) -> FloatArray:
        chunks = (self._row_major[rows] for rows in self._split_rows())
        return np.concatenate([np.ravel(chunk.multiply(chunk @ inverse).sum(axis=1)) for chunk in chunks])

    def select_rows(self, indices: Any) -> FloatArray:
        return np.asarray(self._row_major[indices].toarray())

    def change_basis(self, basis: FloatArray) -> SparseDesignMatrix:
        return SparseDesignMatrix(type(self.columns)(basis.T) @ self.columns)


@dataclass(frozen=True, eq=False)
class FactoredDesignMatrix(DesignMatrix):
    """Stores the columns that depend only on factors once per cell, a cell being one combination of all levels.

    `columns` holds the other columns, by row.
    """

    cell_matrix: DesignMatrix
    cell_indices: IndexArray
    """Each row's cell."""
    is_cell_column: BoolArray

    @property
    def column_count(self) -> int:
        return len(self.is_cell_column)

    @cached_property
    def _row_matrix(self) -> DesignMatrix:
        return DesignMatrix(self.columns)

    def _sum_by_cell(self, weights: FloatArray) -> FloatArray:
        return self.cell_matrix.multiply_transposed(np.bincount(self.cell_indices, weights).astype(float, copy=False))

    def multiply_vector(self, coefficients: FloatArray) -> FloatArray:
        product = self.cell_matrix.multiply_vector(coefficients[self.is_cell_column]).take(self.cell_indices)
        product += self._row_matrix.multiply_vector(coefficients[~self.is_cell_column])
        return product

    def multiply_transposed(self, weights: FloatArray) -> FloatArray:
        product = np.empty(self.column_count)
        product[self.is_cell_column], product[~self.is_cell_column] = self._sum_by_cell(weights), self.columns @ weights
        return product

    def compute_gram(self, weights: FloatArray) -> FloatArray:
        gram, cell_weights = np.empty((self.column_count,) * 2), np.bincount(self.cell_indices, weights).astype(float)
        gram[np.ix_(self.is_cell_column, self.is_cell_column)] = self.cell_matrix.compute_gram(cell_weights)
        row_indices, weighted = np.flatnonzero(~self.is_cell_column), np.empty(len(weights))
        is_narrow = len(row_indices) <= _MAX_NARROW_COLUMNS
        if not is_narrow:
            gram[np.ix_(row_indices, row_indices)] = self._row_matrix.compute_gram(weights)
        for position, (index, column) in enumerate(zip(row_indices, self.columns, strict=True), 1):
            np.multiply(weights, column, out=weighted)
            gram[index, self.is_cell_column] = gram[self.is_cell_column, index] = self._sum_by_cell(weighted)
            if is_narrow:
                gram[index, row_indices[:position]] = gram[row_indices[:position], index] = (
                    self.columns[:position] @ weighted
                )
        return gram

    def select_columns(self, is_selected: BoolArray) -> DesignMatrix:
        return FactoredDesignMatrix(
            self.columns[is_selected[~self.is_cell_column]],
            self.cell_matrix.select_columns(is_selected[self.is_cell_column]),
            self.cell_indices,
            self.is_cell_column[is_selected],
        )

    def compute_leverages(self, inverse: FloatArray) -> FloatArray:
        cell_inverse = inverse[np.ix_(self.is_cell_column, self.is_cell_column)]
        leverages = self.cell_matrix.compute_leverages(cell_inverse).take(self.cell_indices)
        for coefficients, column in zip(inverse[~self.is_cell_column], self.columns, strict=True):
            leverages += column * self.multiply_vector(coefficients * (1 + self.is_cell_column))
        return leverages

    def select_rows(self, indices: Any) -> FloatArray:
        rows = np.empty((len(indices), self.column_count))
        rows[:, self.is_cell_column] = self.cell_matrix.select_rows(self.cell_indices[indices])
        rows[:, ~self.is_cell_column] = self._row_matrix.select_rows(indices)
        return rows


def compute_inverse_root(information: FloatArray) -> FloatArray:
    """Return R such that RR' inverts `information`. Raises LinAlgError unless it is positive definite."""
    try:
        lower = np.linalg.cholesky(information)
    except np.linalg.LinAlgError:
        lower = np.linalg.cholesky(information + np.diag(1e-12 * np.abs(information.diagonal()) + 1e-300))
    return np.asarray(np.linalg.inv(lower.T))
