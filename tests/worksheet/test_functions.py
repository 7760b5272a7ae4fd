import math
from datetime import datetime
from typing import Annotated

import pytest
from helpers import compute_reference_weights

from akaike import udfs
from akaike.worksheet import FUNCTIONS, ErrorValue, call_function
from akaike.worksheet.ranges import NumericRange
from akaike.worksheet.registry import worksheet_function

HIGH, LOW = (pytest.approx(weight, rel=1e-14) for weight in compute_reference_weights([80, 82]))
TABLE = [["Model", "logLik", "k"], ["a", -50.1, 1], ["b", -49.6, 2], ["c", -50.7, 1]]


@pytest.mark.parametrize(
    ("scores", "weights"),
    [
        (80, 1),
        ([[80, 82]], [[HIGH, LOW]]),
        ([[82], [80]], [[LOW], [HIGH]]),
        ([[80, None], [None, 82]], [[HIGH, ""], ["", LOW]]),
        ([[None], [80], [""], [" "], [82]], [[""], [HIGH], [""], [""], [LOW]]),
        ([["AIC"], [80], [82], *[[None]] * 5000], [[""], [HIGH], [LOW]]),
        ([["Fit statistic", 80, 82, None]], [["", HIGH, LOW]]),
        ([["80"], ["82,0"]], [[HIGH], [LOW]]),
        ([[0], [2]], [[HIGH], [LOW]]),
        ([[None], [None]], ""),
    ],
)
def test_weights_preserve_shape_and_blanks(scores, weights):
    assert udfs.AKAIKE_WEIGHTS(scores) == weights


@pytest.mark.parametrize("cell", ["#DIV/0!", "#N/A", True, "12O.5", "NA", "failed", datetime(2020, 1, 2), math.nan])
@pytest.mark.parametrize("index", [0, 1, 2])
def test_non_numeric_cell_returns_value_error(cell, index):
    scores = [[80], [82]]
    scores.insert(index, [cell])
    result = udfs.AKAIKE_WEIGHTS(scores)
    assert isinstance(result, ErrorValue)
    assert result == "#VALUE!"
    assert f"row {index + 1}" in result.reason


def test_heading_is_allowed_only_in_first_row():
    assert udfs.AKAIKE_WEIGHTS([["Title"], ["AIC"], [80]]) == "#VALUE!"
    assert udfs.AKAIKE_WEIGHTS([[80], ["AIC"], [82]]) == "#VALUE!"
    assert udfs.AKAIKE_WEIGHTS([["a", 80], ["b", 82]]) == "#VALUE!"
    assert udfs.AIC("logLik", 2) == "#VALUE!"


@pytest.mark.parametrize(
    ("name", "headings", "others"),
    [
        ("AKAIKE_WEIGHTS", ["logLik"], []),
        ("AIC_STEPS", ["k"], []),
        ("AIC_DELTAS", ["AIC", "BIC"], []),
        ("AIC", ["-2LL"], [2]),
        ("BIC", ["AIC"], [2, 30]),
    ],
)
def test_heading_of_wrong_role_is_rejected(name, headings, others):
    result = call_function(name, [[headings, [50] * len(headings), [52] * len(headings)], *others])
    assert result == "#VALUE!"
    assert headings[0] in result.reason


@pytest.mark.parametrize("headings", [["Delta AICc", "Delta AICc"], ["K", "Global"], ["Score", "Score"]])
def test_model_names_are_accepted_as_headings(headings):
    assert call_function("AKAIKE_WEIGHTS", [[headings, [3, 3]]]) == [["", ""], [0.5, 0.5]]


def test_scores_broadcast_over_cells_and_ranges():
    assert udfs.AIC(-50, 2) == 104
    assert udfs.AIC([[-50], [-49]], 2) == [[104], [102]]
    assert udfs.AICC([[-50, -49]], [[3, 3]], 20) == [[107.5, 105.5]]
    assert udfs.BIC(-50, 3, 20) == pytest.approx(100 + 3 * math.log(20))
    assert udfs.QAIC([[-50], [-48]], 3, [[2], [2]]) == [[58], [56]]
    assert udfs.QAICC(-50, 3, 15, 2) == 62
    assert udfs.EVIDENCE_RATIO(80, [[80], [82]]) == [[1], [pytest.approx(math.e)]]
    assert udfs.AIC_DELTAS([[82], [80]]) == [[2], [0]]
    assert udfs.RELATIVE_LIKELIHOODS([[82, 80]]) == [[pytest.approx(1 / math.e), 1]]


def test_blank_is_not_read_as_zero():
    assert udfs.AIC(None, 2) == udfs.AIC(-50, "") == ""
    assert udfs.AIC([["logLik"], [-50], [None], [-49], [None]], [["k"], [2], [2], [3], [None]]) == [
        [""],
        [104],
        [""],
        [104],
    ]
    assert udfs.AIC([[-50], [-49]], [[2], [None]]) == [[104], [""]]
    assert udfs.BIC(-50, 2, None) == "#VALUE!"


@pytest.mark.parametrize(
    ("name", "arguments", "error"),
    [
        ("AIC", (-50, -1), "#NUM!"),
        ("AICC", (-50, 4, 5), "#NUM!"),
        ("QAIC", (-50, 2, 0.5), "#NUM!"),
        ("EVIDENCE_RATIO", (0, 5000), "#NUM!"),
        ("AIC", ([[-50], [-49]], [[1], [2], [3]]), "#VALUE!"),
        ("AIC_STEPS", ([[None]],), "#VALUE!"),
        ("AIC_TABLE", (TABLE, "AICC"), "#VALUE!"),
        ("AIC_TABLE", (TABLE, "DIC"), "#VALUE!"),
        ("AIC_TABLE", (TABLE, "AICc", 3), "#NUM!"),
    ],
)
def test_invalid_arguments_return_error_values(name, arguments, error):
    result = getattr(udfs, name)(*arguments)
    assert (result, type(result)) == (error, ErrorValue)


def test_aic_table_ranks_models_and_lists_failed_fits():
    headings, *rows, excluded = udfs.AIC_TABLE([*TABLE, ["d", "NA", 3]])
    columns = dict(zip(headings, zip(*rows, strict=True), strict=True))
    assert columns["Model"] == ("a", "b", "c")
    assert columns["Weight"] == pytest.approx([0.4640, 0.2814, 0.2546], abs=5e-5)
    assert excluded[:2] == ["Excluded", "d"]
    assert len(excluded) == len(headings)


def test_aic_table_accepts_criterion_n_and_c_hat():
    headings, best, *_ = udfs.AIC_TABLE(TABLE, "qaicc", 23, 2)
    assert best[headings.index("QAICc")] == pytest.approx(50.1 + 4 + 12 / 20)


def test_aic_caveats_returns_caveats_or_rejection_reason():
    assert {"close-call", "candidate-set"} <= {code for code, _ in udfs.AIC_CAVEATS(TABLE)}
    ((code, text),) = udfs.AIC_CAVEATS([*TABLE, ["d", "#REF!", 3]])
    assert code == "refused"
    assert 'cell B5: the log-likelihood of "d" is the error #REF!' in text


def test_aic_steps_match_hand_calculation():
    _, *rows = udfs.AIC_STEPS([["AIC"], [122], [120], [124]])
    assert [row[0][:2] for row in rows if row[0]] == ["1.", "2.", "3.", "4.", "5.", "6."]
    by_hand = [120, 2, 0, 4, 0.3679, 1, 0.1353, 1.5032, 0.2447, 0.6652, 0.0900]
    assert [row[3] for row in rows[:11]] == pytest.approx(by_hand, abs=5e-5)
    assert rows[1][2] == "Δ = 122 − 120"
    assert [row[3] for row in rows[11:]] == ["OK"] * 3


def compute_softmax(exponents):
    return [math.exp(value) / sum(map(math.exp, exponents)) for value in exponents]


@pytest.mark.parametrize("decimals", [2, 3, 4, 15])
@pytest.mark.parametrize(
    ("weights", "expected_text"),
    [
        (compute_softmax([0, -0.5, -0.6]), "Correct"),
        (compute_softmax([0, -1, -1.2]), "the half is missing"),
        (compute_softmax([0, 0.5, 0.6]), "the sign is reversed"),
        (compute_softmax([-50.1, -49.6, -50.7]), "no penalty"),
        (compute_softmax([-50.6, -50.6, -51.2]), "k where 2k belongs"),
        ([*compute_softmax([0, -0.5]), None], '"c" is left out of the denominator'),
        ([value / (1 + math.exp(-0.6)) for value in (1, math.exp(-0.5), math.exp(-0.6))], '"b" is left out'),
        ([1, math.exp(-0.5), math.exp(-0.6)], "not yet normalised"),
        ([0.21, 0.13, 0.66], "none of the usual mistakes"),
    ],
)
def test_aic_check_identifies_mistake_at_any_precision(weights, expected_text, decimals):
    assert expected_text in udfs.AIC_CHECK(TABLE, [[weight and round(weight, decimals)] for weight in weights])


def test_aic_check_accepts_bare_scores_and_percentages():
    assert "the half is missing" in udfs.AIC_CHECK([[80], [82]], [[0.8808], [0.1192]])
    assert udfs.AIC_CHECK([["AIC"], [80], [82]], [["Weight"], [73.1], [26.9]]).startswith("Correct")
    assert udfs.AIC_CHECK([120, 122, 124], [0.6653, 0.2447, 0.09]).startswith("Correct")
    assert udfs.AIC_CHECK([120, 122, 124], [0.67, 0.25, 0.08]).startswith("Correct")
    assert udfs.AIC_CHECK([120, 122, 124], [0.6652, 0.2447, None]).startswith("Incomplete")
    assert udfs.AIC_CHECK([120, 122, 124], [0.6, 0.4]) == "#VALUE!"


@pytest.mark.parametrize(("name", "text"), [("AIC", "Help."), ("AIC2", "Help."), ("LONG_HELP", "x" * 256)])
def test_registry_rejects_invalid_declaration(name, text):
    def compute_body(scores: Annotated[NumericRange, text]):
        """Returns nothing."""

    before = dict(FUNCTIONS)
    with pytest.raises(TypeError):
        worksheet_function(name=name, category="Scores", example=f"={name}(1)")(compute_body)
    assert before == FUNCTIONS
