"""False flags and power under hard noise or an emulated model, and the coverage of curves."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import qmc

from discrepant.examples import noise_cases
from studies._common import print_table, replicate
from studies._screening import screen

DATA_SETS = 100
NOISES = {
    "autocorrelated, with drifting inputs": noise_cases.serial,
    "replicates with a setting effect": noise_cases.replicates,
    "the same, with a random column": noise_cases.replicates_and_covariate,
    "gross outliers": noise_cases.outliers,
    "growing with an input": noise_cases.growing_with_input,
    "growing with the output": noise_cases.growing_with_output,
}
RUNS = 40

Trial = Callable[[float, np.random.Generator], Any]


def main() -> None:
    trials: dict[str, Trial] = {name: partial(under_noise, draw) for name, draw in NOISES.items()}
    trials[f"plain, with a model known through {RUNS} runs"] = through_runs
    print_table(
        f"Shares of {DATA_SETS} data sets without a flaw and as many with one",
        ({"noise": name} | rates(trial) for name, trial in trials.items()),
    )


def under_noise(draw: Callable[..., pd.DataFrame], flaw: float, rng: np.random.Generator) -> Any:
    return screen(draw(rng, flaw), rng)


def through_runs(flaw: float, rng: np.random.Generator) -> Any:
    def simulator(x1: Any, x2: Any, x3: Any, t: Any) -> Any:
        return np.sin(3 * x1 + t) + 2 * t * x2**2 + x1 * np.exp(x3)

    design = qmc.LatinHypercube(4, rng=rng).random(RUNS)
    runs = pd.DataFrame(design, columns=["x1", "x2", "x3", "t"])
    field = pd.DataFrame(rng.random((50, 3)), columns=["x1", "x2", "x3"])
    reality = simulator(**field, t=0.6) + flaw * np.sin(2 * np.pi * field["x1"])
    return screen(
        field.assign(observed=reality + 0.05 * rng.standard_normal(len(field))),
        rng,
        runs=runs.assign(observed=simulator(**runs)),
        parameters={"t": (0, 1)},
    )


def rates(trial: Trial) -> dict[str, float]:
    right = pd.DataFrame(replicate(partial(outcome, trial, 0.0), DATA_SETS))
    flawed = replicate(partial(outcome, trial, noise_cases.CLEAR_FLAW), DATA_SETS)
    shares = pd.DataFrame(flawed).mean()
    return {
        "any flag, no flaw": float((right["x1"] | right["other"]).mean()),
        "flaw found": shares["x1"],
        "another input flagged": shares["other"],
        "curve's coverage": shares["coverage"],
    }


def outcome(trial: Trial, flaw: float, rng: np.random.Generator) -> dict[str, Any]:
    result = trial(flaw, rng)
    curve = result.curves["x1"]
    planted = np.sin(2 * np.pi * curve["value"]) - np.sin(2 * np.pi * result.values["x1"]).mean()
    return {
        "x1": "x1" in result.flagged,
        "other": bool(set(result.flagged) - {"x1"}),
        "coverage": (flaw * planted).between(curve["lower"], curve["upper"]).mean(),
    }
