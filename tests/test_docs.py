import doctest
import re
import shlex
from pathlib import Path

import pytest

from akaike.parsing.score_headings import ASSIGNABLE_SPECS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def find_pages_containing(text):
    return [page for page in PAGES if text in page.read_text(encoding="utf-8")]


@pytest.mark.parametrize("page", find_pages_containing(">>> "), ids=lambda page: page.name)
def test_python_examples_pass_doctest(page):
    results = doctest.testfile(str(page), module_relative=False, encoding="utf-8")
    assert results.attempted > 0 == results.failed


@pytest.mark.parametrize("page", find_pages_containing("\nakaike samples demo"), ids=lambda page: page.name)
def test_sample_commands_succeed(page, akaike_command):
    blocks = re.findall(r"```sh\n(.*?)```", page.read_text(encoding="utf-8").replace("\\\n", ""), re.DOTALL)
    commands = [shlex.split(line, comments=True) for block in blocks for line in block.splitlines()]
    for program, *arguments in filter(None, commands):
        if program == "akaike" and (
            arguments[0] == "optimism" or any(argument.startswith("demo") for argument in arguments)
        ):
            result = akaike_command(*arguments)
            assert result.exit_code == 0, (arguments, result.stderr)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_link_targets_exist(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/install-*.md"))], ids=lambda page: page.name
)
def test_commands_paste_into_every_shell(page):
    # PowerShell 5.1 rejects &&, cmd passes on comments and single quotes, and neither continues a line at a backslash.
    blocks = re.findall(r"```sh\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
    assert re.findall(r"(?m)^.*(?:[&#;'$]|\\$).*", "".join(blocks)) == []


def test_manual_lists_every_column_role():
    page = (ROOT / "docs/command-line.md").read_text(encoding="utf-8")
    assert [role for role in ASSIGNABLE_SPECS if f"`{role}`" not in page] == []
