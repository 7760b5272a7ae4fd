"""The pseudo-true distribution, to which a family's fits converge as n grows, and tr(J⁻¹K) there."""

import math
from dataclasses import dataclass, replace

import numpy as np

from akaike.analysis.optimism.population import Population
from akaike.distributions.base import Distribution
from akaike.distributions.families.base import DistributionFamily
from akaike.fitting.univariate.likelihood import LikelihoodData
from akaike.fitting.univariate.maximization import maximize_likelihood
from akaike.fitting.univariate.misspecification import compute_row_derivatives

_NOMINAL_SAMPLE_SIZE = 10_000
_MIN_CENTRAL_PROBABILITY = 1e-9
"""Coordinates are scaled to the points with at least this probability, since extreme points would distort them."""


@dataclass(frozen=True)
class PseudoTrueFit:
    distribution: Distribution | None
    """None where the family has no closest member, as when every member's expected log-likelihood is infinite."""
    is_at_boundary: bool = False
    trace: float | None = None
    """None at a boundary. It may be infinite."""


def build_central_sample(population: Population) -> LikelihoodData:
    return LikelihoodData(population.build_expected_sample(_NOMINAL_SAMPLE_SIZE, _MIN_CENTRAL_PROBABILITY))


def fit_pseudo_true(family: type[DistributionFamily], population: Population) -> PseudoTrueFit:
    """Return the member of `family` that maximizes the expected log-likelihood under `population`."""
    body, ideal_sample = build_central_sample(population), population.build_expected_sample(_NOMINAL_SAMPLE_SIZE)
    initial = maximize_likelihood(family.build_parameterization(body.summary), body)[0]
    if initial.failure_reason:
        return PseudoTrueFit(None)
    space = replace(initial.parameterization, starts=(tuple(initial.optimum.point),), boundaries=())
    maximum = maximize_likelihood(space, LikelihoodData(ideal_sample))[0]
    if maximum.failure_reason or not math.isfinite(population.compute_expected_loglik(maximum.distribution)):
        return PseudoTrueFit(None)
    if initial.is_at_boundary:
        return PseudoTrueFit(maximum.distribution, is_at_boundary=True)
    scores, _ = compute_row_derivatives(maximum, ideal_sample)
    trace = _NOMINAL_SAMPLE_SIZE * float(population.compute_expectation(np.sum(scores**2, axis=0)))
    return PseudoTrueFit(maximum.distribution, trace=trace if math.isfinite(trace) else math.inf)
