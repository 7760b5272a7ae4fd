"""Times curve fits without starting values, beside lmfit with good ones."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import lmfit
import numpy as np
import pandas as pd
from timing import AKAIKE, print_header, print_result, rng, time_alternately, time_call, time_process

import akaike
from akaike.worksheet import call_function

DOSE_CURVES = "logistic3,logistic4,logistic5"
DOSES = np.repeat(np.geomspace(0.03, 300, 10), 3)
START = {"bottom": 5, "top": 100, "ec50": 3, "hill": 1, "asymmetry": 1}


def compute_logistic3(x, bottom, top, ec50):
    return bottom + (top - bottom) / (1 + ec50 / x)


def compute_logistic4(x, bottom, top, ec50, hill):
    return bottom + (top - bottom) / (1 + (ec50 / x) ** hill)


def compute_logistic5(x, bottom, top, ec50, hill, asymmetry):
    return bottom + (top - bottom) / (1 + (ec50 / x) ** hill) ** asymmetry


def generate_response(x, ec50=3):
    return compute_logistic4(x, 5, 100, ec50, 1.3) + rng.normal(0, 3, len(x))


def fit_with_akaike(x, responses):
    for y in responses:
        akaike.fit_curve(x, y, curves=DOSE_CURVES)


@np.errstate(all="ignore")
def fit_with_lmfit(x, responses):
    for y in responses:
        for model in map(lmfit.Model, (compute_logistic3, compute_logistic4, compute_logistic5)):
            parameters = model.make_params(**{name: START[name] for name in model.param_names})
            parameters["ec50"].min = 1e-12  # Unbounded, some fits step to a negative value and fail.
            model.fit(y, parameters, x=x)


def time_interfaces(label, data, curves, path):
    """Time the cell and the command, which also compute the leading curves' intervals."""
    x, y, group = ([[value] for value in data[name].tolist()] if name in data else None for name in ("x", "y", "group"))
    arguments = [x, y, curves, None, None, None, None, group]
    print_result(f"Cell: {label}", time_call(partial(call_function, "FIT_CURVE", arguments), 2))
    data.to_csv(path, index=False)
    options = ["--x", "x", "--y", "y", "--curves", curves, *(["--group", "group"] if group else [])]
    elapsed, megabytes = time_process([AKAIKE, "fit", "curve", path, *options], 1)
    print_result(f"Command: {label}", elapsed, megabytes=megabytes)


def main():
    print_header("Curves with no starting values, beside lmfit from near the true values")
    with TemporaryDirectory() as temporary_directory:
        path = Path(temporary_directory, "points.csv")
        for x, sample_count, target in ((DOSES, 20, 2), (10 ** rng.uniform(-1.5, 2.5, 100_000), 1, None)):
            label = f"3 dose-response curves, {len(x):,} points"
            responses = [generate_response(x) for _ in range(sample_count)]
            timers = (partial(time_call, partial(fit, x, responses), 1) for fit in (fit_with_akaike, fit_with_lmfit))
            seconds = [total / sample_count for total in time_alternately(*timers, 3)]
            print_result(f"Python: {label}", *seconds, target)
            time_interfaces(label, pd.DataFrame({"x": x, "y": responses[0]}), DOSE_CURVES, path)
        x, group = np.tile(DOSES, 500), np.repeat(np.arange(500), len(DOSES))
        data = pd.DataFrame({"x": x, "y": generate_response(x, rng.lognormal(1, 0.5, 500)[group]), "group": group})
        label = "logistic4 in its 6 forms, 500 groups of 30 points"
        fit_groups = partial(akaike.fit_curve, data.x, data.y, group=group, curves="logistic4")
        print_result(f"Python: {label}", time_call(fit_groups, 1))
        time_interfaces(label, data, "logistic4", path)
