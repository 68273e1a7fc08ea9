"""The cell, field and joint tests, and their headline, over a whole problem."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from discrepant.core.arrays import Booleans, Floats
from discrepant.core.executor import stream_tasks
from discrepant.ensemble.data.pieces import Piece, pieces
from discrepant.ensemble.data.problem import Problem
from discrepant.ensemble.errors.correlation import Shared, Signed
from discrepant.ensemble.inference import ranks
from discrepant.ensemble.inference.geometry import Geometry
from discrepant.ensemble.published.algorithms import with_error

_MOST_POOLS = 15
_VALUES_FOR_POOLS = 2_000_000


@dataclass(frozen=True, kw_only=True, eq=False)
class Pooled:
    """Each p-value is the median over the pools, which differ in their draws of error."""

    p_cell: Floats
    p_adjusted: Floats
    p_value: float
    field_p_value: float
    joint_p_value: float
    weights: Floats
    """Of the pool's rows."""
    pools: list[list[Geometry]]
    """For each pool, its rows under each assumption about the errors' correlation."""
    stretch: Floats
    """What multiplies each cell's values to give those rows, roughly."""


@dataclass(frozen=True, eq=False)
class _Tally:
    """What one pool's tests need of some cells."""

    p_cell: Floats
    size: Floats
    rivals: Floats
    maxima: Floats
    cases: list[Geometry]


def pooled_tests(
    problem: Problem, moments: dict[str, Any], *, seed: int, workers: int | None
) -> Pooled:
    weights = ranks.pool_weights(problem.weights)
    scale = _pool_scale(moments, problem.observed, weights[0])
    cells_in_variable = np.bincount(problem.variable)
    typical = np.sqrt(np.bincount(problem.variable, scale**2) / cells_in_variable)
    floor = ranks.SCALE_FLOOR * typical[problem.variable]
    unit = np.maximum(scale, floor)
    unit[unit == 0] = 1
    # Every variable counts alike, and within it every cell by its area.
    emphasis = np.sqrt(problem.area / np.bincount(problem.variable, problem.area)[problem.variable])

    seeds = np.random.default_rng([seed, 3]).integers(2**63, size=_pool_count(problem))
    tally = partial(
        _tally_piece,
        seeds=[int(each) for each in seeds],
        large=np.bincount(problem.output) >= len(weights),
        correlation_known=problem.correlation_known,
    )
    tasks = ((p, unit[p.span], floor[p.span], emphasis[p.span]) for p in pieces(problem))
    pools = _merged(stream_tasks(tally, tasks, workers=workers))

    by_pool = zip(*(_p_values(pool, weights) for pool in pools), strict=True)
    p_cell, p_adjusted, field, joint, headline = (np.median(each, axis=0) for each in by_pool)
    return Pooled(
        p_cell=p_cell,
        p_adjusted=p_adjusted,
        p_value=float(max(headline, min(p_adjusted.min(), field, joint))),
        field_p_value=float(field),
        joint_p_value=float(joint),
        weights=weights,
        pools=[pool.cases for pool in pools],
        stretch=emphasis / unit,
    )


def _pool_scale(moments: dict[str, Any], observed: Floats, share: float) -> Floats:
    """The standard deviation of the members with error, and the observation with this share."""
    members = moments["spread"] ** 2 + moments["error"] ** 2
    return np.sqrt((1 - share) * (members + share * (moments["mean"] - observed) ** 2))


def _pool_count(problem: Problem) -> int:
    """An odd number of pools: one if they would all be alike, and otherwise as many as is cheap."""
    if all(block.error is None for block in problem.blocks):
        return 1
    rows = len(problem.weights) + 1
    affordable = _VALUES_FOR_POOLS // (rows * (len(problem.observed) + rows // 4))
    return min(affordable, _MOST_POOLS) | 1


def _tally_piece(
    task: tuple[Piece, Floats, Floats, Floats],
    *,
    seeds: list[int],
    large: Booleans,
    correlation_known: bool,
) -> list[_Tally]:
    piece, unit, floor, emphasis = task
    members, weights = piece.filled
    weights = ranks.pool_weights(weights)

    def pool(error: Any, rng: np.random.Generator, seed: int) -> Floats:
        noisy = with_error(members, error, rng, seed)
        scores = ranks.standardise(piece.observed, noisy, weights, unit=unit, floor=floor)
        if weights.ndim == 2:
            ranks.borrow_missing(scores, weights > 0, rng)
        return scores

    def geometry(scores: Floats) -> Geometry:
        scores *= emphasis.astype(np.float32)
        return Geometry.of(scores, piece.output, large)

    tallies = []
    for seed in seeds:
        rng = piece.rng(seed)
        scores = pool(piece.error, rng, seed)
        by_cell = *ranks.cell_ranks(scores, weights), ranks.row_maxima(scores)
        if correlation_known:
            cases = [geometry(scores)]
        else:
            errors = (piece.error and piece.error.correlated(c) for c in (Shared(), Signed()))
            cases = [geometry(pool(error, rng, seed)) for error in errors]
        tallies.append(_Tally(*by_cell, cases))
    return tallies


def _merged(by_piece: Iterator[list[_Tally]]) -> list[_Tally]:
    pools = next(by_piece)
    for tallies in by_piece:
        pools = [_merge(*pair) for pair in zip(pools, tallies, strict=True)]
    return pools


def _merge(first: _Tally, second: _Tally) -> _Tally:
    return _Tally(
        np.concatenate([first.p_cell, second.p_cell]),
        np.concatenate([first.size, second.size]),
        np.maximum(first.rivals, second.rivals),
        np.maximum(first.maxima, second.maxima),
        [Geometry.joined(pair) for pair in zip(first.cases, second.cases, strict=True)],
    )


def _p_values(pool: _Tally, weights: Floats) -> tuple[Floats, Floats, float, float, float]:
    adjusted = np.maximum(ranks.share_at_least(pool.size, pool.rivals, weights), pool.p_cell)
    fields = [case.field_statistics(weights) for case in pool.cases]
    joints = [case.joint_statistics() for case in pool.cases]
    maxima = ranks.uncapped(pool.maxima, weights)
    cases = [(maxima, field, joint) for field, joint in zip(fields, joints, strict=True)]
    return (
        pool.p_cell,
        adjusted,
        max(ranks.p_value(field, weights) for field in fields),
        max(ranks.p_value(joint, weights) for joint in joints),
        ranks.headline(cases, weights),
    )
