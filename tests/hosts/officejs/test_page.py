"""The report page in an ordinary browser."""

import json
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from threading import Thread

import pytest
from playwright.sync_api import expect

from akaike.batch import REPORT_FORMATS
from akaike.resources import get_resource_directory

TABLE = "Model\tAIC\n<b>Gamma</b>\t80\nWeibull\t82\n"
SAMPLES = get_resource_directory("sample_workbooks")


@pytest.fixture(autouse=True)
def open_page(page, server):
    page.goto(server.url)


def paste_table(page, text):
    page.get_by_label("paste a table").fill(text)
    page.get_by_role("button", name="Report on the pasted table").click()


def get_report(page):
    return page.frame_locator("#report").locator("body")


def test_pasted_table_is_reported_by_keyboard_and_downloads_in_every_format(page, server):
    urls = []
    page.on("request", lambda request: urls.append(request.url))
    page.reload()
    for _ in range(2):
        page.keyboard.press("Tab")
    page.keyboard.insert_text(TABLE)
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(get_report(page)).to_contain_text("<b>Gamma</b>")
    contents = {}
    for suffix in REPORT_FORMATS:
        with page.expect_download() as download:
            page.get_by_role("button", name=suffix, exact=True).press("Enter")
        assert download.value.suggested_filename == f"pasted.report.{suffix}"
        contents[suffix] = download.value.path().read_bytes()
    assert contents["xlsx"].startswith(b"PK")
    assert all(contents.values())
    # By hand: 1 / (1 + exp(-1)).
    assert json.loads(contents["json"])["comparisons"][0]["models"][0]["weight"] == pytest.approx(0.7311, abs=5e-5)
    assert [url for url in urls if not url.startswith((server.url, "blob:"))] == []


def test_dropped_workbook_is_reported(page):
    script = """bytes => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([new Uint8Array(bytes)], "Zoë.xlsx"));
        document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
    }"""
    page.evaluate(script, list((SAMPLES / "ecology_aicc.xlsx").read_bytes()))
    expect(get_report(page)).to_contain_text("canopy + deadwood")
    assert page.get_by_role("status").inner_text() == "The report for Zoë.xlsx is ready."


def test_bad_file_is_explained_and_hides_the_previous_report(page):
    paste_table(page, TABLE)
    expect(page.locator("#result")).to_be_visible()
    page.locator("#file").set_input_files(
        {"name": "q3.xlsx", "mimeType": "text/plain", "buffer": b"PK\x03\x04 truncated"}
    )
    expect(page.get_by_role("alert")).to_contain_text("q3.xlsx: ")
    expect(page.locator("#result")).to_be_hidden()


def test_refusal_names_the_option_that_resolves_it(page):
    page.get_by_text("Options", exact=True).click()
    page.get_by_label("Criterion").select_option("BIC")
    paste_table(page, "Model,logLik,k\na,-50,1\nb,-49,2\n")
    expect(page.get_by_role("alert")).to_contain_text("(Options, Observations)")
    page.get_by_label("Observations").fill("20")
    page.keyboard.press("Enter")
    expect(get_report(page)).to_contain_text("103.0")  # 100 + ln 20
    assert page.get_by_role("alert").inner_text() == ""


def test_long_report_shows_progress_and_can_be_cancelled(page):
    page.get_by_text("Options", exact=True).click()
    page.get_by_label("Resamples").fill("100000")
    page.locator("#file").set_input_files(SAMPLES / "raw_claims.xlsx")
    expect(page.locator("#progress[value]")).to_be_visible()
    page.get_by_role("button", name="Cancel").click()
    assert page.get_by_role("status").inner_text() == "Cancelled."
    paste_table(page, TABLE)  # would wait for minutes if the job were still running
    expect(get_report(page)).to_contain_text("Weibull")


def test_page_on_another_origin_is_refused_even_with_the_token(page, server, tmp_path):
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as other_site:
        Thread(target=other_site.serve_forever, daemon=True).start()
        page.goto(f"http://localhost:{other_site.server_port}/")
        with page.expect_response(f"{server.url}calls") as response:
            page.evaluate("url => fetch(url, { method: 'POST', mode: 'no-cors', body: '[]' })", f"{server.url}calls")
        other_site.shutdown()
    assert response.value.status == 403


def test_page_without_the_token_is_refused(page, server):
    assert page.goto(server.url.rsplit("/", 2)[0]).status == 403
    expect(page.locator("body")).to_contain_text("The token is missing")
