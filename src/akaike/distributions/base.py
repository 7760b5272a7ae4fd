"""The base class of univariate distributions, with densities and tail probabilities on the log scale."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from akaike.arrays import BoolArray, FloatArray, IndexArray
from akaike.numerics.special import FloatOrArray, compute_log_complement

_MAX_LOG_SCALE = 700


def bisect_predicate(
    predicate: Callable[[FloatArray], BoolArray], shape: tuple[int, ...], bit_count: int = 63, stride: int = 1
) -> FloatArray:
    """Return the smallest x >= 0 at which a monotone `predicate` is false, for an array of predicates of `shape`.

    Positive doubles are ordered as their bit patterns, whose leading `bit_count` bits are found `stride` at a time.
    `predicate` receives the trial values of one iteration along a new first axis.
    """
    bit_patterns = np.zeros(shape, dtype=np.int64)
    offsets = np.arange(1, 1 << stride).reshape(-1, *[1] * len(shape))
    for shift in range(63 - stride, 62 - bit_count, -stride):
        bit_patterns += predicate((bit_patterns + (offsets << shift) - 1).view(np.float64)).sum(axis=0) << shift
    return bit_patterns.view(np.float64)


_PROPER_NOUNS = ("burr", "gaussian", "pareto", "poisson", "weibull")


class Distribution(ABC):
    """A frozen dataclass of parameters, which may be arrays that broadcast against x.

    A subclass defines its formulas on the support; the public methods extend them to the real line.
    """

    name: ClassVar[str]

    @property
    def description(self) -> str:
        """The display name, to follow "the"."""
        words = (word.title() if word in _PROPER_NOUNS else word for word in self.name.split("_"))
        return f"{' '.join(words)} distribution"

    @property
    def params(self) -> dict[str, FloatOrArray]:
        """The reported parameters: `log_scale` becomes `scale` unless that would overflow or underflow."""
        params = dict(vars(self))
        if np.all(np.abs(params.get("log_scale", np.inf)) < _MAX_LOG_SCALE):
            params["scale"] = np.exp(params.pop("log_scale"))
        return params

    def convert_standard_errors(self, field_errors: dict[str, float]) -> dict[str, float]:
        """Return the standard errors of `params` from `field_errors`, by the delta method."""
        return {
            name: field_errors[name] if name in field_errors else float(value * field_errors[f"log_{name}"])
            for name, value in self.params.items()
        }

    @np.errstate(all="ignore")
    def compute_log_density(self, x: ArrayLike) -> FloatArray:
        """Return log f(x); for counts, log P(X = x)."""
        return self._evaluate_on_support(self._compute_log_density, x, -np.inf, -np.inf)

    @np.errstate(all="ignore")
    def compute_log_survival(self, x: ArrayLike) -> FloatArray:
        """Return log P(X > x)."""
        return self._evaluate_on_support(self._compute_log_survival, x, 0.0, -np.inf)

    @np.errstate(all="ignore")
    def compute_log_cdf(self, x: ArrayLike) -> FloatArray:
        """Return log P(X <= x)."""
        return self._evaluate_on_support(self._compute_log_cdf, x, -np.inf, 0.0)

    @np.errstate(all="ignore")
    def compute_log_interval_probability(self, lower: FloatArray, upper: FloatArray) -> FloatArray:
        """Return log P(lower < X <= upper), computed in the tail that avoids cancellation."""
        larger, smaller = self.compute_log_survival(lower), self.compute_log_survival(upper)
        if (is_low := smaller > -1e-100).any():
            larger, smaller = (
                np.where(is_low, self.compute_log_cdf(upper), larger),
                np.where(is_low, self.compute_log_cdf(lower), smaller),
            )
        difference = larger + compute_log_complement(np.minimum(smaller - larger, 0))
        return np.asarray(np.where(larger == -np.inf, -np.inf, difference))

    @np.errstate(all="ignore")
    def compute_quantile(self, probability: ArrayLike, lower_bound: ArrayLike = -np.inf) -> FloatArray:
        """Return the smallest x with P(X <= x | X > lower_bound) >= probability."""
        target = np.log1p(-np.asarray(probability, dtype=float)) + self.compute_log_survival(lower_bound)
        quantiles = bisect_predicate(lambda x: self.compute_log_survival(x) > target, np.shape(target))
        return np.where(target == -np.inf, np.inf, np.where(target <= 0, quantiles, np.nan))

    def compute_lower_partial_moment(self, x: FloatArray) -> FloatArray:
        """Return E max(x - X, 0) for x <= 0, which is 0 unless the family allows negative losses."""
        return np.zeros_like(x)

    def select_indices(self, indices: IndexArray | slice) -> Self:
        """Index the first axis of each parameter that is an array."""
        return type(self)(**{name: value[indices] if np.ndim(value) else value for name, value in vars(self).items()})

    def apply_exposure(self, exposure: FloatOrArray) -> Self:
        """Return the distribution of a row with `exposure`. Severity does not depend on exposure."""
        return self

    def _is_below_support(self, x: FloatArray) -> BoolArray:
        return x <= 0

    def _evaluate_on_support(
        self, formula: Callable[[FloatArray], FloatArray], x: ArrayLike, below_value: float, infinite_value: float
    ) -> FloatArray:
        points = np.asarray(x, dtype=float)
        result, is_low, is_infinite = formula(points), self._is_below_support(points), points == np.inf
        return (
            np.where(is_low, below_value, np.where(is_infinite, infinite_value, result))
            if is_low.any() or is_infinite.any()
            else result
        )

    @abstractmethod
    def _compute_log_density(self, x: FloatArray) -> FloatArray: ...

    @abstractmethod
    def _compute_log_survival(self, x: FloatArray) -> FloatArray: ...

    def _compute_log_cdf(self, x: FloatArray) -> FloatArray:
        return compute_log_complement(self._compute_log_survival(x))
