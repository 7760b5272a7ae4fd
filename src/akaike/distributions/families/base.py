"""The base classes of distributions that can be fitted by name."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from akaike.arrays import BoolArray, ComplexArray, FloatArray
from akaike.distributions.base import Distribution
from akaike.distributions.parameterization import Parameterization, SummaryStatistics
from akaike.numerics.special import FloatOrArray


class DistributionFamily(Distribution):
    kind: ClassVar[Literal["severity", "frequency"]] = "severity"
    aliases: ClassVar[tuple[str, ...]] = ()
    """Other accepted names, such as R's."""
    is_default: ClassVar[bool] = True
    """It is fitted when no families are named."""
    allows_negative: ClassVar[bool] = False
    allows_zero: ClassVar[bool] = True
    requires_threshold: ClassVar[bool] = False
    """It describes only losses above a deductible, and so applies only where every row has one."""
    irregularity: ClassVar[str] = ""
    """How the family violates the regularity conditions of AIC, as a clause; empty if it does not."""
    unbounded_parameters: ClassVar[tuple[str, ...]] = ()
    """The parameters that may be any real number."""
    probability_parameters: ClassVar[tuple[str, ...]] = ()
    """The parameters in [0, 1). All others are positive."""

    @classmethod
    @abstractmethod
    def build_parameterization(cls, summary: SummaryStatistics) -> Parameterization:
        """Return the parameter space in coordinates scaled by `summary`, with its start points and boundaries."""

    @classmethod
    def get_parameter_names(cls) -> list[str]:
        """Return the reported names, in which a `log_scale` field is `scale`."""
        return [field.removeprefix("log_") for field in vars(cls)["__match_args__"]]

    @classmethod
    def count_parameters(cls) -> int:
        """Return k, the number of estimated parameters."""
        return len(cls.get_parameter_names())

    @classmethod
    def from_parameters(cls, params: dict[str, float]) -> Self:
        """Build the distribution from `params`, keyed by the reported names."""
        fields = vars(cls)["__match_args__"]
        return cls(*(params[field] if field in params else np.log(params["scale"]) for field in fields))


@dataclass(frozen=True)
class CountFamily(DistributionFamily):
    """A family on 0, 1, 2, ... whose `mean` is per unit of exposure."""

    kind = "frequency"
    mean: FloatOrArray

    @classmethod
    def build_parameterization(cls, summary: SummaryStatistics) -> Parameterization:
        """The space of a family whose only parameter is `mean`."""
        return Parameterization(cls._from_mean_coordinate, summary)

    @classmethod
    def _from_mean_coordinate(cls, summary: SummaryStatistics, u: FloatArray) -> Self:
        return cls(summary.mean * np.exp(u))

    @property
    @abstractmethod
    def factorial_moments(self) -> tuple[FloatOrArray, FloatOrArray]:
        """E N and E N(N - 1)."""

    @abstractmethod
    def compute_pgf_complement(self, u: ComplexArray) -> ComplexArray:
        """Return 1 - E (1 - u)^N, which keeps its relative precision for small `u`."""

    def apply_exposure(self, exposure: FloatOrArray) -> Self:
        return replace(self, mean=self.mean * exposure)

    def compute_log_density(self, x: ArrayLike) -> FloatArray:
        counts = np.asarray(x)
        return np.where(np.floor(counts) < counts, -np.inf, super().compute_log_density(x))

    def compute_log_survival(self, x: ArrayLike) -> FloatArray:
        return super().compute_log_survival(np.floor(np.asarray(x)))

    def compute_log_cdf(self, x: ArrayLike) -> FloatArray:
        return super().compute_log_cdf(np.floor(np.asarray(x)))

    def _is_below_support(self, x: FloatArray) -> BoolArray:
        return x < 0
