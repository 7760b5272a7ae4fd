"""Curve data through the command and the worksheet functions. Expected values are from numpy and scipy."""

import json

import numpy as np
import pytest
from click.testing import CliRunner
from helpers import write_workbook
from scipy import optimize, stats

from akaike.cli import main
from akaike.worksheet import ErrorValue, call_function

X = np.array([0.0, 5, 10, 15, 30, 45, 105])
Y = (2 + 0.5 * X[:, None] + np.random.default_rng(1).normal(0, 1, (7, 3))).round(2)
ROWS = [[x, *y] for x, y in zip(X.tolist(), Y.tolist(), strict=True)]
LOG_DOSES = np.arange(-10, -3.9, 0.5)
RESPONSES = (5 + 90 / (1 + 10 ** (-7.2 - LOG_DOSES)) + np.random.default_rng(2).normal(0, 2, 13)).round(2)


def compute_line_rss(x, y):
    return np.polyfit(x, y, 1, full=True)[1][0]


POOLED_RSS, FIRST_RSS = compute_line_rss(X.repeat(3), Y.ravel()), compute_line_rss(X, Y[:, 0])


@pytest.fixture
def run_command(tmp_path):
    def invoke_command(rows, *options, suffix="csv"):
        path = tmp_path / f"points.{suffix}"
        if suffix == "xlsx":
            write_workbook(path, Notes=[["Nothing here"]], Assay=rows)
        else:
            path.write_text("\n".join(",".join("" if cell is None else str(cell) for cell in row) for row in rows))
        return CliRunner().invoke(main, ["fit", "curve", str(path), *options])

    return invoke_command


def get_comparison(result):
    assert result.exit_code == 0, result.output
    (comparison,) = json.loads(result.stdout)["comparisons"]
    return comparison


def get_model(result, name):
    return next(model for model in get_comparison(result)["models"] if model["name"] == name)


def build_column(values):
    return [[value] for value in list(values)]


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize(
    ("header", "options"),
    [
        (["t", "a", "b", "c"], ["--x=T", "--y=a,b,c"]),
        (["t", "a", "b", "c"], ["--x=t", "--y=a", "--y=b", "--y=c"]),
        (["t", "OD", "OD", "OD"], ["--x=t", "--y=OD"]),
        (["t", "OD 1", "OD 2", "OD_3"], ["--x=t", "--y=OD"]),
        (["t", "Rep1", "Rep2", "Rep3"], ["--x=t", "--y=Rep"]),
        (["t", "OD", None, None], ["--x=t", "--y=B:D"]),
        (None, ["--x=A:A", "--y=B:D"]),
    ],
)
def test_replicate_columns_are_stacked(run_command, header, options, suffix):
    if header is None and suffix == "xlsx":
        header = [None] * 4
    result = run_command([header, *ROWS] if header else ROWS, *options, "--curves=line", "--json", suffix=suffix)
    assert get_comparison(result)["n"] == 21
    assert get_model(result, "line")["rss"] == pytest.approx(POOLED_RSS)


@pytest.mark.parametrize(
    "extra_rows",
    [
        [],
        [["Total", Y[:, 0].sum()]],
        [[], ["Mean", Y[:, 0].mean()]],
        [[50, None], ["NA", 3]],
    ],
)
def test_titles_summaries_and_incomplete_rows_are_skipped(run_command, extra_rows):
    rows = [["Plate 4"], [], ["t", "OD"], *(row[:2] for row in ROWS), *extra_rows]
    result = run_command(rows, "--x=t", "--y=OD", "--curves=line", "--json", suffix="xlsx")
    assert get_model(result, "line")["rss"] == pytest.approx(FIRST_RSS)


def test_y_equal_to_sum_of_previous_values_is_a_point(run_command):
    rows = [["x", "y"], *enumerate([1, 1, 2, 4, 8, 16, 32, 64, 128, 256])]
    assert get_comparison(run_command(rows, "--x=x", "--y=y", "--curves=line", "--json"))["n"] == 10


@pytest.mark.parametrize(
    ("heading", "logs", "options"),
    [
        ("log[Agonist], M", LOG_DOSES, []),
        ("ln dose", LOG_DOSES * np.log(10), []),
        ("Level", LOG_DOSES, ["--log-x"]),
    ],
)
def test_log_doses_give_ec50_in_doses(run_command, heading, logs, options):
    (_, _, log_ec50), _ = optimize.curve_fit(
        lambda x, low, high, center: low + (high - low) / (1 + 10 ** (center - x)), LOG_DOSES, RESPONSES, (5, 95, -7)
    )
    rows = [[heading, "y"], *zip(logs.tolist(), RESPONSES.tolist(), strict=True)]
    result = run_command(rows, "--x", heading, "--y=y", "--curves=logistic3", "--json", *options, suffix="xlsx")
    assert get_model(result, "logistic3")["params"]["ec50"] == pytest.approx(10**log_ec50, rel=1e-4)


def test_line_is_fitted_to_logarithms_as_given(run_command):
    rows = [["log dose", "y"], *zip(LOG_DOSES, RESPONSES, strict=True)]
    result = run_command(rows, "--x=log dose", "--y=y", "--curves=line", "--json")
    assert get_model(result, "line")["rss"] == pytest.approx(compute_line_rss(LOG_DOSES, RESPONSES))


def test_groups_in_rows_and_in_headings_give_separate_fits(run_command):
    treated = Y[:, 1:] + 6
    expected = FIRST_RSS + compute_line_rss(X.repeat(2), treated.ravel())
    wide = [["t", "Control", "Drug", None], *np.column_stack([X, Y[:, 0], treated]).tolist()]
    long = [["t", "y", "Arm"], *([row[0], row[column], arm] for row in wide[1:] for column, arm in enumerate(["Control", "Drug", "drug"], 1))]  # fmt: skip
    for rows, options in ((wide, ["--y=Control,Drug", "--group=headings"]), (long, ["--y=y", "--group=Arm"])):
        result = run_command(rows, "--x=t", *options, "--curves=line", "--json")
        assert get_model(result, "line, separate")["rss"] == pytest.approx(expected)


def test_weights_apply_to_every_replicate(run_command):
    weights = np.arange(7.0)
    rows = [["t", "a", "b", "c", "w"], *([*row, weight] for row, weight in zip(ROWS, weights, strict=True))]
    result = run_command(rows, "--x=t", "--y=a,b,c", "--weights=w", "--curves=line", "--json")
    slope, _ = np.polyfit(X.repeat(3), Y.ravel(), 1, w=np.sqrt(weights.repeat(3)))
    assert get_comparison(result)["n"] == 18
    assert get_model(result, "line")["params"]["slope"] == pytest.approx(slope)


@pytest.mark.parametrize(
    ("rows", "options", "expected"),
    [
        ([["t", "y"], [1, 2], [2, "<0.5"], [3, 4], [4, 5]], [], 'cell B3: "y" is the text "<0.5"'),
        ([["t", "y"], [1, 2], [2, "3.5*"], [3, 4], [4, 5]], [], "cell B3"),
        ([["t", "y"], [1, 2], [None, 3], [2, 4], [None, 5], [3, 7], [None, 6]], [], "Fill in every row"),
        ([["t", "y"], [1, 2], [1, 3], [1, 4], [1, 6]], [], "point has x = 1"),
        ([["t", "y", "s"], [1, 2, 1], [2, None, 1], [3, 4, -1], [4, 7, 1]], ["--sd=s"], "cell C4"),
        ([["t", "y", None, None], *ROWS], [], "--y B:D or --y B:B"),
        ([["t", "y"], [1, 2], [2, 3], [3, 5], [4, 6], [10, 16]], [], "may be a total"),
        ([["time", "y"], [1, 2]], [], 'no column headed "t"'),
        ([["t", "Y value"], [1, 2]], [], '"Y value"'),
        ([["t", "y"], [1, 2], [10, 3], [1000, 4]], ["--log-x"], "--linear-x"),
        ([["t", "y"], [1, 2]], ["--start=a"], "a=1,b=0.5"),
        ([["t", "y"], [1, 2]], ["--predict=inf"], "not a finite number"),
    ],
)
def test_invalid_input_names_cause_and_location(run_command, rows, options, expected):
    result = run_command(rows, "--x=t", "--y=y", *options)
    assert isinstance(result.exception, SystemExit)
    assert expected in result.output


def test_reports_of_two_y_columns_are_both_kept(run_command, tmp_path):
    for name in "ab":
        options = [f"--y={name}", "--curves=line,quadratic", "--predict=20", "--interpolate=12"]
        result = run_command([["t", "a", "b", "c"], *ROWS], "--x=t", *options, f"--output={tmp_path / 'out'}")
        assert result.exit_code == 0, result.output
    first, _ = (path.read_text(encoding="utf-8") for path in (tmp_path / "out").glob("points*.html"))
    for title in ("Data and leading curves", "Residuals of the leader", "Model-averaged predictions", "Interpolated"):
        assert title in first


@pytest.mark.parametrize(
    ("x", "y"),
    [
        (build_column(X), Y.tolist()),
        ([["t"], *build_column(X), [""]], [["OD", "", ""], *Y.tolist(), ["", "", ""]]),
        ([X.tolist()], Y.T.tolist()),
    ],
)
def test_fit_curve_reads_either_orientation(x, y):
    header, first, *_ = call_function("FIT_CURVE", [x, y, "mine=a+b*x"])
    assert (first[1], first[header.index("RSS")]) == ("mine", pytest.approx(POOLED_RSS))


def test_fit_curve_reads_group_labels_above_replicates():
    rows = call_function("FIT_CURVE", [build_column(X), Y.tolist(), "line", *[None] * 4, [["A", "B", ""]]])
    rss = next(row[rows[0].index("RSS")] for row in rows if row[1] == "line, separate")
    assert rss == pytest.approx(FIRST_RSS + compute_line_rss(X.repeat(2), Y[:, 1:].ravel()))


def test_predict_curve_aligns_rows_with_new_x():
    line = stats.linregress(X, Y[:, 0])
    points = [build_column(X), build_column(Y[:, 0])]
    header, first, blank, second = call_function("PREDICT_CURVE", [*points, build_column(["t", 40, None, 20]), "line"])
    assert (header[0], blank) == ("Prediction", ["", "", ""])
    assert [first[0], second[0]] == pytest.approx([line.intercept + line.slope * x for x in (40, 20)])
    assert first[1] < first[0] < first[2]
    ((x, _, _),) = call_function("PREDICT_CURVE", [*points, 12, "line", *[None] * 4, True])
    assert x == pytest.approx((12 - line.intercept) / line.slope)


@pytest.mark.parametrize(
    ("y", "expected"),
    [(build_column(Y[:5, 0]), "Argument y"), (build_column([1, 2, "3O", 4, 5, 6, 8]), "Argument y, cell 3")],
)
def test_fit_curve_names_invalid_argument(y, expected):
    result = call_function("FIT_CURVE", [build_column(X), y])
    assert isinstance(result, ErrorValue)
    assert expected in result.reason


def test_report_keeps_name_of_expression_and_lists_rows_on_request(run_command, tmp_path):
    options = ["--model=a+b*x", "--curves=michaelis_menten", "--include-data", "--format=md", f"--output={tmp_path}"]
    result = run_command([["t", "a", "b", "c"], *ROWS], "--x=t", "--y=a", "--all", *options)
    assert '"a+b*x"' in result.stdout
    assert "Michaelis–Menten" in result.stdout
    assert "all 7 rows" in (tmp_path / "points.report.md").read_text(encoding="utf-8")


def test_dates_percentages_and_heading_units_are_read(run_command):
    dates = (np.datetime64("2024-02-20") + X.astype(int).astype("timedelta64[D]")).astype(str)
    rows = [["Date", "Cover (%)"], *((day, f"{value}%") for day, value in zip(dates, Y[:, 0], strict=True))]
    result = run_command(rows, "--x=Date", "--y=Cover", "--curves=line", "--json")
    assert get_model(result, "line")["params"]["slope"] == pytest.approx(np.polyfit(X, Y[:, 0], 1)[0])


def test_fit_curve_takes_one_sd_and_a_range_of_starting_values():
    arguments = [build_column(X), build_column(Y[:, 0]), "a+b*x", None, 2, *[None] * 4, [["a", 1], ["b", 0.5]]]
    header, first, *_ = call_function("FIT_CURVE", arguments)
    assert first[header.index("RSS")] == pytest.approx(FIRST_RSS / 4)


def test_fit_curve_names_missing_markers():
    rows = call_function("FIT_CURVE", [build_column(X), build_column([*Y[:6, 0], "n.d."]), "line"])
    assert any('1 blank or missing value of y, entered as "n.d."' in str(cell) for row in rows for cell in row)


@pytest.mark.parametrize("name", ["logistic3", "logistic4", "logistic5"])
def test_bottom_is_lower_plateau_of_inhibition_curve(run_command, name):
    rows = [["x", "y"], *zip(10**LOG_DOSES, 100 - RESPONSES, strict=True)]
    model = get_model(run_command(rows, "--x=x", "--y=y", f"--curves={name}", "--json"), name)
    assert [model["params"]["bottom"], model["params"]["top"]] == pytest.approx([5, 95], abs=5)
