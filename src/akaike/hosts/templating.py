"""Renders the templates in the addin directory from the function declarations."""

import re
from functools import cache

from jinja2 import Environment, FileSystemLoader, StrictUndefined, select_autoescape

from akaike.hosts.vba_syntax import escape_vba_parameter, format_vba_string
from akaike.resources import get_resource_directory
from akaike.worksheet import FUNCTIONS

SUFFIX = ".jinja"


def render_template(template: str, **values: object) -> str:
    return _get_environment().get_template(template + SUFFIX).render(functions=list(FUNCTIONS.values()), **values)


@cache
def _get_environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(get_resource_directory("addin")),
        autoescape=select_autoescape([markup + SUFFIX for markup in ("xml", "xcu", "html")]),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["vba"] = format_vba_string
    environment.filters["vba_parameter"] = escape_vba_parameter
    environment.filters["markdown"] = lambda text: re.sub(r"([\\*|<`\[])", r"\\\1", text)
    return environment
