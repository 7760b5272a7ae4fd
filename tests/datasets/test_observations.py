"""Validation of claim data, and their conversion to intervals."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from akaike.datasets.observations import (
    LimitBasisError,
    NetAmountsError,
    build_frequency_observations,
    build_severity_observations,
)
from akaike.errors import AkaikeError

OPEN = np.inf


@pytest.mark.parametrize(
    ("columns", "lower", "upper"),
    [
        ({"values": [100, 300, 900], "deductible": 100, "limit": 500}, [100, 300, 500], [100, 300, OPEN]),
        ({"values": [550, 600], "deductible": 100, "limit": 500, "limit_basis": "payment"}, [550, 600], [550, OPEN]),
        ({"values": [550, 300], "deductible": 50, "limit": 500, "limit_basis": "loss"}, [500, 300], [OPEN, 300]),
        ({"values": [20, 400], "deductible": 100, "limit": 500, "net_of_deductible": True}, [120, 500], [120, OPEN]),
        ({"lower": [0, 500], "upper": [500, None], "deductible": 100}, [100, 500], [500, OPEN]),
        ({"lower": [0, 500], "upper": [500, 900], "limit": 700}, [0, 500], [500, OPEN]),
        ({"values": [5, -1, 7], "count": [2, 0, 1], "limit": [None, 1, 7]}, [5, 7], [5, OPEN]),
    ],
)
def test_severity_rows_convert_to_ground_up_intervals(columns, lower, upper):
    rows = build_severity_observations(**columns)
    assert_array_equal([rows.lower, rows.upper], [lower, upper])


def test_maximum_payment_is_censored_despite_rounding_error():
    rows = build_severity_observations([0.3, 0.2], deductible=0.1, limit=0.2, limit_basis="payment")
    assert_array_equal(rows.upper, [OPEN, 0.2])


@pytest.mark.parametrize(
    ("columns", "field", "indices", "cause"),
    [
        ({"values": [5, 0, 7, -2]}, "value", (1, 3), "the loss is 0"),
        ({"values": [5, None, 7]}, "value", (1,), "blank"),
        ({"values": [5, np.inf, 7]}, "value", (1,), "inf"),
        ({"values": [5, "many"]}, "value", (), "not all numbers"),
        ({"values": [[1, 2], [3, 4]]}, "value", (), "a table"),
        ({"values": []}, "", (), "no observations"),
        ({"values": [5, 5, 5]}, "value", (0, 1, 2), "too few distinct"),
        ({"values": [5, 6], "count": [1, 2.5]}, "count", (1,), "2.5"),
        ({"values": [5, 6], "count": [-1, None]}, "count", (0, 1), "-1"),
        ({"values": [5, 6], "deductible": [1, 2, 3]}, "deductible", (), "length 3"),
        ({"values": [5, 6], "deductible": [1, -2]}, "deductible", (1,), "-2"),
        ({"values": [5, 6], "deductible": [5, 6]}, "value", (0, 1), "equals its deductible"),
        ({"values": [5, 6], "limit": [9, 0]}, "limit", (1,), "the limit is 0"),
        ({"values": [5, 6], "limit": [5, 6]}, "value", (0, 1), "every loss is censored"),
        ({"values": [5, 6], "deductible": 4, "limit": [9, 3], "limit_basis": "loss"}, "limit", (1,), "is 3"),
        ({"values": [5, 6], "limit_basis": "claim"}, "limit_basis", (), '"claim"'),
        ({"lower": [0, 9], "upper": [5, 8]}, "upper", (1,), "upper end is 8"),
        ({"lower": [0, 0], "upper": [5, None]}, "lower", (1,), "lower end is 0"),
        ({"values": [3, 7], "lower": [None, 5]}, "value", (1,), "value is 7"),
    ],
)
def test_invalid_loss_error_reports_field_and_rows(columns, field, indices, cause):
    with pytest.raises(AkaikeError) as error:
        build_severity_observations(**columns)
    assert (error.value.field, error.value.indices) == (field, indices)
    assert cause in error.value.cause


@pytest.mark.parametrize(
    ("columns", "field", "indices", "cause"),
    [
        ({"values": [0, 1.5, -1]}, "value", (1, 2), "1.5"),
        ({"values": [0, 0]}, "value", (0, 1), "too few distinct"),
        ({"values": [2, 2]}, "value", (0, 1), "too few distinct"),
        ({"values": [0, 1], "exposure": [0, None]}, "exposure", (0, 1), "exposure is 0"),
        ({"values": [1, None], "lower": [None, 4], "upper": [None, 3]}, "upper", (1,), "upper end is 3"),
    ],
)
def test_invalid_count_error_reports_field_and_rows(columns, field, indices, cause):
    with pytest.raises(AkaikeError) as error:
        build_frequency_observations(**columns)
    assert (error.value.field, error.value.indices) == (field, indices)
    assert cause in error.value.cause


@pytest.mark.parametrize(("values", "indices"), [([300, 40, 450], (1,)), ([400, 150, 400], (0, 2))])
def test_suspected_net_amounts_are_rejected(values, indices):
    with pytest.raises(NetAmountsError, match="net of the deductible") as error:
        build_severity_observations(values, deductible=100, limit=500)
    assert error.value.indices == indices


def test_explicit_ground_up_amounts_are_accepted():
    assert build_severity_observations([400, 150, 400], deductible=100, limit=500, net_of_deductible=False).n == 3


@pytest.mark.parametrize(("limit", "indices"), [(500, (1,)), ([900, 900, 80], (2,))])
def test_ambiguous_limit_basis_is_rejected(limit, indices):
    with pytest.raises(LimitBasisError, match="loss or payment") as error:
        build_severity_observations([300, 600, 150], deductible=100, limit=limit)
    assert error.value.indices == indices


def test_row_count_above_limit_is_rejected():
    with pytest.raises(AkaikeError, match="the limit is 5,000,000"):
        build_severity_observations(np.ones(5_000_001))
