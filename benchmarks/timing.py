"""Timers and result formatting shared by the benchmarks."""

import os
import shutil
import subprocess
import sys
import time
import tracemalloc
from pathlib import Path

import numpy as np

AKAIKE = Path(sys.executable).with_name("akaike")
rng = np.random.default_rng()  # a fresh seed each run, so that nothing is tuned to the inputs


def time_call(function, repeats=3):
    """Return the minimum wall time in seconds over `repeats` calls."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        function()
        times.append(time.perf_counter() - started)
    return min(times)


def time_alternately(time_akaike, time_peer, rounds):
    """Return the pair of times with the median ratio. Alternating cancels drift in the machine's speed."""
    return sorted(((time_akaike(), time_peer()) for _ in range(rounds)), key=lambda pair: pair[1] / pair[0])[
        rounds // 2
    ]


def time_process(command, repeats=3, warm_up=True):
    """Return the minimum wall time in seconds, and the main process's peak megabytes (None except on Linux)."""
    times, megabytes = [], None
    # Both sides run as they do for a user, with compiled modules kept from a first run.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    for _ in range(repeats + warm_up):
        # A child's peak memory starts at its parent's, so a small process starts the command.
        probe = [sys.executable, "-S", Path(__file__).with_name("stopwatch.py"), *map(str, command)]
        elapsed, *peak = map(
            float, subprocess.run(probe, env=environment, check=True, stdout=subprocess.PIPE).stdout.split()
        )
        times.append(elapsed)
        megabytes = peak[0] if peak else None
    return min(times[-repeats:]), megabytes


def measure_peak_megabytes(function):
    """Return the peak megabytes that `function` allocates."""
    tracemalloc.start()
    function()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def time_r_script(script, file):
    """Return the seconds that the script's `work` takes on `file`; None without R or the script's packages."""
    if not shutil.which("Rscript"):
        return None
    timed = f"""file <- commandArgs(TRUE)[1]; {script}
        once <- function() {{ started <- Sys.time(); work(); as.numeric(Sys.time() - started, units = "secs") }}
        cat(min(replicate(3, once())))"""
    process = subprocess.run(["Rscript", "-", file], input=timed, capture_output=True, text=True, check=False)
    return None if process.returncode else float(process.stdout.split()[-1])


def print_header(title):
    print(f"\n### {title}\n\n| Work | akaike | Peak memory | Peer | Ratio | Target |\n|---|--:|--:|--:|--:|--:|")


def print_result(label, akaike_seconds, peer_seconds=None, target=None, megabytes=None):
    cells = (
        label,
        _format_duration(akaike_seconds),
        f"{megabytes:,.0f} MB" if megabytes else "",
        _format_duration(peer_seconds) if peer_seconds else "",
        f"{peer_seconds / akaike_seconds:,.{1 if peer_seconds > akaike_seconds else 2}f}x" if peer_seconds else "",
        f"{target}x" if isinstance(target, int | float) else target or "",
    )
    print(f"| {' | '.join(cells)} |", flush=True)


def _format_duration(elapsed):
    value, unit = (elapsed, "s") if elapsed >= 1 else (1000 * elapsed, "ms")
    return f"{float(f'{value:.3g}'):g} {unit}"
