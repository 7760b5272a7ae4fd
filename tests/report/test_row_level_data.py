"""A report holds individual input rows only if --include-data is given."""

import json
import re
from pathlib import Path
from xml.etree import ElementTree
from zipfile import ZipFile

import numpy as np
import pytest
from numpy.testing import assert_allclose
from openpyxl import load_workbook

from akaike.report.builders import input_rows

LOSSES = np.random.default_rng(7).lognormal(9, 1.2, 60).round(3)
SEVERITY_ARGUMENTS = ("fit", "severity", "data.csv", "--families", "lognormal,gamma")
GLM_ARGUMENTS = ("fit", "glm", "data.csv", "--response", "y", "--family", "gaussian", "--model", "Zone")


@pytest.fixture
def write_reports(akaike_command):
    def run_command(columns, *arguments):
        rows = [columns, *zip(*columns.values(), strict=True)]
        Path("data.csv").write_text("\n".join(",".join(map(str, row)) for row in rows))
        result = akaike_command(*arguments, "-o", "out", "--format", "xlsx,html,md,json")
        assert result.exit_code == 0, result.stderr
        return {path.suffix[1:]: path for path in Path("out").glob("data*.report.*")}

    return run_command


def read_all_text(path):
    """For a workbook, every XML part, including the chart caches."""
    if path.suffix != ".xlsx":
        return path.read_text(encoding="utf-8")
    with ZipFile(path) as archive:
        return " ".join(archive.read(name).decode() for name in archive.namelist())


def count_disclosed(path, values):
    numbers = np.array(re.findall(r"\d+\.\d+", read_all_text(path)), dtype=float)
    return sum(np.isclose(numbers, value, rtol=1e-12, atol=0).any() for value in values)


def read_chart_points(workbook_path, title):
    """The cached x and y values of each series of the chart that has `title`."""
    with ZipFile(workbook_path) as archive:
        parts = [archive.read(name) for name in archive.namelist() if name.startswith("xl/charts/chart")]
    (chart,) = (ElementTree.fromstring(part) for part in parts if f">{title}<".encode() in part)
    return [
        [[float(value.text) for value in series.iterfind(f"{{*}}{axis}//{{*}}v")] for axis in ("xVal", "yVal")]
        for series in chart.iterfind(".//{*}ser")
    ]


def test_default_reports_disclose_no_loss(write_reports):
    paths = write_reports({"Loss": LOSSES}, *SEVERITY_ARGUMENTS)
    assert {suffix: count_disclosed(path, LOSSES) for suffix, path in paths.items()} == dict.fromkeys(paths, 0)
    assert len(paths) == 4
    assert {sheet.sheet_state for sheet in load_workbook(paths["xlsx"])} == {"visible"}
    # SVG coordinates would disclose the losses too, if there were one marker for each.
    marker_counts = [path.count("h0") for path in re.findall(r'class="dots[^>]*', read_all_text(paths["html"]))]
    assert 0 < max(marker_counts) <= len(LOSSES) / 3


def test_binned_tail_and_quantiles_match_empirical_survival(write_reports):
    path = write_reports({"Loss": LOSSES}, "fit", "severity", "data.csv", "--families", "exponential")["xlsx"]
    (thresholds, survival), (_, fitted_survival) = read_chart_points(path, "Tail")
    assert len(thresholds) >= 5
    assert_allclose(survival, [(threshold < LOSSES).mean() for threshold in thresholds])
    # The maximum likelihood estimate of the exponential scale is the sample mean.
    assert_allclose(fitted_survival, np.exp(-np.array(thresholds) / LOSSES.mean())[: len(fitted_survival)], rtol=1e-5)
    _, (fitted_quantiles, observed_quantiles) = read_chart_points(path, "Q-Q plot")
    assert observed_quantiles == thresholds
    assert_allclose(fitted_quantiles, -LOSSES.mean() * np.log(survival), rtol=1e-5)


def test_include_data_lists_every_loss_visibly(write_reports):
    paths = write_reports({"Loss": LOSSES}, *SEVERITY_ARGUMENTS, "--include-data")
    for path in paths.values():
        assert count_disclosed(path, LOSSES) == len(LOSSES), path
        assert "Row-level data: all 60 rows" in read_all_text(path)
    workbook = load_workbook(paths["xlsx"])
    assert {sheet.sheet_state for sheet in workbook} == {"visible"}
    assert [cell.value for cell in workbook["Individual rows"]["A"][3:]] == ["Ground-up loss", *LOSSES]


def test_truncated_listing_states_row_count(write_reports, monkeypatch):
    monkeypatch.setattr(input_rows, "MAX_LISTED_ROWS", 10)
    path = write_reports({"Loss": LOSSES}, *SEVERITY_ARGUMENTS, "--include-data")["json"]
    data = json.loads(path.read_text())["comparisons"][0]["data"]
    assert "the first 10 of 60 rows" in data["title"]
    assert data["rows"] == [[loss] for loss in LOSSES[:10]]


def test_residual_bin_never_holds_a_single_row(write_reports):
    # The row in zone B has the lowest fitted mean, and the other rows are tied.
    responses = np.r_[1.234567, np.random.default_rng(1).normal(50, 3, 139).round(6)]
    columns = {"y": responses, "Zone": ["B", *"A" * 139]}
    path = write_reports(columns, *GLM_ARGUMENTS)["xlsx"]
    _, (_, observed_means) = read_chart_points(path, "Observed against fitted")
    assert observed_means == pytest.approx([responses.mean()])


def test_include_data_lists_regression_rows(write_reports):
    columns = {"y": LOSSES, "Zone": ["north", "=1+1"] * 30}
    paths = write_reports(columns, *GLM_ARGUMENTS, "--include-data")
    rows = load_workbook(paths["xlsx"])["Individual rows"].iter_rows(min_row=4, max_col=2, values_only=True)
    assert list(rows) == [("y", "Zone"), *zip(*columns.values(), strict=True)]
