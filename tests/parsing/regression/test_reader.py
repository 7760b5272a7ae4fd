import json

import numpy as np
import pytest
import statsmodels.formula.api as smf
from helpers import write_workbook
from regression_data import generate_policies

import akaike
from akaike.worksheet import call_function

DATA = generate_policies(2, 60)[["count", "x", "area", "years"]].round(4)
ROWS = [list(DATA), *DATA.to_numpy().tolist()]
REFERENCE_FIT = smf.poisson("count ~ x + area", DATA, exposure=DATA.years).fit(disp=0)
OPTIONS = ("--response", "COUNT", "--terms", "x + Area", "--exposure", "years", "--family", "poisson", "--json")


def get_loglik(result):
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)["comparisons"][0]["models"][0]["loglik"]


@pytest.mark.parametrize(
    "text",
    [
        DATA.to_csv(index=False),
        DATA.to_csv(sep=";", decimal=",", index=False),
        DATA.to_csv(sep="\t"),
        DATA.to_csv(index=False) + "NA,1,east,1\n0,1,east,0\n",
    ],
)
def test_reader_accepts_any_delimiter_and_decimal_mark(akaike_command, text):
    assert get_loglik(akaike_command("fit", "glm", "-", *OPTIONS, stdin=text)) == pytest.approx(REFERENCE_FIT.llf)


@pytest.mark.parametrize("label", ["Total", None])
def test_reader_skips_title_total_and_footnote(akaike_command, tmp_path, label):
    total = [int(DATA["count"].sum()), DATA.x.sum(), label, DATA.years.sum()]
    write_workbook(
        tmp_path / "book.xlsx", Notes=[["Read me"]], Data=[["Count"], [], *ROWS, total, [], ["Source: our own records"]]
    )
    result = akaike_command("fit", "glm", "book.xlsx", *OPTIONS, "-o", "out")
    assert get_loglik(result) == pytest.approx(REFERENCE_FIT.llf)
    assert "Residuals" in (tmp_path / "out/book.report.html").read_text(encoding="utf-8")


def test_reader_keeps_every_row_of_a_text_only_table():
    rows = [
        ["Outcome", "Group"],
        ["YES", "ABC"],
        *[[outcome, group] for outcome in ("YES", "not yet", "not yet") for group in ("ABC", "new plan")],
    ]
    assert call_function("FIT_GLM", [rows, "Outcome", "1", "binomial"])[1][2] == pytest.approx(
        3 * np.log(3 / 7) + 4 * np.log(4 / 7)
    )


@pytest.mark.parametrize(
    ("terms", "all_subsets", "names"),
    [
        ([["1"], ["Full=x,area"]], None, ["Full", "intercept only"]),
        ([["x", "area"]], None, ["x + area"]),
        ([["x"], ["area"]], True, ["area", "intercept only", "x", "x + area"]),
    ],
)
def test_worksheet_function_reads_one_model_per_row(terms, all_subsets, names):
    heading, *rows = call_function("FIT_GLM", [ROWS, "count", terms, "poisson", all_subsets, None, "years"])
    models = {row[1]: row for row in rows if row[0]}
    assert sorted(models) == names
    assert models.get("Full", models.get("x + area"))[heading.index("x")] == pytest.approx(REFERENCE_FIT.params["x"])


@pytest.mark.parametrize(
    ("cell", "value", "expected_message"),
    [
        ((3, 1), "1.O", 'cell B4 ("x"): the entry is the text "1.O"'),
        ((3, 1), "#DIV/0!", "the error #DIV/0!"),
        ((3, 0), 1.5, 'cell A4 ("count"): the response is 1.5'),
        ((3, 0), -1, "cannot be negative"),
        ((3, 3), -1, 'cell D4 ("years"): the exposure entry is -1'),
        ((3, 2), "WEST", 'cell C4 ("area"): "WEST" and "west" may be one level'),
        ((0, 1), "years", '2 columns are headed "years"'),
        ((0, 2), "areas", 'there is "areas"'),
    ],
)
def test_reader_locates_invalid_cell(akaike_command, tmp_path, cell, value, expected_message):
    rows = [list(row) for row in ROWS]
    rows[cell[0]][cell[1]] = value
    result = akaike_command("fit", "glm", write_workbook(tmp_path / "book.xlsx", Data=rows), *OPTIONS)
    assert result.exit_code == 1
    assert expected_message in result.stderr


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        ({"family": "poisson,gamma"}, "a mass function and gamma has a density"),
        ({"family": "poisson", "link": "logit"}, "no link called"),
        ({"family": "gamma"}, r"count\[\d+\].*above 0"),
        ({"family": "poisson", "terms": "log(x)"}, "has no finite value"),
        ({"family": "poisson", "terms": "count"}, "both the response and a term"),
        ({"family": "poisson", "terms": "x:area", "all_subsets": True}, "only with its main effects"),
        ({"family": "poisson", "trials": "years"}, "only a binomial"),
        ({"family": "gaussian", "criterion": "QAIC"}, "its own dispersion"),
        ({"family": "binomial"}, "successes out of 1"),
    ],
)
def test_fit_glm_rejects_invalid_options(options, expected_message):
    with pytest.raises(akaike.AkaikeError, match=expected_message):
        akaike.fit_glm(DATA, response="count", **options)


def test_fit_glm_rejects_subset_search_above_model_limit():
    columns = {name: [1.0, 2.0, 4.0] for name in "yabcdefghijklmnopqrstuvw"}
    with pytest.raises(akaike.AkaikeError, match="100,000 models"):
        akaike.fit_glm(columns, response="y", terms=list(columns)[1:], family="gaussian", all_subsets=True)


def test_fit_glm_accepts_list_categorical_and_nullable_columns():
    lists = {name: [*column, None] for name, column in DATA.to_dict("list").items()}
    frame = (
        DATA.assign(area=DATA.area.map({"east": 9, "north": 10, "west": 11}).astype("category"))
        .reindex(range(61))
        .astype({"count": "Int64"})
    )
    for columns in (lists, frame, DATA.reindex(range(61)).astype({"area": "string"})):
        assert akaike.fit_glm(
            columns, response="count", terms=["x", "area"], family="poisson", exposure="years"
        ).leader.loglik == pytest.approx(REFERENCE_FIT.llf)


@pytest.mark.parametrize(
    "codes",
    [
        ("1.1", "1.10", "1.2"),
        ("10000000000000001", "10000000000000002", "10000000000000003"),
        ("Good", "Poor", "Average"),
    ],
)
def test_declared_factor_keeps_numeric_and_summary_labels_distinct(akaike_command, codes):
    data = DATA.sort_values("area").replace({"area": dict(zip(("east", "north", "west"), codes, strict=True))})
    text = data.to_csv(index=False)
    assert get_loglik(akaike_command("fit", "glm", "-", *OPTIONS, "--factors", "area", stdin=text)) == pytest.approx(
        REFERENCE_FIT.llf
    )


def test_reader_skips_row_labelled_average_only_if_it_equals_the_mean():
    rows = [["y", "State"], [10, "Good"], [12, "Good"], [20, "Poor"], [22, "Poor"]]
    assert [
        call_function("FIT_GLM", [[*rows, [last, "Average"]], "y", "State", "poisson"])[1][3] for last in (40, 16)
    ] == [3, 2]


@pytest.mark.parametrize("template", ["{:.2%}", "£{:,.4f}"])
def test_reader_parses_percentages_and_currency(akaike_command, template):
    text = DATA.assign(x=(DATA.x + 5).map(template.format)).to_csv(index=False)
    assert get_loglik(akaike_command("fit", "glm", "-", *OPTIONS, stdin=text)) == pytest.approx(REFERENCE_FIT.llf)


@pytest.mark.parametrize(
    ("column", "expected_message"),
    [(DATA.x.map("{} cm".format), "look like measurements"), ([1.0, *[None] * 58, 2.0], "merged cells")],
)
def test_reader_rejects_units_and_merged_cells(akaike_command, column, expected_message):
    assert (
        expected_message
        in akaike_command("fit", "glm", "-", *OPTIONS, stdin=DATA.assign(x=column).to_csv(index=False)).stderr
    )


def test_binomial_response_orders_labels_case_insensitively():
    assert akaike.fit_glm({"y": ["Yes", "no", "Yes"]}, response="y", family="binomial").leader.params[
        "(Intercept)"
    ] == pytest.approx(np.log(2))


def test_reader_keeps_complete_last_row_with_irregular_identifier(akaike_command):
    text = DATA.set_axis([*(f"plot {index}" for index in range(59)), "control"]).to_csv()
    assert get_loglik(akaike_command("fit", "glm", "-", *OPTIONS, stdin=text)) == pytest.approx(REFERENCE_FIT.llf)


@pytest.mark.parametrize(("zero_text", "expected_message"), [("", "a blank may mean 0"), ("-", "with 0 for none")])
def test_reader_rejects_blank_counts_without_zeros(akaike_command, zero_text, expected_message):
    text = DATA.assign(count=[count or zero_text for count in DATA["count"]]).to_csv(index=False)
    assert expected_message in " ".join(akaike_command("fit", "glm", "-", *OPTIONS, stdin=text).stderr.split())


def test_reader_rejects_ambiguous_na_among_regions(akaike_command):
    text = DATA.assign(area=["NA", "EU", "APAC"] * 20).to_csv(index=False)
    assert "North America" in " ".join(akaike_command("fit", "glm", "-", *OPTIONS, stdin=text).stderr.split())
