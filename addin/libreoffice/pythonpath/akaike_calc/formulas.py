"""Finds our functions and their arguments in a formula, as Calc's API spells it."""

from __future__ import annotations

import re
from typing import Collection, Iterator, NamedTuple, Tuple

ArgumentSlot = Tuple[str, int]
"""A function, and a position among its arguments."""

_BOUND_PREFIX = "ORG.AKAIKE.FUNCTIONS."
_TOKEN = re.compile(r""""[^"]*"|'[^']*'|(?P<function>[\w.]*)\(|[;){}]""")
_CELL_OR_NAME = re.compile(r"(?:\$?(?:(?:'[^']*')+|\w+)\.)?(?:\$|[^\W\d])[\w$.]*")
# COUNTA suits those that may return a whole range, but it counts the blank that VLOOKUP finds.
_LOOKUPS = {
    **dict.fromkeys(("INDEX", "OFFSET", "INDIRECT", "CHOOSE", "IF", "XLOOKUP"), 'IF(COUNTA({0});{0};"")'),
    **dict.fromkeys(("VLOOKUP", "HLOOKUP", "LOOKUP"), 'IF(ISBLANK({0});"";{0})'),
}
_BLANK_GUARD_PREFIXES = ("IF(COUNTA(", "IF(ISBLANK(")


class CellArgument(NamedTuple):
    """One cell's address, a name, or a call to a function that fetches a cell."""

    slot: ArgumentSlot
    text: str
    start: int
    lookup: str | None


def has_unbound_call(formula: str, names: Collection[str]) -> bool:
    """A name that Calc did not know when it read the file comes back in lower case, with no prefix."""
    called = (token["function"] for token in _TOKEN.finditer(formula) if token["function"])
    return any(name.islower() and name.upper() in names for name in called)


def iter_cell_arguments(formula: str, names: Collection[str]) -> Iterator[CellArgument]:
    """From left to right, and never one inside another."""
    enclosing = []
    function, index, start, last_start = "", 0, 0, -1
    for token in _TOKEN.finditer(formula):
        if token[0] in ";)" and function in names and start > last_start:
            text = formula[start : token.start()].strip()
            called = text.partition("(")[0]
            is_lookup = called in _LOOKUPS and text.endswith(")") and not text.startswith(_BLANK_GUARD_PREFIXES)
            if is_lookup or _CELL_OR_NAME.fullmatch(text):
                last_start = formula.index(text, start)
                yield CellArgument((function, index), text, last_start, called if is_lookup else None)
        if token[0] == ";":
            index, start = index + 1, token.end()
        elif token[0] in ")}" and enclosing:
            function, index, start = enclosing.pop()
        elif token[0][-1] in "({":
            enclosing.append((function, index, start))
            function, index, start = (token["function"] or "").upper().replace(_BOUND_PREFIX, ""), 0, token.end()


def preserve_blanks(formula: str, arguments: list[CellArgument]) -> str:
    """B2 becomes B2:B2, and a lookup is wrapped in a test for a blank."""
    for _, text, start, lookup in reversed(arguments):
        replacement = _LOOKUPS[lookup].format(text) if lookup else f"{text}:{text}"
        formula = formula[:start] + replacement + formula[start + len(text) :]
    return formula
