"""Atomic file writes."""

import os
import stat
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path

from akaike.errors import AkaikeError


def write_file_atomically(path: Path, content: bytes, *, permissions_from: Path | None = None) -> None:
    """Replace `path` in one step, so that a failed write leaves the previous file intact.

    The new file takes the mode and group of `permissions_from`, which defaults to the file that it replaces.
    """
    temporary_path = path.with_name(f".akaike-{os.urandom(8).hex()}.tmp")
    previous_path = permissions_from or path
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        previous = previous_path.stat() if previous_path.is_file() else None
        # The content of a private report must not be readable while it is being written.
        with open(temporary_path, "xb", opener=partial(os.open, mode=0o600 if previous else 0o666)) as file:
            file.write(content)
        if previous:
            _copy_permissions(previous, temporary_path)
        temporary_path.replace(path)
    except OSError as error:
        raise build_write_error(path, error.strerror) from None
    finally:
        with suppress(OSError):
            temporary_path.unlink()


def _copy_permissions(source: os.stat_result, path: Path) -> None:
    mode = stat.S_IMODE(source.st_mode)
    if sys.platform != "win32" and source.st_gid != path.stat().st_gid:
        try:
            os.chown(path, -1, source.st_gid)
        except PermissionError:
            mode &= ~stat.S_IRWXG  # These bits were granted to a different group.
    with suppress(PermissionError):  # FAT and some network file systems have no modes.
        path.chmod(mode)


def build_write_error(path: Path, reason: object) -> AkaikeError:
    return AkaikeError(
        f"the file cannot be written ({reason})",
        "Close it if it is open in Excel, and check the directory's permissions and free space",
    ).add_location(str(path))


def resolve_real_path(path: Path) -> str:
    return os.path.normcase(os.path.realpath(path))
