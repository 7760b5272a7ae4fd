"""What every workbook reader returns and raises."""

from collections.abc import Callable
from dataclasses import dataclass

from akaike.errors import AkaikeError
from akaike.parsing.grid import Grid


@dataclass(frozen=True)
class SheetHandle:
    """A worksheet whose cells are loaded on demand."""

    name: str
    is_hidden: bool
    load_grid: Callable[[], Grid]


def build_password_error() -> AkaikeError:
    return AkaikeError("the workbook is protected by a password", "Open it, and save a copy without the password")


def is_parse_failure(error: BaseException) -> bool:
    """Whether the file is at fault. A reader can fail with any exception, or a Rust panic, which is a BaseException."""
    return not isinstance(error, AkaikeError | ImportError | MemoryError | KeyboardInterrupt | SystemExit)
