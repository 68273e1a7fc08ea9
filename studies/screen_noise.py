"""How often a right model is blamed and a wrong one cleared, under many designs and noises."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import discrepant
from studies._common import print_table, replicate
from studies._designs import CORRELATED, INDEPENDENT, Trial
from studies._screening import PRECISION

DATA_SETS = 100
FLAW = 3.0


def main() -> None:
    for noise, trials in {"Independent": INDEPENDENT, "Correlated": CORRELATED}.items():
        print_table(
            f"{noise} noise: shares of {DATA_SETS} right models, and of as many wrong ones",
            ({"data": name} | rates(trial) for name, trial in trials.items()),
        )


def rates(trial: Trial, count: int = DATA_SETS) -> dict[str, float]:
    right, wrong = (
        pd.DataFrame(replicate(partial(outcome, trial, flaw), count)).mean() for flaw in (0, FLAW)
    )
    return {
        "right: any flag": right["any"],
        "right: no discrepancy": right["cleared"],
        "wrong: no discrepancy": wrong["cleared"],
        "wrong: x1 flagged": wrong["x1"],
        "not converged": (right["unsettled"] + wrong["unsettled"]) / 2,
    }


def outcome(trial: Trial, flaw: float, rng: np.random.Generator) -> dict[str, Any]:
    result = discrepant.screen(
        **trial(rng, flaw), observed="observed", precision=PRECISION, seed=rng
    )
    return {
        "any": bool(result.flagged),
        "x1": "x1" in result.flagged,
        "cleared": result.outcome == "no discrepancy",
        "unsettled": not result.converged,
    }
