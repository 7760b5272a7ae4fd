"""The optimism simulation from the command, a cell and Python."""

import json
from pathlib import Path

import openpyxl
import pytest

import akaike
from akaike.worksheet import call_function

SETTINGS = {"family": "exponential", "truth": "gamma", "params": "shape=0.5,scale=1", "n": 20}
EXPECTED_OPTIMISM = 20 / (20 * 0.5 - 1)


def build_arguments(**overrides):
    return ["optimism", *(f"--{name}={value}" for name, value in (SETTINGS | overrides).items())]


def test_command_json_matches_exact_optimism_and_python_result(akaike_command):
    result = akaike_command(*build_arguments(), "--json")
    record = json.loads(result.stdout)["optimism"]
    assert abs(record["estimate"] - EXPECTED_OPTIMISM) < 3 * record["se"]
    assert (record["k"], record["trace"], record["repeats"]) == (1, pytest.approx(2, rel=1e-5), 2000)
    assert record == akaike.optimism(**SETTINGS | {"params": {"shape": 0.5, "scale": 1}}).to_dict()
    assert (result.exit_code, result.stderr) == (0, "")


def test_report_charts_each_family_and_the_selected_model(akaike_command):
    result = akaike_command(
        *build_arguments(family="exponential,gamma", repeats=100), "-o", "out", "--format=xlsx,html,md"
    )
    assert "Choosing accounts for" in " ".join(result.stdout.split())
    page = Path("out/optimism.report.html").read_text(encoding="utf-8")
    assert page.count("<svg") == len(openpyxl.load_workbook("out/optimism.report.xlsx")["Optimism"]._charts) == 4
    assert "Extra from choosing" in Path("out/optimism.report.md").read_text(encoding="utf-8")


def test_infinite_optimism_is_null_in_json_and_text_elsewhere(akaike_command):
    arguments = build_arguments(family="exponential,gamma", truth="pareto", repeats=20)
    assert "is infinite, where AIC" in akaike_command(*arguments, "-o", "out", "--format=xlsx,html,json").stdout
    record = json.loads(Path("out/optimism.report.json").read_text(encoding="utf-8"))["optimism"]
    assert (record["estimate"], record["caveats"][0]["code"]) == (None, "infinite-optimism")
    _, row, note = call_function("AIC_OPTIMISM", ["exponential", "pareto", "shape=0.5,scale=1", 20, 20])
    assert row[1] == "infinite"
    assert note[-1].startswith("The optimism is infinite.")


@pytest.mark.parametrize(
    "params",
    [
        "shape=0.5,scale=1",
        " Scale = 1; shape = 5e-1 ",
        [["shape=0.5"], ["scale=1"]],
        [["shape", 0.5], ["scale", 1.0], [None, None]],
        [["scale", "shape"], [1.0, 0.5]],
    ],
)
def test_worksheet_function_accepts_parameters_as_text_or_range(params):
    cells = dict(zip(*call_function("AIC_OPTIMISM", ["Exponential", "gamma", params, 20.0]), strict=True))
    assert abs(cells["Optimism"] - EXPECTED_OPTIMISM) < 3 * cells["SE"]


@pytest.mark.parametrize(
    ("overrides", "argument_name", "cause", "remedy"),
    [
        ({"family": "gama"}, "family", 'no family called "gama"', "gamma"),
        ({"family": ""}, "family", "no family is named", "poisson"),
        ({"family": "gamma,poisson"}, "family", '"poisson" is not', "Choose from burr"),
        ({"truth": "gamma,weibull"}, "truth", "several truths", "Name the one"),
        ({"params": "shape=2"}, "params", "no value for scale", "its shape and scale"),
        ({"params": "shape=2,beta=1"}, "params", 'no parameter called "beta"', "its shape and scale"),
        ({"params": "shape=2,shape=3,scale=1"}, "params", "shape is given twice", "its shape and scale"),
        ({"params": "2"}, "params", "needs a name and a value", "shape=0.5,scale=0.5"),
        ({"params": "shape=2,scale=1,500"}, "params", 'scale is "1,500"', "as in 1500"),
        ({"params": "shape=nan,scale=1"}, "params", 'shape is "nan"', "Give a number"),
        ({"params": "shape=-1,scale=1"}, "params", "shape is -1", "above 0"),
        ({"params": "shape=1e-6,scale=1"}, "params", "too spread out", "less extreme"),
        ({"family": "zip", "truth": "zip", "params": "mean=1,zero=1"}, "params", "zero is 1", "below 1"),
        ({"truth": "normal", "params": "mean=2,sd=1"}, "params", "negative with chance 0.023", "another truth"),
        ({"n": 2}, "n", "n is 2", "from 3 to 1,000,000"),
        ({"n": 10**12}, "n", "n is 1e+12", "from 3 to 1,000,000"),
        ({"repeats": 0}, "repeats", "repeats is 0", "from 20 to 100,000"),
        ({"n": 10**6}, "repeats", "the limit is 200,000,000", "at most 200 repeats"),
        ({"seed": -1}, "seed", "seed is -1", "whole number from 0"),
    ],
)
def test_invalid_settings_raise_the_same_error_in_every_interface(
    akaike_command, overrides, argument_name, cause, remedy
):
    settings = SETTINGS | {"repeats": 2000, "seed": 0} | overrides
    with pytest.raises(akaike.AkaikeError) as exception_info:
        akaike.optimism(**settings)
    assert exception_info.value.locations == (f"Argument {argument_name}",)
    assert cause in exception_info.value.cause
    assert remedy in exception_info.value.remedy
    assert call_function("AIC_OPTIMISM", list(settings.values())).reason == str(exception_info.value)
    result = akaike_command(*build_arguments(**overrides))
    assert result.exit_code == 2
    assert f"--{argument_name}: {exception_info.value.cause}" in result.stderr


@pytest.mark.parametrize(
    ("name", "value"),
    [("family", None), ("truth", 3), ("params", None), ("params", [0.5, 1]), ("n", 20.5), ("n", True), ("n", [20])],
)
def test_optimism_rejects_wrong_argument_types(name, value):
    with pytest.raises(akaike.AkaikeError, match=f"^Argument {name}:"):
        akaike.optimism(**SETTINGS | {name: value})
