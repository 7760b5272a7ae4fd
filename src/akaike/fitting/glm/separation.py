"""Detects separation: coefficients that diverge because some outcomes are predicted perfectly."""

import numpy as np

from akaike.arrays import BoolArray
from akaike.fitting.glm.design import ModelMatrix
from akaike.fitting.glm.family import GlmSolution

_MAX_ERROR_PROBABILITY = 1e-6


def find_separated_rows(solution: GlmSolution) -> BoolArray:
    family, kernel = solution.family, solution.rows.kernel
    min_kernel = -_MAX_ERROR_PROBABILITY * family.estimate_kernel_scale(float(kernel.sum()))
    return family.find_extreme_rows() & (kernel > min_kernel)


def find_infinite_coefficients(model_matrix: ModelMatrix, is_separated: BoolArray) -> BoolArray:
    """Return the coefficients that the other rows do not identify. A merely tiny probability frees none."""
    if not is_separated.any():
        return np.zeros(len(model_matrix.names), dtype=bool)
    gram = model_matrix.matrix.compute_gram((~is_separated).astype(float))
    norms = np.sqrt(np.where(gram.diagonal() > 0, gram.diagonal(), 1))
    eigenvalues, eigenvectors = np.linalg.eigh(gram / np.outer(norms, norms))
    to_original = model_matrix.to_original / norms
    null_space_loadings = np.abs(to_original @ eigenvectors[:, eigenvalues < 1e-11]).max(axis=1, initial=0)
    return np.asarray(null_space_loadings > 1e-6 * np.abs(to_original).max(axis=1))
