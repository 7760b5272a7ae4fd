"""Tables as other programs print them, including their annotations and warnings."""

import pytest
from helpers import assert_scores, get_specific_caveats, read_comparisons, read_error_message, read_single_comparison


@pytest.mark.parametrize(
    "rows",
    [
        [["Model", "AIC"], ["gamma", 1004], ["lognormal", 1006], ["burr", 0]],
        [["Model", "logLik", "k"], ["gamma", -500, 2], ["lognormal", -501, 2], ["burr", 0, 3]],
        [["Model", "logLik", "k", "AIC"], ["gamma", -500, 2, 1004], ["lognormal", -501, 2, 1006], ["burr", None, 3, 6]],
    ],
)
def test_zero_or_blank_placeholder_score_is_rejected(rows):
    assert '"burr" would lead by far' in read_error_message(rows)


def test_zero_among_deltas_is_accepted():
    assert_scores(
        read_single_comparison([["Model", "AIC"], ["a", 0], ["b", 60], ["c", 200]]), {"a": 0, "b": 60, "c": 200}
    )


def test_r_warning_of_different_sample_sizes_is_rejected():
    text = "  df      AIC\na  3 1093.187\nb  4 1033.816\nWarning message:\nIn AIC.default(a, b) :\n  models are not all fitted to the same number of observations\n"
    assert "same number of observations" in read_error_message(text)


@pytest.mark.parametrize(
    "source",
    [
        "                     df    AIC\nlm(y ~ x, data)       3 166.02\nlm(log(y) ~ x, data)  3 -32.84\n",
        [[None, "y", "y", "log(y)"], ["Observations", 120, 120, 120], ["Akaike Inf. Crit.", 407, 406, 206]],
    ],
)
def test_transformed_response_in_call_or_header_is_rejected(source):
    assert "different responses" in read_error_message(source)


def test_regression_table_with_t_statistics_is_transposed():
    text = """
                  small      large
        x      -0.601***  -0.659***
               (-11.60)   (-10.34)
        ---------------------------
        N            74         {}
        AIC       394.8      393.4
    """
    assert_scores(read_single_comparison(text.format(74)), {"small": 394.8, "large": 393.4})
    assert "different numbers of observations" in read_error_message(text.format(69))


def test_variable_lists_of_unequal_length_are_not_split():
    text = "Number in\n  Model        AIC    Variables in Model\n\n       1    64.53    RunTime\n       2    63.90    Age RunTime\n       3    59.03    Age RunTime RunPulse\n"
    assert_scores(read_single_comparison(text), {"RunTime": 64.53, "Age RunTime": 63.90, "Age RunTime RunPulse": 59.03})


def test_single_term_deletions_are_named_by_dropped_term():
    text = "Single term deletions\n\nModel:\ny ~ a + b\n       Df    RSS    AIC\n<none>    160.07 61.515\na       1 238.56 72.284\nb       1 169.29 61.307\n"
    assert_scores(read_single_comparison(text), {"<none>": 61.515, "without a": 72.284, "without b": 61.307})


def test_non_convergence_note_excludes_model():
    rows = [
        ["Model", "AIC", "Notes"],
        ["a", 300, "no convergence problems"],
        ["b", 280, "did not converge"],
        ["c", 301],
    ]
    assert_scores(read_single_comparison(rows), {"a": 300, "c": 301})


def test_tie_caused_by_rounding_adds_caveat():
    rows = [["Model", "k", "logLik", "AIC"], ["a", 4, -74.3, 157], ["b", 5, -73.6, 157]]
    assert "by 0.60" in get_specific_caveats(read_single_comparison(rows))["rounded-scores"]
    assert_scores(read_single_comparison(rows, use="loglik"), {"a": 156.6, "b": 157.2})


@pytest.mark.parametrize(
    "text",
    [
        "| Model | AIC |\n|:--|--:|\n| a | **120.0** |\n| b | 122.5 |\n",
        "\\begin{tabular}{lr}\n\\toprule\nModel & AIC \\\\\n\\midrule\na & \\textbf{120.0} \\\\\nb & $122.5$ \\\\\n\\end{tabular}\n",
        "Model\tAIC\na\t120.00b\nb\t122.50\n",
    ],
)
def test_markup_and_footnote_letters_are_stripped(text):
    assert_scores(read_single_comparison(text), {"a": 120, "b": 122.5})


def test_merged_score_header_yields_one_comparison_per_dataset():
    fire, flood = read_comparisons(
        [["Model", "k", "AIC", None], [None, None, "Fire", "Flood"], ["a", 2, 100, 300], ["b", 2, 102, 297]]
    )
    assert (fire.title, flood.title) == ("Fire", "Flood")
    assert_scores(flood, {"a": 300, "b": 297})


def test_difference_row_is_excluded():
    assert_scores(
        read_single_comparison([["Model", "AIC"], ["a", 100.2], ["b", 104.1], ["Difference", 3.9]]),
        {"a": 100.2, "b": 104.1},
    )


def test_unnamed_models_are_named_by_hyperparameters():
    assert_scores(
        read_single_comparison([["p", "q", "AIC"], [1, 0, 100], [1, 1, 103]]),
        {"p = 1, q = 0": 100, "p = 1, q = 1": 103},
    )


def test_different_sample_sizes_in_comments_are_rejected():
    assert "different numbers of" in read_error_message(
        [["Model", "AIC", "Comment"], ["a", 300, "n = 120"], ["b", 280, "n = 118 after dropping NA"]]
    )
