"""What history matching works on: the observations, and what `check` made of them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from discrepant.core.arrays import Booleans, Floats, Integers
from discrepant.ensemble.analysis import Analysis
from discrepant.ensemble.data.problem import Problem
from discrepant.ensemble.errors.models import ErrorModel
from discrepant.ensemble.inference.doubts import Doubts


@dataclass(frozen=True, kw_only=True, eq=False)
class Targets:
    """The arrays run over cells, unless they say otherwise."""

    observed: Floats
    absolute_variance: Floats
    relative_variance: Floats
    """The error's variance is the absolute one, plus this times the true value squared."""
    observe: Callable[[Floats, np.random.Generator], Floats]
    """Adds observation error to rows of true values."""
    variable: Integers
    output: Integers
    """The number of each cell's output."""
    doubts: Doubts
    flawed: Booleans
    """For each output, whether `check` drops it."""

    @classmethod
    def of(cls, problem: Problem, checked: Analysis, runs: Floats, cells: Integers) -> Self:
        """From a problem on the scale of its tests. `runs` holds the values in these `cells`."""
        error, result = problem.error.take(cells), checked.result
        doubts = checked.doubts()
        absolute, relative = _variance_law(error, runs)
        return cls(
            observed=problem.observed[cells].astype(float),
            absolute_variance=absolute,
            relative_variance=relative,
            observe=error.sample,
            variable=problem.variable[cells],
            output=problem.output[cells],
            doubts=replace(doubts, suspect=doubts.suspect[cells]),
            flawed=result.outputs["decision"].to_numpy() == "drop",
        )

    def count(self, cells: Booleans) -> Integers:
        """How many of these cells each output has."""
        return np.bincount(self.output[cells], minlength=len(self.flawed))

    def total(self, values: Floats) -> Floats:
        """The sum over each output's cells."""
        return np.bincount(self.output, values, len(self.flawed)).astype(float)


def _variance_law(error: ErrorModel, runs: Floats) -> tuple[Floats, Floats]:
    """The absolute and relative variances that agree with an error at both ends of the runs.

    That is exact for every error but a user's sampler, and an absolute one on the log scale.
    """
    low, high = runs.min(axis=0).astype(float), runs.max(axis=0).astype(float)
    ends = np.clip(0, low, high), np.where(high > -low, high, low)  # nearest zero, and furthest
    near, far = (np.broadcast_to(error.variance(end[np.newaxis]), (1, len(end)))[0] for end in ends)
    gap = ends[1] ** 2 - ends[0] ** 2
    relative = np.maximum(far - near, 0) / np.where(gap > 0, gap, np.inf)
    return np.maximum(near - relative * ends[0] ** 2, 0), relative
