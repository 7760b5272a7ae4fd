"""The single-parameter Pareto, mixed exponential, spliced and zero-truncated families."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, optimize, special, stats
from statsmodels.discrete.truncated_model import TruncatedLFNegativeBinomialP, TruncatedLFPoisson

import akaike
from akaike.distributions.families.lognormal_pareto import LognormalPareto

PROBABILITIES = (np.arange(300) + 0.5) / 300


def get_caveat_codes(comparison):
    return [caveat.code for caveat in comparison.caveats]


def compute_splice_density(x, sigma, shape, threshold):
    """Scollnik's (2007) form: a truncated lognormal and a Pareto, weighted so that the density is continuous."""
    body = stats.lognorm(sigma, scale=threshold * np.exp(-shape * sigma**2))
    odds = shape / threshold * body.cdf(threshold) / body.pdf(threshold)
    tail = stats.pareto.pdf(x, shape, scale=threshold)
    return np.where(x < threshold, odds * body.pdf(x) / body.cdf(threshold), tail) / (1 + odds)


def maximize_from_starts(compute_loglik, starts):
    with np.errstate(all="ignore"):
        results = [
            optimize.minimize(
                lambda point: -np.nan_to_num(compute_loglik(point), nan=-1e9), start, method="Nelder-Mead"
            )
            for start in starts
        ]
    return -min(result.fun for result in results)


def test_single_pareto_matches_hill_estimate_with_one_parameter():
    thresholds = np.resize([100.0, 250], 300)
    losses = thresholds * stats.pareto(1.7).ppf(PROBABILITIES)
    (model,) = akaike.fit_severity(losses, deductible=thresholds, families="single_pareto").models
    shape = 1 / np.log(losses / thresholds).mean()
    assert (model.k, model.params) == (1, pytest.approx({"shape": shape, "threshold": 100}))
    assert model.loglik == pytest.approx(stats.pareto.logpdf(losses, shape, scale=thresholds).sum(), abs=1e-8)
    assert model.se == pytest.approx({"shape": shape / np.sqrt(300)}, rel=1e-3)


@pytest.mark.parametrize(
    ("options", "is_fitted"),
    [
        ({"deductible": 100}, True),
        ({}, False),
        ({"deductible": np.resize([0, 100], 300)}, False),
        ({"deductible": 100, "per_ground_up_loss": True}, False),
    ],
)
def test_single_pareto_is_default_only_with_threshold_on_every_row(options, is_fitted):
    result = akaike.fit_severity(stats.pareto(1.8, scale=100).ppf(PROBABILITIES), **options)
    assert ("single_pareto" in [model.name for model in (*result.models, *result.excluded)]) == is_fitted


def test_rejected_single_pareto_leaves_default_mixture_mean_finite():
    losses = 100 + stats.gamma(2, scale=1000).ppf(PROBABILITIES)
    result = akaike.fit_severity(losses, deductible=100)
    assert result.mixture["mean"] == pytest.approx(2100, rel=0.01)
    assert "single-parameter Pareto is not ranked" in result.notes[-1]
    assert len(akaike.fit_severity(losses, deductible=100, families="gamma,single_pareto").models) == 2


def test_fits_that_collapse_to_single_pareto_count_once():
    losses = 500 * np.exp(stats.gamma(0.7).ppf(PROBABILITIES))
    result = akaike.fit_severity(losses, deductible=500, families="lognormal,single_pareto,weibull")
    assert [model.name for model in result.distinct.models] == ["single_pareto"]


def test_splice_matches_weighted_lognormal_and_pareto():
    distribution, x = LognormalPareto(0.8, 1.4, 50), np.array([0.5, 10, 49, 51, 4000])
    assert_allclose(np.exp(distribution.compute_log_density(x)), compute_splice_density(x, 0.8, 1.4, 50), rtol=1e-10)
    cdf = [
        integrate.quad(compute_splice_density, 0, end, (0.8, 1.4, 50), epsabs=0, points=[min(50, end / 2)])[0]
        for end in x
    ]
    assert_allclose(np.exp(distribution.compute_log_cdf(x)), cdf, rtol=1e-7)
    assert_allclose(np.exp(distribution.compute_log_survival(x)), 1 - np.array(cdf), rtol=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_splice_loglik_is_at_least_scipy_multistart_maximum(seed):
    rng = np.random.default_rng(seed)
    losses = np.exp(rng.normal(0, 0.6, 150) + rng.exponential(0.9, 150))
    result = akaike.fit_severity(losses, families="lognormal_pareto")
    assert np.log(compute_splice_density(losses, **result.leader.params)).sum() == pytest.approx(result.leader.loglik)
    expected = maximize_from_starts(
        lambda point: np.log(compute_splice_density(losses, *np.exp(point))).sum(), rng.normal(0, 0.4, (2, 3))
    )
    assert result.leader.loglik >= expected - 1e-6
    assert (result.leader.k, "irregular-model" in get_caveat_codes(result)) == (3, True)


@pytest.mark.parametrize("deductible", [0, 0.4])
@pytest.mark.parametrize(("family", "component_count"), [("mixed_exponential", 2), ("mixed_exponential3", 3)])
def test_mixed_exponential_loglik_is_at_least_scipy_multistart_maximum(family, component_count, deductible):
    rng = np.random.default_rng(component_count)
    losses = rng.exponential(rng.choice([0.5, 4, 40], 400, p=[0.6, 0.3, 0.1]))
    losses = losses[losses > deductible]

    def compute_loglik(scales, weights):
        density = stats.expon.pdf(losses[:, None], scale=scales) @ weights
        return np.log(density / (stats.expon.sf(deductible, scale=scales) @ weights)).sum()

    (model,) = akaike.fit_severity(losses, deductible=deductible, families=family).models
    scales, weights = np.split(list(model.params.values()), [component_count])
    assert compute_loglik(scales, [1 - weights.sum(), *weights]) == pytest.approx(model.loglik, abs=1e-8)
    expected = maximize_from_starts(
        lambda point: compute_loglik(np.exp(point[:component_count]), special.softmax([0, *point[component_count:]])),
        rng.normal(1, 1.5, (3, 2 * component_count - 1)),
    )
    assert (model.k, model.loglik >= expected - 1e-6) == (2 * component_count - 1, True)


def test_redundant_components_reach_simpler_boundary():
    losses = stats.gamma(3).ppf(PROBABILITIES)
    models = akaike.fit_severity(losses, families="mixed_exponential,mixed_exponential3,lognormal_pareto").models
    assert [model.limit.name for model in models] == ["lognormal", "exponential", "exponential"]


def test_zero_truncated_fits_match_statsmodels():
    rng = np.random.default_rng(0)
    exposure = rng.uniform(0.5, 2, 600)
    counts = rng.negative_binomial(2, 2 / (2 + 2 * exposure))
    counts, exposure = counts[counts > 0], exposure[counts > 0]
    result = akaike.fit_frequency(counts, exposure=exposure, zero_truncated=True)
    actual = {model.name: model.loglik for model in result.models}
    for name, reference in (("poisson", TruncatedLFPoisson), ("negative_binomial", TruncatedLFNegativeBinomialP)):
        expected = reference(counts, np.ones(len(counts)), offset=np.log(exposure)).fit(disp=0).llf
        assert actual[f"zero_truncated_{name}"] == pytest.approx(expected, abs=1e-4)
    assert len(actual) == 3


def test_zero_truncated_negative_binomial_reaches_logarithmic_boundary():
    counts = stats.zipf(2.2).ppf(PROBABILITIES)
    (model,) = akaike.fit_frequency(counts, families="negative_binomial", zero_truncated=True).models
    expected = optimize.minimize_scalar(lambda p: -stats.logser.logpmf(counts, p).sum(), bounds=(0.1, 0.99))
    assert (model.limit.name, model.loglik) == ("logarithmic", pytest.approx(-expected.fun, abs=1e-5))


def test_zero_truncated_option_selects_families_and_rejects_zeros(akaike_command):
    arguments = ("fit", "frequency", "-", "--zero-truncated", "--json")
    (record,) = json.loads(akaike_command(*arguments, stdin="Claims\n1\n1\n2\n5\n1\n").stdout)["comparisons"]
    assert all(model["name"].startswith("zero_truncated_") for model in record["models"])
    with pytest.raises(akaike.AkaikeError, match="Zeros are declared unobserved, but 2 observations"):
        akaike.fit_frequency([0, 1, 0, 3], zero_truncated=True)
    with pytest.raises(akaike.AkaikeError, match='"zip" has no zero-truncated form'):
        akaike.fit_frequency([1, 1, 3], families="zip", zero_truncated=True)
