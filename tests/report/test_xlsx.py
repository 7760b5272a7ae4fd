import hashlib
import zipfile

import pytest
from helpers import compute_reference_weights, write_workbook
from openpyxl import load_workbook

from akaike import __version__

SCORES = {"Gamma": 5118.237, "Weibull": 5120.7, "Pareto": 5119.05, "Exponential": 8000}
SPECIAL_NAMES = [
    "=1+1",
    "<b>x</b>",
    "+ncd",
    "@risk",
    "'quoted",
    'say "hi"',
    "<r>x</r>",
    "{=1+1}",
    "https://example.com",
]


@pytest.fixture
def write_report(akaike_command, tmp_path):
    def run_report(rows, *options, name="fits"):
        source = write_workbook(tmp_path / f"{name}.xlsx", Fits=rows)
        assert akaike_command("report", source, "-o", "out", *options).exit_code == 0
        return tmp_path / "out" / f"{name}.report.xlsx"

    return run_report


def read_column(sheet, heading, row_count):
    """The values under a heading of the table that starts in row 3, by model."""
    headings, *rows = sheet.iter_rows(min_row=3, max_row=3 + row_count, values_only=True)
    return {row[headings.index("Model")]: row[headings.index(heading)] for row in rows}


def read_strings(sheet):
    return [cell for row in sheet.iter_rows(values_only=True) for cell in row if isinstance(cell, str)]


def test_results_sheet_has_finding_values_chart_and_caveats(write_report):
    path = write_report([["Model", "AIC"], *SCORES.items()])
    sheet = load_workbook(path, data_only=True).worksheets[0]
    assert sheet["A1"].value.startswith('"Gamma" has the lowest AIC of the 4 models and 51.1% of the weight')
    assert read_column(sheet, "Weight", 4) == pytest.approx(
        dict(zip(SCORES, compute_reference_weights(SCORES.values()), strict=True)), rel=1e-12
    )
    assert {"A close call", "Only for this set", "Not probabilities"} <= set(read_strings(sheet))
    assert (sheet.freeze_panes, sheet.sheet_properties.pageSetUpPr.fitToPage, sheet.page_setup.fitToHeight) == (
        "A4",
        True,
        0,
    )
    assert b"Report!$F$4:$F$7" in zipfile.ZipFile(path).read("xl/charts/chart1.xml")


def test_results_sheet_has_source_hash_and_version(write_report, tmp_path):
    strings = read_strings(load_workbook(write_report([[], ["Model", "AIC"], *SCORES.items()])).worksheets[0])
    digest = hashlib.sha256((tmp_path / "fits.xlsx").read_bytes()).hexdigest()
    assert {"fits.xlsx, Fits!A2:B6", digest, f"Calculated by akaike {__version__}."} <= set(strings)
    assert str(tmp_path) not in " ".join(strings)


def test_model_names_are_written_as_strings(write_report):
    workbook = load_workbook(
        write_report(
            [
                ["=2+2"],
                ["Model", "AIC"],
                *([name, 100 + index] for index, name in enumerate(SPECIAL_NAMES)),
                ["=3+3", "NA"],
            ]
        )
    )
    for sheet in workbook:
        assert list(read_column(sheet, "Weight", len(SPECIAL_NAMES))) == SPECIAL_NAMES
        formulas = [cell.value for row in sheet.iter_rows() for cell in row if cell.data_type == "f"]
        assert not [formula for formula in formulas if any(text in formula for text in ("1+1", "2+2", "3+3"))]


def test_sheet_names_are_valid_and_unique(write_report):
    labels = ["Fire/Storm: [2024]?", "Workings", "x" * 40 + "1", "x" * 40 + "2", "'"]
    workbook = load_workbook(
        write_report([["Peril", "Model", "AIC"], *([label, name, 5] for label in labels for name in "ab")])
    )
    assert workbook.sheetnames[:4] == ["Fire Storm 2024", "Workings", "Workings (2)", "Workings 2"]
    assert len(set(workbook.sheetnames)) == 10
    assert max(map(len, workbook.sheetnames)) <= 31


FITS = [["Model", "logLik", "k"], ["a", -50.123456789012345, 2], ["b", -49.5, 3], ["c", -47.25, 6]]
WORKINGS_CASES = {
    "scores": ([["Model", "AIC"], *SCORES.items()], [], list(SCORES.values())),
    "huge": ([["Model", "AIC"], ["a", 1e15], ["b", 1e15 + 1], ["c", 1e15 + 3]], [], [0, 1, 3]),
    "negative": ([["Model", "AIC"], ["a", -464.945], ["b", -464.023], ["c", -458.3]], [], [-464.945, -464.023, -458.3]),
    "deltas": ([["Model", "dAIC"], ["a", 0], ["b", 0.3], ["c", 1.6]], [], [0, 0.3, 1.6]),
    "aic": (FITS, [], [100.24691357802469 + 4, 99 + 6, 94.5 + 12]),
    "aicc": (FITS, ["--criterion", "AICc", "--n", 20], [104.24691357802469 + 12 / 17, 105 + 24 / 16, 106.5 + 84 / 13]),
    "bic": (FITS, ["--criterion", "BIC", "--n", 1], [100.24691357802469, 99, 94.5]),
    "qaic": (FITS, ["--c-hat", 2], [50.123456789012345 + 6, 49.5 + 8, 47.25 + 14]),
    "qaicc": (FITS, ["--criterion", "QAICc", "--c-hat", 2, "--n", 20], [56.123456789012345 + 24 / 16, 57.5 + 40 / 15, 61.25 + 112 / 12]),
}  # fmt: skip


@pytest.mark.parametrize("case", WORKINGS_CASES)
def test_workings_formulas_have_stored_values(write_report, case):
    rows, options, scores = WORKINGS_CASES[case]
    path = write_report(rows, *options)
    sheet = load_workbook(path, data_only=True)["Workings"]
    expected = dict(zip((row[0] for row in rows[1:]), compute_reference_weights(scores), strict=True))
    assert read_column(sheet, "Weight", len(scores)) == pytest.approx(expected, abs=1e-12)
    assert read_strings(sheet).count("OK") == 3
    assert read_column(load_workbook(path)["Workings"], "Weight", 1).popitem()[1].startswith("=IF(")


def test_workings_recalculate_in_calc_with_and_without_leader(write_report, convert_in_calc):
    expected = {}
    for name, (rows, options, scores) in WORKINGS_CASES.items():
        path = write_report(rows, *options, name=name)
        expected[path] = dict(zip((row[0] for row in rows[1:]), scores, strict=True))
        workbook = load_workbook(path)
        # Calc trusts stored values, so the copies are saved by openpyxl, which drops them.
        workbook.save(path)
        workbook["Workings"]["A4"] = 0
        workbook.save(switched_path := path.with_name(f"{name}-switched.xlsx"))
        expected[switched_path] = {
            model: score for model, score in expected[path].items() if model != workbook["Workings"]["B4"].value
        }
    for (path, scores), calculated in zip(expected.items(), convert_in_calc(list(expected), "xlsx"), strict=True):
        sheet = load_workbook(calculated, data_only=True)["Workings"]
        row_count = len(scores) + ("switched" in path.name)
        weights = {
            model: weight
            for model, weight in read_column(sheet, "Weight", row_count).items()
            if weight not in (None, "")
        }
        assert weights == pytest.approx(
            dict(zip(scores, compute_reference_weights(scores.values()), strict=True)), abs=1e-12
        ), path.name
        assert read_strings(sheet).count("OK") == 3
