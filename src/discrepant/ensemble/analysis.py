"""From a prepared problem to the result of `check`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from discrepant.core.arrays import Floats
from discrepant.core.errors import InputError
from discrepant.core.executor import one_thread, stream_tasks
from discrepant.core.progress import progress_bar
from discrepant.ensemble import findings
from discrepant.ensemble.data.mistakes.review import review
from discrepant.ensemble.data.pieces import Piece, gather, pieces
from discrepant.ensemble.data.problem import Problem
from discrepant.ensemble.inference.decisions import decide, output_table
from discrepant.ensemble.inference.doubts import Doubts, find_doubts
from discrepant.ensemble.inference.pooled import pooled_tests
from discrepant.ensemble.published import describe
from discrepant.ensemble.published.algorithms import Statistic
from discrepant.ensemble.published.diagnostic import checked_draws, diagnose, statistic_name
from discrepant.ensemble.result import CheckResult
from discrepant.ensemble.verdict import CheckOutcome

_VALUES_IN_DRAWS = 100_000_000


@dataclass(frozen=True, eq=False)
class Analysis:
    result: CheckResult
    doubts: Callable[[], Doubts]
    """Works out the same findings as degrees, over the problem's outputs and tested cells."""


def check_settings(level: float, statistic: str | Statistic, draws: int | None) -> None:
    """Refuse what `analyse` cannot use, before any file is read."""
    if not isinstance(level, float | np.floating) or not 0 < level < 1:
        raise InputError(f"The level must lie between 0 and 1, such as 0.05, not {level!r}.")
    statistic_name(statistic)
    if draws is not None:
        checked_draws(draws)


def analyse(
    problem: Problem,
    *,
    level: float = 0.05,
    statistic: str | Statistic = "rmse",
    draws: int | None = None,
    seed: int = 0,
    workers: int | None = None,
    progress: bool = True,
) -> Analysis:
    check_settings(level, statistic, draws)
    problem = problem.only_voters()
    test = partial(_test, level=level, statistic=statistic, seed=seed, workers=workers)
    found = test(problem, draws=draws, progress=progress)
    if found.result.outcome is CheckOutcome.NO_SIGN:
        return found

    def p_value(corrected: Problem) -> float:
        return test(corrected, draws=2, progress=False).result.p_value

    mistakes, after = review(problem, found.result.fields, p_value)
    result = replace(found.result, mistakes=mistakes, p_value_if_corrected=after)
    return replace(found, result=result)


def _test(
    problem: Problem,
    *,
    level: float,
    statistic: str | Statistic,
    draws: int | None,
    seed: int,
    workers: int | None,
    progress: bool,
) -> Analysis:
    few_cells = len(problem.observed) <= findings.FEW_CELLS
    # Algorithm 3 is not the verdict, so on a map it must not take most of the time.
    affordable = min(max(_VALUES_IN_DRAWS // len(problem.observed), 100), 1_000)
    draws = draws or (describe.PUBLISHED_DRAWS if few_cells else affordable)
    with one_thread(), progress_bar("Checking", show=progress) as report:
        cells, means = _describe(problem, seed, draws if few_cells else None, workers)
        report(0.3)
        scaled = problem.scaled()
        moments = (
            cells
            if scaled is problem
            else gather(stream_tasks(describe.moments, pieces(scaled), workers=workers))
        )
        pooled = pooled_tests(scaled, moments, level=level, seed=seed, workers=workers)
        if_independent = pooled.if_independent()
        report(0.7)
        cells |= {"p_value": pooled.p_cell, "p_adjusted": pooled.p_adjusted}
        cells |= findings.misses(cells, problem.observed)
        with np.errstate(over="ignore"):
            reach = pooled.reach if scaled is problem else np.exp(pooled.reach)
        table = output_table(problem, cells, reach, level)
        outputs, conflicts = decide(table, scaled, moments, pooled, level)
        diagnostic = _diagnostics(problem, statistic, draws, seed, workers)

    output_members = findings.output_members(problem, outputs, means, conflicts)
    error = findings.error_words(problem)
    settings = {"level": level, "statistic": statistic_name(statistic), "draws": draws}
    result = CheckResult(
        p_value=pooled.p_value,
        cell_p_value=float(pooled.p_adjusted.min()),
        field_p_value=pooled.field_p_value,
        joint_p_value=pooled.joint_p_value,
        p_value_if_independent=if_independent,
        level=float(level),
        least_p_value=round(float(pooled.weights[0]), 12),
        members=len(problem.weights),
        distinct_settings=None if problem.groups is None else len(pooled.weights) - 1,
        blind=findings.blind_outputs(problem, cells, reach),
        error=error,
        conflicts=tuple(outputs.index[conflicts]),
        conflict_pair=findings.conflict_pair(outputs, output_members, conflicts),
        fields=findings.fields(problem, cells, level),
        outputs=outputs,
        output_members=output_members,
        samples=findings.samples(problem, cells, seed),
        diagnostic=diagnostic,
        notes=(*problem.notes, *findings.remarks(problem)),
        seed=seed,
        settings=problem.settings | {name: str(value) for name, value in settings.items()},
    )
    dropped = outputs["decision"].to_numpy() == "drop"
    how = partial(find_doubts, level=level, seed=seed, workers=workers)
    return Analysis(result, partial(how, scaled, moments, pooled, dropped))


def _describe(
    problem: Problem, seed: int, draws: int | None, workers: int | None
) -> tuple[dict[str, Any], Floats]:
    """The findings by cell, and each member's mean for each output."""
    sums = np.zeros((len(problem.weights), len(problem.outputs)))
    parts = []
    work = partial(_describe_piece, seed=seed, draws=draws)
    for cells, (outputs, its_sums) in stream_tasks(work, pieces(problem), workers=workers):
        parts.append(cells)
        sums[:, outputs] += its_sums
    if any("kl" in part for part in parts):  # a variable without error has no such measures
        for part in parts:
            for name in ("kl", "bhattacharyya"):
                part.setdefault(name, np.full_like(part["emd"], np.nan))
    return gather(parts), sums / np.bincount(problem.output, problem.area)


def _describe_piece(piece: Piece, *, seed: int, draws: int | None) -> tuple[dict[str, Any], Any]:
    cells = describe.moments(piece) | {"p_published": describe.published_p(piece, seed=seed)}
    if draws:
        cells["p_absolute"] = describe.absolute_p(piece, seed=seed, draws=draws)
    return cells | describe.distance_measures(piece, seed=seed), describe.output_sums(piece)


def _diagnostics(
    problem: Problem, statistic: str | Statistic, draws: int, seed: int, workers: int | None
) -> xr.Dataset:
    found = [
        diagnose(problem, block, statistic=statistic, draws=draws, seed=seed, workers=workers)
        for block in problem.blocks
    ]
    return xr.Dataset(
        {
            "observed": ("variable", [each.observed for each in found]),
            "p_value": ("variable", [each.p_value for each in found]),
            "null": (("variable", "draw"), np.array([each.null for each in found])),
        },
        {"variable": pd.Index([block.name for block in problem.blocks], dtype=object)},
        {"statistic": statistic_name(statistic)},
    )
