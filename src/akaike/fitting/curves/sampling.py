"""Random trial values for the parameters of a user's expression, on scales found by dimensional analysis."""

import numpy as np

from akaike.arrays import FloatArray
from akaike.fitting.curves.curve import Curve
from akaike.numerics.expression import Expression


def infer_dimensions(curve: Curve) -> FloatArray:
    """Return each nonlinear parameter's powers of the units of x and y, of shape (nonlinear parameters, 2).

    The terms of a sum share a dimension, and exponents and the arguments of exp, sin, cos and atan have none. A
    dimension is a linear form in those of the parameters, x and y, and the constraints are solved by least squares.
    """
    names = (*curve.parameters, "x")
    basis = np.eye(len(names) + 1)
    constraints: list[FloatArray] = []

    def compute_dimension(node: Expression) -> FloatArray:
        """NaN for a power with a variable exponent, whose dimension is unknown."""
        dimensions = list(map(compute_dimension, node.operands))
        match node.operator:
            case "name":
                return np.asarray(basis[names.index(node.value)])
            case "+" | "-":
                constraints.append(dimensions[0] - dimensions[1])
                return np.where(np.isnan(dimensions[0]), dimensions[1], dimensions[0])
            case "*" | "/":
                return dimensions[0] + (dimensions[1] if node.operator == "*" else -dimensions[1])
            case "^" if not node.operands[1].names:
                return dimensions[0] * float(node.operands[1].compute_values({}))
            case "^":
                constraints.extend([dimensions[1], 1e-3 * dimensions[0]])  # The base is usually a ratio.
                return np.full(len(basis), np.nan)
            case "negate" | "abs" | "sqrt":
                return dimensions[0] / (2 if node.operator == "sqrt" else 1)
            case "ln" | "log10":
                constraints.append(1e-3 * dimensions[0])
            case _:
                constraints.extend(dimensions)
        return np.zeros(len(basis))

    constraints.append(compute_dimension(curve.expression) - basis[-1])
    matrix = np.array([row for row in constraints if np.isfinite(row).all()] or [np.zeros(len(basis))])
    dimensions = np.linalg.lstsq(matrix[:, :-2], -matrix[:, -2:], rcond=None)[0]
    return np.asarray(dimensions[[curve.parameters.index(name) for name in curve.model.nonlinear]])


def sample_coordinates(
    dimensions: FloatArray, x: FloatArray, y: FloatArray, count: int, rng: np.random.Generator
) -> FloatArray:
    """Return `count` trial points, of shape (count, nonlinear parameters)."""
    shape = (count, len(dimensions))
    x_magnitudes = np.abs(x[x != 0]) if x.any() else np.ones(1)
    x_range, y_scale = np.ptp(x) or 1.0, np.abs(y).max() or 1.0
    x_scales = np.where(rng.random((count, 1)) < 0.5, x_range / 3, rng.choice(x_magnitudes, shape))
    log_scales = dimensions[:, 0] * np.log(x_scales) + dimensions[:, 1] * np.log(y_scale)
    # Some trials ignore the dimensions, since a constant in the expression may have units.
    log_scales[rng.random(shape) < 0.05] = 0
    spreads = rng.choice([0.7, 1.5, 3.0], (count, 1))
    signs = np.where(rng.random(shape) < rng.choice([0, 0.25, 0.5], (count, 1)), -1, 1)
    trials = signs * np.exp(log_scales + spreads * rng.standard_normal(shape))
    # A parameter in the units of x may be a position among the data, or just outside them.
    is_position = (np.abs(dimensions - [1, 0]).sum(axis=1) < 0.1) & (rng.random(shape) < 0.45)
    positions = np.where(
        rng.random(shape) < 0.5, rng.choice(x, shape), x.min() + x_range * rng.uniform(-0.3, 1.3, shape)
    )
    trials = np.where(is_position, signs * (positions + x_range * 0.01 * rng.standard_normal(shape)), trials)
    # A dimensionless parameter may be the logarithm of a scale, or the intercept of a line in x.
    is_intercept = (np.abs(dimensions).sum(axis=1) < 0.1) & (rng.random(shape) < 0.15)
    intercepts = rng.choice([-1, 1], shape) * np.where(
        rng.random(shape) < 0.5, np.log(x_scales), trials * positions / x_range
    )
    return np.asarray(np.where(is_intercept, intercepts, trials))
