"""The dataset that the score parser returns."""

import pickle

import pytest

from akaike.parsing.grid import Grid
from akaike.parsing.options import ReadOptions
from akaike.parsing.scores.reader import parse_score_tables
from akaike.pipeline.score_comparison import compare_scores
from akaike.report.labels import label_models


def parse_score_table(rows):
    (table,) = parse_score_tables(Grid.from_rows(rows), ReadOptions(), "")
    (dataset,) = table.datasets
    return dataset.data


def test_stated_weights_are_checked_against_logliks():
    # AIC is 104 and 106, so the weights are in the ratio e : 1.
    table = parse_score_table([["Model", "k", "logLik", "Weight"], ["a", 2, -50, 0.366], ["b", 3, -50, 0.134]])
    assert table.stated_weight_total == pytest.approx(0.5)


def test_estimates_follow_rank_order_and_survive_pickling():
    rows = [["Model", "AIC", "Slope", "SE"], ["a", 106, 0.5, 0.1], ["b", 104, 0.7, None], ["c", 109, None, None]]
    (averaging,) = pickle.loads(pickle.dumps(compare_scores(parse_score_table(rows)))).analyses
    assert averaging.estimates == [{"Slope": (0.7, None)}, {"Slope": (0.5, 0.1)}, {}]


def test_special_rows_are_classified_in_a_long_table():
    rows = [[f"model {index}", 500.25 + index % 7] for index in range(200)]
    rows[150] = ["failed", "NA"]
    total = sum(score for _, score in rows if score != "NA")
    table = parse_score_table([["Model", "AIC"], *rows, ["Total", total], ["n", 1200]])
    assert table.candidates.name.tolist() == [name for name, _ in rows]
    assert table.n == 1200


def test_dredge_rows_are_labelled_by_their_terms_in_reports():
    header = [None, "(Intrc)", "cover", "site", "df", "AICc"]
    rows = [header, [4, -1.2, 0.8, "+", 4, 110.9], [2, -1.1, 0.7, "NA", 2, 112.0], [1, -0.8, None, None, 1, 122.2]]
    comparison = compare_scores(parse_score_table(rows))
    assert [model.name for model in comparison.models] == ["4", "2", "1"]
    labelled, _ = label_models(comparison)
    assert [model.name for model in labelled.models] == ["cover + site", "cover", "intercept only"]
