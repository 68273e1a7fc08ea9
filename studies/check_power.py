"""Which test of `check` sees which flaw, beside Algorithm 3 at a threshold that holds its level."""

from dataclasses import replace
from functools import partial

import numpy as np

from studies._common import print_table, replicate
from studies._ensembles import SD, Case, erring, exact, problem_of
from studies.check_rates import LEVEL, TESTS, default_p_values, third_p_value

FLAWED, RIGHT, DRAWS = 100, 400, 1000
INDEPENDENT, SMOOTH, SHARED = (1e-3, 1), (1000, 2), (1e9, 1)


def third(case, trial):
    return third_p_value(*problem_of(case, False, trial), DRAWS)


def threshold(case, noise_km):
    """The greatest p-value of Algorithm 3 at which it rejects right models within the level."""
    p_values = np.sort(replicate(partial(third, replace(case, noise_km=noise_km)), RIGHT))
    return p_values[int(LEVEL * RIGHT)] - 0.5 / DRAWS


def p_values(case, trial):
    problem, seed = problem_of(case, True, trial)
    return *default_p_values(problem, seed=seed, workers=1), third_p_value(problem, seed, DRAWS)


def rows():
    for case, truths in (
        (exact("no error", members=100), [INDEPENDENT]),
        (erring("error stated independent", SD, "independent", members=100), [INDEPENDENT]),
        (Case("correlation not stated", members=100), [INDEPENDENT, SMOOTH, SHARED]),
    ):
        limits = [threshold(case, each) for each in truths]
        for flaw in "patch", "shift", "pattern":
            found = np.array(replicate(partial(p_values, replace(case, flaw=flaw)), FLAWED))
            power = dict(zip(TESTS, np.mean(found <= LEVEL, axis=0), strict=True))
            power["at its level for independent errors"] = np.mean(found[:, -1] <= limits[0])
            power["at its level for all three"] = np.mean(found[:, -1] <= min(limits))
            yield {"case": f"{flaw}, {case.name}"} | {k: f"{100 * v:.0f}" for k, v in power.items()}


def main() -> None:
    print_table(f"Flaws found, % of {FLAWED}", rows())
