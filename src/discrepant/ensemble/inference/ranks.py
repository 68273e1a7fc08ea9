"""Ranking the observation in a pool: row 0 is the observation, and the rest members with error.

If the model is right the rows are exchangeable, so the observation's rank under any statistic that
treats them alike is a p-value.
"""

from collections.abc import Sequence

import numpy as np

from discrepant.core.arrays import Floats
from discrepant.ensemble.data.pieces import average

_TIED = 1 - 1e-5  # statistics this close differ only by rounding
_TIE_BREAK = 1e-10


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


def critical(statistics: Floats, weights: Floats, level: float) -> float:
    """What the observation's statistic must exceed for a p-value of at most the level."""
    order = np.argsort(-statistics[1:])
    within = exact_share(weights[0] + np.cumsum(weights[1:][order])) <= level
    return float(statistics[1:][order[min(int(within.sum()), len(order) - 1)]])


def exact_share(weight: Floats) -> Floats:
    """A sum of weights without its rounding error, so that 5 rows of 100 are 0.05 exactly."""
    return np.minimum(np.round(weight, 12), 1)


def headline(
    common: Floats, cases: Sequence[Sequence[Floats]], weights: Floats
) -> tuple[float, ...]:
    """Several tests as one: the rank of the observation's least p-value among every row's.

    `common` holds one test's statistics, and `cases` the other tests' under each assumption about
    the error. The observation gets the benefit of the doubt in each test, and is then ranked
    against each case's members. After the headline come the p-values of those other tests.
    """
    statistics = np.array([[common, *case] for case in cases], float)
    shares = np.array([[share_at_least(each, each, weights) for each in c] for c in statistics])
    # Of two equal p-values the more outlying is the less. A row's own weight is left out, or every
    # light member would outrank the observation.
    mean = statistics.mean(axis=2, keepdims=True)
    scale = statistics.std(axis=2, keepdims=True) + 1e-5 * mean
    scores = shares - weights - _TIE_BREAK * (statistics - mean) / np.where(scale > 0, scale, 1)
    own = scores[:, :, 0].max(axis=0).min()
    as_extreme = scores[:, :, 1:].min(axis=1) <= own + _TIE_BREAK * 1e-4
    together = exact_share(weights[0] + np.max(as_extreme @ weights[1:]))
    return float(together), *shares[:, 1:, 0].max(axis=0).tolist()
