"""The methods of Johannesson and Lucas (2014), one at a time and as published.

Each takes one variable or one table, in any form that `check` takes, with the same options.
"""

from functools import partial
from typing import Any, Unpack

import numpy as np
import xarray as xr

from discrepant.core.errors import InputError, listing, refuse_above
from discrepant.core.executor import one_thread, stream_tasks
from discrepant.core.options import ComparisonOptions, shows_options
from discrepant.core.seeds import Seed, seed_number
from discrepant.ensemble.data.pieces import gather, piece_of, pieces
from discrepant.ensemble.data.prepare import prepare
from discrepant.ensemble.data.problem import Block, Problem
from discrepant.ensemble.published import algorithms, describe
from discrepant.ensemble.published.algorithms import Statistic
from discrepant.ensemble.published.diagnostic import (
    MAX_DRAWN_VALUES,
    Diagnostic,
    checked_draws,
    diagnose,
    statistic_name,
)


@shows_options
def resample(
    ensemble: Any,
    observations: Any,
    *,
    draws: int = describe.PUBLISHED_DRAWS,
    seed: Seed = 0,
    **options: Unpack[ComparisonOptions],
) -> xr.DataArray:
    """Algorithm 1: what might be observed if the model were right, along the dimension `draw`.

    Each draw is a member, chosen by weight, with observation error added. The observations give
    only the cells and the error.
    """
    seed, draws = seed_number(seed), checked_draws(draws)
    problem, block = _one_variable(ensemble, observations, None, options)
    refuse_above(MAX_DRAWN_VALUES, draws * block.layout.size, "values in the draws")
    piece = piece_of(block, block.tested, problem.weights)
    members = piece.members[algorithms.choose_members(problem.weights, draws, seed)]
    values = block.spread_out(algorithms.with_error(members, piece.error, piece.rng(seed), seed))
    return xr.DataArray(values, block.layout.coords, ("draw", *block.layout.dims), block.name)


@shows_options
def scalar_test(
    ensemble: Any,
    observations: Any,
    *,
    draws: int | None = None,
    seed: Seed = 0,
    workers: int | None = None,
    **options: Unpack[ComparisonOptions],
) -> xr.DataArray:
    """Algorithm 2: in each cell, the smaller of the chances of a draw below and above the observed.

    It is exact unless `draws` is given, or the error is a sampler. Being the smaller of two tails,
    it is 0.05 or less for a tenth of right models.
    """
    draws = None if draws is None else checked_draws(draws)
    work = partial(describe.published_p, seed=seed_number(seed), draws=draws)
    problem, block = _one_variable(ensemble, observations, workers, options)
    return _labelled(
        block,
        np.concatenate([*stream_tasks(work, pieces(problem), workers=workers)]),
        "p_published",
    )


@shows_options
def diagnostic_test(
    ensemble: Any,
    observations: Any,
    *,
    statistic: str | Statistic = "rmse",
    draws: int = describe.PUBLISHED_DRAWS,
    seed: Seed = 0,
    workers: int | None = None,
    **options: Unpack[ComparisonOptions],
) -> Diagnostic:
    """Algorithm 3: the observation's mean distance from the draws, against the draws' own.

    `statistic` is "rmse" or "abs", both weighted by area, or a function `T(y, other)` of two
    flattened fields. A function that takes many rows as `other`, and returns a value for each, is
    far quicker. With few members the test rejects right models too often.
    """
    statistic_name(statistic)
    seed, draws = seed_number(seed), checked_draws(draws)
    problem, block = _one_variable(ensemble, observations, workers, options)
    with one_thread():
        return diagnose(
            problem, block, statistic=statistic, draws=draws, seed=seed, workers=workers
        )


@shows_options
def distances(
    ensemble: Any,
    observations: Any,
    *,
    seed: Seed = 0,
    workers: int | None = None,
    **options: Unpack[ComparisonOptions],
) -> xr.Dataset:
    """In each cell, how far the members' distribution is from the observation's with its error.

    `emd` is the earth mover's distance, `kl` the symmetric Kullback-Leibler divergence and
    `bhattacharyya` the Bhattacharyya coefficient. The last two need an error.
    """
    work = partial(describe.distance_measures, seed=seed_number(seed))
    problem, block = _one_variable(ensemble, observations, workers, options)
    found = gather(stream_tasks(work, pieces(problem), workers=workers))
    return xr.Dataset({name: _labelled(block, values, name) for name, values in found.items()})


def _one_variable(
    ensemble: Any, observations: Any, workers: int | None, options: ComparisonOptions
) -> tuple[Problem, Block]:
    problem = prepare(ensemble, observations, workers=workers, **options).only_voters()
    if problem.least is not None:
        raise InputError("The published methods have no log scale.")
    if len(problem.blocks) > 1:
        names = listing(repr(block.name) for block in problem.blocks)
        raise InputError(f"Choose one of {names} with `variables`.")
    return problem, problem.blocks[0]


def _labelled(block: Block, values: Any, name: str) -> xr.DataArray:
    return xr.DataArray(block.spread_out(values), block.layout.coords, block.layout.dims, name)
