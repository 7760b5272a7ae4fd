"""Number formats, and cells that are not numbers."""

from datetime import date

import pytest
from helpers import assert_scores, read_error_message, read_single_comparison


def parse_scores(*cells, **options):
    comparison = read_single_comparison(
        [["Model", "AIC"], *([f"m{index}", cell] for index, cell in enumerate(cells))], **options
    )
    return [model.score for model in sorted(comparison.models, key=lambda model: model.name)]


@pytest.mark.parametrize(
    "text",
    ["-1234.5", "−1234.5", "–1234,5", "-1,234.5", "-1.234,5", "-1 234,5", "-1\u00a0234.5", "-1'234.5", "(1,234.5)",
     "1234.5-", "-1.2345E3", "-1234.5*", "-1234.5ᵃ", "-1234.5²", "－１２３４．５"],
)  # fmt: skip
def test_number_formats_parse_to_same_value(text):
    assert parse_scores(text) == [-1234.5]


@pytest.mark.parametrize(
    ("cells", "scores"),
    [
        (["1,234", "1,236.5"], [1234, 1236.5]),
        (["1,234", "1,5"], [1.234, 1.5]),
        (["1.234", "1.236,5"], [1234, 1236.5]),
        (["121.234", "121.236"], [121.234, 121.236]),
        (["1,234", "0,236"], [1.234, 0.236]),
    ],
)
def test_decimal_mark_is_inferred_from_other_cells(cells, scores):
    assert parse_scores(*cells) == scores


@pytest.mark.parametrize("cells", [["1,234", "1,236"], ["120,123", "121.45", "122.5"], ["120.123", "121.456", "122,5"]])
def test_ambiguous_decimal_mark_is_rejected(cells):
    assert "cell B2" in read_error_message(
        [["Model", "AIC"], *([f"m{index}", cell] for index, cell in enumerate(cells))]
    )


def test_decimal_option_or_semicolon_resolves_decimal_mark():
    assert parse_scores("1,234", "1,236", decimal="point") == [1234, 1236]
    assert parse_scores("1,234", "1,236", decimal="comma") == [1.234, 1.236]
    assert_scores(read_single_comparison("Model;AIC\na;120,123\nb;121,456"), {"a": 120.123, "b": 121.456})


def test_single_column_is_not_split_at_decimal_commas():
    assert_scores(read_single_comparison("AIC\n120,5\n122,3"), {"Row 2": 120.5, "Row 3": 122.3})


@pytest.mark.parametrize(
    "text", ["Model,AIC\na,120,5\nb,122,3", "Model,AIC\na,1,234.5\nb,999.5", "Model,k,AIC\nPhi(a,b),3,120\nc,2,121"]
)
def test_row_with_extra_field_is_rejected(text):
    assert "row 2: this row has more fields" in read_error_message(text)


def test_unclosed_quotation_mark_is_rejected():
    assert "row 3: a quotation mark" in read_error_message('Model,AIC\na,120\n"b,121\nc,122\nd,123')


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("-5O.1", 'the text "-5O.1", not a number'),
        ("about 50", 'the text "about 50", not a number'),
        ("pending", 'the text "pending", not a number'),
        ("1.2.3", 'the text "1.2.3", not a number'),
        (True, "TRUE, not a number"),
        (date(2020, 5, 12), "a date"),
        ("#N/A", "the error #N/A"),
    ],
)
@pytest.mark.parametrize("row", [2, 3])
def test_non_numeric_cell_error_names_cell_and_model(cell, cause, row):
    rows = [["Model", "k", "logLik"], ["a", 2, -50]]
    rows.insert(row - 1, ["Gamma", 2, cell])
    assert f'cell C{row}: the log-likelihood of "Gamma" is {cause}' in read_error_message(rows)
