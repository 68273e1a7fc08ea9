"""How often the true one of three rival laws ranks first, or level with the first."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr

import discrepant
from discrepant.examples.drift import drift
from studies._common import print_table, replicate
from studies._planted_laws import evaluate

REPLICATIONS = 7
RIVALS = {
    "saturating": ("a * x / (b + x)", {"a": 12, "b": 2}),
    "exponential": ("a * (1 - exp(-x / b))", {"a": 9.5, "b": 2}),
    "cubic": ("a * x + b * x^2 + c * x^3", {"a": 4.2, "b": -0.72, "c": 0.043}),
}


class Design(NamedTuple):
    rows: int
    noise: float
    memory: float = 0.0
    """The correlation of the noise from one row to the next."""


DESIGNS = {
    "15 rows, noise 5%": Design(15, 0.05),
    "60 rows, noise 2%": Design(60, 0.02),
    "60 rows, serial noise 2%": Design(60, 0.02, 0.7),
}


def main() -> None:
    print_table(
        "Each law is true in turn", (_row(name, design) for name, design in DESIGNS.items())
    )


def trial(design: Design, truth: str, rng: np.random.Generator) -> dict[str, Any]:
    def wander() -> np.ndarray:
        return drift(design.rows, design.memory, rng)

    rng = np.random.default_rng([rng.integers(2**32), *truth.encode()])
    table = pd.DataFrame({"x": 0.2 + 7.8 * ndtr(wander()), "time": np.arange(design.rows)})
    table["y"] = evaluate(RIVALS[truth][0], table, RIVALS[truth][1]) * (1 + design.noise * wander())
    options = {"observed": "y", "inputs": "x", "precision": 0.1, "workers": 1, "progress": False}
    screenings = {
        name: discrepant.screen(
            table,
            model=model,
            parameters={key: sorted([value / 4, value * 4]) for key, value in values.items()},
            time="time" if design.memory else None,
            seed=rng,
            **options,
        )
        for name, (model, values) in RIVALS.items()
    }
    ranking = discrepant.compare(screenings).ranking
    return {
        "first or level": ranking.at[truth, "level"],
        "first": ranking.index[0] == truth,
        "wrong laws set behind": (~ranking["level"].drop(truth)).mean(),
    }


def _row(name: str, design: Design) -> dict[str, Any]:
    table = pd.DataFrame(
        [*replicate(partial(trial, design, truth), REPLICATIONS) for truth in RIVALS]
    )
    kept = f"{table['first or level'].sum()} of {len(table)}"
    return {"design": name, **table.mean().to_dict(), "first or level": kept}
