"""Times averaging, risk measures and the bootstrap beside scipy.stats."""

import warnings
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from fitting import PEERS, generate_claims
from timing import (
    AKAIKE,
    measure_peak_megabytes,
    print_header,
    print_result,
    rng,
    time_alternately,
    time_call,
    time_process,
)

import akaike
from akaike.worksheet import call_function

FAMILIES = ("gamma", "lognormal", "weibull")


def resample_with_scipy(losses, resamples):
    with warnings.catch_warnings(action="ignore"):
        for _ in range(resamples):
            sample = rng.choice(losses, len(losses))
            for name in FAMILIES:
                PEERS[name].logpdf(sample, *PEERS[name].fit(sample, floc=0)).sum()


def price_with_scipy(losses):
    with warnings.catch_warnings(action="ignore"):
        for name in FAMILIES:
            fitted = PEERS[name](*PEERS[name].fit(losses, floc=0))
            fitted.expect(lambda x: x - 5000, lb=5000, ub=25_000) + 20_000 * fitted.sf(25_000)


def price_in_cell(column, attachment):
    return call_function("LAYER_COST", [column, 20_000, attachment, None, None, ",".join(FAMILIES)])


def main():
    print_header("Resampling and risk measures, beside scipy.stats")
    losses = generate_claims("complete", "lognormal", 1000)["values"]
    function = partial(akaike.fit_severity, losses, families=FAMILIES, bootstrap=500)
    akaike_seconds, peer_seconds = time_alternately(
        partial(time_call, function), partial(time_call, partial(resample_with_scipy, losses, 500), 1), 5
    )
    print_result(
        "Python: 500 resamples of 1,000 losses, three families",
        akaike_seconds,
        peer_seconds,
        30,
        measure_peak_megabytes(function),
    )
    with_intervals = partial(akaike.loss_tvar, losses, families=FAMILIES, bootstrap=500)
    print_result(
        "The same, with an interval for TVaR, which the peer lacks", time_call(with_intervals, 5), peer_seconds
    )
    for shape, n in (("complete", 1000), ("truncated, censored", 1000), ("complete", 100_000)):
        function = partial(
            akaike.fit_severity, **generate_claims(shape, "lognormal", n), bootstrap=500 if n == 1000 else 50
        )
        label = f"Python: {function.keywords['bootstrap']} resamples of {n:,} losses, {shape}, nine families"
        print_result(label, time_call(function, 1), megabytes=measure_peak_megabytes(function))
    for n in (100, 100_000):
        losses = generate_claims("complete", "lognormal", n)["values"].round(2)
        peer_seconds = time_call(partial(price_with_scipy, losses))
        akaike_seconds = time_call(partial(akaike.layer_cost, losses, 20_000, 5000, families=FAMILIES))
        print_result(f"Python: a layer's cost from {n:,} losses, three families", akaike_seconds, peer_seconds, 2)
        # Each call gets a new order of the losses, because cells on the same range share one fit.
        columns = [rng.permutation(losses)[:, None].tolist() for _ in range(3)]
        first_cell = min(time_call(partial(price_in_cell, column, 5000), 1) for column in columns)
        print_result(f"Cell: the same, {n:,} losses", first_cell, peer_seconds, 2)
        print_result(
            "Cell: another layer on that range", time_call(partial(price_in_cell, columns[-1], 9000)), peer_seconds
        )
    with TemporaryDirectory() as temporary_directory:
        np.savetxt(file := Path(temporary_directory, "losses.csv"), losses[:1000], "%.2f")
        command = [AKAIKE, "fit", "severity", file, "--families", ",".join(FAMILIES), "--layer", "20kxs5k"]
        elapsed, megabytes = time_process([*command, "--bootstrap", 500])
        print_result("Command: a layer's cost from 1,000 losses, with 500 resamples", elapsed, megabytes=megabytes)
    for model_count in (8, 100_000):
        scores, estimates = rng.uniform(0, 20, (model_count, 1)), rng.normal(size=(model_count, 5))
        function = partial(akaike.model_average, scores.ravel(), estimates, estimates**2)
        print_result(f"Python: average 5 terms over {model_count:,} models", time_call(function))
        cells = [scores.tolist(), estimates.tolist(), (estimates**2).tolist()]
        print_result(
            f"Cell: the same, {model_count:,} models", time_call(partial(call_function, "MODEL_AVERAGE", cells))
        )
