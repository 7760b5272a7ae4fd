"""The LAMBDA workbook, evaluated by IronCalc."""

import re
from io import BytesIO

import ironcalc
import numpy as np
import pytest
from hosts.cases import COLUMN_CASES, EXAMPLES, EXCEL_CASES, approximate_rows
from openpyxl import load_workbook

from akaike.hosts.lambdas.formulas import HELPERS, LAMBDAS, add_storage_prefixes
from akaike.hosts.lambdas.workbook import build_lambda_workbook
from akaike.worksheet import FUNCTIONS, call_function

SHEET, RESULT_COLUMN = 2, 10


@pytest.fixture(scope="module")
def workbook(tmp_path_factory):
    path = tmp_path_factory.mktemp("lambda") / "akaike-lambda.xlsx"
    path.write_bytes(build_lambda_workbook())
    return path


def evaluate_formula(workbook, cells, formula):
    """Everything that the formula spills."""
    model = ironcalc.load_from_xlsx(str(workbook), "en", "UTC")
    model.add_sheet("Mine")
    for row, line in enumerate(cells, start=1):
        for column, cell in enumerate(line, start=1):
            if isinstance(cell, str) and not cell.startswith("="):
                model.update_cell_with_text(SHEET, row, column, cell)
            elif cell is not None:
                model.set_user_input(SHEET, row, column, str(cell))
    model.set_user_input(SHEET, 1, RESULT_COLUMN, f"={formula}")
    model.evaluate()
    rows = [[model.get_cell_value(SHEET, row, RESULT_COLUMN + index) for index in range(4)] for row in range(1, 12)]
    return [filled for row in rows if (filled := [cell for cell in row if cell is not None])]


@pytest.mark.parametrize("name", LAMBDAS)
def test_example_matches_hand_calculation(workbook, name):
    assert evaluate_formula(workbook, [], FUNCTIONS[name].example[1:]) == approximate_rows(EXAMPLES[name])


@pytest.mark.parametrize("case", EXCEL_CASES.values(), ids=EXCEL_CASES)
def test_range_case_matches_expected(workbook, case):
    assert evaluate_formula(workbook, case.cells, case.formula) == approximate_rows(case.expected)


@pytest.mark.parametrize("name", LAMBDAS)
@pytest.mark.parametrize("seed", range(4))
def test_columns_with_blanks_match_add_in(workbook, name, seed):
    random = np.random.default_rng(seed)
    draws = {"k": random.integers(0, 9, 8), "n": random.integers(12, 99, 8), "c_hat": np.full(8, 1.7)}
    draws |= {"rss": random.uniform(0.01, 90, 8), "parameter_count": draws["k"]}
    columns = []
    for argument in FUNCTIONS[name].arguments:
        values = draws.get(argument.name, random.uniform(-80, -40, 8)).astype(float).tolist()
        if argument.name not in ("n", "c_hat"):
            values[random.integers(8)] = None
        columns.append([argument.name, *values, None] if seed % 2 else [*values, None, None])
    if name == "AKAIKE_WEIGHT":
        columns[0] = columns[1]
    ranges = ",".join(f"{letter}1:{letter}10" for letter in "ABCD"[: len(columns)])
    expected = call_function(name, [[[cell] for cell in column] for column in columns])
    assert evaluate_formula(workbook, zip(*columns, strict=True), f"{name}({ranges})") == approximate_rows(expected)


@pytest.mark.parametrize(("name", "cells", "is_accepted"), COLUMN_CASES, ids=str)
def test_column_checks_match_add_in(workbook, name, cells, is_accepted):
    arguments = ",2" if name == "AIC" else ""
    result = evaluate_formula(workbook, [[cell] for cell in cells], f"{name}(A1:A{len(cells)}{arguments})")
    assert (result != [["#VALUE!"]]) == is_accepted
    assert not is_accepted or isinstance(result[-1][0], float)


def read_check_results(path):
    model = ironcalc.load_from_xlsx(str(path), "en", "UTC")
    model.evaluate()
    return {model.get_cell_value(0, row, 1): model.get_cell_value(0, row, 2) for row in range(7, 10 + len(LAMBDAS))}


def test_workbook_self_check_passes(workbook):
    assert set(read_check_results(workbook).values()) == {"PASS"}


def test_self_check_detects_wrong_function(workbook, tmp_path):
    book = load_workbook(BytesIO(workbook.read_bytes()))
    book.defined_names["AKAIKE_WEIGHTS"].attr_text = book.defined_names["RELATIVE_LIKELIHOODS"].attr_text
    book.save(tmp_path / "wrong.xlsx")
    failed = [check for check, verdict in read_check_results(tmp_path / "wrong.xlsx").items() if verdict == "FAIL"]
    assert failed == ["AKAIKE_WEIGHTS(scores)", "Everything"]


@pytest.mark.parametrize("formula", (HELPERS | LAMBDAS).values(), ids=HELPERS | LAMBDAS)
def test_formula_is_within_excel_limits(formula):
    assert len(add_storage_prefixes(formula)) <= 8192
    assert all(len(text) <= 255 for text in formula.split('"')[1::2])
    assert not [name for name in re.findall(r"\{(\w+)\}", formula) if re.fullmatch(r"(?i)[rc]|[a-z]{1,3}\d+", name)]
