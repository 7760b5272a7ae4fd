"""Times regressions beside a loop over statsmodels' GLM."""

from functools import partial
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import statsmodels.api as sm
from timing import AKAIKE, measure_peak_megabytes, print_header, print_result, rng, time_call, time_process

import akaike
from akaike.worksheet import call_function


def generate_counts(rows, terms, levels=0):
    data = pd.DataFrame(rng.normal(size=(rows, terms)).round(4), columns=[f"x{index}" for index in range(terms)])
    predictor = 0.3 + data.to_numpy() @ rng.normal(0, 0.1, terms)
    if levels:
        zones = rng.integers(levels, size=rows)
        data["zone"], predictor = [f"z{zone}" for zone in zones], predictor + rng.normal(0, 0.2, levels)[zones]
    return data.assign(y=rng.poisson(np.exp(predictor)))


def fit_with_akaike(data):
    akaike.fit_glm(data, response="y", terms=list(data)[:-1], family="poisson", all_subsets=True)


def fit_with_statsmodels(data):
    """Fit on arrays, which is faster than the formula interface."""
    blocks = [pd.get_dummies(data[[name]], drop_first=True).to_numpy(float) for name in list(data)[:-1]]
    for size in range(len(blocks) + 1):
        for subset in combinations(blocks, size):
            _ = (
                sm.GLM(data.y.to_numpy(), np.hstack([np.ones((len(data), 1)), *subset]), sm.families.Poisson())
                .fit()
                .aic
            )


def main():
    print_header("Poisson regressions, all subsets, beside statsmodels")
    for label, data, target in (
        ("128 models, 20,000 rows", generate_counts(20_000, 7), 5),
        ("128 models, 100 rows", generate_counts(100, 7), 2),
        ("4 models with a factor of 200 levels, 20,000 rows", generate_counts(20_000, 1, 200), 2),
        ("8 models, a million rows", generate_counts(1_000_000, 3), 2),
    ):
        function = partial(fit_with_akaike, data)
        print_result(
            f"Python: {label}",
            time_call(function),
            time_call(partial(fit_with_statsmodels, data), 1),
            target,
            measure_peak_megabytes(function),
        )
    with TemporaryDirectory() as temporary_directory:
        for rows in (100, 20_000):
            data = generate_counts(rows, 7)
            terms = ",".join(list(data)[:-1])
            cells = [[list(data), *data.to_numpy().tolist()], "y", terms, "poisson", True]
            print_result(f"Cell: 128 models, {rows:,} rows", time_call(partial(call_function, "FIT_GLM", cells)))
            data.to_csv(file := Path(temporary_directory, "counts.csv"), index=False)
            options = ["--response", "y", "--terms", terms, "--family", "poisson", "--all-subsets"]
            elapsed, megabytes = time_process([AKAIKE, "fit", "glm", file, *options])
            print_result(f"Command: 128 models, {rows:,} rows", elapsed, megabytes=megabytes)
