"""Validation of tables whose models are inconsistent or not comparable."""

import math

import pytest
from helpers import assert_scores, get_specific_caveats, read_comparisons, read_error_message, read_single_comparison


@pytest.mark.parametrize(
    ("text", "fragments"),
    [
        ("Model,n,AIC\na,520,369.2\nb,520,368.3\nc,487,344.8", ["cell B4", '"c" has 487', "same rows"]),
        ("Model,Response,AIC\na,cost,924.6\nb,log(cost),64.7", ["cell B3", "log(cost)", "Jacobian"]),
        ("Model,AIC\ncost ~ age,924.6\nlog(cost) ~ age,64.7", ["row 3", "different responses"]),
        ("Model,Method,AIC\na,ML,813.6\nb,REML,802.7", ["cell B3", "REML", "Refit every model by ML"]),
        ("Model,n,k,logLik,AICc\nbig,7,7,-9.3,-79.4\nb,7,3,-10.2,34.4", ["cell C2", '"big"', "AICc is undefined"]),
        ("Model,n,k,logLik,AICc\nbig,7,6,-9.3,Inf\nb,7,3,-10.2,34.4", ["cell C2", '"big"', "AICc is undefined"]),
        ("Model,df,logLik,AICc\nbig,7,-9.32,-79.36\nb,3,-10.23,34.46\nc,4,-10.11,48.22", ["cell D2", "undefined"]),
        (
            "Model,N,k,logLik,AIC\na,1200,5,-410.3,.69217\nb,1200,9,-408.8,.69633",
            ["E2", "per observation", "use='loglik'"],
        ),
        ("Model,k,logLik,AIC\na,5,-410.3,.69217\nb,5,-410.2,.692", ["D2", "per observation"]),
        ("Model,N,AIC\na,1200,.69217\nb,1200,.69633", ["C2", "per observation", "use='score'"]),
        ("Model,logLik,k,AIC\na,-16.93,3,39.86\nb,-16.21,4,40.42\nc,-17.41,3,38.82", ["cell D4", '"c"', "statsmodels"]),
        ("Model,logLik,df,AIC\na,-16.93,3,39.86\nb,-16.21,4,40.42\nc,-18.02,3,23.02", ["cell D4", "extractAIC"]),
        ("Model,logLik,AIC\na,-16.93,39.86\nb,-16.21,40.42\nc,-18.02,23.02", ["cell C4", "extractAIC"]),
        ("Model,k,AIC,BIC\na,2,104.20,109.41\nb,3,105.10,112.92\nc,4,90.00,98.99", ["cell D4", "different number"]),
        ("Model,k,logLik\na,2,-50\nb,-3,-49", ["cell B3", '"b"', "cannot be negative"]),
        ("Model,k,AIC\na,2,104\nb,-3,105", ["cell B3", '"b"', "cannot be negative"]),
        ("Model,k,logLik\na,2,-50\nb,,-49", ["cell B3", '"b"', "no k"]),
        ("Model,logLik\na,-50\nb,-49", ["range A1:B3", "needs k"]),
        ("Model,dAIC\na,0\nb,-4.2", ["cell B3", "negative"]),
        ("Model,AIC\na,NA\nb,NA", ["no model has a score"]),
    ],
)
def test_error_names_location_cause_and_remedy(text, fragments):
    message = read_error_message(text)
    assert [fragment for fragment in fragments if fragment not in message] == [], message


def test_use_option_resolves_inconsistent_scores():
    text = "Model,logLik,k,AIC\na,-16.93,3,39.86\nb,-16.21,4,40.42\nc,-18.02,3,23.02"
    assert_scores(read_single_comparison(text, use="loglik"), {"a": 39.86, "b": 40.42, "c": 42.04})
    assert_scores(read_single_comparison(text, use="score"), {"a": 39.86, "b": 40.42, "c": 23.02})


def test_n_column_can_be_disabled():
    assert_scores(
        read_single_comparison("Model,N,AIC\na,520,369.2\nb,487,368.3", columns={"n": "none"}), {"a": 369.2, "b": 368.3}
    )


def test_n_option_does_not_suppress_sample_size_check():
    assert "different numbers of observations" in read_error_message("Model,N,AIC\na,520,369.2\nb,487,368.3", n=500)


FITS = [("a", -50.1234, 2), ("b", -49.5678, 3), ("c", -44.4321, 7)]


@pytest.mark.parametrize("decimals", [0, 1, 2, 4])
@pytest.mark.parametrize(
    ("heading", "penalty"),
    [
        ("AIC", lambda k: 2 * k),
        ("AIC", lambda k: 2 * k - 171.3),
        ("AICc", lambda k: 2 * k + 2 * k * (k + 1) / (23 - k - 1)),
        ("BIC", lambda k: k * math.log(48213)),
    ],
)
def test_consistency_check_accepts_rounding_offset_and_unknown_n(heading, penalty, decimals):
    scores = {name: round(penalty(k) - 2 * loglik, decimals) for name, loglik, k in FITS}
    rows = [[name, round(loglik, 2), k, scores[name]] for name, loglik, k in FITS]
    assert_scores(read_single_comparison([["Model", "logLik", "k", heading], *rows]), scores)


def test_all_reml_table_adds_caveat():
    assert (
        "same fixed effects"
        in get_specific_caveats(read_single_comparison("Model,K,Res.LL\na,4,-402.8\nb,5,-401.1"))["reml"]
    )


def test_response_column_splits_repeated_models():
    text = "Response,Model,AIC\nmass,a,104\nmass,b,105\nlength,a,904\nlength,b,901"
    assert [fragment.title for fragment in read_comparisons(text)] == ["mass", "length"]
