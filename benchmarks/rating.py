"""Times large Poisson and Tweedie fits beside glum, and a stepwise search beside R's step.

glum has no build for Python 3.15, so set GLUM_PYTHON to the interpreter of an environment that has it.
"""

import os
import subprocess
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from timing import (
    AKAIKE,
    measure_peak_megabytes,
    print_header,
    print_result,
    rng,
    time_call,
    time_process,
    time_r_script,
)

import akaike

GLUM = """
import sys, time, pandas as pd
from glum import GeneralizedLinearRegressor, TweedieDistribution
file, response, power, repeats = sys.argv[1:]
data = pd.read_csv(file, dtype=dict.fromkeys(["area", "brand", "fuel", "use"], "category"))
x, weights, family = data.iloc[:, :7], data.years.to_numpy(), TweedieDistribution(float(power))
y = data[response].to_numpy() / weights
times = []
for _ in range(int(repeats)):
    start = time.perf_counter()
    model = GeneralizedLinearRegressor(family=family, link="log", alpha=0, drop_first=True)
    family.log_likelihood(y, model.fit(x, y, sample_weight=weights).predict(x), sample_weight=weights)
    times.append(time.perf_counter() - start)
print(min(times))
"""
STEP = """
data <- read.csv(file, stringsAsFactors = TRUE)
work <- function() step(glm(y ~ ., poisson, data), direction = "both", trace = 0)
"""


def generate_policies(row_count):
    """Return four factors and three covariates, then the exposure, claim count and total cost."""
    level_counts = {"area": 22, "brand": 11, "use": 6, "fuel": 2}
    codes = {name: rng.integers(count, size=row_count) for name, count in level_counts.items()}
    columns = {
        name: pd.Categorical.from_codes(codes[name], [f"L{code}" for code in range(count)])
        for name, count in level_counts.items()
    }
    columns |= {name: rng.normal(40, 10, row_count).round() for name in ("age", "power", "density")}
    years = rng.uniform(0.05, 1, row_count).round(2)
    claims = rng.poisson(years * np.exp(-2.7 + 0.01 * columns["age"] + 0.05 * codes["use"] - 0.02 * codes["area"]))
    return pd.DataFrame(columns | {"years": years, "claims": claims, "cost": rng.gamma(2 * claims, 500).round(2)})


def generate_counts(row_count):
    """Return 15 covariates and 5 factors, of which half have an effect."""
    covariates, codes = rng.normal(size=(15, row_count)).round(3), rng.integers(5, size=(5, row_count))
    columns = {f"x{index}": column for index, column in enumerate(covariates)}
    columns |= {f"f{index}": pd.Categorical.from_codes(column, list("abcde")) for index, column in enumerate(codes)}
    predictor = 0.15 * covariates[:8].sum(axis=0) + 0.1 * codes[:2].sum(axis=0)
    return pd.DataFrame(columns | {"y": rng.poisson(np.exp(predictor - 0.5))})


def time_policy_fits(file):
    python, data = os.environ.get("GLUM_PYTHON"), generate_policies(600_000)
    data.to_csv(file, index=False)
    terms = ",".join(list(data)[:7])
    for response, family, power in (("claims", "poisson", 1), ("cost", "tweedie(1.5)", 1.5)):
        fit = partial(akaike.fit_glm, data, response=response, exposure="years", terms=terms, family=family)
        command = [python, "-c", GLUM, file, response, str(power), "2"]
        peer_seconds = python and float(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
        label = f"Python: {family} with its log-likelihood, 600,000 rows, 4 factors and 3 numbers"
        print_result(label, time_call(fit), peer_seconds, 2, measure_peak_megabytes(fit))
    print_result("The same, estimating the power", time_call(partial(fit, family="tweedie"), 1))
    options = ["--response", "claims", "--exposure", "years", "--terms", terms, "--family", "poisson"]
    elapsed, megabytes = time_process([AKAIKE, "fit", "glm", file, *options], 1)
    peer_seconds = python and time_process([python, "-c", GLUM, file, "claims", 1, 1], 1, warm_up=False)[0]
    print_result("Command: the Poisson from a CSV, beside pandas and glum", elapsed, peer_seconds, 2, megabytes)


def main():
    print_header("Rating models, beside glum and R's step")
    with TemporaryDirectory() as directory:
        time_policy_fits(file := Path(directory, "data.csv"))
        for row_count in (1000, 5000):
            (data := generate_counts(row_count)).to_csv(file, index=False)
            fit = partial(akaike.fit_glm, data, response="y", terms=list(data)[:-1], family="poisson", stepwise=True)
            label = f"Python: stepwise over 20 terms, {row_count:,} rows"
            print_result(label, time_call(fit), time_r_script(STEP, file), 10)
