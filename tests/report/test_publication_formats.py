"""The Word, LaTeX and CSV reports."""

import csv
import io
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree
from zipfile import ZipFile

import docx
import numpy as np
import pytest
from openpyxl import load_workbook
from pylatexenc.latexencode import get_builtin_uni2latex_dict

import akaike
from akaike.report.renderers.latex import escape_latex

FITS = "Model,logLik,k,n\nsmall,-500,2,60\nlarge,-497,4,60\nfailed,NA,1,60\n"
SPECIAL_NAMES = [
    "=1+1", "@SUM(A1)", "-a;=2+2", "<b>x</b> & y", r"\input{secret} $x$ 100% #1 a_b ^ ~ {", "[1] *a* |b| \"c\" -- d",
    "😀 正規 Жук", "naïve β", "bell\x07",
]  # fmt: skip


@pytest.fixture
def write_report(akaike_command):
    def run_report(table, suffix, *options):
        Path("fits.csv").write_text(table, encoding="utf-8")
        result = akaike_command("report", "fits.csv", "--format", suffix, *options)
        assert result.exit_code == 0, result.stderr
        return Path(f"reports/fits.report.{suffix}")

    return run_report


def save_scores(path, names):
    scores = {name: 100.0 + index for index, name in enumerate(names)}
    return akaike.compare(scores).save(path)


def compile_latex(path):
    """Compile a minimal document that inputs `path`, and return the log."""
    if not (engine := shutil.which("pdflatex")):
        pytest.skip("pdflatex is not installed")
    source = rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}\input{{{path.name}}}\end{{document}}"
    (path.parent / "main.tex").write_text(source)
    command = [engine, "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "main.tex"]
    result = subprocess.run(command, cwd=path.parent, capture_output=True, encoding="latin-1", timeout=120, check=False)
    assert result.returncode == 0, result.stdout[-1500:]
    return result.stdout


def read_table(table):
    return [[cell.text for cell in row.cells] for row in table.rows]


def test_docx_leads_with_journal_table_methods_and_references(write_report):
    document = docx.Document(write_report(FITS, "docx", "--criterion", "QAICc", "--c-hat", 2))
    # By hand: 1000/2 + 2·3 + 2·3·4/56 and 994/2 + 2·5 + 2·5·6/54.
    assert read_table(document.tables[0]) == [
        ["Model", "K", "Log-likelihood", "QAICc", "ΔQAICc", "Weight"],
        ["small", "3", "−500.00", "506.43", "0.00", "0.6987"],
        ["large", "5", "−497.00", "508.11", "1.68", "0.3013"],
    ]
    styles = [paragraph.style.name for paragraph in document.paragraphs]
    assert styles[:7] == ["Title", "Heading 1", "Caption", "Note", "Heading 2", "Normal", "Heading 2"]
    assert document.paragraphs[2].text.endswith(". Models ranked by QAICc (n = 60, ĉ = 2).")
    assert "fits" not in document.paragraphs[2].text
    assert "failed" in document.paragraphs[3].text
    references = [
        paragraph.text.split(",")[0] for paragraph in document.paragraphs if paragraph.style.name == "Bibliography"
    ]
    assert references == ["Akaike", "Burnham", "Hurvich", "Lebreton"]
    for table in document.tables:
        assert table._tbl.xpath("./w:tr[1]/w:trPr/w:tblHeader")
    assert len(document.inline_shapes) == 1


@pytest.mark.parametrize(
    ("table", "options", "expected", "unexpected"),
    [
        (FITS, ["--criterion", "BIC"], ["Schwarz", "n = 60", "computed from", "A further 1 model"], ["Akaike, H.", "overdispersion"]),
        ("Model,AIC\na,100\nb,102", [], ["Akaike, H.", "scores reported"], ["Schwarz", "Hurvich", "n =", "further", "likelihood"]),
    ],
)  # fmt: skip
def test_methods_describe_only_this_comparison(write_report, table, options, expected, unexpected):
    methods = write_report(table, "tex", *options).read_text(encoding="utf-8").partition(r"\paragraph")[2]
    assert [text for text in expected + unexpected if text in methods] == expected


def test_journal_table_keeps_source_precision_and_k(write_report):
    source = write_report(
        "Model,df,logLik,AICc,delta\na,3,-52.1,110.9,0.00\nb,4,-51.4,112.0,1.15\n", "tex", "--n", 40, "--use", "score"
    )
    assert "112.0 & 1.15" in source.read_text(encoding="utf-8")
    table = "Survival (c-hat = 1.5; n = 80)\nModel,K,QAICc,Quasi.LL\na,3,106.52,-50.10\nb,4,107.63,-49.55\n"
    assert "a & 3 & 106.52" in write_report(table, "tex", "--overwrite").read_text(encoding="utf-8")


def test_docx_of_fit_opens_in_writer(tmp_path, convert_in_calc):
    losses = np.random.default_rng(3).lognormal(8, 1, 80) + 100
    path = akaike.fit_severity(losses, deductible=100, families="lognormal,inverse_gaussian").save(
        tmp_path / "fit.docx"
    )
    assert len(docx.Document(path).inline_shapes) >= 3
    text = convert_in_calc([path], "txt")[0].read_text(encoding="utf-8")
    assert all(part in text for part in ("Inverse Gaussian", "left truncation", "Table 2. ", "Figure 2. "))
    assert "censoring." not in text


def test_docx_reduces_font_only_in_wide_tables(akaike_command):
    akaike_command("samples", "demo")
    akaike_command("price", "demo/treaty_pricing.xlsx", "--bootstrap", 0, "--format", "docx", "-o", "out")
    tables = docx.Document("out/treaty_pricing.report.docx").tables
    font_sizes = {len(table.columns): table.cell(0, 0).paragraphs[0].runs[0].font.size for table in tables}
    assert font_sizes[min(font_sizes)] is None
    assert 5 <= font_sizes[max(font_sizes)].pt < 9


def test_docx_keeps_special_names_as_text(tmp_path):
    path = save_scores(tmp_path / "names.docx", SPECIAL_NAMES)
    names = [row[0] for row in read_table(docx.Document(path).tables[0])[1:]]
    assert names == [name.replace("\x07", "\ufffd") for name in SPECIAL_NAMES]


def test_latex_compiles_with_special_names(tmp_path):
    path = save_scores(tmp_path / "names.tex", [*SPECIAL_NAMES, "a_very_long_name_" * 9, "x" * 200])
    assert "Overfull" not in compile_latex(path)
    source = path.read_text(encoding="utf-8")
    assert r"\input{secret}" not in source
    assert r"\akaikechar{😀}{1F600}" in source


def test_latex_splits_long_table_into_pages(tmp_path):
    path = save_scores(tmp_path / "long.tex", [f"m{index}" for index in range(100)])
    assert "too large" not in compile_latex(path)
    assert all(f"\nm{index} &" in path.read_text(encoding="utf-8") for index in range(100))


def test_every_escaped_character_compiles_without_packages(tmp_path):
    path = save_scores(tmp_path / "all.tex", ["a", "b"])
    characters = map(chr, (*range(32, 127), *get_builtin_uni2latex_dict()))
    with path.open("a", encoding="utf-8") as file:
        file.write("\n".join(f"x{escape_latex(character)}x" for character in characters))
    assert "Missing character" not in compile_latex(path) + (tmp_path / "main.log").read_text(encoding="latin-1")


def read_csv(path, delimiter=","):
    return list(csv.reader(io.StringIO(path.read_text(encoding="utf-8-sig")), delimiter=delimiter))


def test_csv_is_unrounded_and_lists_excluded_models(write_report):
    headings, *rows = read_csv(write_report(FITS, "csv"))
    large, _, failed = (dict(zip(headings, row, strict=True)) for row in rows)
    assert (large["Model"], float(large["Log-likelihood"]), float(large["n"])) == ("large", -497, 60)
    assert float(large["Weight"]) == pytest.approx(1 / (1 + np.exp(-1)), rel=1e-14)
    assert (failed["Model"], failed["Weight"], bool(failed["Excluded because"])) == ("failed", "", True)


def test_csv_joins_comparisons(write_report):
    rows = read_csv(write_report("Peril,Model,AIC\nFire,a,100\nFire,b,102\nFlood,a,50\nFlood,b,49\n", "csv"))
    assert [row[:3:2] for row in rows] == [
        ["Comparison", "Model"],
        ["Fire", "a"],
        ["Fire", "b"],
        ["Flood", "b"],
        ["Flood", "a"],
    ]


def test_csv_text_is_no_formula_in_calc(tmp_path, convert_in_calc):
    path = save_scores(tmp_path / "names.csv", SPECIAL_NAMES)
    for delimiter in ",;":
        assert not [cell for row in read_csv(path, delimiter) for cell in row if cell.startswith(("=", "+", "-", "@"))]
    sheet = load_workbook(convert_in_calc([path], "xlsx")[0]).active
    assert {cell.data_type for cell in sheet["B"]} == {"s"}


def test_csv_report_is_not_read_as_input(akaike_command, write_report):
    write_report(FITS, "csv")
    result = akaike_command("report", ".", "-o", "again", "--format", "json")
    assert result.exit_code == 0
    assert [path.name for path in Path("again").glob("*.report.json")] == ["fits.report.json"]


def test_xlsx_cell_limit_counts_utf16_units(tmp_path):
    with ZipFile(save_scores(tmp_path / "long.xlsx", ["😀" * 20_000, "b"])) as archive:
        strings = [
            item.text for item in ElementTree.fromstring(archive.read("xl/sharedStrings.xml")).iterfind(".//{*}t")
        ]
    assert "😀" * 16_383 in strings
    assert max(len(text.encode("utf-16-le")) // 2 for text in strings) <= 32_767


def test_save_refuses_existing_file_and_unknown_suffix(tmp_path):
    comparison, path = akaike.compare({"a": 100, "b": 102}), tmp_path / "table.md"
    path.write_text("mine")
    with pytest.raises(akaike.AkaikeError, match="overwrite=True"):
        comparison.save(path)
    assert path.read_text() == "mine"
    assert "0.7311" in comparison.save(path, overwrite=True).read_text(encoding="utf-8")
    with pytest.raises(akaike.AkaikeError, match=r"\.docx"):
        comparison.save(tmp_path / "table.pdf")
