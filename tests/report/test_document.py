"""Properties that hold for every format, because each renders the same document."""

import gc
import io
import json
import weakref
from dataclasses import replace
from xml.etree import ElementTree
from zipfile import ZipFile

import pytest
from helpers import read_single_comparison
from openpyxl import load_workbook

import akaike
from akaike.report.model import Report
from akaike.report.renderers.formats import ReportRenderer
from akaike.report.renderers.terminal import render_terminal

SCORES = "Model,logLik,k,n\nsmall,-500,2,1000\nlarge,-497,4,1000\nfailed,NA,1,1000\n"


def render_text(renderer, suffix):
    content = renderer.render_format(suffix)
    if suffix != "xlsx":
        return content.decode()
    return " ".join(str(cell) for sheet in load_workbook(io.BytesIO(content)) for row in sheet.values for cell in row)


@pytest.mark.parametrize("suffix", ["xlsx", "html", "md"])
def test_every_format_has_every_section(suffix):
    text = render_text(ReportRenderer(Report("fits.csv", "0", (read_single_comparison(SCORES),))), suffix)
    titles = ("Excluded", "Take care with", "if a rival is removed", "under each criterion", "figures come from", "do not mean")  # fmt: skip
    assert [title for title in titles if title not in text] == []


@pytest.mark.parametrize("suffix", ["xlsx", "html", "md"])
def test_missing_source_is_omitted(suffix):
    comparison = replace(read_single_comparison(SCORES), source=None)
    assert "Source" not in render_text(ReportRenderer(Report("fits.csv", None, (comparison,))), suffix)


@pytest.mark.parametrize("character", ["\x00", "\x01", "\x1b", "\x85", "\udcff", "\uffff"], ids=ascii)
def test_unprintable_character_in_file_name_is_replaced(character):
    name = f"q{character}3.csv"
    comparison = replace(read_single_comparison(SCORES), title=name, source=name)
    report = Report(name, "0", (comparison, comparison))
    renderer = ReportRenderer(report)
    with ZipFile(io.BytesIO(renderer.render_format("xlsx"))) as archive:
        parts = {part: ElementTree.fromstring(archive.read(part)) for part in archive.namelist()}
    assert parts["docProps/core.xml"].findtext("{*}title") == "Model comparison: q\ufffd3.csv"
    assert json.loads(renderer.render_format("json"))["file"] == "q\ufffd3.csv"
    for text in (render_terminal(report), *(render_text(renderer, suffix) for suffix in ("xlsx", "html", "md"))):
        assert "q\ufffd3.csv" in text
        assert character not in text


def test_terminal_aligns_wide_and_combining_characters():
    text = render_terminal(
        Report("", None, (read_single_comparison("Model,AIC\n正規分布,100\nga\u0301\u0301mma,101\nlognormal,102\n"),))
    )
    assert "   1  正規分布   100.00" in text
    assert "   3  lognormal  102.00" in text
    assert "mma      101.00" in text


def test_printed_fit_is_garbage_collected():
    comparison = akaike.fit_severity([120, 250, 310, 480, 560, 790, 940, 1300, 2400, 8200], families="gamma,lognormal")
    assert "Lognormal" in repr(comparison)
    references = [weakref.ref(study) for study in comparison.analyses]
    del comparison
    gc.collect()
    assert references
    assert [reference() for reference in references] == [None] * len(references)
