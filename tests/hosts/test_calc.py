"""The extension in a real LibreOffice Calc."""

import csv
import os
import signal
import subprocess
import sys
from math import exp
from pathlib import Path

import pytest
from hosts.cases import CASES, EXAMPLES, approximate_rows, build_column
from hosts.environments import add_later_function, create_test_environment
from hosts.later_function import EXAMPLE_RESULT
from hosts.office import Office, is_available
from openpyxl import Workbook
from openpyxl.utils import get_column_letter
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet.formula import ArrayFormula

from akaike.hosts.examples import evaluate_example
from akaike.hosts.self_check import build_check_workbook
from akaike.worksheet import FUNCTIONS


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    if not is_available():
        pytest.skip("LibreOffice Calc is not installed")
    return tmp_path_factory.mktemp("calc") / "Zoë's files"


@pytest.fixture(scope="module")
def python(directory):
    return create_test_environment(directory / "env")


@pytest.fixture(scope="module")
def office(directory, python):
    office = Office(directory)
    installed = office.run_akaike("addin", "install", "--host", "libreoffice", python=python)
    assert installed.returncode == 0, installed.stderr
    return office


def read_csv(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


def read_check_results(office, workbook):
    return {
        row[0]: row[1]
        for row in read_csv(office.convert_workbook(workbook, "csv:Text - txt - csv (StarCalc):44,34,76"))[5:]
    }


@pytest.mark.parametrize("is_active", [False, True], ids=["no environment active", "akaike's environment active"])
def test_headless_conversion_calculates_openpyxl_workbook(office, python, tmp_path, is_active):
    book = Workbook()
    for row, values in enumerate([(-50, 1), (-50, 2), (-50, None), (-52, 0)], start=1):
        book.active.append([*values, f"=AIC(A{row},B{row})"])
    book.active["D1"] = ArrayFormula("D1:D4", "=AKAIKE_WEIGHTS(C1:C4)")
    book.save(tmp_path / "models.xlsx")
    converted = office.convert_workbook(
        tmp_path / "models.xlsx", "csv", office.build_active_environment(python) if is_active else None
    )
    _, _, scores, weights = zip(*read_csv(converted), strict=True)
    assert scores == ("102", "104", "", "104")
    total = 1 + 2 * exp(-1)
    assert [[item and float(item) for item in weights]] == approximate_rows(
        [[1 / total, exp(-1) / total, "", exp(-1) / total]]
    )


def test_installed_self_check_passes(office):
    results = read_check_results(office, office.directory / "config" / "akaike" / "akaike-self-check.xlsx")
    assert set(results.values()) == {"PASS"}
    assert results.keys() > {spec.signature for spec in FUNCTIONS.values()}


def test_self_check_detects_wrong_cell(office, tmp_path):
    path = tmp_path / "check.xlsx"
    book = build_check_workbook("Check", ["Advice", "More advice"], [FUNCTIONS["AIC"], FUNCTIONS["AIC_TABLE"]])
    next(cell for row in book["Details"] for cell in row if cell.value == "Gamma").value = "Other"
    book.save(path)
    failed = [check for check, verdict in read_check_results(office, path).items() if verdict != "PASS"]
    assert failed == [FUNCTIONS["AIC_TABLE"].signature, "Everything"]


@pytest.fixture(scope="class")
def running_calc(office):
    with office.start_calc() as calc:
        yield calc


class TestRunningCalc:
    @pytest.fixture
    def calc(self, running_calc):
        running_calc.open_document()
        return running_calc

    def evaluate_on_load(self, calc, tmp_path, cells, formula, expected):
        """What an xlsx shows as soon as it has opened."""
        book = Workbook()
        for row in cells:
            book.active.append(row)
        area = [
            [f"{get_column_letter(8 + index)}{row + 1}" for index in range(len(line))]
            for row, line in enumerate(expected)
        ]
        book.active["H1"] = formula if area == [["H1"]] else ArrayFormula(f"H1:{area[-1][-1]}", formula)
        book.save(tmp_path / "case.xlsx")
        calc.open_document((tmp_path / "case.xlsx").as_uri())
        return [list(map(calc.get_value_immediately, line)) for line in area]

    @pytest.mark.parametrize("spec", FUNCTIONS.values(), ids=FUNCTIONS)
    def test_example_evaluates_in_calc(self, running_calc, tmp_path, spec):
        expected = EXAMPLES.get(spec.name) or evaluate_example(spec)
        assert self.evaluate_on_load(running_calc, tmp_path, [], spec.example, expected) == approximate_rows(expected)

    @pytest.mark.parametrize("case", CASES.values(), ids=CASES)
    def test_range_case_matches_expected(self, running_calc, tmp_path, case):
        assert self.evaluate_on_load(
            running_calc, tmp_path, case.cells, f"={case.formula}", case.expected
        ) == approximate_rows(case.expected)
        assert not running_calc.is_modified()

    def test_wizard_shows_function_help(self, calc):
        for spec in FUNCTIONS.values():
            assert calc.get_wizard_entry(spec.name) == [
                spec.summary,
                [[item.name, item.help] for item in spec.arguments],
            ]

    def test_errors_are_native_error_values(self, calc):
        calc.set_formulas("A1:C1", [["=AIC(-50;-1)", '=AIC("x";1)', '=IFERROR(AIC(-50;-1);"caught")']])
        calc.set_formulas(
            "A2:D2", [["=ERROR.TYPE(A1)", "=ERROR.TYPE(B1)", "=ISERROR(AIC(A1;1))", "=ISERROR(AIC_DELTAS(A1:B1))"]]
        )
        assert [calc.get_value(address) for address in ("C1", "A2", "B2", "C2", "D2")] == ["caught", 6, 3, 1, 1]

    def test_menu_explains_selected_error(self, calc):
        calc.set_formulas("A1:E1", [["=AIC(-50;-1)", '=AIC("x";1)', "=1/0", "=AIC(-50;1)", '=AIC(IFERROR(A1;"y");1)']])
        calc.set_formula("A2:A3", '=AKAIKE_WEIGHTS({"k"|2})')
        before = [calc.get_formula(address) for address in ("A1", "A2", "A3")]
        reasons = [calc.explain_error(address) for address in ("A1", "B1", "C1", "D1", "A3")]
        expected_phrases = ["is -1", '"x"', "No akaike function", "Select a cell", 'headed "k"']
        assert all(words in reason for words, reason in zip(expected_phrases, reasons, strict=True)), reasons
        assert [calc.get_formula(address) for address in ("A1", "A2", "A3")] == before

    def test_missing_required_argument_returns_error(self, calc):
        calc.set_formulas("A1:B1", [["=AIC(-50)", "=AIC(;2)"]])
        assert [calc.get_value("A1"), calc.get_value("B1")] == ["#VALUE!", "#VALUE!"]

    def test_whole_columns_preserve_row_alignment(self, running_calc, tmp_path):
        cells = [["logLik", "k"], [-50, 2], [-45, None], [-40, 0]]
        expected = build_column("", 104, "", 80, "")
        assert self.evaluate_on_load(running_calc, tmp_path, cells, "=AIC(A:A,B:B)", expected) == expected

    def test_options_range_sets_the_criterion(self, calc):
        calc.set_formulas("A1:E2", [["Model", "logLik", "k", "criterion", "BIC"], ["a", "-50", "1", "n", "20"]])
        calc.set_formula("F1:K2", "=AIC_TABLE(A1:C2;D1:E2)")
        assert "BIC" in [calc.get_value(f"{letter}1") for letter in "FGHIJK"]

    def test_single_weight_fills_down(self, calc):
        calc.set_formulas("A1:B3", [[str(2 * row), f"=AKAIKE_WEIGHT(A{row + 1};$A$1:$A$3)"] for row in range(3)])
        assert [[calc.get_value(f"B{row}")] for row in (1, 2, 3)] == approximate_rows(EXAMPLES["AKAIKE_WEIGHTS"])

    def test_scalar_result_is_not_repeated_in_array(self, calc):
        calc.set_formula("A1", "100")
        calc.set_formula("B1:B3", "=AKAIKE_WEIGHTS(A1:A3)")
        assert [calc.get_value(f"B{row}") for row in (1, 2, 3)] == [1, "", ""]

    def test_typed_formula_distinguishes_blank_from_zero(self, calc):
        calc.set_formulas("A1:C2", [["-50", "", "=AIC(A1;B1)"], ["-50", "0", "=AIC(A2;B2)"]])
        assert calc.get_value_immediately("C1") in ("", "#N/A")
        assert [calc.get_value("C1"), calc.get_value("C2")] == ["", 100]
        assert calc.get_formula("C2").endswith("(A2;B2)")

    def test_score_updates_when_k_is_cleared_and_refilled(self, calc):
        calc.set_formulas("A1:C1", [["-50", "0", "=AIC(A1;B1)"]])
        assert calc.get_value("C1") == 100
        for k, score in (("", ""), ("0", 100), ("2", 104)):
            calc.set_formula("B1", k)
            assert calc.get_value_immediately("C1") in (score, "#N/A")
            assert calc.get_value("C1") == score

    def test_single_undo_restores_cleared_k(self, calc):
        calc.set_formulas("A1:C1", [["-50", "2", "=AIC(A1;B1)"]])
        calc.set_formula("B1", "")
        calc.get_value_immediately("C1")
        assert calc.get_value("C1") == ""
        calc.undo_edit()
        assert calc.get_value("C1") == 104

    def test_blank_is_detected_through_indirect_references(self, running_calc, tmp_path):
        book = Workbook()
        book.create_sheet("Zoë's (k); 2")
        book.defined_names["parameters"] = DefinedName("parameters", attr_text="Sheet!$Z$1")
        formulas = ["=AIC(-50,parameters)", "=AIC(-50,'Zoë''s (k); 2'!B1)", '=IF(1,aic( MIN(-50,1), $Z$1 ),"AIC(")']
        book.active.append(formulas)
        book.active.protection.sheet = True
        book.save(tmp_path / "far.xlsx")
        running_calc.open_document((tmp_path / "far.xlsx").as_uri())
        assert [running_calc.get_value_immediately(address) for address in ("A1", "B1", "C1")] == ["", "", ""]

    @pytest.mark.parametrize(
        "lookup", ["INDEX(B1:B3,{})", "OFFSET(B1,{}-1,0)", "VLOOKUP({},A1:B3,2,0)", "CHOOSE({},B1,B2,B3)"]
    )
    def test_blank_is_detected_through_lookup(self, running_calc, tmp_path, lookup):
        cells = [[row, k, f"=AIC(-50,{lookup.format(row)})"] for row, k in ((1, 2), (2, None), (3, 0))]
        self.evaluate_on_load(running_calc, tmp_path, cells, "=1", [[1]])
        assert [running_calc.get_value_immediately(f"C{row}") for row in (1, 2, 3)] == [104, "", 100]

    def test_lookup_is_rewritten_only_for_blank(self, calc):
        calc.set_formulas("A1:B1", [["2", "=AIC(-50;INDEX(A1:A2;1))"]])
        assert (calc.get_value("B1"), calc.get_formula("B1").endswith("(-50;INDEX(A1:A2;1))")) == (104, True)
        calc.set_formula("A1", "")
        assert calc.get_value_immediately("B1") in ("", "#N/A")
        assert calc.get_value("B1") == ""

    def test_formula_like_text_stays_text(self, calc):
        calc.set_formula("A1:C3", '=AIC_TABLE({"Model";"AIC"|"=1+1";100|"Größe";102})')
        assert {"=1+1", "Größe"} <= {calc.get_value(f"{column}{row}") for column in "ABC" for row in (2, 3)}

    @pytest.mark.skipif(sys.platform != "linux", reason="finds the child process through /proc")
    def test_server_process_is_shared_and_restarted(self, calc):
        calc.set_formulas("A1:A2", [["=EVIDENCE_RATIO(1;1)"], ["=EVIDENCE_RATIO(2;2)"]])
        assert [calc.get_value("A1"), calc.get_value("A2")] == [1, 1]
        (child,) = find_server_pids(calc.pid)
        os.kill(child, signal.SIGKILL)
        calc.set_formula("A3", "=EVIDENCE_RATIO(3;3)")
        assert calc.get_value("A3") == 1
        (replacement,) = find_server_pids(calc.pid)
        assert replacement != child


def find_server_pids(pid):
    if b"libreoffice.server" in Path(f"/proc/{pid}/cmdline").read_bytes():
        return [pid]
    children = subprocess.run(["pgrep", "-P", str(pid)], capture_output=True).stdout.split()
    return [server for child in children for server in find_server_pids(int(child))]


def test_missing_interpreter_fails_self_check_and_status(office, python):
    renamed_path = Path(python).rename(f"{python}.gone")
    try:
        results = read_check_results(office, office.directory / "config" / "akaike" / "akaike-self-check.xlsx")
        status = office.run_akaike("addin", "status", "--host", "libreoffice", python=sys.executable)
    finally:
        renamed_path.rename(python)
    assert set(results.values()) == {"FAIL"}
    assert status.returncode == 1
    assert f"{python}: the Python that the add-in uses is no longer there. Run akaike addin install" in status.stderr


def test_upgrade_is_detected_and_uninstall_removes_files(directory, new_function):
    office = Office(directory / "another")
    python = create_test_environment(office.directory / "env")

    def run_addin(action):
        return office.run_akaike("addin", action, "--host", "libreoffice", python=python)

    assert run_addin("install").returncode == 0
    add_later_function(office.directory / "env")
    assert "the functions have changed" in run_addin("status").stderr
    assert run_addin("install").returncode == 0
    with office.start_calc() as calc:
        calc.open_document()
        assert_computes(calc, new_function)
    assert run_addin("uninstall").returncode == 0
    assert not list(office.directory.rglob("*akaike*"))


def assert_computes(calc, new_function):
    assert calc.get_wizard_entry("NEW_TOTAL")[1] == [[item.name, item.help] for item in new_function.arguments]
    calc.set_formula("A1:C1", f'=NEW_TOTAL({{1;-2|3;4.5}};;"=say ""Δ"""{";" * 11}12)')
    assert [[calc.get_value(f"{letter}1") for letter in "ABC"]] == EXAMPLE_RESULT
    calc.set_formula("A2:C2", f'=NEW_TOTAL(1;;"noisy"{";" * 11}Z1)')
    assert [calc.get_value(f"{letter}2") for letter in "ABC"] == ["noisy", 1, "none"]
    calc.set_formula("A3", f"=NEW_TOTAL(1{';' * 12}0)")  # divides by zero
    assert calc.get_value("A3") == "#VALUE!"
