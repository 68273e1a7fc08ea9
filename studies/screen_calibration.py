"""Simulation-based calibration of the default sampler, with a broken move as the control.

On data drawn from the prior, a true value's rank among the posterior's draws is uniform, and of
the inputs given an inclusion probability p, a share p is active.
"""

from collections.abc import Iterator
from contextlib import nullcontext
from functools import partial
from typing import Any, NamedTuple
from unittest import mock

import numpy as np
from discrepant.screening.methods import Run
from discrepant.screening.moves import Walker
from discrepant.screening.starts import best_fit
from scipy.stats import chisquare

from discrepant.screening.model.priors import InclusionPrior, Published
from discrepant.screening.posing.request import Options
from studies._common import print_table, replicate
from studies._prior import INPUTS, draw_from_prior
from studies._screening import PRECISION

ROWS, DATA_SETS, CONTROL_DATA_SETS = 30, 400, 200
KEPT, BINS = 19, 5
QUANTITIES = [
    "active inputs",
    "rate of x1",
    "slope of the noise's size",
    "white noise",
    "replicate share",
    "serial share",
    "serial range",
    "parameter",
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
        f"Chi-square p-values of uniform ranks; below {0.05 / len(QUANTITIES):.3f} fails",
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
    truth = draw_from_prior(rng, ROWS)
    run = Run(
        problem=truth.problem,
        start=best_fit(truth.problem, rng, offset=True),
        options=Options(
            method="exact",
            published=Published(),
            threshold=0.5,
            precision=PRECISION,
            min_draws=None,
            max_draws=1000,
            seed=0,
        ),
        prior=InclusionPrior(np.full(INPUTS, np.nan)),
        workers=1,
        report=lambda share: None,
        rng=rng,
    )
    # The broken birth forgets its proposal's density.
    with (
        mock.patch.object(Walker, "_log_birth_density", return_value=0.0)
        if broken
        else nullcontext()
    ):
        sample = run.outcome().sample
    drawn = quantities(sample.draws.positions, sample.draws.on).reshape(-1, len(QUANTITIES))
    kept = drawn[np.linspace(0, len(drawn) - 1, KEPT).astype(int)]
    true = quantities(truth.position, truth.on)
    ranks = (kept < true).sum(axis=0) + rng.integers((kept == true).sum(axis=0) + 1)
    return Trial(
        ranks, sample.activity.inclusion(), truth.on[:INPUTS], sample.diagnosis.shortfall <= 1
    )


def quantities(position: np.ndarray, on: np.ndarray) -> np.ndarray:
    columns = [
        on[..., :INPUTS].sum(axis=-1),
        np.exp(position[..., 0]) * on[..., 0],
        position[..., INPUTS] * on[..., INPUTS],
        *np.moveaxis(position[..., -5:], -1, 0),
    ]
    return np.stack(columns, axis=-1)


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
