"""akaike.udfs, given what pywin32 hands to xlwings: tuples of rows, None for a blank and integers for errors."""

import pytest
from hosts.cases import THREE_TO_ONE_DELTA, approximate_rows
from hosts.com_server import MISSING, encode_com_error

from akaike import udfs
from akaike.worksheet import FUNCTIONS

TABLE = (("Model", "logLik", "k"), ("a", -50.0, 1.0), ("b", -40.0, 2.0))


@pytest.fixture
def udf(call_udf):
    return lambda name, *arguments: call_udf("akaike.udfs", name, arguments)


def test_every_function_is_exported_as_udf():
    assert [getattr(udfs, name).__name__ for name in udfs.__all__] == list(FUNCTIONS)


def test_udf_accepts_python_values():
    assert udfs.AIC(-50, k=2) == 104
    assert udfs.AIC_DELTAS([[7], [9]]) == [[0], [2]]


def test_scalar_arguments_return_scalar(udf):
    assert udf("AIC", -50.0, 2.0) == 104


def test_row_argument_returns_row(udf):
    assert [udf("AKAIKE_WEIGHTS", ((100.0, 100 + THREE_TO_ONE_DELTA),))] == approximate_rows([[0.75, 0.25]])


def test_column_argument_returns_column(udf):
    assert udf("AKAIKE_WEIGHTS", ((100.0,), (100 + THREE_TO_ONE_DELTA,))) == approximate_rows([[0.75], [0.25]])


def test_block_preserves_shape_and_blanks(udf):
    assert udf("AIC_DELTAS", ((3.0, 5.0), (None, 4.0))) == [[0, 2], ["", 1]]


def test_whole_column_trims_trailing_blanks(udf):
    assert udf("AIC_DELTAS", (("AIC",), (7.0,), (9.0,), *[(None,)] * (2**20 - 3))) == [[""], [0], [2]]


def test_blank_cell_is_not_zero(udf):
    assert udf("AIC", -50.0, None) == udf("AIC", None, 2.0) == ""


@pytest.mark.parametrize("number", [2000, 2007, 2015, 2023, 2029, 2036, 2042, 2043, 2045, 2050])
def test_com_error_codes_return_value_error(udf, number):
    assert udf("AIC", encode_com_error(number), 2.0) == "#VALUE!"
    assert udf("AKAIKE_WEIGHTS", ((encode_com_error(number),), (100.0,))) == "#VALUE!"


def test_omitted_arguments_use_defaults(udf):
    assert "AIC" in udf("AIC_TABLE", TABLE, MISSING, MISSING, MISSING)[0]
    assert "BIC" in udf("AIC_TABLE", TABLE, "BIC", 30.0, MISSING)[0]
