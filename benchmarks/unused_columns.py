"""Measures the false refusal and detection rates of the checks on unused columns, on seeded tables."""

import numpy as np

from akaike.datasets.regression_options import RegressionOptions
from akaike.parsing.grid import Grid
from akaike.parsing.options import FitOptions, ReadOptions
from akaike.pipeline.reader import read_grids

REPEATS = 200
ROW_COUNTS = (20, 200, 1000)


def generate_covariates(rng, n):
    """Return ten ordinary columns, and a risk multiplier that depends on five of them."""
    columns = {
        "Ref": rng.choice(10**6, n, replace=False),
        "Row": np.arange(1, n + 1),
        "Year": rng.integers(2015, 2025, n),
        "Age": rng.integers(18, 86, n),
        "Zone": rng.integers(1, 9, n),
        "Male": rng.integers(0, 2, n),
        "Fuel": rng.choice(["Petrol", "Diesel"], n),
        "Engine": rng.choice([1000, 1200, 1400, 1600, 2000, 2500], n),
        "Property value": 1000 * np.ceil(rng.lognormal(5, 0.7, n)),
        "Score": rng.random(n).round(3),
    }
    log_risk = (
        0.03 * (columns["Year"] - 2020)
        + rng.normal(0, 0.006) * (columns["Age"] - 50)
        + rng.normal(0, 0.15, 9)[columns["Zone"]]
        + 0.2 * columns["Male"]
        + 0.2 * np.log(columns["Property value"] / 150_000)
    )
    return columns, np.exp(log_risk)


def generate_counts(rng, risk, exposure=1.0):
    """Negative binomial with size 5, at a mean of 0.2, 2 or 20 for each row."""
    means = rng.choice([0.2, 2, 20]) * risk * exposure / np.mean(exposure)
    return rng.poisson(means * rng.gamma(5, 1 / 5, len(risk)))


def generate_losses(rng, risk, thresholds=0):
    """Lognormal, conditional on exceeding `thresholds`."""
    losses = np.zeros(len(risk))
    while (is_truncated := losses <= thresholds).any():
        losses[is_truncated] = (risk[is_truncated] * rng.lognormal(7.5, 1.2, is_truncated.sum())).round(2)
    return losses


def generate_exposure_case(draw_exposure):
    def generate_case(rng, risk):
        exposure = draw_exposure(rng, len(risk))
        return {"Claims": generate_counts(rng, risk, exposure), "Unknown": exposure}

    return generate_case


def generate_deductible_case(levels, is_net=False):
    def generate_case(rng, risk):
        deductibles = rng.choice(levels, len(risk))
        return {"Loss": generate_losses(rng, risk, deductibles) - is_net * deductibles, "Unknown": deductibles}

    return generate_case


def generate_limit_case(encode_column):
    def generate_case(rng, risk):
        losses, limits = generate_losses(rng, risk), rng.choice([5000, 10_000, 25_000], len(risk))
        return {"Loss": np.minimum(losses, limits), "Unknown": encode_column(limits, losses >= limits)}

    return generate_case


def generate_random_censoring_case(heading):
    def generate_case(rng, risk):
        losses, censoring_points = generate_losses(rng, risk), generate_losses(rng, 2 * risk)
        return {"Loss": np.minimum(losses, censoring_points), heading: (losses > censoring_points).astype(int)}

    return generate_case


def generate_plain_counts(rng, risk):
    return {"Claims": generate_counts(rng, risk)}


def generate_plain_losses(rng, risk):
    return {"Loss": generate_losses(rng, risk)}


CELL_EXPOSURE = generate_exposure_case(lambda rng, n: rng.lognormal(5, 1, n).round(2))
ORDINARY_CASES = {
    "`fit frequency`": ("frequency", generate_plain_counts),
    "`fit glm`": ("glm", generate_plain_counts),
    "`fit severity`": ("severity", generate_plain_losses),
}
ROLE_CASES = {
    "Exposure of rating cells": ("frequency", CELL_EXPOSURE),
    "The same, in `fit glm`": ("glm", CELL_EXPOSURE),
    "Days in force, 30 to 365": ("frequency", generate_exposure_case(lambda rng, n: rng.integers(30, 366, n))),
    "Part of a year, half of them whole": (
        "frequency",
        generate_exposure_case(lambda rng, n: np.minimum(rng.uniform(0.02, 2, n), 1).round(3)),
    ),
    "Deductible, ground-up losses": ("severity", generate_deductible_case([250, 500, 1000, 2500])),
    "Deductible, net payments": ("severity", generate_deductible_case([250, 500, 1000, 2500], is_net=True)),
    "Indexed threshold, not round": ("severity", generate_deductible_case(1000 * 1.07 ** np.arange(1, 9))),
    "Limit": ("severity", generate_limit_case(lambda limits, _: limits)),
    "Flag of losses at a limit, 0 where censored": (
        "severity",
        generate_limit_case(lambda _, is_censored: 1 - is_censored),
    ),
    "Flag of random censoring, headed `cens`": ("severity", generate_random_censoring_case("cens")),
    "The same, under a meaningless heading": ("severity", generate_random_censoring_case("Unknown")),
}


def get_refusal(command, columns):
    """Return the message of a refusal for an unused column, or an empty string."""
    grid = Grid.from_rows([list(columns), *zip(*(values.tolist() for values in columns.values()), strict=True)])
    if command == "glm":
        reading = read_grids([grid], ReadOptions(regression=RegressionOptions("Claims", "poisson", "Fuel")))
    else:
        family = "poisson" if command == "frequency" else "exponential"
        reading = read_grids([grid], ReadOptions(fitting=FitOptions(command, family)))
    return next((error.cause for error in reading.errors if "is not used, but" in error.cause), "")


def measure_rate(command, generate_case, row_count, has_headings):
    """Return the share of tables refused; for a case with a role column, refused by that column's name."""
    refusal_count = 0
    for seed in range(REPEATS):
        rng = np.random.default_rng([seed, row_count])
        covariates, risk = generate_covariates(rng, row_count)
        if not has_headings:
            covariates = {
                name if name == "Fuel" else f"V{index}": values
                for index, (name, values) in enumerate(covariates.items())
            }
        columns = generate_case(rng, risk)
        refusal = get_refusal(command, columns | covariates)
        refusal_count += bool(refusal) and all(heading in refusal for heading in list(columns)[1:])
    return refusal_count / REPEATS


def print_rates(title, cases, has_headings):
    print(f"\n| {title} | {' | '.join(f'n = {n:,}' for n in ROW_COUNTS)} |\n|---|{'--:|' * len(ROW_COUNTS)}")
    for name, case in cases.items():
        rates = (measure_rate(*case, row_count, has_headings) for row_count in ROW_COUNTS)
        print(f"| {name} | {' | '.join(f'{rate:.1%}' for rate in rates)} |", flush=True)


def main():
    print_rates("False refusals", ORDINARY_CASES, has_headings=True)
    print_rates("False refusals, headings V0 to V9", ORDINARY_CASES, has_headings=False)
    print_rates("Detected", ROLE_CASES, has_headings=True)
