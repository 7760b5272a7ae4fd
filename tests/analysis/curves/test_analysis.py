"""Intervals, averaged predictions and lack of fit, against scipy and statsmodels."""

from itertools import permutations

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import optimize, stats

import akaike
from akaike.analysis.curves.lack_of_fit import compute_runs_probability

X = np.repeat(np.geomspace(0.1, 30, 8), 3)
NOISE = np.random.default_rng(3).normal(size=len(X))


def compute_logistic4(x, bottom, top, ec50, hill):
    return bottom + (top - bottom) / (1 + (ec50 / x) ** hill)


def get_caveat_codes(comparison):
    return {caveat.code for caveat in comparison.caveats}


def compute_profile_statistic(compute_residuals, estimates, index, value):
    """Return the F statistic for fixing one parameter at `value`."""
    free_rss = np.sum(compute_residuals(estimates) ** 2)
    fixed = optimize.least_squares(
        lambda rest: compute_residuals(np.insert(rest, index, value)), np.delete(estimates, index)
    )
    return (2 * fixed.cost - free_rss) / (free_rss / (len(X) - len(estimates)))


@pytest.mark.parametrize("is_grouped", [False, True])
def test_profile_limits_attain_the_f_quantile(is_grouped):
    codes = np.arange(len(X)) % 2 * is_grouped
    y = compute_logistic4(X, 1, 4, 1.5 + 2.5 * codes, 1.4) + 0.2 * NOISE
    comparison = akaike.fit_curve(X, y, curves="logistic4", group=codes if is_grouped else None)
    summary = comparison.summarize_parameters("logistic4, ec50 differs" if is_grouped else None)
    parameters = [estimate for estimate in summary.values() if not estimate.is_derived]
    estimates = np.array([parameter.estimate for parameter in parameters])

    def compute_residuals(values):
        return compute_logistic4(X, values[0], values[1], values[2:-1][codes], values[-1]) - y

    for index, parameter in enumerate(parameters):
        assert parameter.lower < parameter.estimate < parameter.upper
        for limit in (parameter.lower, parameter.upper):
            statistic = compute_profile_statistic(compute_residuals, estimates, index, limit)
            assert statistic == pytest.approx(stats.f.ppf(0.95, 1, len(X) - len(estimates)), rel=1e-3)


def test_profile_is_unbounded_where_the_data_show_no_plateau():
    y = 50 * X / (100 + X) + 1.5 * NOISE
    proportional_rss = np.sum((y - X * (X @ y) / (X @ X)) ** 2)
    comparison = akaike.fit_curve(X, y, curves="michaelis_menten")
    assert (proportional_rss / comparison.leader.fit.rss - 1) * 22 < stats.f.ppf(0.95, 1, 22)
    summary = comparison.summarize_parameters()
    assert summary["km"].upper == summary["vmax"].upper == np.inf
    assert 0 < summary["km"].lower < summary["km"].estimate


def test_half_life_transforms_the_rate_and_its_interval():
    summary = akaike.fit_curve(X, 1 + 3 * np.exp(-0.4 * X) + 0.1 * NOISE, curves="one_phase").summarize_parameters()
    rate, half_life = summary["rate"], summary["half_life"]
    assert_allclose(
        [half_life.lower, half_life.estimate, half_life.upper],
        np.log(2) / np.array([rate.upper, rate.estimate, rate.lower]),
    )
    assert half_life.se == pytest.approx(np.log(2) * rate.se / rate.estimate**2)


def test_logistic5_ec50_is_halfway_between_the_plateaus():
    y = 1 + 3 / (1 + (2 / X) ** 2) ** 0.5 + 0.01 * NOISE
    comparison = akaike.fit_curve(X, y, curves="logistic5")
    height = comparison.leader.fit.predict([comparison.summarize_parameters()["ec50"].estimate])
    assert height == pytest.approx((comparison.leader.params["bottom"] + comparison.leader.params["top"]) / 2)


def test_averaged_interval_has_the_mixture_tail_areas():
    y = 1 + 0.2 * X - 0.001 * X**2 + 0.3 * NOISE
    comparison = akaike.fit_curve(X, y, curves="line,quadratic", predict=20)
    (point,), weights = comparison.predictions, {model.name: model.weight for model in comparison.models}
    assert min(weights.values()) > 0.05
    mean, tail_areas = 0, 0
    for name, size in (("line", 2), ("quadratic", 3)):
        prediction = sm.OLS(y, np.vander(X, size)).fit().get_prediction(np.vander([20], size))
        mean += weights[name] * prediction.predicted_mean[0]
        scores = (np.array([point.lower, point.upper]) - prediction.predicted_mean) / prediction.se_mean
        tail_areas += weights[name] * stats.t.cdf(scores, len(X) - size)
    assert point.y == pytest.approx(mean)
    assert_allclose(tail_areas, [0.025, 0.975], rtol=1e-6)


def test_interpolation_of_a_line_is_fiellers_interval():
    y = 1 + 0.2 * X + 0.3 * NOISE
    reference = sm.OLS(y, np.vander(X, 2)).fit()
    (slope, intercept), covariance = reference.params, reference.cov_params() * stats.t.ppf(0.975, 22) ** 2
    offset = intercept - 4
    limits = np.roots(
        [slope**2 - covariance[0, 0], 2 * (slope * offset - covariance[0, 1]), offset**2 - covariance[1, 1]]
    )
    (point,) = akaike.fit_curve(X, y, curves="line", interpolate=4).interpolations
    assert_allclose([point.x, point.lower, point.upper], [-offset / slope, *np.sort(limits)], rtol=1e-6)


def test_interpolation_returns_every_crossing_and_flags_unreached_values():
    y = -((X - 15) ** 2) + 0.01 * NOISE
    comparison = akaike.fit_curve(X, y, curves="quadratic", interpolate=[-25, 10], predict=40)
    assert_allclose([point.x for point in comparison.interpolations], [10, 20, np.nan], rtol=1e-3)
    assert {"no-crossing", "extrapolation"} <= get_caveat_codes(comparison)


def test_lack_of_fit_matches_the_anova_against_replicates():
    y = np.log(X) + 0.5 * NOISE
    saturated = sm.OLS(y, np.repeat(np.eye(8), 3, axis=0)).fit()
    _, p_value, _ = saturated.compare_f_test(sm.OLS(y, np.vander(X, 2)).fit())
    comparison = akaike.fit_curve(X, y, curves="line")
    assert comparison.to_dict()["lack_of_fit"] == {
        "name": "F test against replicates",
        "p_value": pytest.approx(p_value),
    }
    assert "poor-fit" in get_caveat_codes(comparison)
    assert "poor-fit" not in get_caveat_codes(akaike.fit_curve(X, y, curves="line,logarithmic"))


def test_lack_of_fit_uses_chi_square_for_known_sds_and_runs_without_replicates():
    x = np.linspace(0, 6, len(X))
    y = np.sin(x) + 0.1 * NOISE
    chi_square = np.polyfit(x, y, 1, full=True)[1][0] / 0.4**2
    test = akaike.fit_curve(x, y, curves="line", sd=0.4).to_dict()["lack_of_fit"]
    assert test["p_value"] == pytest.approx(stats.chi2.sf(chi_square, 22))
    test = akaike.fit_curve(x, y, curves="line").to_dict()["lack_of_fit"]
    assert (test["name"], test["p_value"] < 0.01) == ("runs test", True)


def test_runs_probability_matches_enumeration():
    signs = np.array([1, 1, 0, 0, 0, 1, 0, 0], dtype=bool)
    run_counts = [1 + np.count_nonzero(np.diff(order)) for order in set(permutations(signs.tolist()))]
    assert compute_runs_probability(signs) == pytest.approx(np.mean(np.array(run_counts) <= 4))


def test_equivalent_curves_are_flagged_as_duplicates():
    y = 4 - 3 * np.exp(-0.4 * X) + 0.1 * NOISE
    assert "duplicate-models" in get_caveat_codes(akaike.fit_curve(X, y, curves="one_phase,von_bertalanffy"))
