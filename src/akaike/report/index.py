"""The page that lists the reports in an output directory."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from akaike.report.builders.composition import build_summary
from akaike.report.model import Report
from akaike.report.renderers.templating import render_template
from akaike.version import VERSION

_CHECKSUM_PREFIX = b"<!-- akaike index "


@dataclass(frozen=True)
class IndexFinding:
    title: str
    source: str
    text: str


@dataclass(frozen=True)
class IndexEntry:
    """The outcome of one job on one input."""

    name: str
    sha256: str | None
    findings: tuple[IndexFinding, ...] = ()
    files: tuple[str, ...] = ()
    errors: tuple[str, ...] = ()
    outdated_files: tuple[str, ...] = ()
    skipped: str | None = None
    write_errors: tuple[str, ...] = ()
    """Like `notices`, these contain local paths, so they are for the terminal and not for the page."""
    notices: tuple[str, ...] = ()


def summarize_report(report: Report) -> IndexEntry:
    findings = [IndexFinding(section.title, "", section.headline or "") for section in report.sections]
    findings += [
        IndexFinding(comparison.title, comparison.source or "", " ".join(build_summary(comparison, definition)))
        for comparison, definition in report.labelled_comparisons
    ]
    return IndexEntry(report.file, report.sha256, tuple(findings), errors=tuple(map(str, report.errors)))


def render_index(
    file_name: str, entries: Sequence[IndexEntry], other_files: Sequence[str], templates: Path | None
) -> bytes:
    page = render_template(
        "index.html",
        templates,
        entries=entries,
        other_files=[name.encode(errors="replace").decode() for name in other_files],
        version=VERSION,
    )
    return _append_checksum(page.encode(errors="replace"), file_name)


def is_unmodified_index(path: Path) -> bool:
    """The checksum covers the file name, so a copy that the user has saved under another name is theirs."""
    with suppress(OSError):
        if path.match("index*.html") and path.is_file() and not path.is_symlink():
            content = path.read_bytes()
            return content == _append_checksum(content.rpartition(_CHECKSUM_PREFIX)[0], path.name)
    return False


def _append_checksum(page: bytes, file_name: str) -> bytes:
    return b"%s%s%s -->\n" % (page, _CHECKSUM_PREFIX, hashlib.sha256(page + file_name.encode()).hexdigest().encode())
