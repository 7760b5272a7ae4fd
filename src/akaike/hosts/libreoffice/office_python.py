"""Helps LibreOffice on Linux to find uno, the module without which it cannot load an extension written in Python.

There it takes its library from the first python3 on the PATH. A virtual environment has no uno, so with one active
LibreOffice crashes as it opens a document.
"""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from akaike.errors import AkaikeError
from akaike.hosts.base import remove_file, write_file

_SYSTEM_PYTHON = Path("/usr/bin/python3")
_LOCATE_UNO_SCRIPT = (
    "import os, sys, uno; print('python%d.%d' % sys.version_info[:2]); print(os.path.dirname(uno.__file__))"
)
_PTH_PATH = "lib/{}/site-packages/akaike-libreoffice.pth"


def build_office_environment() -> dict[str, str]:
    if sys.platform != "linux":
        return dict(os.environ)
    return {**os.environ, "PATH": os.pathsep.join([str(_SYSTEM_PYTHON.parent), *os.get_exec_path()])}


def link_uno() -> None:
    """Lets LibreOffice start while akaike's own virtual environment is active."""
    if sys.platform != "linux" or sys.prefix == sys.base_prefix:
        return
    # The add-in works without the link, and a LibreOffice that brings its own Python has no need of it.
    with suppress(OSError, subprocess.CalledProcessError, AkaikeError):
        command = [str(_SYSTEM_PYTHON), "-I", "-c", _LOCATE_UNO_SCRIPT]
        python, uno_directory = subprocess.check_output(command, stderr=subprocess.DEVNULL, text=True).splitlines()
        # pyuno is built in only inside LibreOffice, so the environment's own Python is left as it was.
        line = f"import sys; 'pyuno' in sys.builtin_module_names and sys.path.append({uno_directory!a})\n"
        write_file(Path(sys.prefix, _PTH_PATH.format(python)), line.encode())


def unlink_uno() -> None:
    for link in Path(sys.prefix).glob(_PTH_PATH.format("*")):
        remove_file(link)
        with suppress(OSError):  # the directories are empty only if they were made for the link
            os.removedirs(link.parent)
