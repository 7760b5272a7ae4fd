"""The progress bar of a long calculation."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click


@contextmanager
def show_progress_bar(label: str, step_count: int) -> Iterator[Callable[[int], None]]:
    with click.progressbar(length=step_count, label=label, file=sys.stderr, hidden=not sys.stderr.isatty()) as bar:
        yield bar.update
