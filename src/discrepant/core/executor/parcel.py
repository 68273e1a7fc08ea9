"""A task packed for another process, which must compute what this one would.

Code travels by name, so a worker may hold another version of a user's model: its file was edited,
or a constant of its module was set in memory, in Python or in compiled code. No copy can carry all
such state. So a worker first repeats a computation whose outcome is known here.
"""

import pickle
import uuid
from collections.abc import Callable
from functools import cached_property

import cloudpickle
import numpy as np

from discrepant.core.arrays import Floats
from discrepant.core.executor.task import run_task

_ROUNDING = 1e-10  # machines of a cluster may differ in their last digits
_reproduced: set[uuid.UUID] = set()


class Undeliverable(Exception):
    """A worker cannot do a task as its caller would. The message says why, as a sentence."""


class Witness:
    """A few calls of a user's code. Make one for each analysis: a worker repeats it once."""

    def __init__(self, compute: Callable[[], Floats]) -> None:
        self._compute, self._name = compute, uuid.uuid4()

    @cached_property
    def expected(self) -> Floats:
        return run_task(self._compute)

    def reproduce(self, expected: Floats) -> None:
        if self._name in _reproduced:
            return
        found = run_task(self._compute)
        if found.shape != expected.shape or not np.allclose(found, expected, _ROUNDING, 0, True):
            raise ValueError("it gives other values there, as after a change to its module")
        _reproduced.add(self._name)


class Parcel[Outcome]:
    """A call as bytes, so that a failure to unpack it is ours to handle and not the pool's."""

    def __init__(self, call: Callable[[], Outcome], witness: Witness | None = None) -> None:
        self._expected = None if witness is None else witness.expected
        try:
            self._packed = cloudpickle.dumps((call, witness))
        except Exception as error:
            raise Undeliverable(f"The model cannot be sent to a worker: {error}.") from error

    def __call__(self) -> Outcome:
        try:
            call, witness = pickle.loads(self._packed)
            if witness is not None:
                witness.reproduce(self._expected)
        except Exception as error:
            raise Undeliverable(f"A worker cannot run the model as it is here: {error}.") from error
        return run_task(call)
