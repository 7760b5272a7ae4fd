import math

import pytest
from helpers import assert_scores, get_specific_caveats, read_error_message, read_single_comparison

SCORES = {"a": 104.2, "b": 105.1}


@pytest.mark.parametrize(
    ("heading", "factor"),
    [
        *(
            (text, 1)
            for text in ("logLik", "LOG LIKELIHOOD", "log(L)", "ln L", "llf", "ll(model)", "LL", "Log-likelihood (ℓ)")
        ),
        *((text, -1) for text in ("-logLik", "−LL", "NLL", "Negative log-likelihood", "−ℓ")),
        *((text, -2) for text in ("-2LL", "−2 Log L", "Neg2LogLike", "-2*logLik", "–2ln(L)", "−2ℓ")),
    ],
)
def test_loglik_heading_sets_sign_and_factor(heading, factor):
    assert_scores(
        read_single_comparison([["Model", "k", heading], ["a", 2, -50.1 * factor], ["b", 3, -49.55 * factor]]), SCORES
    )


@pytest.mark.parametrize("heading", ["K", "npar", "Num. Par", "No. of parameters", "# params", "Parameters (k)"])
def test_k_heading_variants_are_recognised(heading):
    assert_scores(read_single_comparison([["Model", heading, "logLik"], ["a", 2, -50.1], ["b", 3, -49.55]]), SCORES)


@pytest.mark.parametrize(
    ("heading", "criterion"),
    [
        ("aic", "AIC"),
        ("Akaike's Information Criterion (AIC)", "AIC"),
        ("AIC (smaller is better)", "AIC"),
        ("AIC_c", "AICc"),
        ("Finite Sample Corrected AIC (AICC)", "AICc"),
        ("AIC (corrected)", "AICc"),
        ("SBC", "BIC"),
        ("QAICcᵃ", "QAICc"),
    ],
)
def test_score_heading_selects_criterion(heading, criterion):
    assert read_single_comparison([["Model", heading], *SCORES.items()]).criterion == criterion


@pytest.mark.parametrize("heading", ["Deviance", "Likelihood", "CAIC", "AIC/n", "Score", "2LL", "Delta"])
def test_ambiguous_heading_requires_explicit_role(heading):
    rows = [["Model", "k", heading], ["a", 2, 100.2], ["b", 3, 99.1]]
    assert read_error_message(rows).startswith("cell C1: ")
    assert_scores(read_single_comparison(rows, columns={"minus2loglik": heading}), SCORES)


def test_positive_ll_requires_score_column_to_resolve_sign():
    assert "columns={'negloglik': 'LL'}" in read_error_message([["Model", "k", "LL"], ["a", 2, 50.1], ["b", 3, 49.55]])
    assert (
        read_single_comparison(
            [["Model", "k", "LL", "AIC"], ["a", 2, 50.1, 104.2], ["b", 3, 49.55, 105.1]]
        ).leader.loglik
        == -50.1
    )
    assert (
        read_single_comparison(
            [["Model", "k", "LL", "AIC"], ["a", 2, 50.1, -96.2], ["b", 3, 49.55, -93.1]]
        ).leader.loglik
        == 50.1
    )


def test_full_loglik_column_takes_precedence():
    rows = [["Model", "k", "Log Likelihood", "Full Log Likelihood"], ["a", 2, 7, -50.1], ["b", 3, 30, -49.55]]
    assert_scores(read_single_comparison(rows), SCORES)


def test_duplicate_score_columns_require_explicit_selection():
    rows = [["Model", "AIC", "AIC"], ["a", 1, 104.2], ["b", 9, 105.1]]
    assert "columns={'aic': 'C:C'}" in read_error_message(rows)
    assert_scores(read_single_comparison(rows, columns={"aic": "C:C"}), SCORES)


def test_column_option_rejects_unknown_heading():
    assert '"Peirl"' in read_error_message([["Model", "AIC"], *SCORES.items()], columns={"group": "Peirl"})


def test_df_column_requires_confirmation_as_k():
    rows = [["Model", "df", "logLik"], ["a", 2, -50.1], ["b", 3, -49.55]]
    assert "columns={'k': 'df'}" in read_error_message(rows)
    assert_scores(read_single_comparison(rows, columns={"k": "df"}), SCORES)
    assert (
        read_single_comparison(
            [[*row, score] for row, score in zip(rows, ["AIC", *SCORES.values()], strict=True)]
        ).leader.k
        == 2
    )


def test_residual_df_column_is_ignored():
    comparison = read_single_comparison(
        [["Model", "df", "logLik", "AIC"], ["a", 498, -50.1, 104.2], ["b", 497, -49.55, 105.1]]
    )
    assert comparison.leader.k is None


def test_offset_k_supports_aic_but_not_aicc():
    rows = [["", "nobs", "df_model", "llf", "aic"], ["a", 30, 1, -50.1, 104.2], ["b", 30, 2, -49.55, 105.1]]
    assert_scores(read_single_comparison(rows), SCORES)
    assert "does not settle" in get_specific_caveats(read_single_comparison(rows))["small-sample"]
    assert "full number of parameters" in read_error_message(rows, criterion="AICc")


MULTI_CRITERION_ROWS = [["Model", "BIC", "AICc", "AIC"], ["a", 108.2, 104.6, 104.2], ["b", 111.1, 106.0, 105.1]]


@pytest.mark.parametrize(
    ("extra_column", "criterion"),
    [([None] * 3, "AIC"), (["delta", 0, 1.4], "AICc"), (["weight", 0.81, 0.19], "BIC")],
)
def test_default_criterion_matches_deltas_or_weights(extra_column, criterion):
    assert (
        read_single_comparison(
            [[*row, cell] for row, cell in zip(MULTI_CRITERION_ROWS, extra_column, strict=True)]
        ).criterion
        == criterion
    )


def test_requested_criterion_is_computed_from_scores_and_k():
    rows = [["Model", "k", "AIC"], ["a", 2, 104.2], ["b", 3, 105.1]]
    assert_scores(
        read_single_comparison(rows, criterion="BIC", n=30),
        {"a": 100.2 + 2 * math.log(30), "b": 99.1 + 3 * math.log(30)},
    )
    assert_scores(read_single_comparison(rows, c_hat=2), {"a": 50.1 + 6, "b": 49.55 + 8})
    assert "(n=...)" in read_error_message(rows, criterion="AICc")
    assert "(c_hat=...)" in read_error_message(rows, criterion="QAIC")


@pytest.mark.parametrize("c_hat_count", [0, 1])
def test_c_hat_is_applied_once(c_hat_count):
    rows = [
        ["Model", "K", "QAIC", "Quasi.LL"],
        ["a", 2 + c_hat_count, 106.2, -50.1],
        ["b", 3 + c_hat_count, 107.1, -49.55],
    ]
    assert_scores(
        read_single_comparison(rows, criterion="QAICc", n=20, c_hat=2), {"a": 106.2 + 24 / 16, "b": 107.1 + 40 / 15}
    )


def test_mislabelled_aic_column_is_identified_as_aicc():
    rows = [
        ["Model", "k", "logLik", "AIC"],
        ["a", 2, -50.123, 104.952],
        ["b", 3, -49.551, 106.602],
        ["c", 5, -49.001, 112.288],
    ]
    assert read_single_comparison(rows).criterion == "AICc"  # with n = 20
