"""Measures how often the 95% bootstrap interval of a price contains the true value, on simulated experience."""

import numpy as np
from scipy import stats

import akaike
from akaike.analysis.aggregate.analysis import AnnualLossAnalysis
from akaike.datasets.analysis_options import Layer
from akaike.datasets.treaty import AnnualCounts, PricingOptions, TreatyTerms

TRIAL_COUNT = 100
RESAMPLE_COUNT = 79
"""The interval then runs from the second smallest replicate to the second largest, which is exactly 95%."""
THRESHOLDS = 200_000 * 1.05 ** np.arange(10)[::-1]
EXPOSURES = np.linspace(0.8, 1.2, 10)
LOSSES_PER_YEAR = 20
"""Above the lowest threshold, at an exposure of 1."""
LAYERS = (Layer(500_000, 500_000), Layer(3_000_000, 2_000_000))
FIELDS = ("mean", "var")
SCENARIOS = {
    "Lognormal, Poisson": (("lognormal", {"mu": 11.5, "sigma": 1.4}), stats.lognorm(1.4, scale=np.exp(11.5)), None),
    "Pareto, negative binomial": (("pareto", {"shape": 1.8, "scale": 200_000}), stats.lomax(1.8, scale=200_000), 10),
}


def estimate_intervals(severity, size, rng):
    """Simulate ten years of experience, and return each layer's intervals with all default families."""
    means = LOSSES_PER_YEAR * EXPOSURES * severity.sf(THRESHOLDS) / severity.sf(THRESHOLDS.min())
    counts = rng.poisson(means * rng.gamma(size, 1 / size, len(means)) if size else means)
    thresholds = np.repeat(THRESHOLDS, counts)
    losses = severity.isf(rng.uniform(size=len(thresholds)) * severity.sf(thresholds))
    options = PricingOptions(tuple(map(TreatyTerms, LAYERS)), 1.0, bootstrap=RESAMPLE_COUNT, seed=rng.integers(2**32))
    years = AnnualCounts(counts.astype(float), EXPOSURES, THRESHOLDS)
    return AnnualLossAnalysis.from_ranking(akaike.fit_severity(losses, deductible=thresholds), years, options).intervals


def main():
    print("\n### Coverage of the 95% interval\n\n| Truth | Layer | Mean | VaR 99.5% |\n|---|---|--:|--:|")
    rng = np.random.default_rng()
    for name, (model, severity, size) in SCENARIOS.items():
        count_mean = LOSSES_PER_YEAR / severity.sf(THRESHOLDS.min())
        frequency = (
            ("negative_binomial", {"mean": count_mean, "size": size}) if size else ("poisson", {"mean": count_mean})
        )
        trials = [estimate_intervals(severity, size, rng) for _ in range(TRIAL_COUNT)]
        for index, layer in enumerate(LAYERS):
            truth = akaike.compute_aggregate_loss(model, frequency, layer=(layer.width, layer.attachment))
            cells = []
            for field in FIELDS:
                lower, upper = np.transpose([trial[index][field] for trial in trials])
                value = getattr(truth, field)
                cells.append(f"{np.mean((lower <= value) & (value <= upper)):.0%}")
            print(f"| {name} | {layer} | {' | '.join(cells)} |", flush=True)
