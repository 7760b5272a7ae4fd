"""A process pool that works with every multiprocessing start method."""

import os
import pickle
import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from threading import Thread
from typing import Any
lazy from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
lazy from multiprocessing import parent_process

_MAX_WORKERS = 8
_worker_function: Callable[[Any], Any]


def get_worker_count() -> int:
    return min(os.process_cpu_count() or 1, _MAX_WORKERS)


def map_in_processes[Item, Result](function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """Yield results in order. If a worker cannot start or is killed, this process computes the rest."""
    completed_count = 0
    with suppress(BrokenProcessPool, NotImplementedError, OSError):
        pool = ProcessPoolExecutor(
            min(get_worker_count(), len(items)), initializer=_initialize_worker, initargs=(pickle.dumps(function),)
        )
        try:
            for result in pool.map(_call_worker_function, items):
                completed_count += 1
                yield result
        finally:
            pool.shutdown(cancel_futures=True)
    yield from map(function, items[completed_count:])


def _initialize_worker(pickled_function: bytes) -> None:
    """Ignore SIGINT, which the parent handles, before unpickling triggers the slow imports."""
    global _worker_function
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=_exit_with_parent, daemon=True).start()
    _worker_function = pickle.loads(pickled_function)


def _exit_with_parent() -> None:
    """The parent's sentinel becomes ready however the parent ends, SIGKILL included."""
    if parent := parent_process():
        parent.join()
        os._exit(1)


def _call_worker_function(item: Any) -> Any:
    return _worker_function(item)
