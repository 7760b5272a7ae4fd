import pytest
from hosts import later_function
from hosts.com_server import start_com_server

from akaike.worksheet import FUNCTIONS


@pytest.fixture(scope="session")
def call_udf():
    with start_com_server() as call:
        yield call


@pytest.fixture
def new_function():
    later_function.declare_function()
    yield FUNCTIONS[later_function.NAME]
    del FUNCTIONS[later_function.NAME]
