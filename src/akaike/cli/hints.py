"""Spells option hints as command-line flags."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

import click

from akaike.errors import AkaikeError, HintFormatter, OptionHint


@dataclass(frozen=True)
class _FlagSyntax:
    """The picklable part of a click option, for worker processes."""

    flag: str
    negated_flag: str | None
    metavar: str | None
    """None for a boolean flag."""


def build_hint_formatter() -> HintFormatter:
    """Return a formatter for the running command, which omits the options that the command lacks."""
    context = click.get_current_context()
    syntax_by_keyword: dict[str | None, _FlagSyntax] = {}
    for option in context.command.params:
        if isinstance(option, click.Option):
            flag, metavar = option.opts[-1], None if option.is_flag else option.make_metavar(context)
            syntax = _FlagSyntax(flag, next(iter(option.secondary_opts), None), metavar)
            syntax_by_keyword |= dict.fromkeys((option.name, flag.removeprefix("--").replace("-", "_")), syntax)
    return partial(_format_flag_hint, syntax_by_keyword)


def _format_flag_hint(syntax_by_keyword: dict[str | None, _FlagSyntax], hint: OptionHint) -> str | None:
    if not (syntax := syntax_by_keyword.get(hint.name)):
        return None
    if syntax.metavar is None:
        return syntax.negated_flag if hint.value is False else syntax.flag
    if hint.value is None:
        return f"{syntax.flag} {syntax.metavar}"
    return f"{syntax.flag} {shlex.quote('='.join(hint.value) if isinstance(hint.value, tuple) else str(hint.value))}"


@contextmanager
def convert_errors(exception_type: type[click.ClickException]) -> Iterator[None]:
    """Re-raise an `AkaikeError` as `exception_type`, which determines the exit status."""
    try:
        yield
    except AkaikeError as error:
        raise exception_type(error.format_message(build_hint_formatter())) from None
