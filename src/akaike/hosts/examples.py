"""Evaluates a function's declared example, as a spreadsheet would."""

from functools import cache

from openpyxl.formula.tokenizer import Token, Tokenizer

from akaike.worksheet import FunctionSpec, call_function
from akaike.worksheet.values import Rows

Constant = float | str | bool | None


def parse_example_arguments(spec: FunctionSpec) -> list[Constant | list[list[Constant]]]:
    """An example's arguments are constants, or arrays of them. An omitted one is None."""
    arguments: list[Constant | list[list[Constant]]] = [None]
    rows: list[list[Constant]] = []
    sign = 1
    for token in Tokenizer(spec.example).items[1:-1]:
        if token.type == Token.ARRAY:
            if token.subtype == Token.OPEN:
                arguments[-1] = rows = [[]]
            else:
                rows = []
        elif token.type == Token.SEP:
            if token.subtype == Token.ROW:
                rows.append([])
            elif not rows:
                arguments.append(None)
        elif (token.type, token.value) == (Token.OP_PRE, "-"):
            sign = -1
        elif token.type != Token.WSPACE:
            value, sign = _parse_constant(token, sign), 1
            if rows:
                rows[-1].append(value)
            else:
                arguments[-1] = value
    return arguments


def _parse_constant(token: Token, sign: int) -> Constant:
    if token.subtype == Token.TEXT:
        return str(token.value)[1:-1].replace('""', '"')
    return token.value == "TRUE" if token.subtype == Token.LOGICAL else sign * float(token.value)


@cache  # a fit can take seconds
def evaluate_example(spec: FunctionSpec) -> Rows:
    result = call_function(spec.name, parse_example_arguments(spec))
    return result if isinstance(result, list) else [[result]]
