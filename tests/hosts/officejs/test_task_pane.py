"""The add-in under Microsoft's office.js in Chromium, with a stand-in for Excel."""

import base64
from io import BytesIO
from math import exp

import pytest
from hosts.cases import EXAMPLES, approximate_rows
from openpyxl import load_workbook
from playwright.sync_api import expect

from akaike.hosts.examples import evaluate_example, parse_example_arguments
from akaike.worksheet import FUNCTIONS

TABLE = [["Model", "logLik", "k"], ["Gamma", -50, 1], ["Weibull", -40, 2], ["Pareto", -45, 1]]


def invoke_calls(pane, calls):
    return pane.evaluate("calls => fakeExcel.invoke(calls)", calls)


def set_values(pane, address, rows):
    pane.evaluate("([address, rows]) => { fakeExcel.sheet.GetRange(address).Values = rows }", [address, rows])


def select_range(pane, address):
    pane.evaluate("address => { fakeExcel.selection = address }", address)


def read_values(pane, address):
    script = """async (address) => {
        const range = fakeExcel.sheet.GetRange(address);
        while (range.Values[0][0] === "#BUSY!") await new Promise((resolve) => setTimeout(resolve, 20));
        return range.Values;
    }"""
    return pane.evaluate(script, address)


def enter_formula(pane, address, formula):
    pane.evaluate(
        "([address, formula]) => { fakeExcel.sheet.GetRange(address).Formulas = [[formula]] }", [address, formula]
    )
    return read_values(pane, address)


def test_every_example_matches_the_direct_call(pane):
    calls = []
    for spec in FUNCTIONS.values():
        values = [
            value if value is None or isinstance(value, list) else [[value]] for value in parse_example_arguments(spec)
        ]
        calls.append([spec.name, values + [None] * (len(spec.arguments) - len(values))])
    results = dict(zip(FUNCTIONS, invoke_calls(pane, calls), strict=True))
    assert results == {
        name: approximate_rows(EXAMPLES.get(name) or evaluate_example(spec)) for name, spec in FUNCTIONS.items()
    }


def test_five_thousand_cells_are_batched(pane):
    requests = []
    pane.on("request", lambda request: request.method == "POST" and requests.append(request))
    results = invoke_calls(pane, [["AIC", [[[-row]], [[2]]]] for row in range(5000)])
    assert results == [[[2 * row + 4]] for row in range(5000)]
    assert 1 <= len(requests) <= 10  # on a slow machine, office.js dispatches the calls in several time slices


def test_large_batch_is_split_and_keeps_its_order(pane):
    requests = []
    pane.on("request", lambda request: request.method == "POST" and requests.append(request))
    padding = " " * 1_500_000
    assert invoke_calls(pane, [["AIC", [[[f"-{row}{padding}"]], [[1]]]] for row in (1, 2, 3, 4)]) == [
        [[4]],
        [[6]],
        [[8]],
        [[10]],
    ]
    assert len(requests) == 2


def test_errors_are_error_values_with_messages_and_spare_their_batch(pane):
    error_cell = {"type": "CustomFunctionError", "code": "#DIV/0!"}
    calls = [["AIC", [[[-50]], [[k]]]] for k in ("many", -1, error_cell, True, 2)]
    *errors, score = invoke_calls(pane, calls)
    assert [error["error"] for error in errors] == ["#VALUE!", "#NUM!", "#VALUE!", "#VALUE!"]
    assert 'Argument k: the value is the text "many"' in errors[0]["message"]
    assert "#DIV/0!" in errors[2]["message"]
    assert score == [[104]]


def test_stopped_server_gives_na_with_the_remedy(pane):
    pane.route("**/calls", lambda route: route.abort())
    (result,) = invoke_calls(pane, [["AIC", [[[-50]], [[2]]]]])
    assert (result["error"], "akaike serve" in result["message"]) == ("#N/A", True)


@pytest.mark.parametrize("blank_value", [None, "", 0], ids=repr)
def test_blank_differs_from_zero_however_excel_passes_it(pane, blank_value):
    pane.evaluate("value => { fakeExcel.blankValue = value }", blank_value)
    set_values(pane, "B2:B5", [[""], [2], [""], [0]])
    enter_formula(pane, "D1", "=AKAIKE.AKAIKE_WEIGHTS(B2:B7)")
    total = 1 + exp(-1)
    assert read_values(pane, "D1:D6") == approximate_rows([[""], [exp(-1) / total], [""], [1 / total], [""], [""]])
    assert enter_formula(pane, "E1", "=AKAIKE.AIC(-50,B4)") == [[""]]


def test_zero_in_an_unreadable_range_is_an_error_for_that_cell_alone(pane):
    set_values(pane, "A1", [[0]])
    calls = [
        ["AIC", [[[-50]], [[0]]], "Sheet1!B1", ["", address]] for address in ("[Other.xlsx]Sheet1!A1", "Zoë's data!A1")
    ]
    unreadable, score = invoke_calls(pane, calls)
    assert (unreadable["error"], score) == ("#N/A", [[100]])
    assert "may be a blank cell" in unreadable["message"]


def test_self_check_passes_although_blanks_arrive_as_zero(pane):
    pane.evaluate("fakeExcel.blankValue = 0")
    pane.get_by_role("button", name="Self-check").click()
    expect(pane.locator("#activity")).to_be_hidden()
    assert pane.get_by_role("alert").inner_text() == ""
    assert pane.get_by_role("status").inner_text() == f"PASS: all {len(FUNCTIONS) + 4} checks."
    assert pane.evaluate("fakeExcel.sheets.size") == 1


def test_self_check_fails_if_the_blank_guard_gets_no_addresses(pane):
    pane.evaluate("Object.assign(fakeExcel, { blankValue: 0, omitsAddresses: true })")
    pane.route("**/examples", lambda route: route.fulfill(body='{"examples": {}}\n'))
    pane.get_by_role("button", name="Self-check").click()
    expect(pane.get_by_role("status")).to_have_text("FAIL: 2 of 4 checks.")
    assert "=AKAIKE.AIC(-50,A2)" in pane.get_by_role("alert").inner_text()


@pytest.mark.parametrize("selection", ["C5:E8", "D6", "A1:H20"])
def test_selection_report_cites_its_range_and_opens_as_a_workbook(pane, selection):
    set_values(pane, "C5:E8", TABLE)
    select_range(pane, selection)
    pane.get_by_role("button", name="Report on selection").click()
    expect(pane.frame_locator("#report").locator("body")).to_contain_text("C5:E8")
    pane.get_by_role("button", name="Open in Excel").click()
    expect(pane.get_by_role("status")).to_contain_text("new workbook")
    book = load_workbook(BytesIO(base64.b64decode(pane.evaluate("fakeExcel.openedWorkbook"))))
    assert any("Weibull" in row for sheet in book for row in sheet.values)


def test_hidden_rows_are_refused_until_an_option_settles_them(pane):
    set_values(pane, "A1:C4", TABLE)
    pane.evaluate("fakeExcel.sheet.hiddenRows.add(2)")
    pane.get_by_role("button", name="Report on selection").click()
    expect(pane.get_by_role("alert")).to_contain_text("Options, Hidden rows: skip")
    pane.get_by_text("Options", exact=True).click()
    pane.get_by_label("Hidden rows").select_option("skip")
    pane.get_by_role("button", name="Report again").click()
    report = pane.frame_locator("#report").locator("body")
    expect(report).to_contain_text("Pareto")
    expect(report).not_to_contain_text("Weibull")


def test_why_button_explains_a_num_error(pane):
    assert enter_formula(pane, "A1", "=AKAIKE.AICC(-50,3,4)") == [["#NUM!"]]
    pane.get_by_role("button", name="Why this error?").click()
    expect(pane.get_by_role("status")).to_contain_text("AICC: AICc is undefined with k = 3 and n = 4")


def test_formula_builder_inserts_only_into_an_empty_cell(pane):
    set_values(pane, "A1:C4", TABLE)
    select_range(pane, "A1:C4")
    pane.get_by_text("Insert a formula").click()
    pane.get_by_label("Function").select_option("AIC_TABLE")
    pane.get_by_role("button", name="Use selection for table").click()
    expect(pane.get_by_role("textbox", name="table")).to_have_value("'Zoë''s data'!$A$1:$C$4")
    pane.get_by_role("textbox", name="criterion").fill("BIC")
    pane.get_by_role("textbox", name="n (optional)", exact=True).fill("30")
    pane.keyboard.press("Enter")
    expect(pane.get_by_role("alert")).to_contain_text("A1 is not empty")
    select_range(pane, "E1")
    pane.keyboard.press("Enter")
    expect(pane.get_by_role("status")).to_contain_text("""=AKAIKE.AIC_TABLE('Zoë''s data'!$A$1:$C$4,"BIC",30)""")
    assert "BIC" in read_values(pane, "E1:N1")[0]
