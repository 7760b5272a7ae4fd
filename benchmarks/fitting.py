"""Times the distribution fits beside scipy.stats and, where it is installed, R's fitdistrplus."""

import sys
import warnings
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy import stats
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
from akaike.worksheet import call_function

FITDISTRPLUS = """
library(fitdistrplus); x <- scan(file, quiet = TRUE)
work <- function() for (family in c("gamma", "lnorm", "weibull")) fitdist(x, family)
"""
PANDAS_AND_SCIPY = """
import sys, pandas
from scipy import stats
losses = pandas.read_csv(sys.argv[1])["Loss"].to_numpy()
for family in (stats.gamma, stats.lognorm, stats.weibull_min):
    print(family.logpdf(losses, *family.fit(losses, floc=0)).sum())
"""
PEERS = {
    "gamma": stats.gamma,
    "lognormal": stats.lognorm,
    "weibull": stats.weibull_min,
    "pareto": stats.lomax,
    "loglogistic": stats.fisk,
    "burr": stats.burr12,
}
LOSSES = {
    "gamma": stats.gamma(2, scale=2000),
    "lognormal": stats.lognorm(1.2, scale=3000),
    "burr": stats.burr12(1.5, 2, scale=5000),
}
BAND_ENDS = np.array([0, 500, 1000, 2000, 3500, 5000, 7500, 10_000, 20_000, np.nan])


def generate_claims(shape: str, source: str, n: int) -> dict[str, np.ndarray]:
    """Return keyword arguments for `fit_severity`, with `n` losses from the family `source`."""
    deductible = rng.choice([250.0, 500.0, 1000.0], n) if "truncated" in shape else np.zeros(n)
    if "own terms" in shape:
        deductible = rng.uniform(100, 1000, n)
    values = LOSSES[source].isf(rng.uniform(size=n) * LOSSES[source].sf(deductible))
    if shape == "grouped":
        count = np.bincount(np.searchsorted(BAND_ENDS[1:-1], values), minlength=len(BAND_ENDS) - 1)
        return {"lower": BAND_ENDS[:-1], "upper": BAND_ENDS[1:], "count": count}
    columns = {"values": values} | ({"deductible": deductible} if deductible.any() else {})
    if "censored" in shape:
        columns["limit"] = np.full(n, 10_000.0)
    if "own terms" in shape:
        columns["limit"] = rng.uniform(5000, 50_000, n)
    return columns


def fit_with_akaike(columns: dict[str, np.ndarray]) -> None:
    akaike.fit_severity(**columns, families=list(PEERS))


def fit_with_scipy(columns: dict[str, np.ndarray]) -> None:
    with warnings.catch_warnings(action="ignore"):
        for peer in PEERS.values():
            peer.fit(columns["values"], floc=0)


def main() -> None:
    print_header("Six severity families, beside scipy.stats")
    cases = [("complete", source, 100_000) for source in LOSSES] + [("complete", "lognormal", 50)]
    cases += [(shape, "lognormal", 100_000) for shape in ("censored", "truncated", "own terms", "grouped")]
    for shape, source, n in cases:
        columns = generate_claims(shape, source, n)
        # scipy.stats fits neither truncated data nor weighted bands, and takes many seconds on each large sample.
        has_peer = (shape, source) == ("complete", "lognormal")
        peer_seconds = time_call(partial(fit_with_scipy, columns), 1 + 2 * (n < 100)) if has_peer else None
        target = 20 if has_peer and n == 100_000 else None
        print_result(
            f"Python: {n:,} {source} losses, {shape}",
            time_call(partial(fit_with_akaike, columns), 5),
            peer_seconds,
            target,
        )
    small, large = (partial(fit_with_akaike, generate_claims("complete", "lognormal", n)) for n in (100_000, 1_000_000))
    small_seconds, large_seconds = time_call(small, 5), time_call(large)
    print_result(
        f"Python: a million, {large_seconds / small_seconds:.1f}x the time of 100,000",
        large_seconds,
        None,
        "≤ 12x, 1 GB",
        measure_peak_megabytes(large),
    )
    with TemporaryDirectory() as temporary_directory:
        for n in (50, 100_000):
            losses, file = (
                generate_claims("complete", "lognormal", n)["values"].round(2),
                Path(temporary_directory, "losses.csv"),
            )
            np.savetxt(file, losses, "%.2f")
            # Each call gets a new order of the losses, because cells on the same range share one fit.
            calls = [[rng.permutation(losses)[:, None].tolist(), None, None, ",".join(PEERS)] for _ in range(3)]
            print_result(
                f"Cell: {n:,} losses, with the leader's tests of fit",
                min(time_call(partial(call_function, "FIT_SEVERITY", cells), 1) for cells in calls),
            )
            elapsed, megabytes = time_process([AKAIKE, "fit", "severity", file, "--families", ",".join(PEERS)])
            print_result(f"Command: {n:,} losses", elapsed, megabytes=megabytes)
            # In thousands, or fitdistrplus fails on the gamma.
            np.savetxt(file, losses / 1000)
            if peer_seconds := time_r_script(FITDISTRPLUS, file):
                fit_three_families = partial(akaike.fit_severity, losses / 1000, families="gamma,lognormal,weibull")
                print_result(
                    f"Python: {n:,} losses, three families, beside R's fitdistrplus",
                    time_call(fit_three_families, 5),
                    peer_seconds,
                    2,
                )
        losses = generate_claims("complete", "lognormal", 600_000)["values"]
        np.savetxt(file, losses, "%.2f", header="Loss", comments="")
        elapsed, megabytes = time_process([AKAIKE, "fit", "severity", file, "--families", "gamma,lognormal,weibull"], 2)
        peer_seconds, _ = time_process([sys.executable, "-c", PANDAS_AND_SCIPY, file], 2)
        label = "Command: a CSV of 600,000 losses, three families, beside pandas and scipy.stats"
        print_result(label, elapsed, peer_seconds, 3, megabytes)
    counts = rng.negative_binomial(1.5, 0.8, 100_000)
    exposure = rng.integers(1, 366, len(counts)) / 365
    print_result(
        "Python: 100,000 counts with exposure, five families",
        time_call(lambda: akaike.fit_frequency(counts, exposure=exposure)),
    )
