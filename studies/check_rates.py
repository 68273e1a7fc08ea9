"""How often each test of `check` rejects a right model, and how often it finds a flaw."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.stats import binom

from discrepant.ensemble.data.pieces import gather, pieces
from discrepant.ensemble.data.prepare import prepare
from discrepant.ensemble.inference.pooled import pooled_tests
from discrepant.ensemble.published import describe
from discrepant.ensemble.published.diagnostic import diagnose
from studies._common import DATA, print_table, replicate
from studies._ensembles import (
    RAIN,
    SD,
    erring,
    exact,
    grouped_cases,
    problem_of,
    real_cases,
    real_members,
    replicated,
    simulated_cases,
)

LEVEL = 0.05
FLAWED = 50  # data sets for each power
TESTS = "headline", "cell", "field", "joint", "Algorithm 3"


def rejections(case, flawed, trial):
    """Whether each of `TESTS` rejects, and then the share of cells in which Algorithm 2 does."""
    problem, seed = problem_of(case, flawed, trial)
    tails = [describe.published_p(piece, seed=seed) for piece in pieces(problem)]
    p_values = *default_p_values(problem, seed=seed, workers=1), third_p_value(problem, seed, 300)
    return [*np.less_equal(p_values, LEVEL), np.mean(np.hstack(tails) <= LEVEL)]


def third_p_value(problem, seed, draws):
    how = {"statistic": "rmse", "draws": draws, "seed": seed, "workers": 1}
    return diagnose(problem, problem.blocks[0], **how).p_value


def default_p_values(problem, **how):
    moments = gather(map(describe.moments, pieces(problem.scaled())))
    pooled = pooled_tests(problem.scaled(), moments, level=LEVEL, **how)
    return pooled.p_value, pooled.p_adjusted.min(), pooled.field_p_value, pooled.joint_p_value


def each_left_out(name):
    """How many members each test rejects as the observation. Nothing is left to chance."""
    maps = real_members(name)[:, None]
    problems = (prepare(np.delete(maps, k, 0), maps[k], workers=1) for k in range(len(maps)))
    p_values = np.array([default_p_values(problem, seed=0, workers=1) for problem in problems])
    return {"members": len(maps)} | dict(zip(TESTS, (p_values <= LEVEL).sum(axis=0), strict=False))


def rates(case, flawed):
    trials = FLAWED if flawed else case.trials
    return np.mean(replicate(partial(rejections, case, flawed), trials), axis=0)


def rows(cases, chances):
    """Also adds to `chances`: for each default test, that of so many rejections at the level."""
    for case in cases:
        false, power = rates(case, flawed=False), rates(case, flawed=True)
        chances += [*binom.sf(np.round(false[:4] * case.trials) - 1, case.trials, LEVEL)]
        yield (
            {"case": case.name, "data sets": case.trials}
            | {test: f"{100 * false[k]:.1f} / {100 * power[k]:.0f}" for k, test in enumerate(TESTS)}
            | {"Algorithm 2": f"{100 * false[-1]:.1f}"}
        )


def main() -> None:
    cases, chances = (
        [*simulated_cases(), *grouped_cases(), *(real_cases() if DATA.is_dir() else ())],
        [],
    )
    print_table(f"Right models rejected / flawed ones of {FLAWED} found, %", rows(cases, chances))
    print(
        f"\nOf the {len(chances)} rates of default tests, {np.sum(np.less(chances, 0.05))} exceed "
        f"the level with a binomial p under 0.05. The least p is {min(chances):.2g}."
    )
    if DATA.is_dir():
        print_table("FAMOUS rain: members rejected, each left out in turn", [each_left_out(RAIN)])
    wrong = erring("smooth over 1,000 km, stated independent", SD, "independent", noise_km=(1e3, 2))
    alone = exact('24 settings x 10, `group_by="none"`', 200, plan=replicated, shape=(2, 3))
    controls = wrong, replace(alone, options={"group_by": "none"})
    print_table("The controls: what is stated is wrong", rows(controls, []))
