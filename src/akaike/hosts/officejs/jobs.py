"""The worker process, which the server can kill at its time limit. It reads no file named in a request.

A request is a JSON line of [job, parameters, body size], then the body. The response is JSON lines, then an empty line.
"""

import base64
import json
import os
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Any

from akaike.batch import REPORT_FORMATS
from akaike.errors import AkaikeError
from akaike.hosts.officejs.report_options import format_form_hint, parse_form_options
from akaike.parsing.grid import Grid
from akaike.parsing.options import ReadOptions
from akaike.pipeline.reader import read_grids
from akaike.worksheet import FUNCTIONS, ErrorValue, call_function
lazy from akaike.batch.reader import read_file
lazy from akaike.hosts.examples import evaluate_example
lazy from akaike.report.model import Report
lazy from akaike.report.renderers.formats import ReportRenderer

type MessageWriter = Callable[[dict[str, Any]], None]
_FLUSH_INTERVAL_SECONDS = 0.2


def run_calls(_parameters: Mapping[str, str], body: bytes, write_message: MessageWriter) -> None:
    """`body` is a JSON list of [name, arguments]. Results are sent in order, so a slow call delays only later ones."""
    results, flush_time = [], time.monotonic()
    for name, arguments in json.loads(body, parse_int=float):
        results.append(_evaluate_call(name, arguments))
        if time.monotonic() - flush_time > _FLUSH_INTERVAL_SECONDS:
            write_message({"results": results})
            results, flush_time = [], time.monotonic()
    write_message({"results": results})


def _evaluate_call(name: str, arguments: list[Any]) -> Any:
    if name not in FUNCTIONS:
        return {"code": "#N/A", "message": f"The running akaike has no {name}. Restart Excel."}
    try:
        result = call_function(name, arguments)
    except Exception as error:  # one call must not fail the rest of its batch
        return {"code": "#VALUE!", "message": f"Internal error in akaike: {error!r}"}
    if isinstance(result, ErrorValue):
        return {"code": result, "message": result.reason}
    return result if isinstance(result, list) else [[result]]


def list_examples(_parameters: Mapping[str, str], _body: bytes, write_message: MessageWriter) -> None:
    write_message({"examples": {spec.example: evaluate_example(spec) for spec in FUNCTIONS.values()}})


def run_report(parameters: Mapping[str, str], body: bytes, write_message: MessageWriter) -> None:
    """`body` is a file's content or, if the parameter `source` is "range", a range as JSON. `name` is only a label."""
    suffix, name = parameters.get("format", "html"), parameters.get("name") or "table.txt"
    if suffix not in REPORT_FORMATS:
        raise AkaikeError(f"format is {suffix!r}", f"Use one of {', '.join(REPORT_FORMATS)}")
    options = parse_form_options(parameters, partial(_stream_progress, write_message))
    write_message({"label": "Reading and comparing"})
    is_range = parameters.get("source") == "range"
    report = _read_range(json.loads(body), name, options) if is_range else read_file(body, options, name)
    message: dict[str, Any] = {"errors": [str(error.resolve_hints(format_form_hint)) for error in report.errors]}
    if not report.is_empty:
        write_message({"label": "Writing the report"})
        renderer = ReportRenderer(report, include_data=bool(parameters.get("include_data")))
        message["content"] = base64.b64encode(renderer.render_format(suffix)).decode()
    write_message(message)


def _read_range(source: Mapping[str, Any], name: str, options: ReadOptions) -> Report:
    cells = (
        (row, column, cell)
        for row, row_cells in enumerate(source["values"], start=source["rowIndex"])
        for column, cell in enumerate(row_cells, start=source["columnIndex"])
    )
    grid = replace(Grid.from_cells(cells, source["sheet"]), hidden_rows=frozenset(source["hiddenRows"]))
    result = read_grids([grid.resolve_hidden_rows(options.hidden_rows)], options, name)
    return Report(name, None, result.comparisons, result.errors)


@contextmanager
def _stream_progress(write_message: MessageWriter, label: str, step_count: int) -> Iterator[Callable[[int], None]]:
    completed_count = 0

    def add_steps(count: int) -> None:
        nonlocal completed_count
        completed_count += count
        write_message({"label": label, "fraction": completed_count / max(step_count, 1)})

    yield add_steps


JOBS = {"calls": run_calls, "examples": list_examples, "report": run_report}


def serve_jobs() -> None:
    requests, responses = sys.stdin.buffer, os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # keep a compiled library's output out of the responses

    def write_message(message: dict[str, Any]) -> None:
        responses.write(json.dumps(message, allow_nan=False, default=float).encode() + b"\n")
        responses.flush()

    while header := requests.readline():
        job, parameters, size = json.loads(header)
        body = requests.read(size)
        try:
            JOBS[job](parameters, body, write_message)
        except AkaikeError as error:
            write_message({"failure": error.format_message(format_form_hint)})
        except Exception as error:
            write_message({"failure": f"The request could not be processed: {error!r}"})
        del body
        responses.write(b"\n")
        responses.flush()


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):  # Ctrl+C reaches the server's whole process group
        serve_jobs()
