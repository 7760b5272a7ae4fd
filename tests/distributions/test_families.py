"""Each distribution's functions, against scipy.stats and, in the far tails, mpmath."""

import mpmath
import numpy as np
import pytest
import scipy_reference
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from akaike.datasets.observations import build_severity_observations
from akaike.distributions.families.gamma import Gamma
from akaike.distributions.families.inverse_gamma import InverseGamma
from akaike.distributions.families.inverse_gaussian import InverseGaussian
from akaike.distributions.families.negative_binomial import NegativeBinomial
from akaike.distributions.families.poisson import Poisson
from akaike.distributions.families.zinb import ZeroInflatedNegativeBinomial
from akaike.distributions.limits import TaperedPowerLaw
from akaike.fitting.univariate.fit import fit_families

LEVELS = np.array([1e-6, 0.01, 0.5, 0.995, 1 - 1e-6])


@pytest.mark.parametrize("family", scipy_reference.SEVERITY)
def test_severity_distribution_matches_scipy(family):
    (fit,) = fit_families(
        build_severity_observations(**scipy_reference.generate_losses("complete", seed=1, n=400)), family
    ).fitted
    distribution, reference = fit.distribution, scipy_reference.freeze_distribution(family, fit.params)
    x = np.concatenate([[-1], reference.ppf(LEVELS)])
    assert_allclose(distribution.compute_log_density(x), reference.logpdf(x), rtol=1e-9)
    assert_allclose(distribution.compute_log_cdf([*x, np.inf]), reference.logcdf([*x, np.inf]), rtol=1e-8)
    assert_allclose(distribution.compute_log_survival([*x, np.inf]), reference.logsf([*x, np.inf]), rtol=1e-8)
    assert_allclose(distribution.compute_quantile(LEVELS), x[1:], rtol=1e-7)
    assert distribution.compute_quantile(0.5, lower_bound=3) == pytest.approx(
        reference.isf(reference.sf(3) / 2), rel=1e-7
    )


@pytest.mark.parametrize(
    ("distribution", "reference"),
    [
        (Poisson(3.5), stats.poisson(3.5)),
        (NegativeBinomial(2, 6), stats.nbinom(6, 0.75)),
        (NegativeBinomial(6, 2), stats.nbinom(2, 0.25)),
    ],
)
def test_count_distribution_matches_scipy(distribution, reference):
    x = [-1, 0, 1, 2.5, 7, 60]
    assert_allclose(distribution.compute_log_density(x), reference.logpmf(x), rtol=1e-11)
    assert_allclose(distribution.compute_log_survival(x), reference.logsf(x), rtol=1e-11, atol=1e-15)
    assert_allclose(distribution.compute_log_cdf(x), reference.logcdf(x), rtol=1e-11, atol=1e-15)
    assert_array_equal(distribution.compute_quantile(LEVELS), reference.ppf(LEVELS))


def test_zero_inflation_lowers_quantiles():
    # By hand: half are extra zeros, so the 0.9 quantile is the component's 0.8 quantile.
    quantiles = ZeroInflatedNegativeBinomial(6, 2, 0.5).compute_quantile([0.4, 0.9])
    assert_array_equal(quantiles, [0, stats.nbinom(2, 0.25).ppf(0.8)])


def compute_inverse_gaussian_survival(mean, shape, x):
    root = mpmath.sqrt(mpmath.mpf(shape) / x)
    ratio = mpmath.mpf(x) / mean
    return mpmath.ncdf(root * (1 - ratio)) - mpmath.exp(2 * mpmath.mpf(shape) / mean) * mpmath.ncdf(-root * (1 + ratio))


@pytest.mark.parametrize(
    ("distribution", "x", "exact"),
    [
        (Gamma(2.5, 1), 2000, lambda: mpmath.gammainc(2.5, 2000, regularized=True)),
        (InverseGamma(300, 1), 2, lambda: mpmath.gammainc(300, 0, 0.5, regularized=True)),
        (InverseGaussian(1, 2), 5000, lambda: compute_inverse_gaussian_survival(1, 2, 5000)),
        (InverseGaussian(1e-7, 1e-14), 3, lambda: compute_inverse_gaussian_survival(1e-7, 1e-14, 3)),
        (TaperedPowerLaw(1, 1, 2), 900, lambda: mpmath.gammainc(0, 900) / mpmath.gammainc(0, 2)),
        (TaperedPowerLaw(1.5, 1, 2), 31, lambda: mpmath.gammainc(-0.5, 31) / mpmath.gammainc(-0.5, 2)),
    ],
)
def test_log_survival_matches_mpmath_in_far_tail(distribution, x, exact):
    with mpmath.workdps(60):
        assert distribution.compute_log_survival(x) == pytest.approx(float(mpmath.log(exact())), rel=1e-11)


def test_negative_binomial_converges_to_poisson_for_large_size():
    x = np.arange(30)
    assert_allclose(NegativeBinomial(4, 1e15).compute_log_density(x), stats.poisson(4).logpmf(x), rtol=1e-12)


def test_interval_probability_does_not_underflow_in_lower_tail():
    with mpmath.workdps(60):
        exact = float(mpmath.log(mpmath.gammainc(400, 1, 2, regularized=True)))
    assert Gamma(400, 1).compute_log_interval_probability(np.array(1.0), np.array(2.0)) == pytest.approx(
        exact, rel=1e-11
    )
