"""Layers, thresholds and contract terms. An exponential's scale is the mean excess over the threshold."""

import math

import numpy as np
import pytest
from helpers import read_error_message, read_single_comparison

import akaike
from akaike.parsing.options import FitOptions
from akaike.worksheet import call_function

EXPONENTIAL = FitOptions("severity", "exponential")
ORIGINAL = np.round(1000 + np.random.default_rng(3).exponential(900, 80))
YEARS = np.resize([2020, 2021, 2022, 2023], 80)
FACTORS = 1.1 ** (2025 - YEARS)
TRENDED = np.round(ORIGINAL * FACTORS, 2)
THRESHOLDS = np.full(80, 1000)
LAYER = ["Layer", "2000 xs 1500"]
CLAIMS = [["Claim", "Loss"], *([f"C{index}", loss] for index, loss in enumerate(ORIGINAL.tolist()))]
LAYER_COST = ORIGINAL.mean() * (math.exp(-1500 / ORIGINAL.mean()) - math.exp(-3500 / ORIGINAL.mean()))


def build_rows(columns):
    return [list(columns), *map(list, zip(*(column.tolist() for column in columns.values()), strict=True))]


def format_csv(rows):
    return "".join(",".join("" if cell is None else str(cell) for cell in row) + "\n" for row in rows)


def fit_scale(source, **options):
    return read_single_comparison(source, fitting=EXPONENTIAL, **options).leader.params["scale"]


def test_layer_below_threshold_is_rejected_by_command(akaike_command, tmp_path):
    path = tmp_path / "claims.csv"
    path.write_text(format_csv(build_rows({"Loss": ORIGINAL, "Threshold": THRESHOLDS})))
    result = akaike_command("fit", "severity", path, "--families", "exponential", "--layer", "2000xs500")
    assert result.exit_code == 1
    assert "reporting threshold" in result.output
    assert "Attach the layer at 1,000 or above" in result.output


def test_layer_below_threshold_is_rejected_in_labelled_cells():
    message = read_error_message([["Layer", "2000 xs 500"], ["Threshold", 1000], *CLAIMS], fitting=EXPONENTIAL)
    assert "reporting threshold" in message


def test_layer_below_threshold_of_some_rows_is_rejected_in_python():
    options = {"deductible": np.resize([0, 0, 0, 1000], 80), "families": "exponential"}
    with pytest.raises(akaike.AkaikeError, match=r"threshold .* of 20 of the 80 claims, which is up to 1,000"):
        akaike.fit_severity(ORIGINAL, layer=(2000, 999), **options)
    with pytest.raises(akaike.AkaikeError, match="reporting threshold"):
        akaike.layer_cost(akaike.fit_severity(ORIGINAL, **options), 2000, 999)


def test_layer_cost_function_requires_attachment_at_or_above_threshold():
    losses, scale = [[loss] for loss in ORIGINAL.tolist()], ORIGINAL.mean() - 1000
    assert "reporting threshold" in call_function("LAYER_COST", [losses, 2000, 999, 1000, None, "exp"]).reason
    cost = call_function("LAYER_COST", [losses, 2000, 1000, 1000, None, "exp"])[0][0]
    assert cost == pytest.approx(scale * -math.expm1(-2000 / scale), rel=1e-6)


@pytest.mark.parametrize(
    ("loss", "threshold"),
    [
        ("Trended loss", "Trended threshold"),
        ("Indexed claim amount", "Deductible (indexed)"),
        ("As-if loss", "As-if threshold"),
        ("Loss at 2025 prices", "Threshold at 2025 prices"),
    ],
)
def test_trended_losses_use_trended_threshold(loss, threshold):
    rows = build_rows({"Original": ORIGINAL, "Threshold": THRESHOLDS, loss: TRENDED, threshold: 1000 * FACTORS})
    assert fit_scale(rows) == pytest.approx((TRENDED - 1000 * FACTORS).mean())
    assert fit_scale(rows, columns={"value": "Original"}) == pytest.approx(ORIGINAL.mean() - 1000)


@pytest.mark.parametrize(
    "columns",
    [
        {"Trended loss": TRENDED},
        {"Loss": TRENDED, "Booked": ORIGINAL},
        {"Loss": TRENDED, "CPI": FACTORS},
        {"Loss": TRENDED, "Cutoff today": 1000 * FACTORS},
    ],
)
def test_trended_losses_with_untrended_threshold_are_rejected(columns):
    rows = build_rows({"Year": YEARS, "Threshold": THRESHOLDS} | columns)
    assert 'the threshold "Threshold" is not' in read_error_message(rows, fitting=EXPONENTIAL)
    assert fit_scale(rows, columns={"deductible": "Threshold"}) == pytest.approx(TRENDED.mean() - 1000)


def test_labelled_threshold_must_be_trended_like_losses():
    rows = build_rows({"Trended loss": TRENDED})
    assert "is trended" in read_error_message([["Threshold", 1000], *rows], fitting=EXPONENTIAL)
    assert fit_scale([["Trended threshold", 1000], *rows]) == pytest.approx(TRENDED.mean() - 1000)


def test_worksheet_ranges_with_mismatched_headings_are_rejected():
    ranges = [build_rows({"Trended loss": TRENDED}), build_rows({"Threshold": THRESHOLDS})]
    assert "is trended" in call_function("FIT_SEVERITY", ranges).reason


def test_unused_trend_factor_does_not_reject_original_losses():
    rows = build_rows({"Year": YEARS, "Loss": ORIGINAL, "Threshold": THRESHOLDS, "CPI": FACTORS})
    assert fit_scale(rows) == pytest.approx(ORIGINAL.mean() - 1000)


TERMS = [
    ["Aggregate deductible", "5k"],
    ["Annual aggregate limit", 4000],
    ["AAD", 2000],
    ["Reinstatements", 0],
    ["Number of reinstatements", "2 @ 100%"],
    ["Claims inflation", "5%"],
    ["Trend p.a.", 0.05],
    ["Our share", "25%"],
    ["Retention", 500],
    ["Deductible", "500 per claim"],
    ["Aggregate limit: 4000"],
    ["Subject to 2 free reinstatements"],
]


@pytest.mark.parametrize("term", [*TERMS, ["Swing rate", "12%"], ["Jahresfranchise", 5000]], ids=lambda term: term[0])
@pytest.mark.parametrize("layout", ["above", "csv", "beside"])
def test_unapplied_term_is_rejected(term, layout):
    rows = [LAYER, term, [], *CLAIMS]
    if layout == "beside":
        rows = [*CLAIMS[:3], [*CLAIMS[3], None, *LAYER], [*CLAIMS[4], None, *term], *CLAIMS[5:]]
    message = read_error_message(format_csv(rows) if layout == "csv" else rows, fitting=EXPONENTIAL)
    assert "would not be applied" in message
    assert term[0].partition(":")[0] in message
    assert ("cell D5" if layout == "beside" else "cell A2") in message


@pytest.mark.parametrize(
    "rows",
    [
        [["Layer", "Reinstatements"], ["2000 xs 1500", 1], [], *CLAIMS],
        [LAYER, *CLAIMS, [], ["Aggregate limit", 4000]],
        [["Layer", "2000 xs 1500 with AAD 500"], *CLAIMS],
        [["A deductible of 500 applies to all claims"], *CLAIMS],
        [["Inflation", 0.05], *CLAIMS],
        [["Threshold", 1000], *build_rows({"Loss": ORIGINAL, "Deductible": THRESHOLDS / 10})],
    ],
    ids=["transposed", "footer", "in layer", "in title", "without layer", "stricter than column"],
)
def test_unapplied_term_is_rejected_in_other_positions(rows):
    assert "would not be applied" in read_error_message(rows, fitting=EXPONENTIAL)


@pytest.mark.parametrize(
    "row",
    [
        ["Reinstatements", "unlimited"],
        ["Aggregate deductible", 0],
        ["Share", "100%"],
        ["Note: inflation", "5%"],
        ["Treaty year", 2025],
        ["Treaty no", 48211],
        ["Subject premium", 5e6],
        ["Losses include inflation of 5%"],
    ],
    ids=lambda row: row[0],
)
def test_neutral_terms_and_metadata_are_accepted(row):
    cost = read_single_comparison([LAYER, row, [], *CLAIMS], fitting=EXPONENTIAL).leader.risk["layer_cost"]
    assert cost == pytest.approx(LAYER_COST, rel=1e-6)


@pytest.mark.parametrize("row_count", [8, 80])
def test_category_named_like_term_is_data(row_count):
    losses = ORIGINAL[:row_count]
    assert fit_scale([["Treaty", "Loss"], *(["Quota share", loss] for loss in losses)]) == pytest.approx(losses.mean())
