"""One screening for each day or group."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from discrepant.core.errors import InputError, counted, listing, refuse_above
from discrepant.core.executor import run_tasks
from discrepant.core.notes import Notes
from discrepant.io.quantities import Quantity, is_missing
from discrepant.screening.analysis import analyse
from discrepant.screening.budget import fewest_calls
from discrepant.screening.posing.request import Options, Request, described
from discrepant.screening.results.grouped import GroupedScreenResult
from discrepant.screening.results.result import ScreenResult
from discrepant.screening.simulator.binding import bind
from discrepant.screening.simulator.simulator import WITNESS_SCORES

MAX_GROUPS = 2_000


def screen_groups(
    frame: pd.DataFrame,
    request: Request,
    options: Options,
    *,
    notes: Notes,
    rng: np.random.Generator,
    workers: int | None,
    report: Callable[[float], None],
) -> GroupedScreenResult:
    by = request.by
    assert by is not None
    parts = _split(frame, by, notes)
    results, failed = {}, {}
    tasks = zip(parts.values(), rng.spawn(len(parts)), strict=True)
    largest = max(parts.values(), key=len).dropna(subset=list(request.model_columns.values()))
    witness = bind(request.model, request.parameters, request.model_columns, largest).witness()
    screen_one = partial(_screen_group, request, _shared(options, request, len(parts)))
    outcomes = run_tasks(screen_one, tasks, workers=workers, witness=witness)
    for done, (name, outcome) in enumerate(zip(parts, outcomes, strict=True), start=1):
        if isinstance(outcome, str):
            failed[name] = outcome
            notes.add(f"Group {name} could not be screened. {outcome}")
        else:
            results[name] = outcome
        report(done / len(parts))
    if not results:
        name, cause = next(iter(failed.items()))
        raise InputError(f"No group by {by.name} could be screened. In group {name}: {cause}")
    notes.add(*_pooled_notes(results))
    return GroupedScreenResult(
        notes=tuple(notes),
        seed=options.seed,
        settings=described(request, options),
        by=by.name,
        threshold=options.threshold,
        results=results,
        failed=failed,
    )


def _shared(options: Options, request: Request, groups: int) -> Options:
    """Each group has an equal share of the calls, less those of the witness."""
    if options.max_calls is None or options.max_calls == math.inf or request.model.elementwise:
        return options
    if options.max_calls < (least := groups * fewest_calls(request) + len(WITNESS_SCORES)):
        raise InputError(f"For {counted(groups, 'group')}, max_calls must be at least {least:,}.")
    return replace(options, max_calls=(options.max_calls - len(WITNESS_SCORES)) // groups)


def _screen_group(
    request: Request, options: Options, task: tuple[pd.DataFrame, np.random.Generator]
) -> ScreenResult | str:
    try:
        return analyse(task[0], request, options, notes=Notes(), rng=task[1], workers=1)
    except InputError as error:
        return str(error)


def _split(frame: pd.DataFrame, by: Quantity, notes: Notes) -> dict[str, pd.DataFrame]:
    keys = by.values(frame)
    missing = is_missing(keys)
    if missing.any():
        notes.add(f"Left out {counted(int(missing.sum()), 'row')} with no value of {by.name}.")
    if missing.all():
        raise InputError(f"{by.name!r} has no usable value on any row.")
    frame, keys = frame[~missing], keys[~missing]
    if keys.dtype.kind == "M":
        if (keys != keys.astype("datetime64[D]")).any():
            notes.add(f"Grouped {by.name} by calendar day.")
        keys = keys.astype("datetime64[D]")
    levels, group = np.unique(
        keys if keys.dtype.kind == "f" else keys.astype(str), return_inverse=True
    )
    refuse_above(MAX_GROUPS, len(levels), f"groups by {by.name}")
    names = [f"{level:.15g}" if keys.dtype.kind == "f" else str(level) for level in levels]
    parts = {names[int(str(index))]: part for index, part in frame.groupby(group)}
    by_number = np.argsort(pd.to_numeric(names, errors="coerce"), kind="stable")
    return {names[index]: parts[names[index]] for index in by_number}


def _pooled_notes(results: dict[str, ScreenResult]) -> list[str]:
    """The groups' own notes: those that several share, and a count of the rest."""
    where: dict[str, list[str]] = {}
    for name, result in results.items():
        for note in result.notes:
            where.setdefault(note, []).append(name)
    commonest = sorted(where, key=lambda note: -len(where[note]))
    pooled = [
        note if len(where[note]) == len(results) else f"In {listing(where[note], 3)}: {note}"
        for note in commonest[:12]
    ]
    if rest := len(commonest) - len(pooled):
        pooled.append(f"The groups' own results hold {counted(rest, 'more note')}.")
    return pooled
