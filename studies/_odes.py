"""Two systems of two states and four parameters, each with a flaw in its second output."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from discrepant.core.arrays import Floats

type Rates = Callable[[float, float], tuple[float, float]]

_STEPS = 40
_END = 10.0


def _integrated(rates: Rates, x: float, y: float, time: Floats) -> dict[str, Floats]:
    """By the classical Runge-Kutta method, on the grid that the observations lie on."""
    path, h = [], _END / _STEPS
    for _ in range(_STEPS):
        x1, y1 = rates(x, y)
        x2, y2 = rates(x + h / 2 * x1, y + h / 2 * y1)
        x3, y3 = rates(x + h / 2 * x2, y + h / 2 * y2)
        x4, y4 = rates(x + h * x3, y + h * y3)
        x, y = x + h / 6 * (x1 + 2 * (x2 + x3) + x4), y + h / 6 * (y1 + 2 * (y2 + y3) + y4)
        path.append((x, y))
    first, second = np.array(path)[np.rint(time / h).astype(int) - 1].T
    return {"first": first, "second": second}


def predator_prey(t: Floats, a: float, b: float, c: float, d: float) -> dict[str, Floats]:
    return _integrated(lambda x, y: (a * x - b * x * y, d * x * y - c * y), 10.0, 4.0, t)


def metabolite(t: Floats, a: float, b: float, c: float, d: float) -> dict[str, Floats]:
    """A drug is converted at a rate that saturates, and its product is cleared."""

    def rates(x: float, y: float) -> tuple[float, float]:
        converted = a * x / (b + x)
        return -converted, c * converted - d * y

    return _integrated(rates, 10.0, 0.0, t)


class System(NamedTuple):
    model: Callable[..., dict[str, Floats]]
    truth: dict[str, float]
    bounds: dict[str, tuple[float, float]]

    def data(self, rng: np.random.Generator, flaw: float = 0.1) -> pd.DataFrame:
        """The second output's sensor follows the temperature. Noise is 2% of each mean."""
        table = pd.DataFrame({"t": _END * np.arange(1, _STEPS + 1) / _STEPS})
        table["temperature"], table["humidity"] = rng.uniform(-1, 1, (2, _STEPS))
        true = self.model(table["t"].to_numpy(), **self.truth)
        true["second"] = true["second"] * (1 + flaw * table["temperature"].to_numpy())
        return table.assign(
            **{name: rng.normal(values, 0.02 * values.mean()) for name, values in true.items()}
        )


SYSTEMS = {
    "predator and prey": System(
        predator_prey,
        {"a": 0.9, "b": 0.15, "c": 0.7, "d": 0.09},
        {"a": (0.3, 2.0), "b": (0.03, 0.4), "c": (0.3, 2.0), "d": (0.03, 0.3)},
    ),
    "drug and metabolite": System(
        metabolite,
        {"a": 2.5, "b": 4.0, "c": 0.8, "d": 0.35},
        {"a": (0.5, 10.0), "b": (0.5, 20.0), "c": (0.1, 2.0), "d": (0.05, 2.0)},
    ),
}
