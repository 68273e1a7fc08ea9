"""The dimensions of a variable besides members and time, and how two sides' dimensions pair up."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import xarray as xr

from discrepant.core.arrays import Integers, Variable
from discrepant.core.errors import InputError, counted, listing
from discrepant.core.names import Texts, texts
from discrepant.core.notes import Notes
from discrepant.fields import cf
from discrepant.fields.options import ENSEMBLE, OBSERVATIONS
from discrepant.fields.space.grid_reading import coordinate_name, read_grid, with_plain_places
from discrepant.fields.space.grids import Grid
from discrepant.fields.units import conversion
from discrepant.fields.weights import as_text, shared_positions


@dataclass(frozen=True, eq=False)
class FieldLayout:
    sizes: dict[Hashable, int]
    """The length of each dimension in the file, in the file's order."""
    coords: dict[Hashable, Variable]
    """The dimensions' coordinates, latitude and longitude, and single values such as a level."""
    grid: Grid
    kept: dict[Hashable, Integers]
    """The positions to read along each dimension."""
    others: tuple[Hashable, ...]
    """The dimensions that are not horizontal, in the order in which they are compared."""

    @property
    def order(self) -> tuple[Hashable, ...]:
        return *self.others, *self.grid.sizes

    def labels(self, dim: Hashable) -> np.ndarray:
        return np.atleast_1d(self.coords[dim].values)[self.kept.get(dim, [0])]

    def keeping(self, dim: Hashable, positions: Integers) -> FieldLayout:
        """With only these of the kept positions of a dimension."""
        if dim not in self.kept:
            return self
        return replace(self, kept=self.kept | {dim: self.kept[dim][positions]})


def read_layout(
    dataset: xr.Dataset, name: str, apart: Collection[Hashable], place: str, notes: Notes
) -> FieldLayout:
    """`apart` are the dimensions of members and time."""
    dataset = with_plain_places(dataset, apart, place)
    variable = dataset.variables[name]
    sizes = {dim: size for dim, size in variable.sizes.items() if dim not in apart}
    grid, distinct = read_grid(dataset, name, list(sizes), place, notes)
    places = [coordinate_name(dataset, variable, list(sizes), each) for each in ("lat", "lon")]
    single = [key for key, each in dataset.coords.items() if not each.ndim]
    coords = {
        key: xr.Variable(each.dims, each.values, each.attrs)
        for key in (*sizes, *places, *single)
        if (each := dataset.variables.get(key)) is not None
    }
    kept = {dim: distinct.get(dim, np.arange(size)) for dim, size in sizes.items()}
    return FieldLayout(
        sizes, coords, grid, kept, tuple(dim for dim in sizes if dim not in grid.sizes)
    )


def parse_selection(select: Texts | Mapping[str, Any] | None) -> dict[str, Any]:
    """Each dimension's wanted labels, as a list, or their range, as a slice."""
    if isinstance(select, Mapping):
        return {k: v if isinstance(v, slice) else list(np.atleast_1d(v)) for k, v in select.items()}
    selection: dict[str, Any] = {}
    for text in texts(select):
        dim, _, wanted = (part.strip() for part in text.partition("="))
        if not dim or not wanted:
            raise InputError(
                f"The selection {text!r} is not of the form DIM=VALUE or DIM=LOW:HIGH."
            )
        low, colon, high = wanted.partition(":")
        selection[dim] = slice(low or None, high or None) if colon else wanted.split(",")
    return selection


def selected(layout: FieldLayout, dim: str, wanted: Any, place: str, notes: Notes) -> FieldLayout:
    labels = layout.labels(dim) if dim in layout.coords else layout.kept[dim]
    units = cf.units_of(layout.coords[dim]) if dim in layout.coords else ""
    try:
        if isinstance(wanted, slice):
            low = -np.inf if wanted.start is None else float(wanted.start)
            high = np.inf if wanted.stop is None else float(wanted.stop)
            low, high = sorted([low, high])
            inside = (labels >= low - 1e-6 * abs(low)) & (labels <= high + 1e-6 * abs(high))
            positions, complete = np.flatnonzero(inside), True
        else:
            values = np.array(wanted, float if labels.dtype.kind in "iuf" else str)
            found = shared_positions(labels, values)[0]
            positions, complete = np.unique(found), len(found) == len(values)
    except TypeError, ValueError:
        positions, complete = np.zeros(0, int), False
    if not (len(positions) and complete):
        raise InputError(
            f"The selection does not fit {dim} in {place}, which has {_shown(labels, units)}."
        )
    notes.add(f"Selected {dim} {_shown(labels[positions], units)}.")
    return layout.keeping(dim, positions)


def with_shared_grid(
    ensemble: FieldLayout, observed: FieldLayout, notes: Notes
) -> tuple[FieldLayout, FieldLayout]:
    """A side with no latitudes takes the other's grid, if it has the same dimensions."""

    def lent(bare: FieldLayout, other: FieldLayout, place: str) -> FieldLayout:
        dims = other.grid.sizes
        fits = dims and all(bare.sizes.get(dim) == size for dim, size in dims.items())
        labelled = [dim for dim in dims if dim in bare.coords and dim in other.coords]
        alike = all(np.array_equal(bare.coords[dim], other.coords[dim]) for dim in labelled)
        if bare.grid.sizes or not (fits and alike):
            return bare
        notes.add(f"With no coordinates in {place}, the cells were taken to be the other side's.")
        others = tuple(dim for dim in bare.others if dim not in dims)
        kept = bare.kept | {dim: other.kept[dim] for dim in dims}
        return replace(bare, grid=other.grid, others=others, kept=kept)

    return lent(ensemble, observed, ENSEMBLE), lent(observed, ensemble, OBSERVATIONS)


def paired(
    ensemble: FieldLayout, observed: FieldLayout, name: str, notes: Notes
) -> tuple[FieldLayout, FieldLayout, dict[Hashable, Variable | int]]:
    """Both layouts cut to the levels that they share, and those dimensions' labels or lengths."""
    partners = _partners(ensemble, observed)
    shared: dict[Hashable, Variable | int] = {}
    for theirs, ours in partners.items():
        here, there = _common(ensemble, ours, observed, theirs, name, notes)
        ensemble, observed = ensemble.keeping(ours, here), observed.keeping(theirs, there)
        if theirs in observed.others:
            source = (observed, theirs) if theirs in observed.coords else (ensemble, ours)
            shared[theirs] = _coordinate(*source, theirs)
    ordered = [partners[dim] for dim in shared if partners[dim] in ensemble.others]
    ensemble = _with_only(ensemble, ordered, name, ENSEMBLE)
    return ensemble, _with_only(observed, list(shared), name, OBSERVATIONS), shared


def _coordinate(layout: FieldLayout, dim: Hashable, called: Hashable) -> Variable | int:
    if dim not in layout.coords:
        return len(layout.kept[dim])
    attrs = {k: v for k, v in layout.coords[dim].attrs.items() if k in ("units", "positive")}
    labels = layout.labels(dim)
    return xr.Variable((called,), as_text(labels) if labels.dtype.kind == "S" else labels, attrs)


def _partners(ensemble: FieldLayout, observed: FieldLayout) -> dict[Hashable, Hashable]:
    """The ensemble's name for each of the observations' dimensions and single levels."""

    def vertical(layout: FieldLayout, names: Sequence[Hashable]) -> list[Hashable]:
        found = [name for name in names if cf.is_vertical(name, layout.coords.get(name))]
        return [name for name in found if name in layout.others] or found

    ours, theirs = (
        [*each.others, *(name for name, value in each.coords.items() if not value.ndim)]
        for each in (ensemble, observed)
    )
    dims = {*ensemble.others, *observed.others}
    partners = {name: name for name in theirs if name in ours and name in dims}
    here = vertical(ensemble, [name for name in ours if name not in partners])
    there = vertical(observed, [name for name in theirs if name not in partners])
    if len(here) == len(there) == 1 and here[0] in ensemble.coords and there[0] in observed.coords:
        partners[there[0]] = here[0]
    return {name: partners[name] for name in theirs if name in partners}


def _common(
    ensemble: FieldLayout,
    ours: Hashable,
    observed: FieldLayout,
    theirs: Hashable,
    name: str,
    notes: Notes,
) -> tuple[Integers, Integers]:
    """The kept positions, on each side, of the labels that both have."""
    if ours not in ensemble.coords or theirs not in observed.coords:
        lengths = ensemble.sizes.get(ours, 1), observed.sizes.get(theirs, 1)
        if lengths[0] != lengths[1]:
            raise InputError(
                f"{theirs} has {lengths[0]:,} values in the ensemble and {lengths[1]:,} in the "
                "observations, and no coordinate to match them by."
            )
        if lengths[0] > 1 and (ours in ensemble.coords or theirs in observed.coords):
            notes.add(f"Matched {theirs} by position, because only one side has its values.")
        kept = ensemble.kept.get(ours, [0]), observed.kept.get(theirs, [0])
        return np.intersect1d(*kept, return_indices=True)[1:]
    these, those = ensemble.labels(ours), observed.labels(theirs)
    old, new = cf.units_of(ensemble.coords[ours]), cf.units_of(observed.coords[theirs])
    change = conversion(old, new)
    ways = {
        cf.attribute(c, "positive").lower()
        for c in (ensemble.coords[ours], observed.coords[theirs])
    }
    if ways == {"up", "down"} and old and conversion(old, "m") is not None:  # heights and depths
        these = -these
    hybrid = {cf.follows_terrain(each) for each in (ensemble.coords[ours], observed.coords[theirs])}
    if change is not None and np.array_equal(change(these), those):
        return np.arange(len(these)), np.arange(len(those))
    here = there = np.zeros(0, int)
    if change is not None and len(hybrid) == 1:
        here, there = shared_positions(change(these), those)
    sides = f"{_shown(these, old)} in the ensemble and {_shown(those, new)} in the observations"
    pressures = all(units and conversion(units, "Pa") is not None for units in (old, new))
    if not len(here) and len(these) == len(those) == 1 and not pressures:
        notes.add(f"For {name}, {theirs} is {sides}.")
        return np.zeros(1, int), np.zeros(1, int)
    if not len(here):
        raise InputError(
            f"{theirs} is {sides}, with nothing in common. Interpolate one side first."
        )
    if len(set(as_text(these))) < len(these):
        raise InputError(f"{ours} repeats a value, so the two sides cannot be matched by it.")
    if len(here) < max(len(these), len(those)):
        notes.add(f"Compared the {counted(len(here), 'value')} of {theirs} that both sides have.")
    return here, there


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


def _shown(labels: np.ndarray, units: str) -> str:
    words = [f"{value:g}" for value in labels] if labels.dtype.kind in "iuf" else as_text(labels)
    return f"{listing(words, most=6)} {units}".strip()
