"""Settling, from headers and coordinates alone, how one variable will be compared."""

import math
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from discrepant.core.arrays import Variable
from discrepant.core.errors import InputError, counted, listing, refuse_above, unknown_name
from discrepant.core.notes import Notes
from discrepant.core.options import Field
from discrepant.fields.options import ENSEMBLE, MAX_CELLS, OBSERVATIONS, Ancillary
from discrepant.fields.sources import layouts
from discrepant.fields.sources.headers import Header, read_headers
from discrepant.fields.sources.layouts import FieldLayout
from discrepant.fields.sources.members import Members
from discrepant.fields.sources.reading import Recipe
from discrepant.fields.sources.records import Record, Recorder, refuse_unlike_steps
from discrepant.fields.sources.variables import Pair
from discrepant.fields.space.masks import with_areas
from discrepant.fields.space.plan import SpacePlan, plan_space
from discrepant.fields.space.regions import Regions
from discrepant.fields.streaming import Job
from discrepant.fields.times.matching import TimeRequest, plan_time
from discrepant.fields.times.plan import TimePlan
from discrepant.fields.times.timelines import Timeline
from discrepant.fields.unit_matching import (
    SideUnits,
    error_conversion,
    labels_of,
    refuse_unlike_totals,
    side_units,
)
from discrepant.io.gridded import opened
from discrepant.io.missing import Missing

MAX_STEP = 100_000_000
"""Values of one member at one time, as read."""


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


@dataclass(frozen=True, eq=False)
class _Side:
    """What one side's files hold of a variable."""

    records: list[Record]
    layout: FieldLayout
    units: SideUnits
    member_dim: Hashable | None
    chunk: int
    """The number of members that the files store together."""
    file_order: tuple[Hashable, ...]
    missing: Missing

    def recipe(self, layout: FieldLayout, units: str, other: _Side, notes: Notes) -> Recipe:
        conversions, final = self.units.conversions(units, other.units, notes)
        formula = self.units.expression.formula
        return Recipe(
            self.units.place, layout, self.member_dim, conversions, formula, self.missing, final
        )


def plan_variable(
    pair: Pair,
    members: Members,
    observations: Sequence[Header],
    request: FieldRequest,
    notes: Notes,
) -> FieldPlan:
    errors = [each for each in request.ancillary if each.variable in (None, pair.name)]
    files = [*observations, *_error_headers(errors, observations)]
    runs = _side(ENSEMBLE, pair, members.groups, members.dim, [], request, notes)
    seen = _side(OBSERVATIONS, pair, [files], None, [each.name for each in errors], request, notes)
    (record,), counts = seen.records, [members.count(group) for group in members.groups]
    refuse_unlike_steps(runs.records)
    refuse_unlike_totals(runs.units, seen.units)

    ours, theirs = _prepared(runs.layout, seen.layout, request, notes)
    space = plan_space(ours.grid, theirs.grid, request.regions, notes)
    ours, theirs, levels = layouts.paired(ours, theirs, pair.name, notes)
    time = _plan_time(runs.records, counts, record.timeline, members, request.time, notes)
    sizes, coords = _compared_cells(pair.name, time, levels, space)
    if errors and (time.averages or space.averages):
        notes.add("Errors were averaged like the observations, as though they were fully shared.")

    units = seen.units.units or runs.units.units
    running = runs.recipe(ours, units, seen, notes)
    observing = seen.recipe(theirs, units, runs, notes)
    job = Job(
        name=pair.name,
        records=list(zip(runs.records, counts, strict=True)),
        recipe=running,
        observed=(record, observing),
        errors={each.name: _error_recipe(each, observing, seen, units, notes) for each in errors},
        time=time,
        space=space,
        dtype=np.dtype(np.float32 if runs.units.is_single else float),
        chunk=runs.chunk,
    )
    return FieldPlan(job, sizes, coords, seen.file_order, units, (runs.units, seen.units))


def _side(
    place: str,
    pair: Pair,
    groups: Sequence[Sequence[Header]],
    member_dim: Hashable | None,
    errors: Sequence[str],
    request: FieldRequest,
    notes: Notes,
) -> _Side:
    is_ensemble = place == ENSEMBLE
    expression = pair.ensemble if is_ensemble else pair.observed
    names, recorder = expression.inputs, Recorder(place, notes)
    records = [recorder.record(group, [*names, *errors]) for group in groups]
    layout, chunk, file_order = _layout(records[0], names, member_dim, place, notes)
    overrides = request.units if is_ensemble else request.obs_units
    units = side_units(place, pair.name, expression, records, overrides)
    return _Side(records, layout, units, member_dim, chunk, file_order, request.missing)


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
        if each.values is not None and each.name in known:
            raise InputError(f"The observations already have a variable called {each.name}.")
    given = [e.values.to_dataset(name=e.name) for e in errors if e.values is not None]
    return [replace(header, name="the error") for header in read_headers(given)]


def _layout(
    record: Record, names: Sequence[str], member_dim: Hashable | None, place: str, notes: Notes
) -> tuple[FieldLayout, int, tuple[Hashable, ...]]:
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
    ours: FieldLayout, theirs: FieldLayout, request: FieldRequest, notes: Notes
) -> tuple[FieldLayout, FieldLayout]:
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


def _error_recipe(
    error: Ancillary, recipe: Recipe, seen: _Side, units: str, notes: Notes
) -> Recipe:
    name, squared = error.name, error.squared
    changes = {
        label: error_conversion(name, label, seen.units, units, squared=squared, notes=notes)
        for label in labels_of(seen.records, name)
    }
    conversions = {**recipe.conversions, name: changes}
    return replace(recipe, conversions=conversions, error=name, squared=squared)
