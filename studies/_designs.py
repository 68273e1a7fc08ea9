"""Experiments as they are really made, each with a right model and a flaw that can be added to it.

A flaw is measured as its root mean square, in standard deviations of the noise.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import qmc

from discrepant.core.arrays import Floats
from discrepant.examples import noise_cases

NOISE = 0.05
LINE = {"model": "k * x1 + 1", "parameters": {"k": (0, 5)}}

type Rng = np.random.Generator
type Trial = Callable[[Rng, float], dict[str, Any]]
"""Gives the arguments of `screen` for a flaw of some size, which always involves x1."""


def wave(points: Floats, rng: Rng) -> Floats:
    return np.sin(2 * np.pi * (rng.uniform(1, 2) * points[:, 0] + rng.random()))


def peak(points: Floats, rng: Rng) -> Floats:
    return 1 / (1 + ((points[:, 0] - rng.uniform(0.2, 0.8)) / 0.05) ** 2)


def twist(points: Floats, rng: Rng) -> Floats:
    return np.sin(rng.uniform(4, 7) * points[:, 0] * points[:, 1])


def scattered(rows: int, inputs: int) -> Callable[[Rng], Floats]:
    return lambda rng: rng.random((rows, inputs))


def grid(*levels: int, repeats: int = 1, shuffled: bool = False) -> Callable[[Rng], Floats]:
    """x1 is the outermost loop, and the whole is made `repeats` times over."""
    points = np.array([*product(*(np.linspace(0, 1, count) for count in levels))] * repeats)
    return lambda rng: rng.permutation(points) if shuffled else points


@dataclass(frozen=True)
class Experiment:
    """Reality is 2 x1 + 1, and the model has its slope to find."""

    points: Callable[[Rng], Floats]
    shape: Callable[[Floats, Rng], Floats] = wave
    errors: Callable[[Rng, int], Floats] = np.random.Generator.standard_normal
    recorded: Callable[[pd.DataFrame], pd.DataFrame] = lambda table: table
    options: dict[str, Any] = field(default_factory=dict)

    def __call__(self, rng: Rng, flaw: float) -> dict[str, Any]:
        points = self.points(rng)
        shape, errors = self.shape(points, rng), self.errors(rng, len(points))
        table = pd.DataFrame(points).rename(columns=lambda j: f"x{j + 1}")
        table["observed"] = 2 * points[:, 0] + 1 + NOISE * (flaw * _standard(shape) + errors)
        return {"data": self.recorded(table), **LINE, **self.options}


def counts(rng: Rng, flaw: float) -> dict[str, Any]:
    """Poisson counts. A right model's means run from 1 to 20."""
    table = pd.DataFrame(rng.random((100, 3)), columns=["x1", "x2", "x3"])
    mean = 1 + 19 * table["x2"]
    extra = _standard(wave(table.to_numpy(), rng))
    table["observed"] = rng.poisson(mean + flaw * np.sqrt(mean.mean()) * (extra - extra.min()))
    return {"data": table, "model": "1 + k * x2", "parameters": {"k": (0, 100)}}


def steep(rng: Rng, flaw: float) -> dict[str, Any]:
    """Three decades of growth, with noise of 2%. The wrong model is a straight line."""
    x1, rate = np.linspace(0.05, 1, 20), rng.uniform(6, 9)
    table = pd.DataFrame({"x1": x1, "observed": np.exp(rate * x1) * rng.normal(1, 0.02, 20)})
    model, high = ("k * x1", 1e4) if flaw else ("exp(k * x1)", 15)
    return {"data": table, "model": model, "parameters": {"k": (0, high)}}


def hard(draw: Callable[..., pd.DataFrame]) -> Trial:
    return lambda rng, flaw: {"data": draw(rng, flaw * NOISE * 2**0.5), "predicted": "predicted"}


def through_runs(rng: Rng, flaw: float) -> dict[str, Any]:
    def simulator(x1: Any, x2: Any, x3: Any, t: Any) -> Any:
        return np.sin(3 * x1 + t) + 2 * t * x2**2 + x1 * np.exp(x3)

    runs = pd.DataFrame(qmc.LatinHypercube(4, rng=rng).random(40), columns=["x1", "x2", "x3", "t"])
    table = pd.DataFrame(rng.random((50, 3)), columns=["x1", "x2", "x3"])
    errors = flaw * _standard(wave(table.to_numpy(), rng)) + rng.standard_normal(len(table))
    return {
        "data": table.assign(observed=simulator(**table, t=0.6) + NOISE * errors),
        "runs": runs.assign(observed=simulator(**runs)),
        "parameters": {"t": (0, 1)},
    }


def _standard(values: Floats) -> Floats:
    return (values - values.mean()) / values.std()


def _stamped(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(time=pd.date_range("2024-01-01", periods=len(table), freq="min"))


INDEPENDENT: dict[str, Trial] = {
    "8 rows, 2 inputs": Experiment(scattered(8, 2)),
    "12 rows, 3 inputs": Experiment(scattered(12, 3)),
    "20 rows, 3 inputs": Experiment(scattered(20, 3)),
    "30 rows, 3 inputs": Experiment(scattered(30, 3)),
    "a sorted sweep of 20": Experiment(grid(20)),
    "a sorted sweep of 40 with time stamps; the flaw a peak": Experiment(
        grid(40), peak, recorded=_stamped
    ),
    "a nested sweep, 8 x 6": Experiment(grid(8, 6)),
    "a sweep of 15, three times": Experiment(grid(15, repeats=3)),
    "a 4 x 4 x 4 factorial; the flaw an interaction": Experiment(
        grid(4, 4, 4, shuffled=True), twist
    ),
    "a 3 x 3 x 3 factorial, twice; the same": Experiment(grid(3, 3, 3, repeats=2), twist),
    "skewed noise (exponential)": Experiment(
        scattered(60, 3), errors=lambda rng, rows: rng.exponential(1, rows) - 1
    ),
    "counts": counts,
    "a steep law, 20 rows; the wrong model a line": steep,
    "a third of the readings censored": Experiment(
        scattered(60, 3),
        recorded=lambda table: table.assign(observed=table["observed"].clip(lower=1.67)),
        options={"censored": (1.67, None)},
    ),
    "half the rows exported twice": Experiment(
        scattered(40, 3), recorded=lambda table: pd.concat([table, table[10:30]])
    ),
    "gross outliers": hard(noise_cases.outliers),
    "noise growing with an input": hard(noise_cases.growing_with_input),
    "noise growing with the output": hard(noise_cases.growing_with_output),
    "a model known through 40 runs": through_runs,
}
CORRELATED: dict[str, Trial] = {
    "serial noise, with drifting inputs": hard(noise_cases.serial),
    "replicates with an error at each setting": hard(noise_cases.replicates),
    "the same, with a random column": hard(noise_cases.replicates_and_covariate),
}
