import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from helpers import assert_scores
from scipy import optimize, stats

import akaike


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(4)
    frame = pd.DataFrame({"x": rng.normal(size=60), "z": rng.normal(size=60), "site": np.arange(60) % 6})
    return frame.assign(y=rng.gamma(3, np.exp(0.4 * frame.x)), count=rng.poisson(3, 60), twice_x=2 * frame.x)


def test_aic_returns_float_for_scalars_and_array_for_arrays():
    assert type(akaike.aic(-50, 2)) is float
    assert akaike.aic(pd.Series([-50, -49]), 2).tolist() == [104, 102]


def test_compare_accepts_every_documented_model_type():
    expected = {"a": 104, "b": 105}
    assert_scores(akaike.compare(expected), expected)
    assert_scores(akaike.compare(pd.Series(expected)), expected)
    assert_scores(akaike.compare({"a": (-50, 2), "b": (-49.5, 3)}), expected)
    assert_scores(akaike.compare(akaike.Candidate("a", loglik=-50, k=2), akaike.Candidate("b", score=105)), expected)
    assert_scores(akaike.compare(pd.DataFrame({"logLik": [-50, -49.5], "k": [2, 3]}, index=["a", "b"])), expected)
    assert_scores(akaike.compare(pd.DataFrame({"Model": ["a", "b"], "AIC": [104, 105]})), expected)


def test_compare_applies_or_rejects_c_hat():
    assert akaike.compare({"a": (-50, 2), "b": (-49, 3)}, c_hat=2).criterion == "QAIC"
    with pytest.raises(akaike.AkaikeError, match="makes no use of c-hat"):
        akaike.compare({"a": (-50, 2)}, criterion="BIC", c_hat=2)
    with pytest.raises(akaike.AkaikeError, match="no log-likelihood"):
        akaike.compare({"a": 104, "b": 105}, c_hat=2)


def test_errors_suggest_only_keywords_that_the_function_accepts(tmp_path):
    frame = pd.DataFrame({"Model": ["a", "b"], "df": [2, 3], "logLik": [-50, -49.5]})
    frame.to_csv(tmp_path / "fits.csv", index=False)
    with pytest.raises(akaike.AkaikeError, match=r"columns=\{'k': 'df'\}"):
        akaike.compare_file(tmp_path / "fits.csv")
    with pytest.raises(akaike.AkaikeError, match="df") as exception_info:
        akaike.compare(frame)
    assert "columns=" not in str(exception_info.value)


def test_notebook_display_escapes_model_names():
    comparison = akaike.compare({"<b>x</b>": 80, "y": 82})
    assert "&lt;b&gt;x&lt;/b&gt;" in comparison._repr_html_()
    assert "<b>x" not in comparison._repr_html_()
    assert "0.7311" in repr(comparison)
    assert comparison.to_dict()["models"][1]["name"] == "y"


def test_ols_parameter_count_includes_variance_and_excludes_aliased_columns(data):
    fits = [smf.ols(formula, data).fit() for formula in ("y ~ x", "y ~ x + twice_x", "y ~ x + z")]
    comparison = akaike.compare(fits, criterion="AICc")
    assert {model.name: model.k for model in comparison.models} == {"y ~ x": 3, "y ~ x + twice_x": 3, "y ~ x + z": 4}
    assert comparison.n == 60


def test_gamma_glm_loglik_is_maximized_over_dispersion(data):
    fit = smf.glm("y ~ x", data, family=sm.families.Gamma(sm.families.links.Log())).fit()
    optimum = optimize.minimize_scalar(
        lambda shape: -stats.gamma.logpdf(data.y, shape, scale=fit.mu / shape).sum(), bounds=(0.1, 50)
    )
    (model,) = akaike.compare(fit).models
    assert (model.loglik, model.k) == (pytest.approx(-optimum.fun, abs=1e-7), 3)
    assert model.loglik > fit.llf


def test_poisson_parameter_count_excludes_dispersion(data):
    fits = {
        "glm": smf.glm("count ~ x", data, family=sm.families.Poisson()).fit(),
        "mle": smf.poisson("count ~ x", data).fit(disp=0),
    }
    assert [model.k for model in akaike.compare(fits).models] == [2, 2]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("fit_other_model", "message"),
    [
        (lambda data: smf.ols("np.log(y) ~ x", data).fit(), "different responses"),
        (lambda data: smf.ols("y ~ x", data.assign(y=data.y * 2)).fit(), "other values of y"),
        (lambda data: smf.ols("y ~ x", data[1:]).fit(), "different numbers of observations"),
        (lambda data: smf.mixedlm("y ~ x", data, groups="site").fit(method="powell"), "REML"),
        (lambda data: smf.glm("y ~ x", data, family=sm.families.Poisson()).fit(scale="X2"), "no AIC"),
        (lambda data: smf.rlm("y ~ x", data).fit(), "no AIC"),
    ],
)
def test_compare_rejects_incomparable_fits(data, fit_other_model, message):
    with pytest.raises(akaike.AkaikeError, match=message):
        akaike.compare(smf.ols("y ~ z", data).fit(), fit_other_model(data))


def test_compare_file_applies_column_roles_and_locates_errors(tmp_path):
    path = tmp_path / "fits.csv"
    path.write_text("Model,df,logLik\na,2,-50\nb,3,-49.5\n")
    assert_scores(akaike.compare_file(path, columns={"k": "df"})[0], {"a": 104, "b": 105})
    with pytest.raises(akaike.AkaikeError, match=r"fits\.csv, cell B1"):
        akaike.compare_file(path)


@pytest.mark.parametrize(
    ("program", "forbidden_modules"),
    [
        ("import akaike", "numpy"),
        ("from akaike.cli import main; main(['--help'], standalone_mode=False)", "numpy"),
        ("from akaike.cli import main; main(['compare', '-'], standalone_mode=False)", "scipy openpyxl jinja2 sqlite3"),
        ("import akaike; akaike.compare({'a': 1})", "openpyxl jinja2 scipy"),
    ],
)
def test_heavy_modules_are_imported_lazily(program, forbidden_modules):
    check = f"{program}; import sys; assert not set({forbidden_modules.split()}) & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], input=b"Model,AIC\na,80\n", check=True, capture_output=True)
