"""Optional arguments as a range of names and values."""

import pytest

from akaike.hosts.examples import parse_example_arguments
from akaike.worksheet import FUNCTIONS, ErrorValue, call_function

LOSSES = [[loss] for loss in (120, 250, 310, 480, 560, 790, 940, 1300, 1750, 2400, 3900, 8200)]
GLM = parse_example_arguments(FUNCTIONS["FIT_GLM"])


@pytest.mark.parametrize(
    ("name", "named", "positional"),
    [
        ("FIT_GLM", [*GLM, [["criterion", "BIC"]]], [*GLM, *[None] * 6, "BIC"]),
        ("FIT_SEVERITY", [LOSSES, 100, [["Option", "Value"], ["Family:", "gamma,weibull"], ["limit", ""], [None, None]]], [LOSSES, 100, None, "gamma,weibull"]),
        ("LOSS_VAR", [LOSSES, 0.9, [["Deductible", 100], ["families", "gamma"]]], [LOSSES, 0.9, 100, None, "gamma"]),
    ],
)  # fmt: skip
def test_options_range_matches_positional_arguments(name, named, positional):
    expected = call_function(name, positional)
    assert not isinstance(expected, ErrorValue)
    assert call_function(name, named) == expected != call_function(name, named[:-1])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([[["criterion", "BIC"], ["famlies", "gamma"]]], 'unknown name "famlies". Use deductibles, limits'),
        ([100, [["deductible", 50]]], "deductibles is given twice"),
        ([[["limit", 9000], ["limits", 8000]]], "limits is given twice"),
    ],
)
def test_invalid_options_range_is_rejected(arguments, message):
    assert message in call_function("FIT_SEVERITY", [LOSSES, *arguments]).reason


def test_row_of_factor_headings_is_not_an_options_range():
    assert '"Exposure"' in call_function("FIT_GLM", [*GLM, None, [["Exposure", "Age"]]]).reason
