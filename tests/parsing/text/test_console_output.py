"""Tables in the layouts that statistics programs print. The values are synthetic."""

import pytest
from helpers import assert_scores, get_specific_caveats, read_comparisons, read_error_message, read_single_comparison

SCORES = {"a": 104.2, "b": 105.1, "c": 110.8}

LAYOUTS = {
    "R AIC(), with its command": """
        > AIC(a, b, c)
          df   AIC
        a  2 104.2
        b  3 105.1
        c  4 110.8
        """,
    "a first line that lost its indent": """
        df      AIC
        a        2 104.2000
        b        3 105.1000
        c        4 110.8000
        """,
    "single spaces": "Model k Log likelihood\na 2 -50.1\nb 3 -49.55\nc 4 -51.4",
    "write.table": '"df" "AIC"\n"a" 2 104.2\n"b" 3 105.1\n"c" 4 110.8',
    "write.table with commas": '"df","AIC"\n"a",2,104.2\n"b",3,105.1\n"c",4,110.8',
    "write.csv": '"","Model","AIC"\n"1","a",104.2\n"2","b",105.1\n"3","c",110.8',
    "knitr": """
        ## Model selection based on AICc:
        ##
        ##   K  AICc Delta_AICc AICcWt Cum.Wt     LL
        ## a 2 104.2        0.0   0.60   0.60 -50.10
        ## b 3 105.1        0.9   0.38   0.98 -49.55
        ## c 4 110.8        6.6   0.02   1.00 -51.40
        """,
    "a tibble": """
        # A tibble: 3 × 3
          model logLik   AIC
          <chr>  <dbl> <dbl>
        1 a      -50.1 104.2
        2 b      -49.5 105.1
        3 c      -51.4 110.8
        """,
    "anova with blank cells and stars": """
        Data: plots
        Models:
        a: y ~ x + (1 | site)
          npar   AIC logLik deviance Chisq Df Pr(>Chisq)
        a    2 104.2 -50.10    100.2
        b    3 105.1 -49.55     99.1   1.1  1     0.0294 *
        c    4 110.8 -51.40    102.8   0.0  1     1.0000
        ---
        Signif. codes:  0 '***' 0.001 '**' 0.01 '*' 0.05 '.' 0.1 ' ' 1
        """,
    "nlme, with numbered models and a wrapped key to the stars": """
          Model df   AIC logLik   Test L.Ratio p-value
        a     1  2 104.2 -50.10
        b     2  3 105.1 -49.55 1 vs 2     1.1  0.2943
        c     3  4 110.8 -51.40 2 vs 3     3.7  0.0544 .
        ---
        Signif. codes:
        0 '***' 0.001 '**' 0.01 '*' 0.05 '.' 0.1 ' ' 1
        """,
    "dredge, with a factor and variables called N and weight": """
          (Int) hab      N weight df logLik   AIC delta weight
        a 0.847                    2 -50.10 104.2   0.0  0.597
        b 0.811   +                3 -49.55 105.1   0.9  0.381
        c 0.848     0.2697   1.25  4 -51.40 110.8   6.6  0.022
        """,
    "an F test, with a p-value under a bound": """
          Df Sum of Sq    RSS   AIC F value  Pr(>F)
        a              73.950 104.2
        b  1    0.8693 74.819 105.1    0.63 0.42910
        c  1    9.8309 83.781 110.8   97.17 < 2e-16 ***
        """,
    "a table wrapped by a narrow console": """
        Model selection table
          (Intrc) cover  water df logLik
        a   0.847 0.142         2 -50.10
        b   0.811       0.2656  3 -49.55
        c   0.848 0.146 0.2697  4 -51.40
            AIC delta weight
        a 104.2   0.0  0.597
        b 105.1   0.9  0.381
        c 110.8   6.6  0.022
        Models ranked by AIC(x)
        """,
    "Stata": """
        -------------------------------------------------------------
           Model |      N   ll(null)  ll(model)   df      AIC
        ---------+---------------------------------------------------
               a |  1,204     -77.20     -50.10    2    104.2
               b |  1,204     -77.20     -49.55    3    105.1
               c |  1,204          .     -51.40    4    110.8
        -------------------------------------------------------------
        Note: BIC uses N = number of observations.
        """,
    "SAS, with two-line headings and a star on the best": """
                            -2 Log
        Distribution    Likelihood         AIC        KS
        a                    100.2       104.2 *    0.71
        b                     99.1 *     105.1      0.64 *
        c                    102.8       110.8      0.93
        """,
    "MARK, with two-line headings": """
                              Delta      AICc
        Model      AICc        AICc    Weight   #Par
        a        104.20        0.00     0.597      2
        b        105.10        0.90     0.381      3
        c        110.80        6.60     0.022      4
        """,
    "performance": """
        # Comparison of Model Performance Indices

        Name | Model | AIC (weights) | BIC (weights) |    R2
        ----------------------------------------------------
        a    |    lm | 104.2 (0.597) | 108.2 (0.801) | 0.753
        b    |    lm | 105.1 (0.381) | 111.1 (0.188) | 0.759
        c    |   glm | 110.8 (0.022) | 118.8 (<.001) | 0.741
        """,
    "Markdown": "| Model | AIC |\n|:--|--:|\n| a | 104.2 |\n| b | 105.1 |\n| c | 110.8 |",
    "pandas": "  model    aic\n0     a  104.2\n1     b  105.1\n2     c  110.8",
    "models in columns, under other statistics": """
        Goodness-of-fit statistics
                                         a     b     c
        Kolmogorov-Smirnov statistic 0.046 0.091 0.047

        Goodness-of-fit criteria
                                           a     b     c
        Akaike's Information Criterion 104.2 105.1 110.8
        Bayesian Information Criterion 108.2 111.1 118.8
        """,
    "a table of something else below": """
          df   AIC
        a  2 104.2
        b  3 105.1
        c  4 110.8

        Coefficients:
                    Estimate  Error
        (Intercept)     1.52   0.31
        cover           0.14   0.02
        """,
}


@pytest.mark.parametrize("text", LAYOUTS.values(), ids=LAYOUTS)
def test_console_layouts_parse_to_same_scores(text):
    comparison = read_single_comparison(text)
    assert_scores(comparison, SCORES)
    assert not comparison.excluded
    assert "partial-table" not in get_specific_caveats(comparison)


@pytest.mark.parametrize(
    "text",
    [
        "Model           k     AIC\nModel 1         2   104.2\nModel 2         3   105.1\nage + zone 3    4   110.8",
        "Model k AIC\nModel 1 2 104.2\nModel 2 3 105.1\nage + zone 3 4 110.8",
        "             k   AIC\nModel 1      2 104.2\nModel 2      3 105.1\nage + zone 3 4 110.8",
    ],
)
def test_names_may_contain_spaces_and_trailing_digits(text):
    assert_scores(read_single_comparison(text), {"Model 1": 104.2, "Model 2": 105.1, "age + zone 3": 110.8})


def test_numeric_row_names_do_not_shift_columns():
    text = "Model selection table\n  (Int)    x df logLik  AICc delta\n2  0.84 0.14  2 -50.10 104.2   0.0\n1  0.87       1 -54.40 110.8   6.6"
    assert_scores(read_single_comparison(text), {"2": 104.2, "1": 110.8})
    assert_scores(read_single_comparison("df,AIC\n1,2,104.2\n2,3,105.1"), {"1": 104.2, "2": 105.1})


def test_df_difference_is_not_parsed_as_k():
    comparison = read_single_comparison(
        "       Df Deviance   AIC\n<none>       98.2 104.2\nage     1   101.1 105.1\nzone    4   112.8 110.8"
    )
    assert_scores(comparison, {"<none>": 104.2, "age": 105.1, "zone": 110.8})
    assert comparison.leader.k is None


def test_deltas_are_preferred_to_less_precise_scores():
    comparison = read_single_comparison("  df  AICc delta\na  3 160.2  0.00\nb  3 161.6  1.44")
    assert_scores(comparison, {"a": 0, "b": 1.44})
    assert comparison.models[1].score == 161.6


def test_delta_only_table_has_weights_without_scores():
    comparison = read_single_comparison("  dAIC df weight\na 0.0  3  0.54  \nb 0.3  2  0.46  ")
    assert_scores(comparison, {"a": 0, "b": 0.3})
    assert (comparison.criterion, comparison.leader.score) == ("AIC", None)


@pytest.mark.parametrize("row", ["burr  3    NA", "burr  3", "burr"])
def test_failed_fit_is_listed_as_excluded(row):
    comparison = read_single_comparison(f"     df   AIC\na     2 104.2\n{row}\nb     3 105.1")
    assert_scores(comparison, {"a": 104.2, "b": 105.1})
    assert [model.name for model in comparison.excluded] == ["burr"]


def test_consecutive_tables_yield_separate_comparisons():
    fire, theft = read_comparisons(
        "Fire\n  df   AIC\na  2 104.2\nb  3 105.1\n\nTheft\n  df   AIC\na  2 904.2\nb  3 901.1"
    )
    assert (fire.title, theft.title) == ("Fire", "Theft")
    assert_scores(theft, {"a": 904.2, "b": 901.1})


def test_unaligned_values_are_rejected():
    assert "do not line up" in read_error_message("Model k logLik AIC\na 2 104.2\nbb 3 -49.55 105.1")


def test_stepwise_term_names_keep_their_signs():
    text = "   Step Df   AIC\n1       NA 110.8\n2 - age  1 105.1\n3 + sex -1 104.2"
    assert [(model.name, model.score) for model in read_single_comparison(text).models][:2] == [
        ("+ sex", 104.2),
        ("- age", 105.1),
    ]


def test_bbmle_weight_printed_as_upper_bound_is_accepted():
    text = "  dLogLik dAIC df weight\na  9.0     0.0 3  1     \nb  0.0    16.0 2  <0.001"
    assert_scores(read_single_comparison(text), {"a": 0, "b": 16})


def test_token_count_that_contradicts_alignment_is_rejected():
    text = "     Df Deviance    AIC    LRT        p\nrain  1   532.67 1144.1 90.345  below 1\n"
    text += "year  1   444.36 1055.8  2.031  0.15411"
    assert "do not line up" in read_error_message(text)


def test_quoted_space_is_one_cell():
    assert_scores(
        read_single_comparison('"df" "note" "AIC"\n"a" 2 " " 104.2\n"bbbbbb" 3 "x" 105.1'),
        {"a": 104.2, "bbbbbb": 105.1},
    )
