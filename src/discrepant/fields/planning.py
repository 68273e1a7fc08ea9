"""Settling, from headers and coordinates alone, how one variable will be compared."""

import math
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import xarray as xr

from discrepant.core.errors import InputError, counted, listing, refuse_above, unknown_name
from discrepant.core.notes import Notes
from discrepant.fields.options import Ancillary, Field
from discrepant.fields.sides import ENSEMBLE, OBSERVATIONS
from discrepant.fields.sources import layouts
from discrepant.fields.sources.headers import Header, read_headers
from discrepant.fields.sources.layouts import Layout
from discrepant.fields.sources.members import Members
from discrepant.fields.sources.reading import Recipe
from discrepant.fields.sources.records import Record, Recorder
from discrepant.fields.sources.variables import Pair
from discrepant.fields.space.masks import with_areas
from discrepant.fields.space.plan import plan_space
from discrepant.fields.space.regions import Regions
from discrepant.fields.streaming import Job
from discrepant.fields.times.matching import TimeRequest, plan_time
from discrepant.fields.times.plan import TimePlan
from discrepant.fields.times.timelines import Timeline
from discrepant.fields.unit_matching import SideUnits, error_conversion, labels_of, side_units
from discrepant.io.gridded import opened

MAX_STEP = 100_000_000
"""Values of one member at one time, as read."""
MAX_CELLS = 20_000_000
"""Of one variable, as compared."""


@dataclass(frozen=True, eq=False)
class Request:
    """The options, parsed."""

    time: TimeRequest
    regions: Regions
    selection: Mapping[str, Any]
    units: Mapping[str | None, str]
    obs_units: Mapping[str | None, str]
    cell_areas: Field | None
    ancillary: Sequence[Ancillary]


@dataclass(frozen=True, eq=False)
class Plan:
    job: Job
    sizes: dict[Hashable, int]
    """The dimensions of the compared cells, in the order in which they are computed."""
    coords: dict[Hashable, xr.Variable]
    file_order: tuple[Hashable, ...]
    """The observations' own order of dimensions."""
    units: str
    sides: tuple[SideUnits, SideUnits]


def plan_variable(
    pair: Pair, members: Members, observations: Sequence[Header], request: Request, notes: Notes
) -> Plan:
    recorder = Recorder(ENSEMBLE, notes)
    records = [recorder.record(group, pair.ensemble.inputs) for group in members.groups]
    counts = [members.count(group) for group in members.groups]
    errors = [each for each in request.ancillary if each.variable in (None, pair.name)]
    observations = [*observations, *_error_headers(errors, observations)]
    needed = [*pair.observed.inputs, *(each.name for each in errors)]
    seen = Recorder(OBSERVATIONS, notes).record(observations, needed)

    ours, chunk, _ = _layout(records[0], pair.ensemble.inputs, members.dim, ENSEMBLE, notes)
    theirs, _, file_order = _layout(seen, pair.observed.inputs, None, OBSERVATIONS, notes)
    ours, theirs = _prepared(ours, theirs, request, notes)
    ours, theirs, levels = layouts.paired(ours, theirs, pair.name, notes)
    space = plan_space(ours.grid, theirs.grid, request.regions, notes)
    time = _plan_time(records, counts, seen.timeline, members, request.time, notes)

    sizes = dict.fromkeys(time.dims, time.count)
    sizes |= {dim: each if isinstance(each, int) else each.size for dim, each in levels.items()}
    if twice := [dim for dim in space.sizes if dim in sizes] + [
        d for d in levels if d in time.dims
    ]:
        raise InputError(f"{pair.name} already has a dimension called {twice[0]}. Rename it.")
    sizes |= space.sizes
    refuse_above(MAX_CELLS, math.prod(sizes.values()), f"cells of {pair.name}")
    coords = {dim: each for dim, each in levels.items() if not isinstance(each, int)} | space.coords
    if time.coordinate is not None:
        coords[time.dims[0]] = time.coordinate

    runs = side_units(ENSEMBLE, pair.name, pair.ensemble, records, request.units)
    observed = side_units(OBSERVATIONS, pair.name, pair.observed, [seen], request.obs_units)
    units = observed.units or runs.units
    recipe = _recipe(runs, ours, members.dim, units, notes)
    observing = _recipe(observed, theirs, None, units, notes)
    dtype = _precision(members.groups[0], pair.ensemble.inputs)
    single = np.float32 in (dtype, _precision(observations, pair.observed.inputs))
    job = Job(
        pair.name,
        list(zip(records, counts, strict=True)),
        recipe,
        (seen, observing),
        {e.name: (seen, _error_recipe(e, observing, seen, observed, units, notes)) for e in errors},
        time,
        space,
        dtype,
        2.0**-22 if single else 1e-13,
        chunk,
    )
    if errors and (time.averages or space.averages):
        notes.add("Errors were averaged like the observations, as though they were fully shared.")
    return Plan(job, sizes, coords, file_order, units, (runs, observed))


def _error_headers(errors: Sequence[Ancillary], observations: Sequence[Header]) -> list[Header]:
    """The errors given as arrays, as though they were more files of observations."""
    known = [name for header in observations for name in header.entries]
    for each in errors:
        if each.values is None and each.name not in known:
            fields = [name for header in observations for name in header.fields]
            raise unknown_name(each.name, fields, kind="variable", place=OBSERVATIONS)
        if each.values is not None and each.name in known:
            raise InputError(f"The observations already have a variable called {each.name}.")
    given = [e.values.to_dataset(name=e.name) for e in errors if e.values is not None]
    return [replace(header, name="the error") for header in read_headers(given)]


def _layout(
    record: Record, names: Sequence[str], member_dim: Hashable | None, place: str, notes: Notes
) -> tuple[Layout, int, tuple[Hashable, ...]]:
    """The layout of the input with most cells, its members to a chunk, and all its dimensions."""
    found = []
    for name in names:
        piece = record.tracks[name].pieces[0]
        apart = member_dim, piece.time_dim
        with opened(piece.origin) as dataset:
            variable = dataset.variables[name]
            cells = math.prod(size for dim, size in variable.sizes.items() if dim not in apart)
            refuse_above(MAX_STEP, cells, f"values of {name} at one time")
            stored = variable.encoding.get("preferred_chunks", {}).get(member_dim, 1)
            chunk = np.max(variable.chunksizes.get(member_dim, stored))
            layout = layouts.read_layout(dataset, name, apart, place, notes)
            found.append((cells, member_dim in variable.dims, (layout, int(chunk), variable.dims)))
    if member_dim is not None and not any(varies for _, varies, _ in found):
        raise InputError(f"{listing(names)} in the ensemble does not vary along {member_dim}.")
    return max(found, key=lambda each: each[:2])[2]


def _prepared(
    ours: Layout, theirs: Layout, request: Request, notes: Notes
) -> tuple[Layout, Layout]:
    ours, theirs = (replace(e, grid=with_areas(e.grid, request.cell_areas)) for e in (ours, theirs))
    ours, theirs = layouts.with_shared_grid(ours, theirs, notes)
    for dim, wanted in request.selection.items():
        if dim in ours.others:
            ours = layouts.selected(ours, dim, wanted, ENSEMBLE, notes)
        elif dim in theirs.others:
            theirs = layouts.selected(theirs, dim, wanted, OBSERVATIONS, notes)
    return ours, theirs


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


def _recipe(
    side: SideUnits, layout: Layout, member_dim: Hashable | None, units: str, notes: Notes
) -> Recipe:
    conversions, final = side.conversions(units, notes)
    return Recipe(side.place, layout, member_dim, conversions, side.expression.formula, final)


def _error_recipe(
    error: Ancillary, recipe: Recipe, record: Record, side: SideUnits, units: str, notes: Notes
) -> Recipe:
    changes = {
        label: error_conversion(error.name, label, side, units, squared=error.squared, notes=notes)
        for label in labels_of([record], error.name)
    }
    conversions = {**recipe.conversions, error.name: changes}
    return replace(recipe, conversions=conversions, error=error.name, squared=error.squared)


def _precision(headers: Sequence[Header], names: Sequence[str]) -> np.dtype:
    """Single precision if that is all that the files have."""
    entries = (header.entries.get(name) for header in headers for name in names)
    single = all(entry.dtype == np.float32 for entry in entries if entry is not None)
    return np.dtype(np.float32 if single else np.float64)
