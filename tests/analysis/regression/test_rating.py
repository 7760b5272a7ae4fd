"""Searches, relativities, pure premiums and predictions, against statsmodels and published values."""

import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

import akaike
from akaike.worksheet import call_function

POISSON, GAMMA = sm.families.Poisson(), sm.families.Gamma(sm.families.links.Log())
HALD = {
    "X1": [7, 1, 11, 11, 7, 11, 3, 1, 2, 21, 1, 11, 10],
    "X2": [26, 29, 56, 31, 52, 55, 71, 31, 54, 47, 40, 66, 68],
    "X3": [6, 15, 8, 8, 6, 9, 17, 22, 18, 4, 23, 9, 8],
    "X4": [60, 52, 20, 47, 33, 22, 6, 44, 22, 26, 34, 12, 12],
    "y": [78.5, 74.3, 104.3, 87.6, 95.9, 109.2, 102.7, 72.5, 93.1, 115.9, 83.8, 113.3, 109.4],
}


@pytest.fixture(scope="module")
def policies():
    rng, n = np.random.default_rng(3), 400
    data = pd.DataFrame(
        {"area": rng.choice(["east", "north", "west"], n), "fuel": rng.choice(["diesel", "petrol"], n), "age": rng.integers(18, 80, n), "years": rng.uniform(0.5, 2, n)}
    )  # fmt: skip
    data["claims"] = rng.poisson(data.years * np.exp(0.4 * (data.area == "west") - 0.01 * data.age))
    data["cost"] = np.where(data.claims, rng.gamma(2, np.where(data.fuel == "diesel", 700, 500)), np.nan)
    return data.assign(total=data.cost.fillna(0) * data.claims, lapsed=data.claims > 0)


def fit_claims(data, terms=None, **options):
    return akaike.fit_glm(data, response="claims", exposure="years", family="poisson", terms=terms, **options)


def fit_reference(data, terms):
    return smf.glm(f"claims ~ {terms}", data, family=POISSON, exposure=data.years).fit(tol=1e-12)


def index_relativities(*comparisons):
    return {(row.factor, row.level): row for row in akaike.compute_relativities(*comparisons)}


def convert_to_range(data):
    frame = pd.DataFrame(data).astype(object)
    return [list(frame), *frame.where(frame.notna(), None).to_numpy().tolist()]


def test_relativities_match_statsmodels(policies):
    fits = fit_claims(policies, models={"small": "age", "large": "area,age"})
    table, reference = index_relativities(fits), fit_reference(policies, "area + age")
    west, rows = table["area", "west"], policies.area == "west"
    assert fits.leader.name == "large"
    assert_allclose(
        [west.relativity, west.lower, west.upper],
        np.exp([reference.params["area[T.west]"], *reference.conf_int().loc["area[T.west]"]]),
        rtol=1e-6,
    )
    assert_allclose(
        [west.exposure, west.actual, west.expected],
        [policies.years[rows].sum(), policies.claims[rows].sum(), reference.fittedvalues[rows].sum()],
        rtol=1e-6,
    )
    assert west.averaged == pytest.approx(west.relativity**fits.leader.weight)
    assert (table["area", "east"].is_base, table["area", "east"].relativity, table["area", "east"].lower) == (
        True,
        1,
        None,
    )


@pytest.mark.parametrize("terms", ["area*fuel", "area*age", "area,fuel,-1"])
def test_tariff_rows_multiply_to_fitted_rate(policies, terms):
    fits = fit_claims(policies, terms)
    base_rate, *rows = akaike.compute_relativities(fits)
    table, other = {(row.factor, row.level): row.relativity for row in rows}, "age" if "age" in terms else "fuel"
    level = [row.level for row in rows if row.factor == other][-1]
    rate = (
        base_rate.relativity
        * table["area", "west"]
        * table[other, level]
        * table.get((f"area:{other}", f"west × {level}"), 1)
    )
    new_row = pd.DataFrame({"area": ["west"], other: [float(level.split()[0]) if other == "age" else level]})
    reference = fit_reference(policies, terms.replace(",-", "-").replace(",", "+"))
    assert rate == pytest.approx(reference.predict(new_row)[0], rel=1e-6)


def test_pure_premium_multiplies_frequency_and_severity(policies):
    frequency, claims = fit_reference(policies, "area + fuel"), policies.dropna()
    severity = smf.glm("cost ~ area + fuel", claims, family=GAMMA, var_weights=claims.claims).fit(tol=1e-12)
    separate_severity = akaike.fit_glm(
        policies, response="cost", weights="claims", family="gamma", terms="area,fuel", base="fuel=petrol"
    )
    name = "fuel[T.petrol]"
    log_relativity, error = (
        frequency.params[name] + severity.params[name],
        np.hypot(frequency.bse[name], severity.bse[name]),
    )
    for comparisons in (
        [fit_claims(policies, "area,fuel", average_cost="cost")],
        [fit_claims(policies, "area,fuel", total_cost="total")],
        [fit_claims(policies, "area,fuel"), separate_severity],
    ):
        table = index_relativities(*comparisons)
        petrol = table["fuel", "petrol"]
        assert_allclose(
            [petrol.relativity, petrol.upper], np.exp([log_relativity, log_relativity + 1.959964 * error]), rtol=1e-5
        )
        assert next(iter(table.values())).relativity == pytest.approx(
            np.exp(frequency.params.Intercept + severity.params.Intercept), rel=1e-5
        )


def test_predicted_pure_premium_equals_tariff(policies):
    fits = fit_claims(policies, "area,fuel", average_cost="cost")
    base_rate = akaike.compute_relativities(fits)[0]
    predictions = akaike.predict_response(fits, {"area": ["east"], "fuel": ["diesel"], "years": [0.5]})
    assert_allclose(2 * predictions.pure_premium[:, 0], [base_rate.relativity, base_rate.lower, base_rate.upper])


def test_level_without_claims_has_no_relativity(policies):
    data = policies.assign(area=np.where((policies.claims == 0) & (policies.age > 70), "isle", policies.area))
    table = index_relativities(fit_claims(data, "area", average_cost="cost"))
    assert (table["area", "isle"].relativity, table["area", "isle"].actual) == (None, 0)
    assert table["area", "west"].lower > 0


def test_cost_without_claim_is_rejected(policies):
    with pytest.raises(akaike.AkaikeError, match=r"cost\[\d+\].*the cost is 5 for 0 claims"):
        fit_claims(policies.fillna(5), "area", average_cost="cost")


def test_relativities_reject_additive_link():
    with pytest.raises(akaike.AkaikeError, match="identity link, so its effects do not multiply"):
        akaike.compute_relativities(akaike.fit_glm(HALD, response="y", terms="X1", family="gaussian"))


def test_prediction_is_weighted_average_with_unconditional_error(policies):
    fits, new_rows = fit_claims(policies, models={"age": "age", "age + fuel": "age,fuel"}), policies.head(4)
    references = [
        fit_reference(policies, model.name).get_prediction(new_rows, exposure=new_rows.years) for model in fits.models
    ]
    weights = np.array([model.weight for model in fits.models])
    means, errors = (
        np.array([getattr(reference, name) for reference in references]) for name in ("predicted_mean", "se_mean")
    )
    predictions = akaike.predict_response(fits, new_rows)
    assert_allclose(predictions.mean, weights @ means, rtol=1e-6)
    assert_allclose(predictions.se, np.sqrt(weights @ (errors**2 + (means - weights @ means) ** 2)), rtol=1e-5)
    assert_allclose(
        akaike.predict_response(fits, new_rows.drop(columns="years")).mean * new_rows.years, predictions.mean
    )


@pytest.mark.parametrize(
    ("response", "family", "reference_family"),
    [
        ("lapsed", "binomial(probit)", sm.families.Binomial(sm.families.links.Probit())),
        ("years", "gaussian", sm.families.Gaussian()),
        ("years", "gamma(inverse)", sm.families.Gamma()),
        ("total", "tweedie(1.5)", sm.families.Tweedie(var_power=1.5)),
    ],
)
@pytest.mark.filterwarnings("ignore:The InversePower")
def test_single_model_interval_matches_statsmodels(policies, response, family, reference_family):
    data = policies.astype({response: float})
    predictions = akaike.predict_response(
        akaike.fit_glm(data, response=response, terms="area,age", family=family, exposure="none"), data.head(3)
    )
    reference = (
        smf.glm(f"{response} ~ area + age", data, family=reference_family).fit(tol=1e-12).get_prediction(data.head(3))
    )
    assert_allclose([predictions.lower, predictions.upper], np.sort(reference.conf_int()).T, rtol=1e-5)


@pytest.mark.parametrize(
    ("changes", "expected_message"),
    [
        ({"area": ["east", "south"]}, r'area\[1\]: the level "south" is not in the fitted data'),
        ({"age": [30, -1]}, r'age\[1\]: "log\(age\)" has no finite value'),
        ({"age": ["old", "young"]}, "fitted to numbers"),
        ({"years": [1, -1]}, "the exposure is -1"),
        ({"area": ["east", "west"]}, "no fitted row has this combination"),
    ],
)
def test_invalid_new_row_is_rejected(policies, changes, expected_message):
    fits = fit_claims(policies[(policies.area != "west") | (policies.fuel != "petrol")], "area*fuel,log(age)")
    with pytest.raises(akaike.AkaikeError, match=expected_message):
        akaike.predict_response(fits, {"area": ["east", "north"], "fuel": ["petrol"] * 2, "age": [30, 40]} | changes)


def test_predict_glm_aligns_with_new_rows(policies):
    new_rows = [["AGE", "Area"], [30.0, "West"], [None, None], [99.0, "east"]]
    _, first, blank, last = call_function(
        "PREDICT_GLM", [convert_to_range(policies), "claims", "area,age", "poisson", new_rows, None, None, "years"]
    )
    expected = fit_reference(policies, "area + age").predict(pd.DataFrame({"age": [30, 99], "area": ["west", "east"]}))
    assert_allclose([first[0], last[0]], expected, rtol=1e-6)
    assert (blank, first[-1], last[-1]) == (
        [""] * 5,
        "for an exposure of 1",
        "for an exposure of 1; outside the fitted range",
    )


def test_average_glm_matches_least_squares_on_hald_data():
    cells = call_function(
        "AVERAGE_GLM",
        [convert_to_range(HALD), "y", "X1,X2,X3,X4", "gaussian", [["criterion", "AICc"], ["method", "full"]]],
    )
    subsets = [[name for bit, name in enumerate(list(HALD)[:4]) if mask >> bit & 1] for mask in range(16)]
    references = [smf.ols(f"y ~ {' + '.join(subset) or 1}", pd.DataFrame(HALD)).fit() for subset in subsets]
    k = np.array([len(subset) + 2 for subset in subsets])
    weights = np.exp([reference.llf for reference in references] - k * 13 / (13 - k - 1))
    weights /= weights.sum()
    # Burnham and Anderson (2002), section 4.5: the model with X1 and X2 has the weight 0.57.
    assert weights[3] == pytest.approx(0.57, abs=0.005)
    for name, estimate, se, _, _, importance in cells[2:6]:
        values, errors = (
            np.array([getattr(reference, field).get(name, 0) for reference in references])
            for field in ("params", "bse")
        )
        expected_se = np.sqrt(weights @ (errors**2 + (values - weights @ values) ** 2))
        assert_allclose([estimate, se, importance], [weights @ values, expected_se, weights @ (values != 0)], rtol=1e-6)


def test_stepwise_search_matches_r():
    index = np.arange(1, 61)
    data = {
        "x": 18 + index * 37 % 61,
        "z": 1 + index * 13 % 17,
        "g": np.array(["a", "b", "c"])[index % 3],
        "t": np.maximum(50, index * 29 % 100),
        "y": index**2 % 7 + index * 37 % 61 // 20,
    }
    record = akaike.fit_glm(data, response="y", terms="g*x,z,t,x^2", family="poisson", stepwise=True).to_dict()
    # R 4.6.1: step(glm(y ~ g*x + z + t + I(x^2), poisson), direction = "both"), and drop1 of its result.
    assert [step["term"] for step in record["steps"]] == ["- g:x", "- g", "- x^2", "- z", "- t"]
    assert (record["models"][0]["name"], record["models"][0]["score"]) == ("x", pytest.approx(218.5985928))
    assert record["drop_one"][0]["score_change"] == pytest.approx(224.64738 - 218.59859, abs=1e-4)
    assert "partial-search" in [caveat["code"] for caveat in record["caveats"]]


def test_stepwise_search_goes_forward_with_more_terms_than_rows():
    rng = np.random.default_rng(0)
    data = {f"x{index}": rng.normal(size=20) for index in range(25)}
    fits = akaike.fit_glm(
        data | {"y": 5 * data["x7"] + rng.normal(size=20)},
        response="y",
        terms=list(data),
        family="gaussian",
        criterion="AICc",
        stepwise=True,
    )
    assert fits.to_dict()["steps"][0]["term"] == "+ x7"


def test_stepwise_leader_has_no_redundant_term(policies):
    fits = fit_claims(policies.assign(months=12 * policies.age, constant=1), "constant,months,age,area", stepwise=True)
    assert (fits.leader.k, fits.leader.fit.aliased) == (4, ())


def test_drop_one_skips_terms_that_an_interaction_needs(policies):
    changes = fit_claims(policies, "area*fuel,age", drop_one=True).to_dict()["drop_one"]
    full_aic = fit_reference(policies, "area*fuel + age").aic
    expected = {
        "age": fit_reference(policies, "area*fuel").aic - full_aic,
        "area:fuel": fit_reference(policies, "area + fuel + age").aic - full_aic,
    }
    assert {change["term"]: change["score_change"] for change in changes} == pytest.approx(expected, abs=1e-6)


def test_tweedie_rejects_unused_exposure():
    rng = np.random.default_rng(0)
    term = rng.integers(10, 366, 2000)
    data = {"cost": rng.gamma(rng.poisson(term / 1000), 900), "x": rng.normal(size=2000), "covered": term}
    with pytest.raises(akaike.AkaikeError, match=r'"covered" is not used, but may be the exposure'):
        akaike.fit_glm(data, response="cost", terms="x", family="tweedie", power=1.5)


def test_tweedie_amount_with_exposure_equals_rate_with_weights(policies):
    data, options = (
        policies.assign(rate=policies.total / policies.years),
        {"terms": "area,age", "family": "tweedie", "power": 1.4},
    )
    amount = akaike.fit_glm(data, response="total", exposure="years", **options)
    rate = akaike.fit_glm(data, response="rate", weights="years", **options)
    assert amount.leader.params == pytest.approx(rate.leader.params, rel=1e-6)
    for one, other in zip(*map(akaike.compute_relativities, (amount, rate)), strict=True):
        assert_allclose(
            [one.exposure, one.actual, one.expected], [other.exposure, other.actual, other.expected], rtol=1e-6
        )


def test_command_writes_tariff_and_predictions(policies, akaike_command, tmp_path):
    policies.to_csv(tmp_path / "policies.csv", index=False)
    (tmp_path / "new.csv").write_text("area;age\nwest;30\n")
    arguments = [
        "fit",
        "glm",
        tmp_path / "policies.csv",
        "--response",
        "claims",
        "--exposure",
        "years",
        "--family",
        "poisson",
        "--terms",
        "area,log(age)",
        "--stepwise",
        "--total-cost",
        "total",
        "--predict",
        tmp_path / "new.csv",
    ]
    result = akaike_command(*arguments, "--json", "-o", tmp_path / "reports", "--format", "html,xlsx,md,docx,tex,csv")
    assert result.exit_code == 0, result.stderr
    (record,) = json.loads(result.stdout)["comparisons"]
    assert record["predictions"][0]["lower"] < record["predictions"][0]["mean"]
    assert record["relativities"][0]["severity"] > 500
    assert "Tariff of the pure premium" in (tmp_path / "reports" / "policies.report.html").read_text(encoding="utf-8")
    (tmp_path / "new.csv").write_text("area,age\nwest,30\nsouth,40\n")
    assert 'new.csv, cell A3 ("area"): the level "south" is not in the fitted data' in akaike_command(*arguments).stderr


@pytest.mark.parametrize("family", ["poisson", "negative_binomial"])
def test_stepwise_fits_equal_separate_fits_on_many_rows(policies, family):
    data = pd.concat([policies] * 13, ignore_index=True).assign(zone=lambda frame: frame.index % 7)
    options = {"response": "claims", "exposure": "years", "family": family, "factors": "zone"}
    for model in akaike.fit_glm(data, terms="area*fuel,zone,area*ns(age,2)", stepwise=True, **options).models[:3]:
        expected = akaike.fit_glm(data, terms=model.name, **options).leader
        assert (model.loglik, model.k) == (pytest.approx(expected.loglik, abs=1e-7), expected.k)
        assert model.fit.coefficients == pytest.approx(expected.fit.coefficients, abs=1e-6)
        assert_allclose(model.fit.means(), expected.fit.means(), rtol=1e-6)
