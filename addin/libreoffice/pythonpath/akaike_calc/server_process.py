"""The long-lived subprocess that runs the installed akaike."""

from __future__ import annotations

import os
import pickle
import subprocess
import time
from contextlib import suppress
from typing import Any

PROTOCOL = 4  # the two ends are different Pythons
_RESTART_DELAY_SECONDS = 5


class ServerProcess:
    def __init__(self, command: list[str]) -> None:
        self._command = command
        self._process: Any = None
        self._next_start = 0.0

    def send_request(self, request: object) -> Any:
        """Return the response, or None on failure. If the process has exited, restart it and retry once."""
        message = pickle.dumps(request, PROTOCOL)
        for _ in range(2):
            if self._process is None and not self._start_process():
                break
            try:
                self._process.stdin.write(message)
                self._process.stdin.flush()
                return pickle.load(self._process.stdout)
            except (OSError, EOFError, pickle.UnpicklingError):
                self._stop_process()
        return None

    def _start_process(self) -> bool:
        if time.monotonic() < self._next_start:
            return False
        # LibreOffice points these at its own Python and libraries.
        environment = {key: value for key, value in os.environ.items() if not key.startswith(("PYTHON", "LD_LIBRARY"))}
        try:
            self._process = subprocess.Popen(
                self._command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=environment,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
            # Whatever the interpreter prints as it starts comes before the ready line.
            if any(line.endswith(b"ready\n") for line in self._process.stdout):
                return True
            self._stop_process()
        except OSError:
            pass
        # Otherwise a broken install would start a process for each of thousands of cells.
        self._next_start = time.monotonic() + _RESTART_DELAY_SECONDS
        return False

    def _stop_process(self) -> None:
        process, self._process = self._process, None
        with suppress(OSError), process:
            process.kill()
