"""Whether `check` names the outputs that are to blame, and only those."""

from functools import partial

import numpy as np

import discrepant
from studies._common import print_table, replicate

MEMBERS, PARAMETERS, TRIALS = 199, 3, 100
ERROR = 0.1  # the members' spread is 1


def named(outputs, flawed, shift, correlation, rng):
    """How many flawed and how many sound outputs are dropped. All follow a few parameters."""
    effects = rng.standard_normal((PARAMETERS, outputs))
    effects /= np.linalg.norm(effects, axis=0)
    truth, *members = rng.standard_normal((MEMBERS + 1, PARAMETERS)) @ effects
    truth[:flawed] += shift * rng.choice([-1, 1], flawed)
    observed = truth + ERROR * rng.standard_normal(outputs)
    options = {"error": ERROR, "error_correlation": correlation, "draws": 2, "seed": rng}
    dropped = np.array(discrepant.check(members, observed, **options).conflicts, int)
    return np.sum(dropped < flawed), np.sum(dropped >= flawed)


def rows():
    for outputs, flawed, shift in (
        (12, 0, 0),
        (6, 1, 1.5),
        (12, 1, 1.5),
        (12, 3, 1.5),
        (12, 3, 6),
        (60, 20, 1.5),
    ):
        for correlation in ("independent", None):
            guilty, sound = np.transpose(
                replicate(partial(named, outputs, flawed, shift, correlation), TRIALS)
            )
            yield {
                "outputs": outputs,
                "flawed": f"{flawed} by {shift}" if flawed else "none",
                "errors' correlation": "stated" if correlation else "not stated",
                "flawed outputs named": f"{guilty.mean() / flawed:.0%}" if flawed else "",
                "sound outputs named": f"{sound.mean() / (outputs - flawed):.1%}",
                "data sets in which any is": f"{np.mean(sound > 0):.0%}",
            }


def main() -> None:
    print_table(f"{MEMBERS} members, {TRIALS} data sets a row", rows())
