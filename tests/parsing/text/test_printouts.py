"""Per-model printouts in the layouts of R and SAS. The numbers are invented."""

import math

import pytest
from helpers import assert_scores, get_specific_caveats, read_comparisons, read_error_message, read_single_comparison


def format_glm(formula, aic, residual_df=197, null_df=199, family="poisson", prompt=""):
    return f"""{prompt}

Call:
glm(formula = {formula}, family = {family}, data = policies,
    offset = log(years))

Coefficients:
            Estimate Std. Error z value Pr(>|z|)
{"x          " if "- 1" in formula else "(Intercept)"}  -1.2031     0.2114  -5.691 1.26e-08 ***
age           0.0210     0.0041   5.122 3.02e-07 ***
---
Signif. codes:  0 ‘***’ 0.001 ‘**’ 0.01 ‘*’ 0.05 ‘.’ 0.1 ‘ ’ 1

(Dispersion parameter for {family} family taken to be 1)

    Null deviance: 287.67  on {null_df}  degrees of freedom
Residual deviance: 189.45  on {residual_df}  degrees of freedom
AIC: {aic}

Number of Fisher Scoring iterations: 6

"""


GLM_NB = """
Call:
MASS::glm.nb(formula = claims ~ age + poly(power, 2) + area +
    bonus, data = policies, init.theta = 1.274892646, link = log)

(Dispersion parameter for Negative Binomial(1.2749) family taken to be 1)

    Null deviance: 195.29  on 199  degrees of freedom
Residual deviance: 167.95  on 194  degrees of freedom
AIC: 371.5

Number of Fisher Scoring iterations: 1

              Theta:  1.275
          Std. Err.:  0.161

 2 x log-likelihood:  -357.500
"""
NB_NAME = "claims ~ age + poly(power, 2) + area + bonus"
TWO_GLMS = format_glm("claims ~ age", 375.25, 198) + format_glm("claims ~ age + area", 373.5)
TWO_SCORES = {"claims ~ age": 375.25, "claims ~ age + area": 373.5}


@pytest.mark.parametrize("prefix", ["", "#> ", "## "])
def test_glm_summaries_are_named_by_formula(prefix):
    comparison = read_single_comparison(
        "".join(prefix + line for line in (TWO_GLMS + GLM_NB).splitlines(keepends=True))
    )
    assert_scores(comparison, TWO_SCORES | {NB_NAME: 371.5})
    assert comparison.n == 200
    assert [model.k for model in comparison.models] == [7, 3, 2]


def test_bic_is_derived_from_degrees_of_freedom():
    expected = {
        "claims ~ age": 375.25 + 2 * (math.log(200) - 2),
        "claims ~ age + area": 373.5 + 3 * (math.log(200) - 2),
    }
    assert_scores(read_single_comparison(TWO_GLMS, criterion="bic"), expected)


def test_object_name_takes_precedence_and_family_separates_equal_formulas():
    text = (
        format_glm("y ~ x", 90.5, prompt="> summary(small)")
        + format_glm("y ~ z", 91.5, family="Gamma", prompt="> summary(fit)")
        + format_glm("y ~ z", 92.5, family="gaussian", prompt="> summary(fit)")
    )
    assert_scores(read_single_comparison(text), {"small": 90.5, "y ~ z (Gamma)": 91.5, "y ~ z (gaussian)": 92.5})


def test_model_without_intercept_has_the_same_n():
    assert read_single_comparison(TWO_GLMS + format_glm("claims ~ x + age - 1", 380, null_df=200)).n == 200


def test_quasi_fit_is_listed_as_excluded():
    comparison = read_single_comparison(format_glm("claims ~ area", "NA", family="quasipoisson") + TWO_GLMS)
    assert_scores(comparison, TWO_SCORES)
    assert [model.name for model in comparison.excluded] == ["claims ~ area"]


def test_lm_summary_is_listed_as_excluded():
    text = TWO_GLMS + "Call:\nlm(formula = claims ~ bonus, data = policies)\n\nF-statistic: 9.1 on 1 and 198 DF\n"
    assert [model.name for model in read_single_comparison(text).excluded] == ["claims ~ bonus"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (TWO_GLMS + format_glm("claims ~ score", 350.1, 185, 186), '"claims ~ score" has 187'),
        (TWO_GLMS + format_glm("log(claims) ~ age", 50.1), "different responses"),
        (format_glm("y ~ x", "NA", family="quasipoisson") * 2, "c_hat="),
    ],
)
def test_incomparable_summaries_are_refused(text, expected):
    assert expected in read_error_message(text)


def test_table_beside_summaries_is_read_too():
    table, summaries = read_comparisons(TWO_GLMS + "> AIC(a, b)\n  df   AIC\na  2 60.25\nb  3 63.25\n")
    assert_scores(table, {"a": 60.25, "b": 63.25})
    assert_scores(summaries, TWO_SCORES)


def test_glmer_summaries_are_read():
    template = """Generalized linear mixed model fit by maximum likelihood (Laplace Approximation) ['glmerMod']
 Family: binomial  ( logit )
Formula: {}
   Data: herds

     AIC      BIC   logLik deviance df.resid
   {}    204.2    {}    184.1       51

Number of obs: 56, groups:  herd, 15

"""
    comparison = read_single_comparison(
        template.format("y ~ x + (1 | herd)", 194.1, -92.0) + template.format("y ~ (1 | herd)", 213.7, -104.8)
    )
    assert_scores(comparison, {"y ~ x + (1 | herd)": 194.1, "y ~ (1 | herd)": 213.7})
    assert [model.k for model in comparison.models] == [5, 2]


def format_sas(procedure, statistics, effects, title="The SAS System", n=200, response="claims"):
    heading = "Type 3 Tests of Fixed Effects" if "MIX" in procedure else "Analysis Of Maximum Likelihood Estimates"
    rows = "\n".join(f"   {effect}      1     0.2114     0.0410     26.58    <.0001" for effect in effects)
    return f"""
                    {title}         09:41 Monday, May 6, 2024   1

                    The {procedure} Procedure

                      Model Information

             Data Set              WORK.POLICIES
             Dependent Variable    {response}

          Number of Observations Read         210
          Number of Observations Used         {n}
{statistics}
\f                    {title}         09:41 Monday, May 6, 2024   2

                    The {procedure} Procedure

             {heading}

                                  Standard       Wald
   {"Effect" if "MIX" in procedure else "Parameter"}    DF   Estimate      Error  Chi-Square  Pr > ChiSq

{rows}
"""


def format_genmod(loglik, k, n=200):
    return f"""
             Criteria For Assessing Goodness Of Fit

  Criterion                     DF           Value        Value/DF

  Deviance                     {n - k}        189.4496          0.9666
  Log Likelihood                          -35.6{k}22
  Full Log Likelihood                     {loglik:.4f}
  AIC (smaller is better)                 {2 * k - 2 * loglik:.4f}
  AICC (smaller is better)                {2 * k * n / (n - k - 1) - 2 * loglik:.4f}
  BIC (smaller is better)                 {k * math.log(n) - 2 * loglik:.4f}
"""


def format_logistic(loglik, k):
    return f"""
                 Model Fit Statistics

                                     Intercept
                      Intercept            and
        Criterion          Only     Covariates

        AIC             272.000        {2 * k - 2 * loglik:.3f}
        SC              275.298        {k * math.log(200) - 2 * loglik:.3f}
        -2 Log L        270.000        {-2 * loglik:.3f}
"""


def format_mixed(loglik, k, likelihood="Log Likelihood"):
    return f"""
                    Fit Statistics

         -2 {likelihood}           {-2 * loglik:.1f}
         AIC (Smaller is Better)         {2 * k - 2 * loglik:.1f}
         AICC (Smaller is Better)        {2 * k - 2 * loglik + 0.1:.1f}
         BIC (Smaller is Better)         {k * math.log(27) - 2 * loglik:.1f}
"""


PROCEDURES = {"GENMOD": format_genmod, "LOGISTIC": format_logistic, "MIXED": format_mixed, "GLIMMIX": format_mixed}


@pytest.mark.parametrize(("procedure", "format_fit"), PROCEDURES.items())
def test_sas_listings_are_named_by_title_or_effects(procedure, format_fit):
    text = (
        format_sas(procedure, format_fit(-120, 2), ["Intercept", "age"])
        + format_sas(procedure, format_fit(-118.5, 3), ["Intercept", "age", "area"])
        + format_sas(procedure, format_fit(-118, 4), ["Intercept", "age", "area", "bonus"], title="Full tariff")
    )
    comparison = read_single_comparison(text)
    assert_scores(comparison, {"age": 244, "age + area": 243, "Full tariff": 244})
    assert comparison.n == 200


@pytest.mark.parametrize("format_fit", [format_genmod, format_logistic, format_mixed])
@pytest.mark.parametrize("gap", ["  ", "\t"])
def test_sas_fit_statistics_alone_are_read(format_fit, gap):
    text = f"Base\n{format_fit(-120, 2)}{format_fit(-118.5, 3)}".replace("  ", gap)
    assert_scores(read_single_comparison(text), {"Base": 244, "Model 2": 243})


REML = "Res Log Likelihood"


@pytest.mark.parametrize(
    ("second", "expected"),
    [
        (format_sas("MIXED", format_mixed(-110, 3, REML), ["age"], n=190), "different numbers of observations"),
        (format_sas("MIXED", format_mixed(-110, 3, REML), ["age"], response="logc"), "different responses"),
        (format_sas("MIXED", format_mixed(-110, 3), ["age"]), "different fitting methods"),
        (format_sas("MIXED", format_mixed(-110, 3, REML), ["age", "sex"]), "different fixed effects"),
    ],
)
def test_incomparable_sas_listings_are_refused(second, expected):
    assert expected in read_error_message(format_sas("MIXED", format_mixed(-120, 2, REML), ["age"]) + second)


def test_bic_reveals_different_n_in_fit_statistics_alone():
    assert "has 170" in read_error_message(format_genmod(-120, 2) + format_genmod(-100, 3, n=170))


def test_reml_fits_with_equal_fixed_effects_are_compared():
    text = "".join(format_sas("MIXED", format_mixed(-120, k, REML), ["age"], title=f"G{k}") for k in (2, 3))
    assert_scores(read_single_comparison(text), {"G2": 244, "G3": 246})
    assert "reml" in get_specific_caveats(read_single_comparison(text))


@pytest.mark.parametrize(
    "statistics",
    [
        "\n Fit Statistics\n\n -2 Res Log Pseudo-Likelihood  80.25\n Generalized Chi-Square  61.20\n",
        "\nWARNING: Did not converge.\n" + format_mixed(-50, 3),
        "\nWARNING: Stopped because of infinite likelihood.\n",
    ],
)
def test_sas_fit_without_a_usable_aic_is_listed_as_excluded(statistics):
    fits = [format_mixed(-120, 2), statistics, format_mixed(-120, 3)]
    comparison = read_single_comparison(
        "".join(format_sas("GLIMMIX", fit, [name]) for name, fit in zip("abc", fits, strict=True))
    )
    assert_scores(comparison, {"a": 244, "c": 246})
    assert [model.name for model in comparison.excluded] == ["b"]


def test_reml_table_is_refused_only_if_its_formulas_differ_in_fixed_effects():
    rows = [["Model", "Method", "AIC"], ["y ~ a*b + (1 | g)", "REML", 90], ["y ~ b + a + b:a + (a | g)", "REML", 92]]
    assert len(read_single_comparison(rows).models) == 2
    message = read_error_message([*rows, ["y ~ a + (1 | g)", "REML", 80]])
    assert "row 4" in message
    assert "different fixed effects" in message


def test_single_summary_does_not_hide_a_table_with_models_in_columns():
    text = format_glm("y ~ x", 90.5) + "        gamma  weibull\nAIC    204.25   206.25\nBIC    210.25   212.25\n"
    assert_scores(read_single_comparison(text), {"gamma": 204.25, "weibull": 206.25})


def test_single_logistic_listing_is_one_model():
    assert_scores(
        read_single_comparison(format_sas("LOGISTIC", format_logistic(-120, 2), ["Intercept", "age"])), {"age": 244}
    )
