"""Renders the Jinja2 templates. A user's template overrides the built-in one of the same name."""

import re
from functools import cache
from pathlib import Path
from typing import Any

import jinja2

from akaike.errors import AkaikeError
from akaike.formatting import format_count, truncate_text
from akaike.report.builders.findings import describe_finding
from akaike.report.colours import assign_colours
from akaike.report.number_formats import format_weight
from akaike.report.renderers.scales import compute_scales
from akaike.report.renderers.text import replace_unprintable
from akaike.resources import get_resource_directory
from akaike.version import VERSION
lazy from akaike.report.renderers import latex

_MARKDOWN_SYNTAX = re.compile(r"[\\`*_\[\]<>|&~$#!@]|(?<=:)(?=//)|(?<=\bwww)(?=\.)|^[-+=]|(?<=^\d)[.)]")


def render_template(name: str, template_directory: Path | None, **variables: Any) -> str:
    try:
        return replace_unprintable(_create_environment(template_directory).get_template(name).render(**variables))
    except Exception as error:
        if template_directory is None:
            raise
        location = name
        if isinstance(error, jinja2.TemplateSyntaxError):
            location = f"{Path(error.filename or name).name}, line {error.lineno}"
        raise AkaikeError(
            f"the template fails: {str(error).splitlines()[0].rstrip('.') if str(error) else type(error).__name__}",
            "Correct it, or omit --templates to use the built-in template",
        ).add_location(f"Template {location}") from None


@cache
def _create_environment(template_directory: Path | None) -> jinja2.Environment:
    builtin_loader = jinja2.FileSystemLoader(get_resource_directory("templates"))
    user_loaders = [jinja2.FileSystemLoader(template_directory, encoding="utf-8-sig")] if template_directory else []
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader([*user_loaders, builtin_loader, jinja2.PrefixLoader({"builtin": builtin_loader})]),
        autoescape=lambda name: not (name or "").endswith((".md", ".tex")),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        # The settings above are compiled into the bytecode, so the file name includes the version.
        bytecode_cache=jinja2.FileSystemBytecodeCache(pattern=f"akaike-{VERSION}-%s.cache"),
    )
    environment.globals.update(finding=describe_finding, compute_scales=compute_scales, assign_colours=assign_colours)
    environment.filters.update(
        four_places=format_weight, md=_escape_markdown, counted=format_count, shorten_text=truncate_text
    )
    environment.filters["tex"] = _escape_latex
    return environment


def _escape_latex(text: object, is_breakable: bool = False) -> str:
    return latex.escape_latex_breakable(str(text)) if is_breakable else latex.escape_latex(text)


def _escape_markdown(text: object) -> str:
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", str(text).replace("\n", " "))
