"""Transforms, models without an intercept, and the order and base of levels."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import akaike
from akaike.worksheet import call_function

INDEX = np.arange(1, 61)
DATA = pd.DataFrame(
    {
        "x": 18 + INDEX * 37 % 61,
        "z": 1 + INDEX * 13 % 17,
        "g": np.array(["a", "b", "c"])[INDEX % 3],
        "t": np.maximum(50, INDEX * 29 % 100),
        "y": INDEX**2 % 7 + INDEX * 37 % 61 // 20,
    }
)
NEW_ROWS = {"x": [10, 40, 95], "z": [2, 9, 30], "g": ["a", "c", "b"], "t": [50, 70, 120]}
# R 4.6.1, m <- glm(y ~ TERMS, poisson): logLik(m), the number of coefficients, the first three, and predict(m,
# NEW_ROWS, se.fit = TRUE) on the link scale. Over half of t ties at its minimum.
R_FITS = {
    "poly(x,3)": (-106.7598389, 4, [1.095487668, 1.633468149, 0.04774026046], [1.341334421, 0.911488993, 0.2751755279], [0.8096513015, 0.1383228494, 1.417638518]),
    "ns(x, df = 4)": (-106.9055688, 5, [0.8842500481, 0.2319755808, 0.5658436166], [0.9731134602, 0.9142326441, 1.265084327], [0.6496459652, 0.1473392346, 0.7767612742]),
    "ns(t,3)": (-103.9656208, 4, [0.9019170776, 0.3071239597, 0.8516421833], [0.9019170776, 1.483636333, 0.1961555846], [0.1123547085, 0.148909355, 0.7877880003]),
    "g*ns(x,2)": (-106.5108965, 9, [0.9937426592, -0.5332356288, -0.3251347353], [1.039189619, 0.9968359963, 1.074316113], [0.5655878615, 0.192819522, 0.6902458625]),
    "x + I(x^2) + sqrt(z + 1) + log(z)": (-107.1757546, 5, [0.3349234707, 0.01486553223, -2.636002359e-05], [0.5327031971, 1.006909084, 1.707160883], [0.4368500129, 0.1180589965, 0.6607091915]),
    "cut(x,25,50)*log(z)": (-107.8339739, 6, [1.050257483, -0.4073567187, 0.2366388191], [0.9557381819, 1.032404845, 1.279950259], [0.5515726038, 0.1234062914, 0.2106160535]),
    "g + x - 1": (-107.2481342, 4, [0.5339917692, 0.4777455289, 0.5184200424], [0.6552701375, 1.003533515, 1.629890028], [0.2215193459, 0.138085413, 0.228354273]),
    "-1,x,z": (-108.3988108, 2, [0.01780613281, 0.01945957894], [0.2169804859, 0.8873815227, 2.275369985], [0.01429036881, 0.06315549536, 0.2314516363]),
}  # fmt: skip


def fit_poisson(terms, data=DATA, **options):
    return akaike.fit_glm(
        data, response="y", terms=terms, family="poisson", exposure=options.pop("exposure", "none"), **options
    )


@pytest.mark.parametrize("terms", R_FITS)
def test_transform_matches_r(terms):
    loglik, k, coefficients, predictors, errors = R_FITS[terms]
    fits = pickle.loads(pickle.dumps(fit_poisson(terms)))
    assert (fits.leader.loglik, fits.leader.k) == (pytest.approx(loglik, abs=1e-7), k)
    assert_allclose(list(fits.leader.params.values())[:3], coefficients, rtol=1e-6)
    predictions = akaike.predict_response(fits, NEW_ROWS)
    assert_allclose(np.log(predictions.mean), predictors, rtol=1e-6)
    assert_allclose(np.log(predictions.upper / predictions.mean), 1.959964 * np.array(errors), rtol=1e-6)


@pytest.mark.parametrize("terms", ["log(Engine size)", "LOG( `engine size` )", "ln(Engine size)"])
def test_transform_accepts_heading_with_space(terms):
    fits = fit_poisson(terms, DATA.rename(columns={"z": "Engine size"}))
    assert fits.leader.loglik == pytest.approx(fit_poisson("w", DATA.assign(w=np.log(DATA.z))).leader.loglik)


@pytest.mark.parametrize("heading", ["log(x)", "x^2", "x-1", "cut(x,25)"])
def test_heading_that_looks_like_expression_stays_heading(heading):
    fits = fit_poisson(f"g,{heading}", DATA.assign(**{heading: DATA.z}))
    assert fits.leader.params[heading] == pytest.approx(fit_poisson("g,z").leader.params["z"])


def test_search_keeps_basis_whole_and_power_with_its_base():
    models = fit_poisson("x^3,x^2,x,ns(z,3)", all_subsets=True).models
    polynomials = {"": 1, "x": 2, "x^2 + x": 3, "x^3 + x^2 + x": 4}
    expected = {name or "intercept only": k for name, k in polynomials.items()}
    expected |= {f"{name} + ns(z,3)".removeprefix(" + "): k + 3 for name, k in polynomials.items()}
    assert {model.name: model.k for model in models} == expected


def test_search_without_intercept_omits_empty_model():
    assert {model.name for model in fit_poisson("x,z,-1", all_subsets=True).models} == {"x - 1", "z - 1", "x + z - 1"}


@pytest.mark.parametrize(
    ("terms", "options", "expected_message"),
    [
        ("x^2", {"all_subsets": True}, r'takes "x\^2" only with "x"'),
        ("log(g)", {}, "needs numbers, and this column is a factor"),
        ("poly(z,17)", {}, "an integer from 1 to 10"),
        ("ns(z,17)", {}, "needs more than 17 distinct values"),
        ("cut(x,50,25)", {}, "breaks in ascending order"),
        ("cut(x,100)", {}, "in every row that is used"),
        ("(x+z)^2", {}, "neither a heading nor a transform"),
        ("log(x)-z", {}, "neither a heading nor a transform"),
        ("log(w)", {}, 'no column headed "w"'),
        ("log(y+1)", {}, "both the response and a term"),
        ("offset(log(z))", {}, "Name the column as the exposure"),
        ("open(x)", {}, 'calls "open"'),
        ("-1", {}, "neither an intercept nor a term"),
        ("g", {"base": "g=d"}, 'has no level "d"'),
        ("g,x", {"base": "x=20"}, "not a factor in any model"),
        ("g", {"base": "b"}, "names no factor"),
    ],
)
def test_invalid_term_is_rejected(terms, options, expected_message):
    with pytest.raises(akaike.AkaikeError, match=expected_message):
        fit_poisson(terms, **options)


def test_domain_error_names_cell_after_excluded_rows():
    rows = [["y", "x"], [1, 3], [2, "NA"], [4, 0], [3, 5]]
    reason = call_function("FIT_GLM", [rows, "y", "log(x)", "poisson"]).reason
    assert 'cell B4 ("x"): "log(x)" has no finite value where x is 0' in reason


@pytest.mark.parametrize(
    "levels",
    [
        ["<5", "5-9", "10-14", "15+", "Unknown"],
        ["(5,17]", "(17,25]", "(25,100]", "(100,Inf]"],
        ["under 5 years", "5-9 years", "10+ years"],
        ["Zone 2", "Zone 9", "Zone 10"],
    ],
)
def test_levels_are_in_natural_order_with_sorted_base(levels):
    fits = fit_poisson("band", DATA.assign(band=np.array(levels)[INDEX % len(levels)]))
    base = min(levels, key=str.casefold)
    assert list(fits.leader.params)[1:] == [f"band[{level}]" for level in levels if level != base]
    assert [row.level for row in akaike.compute_relativities(fits)[1:]] == levels


@pytest.mark.parametrize("base", ["g=B, x=(25,50]", {"g": "b", "cut(x,25,50)": "(25, 50]"}, ["largest", "x=(25,50]"]])
def test_base_option_reparameterizes_without_changing_fit(base):
    data = DATA.assign(years=np.where(DATA.g == "b", 2.0, 1.0))
    default, rebased = (
        fit_poisson("g,cut(x,25,50)", data, exposure="years", base=base).leader for base in (None, base)
    )
    assert rebased.loglik == pytest.approx(default.loglik)
    assert rebased.params["g[a]"] == pytest.approx(-default.params["g[b]"])
    assert rebased.params["cut(x,25,50)[(-Inf,25]]"] == pytest.approx(-default.params["cut(x,25,50)[(25,50]]"])


def test_declared_factor_with_case_variants_has_caveat():
    fits = fit_poisson("g", DATA.assign(g=np.where(INDEX % 4, "London", "london")), factors="g")
    assert '"London" and "london" in g' in {caveat.code: caveat.text for caveat in fits.caveats}["similar-levels"]


def test_tariff_names_linear_terms():
    assert "x: fitted as a linear term" in " ".join(repr(fit_poisson("g,x,log(z)")).split())
