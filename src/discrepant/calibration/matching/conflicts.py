"""Which outputs are to blame when no setting is plausible."""

import numpy as np

from discrepant.calibration.matching.implausibility import Matcher
from discrepant.calibration.matching.search import Region
from discrepant.calibration.matching.survey import Survey
from discrepant.core.arrays import Floats, Integers

_MOST_SEARCHES = 6


def find_conflicts(
    survey: Survey, matcher: Matcher, output: Integers, table: Floats, region: Region, cut: float
) -> list[int]:
    """The outputs that must go for the empty `region` to fill, worst first.

    `output` numbers each cell's, and `table` is their implausibility at the survey's points. Where
    the removal of any one of several would do, all of those are named.
    """
    count = table.shape[1]
    left = np.isin(np.arange(count), output)
    conflicts: list[int] = []
    seen = table
    for _ in range(_MOST_SEARCHES):
        nearest = matcher.by_output(survey.space.inputs_at(region.nearest), output, count)
        seen = np.vstack([seen, nearest]) * left
        least = _least_without_each(seen.copy())
        ranked = [int(k) for k in np.lexsort((-seen.min(axis=0), least)) if left[k]]
        if enough := [k for k in ranked if least[k] <= cut]:
            return conflicts + enough
        conflicts.append(ranked[0])
        left[ranked[0]] = False
        region = survey.region(matcher.only(left[output]), table[:, left].max(axis=1), cut)
        if region.share:
            return conflicts
    # Many are to blame: name those that object where the fewest do.
    kindest = seen[np.argmin(np.sum(seen * left > cut, axis=1))] * left
    return conflicts + [int(k) for k in np.argsort(-kindest) if kindest[k] > cut]


def _least_without_each(table: Floats) -> Floats:
    """For each column, the least over the rows of the greatest of the other columns."""
    rows, worst = np.arange(len(table)), table.argmax(axis=1)
    least = np.full(table.shape[1], table[rows, worst].min())
    table[rows, worst] = 0
    np.minimum.at(least, worst, table.max(axis=1))
    return least
