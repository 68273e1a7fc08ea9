"""Ranking the observation in a pool: row 0 is the observation, and the rest members with error.

If the model is right the rows are exchangeable, so the observation's rank under any statistic that
treats them alike is a p-value.
"""

from collections.abc import Sequence

import numpy as np

from discrepant.core.arrays import Booleans, Floats
from discrepant.ensemble.data.pieces import average

SCALE_FLOOR = 0.1
"""No cell is scaled by less than this share of its variable's typical scale."""

_TIED = 1 - 1e-5  # statistics this close differ only by rounding
_TIE_BREAK = 1e-10


def pool_weights(weights: Floats) -> Floats:
    """The weights of a pool's rows. The observation counts as much as the heaviest member."""
    rows = np.concatenate([weights.max(axis=0, keepdims=True), weights])
    return rows / rows.sum(axis=0)


def standardise(
    observed: Floats, members: Floats, weights: Floats, *, unit: Floats, floor: Floats
) -> Floats:
    """The pool's z-scores, in single precision. `unit` is each cell's rough scale."""
    pool = np.zeros((len(members) + 1, len(observed)), np.float32)
    np.divide(members - observed, unit.astype(members.dtype), out=pool[1:], casting="same_kind")
    pool -= average(pool, weights).astype(np.float32)
    scale = np.maximum(np.sqrt(average(np.square(pool), weights)), floor / unit)
    pool *= (1 / np.where(scale > 0, scale, 1)).astype(np.float32)
    return pool


def borrow_missing(pool: Floats, present: Booleans, rng: np.random.Generator) -> None:
    """Give each missing score that of a random row of its cell.

    A score of zero would make its member look ordinary, and so the observation extreme.
    """
    rows, cells = np.nonzero(~present)
    donors = np.argsort(~present, axis=0, kind="stable")
    pool[rows, cells] = pool[donors[rng.integers(present.sum(axis=0)[cells]), cells], cells]


def cell_ranks(pool: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """Each cell's own p-value and absolute score, and each row's greatest rival score.

    A row's rivals are its scores in cells where it is at least as far out as the observation. Its
    other scores are those that the step-down procedure would have set aside by then.
    """
    size = np.abs(pool)
    rival = size >= size[0] * np.float32(_TIED)
    if weights.ndim == 1 and np.ptp(weights) == 0:
        own = rival.sum(axis=0, dtype=np.int32) * weights[0]
    else:
        own = average(rival.astype(float), weights)
    size *= rival
    return exact_share(own), size[0].copy(), size.max(axis=1)


def row_maxima(pool: Floats) -> Floats:
    return np.maximum(pool.max(axis=1), -pool.min(axis=1))


def uncapped(scores: Floats, weights: Floats) -> Floats:
    """Scores as if each row were left out of its own scale, which otherwise bounds them."""
    least = weights.min()
    return scores / np.sqrt(np.maximum(1 - np.square(scores) * least / (1 - least), 1e-3))


def share_at_least(values: Floats, statistics: Floats, weights: Floats) -> Floats:
    """For each value, the weight of the rows whose statistic, which is not negative, reaches it."""
    order = np.argsort(statistics)
    above = np.append(np.cumsum(weights[order][::-1])[::-1], 0)
    return exact_share(above[np.searchsorted(statistics[order], values * _TIED)])


def p_value(statistics: Floats, weights: Floats) -> float:
    return float(share_at_least(statistics[:1], statistics, weights)[0])


def exact_share(weight: Floats) -> Floats:
    """A sum of weights without its rounding error, so that 5 rows of 100 are 0.05 exactly."""
    return np.minimum(np.round(weight, 12), 1)


def headline(cases: Sequence[Sequence[Floats]], weights: Floats) -> float:
    """Several tests as one: the rank of the observation's least p-value among every row's.

    `cases` holds each test's statistics under each assumption about the error. The observation gets
    the benefit of the doubt in each test, and is then ranked against each case's members.
    """
    scores = np.array([[_scores(test, weights) for test in case] for case in cases])
    own = scores[:, :, 0].max(axis=0).min()
    as_extreme = scores[:, :, 1:].min(axis=1) <= own + _TIE_BREAK * 1e-4
    return float(exact_share(weights[0] + np.max(as_extreme @ weights[1:])))


def _scores(statistics: Floats, weights: Floats) -> Floats:
    """Every row's p-value, nudged so that of two equal ones the more outlying is the less.

    A row's own weight is left out, or every light member would outrank the observation.
    """
    statistics = statistics.astype(float)
    size = (statistics - statistics.mean()) / (statistics.std() + 1e-5 * statistics.mean() or 1)
    return share_at_least(statistics, statistics, weights) - weights - _TIE_BREAK * size
