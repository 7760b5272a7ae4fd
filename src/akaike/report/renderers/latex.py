"""Escapes text for LaTeX, using only commands that need no package or font encoding."""

import re
import unicodedata
from functools import cache

from pylatexenc.latexencode import unicode_to_latex

from akaike.report.renderers.text import replace_unprintable

# pylatexenc's output for these is verbose, or has another glyph in the default font encoding.
_OVERRIDES = {
    '"': r"\texttt{\char34}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    "<": "$<$",
    ">": "$>$",
    "Δ": r"$\Delta$",
    "’": "'",
    "−": "$-$",
    "⁻": "$^{-}$",
    "ĉ": r"$\hat{c}$",
    "\n": " ",
    "\t": " ",
}
_PORTABLE_COMMAND = re.compile(
    r"""\\[`'^"~=.][A-Za-z]|\\[`'^"~=.]\\[ij]|\\[cuvHr]\{[A-Za-z]\}|\\(?:ss|ae|AE|oe|OE|o|O|l|L|i)"""
    r"|\\text(?:endash|emdash|quote(?:dbl)?(?:left|right)|ellipsis|degree|euro|sterling|yen|times|pm|(?:one|two|three)superior)"
    r"|\\ensuremath\{\\(?:var(?:epsilon|theta|pi|rho|sigma|phi)|alpha|beta|[gG]amma|[dD]elta|epsilon|zeta|eta|[tT]heta|"
    r"iota|kappa|[lL]ambda|mu|nu|[xX]i|[pP]i|rho|[sS]igma|tau|[uU]psilon|[pP]hi|chi|[pP]si|[oO]mega|"
    r"leq|geq|pm|times|infty)\}"
)


def escape_latex(text: object) -> str:
    source = "".join(map(_escape_character, unicodedata.normalize("NFC", replace_unprintable(str(text)))))
    # An empty group breaks the ligatures -- and '', and keeps adjacent formulas from forming $$.
    return re.sub(r"(?<!\\)([-'$])(?=\1)", r"\1{}", source)


def escape_latex_breakable(text: str) -> str:
    """Also allows a line break inside a long run of characters with no space."""
    return r"\allowbreak{}".join(map(escape_latex, re.split(r"(?<=[^\s\w])(?=\w)|(?<=_)|(?<=\w{20})(?=\w)", text)))


@cache
def _escape_character(character: str) -> str:
    if character in _OVERRIDES:
        return _OVERRIDES[character]
    command: str = unicode_to_latex(character, replacement_latex_protection="none", unknown_char_warning=False)
    if character.isascii() or _PORTABLE_COMMAND.fullmatch(command):
        return command if command == character else f"{{{command}}}"
    # Defined in report.tex: the character itself if the engine and font have it, and otherwise its code point.
    return rf"\akaikechar{{{character}}}{{{ord(character):04X}}}"
