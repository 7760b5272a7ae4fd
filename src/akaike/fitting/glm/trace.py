"""tr(J⁻¹K) for a regression, from leverages, so that no matrix of scores is ever held."""

import numpy as np

from akaike.arrays import FloatArray
from akaike.core.fitted_model import PenaltyTrace
from akaike.fitting.glm.family import GlmFamily
from akaike.fitting.glm.matrix import DesignMatrix, compute_inverse_root
from akaike.fitting.univariate.misspecification import compute_trace


def compute_regression_trace(
    family: GlmFamily, matrix: DesignMatrix, coefficients: FloatArray, dispersion: float
) -> PenaltyTrace:
    predictor, frequencies = matrix.multiply_vector(coefficients), family.frequencies
    rows, precision = family.compute_derivatives(predictor), family.compute_precision(dispersion)
    score, observed = precision * rows.score, precision * rows.observed
    root = compute_inverse_root(matrix.compute_gram(observed))
    inverse = root @ root.T
    leverages = np.maximum(matrix.compute_leverages(inverse), 0)
    # All the coefficients' scores go into one row, of the same length in the metric of J.
    scores, curvatures = [score * np.sqrt(leverages)], observed * leverages
    hat_values = np.minimum(precision * rows.expected * leverages / frequencies, 1)
    if nuisance := family.compute_dispersion_derivatives(predictor, rows, dispersion):
        shift = matrix.multiply_vector(inverse @ matrix.multiply_transposed(nuisance.cross))
        efficient_information = nuisance.observed - shift * (2 * nuisance.cross - observed * shift)
        scores.append((nuisance.score - score * shift) / np.sqrt(efficient_information.sum()))
        curvatures += efficient_information / efficient_information.sum()
    stacked, k = np.array(scores) / frequencies, matrix.column_count + len(scores) - 1
    value = float(np.sum(stacked**2, axis=0) @ frequencies)
    # A fit shrinks each squared residual by up to its hat value, so even a true model's trace may fall that far short.
    expected_trace = min(max(value, k - float(frequencies @ hat_values**2)), k)
    # An estimated shape parameter contributes 1, its value under a correct model.
    value += family.nuisance_count - bool(family.dispersion_name)
    if not expected_trace > 1e-9:
        return PenaltyTrace(value, 0.0)
    scale = len(scores) / expected_trace
    return PenaltyTrace(
        value, compute_trace(stacked * np.sqrt(scale), curvatures * scale / frequencies, frequencies).z_score
    )
