"""One way to run independent tasks: here, on this machine's cores, or on a dask cluster.

Every task runs with one BLAS thread. That is faster for small factorisations, and it makes the
arithmetic, and so the answer, the same whatever the number of workers.
"""

import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from contextvars import ContextVar
from functools import cache
from typing import Any, TypeVar

import loky
from threadpoolctl import ThreadpoolController

from discrepant.core.errors import InputError

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

_inside_task = ContextVar("inside_task", default=False)
_WORKER_ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "LOKY_MAX_MEMORY_LEAK_SIZE": "4e9",  # its 300 MB takes a chain on many rows for a leak
}


def run_tasks[Task, Outcome](
    function: Callable[[Task], Outcome], tasks: Iterable[Task], *, workers: int | None = None
) -> Iterator[Outcome]:
    """Yield `function(task)` for each task, in order.

    An active dask client takes the tasks if there is one. Otherwise `workers` processes do, one a
    core by default. With `workers=1`, or inside another task, they run in this process.
    """
    local = _stays_here(workers)
    tasks = list(tasks)
    if not local and (client := active_client()):
        yield from _on_cluster(client, function, tasks)
    elif local or len(tasks) < 2 or _cores() == 1:
        yield from (_run(function, task) for task in tasks)
    else:
        yield from _in_processes(workers or _cores(), function, tasks)


def stream_tasks[Task, Outcome](
    function: Callable[[Task], Outcome], tasks: Iterable[Task], *, workers: int | None = None
) -> Iterator[Outcome]:
    """Like `run_tasks`, for array work on more data than should be held at once.

    Tasks are drawn only as workers come free. On this machine the workers are threads, which share
    the arrays and cost nothing to start.
    """
    if not _stays_here(workers) and (client := active_client()):
        futures = (client.submit(_run, _Opaque(function, t), None, pure=False) for t in tasks)
        yield from _results(futures, ahead=2 * max(1, sum(client.nthreads().values())))
    else:
        yield from thread_tasks(function, tasks, workers=workers)


def thread_tasks[Task, Outcome](
    function: Callable[[Task], Outcome], tasks: Iterable[Task], *, workers: int | None = None
) -> Iterator[Outcome]:
    """Like `stream_tasks`, but never on a cluster: for quick work on what is too large to send."""
    if _stays_here(workers):
        yield from (_run(function, task) for task in tasks)
    else:
        threads = workers or _cores()
        with one_thread(), ThreadPoolExecutor(threads) as pool:
            yield from _results((pool.submit(_run, function, t) for t in tasks), ahead=threads)


def active_client() -> Any:
    """The dask client that the user has opened, or None."""
    distributed = sys.modules.get("distributed")  # without the import there can be no client
    try:
        return distributed.default_client() if distributed else None
    except ValueError:
        return None


def one_thread() -> Any:
    """A context in which BLAS uses a single thread."""
    return nullcontext() if _inside_task.get() else _thread_pools().limit(limits=1)


def _stays_here(workers: int | None) -> bool:
    if workers is not None and workers < 1:
        raise InputError(f"workers must be 1 or more, not {workers}.")
    return workers == 1 or _inside_task.get()


def _results(futures: Iterator[Any], *, ahead: int) -> Iterator[Any]:
    """Each future's result in order, with at most `ahead` later ones started."""
    started: deque[Any] = deque()
    try:
        for future in futures:
            started.append(future)
            if len(started) > ahead:
                yield started.popleft().result()
        while started:
            yield started.popleft().result()
    finally:
        for future in started:
            future.cancel()


def _run[Task, Outcome](function: Callable[[Task], Outcome], task: Task) -> Outcome:
    with one_thread():
        token = _inside_task.set(True)
        try:
            return function(task)
        finally:
            _inside_task.reset(token)


def _in_processes[Task, Outcome](
    workers: int, function: Callable[[Task], Outcome], tasks: list[Task]
) -> Iterator[Outcome]:
    pool = loky.get_reusable_executor(workers, timeout=120, env=_WORKER_ENVIRONMENT)
    futures = [pool.submit(_run, function, task) for task in tasks]
    try:
        while futures:
            yield futures[0].result()
            del futures[0]
    finally:
        if not all(future.done() for future in futures):  # after an error or Ctrl-C
            pool.shutdown(kill_workers=True)


def _on_cluster[Task, Outcome](
    client: Any, function: Callable[[Task], Outcome], tasks: list[Task]
) -> Iterator[Outcome]:
    futures = [client.submit(_run, _Opaque(function, task), None, pure=False) for task in tasks]
    try:
        for future in futures:
            yield future.result()
    finally:
        client.cancel(futures)


class _Opaque:
    """A call that dask will not look into, for it rebuilds containers found among arguments."""

    def __init__(self, function: Callable[[Task], Any], task: Task) -> None:
        self.function, self.task = function, task

    def __call__(self, _: None) -> Any:
        return self.function(self.task)


@cache
def _cores() -> int:
    return loky.cpu_count()


@cache
def _thread_pools() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (its BLAS is found only once it is loaded)

    return ThreadpoolController()
