"""The interpreter and versions that an add-in embeds, so that `akaike addin status` can detect a stale build."""

import json
import re
import subprocess
import sys
import zlib
from dataclasses import asdict, dataclass
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Self

from akaike.errors import AkaikeError
from akaike.version import VERSION
from akaike.worksheet import FUNCTIONS

# Neither the environment nor the working directory, which may be a received workbook's, adds to the import path.
SAFE_FLAGS = ("-E", "-P")
REINSTALL = "Run akaike addin install"
_STARTUP_TIMEOUT_SECONDS = 120
# These load on first use, so a broken one would otherwise pass the check and fail in a cell or a report.
_LAZY_DEPENDENCIES = (
    "chardet", "docx", "jinja2", "matplotlib", "openpyxl", "pyarrow.csv", "pylatexenc", "python_calamine",
    "scipy.special", "wcwidth", "xlrd", "xlsxwriter",
)  # fmt: skip


@dataclass(frozen=True)
class BuildInfo:
    interpreter: str
    akaike: str
    xlwings: str
    functions: int
    """A checksum of their names and arguments."""

    @classmethod
    def from_environment(cls) -> Self:
        signatures = " ".join(spec.signature for spec in FUNCTIONS.values())
        return cls(sys.executable, VERSION, version("xlwings"), zlib.crc32(signatures.encode()))

    def __str__(self) -> str:
        """One line of ASCII, which survives any code page."""
        return f"Built for {json.dumps(asdict(self))}"

    @classmethod
    def from_text(cls, text: str) -> Self | None:
        match = re.search(r"Built for (\{.*\})", text)
        try:
            return cls(**json.loads(match[1])) if match else None
        except ValueError, TypeError:
            return None

    def probe_interpreter(self) -> BuildInfo:
        """Start the recorded interpreter as a spreadsheet does, and return its current build information."""
        if not Path(self.interpreter).is_file():
            raise AkaikeError("the Python that the add-in uses is no longer there", REINSTALL).add_location(
                self.interpreter
            )
        command = [self.interpreter, *SAFE_FLAGS, "-m", __spec__.name]
        try:
            process = subprocess.run(
                command, capture_output=True, text=True, errors="replace", timeout=_STARTUP_TIMEOUT_SECONDS
            )
            if result := BuildInfo.from_text(process.stdout):
                return result
            reason = process.stderr.strip().rpartition("\n")[2] or "it gave no reason"
        except (OSError, subprocess.TimeoutExpired) as error:
            reason = str(error)
        raise AkaikeError(
            f"this Python cannot load akaike ({reason})", "Install akaike again, then run akaike addin install"
        ).add_location(self.interpreter)


if __name__ == "__main__":
    # `import xlwings` succeeds without pywin32, which its COM server needs.
    for module_name in (*_LAZY_DEPENDENCIES, *(["xlwings.com_server"] if sys.platform == "win32" else [])):
        import_module(module_name)
    print(BuildInfo.from_environment())
