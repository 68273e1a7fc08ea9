"""What `constrain` and `calibrate` start from: the runs, what `check` finds, and an emulator."""

from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np

from discrepant.calibration.emulation.complete import complete_runs
from discrepant.calibration.parameters.settings import (
    Design,
    Parameters,
    Ranges,
    RunSettings,
    open_design,
    settings_of,
)
from discrepant.calibration.parameters.waves import left_out_together
from discrepant.core.arrays import Booleans, Floats, Integers
from discrepant.core.errors import InputError
from discrepant.core.executor import one_thread
from discrepant.core.names import Texts
from discrepant.core.notes import Notes
from discrepant.core.options import ComparisonOptions
from discrepant.core.progress import progress_bar
from discrepant.ensemble.analysis import Analysis, analyse
from discrepant.ensemble.data.prepare import prepare
from discrepant.ensemble.data.problem import Problem
from discrepant.ensemble.products import named_products
from discrepant.gp.emulator_field import FieldEmulator, check_field_size
from discrepant.io.gridded import is_gridded


@dataclass(frozen=True, kw_only=True, eq=False)
class Material:
    """What the user gave, read and validated."""

    problem: Problem
    product: Any
    """The observations, unread."""
    design: Design
    settings: RunSettings
    """Of all the problem's members."""
    notes: Notes


@dataclass(frozen=True, kw_only=True, eq=False)
class Training:
    problem: Problem
    """On the scale of the tests: the user's, or its logarithm."""
    settings: RunSettings
    """Of all the problem's members."""
    checked: Analysis
    runs: Floats
    """What the emulator learnt from: the problem's `members` by its `cells`."""
    members: Booleans
    cells: Integers
    emulator: FieldEmulator
    notes: Notes


def read_material(
    ensemble: Any,
    observations: Any,
    *,
    design: Any,
    parameters: Parameters,
    ranges: Ranges | None,
    categorical: Texts,
    workers: int | None,
    options: ComparisonOptions,
) -> Material:
    notes = Notes()
    known = open_design(
        _own_design(ensemble) if design is None else design,
        parameters=parameters,
        ranges=ranges,
        categorical=categorical,
        member_dim=options.get("member_dim"),
        notes=notes,
    )
    product = _one_product(observations, ensemble, options)
    problem = prepare(
        ensemble, product, design=known.table, workers=workers, notes=notes, **options
    )
    assert problem.design is not None
    check_field_size(len(problem.positions), len(problem.observed))
    weights = options.get("weights")
    settings = settings_of(known, problem.design, problem.outputs.index, notes, weights)
    return Material(problem=problem, product=product, design=known, settings=settings, notes=notes)


def train(
    material: Material, *, level: float, seed: int, workers: int | None, progress: bool
) -> Training:
    """Run `check`, and fit the emulator."""
    problem, settings, notes = material.problem, material.settings, material.notes
    checked = analyse(problem, level=level, seed=seed, workers=workers, progress=progress)

    problem = problem.scaled()
    with one_thread(), progress_bar("Emulating", show=progress):
        runs, members, cells = complete_runs(problem.members(), problem.names, notes)
        inputs, kinds = settings.inputs[members], settings.space.kinds
        groups = None if problem.groups is None else problem.groups[members]
        groups = left_out_together(groups, settings.space)
        emulator = FieldEmulator(inputs, runs, kinds=kinds, groups=groups, workers=workers)
    return Training(
        problem=problem,
        settings=settings,
        checked=checked,
        runs=runs,
        members=members,
        cells=np.flatnonzero(cells),
        emulator=emulator,
        notes=notes,
    )


def _own_design(ensemble: Any) -> Any:
    if isinstance(ensemble, list | tuple) and len(ensemble) == 1:
        ensemble = ensemble[0]
    is_table = isinstance(ensemble, str | PathLike | dict) or hasattr(ensemble, "columns")
    if not (is_table or is_gridded(ensemble)):
        raise InputError("Give the design: a table of the settings at which the members were run.")
    return ensemble


def _one_product(observations: Any, ensemble: Any, options: ComparisonOptions) -> Any:
    first, *others = named_products(observations, ensemble, options).values()
    if others:
        raise InputError("Give one observation product. Let its error cover the others.")
    return first
