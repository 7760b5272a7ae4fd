"""From terms to columns. Fitting uses centred and scaled covariates, and reports coefficients for the originals."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import combinations, compress, product
from operator import mul

import numpy as np
lazy from scipy import sparse

from akaike.arrays import BoolArray, FloatArray, IndexArray
from akaike.datasets.formula import Formula, Term, format_term
from akaike.datasets.regression import RegressionData
from akaike.datasets.variables import Factor, Variable, flag_missing
from akaike.errors import AkaikeError
from akaike.fitting.glm.aliasing import find_column_basis
from akaike.fitting.glm.matrix import DesignMatrix, FactoredDesignMatrix, SparseDesignMatrix
from akaike.formatting import quote_text

INTERCEPT = "(Intercept)"
MAX_COLUMNS = 2_000
_SPARSE_THRESHOLD = 6
"""The mean number of columns per term from which the matrix is sparse."""
_MAX_DENSE_GRAM_COST = 5e6
_CENTRE_SAMPLE_SIZE = 10_000
_MIN_ROWS_PER_CELL = 4
_MIN_FACTORED_ROW_COUNT = 5_000
_MAX_ROW_COLUMNS = 40
"""Beyond this many columns with covariates, a factored matrix is no faster."""
_RELATIVE_ROUNDING_ERROR = 1e-14
_MIN_RELATIVE_ERROR = 1e-9
_ESTIMABILITY_TOLERANCE = 1e-7

type ColumnLabel = frozenset[tuple[str, str | None]]
"""A column's variables, each factor with its level."""


@dataclass(frozen=True, eq=False)
class Covariate:
    values: FloatArray
    centre: float
    scale: float

    @classmethod
    def from_values(cls, values: FloatArray) -> Covariate:
        # The median, since one outlier would move the mean far from all the others.
        sample = values[:: len(values) // _CENTRE_SAMPLE_SIZE + 1]
        centre = float(np.partition(sample, len(sample) // 2)[len(sample) // 2])
        scale = float(max(values.max() - centre, centre - values.min()))
        if scale <= _RELATIVE_ROUNDING_ERROR * abs(centre):
            return cls(np.full_like(values, centre), centre, abs(centre) or 1.0)
        return cls(values, centre, scale)

    def standardize_values(self, is_centred: bool) -> FloatArray:
        values = self.values - self.centre * is_centred
        values /= self.scale
        return values


@dataclass(frozen=True, eq=False)
class TermBlock:
    """One term's columns, of which at most one is not zero in any row."""

    term: Term
    factors: dict[str, Factor]
    """Each has its base level first."""
    covariates: dict[str, Covariate]
    full_rank_factors: frozenset[str]
    """The factors whose baseline has a column too."""
    is_centred: bool

    @cached_property
    def column_count(self) -> int:
        return math.prod(len(self._get_levels(name)) for name in self.factors)

    def select_rows(self, rows: IndexArray) -> TermBlock:
        """For a block without covariates."""
        return replace(self, factors={name: factor[rows] for name, factor in self.factors.items()})

    def _get_levels(self, name: str) -> tuple[str, ...]:
        return self.factors[name].levels[name not in self.full_rank_factors :]

    def _iterate_cells(self) -> Iterator[dict[str, str]]:
        reversed_names = list(reversed(self.factors))
        return (
            dict(zip(reversed_names, levels, strict=True)) for levels in product(*map(self._get_levels, reversed_names))
        )

    @cached_property
    def names(self) -> list[str]:
        return [
            ":".join(f"{name}[{cell[name]}]" if name in cell else name for name in self.term) or INTERCEPT
            for cell in self._iterate_cells()
        ]

    @cached_property
    def labels(self) -> list[ColumnLabel]:
        return [frozenset((name, cell.get(name)) for name in self.term) for cell in self._iterate_cells()]

    @cached_property
    def expansion(self) -> list[tuple[int, ColumnLabel, float]]:
        """Each column as a sum of multiples of original columns."""
        scale = 1 / math.prod(covariate.scale for covariate in self.covariates.values())
        sizes = range(len(self.covariates) * self.is_centred + 1)
        return [
            (
                index,
                label - {(name, None) for name in dropped},
                scale * math.prod(-self.covariates[name].centre for name in dropped),
            )
            for dropped in (subset for size in sizes for subset in combinations(self.covariates, size))
            for index, label in enumerate(self.labels)
        ]

    @cached_property
    def codes(self) -> IndexArray:
        """Each row's column, or -1."""
        codes, stride = np.zeros((), dtype=np.intp), 1
        for name, factor in self.factors.items():
            level_codes = factor.codes - (name not in self.full_rank_factors)
            codes = np.where((level_codes < 0) | (codes < 0), -1, codes + stride * level_codes)
            stride *= len(self._get_levels(name))
        return codes

    @cached_property
    def values(self) -> FloatArray:
        parts = (covariate.standardize_values(self.is_centred) for covariate in self.covariates.values())
        return np.asarray(reduce(mul, parts) if self.covariates else 1.0)


@dataclass(frozen=True, eq=False)
class ModelMatrix:
    matrix: DesignMatrix
    """Independent columns, of which the first is the intercept if there is one."""
    names: tuple[str, ...]
    to_original: FloatArray
    """Maps coefficients of `matrix` to those of the original columns in `names`."""
    labels: Sequence[ColumnLabel]
    """The original columns: those in `names`, then those in `aliased`."""
    aliased: tuple[str, ...] = ()
    is_nearly_aliased: bool = False
    null_space: FloatArray | None = None
    """Shape (labels, aliased): the combinations of original columns that are 0 in every fitted row."""

    def select_columns(self, is_selected: BoolArray) -> ModelMatrix:
        """For a matrix with no aliasing, and a selection that has the lower-order terms of each of its terms."""
        return ModelMatrix(
            self.matrix.select_columns(is_selected),
            tuple(compress(self.names, is_selected.tolist())),
            self.to_original[is_selected][:, is_selected],
            list(compress(self.labels, is_selected.tolist())),
        )

    def build_rows(self, variables: Mapping[str, Variable], row_count: int) -> FloatArray:
        """Return the original columns for new rows, shape (rows, labels). A missing value makes its row NaN."""
        columns = np.ones((len(self.labels), row_count))
        for column, label in zip(columns, self.labels, strict=True):
            for name, level in label:
                if isinstance(variable := variables[name], Factor):
                    column *= np.where(flag_missing(variable), np.nan, variable.codes == variable.levels.index(level))
                else:
                    column *= variable
        return columns.T

    def convert_rows(self, rows: FloatArray) -> FloatArray:
        """Express `rows`, of shape (rows, labels), in the columns of `matrix`. A row that is not estimable is NaN."""
        converted = rows[:, : len(self.names)] @ self.to_original
        if self.null_space is not None:
            tolerance = _ESTIMABILITY_TOLERANCE * (1 + np.abs(rows) @ np.abs(self.null_space))
            converted[(np.abs(rows @ self.null_space) > tolerance).any(axis=1)] = np.nan
        return np.asarray(converted)


class DesignBuilder:
    """Builds the model matrices for one dataset, caching the blocks that they share."""

    def __init__(self, data: RegressionData) -> None:
        self.data = data
        self._factors = {
            name: _move_base_first(variable)
            for name, variable in data.variables.items()
            if isinstance(variable, Factor)
        }
        self._covariates = {
            name: Covariate.from_values(variable)
            for name, variable in data.variables.items()
            if not isinstance(variable, Factor)
        }
        self._blocks: dict[tuple[Term, frozenset[str], bool], TermBlock] = {}

    def check_column_count(self, formula: Formula) -> None:
        blocks = self._build_uncentred_blocks(formula)
        if (column_count := sum(block.column_count for block in blocks)) > MAX_COLUMNS:
            widest = max(blocks, key=lambda block: block.column_count)
            raise AkaikeError(
                f"{quote_text(formula.name)} has {column_count:,} coefficients, {widest.column_count:,} of them for "
                f"{quote_text(format_term(widest.term))}, and the limit is {MAX_COLUMNS:,}",
                "Group the levels, or leave that term out",
            )

    def build_matrix(self, formula: Formula) -> ModelMatrix:
        blocks = self._build_uncentred_blocks(formula)
        column_indices = {
            label: index for index, label in enumerate(label for block in blocks for label in block.labels)
        }
        to_original, start = np.zeros((len(column_indices), len(column_indices))), 0
        for index, block in enumerate(blocks):
            # Centring changes the model unless it has the lower terms to absorb the shift.
            centred = self._build_block(block.term, block.full_rank_factors, is_centred=True)
            if all(label in column_indices for _, label, _ in centred.expansion):
                blocks[index] = centred
            for column, label, multiplier in blocks[index].expansion:
                to_original[column_indices[label], start + column] = multiplier
            start += block.column_count
        matrix, names = (
            self._assemble_fastest_matrix(blocks),
            np.array([name for block in blocks for name in block.names], dtype=object),
        )
        offsets = (
            abs(covariate.centre) / covariate.scale for block in blocks for covariate in block.covariates.values()
        )
        basis = find_column_basis(
            matrix, len(self.data), max(_MIN_RELATIVE_ERROR, _RELATIVE_ROUNDING_ERROR * max(offsets, default=0))
        )
        if basis is None:
            return ModelMatrix(matrix, tuple(names), to_original, list(column_indices))
        is_aliased, is_retained, transform = basis.is_aliased, ~basis.is_aliased, to_original @ basis.combinations
        # Centring may have given an aliased column a coefficient, which its relation to the others moves onto them.
        correction = transform[is_retained][:, is_aliased] @ np.linalg.solve(
            transform[is_aliased][:, is_aliased], transform[is_aliased][:, is_retained]
        )
        matrix = _assemble_matrix(blocks, len(self.data)).change_basis(basis.combinations[:, is_retained])
        order, labels = np.argsort(is_aliased, kind="stable"), list(column_indices)
        return ModelMatrix(
            matrix,
            tuple(names[is_retained]),
            transform[is_retained][:, is_retained] - correction,
            [labels[index] for index in order],
            tuple(names[is_aliased]),
            basis.is_nearly_aliased,
            transform[order][:, is_aliased],
        )

    def build_submatrix_factory(self, scope: Formula) -> Callable[[Formula], ModelMatrix]:
        """Return a faster `build_matrix` for the formulas of a search, which selects columns of that of `scope`."""
        model_matrix, terms = self.build_matrix(scope), ((), *scope.terms)
        has_all_margins = all(frozenset(term) - {name} in set(map(frozenset, terms)) for term in terms for name in term)
        if model_matrix.null_space is not None or not scope.has_intercept or not has_all_margins:
            return self.build_matrix
        column_counts = [
            sum(
                self._build_block(names, frozenset(), False).column_count
                for names in product(*map(self.data.get_column_names, term))
            )
            for term in terms
        ]
        return lambda formula: model_matrix.select_columns(
            np.repeat([not term or term in formula.terms for term in terms], column_counts)
        )

    def _build_uncentred_blocks(self, formula: Formula) -> list[TermBlock]:
        """A factor loses its base level where the rest of the term is in the model to stand for it."""
        terms, blocks = ((), *formula.terms) if formula.has_intercept else formula.terms, []
        present_terms = set(map(frozenset, terms))
        for term in terms:
            full_rank_factors = frozenset(
                name for name in term if name in self._factors and frozenset(term) - {name} not in present_terms
            )
            if len(term) == len(full_rank_factors) == 1:
                present_terms.add(frozenset())  # Its columns add up to an intercept.
            # A polynomial or a spline contributes one block for each of its columns.
            for names in product(*map(self.data.get_column_names, term)):
                blocks.append(self._build_block(names, full_rank_factors, is_centred=False))
        return blocks

    def _build_block(self, term: Term, full_rank_factors: frozenset[str], is_centred: bool) -> TermBlock:
        if (key := (term, full_rank_factors, is_centred)) not in self._blocks:
            factors = {name: self._factors[name] for name in term if name in self._factors}
            covariates = {name: self._covariates[name] for name in term if name not in factors}
            self._blocks[key] = TermBlock(term, factors, covariates, full_rank_factors, is_centred)
        return self._blocks[key]

    @cached_property
    def _cells(self) -> tuple[IndexArray, IndexArray] | None:
        """Each row's combination of all factor levels, and one row for each combination. None if too few repeat."""
        row_count = len(self.data)
        if row_count < _MIN_FACTORED_ROW_COUNT:
            return None
        cell_indices, cell_count = np.zeros(row_count, dtype=np.intp), 1
        for factor in self._factors.values():
            cell_indices *= len(factor.levels)
            cell_indices += factor.codes
            cell_count *= len(factor.levels)
            if cell_count > row_count:
                distinct, cell_indices = np.unique(cell_indices, return_inverse=True)
                cell_count = len(distinct)
        is_occupied = np.bincount(cell_indices) > 0
        if is_occupied.sum() * _MIN_ROWS_PER_CELL > row_count:
            return None
        cell_indices, cell_rows = (np.cumsum(is_occupied) - 1)[cell_indices], np.empty(is_occupied.sum(), dtype=np.intp)
        cell_rows[cell_indices] = np.arange(row_count)
        return cell_indices, cell_rows

    def _assemble_fastest_matrix(self, blocks: Sequence[TermBlock]) -> DesignMatrix:
        is_cell_column = np.array([not block.covariates for block in blocks for _ in range(block.column_count)])
        if is_cell_column.sum() < 4 or (~is_cell_column).sum() > _MAX_ROW_COLUMNS or not self._cells:
            return _assemble_matrix(blocks, len(self.data))
        cell_indices, cell_rows = self._cells
        cell_blocks = [block.select_rows(cell_rows) for block in blocks if not block.covariates]
        row_columns = _assemble_columns([block for block in blocks if block.covariates], len(self.data))
        cell_matrix = _assemble_matrix(cell_blocks, len(cell_rows))
        return FactoredDesignMatrix(row_columns, cell_matrix, cell_indices, is_cell_column)


def _move_base_first(factor: Factor) -> Factor:
    base, levels = factor.base, factor.levels
    return factor.recode_levels((levels[base], *levels[:base], *levels[base + 1 :])) if base else factor


def _assemble_matrix(blocks: Sequence[TermBlock], row_count: int) -> DesignMatrix:
    column_count = sum(block.column_count for block in blocks)
    if column_count >= _SPARSE_THRESHOLD * len(blocks) and row_count * column_count**2 > _MAX_DENSE_GRAM_COST:
        return _assemble_sparse_matrix(blocks, row_count)
    return DesignMatrix(_assemble_columns(blocks, row_count))


def _assemble_columns(blocks: Sequence[TermBlock], row_count: int) -> FloatArray:
    starts = np.cumsum([0, *(block.column_count for block in blocks)]).tolist()
    columns = np.empty((starts[-1], row_count))
    for block, start in zip(blocks, starts, strict=False):
        block_columns = columns[start : start + block.column_count]
        block_columns[:] = block.codes == np.arange(block.column_count)[:, None] if block.factors else block.values
        if block.factors and block.covariates:
            block_columns *= block.values
    return columns


def _assemble_sparse_matrix(blocks: Sequence[TermBlock], row_count: int) -> SparseDesignMatrix:
    parts = []
    for block in blocks:
        codes, values = np.broadcast_to(block.codes, row_count), np.broadcast_to(block.values, row_count)
        row_indices = np.flatnonzero(codes >= 0).astype(np.int32)
        coordinates = (codes[row_indices].astype(np.int32), row_indices)
        parts.append(sparse.csr_array((values[row_indices], coordinates), shape=(block.column_count, row_count)))
    return SparseDesignMatrix(sparse.vstack(parts, format="csr"))
