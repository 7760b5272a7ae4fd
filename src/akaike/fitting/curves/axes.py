"""Grids of trial values for the nonlinear parameters of built-in curves, scaled to the values of x."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from akaike.arrays import FloatArray


@dataclass(frozen=True)
class SearchAxis:
    build_grid: Callable[[FloatArray, int], FloatArray]
    """From sorted x, of shape (groups, points), to ascending coordinates, of shape (groups, size)."""
    size: int
    is_positive: bool = True
    """The coordinates are logarithms."""


def _build_linear_grid(lowest: FloatArray, highest: FloatArray, size: int) -> FloatArray:
    return lowest + (highest - lowest) * (np.arange(size) / (size - 1))


def _get_range(x: FloatArray) -> FloatArray:
    return x[:, -1:] - x[:, :1]


def _find_smallest_positive(x: FloatArray) -> FloatArray:
    return np.where(x > 0, x, np.inf).min(axis=1, keepdims=True)


def _build_signed_grid(lowest: float, highest: float, size: int) -> FloatArray:
    magnitudes = lowest * (highest / lowest) ** (np.arange(size // 2) / (size // 2 - 1))
    return np.concatenate([-magnitudes[::-1], magnitudes])


def build_dose_grid(x: FloatArray, size: int) -> FloatArray:
    return _build_linear_grid(np.log(_find_smallest_positive(x)) - 1, np.log(x[:, -1:]) + 1.5, size)


def build_decay_rate_grid(x: FloatArray, size: int) -> FloatArray:
    first_gap = np.maximum(_find_smallest_positive(x - x[:, :1]), 1e-6 * _get_range(x))
    return _build_linear_grid(np.log(0.2 / _get_range(x)), np.log(3 / first_gap), size)


def build_growth_rate_grid(x: FloatArray, size: int) -> FloatArray:
    return _build_signed_grid(0.7, 60, size) / _get_range(x)


def build_exponent_grid(x: FloatArray, size: int) -> FloatArray:
    log_range = np.log(x[:, -1:] / _find_smallest_positive(x))
    return _build_signed_grid(0.3, 30, size) / np.where(log_range > 0, log_range, 1)


def build_hill_grid(x: FloatArray, size: int) -> FloatArray:
    """Slopes at which the transition spans from all of the doses to a small part of them."""
    return np.log(build_signed_hill_grid(x, 2 * size)[:, size:])


def build_signed_hill_grid(x: FloatArray, size: int) -> FloatArray:
    log_range = np.log(x[:, -1:] / _find_smallest_positive(x))
    return _build_signed_grid(3, 45, size) / np.where(log_range > 0, log_range, 1)


def build_shape_grid(x: FloatArray, size: int) -> FloatArray:
    return _build_linear_grid(np.full((len(x), 1), -1.5), np.full((len(x), 1), 1.5), size)


def build_location_grid(x: FloatArray, size: int) -> FloatArray:
    """Quantiles of x, evenly spaced values, and one value beyond each end."""
    count = size // 2 - 1
    fractions = (np.arange(count) + 0.25) / count
    quantiles = x[:, (fractions * x.shape[1]).astype(int)]
    evenly_spaced = x[:, :1] + _get_range(x) * np.concatenate([[-0.3], fractions + 0.5 / count, [1.3]])
    return np.sort(np.concatenate([quantiles, evenly_spaced], axis=1))


def build_width_grid(x: FloatArray, size: int) -> FloatArray:
    return _build_linear_grid(np.log(_get_range(x) / min(2 * x.shape[1], 200)), np.log(_get_range(x)), size)
