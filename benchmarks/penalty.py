"""Times the optimism simulation and the penalty check."""

import time
import warnings

import numpy as np
from scipy import stats
from timing import AKAIKE, print_header, print_result, rng, time_call, time_process

import akaike
from akaike.worksheet import call_function

REPEATS = 2000


def simulate_with_scipy(family, truth, n, repeats):
    """Return the mean optimism, with an independent test sample per fit. Its Monte Carlo error exceeds akaike's."""
    optimisms = []
    for _ in range(repeats):
        sample, test_sample = truth.rvs((2, n), random_state=rng)
        fitted = family.fit(sample, floc=0)
        optimisms.append(family.logpdf(sample, *fitted).sum() - family.logpdf(test_sample, *fitted).sum())
    return np.mean(optimisms)


def time_simulations():
    print_header(f"Optimism: {REPEATS:,} repeats from a gamma, beside a loop over scipy.stats")
    truth = stats.gamma(2)
    peers = {"exponential": stats.expon, "gamma": stats.gamma, "weibull": stats.weibull_min, "burr": stats.burr12}
    akaike.optimism("gamma", "gamma", {"shape": 2, "scale": 1}, 20, 20)
    for name, family in peers.items():
        for n in (20, 1000):
            # The loop's time is proportional to its length, so a twentieth of it is run.
            peer_seconds = 20 * time_call(
                lambda family=family, n=n: simulate_with_scipy(family, truth, n, REPEATS // 20), 1
            )
            arguments = [name, "gamma", "shape=2,scale=1", n]
            print_result(
                f"Python, {name}, n = {n:,}",
                time_call(lambda call_arguments=arguments: akaike.optimism(*call_arguments), 1),
                peer_seconds,
            )
            if (name, n) == ("weibull", 1000):
                print_result(
                    f"Cell, {name}, n = {n:,}",
                    time_call(lambda call_arguments=arguments: call_function("AIC_OPTIMISM", call_arguments), 1),
                    peer_seconds,
                )
                elapsed, megabytes = time_process(build_command(name, n), 1)
                print_result(f"Command, {name}, n = {n:,}", elapsed, peer_seconds, megabytes=megabytes)
    for label, arguments in {
        "Command, three families, n = 100": build_command("gamma,lognormal,weibull", 100),
        "Command, gamma, n = 1,000,000, 20 repeats": [*build_command("gamma", 1_000_000), "--repeats", 20],
    }.items():
        elapsed, megabytes = time_process(arguments, 1)
        print_result(label, elapsed, megabytes=megabytes)


def build_command(family, n):
    return [AKAIKE, "optimism", "--family", family, "--truth", "gamma", "--params", "shape=2,scale=1", "--n", n]


def time_traces():
    print_header("tr(J⁻¹K) for every usual family, on a million rows that are already fitted")
    n = 1_000_000
    exposure, deductible = rng.uniform(0.1, 1, n), rng.choice([100, 250, 500], n)
    losses, counts = deductible + 2000 * rng.pareto(2.5, n), rng.negative_binomial(1.5, 1.5 / (1.5 + exposure))
    for label, comparison in {
        "Losses with deductibles and a limit": akaike.fit_severity(losses, deductible=deductible, limit=50_000),
        "Counts with exposure": akaike.fit_frequency(counts, exposure=exposure),
    }.items():
        started = time.perf_counter()
        for model in comparison.models:
            _ = model.tic
        print_result(label, time.perf_counter() - started)


def main():
    with warnings.catch_warnings(action="ignore"):  # scipy's, about its own fits
        time_simulations()
    time_traces()
