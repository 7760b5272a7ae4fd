import pytest
from helpers import get_specific_caveats

import akaike
from akaike import Candidate


def compute_caveats(*models, **settings):
    return get_specific_caveats(akaike.compare(*models, **settings))


def test_clear_ranking_has_only_standing_caveats():
    codes = [caveat.code for caveat in akaike.compare({"a": (-500, 2), "b": (-510, 3)}, n=1000).caveats]
    assert codes == [
        "candidate-set", "not-probabilities", "not-validation", "common-basis", "regularity", "selection-optimism",
    ]  # fmt: skip


def test_close_call_reports_delta_up_to_two():
    assert '"b" (2.00 behind)' in compute_caveats({"a": 100.2, "b": 102.2})["close-call"]
    assert "close-call" not in compute_caveats({"a": 100, "b": 102.01})


def test_small_sample_caveat_reports_aicc_weights():
    models = {"a": (-50, 2), "b": (-47.5, 4)}
    # AICc is 104 + 12/17 and 103 + 40/15, a gap of 0.961.
    assert '"a" 61.8% and "b" 38.2%' in compute_caveats(models, n=20)["small-sample"]
    assert "small-sample" in compute_caveats(models, n=159)
    assert "small-sample" not in compute_caveats(models, n=160)
    assert "small-sample" not in compute_caveats(models, n=20, criterion="AICc")
    assert "Even AICc is undefined" in compute_caveats(models, n=5)["small-sample"]


def test_single_model_caveat_names_model():
    assert '"a"' in compute_caveats({"a": 5})["single-model"]


def test_excluded_models_caveat_names_failed_fit():
    assert '"b"' in compute_caveats({"a": 5, "b": None, "c": 20})["excluded-models"]


@pytest.mark.parametrize(
    ("models", "is_duplicate"),
    [
        ([Candidate("a + b", 95), Candidate("b + a", 95), Candidate("c", 97)], True),
        ([Candidate("NB", 3022.636, k=3), Candidate("Neg. binomial", 3022.636, k=3)], True),
        ([Candidate("a", 95), Candidate("a", 99)], True),
        ([Candidate("A", 95), Candidate("B", 95), Candidate("C", 97)], False),
        ([Candidate("a", 3022.636, k=3), Candidate("b", 3022.636, k=4)], False),
        ([Candidate(f"m{index}", 100 + index // 2 * 0.07, k=3) for index in range(100)], False),
    ],
)
def test_duplicate_detection_ignores_coincidental_ties(models, is_duplicate):
    assert ("duplicate-models" in compute_caveats(models)) == is_duplicate


def test_uninformative_parameter_caveat_reports_loglik_gain():
    assert '"b" (by 0.10)' in compute_caveats({"a": (-50, 2), "b": (-49.9, 3)})["uninformative-parameter"]
    assert (
        "(by 0.10)" in compute_caveats(Candidate("a", 104, k=2), Candidate("b", 105.8, k=3))["uninformative-parameter"]
    )
    assert "uninformative-parameter" not in compute_caveats({"a": (-50, 2), "b": (-49.1, 3)})
    assert "uninformative-parameter" not in compute_caveats({"a": (-50, 2), "b": (-50.4, 2)})


def test_many_models_caveat_depends_on_sample_size():
    assert "16 models" in compute_caveats(range(16), n=13)["many-models"]
    assert "many-models" not in compute_caveats(range(16), n=100)


def test_criteria_disagree_caveat_names_each_leader():
    text = compute_caveats({"small": (-500, 2), "large": (-497, 4)}, n=1000)["criteria-disagree"]
    assert 'AIC picks "large"' in text
    assert 'BIC picks "small"' in text
