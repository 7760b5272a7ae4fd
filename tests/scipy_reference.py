"""Reference distributions and likelihoods from scipy.stats, and seeded claim data."""

import numpy as np
from scipy import optimize, special, stats

# Each gives the scipy.stats distribution and its arguments.
SEVERITY = {
    "exponential": lambda scale: (stats.expon, (0, scale)),
    "gamma": lambda shape, scale: (stats.gamma, (shape, 0, scale)),
    "lognormal": lambda mu, sigma: (stats.lognorm, (sigma, 0, np.exp(mu))),
    "weibull": lambda shape, scale: (stats.weibull_min, (shape, 0, scale)),
    "pareto": lambda shape, scale: (stats.lomax, (shape, 0, scale)),
    "loglogistic": lambda shape, scale: (stats.burr12, (shape, 1, 0, scale)),
    "burr": lambda shape1, shape2, scale: (stats.burr12, (shape2, shape1, 0, scale)),
    "inverse_gaussian": lambda mean, shape: (stats.invgauss, (mean / shape, 0, shape)),
    "inverse_gamma": lambda shape, scale: (stats.invgamma, (shape, 0, scale)),
    "normal": lambda mean, sd: (stats.norm, (mean, sd)),
}
FREQUENCY = {
    "poisson": lambda mean: (stats.poisson, (mean,)),
    "geometric": lambda mean: (stats.nbinom, (1, 1 / (1 + mean))),
    "negative_binomial": lambda mean, size: (stats.nbinom, (size, size / (size + mean))),
}
FREQUENCY |= {"zip": FREQUENCY["poisson"], "zinb": FREQUENCY["negative_binomial"]}
OBSERVATION_SCHEMES = ("complete", "censored", "truncated", "per-row terms", "grouped")


def freeze_distribution(family, params):
    reference, arguments = SEVERITY[family](**params)
    return reference(*arguments)


def compute_severity_loglik(family, params, columns):
    reference, arguments = SEVERITY[family](**params)
    if "lower" in columns:
        return columns["count"] @ np.log(
            reference.sf(columns["lower"], *arguments) - reference.sf(columns["upper"], *arguments)
        )
    values = columns["values"]
    limit = np.broadcast_to(columns.get("limit", np.inf), values.shape)
    total = reference.logpdf(values[values < limit], *arguments).sum()
    if "limit" in columns:
        total += reference.logsf(limit[values >= limit], *arguments).sum()
    if "deductible" in columns:
        total -= reference.logsf(columns["deductible"], *arguments).sum()
    return total


def compute_frequency_loglik(family, params, columns):
    component = params | {"mean": params["mean"] * columns["exposure"]}
    zero = component.pop("zero", 0)
    reference, arguments = FREQUENCY[family](**component)
    values, is_open = columns["values"], np.isnan(columns["values"])
    probabilities = np.where(is_open, reference.sf(columns["lower"] - 1, *arguments), reference.pmf(values, *arguments))
    return np.log((1 - zero) * probabilities + zero * (values == 0)).sum()


def maximize_from_random_starts(loglik, names, rng):
    """Return the maximum of `loglik`. The bounds keep scipy.stats's rounding error below the tests' tolerance."""
    transforms = {"mu": float, "zero": special.expit}

    def compute_objective(point):
        value = loglik(
            {name: transforms.get(name, np.exp)(coordinate) for name, coordinate in zip(names, point, strict=True)}
        )
        return -value if np.isfinite(value) else 1e10

    with np.errstate(all="ignore"):
        starts = rng.normal(0, 0.7, (3, len(names)))
        bounds = [(-7, 7)] * len(names)
        return -min(
            optimize.minimize(compute_objective, start, method="SLSQP", bounds=bounds, tol=1e-9).fun for start in starts
        )


def generate_losses(scheme, seed, n=80):
    rng = np.random.default_rng(seed)
    source = (stats.gamma(2.5), stats.lognorm(1.1), stats.lomax(2.2, scale=2), stats.weibull_min(1.6))[seed % 4]
    levels = {"truncated": [0.4], "per-row terms": [0.05, 0.2, 0.5]}.get(scheme, [0.0])
    truncation_levels = rng.choice(levels, n)
    columns = {"values": source.isf(rng.uniform(size=n) * (1 - truncation_levels))}
    if truncation_levels.any():
        columns["deductible"] = source.ppf(truncation_levels)
    if scheme in ("censored", "per-row terms"):
        columns["limit"] = source.ppf(rng.choice([0.8, 0.95], n))
    if scheme == "grouped":
        bounds = source.ppf([0, 0.1, 0.3, 0.5, 0.7, 0.85, 0.95, 1])
        return {"lower": bounds[:-1], "upper": bounds[1:], "count": np.histogram(columns["values"], bounds)[0]}
    return columns


def generate_counts(seed, n=150):
    """Return counts with exposure, and the open class "7 or more"."""
    rng = np.random.default_rng(seed)
    exposure = rng.uniform(0.5, 2, n)
    size, zero = [(1.5, 0), (500, 0.3), (3, 0.25), (500, 0)][seed % 4]
    counts = rng.negative_binomial(size, size / (size + 2 * exposure)) * (rng.uniform(size=n) > zero)
    return {
        "values": np.where(counts < 7, counts, np.nan),
        "lower": np.where(counts < 7, np.nan, 7),
        "exposure": exposure,
    }
