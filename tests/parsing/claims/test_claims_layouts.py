"""Settings, titles, extra columns and footers around the claims. An exponential's scale is the mean excess over the deductible."""

import math

import pytest
from helpers import read_error_message, read_single_comparison

from akaike.parsing.options import FitOptions
from akaike.worksheet import call_function

LOSSES = [600 + 37 * index * index % 4001 for index in range(60)]
MEAN = sum(LOSSES) / len(LOSSES)
EXPONENTIAL = FitOptions("severity", "exponential")
COLUMN = [["Loss"], *([value] for value in LOSSES)]


def fit_scale(source):
    return read_single_comparison(source, fitting=EXPONENTIAL).leader.params["scale"]


@pytest.mark.parametrize(
    "leading_rows",
    [[["Layer 1", "2k xs 1k"], ["Deductible", 500, "from the policy"]], [["Layer: 2,000 xs 1,000", "Excess", "£500"]]],
)
def test_labelled_cells_set_layer_and_deductible(leading_rows):
    excess = MEAN - 500
    cost = excess * (math.exp(-500 / excess) - math.exp(-2500 / excess))
    assert read_single_comparison([*leading_rows, [], *COLUMN], fitting=EXPONENTIAL).leader.risk[
        "layer_cost"
    ] == pytest.approx(cost, rel=1e-6)


@pytest.mark.parametrize("extra_headings", ["", ",a,b"])
def test_labelled_cells_are_read_from_csv(extra_headings):
    text = f"Deductible,500\nClaims per year,100\n\nLoss{extra_headings}\n" + "".join(
        f"{value}{extra_headings and ',1,2'}\n" for value in LOSSES
    )
    assert fit_scale(text) == pytest.approx(MEAN - 500)


@pytest.mark.parametrize("row", [["Layer", 2000, 1000], ["Claims per year", 1, 200]])
def test_setting_with_multiple_values_is_rejected(row):
    assert f'beside "{row[0]}"' in read_error_message([row, *COLUMN], fitting=EXPONENTIAL)


def test_serial_number_and_period_columns_are_ignored():
    assert fit_scale(
        [["Number", "Loss"], *([index + 1, value] for index, value in enumerate(LOSSES))]
    ) == pytest.approx(MEAN)
    assert fit_scale([["From", "To", "Loss"], *([2020 + value % 2, 2022, value] for value in LOSSES)]) == pytest.approx(
        MEAN
    )


@pytest.mark.parametrize(
    ("heading", "column", "expected_message"),
    [
        ("Deductible", [500, *[None] * 29, 250, *[None] * 29], "merged cells"),
        ("Deductible (£000)", [0.5] * 60, "units of 1,000"),
        ("TIV", [3000] * 60, "may be the limit"),
        ("Own share", [500] * 60, "may be the deductible"),
        ("Young driver excess", [75] * 60, "may be the deductible"),
        ("Claim ref", [f"C{index // 2}" for index in range(60)], "payments and not whole claims"),
    ],
)
def test_ambiguous_policy_term_column_is_rejected(heading, column, expected_message):
    assert expected_message in read_error_message(
        [["Loss", heading], *([min(loss, 3000), value] for loss, value in zip(LOSSES, column, strict=True))],
        fitting=EXPONENTIAL,
    )


@pytest.mark.parametrize("heading", ["Compulsory excess", "Excess amt", "Own damage excess", "Policy Ded", "ded_amt"])
def test_deductible_heading_synonyms_are_recognized(heading):
    assert fit_scale([["Loss", heading], *([value, 250] for value in LOSSES)]) == pytest.approx(MEAN - 250)


@pytest.mark.parametrize(("heading", "levels"), [("Year", [2019, 2020]), ("Fee", [50, 100]), ("Over excess", [0, 1])])
def test_low_cardinality_column_is_not_deductible(heading, levels):
    assert fit_scale([["Loss", heading], *([value, levels[value % 2]] for value in LOSSES)]) == pytest.approx(MEAN)


def test_insignificant_lower_bound_is_not_deductible():
    rows = [["Loss", "Recoveries"], *([value, 550 * (index % 2 == 0)] for index, value in enumerate(LOSSES))]
    assert fit_scale(rows) == pytest.approx(MEAN)


def test_single_duplicate_claim_id_adds_note():
    fits = read_single_comparison(
        [["Claim ID", "Loss"], *([max(index, 1), value] for index, value in enumerate(LOSSES))], fitting=EXPONENTIAL
    )
    assert "repeats an earlier entry in 1 row" in " ".join(fits.notes)


@pytest.mark.parametrize("title", ["Losses over £500", "Claims > 0.5m, in thousands", "Fire losses in excess of 600."])
def test_title_threshold_requires_explicit_setting(title):
    assert "smaller losses were left out" in read_error_message([[title], *COLUMN], fitting=EXPONENTIAL)
    assert fit_scale([[title], ["Reporting threshold", 500], *COLUMN]) == pytest.approx(MEAN - 500)
    assert fit_scale([[title], ["Threshold", 0], *COLUMN]) == pytest.approx(MEAN)


@pytest.mark.parametrize("title", ["Losses over 500 days", "Claims over 2015-2024", "Over 50 claims"])
def test_other_title_numbers_are_not_thresholds(title):
    assert fit_scale([[title], *COLUMN]) == pytest.approx(MEAN)


@pytest.mark.parametrize("leading_rows", [[["Loss (£000)"]], [["Amounts in thousands"], ["Loss"]]])
def test_layer_in_different_units_is_rejected(leading_rows):
    assert "in units of 1,000" in read_error_message(
        [["Layer", "2m xs 1m"], *leading_rows, *COLUMN[1:]], fitting=EXPONENTIAL
    )
    assert fit_scale([["Layer", "2000 xs 1000"], *leading_rows, *COLUMN[1:]]) == pytest.approx(MEAN)


@pytest.mark.parametrize("first_row", [0, 1, 4])
def test_settings_are_read_from_side_panel(first_row):
    rows = [list(row) for row in COLUMN]
    for index, setting in enumerate([["Deductible", 500], ["Layer", "unlimited xs 500"], ["Claims p.a.", 10]]):
        rows[first_row + index] += [None, *setting]
    layer = read_single_comparison(rows, fitting=EXPONENTIAL).analyses[0].build_json_fields()["tail"][-1]
    assert layer["per_year"] == pytest.approx(10 * (MEAN - 500))


@pytest.mark.parametrize("indent", [0, 3], ids=["above", "above and apart"])
@pytest.mark.parametrize("layer", ["2000 xs 500", "2000 xs 1000"])
def test_title_threshold_check_ignores_setting_rows(indent, layer):
    rows = [["Layer", layer], *([None] * indent + row for row in COLUMN)]
    assert read_single_comparison(rows, fitting=EXPONENTIAL).notes == ()
    assert "smaller losses were left out" in read_error_message([["Losses over 500"], *rows], fitting=EXPONENTIAL)


COUNTS = [index * index % 7 % 4 for index in range(60)]
YEARS = [min(1, 0.2 + index % 12 / 10) for index in range(60)]
POISSON = FitOptions("frequency", "poisson")


@pytest.mark.parametrize("heading", ["Earned years", "Years on risk", "time_in_force"])
def test_exposure_heading_synonyms_are_recognized(heading):
    fits = read_single_comparison([["Claims", heading], *zip(COUNTS, YEARS, strict=True)], fitting=POISSON)
    assert fits.leader.params["mean"] == pytest.approx(sum(COUNTS) / sum(YEARS))


@pytest.mark.parametrize(("heading", "unit"), [("Duration", 365), ("Fraction", 1)])
def test_candidate_exposure_column_requires_explicit_role(heading, unit):
    rows = [["Claims", heading], *([count, unit * years] for count, years in zip(COUNTS, YEARS, strict=True))]
    assert "may be the exposure" in read_error_message(rows, fitting=POISSON)
    fits = read_single_comparison(rows, fitting=POISSON, columns={"exposure": "none"})
    assert fits.leader.params["mean"] == pytest.approx(sum(COUNTS) / 60)


@pytest.mark.parametrize("headings", [["Var1", "Freq"], ["Goals", "Frequency"], ["Plants per quadrat", "Count"]])
def test_frequency_table_accepts_arbitrary_class_heading(headings):
    fits = read_single_comparison(
        [headings, [0, 700], [1, 220], [2, 60], [3, 15], [4, 5], ["Total", 1000]], fitting=POISSON
    )
    assert (fits.n, fits.leader.params["mean"]) == (1000, pytest.approx(0.405))


@pytest.mark.parametrize(
    "footer_rows", [[[4, 5], ["Grand Total", 1000]], [[4, 5], ["Source: own survey"]], [[">3", 5]]]
)
def test_frequency_table_accepts_total_footnote_or_open_class(footer_rows):
    assert (
        read_single_comparison(
            [["Goals", "Frequency"], [0, 700], [1, 220], [2, 60], [3, 15], *footer_rows], fitting=POISSON
        ).n
        == 1000
    )


@pytest.mark.parametrize(("headings", "first"), [(["Clutch", "Frequency"], 1), (["Deaths", "Count"], 0)])
def test_ambiguous_frequency_table_requires_value_column(headings, first):
    rows = [headings, *enumerate([7, 9, 4, 4], first)]
    assert "how often" in read_error_message(rows, fitting=POISSON)
    assert [read_single_comparison(rows, fitting=POISSON, columns={"value": value}).n for value in headings] == [24, 4]


@pytest.mark.parametrize(
    ("headings", "first"), [(["Quadrat", "Count"], 1), (["Month", "Frequency"], 1), ([None, "Count"], 0)]
)
def test_row_index_is_not_class_column(headings, first):
    assert read_single_comparison([headings, *enumerate(COUNTS, first)], fitting=POISSON).n == 60


def test_blank_and_dash_counts_are_rejected():
    assert "a blank may mean 0" in read_error_message(
        [["Claims"], *([value or None] for value in COUNTS)], fitting=POISSON
    )
    for zero_marker in (None, "-"):
        rows = [["Policy", "Claims"], *([f"P{index}", value or zero_marker] for index, value in enumerate(COUNTS))]
        assert "0 for no claims" in read_error_message(rows, fitting=POISSON)


def test_worksheet_result_lists_unused_column():
    table = [["Loss", "Own share"], *([value, 0.4] for value in LOSSES)]
    for result in (
        call_function("FIT_SEVERITY", [table, None, None, "exp"]),
        call_function("LOSS_VAR", [table, 0.9, None, None, "exp"]),
    ):
        assert 'Not used: "Own share"' in str(result)


NUMBERED = [["Claim", "Loss"], *([f"C{index}", value] for index, value in enumerate(LOSSES))]


@pytest.mark.parametrize(
    "footer_rows",
    [
        [["Total", sum(LOSSES)], ["IBNR", 5000], ["Ultimate", sum(LOSSES) + 5000]],
        [["Mean", MEAN], ["95th percentile", 4000]],
        [[], ["Skewness", 0.3]],
    ],
)
def test_labelled_footer_rows_are_skipped(footer_rows):
    assert fit_scale([*NUMBERED, *footer_rows]) == pytest.approx(MEAN)


def test_unknown_footer_label_is_rejected_and_side_comment_is_ignored():
    assert "cell B62" in read_error_message([*NUMBERED, ["IBNR", 5000]], fitting=EXPONENTIAL)
    assert fit_scale([["Claim", "Loss", "Remark"], *NUMBERED[1:-1], [*NUMBERED[-1], "reopened"]]) == pytest.approx(MEAN)


@pytest.mark.parametrize(
    "leading_rows",
    [[["Claim", "Loss", None, "Deductible", 500]], [["Deductible", "Limit"], [500, 9000], [], ["Claim", "Loss"]]],
)
def test_settings_are_read_from_header_row_or_transposed(leading_rows):
    assert fit_scale([*leading_rows, *NUMBERED[1:]]) == pytest.approx(MEAN - 500)


@pytest.mark.parametrize(
    ("rows", "expected_message"),
    [
        ([["Limit", 1000], *COLUMN], "a layer's limit"),
        ([["Loss", "Percent"], [100, "70%"], [500, "20%"], [900, "10%"]], "may hold its count"),
        ([["Loss (£000)", "Deductible (£)"], [300, 250], [400, 250], [900, 250]], "units of 1,"),
    ],
)
def test_ambiguous_limit_count_and_unit_are_rejected(rows, expected_message):
    assert expected_message in read_error_message(rows, fitting=EXPONENTIAL)


def test_last_claim_id_with_suffix_is_record():
    assert fit_scale([*NUMBERED[:-1], ["C58b", LOSSES[-1]]]) == pytest.approx(MEAN)
