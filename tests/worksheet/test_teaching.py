"""AIC_STEPS and AIC_CHECK on log-likelihoods and k. The expected values are worked by hand."""

import pytest
from hosts.cases import build_column

from akaike.worksheet import call_function

BLOCK = [[-50.1, 1], [-49.6, 2], [-50.7, 1]]
NAMED_BLOCK = [[name, *row] for name, row in zip("abc", BLOCK, strict=True)]
TABLE = [["Model", "logLik", "k"], *NAMED_BLOCK]
LAYOUTS = {
    "block": BLOCK,
    "k first": [row[::-1] for row in BLOCK],
    "transposed block": list(zip(*BLOCK, strict=True)),
    "headed block": [["logLik", "k"], *BLOCK],
    "named block": NAMED_BLOCK,
    "table": TABLE,
    "transposed table": list(zip(*TABLE, strict=True)),
}


@pytest.mark.parametrize("cells", LAYOUTS.values(), ids=LAYOUTS)
def test_first_step_computes_each_aic(cells):
    _, *rows = call_function("AIC_STEPS", [cells])
    assert (rows[0][0], rows[0][2]) == ("1. AIC of each model", "−2 × (-50.1) + 2 × 1")
    assert [row[3] for row in rows[:3]] == pytest.approx([102.2, 103.2, 103.4])
    assert [row[3] for row in rows[-6:-3]] == pytest.approx([0.4640, 0.2814, 0.2546], abs=5e-5)


@pytest.mark.parametrize("cells", [TABLE, NAMED_BLOCK, [["a", 80], ["b", 82], ["c", 81]]])
def test_steps_use_model_names(cells):
    assert [row[1] for row in call_function("AIC_STEPS", [cells])[-6:-3]] == ["a", "b", "c"]


def test_steps_ignore_an_unrelated_column():
    assert call_function("AIC_STEPS", [[["AIC", "Seconds"], [80, 75.5], [82, 91.5]]])[1][2:] == [
        "the lowest of 2 scores",
        80,
    ]


def test_steps_list_a_failed_fit():
    assert call_function("AIC_STEPS", [[*TABLE, ["d", "NA", 3]]])[-1][:2] == ["Excluded", "d"]


@pytest.mark.parametrize("cells", [[[120, 122], [124, 126]], [[0, 2], [4.5, 6]], [[120.5, 122], [124.1, 126]]])
def test_block_of_scores_is_one_candidate_set(cells):
    assert call_function("AIC_STEPS", [cells])[1] == [
        "1. Minimum score",
        "Model 1",
        "the lowest of 4 scores",
        cells[0][0],
    ]


@pytest.mark.parametrize("cells", [[[50.1, 1], [49.6, 2]], [[-50.1, 1, 30], [-49.6, 2, 30]], [[3.2, 2], [4.1, 3]]])
def test_ambiguous_block_needs_headings(cells):
    assert "no headings" in call_function("AIC_STEPS", [cells]).reason


@pytest.mark.parametrize("table", [TABLE, BLOCK])
@pytest.mark.parametrize(
    ("answers", "verdict"),
    [
        ([102.2, 103.2, 103.4], "Correct: these are the AIC values"),
        (["AIC", 102, 103, 103], "Correct: these are the AIC values"),
        ([102.2, None, 103.4], "Incomplete"),
        ([100.2, 99.2, 101.4], "no penalty"),
        ([101.2, 101.2, 102.4], "k where 2k belongs"),
        ([-98.2, -95.2, -99.4], "+2ℓ"),
        ([52.1, 53.6, 52.7], "not doubled"),
        ([98.2, 95.2, 99.4], "subtracted"),
        ([102.2, 130.2, 103.4], "should be 103.2, not 130.2"),
        ([46.4, 28.1, 25.5], "Correct: these are the Akaike weights"),
        ([0.464, 0.281, 0.255], "Correct: these are the Akaike weights"),
    ],
)
def test_check_marks_aic_values_and_weights(table, answers, verdict):
    assert verdict in call_function("AIC_CHECK", [table, build_column(*answers)])


def test_check_uses_the_criterion_in_the_heading():
    table = [[*row, "n" if row is TABLE[0] else 12] for row in TABLE]
    # AICc adds 2k(k + 1) / (n - k - 1): 4/10 for k = 1, and 12/9 for k = 2.
    assert "Correct: these are the AICc values" in call_function(
        "AIC_CHECK", [table, build_column("AICc", 102.6, 104.53, 103.8)]
    )
