"""Algorithm 3 on a whole variable, a piece at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from discrepant.core.arrays import Floats, Integers
from discrepant.core.errors import InputError, refuse_above
from discrepant.core.executor import stream_tasks
from discrepant.ensemble.data.pieces import Piece, pieces
from discrepant.ensemble.data.problem import Block, Problem
from discrepant.ensemble.published import algorithms
from discrepant.ensemble.published.algorithms import Statistic

MAX_DRAWS = 20_000
MAX_DRAWN_VALUES = 500_000_000

_NAMES = {"rmse": "weighted RMSE", "abs": "weighted mean absolute difference"}


@dataclass(frozen=True, eq=False)
class Diagnostic:
    """The outcome of Algorithm 3."""

    observed: float
    """The statistic between the observation and a draw, on average."""
    null: Floats
    """The same for each draw in the observation's place."""
    p_value: float
    """The share of `null` above `observed`."""


def statistic_name(statistic: str | Statistic) -> str:
    if callable(statistic):
        return getattr(statistic, "__name__", "statistic").strip("<>")
    if statistic not in _NAMES:
        raise InputError(f"The statistic must be 'rmse', 'abs' or a function, not {statistic!r}.")
    return _NAMES[statistic]


def checked_draws(draws: int) -> int:
    if not isinstance(draws, int | np.integer) or draws < 2:
        raise InputError(f"draws must be a whole number, 2 or more, not {draws!r}.")
    refuse_above(MAX_DRAWS, draws, "draws")
    return int(draws)


def diagnose(
    problem: Problem,
    block: Block,
    *,
    statistic: str | Statistic,
    draws: int,
    seed: int,
    workers: int | None,
) -> Diagnostic:
    """Algorithm 3. One set of draws serves both as stand-in observations and for the averages."""
    chosen = algorithms.choose_members(problem.weights, draws, seed)
    if block.error is None:  # draws of one member are alike, so each is worked out once
        rows, drawn = np.unique(chosen, return_inverse=True)
    else:
        rows, drawn = chosen, np.arange(draws)
    weights = np.append(0, np.bincount(drawn) / draws)
    parts = pieces(problem, rows=max(len(rows), len(problem.weights)), only=block)
    area = block.area[block.tested].sum()

    if callable(statistic):
        refuse_above(MAX_DRAWN_VALUES, len(rows) * len(block.tested), "values in the draws")
        pool = np.hstack([_pool(piece, rows, seed) for piece in parts])
        means = algorithms.mean_statistics(statistic, pool, weights)
    elif statistic == "abs":
        work = partial(_absolute, rows=rows, weights=weights, seed=seed)
        means = sum(stream_tasks(work, parts, workers=workers), np.zeros(len(weights))) / area
    else:
        means = _root_mean_squares(parts, block, rows, weights, seed, workers) / np.sqrt(area)
    null = means[1:][drawn]
    above = null > means[0] + 1e-6 * abs(means[0])
    return Diagnostic(float(means[0]), null, float(above.mean()))


def _pool(piece: Piece, rows: Integers, seed: int) -> Floats:
    drawn = algorithms.with_error(piece.filled[0][rows], piece.error, piece.rng(seed), seed)
    return np.vstack([piece.observed, drawn])


def _absolute(piece: Piece, *, rows: Integers, weights: Floats, seed: int) -> Floats:
    """Each row's mean absolute difference from the others, summed over the cells by area."""
    values = np.subtract(
        _pool(piece, rows, seed).T, piece.observed[:, None], dtype=float, order="C"
    )
    order = np.argsort(values)
    ordered, shares = np.take_along_axis(values, order, 1), weights[order]
    sums = np.cumsum(shares * ordered, axis=1)
    means = ordered * (2 * np.cumsum(shares, axis=1) - 1) + sums[:, -1:] - 2 * sums
    np.put_along_axis(values, order, means, 1)
    return piece.area @ values


def _root_mean_squares(
    parts: Iterator[Piece],
    block: Block,
    rows: Integers,
    weights: Floats,
    seed: int,
    workers: int | None,
) -> Floats:
    narrow = len(block.tested) < len(rows) // 4
    work = partial(_products, rows=rows, seed=seed, narrow=narrow)
    outcomes = stream_tasks(work, parts, workers=workers)
    total, unit = next(outcomes)
    for part, its_unit in outcomes:
        if its_unit > unit:
            total, unit, part, its_unit = part, its_unit, total, unit
        part *= np.float32((its_unit / unit) ** (1 if narrow else 2))
        total = np.hstack([total, part]) if narrow else np.add(total, part, out=total)
    return unit * algorithms.mean_distances(weights, **{"columns" if narrow else "gram": total})


def _products(piece: Piece, *, rows: Integers, seed: int, narrow: bool) -> tuple[Floats, float]:
    """The centred rows or their inner products, in a unit that single precision can square."""
    pool = _pool(piece, rows, seed)
    pool -= pool[1].copy()
    pool -= pool.mean(axis=0)
    root = np.sqrt(piece.area)
    unit = float(max(pool.max(), -pool.min())) or float(np.finfo(np.float32).tiny)
    pool *= (root / root.max() / unit).astype(pool.dtype)
    scaled = pool.astype(np.float32, copy=False)
    return scaled if narrow else scaled @ scaled.T, unit * root.max()
