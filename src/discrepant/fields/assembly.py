"""Carrying out a plan, and labelling what comes of it."""

import math
from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd
import xarray as xr

from discrepant.core.arrays import Floats
from discrepant.core.errors import InputError, counted
from discrepant.core.notes import Notes
from discrepant.fields.circle import unwrap, whole_turn
from discrepant.fields.matched import Matched
from discrepant.fields.planning import FieldPlan
from discrepant.fields.spill import Spilled
from discrepant.fields.streaming import Slab, SlabReader, empty_members, time_slabs
from discrepant.fields.unit_matching import SINGLE
from discrepant.fields.units import has_units


def assemble(plan: FieldPlan, labels: pd.Index, workers: int | None, notes: Notes) -> Matched:
    job, slabs = plan.job, time_slabs(plan.job)
    order = _order(plan, whole=len(slabs) == 1)
    members = empty_members((len(labels), math.prod(plan.sizes.values())), job.dtype)
    per_time = members.shape[1] // job.time.count
    pieces, start, one_sided = [], 0, 0
    for time in slabs:
        reader = SlabReader(job, time, workers, notes)
        columns = slice(start, start + time.count * per_time)
        sizes = plan.sizes | dict.fromkeys(time.dims, time.count)
        for rows, values in reader.members():
            members[rows, columns] = _flat(values, rows, sizes, order)
        pieces.append(reader.slab())
        start, one_sided = columns.stop, one_sided + reader.one_sided
    _note_thin_cover(pieces, job.name, notes)
    observed, area, errors = _labelled(pieces, plan, order)
    _check(observed.values, area.values, job.name)
    if plan.is_direction:
        unwrap(members, observed.values.ravel(), plan.units)
        notes.add(f"{job.name} is a direction, and was compared on the circle.")
    observed.values = _without_rounding(members, observed.values, plan)
    return Matched(
        name=job.name,
        members=members,
        labels=labels,
        observed=observed.assign_attrs(units=plan.units),
        area=area,
        ancillary=errors,
        units=plan.units,
        turn=whole_turn(plan.units) if plan.is_direction else 0,
        unit_labels=_unit_labels(plan, notes),
        one_sided=one_sided,
    )


def _order(plan: FieldPlan, *, whole: bool) -> list[Hashable]:
    """The observations' order of dimensions. Time must lead if it is read in several slabs."""
    own = [dim for dim in plan.file_order if dim in plan.sizes]
    if not whole:
        own = [dim for dim in own if dim not in plan.job.time.dims]
    spaces = iter(own)
    return [next(spaces) if dim in own else dim for dim in plan.sizes]


def _flat(
    values: Floats, rows: slice, sizes: dict[Hashable, int], order: Sequence[Hashable]
) -> Floats:
    count = rows.stop - rows.start
    if values.size == 1:
        return np.broadcast_to(values.ravel(), (count, math.prod(sizes.values())))
    axes = [1 + list(sizes).index(dim) for dim in order]
    return values.reshape(count, *sizes.values()).transpose(0, *axes).reshape(count, -1)


def _labelled(
    slabs: Sequence[Slab], plan: FieldPlan, order: Sequence[Hashable]
) -> tuple[xr.DataArray, xr.DataArray, dict[str, xr.DataArray]]:
    def joined(parts: Sequence[Floats], name: str) -> xr.DataArray:
        values = np.concatenate(parts, dtype=float).reshape(tuple(plan.sizes.values()))
        return xr.DataArray(values, plan.coords, list(plan.sizes), name).transpose(*order)

    observed = joined([np.where(e.thin, np.nan, e.observed) for e in slabs], plan.job.name)
    errors = {name: joined([each.errors[name] for each in slabs], name) for name in plan.job.errors}
    return observed, joined([slab.area for slab in slabs], "area"), errors


def _note_thin_cover(slabs: Sequence[Slab], name: str, notes: Notes) -> None:
    if count := sum(int(slab.thin.sum()) for slab in slabs):
        share = sum(e.area[e.thin].sum() for e in slabs) / sum(e.area.sum() for e in slabs)
        notes.add(
            f"Did not test {counted(count, 'cell')} of {name}, with {share:.1%} of the area, in "
            "which one side has values for less than half of what the other stands for."
        )


def _check(observed: Floats, area: Floats, name: str) -> None:
    if np.isnan(observed).all():
        cause = "none is even half covered" if area.any() else "all of one side is missing there"
        raise InputError(
            f"{name} has no cell where both the observations and the ensemble have a value: "
            f"{cause}."
        )


def _unit_labels(plan: FieldPlan, notes: Notes) -> str:
    labelled = [side for side in plan.sides if has_units(side.units)]
    if len(labelled) == 1:
        (bare,) = (side for side in plan.sides if side not in labelled)
        notes.add(
            f"{plan.job.name} has no units in {bare.place}, and was taken to be in "
            f"{labelled[0].units}."
        )
    if not labelled or any(side.override for side in plan.sides):
        return ""
    return " and ".join(f"{side.units or 'none'!r} for {side.place}" for side in plan.sides)


def _without_rounding(members: Floats | Spilled, observed: Floats, plan: FieldPlan) -> Floats:
    """Make an observation equal to members from which only rounding parts it.

    Where all members are alike, as over sea ice, the least difference would be a finding.
    """
    flat = observed.ravel()
    rounding = SINGLE if any(side.is_single for side in plan.sides) else 1e-13
    allowed = rounding * abs(flat) + sum(side.blur(plan.units) for side in plan.sides)
    found, near = np.full(flat.shape, np.nan), np.ones(flat.shape, bool)
    for row in range(0, members.shape[0], max(1, members.shape[0] // 8)):
        values = members[row : row + 1, :][0]
        near &= ~(abs(values - flat) > allowed)
        found = np.where(np.isnan(found), values, found)
    return np.where(near & ~np.isnan(found + flat), found, flat).reshape(observed.shape)
