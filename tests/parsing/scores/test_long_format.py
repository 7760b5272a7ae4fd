"""Tables with one row per model and statistic."""

from dataclasses import replace
from itertools import permutations

import pytest
from helpers import assert_scores, read_comparisons, read_error_message, read_single_comparison

from akaike.parsing.grid import Grid
from akaike.parsing.options import ReadOptions
from akaike.pipeline.reader import read_grids

HEADER = ["model", "statistic", "value"]
ROWS = [
    ["a", "AIC", 104],
    ["a", "logLik", -50],
    ["a", "df", 2],
    ["b", "AIC", 103],
    ["b", "logLik", -48.5],
    ["b", "df", 3],
]
SCORES = {"a": 104, "b": 103}


def format_rows(rows, separator):
    return "\n".join(separator.join(map(str, row)) for row in rows)


@pytest.mark.parametrize("order", list(permutations(range(3))))
@pytest.mark.parametrize("separator", [None, ",", "\t", " | "])
def test_columns_are_read_in_any_order(order, separator):
    rows = [[row[index] for index in order] for row in (HEADER, *ROWS)]
    comparison = read_single_comparison(format_rows(rows, separator) if separator else rows)
    assert_scores(comparison, SCORES)
    assert [model.k for model in comparison.models] == [3, 2]


@pytest.mark.parametrize(
    "source",
    [
        [HEADER, *sorted(ROWS, key=lambda row: row[1])],
        [["Fits of 2024"], [], HEADER, *ROWS[:3], [], *ROWS[3:], [], ["Source: pricing team"]],
        [HEADER, *([row[0] if row[1] == "AIC" else None, *row[1:]] for row in ROWS)],
        [["", "fit", "name", "value"], *([index, *row] for index, row in enumerate(ROWS))],
        [["id", "Model", "Metric", "Amount"], *([f"r{index}", *row] for index, row in enumerate(ROWS))],
        [["Model", "Criterion", "Score"], ["a", "AIC", 104], ["b", "AIC", 103]],
        [[*HEADER, "unit"], *([*row, f"unit of {row[1]}"] for row in ROWS)],
        [HEADER, *(row for row in ROWS if row[1] == "logLik"), ["a", "k", 2], ["b", "k", 3]],
        "# A tibble: 4 x 3\n  model name  value\n  <chr> <chr> <dbl>\n1 a     AIC     104\n2 a     BIC     110\n"
        "3 b     AIC     103\n4 b     BIC     112",
    ],
)
def test_layout_does_not_change_the_scores(source):
    assert_scores(read_single_comparison(source), SCORES)


def test_model_without_a_score_is_listed_as_excluded():
    comparison = read_single_comparison([HEADER, ["c", "df", 4], *ROWS, ["d", "AIC", "NA"], ["e", "R2", 0.3]])
    assert_scores(comparison, SCORES)
    assert [model.name for model in comparison.excluded] == ["c", "d", "e"]


def test_group_column_gives_one_comparison_per_group():
    rows = [["Peril", *HEADER], *(["Fire", *row] for row in ROWS), ["Flood", "a", "AIC", 60], ["Flood", "b", "AIC", 63]]
    fire, flood = read_comparisons(rows)
    assert_scores(fire, SCORES)
    assert_scores(flood, {"a": 60, "b": 63})


def test_table_below_a_long_table_is_read_too():
    long, wide = read_comparisons([HEADER, *ROWS, [], ["Model", "k", "AIC"], ["x", 2, 60], ["y", 3, 63]])
    assert_scores(long, SCORES)
    assert_scores(wide, {"x": 60, "y": 63})


@pytest.mark.parametrize(
    ("extra_rows", "expected"),
    [
        ([["a", "nobs", 50], ["b", "nobs", 48]], "cell C9: the models have different numbers of observations"),
        ([["a", "method", "ML"], ["b", "method", "REML"]], "cell C9: the models have different fitting methods"),
        ([["c", "AIC", "1O2"]], 'cell C8: the AIC of "c" is the text "1O2"'),
        ([["a", "AIC", 60], ["b", "AIC", 63]], "appear more than once"),
    ],
)
def test_refusal_names_the_source_cell(extra_rows, expected):
    assert expected in read_error_message([HEADER, *ROWS, *extra_rows])


def test_hidden_rows_are_reported_by_source_row():
    grid = replace(Grid.from_rows([HEADER, *ROWS, ["c", "AIC", "1O2"]]), hidden_rows=frozenset({5}))
    assert "row 6: the table has data in 1 hidden row" in str(read_grids([grid], ReadOptions()).errors[0])
    assert "cell C8" in str(read_grids([grid.resolve_hidden_rows("skip")], ReadOptions()).errors[0])
