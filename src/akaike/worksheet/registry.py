"""The registry of worksheet functions, and their entry point for plain cell values."""

import inspect
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, TypeAliasType, get_args

import numpy as np

from akaike.errors import AkaikeError, OptionHint
from akaike.parsing.grid import Grid
from akaike.worksheet.hints import format_cell_hint
from akaike.worksheet.named_options import expand_named_options
from akaike.worksheet.ranges import (
    NumericRange,
    RangeArgument,
    read_cells,
    read_flag,
    read_grid,
    read_names,
    read_number,
    read_numbers,
    read_text,
)
from akaike.worksheet.values import CellResult, ErrorValue, convert_to_result

_READERS: dict[object, Callable[[Any], object]] = {
    NumericRange: read_numbers,
    Grid: read_grid,
    RangeArgument: read_cells,
    RangeArgument | None: read_cells,
    NumericRange | None: read_numbers,
    list[str] | None: read_names,
    float | None: read_number,
    str | None: read_text,
    bool | None: read_flag,
}
_MAX_HELP_LENGTH = 255  # Excel's function wizard takes no more
_CELL_REFERENCE = re.compile(r"[A-Z]{1,3}\d+|R\d*C\d*", re.IGNORECASE)


@dataclass(frozen=True)
class ArgumentSpec:
    name: str
    help: str
    is_optional: bool
    read: Callable[[Any], object]


@dataclass(frozen=True)
class FunctionSpec:
    name: str
    category: str
    summary: str
    example: str
    arguments: tuple[ArgumentSpec, ...]
    body: Callable[..., Any]
    is_linear: bool = False
    """Affine in the first argument over all real numbers, so that a host may cache the slope and intercept."""

    def __post_init__(self) -> None:
        help_texts = [self.summary, *(argument.help for argument in self.arguments)]
        if not all(0 < len(text) <= _MAX_HELP_LENGTH for text in help_texts):
            raise TypeError(f"{self.name}: each help text needs 1 to {_MAX_HELP_LENGTH} characters")
        if any(map(_CELL_REFERENCE.fullmatch, [self.name, *(argument.name for argument in self.arguments)])):
            raise TypeError(f"{self.name}: the name or an argument name is a valid cell reference")
        if not self.example.startswith(f"={self.name}("):
            raise TypeError(f"{self.name}: the example must call the function")

    @property
    def signature(self) -> str:
        names = (f"[{argument.name}]" if argument.is_optional else argument.name for argument in self.arguments)
        return f"{self.name}({', '.join(names)})"

    @cached_property
    def option_names(self) -> dict[int, str]:
        """The optional arguments by index."""
        return {index: argument.name for index, argument in enumerate(self.arguments) if argument.is_optional}

    def format_hint(self, hint: OptionHint) -> str | None:
        return format_cell_hint(hint, [argument.name for argument in self.arguments])


FUNCTIONS: dict[str, FunctionSpec] = {}


def worksheet_function[Body: Callable[..., Any]](
    *, name: str, category: str, example: str, is_linear: bool = False
) -> Callable[[Body], Body]:
    """Register the decorated function, whose docstring is its help text.

    Each parameter is `Annotated[type, help]`, or a `type` alias of that; the type selects the reader. A
    `NumericRange` may add a third item, the `ScoreRole` that `check_column` validates it against.
    """

    def register_function(body: Body) -> Body:
        if name in FUNCTIONS:
            raise TypeError(f"{name} is declared twice")
        signature = inspect.signature(body)
        arguments = []
        for parameter in signature.parameters.values():
            annotation = parameter.annotation
            if isinstance(annotation, TypeAliasType):
                annotation = annotation.__value__
            value_type, help_text, *role = get_args(annotation)
            read = partial(read_numbers, role=role[0]) if role else _READERS[value_type]
            arguments.append(ArgumentSpec(parameter.name, help_text, parameter.default is None, read))
        summary = " ".join((body.__doc__ or "").split())
        FUNCTIONS[name] = FunctionSpec(name, category, summary, example, tuple(arguments), body, is_linear)
        return body

    return register_function


def call_function(name: str, arguments: Sequence[Any], *, is_fixed_array: bool = False) -> CellResult:
    """Each argument is a cell's value or rows of them: None or "" for a blank, and text such as "#N/A" for an error.

    `is_fixed_array` is for a host that cannot spill. It keeps trailing blanks, since such a host fills the rest of an
    array formula's cells with #N/A or, worse, with copies of a scalar result.
    """
    spec = FUNCTIONS[name]
    values = []
    try:
        arguments = expand_named_options(arguments, spec.option_names)
        for index, argument in enumerate(spec.arguments):
            try:
                values.append(argument.read(arguments[index] if index < len(arguments) else None))
            except AkaikeError as error:
                raise error.add_location(f"Argument {argument.name}") from None
        if is_fixed_array:
            values = [value.pad_trailing_blanks() if isinstance(value, NumericRange) else value for value in values]
        result = spec.body(*values)
    except AkaikeError as error:
        return ErrorValue.from_error(error, spec.format_hint)
    return convert_to_result(result) if isinstance(result, np.ndarray) else result
