"""Oracles: statsmodels for coefficients, and the Poisson-gamma mixture from scipy.stats for the density."""

import mpmath
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import optimize, special, stats

import akaike
from akaike.numerics.tweedie_series import compress_log_counts, compute_log_series


def generate_premiums(row_count=400, power=1.5, phi=40.0, seed=0):
    rng = np.random.default_rng(seed)
    x, years = rng.normal(size=row_count), rng.uniform(0.3, 2, row_count)
    mean = np.exp(5 + 0.3 * x)
    counts = rng.poisson(years * mean ** (2 - power) / (phi * (2 - power)))
    amount = rng.gamma(counts * (2 - power) / (power - 1), phi * (power - 1) * mean ** (power - 1))
    return pd.DataFrame({"x": x, "years": years, "amount": amount, "rate": amount / years})


def compute_mixture_loglik(y, mean, phi, power, term_count=600):
    y, mean, phi = map(np.asarray, (y, mean, phi))
    counts, rate = np.arange(1, term_count)[:, None], mean ** (2 - power) / (phi * (2 - power))
    shape, scale, is_positive = (2 - power) / (power - 1), phi * (power - 1) * mean ** (power - 1), y > 0
    terms = stats.poisson.logpmf(counts, rate[is_positive])
    terms += stats.gamma.logpdf(y[is_positive], counts * shape, scale=scale[is_positive])
    return special.logsumexp(terms, axis=0).sum() - rate[~is_positive].sum()


def fit_peer(data, power):
    family = sm.families.Tweedie(var_power=power)
    return smf.glm("rate ~ x", data, family=family, var_weights=data.years).fit(tol=1e-13)


def fit_rates(data, family):
    return akaike.fit_glm(data, response="rate", weights="years", terms="x", family=family).leader


@pytest.mark.parametrize(
    ("power", "phi", "row_count"), [(1.02, 100, 200), (1.5, 40, 200), (1.5, 0.3, 200), (1.98, 1, 200), (1.6, 4, 6000)]
)
def test_fixed_power_fit_matches_mixture_likelihood(power, phi, row_count):
    data = generate_premiums(row_count, power, phi)
    peer, model = fit_peer(data, power), fit_rates(data, f"tweedie({power})")
    term_count = 100 if row_count > 1000 else 600
    best = optimize.minimize_scalar(
        lambda phi: -compute_mixture_loglik(data.rate, peer.mu, phi / data.years, power, term_count),
        bounds=(0.8 * phi, 1.2 * phi),
        options={"xatol": 1e-6 * phi},
    )
    assert (model.loglik, model.k) == (pytest.approx(-best.fun, abs=1e-5), 3)
    assert list(model.params.values()) == pytest.approx(list(peer.params), rel=1e-6)
    assert list(model.se.values()) == pytest.approx(list(peer.bse), rel=1e-5)


def test_estimated_power_maximizes_likelihood_and_counts_in_k():
    data = generate_premiums()
    best = optimize.minimize(
        lambda point: (
            -compute_mixture_loglik(
                data.rate, np.exp(point[0] + point[1] * data.x), np.exp(point[2]) / data.years, point[3], 30
            )
        ),
        [5, 0.3, np.log(40), 1.5],
        method="Nelder-Mead",
        options={"fatol": 1e-9, "xatol": 1e-6},
    )
    model = fit_rates(data, "tweedie")
    assert (model.loglik, model.k) == (pytest.approx(-best.fun, abs=1e-6), 4)
    assert model.fit.shape_parameters["power"] == pytest.approx(best.x[3], abs=1e-4)
    assert model.trace.value == pytest.approx(4, abs=1)


@pytest.mark.parametrize("family", ["tweedie(1.3)", "tweedie"])
def test_amount_with_exposure_matches_rate_with_weights(family):
    data = generate_premiums()
    by_rate = fit_rates(data, family)
    by_amount = akaike.fit_glm(data, response="amount", exposure="years", terms="x", family=family).leader
    assert by_amount.params == pytest.approx(by_rate.params, rel=1e-6)
    log_jacobian = -np.log(data.years[data.amount > 0]).sum()
    assert by_amount.loglik == pytest.approx(by_rate.loglik + log_jacobian, abs=1e-6)


def test_level_without_claims_has_infinite_coefficient():
    data = generate_premiums().assign(area=["a", "b", "c", "d"] * 100)
    data.loc[data.area == "d", "rate"] = 0
    model = akaike.fit_glm(data, response="rate", weights="years", terms="area", family="tweedie(1.5)").leader
    assert model.fit.infinite_coefficients == ["area[d]"]


def test_power_at_end_of_range_is_boundary_fit():
    rng = np.random.default_rng(1)
    data = {"y": rng.lognormal(0, 1.5, 200)}
    assert akaike.fit_glm(data, response="y", terms="1", family="tweedie").leader.boundary


@pytest.mark.parametrize(
    ("family", "message"),
    [
        ("tweedie,gamma", "cannot be compared"),
        ("poisson,tweedie", "cannot be compared"),
        ("tweedie(2)", "1.01 to 1.99"),
    ],
)
def test_invalid_family_list_raises(family, message):
    with pytest.raises(akaike.AkaikeError, match=message):
        fit_rates(generate_premiums(), family)


@pytest.mark.parametrize("mean", [1e9, 1e14])
def test_negative_binomial_loglik_is_accurate_at_huge_counts(mean):
    counts = np.round(np.random.default_rng(2).gamma(5, mean / 5, 40))
    model = akaike.fit_glm({"y": counts}, response="y", terms="1", family="negative_binomial").leader
    with mpmath.workdps(50):
        values, size = list(map(mpmath.mpf, counts)), mpmath.mpf(model.fit.dispersion)
        mu = sum(values) / len(values)
        expected = sum(
            mpmath.loggamma(y + size) - mpmath.loggamma(size) - mpmath.loggamma(y + 1)
            + size * mpmath.log(size / (size + mu)) + y * mpmath.log(mu / (size + mu))
            for y in values
        )  # fmt: skip
    assert model.loglik == pytest.approx(float(expected), abs=1e-8)
    assert model.fit.dispersion == pytest.approx(stats.gamma.fit(counts, floc=0)[0], rel=1e-5)


@pytest.mark.parametrize("power", [1.02, 1.3, 1.5, 1.95])
def test_compressed_series_equals_sum_over_rows(power):
    log_counts, shape = np.random.default_rng(0).normal(0, 0.4, 20_000), (2 - power) / (power - 1)
    points, weights = compress_log_counts(log_counts, shape)
    assert len(points) < len(log_counts) / 2
    # Chunks this short are summed term by term.
    expected = sum(compute_log_series(chunk + 0.3, shape)[0].sum() for chunk in np.split(log_counts, 200))
    assert compute_log_series(points + 0.3, shape)[0] @ weights == pytest.approx(expected, abs=1e-6)
