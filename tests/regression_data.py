"""Seeded data with a response for every family."""

import numpy as np
import pandas as pd
from scipy import special


def generate_policies(seed=0, n=300):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(
        {
            "x": rng.normal(size=n),
            "z": rng.uniform(1990, 2020, n),
            "area": rng.choice(["north", "east", "west"], n),
            "years": rng.uniform(0.5, 2, n),
            "tries": rng.integers(1, 9, n),
        }
    )
    predictor = 0.5 + 0.25 * data.x + 0.3 * (data.area == "west")
    mean = np.exp(predictor)
    return data.assign(
        count=rng.poisson(mean * data.years),
        clumped=rng.negative_binomial(1.5, 1.5 / (1.5 + 2 * mean * data.years)),
        size=rng.gamma(3, mean / 3),
        average=rng.gamma(3 * data.tries, mean / (3 * data.tries)),
        level=rng.normal(predictor + 5),
        lapsed=rng.binomial(1, special.expit(predictor - 1)),
        wins=rng.binomial(data.tries, special.expit(predictor - 1)),
    )
