"""Which outputs keep the ensemble from matching the observations."""

from bisect import bisect_left

import numpy as np

from discrepant.core.arrays import Booleans, Floats, Integers
from discrepant.ensemble.inference import ranks
from discrepant.ensemble.inference.pooled import Pooled

CAREFUL_STEPS = 8
_CANDIDATES = 6


def joint_conflicts(pooled: Pooled, among: Booleans, level: float) -> list[int]:
    """The outputs that must go before the joint test passes, and any that could go in their place.

    Each step removes the output whose removal raises the p-value most, out of the few that the
    members account for worst. After the first steps the worst go in growing batches.
    """
    if among.all() and pooled.joint_p_value > level:
        return []
    kept, removed = among.copy(), list[int]()
    while kept.any() and _standing(pooled, kept)[0] <= level:
        worst = _by_blame(pooled, kept)
        if len(removed) < CAREFUL_STEPS:
            going = [max(worst[:_CANDIDATES], key=lambda k: _standing(pooled, _toggled(kept, k)))]
        else:
            going = _as_many_as_needed(pooled, kept, worst[: len(removed) // 4], level)
        kept[going] = False
        removed += going
    return removed + _rivals(pooled, kept, removed, level)


def mean_joint_p_value(pooled: Pooled, kept: Booleans) -> float:
    """Of these outputs. Unlike the median over the pools, it does not move in steps."""
    return float(np.mean([p_value for p_value, _ in _by_pool(pooled, kept)]))


def _as_many_as_needed(pooled: Pooled, kept: Booleans, batch: list[int], level: float) -> list[int]:
    """The whole batch or, if the joint test passes without it, the shortest start that will do."""

    def passes(count: int) -> bool:
        return _standing(pooled, _toggled(kept, batch[:count]))[0] > level

    if not passes(len(batch)):
        return batch
    return batch[: bisect_left(range(len(batch)), True, lo=1, key=passes)]


def _rivals(pooled: Pooled, kept: Booleans, removed: list[int], level: float) -> list[int]:
    """When two outputs clash and either could go, the data cannot say which is wrong."""
    if not (kept.any() and 0 < len(removed) <= CAREFUL_STEPS):
        return []
    as_good = max(level, min(_standing(pooled, kept)[0] / 2, 2 * level))
    rivals: list[int] = []
    for output in removed:
        restored = _toggled(kept, output)
        if _standing(pooled, restored)[0] <= level:
            others = [k for k in _by_blame(pooled, restored)[:_CANDIDATES] if k != output]
            rivals += [k for k in others if _standing(pooled, _toggled(restored, k))[0] > as_good]
    return list(dict.fromkeys(rivals))


def _by_blame(pooled: Pooled, kept: Booleans) -> list[int]:
    return [int(k) for k in np.argsort(-unexplained(pooled, kept), kind="stable") if kept[k]]


def _toggled(outputs: Booleans, some: int | list[int]) -> Booleans:
    return outputs ^ np.isin(np.arange(len(outputs)), some)


def unexplained(pooled: Pooled, given: Booleans) -> Floats:
    """For each output, the squared miss that is left when the members are fitted to `given`."""
    cases = [case for pool in pooled.pools for case in pool]
    return np.mean([c.squares(c.only(given).contrast(), len(given)) for c in cases], axis=0)


def clashing_partner(members: Floats, observed: Floats, error: Floats, worst: int) -> int:
    """The output that, paired with the worst, puts the observation furthest from the members.

    `members` holds each member's mean for each output.
    """
    centre = np.nanmean(members, axis=0)
    scale = np.hypot(np.nanstd(members, axis=0), error)
    scale[scale == 0] = np.inf
    scores, z = np.nan_to_num((members - centre) / scale), (observed - centre) / scale
    correlation = scores[:, worst] @ scores / len(members)
    added = (z - correlation * z[worst]) ** 2 / (1.001 - correlation**2)
    others: Integers = np.delete(np.arange(len(observed)), worst)
    return int(others[np.argmax(added[others])])


def _standing(pooled: Pooled, kept: Booleans) -> tuple[float, float]:
    """The joint p-value of these outputs and, to break ties, how ordinary the observation is."""
    p_value, ordinariness = np.median(_by_pool(pooled, kept), axis=0)
    return float(p_value), float(ordinariness)


def _by_pool(pooled: Pooled, kept: Booleans) -> list[tuple[float, float]]:
    statistics = ([case.only(kept).joint_statistics() for case in pool] for pool in pooled.pools)
    return [
        max((ranks.p_value(each, pooled.weights), -each[0] / (each.mean() or 1)) for each in cases)
        for cases in statistics
    ]
