"""Orthogonal polynomial and natural cubic spline bases, equal to those of R's poly() and ns()."""

from dataclasses import dataclass
from typing import Self

import numpy as np
lazy from scipy.interpolate import BSpline

from akaike.arrays import FloatArray


@dataclass(frozen=True, eq=False)
class PolynomialBasis:
    """The recurrence p[j+1] = ((x - shifts[j]) p[j] - norms[j] p[j-1]) / norms[j+1], from p[0] = 1 / norms[0]."""

    shifts: FloatArray
    norms: FloatArray

    @classmethod
    def from_sample(cls, x: FloatArray, degree: int) -> Self:
        """Return the polynomials that are orthonormal on `x`, which needs more than `degree` distinct values."""
        shifts, norms = [], [np.sqrt(len(x))]
        previous, current = np.zeros(len(x)), np.full(len(x), 1 / norms[0])
        for _ in range(degree):
            shifts.append(x @ current**2)
            following = (x - shifts[-1]) * current - norms[-1] * previous
            norms.append(np.hypot.reduce(following))
            previous, current = current, following / norms[-1]
        return cls(np.array(shifts), np.array(norms))

    def compute_columns(self, x: FloatArray) -> FloatArray:
        """Return shape (degree, len(x))."""
        columns = [np.zeros(len(x)), np.full(len(x), 1 / self.norms[0])]
        for shift, norm, next_norm in zip(self.shifts, self.norms, self.norms[1:], strict=False):
            columns.append(((x - shift) * columns[-1] - norm * columns[-2]) / next_norm)
        return np.array(columns[2:])


@dataclass(frozen=True, eq=False)
class NaturalSplineBasis:
    knots: FloatArray
    """Ascending, including the two boundary knots."""

    @classmethod
    def from_sample(cls, x: FloatArray, column_count: int) -> Self:
        """Put the knots at equally spaced quantiles of `x`, which must not be constant."""
        knots = np.quantile(x, np.linspace(0, 1, column_count + 1))
        interior = knots[1:-1]
        # As in R, a knot that ties with a boundary moves an eighth of the way to the next knot.
        for boundary in (knots[0], knots[-1]):
            distances = knots[knots != boundary] - boundary
            interior[interior == boundary] += distances[np.abs(distances).argmin()] / 8
        return cls(knots)

    def compute_columns(self, x: FloatArray) -> FloatArray:
        """Return shape (knots - 1, len(x)). Each column is linear beyond the boundary knots."""
        padded_knots, boundaries = np.pad(self.knots, 3, "edge"), self.knots[[0, -1]]
        b_splines = np.eye(len(self.knots) + 2)[:, 1:]
        curvatures = BSpline(padded_knots, b_splines, 3)(boundaries, nu=2)
        spline = BSpline(padded_knots, b_splines @ np.linalg.qr(curvatures.T, "complete").Q[:, 2:], 3)
        clipped, slopes = np.clip(x, *boundaries), spline(boundaries, nu=1)
        return np.ascontiguousarray((spline(clipped) + (x - clipped)[:, None] * slopes[(x > clipped).astype(int)]).T)
