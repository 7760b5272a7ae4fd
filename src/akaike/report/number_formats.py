"""Number formats, each as text and as the equivalent spreadsheet format code."""

from collections.abc import Callable
from dataclasses import dataclass

from akaike.formatting import count_decimal_places, format_estimate

_MIN_WEIGHT = 0.0001
_MAX_RATIO = 1_000_000
WEIGHT_CODE = f'[<{_MIN_WEIGHT / 2:.5f}]"<{_MIN_WEIGHT}";0.0000'
SCORE_CODE = "#,##0.00"


@dataclass(frozen=True)
class NumberFormat:
    format_number: Callable[[float], str]
    select_code: Callable[[float], str]
    """Returns the spreadsheet format code for a number."""


def format_weight(weight: float) -> str:
    """Four decimals, and never 0: a weight is positive even when it underflows."""
    text = f"{weight:.4f}"
    return f"<{_MIN_WEIGHT}" if text == "0.0000" else text


def _format_ratio(ratio: float) -> str:
    return f">{_MAX_RATIO:,}" if ratio > _MAX_RATIO else f"{ratio:,.{1 if ratio < 100 else 0}f}"


def _select_estimate_code(number: float) -> str:
    decimals = count_decimal_places(number)
    return "0.000E+00" if decimals is None else f"#,##0.{'0' * decimals}".rstrip(".")


TEXT = NumberFormat(str, lambda _: "General")
GENERAL = NumberFormat("{:.6g}".format, lambda _: "General")
UNROUNDED = NumberFormat("{:.15g}".format, lambda _: "General")
INTEGER = NumberFormat("{:,.0f}".format, lambda _: "#,##0")
SCORE = NumberFormat(lambda score: format(score, "z,.2f" if abs(score) < 1e18 else ".6e"), lambda _: SCORE_CODE)
WEIGHT = NumberFormat(format_weight, lambda _: WEIGHT_CODE)
RATIO = NumberFormat(_format_ratio, lambda _: f'[>{_MAX_RATIO}]">{_MAX_RATIO:,}";[<100]0.0;#,##0')
FACTOR = NumberFormat("{:,.3f}".format, lambda _: "#,##0.000")
PERCENT = NumberFormat("{:z.1%}".format, lambda _: "0.0%")
ESTIMATE = NumberFormat(format_estimate, _select_estimate_code)
P_VALUE = NumberFormat(lambda p: "<0.001" if p < 0.001 else f"{p:.3f}", lambda _: '[<0.001]"<0.001";0.000')
