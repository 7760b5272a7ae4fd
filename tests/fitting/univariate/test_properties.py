"""Seeded properties that hold for any data."""

from functools import partial

import numpy as np
import pytest
import scipy_reference
from numpy.testing import assert_allclose

from akaike.core.weights import compute_weights
from akaike.datasets.observations import build_frequency_observations, build_severity_observations
from akaike.fitting.univariate.fit import fit_families

SEEDED_SCHEMES = list(enumerate(scipy_reference.OBSERVATION_SCHEMES))


def fit_severity_columns(columns, families=None):
    return fit_families(build_severity_observations(**columns), families)


def fit_frequency_columns(columns):
    return fit_families(build_frequency_observations(**columns))


def assert_same_weights(first, second):
    assert not first.excluded
    assert [(fit.name, fit.boundary) for fit in first.fitted] == [(fit.name, fit.boundary) for fit in second.fitted]
    scores = (np.array([2 * fit.k - 2 * fit.loglik for fit in fits.fitted]) for fits in (first, second))
    assert_allclose(*map(compute_weights, scores), rtol=1e-7)


@pytest.mark.parametrize("unit", [1e-100, 0.01, 1e6, 1e100])
@pytest.mark.parametrize(("seed", "scheme"), SEEDED_SCHEMES)
def test_weights_are_invariant_to_currency_unit(seed, scheme, unit):
    columns = scipy_reference.generate_losses(scheme, seed)
    converted = {name: column if name == "count" else column * unit for name, column in columns.items()}
    assert_same_weights(fit_severity_columns(columns), fit_severity_columns(converted))


@pytest.mark.parametrize(("seed", "scheme"), [*SEEDED_SCHEMES, (5, "counts")])
def test_weights_are_invariant_to_row_order(seed, scheme):
    fit, columns = (
        (fit_frequency_columns, scipy_reference.generate_counts(seed))
        if scheme == "counts"
        else (fit_severity_columns, scipy_reference.generate_losses(scheme, seed))
    )
    order = np.random.default_rng(seed).permutation(len(next(iter(columns.values()))))
    assert_same_weights(fit(columns), fit({name: column[order] for name, column in columns.items()}))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("fit", [fit_severity_columns, fit_frequency_columns])
def test_frequency_table_loglik_equals_expanded_rows(fit, seed):
    columns = (
        scipy_reference.generate_counts(seed, n=40)
        if fit is fit_frequency_columns
        else scipy_reference.generate_losses("per-row terms", seed, n=40)
    )
    count = np.random.default_rng(seed).integers(0, 6, 40)
    table = fit(columns | {"count": count})
    expanded = fit({name: np.repeat(column, count) for name, column in columns.items()})
    assert table.fitted[0].likelihood_data.n == expanded.fitted[0].likelihood_data.n == count.sum()
    assert_allclose(
        [result.loglik for result in table.fitted], [result.loglik for result in expanded.fitted], rtol=1e-12
    )


def assert_global_maximum(fit, loglik, names, seed):
    if not fit.boundary:
        assert loglik(fit.params) == pytest.approx(fit.loglik, abs=1e-8)
    assert scipy_reference.maximize_from_random_starts(loglik, names, np.random.default_rng(seed)) <= fit.loglik + 1e-6


@pytest.mark.parametrize("family", scipy_reference.SEVERITY)
@pytest.mark.parametrize(("seed", "scheme"), SEEDED_SCHEMES)
def test_severity_loglik_is_at_least_scipy_multistart_maximum(seed, scheme, family):
    columns = scipy_reference.generate_losses(scheme, seed)
    if scheme == "grouped" and family == "normal":
        columns = {name: column[1:] for name, column in columns.items()}
    (fit,) = fit_severity_columns(columns, family).fitted
    names = scipy_reference.SEVERITY[family].__code__.co_varnames
    assert_global_maximum(fit, partial(scipy_reference.compute_severity_loglik, family, columns=columns), names, seed)


@pytest.mark.parametrize("seed", range(4))
def test_frequency_loglik_is_at_least_scipy_multistart_maximum(seed):
    columns = scipy_reference.generate_counts(seed)
    fits = fit_frequency_columns(columns).fitted
    assert {fit.name for fit in fits} == set(scipy_reference.FREQUENCY)
    for fit in fits:
        names = scipy_reference.FREQUENCY[fit.name].__code__.co_varnames + ("zero",) * fit.name.startswith("zi")
        assert_global_maximum(
            fit, partial(scipy_reference.compute_frequency_loglik, fit.name, columns=columns), names, seed
        )


@pytest.mark.parametrize("family", ["gamma", "weibull", "burr"])
def test_large_sample_fit_maximizes_uncompressed_likelihood(family):
    rng = np.random.default_rng(3)
    deductible = rng.uniform(0.01, 0.3, 60_000)
    columns = {"values": deductible + rng.gamma(2, size=60_000), "deductible": deductible}
    (fit,) = fit_severity_columns(columns, family).fitted
    assert scipy_reference.compute_severity_loglik(family, fit.params, columns) == pytest.approx(fit.loglik, abs=1e-7)
    for name, value in fit.params.items():
        for step in (-1e-3, 1e-3):
            assert (
                scipy_reference.compute_severity_loglik(
                    family, fit.params | {name: value + step * fit.se[name]}, columns
                )
                < fit.loglik
            )
