"""The function `constrain`."""

from typing import Any, Unpack

import numpy as np

from discrepant.calibration.emulation.training import read_material, train
from discrepant.calibration.matching.analysis import history_match
from discrepant.calibration.matching.flaws import TREATMENTS
from discrepant.calibration.matching.result import ConstrainResult
from discrepant.calibration.matching.search import POPULATION
from discrepant.calibration.matching.targets import Targets
from discrepant.calibration.parameters.settings import (
    Parameters,
    Ranges,
)
from discrepant.calibration.parameters.waves import as_next_wave
from discrepant.core.errors import InputError, listing
from discrepant.core.executor import one_thread
from discrepant.core.names import Texts
from discrepant.core.options import ComparisonOptions, shows_options
from discrepant.core.progress import progress_bar
from discrepant.core.seeds import Seed, seed_number
from discrepant.core.settings import as_settings
from discrepant.ensemble.analysis import check_settings
from discrepant.ensemble.result import CheckResult
from discrepant.ensemble.verdict import Reason


@shows_options
def constrain(
    ensemble: Any,
    observations: Any = None,
    *,
    design: Any = None,
    parameters: Parameters = (),
    ranges: Ranges | None = None,
    categorical: Texts = (),
    structural: str = "drop",
    cut: float | None = None,
    next_runs: int | None = None,
    level: float = 0.05,
    seed: Seed = 0,
    workers: int | None = None,
    progress: bool = True,
    **options: Unpack[ComparisonOptions],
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
        options: What to compare.

    Returns:
        A `ConstrainResult`.
    """
    seed = seed_number(seed)
    check_choices(structural, cut, next_runs, level)
    material = read_material(
        ensemble,
        observations,
        design=design,
        parameters=parameters,
        ranges=ranges,
        categorical=categorical,
        workers=workers,
        options=options,
    )
    training = train(material, level=level, seed=seed, workers=workers, progress=progress)
    problem, checked, space = training.problem, training.checked, training.settings.space
    with one_thread(), progress_bar("Constraining", show=progress) as report:
        found = history_match(
            space,
            training.emulator,
            Targets.of(problem, checked, training.runs, training.cells),
            problem.outputs.index,
            cut=cut,
            structural=structural,
            next_runs=10 * len(space.axes) if next_runs is None else next_runs,
            rng=np.random.default_rng(seed),
            report=report,
        )
    found["conflicts"] = tuple(dict.fromkeys([*_clashing(checked.result), *found["conflicts"]]))
    found["next_wave"] = as_next_wave(found["next_wave"], material.design.table)
    choices = {"parameters": space.names, "structural": structural, "cut": cut, "level": level}
    return ConstrainResult(
        **found,
        design=training.settings.table.set_axis(problem.names),
        check=checked.result,
        notes=(*training.notes, *_remarks(checked.result, found["cut"], cut)),
        seed=seed,
        settings=problem.settings | as_settings(choices),
    )


def check_choices(structural: str, cut: float | None, next_runs: int | None, level: float) -> None:
    """Refuse what cannot be used, before any file is read."""
    check_settings(level, "rmse", None)
    if structural not in TREATMENTS:
        choices = listing(map(repr, TREATMENTS))
        raise InputError(f"The choices for structural error are {choices}, not {structural!r}.")
    if cut is not None and not (isinstance(cut, int | float | np.number) and 0 < cut < np.inf):
        raise InputError(f"The cut must be a positive number, such as 3, not {cut!r}.")
    if next_runs is not None and next_runs not in range(POPULATION + 1):
        raise InputError(f"A next wave can have 0 to {POPULATION:,} runs, not {next_runs!r}.")


def _clashing(check: CheckResult) -> list[str]:
    """The outputs that are within reach alone, but not together with the rest."""
    reasons = check.outputs["reason"]
    return [name for name in check.conflicts if reasons[name] == Reason.CONFLICT]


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
