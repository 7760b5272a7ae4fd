"""Times one annual loss distribution beside the `aggregate` package: `uv run --with aggregate benchmarks/run.py`."""

import math
from functools import partial
from importlib.util import find_spec

from timing import measure_peak_megabytes, print_header, print_result, time_alternately, time_call
lazy from aggregate import build

import akaike

# Each has a label, the arguments of compute_aggregate_loss, the same model in the peer's language, and a target.
CASES = (
    (
        "Python: a layer with an aggregate deductible and limit",
        (("lognormal", {"mu": 11, "sigma": 1.4}), ("poisson", {"mean": 40})),
        {"layer": (750_000, 250_000), "aggregate_deductible": 1_100_000, "aggregate_limit": 4_100_000, "level": 0.9},
        f"40 claims 750000 xs 250000 sev {math.exp(11)} * lognorm 1.4 ! poisson aggregate ceded to 4100000 xs 1100000",
        5,
    ),
    (
        "Python: ground-up lognormal(0, 2), 100 claims a year",
        (("lognormal", {"mu": 0, "sigma": 2}), ("poisson", {"mean": 100})),
        {"level": 0.999},
        "100 claims sev lognorm 2 poisson",
        None,
    ),
)


def evaluate_with_peer(program, level):
    distribution = build(f"agg Benchmark {program}")
    return distribution.est_m, distribution.q(level), distribution.tvar(level)


def main():
    print_header("One annual loss distribution, beside aggregate")
    for label, models, options, program, target in CASES:
        function = partial(akaike.compute_aggregate_loss, *models, **options)
        seconds, peer_seconds = time_call(function), None
        if find_spec("aggregate"):
            peer = partial(evaluate_with_peer, program, options["level"])
            seconds, peer_seconds = time_alternately(partial(time_call, function), partial(time_call, peer), 5)
        print_result(label, seconds, peer_seconds, target, measure_peak_megabytes(function))
