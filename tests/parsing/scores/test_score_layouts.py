import pytest
from helpers import (
    assert_scores,
    get_specific_caveats,
    read_comparisons,
    read_error_message,
    read_single_comparison,
    read_source,
)

SCORES = {"a": 104.2, "b": 105.1, "c": 110.8}
ROWS = [["a", 2, 104.2], ["b", 3, 105.1], ["c", 4, 110.8]]
HEADER = ["Model", "k", "AIC"]

LAYOUTS = {
    "title and notes": [["Table 3. Fits"], ["Run on Monday"], [], HEADER, *ROWS, ["Note: ranked by AIC."], [], ["Source: us"]],
    "away from A1": [[], [], *([None, None, *row] for row in (HEADER, *ROWS))],
    "blank rows": [HEADER, [], ROWS[0], [], [], ROWS[1], ROWS[2]],
    "a spacer column": [[row[0], None, *row[1:]] for row in (HEADER, *ROWS)],
    "reversed columns": [row[::-1] for row in (HEADER, *ROWS)],
    "a total": [HEADER, *ROWS, ["Total", 9, 320.1]],
    "a total with no label": [HEADER, *ROWS, [None, None, 320.1]],
    "a minimum and an average": [HEADER, *ROWS, [], ["Minimum AIC", None, 104.2], ["Average", 3, 106.7]],
    "n beneath": [["Model", "AIC"], *SCORES.items(), ["n", 1200]],
    "an isolated value below": [HEADER, *ROWS, *[[]] * 40, [None, None, 7]],
    "a note beside": [[*HEADER, None, "Checked by", "AB"], [*ROWS[0], None, "Weight", 3], *ROWS[1:]],
    "raw data beside": [[*HEADER, None, "Peril", "Claim"], *([*(ROWS[index] if index < 3 else [None] * 3), None, f"p{index % 2}", index] for index in range(9))],
    "a row of units": [HEADER, [None, "(count)", "(units)"], *ROWS],
    "dashes for units": [HEADER, [None, "-", "-"], *ROWS],
    "a banner over the headings": [[None, "Fit statistics", None], HEADER, *ROWS],
    "merged headings": [["Model", "AIC", None], [None, "value", "weight"], ["a", 104.2, 0.6], ["b", 105.1, 0.38], ["c", 110.8, 0.02]],
    "a heading on two lines": [[None, "Num.", "Log"], ["Model", "Par", "likelihood"], ["a", 2, -50.1], ["b", 3, -49.55], ["c", 4, -51.4]],
    "a header one cell short": [["df", "AIC"], *ROWS],
    "models in columns": [["Statistic", "a", "b", "c"], ["KS", 0.1, 0.2, 0.3], ["Log-likelihood", -50.1, -49.55, -51.4], ["Parameters", 2, 3, 4]],
    "an unknown name heading": [["Verteilung", "k", "AIC"], *ROWS],
    "a rank before the names": [["Rank", *HEADER], *([index, *row] for index, row in enumerate(ROWS, 1))],
    "names beside a model class": [["Model", "Name", "AIC"], *(["glm", name, score] for name, score in SCORES.items())],
    "estimates under Parameters": [["Model", "Parameters", "AIC"], *([name, "mu=2, sigma=1", score] for name, score in SCORES.items())],
    "terms called Sex and Year": [["Model", "Sex", "Year", "AIC"], ["a", "+", 0.3, 104.2], ["b", None, 0.2, 105.1], ["c", "+", None, 110.8]],
    "estimates in a table below": [HEADER, *ROWS, [], ["Term", "Estimate", "SE"], ["age", 0.3, 0.1]],
}  # fmt: skip


@pytest.mark.parametrize("rows", LAYOUTS.values(), ids=LAYOUTS)
def test_layout_variants_yield_identical_scores(rows):
    comparison = read_single_comparison(rows)
    assert_scores(comparison, SCORES)
    assert not comparison.excluded


FIRE, THEFT = [["a", 104.2], ["b", 105.1]], [["a", 904.2], ["b", 901.1]]
MULTI_DATASET_LAYOUTS = {
    "stacked": [["Fire"], ["Model", "AIC"], *FIRE, [], ["Theft"], ["Model", "AIC"], *THEFT],
    "stacked with no gap": [["Fire"], ["Model", "AIC"], *FIRE, ["Theft"], ["Model", "AIC"], *THEFT],
    "side by side": [["Fire", None, None, "Theft"], ["Model", "AIC", None, "Model", "AIC"], *([*fire_row, None, *theft_row] for fire_row, theft_row in zip(FIRE, THEFT, strict=True))],
    "sharing their names": [[None, "Fire", "Theft"], ["Model", "AIC", "AIC"], *([*fire_row, theft_row[1]] for fire_row, theft_row in zip(FIRE, THEFT, strict=True))],
    "named in brackets": [["Model", "AIC (Fire)", "AIC (Theft)"], *([*fire_row, theft_row[1]] for fire_row, theft_row in zip(FIRE, THEFT, strict=True))],
    "a grouping column": [["Peril", "Model", "AIC"], ["Fire", *FIRE[0]], ["Theft", *THEFT[0]], ["FIRE", *FIRE[1]], ["Ｔｈｅｆｔ", *THEFT[1]]],
    "a merged grouping column": [["Peril", "Model", "AIC"], ["Fire", *FIRE[0]], [None, *FIRE[1]], ["Theft", *THEFT[0]], [None, *THEFT[1]]],
    "an unknown grouping column": [["Model", "Schadenart", "AIC"], *([name, peril, score] for peril, rows in (("Fire", FIRE), ("Theft", THEFT)) for name, score in rows)],
    "subtotals": [["Peril", "Model", "AIC"], *(["Fire", *row] for row in FIRE), ["Fire Total", None, 209.3], *(["Theft", *row] for row in THEFT), ["Theft Total", None, 1805.3], ["Grand Total", None, 2014.6]],
    "section rows": [["Model", "AIC"], ["Fire"], *FIRE, ["Theft"], *THEFT],
    "models in columns": [["Fire", "a", "b"], ["AIC", 104.2, 105.1], [], ["Theft", "a", "b"], ["AIC", 904.2, 901.1]],
}  # fmt: skip


@pytest.mark.parametrize("rows", MULTI_DATASET_LAYOUTS.values(), ids=MULTI_DATASET_LAYOUTS)
def test_multiple_datasets_yield_separate_comparisons(rows):
    fire, theft = read_comparisons(rows)
    assert_scores(fire, dict(FIRE))
    assert_scores(theft, dict(THEFT))
    assert (fire.title, theft.title) == ("Fire", "Theft")
    assert not fire.excluded + theft.excluded


def test_repeated_names_without_group_column_are_rejected():
    assert "columns={'group': 'HEADING'}" in read_error_message([["Model", "AIC"], *FIRE, *THEFT])


def test_family_column_is_appended_to_model_name():
    rows = [
        ["Model", "Errors", "AIC"],
        ["a", "Poisson", 104],
        ["b", "Poisson", 105],
        ["a", "NB", 100],
        ["b", "NB", 101],
    ]
    assert_scores(read_single_comparison(rows), {"a (Poisson)": 104, "b (Poisson)": 105, "a (NB)": 100, "b (NB)": 101})


@pytest.mark.parametrize("name", ["mean", "Total", "null", "AIC", "n", "Best", "total length", "NA", "2019"])
@pytest.mark.parametrize("position", [0, 1, 2])
def test_keyword_is_accepted_as_model_name(name, position):
    rows = [["a", 104.2], ["b", 105.1]]
    rows.insert(position, [name, 110.8])
    assert_scores(read_single_comparison([["Model", "AIC"], *rows]), dict(rows))


@pytest.mark.parametrize("last_rows", [[["Total", 999]], [[], ["Threshold", 2]]])
def test_outlying_last_row_is_rejected(last_rows):
    assert "is far outside the range of the models above it" in read_error_message(
        [["Model", "AIC"], *SCORES.items(), *last_rows]
    )


@pytest.mark.parametrize("marker", ["NA", ".", "n/a", "—", "NaN", "Inf", "did not converge", None])
@pytest.mark.parametrize("position", [0, 1, 3])
def test_failed_fit_is_excluded(marker, position):
    rows = [[name, score] for name, score in SCORES.items()]
    rows.insert(position, ["burr", marker])
    comparison = read_single_comparison([["Model", "AIC"], *rows])
    assert_scores(comparison, SCORES)
    assert [model.name for model in comparison.excluded] == ["burr"]


@pytest.mark.parametrize("names", [["Poisson", "NB"], ["M1: age", "M2: age and zone"], ["Age", "Source"]])
def test_trailing_name_without_score_is_excluded(names):
    assert [
        model.name for model in read_single_comparison([["Model", "AIC"], [names[0], 104], [names[1]]]).excluded
    ] == names[1:]


def test_model_named_mean_can_start_group():
    rows = [["Peril", "Model", "AIC"], *(["Fire", *row] for row in FIRE), ["Theft", "mean", 904], ["Theft", "a", 901]]
    assert_scores(read_comparisons(rows)[1], {"mean": 904, "a": 901})


def test_unconverged_fit_is_excluded():
    comparison = read_single_comparison(
        [["Model", "Converged", "AIC"], ["a", "Yes", 104], ["b", "No", 3], ["c", True, 105]]
    )
    assert [(model.name, model.reason) for model in comparison.excluded] == [("b", "the fit did not converge")]


def test_skipped_rows_and_column_roles_are_reported():
    comparison = read_single_comparison([HEADER, *ROWS, ["Total", 9, 320.1], [], ["Checked by AB"]])
    assert comparison.notes == (
        "Not read as a model: row 5 (a total or other summary).",
        "Not read as a model: row 7 (a note).",
    )
    assert [(usage.cell, usage.read_as) for usage in comparison.columns] == [
        ("A1", "model name"),
        ("B1", "k"),
        ("C1", "AIC"),
    ]
    assert comparison.source == "A1:C4"


def test_n_and_c_hat_are_parsed_from_title():
    comparison = read_single_comparison(
        [["Survival (n = 1,204)"], ["c-hat", 1.37], ["Model", "QAICc"], *SCORES.items()]
    )
    assert (comparison.n, comparison.c_hat) == (1204, 1.37)


def test_invalid_table_does_not_affect_next_table():
    result = read_source([["Model", "AIC"], ["a", "1O4"], ["b", 105], [], ["Model", "AIC"], *THEFT])
    assert_scores(result.comparisons[0], dict(THEFT))
    assert "cell B2" in str(result.errors[0])


@pytest.mark.parametrize(
    "rows",
    [
        [["Term", "Meaning"], ["AIC", "Akaike's criterion"], ["BIC", "The Bayesian one"]],
        [["Payee", "BIC"], ["Acme", "DEUTDEFF"], ["Zenith", "NWBKGB2L"]],
        [["Student", "Score"], ["Ann", 71], ["Bo", 64]],
        [HEADER],
    ],
)
def test_unrelated_table_with_score_keywords_is_ignored(rows):
    assert "no table of models" in read_error_message(rows).lower()


@pytest.mark.parametrize(
    ("weights", "is_partial"),
    [([0.34, 0.22, 0.01], True), (["34%", "22%", "1%"], True), ([0.6, 0.38, 0.02], False), ([0.2, 0.1, 0.3], False)],
)
def test_weight_total_below_one_adds_partial_table_caveat(weights, is_partial):
    comparison = read_single_comparison(
        [["Model", "AIC", "Weight"], *([*model, weight] for model, weight in zip(SCORES.items(), weights, strict=True))]
    )
    assert_scores(comparison, SCORES)
    assert ("partial-table" in get_specific_caveats(comparison)) == is_partial


def test_nonzero_minimum_delta_adds_partial_table_caveat():
    assert (
        "is 1.2, not 0"
        in get_specific_caveats(
            read_single_comparison([["Model", "AIC", "ΔAIC"], ["a", 104.2, 1.2], ["b", 105.1, 2.1]])
        )["partial-table"]
    )
