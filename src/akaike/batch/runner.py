"""Reads, renders and saves the reports of many files."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from akaike.batch.destination import Job, OutputDestination, RenderedReport, ReportSource
from akaike.batch.inputs import InputFile
from akaike.batch.reader import read_file
from akaike.batch.workers import get_worker_count, map_in_processes
from akaike.errors import NoTableError
from akaike.files.atomic_write import resolve_real_path
from akaike.parsing.options import ReadOptions
from akaike.report.index import IndexEntry

_MIN_PARALLEL_SECONDS = 0.5
_SECONDS_PER_FILE, _SECONDS_PER_BYTE = 0.015, 5e-6


def run_batch(
    inputs: Sequence[InputFile], options: ReadOptions, destination: OutputDestination, job: Job
) -> Iterator[IndexEntry]:
    """Yield one entry per input, in order. Only this process writes, so file names do not depend on scheduling."""
    return map(destination.save_report, _render_inputs(inputs, options, destination, job))


def _render_inputs(
    inputs: Sequence[InputFile], options: ReadOptions, destination: OutputDestination, job: Job
) -> Iterator[RenderedReport]:
    """Switch to worker processes once the estimated remaining time exceeds their startup cost."""
    render_input = partial(_render_input, options=options, destination=destination, job=job)
    seconds_per_input = sum(map(_estimate_seconds, inputs)) / max(len(inputs), 1)
    for index, input_file in enumerate(inputs):
        remaining_count = len(inputs) - index
        if min(get_worker_count(), remaining_count) > 1 and seconds_per_input * remaining_count > _MIN_PARALLEL_SECONDS:
            yield from map_in_processes(render_input, inputs[index:])
            return
        start_time = time.perf_counter()
        rendered = render_input(input_file)
        if index:  # the first file's time includes the imports
            seconds_per_input = time.perf_counter() - start_time
        yield rendered


def _estimate_seconds(input_file: InputFile) -> float:
    with suppress(OSError):
        return _SECONDS_PER_FILE + _SECONDS_PER_BYTE * input_file.path.stat().st_size
    return 0


def _render_input(
    input_file: InputFile, options: ReadOptions, destination: OutputDestination, job: Job
) -> RenderedReport:
    report = read_file(input_file.path, options, input_file.name)
    source = ReportSource(input_file.stem, resolve_real_path(input_file.path), job)
    rendered = destination.render_report(report, source)
    may_be_prose = input_file.is_from_directory_scan and input_file.path.suffix.lower() == ".txt"
    if may_be_prose and any(isinstance(error, NoTableError) for error in report.errors):
        return replace(
            rendered, entry=IndexEntry(input_file.name, report.sha256, skipped="a text file with no table of models")
        )
    return rendered
