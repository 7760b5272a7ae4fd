import json
import math

import numpy as np
import pytest
from regression_data import generate_policies

import akaike


def simulate_fit(data, repeats=400, truth=None, **options):
    return akaike.simulate_glm_optimism(akaike.fit_glm(data, **{"exposure": "none"} | options), truth, repeats)


def test_gaussian_optimism_matches_exact_small_sample_value():
    # Hurvich and Tsai (1989): n k / (n - k - 1), where k counts the variance.
    result = simulate_fit(generate_policies(n=20), 2000, response="level", terms="x,z", family="gaussian")
    assert result.estimate == pytest.approx(20 * 4 / 15, abs=3 * result.se)
    assert result.se < 0.2


@pytest.mark.parametrize(
    ("k", "options"),
    [
        (4, {"response": "count", "family": "poisson", "exposure": "years"}),
        (4, {"response": "wins", "family": "binomial", "trials": "tries"}),
        (5, {"response": "average", "family": "gamma", "weights": "tries"}),
        (5, {"response": "size", "family": "lognormal"}),
        (5, {"response": "clumped", "family": "negative_binomial"}),
        (5, {"response": "count", "family": "tweedie(1.4)", "exposure": "years"}),
        (4, {"response": "count", "family": "poisson", "weights": "tries"}),
    ],
)
def test_correct_model_optimism_is_k(k, options):
    result = simulate_fit(generate_policies(n=150), 150, terms="x,area", **options)
    assert (result.k, result.trace) == (k, pytest.approx(k, rel=0.05))
    assert result.estimate == pytest.approx(k, abs=3 * result.se)
    assert result.se < 0.5


def test_overdispersion_multiplies_poisson_optimism():
    data = generate_policies(n=200)
    fits = akaike.fit_glm(data, response="clumped", terms="1", family="poisson,negative_binomial", exposure="none")
    families = {family.name: family for family in akaike.simulate_glm_optimism(fits, repeats=400).families}
    variance_to_mean = 1 + data.clumped.mean() / fits.leader.fit.dispersion
    assert families["poisson"].estimate == pytest.approx(variance_to_mean, abs=3 * families["poisson"].se)
    assert families["poisson"].trace == pytest.approx(variance_to_mean, rel=0.05)


def test_separated_samples_make_optimism_infinite():
    data = {"y": [0, 0, 1, 0, 1, 0, 1, 1], "x": np.arange(8)}
    result = simulate_fit(data, 100, response="y", terms="x", family="binomial")
    assert math.isinf(result.estimate)
    assert "infinite-optimism" in [caveat.code for caveat in result.caveats]


@pytest.mark.parametrize(
    ("arguments", "message"), [({"truth": "z"}, 'no model called "z"'), ({"repeats": 3}, "from 20")]
)
def test_invalid_simulation_arguments_raise(arguments, message):
    with pytest.raises(akaike.AkaikeError, match=message):
        simulate_fit(generate_policies(), response="count", terms="x", family="poisson", **arguments)


def test_command_adds_optimism_to_comparison(akaike_command):
    generate_policies(n=60)[["level", "x"]].to_csv("data.csv", index=False)
    arguments = ["--response", "level", "--family", "gaussian", "--terms", "x", "--all-subsets", "--optimism", 50]
    result = json.loads(akaike_command("fit", "glm", "data.csv", *arguments, "--json").stdout)
    assert sorted(family["k"] for family in result["optimism"]["families"]) == [2, 3]
    assert len(result["comparisons"]) == 1


@pytest.mark.parametrize(
    ("family", "params", "expected"),
    [
        ("poisson", "λ=3", {"mean": 3}),
        ("exponential", "lambda=4", {"scale": 0.25}),
        ("geometric", "p=0.2", {"mean": 4}),
        ("negative_binomial", "p=0.25,r=2", {"mean": 6, "size": 2}),
        ("gamma", "alpha=2,rate=5", {"shape": 2, "scale": 0.2}),
    ],
)
def test_textbook_parameter_names_are_converted(family, params, expected):
    assert akaike.optimism(family, family, params, 30, 20).to_dict()["params"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("family", "params", "message"),
    [("gamma", "alpha=2,beta=1", '"beta"'), ("geometric", "p=2", "p is 2"), ("poisson", "mean=1,lambda=2", "twice")],
)
def test_ambiguous_or_invalid_textbook_parameters_raise(family, params, message):
    with pytest.raises(akaike.AkaikeError, match=message):
        akaike.optimism(family, family, params, 30, 20)
