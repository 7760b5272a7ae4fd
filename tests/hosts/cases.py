"""What every host must do with the same cells. Each expected value is worked by hand."""

from math import exp, log, pi
from typing import NamedTuple

import pytest

THREE_TO_ONE_DELTA = 2 * log(3)  # an evidence ratio of 3 to 1
RSS_DEVIANCE = 11 * log(2 * pi * 0.0147 / 11) + 11
TOTAL = 1 + exp(-1) + exp(-2)

EXAMPLES = {
    "AIC": [[102.2]],
    "AICC": [[100.2 + 6 + 24 / 16]],
    "BIC": [[100.2 + 3 * log(20)]],
    "QAIC": [[100.2 / 1.5 + 8]],
    "QAICC": [[100.2 / 1.5 + 8 + 40 / 15]],
    "AKAIKE_WEIGHT": [[exp(-1) / TOTAL]],
    "AKAIKE_WEIGHTS": [[1 / TOTAL], [exp(-1) / TOTAL], [exp(-2) / TOTAL]],
    "AIC_DELTAS": [[0], [2], [4]],
    "RELATIVE_LIKELIHOODS": [[1], [exp(-1)], [exp(-2)]],
    "EVIDENCE_RATIO": [[exp(2)]],
    "AIC_RSS": [[RSS_DEVIANCE + 8]],
    "AICC_RSS": [[RSS_DEVIANCE + 8 + 40 / 6]],
    "BIC_RSS": [[RSS_DEVIANCE + 4 * log(11)]],
}


class Case(NamedTuple):
    """`cells` starts at A1. A cell holding "=NA()" is an error."""

    cells: list[list]
    formula: str
    expected: list[list]


def build_column(*cells):
    return [[cell] for cell in cells]


CASES = {
    "single cells": Case([[-50, 2]], "AIC(A1,B1)", [[104]]),
    "a blank k": Case([[-50, None]], "AIC(A1,B1)", [[""]]),
    "a blank log-likelihood": Case([[None, 2]], "AIC(A1,B1)", [[""]]),
    "a k of zero": Case([[-50, 0]], "AIC(A1,B1)", [[100]]),
    "a blank n": Case([[-50, 2, None]], "BIC(A1,B1,C1)", [["#VALUE!"]]),
    "a blank score": Case([[None, 2]], "EVIDENCE_RATIO(A1,B1)", [[""]]),
    "a score of zero": Case([[0, THREE_TO_ONE_DELTA]], "EVIDENCE_RATIO(A1,B1)", [[3]]),
    "a number typed as text": Case([["-50", 2]], "AIC(A1,B1)", [[104]]),
    "a word for a number": Case([["many", 2]], "AIC(A1,B1)", [["#VALUE!"]]),
    "an RSS of zero": Case([[0, 2]], "AIC_RSS(A1,B1,11)", [["#NUM!"]]),
    "too small a sample for AICc from RSS": Case([[1.5, 3]], "AICC_RSS(A1,B1,5)", [["#NUM!"]]),
    "RMSE in place of RSS": Case([["RMSE"], [1.5]], "AIC_RSS(A1:A2,2,11)", [["#VALUE!"]]),
    "RSS with a heading": Case([["SSE"], [0.0147]], "AIC_RSS(A1:A2,3,11)", [[""], [RSS_DEVIANCE + 8]]),
    "a negative k": Case([[-50, -1]], "AIC(A1,B1)", [["#NUM!"]]),
    "too small a sample": Case([[-50, 3, 4]], "AICC(A1,B1,C1)", [["#NUM!"]]),
    "too small a sample for QAICc": Case([[-50, 3, 5]], "QAICC(A1,B1,C1,2)", [["#NUM!"]]),
    "c-hat below one": Case([[-50, 3]], "QAIC(A1,B1,0.5)", [["#NUM!"]]),
    "two values of c-hat": Case([[-50, 3, 2], [-40, 3, 3]], "QAIC(A1:A2,B1:B2,C1:C2)", [["#NUM!"]]),
    "a ratio too large for a cell": Case([[1, 2000]], "EVIDENCE_RATIO(A1,B1)", [["#NUM!"]]),
    "a column against one cell": Case([[-50, 2], [-40, None]], "AIC(A1:A2,B1)", build_column(104, 84)),
    "a column against a row": Case([[-50, 1, 2], [-40]], "AIC(A1:A2,B1:C1)", [[102, 104], [82, 84]]),
    "a column with one k left": Case([[-50, 2], [-40, None]], "AIC(A1:A2,B1:B2)", build_column(104, "")),
    "columns of different lengths": Case([[-50, 1], [-40, 2], [-30, 3]], "AIC(A1:A3,B1:B2)", [["#VALUE!"]]),
    "a row": Case([[100, 100 + THREE_TO_ONE_DELTA]], "AKAIKE_WEIGHTS(A1:B1)", [[0.75, 0.25]]),
    "a block": Case([[3, 5], [None, 4]], "AIC_DELTAS(A1:B2)", [[0, 2], ["", 1]]),
    "a blank among scores": Case(
        build_column(100, None, 100 + THREE_TO_ONE_DELTA), "AKAIKE_WEIGHTS(A1:A3)", build_column(0.75, "", 0.25)
    ),
    "a heading": Case(
        build_column("AIC", 100, 100 + THREE_TO_ONE_DELTA), "AKAIKE_WEIGHTS(A1:A3)", build_column("", 0.75, 0.25)
    ),
    "a heading in a row": Case([["AIC", 7, 9]], "AIC_DELTAS(A1:C1)", [["", 0, 2]]),
    "large scores": Case(build_column(1e6, 1e6 + 2), "RELATIVE_LIKELIHOODS(A1:A2)", build_column(1, exp(-1))),
    "a mistyped first score": Case(build_column("12O.5", 100), "AKAIKE_WEIGHTS(A1:A2)", [["#VALUE!"]]),
    "NA for the first score": Case(build_column("n/a", 100), "AKAIKE_WEIGHTS(A1:A2)", [["#VALUE!"]]),
    "a failed first fit": Case(build_column("did not converge", 100), "AKAIKE_WEIGHTS(A1:A2)", [["#VALUE!"]]),
    "a word among scores": Case(build_column(100, "poor", 102), "AKAIKE_WEIGHTS(A1:A3)", [["#VALUE!"]]),
    "one weight": Case(build_column("AIC", 100, None, 100 + THREE_TO_ONE_DELTA), "AKAIKE_WEIGHT(A4,A1:A4)", [[0.25]]),
    "one weight of a zero delta": Case(build_column(0, THREE_TO_ONE_DELTA), "AKAIKE_WEIGHT(A1,A1:A2)", [[0.75]]),
    "one weight of a blank": Case(build_column(100, None, 102), "AKAIKE_WEIGHT(A2,A1:A3)", [[""]]),
    "one weight outside the set": Case(build_column(99, 100, 102), "AKAIKE_WEIGHT(A1,A2:A3)", [["#VALUE!"]]),
    "one weight of weights": Case(build_column(0.75, 0.25), "AKAIKE_WEIGHT(A1,A1:A2)", [["#VALUE!"]]),
    "RSS as loglik": Case(build_column("RSS", 12.5, 9.1), "AICC(A1:A3,2,20)", [["#VALUE!"]]),
    "unknown positive column as loglik": Case(build_column("Misfit", 12.5, 9.1), "AIC(A1:A3,2)", [["#VALUE!"]]),
    "positive loglik": Case(build_column("Log-likelihood", 12, 9), "AIC(A1:A3,2)", build_column("", -20, -14)),
    "weights as scores": Case(build_column(0.665, 0.245, 0.09), "AKAIKE_WEIGHTS(A1:A3)", [["#VALUE!"]]),
    "loglik and k as scores": Case([[-50.1, 1], [-49.6, 2]], "AKAIKE_WEIGHTS(A1:B2)", [["#VALUE!"]]),
}
# Calc answers the first two itself, with an error of its own, and holds TRUE as the number 1.
EXCEL_CASES = CASES | {
    "an error cell": Case([["=NA()", 2]], "AIC(A1,B1)", [["#VALUE!"]]),
    "an error among scores": Case(build_column(100, "=NA()", 102), "AKAIKE_WEIGHTS(A1:A3)", [["#VALUE!"]]),
    "TRUE among scores": Case(build_column(100, True, 102), "AKAIKE_WEIGHTS(A1:A3)", [["#VALUE!"]]),
    "trailing blanks": Case(build_column(7, 9), "AIC_DELTAS(A1:A500)", build_column(0, 2)),
    "nothing but blanks": Case([[]], "AKAIKE_WEIGHTS(A1:A5)", [[""]]),
}

NON_LOGLIK_HEADINGS = [
    "RSS", "SSE", "RMSE", "Chi-square", "χ²", "Deviance", "Residual sum of squares", "MAPE", "Fehlerquadratsumme",
    "-logLik", "Neg. log-likelihood of fit", "NLL", "Log-likelihood ratio", "AIC",
]  # fmt: skip
LOGLIK_HEADINGS = [
    "logLik",
    "Log-likelihood",
    "LL",
    "ln(L)",
    "log L",
    "ℓ",
    "Fitted log likelihood",
    "Log-vraisemblance",
]
WEIGHT_VECTORS = [
    [0.7310585786300049, 0.2689414213699951], [0.67, 0.24, 0.09], [0.67, 0.25, 0.09], [0.0, 0.62, 0.38], [1, 0],
    [0.73, 0.27, 0.0], [0.731, 0.269, 1.2e-5], [0.52, 0.31, 0.13], [66.5, 24.5, 9.0], [73, 27], [67, 25, 9],
]  # fmt: skip
SCORE_VECTORS = [
    [0, 1], [0, 0.4, 0.6], [0.3, 0, 0.2], [0, 2, 98], [48, 52], [32.1, 33.4, 34.5], [50, 54], [-0.5, 1.5], [1, 1, 0],
    [0.2, 0.5], [1], [100], [30.2, 70.4],
]  # fmt: skip
# (function, column, whether the function accepts it)
COLUMN_CASES = [
    *(("AIC", [heading, 12.5, 9.1], False) for heading in NON_LOGLIK_HEADINGS),
    *(("AIC", [heading, 12.5, 9.1], True) for heading in LOGLIK_HEADINGS),
    ("AIC", ["Fit", -12.5, -9.1], True),
    ("AIC", ["AIC", -12.5, -9.1], False),
    ("AIC", [12.5, 9.1], True),
    *(("AKAIKE_WEIGHTS", values, False) for values in WEIGHT_VECTORS),
    *(("AKAIKE_WEIGHTS", values, True) for values in SCORE_VECTORS),
    *(("AKAIKE_WEIGHTS", [heading, 12.5, 9.1], False) for heading in ("RSS", "Deviance", "logLik", "AICcWt", "k")),
    *(("AKAIKE_WEIGHTS", [heading, 0.7, 0, 0.3], True) for heading in ("AIC", "ΔAICc", "Delta")),
    *(("AKAIKE_WEIGHTS", [heading, 0.7, 0, 0.3], False) for heading in ("Support", "AIC share")),
    ("AKAIKE_WEIGHTS", ["Deviance information criterion", 12.5, 9.1], True),
]


def approximate_rows(rows, rel=1e-12, abs=1e-15):
    return [[cell if isinstance(cell, str) else pytest.approx(cell, rel=rel, abs=abs) for cell in row] for row in rows]
