"""Running one task, wherever that is."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from contextvars import ContextVar
from functools import cache

from threadpoolctl import ThreadpoolController

inside_task = ContextVar("inside_task", default=False)


def run_task[Outcome](call: Callable[[], Outcome]) -> Outcome:
    with one_thread(), inside_task.set(True):
        return call()


def one_thread() -> AbstractContextManager[object]:
    """A context in which BLAS uses a single thread."""
    return nullcontext() if inside_task.get() else _thread_pools().limit(limits=1)


def in_order[Started](starting: Iterable[Started], *, ahead: int) -> Iterator[Started]:
    """Each started task in turn, once `ahead` later ones are started too."""
    started: deque[Started] = deque()
    for task in starting:
        started.append(task)
        if len(started) > ahead:
            yield started.popleft()
    while started:
        yield started.popleft()


@cache
def _thread_pools() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (its BLAS is found only once it is loaded)

    return ThreadpoolController()
