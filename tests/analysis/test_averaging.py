import json
import math

import numpy as np
import pytest
from helpers import compute_reference_weights, read_single_comparison

import akaike
from akaike.report.renderers.json_records import build_comparison_record
from akaike.worksheet import ErrorValue, call_function

# By hand: a gap of 2 ln 3 gives weights of 3/4 and 1/4.
SCORES = [100, 100 + 2 * math.log(3)]
COLUMN = [[score] for score in SCORES]
# Estimates 2 and 6 average to 3, and with standard errors 1 and 2 the variance is 3/4 (1 + 1) + 1/4 (4 + 9).
SE = math.sqrt(4.75)


def test_unconditional_se_includes_between_model_variance():
    average = akaike.model_average(SCORES, [2, 6], [1, 2])
    assert (average.estimate, average.se, average.method) == (pytest.approx(3), pytest.approx(SE), "full")
    assert (average.lower, average.upper) == pytest.approx((3 - 1.959964 * SE, 3 + 1.959964 * SE))


@pytest.mark.parametrize(
    ("method", "estimate", "se"), [("full", 1, math.sqrt(0.75 * 1 + 0.25 * (4 + 9))), ("conditional", 4, 2)]
)
def test_absent_term_is_zero_or_skipped(method, estimate, se):
    average = akaike.model_average(SCORES, [[None], [4]], [[None], [2]], method=method)
    assert (average.estimate[0], average.se[0]) == pytest.approx((estimate, se))


def test_conditional_average_handles_weight_underflow():
    scores = [0, *(5000 + score for score in SCORES)]
    assert akaike.model_average(scores, [np.nan, 2, 6], method="conditional").estimate == pytest.approx(3)


def test_missing_se_propagates_nan():
    assert math.isnan(akaike.model_average(SCORES, [2, 6]).se)
    assert math.isnan(akaike.model_average(SCORES, [2, 6], [1, np.nan]).se)


@pytest.mark.parametrize("seed", range(5))
def test_importance_equals_summed_weight(seed):
    rng = np.random.default_rng(seed)
    scores, included = rng.uniform(0, 9, 8), rng.random((8, 3)) < 0.5
    expected = [
        sum(w for w, row in zip(compute_reference_weights(scores), included, strict=True) if row[index])
        for index in range(3)
    ]
    assert akaike.term_importance(scores, included) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([1, 2, 3],), "2 scores"),
        (([1, 2], [1, -1]), "standard error is -1"),
        (([1, 2], None, "mean"), "full or conditional"),
        ((["a", 2],), "not an array of numbers"),
        (([1, np.inf],), "infinite"),
    ],
)
def test_invalid_argument_is_named_in_error(arguments, message):
    with pytest.raises(akaike.AkaikeError, match=message):
        akaike.model_average(SCORES, *arguments)


class TestInCells:
    def test_headings_name_terms_and_method(self):
        scores = [["AIC"], *COLUMN, [None]]
        result = call_function(
            "MODEL_AVERAGE", [scores, [["X1", "X2"], [2, "NA"], [6, 4], [None, None]], None, "Conditional"]
        )
        assert result == [["Term", "Conditional average"], ["X1", pytest.approx(3)], ["X2", pytest.approx(4)]]

    def test_scores_may_be_a_row(self):
        assert call_function("MODEL_AVERAGE", [[SCORES], [[2, 6]], [[1, 2]]])[1][1:3] == pytest.approx([3, SE])

    @pytest.mark.parametrize("estimates", [[[2], ["6o"]], [[2], ["#N/A"]], [[2], [6], [7]]])
    def test_unparsable_estimate_returns_error(self, estimates):
        assert isinstance(call_function("MODEL_AVERAGE", [COLUMN, estimates]), ErrorValue)

    def test_formula_terms_ignore_case_and_order(self):
        result = call_function("TERM_IMPORTANCE", [COLUMN, [["y ~ a + b + a:b"], ["A+poly(c, 2) + b : a"]]])
        assert {term: weight for term, weight, _ in result[1:]} == pytest.approx(
            {"a": 1, "b": 0.75, "a:b": 1, "poly(c, 2)": 0.25}
        )

    def test_indicator_columns_define_terms(self):
        result = call_function("TERM_IMPORTANCE", [COLUMN, [["+", "NA", True, 0], [None, -0.4, False, 1]]])
        assert [row[1] for row in result[1:]] == pytest.approx([0.75, 0.25, 0.75, 0.25])

    @pytest.mark.parametrize("terms", [[["Global"], ["a"]], [["maybe", 1], [1, 1]], [["a"], ["#REF!"]]])
    def test_ambiguous_terms_are_rejected(self, terms):
        assert isinstance(call_function("TERM_IMPORTANCE", [COLUMN, terms]), ErrorValue)


def read_averages(headings, *rows):
    table = [["Model", "AIC", *headings], *([f"m{index}", SCORES[index], *row] for index, row in enumerate(rows))]
    comparison = read_single_comparison(table[:1] + table[:0:-1])
    record = json.loads(json.dumps(build_comparison_record(comparison), allow_nan=False))
    return {
        (entry["name"], entry["method"]): (entry["estimate"], entry["se"]) for entry in record.get("averages", [])
    }, record


@pytest.mark.parametrize(
    "headings",
    [("Estimate", "SE"), ("Density", "Std. Error"), ("slope", "SE(slope)"), ("beta_x", "se_x"), ("x est", "x s.e.")],
)
def test_table_with_se_columns_is_averaged(headings):
    assert read_averages(headings, (2, 1), (6, 2))[0] == {(headings[0], "full"): pytest.approx((3, SE))}


def test_se_columns_pair_by_name():
    actual, record = read_averages(("a", "b", "SE b", "SE a"), (2, "NA", "NA", 1), (6, 4, 2, 2))
    assert actual["a", "full"] == pytest.approx((3, SE))
    assert actual["b", "conditional"] == pytest.approx((4, 2))
    assert record["importance"] == pytest.approx({"b": 0.25})


def test_only_predictions_are_averaged_across_links():
    actual, record = read_averages(("Link", "Estimate", "SE"), ("logit", 2, 1), ("probit", 6, 2))
    assert not actual
    assert "Average a prediction instead" in record["notes"][0]
    assert read_averages(("Link", "Prediction", "SE"), ("logit", 2, 1), ("probit", 6, 2))[0]


def test_invalid_estimate_skips_averaging_but_keeps_ranking():
    actual, record = read_averages(("Estimate", "SE"), (2, 1), ("6o", 2))
    assert not actual
    assert "C2" in record["notes"][0]
    assert len(record["models"]) == 2


def test_reports_include_average(akaike_command, tmp_path):
    (tmp_path / "t.csv").write_text(f"Model,AIC,Estimate,SE\na,{SCORES[0]},2,1\nb,{SCORES[1]},6,2\n")
    assert "2.179" in akaike_command("compare", "t.csv", "-o", "out", "--format", "html,md").stdout
    assert all("2.179" in path.read_text(encoding="utf-8") for path in (tmp_path / "out").glob("t.report.*"))
