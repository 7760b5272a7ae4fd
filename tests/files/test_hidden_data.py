"""Hidden sheets and hidden rows, in every workbook format."""

import json
import math

import pytest
from files.workbook_writers import write_xlsb, write_xlsx
from helpers import assert_scores

import akaike
from akaike.batch.reader import read_file
from akaike.parsing.options import FitOptions, ReadOptions

SCORES = {"a": 100.0, "b": 103.0, "c": 98.0, "d": 101.0}
SCORE_ROWS = [["Model", "AIC"], *map(list, SCORES.items())]
DRAFT_ROWS = [["Model", "AIC"], ["draft", 1.0], ["rejected", 2.0]]
LOSSES = [120.0, 340.0, 75.0, 910.0, 2600.0, 48.0, 515.0, 1330.0, 260.0, 88.0, 700.0, 199.0]
SEVERITY = FitOptions("severity", "exponential")
SUFFIXES = ["xlsx", "xlsm", "xlsb", "xls", "ods"]
# name, state, rows, 1-based hidden rows
SHEETS = [
    ("Fits", "visible", SCORE_ROWS, []),
    ("Draft", "hidden", DRAFT_ROWS, []),
    ("Secret", "veryHidden", DRAFT_ROWS, []),
    ("Filtered", "visible", SCORE_ROWS, [3, 4]),
]


@pytest.fixture(scope="module", params=SUFFIXES)
def workbook(request, tmp_path_factory):
    directory, suffix = tmp_path_factory.mktemp("hidden"), request.param
    if suffix in ("xls", "ods"):
        return request.getfixturevalue("convert_in_calc")([write_xlsx(directory / "fits.xlsx", SHEETS)], suffix)[0]
    return (write_xlsb if suffix == "xlsb" else write_xlsx)(directory / f"fits.{suffix}", SHEETS)


def test_hidden_sheets_are_skipped(workbook):
    comparisons = akaike.compare_file(workbook, hidden_rows="include")
    assert [comparison.title for comparison in comparisons] == ["Fits", "Filtered"]
    assert_scores(comparisons[1], SCORES)


@pytest.mark.parametrize("sheet", ["Draft", "Secret"])
def test_hidden_sheet_is_read_when_named(workbook, sheet):
    (comparison,) = akaike.compare_file(workbook, sheet=sheet)
    assert_scores(comparison, {"draft": 1, "rejected": 2})


def test_hidden_rows_reject_only_their_table(workbook):
    report = read_file(workbook, ReadOptions())
    assert [comparison.title for comparison in report.comparisons] == ["Fits"]
    (error,) = report.errors
    assert 'sheet "Filtered", rows 3 and 4: the table has data in 2 hidden rows' in str(error)
    assert "unhide the rows" in error.remedy
    assert "(hidden_rows='include' or hidden_rows='skip')" in str(error)


def test_skip_removes_hidden_rows_and_keeps_addresses(workbook):
    (comparison,) = akaike.compare_file(workbook, sheet="Filtered", hidden_rows="skip")
    assert_scores(comparison, {"a": 100, "d": 101})
    assert comparison.source.endswith("Filtered!A1:B5")
    assert "Hidden rows were skipped, as requested." in comparison.notes


def test_table_only_on_hidden_sheet_is_reported(tmp_path):
    path = write_xlsx(tmp_path / "fits.xlsx", [("Cover", "visible", [["Pricing review"]], []), SHEETS[1]])
    (error,) = read_file(path, ReadOptions()).errors
    assert 'hidden sheets are not read: "Draft"' in error.cause
    assert "unhide or select that sheet" in error.remedy
    assert "sheet='Draft'" in str(error)


def test_hidden_rows_that_are_blank_or_outside_the_table_are_accepted(tmp_path):
    rows = [["Internal reference"], [], *SCORE_ROWS[:3], [], *SCORE_ROWS[3:], *[[]] * 8, ["scratch"]]
    (comparison,) = akaike.compare_file(write_xlsx(tmp_path / "fits.xlsx", [("Fits", "visible", rows, [1, 6, 17, 40])]))
    assert_scores(comparison, SCORES)


def test_hidden_row_of_transposed_table_is_rejected(tmp_path):
    rows = [["Model", "a", "b"], ["logLik", -50.0, -48.0], ["k", 2, 3]]
    (error,) = read_file(write_xlsx(tmp_path / "fits.xlsx", [("Fits", "visible", rows, [3])]), ReadOptions()).errors
    assert "row 3: the table has data in 1 hidden row" in str(error)


@pytest.mark.parametrize("policy", ["include", "skip"])
def test_policy_selects_the_losses_that_are_fitted(tmp_path, policy):
    path = write_xlsx(tmp_path / "losses.xlsx", [("Losses", "visible", [["Loss"], *zip(LOSSES)], [2, 3, 7])])
    (error,) = read_file(path, ReadOptions(fitting=SEVERITY)).errors
    assert "rows 2, 3 and 7: the table has data in 3 hidden rows" in str(error)
    (comparison,) = read_file(path, ReadOptions(fitting=SEVERITY, hidden_rows=policy)).comparisons
    losses = [loss for row, loss in enumerate(LOSSES, 2) if policy == "include" or row not in (2, 3, 7)]
    # The exponential's maximum log-likelihood is -n (log(mean) + 1).
    expected = -len(losses) * (math.log(sum(losses) / len(losses)) + 1)
    assert comparison.models[0].loglik == pytest.approx(expected, rel=1e-9)


def test_error_after_skipped_rows_names_the_original_cell(tmp_path):
    rows = [*SCORE_ROWS, ["e", "1O2"], ["f", 99.0]]
    path = write_xlsx(tmp_path / "fits.xlsx", [("Fits", "visible", rows, [2, 4, 5])])
    (error,) = read_file(path, ReadOptions(hidden_rows="skip")).errors
    assert "cell B6" in str(error)


def test_hidden_rows_of_regression_data_need_the_option(akaike_command, tmp_path):
    rows = [["Area", "Claims"], *(["NS"[index % 2], index * 7 % 5] for index in range(30))]
    path = write_xlsx(tmp_path / "claims.xlsx", [("Claims", "visible", rows, [5, 6])])
    arguments = ["fit", "glm", path, "--response", "Claims", "--family", "poisson", "--model", "Area", "--model", "1"]
    assert "rows 5 and 6: the table has data in 2 hidden rows" in akaike_command(*arguments).stderr
    result = json.loads(akaike_command(*arguments, "--hidden-rows", "skip", "--json").stdout)
    assert result["comparisons"][0]["n"] == 28
