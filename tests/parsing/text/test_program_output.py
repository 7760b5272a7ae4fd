"""Tables of RMark, IQ-TREE and jModelTest, rendered R output and barred tables. The numbers are invented."""

import pytest
from helpers import assert_scores, read_comparisons, read_error_message, read_single_comparison

IQ_TREE_REPORT = """\
IQ-TREE 2.2.0 built Jun  1 2022

Input file name: cytb.phy
Input data: 12 sequences with 900 nucleotide sites
Number of constant sites: 582 (= 64.6667% of all sites)

ModelFinder
-----------

Best-fit model according to BIC: HKY+F+I

List of models sorted by BIC scores:

Model                  LogL         AIC      w-AIC        AICc     w-AICc         BIC      w-BIC
HKY+F+I           -2001.250    4054.500 +    0.438    4056.108 +    0.471    4179.362 +    0.896
TN+F+I            -2000.000    4054.000 +    0.562    4055.734 +    0.529    4183.665 +    0.104
K2P               -2040.500    4125.000 - 2.15e-16    4126.154 - 2.67e-16    4230.653 - 6.52e-12
JC                -2300.125    4642.250 - 1.03e-128    4643.302 - 1.35e-128    4743.100 - 3.45e-123

AIC, w-AIC   : Akaike information criterion scores and weights.
AICc, w-AICc : Corrected AIC scores and weights.
BIC, w-BIC   : Bayesian information criterion scores and weights.

Plus signs denote the 95% confidence sets.
Minus signs denote significant exclusion.

SUBSTITUTION PROCESS
--------------------

Model of substitution: HKY+F+I

Rate parameter R:

  A-C: 1.0000
  A-G: 4.2113

State frequencies: (empirical counts from alignment)

  pi(A) = 0.3012
  pi(C) = 0.2511

Rate matrix Q:

  A    -0.901     0.151     0.602     0.148
  C     0.181    -0.948     0.143     0.624

 Category  Relative_rate  Proportion
  0         0              0.52
  1         2.083          0.48

MAXIMUM LIKELIHOOD TREE
-----------------------

Log-likelihood of the tree: -2001.2011 (s.e. 51.2210)
Unconstrained log-likelihood (without tree): -1800.4410
Number of free parameters (#branches + #model parameters): 26
Akaike information criterion (AIC) score: 4054.4022
Corrected Akaike information criterion (AICc) score: 4056.0104
Bayesian information criterion (BIC) score: 4179.2645

Total tree length (sum of branch lengths): 1.2210

+--------------Seq1
|
|  +-----------Seq2
+--|
   +-----------Seq3

(Seq1:0.12,Seq2:0.11,Seq3:0.10);
"""

JMODELTEST_REPORT = """\
---------------------------------------------------------------
*                                                             *
*             AKAIKE INFORMATION CRITERION (AIC)              *
*                                                             *
---------------------------------------------------------------

 Model selected:
   Model = HKY+G
   partition = 010010
   -lnL = 10100.2500
   K = 23
   freqA = 0.3012

Tree for the best AIC model = (a:0.1,b:0.2,c:0.3);

* AIC MODEL SELECTION : Selection uncertainty

Model             -lnL    K      AIC       delta       weight   cumWeight       uDelta
--------------------------------------------------------------------------------------
HKY+G       10100.25000   23  20246.500000   0.000000    0.731059   0.731059     812.2210
TIM2ef+I+G  10099.25000   25  20248.500000   2.000000    0.268941   1.000000            -
JC          10700.00000   18  21436.000000  1189.500000   3.69e-259   1.000000            -
--------------------------------------------------------------------------------------
-lnL:\tnegative log likelihod
 K:\tnumber of estimated parameters
 AIC:\tAkaike Information Criterion
 delta:\tAIC difference
 weight:\tAIC weight
 cumWeight:\tcumulative AIC weight

* AIC MODEL SELECTION : Confidence interval

There are 3 models in the 100% confidence interval: [ HKY+G TIM2ef+I+G JC ]

* AIC MODEL SELECTION : Parameter importance

Parameter   Importance
----------------------
fA\t    0.7311
kappa\t    0.7311
----------------------

::Best Models::

\tModel \t\tf(a) \tf(c) \tkappa
----------------------------------------
AIC \tHKY+G\t\t0.30\t0.25\t4.21
"""


@pytest.mark.parametrize("prefix", ["", "## "])
def test_iq_tree_report_is_read_with_its_surrounding_text(prefix):
    text = "".join(prefix + line for line in IQ_TREE_REPORT.splitlines(keepends=True))
    assert_scores(read_single_comparison(text), {"HKY+F+I": 4054.5, "TN+F+I": 4054.0, "K2P": 4125.0, "JC": 4642.25})
    assert read_single_comparison(text, criterion="bic").leader.name == "HKY+F+I"


def test_iq_tree_1_table_is_read_although_its_headings_are_misaligned():
    text = """
        Model             LogL          AIC      w-AIC      AICc     w-AICc       BIC      w-BIC
        GTR+F+I+G4       -7001.5000  14063.0000 + 0.7311  14064.2000 + 0.7211  14222.5000 - 0.0402
        TVM+F+G4         -7004.5000  14065.0000 - 0.2689  14066.1000 + 0.2789  14213.9000 + 0.9598
    """
    assert_scores(read_single_comparison(text), {"GTR+F+I+G4": 14063, "TVM+F+G4": 14065})


def test_jmodeltest_report_is_read_with_its_legend_and_surrounding_text():
    assert_scores(read_single_comparison(JMODELTEST_REPORT), {"HKY+G": 20246.5, "TIM2ef+I+G": 20248.5, "JC": 21436})


def test_rmark_formula_columns_are_not_counts():
    text = """
                   Phi          p  c  N                                 model npar   AICc DeltaAICc    weight Deviance
        12 ~time + sex         ~1    ~1        Phi(~time + sex)p(~1)c()N(~1)    4 310.25       0.0 0.6652410    41.25
        2           ~1 ~-1 + site ~1 ~1     Phi(~1)p(~-1 + site)c(~1)N(~1)      5 312.25       2.0 0.2447285    41.05
        3           ~1      ~time    ~1            Phi(~1)p(~time)c()N(~1)      6 314.25       4.0 0.0900306    40.85
    """
    expected = {
        "Phi(~time + sex)p(~1)c()N(~1)": 310.25,
        "Phi(~1)p(~-1 + site)c(~1)N(~1)": 312.25,
        "Phi(~1)p(~time)c()N(~1)": 314.25,
    }
    assert_scores(read_single_comparison(text), expected)


@pytest.mark.parametrize("prefix", ["", "#", "## "])
def test_wrapped_rmark_table_is_joined(prefix):
    lines = [
        "           Phi     p                 model npar",
        "12 ~time + sex    ~1 Phi(~time + sex)p(~1)    4",
        "3           ~1 ~time       Phi(~1)p(~time)    6",
        "     AICc DeltaAICc    weight Deviance",
        "12 310.25         0 0.7310586    41.25",
        "3  312.25         2 0.2689414    38.85",
    ]
    text = "\n".join(prefix + line for line in lines)
    assert_scores(read_single_comparison(text), {"Phi(~time + sex)p(~1)": 310.25, "Phi(~1)p(~time)": 312.25})


TABLES = [
    "Name | Model | AIC (weights) |  R2\n----------------------------------\nm_a  |   glm |  88.5 (0.731) | 0.4\n"
    "m_b  |   glm |  90.5 (0.269) | 0.5",
    "|Model |  AIC|\n|:-----|----:|\n|m_a   | 88.5|\n|m_b   | 90.5|",
    "+-------+------+\n| Model | AIC  |\n+=======+======+\n| m_a   | 88.5 |\n+-------+------+\n| m_b   | 90.5 |\n+-------+------+",
    "┌───────┬──────┐\n│ Model ┆ AIC  │\n│ ---   ┆ ---  │\n│ str   ┆ f64  │\n╞═══════╪══════╡\n│ m_a   ┆ 88.5 │\n"
    "│ m_b   ┆ 90.5 │\n└───────┴──────┘",
    "┏━━━━━━━┳━━━━━━┓\n┃ Model ┃ AIC  ┃\n┡━━━━━━━╇━━━━━━┩\n│ m_a   │ 88.5 │\n│ m_b   │ 90.5 │\n└───────┴──────┘",
    '"Model","AIC"\n"m_a",88.5\n"m_b",90.5',
    "Model\tAIC\nm_a\t88.5\nm_b\t90.5",
    "    df  AIC\nm_a  2 88.5\nm_b  3 90.5",
]


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("prefix", ["", "#> ", "#>", "## ", "# ", "#' ", "   #> "])
def test_output_prefix_is_not_part_of_names(table, prefix):
    output = "\n".join(prefix + line for line in table.split("\n"))
    assert_scores(read_single_comparison(f"``` r\ncompare(m_a, m_b)\n{output}\n```\n"), {"m_a": 88.5, "m_b": 90.5})


def test_hash_that_starts_a_name_is_kept():
    assert_scores(read_single_comparison("Model,AIC\n#1,88.5\n#2,90.5"), {"#1": 88.5, "#2": 90.5})


@pytest.mark.parametrize("bar", [" | ", "|", " \\| "])
def test_bar_in_a_random_effect_does_not_split_the_name(bar):
    text = f"| Model | k | AIC |\n|---|---|---|\n| x + (1{bar}site) | 4 | 88.5 |\n| x | 3 | 90.5 |"
    assert_scores(read_single_comparison(text), {"x + (1 | site)": 88.5, "x": 90.5})


@pytest.mark.parametrize(
    ("text", "scores"),
    [
        ("Model;AIC\na;2.003\nb;2.010\nc;997", [2003, 2010, 997]),
        ("Model;-2LL;k\na;1.001\t;2\nb;996;3", [1005, 1002]),
        ("Model;AIC;weight\na;2.003;0,97\nb;2.010;0,03", [2003, 2010]),
        ("Model,AIC\na,12.003\nb,12.510", [12.003, 12.51]),
        ("Model;AIC\na;120.003\nb;121.5", [120.003, 121.5]),
        ("Model\tdAIC\na\t0\nb\t1.234\nc\t2.5\nd\t450", [0, 1.234, 2.5, 450]),
    ],
)
def test_point_is_resolved_from_the_data(text, scores):
    assert_scores(read_single_comparison(text), dict(zip("abcd", scores, strict=False)))


@pytest.mark.parametrize(
    "text",
    [
        "Model,AIC\na,2.003\nb,2.010\nc,997",
        "Model\tAIC\tR2\na\t2.003\t0.5\nb\t997\t0.6",
        "Model  AIC\na    1.003\nb      997",
        "Model\tAIC\na\t2.003\nb\t2.010",
        "Model;AIC\na;120.003\nb;125.010",
        "Model;AIC\na;2,003\nb;2,010\nc;997",
        [["Model", "AIC"], ["a", "1.003"], ["b", 997]],
    ],
)
def test_ambiguous_thousands_mark_is_refused(text):
    message = read_error_message(text)
    assert "cell B2" in message
    assert "decimal='point' or decimal='comma'" in message
    assert len(read_comparisons(text, decimal="comma")) == 1
