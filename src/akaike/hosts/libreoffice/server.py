"""The server process that Calc starts: handles requests on standard input until Calc closes it."""

import os
import pickle
import sys
from collections.abc import Sequence
from itertools import chain
from typing import Any

from akaike.worksheet import FUNCTIONS, ErrorValue, call_function

_PROTOCOL = 4  # LibreOffice's Python may be older than this one


def handle_request(name: str, arguments: Sequence[Any]) -> str | tuple[tuple[float | str, ...], ...]:
    """Rows of built-in values, since Calc's Python has no numpy, or an error value, a space and the reason."""
    if name not in FUNCTIONS:
        return f"#N/A The installed akaike has no {name}. Run: akaike addin install"
    # None is an argument left out. A blank cell never arrives as None.
    if None in arguments[: sum(not argument.is_optional for argument in FUNCTIONS[name].arguments)]:
        return f"#VALUE! An argument is left out. Write it as {FUNCTIONS[name].signature}."
    try:
        result = call_function(name, arguments, is_fixed_array=True)
    except Exception as error:  # exiting would start a new process for each cell with the same error
        return f"#VALUE! Internal error in akaike: {error!r}"
    if isinstance(result, ErrorValue):
        return f"{result} {result.reason}"
    rows = result if isinstance(result, list) else [[result]]
    if set(map(type, chain.from_iterable(rows))) <= {float, str}:
        return tuple(map(tuple, rows))
    return tuple(tuple(map(_convert_to_builtin, row)) for row in rows)


def _convert_to_builtin(cell: float | str) -> float | str:
    return str(cell) if isinstance(cell, str) else float(cell)


def serve_requests() -> None:
    requests, responses = sys.stdin.buffer, os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # keep a compiled library's output out of the responses
    responses.write(b"ready\n")
    responses.flush()
    while True:
        try:
            request = pickle.load(requests)
        except EOFError:
            return
        responses.write(pickle.dumps(handle_request(*request), _PROTOCOL))
        responses.flush()


if __name__ == "__main__":
    serve_requests()
