"""Errors in cells recommend arguments and headings, never flags or Python keywords."""

import pytest

from akaike.errors import OptionHint
from akaike.worksheet import FUNCTIONS, call_function

TABLE = [["Model", "logLik", "k"], ["a", -50, 1], ["b", -49, 2]]


@pytest.mark.parametrize(
    ("name", "hint", "expected"),
    [
        ("FIT_SEVERITY", OptionHint("net_of_deductible", False), 'set amounts to "ground-up"'),
        ("LOSS_VAR", OptionHint("limit_basis", "payment"), 'set limit_basis to "payment"'),
        ("FIT_SEVERITY", OptionHint("deductible"), "argument deductibles"),
        ("AIC_TABLE", OptionHint("columns", ("k", "df")), 'change the heading to "k"'),
        ("AIC_TABLE", OptionHint("decimal", "point"), None),
    ],
)
def test_hint_uses_the_arguments_of_the_function(name, hint, expected):
    assert FUNCTIONS[name].format_hint(hint) == expected


def test_error_and_caveat_name_the_missing_argument():
    assert call_function("AIC_TABLE", [TABLE, "BIC"]).reason.endswith("(argument n).")
    assert call_function("AIC_CAVEATS", [TABLE, "BIC"])[0][1].endswith("(argument n).")
