"""Text handling that the renderers share."""

import re

lazy import wcwidth

# XML forbids most of these, UTF-8 cannot encode a surrogate, and a terminal interprets control codes.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def replace_unprintable(text: str) -> str:
    """Replaces control characters other than tab and newline, and lone surrogates, with U+FFFD."""
    return _UNPRINTABLE.sub("\ufffd", text)


def measure_width(text: str) -> int:
    """The display width in character cells."""
    return len(text) if text.isascii() else wcwidth.width(text, control_codes="ignore")
