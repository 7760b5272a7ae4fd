"""Times a whole price, for 500 losses and all the usual families, through Python, a cell and the command."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from timing import AKAIKE, print_header, print_result, rng, time_call, time_process

import akaike
from akaike.worksheet import call_function

LOSS_COUNT, THRESHOLD = 500, 100_000


def simulate_tables():
    years = rng.integers(2016, 2026, 100 * LOSS_COUNT)
    losses = 1.05 ** (years - 2026) * rng.lognormal(10.3, 1.5, len(years))
    listing = np.column_stack([years, losses.round()])[losses > THRESHOLD][:LOSS_COUNT].tolist()
    year_rows = [[year, 100, THRESHOLD] for year in range(2016, 2026)]
    return [["Year", "Loss"], *listing], [["Year", "Exposure", "Threshold"], *year_rows]


def main():
    print_header("A price from 500 losses, with an aggregate deductible and reinstatements")
    listing, years = simulate_tables()
    terms = {"trend": 0.05, "aggregate_deductible": 2e6, "reinstatements": 12}

    def compute_price(bootstrap):
        return akaike.price_layer(listing, years, "750kxs250k", bootstrap=bootstrap, **terms).annual

    print_result("Python: no resamples", time_call(partial(compute_price, 0)))
    print_result("Python: 200 resamples", time_call(partial(compute_price, 200), 1))
    arguments = [listing, years, 750e3, 250e3, 0.05, None, None, None, 2e6, None, 12, *[None] * 4, 200]
    print_result("Cell: 200 resamples", time_call(partial(call_function, "PRICE_LAYER", arguments), 1))
    with TemporaryDirectory() as directory:
        paths = Path(directory, "losses.csv"), Path(directory, "years.csv")
        for path, rows in zip(paths, (listing, years), strict=True):
            path.write_text("".join(",".join(map(str, row)) + "\n" for row in rows), encoding="utf-8")
        options = "--layer 750kxs250k --trend 5% --aggregate-deductible 2m --reinstatements 12 --bootstrap 200"
        seconds, megabytes = time_process([AKAIKE, "price", paths[0], "--years", paths[1], *options.split()], 1)
        print_result("Command: 200 resamples, with the sensitivity refits", seconds, megabytes=megabytes)
