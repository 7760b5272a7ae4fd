"""Estimates, standard errors, boundaries and exclusions."""

import subprocess
import sys

import numpy as np
import pytest
import scipy_reference
from scipy import stats
from statsmodels.tools.numdiff import approx_hess

from akaike.datasets.observations import build_frequency_observations, build_severity_observations
from akaike.errors import AkaikeError
from akaike.fitting.univariate.fit import fit_families

MIDPOINTS = (np.arange(200) + 0.5) / 200


def fit_single_family(family, *values, **columns):
    build_observations = (
        build_frequency_observations if family in scipy_reference.FREQUENCY else build_severity_observations
    )
    (fit,) = fit_families(build_observations(*values, **columns), family).fitted
    return fit


def test_exponential_fit_matches_closed_form_under_truncation_and_censoring():
    # By hand: excesses 0 + 200 + 450 + 900 over 3 uncensored claims; the information is 3 / scale².
    fit = fit_single_family("exponential", [100, 300, 500, 5000], deductible=[100, 100, 50, 100], limit=1000)
    assert fit.params["scale"] == pytest.approx(1550 / 3, rel=1e-7)
    assert fit.se["scale"] == pytest.approx(1550 / 3 / np.sqrt(3), rel=1e-4)
    assert fit.loglik == pytest.approx(-3 * np.log(1550 / 3) - 3, abs=1e-10)


@pytest.mark.parametrize("sigma", [1e-6, 1, 15])
def test_lognormal_fit_matches_log_moments(sigma):
    # By hand: the standard errors are sigma / √n and sigma / √(2n).
    logs = np.random.default_rng(0).normal(7, sigma, 50)
    fit = fit_single_family("lognormal", np.exp(logs))
    assert fit.params == pytest.approx({"mu": logs.mean(), "sigma": logs.std()}, rel=1e-6)
    assert fit.se == pytest.approx({"mu": logs.std() / np.sqrt(50), "sigma": logs.std() / 10}, rel=1e-3)


def test_poisson_mean_equals_claims_per_exposure():
    # By hand: 12 claims over 8 units, with standard error √12 / 8.
    fit = fit_single_family("poisson", [0, 3, 9], exposure=[0.5, 2.5, 5])
    assert (fit.params["mean"], fit.se["mean"]) == pytest.approx((1.5, np.sqrt(12) / 8), rel=1e-4)


def test_count_class_includes_both_bounds():
    fit = fit_single_family(
        "poisson", [0, 1, None, None], lower=[None, None, 2, 4], upper=[None, None, 3, None], count=[9, 7, 5, 1]
    )
    pmf = stats.poisson(fit.params["mean"]).pmf(range(4))
    assert fit.loglik == pytest.approx(np.log([*pmf[:2], pmf[2:].sum(), 1 - pmf.sum()]) @ [9, 7, 5, 1], abs=1e-10)


@pytest.mark.parametrize("family", ["gamma", "weibull", "burr", "inverse_gaussian"])
def test_standard_errors_match_observed_information(family):
    columns = scipy_reference.generate_losses("per-row terms", seed=1, n=600)
    fit = fit_single_family(family, **columns)
    hessian = approx_hess(
        np.array(list(fit.params.values())),
        lambda point: scipy_reference.compute_severity_loglik(
            family, dict(zip(fit.params, point, strict=True)), columns
        ),
    )
    assert list(fit.se.values()) == pytest.approx(np.sqrt(np.diag(np.linalg.inv(-hessian))), rel=1e-3)


@pytest.mark.parametrize("family", ["negative_binomial", "zip", "zinb"])
def test_underdispersed_fit_reaches_poisson_boundary(family):
    values = [1, 2, 2, 3, 2, 1, 3, 2]
    fit = fit_single_family(family, values)
    assert (fit.boundary, fit.limit.name, fit.params, fit.se) == (True, "poisson", None, None)
    assert fit.k == (3 if family == "zinb" else 2)
    assert fit.loglik == pytest.approx(stats.poisson(2).logpmf(values).sum(), abs=1e-10)
    assert fit.distribution == fit_single_family("poisson", values).distribution


def test_light_tail_fits_reach_exponential_and_weibull_boundaries():
    values = 100 * MIDPOINTS
    pareto, burr = fit_single_family("pareto", values), fit_single_family("burr", values)
    assert (pareto.limit.name, pareto.limit.params) == ("exponential", pytest.approx({"scale": 50}))
    shape, _, scale = stats.weibull_min.fit(values, floc=0)
    assert (burr.limit.name, burr.limit.params) == (
        "weibull",
        pytest.approx({"shape": shape, "scale": scale}, rel=1e-4),
    )


@pytest.mark.parametrize("family", ["lognormal", "weibull", "pareto", "loglogistic", "inverse_gamma"])
def test_truncated_heavy_tail_fit_reaches_power_law_boundary(family):
    # By hand: the single-parameter Pareto's shape is 1 / mean(log(x / deductible)).
    logs = stats.gamma(0.7).ppf(MIDPOINTS)
    limit = fit_single_family(family, 500 * np.exp(logs), deductible=500).limit
    assert (limit.name, limit.is_ground_up) == ("single_parameter_pareto", False)
    assert limit.params == pytest.approx({"shape": 1 / logs.mean(), "threshold": 500})


@pytest.mark.parametrize(
    ("family", "limit"), [("gamma", "shape_to_zero"), ("inverse_gaussian", "shape_to_zero"), ("normal", "exponential")]
)
def test_truncated_boundary_loglik_matches_family_limit(family, limit):
    columns = {"values": stats.pareto(1.5).ppf(MIDPOINTS), "deductible": np.ones(200)}
    fit = fit_single_family(family, **columns)
    assert (fit.limit.name, fit.limit.is_ground_up) == (limit, False)
    scale = fit.limit.params["scale"]
    near_boundary_params = {
        "gamma": {"shape": 1e-8, "scale": scale},
        "inverse_gaussian": {"mean": np.sqrt(1e-8 * scale / 2), "shape": 1e-8},
        "normal": {"mean": -1e8 / scale, "sd": 1e4},
    }[family]
    assert scipy_reference.compute_severity_loglik(family, near_boundary_params, columns) == pytest.approx(
        fit.loglik, abs=1e-3
    )


def test_burr_fit_reaches_power_law_with_threshold_at_minimum():
    values = stats.pareto(2, scale=1000).ppf(MIDPOINTS)
    limit = fit_single_family("burr", values).limit
    assert limit.params == pytest.approx({"shape": 1 / np.log(values / values[0]).mean(), "threshold": values[0]})


def test_burr_fit_estimates_threshold_inside_band():
    # By hand: these are the exact proportions of S(x) = 150 / x.
    fit = fit_single_family(
        "burr", lower=[100, 200, 300, 600, 1200], upper=[200, 300, 600, 1200, None], count=[20, 20, 20, 10, 10]
    )
    assert fit.limit.params == pytest.approx({"shape": 1, "threshold": 150}, rel=1e-5)


def test_inverse_gaussian_fit_reaches_infinite_mean_boundary():
    limit = fit_single_family("inverse_gaussian", stats.invgamma(0.3).ppf(MIDPOINTS), limit=100).limit
    assert (limit.name, limit.params["shape"], limit.is_ground_up) == ("inverse_gamma", 0.5, True)


def test_fit_excludes_unbounded_likelihood():
    # A spike at 500 makes the density there, unbounded, while the probability of exceeding 100 or 200 tends to 1.
    fits = fit_families(build_severity_observations([500, 100, 200], limit=[None, 100, 200]), "exponential,lognormal")
    assert [fit.name for fit in fits.fitted] == ["exponential"]
    assert [excluded.name for excluded in fits.excluded] == ["lognormal"]
    assert "did not converge" in fits.excluded[0].reason


def test_fit_excludes_unidentified_family():
    bands = build_severity_observations(lower=[0, 10, 20], upper=[10, 20, None], count=[5, 9, 3])
    reasons = {excluded.name: excluded.reason for excluded in fit_families(bands, "gamma,burr,normal").excluded}
    assert reasons.keys() == {"burr", "normal"}
    assert "at least 4 bands" in reasons["burr"]
    assert "starts at 0" in reasons["normal"]


def test_default_families_omit_normal():
    fits = fit_families(build_severity_observations(**scipy_reference.generate_losses("complete", 0)))
    assert {fit.name for fit in fits.fitted} == set(scipy_reference.SEVERITY) - {"normal"}


def test_family_names_are_normalized_and_deduplicated():
    fits = fit_families(build_severity_observations([1, 2, 4]), "Log-Normal, inverse gamma,lognormal")
    assert [fit.name for fit in fits.fitted] == ["lognormal", "inverse_gamma"]


def test_unknown_family_error_lists_valid_names():
    with pytest.raises(AkaikeError, match=r'no severity family called "poisson".*Choose from burr, .* and weibull'):
        fit_families(build_severity_observations([1, 2, 4]), ["gamma", "poisson"])


def test_fit_does_not_import_scipy_stats_or_optimize():
    script = (
        "import sys, akaike; [model.fit.misfit for model in akaike.fit_severity(range(1, 50)).models];"
        "sys.exit('scipy.stats' in sys.modules or 'scipy.optimize' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


@pytest.mark.parametrize(
    "columns", [{"values": 10**9 + np.arange(-30_000, 30_000, 1000)}, {"values": [0, 1], "count": [10**9, 5]}]
)
def test_fit_reaches_poisson_boundary_for_large_counts_and_weights(columns):
    fits = fit_families(build_frequency_observations(**columns), "negative_binomial,zip,zinb").fitted
    assert [fit.distribution.description for fit in fits] == ["Poisson distribution"] * 3
