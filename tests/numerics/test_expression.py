import math

import mpmath
import pytest

from akaike.errors import AkaikeError
from akaike.numerics.expression import differentiate_expression, parse_expression


@pytest.mark.parametrize(
    ("text", "expected", "canonical"),
    [
        ("-x^2", -9, "-(x^2)"),
        ("2^x^2", 512, "2^(x^2)"),
        ("x**-1", 1 / 3, "x^(-1)"),
        ("10 - (x - 1) - 2", 6, "10 - (x - 1) - 2"),
        ("12/(x*2)", 2, "12/(x*2)"),
        ("LOG(x) + Log10(100)", math.log(3) + 2, "ln(x) + log10(100)"),
        ("POWER(x, 2)*PI()", 9 * math.pi, "x^2*pi"),
        ("007 × x² − 1e-1", 62.9, "7*x^2 - 0.1"),
        ("lambda*`dose (µM)`", 20, "lambda*`dose (µM)`"),
    ],
)
def test_parser_follows_mathematical_precedence(text, expected, canonical):
    expression = parse_expression(text)
    assert expression.compute_values({"x": 3.0, "lambda": 4.0, "dose (µM)": 5.0}) == pytest.approx(expected, rel=1e-15)
    assert str(expression) == canonical
    assert parse_expression(canonical) == expression


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("open(x)", 'calls "open"'),
        ("a(x + 1)", r"write a\*"),
        ("x if x else 1", "is not valid"),
        ("2x", r"write \* between factors"),
        ("(x", "Balance the parentheses"),
        ("x, 1", "is not valid"),
        ("", "is not valid"),
        ("x < 1", 'contains "<"'),
        ("'x'", "contains"),
        ("log(x, 10)", "wrong number of arguments"),
        ("-" * 60 + "x", "more than 50 deep"),
        ("(" * 400 + "x" + ")" * 400, "is not valid"),
        ("x+" * 600, "the limit is 1,000"),
    ],
)
def test_parser_rejects_text_outside_the_allow_list(text, expected_message):
    with pytest.raises(AkaikeError, match=expected_message):
        parse_expression(text)


def test_evaluation_overflows_without_integer_arithmetic_or_warnings():
    assert parse_expression("9^9^9^9").compute_values({}) == math.inf
    assert math.isnan(parse_expression("sqrt(x)").compute_values({"x": -1.0}))


@pytest.mark.parametrize(
    ("text", "function"),
    [
        ("x^x/(1 + x)", lambda x: x**x / (1 + x)),
        ("exp(-x^2)*ln(x) - log10(3*x)", lambda x: mpmath.exp(-(x**2)) * mpmath.log(x) - mpmath.log10(3 * x)),
        ("sin(x)*cos(2*x) + atan(1/x)", lambda x: mpmath.sin(x) * mpmath.cos(2 * x) + mpmath.atan(1 / x)),
        ("sqrt(abs(1 - x^3))", lambda x: mpmath.sqrt(abs(1 - x**3))),
    ],
)
def test_derivative_matches_mpmath(text, function):
    derivative = differentiate_expression(parse_expression(text), "x")
    assert derivative.compute_values({"x": 1.3}) == pytest.approx(float(mpmath.diff(function, 1.3)), rel=1e-12)
