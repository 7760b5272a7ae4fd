"""Fits without starting values reach the minimum that scipy finds from the true parameters."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats

import akaike
from akaike.fitting.curves.library import BUILTIN_CURVES

X = np.repeat(np.geomspace(0.1, 30, 14), 2)
TRUE_CURVES = {
    "constant": (lambda x, a: a + 0 * x, [2]),
    "line": (lambda x, a, b: a + b * x, [1, 0.1]),
    "quadratic": (lambda x, *b: np.polyval(b, x), [0.01, -0.2, 1]),
    "cubic": (lambda x, *b: np.polyval(b, x), [0.001, -0.03, 0.1, 1]),
    "logarithmic": (lambda x, a, b: a + b * np.log(x), [1, 0.5]),
    "power": (lambda x, a, b: a * x**b, [1, -0.4]),
    "exponential": (lambda x, a, b: a * np.exp(b * x), [3, -0.2]),
    "one_phase": (lambda x, a, b, c: a + b * np.exp(-c * x), [3, -2, 0.4]),
    "two_phase": (lambda x, a, b, c, d, e: a + b * np.exp(-c * x) + d * np.exp(-e * x), [1, 2, 2, 3, 0.1]),
    "michaelis_menten": (lambda x, a, b: a * x / (b + x), [3, 2]),
    "substrate_inhibition": (lambda x, a, b, c: a * x / (b + x + x**2 / c), [5, 1, 8]),
    "logistic3": (lambda x, a, b, c: a + (b - a) / (1 + c / x), [3, 1, 2]),
    "logistic4": (lambda x, a, b, c, h: a + (b - a) / (1 + (c / x) ** h), [1, 4, 2, 1.6]),
    "logistic5": (lambda x, a, b, c, h, s: a + (b - a) / (1 + (c / x) ** h) ** s, [1, 5, 1.5, -2.5, 0.5]),
    "logistic_growth": (lambda x, a, r, m: a / (1 + np.exp(-r * (x - m))), [3, -0.5, 8]),
    "gompertz": (lambda x, a, r, m: a * np.exp(-np.exp(-r * (x - m))), [3, 0.4, 4]),
    "von_bertalanffy": (lambda x, a, r, m: a * (1 - np.exp(-r * (x - m))), [3, 0.2, -1]),
    "gaussian_peak": (lambda x, a, b, c, w: a + b * np.exp(-(((x - c) / w) ** 2) / 2), [1, -2, 6, 2]),
}
LOGISTIC4 = TRUE_CURVES["logistic4"][0]


def generate_response(function, parameters, x=X, noise=0.03):
    return function(x, *parameters) + np.random.default_rng(5).normal(0, noise, len(x))


def fit_reference(compute_residuals, start):
    start = np.array(start, dtype=float)
    result = optimize.least_squares(
        lambda scales: compute_residuals(scales * start), np.ones(len(start)), method="lm", ftol=1e-15, xtol=1e-15
    )
    return result.x * start, 2 * result.cost


@pytest.mark.parametrize("name", BUILTIN_CURVES)
@pytest.mark.parametrize(("x_unit", "y_unit"), [(1, 1), (1e-9, 1e7)])
def test_builtin_curve_matches_scipy_in_any_units(name, x_unit, y_unit):
    function, parameters = TRUE_CURVES[name]
    y = generate_response(function, parameters)
    _, rss = fit_reference(lambda values: function(X, *values) - y, parameters)
    model = akaike.fit_curve(X * x_unit, y * y_unit, curves=name).leader
    assert model.fit.rss == pytest.approx(rss * y_unit**2, rel=1e-7)
    assert (model.k, model.boundary) == (len(parameters) + 1, False)


@pytest.mark.parametrize(
    ("text", "function", "parameters", "x"),
    [
        ("y = a*X^n/(k^n + X^n)", lambda x, a, n, k: a * x**n / (k**n + x**n), [5, 2, 3e-7], np.geomspace(1e-8, 1e-5, 20)),
        ("a*exp(-b*x)*sin(w*x + p)", lambda x, a, b, w, p: a * np.exp(-b * x) * np.sin(w * x + p), [3, 0.2, 7, 1], np.linspace(0, 10, 80)),
        ("=a*SQRT(x - b)", lambda x, a, b: a * np.sqrt(x - b), [2, 1990], np.arange(1992.0, 2020)),
        ("(a + b*x)/(1 + c*x + d*x^2)", lambda x, a, b, c, d: (a + b * x) / (1 + c * x + d * x**2), [1, 0.05, -0.01, 1e-4], np.linspace(0, 300, 40)),
    ],
)  # fmt: skip
def test_user_expression_matches_scipy_without_a_start(text, function, parameters, x):
    y = generate_response(function, parameters, x)
    _, rss = fit_reference(lambda values: function(x, *values) - y, parameters)
    assert akaike.fit_curve(x, y, models=text).leader.fit.rss == pytest.approx(rss, rel=1e-8)


def test_start_selects_among_equivalent_minima():
    function, parameters = TRUE_CURVES["two_phase"]
    y, text = generate_response(function, parameters), "a + b*exp(-c*x) + d*exp(-f*x)"
    for start in ({"c": 2, "f": 0.1}, {"c": 0.1, "f": 2}):
        estimates = akaike.fit_curve(X, y, models=text, start=start).leader.params
        assert estimates["c"] == pytest.approx(start["c"], rel=0.2)


@pytest.mark.parametrize("option", [None, "weights", "sd"])
def test_estimates_errors_and_loglik_match_curve_fit(option):
    y, sd = generate_response(LOGISTIC4, [1, 4, 2, 1.6]), np.linspace(0.02, 0.06, len(X)) if option else np.ones(len(X))
    values, covariance = optimize.curve_fit(LOGISTIC4, X, y, [1, 4, 2, 1.6], sd, absolute_sigma=option == "sd")
    options = {None: {}, "weights": {"weights": sd**-2}, "sd": {"sd": sd}}[option]
    model = akaike.fit_curve(X, y, curves="logistic4", **options).leader
    assert_allclose(list(model.params.values()), values, rtol=1e-5)
    assert_allclose(list(model.se.values()), np.sqrt(covariance.diagonal()), rtol=1e-4)
    residuals = y - LOGISTIC4(X, *values)
    scale = sd if option == "sd" else sd * np.sqrt(np.mean((residuals / sd) ** 2))
    assert model.loglik == pytest.approx(stats.norm.logpdf(residuals, scale=scale).sum(), abs=1e-6)
    assert model.k == (4 if option == "sd" else 5)


def test_relative_weighting_maximizes_the_likelihood():
    y = 3 * X / (2 + X) * np.random.default_rng(1).normal(1, 0.2, len(X))

    def compute_negative_loglik(values):
        mean = values[0] * X / (values[1] + X)
        return -stats.norm.logpdf(y, mean, values[2] * mean).sum()

    reference = optimize.minimize(compute_negative_loglik, [3, 2, 0.2], method="Nelder-Mead", tol=1e-10)
    model = akaike.fit_curve(X, y, curves="michaelis_menten", relative=True).leader
    assert model.loglik == pytest.approx(-reference.fun, abs=1e-7)
    assert_allclose(list(model.params.values()), reference.x[:2], rtol=1e-5)


def test_grouped_fits_match_scipy_on_unbalanced_groups():
    x, codes = np.r_[X, X[::2], X[1::3]], np.repeat([0, 1, 2], [28, 14, 9])
    y = generate_response(lambda x: LOGISTIC4(x, 1, 4, np.array([1, 2, 4])[codes], 1.6), [], x)
    comparison = akaike.fit_curve(x, y, group=np.array(["a", "b", "c"])[codes], curves="logistic4")
    models = {model.name: model for model in comparison.models}
    assert (comparison.leader.name, len(models)) == ("logistic4, ec50 differs", 6)
    values, covariance = optimize.curve_fit(
        lambda x, bottom, top, *rest: LOGISTIC4(x, bottom, top, np.array(rest)[codes], rest[3]),
        x,
        y,
        [1, 4, 1, 2, 4, 1.6],
    )
    assert list(comparison.leader.params) == ["bottom", "top", "ec50[a]", "ec50[b]", "ec50[c]", "hill"]
    assert_allclose(list(comparison.leader.params.values()), values, rtol=1e-5)
    assert_allclose(list(comparison.leader.se.values()), np.sqrt(covariance.diagonal()), rtol=1e-4)
    _, rss = fit_reference(lambda values: LOGISTIC4(x, *values.reshape(3, 4)[codes].T) - y, [1, 4, 2, 1.6] * 3)
    assert (models["logistic4, separate"].fit.rss, models["logistic4, separate"].k) == (pytest.approx(rss), 13)


def test_large_sample_is_refined_on_every_point():
    x = np.random.default_rng(0).uniform(0, 30, 5000)
    y = generate_response(LOGISTIC4, [1, 4, 2, 1.6], x, noise=0.5)
    _, rss = fit_reference(lambda values: LOGISTIC4(x, *values) - y, [1, 4, 2, 1.6])
    assert akaike.fit_curve(x, y, curves="logistic4").leader.fit.rss == pytest.approx(rss, rel=1e-9)


def test_start_recovers_an_oscillation_that_binning_hides():
    x = np.linspace(0, 1, 3000)
    y = generate_response(lambda x: np.sin(2500 * x), [], x)
    model = akaike.fit_curve(x, y, models="a*sin(w*x)", start={"w": 2500.5}).leader
    assert model.params == pytest.approx({"a": 1, "w": 2500}, abs=0.01)


def test_zero_dose_is_the_limit_of_a_logistic_curve():
    y = generate_response(LOGISTIC4, [1, 4, 2, 1.6], np.r_[1e-30, X])
    _, rss = fit_reference(lambda values: LOGISTIC4(np.r_[1e-30, X], *values) - y, [1, 4, 2, 1.6])
    assert akaike.fit_curve(np.r_[0, X], y, curves="logistic4").leader.fit.rss == pytest.approx(rss, rel=1e-7)


def test_calendar_years_move_the_origin_and_omit_dose_curves():
    years = np.arange(2000.0, 2020)
    y = generate_response(lambda x: 2 * np.exp(-0.6 * (x - 2000)), [], years)
    comparison = akaike.fit_curve(years, y)
    model = next(model for model in comparison.models if model.name == "exponential")
    assert model.fit.expression == "a*exp(rate*(x - 2000))"
    assert_allclose(list(model.params.values()), [2, -0.6], rtol=0.05)
    assert "logistic4" in comparison.notes[0]


def test_default_curves_exclude_reparameterizations_and_follow_the_domain():
    y = generate_response(LOGISTIC4, [1, 4, 2, 1.6])
    assert {model.name for model in akaike.fit_curve(X, y).models} == BUILTIN_CURVES.keys() - {"von_bertalanffy"}
    assert {model.name for model in akaike.fit_curve(X - 1, y).models}.isdisjoint({"power", "logarithmic", "logistic4"})


def test_degenerate_curve_collapses_to_its_limit():
    y = generate_response(lambda x: x + 0.01 * x**2, [])
    models = {model.name: model for model in akaike.fit_curve(X, y, curves="michaelis_menten,one_phase").models}
    slope = X @ y / (X @ X)
    assert models["michaelis_menten"].limit.params == pytest.approx({"slope": slope})
    assert models["michaelis_menten"].fit.rss == pytest.approx(np.sum((y - slope * X) ** 2))
    assert (models["one_phase"].limit.name, models["one_phase"].params, models["one_phase"].k) == ("line", None, 4)


def test_redundant_parameters_are_not_reported():
    y = generate_response(lambda x: 1 + 2 * x, [])
    model = akaike.fit_curve(X, y, models="a*b*x + c").leader
    assert model.limit.description == "limit in which a and b are not identified"
    assert model.limit.params == pytest.approx({"c": np.polyfit(X, y, 1)[1]})


def test_step_leaves_the_slope_unidentified():
    y = np.where(X > 2, 4.0, 1.0) + np.tile([0.1, -0.1], 14)
    model = akaike.fit_curve(X, y, curves="logistic4").leader
    assert "hill" in model.limit.description
    assert model.limit.params["top"] == pytest.approx(4, rel=1e-4)


def test_curve_with_too_few_points_is_excluded_with_a_reason():
    comparison = akaike.fit_curve([1, 2, 3, 4, 5], [1.0, 2.2, 2.7, 3.3, 3.4], curves="line,logistic4")
    assert [model.reason for model in comparison.excluded] == ["AICc needs at least 7 points for its k of 5"]


def test_replicate_columns_and_blanks_are_flattened():
    comparison = akaike.fit_curve([1, 2, 3, None], [[1.0, 1.2], [2.1, None], [2.9, 3.3], [5, 5]], curves="line")
    expected = np.polyfit([1, 1, 2, 3, 3], [1.0, 1.2, 2.1, 2.9, 3.3], 1)[::-1]
    assert_allclose(list(comparison.leader.params.values()), expected)
    assert comparison.notes == ("Omitted: 3 points with a missing value or a weight of 0.",)


def test_log_doses_are_converted_and_zero_weights_omitted():
    y = generate_response(LOGISTIC4, [1, 4, 2, 1.6])
    expected, _ = optimize.curve_fit(LOGISTIC4, X[1:], y[1:], [1, 4, 2, 1.6])
    model = akaike.fit_curve(np.log10(X), y, curves="logistic4", log_x=True, weights=np.r_[0, np.ones(27)]).leader
    assert_allclose(list(model.params.values()), expected, rtol=1e-5)


def test_redundant_nonlinear_parameter_does_not_stop_convergence():
    function, parameters = TRUE_CURVES["exponential"]
    y = generate_response(function, parameters)
    _, rss = fit_reference(lambda values: function(X, *values) - y, parameters)
    model = akaike.fit_curve(X, y, models="a*exp(-k*(x - t))").leader
    assert (model.fit.rss, list(model.limit.params)) == (pytest.approx(rss, rel=1e-8), ["k"])


def test_comparison_survives_pickling():
    comparison = akaike.fit_curve(X, generate_response(LOGISTIC4, [1, 4, 2, 1.6]), curves="logistic4,line", predict=2)
    assert pickle.loads(pickle.dumps(comparison)).predictions == comparison.predictions


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ({"y": 3 * X / (2 + X)}, '"michaelis_menten" passes through every point'),
        ({"x": np.ones(28)}, "point has x = 1"),
        ({"x": [1, 2], "y": [1, 3]}, "2 complete points"),
        ({"x": [1, 2, 3], "y": [1, 3, 4]}, "No curve could be fitted"),
        ({"x": [1, 2, 3, 4], "y": [2.1, 3.9, 6.2, 7.9]}, "4 points are too few for AICc"),
        ({"x": X - 1, "curves": "logistic4"}, "needs every x to be at least 0"),
        ({"y": X[:5]}, r"x has shape \(28,\)"),
        ({"y": ["a"] * 28}, "y is not an array of numbers"),
        ({"weights": np.arange(28) - 1}, r"weights\[0\]: the weight is -1"),
        ({"weights": 1, "relative": True}, "exclude each other"),
        ({"group": ["a"] * 28}, "1 group"),
        ({"curves": "sigmoid"}, 'no curve called "sigmoid"'),
        ({"models": "a*dose/(b + dose)"}, "does not contain x"),
        ({"models": "a*e^(-k*x)"}, "Write exp"),
        ({"models": "2*x"}, "has 0 parameters"),
        ({"models": "a*sqrt(-x^2 - b^2)"}, "defined for every x"),
        ({"models": "a*x^b", "start": {"c": 1}}, 'starting value "c"'),
        ({"criterion": "QAIC"}, "does not apply to curves"),
    ],
)
def test_fit_curve_rejects_invalid_input(arguments, expected_message):
    with pytest.raises(akaike.AkaikeError, match=expected_message):
        akaike.fit_curve(**{"x": X, "y": generate_response(LOGISTIC4, [1, 4, 2, 1.6])} | arguments)
