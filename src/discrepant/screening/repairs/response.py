"""The user's model as the search calls it: with parameters that may differ from row to row."""

from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np

from discrepant.core.arrays import Floats, Integers
from discrepant.core.errors import InputError
from discrepant.screening.repairs.fitting import Response
from discrepant.screening.simulator.mended import call_by_row
from discrepant.screening.simulator.simulator import Simulator

_FEW_LEVELS = 6


class ModelResponse:
    """Its calls count in the simulator's tally, and those for "repairs" on their own too."""

    def __init__(
        self, simulator: Simulator, best: Mapping[str, float], names: Sequence[str]
    ) -> None:
        """`best` holds every parameter, and `names` are those that the search may move."""
        self._simulator, self._best, self._names = simulator, dict(best), names

    def on(self, rows: Integers) -> Response:
        simulator = self._simulator.among(rows)
        if not simulator.model.elementwise:
            return lambda values: np.array(
                [self._one(simulator, each) for each in values.swapaxes(0, 1)]
            )
        columns = {name: values[simulator.rows] for name, values in simulator.columns.items()}

        def response(values: Floats) -> Floats:
            self._count(values.shape[1])
            given = columns | self._best | dict(zip(self._names, values, strict=True))
            return np.broadcast_to(simulator.model(given), (values.shape[1], len(rows)))

        return response

    def most_levels(self, parameter: int) -> float:
        """How many different values the rows can be given for a parameter."""
        model = self._simulator.model
        if model.emulated:  # the runs say nothing of values beyond them
            return 0
        if model.elementwise:
            return np.inf
        name, every = self._names[parameter], np.arange(len(self._simulator.row_labels))
        value = self._best[name]
        other, moved = value - 1e-3 * (abs(value) or 1.0), every % 3 == 1
        try:
            expected = np.where(moved[self._simulator.rows], self._call({name: other}), self._usual)
        except InputError:
            return 0
        try:
            mixed = self._call({name: np.where(moved, other, value)})
        except InputError:
            return _FEW_LEVELS  # each level then costs a call
        # A function that takes the array, but not row by row, would be mended wrongly.
        tolerance = 1e-3 * np.abs(expected - self._usual).max()
        return np.inf if np.abs(mixed - expected).max() <= tolerance else 0

    @cached_property
    def _usual(self) -> Floats:
        return self._call({})

    def _call(self, setting: Mapping[str, Any]) -> Floats:
        self._count(1)
        return self._simulator.output(self._best | dict(setting))

    def _one(self, simulator: Simulator, values: Floats) -> Floats:
        """At one setting, from (parameter, row or 1)."""
        setting: dict[str, Any] = {}
        for name, by_row in zip(self._names, values, strict=True):
            setting[name] = float(by_row[0])
            if np.ptp(by_row):  # the function is called on every row, searched or not
                setting[name] = np.full(len(simulator.row_labels), by_row[0])
                setting[name][simulator.rows] = by_row
        try:
            output = call_by_row(partial(self._on_every_row, simulator), setting, setting)
        except InputError:
            return np.full(len(simulator.rows), np.nan)
        return output[simulator.rows]

    def _on_every_row(self, simulator: Simulator, setting: Mapping[str, Any]) -> Floats:
        self._count(1)
        output = np.zeros(len(simulator.row_labels))
        output[simulator.rows] = simulator.output(self._best | dict(setting))
        return output

    def _count(self, calls: int) -> None:
        self._simulator.tally.update(tried=calls, repairs=calls)
