"""Avoids a request to the server for each score, which costs many times the calculation itself.

A score is affine in the log-likelihood, and a sheet has few distinct k and n. The server evaluates two points for
each combination, and the slope and intercept are cached.
"""

from __future__ import annotations

from typing import Any

from akaike_calc.server_process import ServerProcess

# So large that the intercept is lost in rounding, and a power of two, so that dividing by it gives the exact slope.
_PROBE_VALUE = 2.0**600
_MAX_MAGNITUDE = 1e100
_MAX_CACHE_SIZE = 1024


class LinearCache:
    def __init__(self, name: str, server: ServerProcess) -> None:
        self._name, self._server = name, server
        self._coefficients: dict[tuple[Any, ...], tuple[float, float]] = {}

    def evaluate_call(self, arguments: tuple[Any, ...]) -> tuple[tuple[float]] | None:
        """None unless every argument is a finite scalar that the server accepts."""
        first, others = arguments[0], arguments[1:]
        if not _is_finite_scalar(first):
            return None
        coefficients = self._coefficients.get(others) or self._fetch_coefficients(others)
        return ((coefficients[0] * first + coefficients[1],),) if coefficients else None

    def _fetch_coefficients(self, others: tuple[Any, ...]) -> tuple[float, float] | None:
        if not all(map(_is_finite_scalar, others)):
            return None
        points = self._server.send_request((self._name, (((0.0, _PROBE_VALUE),), *others)))
        if not isinstance(points, tuple):
            return None
        if len(self._coefficients) >= _MAX_CACHE_SIZE:
            self._coefficients.clear()
        ((intercept, probe_result),) = points
        self._coefficients[others] = (probe_result / _PROBE_VALUE, intercept)
        return self._coefficients[others]


def _is_finite_scalar(argument: object) -> bool:
    return type(argument) is float and -_MAX_MAGNITUDE < argument < _MAX_MAGNITUDE
