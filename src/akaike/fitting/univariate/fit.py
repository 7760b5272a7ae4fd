"""Fits families to observations."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import cast

import numpy as np

from akaike.core.fitted_model import BoundaryLimit, PenaltyTrace
from akaike.core.ranking import ExcludedModel, RankedModel
from akaike.datasets.observations import Observations, SeverityData
from akaike.distributions.base import Distribution
from akaike.distributions.families.base import CountFamily, DistributionFamily
from akaike.distributions.families.registry import select_families
from akaike.fitting.univariate.likelihood import LikelihoodData
from akaike.fitting.univariate.maximization import LikelihoodMaximum, maximize_likelihood
from akaike.fitting.univariate.misspecification import compute_distribution_trace
from akaike.formatting import format_count
from akaike.progress import ProgressFactory, ignore_progress

_MIN_INFORMATION = 0.1
"""In the optimizer's coordinates, which are mostly logs: one standard error then spans a factor of over 20."""
_MIN_OBSERVATIONS_PER_PARAMETER = 5
_MIN_ROWS_FOR_PROGRESS = 500_000


@dataclass(frozen=True, eq=False)
class DistributionFit:
    name: str
    k: int
    loglik: float
    distribution: Distribution
    """At a boundary, the limiting distribution. Fits with the same limit compare equal here."""
    params: dict[str, float] | None
    se: dict[str, float] | None
    """From the observed information. Like `params`, None at a boundary."""
    limit: BoundaryLimit | None
    maximum: LikelihoodMaximum = field(repr=False)
    likelihood_data: LikelihoodData = field(repr=False)

    @property
    def boundary(self) -> bool:
        return self.limit is not None

    @property
    def is_weakly_identified(self) -> bool:
        return not self.boundary and bool(self.maximum.optimum.curvatures.min() < _MIN_INFORMATION)

    @property
    def sparsity(self) -> str | None:
        rows = self.likelihood_data.observations
        if isinstance(rows, SeverityData):
            is_informative, noun = rows.upper < np.inf, "uncensored claim"
        else:
            is_informative, noun = rows.upper > 0, "non-zero count"
        count = int(rows.weights[is_informative].sum())
        return format_count(count, noun) if count < _MIN_OBSERVATIONS_PER_PARAMETER * self.k else None

    @cached_property
    def trace(self) -> PenaltyTrace | None:
        return None if self.boundary else compute_distribution_trace(self.maximum, self.likelihood_data)


def get_fit(model: RankedModel) -> DistributionFit:
    """Return the fit of a `model` ranked from observations."""
    return cast(DistributionFit, model.fit)


@dataclass(frozen=True)
class FamilyFits:
    fitted: tuple[DistributionFit, ...]
    excluded: tuple[ExcludedModel, ...]


def fit_families(
    observations: Observations,
    families: Iterable[str] | str | None = None,
    needs_ground_up: bool = False,
    progress: ProgressFactory = ignore_progress,
) -> FamilyFits:
    """Fit `families`, or the defaults. Those that require a threshold are defaults only where every row has one."""
    selected_families, data = select_families(observations.kind, families), LikelihoodData(observations)
    if families is None and (needs_ground_up or not data.summary.min_deductible):
        selected_families = tuple(family for family in selected_families if not family.requires_threshold)
    results, is_slow = [], len(observations.weights) >= _MIN_ROWS_FOR_PROGRESS
    with (progress if is_slow else ignore_progress)("Fitting", len(selected_families)) as report_progress:
        for family in selected_families:
            results.append(fit_family(family, data))
            report_progress(1)
    return FamilyFits(
        fitted=tuple(result for result in results if isinstance(result, DistributionFit)),
        excluded=tuple(result for result in results if isinstance(result, ExcludedModel)),
    )


@np.errstate(all="ignore")
def fit_family(family: type[DistributionFamily], data: LikelihoodData) -> DistributionFit | ExcludedModel:
    """Return the maximum-likelihood fit of `family` to `data`, or the reason that there is none."""
    k = family.count_parameters()
    if reason := _check_applicability(family, k, data):
        return ExcludedModel(family.name, reason)
    maximum = maximize_likelihood(family.build_parameterization(data.summary), data)[0]
    if maximum.failure_reason:
        return ExcludedModel(family.name, maximum.failure_reason)
    distribution = maximum.distribution
    params = {name: float(value) for name, value in distribution.params.items()}
    if maximum.is_at_boundary:
        limit = BoundaryLimit(
            distribution.name, params, distribution.description, maximum.parameterization.is_ground_up
        )
        return DistributionFit(family.name, k, maximum.loglik, distribution, None, None, limit, maximum, data)
    forward, backward, step = maximum.perturb_parameters()
    gradients = {name: (value - vars(backward)[name]) / (2 * step) for name, value in vars(forward).items()}
    field_errors = {name: float(np.hypot.reduce(np.abs(gradient), axis=None)) for name, gradient in gradients.items()}
    # The estimated parameters come first; a fixed one has no standard error.
    se = dict(list(distribution.convert_standard_errors(field_errors).items())[:k])
    return DistributionFit(family.name, k, maximum.loglik, distribution, params, se, None, maximum, data)


def _check_applicability(family: type[DistributionFamily], k: int, data: LikelihoodData) -> str | None:
    """Return the reason that `family`, with `k` parameters, cannot be fitted to `data`, if any."""
    if issubclass(family, CountFamily):
        has_zeros = (data.observations.upper == 0).any()
        return "it rules out a count of 0, and the data have one" if has_zeros and not family.allows_zero else None
    if family.requires_threshold and not data.summary.min_deductible:
        return "it starts at the lowest deductible or threshold, so every loss needs one"
    if family.allows_negative and 0 in data.bands.columns[0]:
        return "it allows negative losses, which a band that starts at 0 leaves out"
    # The proportions in the bands sum to 1, which removes one degree of freedom.
    required_count, noun = (k, "distinct losses") if len(data.exact) else (k + 1, "bands with claims")
    if data.distinct_count < required_count:
        return f"its {k} parameters need at least {required_count} {noun}, and there are {data.distinct_count}"
    return None
