"""Keep, drop or uninformative: whether each output is fit to calibrate on."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtri, ndtri

from discrepant.core.arrays import Booleans, Floats, Integers
from discrepant.ensemble.data.problem import Problem
from discrepant.ensemble.inference.conflicts import CAREFUL_STEPS, joint_conflicts, unexplained
from discrepant.ensemble.inference.pooled import Pooled
from discrepant.ensemble.verdict import Reason

UNINFORMATIVE = 0.5
"""With a spread under this share of the error, an observation takes away under a fifth of the
members' variance."""


def output_table(
    problem: Problem, cells: dict[str, Any], reach: Floats, level: float
) -> pd.DataFrame:
    """A row an output, summing up its cells. `reach` holds the ends of what would pass in each."""
    starts = problem.starts

    def mean(values: Floats) -> Floats:
        return np.add.reduceat(problem.area * values, starts) / np.add.reduceat(
            problem.area, starts
        )

    columns = {
        "p_adjusted": problem.least_by_output(cells["p_adjusted"]),
        "cells": np.bincount(problem.output),
        "cells_inconsistent": np.add.reduceat(cells["p_adjusted"] <= level, starts, dtype=int),
        "observed": mean(problem.observed),
        "mean": mean(cells["mean"]),
        "spread": np.sqrt(mean(cells["spread"] ** 2)),
        "error": np.sqrt(mean(cells["error"] ** 2)),
        "detectable_miss": mean(np.ptp(reach, axis=0) / 2),
    }
    return pd.DataFrame(columns, problem.outputs.index)


def decide(
    table: pd.DataFrame, problem: Problem, moments: dict[str, Any], pooled: Pooled, level: float
) -> tuple[pd.DataFrame, list[int]]:
    """The table with its decisions, and the dropped outputs, worst first.

    `problem` and `moments` are on the scale of the tests.
    """
    squares = (moments["mean"] - problem.observed) ** 2
    variance = moments["spread"] ** 2 + moments["error"] ** 2
    missed = table["cells_inconsistent"].to_numpy() > 0
    share_missed = (table["cells_inconsistent"] / table["cells"]).to_numpy()
    worst_z = np.maximum.reduceat(_ratio(squares, variance), problem.starts)
    order = np.lexsort([-worst_z, -share_missed])
    clashing = joint_conflicts(pooled, ~missed, level)
    conflicts = [*map(int, order[missed[order]]), *clashing]

    dropped = np.isin(np.arange(len(table)), conflicts)
    extra = np.zeros(len(table))
    if conflicts:
        alone = _variance_to_reach(squares, variance, problem.output, dropped, level)
        left = unexplained(pooled, ~dropped)
        for each in clashing[: 2 * CAREFUL_STEPS]:  # against the very outputs that it clashes with
            left[each] = unexplained(pooled, ~missed & (np.arange(len(table)) != each))[each]
        fitted = _variance_to_fit(left, problem.output, pooled, moments, level)
        extra = np.maximum(alone, fitted).clip(_variance_to_edge(problem, moments, pooled, level))
    reasons = {
        ("drop", Reason.OUT_OF_REACH): missed,
        ("drop", Reason.CONFLICT if len(table) > 1 else Reason.WRONG_PATTERN): dropped,
        ("uninformative", Reason.CONSTANT): table["spread"] == 0,
        ("uninformative", Reason.DROWNED): (table["spread"] < UNINFORMATIVE * table["error"]),
        ("keep", Reason.TOO_FEW): np.full(len(table), pooled.weights[0] > level + 1e-12),
        ("keep", Reason.WITHIN_REACH): np.full(len(table), True),
    }
    found = np.array([*reasons.values()]).argmax(axis=0)
    decisions = pd.DataFrame(np.array(list(reasons))[found], table.index, ["decision", "reason"])
    # A miss widens its own cell's scale, and with too few members none can be seen.
    table.loc[missed | (pooled.weights[0] > level + 1e-12), "detectable_miss"] = np.nan
    table = table.assign(extra_error=np.where(dropped, np.sqrt(extra), np.nan))
    return pd.concat([decisions, table, problem.outputs], axis=1), conflicts


def _variance_to_reach(
    squares: Floats, variance: Floats, output: Integers, dropped: Booleans, level: float
) -> Floats:
    """The further variance at which neither an output's worst miss nor their sum is remarkable."""
    at = dropped[output]
    squares, variance, starts = squares[at], variance[at], _starts(output[at])
    count = np.bincount(output)[dropped]
    chance = min(2 * level, 0.5)
    # The worst of many independent errors is as often above its median as below.
    worst = np.maximum(-ndtri(chance / 2), ndtri((1 + 0.5 ** (1 / count)) / 2))
    low = np.maximum.reduceat(squares / np.repeat(worst**2, count) - variance, starts).clip(0)
    allowed = chdtri(count, chance)
    high = np.maximum(low, np.add.reduceat(squares, starts) / allowed)
    for _ in range(20):
        middle = (low + high) / 2
        total = np.add.reduceat(_ratio(squares, variance + np.repeat(middle, count)), starts)
        low, high = np.where(total > allowed, [middle, high], [low, middle])
    extra = np.zeros(len(dropped))
    extra[dropped] = high
    return extra


def _variance_to_edge(
    problem: Problem, moments: dict[str, Any], pooled: Pooled, level: float
) -> Floats:
    """The variance that reaches the nearest member. On a skewed cell's short side, that is most."""
    gap = np.maximum(moments["lowest"] - problem.observed, problem.observed - moments["highest"])
    lacking = np.square(gap.clip(0) / ndtri(min(level, 0.25))) - moments["error"] ** 2
    is_skewed_miss = (pooled.p_adjusted <= level) & (
        np.abs(problem.observed - moments["mean"]) < 2 * moments["spread"]
    )
    return np.maximum.reduceat(lacking * is_skewed_miss, problem.starts).clip(0)


def _variance_to_fit(
    left: Floats, output: Integers, pooled: Pooled, moments: dict[str, Any], level: float
) -> Floats:
    """The variance that accounts for what is left of a miss once the other outputs are matched."""
    count = np.bincount(output, pooled.stretch > 0)
    stated = np.bincount(output, (pooled.stretch * moments["error"]) ** 2)
    needed = left * count / chdtri(count, min(2 * level, 0.5))
    return (needed - stated) / np.bincount(output, pooled.stretch**2)


def _starts(output: Integers) -> Integers:
    return np.flatnonzero(np.diff(output, prepend=-1))


def _ratio(squares: Floats, variance: Floats) -> Floats:
    return np.divide(squares, variance, out=np.where(squares > 0, np.inf, 0), where=variance > 0)
