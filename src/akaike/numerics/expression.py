"""Arithmetic expressions from user text: parsed against an allow-list, differentiated and evaluated on arrays.

The text is never executed. `^` is a right-associative power that binds tighter than a sign, and `log` is natural.
"""

import ast
import math
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from akaike.errors import AkaikeError
from akaike.formatting import format_list, quote_text

MAX_EXPRESSION_LENGTH = 1000
MAX_EXPRESSION_DEPTH = 50

_FUNCTIONS: dict[str, np.ufunc] = {
    "exp": np.exp, "ln": np.log, "log10": np.log10, "sqrt": np.sqrt,
    "sin": np.sin, "cos": np.cos, "atan": np.arctan, "abs": np.abs,
}  # fmt: skip
_FUNCTION_ALIASES = {"log": "ln", "arctan": "atan"}
_UFUNCS = _FUNCTIONS | {
    "+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "^": np.power,
    "negate": np.negative, "sign": np.sign,
}  # fmt: skip
_BINARY_OPERATORS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "^"}
_PRECEDENCE = {"+": 1, "-": 1, "*": 2, "/": 2, "negate": 3, "^": 4}
_SYMBOLS = str.maketrans(
    {"−": "-", "–": "-", "×": "*", "·": "*", "÷": "/", "²": "^2", "³": "^3", "π": "pi", "[": "(", "]": ")"}
)
_TOKEN = re.compile(
    r"(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)|(?P<name>[^\W\d][\w.]*|`[^`]+`)"
    r"|(?P<operator>\*\*|[-+*/^(),])|(?P<other>\S)"
)


class Expression(NamedTuple):
    """A node of an expression tree. A leaf has the operator "number" or "name", and a `value`."""

    operator: str
    operands: tuple[Expression, ...] = ()
    value: Any = None

    @property
    def names(self) -> tuple[str, ...]:
        """The variables, in order of first occurrence."""
        if self.operator == "name":
            return (self.value,)
        return tuple(dict.fromkeys(name for operand in self.operands for name in operand.names))

    def __str__(self) -> str:
        return _format_expression(self)

    def compute_values(self, variables: Mapping[str, Any]) -> Any:
        """Broadcast over the arrays in `variables`. The result is NaN or infinite outside a function's domain."""
        with np.errstate(all="ignore"):
            return ExpressionProgram([self]).compute_values(variables)[0]

    def substitute_names(self, replacements: Mapping[str, Expression]) -> Expression:
        if self.operator == "name":
            return replacements.get(self.value, self)
        return self._replace(operands=tuple(operand.substitute_names(replacements) for operand in self.operands))


def build_number(value: float) -> Expression:
    return Expression("number", value=float(value))


def build_name(name: str) -> Expression:
    return Expression("name", value=name)


ZERO, ONE, _TWO, _PI = map(build_number, (0, 1, 2, math.pi))


def parse_expression(text: str) -> Expression:
    """Every name other than a function or `pi` is a variable. A name in backquotes may contain any character."""
    if len(text) > MAX_EXPRESSION_LENGTH:
        cause = f"the expression has {len(text):,} characters, and the limit is {MAX_EXPRESSION_LENGTH:,}"
        raise AkaikeError(cause, "Use a shorter expression")

    def build_error(problem: str, remedy: str) -> AkaikeError:
        return AkaikeError(f"the expression {quote_text(text)} {problem}", remedy)

    # Placeholders let a name be a Python keyword, and leave the parser nothing but arithmetic to accept.
    tokens: list[re.Match[str]] = []
    source = []
    for token in _TOKEN.finditer(re.sub(r"`[^`]*`|[^`]+", _normalize_symbols, text)):
        if token["other"]:
            raise build_error(f"contains {quote_text(token[0])}", "Use only numbers, names, + - * / ^ and parentheses")
        source.append(token[0].replace("^", "**") if token["operator"] else f"_{len(tokens)}")
        tokens.append(token)
    syntax_error = build_error("is not valid", "Balance the parentheses, and write * between factors, as in 2*x")

    def convert_node(node: ast.expr, depth: int) -> Expression:
        if depth > MAX_EXPRESSION_DEPTH:
            raise build_error(f"is nested more than {MAX_EXPRESSION_DEPTH} deep", "Use a simpler expression")
        match node:
            case ast.Name(placeholder):
                token = tokens[int(placeholder[1:])]
                if token["number"]:
                    return build_number(float(token[0]))
                return _PI if token[0].casefold() == "pi" else build_name(token[0].strip("`"))
            case ast.UnaryOp(ast.UAdd(), operand):
                return convert_node(operand, depth + 1)
            case ast.UnaryOp(ast.USub(), operand):
                return Expression("negate", (convert_node(operand, depth + 1),))
            case ast.BinOp(left, operator, right) if type(operator) in _BINARY_OPERATORS:
                operands = (convert_node(left, depth + 1), convert_node(right, depth + 1))
                return Expression(_BINARY_OPERATORS[type(operator)], operands)
            case ast.Call(ast.Name(placeholder), arguments, []) if name := tokens[int(placeholder[1:])]["name"]:
                function = _FUNCTION_ALIASES.get(name.casefold(), name.casefold())
                if (function, len(arguments)) == ("pi", 0):
                    return _PI
                if function not in (*_FUNCTIONS, "power"):
                    functions = format_list(_FUNCTIONS, max_items=len(_FUNCTIONS), conjunction="or")
                    raise build_error(
                        f"calls {quote_text(name)}", f"Use {functions}. For a product, write {name}*(...)"
                    )
                if len(arguments) != 1 + (function == "power"):
                    remedy = "Give power two arguments and any other function one, with a point as the decimal mark"
                    raise build_error(f"gives {name} the wrong number of arguments", remedy)
                operands_ = tuple(convert_node(argument, depth + 1) for argument in arguments)
                return Expression("^" if function == "power" else function, operands_)
        raise syntax_error

    try:
        return convert_node(ast.parse(" ".join(source), mode="eval").body, 1)
    except SyntaxError, RecursionError, MemoryError:
        raise syntax_error from None


def _normalize_symbols(match: re.Match[str]) -> str:
    return match[0] if match[0].startswith("`") else match[0].translate(_SYMBOLS)


def _format_expression(node: Expression, min_precedence: int = 0) -> str:
    """Parenthesize the operand of a sign that is a power, since Excel would read -x^2 as (-x)^2."""
    if node.operator == "name":
        return str(node.value) if re.fullmatch(r"[^\W\d][\w.]*", node.value) else f"`{node.value}`"
    if node.operator == "number":
        text, precedence = "pi" if node == _PI else f"{node.value:.15g}", 3 if node.value < 0 else 5
    elif (precedence := _PRECEDENCE.get(node.operator, 5)) == 5:
        text = f"{node.operator}({node.operands[0]})"
    elif node.operator == "negate":
        text = f"-{_format_expression(node.operands[0], 5)}"
    else:
        left = _format_expression(node.operands[0], 5 if node.operator == "^" else precedence)
        right = _format_expression(node.operands[1], precedence + 1)
        text = f"{left} {node.operator} {right}" if precedence == 1 else f"{left}{node.operator}{right}"
    return f"({text})" if precedence < min_precedence else text


def _apply_operator(operator: str, *operands: Expression) -> Expression:
    """Build a node, simplifying the zeros and ones that differentiation produces."""
    left, right = operands[0], operands[-1]
    if all(operand.operator == "number" for operand in operands):
        with np.errstate(all="ignore"):
            return build_number(_UFUNCS[operator](*(operand.value for operand in operands)))
    if (operator == "*" and ZERO in operands) or (operator == "/" and left == ZERO):
        return ZERO
    if (operator in "+-" and right == ZERO) or (operator in "*/^" and right == ONE):
        return left
    if (operator, left) in (("+", ZERO), ("*", ONE)):
        return right
    return Expression("negate", (right,)) if (operator, left) == ("-", ZERO) else Expression(operator, operands)


def differentiate_expression(node: Expression, name: str) -> Expression:
    """Return the partial derivative with respect to `name`."""
    if not node.operands:
        return ONE if node.operator == "name" and node.value == name else ZERO
    apply = _apply_operator
    u, v = node.operands[0], node.operands[-1]
    derivatives = [differentiate_expression(operand, name) for operand in node.operands]
    du, dv = derivatives[0], derivatives[-1]
    match node.operator:
        case "+" | "-" | "negate":
            return apply(node.operator, *derivatives)
        case "*":
            return apply("+", apply("*", du, v), apply("*", u, dv))
        case "/":
            return apply("/", apply("-", du, apply("*", node, dv)), v)
        case "^":
            base_term = apply("*", apply("*", v, apply("^", u, apply("-", v, ONE))), du)
            return apply("+", base_term, apply("*", apply("*", node, apply("ln", u)), dv))
    return apply("*", _OUTER_DERIVATIVES[node.operator](u), du)


_OUTER_DERIVATIVES: dict[str, Callable[[Expression], Expression]] = {
    "exp": lambda u: _apply_operator("exp", u),
    "ln": lambda u: _apply_operator("/", ONE, u),
    "log10": lambda u: _apply_operator("/", build_number(1 / math.log(10)), u),
    "sqrt": lambda u: _apply_operator("/", build_number(0.5), _apply_operator("sqrt", u)),
    "sin": lambda u: _apply_operator("cos", u),
    "cos": lambda u: _apply_operator("negate", _apply_operator("sin", u)),
    "atan": lambda u: _apply_operator("/", ONE, _apply_operator("+", ONE, _apply_operator("^", u, _TWO))),
    "abs": lambda u: _apply_operator("sign", u),
}


def assign_constants(node: Expression, constants: Mapping[str, float]) -> Expression:
    """Return `node` simplified, with each name in `constants` replaced by its value."""
    if not node.operands:
        return build_number(constants[node.value]) if node.operator == "name" and node.value in constants else node
    return _apply_operator(node.operator, *(assign_constants(operand, constants) for operand in node.operands))


class ExpressionProgram:
    """Several expressions as one sequence of array operations, in which each common subexpression occurs once."""

    def __init__(self, outputs: Sequence[Expression]) -> None:
        self._registers: list[Any] = []
        self._inputs: list[tuple[int, str]] = []
        self._instructions: list[tuple[int, np.ufunc, int, int | None]] = []
        register_by_node: dict[Expression, int] = {}

        def compile_node(node: Expression) -> int:
            if node not in register_by_node:
                operands = [*map(compile_node, node.operands), None]
                register = register_by_node[node] = len(self._registers)
                self._registers.append(node.value)
                if node.operator == "name":
                    self._inputs.append((register, node.value))
                elif operands[0] is not None:
                    self._instructions.append((register, _UFUNCS[node.operator], operands[0], operands[1]))
            return register_by_node[node]

        self._outputs = list(map(compile_node, outputs))

    def compute_values(self, variables: Mapping[str, Any]) -> list[Any]:
        """Return each output, broadcast only over the variables that it uses. The caller sets `numpy.errstate`."""
        registers = self._registers.copy()
        for register, name in self._inputs:
            registers[register] = variables[name]
        for register, ufunc, left, right in self._instructions:
            registers[register] = ufunc(registers[left]) if right is None else ufunc(registers[left], registers[right])
        return [registers[register] for register in self._outputs]
