"""Runs jobs in a subprocess, so that one that exceeds the time limit or is cancelled can be stopped."""

import asyncio
import json
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import AsyncIterator, Mapping
from contextlib import suppress

from akaike.hosts.build_info import SAFE_FLAGS

_MAX_MESSAGE_BYTES = 2**30


class JobWorker:
    """Runs one job at a time. The process starts on first use, and again after it has been stopped."""

    def __init__(self, timeout_seconds: float) -> None:
        self._timeout_seconds = timeout_seconds
        self._lock = asyncio.Lock()
        self._process: Process | None = None

    async def run_job(self, job: str, parameters: Mapping[str, str], body: bytes) -> AsyncIterator[bytes]:
        """Yield the job's messages as JSON lines."""
        async with self._lock:
            deadline, is_complete = asyncio.get_running_loop().time() + self._timeout_seconds, False
            try:
                process = await self.start_process()
                assert process.stdin and process.stdout
                process.stdin.writelines([json.dumps([job, parameters, len(body)]).encode(), b"\n", body])
                while not is_complete:
                    async with asyncio.timeout_at(deadline):
                        line = await process.stdout.readuntil()
                    if not (is_complete := line == b"\n"):
                        yield line
            except TimeoutError:
                yield _encode_failure(f"The calculation exceeded the limit of {self._timeout_seconds:g} seconds.")
            except OSError, asyncio.IncompleteReadError, asyncio.LimitOverrunError:
                yield _encode_failure("The calculation's process ended unexpectedly, perhaps for lack of memory.")
            finally:
                if not is_complete:
                    self.kill_process()

    async def start_process(self) -> Process:
        if self._process is None or self._process.returncode is not None:
            command = [sys.executable, *SAFE_FLAGS, "-m", f"{__spec__.parent}.jobs"]
            self._process = await asyncio.create_subprocess_exec(
                *command, stdin=PIPE, stdout=PIPE, limit=_MAX_MESSAGE_BYTES
            )
        return self._process

    def kill_process(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(ProcessLookupError):
                process.kill()


def _encode_failure(cause: str) -> bytes:
    return json.dumps({"failure": f"{cause} For large jobs, use the akaike command."}).encode() + b"\n"
