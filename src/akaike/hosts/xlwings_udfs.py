"""Converts a declared worksheet function into an xlwings UDF."""

from collections.abc import Callable
from inspect import Parameter, Signature
from itertools import chain
from typing import Any

import xlwings

from akaike.worksheet import CellResult, FunctionSpec, call_function

# COM passes an error as 0x800A0000 plus Excel's number for it, and xlwings knows only the seven oldest.
_ERROR_CODES = range(-2146826288, -2146826188)


def convert_error_codes(argument: Any) -> Any:
    """#SPILL!, #CALC! and other newer errors must not be read as large negative numbers."""
    if isinstance(argument, list):
        if set(map(type, argument)) == {list} and {int, list}.isdisjoint(map(type, chain.from_iterable(argument))):
            return argument  # a range with no integer, which is the usual case
        return list(map(convert_error_codes, argument))
    return "#UNKNOWN!" if type(argument) is int and argument in _ERROR_CODES else argument


def declare_range_argument(name: str, **options: str) -> Any:
    # Without these options a row and a column look alike, and an error cell arrives as a blank.
    return xlwings.arg(name, ndim=2, err_to_str=True, **options)


def build_udf(spec: FunctionSpec) -> Callable[..., CellResult]:
    signature = Signature(
        [
            Parameter(
                parameter.name,
                Parameter.POSITIONAL_OR_KEYWORD,
                default=None if parameter.is_optional else Parameter.empty,
            )
            for parameter in spec.arguments
        ]
    )

    # No annotations on the signature that xlwings sees: it would take them for converters.
    def call_udf(*arguments: Any, **keywords: Any) -> CellResult:
        bound = signature.bind(*arguments, **keywords)
        bound.apply_defaults()
        return call_function(spec.name, convert_error_codes(list(bound.args)))

    call_udf.__name__ = call_udf.__qualname__ = spec.name
    call_udf.__doc__, call_udf.__annotations__ = spec.summary, {}
    call_udf.__dict__["__signature__"] = signature
    for argument in spec.arguments:
        call_udf = declare_range_argument(argument.name, doc=argument.help)(call_udf)
    # Last, because every xlwings decorator resets the category.
    registered: Callable[..., CellResult] = xlwings.func(category="Akaike")(call_udf)
    return registered
