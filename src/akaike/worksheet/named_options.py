"""Expands a two-column range of option names and values into positional arguments."""

from collections.abc import Mapping, Sequence
from typing import Any

from akaike.errors import AkaikeError
from akaike.formatting import format_list, normalize_name, quote_text
from akaike.parsing.cells import format_cell, is_text
from akaike.worksheet.values import convert_to_rows

_HEADER_NAMES = frozenset({"option", "options", "name", "setting", "settings", "argument"})
# These list the user's own headings, so one row such as {"Exposure","Area"} is not an option.
_HEADING_LIST_ARGUMENTS = frozenset({"factors"})


def expand_named_options(arguments: Sequence[Any], option_names: Mapping[int, str]) -> Sequence[Any]:
    """`option_names` maps the index of each optional argument to its name. The range may be at any of those indices."""
    for index, name in option_names.items():
        if index < len(arguments) and (rows := _get_option_rows(arguments[index], name, option_names)):
            expanded = [*arguments, *[None] * (max(option_names) + 1 - len(arguments))]
            expanded[index] = None
            for label, value in rows:
                _assign_option(expanded, label, value, option_names)
            return expanded
    return arguments


def _find_option(label: str, option_names: Mapping[int, str]) -> int | None:
    key = normalize_name(label)
    spellings = (key, f"{key}s", key.removesuffix("y") + "ies")  # "deductible" and "family" name plural arguments
    indices = {normalize_name(name): index for index, name in option_names.items()}
    return next((indices[spelling] for spelling in spellings if spelling in indices), None)


def _get_option_rows(argument: Any, name: str, option_names: Mapping[int, str]) -> list[tuple[str, Any]]:
    """Return the (label, value) rows, or none unless the first column is text that names at least one option."""
    cells = convert_to_rows(argument)
    if len(cells[0]) != 2 or (len(cells) == 1 and name in _HEADING_LIST_ARGUMENTS):
        return []
    rows = []
    for row in cells:
        if any(map(format_cell, row)):
            if len(row) != 2 or not is_text(row[0]):
                return []
            rows.append((format_cell(row[0]).strip().removesuffix(":"), row[1]))
    if all(_find_option(label, option_names) is None for label, _ in rows):
        return []
    return rows[normalize_name(rows[0][0]) in _HEADER_NAMES :]


def _assign_option(arguments: list[Any], label: str, value: Any, option_names: Mapping[int, str]) -> None:
    index = _find_option(label, option_names)
    if index is None:
        names = format_list(option_names.values(), max_items=len(option_names), conjunction="or")
        raise AkaikeError(f"the options range has the unknown name {quote_text(label)}", f"Use {names}")
    if format_cell(value).strip():
        if any(format_cell(cell) for row in convert_to_rows(arguments[index]) for cell in row):
            raise AkaikeError(
                f"the option {option_names[index]} is given twice", "Keep one, as an argument or in the options"
            )
        arguments[index] = value
