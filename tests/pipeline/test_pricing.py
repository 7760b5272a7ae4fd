"""Experience rating. With a single-parameter Pareto and a Poisson count, the price has a closed form."""

import json
import pickle
from datetime import date

import numpy as np
import pandas as pd
import pytest
from helpers import write_workbook
from openpyxl import load_workbook

import akaike
from akaike.worksheet import call_function

YEARS = np.arange(2018, 2026)
EXPOSURES, THRESHOLDS = 100.0 + 5 * np.arange(8), np.where(YEARS < 2022, 100_000.0, 200_000.0)
YEAR_INDICES = np.repeat(np.arange(8), [9, 7, 0, 12, 4, 6, 3, 5])
LOSS_YEARS = YEARS[YEAR_INDICES]
LOSSES = np.ceil(THRESHOLDS[YEAR_INDICES] * (1 + np.random.default_rng(2).pareto(1.4, len(YEAR_INDICES))))
FACTORS = 1.05 ** (2027 - YEARS)
LISTING = {"Year": LOSS_YEARS, "Loss": LOSSES}
YEAR_TABLE = {"Year": YEARS, "Exposure": EXPOSURES, "Threshold": THRESHOLDS}
MODELS = {"families": "single_pareto", "frequency": "poisson"}
TERMS = {"layer": "750k xs 250k", "trend": "5%", "year": 2027, "exposure": 150}
MODEL_FLAGS = ("--families", "single_pareto", "--frequency", "poisson", "--json")
TERM_FLAGS = ("--layer", "750kxs250k", "--trend", "5%", "--year", 2027, "--exposure", 150)
TERM_ROWS = [["Layer", "750k xs 250k"], ["Trend", 0.05], ["Pricing year", 2027], ["Pricing exposure", 150]]


def compute_expected_mean(factors=FACTORS, exposures=EXPOSURES, thresholds=THRESHOLDS, exposure=150, tops=1e6):
    shape = len(LOSSES) / np.log(LOSSES / thresholds[YEAR_INDICES]).sum()
    rate = len(LOSSES) / np.sum(exposures * (thresholds * factors) ** -shape)
    return np.mean(rate * exposure * (250e3 ** (1 - shape) - tops ** (1 - shape)) / (shape - 1))


def build_rows(columns):
    return [list(columns), *map(list, zip(*(np.asarray(column).tolist() for column in columns.values()), strict=True))]


def compute_price(listing=LISTING, years=YEAR_TABLE, **options):
    return akaike.price_layer(listing, years, **MODELS | TERMS | options)


def read_comparison(result):
    assert result.exit_code == 0, result.stderr
    (comparison,) = json.loads(result.stdout)["comparisons"]
    return comparison


def assert_mean(result, expected=None):
    assert result.annual.mean == pytest.approx(expected or compute_expected_mean(), rel=1e-5)


def test_price_matches_closed_form_and_pickles():
    result = compute_price(pd.DataFrame(LISTING), pd.DataFrame(YEAR_TABLE).iloc[::-1])
    assert_mean(pickle.loads(pickle.dumps(result)))
    assert "no-development" in {caveat.code for caveat in result.caveats}


def test_burning_cost_omits_years_with_threshold_above_attachment():
    payments = np.clip(LOSSES * FACTORS[YEAR_INDICES] - 250e3, 0, 750e3)
    is_complete = YEARS != 2022  # 200,000 x 1.05^5 is 255,256
    expected = payments[is_complete[YEAR_INDICES]].sum() / EXPOSURES[is_complete].sum() * 150
    assert compute_price().burning_costs == pytest.approx([expected])


def test_command_reads_years_from_second_file(akaike_command, tmp_path):
    pd.DataFrame(LISTING).to_csv(tmp_path / "losses.csv", index=False)
    pd.DataFrame(YEAR_TABLE).to_csv(tmp_path / "years.csv", index=False, sep=";", decimal=",")
    comparison = read_comparison(
        akaike_command("price", "losses.csv", "--years", "years.csv", *TERM_FLAGS, *MODEL_FLAGS)
    )
    assert comparison["models"][0]["annual"]["mean"] == pytest.approx(compute_expected_mean(), rel=1e-5)
    lower, higher, *_ = comparison["pricing"]["sensitivity"]
    assert higher["means"] == pytest.approx([compute_expected_mean(1.07 ** (2027 - YEARS))], rel=1e-5)
    assert lower["means"] == pytest.approx([compute_expected_mean(1.03 ** (2027 - YEARS))], rel=1e-5)


@pytest.mark.parametrize("layout", ["terms sheet", "above losses", "above years", "one sheet"])
def test_command_finds_years_and_labelled_terms(akaike_command, tmp_path, layout):
    listing, years = build_rows(LISTING), [*build_rows(YEAR_TABLE | {"Losses": EXPOSURES}), ["Total", EXPOSURES.sum()]]
    side_by_side = [[*row, None, *(years[index] if index < len(years) else ())] for index, row in enumerate(listing)]
    sheets = {
        "terms sheet": {"Terms": TERM_ROWS, "Losses": listing, "Years": years},
        "above losses": {"Losses": [*TERM_ROWS, [], *listing], "Years": years},
        "above years": {"Losses": listing, "Years": [*TERM_ROWS, [], *years]},
        "one sheet": {"Treaty": [*TERM_ROWS, [], *side_by_side]},
    }
    write_workbook(tmp_path / "treaty.xlsx", **sheets[layout])
    comparison = read_comparison(akaike_command("price", "treaty.xlsx", *MODEL_FLAGS))
    assert comparison["mixture"]["annual"]["mean"] == pytest.approx(compute_expected_mean(), rel=1e-5)


def test_labelled_aggregate_terms_apply_to_each_layer(akaike_command, tmp_path):
    terms = [["Layer", "250k xs 250k", "500k xs 500k"], ["AAD", "100k", 0], ["Reinstatements", "2 @ 50%", "1 free"]]
    sheets = {"Losses": [*terms, *TERM_ROWS[1:], [], *build_rows(LISTING)], "Experience": build_rows(YEAR_TABLE)}
    write_workbook(tmp_path / "treaty.xlsx", **sheets)
    comparison = read_comparison(akaike_command("price", "treaty.xlsx", "--years", "experience", *MODEL_FLAGS))
    names = ("aggregate_deductible", "reinstatements", "reinstatement_rate")
    layers = comparison["mixture"]["annual_by_layer"]
    assert [[layer[name] for name in names] for layer in layers] == [[100_000, 2, 0.5], [0, 1, 0]]
    assert comparison["mixture"]["tower"]["mean"] == pytest.approx(sum(layer["mean"] for layer in layers))


def test_tower_table_has_one_row_per_layer(akaike_command, tmp_path):
    tower = [["Layer", "AAD", "Reinstatements"], ["250k xs 250k", 1000, 2], ["500k xs 500k", 0, "1 free"]]
    write_workbook(tmp_path / "t.xlsx", Terms=tower, Losses=build_rows(LISTING), Years=build_rows(YEAR_TABLE))
    layers = read_comparison(akaike_command("price", "t.xlsx", *MODEL_FLAGS))["mixture"]["annual_by_layer"]
    assert [(layer["aggregate_deductible"], layer["reinstatements"]) for layer in layers] == [(1000, 2), (0, 1)]


@pytest.mark.parametrize(
    ("sheet", "message"),
    [
        ([["Jahr", "Bestand"], *zip(YEARS.tolist(), EXPOSURES, strict=True)], "may be the table of years"),
        (list(zip(*build_rows(YEAR_TABLE), strict=True)), "may be the table of years"),
        ([["Layer", "AAD", "AAL"], ["250k xs 250k", None, 2e6], ["1m xs 1m", 0, 2e6]], "would not be applied"),
    ],
    ids=["unknown headings", "transposed years", "incomplete tower"],
)
def test_unreadable_sheet_of_years_or_terms_is_rejected(akaike_command, tmp_path, sheet, message):
    write_workbook(tmp_path / "t.xlsx", Losses=build_rows(LISTING), Other=sheet)
    assert message in akaike_command("price", "t.xlsx", "--layer", "1mxs1m", "--threshold", "100k").stderr


def test_hidden_table_of_years_must_be_named(akaike_command, tmp_path):
    book = load_workbook(write_workbook(tmp_path / "t.xlsx", Losses=build_rows(LISTING), Y=build_rows(YEAR_TABLE)))
    book["Y"].sheet_state = "hidden"
    book.save(tmp_path / "t.xlsx")
    assert 'hidden sheet "Y"' in akaike_command("price", "t.xlsx", *TERM_FLAGS).stderr
    comparison = read_comparison(akaike_command("price", "t.xlsx", "--years", "y", *TERM_FLAGS, *MODEL_FLAGS))
    assert comparison["mixture"]["annual"]["mean"] == pytest.approx(compute_expected_mean(), rel=1e-5)


def test_reports_replace_neither_years_file_nor_other_layer(akaike_command, tmp_path):
    pd.DataFrame(LISTING).to_csv(tmp_path / "t.csv", index=False)
    content = pd.DataFrame(YEAR_TABLE).to_csv(index=False).encode()
    (tmp_path / "t.report.csv").write_bytes(content)
    arguments = ("price", "t.csv", "--years", "t.report.csv", *MODEL_FLAGS, "--format", "csv")
    akaike_command(*arguments, "--layer", "1mxs1m", "-o", ".", "--overwrite")
    assert (tmp_path / "t.report.csv").read_bytes() == content
    for layer in ("1mxs1m", "2mxs2m"):
        akaike_command(*arguments, "--layer", layer, "-o", "out")
    assert len(list(tmp_path.glob("out/*.csv"))) == 2


def test_unknown_term_on_terms_sheet_is_rejected(akaike_command, tmp_path):
    sheets = {
        "Terms": [*TERM_ROWS, ["Our share", "25%"]],
        "Losses": build_rows(LISTING),
        "Years": build_rows(YEAR_TABLE),
    }
    result = akaike_command("price", write_workbook(tmp_path / "treaty.xlsx", **sheets))
    assert 'sheet "Terms", cell A5: "Our share" is 25%' in result.stderr


@pytest.mark.parametrize(
    ("heading", "format_year"),
    [
        ("Date of loss", lambda year: date(year, 12, 31)),
        ("Date", lambda year: f"03/04/{year}"),
        ("Loss date", lambda year: (date(year, 1, 1) - date(1899, 12, 30)).days),
        ("Schadentag", lambda year: f"{year}-06-30"),
        ("UWY", lambda year: f"{year}/{(year + 1) % 100}"),
    ],
)
def test_years_are_read_from_dates(heading, format_year):
    assert_mean(compute_price({heading: list(map(format_year, LOSS_YEARS.tolist())), "Loss": LOSSES}))


def test_index_is_extended_by_trend():
    index = 100 * np.cumprod([1, 1.02, 1.01, 1.04, 1.09, 1.06, 1.03, 1.02])
    assert_mean(compute_price(years=YEAR_TABLE | {"CPI": index}), compute_expected_mean(index[-1] / index * 1.05**2))


def test_development_factors_apply_to_counts_and_amounts():
    count_factors, amount_factors = np.linspace(1, 1.7, 8), np.linspace(1, 1.1, 8)
    result = compute_price(
        years=YEAR_TABLE | {"Count development": count_factors, "Amount development": amount_factors}
    )
    assert_mean(result, compute_expected_mean(FACTORS * amount_factors, EXPOSURES / count_factors))
    assert "no-development" not in {caveat.code for caveat in result.caveats}


@pytest.mark.parametrize("year", [2027, None])
def test_pricing_year_row_supplies_exposure_and_is_not_experience(year):
    assert_mean(compute_price(years=[*build_rows(YEAR_TABLE), [2027, 150, 200_000]], year=year, exposure=None))


def test_sequences_of_losses_and_years_need_no_table():
    result = compute_price(LOSSES, LOSS_YEARS, threshold=100_000, exposure=None)
    assert_mean(result, compute_expected_mean(exposures=np.ones(8), thresholds=np.full(8, 1e5), exposure=1))


def test_listing_may_repeat_threshold_and_premium():
    listing = {"Year": LOSS_YEARS, "Cost of claim": LOSSES, "Threshold": THRESHOLDS[YEAR_INDICES]}
    assert_mean(compute_price(listing, {"Year": YEARS, "Premium": EXPOSURES, "Threshold": THRESHOLDS}))
    with pytest.raises(akaike.AkaikeError, match="2020 has no exposure"):
        compute_price(listing | {"GNPI": EXPOSURES[YEAR_INDICES]}, None)


def test_empty_year_between_others_has_caveat():
    result = compute_price(years=YEAR_TABLE | {"Exposure": np.where(YEARS == 2020, 300, EXPOSURES)})
    assert result.caveats[0].code == "empty-year"


def test_policy_limits_are_applied_with_unlimited_price_beside():
    limits = np.where((LOSSES < 300e3) & (np.arange(len(LOSSES)) % 2 == 0), 500e3, np.inf)
    result = compute_price(LISTING | {"Limit": limits})
    assert_mean(result, compute_expected_mean(tops=np.minimum(limits, 1e6)))
    assert result.to_dict()["pricing"]["layers"][0]["mean_before_limits"] == pytest.approx(
        compute_expected_mean(), rel=1e-5
    )


def test_missing_trend_has_caveat():
    result = compute_price(trend=None)
    assert_mean(result, compute_expected_mean(np.ones(8)))
    assert result.caveats[0].code == "no-trend"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"trend": 5}, "may mean 5%"),
        ({"trend": 1.05}, "may mean 5%"),
        ({"layer": "500k xs 120k"}, "below every trended threshold"),
        ({"layer": ()}, "no layer to price"),
        ({"reinstatements": 1, "aggregate_limit": 5e6}, "pays at most 1,500,000"),
        ({"reinstatements": [1, 2]}, "2 values for 1 layer"),
        ({"year": 2010}, "before the experience"),
        ({"years": YEAR_TABLE | {"Threshold": THRESHOLDS / 1000}}, "in the units of the losses"),
        ({"exposure": 5e6}, "Give both in one unit"),
        ({"years": build_rows(YEAR_TABLE)[:-1]}, "the loss is in 2025, which has no exposure"),
        (
            {"years": YEAR_TABLE | {"Exposure": EXPOSURES * (YEARS != 2018)}},
            "cells A2, A3.*in 2018, which has no exposure",
        ),
        ({"years": YEAR_TABLE | {"Threshold": THRESHOLDS + 50_000}}, "is below the threshold of 150,000 for 2018"),
        (
            {"years": YEAR_TABLE | {"Threshold": np.where(YEARS == 2020, np.nan, THRESHOLDS)}},
            "C4: 2020 has no threshold",
        ),
        ({"years": YEAR_TABLE | {"Year": np.maximum(YEARS, 2019)}}, "2019 appears twice"),
        ({"years": YEAR_TABLE | {"LDF": np.linspace(1, 2, 8)}}, '"LDF" would not be applied'),
        ({"years": YEAR_TABLE | {"Index": np.linspace(0.02, 0.06, 8)}}, "annual rates"),
        ({"years": YEAR_TABLE | {"Index": 100.0 + YEAR_INDICES[:8]}, "year": 2025}, "both a trend and an index"),
        ({"years": [*build_rows(YEAR_TABLE), [2026, 900, 200_000]]}, "2026 has no loss"),
        (
            {
                "years": {"Year": YEARS, "Exposure": EXPOSURES},
                "listing": LISTING | {"Loss": LOSSES / THRESHOLDS[YEAR_INDICES]},
            },
            "no reporting threshold",
        ),
        ({"listing": {"Year": LOSS_YEARS, "Trended loss": LOSSES}}, "applied twice"),
        ({"listing": {"Year": LOSS_YEARS % 100, "Loss": LOSSES}}, '"18", not a year'),
        ({"listing": LISTING | {"Loss": ["tbc", *LOSSES[1:]]}}, 'cell B2: the value entry is the text "tbc"'),
        ({"listing": {"Loss": LOSSES}}, "no years or dates"),
        ({"listing": LISTING | {"Accident year": LOSS_YEARS}}, "could each be the year"),
    ],
)
def test_invalid_input_is_rejected(options, message):
    with pytest.raises(akaike.AkaikeError, match=message):
        compute_price(**options)


def test_worksheet_function_starts_with_expected_annual_loss():
    arguments = [build_rows(LISTING), build_rows(YEAR_TABLE), 750e3, 250e3, 0.05, 2027, 150, "single_pareto"]
    rows = call_function("PRICE_LAYER", [*arguments, *[None] * 5, "poisson"])
    assert rows[0][0] == pytest.approx(compute_expected_mean(), rel=1e-5)
    arguments[4] = 5
    assert "may mean 5%" in call_function("PRICE_LAYER", arguments).reason


@pytest.mark.parametrize("flags", [(), ("--include-data",)], ids=["aggregated", "row level"])
def test_workbook_formulas_recalculate_to_reported_values(akaike_command, convert_in_calc, tmp_path, flags):
    years = YEAR_TABLE | {"Index": 100 * 1.03 ** np.arange(8), "Count development": np.linspace(1, 1.4, 8)}
    listing = LISTING | {"Limit": np.resize([400e3, 5e7], len(LOSSES))}
    write_workbook(tmp_path / "t.xlsx", Losses=build_rows(listing), Years=build_rows(years))
    options = (*TERM_FLAGS, "--layer", "1mxs1m", "--families", "single_pareto,lognormal", "-o", "out", *flags)
    assert akaike_command("price", "t.xlsx", *options).exit_code == 0
    reported = load_workbook(tmp_path / "out/t.report.xlsx", data_only=True)["Experience"]
    book = load_workbook(tmp_path / "out/t.report.xlsx")
    addresses = [cell.coordinate for row in book["Experience"].iter_rows() for cell in row if cell.data_type == "f"]
    book.save(tmp_path / "uncalculated.xlsx")  # openpyxl discards the stored results
    (recalculated,) = convert_in_calc([tmp_path / "uncalculated.xlsx"], "xlsx")
    sheet = load_workbook(recalculated, data_only=True)["Experience"]
    assert len(addresses) > 50 + 3 * len(LOSSES) * len(flags)
    expected = [reported[address].value for address in addresses]
    assert [sheet[address].value for address in addresses] == pytest.approx(expected, rel=1e-9, abs=1e-6)
