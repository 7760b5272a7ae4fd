"""Everything comes from the one declaration of each function."""

from io import BytesIO
from pathlib import Path

import pytest
from openpyxl import load_workbook
from pyvbaanalysis.lexer.keyword_table import RESERVED_IDENTIFIERS

from akaike.hosts.examples import evaluate_example, parse_example_arguments
from akaike.hosts.reference import render_reference
from akaike.hosts.self_check import build_self_check
from akaike.hosts.vba_syntax import escape_vba_parameter
from akaike.worksheet import FUNCTIONS, ErrorValue, call_function


def test_function_reference_is_up_to_date():
    page = Path(__file__).parents[2] / "docs" / "functions.md"
    assert page.read_text(encoding="utf-8") == render_reference("md"), "Run the command on the page's first line"


@pytest.mark.parametrize("spec", FUNCTIONS.values(), ids=FUNCTIONS)
def test_example_returns_no_error(spec):
    assert not isinstance(evaluate_example(spec)[0][0], ErrorValue)


@pytest.mark.parametrize("spec", [spec for spec in FUNCTIONS.values() if spec.is_linear], ids=lambda spec: spec.name)
def test_linear_function_is_affine(spec):
    low, middle, high = (
        call_function(spec.name, [first, *parse_example_arguments(spec)[1:]]) for first in (-1000.0, 0.0, 1000.0)
    )
    assert middle == pytest.approx((low + high) / 2, rel=1e-12)


def test_vba_reserved_words_are_escaped():
    assert [word for word in RESERVED_IDENTIFIERS if escape_vba_parameter(word, "AIC") == word] == []
    assert escape_vba_parameter("scores", "AIC") == "scores"


def test_new_function_appears_in_self_check_and_reference(new_function):
    details = load_workbook(BytesIO(build_self_check()))["Details"]
    _, label, total = details[details.max_row - 2][:3]
    assert (label.value, label.data_type, total.value) == ('=say "Δ"', "s", 6.5)
    assert all("NEW_TOTAL(losses, [scale], [string]," in render_reference(suffix) for suffix in ("md", "html"))
