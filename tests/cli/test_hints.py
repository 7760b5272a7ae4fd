"""How option hints are spelled in a terminal."""

import json
import pickle
from pathlib import Path

import click
import pytest

from akaike.cli import main
from akaike.cli.hints import build_hint_formatter
from akaike.errors import OptionHint


@pytest.mark.parametrize(
    ("hint", "expected"),
    [
        (OptionHint("decimal", "point"), "--decimal point"),
        (OptionHint("c_hat"), "--c-hat X"),
        (OptionHint("level", 0.99), "--level 0.99"),
        (OptionHint("columns", ("k", "df")), "--column k=df"),
        (OptionHint("columns", ("value", "Paid $ net")), "--column 'value=Paid $ net'"),
        (OptionHint("net_of_deductible", True), "--net-of-deductible"),
        (OptionHint("net_of_deductible", False), "--ground-up"),
        (OptionHint("trials"), None),
    ],
)
def test_hint_formatter_uses_the_flags_of_the_running_command(hint, expected):
    with click.Context(main.commands["report"]):
        format_hint = pickle.loads(pickle.dumps(build_hint_formatter()))
    assert format_hint(hint) == expected


def test_error_names_flags_in_terminal_json_and_index(akaike_command):
    Path("t.csv").write_text("Model;AIC\na;1,234\nb;1,240\n")
    result = akaike_command("compare", "t.csv", "--json")
    akaike_command("report", "t.csv")
    message = json.loads(result.stdout)["errors"][0]["message"]
    for text in (result.stderr, message, Path("reports/index.html").read_text(encoding="utf-8")):
        assert "--decimal point" in text
