"""Ranges that hold something other than what the argument expects."""

import math

import pytest
from helpers import compute_reference_weights
from hosts.cases import COLUMN_CASES, SCORE_VECTORS, WEIGHT_VECTORS, build_column

import akaike
from akaike.worksheet import ErrorValue, call_function

# A gap of 2 ln 3 gives weights of 3/4 and 1/4.
SCORES = build_column(100, 100 + 2 * math.log(3))


@pytest.mark.parametrize(("name", "cells", "is_accepted"), COLUMN_CASES, ids=str)
def test_column_is_accepted_only_in_its_role(name, cells, is_accepted):
    assert isinstance(call_function(name, [build_column(*cells), 2]), ErrorValue) != is_accepted


@pytest.mark.parametrize("name", ["AIC", "AICC", "BIC", "QAIC", "QAICC"])
@pytest.mark.parametrize("heading", ["RSS", "Lack of fit"])
def test_every_criterion_rejects_a_residual_column(name, heading):
    result = call_function(name, [build_column(heading, 12.5, 9.1), 2, 20, 2])
    assert result == "#VALUE!"
    assert f'Argument loglik: it is headed "{heading}"' in result.reason


@pytest.mark.parametrize(
    "name", ["AIC_DELTAS", "RELATIVE_LIKELIHOODS", "AIC_STEPS", "AIC_CHECK", "MODEL_AVERAGE", "TERM_IMPORTANCE"]
)
def test_every_function_of_scores_rejects_weights(name):
    assert "appear to be Akaike weights" in call_function(name, [build_column(0.75, 0.25), build_column(1, 0)]).reason


@pytest.mark.parametrize("weights", WEIGHT_VECTORS, ids=str)
def test_python_calls_reject_weights(weights):
    ones = [1] * len(weights)
    for function, arguments in (
        (akaike.akaike_weights, ()),
        (akaike.aic_deltas, ()),
        (akaike.evidence_ratio, (1.0,)),
        (akaike.model_average, (ones,)),
        (akaike.term_importance, (ones,)),
    ):
        with pytest.raises(akaike.AkaikeError, match="appear to be Akaike weights"):
            function(weights, *arguments)


@pytest.mark.parametrize("scores", SCORE_VECTORS, ids=str)
def test_python_calls_accept_small_scores_and_deltas(scores):
    assert akaike.akaike_weights(scores) == pytest.approx(compute_reference_weights(scores))


def compute_average(estimate_headings, se_headings):
    """Each estimate is the same in both models, so its unconditional SE is the SE that it is paired with."""
    errors = list(range(1, len(se_headings) + 1))
    estimates = [estimate_headings, *[[5] * len(errors)] * 2]
    return call_function("MODEL_AVERAGE", [[["AIC"], *SCORES], estimates, [se_headings, errors, errors]])


@pytest.mark.parametrize(
    ("estimate_headings", "se_headings", "expected"),
    [
        (["age", "area"], ["SE(area)", "SE(age)"], [2, 1]),
        (["beta_age", "beta_area"], ["Area std. error", "seAge"], [2, 1]),
        (["age", "area"], ["area", "age"], [2, 1]),
        (["a", "b", "a:b"], ["SE b:a", "SE a", "SE b"], [2, 3, 1]),
        (["b1", "b2"], ["se2", "se1"], [2, 1]),
        (["age", "area"], ["SE", "SE"], [1, 2]),
        (["age", "area"], ["SE1", "SE2"], [1, 2]),
        (["age", "area"], [None, None], [1, 2]),
        (["Intercept", "slope"], ["SE int", "SE slope"], [1, 2]),
        (["Density"], ["Uncertainty"], [1]),
    ],
)
def test_standard_errors_pair_by_heading(estimate_headings, se_headings, expected):
    assert [row[2] for row in compute_average(estimate_headings, se_headings)[1:]] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("estimate_headings", "se_headings"),
    [(["age", "area"], ["SE age", "SE sex"]), (["age", "area"], ["SE area", "SE"]), (["age"], ["SE(area)"])],
)
def test_standard_errors_of_other_terms_are_rejected(estimate_headings, se_headings):
    assert "does not pair with" in compute_average(estimate_headings, se_headings).reason


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        *(("a", null, {"a": 0.75}) for null in ("Null", "intercept only", "(Intercept)", "Null model", "y ~ 1", 1)),
        ("a*b", "b", {"a": 0.75, "b": 1, "a:b": 0.75}),
        ("(a + b)*c - a:c", "c:b - 1", {"a": 0.75, "b": 0.75, "c": 0.75, "b:c": 1}),
        ("(a + b)^2", "a only", {"a": 1, "b": 0.75, "a:b": 0.75}),
        ("log(a + 1) + (1|site)", "I(a*b) + a^2", {"log(a + 1)": 0.75, "(1|site)": 0.75, "I(a*b)": 0.25, "a^2": 0.25}),
        ("Global (a + b)", "m2: a", {"a": 1, "b": 0.75}),
        ("M1 + rate", "M1", {"M1": 1, "rate": 0.75}),
        ("Phi(t)p(.)", "{Phi(g*t) p(t)}", {"Phi(t)": 1, "Phi(g)": 0.25, "Phi(g:t)": 0.25, "p(t)": 0.25}),
        ("p(~wind)Psi(~1)", "p(~1)Psi(~wind + cover)", {"p(wind)": 0.75, "Psi(wind)": 0.25, "Psi(cover)": 0.25}),
        ("psi(a+b),p(c)", "psi(a),p(c)", {"psi(a)": 1, "psi(b)": 0.75, "p(c)": 1}),
    ],
)
def test_model_names_expand_to_terms(first, second, expected):
    _, *rows = call_function("TERM_IMPORTANCE", [SCORES, build_column(first, second)])
    assert {term: weight for term, weight, _ in rows} == pytest.approx(expected)


@pytest.mark.parametrize(
    "name",
    ["Global", "Full model", "Model 2", "m2", "NA", "y ~ .", "~a ~b", "log(a", "*".join("abcdefghijklmnop")],
)
def test_model_name_without_terms_is_rejected(name):
    assert (
        f'line 2, entry 1 is "{name}"' in call_function("TERM_IMPORTANCE", [SCORES, build_column("a + b", name)]).reason
    )
