"""Parsing of claims through the command, worksheet functions and Python. Expected values are closed forms."""

import json
import math
from xml.etree import ElementTree
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from helpers import (
    compute_reference_weights,
    get_specific_caveats,
    read_comparisons,
    read_error_message,
    read_single_comparison,
    write_workbook,
)
from openpyxl import load_workbook
from scipy import optimize, stats

import akaike
from akaike.parsing.options import FitOptions
from akaike.report.builders.findings import describe_finding
from akaike.worksheet import ErrorValue, call_function

LOSSES = (np.random.default_rng(1).lognormal(8, 1, 40) + 500).round(2)
MEAN = LOSSES.mean()
SEVERITY, FREQUENCY = FitOptions("severity", "exponential"), FitOptions("frequency", "poisson")


def build_text(heading, format_row):
    return heading + "".join(f"{format_row(index, loss)}\n" for index, loss in enumerate(LOSSES.tolist()))


def approximate_scale(comparison):
    """The exponential scale is the total above the deductibles divided by the number of uncensored losses."""
    return pytest.approx(comparison.leader.params["scale"], rel=1e-6)


LAYOUTS = {
    "no heading": build_text("", lambda index, x: x),
    "any heading on one column": build_text("Schaden\n", lambda index, x: x),
    "decimal commas in one column": build_text("Loss\n", lambda index, x: f"{x:.2f}".replace(".", ",")),
    "thousands marks in one column": build_text("Loss\n", lambda index, x: f"{x:,.2f}"),
    "currency signs": build_text("Claim,Loss (USD)\n", lambda index, x: f'C{index},"${x:,.2f}"'),
    "a title with a comma": build_text("Motor claims, 2024\n\nClaim amount\n", lambda index, x: x),
    "other columns": build_text("Claim #,Date,Incurred\n", lambda index, x: f"{index},2024-01-03,{x}"),
    "semicolons": build_text("Nr;Loss\n", lambda index, x: f"{index};{x:.2f}".replace(".", ",")),
    "R's write.csv": build_text('"","x"\n', lambda index, x: f'"{index + 1}",{x}'),
    "R's write.table": build_text('"loss" "ded"\n', lambda index, x: f'"{index + 1}" {x} 0'),
    "a labelled total": build_text("Claim,Loss\n", lambda index, x: f"C{index},{x}")
    + f"Total,{LOSSES.sum():.2f}\nMean,{MEAN}\n",
    "an unlabelled total": build_text("Loss\n", lambda index, x: x) + f"{LOSSES.sum():.2f}\n",
    "units and a footnote": build_text("Claim,Loss\n,(EUR)\n", lambda index, x: f"C{index},{x}")
    + "Source: claims system\n",
    "no terms": build_text("Loss,Deductible,Limit\n", lambda index, x: f"{x},nil,unlimited"),
}


@pytest.mark.parametrize("text", LAYOUTS.values(), ids=LAYOUTS)
def test_losses_are_invariant_to_layout(text):
    comparison = read_single_comparison(text, fitting=SEVERITY)
    assert (comparison.n, approximate_scale(comparison)) == (40, MEAN)


def test_decimal_mark_is_not_inferred_from_integer_column():
    assert (
        approximate_scale(read_single_comparison("Loss,Deductible\n1.250,1\n2.125,1\n5.625,1\n", fitting=SEVERITY)) == 2
    )


def test_deductibles_truncate_and_limits_censor():
    text = build_text("Loss,Excess,Limit\n", lambda index, x: f"{x},{index % 2 * 500},9000")
    expected = (np.minimum(LOSSES, 9000).sum() - 20 * 500) / (LOSSES < 9000).sum()
    assert approximate_scale(read_single_comparison(text, fitting=SEVERITY)) == expected


def test_censoring_flag_censors_loss():
    text = build_text("Loss,Censored\n", lambda index, x: f"{x},{'yes' if index < 8 else 'no'}")
    assert approximate_scale(read_single_comparison(text, fitting=SEVERITY)) == LOSSES.sum() / 32


def test_ambiguous_amount_and_limit_basis_require_options():
    text = build_text("Paid,Deductible,Policy limit\n", lambda index, x: f"{min(x, 9000)},250,9000")
    assert "net_of_deductible=True" in read_error_message(text, fitting=SEVERITY)
    assert "limit_basis=" in read_error_message(text, fitting=FitOptions("severity", net_of_deductible=True))
    explicit_options = FitOptions("severity", "exponential", net_of_deductible=True, limit_basis="payment")
    assert (
        approximate_scale(read_single_comparison(text, fitting=explicit_options))
        == np.minimum(LOSSES, 9000).sum() / (LOSSES < 9000).sum()
    )


@pytest.mark.parametrize(
    "text",
    [
        'Band,Number of claims\n"0-1,000",20\n"1,001-5,000",35\n"over 5,000",17\nTotal,72\n',
        "From\tTo\tClaims\n0\t1000\t20\n1000\t5000\t35\n5000\t\t17\n",
        "Size band;Count\nup to 1k;20\n1k to 5k;35\n5k+;17\n",
    ],
)
def test_band_formats_give_equal_likelihood(text):
    def compute_negative_loglik(mean):
        return -np.log(np.diff(stats.expon(scale=mean).cdf([0, 1000, 5000, np.inf]))) @ [20, 35, 17]

    assert read_single_comparison(text, fitting=SEVERITY).leader.loglik == pytest.approx(
        -optimize.minimize_scalar(compute_negative_loglik, (1e3, 5e3)).fun
    )


@pytest.mark.parametrize("open_class", ["3+", "3 or more", ">2", "≥3"])
def test_open_class_is_right_censored(open_class):
    def compute_negative_loglik(mean):
        return -np.append(stats.poisson.logpmf([0, 1, 2], mean), stats.poisson.logsf(2, mean)) @ [50, 30, 10, 9]

    comparison = read_single_comparison(
        f"Claims,Policies\n0,50\n1,30\n2,10\n{open_class},9\nTotal,99\n", fitting=FREQUENCY
    )
    assert (comparison.n, comparison.leader.loglik) == (
        99,
        pytest.approx(-optimize.minimize_scalar(compute_negative_loglik, (0.5, 1)).fun),
    )


def test_frequency_mean_is_per_unit_exposure():
    comparison = read_single_comparison("Claims,Policy years\n0,1\n1,0.5\n0,1\n4,1.5\n", fitting=FREQUENCY)
    assert comparison.leader.params["mean"] == pytest.approx(5 / 4)


@pytest.mark.parametrize(
    ("text", "fitting", "expected_message"),
    [
        ("Loss\n5\n0\n7\n-2\n", SEVERITY, "cells A3 and A5: the loss is 0"),
        ("Loss\n5\nNA\n7\n", SEVERITY, "cell A3"),
        ("Claim,Loss\na,5\nb,\nc,7\n", SEVERITY, "cell B3: the value is blank"),
        ("Loss,Deductible\n500,100\n50,100\n", SEVERITY, "cell A3: the loss of 50"),
        ("Loss\n5\n5\n", SEVERITY, "too few distinct values"),
        ("Loss\n$5\n€7\n$9\n", SEVERITY, "different currencies"),
        ("Paid,Incurred\n1,2\n3,5\n", SEVERITY, "could each be the value column"),
        ("Claim,Loss\na,1,250.50\nb,300\n", SEVERITY, "row 2: this row has more fields"),
        ("1,200\n2,350\n3,120\n", SEVERITY, "there are no headings"),
        ("Nr,Schaden\n1,5\n2,7\n", SEVERITY, "{'value': 'HEADING'}"),
        ("Claims\n0\n1.5\n2\n", FREQUENCY, "cell A3: the number of claims is 1.5"),
        ("Claims,Exposure\n0,1\n1,0\n2,1\n", FREQUENCY, "cell B3: the exposure is 0"),
        ("Claims,Policies\n12,100\n30,220\n12,90\n", FREQUENCY, "{'exposure': 'HEADING'}"),
    ],
)
def test_error_names_location_and_cause(text, fitting, expected_message):
    assert expected_message in read_error_message(text, fitting=fitting)


def test_severity_table_is_detected_and_split_by_segment():
    text = build_text("Peril,Loss\n", lambda index, x: f"{('Fire', 'Flood', 'FIRE', 'Flood')[index % 4]},{x}")
    fire, flood = read_comparisons(text, fitting=FitOptions(families="exponential"))
    assert (fire.title, approximate_scale(fire), approximate_scale(flood)) == (
        "Fire: claim severity",
        LOSSES[::2].mean(),
        LOSSES[1::2].mean(),
    )


def test_unrecognized_column_is_not_fitted_without_kind():
    assert "no table of models" in read_error_message(build_text("Height\n", lambda index, x: x), fitting=FitOptions())


def test_equivalent_boundary_fits_raise_no_close_call_caveat():
    comparison = akaike.fit_frequency([0, 1, 2, 3], count=[20, 50, 25, 5])
    assert {model.name for model in comparison.models if model.boundary} == {"negative_binomial", "zip", "zinb"}
    assert comparison.leader.weight == pytest.approx(compute_reference_weights([0, 2, 2, 4])[0], rel=1e-6)
    assert "close-call" not in get_specific_caveats(comparison)
    assert "collapse to the poisson" in get_specific_caveats(comparison)["boundary"].lower()
    assert "over 99.9%" in describe_finding(comparison)


def test_finding_reports_poor_fit_of_leader():
    rng = np.random.default_rng(0)
    comparison = akaike.fit_severity(np.r_[rng.lognormal(4, 0.3, 300), rng.lognormal(8, 0.3, 300)])
    assert "poor-fit" in get_specific_caveats(comparison)
    assert "fits the data badly" in describe_finding(comparison)


def test_fit_severity_returns_parameters_and_standard_errors():
    (model,) = akaike.fit_severity(LOSSES, families=["lognormal"]).models
    sigma = np.log(LOSSES).std()
    assert model.params == pytest.approx({"mu": np.log(LOSSES).mean(), "sigma": sigma}, rel=1e-6)
    assert model.se == pytest.approx({"mu": sigma / math.sqrt(40), "sigma": sigma / math.sqrt(80)}, rel=1e-4)


def test_every_parameter_has_standard_error():
    losses = stats.burr12(1.5, 2, scale=5000).rvs(500, random_state=0)
    assert all(model.params.keys() == model.se.keys() for model in akaike.fit_severity(losses).models if model.params)


def test_fit_severity_error_names_index_and_series_name():
    with pytest.raises(akaike.AkaikeError, match=r"values\[2\]: the loss is -1"):
        akaike.fit_severity([1, 2, -1])
    with pytest.raises(akaike.AkaikeError, match="net_of_deductible=True"):
        akaike.fit_severity(pd.Series(LOSSES, name="Net paid"), deductible=100)


def get_first_estimate(function, *arguments):
    result = call_function(function, arguments)
    assert not isinstance(result, ErrorValue), result.reason
    return dict(zip(result[0], result[1], strict=True))["Estimate 1"]


COLUMN = [[loss] for loss in LOSSES.tolist()]


@pytest.mark.parametrize(
    ("losses", "deductibles", "expected"),
    [
        (COLUMN, None, MEAN),
        ([LOSSES.tolist()], [[100.0] * 40], MEAN - 100),
        (COLUMN, 100.0, MEAN - 100),
        (COLUMN, [[None], [400.0]] + [[None]] * 38, MEAN - 10),
        ([["Schaden"], *COLUMN, [None]], [["SB"], *[[100.0]] * 40, [None]], MEAN - 100),
        ([["Loss", "Deductible"], *([loss, 100] for loss in LOSSES.tolist())], None, MEAN - 100),
    ],
)
def test_fit_severity_function_accepts_columns_rows_scalars_and_tables(losses, deductibles, expected):
    assert get_first_estimate("FIT_SEVERITY", losses, deductibles, None, "Exponential") == pytest.approx(
        expected, rel=1e-6
    )


@pytest.mark.parametrize(("exposure", "mean"), [(None, 1.25), (0.5, 2.5), ([[1], [2], [3], [4]], 0.5)])
def test_fit_frequency_function_applies_exposure(exposure, mean):
    assert get_first_estimate("FIT_FREQUENCY", [[0], [3], [0], [2]], exposure, [["poisson"]]) == pytest.approx(mean)


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ([[[5], ["#N/A"], [7]]], "cell A2"),
        ([[[5], [9], [7]], [[1], [1]]], "same length"),
        ([[[5], [None], [7]], [[1], [1], [1]]], "cell A2: the value is blank"),
        ([[[5, 1], [9, 2], [7, 1]]], "Select one column"),
        ([[["Paid"], [5], [9], [7]], 1], 'amounts to "net"'),
        ([COLUMN, None, None, "gama"], 'no severity family called "gama"'),
    ],
)
def test_fit_severity_function_error_has_reason(arguments, expected_message):
    assert expected_message in call_function("FIT_SEVERITY", arguments).reason


def test_fit_command_writes_json_and_reports_with_charts(akaike_command, tmp_path):
    write_workbook(tmp_path / "c.xlsx", Claims=[["Loss", "Peril"], *([loss, "=1+1<b>"] for loss in LOSSES.tolist())])
    result = akaike_command("fit", "severity", "c.xlsx", "--deductible", 500, "--json", "-o", "out")
    models = {model["name"]: model for model in json.loads(result.stdout)["comparisons"][0]["models"]}
    assert models["exponential"]["params"]["scale"] == pytest.approx(MEAN - 500, rel=1e-6)
    page = (tmp_path / "out/c.report.html").read_text(encoding="utf-8")
    assert all(title in page for title in ("Data and fitted curves", "Q-Q plot", "Tail", "Observed against expected"))
    assert {"Parameters", "Goodness of fit"} <= set(load_workbook(tmp_path / "out/c.report.xlsx").sheetnames)
    with ZipFile(tmp_path / "out/c.report.xlsx") as package:
        charts = [ElementTree.fromstring(package.read(name)) for name in package.namelist() if "charts/chart" in name]
    assert sum(chart.find(".//{*}scatterChart") is not None for chart in charts) >= 3


def test_unknown_family_is_usage_error(akaike_command):
    result = akaike_command("fit", "frequency", "-", "--families", "gamma", stdin="Claims\n1\n2\n")
    assert (result.exit_code, "Choose from geometric" in result.stderr) == (2, True)
