"""A loss listing with its table of years, and their adjustment to the price level of the treaty year."""

from dataclasses import dataclass, replace

import numpy as np

from akaike.arrays import FloatArray, IndexArray
from akaike.datasets.observations import SeverityData
from akaike.datasets.treaty import AnnualCounts, PricingOptions

MAX_EXPECTED_COUNT_OF_EMPTY_YEAR = 7
"""Beyond this, the Poisson probability of no loss is under 0.1%."""


@dataclass(frozen=True, eq=False)
class YearTable:
    """One element per year of experience, in ascending order, including years with no loss."""

    years: FloatArray
    exposures: FloatArray
    thresholds: FloatArray
    """At each year's own price level; 0 where there is none."""
    index: FloatArray | None
    count_development: FloatArray
    amount_development: FloatArray
    """Factors to ultimate; 1 where none is given."""
    exposure_name: str
    is_premium: bool


@dataclass(frozen=True, eq=False)
class ExperienceData:
    table: YearTable
    losses: SeverityData
    """At their original price level. Each row is one loss, and its deductible is its year's threshold."""
    year_indices: IndexArray
    """The position in `table` of each loss's year."""
    pricing_year: int
    trend: float | None
    """The annual rate, or with an index the rate after `index_base`. None if the user gave none."""
    index_base: tuple[float, float] | None
    """The year and value of the index to which the losses are adjusted."""
    options: PricingOptions

    def compute_factors(self, trend_shift: float = 0.0) -> FloatArray:
        """Return each year's multiplier for amounts, development included. `trend_shift` adds to the annual rate."""
        table, trend = self.table, self.trend or 0.0
        if self.index_base and table.index is not None:
            base_year, base_value = self.index_base
            factors = base_value / table.index * (1 + trend) ** (self.pricing_year - base_year)
            factors *= (1 + trend_shift) ** (self.pricing_year - table.years)
        else:
            factors = (1 + trend + trend_shift) ** (self.pricing_year - table.years)
        return np.asarray(factors * table.amount_development)

    def adjust_losses(self, trend_shift: float = 0.0, min_threshold: float = 0.0) -> AdjustedExperience:
        """Trend the losses and thresholds together, then raise every threshold to at least `min_threshold`."""
        factors, table = self.compute_factors(trend_shift), self.table
        thresholds, loss_factors = np.maximum(table.thresholds * factors, min_threshold), factors[self.year_indices]
        lower, upper = self.losses.lower * loss_factors, self.losses.upper * loss_factors
        is_kept = lower > min_threshold
        year_indices, ones = self.year_indices[is_kept], np.ones(is_kept.sum())
        losses = SeverityData(lower[is_kept], upper[is_kept], ones, thresholds[year_indices], ones, len(ones))
        counts = np.bincount(year_indices, minlength=len(factors)).astype(float)
        limits = self.options.policy_limits
        return AdjustedExperience(
            losses,
            AnnualCounts(counts, table.exposures / table.count_development, thresholds),
            replace(self.options, policy_limits=None if limits is None else limits[is_kept]),
        )


@dataclass(frozen=True, eq=False)
class AdjustedExperience:
    """The inputs of the fits, at the price level of the treaty year."""

    losses: SeverityData
    counts: AnnualCounts
    options: PricingOptions
