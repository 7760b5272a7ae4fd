import json
import math
from itertools import pairwise

import numpy as np
import pytest
from helpers import get_specific_caveats, read_single_comparison, write_workbook
from scipy import integrate, optimize, stats
from scipy_reference import SEVERITY, freeze_distribution

import akaike
from akaike.pipeline import distributions
from akaike.worksheet import call_function

LOSSES = stats.burr12(1.6, 1.8, scale=4000).rvs(400, random_state=3)


def integrate_survival(compute_survival, start, end, breakpoints=()):
    bounds = sorted({start, end, *(point for point in (*breakpoints, 1e3, 1e4, 1e5, 1e6) if start < point < end)})
    pieces = pairwise(bounds)
    return sum(
        integrate.quad(
            lambda u: compute_survival(math.exp(u)) * math.exp(u),
            math.log(max(low, 1e-12)),
            math.log(min(high, 1e60)),
            epsabs=0,
            epsrel=1e-11,
            limit=500,
        )[0]
        for low, high in pieces
    )


def integrate_risk_measures(compute_survival, level, width, attachment, breakpoints=()):
    var = optimize.brentq(lambda x: compute_survival(x) - (1 - level), 1e-9, 1e9, xtol=1e-12, rtol=1e-14)
    return {
        "mean": integrate_survival(compute_survival, 0, math.inf, breakpoints),
        "var": var,
        "tvar": var + integrate_survival(compute_survival, var, math.inf, breakpoints) / (1 - level),
        "layer_cost": integrate_survival(compute_survival, attachment, attachment + width, breakpoints),
    }


@pytest.mark.parametrize("family", sorted(set(SEVERITY) - {"normal"}))
def test_risk_measures_match_numerical_integration(family):
    losses = stats.lomax(4, scale=9000).rvs(400, random_state=1) if family == "pareto" else LOSSES
    losses = losses + 1000 * (family == "inverse_gamma")  # or its mean is infinite
    (model,) = akaike.fit_severity(losses, families=family, level=0.99, layer=(8000, 5000)).models
    reference = freeze_distribution(family, model.params)
    compute_survival = (lambda x: reference.sf(x) if x < 1e7 else 0) if family == "inverse_gaussian" else reference.sf
    assert model.risk == pytest.approx(integrate_risk_measures(compute_survival, 0.99, 8000, 5000), rel=1e-7)


def test_normal_risk_measures_include_negative_losses():
    (model,) = akaike.fit_severity(LOSSES, families="normal", level=0.99).models
    mean, sd, z = LOSSES.mean(), LOSSES.std(), stats.norm.ppf(0.99)
    measures = [model.risk[key] for key in ("mean", "var", "tvar")]
    assert measures == pytest.approx([mean, mean + z * sd, mean + sd * stats.norm.pdf(z) / 0.01], rel=1e-6)


def test_truncated_mixture_measures_match_numerical_integration():
    deductibles = np.resize([0, 500.0, 2500], len(LOSSES))
    losses, deductibles = LOSSES[deductibles < LOSSES], deductibles[deductibles < LOSSES]
    result = akaike.fit_severity(
        losses, deductible=deductibles, families="lognormal,loglogistic,burr", level=0.99, layer="8k xs 2.5k"
    )
    references = [(model.weight, freeze_distribution(model.name, model.params)) for model in result.models]
    points, counts = np.unique(deductibles, return_counts=True)

    def compute_survival(x):
        return sum(
            weight * np.average(np.minimum(reference.sf(x) / reference.sf(points), 1), weights=counts)
            for weight, reference in references
        )

    assert result.mixture == pytest.approx(
        integrate_risk_measures(compute_survival, 0.99, 8000, 2500, points), rel=1e-7
    )
    assert result.mixture["var"] != pytest.approx(
        sum(model.weight * model.risk["var"] for model in result.models), rel=1e-4
    )


def test_ground_up_measures_require_option():
    losses = LOSSES[LOSSES > 1000]
    requested, default = (
        akaike.fit_severity(losses, deductible=1000, families="lognormal", per_ground_up_loss=flag)
        for flag in (True, False)
    )
    assert requested.to_dict()["tail"][0]["ground_up"]["lognormal"] == pytest.approx(
        freeze_distribution("lognormal", requested.leader.params).mean()
    )
    assert "per ground-up loss" in repr(requested)
    assert default.to_dict()["tail"][0]["ground_up"] is None


def test_truncated_boundary_fit_has_no_ground_up_measures():
    losses = 100 * stats.pareto(2.5).ppf(np.linspace(0.001, 0.9995, 300)) ** np.linspace(0.9, 1.1, 300)
    result = akaike.fit_severity(losses, deductible=100, families="pareto", per_ground_up_loss=True)
    index = 1 / np.log(losses / 100).mean()  # Hill's estimate
    assert result.leader.boundary
    assert result.leader.risk["var"] == pytest.approx(100 * 0.005 ** (-1 / index), rel=1e-5)
    assert result.leader.risk["mean"] == pytest.approx(100 * index / (index - 1), rel=1e-5)
    assert result.to_dict()["tail"][0]["ground_up"] is None
    assert "no figures per ground-up loss" in " ".join(repr(result).split())


def test_infinite_measures_serialize_as_null_with_caveat():
    result = akaike.fit_severity(
        stats.lomax(0.7).rvs(500, random_state=2), families="pareto,gamma", level=0.99, layer="unlimited xs 5"
    )
    record = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert result.mixture["mean"] == result.mixture["tvar"] == result.mixture["layer_cost"] == math.inf
    assert [record["mixture"][key] for key in ("mean", "tvar", "layer_cost")] == [None] * 3
    assert '"pareto" (weight over 99.9%)' in get_specific_caveats(result)["infinite-moment"]
    assert repr(result).split("\n")[2].startswith("The VaR 99% is")


def test_trimmed_mixture_drops_negligible_infinite_mean_model():
    losses = stats.gamma(0.8, scale=100).rvs(500, random_state=2)
    estimate = akaike.loss_tvar(losses, 0.99, families="gamma,inverse_gamma")
    assert float(estimate) == math.inf
    assert estimate.without_negligible_models == pytest.approx(estimate.models["gamma"])


def test_borderline_tail_index_raises_caveat():
    result = akaike.fit_severity(stats.lomax(1.15).ppf(np.linspace(0.005, 0.995, 100)), families="pareto")
    assert math.isfinite(result.mixture["mean"])
    assert "could be as low as" in get_specific_caveats(result)["infinite-moment"]
    assert "infinite-moment" not in get_specific_caveats(akaike.fit_severity(LOSSES, families="lognormal,gamma"))


def test_empirical_measures_match_sample_statistics():
    assert akaike.layer_cost(LOSSES, 8000, 5000, families="gamma").empirical == pytest.approx(
        np.clip(LOSSES - 5000, 0, 8000).mean()
    )
    assert akaike.loss_var(LOSSES, 0.9, families="gamma").empirical == np.quantile(LOSSES, 0.9, method="inverted_cdf")
    assert akaike.loss_tvar(LOSSES, 0.9, families="gamma").empirical == pytest.approx(np.sort(LOSSES)[-40:].mean())
    bands = {"lower": np.minimum(LOSSES, 9000), "upper": np.where(LOSSES < 9000, LOSSES, np.inf)}
    assert akaike.layer_cost(None, 8000, 5000, **bands, families="gamma").empirical is None


def test_disagreement_and_extrapolation_caveats_depend_on_level():
    losses = stats.lognorm(0.6, scale=100).rvs(40, random_state=0)
    extreme_caveats, median_caveats = (
        get_specific_caveats(akaike.fit_severity(losses, families="gamma,lognormal,loglogistic", level=level))
        for level in (0.9999, 0.5)
    )
    assert "1 in 10,000 loss, from only 40 claims" in extreme_caveats["extrapolation"]
    assert "tail-disagreement" in extreme_caveats
    assert not median_caveats.keys() & {"extrapolation", "tail-disagreement"}


@pytest.mark.parametrize("unit", [1e-6, 1e9])
def test_risk_measures_scale_with_currency_unit(unit):
    unscaled, scaled = (
        akaike.fit_severity(LOSSES * factor, layer=(8000 * factor, 5000 * factor)).mixture for factor in (1, unit)
    )
    assert {name: value / unit for name, value in scaled.items()} == pytest.approx(unscaled, rel=1e-4)


def test_worksheet_risk_functions_match_exponential_closed_forms():
    column, mean = [[loss] for loss in LOSSES.tolist()], LOSSES.mean()
    for name, arguments, expected in (
        ("LOSS_VAR", [0.99], mean * math.log(100)),
        ("LOSS_TVAR", [0.99], mean * (1 + math.log(100))),
        ("LAYER_COST", [200, 50], mean * (math.exp(-50 / mean) - math.exp(-250 / mean))),
        ("LAYER_COST", ["unlimited", 50], mean * math.exp(-50 / mean)),
    ):
        assert call_function(name, [column, *arguments, None, None, "exponential"])[0][0] == pytest.approx(
            expected, rel=1e-6
        )
    assert call_function("LOSS_VAR", [column, 99.5]) == "#NUM!"
    assert call_function("LOSS_VAR", [column, None]) == call_function("LAYER_COST", [column, 200, None]) == "#VALUE!"


@pytest.mark.parametrize("text", ["2500xs1000", "2,500 xs 1,000", "2.5k XS 1k", "$2500 excess of $1000", "2.5e3xs1e3"])
def test_layer_option_accepts_common_notations(akaike_command, text):
    options = ["--families", "gamma", "--layer", text, "--layer", "5xs0", "--level", "99%", "--json"]
    result = akaike_command("fit", "severity", "-", *options, stdin="loss\n10\n25\n70\n")
    records = json.loads(result.stdout)["comparisons"][0]["tail"]
    assert [record["layer"] for record in records[-2:]] == [
        {"width": 2500, "attachment": 1000},
        {"width": 5, "attachment": 0},
    ]
    assert records[1]["level"] == 0.99


@pytest.mark.parametrize(
    ("option", "value", "expected"),
    [
        ("--layer", "200", "is not a layer"),
        ("--layer", "2.500xs100", "could mean"),
        ("--level", "99.5", "between 0 and 1"),
        ("--bootstrap", "-1", "whole number"),
        ("--claims-per-year", "nan", "above 0"),
    ],
)
def test_invalid_risk_option_is_usage_error(akaike_command, option, value, expected):
    result = akaike_command("fit", "severity", "-", option, value, stdin="loss\n10\n25\n70\n")
    assert (result.exit_code, expected in result.stderr) == (2, True)


def test_sheet_metadata_sets_layer_and_allocates_annual_claims_to_segments(akaike_command, tmp_path):
    claims = [["Fire" if index % 4 else "Flood", loss] for index, loss in enumerate(LOSSES.tolist())]
    write_workbook(
        tmp_path / "book.xlsx",
        Claims=[["Layer", "8,000 xs 5,000"], ["Claims per year", 100], [], ["Peril", "Loss"], *claims],
    )
    result = akaike_command("report", "book.xlsx", "--families", "exponential", "--format", "json")
    flood, fire = json.loads((tmp_path / "reports/book.report.json").read_text())["comparisons"]
    mean = LOSSES[::4].mean()
    assert flood["tail"][-1]["per_year"] == pytest.approx(
        25 * mean * (math.exp(-5000 / mean) - math.exp(-13000 / mean)), rel=1e-6
    )
    assert fire["tail"][-1]["per_year"] == pytest.approx(75 * fire["mixture"]["layer_cost"])
    assert "The cost of 8,000 xs 5,000 is" in result.stdout


def test_reader_ignores_risk_output_below_ranking():
    column = [[loss] for loss in LOSSES.tolist()]
    ranking = call_function("FIT_SEVERITY", [column, None, None, "gamma,weibull"])
    rows = [*ranking, [], ["Our price"], *call_function("LOSS_VAR", [column, 0.9, None, None, "gamma,weibull"])]
    assert [model.name for model in read_single_comparison(rows).models] == [row[1] for row in ranking[1:]]


def test_policy_limit_caveat_counts_affected_claims():
    limits = np.tile([5000, np.inf, np.inf, np.inf], 100)
    fits = akaike.fit_severity(LOSSES, limit=limits, families="burr", level=0.99)
    (text,) = [caveat.full_text for caveat in fits.caveats if caveat.code == "before-limits"]
    assert "100 of the 400 claims" in text


def test_cells_on_one_range_share_fit_until_loss_changes(monkeypatch):
    calls, fit_families = [], distributions.fit_families
    monkeypatch.setattr(distributions, "fit_families", lambda *arguments: calls.append(1) or fit_families(*arguments))
    for losses, expected_call_count in (([11, 22, 63], 1), ([11, 22, 64], 2)):
        for level in (0.9, 0.99):
            rows = call_function("LOSS_VAR", [[[loss] for loss in losses], level, None, None, "exponential"])
            assert rows[0][0] == pytest.approx(-np.mean(losses) * math.log(1 - level), rel=1e-6)
        assert len(calls) == expected_call_count
