"""Worker processes on this machine, kept from one call to the next."""

import multiprocessing
import os
import sys
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from contextlib import suppress
from functools import cache
from multiprocessing.connection import Connection, wait
from pathlib import Path

import loky

from discrepant.core.executor.parcel import Parcel

_WORKER_ENVIRONMENT = frozendict(
    OPENBLAS_NUM_THREADS="1",
    OMP_NUM_THREADS="1",
    MKL_NUM_THREADS="1",
    LOKY_MAX_MEMORY_LEAK_SIZE="4e9",  # its 300 MB takes a task on many rows for a leak
)


def in_processes[Outcome](workers: int, parcels: Iterable[Parcel[Outcome]]) -> Iterator[Outcome]:
    # loky replaces its workers when these arguments change, and so after an edit of a module.
    pool = loky.get_reusable_executor(
        workers,
        timeout=120,
        env=dict(_WORKER_ENVIRONMENT),
        initializer=_end_with_parent,
        initargs=(_lifeline()[0], _latest_edit()),
    )
    surroundings = Path.cwd(), list(sys.path), {**os.environ, **_WORKER_ENVIRONMENT}
    futures: deque[Future[Outcome]] = deque()
    try:
        futures.extend(pool.submit(_run_in, *surroundings, parcel) for parcel in parcels)
        while futures:
            yield futures[0].result()
            futures.popleft()
    finally:
        if not all(future.done() for future in futures):  # after an error or Ctrl-C
            pool.shutdown(kill_workers=True)


def _run_in[Outcome](
    folder: Path, import_path: list[str], environment: dict[str, str], parcel: Parcel[Outcome]
) -> Outcome:
    """Run a task in the caller's present surroundings, not those in which the worker started."""
    os.chdir(folder)
    sys.path[:] = import_path
    for name in os.environ.keys() - environment.keys():
        del os.environ[name]
    os.environ.update(environment)
    return parcel()


@cache
def _lifeline() -> tuple[Connection, Connection]:
    """A pipe whose writing end this process holds open until it ends, however it ends."""
    return multiprocessing.Pipe(duplex=False)


def _end_with_parent(lifeline: Connection, _latest_edit: int) -> None:
    def watch() -> None:
        wait([lifeline])
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _latest_edit() -> int:
    """When any loaded module of the user's own was last saved."""
    installed, latest = (sys.prefix, sys.base_prefix, str(Path(__file__).parents[2])), 0
    for module in list(sys.modules.values()):
        with suppress(AttributeError, KeyError, OSError):  # not every module is a file
            file = object.__getattribute__(module, "__dict__")["__file__"]  # wakes no lazy module
            if not file.startswith(installed):
                latest = max(latest, Path(file).stat().st_mtime_ns)
    return latest
