"""Algorithms 1 to 3 of Johannesson and Lucas (2014), on arrays of rows by cells."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from discrepant.core.arrays import Floats, Integers
from discrepant.core.errors import InputError
from discrepant.ensemble.data.pieces import average
from discrepant.ensemble.errors.models import ErrorModel

type Statistic = Callable[[Floats, Floats], Any]

_VALUES_AT_ONCE = 2**17  # stays in the cache


def choose_members(weights: Floats, draws: int, seed: int) -> Integers:
    """The first half of Algorithm 1. Every piece of a field makes the same choice."""
    return np.random.default_rng([seed, 2]).choice(len(weights), draws, p=weights)


def with_error(
    values: Floats, error: ErrorModel | None, rng: np.random.Generator, shared: int | None = None
) -> Floats:
    """The second half of Algorithm 1."""
    return values if error is None else error.sample(values, rng, shared)


def smaller_tail(below: Floats) -> Floats:
    """Algorithm 2's p-value, from the chance of a value at or below the observation."""
    return np.clip(np.minimum(below, 1 - below), 0, None).astype(float)


def exact_below(
    members: Floats, weights: Floats, observed: Floats, error: ErrorModel | None
) -> Floats | None:
    """What Algorithm 2's count tends to, if the error has a distribution function."""
    if error is None:
        counted = average((members <= observed).astype(members.dtype), weights)
        return np.where(observed >= members.max(axis=0), 1, counted)  # whatever the rounding
    total = np.zeros(len(observed))
    step = max(1, _VALUES_AT_ONCE // 2 // len(observed))
    for start in range(0, len(members), step):
        chances = error.below(members[start : start + step], observed)
        if chances is None:
            return None
        total += average(chances, weights[start : start + step])
    return total


def absolute_p_values(draws: Floats, observed: Floats) -> Floats:
    """Algorithm 3 with T_ABS in each cell. Sorted draws give every mean distance at once."""
    ordered = np.sort(np.subtract(draws.T, observed[:, np.newaxis], dtype=float, order="C"))
    count = np.sum(~np.isnan(ordered), axis=1, keepdims=True)
    sums = np.nancumsum(ordered, axis=1)
    rank = np.arange(1, ordered.shape[1] + 1)
    null = ordered * (2 * rank - count) + sums[:, -1:] - 2 * sums
    own = np.nansum(np.abs(ordered), axis=1, keepdims=True)
    return np.sum(null > own * (1 + 1e-9), axis=1) / np.maximum(count[:, 0], 1)


def mean_distances(
    weights: Floats, *, columns: Floats | None = None, gram: Floats | None = None
) -> Floats:
    """Each row's weighted mean Euclidean distance to all rows, from the rows or their products."""
    if columns is not None:
        squares = np.einsum("ij,ij->i", columns, columns)[:, np.newaxis]
        ones = np.ones_like(squares)
        left, right = np.hstack([-2 * columns, squares, ones]), np.hstack([columns, ones, squares])
    else:
        assert gram is not None
        squares = gram.diagonal()[:, np.newaxis]
    weights = weights.astype(squares.dtype)
    means = np.zeros(len(weights))
    step = max(32, _VALUES_AT_ONCE // len(weights))
    for start in range(0, len(weights), step):  # over the upper triangle
        rows, onward = slice(start, start + step), slice(start, None)
        if gram is None:
            block = left[rows] @ right[onward].T
        else:
            block = squares[rows] + squares[onward].T - 2 * gram[rows, onward]
        np.sqrt(np.abs(block, out=block), out=block)
        means[rows] += block @ weights[onward]
        means[start + step :] += weights[rows] @ block[:, step:]
    return means


def mean_statistics(statistic: Statistic, rows: Floats, weights: Floats) -> Floats:
    """Each row's weighted mean statistic against all rows, for any statistic."""

    def against_all(row: Floats) -> Iterable[Any]:
        return statistic(row, rows) if takes_rows else [statistic(row, other) for other in rows]

    try:
        takes_rows = np.shape(statistic(rows[0], rows)) == (len(rows),)
    except Exception:  # it may be written for two vectors, and is tried on those next
        takes_rows = False
    try:
        means = np.array([float(weights @ np.asarray(against_all(row), float)) for row in rows])
    except Exception as error:  # whatever the user's function raises
        raise InputError(f"The statistic must give one number for two fields: {error!r}") from error
    if not np.isfinite(means).all():
        raise InputError("The statistic gave a value that is not finite.")
    return means
