import math
import pickle

import pytest
from helpers import compute_reference_weights

import akaike
from akaike import Candidate


def test_tied_models_share_rank_in_input_order():
    models = akaike.compare({"c": 97, "a": 95, "b": 95}).models
    assert [(model.name, model.rank) for model in models] == [("a", 1), ("b", 1), ("c", 3)]


def test_ranks_tolerate_floating_point_error():
    assert 0.1 + 0.2 != 0.3
    assert [model.rank for model in akaike.compare({"a": 0.1 + 0.2, "b": 0.3}).models] == [1, 1]


def test_adjacent_doubles_near_1e15_do_not_tie():
    assert [model.rank for model in akaike.compare([1e15, 1e15 + 0.125]).models] == [1, 2]


@pytest.mark.parametrize(
    ("weights", "expected_size"),
    [
        ([0.6, 0.27, 0.1, 0.03], 3),  # includes the model that crosses 0.95
        ([0.95, 0.05], 1),  # the bound is inclusive
        ([0.92, 0.04, 0.04], 3),  # includes ties
    ],
)
def test_confidence_set_reaches_95_percent(weights, expected_size):
    models = akaike.compare([-2 * math.log(weight) for weight in weights]).models
    assert [model.in_confidence_set for model in models] == [index < expected_size for index in range(len(weights))]
    assert [model.cumulative_weight for model in models] == pytest.approx(
        [sum(weights[: index + 1]) for index in range(len(weights))]
    )


def test_removal_matches_weight_of_reduced_set():
    removals = akaike.compare({"a": 100, "b": 101, "c": 102}).removals
    assert {entry.rival: entry.leader_weight for entry in removals} == pytest.approx(
        {"b": compute_reference_weights([100, 102])[0], "c": compute_reference_weights([100, 101])[0]}, rel=1e-14
    )


def test_alternatives_need_only_scores_and_k():
    comparison = akaike.compare([Candidate("a", score=104, k=2), Candidate("b", score=105, k=5)], n=20)
    weights = {entry.criterion: entry.weights for entry in comparison.alternatives}
    assert weights["AICc"] == pytest.approx(compute_reference_weights([104 + 12 / 17, 105 + 60 / 14]))
    assert weights["BIC"] == pytest.approx(compute_reference_weights([100 + 2 * math.log(20), 95 + 5 * math.log(20)]))


def test_model_count_above_limit_raises():
    with pytest.raises(akaike.AkaikeError, match="more than 100,000 models"):
        akaike.compare([Candidate("a", 1.0)] * 100_001)


def test_ranking_survives_pickling():
    comparison = pickle.loads(pickle.dumps(akaike.compare({"a": (-50, 2), "b": (-49, 4), "c": None})))
    assert [model.weight for model in comparison.models] == pytest.approx(compute_reference_weights([104, 106]))
    assert [model.name for model in comparison.excluded] == ["c"]
