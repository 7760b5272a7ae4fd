"""Opens a workbook in any format, and loads each worksheet as a grid."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from zipfile import ZipFile

from akaike.errors import AkaikeError
from akaike.files.sheets import SheetHandle, build_password_error, is_parse_failure
from akaike.formatting import format_names, quote_text
from akaike.parsing.grid import Grid
lazy from akaike.files.ods import open_ods
lazy from akaike.files.xls import open_xls
lazy from akaike.files.xlsb import open_xlsb
lazy from akaike.files.xlsx import open_xlsx

MAX_UNCOMPRESSED_BYTES = 4_000_000_000

# How an encrypted xlsx names its contents, in the UTF-16 of the compound file that wraps it.
_ENCRYPTED_PACKAGE = "EncryptedPackage".encode("utf-16-le")


def open_workbook(content: bytes) -> list[SheetHandle]:
    with _translate_reader_errors():
        if not content.startswith(b"PK"):
            if _ENCRYPTED_PACKAGE in content:
                raise build_password_error()
            return open_xls(content)
        archive = ZipFile(io.BytesIO(content))
        if sum(member.file_size for member in archive.infolist()) > MAX_UNCOMPRESSED_BYTES:
            raise AkaikeError(
                f"the workbook unpacks to over {MAX_UNCOMPRESSED_BYTES // 10**9} GB, which is the limit",
                "Copy the table to a separate file",
            )
        if "content.xml" in archive.namelist():
            return open_ods(archive)
        if "xl/workbook.bin" in archive.namelist():
            return open_xlsb(content, archive)
        return open_xlsx(content, archive)


def load_grids(sheets: Sequence[SheetHandle], sheet_name: str | None) -> Iterator[Grid]:
    """Yield the sheet called `sheet_name`, even if it is hidden, or every visible sheet if `sheet_name` is None."""
    if sheet_name is None:
        selected = [sheet for sheet in sheets if not sheet.is_hidden]
    else:
        selected = [sheet for sheet in sheets if sheet.name.strip().casefold() == sheet_name.strip().casefold()]
        if not selected:
            choices = format_names(sheet.name for sheet in sheets)
            raise AkaikeError(f"there is no sheet called {quote_text(sheet_name)}", f"Choose from {choices}")
    for sheet in selected:
        with _translate_reader_errors(f"sheet {quote_text(sheet.name)}"):
            grid = sheet.load_grid()
        yield grid


@contextmanager
def _translate_reader_errors(location: str = "") -> Iterator[None]:
    try:
        yield
    except AkaikeError as error:
        raise error.add_location(location) from None
    except BaseException as error:
        if not is_parse_failure(error):
            raise
        raise AkaikeError(
            "the workbook is damaged, or is not a workbook",
            "Open it in Excel or LibreOffice, and save it again as xlsx",
        ).add_location(location) from error
