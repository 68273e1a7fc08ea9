"""False flags and power: a right model, Linkletter's functions, rough flaws and many inputs."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from discrepant.examples.screening_cases import CASES, Case
from studies._common import print_table, replicate
from studies._screening import inclusions, screen, screen_case

REPLICATIONS = 20
RIGHT = Case(
    inputs=3,
    rows=30,
    model="5 * t * x1 * exp(x2)",
    parameters={"t": 0.5},
    reality="2.5 * x1 * exp(x2)",
    mishandled=(),
)
ROUGH = {
    "a step of 0.15": Case(inputs=5, reality="0.15 * (x1 > 0.6)", mishandled=("x1",)),
    "a spike of 0.5 on a tenth of the range": Case(
        inputs=5, reality="0.5 * (abs(x1 - 0.3) < 0.05)", mishandled=("x1",)
    ),
    "a step of 0.3 in one corner": Case(
        inputs=5, reality="0.3 * (x1 > 0.6) * (x2 > 0.6)", mishandled=("x1", "x2")
    ),
    "a sawtooth of 0.3 with four teeth": Case(
        inputs=5, reality="0.3 * (4 * x1 % 1)", mishandled=("x1",)
    ),
}
MANY = Case(
    inputs=50,
    rows=200,
    reality="0.3 * sin(3 * x4) + 2 * (x11 - 0.5) * (x32 - 0.5)",
    mishandled=("x4", "x11", "x32"),
)
CONFOUNDED = Case(
    inputs=3,
    rows=60,
    model="10 * (t * x1 + (1 - t) * x2)",
    parameters={"t": 0.5},
    reality="10 * (x1 + x2)",
    mishandled=("x1", "x2"),
)


def main() -> None:
    shares = pd.DataFrame(replicate(right_model, 100)).mean().map("{:.3f}".format)
    print_table("A right model with an unknown parameter, 30 rows: shares of 100", [dict(shares)])
    print_table(
        f"Ten inputs and 54 rows: share of {REPLICATIONS} data sets flagged",
        (
            {"function": name, **(inclusions(CASES[name], REPLICATIONS) > 0.5).mean()}
            for name in CASES
            if name.startswith("ten")
        ),
    )
    print_table(f"Rough flaws: shares of {REPLICATIONS} data sets", rough_flaws())
    print_table("Fifty inputs and 200 rows, each data set with two seeds", [many_inputs()])
    print_table("A parameter that moves the blame", [confounded()])


def right_model(rng: np.random.Generator) -> dict[str, bool]:
    result = screen_case(RIGHT, rng, calibrated=True)
    lower, upper = result.parameters.loc["t", ["lower", "upper"]]
    return {
        "any input above 0.5": result.inclusion.max() > 0.5,
        "any above 0.9": result.inclusion.max() > 0.9,
        "parameter covered": lower < RIGHT.parameters["t"] < upper,
    }


def rough_flaws() -> Iterator[dict[str, Any]]:
    for name, case in ROUGH.items():
        flags, mishandled = inclusions(case, REPLICATIONS) > 0.5, list(case.mishandled)
        yield {
            "flaw": name,
            "found": flags[mishandled].all(axis=1).mean(),
            "any false flag": flags.drop(columns=mishandled).any(axis=1).mean(),
        }


def many_inputs() -> dict[str, Any]:
    pairs = replicate(twice, 3)
    exact = [set(seed.index[seed > 0.5]) == set(MANY.mishandled) for pair in pairs for seed in pair]
    return {
        "runs": len(exact),
        "with exactly the true inputs": sum(exact),
        "largest difference between seeds": max((a - b).abs().max() for a, b in pairs),
    }


def twice(rng: np.random.Generator) -> list[pd.Series]:
    table = MANY.draw(seed=rng)
    return [screen(table, rng).inclusion for _ in range(2)]


def confounded() -> dict[str, Any]:
    outcomes = pd.DataFrame(replicate(blame, 60))
    return {
        "data sets": len(outcomes),
        "verdicts that blame one input alone": int(outcomes["alone"].sum()),
        "least probability of at least one": outcomes["either"].min(),
    }


def blame(rng: np.random.Generator) -> dict[str, Any]:
    result = screen_case(CONFOUNDED, rng, calibrated=True)
    alone = len(result.flagged) == 1 and not result.verdict.startswith("At least one of x1 and x2")
    return {"alone": alone, "either": result.at_least_one("x1", "x2")}
