"""Times comparing fitted models, against minimal pandas scripts and R's bbmle."""

import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import xlsxwriter
from timing import AKAIKE, print_header, print_result, rng, time_alternately, time_call, time_process, time_r_script

import akaike
from akaike.worksheet import call_function

TABLE_ONLY = """
import sys, pathlib, numpy as np, pandas as pd
out = pathlib.Path(sys.argv[2]); out.mkdir(exist_ok=True)
for path in pathlib.Path(sys.argv[1]).glob("*.xlsx"):
    table = pd.read_excel(path)
    table["AIC"] = 2 * table["k"] - 2 * table["logLik"]
    table["delta"] = table["AIC"] - table["AIC"].min()
    table["weight"] = np.exp(-table["delta"] / 2) / np.exp(-table["delta"] / 2).sum()
    table = table.sort_values("AIC")
    table.to_excel(out / path.name, engine="openpyxl")
    table.to_html(out / f"{path.stem}.html")
"""
WITH_A_CHART = f"""import matplotlib; matplotlib.use("Agg"); import matplotlib.pyplot as plt{TABLE_ONLY}
    figure, axes = plt.subplots()
    axes.barh(table["Model"], table["weight"])
    figure.savefig(out / f"{{path.stem}}.png"); plt.close(figure)
"""
BBMLE = """
library(bbmle); table <- read.csv(file)
fits <- Map(function(value, k) structure(value, df = k, nobs = 200000, class = "logLik"), table$logLik, table$k)
work <- function() AICtab(fits, mnames = table$Model, weights = TRUE)
"""


def generate_model_rows(count):
    fits = zip(rng.uniform(-5040, -5000, count).round(4).tolist(), rng.integers(1, 12, count).tolist(), strict=True)
    return [["Model", "logLik", "k", "n"], *([f"model {index}", *fit, 200_000] for index, fit in enumerate(fits))]


def write_workbooks(directory, file_count, model_count):
    directory.mkdir()
    for file_index in range(file_count):
        with xlsxwriter.Workbook(directory / f"{file_index}.xlsx") as book:
            sheet = book.add_worksheet()
            for index, row in enumerate(generate_model_rows(model_count)):
                sheet.write_row(index, 0, row)
    return directory


def time_reports(temporary_directory):
    print_header("`akaike report`, as a whole process, beside a pandas and openpyxl script")

    def build_command(directory, script=None):
        output_directory = temporary_directory / "out"
        return (
            [sys.executable, "-c", script, directory, output_directory]
            if script
            else [AKAIKE, "report", directory, "-o", output_directory]
        )

    def time_once(arguments):
        return time_process(arguments, 1, warm_up=False)[0]

    def time_against_peer(script, directory, rounds):
        return time_alternately(
            partial(time_once, build_command(directory)), partial(time_once, build_command(directory, script)), rounds
        )

    for label, file_count, rounds, target in (("1 workbook", 1, 9, 4), ("100 workbooks", 100, 3, 8)):
        directory = write_workbooks(temporary_directory / label, file_count, 8)
        _, megabytes = time_process(build_command(directory), 1)
        print_result(
            f"{label} of 8 models; the peer writes the table only",
            *time_against_peer(TABLE_ONLY, directory, rounds),
            2,
            megabytes,
        )
        print_result(
            "The same; the peer adds a matplotlib chart", *time_against_peer(WITH_A_CHART, directory, rounds), target
        )
    small, large = (
        write_workbooks(temporary_directory / str(model_count), 1, model_count) for model_count in (5_000, 50_000)
    )
    (small_seconds, peer_seconds), (large_seconds, large_peer_seconds) = (
        time_against_peer(TABLE_ONLY, small, 3),
        time_against_peer(TABLE_ONLY, large, 1),
    )
    print_result("5,000 models", small_seconds, peer_seconds)
    _, megabytes = time_process(build_command(large), 1, warm_up=False)
    print_result(
        f"50,000 models, {large_seconds / small_seconds:.1f}x the time of 5,000",
        large_seconds,
        large_peer_seconds,
        "≤ 12x, 1 GB",
        megabytes,
    )


def time_calls(temporary_directory):
    print_header("A table of fitted models, beside R's bbmle")
    for count in (8, 100_000):
        rows, repeats = generate_model_rows(count), 200 if count < 100 else 2
        scores, fits = np.array([[-2 * row[1]] for row in rows[1:]]), {row[0]: row[1:3] for row in rows[1:]}
        (file := temporary_directory / "models.csv").write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
        peer_seconds = time_r_script(BBMLE, file)
        print_result(
            f"Python: `compare`, {count:,} models",
            time_call(lambda fits=fits: akaike.compare(fits).models, repeats),
            peer_seconds,
            3,
        )
        print_result("Python: `akaike_weights`", time_call(partial(akaike.akaike_weights, scores), repeats))
        print_result("Cell: `AIC_TABLE`", time_call(partial(call_function, "AIC_TABLE", [rows]), repeats))
        print_result(
            "Cell: `AKAIKE_WEIGHTS`", time_call(partial(call_function, "AKAIKE_WEIGHTS", [scores.tolist()]), repeats)
        )
        elapsed, megabytes = time_process([AKAIKE, "compare", file], min(repeats, 5))
        print_result("Command: `compare`", elapsed, megabytes=megabytes)


def main():
    with TemporaryDirectory() as temporary_directory:
        time_reports(Path(temporary_directory))
        time_calls(Path(temporary_directory))
