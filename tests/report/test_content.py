"""What the document says, whatever the format."""

import io
import json
import re
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose

import akaike
from akaike.report.builders.composition import build_document
from akaike.report.colours import MINOR_COLOUR, PALETTE
from akaike.report.document import (
    Chapter,
    DetailLevel,
    Document,
    Plot,
    PlotAxis,
    PlotGrid,
    PlotSeries,
    Section,
    TableBlock,
    TableColumn,
)
from akaike.report.model import Report
from akaike.report.renderers.templating import render_template
from akaike.report.renderers.word import render_docx
from akaike.report.renderers.xlsx.workbook import render_xlsx
from akaike.resources import get_resource_directory
from akaike.worksheet import call_function

FAMILIES = "lognormal,gamma,weibull,pareto,loglogistic,burr,inverse_gaussian,inverse_gamma,exponential"


def build_chapters(*comparisons):
    return build_document(Report("", None, comparisons), DetailLevel.FULL).chapters


def find_blocks(chapter, kind):
    return [block for section in chapter.sections for block in section.blocks if block.kind == kind]


def read_columns(table):
    headings, *rows = table.to_cells()
    return dict(zip(headings, map(np.array, zip(*rows, strict=True)), strict=True))


def list_reported_codes(chapter):
    return [caveat.code for block in find_blocks(chapter, "caveats") for caveat in block.caveats]


def fit_gaussian(row_count, models=("x", "1")):
    rng = np.random.default_rng(row_count)
    x = rng.normal(size=row_count)
    y = 1 + 2 * x + rng.normal(size=row_count)
    return (
        x,
        y,
        akaike.fit_glm(
            {"x": x, "y": y}, response="y", family="gaussian", models=dict(zip(models, models, strict=True))
        ),
    )


@pytest.mark.parametrize("row_count", [13, 30])
def test_small_sample_plots_every_residual(row_count):
    x, y, comparison = fit_gaussian(row_count)
    (grid,) = find_blocks(build_chapters(comparison)[0], "plots")
    residuals = sm.OLS(y, sm.add_constant(x)).fit().resid
    for plot in grid.plots:
        assert_allclose(sorted(plot.series[1].y), np.sort(residuals / residuals.std()), atol=0.0051)


@pytest.mark.parametrize("row_count", [13, 300])
def test_reference_line_has_length_for_constant_fit(row_count):
    (grid,) = find_blocks(build_chapters(fit_gaussian(row_count, ["1"])[2])[0], "plots")
    assert all(np.ptp(plot.series[0].x) > 0.01 for plot in grid.plots)


def test_gaussian_summary_matches_statsmodels():
    x, y, comparison = fit_gaussian(30)
    (table,) = (table for table in find_blocks(build_chapters(comparison)[0], "table") if "Least" in table.title)
    ols = sm.OLS(y, sm.add_constant(x)).fit()
    assert_allclose(table.rows[0][1:], [ols.ssr, ols.rsquared, ols.rsquared_adj, ols.scale**0.5, (ols.ssr / 30) ** 0.5])
    assert table.rows[1][2] == 0


def test_qaicc_table_is_reproducible_from_columns_and_note():
    table = [["Model", "logLik", "k"], ["a", -9000.25, 6], ["b", -9030.5, 3]]
    models = {name: (loglik, k) for name, loglik, k in table[1:]}
    (chapter,) = build_chapters(akaike.compare(models, criterion="QAICc", n=40, c_hat=13.16684263))
    assert chapter.journal_table.title.endswith("(n = 40, ĉ = 13.17)")
    c_hat = float(re.search(r"ĉ = (\d+\.\d+)", chapter.journal_table.note)[1])
    cells = call_function("AIC_TABLE", [table, "QAICc", 40, 13.16684263])
    for columns in (
        read_columns(chapter.journal_table),
        {name: np.array(values) for name, *values in zip(*cells, strict=True)},
    ):
        k = columns["K"]
        assert sorted(k) == [4, 7]
        assert_allclose(
            columns["QAICc"], -2 * columns["Log-likelihood"] / c_hat + 2 * k + 2 * k * (k + 1) / (39 - k), atol=0.005
        )
    assert "large-c-hat" in list_reported_codes(chapter)
    assert "large-c-hat" not in list_reported_codes(build_chapters(akaike.compare(models, c_hat=3.9))[0])


def test_tic_table_is_reproducible_from_columns():
    losses = np.random.default_rng(0).gamma(0.5, 100, 200)
    (chapter,) = build_chapters(akaike.fit_severity(losses, families="gamma,exponential", criterion="TIC"))
    columns = read_columns(chapter.journal_table)
    assert_allclose(columns["TIC"], -2 * columns["Log-likelihood"] + 2 * columns["tr(J⁻¹K)"])


def test_headline_quotes_table_when_fits_collapse():
    # Underdispersed counts: the negative binomial and zero-inflated fits collapse to the Poisson.
    comparison = akaike.fit_frequency(
        np.random.default_rng(1).binomial(6, 0.4, 300), families="poisson,negative_binomial,zip,geometric"
    )
    (chapter,) = build_chapters(comparison)
    # Each collapsed fit has one parameter more, and so 1/e of the leader's weight.
    assert f"of the 4 models and {1 / (1 + 2 / np.e):.1%} of the weight" in chapter.summary[0]
    assert "together they have over 99.9%" in chapter.summary[0]
    assert "Zero-inflated Poisson" in read_columns(chapter.journal_table)["Model"]
    assert "premium" not in str(comparison)


def test_degenerate_fits_are_called_one_model():
    losses = 1000 * (1 + np.random.default_rng(2).pareto(1.5, 2000))
    comparison = akaike.fit_severity(
        losses, deductible=1000, families="lognormal,pareto,loglogistic", layer=(5000, 5000)
    )
    (chapter,) = build_chapters(comparison)
    assert "one-model" in list_reported_codes(chapter)
    assert "effectively one model" in chapter.summary[0]
    assert "models give" not in chapter.summary[0]


def test_negligible_boundary_fit_raises_no_reported_caveat():
    # The Pareto collapses to the exponential for light-tailed losses, and is far behind the gamma.
    comparison = akaike.fit_severity(np.random.default_rng(0).gamma(4, 100, 300), families="gamma,lognormal,pareto")
    assert "boundary" in [caveat.code for caveat in comparison.caveats]
    assert not {"boundary", "one-model"} & set(list_reported_codes(build_chapters(comparison)[0]))


def test_trivial_trace_difference_raises_no_caveat():
    # With gamma shape a, the exponential's trace is 1/a: 10% below k, and many standard errors.
    losses = np.random.default_rng(0).gamma(1.11, 100, 100_000)
    comparison = akaike.fit_severity(losses, families="exponential")
    assert comparison.leader.trace.z_score < -5
    assert "misspecified" not in [caveat.code for caveat in comparison.caveats]


def test_data_without_factors_are_not_told_to_merge_levels():
    (caveat,) = (caveat for caveat in fit_gaussian(13)[2].caveats if caveat.code == "sparse-data")
    assert "levels" not in caveat.text


def test_model_keeps_colour_across_charts_and_comparisons():
    rng = np.random.default_rng(4)
    chapters = build_chapters(
        *(akaike.fit_severity(losses, families=FAMILIES) for losses in (rng.lognormal(8, 1, 60), rng.gamma(2, 900, 60)))
    )
    pairs = {(name, colour) for chapter in chapters for name, _, colour in find_blocks(chapter, "weights")[0].bars}
    plots = [plot for chapter in chapters for grid in find_blocks(chapter, "plots") for plot in grid.plots]
    plotted = {(series.label, series.colour) for plot in plots for series in plot.series if series.colour}
    assert len(plotted) >= 5
    pairs = {(name, colour) for name, colour in pairs | plotted if colour != MINOR_COLOUR}
    assert len(pairs) == len(dict(pairs)) == len(set(dict(pairs).values()))


def test_long_regression_names_become_differences_from_base():
    rng = np.random.default_rng(0)
    shared = [f"measurement_number_{index}" for index in range(5)]
    data = {name: rng.normal(size=200) for name in (*shared, "soil", "rain", "y")}
    base = " + ".join(shared)
    formulas = [base, f"{base} + soil", f"{base} + rain", " + ".join(shared[1:])]
    comparison = akaike.fit_glm(data, response="y", family="gaussian", models={text: text for text in formulas})
    (chapter,) = build_chapters(comparison)
    assert set(read_columns(chapter.journal_table)["Model"]) == {
        "Base",
        "Base + soil",
        "Base + rain",
        f"Base − {shared[0]}",
    }
    assert chapter.summary[-1] == f"Base stands for {' + '.join(sorted(shared, key=chapter.summary[-1].index))}."
    assert list(read_columns(chapter.export_table)["Model"]) == [model.name for model in comparison.models]
    assert "…" not in str(comparison)


def test_terminal_prints_leaders_unless_all(akaike_command):
    Path("fits.csv").write_text("Model,AIC\n" + "".join(f"m{index}x,{100 + 5 * index}\n" for index in range(30)))
    output = akaike_command("compare", "fits.csv").stdout
    assert ("m4x" in output, "m5x" in output, "25 more models" in output, "--all" in output) == (
        True,
        False,
        True,
        True,
    )
    assert "m29x" in akaike_command("compare", "fits.csv", "--all").stdout
    assert len(json.loads(akaike_command("compare", "fits.csv", "--json").stdout)["comparisons"][0]["models"]) == 30


def test_page_opens_with_answer_and_links_to_every_section(tmp_path):
    page = fit_gaussian(13)[2].save(tmp_path / "page.html").read_text(encoding="utf-8")
    markers = ('class="finding"', 'class="figures"', "<svg", "Take care with", 'class="contents"', 'class="ranking')
    positions = [page.index(marker, page.index("<body>")) for marker in markers]
    assert positions == sorted(positions)
    assert re.findall(r'href="#([^"]+)"', page) == re.findall(r'<section id="([^"]+)"', page)


def compute_luminance(colour):
    """The relative luminance of WCAG 2."""
    channels = np.array(list(bytes.fromhex(colour))) / 255
    return np.where(channels <= 0.04045, channels / 12.92, ((channels + 0.055) / 1.055) ** 2.4) @ [
        0.2126,
        0.7152,
        0.0722,
    ]


def test_colours_meet_wcag_aa_contrast():
    variables = dict(re.findall(r"--(\w+): #(\w{6})", (get_resource_directory("templates") / "style.css").read_text()))
    pairs = [
        (variables[name], background)
        for name in ("accent", "ink", "muted", "warning")
        for background in ("FFFFFF", variables["tint"])
    ]
    pairs += [(colour, "FFFFFF") for colour in (*PALETTE, MINOR_COLOUR)]
    assert [
        pair for pair in pairs if (compute_luminance(pair[1]) + 0.05) / (compute_luminance(pair[0]) + 0.05) < 4.5
    ] == []


def test_cell_note_starts_in_last_column():
    losses = [[loss, "x"] for loss in (120, 250, 310, 480, 560, 790, 940, 1300, 2400, 8200)]
    rows = call_function("FIT_SEVERITY", [[["Loss", "Remark"], *losses], None, None, "gamma,lognormal"])
    assert rows[-1][-1].startswith("Note: ")
    assert set(rows[-1][:-1]) == {""}


def test_band_and_secondary_axis_render_in_every_format():
    series = [
        PlotSeries("exposure", (), [300, 900], "bars", is_secondary=True),
        PlotSeries("interval", (), [0.8, 1.0], "band", y_upper=[1.2, 1.6]),
        PlotSeries("relativity", (), [1.0, 1.3]),
    ]
    plot = Plot(
        "Area",
        PlotAxis("Level", categories=["a", "b"]),
        PlotAxis("Relativity"),
        series,
        y2=PlotAxis("Years", includes_zero=True),
    )
    chapter = Chapter(
        "Tariff", ["Summary."], [Section("", [PlotGrid([plot])], "main")], TableBlock("", [TableColumn("x")], [])
    )
    document = Document("Tariff", "akaike", [], [chapter], [])
    page = render_template("report.html", None, report=Report("", None, ()), document=document)
    assert all(part in page for part in ("<polygon", ">Years<", ">1,000<"))
    with ZipFile(io.BytesIO(render_xlsx(document))) as archive:
        chart = archive.read("xl/charts/chart1.xml").decode()
    assert (chart.count("<c:valAx>"), chart.count("<c:ser>"), "<c:barChart>" in chart) == (2, 4, True)
    with ZipFile(io.BytesIO(render_docx(document))) as archive:
        assert "word/media/image1.png" in archive.namelist()
