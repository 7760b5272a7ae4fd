"""The calculation as built-in spreadsheet formulas. Each name in braces stands for a cell, range or variable."""

SCORE_FORMULAS = {
    "AIC": "-2*{loglik}+2*{k}",
    "AICc": "-2*{loglik}+2*{k}+2*{k}*({k}+1)/({n}-{k}-1)",
    "BIC": "-2*{loglik}+{k}*LN({n})",
    "QAIC": "-2*{loglik}/{c_hat}+2*({k}+1)",
    "QAICc": "-2*{loglik}/{c_hat}+2*({k}+1)+2*({k}+1)*({k}+2)/({n}-{k}-2)",
}
DELTA_FORMULA = "{score}-{minimum}"
RELATIVE_LIKELIHOOD_FORMULA = "EXP(-{delta}/2)"
WEIGHT_FORMULA = "{likelihood}/{total}"
