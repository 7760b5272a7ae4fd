"""The annual loss from experience by year: count fits, mixtures, towers and intervals."""

import math
import pickle

import numpy as np
import pytest
from scipy import stats
from statsmodels.discrete.discrete_model import NegativeBinomial

import akaike
from akaike.analysis.aggregate.analysis import AnnualLossAnalysis
from akaike.datasets.analysis_options import Layer
from akaike.datasets.treaty import AnnualCounts, PricingOptions, TreatyTerms

# The year with the lowest threshold has no loss.
YEARS = AnnualCounts(
    counts=np.array([0, 30, 9, 41, 12, 25, 50, 14.0]),
    exposures=np.array([0.1, 10, 11, 12, 13, 14, 15, 16]),
    thresholds=np.array([80, 150, 140, 130, 120, 110, 100, 100.0]),
)
THRESHOLDS = np.repeat(YEARS.thresholds, YEARS.counts.astype(int))
LOSSES = THRESHOLDS * stats.pareto(1.6).rvs(len(THRESHOLDS), random_state=3)
SHAPE = 1 / np.log(LOSSES / THRESHOLDS).mean()  # the single-parameter Pareto's estimate
EFFECTIVE_EXPOSURES = YEARS.exposures * (80 / YEARS.thresholds) ** SHAPE
LAYER = TreatyTerms(Layer(400, 200))


def analyze_experience(families, *treaties, **options):
    ranking = akaike.fit_severity(LOSSES, deductible=THRESHOLDS, families=families)
    return AnnualLossAnalysis.from_ranking(ranking, YEARS, PricingOptions(treaties or (LAYER,), 20, **options))


def integrate_pareto_survival(lower, upper):
    return 80**SHAPE * (lower ** (1 - SHAPE) - upper ** (1 - SHAPE)) / (SHAPE - 1)


def test_poisson_mean_matches_closed_form_with_threshold_of_loss_free_year():
    analysis = analyze_experience("single_pareto", frequency="poisson")
    rate, per_loss = len(LOSSES) / EFFECTIVE_EXPOSURES.sum(), integrate_pareto_survival(200, 600)
    assert analysis.count_fits["single_pareto"].rate == pytest.approx(rate, rel=1e-6)
    assert analysis.expected_layer_losses["single_pareto"] == pytest.approx([per_loss], rel=1e-6)
    assert analysis.mixture[0].mean == pytest.approx(20 * rate * per_loss, rel=1e-6)


def test_count_models_match_statsmodels():
    expected = NegativeBinomial(YEARS.counts, np.ones(8), exposure=EFFECTIVE_EXPOSURES).fit(disp=0, gtol=1e-7)
    best, poisson = analyze_experience("single_pareto").count_fits["single_pareto"].models
    assert (best.name, best.aic) == ("negative_binomial", pytest.approx(expected.aic, abs=1e-5))
    assert (best.rate, best.size) == pytest.approx((math.exp(expected.params[0]), 1 / expected.params[1]), rel=1e-3)
    assert poisson.loglik == pytest.approx(stats.poisson.logpmf(YEARS.counts, poisson.rate * EFFECTIVE_EXPOSURES).sum())
    assert best.weight / poisson.weight == pytest.approx(math.exp((poisson.aic - best.aic) / 2))


def test_mixture_holds_one_model_for_whole_year():
    analysis = analyze_experience("single_pareto,lognormal,pareto", TreatyTerms(Layer(5000, 2000), 1000))
    weights, means, sds = np.transpose(
        [
            (model.weight, analysis.by_model[model.name][0].mean, analysis.by_model[model.name][0].sd)
            for model in analysis.ranking.distinct.models
        ]
    )
    mean = weights @ means
    # The law of total variance.
    expected = mean, math.sqrt(weights @ (sds**2 + (means - mean) ** 2))
    assert (analysis.mixture[0].mean, analysis.mixture[0].sd) == pytest.approx(expected, rel=1e-4)


def test_policy_limits_cap_losses_and_keep_their_atoms():
    options = {"frequency": "poisson", "policy_limits": np.array([150, 300, 300, np.inf])}
    analysis = analyze_experience("single_pareto", LAYER, TreatyTerms(Layer(400, 200), 100), **options)
    count_mean = 20 * len(LOSSES) / EFFECTIVE_EXPOSURES.sum()
    per_loss = 0.5 * integrate_pareto_survival(200, 300) + 0.25 * integrate_pareto_survival(200, 600)
    assert analysis.mixture[0].mean == pytest.approx(count_mean * per_loss, rel=1e-6)
    rng, year_count = np.random.default_rng(0), 50_000
    years = np.repeat(np.arange(year_count), rng.poisson(count_mean * 0.4**SHAPE, year_count))
    losses = np.minimum(200 * (1 + rng.pareto(SHAPE, len(years))), rng.choice(options["policy_limits"], len(years)))
    is_attached = np.bincount(years, np.clip(losses - 200, 0, 400), year_count) > 100
    assert analysis.mixture[1].attachment_probability == pytest.approx(
        is_attached.mean(), abs=4 * stats.sem(is_attached)
    )


def test_tower_sums_layers_and_merges_only_contiguous_ones():
    upper = TreatyTerms(Layer(900, 600))
    tower = analyze_experience("single_pareto", LAYER, upper, frequency="poisson").tower
    expected = 20 * len(LOSSES) / EFFECTIVE_EXPOSURES.sum() * integrate_pareto_survival(200, 1500)
    assert (tower.mean, tower.annual.mean) == pytest.approx((expected, expected), rel=1e-6)
    assert analyze_experience("single_pareto", LAYER, TreatyTerms(Layer(900, 700))).tower.annual is None
    assert analyze_experience("single_pareto", LAYER, TreatyTerms(Layer(900, 500))).tower is None


def test_bootstrap_interval_matches_direct_resampling():
    analysis = analyze_experience("single_pareto", frequency="poisson", bootstrap=800)
    rng = np.random.default_rng(0)
    shapes = 1 / rng.choice(np.log(LOSSES / THRESHOLDS), (20_000, len(LOSSES))).mean(axis=1)
    rates = rng.poisson(len(LOSSES), len(shapes)) / ((80 / YEARS.thresholds) ** shapes[:, None] @ YEARS.exposures)
    means = 20 * rates * 80**shapes * (200 ** (1 - shapes) - 600 ** (1 - shapes)) / (shapes - 1)
    # With 800 resamples, each bound has a Monte Carlo error of about 0.1 standard deviations.
    assert analysis.intervals[0]["mean"] == pytest.approx(np.quantile(means, [0.025, 0.975]), abs=0.35 * means.std())
    assert pickle.loads(pickle.dumps(analysis)).build_json_fields() == analysis.build_json_fields()


def test_bootstrap_interval_widens_with_model_choice():
    remote = TreatyTerms(Layer(1e5, 1e5))
    (single_lower, _), (mixed_lower, _) = (
        analyze_experience(families, remote, frequency="poisson", bootstrap=79).intervals[0]["mean"]
        for families in ("single_pareto", "single_pareto,lognormal,weibull")
    )
    assert mixed_lower < single_lower / 2


def test_attachment_below_every_threshold_is_refused():
    with pytest.raises(akaike.AkaikeError, match="below every trended threshold, of which the lowest is 80"):
        analyze_experience("single_pareto", TreatyTerms(Layer(400, 79)))
