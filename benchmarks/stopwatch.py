"""Runs a command, and prints its seconds and, on Linux, its peak megabytes."""

import subprocess
import sys
import time

started = time.perf_counter()
process = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False)
print(time.perf_counter() - started)
if process.returncode:
    sys.exit(process.stderr.decode(errors="replace"))
if sys.platform == "linux":
    import resource

    print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
