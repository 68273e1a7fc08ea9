"""One way to run independent tasks: here, on this machine's cores, or on a dask cluster.

Every task runs with one BLAS thread. That is faster for small factorisations, and it makes the
arithmetic, and so the answer, the same whatever the number of workers.
"""

import multiprocessing
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache, partial

import loky

from discrepant.core.errors import InputError
from discrepant.core.executor.cluster import active_client, on_cluster
from discrepant.core.executor.parcel import Parcel, Undeliverable, Witness
from discrepant.core.executor.processes import in_processes
from discrepant.core.executor.task import in_order, inside_task, one_thread, run_task

__all__ = ["Witness", "one_thread", "run_tasks", "stream_tasks", "thread_tasks"]


def run_tasks[Task, Outcome](
    function: Callable[[Task], Outcome],
    tasks: Iterable[Task],
    *,
    workers: int | None = None,
    witness: Witness | None = None,
) -> Iterator[Outcome]:
    """Yield `function(task)` for each task, in order.

    An active dask client takes the tasks if there is one. Otherwise `workers` processes do, one a
    core by default. With `workers=1`, or inside another task, they run in this process.

    Tasks that run a user's code bring a `witness`. They too run here if a worker cannot reproduce
    it, or cannot be sent them.
    """
    tasks, done = list(tasks), 0
    parcels = (Parcel(partial(function, task), witness) for task in tasks)
    elsewhere: Iterable[Outcome] = ()
    if not _stays_here(workers):
        if client := active_client():
            elsewhere = on_cluster(client, parcels, ahead=len(tasks))
        elif len(tasks) > 1 and _cores() > 1 and not multiprocessing.current_process().daemon:
            elsewhere = in_processes(workers or _cores(), parcels)  # a daemon may have no children
    try:
        for outcome in elsewhere:
            done += 1
            yield outcome
    except Undeliverable as cause:
        warnings.warn(f"{cause} So the work is done in this process alone.", stacklevel=2)
    yield from (run_task(partial(function, task)) for task in tasks[done:])


def stream_tasks[Task, Outcome](
    function: Callable[[Task], Outcome], tasks: Iterable[Task], *, workers: int | None = None
) -> Iterator[Outcome]:
    """Like `run_tasks`, for array work on more data than should be held at once.

    Tasks are drawn only as workers come free. On this machine the workers are threads, which share
    the arrays and cost nothing to start.
    """
    if not _stays_here(workers) and (client := active_client()):
        yield from on_cluster(client, (Parcel(partial(function, task)) for task in tasks))
    else:
        yield from thread_tasks(function, tasks, workers=workers)


def thread_tasks[Task, Outcome](
    function: Callable[[Task], Outcome], tasks: Iterable[Task], *, workers: int | None = None
) -> Iterator[Outcome]:
    """Like `stream_tasks`, but never on a cluster: for quick work on what is too large to send."""
    calls = (partial(function, task) for task in tasks)
    if _stays_here(workers):
        yield from map(run_task, calls)
        return
    threads = workers or _cores()
    with one_thread():
        pool = ThreadPoolExecutor(threads)
        try:
            futures = (pool.submit(run_task, call) for call in calls)
            yield from map(Future.result, in_order(futures, ahead=threads))
        finally:
            pool.shutdown(cancel_futures=True)


def _stays_here(workers: int | None) -> bool:
    if workers is not None and workers < 1:
        raise InputError(f"workers must be 1 or more, not {workers}.")
    return workers == 1 or inside_task.get()


@cache
def _cores() -> int:
    return int(loky.cpu_count())
