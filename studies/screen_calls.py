"""Whether 400 calls of a model with two outputs give the answer of unlimited ones."""

import math
import sys
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

import discrepant
from studies._common import print_table, replicate
from studies._odes import SYSTEMS, System

REPLICATIONS = 1
DRAWS = 500
"""Of each chain, so that the intervals differ by the surrogate's error and not the sampler's."""


def main(replications: int) -> None:
    def rows() -> Iterator[dict[str, Any]]:
        for name, system in SYSTEMS.items():
            for row in replicate(partial(trial, system), replications):
                yield {"system": name} | row

    print_table("400 calls against unlimited ones", rows())


def trial(system: System, rng: np.random.Generator) -> dict[str, Any]:
    screen = partial(
        discrepant.screen,
        system.data(rng),
        observed=["first", "second"],
        inputs=["t", "temperature", "humidity"],
        model=system.model,
        parameters=system.bounds,
        progress=False,
    )
    few, every = (screen(max_calls=most, min_draws=DRAWS) for most in (400, math.inf))
    ends, table = ["lower", "upper"], every.parameters
    moved = (few.parameters[ends] - table[ends]).abs().max(axis=1)
    truth = np.array([system.truth[name] for name in table.index])
    return {
        "flags, 400": few.flagged,
        "flags, unlimited": every.flagged,
        "largest shift of an end, in widths": (moved / (table["upper"] - table["lower"])).max(),
        "true values inside": int(((table["lower"] < truth) & (truth < table["upper"])).sum()),
        "calls, unlimited": every.calls,
        "calls, default": screen().calls,
    }


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else REPLICATIONS)
