"""Tables of least-squares fits."""

import math

import pytest
from helpers import assert_scores, read_error_message, read_single_comparison
from scipy import stats

from akaike.worksheet import ErrorValue, call_function

N, RSS, COUNTS, NAMES = 11, (1.018538, 0.0147292, 0.01178201), (2, 3, 4), "abc"


def compute_score(rss, k, is_corrected=True, has_constant=True):
    """From the normal density of N residuals of equal size."""
    sigma = math.sqrt(rss / N)
    deviance = -2 * N * stats.norm.logpdf(sigma, scale=sigma) if has_constant else N * math.log(rss / N)
    return deviance + 2 * k + is_corrected * 2 * k * (k + 1) / (N - k - 1)


AICC = [compute_score(rss, count + 1) for rss, count in zip(RSS, COUNTS, strict=True)]


def build_table(heading, offset=0, names=NAMES, rss_heading="RSS", **columns):
    columns = {"Model": names, rss_heading: RSS, heading: [count + offset for count in COUNTS], "n": [N] * 3} | columns
    return [list(columns), *map(list, zip(*columns.values(), strict=True))]


def build_scores(offset, **settings):
    return [round(compute_score(rss, count + offset, **settings), 10) for rss, count in zip(RSS, COUNTS, strict=True)]


@pytest.mark.parametrize(
    "rss_heading", ["RSS", "SSE", "Residual sum of squares", "Sum squared resid", "Sum of Squares"]
)
@pytest.mark.parametrize("separator", [None, ",", "\t"])
def test_parameters_column_gains_one_for_the_variance(rss_heading, separator):
    rows = build_table("Parameters", rss_heading=rss_heading)
    comparison = read_single_comparison(
        "\n".join(separator.join(map(str, row)) for row in rows) if separator else rows, criterion="AICc"
    )
    assert [model.score for model in comparison.models] == pytest.approx([AICC[1], AICC[2], AICC[0]])
    assert [model.weight for model in comparison.models] == pytest.approx([0.9197, 0.0803, 0], abs=1e-4)
    assert "plus 1" in comparison.notes[0]


@pytest.mark.parametrize(
    "rows",
    [
        build_table("k", AIC=build_scores(1, is_corrected=False)),
        build_table("k", AIC=build_scores(1, is_corrected=False, has_constant=False)),
        build_table("Parameters", AIC=build_scores(0, is_corrected=False, has_constant=False)),
        build_table("k", AICc=build_scores(1)),
        build_table("K", 1, AICc=build_scores(1, has_constant=False)),
        build_table("k", df_resid=[9, 8, 7]),
        build_table("k", 1, df_resid=[9, 8, 7]),
        build_table("Rank", df_resid=[9, 8, 7]),
        build_table("k", names=["Linear", "Quadratic", "Cubic"]),
        build_table("Parameters", 1, names=["Linear", "Quadratic", "Cubic"]),
        build_table("k", names=["Linear", "Quadratic", "Cubic"], AICc=build_scores(0)),
        [list(row) for row in zip(*build_table("Parameters"), strict=True)],
    ],
)
def test_table_determines_whether_count_includes_variance(rows):
    comparison = read_single_comparison(rows, criterion="AICc")
    assert [model.weight for model in comparison.models] == pytest.approx([0.9197, 0.0803, 0], abs=1e-4)
    assert [model.k for model in comparison.models] == [4, 5, 3]


@pytest.mark.parametrize(
    ("heading", "columns"),
    [
        ("k", {}),
        ("p", {}),
        ("k", {"AIC": build_scores(0, is_corrected=False, has_constant=False)}),
        ("Parameters", {"AICc": build_scores(0)}),
    ],
)
def test_undetermined_count_requires_explicit_role_for_aicc(heading, columns):
    rows = build_table(heading, **columns)
    assert f"columns={{'parameters': '{heading}'}}" in read_error_message(rows, criterion="AICc")
    assert_scores(
        read_single_comparison(rows, criterion="AICc", columns={"parameters": heading}),
        dict(zip(NAMES, AICC, strict=True)),
    )
    assert read_single_comparison(rows, criterion="AICc", columns={"k": heading}).leader.weight == pytest.approx(
        0.801, abs=1e-3
    )


def test_undetermined_count_suffices_for_aic():
    assert_scores(
        read_single_comparison(build_table("k")), dict(zip(NAMES, build_scores(1, is_corrected=False), strict=True))
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Model,RSS,Parameters\na,1.5,2\nb,1.2,3", "without n"),
        ("Model,RSS,Parameters,n\na,1.5,2,11\nb,0,3,11", 'cell B3: for "b", RSS is 0'),
        ("Model,RSS,Parameters,n\na,1.5,2,11\nb,1.2,3,10", "different numbers of observations"),
        ("Model,RSS,n\na,1.5,11\nb,1.2,11", "Add a column headed Parameters"),
        ("Model,SSR,Parameters,n\na,1.5,2,11\nb,1.2,3,11", "regression sum of squares"),
        ("Source,df,SS\nRegression,1,20.5\nResidual,9,1.5", "no table of models"),
    ],
)
def test_invalid_rss_table_is_rejected(text, expected):
    assert expected in read_error_message(text)


def test_rss_functions_match_normal_density():
    columns = [[[value] for value in values] for values in (RSS, COUNTS)]
    assert [row[0] for row in call_function("AICC_RSS", [*columns, N])] == pytest.approx(AICC)
    aic = compute_score(RSS[0], 3, is_corrected=False)
    assert call_function("AIC_RSS", [RSS[0], 2, N]) == pytest.approx(aic)
    assert call_function("BIC_RSS", [RSS[0], 2, N]) == pytest.approx(aic + 3 * (math.log(N) - 2))


@pytest.mark.parametrize(
    "arguments", [[0, 2, 11], [1.5, -1, 11], [1.5, 11, 2], [1.5, 2, None], [[["RMSE"], [1.5]], 2, 11]]
)
def test_rss_functions_reject_invalid_arguments(arguments):
    assert isinstance(call_function("AIC_RSS", arguments), ErrorValue)
