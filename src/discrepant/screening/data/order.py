"""Whether the order of the rows can say anything that the inputs do not.

Along a sweep, serial noise is a function of the swept input, and so cannot be told from a flaw.
"""

from typing import NamedTuple

import numpy as np
from scipy.stats import rankdata

from discrepant.core.arrays import Floats


class RowOrder(NamedTuple):
    is_sorted: bool
    """Whether some input tells each row's place."""
    is_swept: bool
    """Whether some input moves as if it were set: steadily, in stages, or run after run."""
    wanders: bool
    """Whether some other input drifts from row to row, as the weather does."""

    @classmethod
    def of(cls, points: Floats) -> RowOrder:
        ranks, rows = rankdata(points, axis=0), len(points)
        ranks = (ranks - ranks.mean(axis=0)) / ranks.std(axis=0)
        drifts = (ranks[1:] * ranks[:-1]).mean(axis=0) > max(0.2, 3 / np.sqrt(rows))
        steps = np.sign(np.diff(ranks, axis=0))
        moves = np.count_nonzero(steps, axis=0)
        turns = np.array([np.count_nonzero(np.diff(column[column != 0])) for column in steps.T])
        levels = np.array([len(np.unique(column)) for column in ranks.T])
        # A sweep turns twice in a run through its levels. What wanders turns every other step.
        steady = (turns <= np.maximum(1 / 3, 2 / levels) * moves) | (moves < rows / 2)
        trend = np.abs(np.linspace(-1, 1, rows) @ ranks) * np.sqrt(3) / (rows + 1)
        is_sorted = (trend > 0.95) & (moves > rows / 2)
        return cls(
            bool(is_sorted.any()),
            bool((is_sorted | (drifts & steady)).any()),
            bool((drifts & ~steady & ~is_sorted).any()),
        )
