"""statsmodels and scipy are the oracles."""

import numpy as np
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from helpers import get_specific_caveats
from regression_data import generate_policies
from scipy import optimize, stats

import akaike

DATA = generate_policies()
LINKS = {
    "log": sm.families.links.Log,
    "identity": sm.families.links.Identity,
    "inverse": sm.families.links.InversePower,
    "sqrt": sm.families.links.Sqrt,
    "logit": sm.families.links.Logit,
    "probit": sm.families.links.Probit,
    "cloglog": sm.families.links.CLogLog,
}
pytestmark = pytest.mark.filterwarnings("ignore:The .* link function does not respect")


def fit_leader(data=DATA, **options):
    return akaike.fit_glm(data, **{"exposure": "none"} | options).leader


def assert_same_coefficients(model, peer, se=True):
    names = {name.replace("[T.", "[").replace("Intercept", "(Intercept)"): name for name in peer.params.index}
    assert model.params.keys() == names.keys()
    for own_name, peer_name in names.items():
        assert model.params[own_name] == pytest.approx(peer.params[peer_name], abs=1e-4 * peer.bse[peer_name])
        assert not se or model.se[own_name] == pytest.approx(peer.bse[peer_name], rel=1e-4)


@pytest.mark.parametrize(
    ("family", "link", "response"),
    [("poisson", entry, "count") for entry in ("log", "identity", "sqrt")]
    + [("binomial", entry, "lapsed") for entry in ("logit", "probit", "cloglog", "log")],
)
def test_discrete_fit_matches_statsmodels(family, link, response):
    peer = smf.glm(f"{response} ~ x * area + z", DATA, family=getattr(sm.families, family.title())(LINKS[link]())).fit(
        tol=1e-13, maxiter=500
    )
    model = fit_leader(response=response, terms="x*area,z", family=family, link=link)
    assert (model.loglik, model.k) == (pytest.approx(peer.llf, abs=1e-6), 7)
    assert_same_coefficients(model, peer)


@pytest.mark.parametrize("link", ["log", "inverse", "identity"])
def test_weighted_gamma_uses_ml_shape_and_counts_it_in_k(link):
    peer = smf.glm("average ~ x + area", DATA, family=sm.families.Gamma(LINKS[link]()), var_weights=DATA.tries).fit(
        tol=1e-13
    )
    best = optimize.minimize_scalar(
        lambda shape: -stats.gamma.logpdf(DATA.average, shape * DATA.tries, scale=peer.mu / (shape * DATA.tries)).sum(),
        bounds=(0.1, 50),
        options={"xatol": 1e-9},
    )
    model = fit_leader(response="average", terms="x,area", family="gamma", link=link, weights="tries")
    assert (model.loglik, model.k) == (pytest.approx(-best.fun, abs=1e-6), 5)
    assert_same_coefficients(model, peer)


def test_gaussian_k_includes_variance():
    peer, model = (
        smf.wls("level ~ x + area", DATA, weights=DATA.tries).fit(),
        fit_leader(response="level", terms="x,area", family="gaussian", weights="tries"),
    )
    assert (model.loglik, model.k) == (pytest.approx(peer.llf, abs=1e-8), 5)
    assert_same_coefficients(model, peer)


def test_lognormal_loglik_includes_jacobian():
    peer = smf.ols("np.log(size) ~ x", DATA).fit()
    expected = stats.lognorm.logpdf(DATA["size"], np.sqrt(peer.ssr / len(DATA)), scale=np.exp(peer.fittedvalues)).sum()
    assert fit_leader(response="size", terms="x", family="lognormal").loglik == pytest.approx(expected, abs=1e-8)
    pounds, pence = (
        akaike.fit_glm(
            DATA.assign(size=DATA["size"] * unit), response="size", terms="x", family="gamma,lognormal,gaussian"
        )
        for unit in (1, 1e8)
    )
    assert [entry.delta for entry in pence.models] == pytest.approx([entry.delta for entry in pounds.models], abs=1e-6)


def test_negative_binomial_with_exposure_matches_statsmodels():
    peer = smf.negativebinomial("clumped ~ x + area", DATA, exposure=DATA.years).fit(
        disp=0, method="newton", maxiter=100
    )
    model = fit_leader(response="clumped", terms="x,area", family="negative_binomial", exposure="years")
    assert (model.loglik, model.k) == (pytest.approx(peer.llf, abs=1e-6), 5)
    assert model.fit.dispersion == pytest.approx(1 / peer.params["alpha"], rel=1e-4)


def test_binomial_counts_and_proportions_give_equal_loglik():
    peer = smf.glm("wins + losses ~ x", DATA.assign(losses=DATA.tries - DATA.wins), family=sm.families.Binomial()).fit()
    assert fit_leader(response="wins", trials="tries", terms="x", family="binomial").loglik == pytest.approx(
        peer.llf, abs=1e-8
    )
    assert fit_leader(
        DATA.assign(share=DATA.wins / DATA.tries), response="share", weights="tries", terms="x", family="binomial"
    ).loglik == pytest.approx(peer.llf, abs=1e-8)


@pytest.mark.parametrize("labels", [("no", "yes"), (False, True), (1, 2)])
def test_binomial_accepts_two_labels(labels):
    peer = smf.logit("lapsed ~ x", DATA).fit(disp=0)
    assert_same_coefficients(
        fit_leader(
            DATA.assign(lapsed=[labels[entry] for entry in DATA.lapsed]),
            response="lapsed",
            terms="x",
            family="binomial",
        ),
        peer,
    )


def test_sparse_design_matches_statsmodels():
    data = generate_policies(1, 1500).assign(zone=[f"z{entry % 60:02}" for entry in range(1500)])
    assert_same_coefficients(
        fit_leader(data, response="count", terms="zone,x", family="poisson"),
        smf.glm("count ~ zone + x", data, family=sm.families.Poisson()).fit(tol=1e-13),
    )


def test_all_subsets_respects_marginality():
    result = akaike.fit_glm(
        DATA, response="count", terms=["x", "area", "x:area"], family="poisson", all_subsets=True, exposure="none"
    )
    peers = {
        name: smf.glm(f"count ~ {name.replace('intercept only', '1')}", DATA, family=sm.families.Poisson()).fit()
        for name in ("intercept only", "x", "area", "x + area", "x + area + x:area")
    }
    assert {entry.name: entry.score for entry in result.models} == pytest.approx(
        {name: entry.aic for name, entry in peers.items()}, abs=1e-7
    )
    weights = {entry.name: entry.weight for entry in result.models}
    (slope,) = (entry for entry in result.to_dict()["averages"] if (entry["name"], entry["method"]) == ("x", "full"))
    assert slope["estimate"] == pytest.approx(
        sum(weights[name] * entry.params.get("x", 0) for name, entry in peers.items())
    )
    assert result.to_dict()["importance"]["x:area"] == pytest.approx(weights["x + area + x:area"])


def test_averaging_across_links_uses_predictions():
    result = akaike.fit_glm(DATA, response="lapsed", terms="x", family="binomial", link="logit,cloglog")
    peers = {
        name: smf.glm("lapsed ~ x", DATA, family=sm.families.Binomial(LINKS[link]())).fit()
        for name, link in (("binomial", "logit"), ("binomial (cloglog)", "cloglog"))
    }
    averages = result.to_dict()["averages"]
    assert len(averages) == 5
    for entry in averages:
        row = DATA[:1].assign(x=float(entry["name"].removeprefix("x ")))
        assert entry["estimate"] == pytest.approx(
            sum(model.weight * peers[model.name].predict(row)[0] for model in result.models), rel=1e-5
        )


def test_incomplete_rows_are_excluded_from_every_model():
    incomplete_data = DATA.assign(z=DATA.z.where(DATA.index >= 7))
    result = akaike.fit_glm(
        incomplete_data, response="count", models={"small": "x", "large": "x,z"}, family="poisson", exposure="none"
    )
    small = next(entry for entry in result.models if entry.name == "small")
    assert (result.n, small.loglik) == (293, pytest.approx(smf.poisson("count ~ x", DATA[7:]).fit(disp=0).llf))
    assert '7 with no "z"' in get_specific_caveats(result)["missing-rows"]


def test_aliased_column_is_reported_and_excluded_from_k():
    result = akaike.fit_glm(
        DATA.assign(twice=2 * DATA.z + 1),
        response="count",
        models={"both": "z,twice", "one": "z"},
        family="poisson",
        exposure="none",
    )
    assert [entry.k for entry in result.models] == [2, 2]
    assert '"twice"' in get_specific_caveats(result)["singular-information"]
    assert "duplicate-models" in get_specific_caveats(result)


def test_separation_is_reported_with_limiting_loglik():
    data = DATA.assign(lapsed=DATA.lapsed * (DATA.area != "west"))
    result = akaike.fit_glm(data, response="lapsed", terms="area,x", family="binomial")
    assert result.leader.loglik == pytest.approx(
        smf.logit("lapsed ~ area + x", data[data.area != "west"]).fit(disp=0).llf, abs=1e-6
    )
    assert "area[west]" not in result.leader.params
    assert '"area[west]"' in get_specific_caveats(result)["separation"]
    assert "0 events in area[west]" in get_specific_caveats(result)["sparse-data"]
    complete = akaike.fit_glm(DATA.assign(lapsed=DATA.x > 0.3), response="lapsed", terms="x", family="binomial")
    assert (complete.leader.loglik, "separation" in get_specific_caveats(complete)) == (
        pytest.approx(0, abs=1e-6),
        True,
    )


def test_regular_data_have_no_regression_caveats():
    assert get_specific_caveats(akaike.fit_glm(DATA, response="lapsed", terms="area,x", family="binomial")).keys() == {
        "single-model"
    }


def test_underdispersed_negative_binomial_reaches_poisson_boundary():
    result = akaike.fit_glm(DATA.assign(y=DATA.lapsed + 2), response="y", terms="x", family="poisson,negative_binomial")
    assert [(entry.name, entry.k, entry.boundary, entry.delta) for entry in result.models] == [
        ("poisson", 2, False, 0),
        ("negative_binomial", 3, True, pytest.approx(2)),
    ]
    assert result.models[1].se is result.models[1].tic is None


def test_quasi_family_requires_qaic_with_c_hat_of_largest_model():
    options = {
        "response": "clumped",
        "terms": "x,area",
        "family": "quasipoisson",
        "exposure": "none",
        "all_subsets": True,
    }
    peer = smf.glm("clumped ~ x + area", DATA, family=sm.families.Poisson()).fit(scale="X2", tol=1e-13)
    with pytest.raises(akaike.AkaikeError, match=rf"no AIC.*QAIC.*{peer.scale:.4g}"):
        akaike.fit_glm(DATA, **options)
    result = akaike.fit_glm(DATA, criterion="QAIC", **options)
    (full,) = (entry for entry in result.models if entry.k == 4)
    assert full.score == pytest.approx(-2 * stats.poisson.logpmf(DATA.clumped, peer.mu).sum() / peer.scale + 10)
    assert_same_coefficients(full, peer)


def test_trace_matches_sandwich_estimator():
    plain, robust = (
        smf.glm("clumped ~ x + area", DATA, family=sm.families.Poisson()).fit(cov_type=kind, tol=1e-13)
        for kind in ("nonrobust", "HC0")
    )
    result = akaike.fit_glm(
        DATA, response="clumped", terms="x,area", family="poisson", criterion="TIC", exposure="none"
    )
    assert result.leader.score == pytest.approx(
        -2 * plain.llf + 2 * np.trace(np.linalg.solve(plain.cov_params(), robust.cov_params()))
    )
    assert "misspecified" in get_specific_caveats(result)


def test_trace_includes_estimated_dispersion():
    peer = smf.negativebinomial("clumped ~ x", DATA).fit(disp=0, method="newton", maxiter=100)
    peer.model._transparams = False
    scores = sm.tools.numdiff.approx_fprime(peer.params.to_numpy(), peer.model.loglikeobs, centered=True)
    assert fit_leader(response="clumped", terms="x", family="negative_binomial").trace.value == pytest.approx(
        np.trace(peer.cov_params().to_numpy() @ scores.T @ scores), rel=1e-4
    )


@pytest.mark.parametrize(
    ("family", "response", "options"),
    [
        ("poisson", "count", {"exposure": "years"}),
        ("negative_binomial", "clumped", {"exposure": "years"}),
        ("gamma", "size", {}),
        ("gaussian", "level", {}),
        ("binomial", "wins", {"trials": "tries"}),
    ],
)
def test_misspecification_false_alarm_rate_is_low(family, response, options):
    false_alarms = [
        "misspecified"
        in get_specific_caveats(
            akaike.fit_glm(generate_policies(seed, 100), response=response, terms="x,area", family=family, **options)
        )
        for seed in range(100)
    ]
    assert sum(false_alarms) <= 5


@pytest.mark.parametrize("terms", ["area + tries", "x * area + tries + z", "area + copy + tries + x"])
def test_factored_design_matches_statsmodels(terms):
    data = generate_policies(2, 6000).astype({"tries": str}).assign(copy=lambda data: data.area)
    model = smf.glm(f"count ~ {terms.replace(' + copy', '')}", data, family=sm.families.Poisson())
    peer, robust_peer = (model.fit(cov_type=kind, tol=1e-13) for kind in ("nonrobust", "HC0"))
    leader = fit_leader(data, response="count", terms=terms, family="poisson", factors="tries")
    assert_same_coefficients(leader, peer)
    assert leader.trace.value == pytest.approx(np.trace(np.linalg.solve(peer.cov_params(), robust_peer.cov_params())))
    assert leader.fit.predict_rates(np.array([3, 5000]))[0] == pytest.approx(peer.mu[[3, 5000]])
