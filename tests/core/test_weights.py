import math

import numpy as np
import pytest
from helpers import compute_reference_weights
from numpy.testing import assert_allclose

import akaike

# Worked by hand, to four places.
TEXTBOOK = [
    ([80, 82], [0.7311, 0.2689]),
    ([120, 122, 124], [0.6652, 0.2447, 0.0900]),
    ([50, 54], [0.8808, 0.1192]),
    ([210, 211, 213], [0.5465, 0.3315, 0.1220]),
    ([95, 95, 97], [0.4223, 0.4223, 0.1554]),
    ([100, 101, 102], [0.5065, 0.3072, 0.1863]),
    ([100, 101], [0.6225, 0.3775]),
]


@pytest.mark.parametrize(("scores", "weights"), TEXTBOOK)
def test_weights_from_scores_match_textbook(scores, weights):
    assert_allclose(akaike.akaike_weights(scores), weights, atol=5e-5, rtol=0)


@pytest.mark.parametrize(
    ("loglik", "k", "scores", "weights"),
    [
        ([-50.1, -49.6, -50.7], [1, 2, 1], [102.2, 103.2, 103.4], [0.4640, 0.2814, 0.2546]),
        ([-31.4, -30.8, -32.0], [2, 3, 1], [66.8, 67.6, 66.0], [0.3162, 0.2120, 0.4718]),
    ],
)
def test_weights_from_logliks_match_textbook(loglik, k, scores, weights):
    assert_allclose(akaike.aic(loglik, k), scores, rtol=1e-15)
    assert_allclose(akaike.akaike_weights(akaike.aic(loglik, k)), weights, atol=5e-5, rtol=0)


def test_criteria_match_closed_forms():
    assert akaike.aic(-50, 2.5) == 105
    assert akaike.aicc(-50, 3, 20) == 106 + 24 / 16
    assert akaike.bic(-50, 3, math.e**2) == pytest.approx(106, rel=1e-15)
    assert akaike.qaic(-50, 3, 2) == 50 + 8
    assert akaike.qaicc(-50, 3, 15, 2) == 58 + 40 / 10


@pytest.mark.parametrize("level", [0, -1e6, 1e6, 1e15])
@pytest.mark.parametrize("spread", [1e-9, 10, 1400, 5000])
def test_weights_match_high_precision_arithmetic_at_any_level_and_spread(level, spread):
    scores = level + np.random.default_rng(1).uniform(0, spread, size=7)
    assert_allclose(akaike.akaike_weights(scores), compute_reference_weights(scores), rtol=1e-12, atol=1e-300)


def test_evidence_ratio_is_finite_when_weights_underflow():
    assert list(akaike.akaike_weights([0, 5000, 5002])[1:]) == [0, 0]
    assert akaike.evidence_ratio(5000, 5002) == pytest.approx(math.e, rel=1e-15)
    assert akaike.evidence_ratio(0, 5000) == math.inf


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: akaike.aic(-5, -1), "cannot be negative"),
        (lambda: akaike.aicc(-5, 4, 5), "n must exceed k \\+ 1"),
        (lambda: akaike.qaicc(-5, 3, 5, 1.2), "n must exceed k \\+ 2"),
        (lambda: akaike.bic(-5, 1, 0), "at least 1 observation"),
        (lambda: akaike.qaic(-5, 1, 0.9), "must be at least 1"),
        (lambda: akaike.qaic([-5, -6], 1, [1.2, 1.3]), "needs one value"),
        (lambda: akaike.aic([-5, -6], [1, 2, 3]), "shape"),
        (lambda: akaike.aic(-1e308, 1), "overflows"),
        (lambda: akaike.akaike_weights([]), "no scores"),
        (lambda: akaike.akaike_weights([1, math.nan]), r"Scores\[1\] is nan"),
        (lambda: akaike.akaike_weights([1, None]), r"Scores\[1\] is None"),
        (lambda: akaike.akaike_weights([1.5, True]), "must be a number"),
        (lambda: akaike.akaike_weights(["a", "b"]), "must be a number"),
    ],
)
def test_invalid_arguments_raise(call, message):
    with pytest.raises(akaike.AkaikeError, match=message):
        call()
