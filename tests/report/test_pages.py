import json
import os
import re
import shutil
import subprocess
from html import unescape
from pathlib import Path

import pytest

from akaike import __version__

FITS = "Model,logLik,k,n\nsmall,-500,2,1000\nlarge,-497,4,1000\nawful,-900,1,1000\n"


@pytest.fixture
def render_report(akaike_command):
    def run_report(table, suffix, *options):
        Path("fits.csv").write_text(table, encoding="utf-8")
        assert akaike_command("report", "fits.csv", "--format", suffix, *options).exit_code == 0
        return Path(f"reports/fits.report.{suffix}").read_text(encoding="utf-8")

    return run_report


def extract_text(page):
    return " ".join(unescape(re.sub(r"(?s)<style.*?</style>|<[^>]+>", " ", page)).split())


def test_html_has_ranking_sensitivity_tables_and_source(render_report):
    text = extract_text(render_report(FITS, "html"))
    # AIC 1002 and 1004; BIC is 1000 + 2 ln 1000 and 994 + 4 ln 1000, a gap of 7.816.
    assert "1 large -497.00 4 1,002.00 0.00 1.0000 0.7311" in text
    assert "Rival removed Leader's weight Rise small 1.0000 0.2689" in text
    assert "Model AIC AICc BIC large 0.7311 0.7283 0.0197" in text
    assert "Source: fits.csv, A1:D4" in text
    assert f"akaike {__version__}" in text


@pytest.mark.parametrize("suffix", ["html", "md"])
def test_weights_never_round_to_zero_and_rounding_is_noted(render_report, suffix):
    page = unescape(render_report(FITS, suffix))
    assert "<0.0001" in page
    assert "0.0000" not in page
    assert "because of rounding" not in page
    assert "add up to 0.9999 because of rounding" in render_report("Model,AIC\na,120\nb,122\nc,124", suffix)


def test_markdown_escapes_model_names(render_report):
    page = render_report("Model,AIC\n<b>x</b>,80\na|b *c* [d](e),82\n", "md")
    assert r"| \<b\>x\</b\> |" in page
    assert r"| a\|b \*c\* \[d\](e) |" in page
    assert not re.search(r"(?<!\\)<b", page)


def test_json_is_strict_and_unrounded(render_report):
    (comparison,) = json.loads(render_report(FITS, "json"), parse_constant=pytest.fail)["comparisons"]
    assert (comparison["criterion"], comparison["n"], comparison["source"]) == ("AIC", 1000, "fits.csv, A1:D4")
    assert comparison["models"][1] == {
        "name": "small", "rank": 2, "loglik": -500, "k": 2, "score": 1004, "delta": 2,
        "relative_likelihood": pytest.approx(0.36787944117144233, rel=1e-15),
        "weight": pytest.approx(0.2689414213699951, rel=1e-15),
        "cumulative_weight": pytest.approx(1), "in_confidence_set": True,
    }  # fmt: skip


def test_user_template_extends_builtin_with_autoescape(render_report):
    Path("custom").mkdir()
    Path("custom/report.html").write_text(
        '{% extends "builtin/report.html" %}{% block header %}Acme: {{ report.comparisons[0].leader.name }}{% endblock %}'
    )
    page = render_report("Model,AIC\n<b>x</b>,80\ny,82", "html", "--templates", "custom")
    assert "Acme: &lt;b&gt;x&lt;/b&gt;" in page
    assert "Only for this set" in page


@pytest.mark.parametrize(("suffix", "expected_name"), [("html", "a_b"), ("md", r"a\_b")])
def test_user_template_receives_documented_variables(render_report, suffix, expected_name):
    Path("custom").mkdir()
    Path(f"custom/report.{suffix}").write_text(
        "{% set comparison = report.comparisons[0] %}{{ report.file }};{{ report.sha256 | length }};{{ report.version }};"
        "{{ report.errors | length }};{{ comparison.leader.weight | four_places }};{{ finding(comparison) | length > 0 }};"
        + ("{{ comparison.leader.name | md }}" if suffix == "md" else "{{ comparison.leader.name }}")
    )
    page = render_report("Model,AIC\na_b,80\ny,82", suffix, "--templates", "custom")
    assert page == f"fits.csv;64;{__version__};0;0.7311;True;{expected_name}"


@pytest.mark.parametrize(
    ("template", "expected_message"), [("\n{% if %}", "report.html, line 2"), ("{{ reprot.file }}", "reprot")]
)
def test_invalid_template_reports_error(akaike_command, template, expected_message):
    Path("fits.csv").write_text(FITS)
    Path("report.html").write_text(template)
    result = akaike_command("report", "fits.csv", "--templates", ".")
    assert result.exit_code == 1
    assert expected_message in result.stderr
    assert Path("reports/fits.report.xlsx").exists()


PROBE = """<iframe src="reports/fits.report.html" style="width: 360px; height: 700px; border: 0"></iframe><pre></pre>
<script>onload = () => {
  const view = frames[0], page = view.document;
  const bars = [...page.querySelectorAll("svg .bar")].map(bar => bar.getBoundingClientRect().width);
  document.querySelector("pre").textContent = JSON.stringify({
    overflow: page.documentElement.scrollWidth - view.innerWidth,
    hidden: Math.max(...[...page.querySelectorAll(".scroll")].map(box => box.scrollWidth - box.clientWidth)),
    shares: bars.map(width => width / page.querySelector("svg .track").getBoundingClientRect().width),
    names: [...page.querySelectorAll(".ranking tbody th")].map(cell => cell.textContent),
    active: page.querySelectorAll("script, img, b").length,
    requests: view.performance.getEntriesByType("resource").length,
  });
};</script>"""


def test_html_fits_phone_viewport_without_scripts_or_requests(render_report, tmp_path):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("Chromium is not installed")
    names = ["<script>alert(1)</script><img src=x><b>", "a_very_long_name_with_no_spaces_" * 5]
    page = render_report(f"Model,logLik,k,n\n{names[0]},-3900,1,1000\n{names[1]},-3900,2,1000\n", "html")
    assert not re.search(r"https?:|url\(|@import", page)
    Path("probe.html").write_text(PROBE)
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
    flags += ["--disable-component-update", "--disable-sync", "--allow-file-access-from-files", "--dump-dom"]
    flags += ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    command = [chromium, *flags, f"--user-data-dir={tmp_path / 'profile'}", (tmp_path / "probe.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    measurements = json.loads(unescape(re.search(r"<pre>(.*?)</pre>", dom)[1]))
    assert measurements == {
        "overflow": pytest.approx(-8, abs=8),  # a scroll bar may take up to 16 pixels
        "hidden": 0,
        "shares": pytest.approx([0.7311, 0.2689], abs=1e-3),
        "names": names,
        "active": 0,
        "requests": 0,
    }
