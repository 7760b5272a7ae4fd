"""Property tests: generated table layouts, and arbitrary input."""

import csv
import io
import json
import random
import re

import numpy as np
import pytest
from helpers import assert_scores, read_source
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import softmax

from akaike.report.model import Report
from akaike.report.renderers.formats import ReportRenderer
from akaike.worksheet import FUNCTIONS, call_function

NAMES = ["Gamma", "Log-normal", "age + zone", "Model 7", "Phi(.) p(t)", "null", "Größe", "s(x, k=5)", "m12", "Burr XII"]
SCORE_COLUMNS = [
    {"AIC": lambda loglik, k: 2 * k - 2 * loglik},
    {"logLik": lambda loglik, k: loglik, "k": lambda loglik, k: k},
    {"-2 Log Likelihood": lambda loglik, k: -2 * loglik, "Num. Par": lambda loglik, k: k},
    {"NLL": lambda loglik, k: -loglik, "Parameters": lambda loglik, k: k},
    {"df": lambda loglik, k: k, "logLik": lambda loglik, k: loglik, "AIC": lambda loglik, k: 2 * k - 2 * loglik},
]


def generate_table(rng):
    """Return the rows, the expected score by model name, and the names of the failed fits."""
    level = rng.choice([-30, -700, -15000, 400])
    fits = {
        name: (round(level + rng.uniform(-9, 9), 2), rng.randint(1, 9)) for name in rng.sample(NAMES, rng.randint(2, 7))
    }
    columns = {"Model": list(fits)}
    columns |= {
        heading: [round(compute_value(*fit), 2) for fit in fits.values()]
        for heading, compute_value in rng.choice(SCORE_COLUMNS).items()
    }
    if rng.random() < 0.3:
        columns["n"] = [4821] * len(fits)
    if rng.random() < 0.3:
        columns["RMSE"] = [round(rng.uniform(1, 9), 2) for _ in fits]
    case = rng.choice([str, str.upper, str.lower])
    rows = [list(map(case, columns)), *map(list, zip(*columns.values(), strict=True))]
    failed = ["Pareto"] if rng.random() < 0.3 else []
    for name in failed:
        rows.insert(rng.randint(1, len(rows)), [name, *["NA"] * (len(columns) - 1)])
    return rows, {name: 2 * k - 2 * loglik for name, (loglik, k) in fits.items()}, failed


def format_numbers(rng, rows, as_text):
    marks = rng.choice([".", ",", ".,", ",.", ",\u00a0"])
    minus = rng.choice("-−")

    def format_number(cell):
        if isinstance(cell, str) or not as_text:
            return cell
        text = f"{cell:,.{2 if isinstance(cell, float) else 0}f}"
        return text.translate({ord("."): marks[0], ord(","): marks[1:], ord("-"): minus})

    return [list(map(format_number, row)) for row in rows]


def generate_layout(rng, rows):
    layout = rng.choice(["cells", "text cells", "csv", "aligned"])
    is_transposed = rng.random() < 0.2 and not (layout == "aligned" and any(" " in row[0] for row in rows))
    if not is_transposed and rng.random() < 0.3:
        totals = [
            round(sum(cell for cell in column if not isinstance(cell, str)), 2) for column in zip(*rows, strict=True)
        ]
        rows = [*rows, ["Total", *totals[1:]]]
    rows = format_numbers(rng, rows, layout != "cells")
    if is_transposed:
        rows = list(map(list, zip(*rows, strict=True)))
    elif layout != "aligned" and rng.random() < 0.3:
        order = rng.sample(range(len(rows[0])), len(rows[0]))
        rows = [[row[index] for index in order] for row in rows]
    if layout == "aligned":
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        gap = " " * rng.choice([2, 4])
        rows = [
            [gap.join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:], strict=True)])] for row in rows
        ]
    if not is_transposed and rng.random() < 0.3:
        rows.insert(rng.randint(2, len(rows)), [])
    rows = (
        [["Table 2. Candidate fits"], []][: rng.randint(0, 2)] + rows + rng.choice([[], [[], ["Note: fitted by ML."]]])
    )
    if layout == "aligned":
        return "\n".join("".join(row) for row in rows)
    if layout == "csv":
        text = io.StringIO()
        csv.writer(text, delimiter=rng.choice(",;\t")).writerows(rows)
        return text.getvalue()
    left = [None] * rng.randint(0, 3)
    return [[]] * rng.randint(0, 3) + [left + row for row in rows]


@pytest.mark.parametrize("batch", range(10))
def test_weights_are_independent_of_table_layout(batch):
    for seed in range(100 * batch, 100 * (batch + 1)):
        rng = random.Random(seed)
        rows, scores, failed = generate_table(rng)
        source = generate_layout(rng, rows)
        result = read_source(source)
        assert ([str(error) for error in result.errors], len(result.comparisons)) == ([], 1), (seed, source)
        assert [model.name for model in result.comparisons[0].excluded] == failed, (seed, source)
        assert_scores(result.comparisons[0], scores)


WORDS = st.sampled_from(
    ["Model", "AIC", "AICc", "BIC", "QAICc", "logLik", "-2LL", "LL", "k", "df", "n", "delta", "dAIC", "weight", "Peril",
     "Total", "a", "b", "NA", "#REF!", "1", "2", "3", "0", "-1", "120.5", "-50.25", "1,234", "0.5", "1e308", "c-hat = 2",
     "REML", "Converged", "No", '"', "", "Quasi.LL", "Deviance"]
)  # fmt: skip
CELLS = st.one_of(
    WORDS,
    WORDS,
    WORDS,
    st.none(),
    st.floats(),
    st.integers(-5, 50),
    st.booleans(),
    st.text(st.characters(codec="utf-8"), max_size=6),
)
GRIDS = st.integers(1, 5).flatmap(
    lambda width: st.lists(st.lists(CELLS, min_size=width, max_size=width), min_size=1, max_size=7)
)
OPTIONS = st.fixed_dictionaries(
    {},
    optional={
        "criterion": st.sampled_from(["AIC", "AICc", "BIC", "QAICc"]),
        "n": st.sampled_from([2, 50]),
        "c_hat": st.just(1.5),
        "use": st.sampled_from(["score", "loglik"]),
    },
)
SEEDED_SETTINGS = settings(max_examples=300, derandomize=True, deadline=None, database=None)


@SEEDED_SETTINGS
@given(GRIDS, st.sampled_from([None, ",", ";", "\t", " ", "   ", " | "]), OPTIONS)
def test_arbitrary_table_yields_valid_weights_or_error(rows, separator, options):
    source = rows if separator is None else "\n".join(separator.join(map(str, row)) for row in rows)
    result = read_source(source, **options)
    for error in result.errors:
        assert error.cause and error.remedy
        assert not re.search(r"--[a-z]{2}", error.remedy), "a remedy is independent of the command line"
    for comparison in result.comparisons:
        rendered = json.loads(ReportRenderer(Report("table", "0", (comparison,))).render_format("json"))
        deltas = [model.delta for model in comparison.models]
        weights = [model["weight"] for model in rendered["comparisons"][0]["models"]]
        assert deltas[0] == 0 and deltas == sorted(deltas)
        assert weights == pytest.approx(softmax(-0.5 * np.array(deltas)), rel=1e-9, abs=1e-300)


@SEEDED_SETTINGS
@given(st.sampled_from(list(FUNCTIONS)), st.lists(st.one_of(CELLS, GRIDS), min_size=4, max_size=8))
def test_worksheet_function_returns_finite_cells_for_arbitrary_arguments(name, arguments):
    result = call_function(name, arguments)
    cells = [cell for row in result for cell in row] if isinstance(result, list) else [result]
    assert all(isinstance(cell, str) or abs(cell) < float("inf") for cell in cells)
