"""Writes the sample workbooks: `uv run python sample_workbooks/make_samples.py`.

The data are seeded draws, and the log-likelihoods are those of real fits to them by scipy and statsmodels.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf
import xlsxwriter
from scipy import stats
from xlsxwriter.utility import xl_range

from akaike.worksheet import call_function

OUTPUT_DIRECTORY = Path(__file__).parent
SYNTHETIC = "The data behind these fits are simulated."


class SampleSheet:
    """Writes from the top down."""

    def __init__(self, book: Any, name: str, widths: Sequence[int] = (34, 15, 8, 8, 12)) -> None:
        self.worksheet, self.row = book.add_worksheet(name), 0
        self.title = book.add_format({"bold": True, "font_size": 13, "font_color": "#1F4E79"})
        self.heading = book.add_format({"bold": True, "bottom": 1})
        self.number_heading = book.add_format({"bold": True, "bottom": 1, "align": "right"})
        self.note = book.add_format({"italic": True, "font_color": "#55616D"})
        self.result = book.add_format({"bg_color": "#E8F0F8"})
        for column, width in enumerate(widths):
            self.worksheet.set_column(column, column, width)

    def write_text(self, text: str, style: Any = None) -> None:
        self.worksheet.write_string(self.row, 0, text, style)
        self.row += 1

    def write_table(self, title: str, headings: Sequence[str], rows: Sequence[Sequence[Any]], note: str = "") -> None:
        self.write_text(title, self.title)
        for column, (heading, value) in enumerate(zip(headings, rows[0], strict=True)):
            self.worksheet.write(
                self.row, column, heading, self.heading if isinstance(value, str) else self.number_heading
            )
        for row in rows:
            self.row += 1
            self.worksheet.write_row(self.row, 0, row)
        self.row += 1
        if note:
            self.write_text(f"Note: {note}", self.note)
        self.row += 1

    def write_example(self, purpose: str, function: str, *arguments: tuple[str, Any]) -> None:
        """Each argument is its text and its value. The result is stored too, so it shows without the add-in."""
        formula = f"={function}({','.join(text for text, _ in arguments)})"
        result = call_function(function, [value for _, value in arguments])
        block = result if isinstance(result, list) else [[result]]
        self.write_text(purpose, self.title)
        self.write_text(formula, self.note)
        area = xl_range(self.row, 0, self.row + len(block) - 1, len(block[0]) - 1)
        if isinstance(result, list):
            self.worksheet.write_dynamic_array_formula(area, formula, self.result, block[0][0])
        else:
            self.worksheet.write_formula(area, formula, self.result, result)
        for row_offset, cells in enumerate(block):
            for column_offset, value in enumerate(cells):
                if row_offset or column_offset:
                    self.worksheet.write(self.row + row_offset, column_offset, value, self.result)
        self.row += len(block) + 1


@contextmanager
def create_workbook(name: str) -> Iterator[Any]:
    with xlsxwriter.Workbook(OUTPUT_DIRECTORY / f"{name}.xlsx") as book:
        book.set_properties({"author": "akaike", "created": datetime(2027, 1, 1)})  # fixed, so the files repeat
        yield book


def write_claim_frequency() -> None:
    rng, n = np.random.default_rng(11), 2000
    counts, ones = rng.negative_binomial(1.4, 1.4 / (1.4 + 0.45), n), np.ones((n, 1))
    fits = {
        "Poisson": sm.Poisson(counts, ones),
        "Geometric": sm.NegativeBinomial(counts, ones, loglike_method="geometric"),
        "Negative binomial": sm.NegativeBinomial(counts, ones),
        "Zero-inflated Poisson": sm.ZeroInflatedPoisson(counts, ones),
    }
    results = {name: model.fit(disp=0, maxiter=500) for name, model in fits.items()}
    rows = [[name, round(result.llf, 3), len(result.params), n] for name, result in results.items()]
    with create_workbook("claim_frequency") as book:
        SampleSheet(book, "Frequency").write_table(
            "Motor claims per policy", ["Model", "Log-likelihood", "k", "n"], rows, SYNTHETIC
        )


def write_claim_severity() -> None:
    rng = np.random.default_rng(5)
    perils = {"Fire": rng.lognormal(8.2, 1.3, 310), "Escape of water": rng.gamma(1.7, 1500, 1275)}
    families = {
        "Exponential": stats.expon,
        "Gamma": stats.gamma,
        "Lognormal": stats.lognorm,
        "Weibull": stats.weibull_min,
        "Pareto": stats.lomax,
        "Loglogistic": stats.fisk,
    }
    rows = []
    for peril, losses in perils.items():
        scale = np.median(losses)
        for name, family in families.items():
            if (peril, name) != ("Escape of water", "Pareto"):  # these losses are too light-tailed for it
                fitted = family.fit(losses / scale, floc=0)
                loglik = family.logpdf(losses / scale, *fitted).sum() - len(losses) * np.log(scale)
                rows.append([peril, name, round(loglik, 3), len(fitted) - 1, len(losses)])
    with create_workbook("claim_severity") as book:
        sheet = SampleSheet(book, "Severity", (20, 18, 15, 8, 8))
        sheet.write_table("Household claim sizes", ["Peril", "Model", "Log-likelihood", "k", "n"], rows, SYNTHETIC)


def write_raw_claims() -> None:
    rng = np.random.default_rng(8)
    claims = []
    for peril, draws in (("Fire", rng.lognormal(8.4, 1.3, 260)), ("Escape of water", rng.gamma(1.7, 1500, 420))):
        for loss, deductible in zip(draws.tolist(), rng.choice([250, 500, 1000], len(draws)).tolist(), strict=True):
            if loss >= deductible:
                claims.append([f"H{len(claims) + 1:04}", peril, round(min(loss, 50_000), 2), deductible, 50_000])
    policies = np.bincount(np.minimum(rng.negative_binomial(0.9, 0.9 / (0.9 + 0.4), 5000), 4)).tolist()
    boundaries = [0, 500, 1000, 2000, 5000, 10_000, 25_000]
    band_counts = np.bincount(np.searchsorted(boundaries[1:], 3000 * rng.weibull(0.75, 1500))).tolist()
    note = "these claims are simulated."
    with create_workbook("raw_claims") as book:
        headings = ["Claim", "Peril", "Ground-up loss", "Deductible", "Limit"]
        SampleSheet(book, "Household", (12, 18, 16, 12, 10)).write_table("Household claims", headings, claims, note)
        rows = list(zip([0, 1, 2, 3, "4+"], policies, strict=True))
        SampleSheet(book, "Motor", (20, 20)).write_table(
            "Motor policies", ["Number of claims", "Number of policies"], rows, note
        )
        bands = list(zip(boundaries, [*boundaries[1:], None], band_counts, strict=True))
        SampleSheet(book, "Travel", (14, 14, 20)).write_table(
            "Travel claims", ["From", "To", "Number of claims"], bands, note
        )


def write_layer_pricing() -> None:
    rng = np.random.default_rng(21)
    losses, deductibles = (
        stats.burr12(1.1, 1.4, scale=9000).rvs(900, random_state=rng),
        rng.choice([1000, 2500, 5000], 900),
    )
    reported = [(round(loss), int(value)) for loss, value in zip(losses, deductibles, strict=True) if loss >= value]
    claims = [[f"P{index + 1:04}", *claim] for index, claim in enumerate(reported)]
    with create_workbook("layer_pricing") as book:
        sheet = SampleSheet(book, "Property", (18, 20, 12))
        sheet.write_text("The layer to price", sheet.title)
        for setting in (("Layer", "150,000 xs 100,000"), ("Claims per year", 140), ("Resamples", 200)):
            sheet.worksheet.write_row(sheet.row, 0, setting, sheet.result)
            sheet.row += 1
        sheet.row += 1
        headings = ["Claim", "Ground-up loss", "Deductible"]
        sheet.write_table("Commercial property claims", headings, claims, "these claims are simulated.")


def write_treaty_pricing() -> None:
    rng, years = np.random.default_rng(29), np.arange(2016, 2026)
    exposures, thresholds = 800 + 40 * np.arange(10), np.where(years < 2021, 100_000, 150_000)
    claims = []
    for year, exposure, threshold in zip(years.tolist(), exposures, thresholds, strict=True):
        losses = 1.05 ** (year - 2026) * rng.lognormal(10.3, 1.5, rng.poisson(0.2 * exposure))
        claims += [[year, round(loss)] for loss in losses if loss >= threshold]
    terms = (("Layer", "750,000 xs 250,000"), ("Aggregate deductible", 500_000), ("Reinstatements", "8 free"))
    assumptions = (("Trend", "5%"), ("Pricing year", 2026), ("Pricing exposure", 1250), ("Resamples", 200))
    with create_workbook("treaty_pricing") as book:
        sheet = SampleSheet(book, "Motor liability", (20, 20, 12, 4, 10, 12, 12))
        sheet.write_text("The treaty to price", sheet.title)
        for setting in (*terms, *assumptions):
            sheet.worksheet.write_row(sheet.row, 0, setting, sheet.result)
            sheet.row += 1
        sheet.row += 1
        sheet.worksheet.write_string(sheet.row, 4, "Years", sheet.title)
        sheet.worksheet.write_row(sheet.row + 1, 4, ["Year", "Exposure", "Threshold"], sheet.number_heading)
        for offset, row in enumerate(np.column_stack([years, exposures, thresholds]).tolist(), start=2):
            sheet.worksheet.write_row(sheet.row + offset, 4, row)
        rows = [[f"L{index + 1:04}", *claim] for index, claim in enumerate(claims)]
        sheet.write_table("Large losses", ["Claim", "Year", "Loss"], rows, "these losses are simulated.")


def write_motor_policies() -> None:
    rng, n = np.random.default_rng(17), 2000
    age, area = rng.integers(18, 80, n), rng.choice(["City", "Rural", "Town"], n)
    power, years = rng.integers(40, 160, n), rng.integers(3, 13, n) / 12
    claims = rng.poisson(years * np.exp(-0.3 - 0.015 * age + 0.3 * (area == "City")))
    shapes = 2 * np.maximum(claims, 1)
    costs = np.where(claims, rng.gamma(shapes, np.exp(7 + 0.005 * power) / shapes).round(2), None)
    columns = (np.arange(1, n + 1), age, area, power, years.round(3), claims, costs)
    headings = ["Policy", "Age", "Area", "Power", "Exposure", "Claims", "Average cost"]
    with create_workbook("motor_policies") as book:
        rows = list(zip(*(value.tolist() for value in columns), strict=True))
        SampleSheet(book, "Policies", (*[9] * 6, 14)).write_table(
            "Motor policies", headings, rows, "these policies are simulated."
        )


def write_dose_response() -> None:
    doses = np.array([0, 1, 3, 10, 30, 100, 300, 1000, 3000, 10_000], dtype=float)
    means = 4 + 92 / (1 + (np.array([[40.0], [160.0]]) / np.maximum(doses, 1e-9)) ** 1.3)
    responses = np.random.default_rng(23).normal(means.repeat(3, axis=0).T, 3.5).round(1)
    headings = ["Dose", *(f"{arm} {replicate}" for arm in ("Control", "Treated") for replicate in (1, 2, 3))]
    rows = np.column_stack([doses, responses]).tolist()
    x, y = ("Assay!A3:A12", doses[:, None].tolist()), ("Assay!B3:D12", responses[:, :3].tolist())
    curves = ('"logistic3,logistic4,logistic5"', "logistic3,logistic4,logistic5")
    with create_workbook("dose_response") as book:
        SampleSheet(book, "Assay", [11] * 7).write_table(
            "Response to an agonist, by dose in nM", headings, rows, "these measurements are simulated."
        )
        sheet = SampleSheet(book, "Formulas", (12, 20, 24, *[13] * 10, 44))
        sheet.write_example(
            "The control's mean response at 20 and 200 nM", "PREDICT_CURVE", x, y, ("{20;200}", [[20], [200]]), curves
        )
        sheet.write_example("Which curve suits the control?", "FIT_CURVE", x, y, curves)


def write_optimism() -> None:
    with create_workbook("optimism") as book:
        sheet = SampleSheet(book, "Optimism", (24, *[11] * 7))
        sheet.write_text("Each shaded block simulates how far a fit flatters itself. AIC assumes that this is k.")
        sheet.row += 1
        for purpose, family, truth, params, n in (
            ("A true model: exactly n/(n-1)", "exponential", "exponential", "scale=1", 100),
            ("A small sample: exactly 2n/(n-3)", "normal", "normal", "mean=0,sd=1", 20),
            ("A wrong model: exactly n/(n/2-1)", "exponential", "gamma", "shape=0.5,scale=1", 100),
            ("Reporting the winner adds more", "exponential,gamma,lognormal", "gamma", "shape=1.2,scale=1", 100),
        ):
            sheet.write_example(
                purpose, "AIC_OPTIMISM", *((f'"{value}"', value) for value in (family, truth, params)), (str(n), n)
            )
        draws = np.random.default_rng(4).gamma(0.5, 2000, (100, 1)).round(2).tolist()
        SampleSheet(book, "One sample").write_table("Simulated from a gamma of shape 0.5", ["Loss"], draws)


def write_ecology() -> None:
    rng, n = np.random.default_rng(3), 36
    sites = pd.DataFrame(rng.normal(size=(n, 3)), columns=["canopy", "deadwood", "elevation"])
    sites["species"] = rng.poisson(np.exp(2 + 0.22 * sites.canopy + 0.12 * sites.deadwood))
    rows = []
    for terms in (
        "1",
        "canopy",
        "deadwood",
        "canopy + deadwood",
        "canopy + elevation",
        "canopy + deadwood + elevation",
    ):
        result = smf.poisson(f"species ~ {terms}", sites).fit(disp=0)
        k = len(result.params)
        aicc = result.aic + 2 * k * (k + 1) / (n - k - 1)
        rows.append([terms if terms != "1" else "intercept only", round(result.llf, 3), k, n, round(aicc, 3)])
    with create_workbook("ecology_aicc") as book:
        SampleSheet(book, "Beetles").write_table(
            "Beetle species per plot", ["Model", "logLik", "K", "n", "AICc"], rows, SYNTHETIC
        )


def build_score_table(*scores: float) -> tuple[list[str], list[list[Any]]]:
    return ["Model", "AIC"], [[f"Model {letter}", score] for letter, score in zip("ABC", scores, strict=False)]


def build_loglik_table(*pairs: tuple[float, int]) -> tuple[list[str], list[list[Any]]]:
    rows = [[f"Model {letter}", *pair] for letter, pair in zip("ABC", pairs, strict=True)]
    return ["Model", "Log-likelihood", "k"], rows


def write_worked_examples() -> None:
    with create_workbook("worked_examples") as book:
        examples = SampleSheet(book, "Examples")
        ranges = {}
        for title, (headings, rows) in {
            "Example 1: two models": build_score_table(80, 82),
            "Example 2: rounded weights need not add up to 1": build_score_table(120, 122, 124),
            "Example 3: from log-likelihoods": build_loglik_table((-50.1, 1), (-49.6, 2), (-50.7, 1)),
        }.items():
            address = xl_range(examples.row + 1, 0, examples.row + 1 + len(rows), len(headings) - 1)
            ranges[title] = (f"Examples!{address}", [headings, *rows])
            examples.write_table(title, headings, rows)
        working = SampleSheet(book, "Working", (26, 12, 36, 12))
        for title, table in ranges.items():
            working.write_example(title, "AIC_STEPS", table)
        answers = ("{101.2;101.2;102.4}", [[101.2], [101.2], [102.4]])
        working.write_example("Checking an answer to example 3", "AIC_CHECK", table, answers)
        exercises = SampleSheet(book, "Exercises")
        exercises.write_table("Exercise 1: a gap of 4", *build_score_table(50, 54))
        exercises.write_table("Exercise 2: three models", *build_score_table(210, 211, 213))
        exercises.write_table("Exercise 3: a tie", *build_score_table(95, 95, 97))
        exercises.write_table(
            "Exercise 4: the best fit need not win", *build_loglik_table((-31.4, 2), (-30.8, 3), (-32.0, 1))
        )
        exercises.write_table("Exercise 5: the full set", *build_score_table(100, 101, 102))
        exercises.write_table("Exercise 6: the same set without Model C", *build_score_table(100, 101))


def write_formula_tour() -> None:
    headings = ["Model", "Log-likelihood", "k", "n", "AIC"]
    fits = [["Exponential", -152.4, 1], ["Gamma", -149.1, 2], ["Lognormal", -149.8, 2]]
    rows = [[name, loglik, k, 60, round(2 * k - 2 * loglik, 1)] for name, loglik, k in fits]
    loglik, k, n, scores = (
        (f"Models!{letter}3:{letter}5", [[row[index]] for row in rows]) for index, letter in enumerate("BCDE", 1)
    )
    table, c_hat = ("Models!A2:E5", [headings, *rows]), ("1.5", 1.5)
    repairs = np.random.default_rng(2).gamma(2, 500, (60, 1)).round().tolist()
    losses = ("Repairs!A3:A62", repairs)
    with create_workbook("formula_tour") as book:
        tour = SampleSheet(book, "Tour", (26, 16, 24, 10, 10, 10, 18, 10, 18, 14, 10))
        SampleSheet(book, "Models").write_table(
            "Three models of repair costs", headings, rows, "The figures are made up."
        )
        SampleSheet(book, "Repairs").write_table("Simulated repairs", ["Amount"], repairs)
        tour.write_text("Each shaded block is one formula, reading another sheet. Change a figure there and watch.")
        tour.write_text(
            "If a block shows #NAME?, install the add-in, then select its first cell and press F2 and Enter."
        )
        tour.row += 1
        tour.write_example("Score each model", "AIC", loglik, k)
        tour.write_example("Correct for a small sample", "AICC", loglik, k, n)
        tour.write_example("Charge more for each parameter", "BIC", loglik, k, n)
        tour.write_example("Allow for overdispersion", "QAIC", loglik, k, c_hat)
        tour.write_example("Allow for both", "QAICC", loglik, k, n, c_hat)
        tour.write_example("How far behind the best?", "AIC_DELTAS", scores)
        tour.write_example("Support as a fraction of the best model's", "RELATIVE_LIKELIHOODS", scores)
        tour.write_example("Shares of the support", "AKAIKE_WEIGHTS", scores)
        tour.write_example(
            "One model's share, to fill down",
            "AKAIKE_WEIGHT",
            ("Models!E3", rows[0][4]),
            ("Models!$E$3:$E$5", scores[1]),
        )
        tour.write_example(
            "Gamma against Exponential", "EVIDENCE_RATIO", ("Models!E4", rows[1][4]), ("Models!E3", rows[0][4])
        )
        tour.write_example("Everything in one table", "AIC_TABLE", table)
        tour.write_example("The working, step by step", "AIC_STEPS", table)
        tour.write_example("Mark an answer", "AIC_CHECK", table, ("{0.008;0.796;0.196}", [[0.008], [0.796], [0.196]]))
        tour.write_example("Fit the losses themselves", "FIT_SEVERITY", losses)
        tour.write_example("The loss that 1 claim in 20 exceeds", "LOSS_VAR", losses, ("0.95", 0.95))
        tour.write_example("The mean loss beyond that", "LOSS_TVAR", losses, ("0.95", 0.95))
        tour.write_example("The cost of 2,000 xs 1,000", "LAYER_COST", losses, ("2000", 2000), ("1000", 1000))
        tour.write_example("What the table does not show", "AIC_CAVEATS", table)


if __name__ == "__main__":
    for write in (
        write_claim_frequency,
        write_claim_severity,
        write_raw_claims,
        write_layer_pricing,
        write_treaty_pricing,
        write_motor_policies,
        write_dose_response,
        write_optimism,
        write_ecology,
        write_worked_examples,
        write_formula_tour,
    ):
        write()
