"""Settling, from headers and coordinates alone, how one variable will be compared."""

import math
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from discrepant.core.arrays import Integers, Variable
from discrepant.core.errors import InputError, counted, listing, refuse_above, unknown_name
from discrepant.core.notes import Notes
from discrepant.core.options import Field
from discrepant.fields.declarations import check_declarations, is_direction
from discrepant.fields.options import ENSEMBLE, MAX_CELLS, OBSERVATIONS, Ancillary
from discrepant.fields.sides import SideFiles, read_side
from discrepant.fields.sources.borrowed_grids import with_grid_file, with_shared_grid
from discrepant.fields.sources.headers import Header, read_headers
from discrepant.fields.sources.layouts import FieldLayout, selected
from discrepant.fields.sources.levels import level_pair
from discrepant.fields.sources.members import Members
from discrepant.fields.sources.pairing import paired
from discrepant.fields.sources.reading import Recipe, Sampling
from discrepant.fields.sources.records import Record, refuse_unlike_steps
from discrepant.fields.sources.variables import Pair
from discrepant.fields.space.interpolation import Interpolation
from discrepant.fields.space.plan import SpacePlan, plan_space
from discrepant.fields.space.points import sampled_cells
from discrepant.fields.space.regions import Regions
from discrepant.fields.space.vertical import si_factor
from discrepant.fields.streaming import Job
from discrepant.fields.times.matching import TimeRequest, plan_time
from discrepant.fields.times.plan import TimePlan, one_step
from discrepant.fields.times.readings import steps_at
from discrepant.fields.times.stamps import Stamps
from discrepant.fields.times.timelines import Timeline
from discrepant.fields.unit_matching import (
    SideUnits,
    error_conversion,
    labels_of,
    refuse_unlike_totals,
)
from discrepant.io.missing import Missing


@dataclass(frozen=True, eq=False)
class FieldRequest:
    """The options, parsed."""

    time: TimeRequest
    regions: Regions
    selection: Mapping[str, Any]
    units: Mapping[str | None, str]
    obs_units: Mapping[str | None, str]
    cell_areas: Field | None
    ancillary: Sequence[Ancillary]
    missing: Missing


@dataclass(frozen=True, eq=False)
class FieldPlan:
    job: Job
    sizes: dict[Hashable, int]
    """The dimensions of the compared cells, in the order in which they are computed."""
    coords: dict[Hashable, Variable]
    file_order: tuple[Hashable, ...]
    """The observations' own order of dimensions."""
    units: str
    sides: tuple[SideUnits, SideUnits]
    is_direction: bool


def plan_variable(
    pair: Pair,
    members: Members,
    observations: Sequence[Header],
    request: FieldRequest,
    notes: Notes,
) -> FieldPlan:
    errors = [each for each in request.ancillary if each.variable in (None, pair.name)]
    files = [*observations, *_error_headers(errors, observations)]
    read_runs = partial(
        read_side, ENSEMBLE, pair.name, pair.ensemble, members.groups, members.dim, request.units
    )
    runs, sizes_of_error = read_runs(notes), [each.name for each in errors]
    seen = read_side(
        OBSERVATIONS,
        pair.name,
        pair.observed,
        [files],
        None,
        request.obs_units,
        notes,
        sizes_of_error,
    )
    refuse_unlike_steps(runs.records)
    refuse_unlike_totals(runs.units, seen.units)

    ours, theirs = _prepared(runs.layout, seen.layout, request, notes)
    sampled = sampled_cells(ours.grid, theirs.grid, notes)
    grids = (ours.grid, theirs.grid) if sampled is None else (sampled[1], sampled[1])
    space = plan_space(*grids, request.regions, notes)
    pairing = paired(ours, theirs, pair.name, notes)
    if (levels := pairing.levels) is not None and levels.terms:
        runs = read_runs(notes, list(levels.terms.values()))
        levels = _with_factors(levels, runs.records[0])

    runs, seen = runs.like(seen, notes), seen.like(runs, notes)
    (record,), counts = seen.records, [members.count(group) for group in members.groups]
    readings, sampling = observations[0].readings, None
    if sampled is not None:
        sampling = _sampling(sampled[0], ours, runs.records, readings, request.time, notes)
    if readings is None:
        time = _plan_time(runs.records, counts, record.timeline, members, request.time, notes)
    elif sampling is None:
        raise InputError(f"The readings of {pair.name} need an ensemble on a map.")
    else:
        time = one_step(each.timeline for each in (*runs.records, record))
    sizes, coords = _compared_cells(pair.name, time, pairing.shared, space)
    if errors and (time.averages or space.averages):
        notes.add("Errors were averaged like the observations, as though they were fully shared.")

    sides, units = (runs.units, seen.units), seen.units.units or runs.units.units
    check_declarations(sides, notes, regridded=space.regrids, interpolated=levels is not None)
    blended = space.regrids or space.averages or levels or (sampling and sampling.blends)
    running = runs.recipe(pairing.ensemble, units, seen, request.missing, notes)
    observing = seen.recipe(pairing.observed, units, runs, request.missing, notes)
    job = Job(
        name=pair.name,
        records=list(zip(runs.records, counts, strict=True)),
        recipe=replace(running, levels=levels, sampling=sampling),
        observed=(record, observing),
        errors={each.name: _error_recipe(each, observing, seen, units, notes) for each in errors},
        time=time,
        space=space,
        dtype=np.dtype(np.float32 if runs.units.is_single else float),
        chunk=runs.chunk,
    )
    on_circle = is_direction(pair.name, sides, averaged=time.averages or bool(blended))
    return FieldPlan(job, sizes, coords, seen.file_order, units, sides, on_circle)


def _compared_cells(
    name: str, time: TimePlan, levels: Mapping[Hashable, Variable | int], space: SpacePlan
) -> tuple[dict[Hashable, int], dict[Hashable, Variable]]:
    """Their dimensions' lengths, and their coordinates."""
    dims = [*time.dims, *levels, *space.sizes]
    if twice := [dim for dim in dims if dims.count(dim) > 1]:
        raise InputError(f"{name} already has a dimension called {twice[0]}. Rename it.")
    lengths = {dim: each if isinstance(each, int) else each.size for dim, each in levels.items()}
    sizes = dict.fromkeys(time.dims, time.count) | lengths | space.sizes
    refuse_above(MAX_CELLS, math.prod(sizes.values()), f"cells of {name}")
    coords = {dim: each for dim, each in levels.items() if not isinstance(each, int)} | space.coords
    if time.coordinate is not None:
        coords[time.dims[0]] = time.coordinate
    return sizes, coords


def _error_headers(errors: Sequence[Ancillary], observations: Sequence[Header]) -> list[Header]:
    """The errors given as arrays, as though they were more files of observations."""
    known = [name for header in observations for name in header.entries]
    for each in errors:
        if each.values is None and each.name not in known:
            fields = [name for header in observations for name in header.fields]
            raise unknown_name(each.name, fields, kind="variable", place=OBSERVATIONS)
        if each.values is not None and observations[0].readings is not None:
            raise InputError("Give the errors of readings as a variable beside them, by its name.")
        if each.values is not None and each.name in known:
            raise InputError(f"The observations already have a variable called {each.name}.")
    given = [e.values.to_dataset(name=e.name) for e in errors if e.values is not None]
    return [replace(header, name="the error") for header in read_headers(given)]


def _prepared(
    ours: FieldLayout, theirs: FieldLayout, request: FieldRequest, notes: Notes
) -> tuple[FieldLayout, FieldLayout]:
    ours, theirs = (with_grid_file(each, request.cell_areas, notes) for each in (ours, theirs))
    ours, theirs = with_shared_grid(ours, theirs, notes)
    for dim, wanted in request.selection.items():
        levels = level_pair(ours, theirs)
        if levels and levels.ours.dim == dim and levels.theirs.dim is not None:
            # The ensemble keeps its levels, to interpolate between.
            own = levels.theirs.factor if levels.ours.formula else levels.ours.factor
            factor = levels.theirs.factor / own
            theirs = selected(theirs, levels.theirs.dim, wanted, OBSERVATIONS, notes, factor)
        elif dim in ours.others:
            ours = selected(ours, dim, wanted, ENSEMBLE, notes)
        elif dim in theirs.others:
            theirs = selected(theirs, dim, wanted, OBSERVATIONS, notes)
    return ours, theirs


def _with_factors(levels: Interpolation, record: Record) -> Interpolation:
    factors = {
        term: si_factor(record.tracks[name].pieces[0].entry.units)
        for term, name in levels.terms.items()
    }
    return replace(levels, factors={**factors, **levels.factors})


def _sampling(
    cells: Integers,
    layout: FieldLayout,
    records: Sequence[Record],
    readings: Stamps | None,
    request: TimeRequest,
    notes: Notes,
) -> Sampling | None:
    if readings is None:
        return None if np.array_equal(cells, np.arange(layout.cells[1])) else Sampling(cells)
    lines = dict.fromkeys(record.timeline for record in records)
    return Sampling(cells, {line: steps_at(line, readings, request, notes) for line in lines})


def _plan_time(
    records: Sequence[Record],
    counts: Sequence[int],
    observed: Timeline,
    members: Members,
    request: TimeRequest,
    notes: Notes,
) -> TimePlan:
    lines: Counter[Timeline] = Counter()
    for record, count in zip(records, counts, strict=True):
        lines[record.timeline] += count
    plan = plan_time(lines, observed, request, notes)
    short = np.repeat([record.timeline not in plan.weights for record in records], counts)
    if short.all():
        raise InputError("No member has all the times that are compared. Choose with --period.")
    if short.any():
        notes.add(
            f"Left out {counted(int(short.sum()), 'member')} that lack some of the compared "
            f"times: {listing(members.labels[short])}."
        )
    return plan


def _error_recipe(
    error: Ancillary, recipe: Recipe, seen: SideFiles, units: str, notes: Notes
) -> Recipe:
    name, squared = error.name, error.squared
    changes = {
        label: error_conversion(name, label, seen.units, units, squared=squared, notes=notes)
        for label in labels_of(seen.records, name)
    }
    conversions = {**recipe.conversions, name: changes}
    return replace(recipe, conversions=conversions, error=name, squared=squared)
