"""Runs every benchmark, or those that are named: `uv run benchmarks/run.py [NAME...]`."""

import os
import platform
import sys
from importlib import import_module

TIMINGS = (
    "tables",
    "fitting",
    "glm",
    "rating",
    "curves",
    "risk",
    "annual_loss",
    "pricing",
    "penalty",
    "calc",
    "officejs",
)
SIMULATIONS = ("false_alarms", "interval_coverage")

if __name__ == "__main__":
    names = sys.argv[1:] or TIMINGS
    if unknown := set(names) - {*TIMINGS, *SIMULATIONS}:
        sys.exit(f"There is no benchmark called {unknown.pop()}. Choose from {', '.join((*TIMINGS, *SIMULATIONS))}.")
    print(f"Python {platform.python_version()} on {platform.system()}, {os.cpu_count()} cores.")
    for name in names:
        import_module(name).main()
