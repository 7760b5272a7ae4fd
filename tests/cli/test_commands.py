import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import write_workbook

from akaike.batch import runner as run

VALID_TABLE = "Model,AIC\na,80\nb,82\n"


def write_text_file(path, text=VALID_TABLE):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text, encoding="utf-8")


def list_names(directory):
    return sorted(path.name for path in Path(directory).glob("[!.]*"))


def read_leaders(directory):
    reports = (json.loads(path.read_text()) for path in Path(directory).glob("*.json"))
    return {report["file"]: report["comparisons"][0]["models"][0]["name"] for report in reports}


def test_report_on_samples_matches_hand_computed_weights(akaike_command):
    assert akaike_command("samples", "s").exit_code == 0
    assert akaike_command("report", "s", "--format", "xlsx,html,json").exit_code == 0
    assert {"claim_frequency.report.xlsx", "formula_tour.report.html", "index.html"} <= set(list_names("reports"))
    examples = json.loads(Path("reports/worked_examples.report.json").read_text())["comparisons"]
    # The leaders' weights, worked by hand.
    expected_weights = [0.7311, 0.6652, 0.4640, 0.8808, 0.5465, 0.4223, 0.4718, 0.5065, 0.6225]
    assert [comparison["models"][0]["weight"] for comparison in examples] == pytest.approx(expected_weights, abs=5e-5)


def test_samples_keeps_modified_file(akaike_command):
    write_text_file("s/claim_frequency.xlsx", "mine")
    assert "was not replaced" in akaike_command("samples", "s").stdout
    assert Path("s/claim_frequency.xlsx").read_text() == "mine"


def test_batch_continues_after_invalid_input_and_lists_it(akaike_command):
    write_text_file("in/good.csv")
    write_text_file("in/empty.csv", "")
    write_workbook(
        Path("in/mixed.xlsx"), Bad=[["Model", "k", "logLik"], ["<i>", -1, -5]], Good=[["Model", "AIC"], ["a", 1]]
    )
    result = akaike_command("report", "in", "missing.csv")
    assert result.exit_code == 1
    assert list_names("reports") == [
        "good.report.html",
        "good.report.xlsx",
        "index.html",
        "mixed.report.html",
        "mixed.report.xlsx",
    ]
    assert 'mixed.xlsx, sheet "Bad", cell B2: for "<i>", k is -1' in result.stderr
    assert "[4/4] missing.csv" in result.stderr
    index = Path("reports/index.html").read_text()
    assert all(
        text in index for text in ("the file is empty", "no such file", "&lt;i&gt;", 'href="./good.report.html"')
    )
    assert "k is -1" in Path("reports/mixed.report.html").read_text()


def test_report_into_input_directory_is_idempotent(akaike_command):
    write_text_file("in/fits.csv")
    write_text_file("in/~$fits.xlsx", "lock")
    write_text_file("in/README.txt", "These are our AIC tables.")
    runs = []
    for _ in range(2):
        result = akaike_command("report", "in", "-o", "in", "--format", "xlsx,html,md,json")
        runs.append((result.exit_code, result.output, list_names("in"), Path("in/index.html").read_text()))
    assert runs[0] == runs[1]
    assert runs[0][0] == 0


def test_batch_assigns_unique_names_to_duplicate_file_names(akaike_command):
    files = [
        "2023/motor.csv",
        "2024/motor.csv",
        "2024/motor.tsv",
        "2024-motor.csv",
        "deep/2024/motor.csv",
        "Home.csv",
        "x/home.csv",
    ]
    for index, name in enumerate(files):
        write_text_file(f"in/{name}", f"Model,AIC\nm{index},1\n")
    assert akaike_command("report", "in", "in/Home.csv", "--format", "json").exit_code == 0
    assert sorted(read_leaders("reports").values()) == [f"m{index}" for index in range(len(files))]
    assert len({name.casefold() for name in list_names("reports")}) == len(files) + 1


def test_parallel_batch_matches_serial_batch(akaike_command, monkeypatch):
    for index in range(6):
        write_text_file(f"in/{index}.csv", f"Model,AIC\nm{index},1\n" if index != 4 else "")
    serial_result = akaike_command("report", "in", "--format", "json", "-o", "serial")
    monkeypatch.setattr(run, "_MIN_PARALLEL_SECONDS", 0)
    monkeypatch.setattr(run, "get_worker_count", lambda: 2)
    parallel_result = akaike_command("report", "in", "--format", "json", "-o", "parallel")
    assert (parallel_result.stderr, read_leaders("parallel")) == (serial_result.stderr, read_leaders("serial"))
    assert len(read_leaders("parallel")) == 5


def test_compare_reads_stdin_and_prints_ranking_and_caveats(akaike_command):
    result = akaike_command("compare", "-", stdin="  df AIC\na  2  80\nb  3  82\n")
    assert "1 a 80.00 0.00 0.7311 0.7311 yes" in " ".join(result.stdout.split())
    assert "Not probabilities" in result.stdout
    assert (result.exit_code, result.stderr, list_names(".")) == (0, "", [])


def test_compare_includes_errors_in_json(akaike_command):
    result = akaike_command("compare", "-", "--json", stdin="Model,AIC\na,8O\n")
    assert result.exit_code == 1
    assert json.loads(result.stdout)["errors"][0]["source"] == "stdin, cell B2"


def test_compare_applies_reading_options_and_writes_report(akaike_command):
    write_workbook(Path("f.xlsx"), Other=[["AIC"], [1]], Fits=[["Model", "df", "Fit", "AIC"], ["a", 2, -50, 7]])
    options = [
        "--sheet",
        "Fits",
        "--column",
        "k=df",
        "--column",
        "loglik=Fit",
        "--use",
        "loglik",
        "--n",
        20,
        "--c-hat",
        2,
    ]
    result = akaike_command("compare", "f.xlsx", *options, "--criterion", "qaicc", "--json", "-o", "out")
    assert json.loads(result.stdout)["comparisons"][0]["models"][0]["score"] == 50 + 6 + 24 / 16
    assert list_names("out") == ["f.report.html", "f.report.xlsx", "index.html"]


@pytest.mark.parametrize(
    "options",
    [
        ["--criterion", "DIC"],
        ["--format", "pdf"],
        ["--n", "0"],
        ["--c-hat", "nan"],
        ["--column", "k"],
        ["--column", "x=y"],
    ],
)
def test_usage_error_exits_with_status_2(akaike_command, options):
    write_text_file("fits.csv")
    assert akaike_command("report", "fits.csv", *options).exit_code == 2


def test_unknown_family_is_a_usage_error(akaike_command):
    assert akaike_command("fit", "severity", "missing.csv", "--families", "gama").exit_code == 2


def test_compare_survives_console_encoding_that_lacks_a_character(tmp_path):
    write_text_file(tmp_path / "模型.csv", "Model,AIC\n模型,80\nb,82\n")
    command = [sys.executable, "-c", "from akaike.cli import main; main()", "compare", tmp_path / "模型.csv"]
    result = subprocess.run(command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, check=True)
    assert b"0.7311" in result.stdout
