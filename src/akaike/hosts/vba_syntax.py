"""Escapes strings and identifiers for VBA source."""

import re
import struct

# MS-VBAL 3.3.5.2. One of these as a parameter would stop the whole add-in from compiling.
_RESERVED = re.compile(
    r"abs|addressof|and|any|array|as|attribute|boolean|byref|byte|byval|call|case|cdecl|circle|close|const|currency|"
    r"cverr|date|debug|decimal|declare|dim|do|doevents|double|each|else|elseif|empty|end|endif|enum|eqv|erase|event|"
    r"exit|false|fix|for|friend|function|get|global|gosub|goto|if|imp|implements|in|inputb?|int|integer|is|lbound|"
    r"lenb?|let|like|lineinput|local|lock|long|longlong|longptr|loop|lset|me|mod|new|next|not|nothing|null|on|open|"
    r"option|optional|or|paramarray|preserve|print|private|pset|public|put|raiseevent|redim|rem|resume|return|rset|"
    r"scale|seek|select|set|sgn|shared|single|spc|static|stop|string|sub|tab|then|to|true|type|typeof|ubound|unlock|"
    r"until|variant|wend|while|with|withevents|write|xor|vb_\w+|defobj|"
    r"(c|def)(bool|byte|cur|date|dbl|dec|int|lng|lnglng|lngptr|sng|str|var)",
    re.IGNORECASE,
)


def escape_vba_parameter(name: str, function: str) -> str:
    """Inside a function, its own name stands for its result."""
    return f"{name}_" if _RESERVED.fullmatch(name) or name.upper() == function.upper() else name


def format_vba_string(text: str) -> str:
    """An expression in ASCII, since VBA source is stored in a code page."""
    quoted = '"{}"'.format(text.replace('"', '""'))
    return re.sub(r"[^ -~]+", _format_chrw_calls, quoted)


def _format_chrw_calls(match: re.Match[str]) -> str:
    units = struct.iter_unpack("<H", match[0].encode("utf-16-le"))
    return '" & {} & "'.format(" & ".join(f"ChrW({unit})" for (unit,) in units))
