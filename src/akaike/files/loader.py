"""Loads a workbook or text file as grids."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from akaike.errors import AkaikeError
from akaike.parsing.grid import Grid
from akaike.parsing.options import ReadOptions
lazy from akaike.files.decoding import decode_text
lazy from akaike.files.workbooks import load_grids, open_workbook
lazy from akaike.parsing.text.reader import parse_text_grid

WORKBOOK_SUFFIXES = frozenset({".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"})
TEXT_SUFFIXES = frozenset({".csv", ".tsv", ".txt"})
MAX_FILE_BYTES = 500_000_000
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# Other programs often export text as ".xls", so that suffix does not identify a workbook.
_ZIP_SUFFIXES = WORKBOOK_SUFFIXES - {".xls"}
_HIDDEN_ROW_NOTES = frozendict(
    include="Hidden rows were included, as requested.", skip="Hidden rows were skipped, as requested."
)


@dataclass(frozen=True)
class LoadedFile:
    sha256: str
    grids: Iterable[Grid]
    """Can be iterated once. A sheet is loaded on demand, so iteration may raise `AkaikeError`."""
    notes: tuple[str, ...]
    """How the file was read, for each comparison made from it."""
    skipped_sheets: tuple[str, ...] = ()
    """The names of the sheets that `grids` omits because they are hidden."""


def load_input_file(source: Path | bytes, name: str, options: ReadOptions) -> LoadedFile:
    content = _read_bytes(source) if isinstance(source, Path) else source
    _check_file_size(len(content))
    if not content or content.isspace():
        raise AkaikeError("the file is empty", "Save or export the table again")
    sha256 = hashlib.sha256(content).hexdigest()
    if not content.startswith(_WORKBOOK_SIGNATURES) and Path(name).suffix.lower() not in _ZIP_SUFFIXES:
        text, notes = decode_text(content, options.encoding)
        return LoadedFile(sha256, [parse_text_grid(text, options)], notes)
    sheets = open_workbook(content)
    return LoadedFile(
        sha256,
        (grid.resolve_hidden_rows(options.hidden_rows) for grid in load_grids(sheets, options.sheet)),
        (_HIDDEN_ROW_NOTES[options.hidden_rows],) if options.hidden_rows else (),
        tuple(sheet.name for sheet in sheets if sheet.is_hidden and options.sheet is None),
    )


def _read_bytes(path: Path) -> bytes:
    try:
        _check_file_size(path.stat().st_size)
        return path.read_bytes()
    except FileNotFoundError:
        raise AkaikeError("there is no such file", "Check the file name and the directory") from None
    except OSError as error:
        if path.is_dir():  # Windows raises PermissionError for a directory.
            raise AkaikeError("the path is a directory", "Name one file, or use akaike report") from None
        cause = f"the file cannot be read ({error.strerror})"
        raise AkaikeError(cause, "Close it in other programs, and check its permissions") from None


def _check_file_size(byte_count: int) -> None:
    if byte_count > MAX_FILE_BYTES:
        raise AkaikeError(
            f"the file is over {MAX_FILE_BYTES // 10**6} MB, which is the limit", "Copy the table to a separate file"
        )
