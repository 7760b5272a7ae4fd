"""The callback through which a long calculation reports progress."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

ProgressDisplay = AbstractContextManager[Callable[[int], None]]
"""A context manager whose value is called with each increment of completed steps."""
ProgressFactory = Callable[[str, int], ProgressDisplay]
"""Opens a display from a label and the total number of steps."""


def ignore_progress(label: str, step_count: int) -> ProgressDisplay:
    return nullcontext(lambda _: None)
