"""How often a right model is blamed and a wrong one cleared, under many designs and noises."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import discrepant
from studies._common import print_table, replicate
from studies._designs import CORRELATED, INDEPENDENT, Trial
from studies._screening import MAX_DRAWS, PRECISION

RIGHT, WRONG = 60, 20
FLAW = 3.0


def main() -> None:
    for noise, trials in {"Independent": INDEPENDENT, "Correlated": CORRELATED}.items():
        print_table(
            f"{noise} noise: shares of {RIGHT} right models and {WRONG} wrong ones",
            ({"data": name} | rates(trial) for name, trial in trials.items()),
        )


def rates(trial: Trial) -> dict[str, float]:
    right, wrong = (
        pd.DataFrame(replicate(partial(outcome, trial, flaw), count)).mean()
        for flaw, count in ((0, RIGHT), (FLAW, WRONG))
    )
    return {
        "right: any flag": right["any"],
        "right: no discrepancy": right["cleared"],
        "wrong: no discrepancy": wrong["cleared"],
        "wrong: x1 flagged": wrong["x1"],
        "not converged": (RIGHT * right["unsettled"] + WRONG * wrong["unsettled"])
        / (RIGHT + WRONG),
    }


def outcome(trial: Trial, flaw: float, rng: np.random.Generator) -> dict[str, Any]:
    result = discrepant.screen(
        **trial(rng, flaw), observed="observed", precision=PRECISION, max_draws=MAX_DRAWS, seed=rng
    )
    return {
        "any": bool(result.flagged),
        "x1": "x1" in result.flagged,
        "cleared": result.outcome == "no discrepancy",
        "unsettled": not result.converged,
    }
