"""The function `constrain`."""

from os import PathLike
from typing import Any, Unpack, get_args

import numpy as np

from discrepant.calibration.emulation.complete import complete_runs
from discrepant.calibration.matching.analysis import history_match
from discrepant.calibration.matching.flaws import Structural
from discrepant.calibration.matching.result import ConstrainResult
from discrepant.calibration.matching.search import POPULATION
from discrepant.calibration.matching.targets import Targets
from discrepant.calibration.parameters.settings import (
    Parameters,
    Ranges,
    Settings,
    open_design,
    settings_of,
)
from discrepant.core.errors import InputError, listing
from discrepant.core.executor import one_thread
from discrepant.core.names import Texts
from discrepant.core.notes import Notes
from discrepant.core.progress import progress_bar
from discrepant.core.seeds import Seed, seed_number
from discrepant.ensemble.analysis import analyse, check_settings
from discrepant.ensemble.data.prepare import prepare
from discrepant.ensemble.data.problem import Problem
from discrepant.ensemble.options import Options, as_settings
from discrepant.ensemble.products import named_products
from discrepant.ensemble.result import CheckResult
from discrepant.gp.emulator_field import FieldEmulator, check_field_size
from discrepant.io.gridded import is_gridded


def constrain(
    ensemble: Any,
    observations: Any,
    *,
    design: Any = None,
    parameters: Parameters = (),
    ranges: Ranges | None = None,
    categorical: Texts = (),
    structural: Structural = "drop",
    cut: float | None = None,
    next_runs: int | None = None,
    level: float = 0.05,
    seed: Seed = 0,
    workers: int | None = None,
    progress: bool = True,
    **options: Unpack[Options],
) -> ConstrainResult:
    """Find the parameter settings that the trustworthy outputs do not rule out.

    This runs `check`, fits an emulator, and matches it to the observations.

    Args:
        ensemble: As for `check`.
        observations: As for `check`, but one product.
        design: The members' settings: a table with a row a run, joined to the members by label
            or else by order. By default it is looked for in the ensemble itself. Runs whose
            `from_prior` is false train the emulator, but `check` leaves them out.
        parameters: The design's columns to use. By default, all that are not labels. A mapping
            gives their `ranges` too.
        ranges: The parameters' ranges and scales, as for `design`. By default they are read off
            the design.
        categorical: The parameters whose numbers are only codes.
        structural: What becomes of an output with structural error: "drop" sets it aside,
            "tolerate" gives it the extra variance that it needs, and "keep" matches on it as it is.
        cut: The implausibility above which a setting is ruled out. By default it is set, at 3 or
            more, so that the true setting survives however many cells there are.
        next_runs: How many settings to propose for a next wave. By default, ten a parameter.
        level: The chance that `check` finds structural error where there is none.
        seed: The same seed gives the same result, whatever the number of workers.
        workers: The number of cores to use; by default all.
        progress: Whether to draw a progress bar on a terminal or in a notebook.
        options: Those of `check` that say what to compare, such as `error` and `variables`.

    Returns:
        A `ConstrainResult`.
    """
    seed, notes = seed_number(seed), Notes()
    _check_choices(structural, cut, next_runs, level)
    known = open_design(
        _own_design(ensemble) if design is None else design,
        parameters=parameters,
        ranges=ranges,
        categorical=categorical,
        member_dim=options.get("member_dim"),
        notes=notes,
    )
    problem = prepare(ensemble, _one_product(observations), workers=workers, **options)
    check_field_size(len(problem.positions), len(problem.observed))
    notes.add(*problem.notes)
    settings = settings_of(known, problem.input_labels, problem.outputs.index, notes)
    problem, settings = _in_common(problem, settings)
    checked = analyse(problem, level=level, seed=seed, workers=workers, progress=progress)

    with one_thread(), progress_bar("Constraining", show=progress) as report:
        problem = problem.scaled()
        runs, kept, cells = complete_runs(problem.members(), problem.names, notes)
        space = settings.space
        emulator = FieldEmulator(settings.inputs[kept], runs, kinds=space.kinds, workers=workers)
        report(0.4)
        found = history_match(
            space,
            emulator,
            Targets.of(problem, checked, runs, np.flatnonzero(cells)),
            problem.outputs.index,
            cut=cut,
            structural=structural,
            next_runs=10 * len(space.axes) if next_runs is None else next_runs,
            rng=np.random.default_rng(seed),
            report=report,
        )
    found["conflicts"] = tuple(dict.fromkeys([*_clashing(checked.result), *found["conflicts"]]))
    choices = {"parameters": space.names, "structural": structural, "cut": cut, "level": level}
    return ConstrainResult(
        **found,
        design=settings.table.set_axis(problem.names),
        check=checked.result,
        notes=(*notes, *_remarks(checked.result, found["cut"], cut)),
        seed=seed,
        settings=problem.settings
        | as_settings({k: v for k, v in choices.items() if v is not None}),
    )


def _check_choices(structural: str, cut: float | None, next_runs: int | None, level: float) -> None:
    check_settings(level, "rmse", None)
    if structural not in get_args(Structural.__value__):
        choices = listing(map(repr, get_args(Structural.__value__)))
        raise InputError(f"The choices for structural error are {choices}, not {structural!r}.")
    if cut is not None and not (isinstance(cut, int | float | np.number) and 0 < cut < np.inf):
        raise InputError(f"The cut must be a positive number, such as 3, not {cut!r}.")
    if next_runs is not None and next_runs not in range(POPULATION + 1):
        raise InputError(f"A next wave can have 0 to {POPULATION:,} runs, not {next_runs!r}.")


def _own_design(ensemble: Any) -> Any:
    if isinstance(ensemble, list | tuple) and len(ensemble) == 1:
        ensemble = ensemble[0]
    is_table = isinstance(ensemble, str | PathLike | dict) or hasattr(ensemble, "columns")
    if not (is_table or is_gridded(ensemble)):
        raise InputError("Give the design: a table of the settings at which the members were run.")
    return ensemble


def _one_product(observations: Any) -> Any:
    first, *others = named_products(observations).values()
    if others:
        raise InputError("Give one observation product. Let its error cover the others.")
    return first


def _in_common(problem: Problem, settings: Settings) -> tuple[Problem, Settings]:
    """Both, on the members that have values and a row of the design."""
    _, rows, settled = np.intersect1d(problem.positions, settings.members, return_indices=True)
    settings = settings.take(settled)
    return problem.take(rows).leaving_out(~settings.from_prior), settings


def _clashing(check: CheckResult) -> list[str]:
    """The outputs that are within reach alone, but not together with the rest."""
    reasons = check.outputs["reason"]
    return [name for name in check.conflicts if reasons[name] == "conflicts with the rest"]


def _remarks(check: CheckResult, cut: float, stated_cut: float | None) -> list[str]:
    remarks = []
    if check.error is None:
        remarks.append("The observation error was taken as zero, which may rule out too much.")
    if check.settings.get("log"):
        remarks.append("The match, the tolerances and the emulator are on the log scale.")
    if check.too_few_members:
        remarks.append("There are too few members to find structural error, so none was set aside.")
    if stated_cut is None:
        remarks.append(f"The cut of {cut:.2f} was set so that a member taken as the truth passes.")
    return remarks
