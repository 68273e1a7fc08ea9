"""How far each output and cell is in doubt, from 0 to 1.

A decision to keep or drop flips at the level, and at the level the draws of error decide it. What
is built on these numbers instead changes little when a p-value changes little.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from discrepant.core.arrays import Booleans, Floats
from discrepant.ensemble.data.problem import Problem
from discrepant.ensemble.inference.conflicts import joint_conflicts, mean_joint_p_value
from discrepant.ensemble.inference.pooled import Pooled, mean_cell_p_values

FULL_DOUBT, NO_DOUBT = 1.2, 2.6
"""In multiples of the level. The first leaves a margin for the outputs that chance would drop."""


@dataclass(frozen=True, eq=False)
class Doubts:
    out_of_reach: Floats
    """For each output, by its cells' adjusted p-values. It is 1 if `check` drops it for those."""
    conflicting: Floats
    """For each output, by the joint test. It is 1 if `check` drops it for that."""
    suspect: Floats
    """For each cell, by its own p-value. It is a half at the level."""


def find_doubts(
    problem: Problem,
    moments: dict[str, Any],
    pooled: Pooled,
    dropped: Booleans,
    *,
    level: float,
    seed: int,
    workers: int | None,
) -> Doubts:
    """`problem` and `moments` are on the scale of the tests."""

    def doubt(p_values: Floats | float) -> Floats:
        return np.clip((NO_DOUBT - np.divide(p_values, level)) / (NO_DOUBT - FULL_DOUBT), 0, 1)

    is_clear = min(float(pooled.p_adjusted.min()), pooled.joint_p_value) > 2 * NO_DOUBT * level
    if not dropped.any() and (is_clear or pooled.weights[0] > level + 1e-12):
        return Doubts(np.zeros(len(dropped)), np.zeros(len(dropped)), np.zeros(len(problem.output)))
    own, adjusted = mean_cell_p_values(problem, moments, pooled, seed=seed, workers=workers)
    missed = problem.least_by_output(pooled.p_adjusted) <= level
    conflicting = (dropped & ~missed).astype(float)
    if not dropped.all() and (near := doubt(mean_joint_p_value(pooled, ~dropped))):
        conflicting[joint_conflicts(pooled, ~dropped, NO_DOUBT * level)] = near
    return Doubts(
        np.maximum(missed, doubt(problem.least_by_output(adjusted))),
        conflicting,
        np.clip(1.5 - own / level, 0, 1),
    )
