"""The calls of a user's function: counted, remembered, and shared among workers if it is slow."""

import math
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from discrepant.core.arrays import Floats
from discrepant.core.executor import Witness, run_tasks
from discrepant.screening.simulator.models import Model, described

_REMEMBERED_VALUES = 2e7
_WORTH_WORKERS = 0.02  # seconds a call. It decides where a call is made, never whether.

type Setting = Mapping[str, Any]
"""Every parameter's value, by name."""


class OutOfCalls(Exception):
    """The calls that were asked for would pass the limit, and none of them was made."""


class Failure(NamedTuple):
    cause: str
    error: BaseException | None
    """None if it was raised in another process."""


class Calls:
    """One function on one table. A setting that was tried before costs nothing."""

    def __init__(
        self,
        function: Model,
        max_calls: float | None,
        *,
        workers: int | None = 1,
        on_call: Callable[[int], None] = lambda made: None,
    ) -> None:
        self.limit, self.made = max_calls or math.inf, 0
        self.is_lavish = max_calls == math.inf
        """Whether the user wants no calls saved. Without `max_calls`, they are where it is safe."""
        self.failed: set[bytes] = set()
        """The scores that gave no usable output."""
        self._function, self._workers, self._on_call = function, workers, on_call
        self._known: dict[bytes, Any] = {}
        self._seconds: list[float] = []
        self._witness: Witness | None = None

    @property
    def left(self) -> float:
        return self.limit - self.made

    @property
    def gives_one_array(self) -> bool:
        return any(isinstance(outcome, np.ndarray) for outcome in self._known.values())

    @contextmanager
    def at_most(self, calls: float) -> Iterator[None]:
        """Lower the limit for a while, to so many more."""
        limit, self.limit = self.limit, min(self.limit, self.made + calls)
        try:
            yield
        finally:
            self.limit = limit

    def __call__(self, columns: Mapping[str, Any], settings: Iterable[Setting]) -> list[Any]:
        """What the function returns at each setting, or a `Failure`."""
        asked = [(_key(setting), setting) for setting in settings]
        new = {key: setting for key, setting in asked if key not in self._known}
        if len(new) > self.left:
            raise OutOfCalls
        for key, outcome in zip(new, self._made(columns, list(new.values())), strict=True):
            self._known[key], self.made = outcome, self.made + 1
            self._on_call(self.made)
        outcomes = [self._known[key] for key, _ in asked]
        rows = max(map(len, columns.values()), default=1)
        while len(self._known) > max(_REMEMBERED_VALUES / rows, 200):
            del self._known[next(iter(self._known))]
        return outcomes

    def _made(self, columns: Mapping[str, Any], settings: list[Setting]) -> Iterator[Any]:
        for done, setting in enumerate(settings):
            if self._is_slow() and len(rest := settings[done:]) > 1:
                call = partial(_attempt_elsewhere, self._function, columns)
                yield from run_tasks(call, rest, workers=self._workers, witness=self._witness)
                return
            start = time.perf_counter()
            outcome = attempt(self._function, columns, setting)
            self._seconds = [*self._seconds[-2:], time.perf_counter() - start]
            if self._witness is None and len(seen := _numbers(outcome)):
                self._witness = Witness(partial(_numbers_at, self._function, columns, setting))
                self._witness.expected = seen  # so it costs no call here
            yield outcome

    def _is_slow(self) -> bool:
        """One slow call is not enough, since the first may compile or load something."""
        ready = self._workers != 1 and self._witness is not None and len(self._seconds) > 1
        return ready and min(self._seconds) > _WORTH_WORKERS


def _key(setting: Setting) -> bytes:
    return b"|".join(np.asarray(setting[name], float).tobytes() for name in sorted(setting))


def attempt(function: Model, columns: Mapping[str, Any], setting: Setting) -> Any:
    """One call. The outcome is a copy, since a function may return the same array every time."""
    try:
        with np.errstate(all="ignore"):
            outcome = function.every_output({**columns, **setting})
            if isinstance(outcome, dict):
                return {name: deepcopy(values) for name, values in outcome.items()}
            return np.array(outcome)
    except (Exception, SystemExit) as error:
        return Failure(described(error), error)


def _attempt_elsewhere(function: Model, columns: Mapping[str, Any], setting: Setting) -> Any:
    outcome = attempt(function, columns, setting)
    return outcome._replace(error=None) if isinstance(outcome, Failure) else outcome


def _numbers_at(function: Model, columns: Mapping[str, Any], setting: Setting) -> Floats:
    return _numbers(attempt(function, columns, setting))


def _numbers(outcome: Any) -> Floats:
    parts = outcome.values() if isinstance(outcome, dict) else [outcome]
    arrays = (part for part in parts if not isinstance(part, Failure))
    return np.concatenate([[], *(a for a in map(np.ravel, arrays) if a.dtype.kind in "fiub")])
