"""Errors that name the location, the cause and the remedy."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Self


@dataclass(frozen=True)
class OptionHint:
    """An option that resolves an error, independent of any interface's syntax.

    `name` is the Python keyword. `value` is None where the user must choose it; for `columns`, it is a pair of
    role and heading.
    """

    name: str
    value: str | bool | float | tuple[str, str] | None = None


type HintFormatter = Callable[[OptionHint], str | None]
"""Spells a hint in one interface's syntax, or returns None if that interface lacks the option."""


def format_keyword_hint(hint: OptionHint) -> str:
    """Spell `hint` as a Python keyword argument."""
    value = dict([hint.value]) if isinstance(hint.value, tuple) else hint.value
    return f"{hint.name}={'...' if value is None else repr(value)}"


class AkaikeError(ValueError):
    """Input that allows no answer.

    Numerical code sets only `indices` and `field`, which identify the invalid elements of its arguments. The
    layer that read those elements converts them to cells with `add_location`. `remedy` names no option syntax:
    `hints` lists the options that apply it, for each interface to format.
    """

    def __init__(
        self, cause: str, remedy: str, *hints: OptionHint, indices: Iterable[int] = (), field: str = ""
    ) -> None:
        super().__init__(cause, remedy)
        self.cause = cause
        self.remedy = remedy
        self.hints = hints
        self.indices = tuple(map(int, indices))
        self.field = field
        self.locations: tuple[str, ...] = ()

    def add_location(self, *locations: str) -> Self:
        """Prepend the non-empty `locations`, outermost first."""
        self.locations = (*filter(None, locations), *self.locations)
        return self

    def resolve_hints(self, format_hint: HintFormatter) -> Self:
        """Move the hints into the remedy, so that every later `str(error)` has that interface's syntax."""
        self.remedy, self.hints = self._format_remedy(format_hint), ()
        return self

    def _format_remedy(self, format_hint: HintFormatter) -> str:
        options = " or ".join(filter(None, map(format_hint, self.hints)))
        return f"{self.remedy} ({options})" if options else self.remedy

    def format_message(self, format_hint: HintFormatter) -> str:
        remedy = self._format_remedy(format_hint)
        if self.locations:
            return f"{', '.join(self.locations)}: {self.cause}. {remedy}."
        return f"{self.cause[:1].upper()}{self.cause[1:]}. {remedy}."

    def __str__(self) -> str:
        return self.format_message(format_keyword_hint)


class DomainError(AkaikeError):
    """A number outside a formula's domain: #NUM! in a spreadsheet."""


class NoTableError(AkaikeError):
    """The input is readable but contains no table."""
