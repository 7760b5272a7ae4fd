"""S(x) = Σ weight_i exp(-x / scale_i), with the scales in ascending order. weight1 is 1 minus the other weights."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import reduce
from typing import Self

import numpy as np

from akaike.arrays import BoolArray, FloatArray
from akaike.distributions.families.base import DistributionFamily
from akaike.distributions.families.exponential import Exponential
from akaike.distributions.parameterization import Parameterization, SummaryStatistics
from akaike.numerics.special import FloatOrArray, compute_softplus


class ExponentialMixture(DistributionFamily):
    is_default = False
    irregularity = (
        "a component can be redundant, and its parameters are then not identified, so k can misstate the optimism"
    )

    @property
    @abstractmethod
    def components(self) -> list[tuple[FloatOrArray, FloatOrArray]]:
        """The (weight, scale) of each component."""

    @classmethod
    def _from_coordinates(cls, summary: SummaryStatistics, u: FloatArray, *coordinates: FloatArray) -> Self:
        """`u` sets the first scale. Each later component has a log spacing, and log odds against the first."""
        scales = [np.exp(summary.log_mean + u)]
        for spacing in coordinates[::2]:
            scales.append(scales[-1] * np.exp(compute_softplus(spacing)))
        # The odds are those among reported losses, which the data determine whatever the deductible.
        log_odds = [
            odds + summary.min_deductible * (1 / scale - 1 / scales[0])
            for odds, scale in zip(coordinates[1::2], scales[1:], strict=True)
        ]
        log_total = reduce(np.logaddexp, log_odds, np.zeros(()))
        return cls(*scales, *(np.exp(odds - log_total) for odds in log_odds))

    def _is_below_support(self, x: FloatArray) -> BoolArray:
        return x < 0

    def _compute_log_density(self, x: FloatArray) -> FloatArray:
        return np.asarray(
            reduce(np.logaddexp, (np.log(weight / scale) - x / scale for weight, scale in self.components))
        )

    def _compute_log_survival(self, x: FloatArray) -> FloatArray:
        cdf = sum(-weight * np.expm1(-x / scale) for weight, scale in self.components)
        tail = reduce(np.logaddexp, (np.log(weight) - x / scale for weight, scale in self.components))
        return np.where(cdf < 0.5, np.log1p(-cdf), tail)


@dataclass(frozen=True)
class MixedExponential(ExponentialMixture):
    name = "mixed_exponential"
    aliases = ("mixed_exponential2",)
    probability_parameters = ("weight2",)
    scale1: FloatOrArray
    scale2: FloatOrArray
    weight2: FloatOrArray

    @classmethod
    def build_parameterization(cls, summary: SummaryStatistics) -> Parameterization:
        spread = 1 + summary.log_sd
        starts = (-0.5, 1, 0), (0, spread, -2), (0, 2 * spread, -4), (-2 * spread, 2 * spread, 2), (-2, 2, 0)
        return Parameterization(cls._from_coordinates, summary, starts, (Exponential.build_parameterization(summary),))

    @property
    def components(self) -> list[tuple[FloatOrArray, FloatOrArray]]:
        return [(1 - self.weight2, self.scale1), (self.weight2, self.scale2)]


@dataclass(frozen=True)
class MixedExponential3(ExponentialMixture):
    name = "mixed_exponential3"
    probability_parameters = ("weight2", "weight3")
    scale1: FloatOrArray
    scale2: FloatOrArray
    scale3: FloatOrArray
    weight2: FloatOrArray
    weight3: FloatOrArray

    @classmethod
    def build_parameterization(cls, summary: SummaryStatistics) -> Parameterization:
        spread = 1 + summary.log_sd
        starts = (
            (-1, 1, 0, 1, -1),
            (0, spread, -1.5, spread, -4),
            (-0.5, 1, 0, 2 * spread, -4),
            (-spread, spread, 1, spread, -1),
            (-2 * spread, 2 * spread, 3, spread, 1),
            (-3 * spread, 3 * spread, 4, spread, 3),
        )
        boundaries = (MixedExponential.build_parameterization(summary),)
        return Parameterization(cls._from_coordinates, summary, starts, boundaries)

    @property
    def components(self) -> list[tuple[FloatOrArray, FloatOrArray]]:
        first_weight = 1 - self.weight2 - self.weight3
        return [(first_weight, self.scale1), (self.weight2, self.scale2), (self.weight3, self.scale3)]
