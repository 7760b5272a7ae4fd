"""Which files in an output directory a run replaces, renames and lists."""

import errno
import json
import os
import shutil
import sqlite3
import stat
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from helpers import write_workbook

from akaike.batch.destination import OutputDestination, ReportSource
from akaike.batch.reader import read_file
from akaike.errors import format_keyword_hint
from akaike.hosts.excel import commands
from akaike.parsing.options import ReadOptions

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX modes and links")
parametrize_commands = pytest.mark.parametrize("command", ["report", "compare"])
REFUSED_TABLE = "Model,AIC\na,8O\n"


def write_table(path, leader="first"):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(f"Model,AIC\n{leader},80\nrival,82\n")


def list_names(directory="r"):
    return sorted(path.name for path in Path(directory).glob("[!.]*"))


def read_leaders(directory="r"):
    return {
        path.name.removesuffix(".report.json"): json.loads(path.read_text())["comparisons"][0]["models"][0]["name"]
        for path in Path(directory).glob("*.report.json")
    }


def read_index(directory="r"):
    return Path(directory, "index.html").read_text(encoding="utf-8")


@pytest.fixture
def run_with_json_output(akaike_command):
    return lambda *arguments, directory="r", stdin=None: akaike_command(
        *arguments, "-o", directory, "--format", "json", stdin=stdin
    )


@parametrize_commands
def test_rerun_replaces_unmodified_report(run_with_json_output, command):
    for leader in ("first", "second"):
        write_table("q3.csv", leader)
        assert run_with_json_output(command, "q3.csv").exit_code == 0
        assert read_leaders() == {"q3": leader}
    assert "first" not in read_index().partition("<main>")[2]


@parametrize_commands
def test_user_file_is_kept_and_new_name_is_reused(akaike_command, command):
    write_table("r/q3.report.xlsx", "mine")
    for leader in ("first", "second"):
        write_table("q3.csv", leader)
        result = akaike_command(command, "q3.csv", "-o", "r")
        assert result.exit_code == 0
        assert "q3-2.report.xlsx, because q3.report.xlsx" in result.stderr
        assert list_names() == ["index.html", "q3-2.report.html", "q3-2.report.xlsx", "q3.report.xlsx"]
        assert leader in Path("r/q3-2.report.html").read_text(encoding="utf-8")
    assert "mine" in Path("r/q3.report.xlsx").read_text()
    assert "./q3.report.xlsx" in read_index().partition("Other reports")[2]


@parametrize_commands
def test_modified_report_is_kept_until_overwrite(akaike_command, command):
    write_table("q3.csv")
    arguments = (command, "q3.csv", "-o", "r", "--format", "html,md")
    akaike_command(*arguments)
    Path("r/q3.report.md").write_text("annotated")
    for _ in range(2):
        akaike_command(*arguments)
        assert list_names() == ["index.html", "q3-2.report.md", "q3.report.html", "q3.report.md"]
        assert Path("r/q3.report.md").read_text() == "annotated"
    akaike_command(*arguments, "--overwrite")
    assert list_names() == ["index.html", "q3.report.html", "q3.report.md"]
    assert "first" in Path("r/q3.report.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("options", [[], ["--overwrite"]])
def test_input_is_never_replaced(akaike_command, options):
    write_table("fits.csv")
    akaike_command("report", "fits.csv", "-o", ".")
    content = Path("fits.report.xlsx").read_bytes()
    write_table("fits.csv", "second")
    akaike_command("report", "fits.csv", "fits.report.xlsx", "-o", ".", *options)
    assert Path("fits.report.xlsx").read_bytes() == content
    assert Path("fits-2.report.xlsx").is_file()


@pytest.mark.parametrize("edit", [lambda page: page.replace("first", "noted"), lambda _: "<!-- akaike index -->\n"])
def test_modified_or_unverifiable_index_is_kept_until_overwrite(run_with_json_output, edit):
    write_table("q3.csv")
    run_with_json_output("report", "q3.csv")
    shutil.copy("r/index.html", "r/index-2024.html")
    page = edit(read_index())
    Path("r/index.html").write_text(page, encoding="utf-8")
    for _ in range(2):
        assert "index-2.html (index.html was modified" in run_with_json_output("report", "q3.csv").stdout
    assert read_index() == page
    assert list_names() == ["index-2.html", "index-2024.html", "index.html", "q3.report.json"]
    run_with_json_output("report", "q3.csv", "--overwrite")
    assert list_names() == ["index-2024.html", "index.html", "q3.report.json"]
    assert "first" in read_index()


def test_different_sheets_and_jobs_keep_separate_reports(run_with_json_output):
    losses, counts = [120.5, 88.1, 430.2, 61.7, 950.3, 210.9, 47.4, 305.6], [0, 1, 0, 2, 1, 0, 0, 3]
    write_workbook(Path("book.xlsx"), A=[["Loss"], *zip(losses)], B=[["Claims"], *zip(counts)])
    for _ in range(2):
        run_with_json_output("fit", "severity", "book.xlsx", "--sheet", "A", "--families", "exponential")
        run_with_json_output("fit", "frequency", "book.xlsx", "--sheet", "B", "--families", "poisson")
        assert read_leaders() == {"book": "exponential", "book-frequency-B": "poisson"}
    assert all(f'href="./{stem}.report.json"' in read_index() for stem in read_leaders())


def test_prediction_input_is_never_replaced(akaike_command):
    Path("d.csv").write_text("x,y\n1,2.1\n2,3.9\n3,6.2\n4,7.7\n5,10.4\n6,11.8\n")
    Path("d.report.csv").write_text("x\n2.5\n")
    model = ["--response", "y", "--family", "gaussian", "--terms", "x", "--predict", "d.report.csv"]
    assert akaike_command("fit", "glm", "d.csv", *model, "-o", ".", "--format", "csv", "--overwrite").exit_code == 0
    assert Path("d.report.csv").read_text() == "x\n2.5\n"


def test_different_responses_keep_separate_reports(run_with_json_output):
    Path("d.csv").write_text("x,y,z\n1,2.1,9\n2,3.9,4\n3,6.2,7\n4,7.7,1\n5,10.4,3\n6,11.8,2\n")
    for response in "yzy":
        run_with_json_output("fit", "glm", "d.csv", "--response", response, "--family", "gaussian", "--terms", "x")
    assert sorted(read_leaders()) == ["d", "d-glm-z"]


@parametrize_commands
@pytest.mark.parametrize("leaders", [("old", "new"), ("same", "same")])
def test_same_name_in_different_directories_keeps_both(run_with_json_output, command, leaders):
    for year, leader in [*zip(("2024", "2025"), leaders, strict=True)] * 2:
        write_table(f"{year}/m.csv", leader)
        run_with_json_output(command, f"{year}/m.csv")
    assert read_leaders() == dict(zip(("m", "2025-m"), leaders, strict=True))
    run_with_json_output("report", "2024", "2025", directory="batch")
    run_with_json_output("report", "2025", directory="batch")
    assert sorted(read_leaders("batch")) == ["2024-m", "2025-m"]


def test_sources_without_a_file_are_identified_by_their_results(run_with_json_output):
    for leader in ("a", "b", "a"):
        run_with_json_output("compare", "-", stdin=f"Model,AIC\n{leader},1\n")
    assert read_leaders() == {"stdin": "a", "stdin-2": "b"}
    simulation = ["--family", "exponential", "--truth", "gamma", "--params", "shape=2,scale=1", "--repeats", 100]
    for sample_size in (20, 30, 20):
        run_with_json_output("optimism", *simulation, "--n", sample_size, directory="o")
    assert list_names("o") == ["index.html", "optimism-2.report.json", "optimism.report.json"]


@parametrize_commands
def test_refused_input_outdates_its_report_until_it_is_fixed(run_with_json_output, command):
    write_table("q3.csv")
    run_with_json_output(command, "q3.csv")
    content = Path("r/q3.report.json").read_bytes()
    Path("q3.csv").write_text(REFUSED_TABLE)
    assert "renamed to q3.report-outdated.json" in run_with_json_output(command, "q3.csv").stderr
    assert run_with_json_output(command, "q3.csv").exit_code == 1
    assert list_names() == ["index.html", "q3.report-outdated.json"]
    assert Path("r/q3.report-outdated.json").read_bytes() == content
    assert ("0 current reports" in read_index(), read_index().count("8O")) == (True, 1)
    write_table("q3.csv", "second")
    run_with_json_output(command, "q3.csv")
    assert list_names() == ["index.html", "q3.report.json"]
    assert "8O" not in read_index()


def test_refused_input_leaves_modified_report_in_place(run_with_json_output):
    write_table("q3.csv")
    run_with_json_output("report", "q3.csv")
    Path("r/q3.report.json").write_text("annotated")
    Path("q3.csv").write_text(REFUSED_TABLE)
    assert "q3.report.json is out of date" in run_with_json_output("report", "q3.csv").stderr
    assert Path("r/q3.report.json").read_text() == "annotated"
    assert "./q3.report.json" in read_index().partition("may be out of date")[2]


@parametrize_commands
def test_refused_input_warns_of_unrecorded_report(run_with_json_output, command):
    write_table("r/q3.report.json")
    Path("q3.csv").write_text(REFUSED_TABLE)
    assert "q3.report.json was not updated" in run_with_json_output(command, "q3.csv").stderr
    assert "./q3.report.json" in read_index().partition("may be out of date")[2]


def test_unrequested_format_is_outdated_only_when_the_input_changes(akaike_command, run_with_json_output):
    write_table("q3.csv")
    akaike_command("report", "q3.csv", "-o", "r", "--format", "md")
    run_with_json_output("report", "q3.csv")
    assert list_names() == ["index.html", "q3.report.json", "q3.report.md"]
    assert "Out of date" not in read_index()
    write_table("q3.csv", "second")
    run_with_json_output("report", "q3.csv")
    assert list_names() == ["index.html", "q3.report-outdated.md", "q3.report.json"]


def test_moved_output_directory_is_recognized(run_with_json_output):
    write_table("q3.csv")
    run_with_json_output("report", "q3.csv")
    shutil.move("r", "archive/r")
    write_table("q3.csv", "second")
    run_with_json_output("report", "q3.csv", directory="archive/r")
    assert read_leaders("archive/r") == {"q3": "second"}


def test_output_directory_copied_with_its_input_is_recognized(run_with_json_output):
    write_table("a/q3.csv")
    run_with_json_output("report", "a/q3.csv", directory="a/r")
    shutil.copytree("a", "b")
    for leader in ("first", "second"):
        write_table("b/q3.csv", leader)
        run_with_json_output("report", "b/q3.csv", directory="b/r")
        assert read_leaders("b/r") == {"q3": leader}


def test_output_directory_moved_beside_another_input_keeps_its_report(run_with_json_output):
    write_table("2024/m.csv", "old")
    write_table("2025/m.csv", "new")
    run_with_json_output("report", "2024/m.csv", directory="2024/r")
    shutil.move("2024/r", "2025/r")
    run_with_json_output("report", "2025/m.csv", directory="2025/r")
    assert read_leaders("2025/r") == {"m": "old", "2025-m": "new"}


def execute_sql(path, statement):
    with closing(sqlite3.connect(path, autocommit=True)) as connection:
        connection.execute(statement)


@pytest.mark.parametrize(
    "damage",
    [
        Path.unlink,
        lambda path: path.write_bytes(b"not a database" * 100),
        lambda path: path.write_bytes(path.read_bytes()[:5000]),
        lambda path: path.write_bytes(path.read_bytes()[:4096] + b"\xff" * 8192),
        lambda path: execute_sql(path, "UPDATE reports SET record = '[1'"),
        lambda path: execute_sql(path, "ALTER TABLE reports DROP COLUMN record"),
    ],
    ids=["deleted", "replaced", "truncated", "bad pages", "bad record", "bad schema"],
)
def test_lost_manifest_loses_no_report(run_with_json_output, damage):
    write_table("q3.csv")
    run_with_json_output("report", "q3.csv")
    damage(Path("r/.akaike.db"))
    for leader in ("second", "third"):
        write_table("q3.csv", leader)
        assert run_with_json_output("report", "q3.csv").exit_code == 0
        assert read_leaders() == {"q3": "first", "q3-2": leader}


def test_output_contains_no_local_path(akaike_command, tmp_path):
    write_table("confidential/q3.csv")
    akaike_command("report", tmp_path / "confidential/q3.csv", "-o", tmp_path / "r", "--format", "html,md,json")
    content = b"".join(path.read_bytes() for path in Path("r").iterdir())
    assert b"q3.csv" in content
    assert b"confidential" not in content
    assert tmp_path.name.encode() not in content


def test_concurrent_runs_keep_one_report_per_source(tmp_path):
    destination = OutputDestination(tmp_path, format_keyword_hint, ("json",))

    def save_report(number):
        report = read_file(f"Model,AIC\nm{number},1\n".encode(), ReadOptions(), "m.csv")
        entry = destination.save_report(destination.render_report(report, ReportSource("m", f"/{number}/m.csv", ())))
        destination.write_index([entry])

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(save_report, [0, 1, 2, 3] * 4))
    assert sorted(read_leaders(tmp_path).values()) == ["m0", "m1", "m2", "m3"]
    assert "4 current reports" in read_index(tmp_path)


@posix_only
def test_private_mode_survives_replacement_and_renaming(run_with_json_output):
    write_table("q3.csv")
    run_with_json_output("report", "q3.csv")
    for path in Path("r").glob("[!.]*"):
        path.chmod(0o600)
    for table in ("Model,AIC\nb,1\n", REFUSED_TABLE, "Model,AIC\nc,1\n"):
        Path("q3.csv").write_text(table)
        run_with_json_output("report", "q3.csv")
        assert {stat.S_IMODE(path.stat().st_mode) for path in Path("r").iterdir()} == {0o600}
    Path("r/q3.report.json").write_text("annotated")
    run_with_json_output("report", "q3.csv")
    assert stat.S_IMODE(Path("r/q3-2.report.json").stat().st_mode) == 0o600


@posix_only
def test_symbolic_link_is_a_user_file(run_with_json_output):
    write_table("q3.csv")
    run_with_json_output("report", "q3.csv")
    Path("r/q3.report.json").symlink_to(Path("r/q3.report.json").rename("archived.json").absolute())
    write_table("q3.csv", "second")
    run_with_json_output("report", "q3.csv")
    assert read_leaders() == {"q3": "first", "q3-2": "second"}


@pytest.mark.parametrize(
    ("failure", "message"),
    [
        (PermissionError(errno.EACCES, "Access is denied"), "open in Excel"),
        (OSError(errno.ENOSPC, "No space left on device"), "No space left"),
        (KeyboardInterrupt(), "Aborted"),
    ],
)
def test_failed_write_leaves_previous_report_intact_and_replaceable(
    run_with_json_output, monkeypatch, failure, message
):
    write_table("q3.csv")
    run_with_json_output("report", "q3.csv")
    write_table("q3.csv", "second")

    def replace_except_reports(source, target):
        if ".report." in target.name:
            raise failure
        os.replace(source, target)  # noqa: PTH105

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", replace_except_reports)
        result = run_with_json_output("report", "q3.csv")
    assert (result.exit_code, message in result.stderr) == (1, True)
    assert (read_leaders(), list(Path("r").glob("*.tmp"))) == ({"q3": "first"}, [])
    assert "./q3.report.json" in read_index().partition("Out of date")[2]
    run_with_json_output("report", "q3.csv")
    assert read_leaders() == {"q3": "second"}


def test_ribbon_keeps_reports_of_other_workbooks_and_selections(tmp_path):
    def report_selection(full_name, sheet, leader):
        cells = [["Model", "AIC"], [leader, 1.0]]
        return commands.report_on_cells(str(tmp_path), "m.xlsx", sheet, 1, 1, cells, full_name)

    first_page, message = report_selection("/2024/m.xlsx", "A", "first")
    assert message == ""
    pages = {
        first_page,
        report_selection("/2024/m.xlsx", "B", "other sheet")[0],
        report_selection("/2025/m.xlsx", "A", "other workbook")[0],
        report_selection("m.xlsx", "A", "unsaved")[0],
        report_selection("m.xlsx", "A", "also unsaved")[0],
    }
    assert len(pages) == 5
    assert report_selection("/2024/m.xlsx", "A", "second")[0] == first_page
    assert "5 current reports" in read_index(tmp_path / "Akaike")
    Path(first_page).write_text("annotated")
    new_page, message = report_selection("/2024/m.xlsx", "A", "third")
    assert (Path(first_page).read_text(), new_page in message) == ("annotated", True)
