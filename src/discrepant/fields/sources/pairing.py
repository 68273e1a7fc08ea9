"""How the two sides' dimensions pair up, besides members, time and the grid."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import xarray as xr

from discrepant.core.arrays import Integers, Variable
from discrepant.core.errors import InputError, counted
from discrepant.core.notes import Notes
from discrepant.fields import cf
from discrepant.fields.labels import as_text, is_count, shared_positions
from discrepant.fields.options import ENSEMBLE, OBSERVATIONS
from discrepant.fields.sources.layouts import FieldLayout, shown_labels
from discrepant.fields.sources.levels import level_pair
from discrepant.fields.space.identities import Match, by_names, by_numbers
from discrepant.fields.space.interpolation import Interpolation
from discrepant.fields.units import conversion, measures

_NEAR_THE_SURFACE = 10.0  # metres, within which a model's screen or top layer stands for another


@dataclass(frozen=True, eq=False)
class Pairing:
    """Both layouts, cut to what they share."""

    ensemble: FieldLayout
    observed: FieldLayout
    shared: dict[Hashable, Variable | int]
    """The labels, or else the length, of each compared dimension."""
    levels: Interpolation | None


def paired(ensemble: FieldLayout, observed: FieldLayout, name: str, notes: Notes) -> Pairing:
    _refuse_unlike_projections(ensemble, observed)
    levels, interpolated = level_pair(ensemble, observed), False
    partners = _partners(ensemble, observed, by_level=levels is None)
    if levels is not None:
        ensemble, observed, interpolated = levels.cut(ensemble, observed, notes)
        taken = levels.ours.dim, levels.theirs.dim
        partners = {a: b for a, b in partners.items() if a not in taken and b not in taken}
    labelled_by = {}
    for theirs, ours in partners.items():
        here, there, labelled_by[theirs] = _common(ensemble, ours, observed, theirs, name, notes)
        ensemble, observed = ensemble.keeping(ours, here), observed.keeping(theirs, there)
    if levels is not None and levels.theirs.dim is not None:
        partners[levels.theirs.dim] = levels.ours.dim
        labelled_by[levels.theirs.dim] = levels.theirs.name
    shared: dict[Hashable, Variable | int] = {}
    for dim in (dim for dim in observed.others if dim in partners):
        key = labelled_by[dim]
        source = (observed, key) if key in observed.coords else (ensemble, partners[dim])
        shared[dim] = _coordinate(*source, dim)
    ordered = [partners[dim] for dim in shared if partners[dim] in ensemble.others]
    if levels is not None and levels.ours.dim not in ordered:
        ordered.append(levels.ours.dim)
    _note_unlike_scalars(ensemble, observed, name, notes)
    ensemble = _with_only(ensemble, ordered, name, ENSEMBLE)
    observed = _with_only(observed, list(shared), name, OBSERVATIONS)
    interpolation = levels.interpolation(ensemble, observed) if levels and interpolated else None
    return Pairing(ensemble, observed, shared, interpolation)


def _refuse_unlike_projections(ensemble: FieldLayout, observed: FieldLayout) -> None:
    """Without latitudes, x and y are matched by value, and so must mean the same."""
    for key in () if ensemble.grid.sizes else ensemble.projection.keys() & observed.projection:
        ours, theirs = (np.ravel(each.projection[key]) for each in (ensemble, observed))
        numbers = ours.shape == theirs.shape and {ours.dtype.kind, theirs.dtype.kind} <= set("iuf")
        renamed = key == "grid_mapping_name" and ours != theirs
        if renamed or (numbers and not np.allclose(ours, theirs)):
            raise InputError(
                f"The two sides' map projections differ in {key}. Give both their latitudes and "
                "longitudes."
            )


def _coordinate(layout: FieldLayout, key: Hashable, called: Hashable) -> Variable | int:
    if key not in layout.coords:
        return len(layout.kept[key])
    attrs = {k: v for k, v in layout.coords[key].attrs.items() if k in ("units", "positive")}
    labels = layout.labels(key)
    return xr.Variable((called,), as_text(labels) if labels.dtype.kind == "S" else labels, attrs)


def _partners(
    ensemble: FieldLayout, observed: FieldLayout, *, by_level: bool
) -> dict[Hashable, Hashable]:
    """The ensemble's name for each of the observations' dimensions and single levels."""

    def vertical(layout: FieldLayout, names: Sequence[Hashable]) -> list[Hashable]:
        found = [name for name in names if cf.is_vertical(name, layout.coords.get(name))]
        found = [name for name in found if name in layout.others] or found
        return found if by_level and len(found) == 1 and found[0] in layout.coords else []

    ours, theirs = (
        [*each.others, *(name for name, value in each.coords.items() if not value.ndim)]
        for each in (ensemble, observed)
    )
    dims = {*ensemble.others, *observed.others}
    partners = {name: name for name in theirs if name in ours and name in dims}
    here = vertical(ensemble, [name for name in ours if name not in partners])
    there = vertical(observed, [name for name in theirs if name not in partners])
    datums = {
        each.datum
        for layout, names in ((ensemble, here), (observed, there))
        for each in layout.verticals
        if each.name in names
    }
    if len(datums - {None}) < 2:  # a station's altitude is not the height of its screen
        partners |= dict(zip(there, here, strict=False))
    for dim in (dim for dim in observed.others if dim not in partners):
        for own in (own for own in ensemble.others if own not in partners.values()):
            if (match := _identified(ensemble, own, observed, dim)) and len(match[0]):
                partners[dim] = own
                break
    return partners


def _identified(
    ensemble: FieldLayout, ours: Hashable, observed: FieldLayout, theirs: Hashable
) -> Match | None:
    """By auxiliary coordinates, unless both sides' own coordinates say more than a count does."""
    if ours not in ensemble.others or theirs not in observed.others:
        return None
    these, those = ensemble.along(ours), observed.along(theirs)
    names = by_names(these, those)
    if names and len(names[0]):
        return names
    own = these.pop(ours, None), those.pop(theirs, None)
    if all(each is not None and not is_count(each.values) for each in own):
        return None
    return by_numbers(these, those) or names


def _common(
    ensemble: FieldLayout,
    ours: Hashable,
    observed: FieldLayout,
    theirs: Hashable,
    name: str,
    notes: Notes,
) -> Match:
    """The kept positions, on each side, of the labels that both have."""
    match = _identified(ensemble, ours, observed, theirs)
    if match is None and (ours not in ensemble.coords or theirs not in observed.coords):
        return *_by_position(ensemble, ours, observed, theirs, notes), theirs
    if match is None:
        match = *_by_value(ensemble, ours, observed, theirs, name, notes), theirs
    here, there, key = match
    if not len(here):
        raise InputError(f"The ensemble and the observations share no value of {key}.")
    if len(here) < max(len(ensemble.kept.get(ours, [0])), len(observed.kept.get(theirs, [0]))):
        notes.add(f"Compared the {counted(len(here), 'value')} of {key} that both sides have.")
    return here, there, key


def _by_position(
    ensemble: FieldLayout, ours: Hashable, observed: FieldLayout, theirs: Hashable, notes: Notes
) -> tuple[Integers, Integers]:
    lengths = ensemble.sizes.get(ours, 1), observed.sizes.get(theirs, 1)
    if lengths[0] != lengths[1]:
        raise InputError(
            f"{theirs} has {lengths[0]:,} values in the ensemble and {lengths[1]:,} in the "
            "observations, and no coordinate to match them by."
        )
    if lengths[0] > 1 and (ensemble.along(ours) or observed.along(theirs)):
        notes.add(f"Matched {theirs} by position, because the sides share no labels for it.")
    kept = ensemble.kept.get(ours, [0]), observed.kept.get(theirs, [0])
    return np.intersect1d(*kept, return_indices=True)[1:]


def _by_value(
    ensemble: FieldLayout,
    ours: Hashable,
    observed: FieldLayout,
    theirs: Hashable,
    name: str,
    notes: Notes,
) -> tuple[Integers, Integers]:
    coords = ensemble.coords[ours], observed.coords[theirs]
    these, those = ensemble.labels(ours), observed.labels(theirs)
    old, new = map(cf.units_of, coords)
    sides = (
        f"{shown_labels(these, old)} in the ensemble and {shown_labels(those, new)} in the "
        "observations"
    )
    hybrid = {cf.follows_terrain(each) for each in coords}
    if (change := conversion(old, new)) is not None:
        ways = {cf.attribute(each, "positive").lower() for each in coords}
        these = change(-these if ways == {"up", "down"} and measures(old, "m") else these)
        if np.array_equal(these, those):
            return np.arange(len(these)), np.arange(len(those))
    here = there = np.zeros(0, int)
    if change is not None and len(hybrid) == 1:
        here, there = shared_positions(these, those)
    if not len(here) and len(these) == len(those) == 1 and _stands_for(these, old, those, new):
        notes.add(f"For {name}, {theirs} is {sides}.")
        return np.zeros(1, int), np.zeros(1, int)
    if not len(here):
        hint = " Hybrid levels need their formula_terms, and must be the ensemble's." * any(hybrid)
        raise InputError(f"{theirs} is {sides}, with nothing in common.{hint}")
    if len(set(as_text(these))) < len(these):
        raise InputError(f"{ours} repeats a value, so the two sides cannot be matched by it.")
    return here, there


def _stands_for(these: np.ndarray, old: str, those: np.ndarray, new: str) -> bool:
    """Whether one single level may stand for another. `these` are in the new units already."""
    if measures(old, "m") and measures(new, "m") and (metres := conversion(new, "m")) is not None:
        return bool(abs(metres(these - those)) <= _NEAR_THE_SURFACE)
    return not (measures(old, "Pa") and measures(new, "Pa"))


def _note_unlike_scalars(
    ensemble: FieldLayout, observed: FieldLayout, name: str, notes: Notes
) -> None:
    """Such as a wavelength or a threshold."""
    for key, theirs in observed.coords.items():
        ours = ensemble.coords.get(key)
        if ours is None or ours.ndim or theirs.ndim or not cf.units_of(ours):
            continue
        if cf.is_vertical(key, ours) or cf.is_time(key, ours) or cf.direction(key, ours):
            continue
        said = [shown_labels(np.ravel(each.values), cf.units_of(each)) for each in (ours, theirs)]
        if said[0] != said[1]:
            notes.add(f"For {name}, {key} is {said[0]} in the ensemble and {said[1]} as observed.")


def _with_only(
    layout: FieldLayout, others: Sequence[Hashable], name: str, place: str
) -> FieldLayout:
    """The layout with these dimensions, in this order. Any more must have a single value."""
    for dim in layout.others:
        if dim not in others and len(layout.kept[dim]) > 1:
            hint = "--member-dim or " if place == ENSEMBLE else ""
            raise InputError(
                f"{name} has the dimension {dim} ({len(layout.kept[dim]):,} values) in {place}, "
                f"but not on the other side. Give {hint}--select {dim}=VALUE."
            )
    return replace(layout, others=tuple(others))
