"""Policy limits and increased-limit factors, against the closed forms of the exponential and the lognormal."""

import json

import numpy as np
import pytest
from scipy import stats

import akaike
from akaike.worksheet import call_function

RNG = np.random.default_rng(4)
LOSSES = RNG.lognormal(8, 1.2, 600)
MU, SIGMA = np.log(LOSSES).mean(), np.log(LOSSES).std()


def compute_lognormal_lev(limit):
    z = (np.log(limit) - MU) / SIGMA
    return np.exp(MU + SIGMA**2 / 2) * stats.norm.cdf(z - SIGMA) + limit * stats.norm.sf(z)


@pytest.mark.parametrize(
    ("limits", "deductibles", "tolerance"),
    [
        (RNG.choice([4000, 10_000, 25_000, np.inf], 600), RNG.choice([0, 500, 2000], 600), 1e-7),
        (RNG.uniform(3000, 40_000, 600), RNG.uniform(0, 2000, 600), 1e-3),
    ],
    ids=["few limits", "distinct limits"],
)
@pytest.mark.parametrize("width", [15_000, np.inf])
def test_layer_cost_applies_each_policy_limit(limits, deductibles, tolerance, width):
    losses = np.minimum(deductibles + LOSSES, limits)
    scale = (losses - deductibles).sum() / (losses < limits).sum()

    def compute_expected_cost(caps):
        ends = np.clip(caps, 5000, 5000 + width)
        return np.mean(scale * np.exp(deductibles / scale) * (np.exp(-5000 / scale) - np.exp(-ends / scale)))

    options = {"limit": limits, "deductible": deductibles, "limit_basis": "loss", "families": "exponential"}
    cost = akaike.layer_cost(losses, width, 5000, bootstrap=40, **options)
    assert cost.mixture == pytest.approx(compute_expected_cost(limits), rel=tolerance)
    assert cost.before_limits == pytest.approx(compute_expected_cost(np.inf), rel=1e-6)
    assert cost.empirical == pytest.approx(np.clip(losses - 5000, 0, width).mean())
    assert cost.interval[0] < cost.mixture < cost.interval[1]


@pytest.mark.parametrize(("heading", "is_applied"), [("Limit", True), ("Censoring point", False)])
def test_layer_above_limit_costs_nothing_unless_limit_only_censors(heading, is_applied):
    table = [["Loss", heading], *([min(loss, 9000), 9000] for loss in LOSSES.tolist())]
    assert (call_function("LAYER_COST", [table, 5000, 10_000, None, None, "lognormal"])[0][0] == 0) == is_applied


def test_ilf_matches_lognormal_closed_form_in_every_interface(akaike_command):
    limits = np.array([10_000, 25_000, 1e6])
    levs = compute_lognormal_lev(limits)
    results = akaike.compute_ilf(LOSSES, limits, families="lognormal")
    assert [result.lev for result in results] == pytest.approx(levs, rel=1e-6)
    column = [[loss] for loss in LOSSES.tolist()]
    rows = call_function("COMPUTE_ILF", [column, [limits.tolist()], None, None, "lognormal"])
    assert [row[2] for row in rows[1:4]] == pytest.approx(levs / levs[0], rel=1e-6)
    options = ("--families", "lognormal", "--ilf", "10,000,25k,1m", "--json")
    result = akaike_command("fit", "severity", "-", *options, stdin="Loss\n" + "\n".join(map(str, LOSSES)))
    records = json.loads(result.stdout)["comparisons"][0]["ilf"]
    assert [record["ilf"] for record in records] == pytest.approx(levs / levs[0], rel=1e-6)


def test_ilf_range_and_interval_contain_mixture():
    fits = akaike.fit_severity(LOSSES[:80], families="lognormal,loglogistic,pareto", bootstrap=40)
    _, result = akaike.compute_ilf(fits, [5000, 100_000])
    assert result.lev == pytest.approx(sum(model.weight * result.models[model.name]["lev"] for model in fits.models))
    assert result.ilf_range[0] < result.ilf < result.ilf_range[1]
    assert result.interval[0] < result.ilf < result.interval[1]


@pytest.mark.parametrize("limits", [[], [0, 100], [100, -5]])
def test_invalid_ilf_limits_are_rejected(limits):
    with pytest.raises(akaike.AkaikeError, match="limit"):
        akaike.compute_ilf(LOSSES, limits, families="exponential")
