"""Simulated optimism, against closed forms and direct simulations."""

import math

import numpy as np
import pytest
import scipy_reference
from scipy import special, stats

import akaike
from akaike.analysis.optimism.experiment import build_experiment
from akaike.analysis.optimism.population import build_population
from akaike.analysis.optimism.pseudo_true import build_central_sample
from akaike.fitting.univariate.maximization import maximize_likelihood
from akaike.fitting.univariate.simulated_samples import SimulatedBatch

LOSSES = {
    "exponential": {"scale": 1e9},
    "gamma": {"shape": 0.2, "scale": 1e-6},
    "lognormal": {"mu": -3, "sigma": 2},
    "weibull": {"shape": 0.6, "scale": 1000},
    "pareto": {"shape": 1.2, "scale": 50},
    "loglogistic": {"shape": 8, "scale": 5},
    "burr": {"shape1": 0.5, "shape2": 6, "scale": 5},
    "inverse_gaussian": {"mean": 3, "shape": 0.5},
    "inverse_gamma": {"shape": 3, "scale": 5},
    "normal": {"mean": 100, "sd": 10},
}
COUNTS = {
    "poisson": {"mean": 1e6},
    "geometric": {"mean": 0.3},
    "negative_binomial": {"mean": 500, "size": 0.8},
    "zip": {"mean": 300, "zero": 0.3},
    "zinb": {"mean": 5, "size": 2, "zero": 0.4},
}


def get_caveat_codes(result):
    return [caveat.code for caveat in result.caveats]


@pytest.mark.parametrize("n", [20, 1000])
@pytest.mark.parametrize(
    ("family", "truth", "params", "k", "exact"),
    [
        ("exponential", "exponential", {"scale": 3}, 1, lambda n: n / (n - 1)),
        ("normal", "normal", {"mean": 0, "sd": 2}, 2, lambda n: 2 * n / (n - 3)),
        ("lognormal", "lognormal", {"mu": 8, "sigma": 1.5}, 2, lambda n: 2 * n / (n - 3)),
        ("exponential", "gamma", {"shape": 0.5, "scale": 1000}, 1, lambda n: n / (n * 0.5 - 1)),
        ("exponential", "gamma", {"shape": 3, "scale": 1}, 1, lambda n: n / (n * 3 - 1)),
    ],
)
def test_optimism_matches_closed_form(family, truth, params, k, exact, n):
    result = akaike.optimism(family, truth, params, n)
    assert abs(result.estimate - exact(n)) <= 3 * result.se <= 3 * 0.05 * exact(n)
    assert (result.k, get_caveat_codes(result)) == (k, [])
    assert result.trace == pytest.approx(exact(1e12), rel=1e-5)


def test_standard_error_matches_variation_across_seeds():
    runs = [
        akaike.optimism("exponential,lognormal", "gamma", {"shape": 1.5, "scale": 1}, 30, 150, seed)
        for seed in range(40)
    ]
    for pairs in ([(run.estimate, run.se) for run in runs], [(run.extra.value, run.extra.se) for run in runs]):
        estimates, errors = np.transpose(pairs)
        # A standard deviation from 40 runs has a relative error of 1 / sqrt(78).
        assert estimates.std(ddof=1) == pytest.approx(errors.mean(), rel=3 / np.sqrt(78))


@pytest.mark.parametrize(("family", "params"), (LOSSES | COUNTS).items())
def test_correct_family_has_trace_and_optimism_near_k(family, params):
    result = akaike.optimism(family, family, params, 1000, repeats=150)
    assert result.trace == pytest.approx(len(params), rel=1e-3)
    assert abs(result.estimate - len(params)) < 3 * result.se


@pytest.mark.parametrize(
    ("family", "truth", "params", "trace"),
    [
        ("poisson", "negative_binomial", {"mean": 2, "size": 0.5}, 1 + 2 / 0.5),  # variance / mean
        ("poisson", "zip", {"mean": 300, "zero": 0.3}, 1 + 300 * 0.3),
        ("exponential", "lognormal", {"mu": 0, "sigma": 2}, math.expm1(4)),  # variance / mean²
        ("exponential", "pareto", {"shape": 2.2, "scale": 1}, 2.2 / 0.2),
        ("normal", "exponential", {"scale": 1}, (1 + 9) / 2),  # (1 + kurtosis) / 2
        ("exponential", "pareto", {"shape": 2, "scale": 1}, math.inf),
    ],
)
def test_misspecified_trace_matches_closed_form(family, truth, params, trace):
    assert akaike.optimism(family, truth, params, 50, repeats=20).trace == pytest.approx(trace, rel=1e-4)


@pytest.mark.parametrize(("truth", "params"), LOSSES.items())
def test_population_quantiles_match_scipy(truth, params):
    population = build_population(build_experiment("gamma", truth, params, 10, 20, 0))
    log_odds = np.linspace(-12, 12, 49)
    actual = special.logit(
        scipy_reference.freeze_distribution(truth, params).cdf(population.quantile_function(log_odds))
    )
    np.testing.assert_allclose(actual, log_odds, atol=1e-4)


@pytest.mark.parametrize(
    ("fit", "families", "truth", "params", "n"),
    [
        (akaike.fit_severity, LOSSES, "pareto", {"shape": 4, "scale": 1000}, 15),
        (akaike.fit_severity, LOSSES, "gamma", {"shape": 0.3, "scale": 1}, 400),
        (akaike.fit_frequency, COUNTS, "negative_binomial", {"mean": 1.5, "size": 6}, 40),
        (akaike.fit_frequency, COUNTS, "zinb", {"mean": 200, "size": 2, "zero": 0.01}, 300),
    ],
)
def test_batched_fits_match_single_fits(fit, families, truth, params, n):
    run = build_experiment(families, truth, params, n, 20, 0)
    population = build_population(run)
    values = population.draw_samples(np.random.default_rng(1), 10, n)
    single_fits = [{model.name: model for model in fit(sample, families=list(families)).models} for sample in values]
    samples = SimulatedBatch(values, build_central_sample(population).summary)
    for family in run.families:
        maxima = maximize_likelihood(family.build_parameterization(samples.summary), samples)
        for index, models in enumerate(single_fits):
            assert maxima[index].failure_reason is None
            assert maxima[index].is_at_boundary == models[family.name].boundary
            np.testing.assert_allclose(maxima[index].loglik, models[family.name].loglik, atol=1e-3)


def test_selection_optimism_matches_direct_simulation():
    # Both families have closed-form fits, and a gamma's moments give their expected log-likelihoods.
    shape, n = 1.5, 30
    losses = np.random.default_rng(0).gamma(shape, size=(200_000, n))
    mean, mu, variance = losses.mean(axis=1), np.log(losses).mean(axis=1), np.log(losses).var(axis=1)
    log_mean, log_variance, constant = special.digamma(shape), special.polygamma(1, shape), np.log(2 * np.pi * variance)
    fitted = -n * np.array([np.log(mean) + 1, mu + (constant + 1) / 2])
    expected_logliks = -n * np.array([np.log(mean) + shape / mean, log_mean + (constant + (log_variance + (log_mean - mu) ** 2) / variance) / 2])  # fmt: skip
    gaps, second_wins = fitted - expected_logliks, fitted[1] - 2 > fitted[0] - 1
    winner, selection_rate = np.where(second_wins, gaps[1], gaps[0]).mean(), second_wins.mean()
    result = akaike.optimism(["exponential", "lognormal"], "gamma", {"shape": shape, "scale": 1}, n, repeats=8000)
    assert abs(result.estimate - winner) < 3 * result.se
    assert (
        abs(result.extra.value - (winner - gaps.mean(axis=1) @ [1 - selection_rate, selection_rate]))
        < 3 * result.extra.se
    )
    assert result.k == pytest.approx(1 + selection_rate, abs=3 * np.sqrt(0.25 / 8000))


def test_selection_optimism_is_zero_for_dominant_family():
    result = akaike.optimism("gamma,inverse_gamma", "exponential", {"scale": 1}, 200, repeats=50)
    assert (result.estimate, result.extra.value) == (pytest.approx(result.families[0].estimate), 0)


def test_all_zero_samples_are_counted_and_excluded():
    # A sample enters only through its total s. The factorials are averaged over the samples with s > 0.
    n, mean, repeats = 20, 0.1, 8000
    totals, all_zero_probability = np.arange(1, 60), math.exp(-n * mean)
    factorials = n * stats.poisson.pmf(totals, mean) @ special.gammaln(totals + 1)
    gaps = stats.poisson.pmf(totals, n * mean) @ ((totals - n * mean) * np.log(totals / n))
    result = akaike.optimism("poisson", "poisson", {"mean": mean}, n, repeats)
    assert abs(result.estimate - ((gaps - factorials) / (1 - all_zero_probability) + factorials)) < 3 * result.se
    assert abs(result.families[0].failed - repeats * all_zero_probability) < 3 * math.sqrt(
        repeats * all_zero_probability
    )
    assert get_caveat_codes(result) == ["failed-fits"]


def test_pareto_fit_to_exponential_reaches_boundary_in_half_of_samples():
    result = akaike.optimism("pareto", "exponential", {"scale": 1}, 1000, repeats=200)
    assert result.families[0].boundary == pytest.approx(100, abs=3 * math.sqrt(50))
    assert (result.trace, get_caveat_codes(result)) == (None, ["boundary"])


@pytest.mark.parametrize(
    ("family", "truth", "params"),
    [
        ("exponential", "pareto", {"shape": 1, "scale": 1}),  # no mean
        ("normal", "loglogistic", {"shape": 1.8, "scale": 1}),  # no variance
        ("inverse_gamma", "exponential", {"scale": 1}),  # no mean of 1/x
    ],
)
def test_optimism_is_infinite_without_required_moment(family, truth, params):
    result = akaike.optimism(family, truth, params, 50, repeats=50)
    assert (result.estimate, get_caveat_codes(result)) == (math.inf, ["infinite-optimism"])


def test_estimate_is_nan_when_gaps_have_no_mean():
    # n / (n a - 1) is infinite once n a <= 1.
    result = akaike.optimism("exponential", "gamma", {"shape": 0.1, "scale": 1}, 6)
    assert math.isnan(result.estimate)
    assert get_caveat_codes(result) == ["unstable"]


def test_estimate_is_unstable_when_gaps_have_no_variance():
    assert get_caveat_codes(akaike.optimism("normal", "normal", {"mean": 0, "sd": 1}, 4)) == ["unstable"]


def test_estimate_matches_simulation_for_infinite_variance_truth():
    # The gap of an exponential is n (true mean / sample mean - 1), whose variance is finite.
    gaps = 50 * (2 / np.random.default_rng(0).pareto(1.5, (100_000, 50)).mean(axis=1) - 1)
    result = akaike.optimism("exponential", "pareto", {"shape": 1.5, "scale": 1}, 50)
    assert abs(result.estimate - gaps.mean()) < 3 * result.se
    assert get_caveat_codes(result) == ["infinite-trace"]


def test_seeded_samples_are_independent_of_family_list():
    def estimate_gamma_optimism(families, seed):
        return akaike.optimism(families, "gamma", {"shape": 2, "scale": 1}, 20, 50, seed).families[0].estimate

    assert (
        estimate_gamma_optimism("gamma", 1)
        == estimate_gamma_optimism("gamma,weibull", 1)
        != estimate_gamma_optimism("gamma", 2)
    )
