"""Simulation-based calibration of the default (Talts and others, 2018).

Each data set is drawn from the prior, with every part of the noise, and its lowest readings are
censored. A true value's rank among the posterior's draws must then be uniform.
"""

from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple
from unittest import mock

import numpy as np
from scipy.stats import chisquare

from discrepant.screening.inference.least_squares import find_optima
from discrepant.screening.inference.proposal import Proposal
from discrepant.screening.inference.sampler import Draws, Effort
from discrepant.screening.inference.solution import solve
from discrepant.screening.model.unknowns import UNEVEN, States
from studies._common import print_table, replicate
from studies._prior import INPUTS, design, draw, prior_of
from studies._screening import PRECISION

ROWS, DATA_SETS, CONTROL_DATA_SETS = 24, 200, 30
FLOOR = -1.0
KEPT, BINS = 19, 5
QUANTITIES = [
    "active inputs",
    "parts that are on",
    "rate of x1",
    "envelope of x1",
    "slope of the noise's size",
    "white variance",
    "discrepancy's variance",
    "shared variance",
    "serial variance",
    "serial range",
    "first parameter",
    "second parameter",
]


class Trial(NamedTuple):
    ranks: np.ndarray
    inclusion: np.ndarray
    active: np.ndarray
    converged: bool


def main() -> None:
    sound = replicate(partial(trial, broken=False), DATA_SETS)
    broken = replicate(partial(trial, broken=True), CONTROL_DATA_SETS)
    print_table(
        f"Chi-square p-values of uniform ranks; below {0.05 / len(QUANTITIES):.4f} fails",
        (
            {"quantity": name, "sampler": f"{ours:.2g}", "broken control": f"{control:.2g}"}
            for name, ours, control in zip(
                QUANTITIES, p_values(sound), p_values(broken), strict=True
            )
        ),
    )
    print_table("Inclusion probabilities against the truth", reliability(sound))
    print(f"\n{sum(one.converged for one in sound)} of {DATA_SETS} runs converged.")


def trial(rng: np.random.Generator, *, broken: bool) -> Trial:
    problem = design(ROWS, rng)
    # Choosing data sets by what they show leaves each one's posterior as it is.
    while np.mean((truth := draw(problem, rng)).readings < FLOOR) > 0.5:
        continue
    observed = truth.readings[0].clip(min=FLOOR)
    problem = replace(problem, observed=observed, censored=-1 * (observed == FLOOR))
    prior, effort = prior_of(problem), Effort(precision=PRECISION, least_draws=128, most_draws=2000)
    optima = find_optima(problem.simulator, observed, problem.censored, rng)

    def forgetful(self: Proposal, states: States) -> np.ndarray:
        """The control takes the proposal's density of the switches and coordinates for flat."""
        return self.log_others(states)

    with mock.patch.object(Proposal, "log_joint", forgetful) if broken else nullcontext():
        effort = replace(effort, most_draws=128) if broken else effort
        solution = solve(problem, prior, optima, effort, rng, lambda share: None)

    def quantities(of: Draws | States) -> np.ndarray:
        live = np.where(prior.live(of.on), of.positions, -99)
        counts = of.on[..., :INPUTS].sum(axis=-1), of.on[..., UNEVEN:].sum(axis=-1)
        columns = (
            np.stack(counts, axis=-1),
            live[..., [0, INPUTS, 3 * INPUTS]],
            live[..., -5:],
            of.scores,
        )
        return np.concatenate(columns, axis=-1).reshape(-1, len(QUANTITIES))

    drawn, true = quantities(solution.sample.draws), quantities(truth)
    kept = drawn[np.linspace(0, len(drawn) - 1, KEPT).astype(int)]
    ranks = (kept < true).sum(axis=0) + rng.integers((kept == true).sum(axis=0) + 1)
    converged = solution.sample.diagnosis.shortfall <= 1
    return Trial(ranks, solution.chances.mean(axis=(0, 1)), truth.on[0, :INPUTS], converged)


def p_values(trials: list[Trial]) -> list[float]:
    bins = np.array([one.ranks for one in trials]) * BINS // (KEPT + 1)
    return [chisquare(np.bincount(column, minlength=BINS)).pvalue for column in bins.T]


def reliability(trials: list[Trial]) -> Iterator[dict[str, Any]]:
    said = np.concatenate([one.inclusion for one in trials])
    active = np.concatenate([one.active for one in trials])
    for low, high in (0, 0.05), (0.05, 0.2), (0.2, 0.5), (0.5, 0.9), (0.9, 1.001):
        within = (low <= said) & (said < high)
        error = np.sqrt((said * (1 - said))[within].sum()) / within.sum()
        yield {
            "inclusion": f"{low:g} to {high:.2g}",
            "inputs": within.sum(),
            "mean inclusion": f"{said[within].mean():.3f}",
            "share active": f"{active[within].mean():.3f}",
            "standard error": f"{error:.3f}",
        }
