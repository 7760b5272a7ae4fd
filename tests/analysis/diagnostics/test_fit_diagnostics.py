"""Goodness-of-fit tests and plot data."""

import numpy as np
import pytest
import scipy_reference
from numpy.testing import assert_allclose
from scipy import stats
from statsmodels.duration.survfunc import SurvfuncRight

from akaike.analysis.distribution_fit import AnalyzedFit
from akaike.datasets.analysis_options import AnalysisOptions
from akaike.datasets.observations import build_frequency_observations, build_severity_observations
from akaike.fitting.univariate.fit import fit_families


def fit_severity_family(family, *values, **columns):
    return AnalyzedFit.from_fit(
        fit_families(build_severity_observations(*values, **columns), family).fitted[0], AnalysisOptions()
    )


def fit_frequency_family(family, *values, **columns):
    return AnalyzedFit.from_fit(
        fit_families(build_frequency_observations(*values, **columns), family).fitted[0], AnalysisOptions()
    )


def get_statistic(fit, name):
    return next(test for test in fit.goodness_of_fit.statistics if test.name.startswith(name))


def test_distance_tests_match_parametric_bootstrap():
    values = np.random.default_rng(5).lognormal(3, 1, 300)
    fit = fit_severity_family("lognormal", values)
    for name, code in (("Kolmogorov", "ks"), ("Anderson", "ad")):
        # A lognormal fit to losses is a normal fit to their logs.
        known_params = {"loc": fit.params["mu"], "scale": fit.params["sigma"]}
        exact = stats.goodness_of_fit(
            stats.norm, np.log(values), known_params=known_params, statistic=code, n_mc_samples=1
        )
        bootstrap = stats.goodness_of_fit(stats.norm, np.log(values), statistic=code, n_mc_samples=2000, random_state=1)
        assert get_statistic(fit, name).value == pytest.approx(exact.statistic, rel=1e-8)
        assert get_statistic(fit, name).p_value == pytest.approx(bootstrap.pvalue, abs=0.06)


def test_chi_square_of_grouped_losses_equals_pearson_statistic():
    columns = scipy_reference.generate_losses("grouped", seed=0, n=500)
    fit = fit_severity_family("gamma", **columns)
    reference = scipy_reference.freeze_distribution("gamma", fit.params)
    expected = 500 * (reference.cdf(columns["upper"]) - reference.cdf(columns["lower"]))
    (test,) = fit.goodness_of_fit.statistics
    assert (test.value, test.p_value) == pytest.approx(
        tuple(stats.chisquare(columns["count"], expected, ddof=2)), rel=1e-6
    )
    assert_allclose([(bar.observed, bar.fitted) for bar in fit.plot_data.counts], np.c_[columns["count"], expected])
    assert_allclose(fit.plot_data.tail.observed, 1 - np.cumsum(columns["count"])[:-1] / 500)


def test_expected_counts_use_row_exposure_and_open_class():
    columns = scipy_reference.generate_counts(seed=0)
    fit = fit_frequency_family("poisson", **columns)
    means, bars = fit.params["mean"] * columns["exposure"], fit.plot_data.counts
    assert [(bar.lower, bar.upper) for bar in bars] == [*((count, count) for count in range(7)), (7, None)]
    assert [bar.observed for bar in bars] == np.bincount(np.nan_to_num(columns["values"], nan=7).astype(int)).tolist()
    expected = [*(stats.poisson.pmf(count, means).sum() for count in range(7)), stats.poisson.sf(6, means).sum()]
    assert_allclose([bar.fitted for bar in bars], expected)


def test_plot_data_match_kaplan_meier_above_min_deductible():
    columns = scipy_reference.generate_losses("per-row terms", seed=1, n=120)
    values, deductible, limit = columns["values"], columns["deductible"], columns["limit"]
    fit = fit_severity_family("lognormal", **columns)
    reference, estimate = (
        scipy_reference.freeze_distribution("lognormal", fit.params),
        SurvfuncRight(np.minimum(values, limit), values < limit, entry=deductible),
    )
    plot_data, reported_fraction = fit.plot_data, reference.sf(deductible.min())
    assert plot_data.threshold == deductible.min()
    assert_allclose(plot_data.tail.observed, (np.r_[1, estimate.surv_prob[:-1]] + estimate.surv_prob) / 2)
    grid = np.array(plot_data.density.x)
    assert_allclose(plot_data.density.fitted, grid * reference.pdf(grid) / reported_fraction)
    assert_allclose(plot_data.tail.fitted, reference.sf(estimate.surv_times) / reported_fraction)
    assert_allclose(
        plot_data.quantiles.fitted, reference.isf((1 - np.array(plot_data.quantiles.x)) * reported_fraction)
    )


def test_plot_data_restart_after_empty_risk_set():
    plot_data = fit_severity_family("exponential", [15, 150, 200, 400], deductible=[10, 100, 100, 100]).plot_data
    assert (plot_data.threshold, plot_data.tail.x) == (100, (150, 200, 400))
    assert plot_data.tail.observed == pytest.approx((5 / 6, 1 / 2, 1 / 6))


def test_plot_data_subsample_losses_and_retain_largest():
    values = np.random.default_rng(0).lognormal(size=50_000)
    plot_data = fit_severity_family("lognormal", values).plot_data
    assert len(plot_data.tail.x) <= 300
    assert_allclose(plot_data.quantiles.observed[-5:], np.sort(values)[-5:])
    assert sum(bar.observed * np.log(bar.upper / bar.lower) for bar in plot_data.histogram) == pytest.approx(1)


@pytest.mark.parametrize("scheme", scipy_reference.OBSERVATION_SCHEMES)
def test_goodness_of_fit_rarely_rejects_true_family(scheme):
    # Every fourth seed draws from a lognormal. At a 1% rate, 4 rejections in 40 have probability under 0.001.
    rejections = [
        fit_severity_family("lognormal", **scipy_reference.generate_losses(scheme, seed, n=200)).goodness_of_fit.is_poor
        for seed in range(1, 160, 4)
    ]
    assert sum(rejections) < 4


@pytest.mark.parametrize("scheme", scipy_reference.OBSERVATION_SCHEMES)
def test_goodness_of_fit_rejects_wrong_family(scheme):
    assert fit_severity_family(
        "inverse_gamma", **scipy_reference.generate_losses(scheme, seed=3, n=5000)
    ).goodness_of_fit.is_poor


def test_goodness_of_fit_rejects_only_poisson_for_overdispersed_counts():
    columns = scipy_reference.generate_counts(seed=0, n=500)
    assert fit_frequency_family("poisson", **columns).goodness_of_fit.is_poor
    assert not fit_frequency_family("negative_binomial", **columns).goodness_of_fit.is_poor


def test_goodness_of_fit_tolerates_rounded_losses():
    values = np.random.default_rng(0).gamma(6, 200, 2000).round(-2)
    assert not fit_severity_family("gamma", values).goodness_of_fit.is_poor


def test_goodness_of_fit_tolerates_significant_but_immaterial_error():
    count = (1e8 * stats.binom(400, 0.002).pmf(range(4))).round()
    goodness = fit_frequency_family(
        "poisson", [0, 1, 2, 3, None], lower=[*[None] * 4, 4], count=[*count, 1e8 - count.sum()]
    ).goodness_of_fit
    assert goodness.statistics[0].p_value < 1e-4
    assert not goodness.is_poor


def test_goodness_of_fit_skips_small_sample():
    goodness = fit_severity_family("gamma", [3, 8, 20, 41]).goodness_of_fit
    assert (goodness.statistics, goodness.is_poor) == ((), False)
