"""Decodes the bytes of a text file."""

import codecs

from chardet import detect

from akaike.errors import AkaikeError, OptionHint

# Unicode, and the Windows code pages that spreadsheets write. cp1250 is omitted: a table has too few words to
# distinguish it from cp1252.
_CANDIDATE_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"),
    *("cp1252", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp932", "cp949", "gb18030", "big5hkscs"),
)


def decode_text(content: bytes, encoding: str | None) -> tuple[str, tuple[str, ...]]:
    """Return the text, and a report note if its code page was detected. `encoding=None` detects it."""
    name = encoding or detect(content, include_encodings=_CANDIDATE_ENCODINGS, max_bytes=len(content))["encoding"]
    name = codecs.lookup(name or "utf-8").name
    try:
        text = content.decode(name).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line_number = error.object[: error.start].decode(name, "ignore").count("\n") + 1
        raise AkaikeError(
            f"byte 0x{error.object[error.start]:02X} is not valid in the encoding {name}",
            "Save the file as CSV UTF-8, or specify its encoding",
            OptionHint("encoding"),
        ).add_location(f"row {line_number}") from None
    if encoding or name.startswith("utf") or text.isascii():
        return text, ()
    return text, (f"The encoding was detected as {name}. If a name is garbled, specify the encoding.",)
