"""tr(J⁻¹K), TIC and the `misspecified` caveat."""

import json

import numpy as np
import pytest
import scipy_reference
from helpers import get_specific_caveats
from scipy import stats
from statsmodels.tools.numdiff import approx_fprime, approx_hess

import akaike
from akaike.analysis.diagnostics.penalties import PenaltyAnalysis


def compute_tic_penalty(comparison):
    """Return half of the penalty that TIC adds to -2 loglik."""
    return comparison.leader.tic / 2 + comparison.leader.loglik


def compute_sandwich_trace(row_logliks, params, weights):
    """Return tr(J⁻¹K) by statsmodels' finite differences, in the parameters as multiples of their estimates."""

    def evaluate_rows(multiples):
        return row_logliks(dict(zip(params, multiples * np.array(list(params.values())), strict=True)))

    ones = np.ones(len(params))
    scores = approx_fprime(ones, evaluate_rows, centered=True).reshape(len(weights), -1)
    information = -approx_hess(ones, lambda multiples: weights @ evaluate_rows(multiples))
    return np.trace(np.linalg.solve(information, scores.T * weights @ scores))


def compute_loss_logliks(family, params, columns):
    if family == "single_pareto":
        reference, arguments = stats.pareto, (params["shape"], 0, columns["deductible"].min())
    else:
        reference, arguments = scipy_reference.SEVERITY[family](**params)
    if "lower" in columns:
        return np.log(reference.sf(columns["lower"], *arguments) - reference.sf(columns["upper"], *arguments))
    values, limit = columns["values"], columns.get("limit", np.inf)
    logliks = np.where(values < limit, reference.logpdf(values, *arguments), reference.logsf(limit, *arguments))
    return logliks - reference.logsf(columns.get("deductible", -np.inf), *arguments)


def compute_count_logliks(family, params, columns):
    component = params | {"mean": params["mean"] * columns["exposure"]}
    zero, values = component.pop("zero", 0), columns["values"]
    reference, arguments = scipy_reference.FREQUENCY[family](**component)
    probabilities = np.where(
        np.isnan(values), reference.sf(columns["lower"] - 1, *arguments), reference.pmf(values, *arguments)
    )
    return np.log((1 - zero) * probabilities + zero * (values == 0))


@pytest.mark.parametrize(("n", "mean"), [(20, 2), (1000, 0.1), (1000, 1e5), (50_000, 3)])
def test_poisson_trace_equals_dispersion_index(n, mean):
    counts = np.random.default_rng(n).negative_binomial(2, 2 / (2 + mean), n)
    assert compute_tic_penalty(akaike.fit_frequency(counts, families="poisson")) == pytest.approx(
        counts.var() / counts.mean(), 1e-5
    )


@pytest.mark.parametrize("unit", [1e-6, 1, 1e9])
@pytest.mark.parametrize("n", [20, 1000, 50_000])
def test_exponential_trace_equals_squared_coefficient_of_variation(n, unit):
    losses = unit * np.random.default_rng(n).lognormal(0, 1.2, n)
    expected = losses.var() / losses.mean() ** 2
    assert compute_tic_penalty(akaike.fit_severity(losses, families="exponential")) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(("family", "scale"), [("normal", np.asarray), ("lognormal", np.log)])
@pytest.mark.parametrize("n", [20, 50_000])
def test_normal_trace_matches_kurtosis_formula(family, scale, n):
    losses = np.random.default_rng(n).gamma(3, 100, n)
    expected = (1 + stats.kurtosis(scale(losses), fisher=False)) / 2
    assert compute_tic_penalty(akaike.fit_severity(losses, families=family)) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("multiplier", [1, 10**9])
def test_trace_z_score_scales_with_square_root_of_weights(multiplier):
    claims, policies = np.arange(9), np.array([700, 180, 60, 25, 15, 8, 6, 4, 2])
    expanded = akaike.fit_frequency(np.repeat(claims, policies), families="geometric").leader.trace
    table = akaike.fit_frequency(claims, count=multiplier * policies, families="geometric").leader.trace
    assert table.value == pytest.approx(expanded.value, rel=1e-5)
    assert table.z_score == pytest.approx(expanded.z_score * np.sqrt(multiplier), rel=1e-3)


@pytest.mark.parametrize(
    ("scheme", "n"), [*((scheme, 300) for scheme in scipy_reference.OBSERVATION_SCHEMES), ("per-row terms", 20_000)]
)
@pytest.mark.parametrize("seed", [1, 2])
def test_severity_trace_matches_numerical_sandwich(scheme, n, seed):
    columns = scipy_reference.generate_losses(scheme, seed, n)
    weights = columns.get("count", np.ones(n))
    families = None if n < 1000 else "lognormal,weibull,pareto"
    interior_models = [
        model for model in akaike.fit_severity(**columns, families=families).models if not model.boundary
    ]
    expected = {
        model.name: compute_sandwich_trace(
            lambda params, name=model.name: compute_loss_logliks(name, params, columns),
            {key: value for key, value in model.params.items() if key != "threshold"},
            weights,
        )
        for model in interior_models
    }
    assert len(interior_models) >= 3
    assert {model.name: model.trace.value for model in interior_models} == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("n", [400, 20_000])
def test_frequency_trace_matches_numerical_sandwich(n):
    columns = scipy_reference.generate_counts(2, n)
    models = akaike.fit_frequency(**columns).models
    expected = {
        model.name: compute_sandwich_trace(
            lambda params, name=model.name: compute_count_logliks(name, params, columns), model.params, np.ones(n)
        )
        for model in models
    }
    assert {model.name: model.trace.value for model in models} == pytest.approx(expected, rel=1e-3)


def test_fit_command_ranks_by_tic(akaike_command):
    # Overdispersion raises the Poisson's penalty from 1 to variance/mean, which costs it the lead.
    counts = np.repeat(np.arange(7), [9, 12, 7, 4, 4, 2, 2])
    mean, text = counts.mean(), "\n".join(["Claims", *map(str, counts)])
    expected = {
        "poisson": -2 * stats.poisson.logpmf(counts, mean).sum() + 2 * counts.var() / mean,
        "geometric": -2 * stats.geom.logpmf(counts + 1, 1 / (1 + mean)).sum() + 2 * counts.var() / (mean + mean**2),
    }
    arguments = ("fit", "frequency", "-", "--families", "poisson,geometric", "--criterion")
    (by_aic,), (by_tic,) = (
        json.loads(akaike_command(*arguments, criterion, "--json", stdin=text).stdout)["comparisons"]
        for criterion in ("AIC", "TIC")
    )
    assert {model["name"]: model["score"] for model in by_tic["models"]} == pytest.approx(expected, abs=1e-4)
    assert {model["name"]: model["tic"] for model in by_aic["models"]} == pytest.approx(expected, abs=1e-4)
    assert [record["models"][0]["name"] for record in (by_aic, by_tic)] == ["poisson", "geometric"]
    assert "tr(J⁻¹K)" in akaike_command(*arguments, "TIC", stdin=text).stdout


def test_tic_ranking_excludes_boundary_fit():
    underdispersed, families = np.repeat([1, 2, 3], [10, 20, 10]), "poisson,negative_binomial"
    assert akaike.fit_frequency(underdispersed, families=families).models[1].tic is None
    (excluded,) = akaike.fit_frequency(underdispersed, families=families, criterion="TIC").excluded
    assert excluded.name == "negative_binomial"
    assert "boundary" in excluded.reason


def test_overdispersed_poisson_raises_misspecified_caveat():
    counts = np.random.default_rng(0).negative_binomial(1, 1 / 3, 200)
    text = get_specific_caveats(akaike.fit_frequency(counts, families="poisson"))["misspecified"]
    assert f'For "poisson", tr(J⁻¹K) is {counts.var() / counts.mean():.2f}, further from k = 1' in text
    assert "misspecified" not in get_specific_caveats(akaike.fit_frequency(counts))


@pytest.mark.parametrize("n", [20, 500])
@pytest.mark.parametrize(
    ("fit", "family", "truth"),
    [
        (akaike.fit_severity, "exponential", stats.expon()),
        (akaike.fit_frequency, "geometric", stats.nbinom(1, 0.3)),
        (akaike.fit_frequency, "poisson", stats.poisson(2)),
    ],
)
def test_correct_family_rarely_raises_misspecified_caveat(fit, family, truth, n):
    samples = truth.rvs((200, n), random_state=n)
    assert np.mean([any(PenaltyAnalysis(fit(sample, families=family)).collect_caveats()) for sample in samples]) <= 0.05
