"""`compute_aggregate_loss` against closed forms and seeded simulation."""

import math

import numpy as np
import pytest
from scipy import integrate, optimize, stats
from scipy_reference import freeze_distribution

import akaike
from akaike.analysis.aggregate import annual_loss

EXPONENTIAL = ("exponential", {"scale": 100})
POISSON = ("poisson", {"mean": 3})
CLAIM_COUNTS = np.arange(1, 600)
SEVERITIES = [
    ("lognormal", {"mu": 6, "sigma": 1.8}),
    ("pareto", {"shape": 0.8, "scale": 300}),
    ("weibull", {"shape": 0.4, "scale": 500}),
    ("gamma", {"shape": 40, "scale": 10}),
]


def compute_erlang_mixture(count_probabilities, x):
    """Return P(S > x) and E max(S - x, 0) for exponential losses of mean 100: given N, S is a gamma variable."""
    survival, shifted = (stats.gamma.sf(x, CLAIM_COUNTS + shift, scale=100) for shift in (0, 1))
    return count_probabilities @ survival, count_probabilities @ (100 * CLAIM_COUNTS * shifted - x * survival)


@pytest.mark.parametrize(
    ("frequency", "count_probabilities"),
    [
        (("poisson", {"mean": 0.02}), stats.poisson(0.02).pmf(CLAIM_COUNTS)),
        (("poisson", {"mean": 200}), stats.poisson(200).pmf(CLAIM_COUNTS)),
        (("negative_binomial", {"mean": 6, "size": 2}), stats.nbinom(2, 0.25).pmf(CLAIM_COUNTS)),
        (("geometric", {"mean": 3}), stats.nbinom(1, 0.25).pmf(CLAIM_COUNTS)),
        (("zip", {"mean": 4, "zero": 0.3}), 0.7 * stats.poisson(4).pmf(CLAIM_COUNTS)),
        (("zero_truncated_poisson", {"mean": 1}), stats.poisson(1).pmf(CLAIM_COUNTS) / (1 - math.exp(-1))),
    ],
)
def test_annual_loss_matches_erlang_mixture(frequency, count_probabilities):
    mean = 100 * count_probabilities @ CLAIM_COUNTS
    deductible, limit = 0.9 * mean, 20 * mean + 500
    result = akaike.compute_aggregate_loss(
        EXPONENTIAL, frequency, aggregate_deductible=deductible, aggregate_limit=limit
    )

    def compute_tail(ceded):
        return compute_erlang_mixture(count_probabilities, deductible + ceded)

    expected_mean = compute_tail(0)[1] - compute_tail(limit)[1]
    square = integrate.quad(lambda x: 2 * x * compute_tail(x)[0], 0, limit, points=[mean / 4, mean])[0]
    var = optimize.brentq(lambda x: compute_tail(x)[0] - 0.005, 0, limit)
    expected = (expected_mean, math.sqrt(square - expected_mean**2), var)
    assert (result.mean, result.sd, result.var) == pytest.approx(expected, rel=1e-3)
    assert result.tvar == pytest.approx(var + (compute_tail(var)[1] - compute_tail(limit)[1]) / 0.005, rel=1e-3)
    assert result.attachment_probability == pytest.approx(compute_tail(0)[0], rel=1e-3)
    assert result.exhaustion_probability == pytest.approx(compute_tail(limit)[0], rel=1e-3, abs=1e-8)


def test_total_losses_give_count_probabilities_at_atoms():
    # Every loss exhausts the layer, so S = 50 N, and the ceded loss is 50 min(max(N - 1, 0), 3).
    severity, counts = ("single_pareto", {"shape": 2, "threshold": 1000}), stats.poisson(3)
    terms = {"layer": (50, 100), "aggregate_deductible": 50, "reinstatements": 2, "reinstatement_rate": 0.5}
    result = akaike.compute_aggregate_loss(severity, POISSON, **terms, level=0.5)
    mean, reinstated_widths = 50 * counts.sf([1, 2, 3]).sum(), counts.sf([1, 2]).sum()
    assert (result.attachment_probability, result.exhaustion_probability) == pytest.approx(counts.sf([1, 3]), rel=1e-6)
    assert (result.mean, result.premium) == pytest.approx((mean, mean / (1 + 0.5 * reinstated_widths)), rel=1e-6)
    assert result.var == pytest.approx(50 * (counts.median() - 1), rel=1e-6)


@pytest.mark.parametrize("seed", range(16))
def test_random_terms_match_simulation(seed):
    rng, year_count = np.random.default_rng(seed), 60_000
    model = SEVERITIES[seed % 4]
    severity, count_mean, size = freeze_distribution(*model), rng.uniform(1, 10), rng.uniform(1, 8)
    attachment, width = severity.ppf(rng.uniform(0, 0.8)), severity.median() * rng.uniform(0.2, 4)
    deductible, reinstatements, rate = width * rng.choice([0, 0.3, 1]), rng.integers(0, 4), rng.uniform(0, 1.5)
    result = akaike.compute_aggregate_loss(
        model,
        ("negative_binomial", {"mean": count_mean, "size": size}),
        layer=(width, attachment),
        aggregate_deductible=deductible,
        reinstatements=reinstatements,
        reinstatement_rate=rate,
        level=0.9,
    )
    counts = rng.negative_binomial(size, size / (size + count_mean), year_count)
    losses = np.clip(severity.rvs(counts.sum(), random_state=rng) - attachment, 0, width)
    limit = (reinstatements + 1) * width
    ceded = np.clip(np.bincount(np.repeat(np.arange(year_count), counts), losses, year_count) - deductible, 0, limit)
    for actual, sample in (
        (result.mean, ceded),
        (result.sd**2, (ceded - result.mean) ** 2),
        (result.attachment_probability, ceded > 1e-9 * width),
        (result.exhaustion_probability, ceded > limit * (1 - 1e-9)),
        (result.tvar, result.var + np.maximum(ceded - result.var, 0) / 0.1),
        (result.mean, result.premium * (1 + rate * np.minimum(ceded, reinstatements * width) / width)),
    ):
        assert actual == pytest.approx(sample.mean(), abs=4.5 * stats.sem(sample) + 1e-3 * actual + 5 / year_count)
    lower, upper = np.quantile(ceded, 0.9 + 4.5 * math.sqrt(0.09 / year_count) * np.array([-1, 1]))
    assert lower * 0.999 <= result.var <= upper * 1.001


@pytest.mark.parametrize(("shape", "has_mean", "has_sd"), [(0.9, False, False), (2, True, False), (2.5, True, True)])
def test_unlimited_moments_match_pareto_formulas_or_are_infinite(shape, has_mean, has_sd):
    result = akaike.compute_aggregate_loss(("pareto", {"shape": shape, "scale": 10}), POISSON)
    assert result.mean == pytest.approx(30 / (shape - 1) if has_mean else math.inf, rel=1e-6)
    assert result.sd == pytest.approx(math.sqrt(600 / (shape - 1) / (shape - 2)) if has_sd else math.inf, rel=1e-6)
    assert (math.isfinite(result.var), math.isfinite(result.tvar)) == (True, has_mean)


@pytest.mark.parametrize("unit", [1e-9, 1e12])
def test_annual_loss_scales_with_currency_unit(unit):
    unscaled, scaled = (
        akaike.compute_aggregate_loss(
            ("exponential", {"scale": 100 * factor}), POISSON, layer=(150 * factor, 70 * factor), reinstatements=4
        )
        for factor in (1, unit)
    )
    assert (scaled.premium / unit, scaled.tvar / unit) == pytest.approx((unscaled.premium, unscaled.tvar), rel=1e-6)


def test_unreachable_layer_has_zero_loss():
    result = akaike.compute_aggregate_loss(EXPONENTIAL, POISSON, layer=(1e6, 1e9), reinstatements=1)
    assert set(vars(result).values()) == {0}


def test_fitted_comparisons_mix_annual_distributions_by_weight():
    losses = stats.lognorm(0.8, scale=100).ppf(np.linspace(0.02, 0.98, 40))
    severities = akaike.fit_severity(losses, families="gamma,lognormal")
    frequencies = akaike.fit_frequency([1, 7, 3, 9, 2, 5], families="poisson,negative_binomial")
    terms = {"layer": (300, 150), "aggregate_deductible": 200}
    expected = sum(
        severity.weight * frequency.weight * akaike.compute_aggregate_loss(severity, frequency, **terms).mean
        for severity in severities.models
        for frequency in frequencies.models
    )
    assert akaike.compute_aggregate_loss(severities, frequencies, **terms).mean == pytest.approx(expected, rel=1e-3)


def test_fitted_severity_is_per_reported_claim_and_within_policy_limits():
    fit = akaike.fit_severity([60, 90, 140, 220, 400], deductible=50, limit=400, families="exponential")
    scale = 660 / 4  # the total excess over the uncensored claims
    expected = 3 * scale * (math.exp(-50 / scale) - math.exp(-350 / scale))
    assert akaike.compute_aggregate_loss(fit, POISSON, layer=(1000, 100)).mean == pytest.approx(expected, rel=1e-5)
    with pytest.raises(akaike.AkaikeError, match="attaches below"):
        akaike.compute_aggregate_loss(fit, POISSON, layer=(1000, 20))


def test_fitted_severity_pairs_each_deductible_with_its_limit():
    deductibles, limits = np.array([[0, 80, 80, 0, 20], [150, 900, 900, 150, np.inf]])
    fit = akaike.fit_severity([30, 95, 400, 150, 260], deductible=deductibles, limit=limits, families="exponential")
    scale = fit.leader.params["scale"]
    per_claim = scale * (np.exp((deductibles - 100) / scale) - np.exp((deductibles - limits.clip(max=600)) / scale))
    assert akaike.compute_aggregate_loss(fit, POISSON, layer=(500, 100)).mean == pytest.approx(3 * per_claim.mean())
    ground_up = deductibles - scale * np.expm1((deductibles - limits) / scale)
    assert akaike.compute_aggregate_loss(fit, POISSON).mean == pytest.approx(3 * ground_up.mean())


def test_unverified_accuracy_is_refused(monkeypatch):
    monkeypatch.setattr(annual_loss, "VERIFIED_PRECISION", annual_loss.LatticePrecision((64, 256), 5e-4, 1e-8, 1e-9, 9))
    with pytest.raises(akaike.AkaikeError, match=r"cannot be computed to 0\.1%"):
        akaike.compute_aggregate_loss(EXPONENTIAL, ("poisson", {"mean": 5000}))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"layer": (100, 0), "reinstatements": 1, "aggregate_limit": 500}, "pays at most 200 a year"),
        ({"reinstatements": 1}, "no width to reinstate"),
        ({"layer": (100, 0), "reinstatements": 1.5}, "number of reinstatements is 1.5"),
        ({"layer": (100, 0), "reinstatements": 1, "reinstatement_rate": 100}, "such as 1 for 100%"),
        ({"layer": (100, 0), "reinstatement_rate": 0.5}, "no number of reinstatements"),
        ({"aggregate_deductible": -1}, "aggregate deductible is"),
        ({"aggregate_limit": 0}, "aggregate limit is 0"),
        ({"level": 99.5}, "between 0 and 1"),
        ({"severity": POISSON}, 'no severity family called "poisson"'),
        ({"severity": ("lognormal", {"mu": 0})}, "Argument severity: there is no value for sigma"),
        ({"frequency": 100}, "not a frequency distribution"),
    ],
)
def test_invalid_argument_raises_error_with_cause(arguments, message):
    with pytest.raises(akaike.AkaikeError, match=message):
        akaike.compute_aggregate_loss(**{"severity": EXPONENTIAL, "frequency": POISSON} | arguments)
