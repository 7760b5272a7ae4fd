"""Spells an error's option hints for a spreadsheet, where options are function arguments and column headings."""

from collections.abc import Collection

from akaike.errors import OptionHint
from akaike.formatting import quote_text
from akaike.parsing.options import NO_COLUMN

_ARGUMENT_NAMES = {"deductible": "deductibles", "limit": "limits", "net_of_deductible": "amounts"}
# Roles whose name is not a recognized heading. None: no one heading fits, as for the placeholder ROLE.
_ROLE_HEADINGS = {
    "name": "Model", "parameters": "Parameters", "score": "AIC", "negloglik": "-logLik", "minus2loglik": "-2logLik",
    "value": None, "ROLE": None,
}  # fmt: skip


def format_cell_hint(hint: OptionHint, argument_names: Collection[str] = ()) -> str | None:
    """Return None if neither a heading nor one of `argument_names` can apply `hint`. The ribbon has no arguments."""
    if isinstance(hint.value, tuple):
        role, column = hint.value
        if column == NO_COLUMN:
            return f"rename the column that is read as {role}"
        heading = _ROLE_HEADINGS.get(role, role)
        return heading and f"change the heading to {quote_text(heading)}"
    name, value = _ARGUMENT_NAMES.get(hint.name, hint.name), hint.value
    if name not in argument_names:
        return None
    if value is None:
        return f"argument {name}"
    if name == "amounts":
        value = "net" if value else "ground-up"
    return f"set {name} to {quote_text(value) if isinstance(value, str) else str(value).upper()}"
