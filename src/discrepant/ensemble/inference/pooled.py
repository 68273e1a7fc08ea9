"""The cell, field and joint tests, and their headline, over a whole problem."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from discrepant.core.arrays import Booleans, Floats
from discrepant.core.executor import stream_tasks
from discrepant.ensemble.data.problem import Problem
from discrepant.ensemble.errors.correlation import Correlation, Independent
from discrepant.ensemble.inference import ranks, unstated
from discrepant.ensemble.inference.geometry import Geometry
from discrepant.ensemble.inference.pools import (
    Axes,
    Pool,
    Source,
    cell_scales,
    row_weights,
    sources,
)

_MOST_POOLS = 15
_VALUES_FOR_POOLS = 2_000_000
# The cell test is cheap, so it takes more pools where an output is close to the level.
_CLOSE = 2.0  # a factor
_MOST_NEAR_LEVEL, _MOST_FOR_MEANS = 151, 801
_VALUES_FOR_MORE_POOLS = 30_000_000


@dataclass(frozen=True, kw_only=True, eq=False)
class Pooled:
    """Each p-value is the median over the pools, which differ in their draws of error."""

    p_cell: Floats
    p_adjusted: Floats
    by_pool: list[tuple[Floats, Floats]]
    """Those two in each pool."""
    p_value: float
    field_p_value: float
    joint_p_value: float
    if_independent: Callable[[], float | None]
    """Works out the headline for independent errors, if it passes and they may be correlated."""
    reach: Floats
    """The least and the greatest value that would pass in each cell, as two rows."""
    weights: Floats
    """Of the pool's rows."""
    pools: list[list[Geometry]]
    """For each pool, its rows under each assumption about the errors' correlation."""
    stretch: Floats
    """What multiplies each cell's values to give those rows, roughly. Zero if it is not in them."""


@dataclass(frozen=True, eq=False)
class _Tally:
    """What one pool's cell test needs of some cells."""

    p_cell: Floats
    size: Floats
    rivals: Floats
    maxima: Floats
    geometry: Geometry | None
    axes: list[Axes]


def pooled_tests(
    problem: Problem, moments: dict[str, Any], *, level: float, seed: int, workers: int | None
) -> Pooled:
    weights, known = row_weights(problem), problem.correlation_known or len(problem.observed) == 1
    seeds = _seeds(problem, seed, _MOST_POOLS, _VALUES_FOR_POOLS)
    large = np.bincount(problem.output) >= len(weights)
    work = partial(_tally_piece, seeds=seeds, large=large if known else None)
    tallies = _merged(stream_tasks(work, sources(problem, moments), workers=workers))
    maxima = [ranks.uncapped(tally.maxima, weights) for tally in tallies]

    sampled = np.full(len(problem.observed), True) if known else problem.sample(unstated.MOST_CELLS)
    sample, its_moments = problem.only_cells(sampled), {k: v[sampled] for k, v in moments.items()}
    if known:
        pools = [[tally.geometry] for tally in tallies if tally.geometry]
    else:
        pools = _geometries(sample, its_moments, unstated.alternatives(sample), seeds)
    by_pool = _cell_p_values(tallies, weights)
    p_cell, p_adjusted = np.median(by_pool, axis=0)
    if np.any(np.abs(np.log(problem.least_by_output(p_adjusted) / level)) < np.log(_CLOSE)):
        by_pool += _more_cell_p_values(
            problem, moments, seed, range(len(seeds), _MOST_NEAR_LEVEL), workers
        )
        p_cell, p_adjusted = np.median(by_pool, axis=0)

    def together(pools: list[list[Geometry]]) -> tuple[float, float, float]:
        each = [_p_values(*pair, weights) for pair in zip(maxima, pools, strict=True)]
        headline, field, joint = map(float, np.median(each, axis=0))
        return max(headline, min(float(p_adjusted.min()), field, joint)), field, joint

    headline, field, joint = together(pools)

    def if_independent() -> float | None:
        if known or headline <= level:
            return None
        independent: list[Correlation] = [Independent()] * len(sample.blocks)
        return together(_geometries(sample, its_moments, [independent], seeds))[0]

    unit, _, emphasis = cell_scales(sample, its_moments)
    stretch = np.zeros(len(sampled))
    stretch[sampled] = emphasis / unit
    critical = float(np.median([ranks.critical(each, weights, level) for each in maxima]))
    return Pooled(
        p_cell=p_cell,
        p_adjusted=p_adjusted,
        by_pool=by_pool,
        p_value=headline,
        field_p_value=field,
        joint_p_value=joint,
        if_independent=if_independent,
        reach=np.median([np.hstack([a.at(critical) for a in t.axes]) for t in tallies], axis=0),
        weights=weights,
        pools=pools,
        stretch=stretch,
    )


def mean_cell_p_values(
    problem: Problem, moments: dict[str, Any], pooled: Pooled, *, seed: int, workers: int | None
) -> tuple[Floats, Floats]:
    """Each cell's own and adjusted p-value, as means over all the pools that can be afforded."""
    more = _more_cell_p_values(
        problem, moments, seed, range(len(pooled.by_pool), _MOST_FOR_MEANS), workers
    )
    own, adjusted = np.mean(pooled.by_pool + more, axis=0)
    return own, adjusted


def _more_cell_p_values(
    problem: Problem, moments: dict[str, Any], seed: int, pools: range, workers: int | None
) -> list[tuple[Floats, Floats]]:
    seeds = _seeds(problem, seed, pools.stop, _VALUES_FOR_MORE_POOLS)[pools.start :]
    if not seeds:
        return []
    work = partial(_tally_piece, seeds=seeds, large=None)
    tallies = _merged(stream_tasks(work, sources(problem, moments), workers=workers))
    return _cell_p_values(tallies, row_weights(problem))


def _seeds(problem: Problem, seed: int, most: int, values: int) -> list[int]:
    """For an odd number of pools: one if all would be alike, and otherwise as many as is cheap."""
    rows, count = len(row_weights(problem)), 1
    if problem.groups is not None or any(block.error for block in problem.blocks):
        count = min(values // (rows * (len(problem.observed) + rows // 4)), most) | 1
    return np.random.default_rng([seed, 3]).integers(2**63 - 1, size=count).tolist()


def _tally_piece(source: Source, *, seeds: list[int], large: Booleans | None) -> list[_Tally]:
    """With the outputs that are `large`, the rows are kept for the field and joint tests too."""
    tallies = []
    for seed in seeds:
        pool = source.pool(source.piece.error, seed, source.piece.rng(seed))
        by_cell = *ranks.cell_ranks(pool.scores, pool.weights), ranks.row_maxima(pool.scores)
        geometry = None if large is None else _geometry(source, pool, large)
        tallies.append(_Tally(*by_cell, geometry, [pool.axes]))
    return tallies


def _geometry(source: Source, pool: Pool, large: Booleans) -> Geometry:
    scores = np.multiply(pool.scores, source.emphasis, out=pool.scores)
    return Geometry.of(scores, source.piece.output, large)


def _geometries(
    problem: Problem, moments: dict[str, Any], cases: list[list[Correlation]], seeds: list[int]
) -> list[list[Geometry]]:
    """For each pool, its rows under each case, which has a correlation for each block."""
    large = np.bincount(problem.output) >= len(row_weights(problem))
    starts = np.cumsum([0, *(len(block.tested) for block in problem.blocks)])
    parts: list[list[list[Geometry]]] = [[[] for _ in cases] for _ in seeds]
    for source in sources(problem, moments):
        piece = source.piece
        block = int(np.searchsorted(starts, piece.span.start, "right")) - 1
        cells = np.arange(piece.span.start, piece.span.stop) - starts[block]
        for number, case in enumerate(cases):
            error = piece.error and piece.error.correlated(case[block].take(cells))
            for seed, of_pool in zip(seeds, parts, strict=True):
                pool = source.pool(error, seed, piece.rng(seed))
                of_pool[number].append(_geometry(source, pool, large))
    return [[Geometry.joined(each) for each in of_pool] for of_pool in parts]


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
        first.geometry and second.geometry and Geometry.joined([first.geometry, second.geometry]),
        first.axes + second.axes,
    )


def _cell_p_values(tallies: list[_Tally], weights: Floats) -> list[tuple[Floats, Floats]]:
    """In each pool, every cell's own and adjusted p-value."""
    return [
        (
            each.p_cell,
            np.maximum(ranks.share_at_least(each.size, each.rivals, weights), each.p_cell),
        )
        for each in tallies
    ]


def _p_values(maxima: Floats, cases: Iterable[Geometry], weights: Floats) -> tuple[float, ...]:
    """One pool's headline, field and joint p-values."""
    tests = [(case.field_statistics(weights), case.joint_statistics()) for case in cases]
    return ranks.headline(maxima, tests, weights)
