"""Measures how often the `poor-fit` and `misspecified` caveats appear when the model is right.

The rates of the checks on unused columns follow.
"""

import numpy as np
import unused_columns
from fitting import LOSSES, generate_claims
from scipy import stats
from timing import rng

import akaike
from akaike.analysis.diagnostics.penalties import PenaltyAnalysis

REPEATS = 400
SIZES = (20, 200, 3000)


def build_negative_binomial(mean, size):
    return stats.nbinom(size, size / (size + mean))


SEVERITIES = {
    "exponential": stats.expon(),
    "gamma": stats.gamma(2),
    "lognormal": stats.lognorm(1.2),
    "weibull": stats.weibull_min(0.8),
    "pareto": stats.lomax(2.5),
    "loglogistic": stats.fisk(2),
    "burr": stats.burr12(2, 1.5),
    "inverse_gaussian": stats.invgauss(2),
    "inverse_gamma": stats.invgamma(3),
    "normal": stats.norm(100, 10),
}
COUNTS = {  # with the zero-inflation probability
    "poisson": (stats.poisson(2), 0),
    "geometric": (build_negative_binomial(2, 1), 0),
    "negative_binomial": (build_negative_binomial(2, 1.5), 0),
    "zip": (stats.poisson(3), 0.3),
    "zinb": (build_negative_binomial(4, 2), 0.3),
}
RESPONSES = {
    "gaussian": lambda mean: rng.normal(np.log(mean)),
    "gamma": lambda mean: rng.gamma(2, mean / 2),
    "poisson": rng.poisson,
    "negative_binomial": lambda mean: rng.negative_binomial(2, 2 / (2 + mean)),
    "binomial": lambda mean: rng.binomial(1, mean / (2 + mean)),
}


def print_rates(title, cases, has_caveat):
    """Each case makes a comparison from a fresh sample of size n."""
    print(f"\n| {title} | {' | '.join(f'n = {n:,}' for n in SIZES)} |\n|---|{'--:|' * len(SIZES)}")
    for name, fit_sample in cases.items():
        rates = (np.mean([has_caveat(fit_sample(n)) for _ in range(REPEATS)]) for n in SIZES)
        print(f"| {name} | {' | '.join(f'{rate:.1%}' for rate in rates)} |", flush=True)


def build_claims_case(shape):
    def fit_sample(n):
        family = str(rng.choice(list(LOSSES)))
        return akaike.fit_severity(**generate_claims(shape, family, n), families=family)

    return fit_sample


def build_frequency_case(family, distribution, zero_probability=0):
    return lambda n: akaike.fit_frequency(
        distribution.rvs(n, random_state=rng) * (rng.random(n) >= zero_probability), families=family
    )


def build_severity_case(family, distribution):
    return lambda n: akaike.fit_severity(distribution.rvs(n, random_state=rng), families=family)


def build_regression_case(family, draw_response):
    def fit_sample(n):
        x = rng.normal(size=n)
        return akaike.fit_glm(
            {"x": x, "y": draw_response(np.exp(0.7 + 0.4 * x))}, response="y", terms="x", family=family
        )

    return fit_sample


def main():
    shapes = ("complete", "truncated, censored", "own terms", "grouped")
    cases = {f"losses, {shape}": build_claims_case(shape) for shape in shapes}
    cases["counts"] = build_frequency_case("negative_binomial", build_negative_binomial(2, 1.5))
    print_rates("`poor-fit`", cases, lambda fits: bool(fits.leader.fit.misfit))
    cases = {name: build_severity_case(name, distribution) for name, distribution in SEVERITIES.items()}
    cases |= {name: build_frequency_case(name, *distribution) for name, distribution in COUNTS.items()}
    cases |= {
        f"{name} regression": build_regression_case(name, draw_response) for name, draw_response in RESPONSES.items()
    }
    cases["Wrong: a Poisson, where variance is 3 × mean"] = build_frequency_case(
        "poisson", build_negative_binomial(2, 1)
    )
    print_rates("`misspecified`", cases, lambda fits: any(PenaltyAnalysis(fits).collect_caveats()))
    unused_columns.main()
