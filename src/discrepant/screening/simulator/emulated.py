"""A model that is known only through a table of its runs."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from discrepant.core.arrays import Floats
from discrepant.core.errors import InputError
from discrepant.gp.emulator import ScalarEmulator
from discrepant.gp.kernel import Kind
from discrepant.screening.data.scaling import Scale, on_number_line
from discrepant.screening.simulator.models import Model

_POINTS_AT_ONCE = 2_000


class EmulatedModel(Model):
    emulated = elementwise = True

    def __init__(self, inputs: dict[str, Any], outputs: Floats) -> None:
        """`inputs` holds the runs' settings and parameters, by name."""
        self.inputs, self._outputs = inputs, outputs
        self.names = tuple(inputs)
        self.description = f"an emulator of {len(outputs):,} runs"
        self._categories = {
            name: Scale.of_categories(values)
            for name, values in inputs.items()
            if values.dtype.kind == "O"
        }
        kinds = [Kind.CATEGORY if name in self._categories else Kind.NUMBER for name in inputs]
        self.emulator = ScalarEmulator(self._points(inputs), outputs, kinds=kinds)

    def __call__(self, values: Mapping[str, Any]) -> Floats:
        columns = np.broadcast_arrays(*(values[name] for name in self.names))
        settings, row_setting = self._settings(
            dict(zip(self.names, map(np.ravel, columns), strict=True))
        )
        parts = np.array_split(settings, 1 + len(settings) // _POINTS_AT_ONCE)
        means = np.concatenate([self.emulator.mean(part) for part in parts])
        return means[row_setting].reshape(columns[0].shape)

    def covariance(self, values: Mapping[str, Any]) -> Floats:
        settings, row_setting = self._settings(values)
        # The nugget may be roughness that the runs cannot resolve, which replicates would share.
        among = self.emulator.covariance(settings) + self.emulator.nugget * np.eye(len(settings))
        return among.take(row_setting, 0).take(row_setting, 1)

    def recipe(self) -> dict[str, Any]:
        return {"inputs": self.inputs, "outputs": self._outputs}

    def _settings(self, values: Mapping[str, Any]) -> tuple[Floats, Any]:
        """The distinct points, and which of them each row is."""
        points = self._points(values)
        as_bytes = points.view(f"V{points.strides[0]}").ravel()
        _, first, row_setting = np.unique(as_bytes, return_index=True, return_inverse=True)
        return points[first], row_setting

    def _points(self, values: Mapping[str, Any]) -> Floats:
        points = np.empty((max(np.size(values[name]) for name in self.names), len(self.names)))
        for j, name in enumerate(self.names):
            column = np.asarray(values[name])
            if (column.dtype.kind == "O") != (name in self._categories):
                raise InputError(f"{name!r} is text in only one of the runs and the data.")
            points[:, j] = self._categories.get(name, on_number_line)(column)
        return points
