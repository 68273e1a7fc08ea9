"""Reading blocks of a record as plain arrays, each file checked against the first."""

from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import xarray as xr

from discrepant.core.arrays import Floats, Integers
from discrepant.core.errors import InputError, listing
from discrepant.core.formula import Formula
from discrepant.core.notes import Notes
from discrepant.fields import cf
from discrepant.fields.sources.gaps import as_reals, with_declared_gaps
from discrepant.fields.sources.layouts import FieldLayout
from discrepant.fields.sources.records import FilePart, Record, Track
from discrepant.fields.space.axes import SAME_PLACE, folded
from discrepant.fields.space.grids import cell_count
from discrepant.fields.times.timelines import month_lengths
from discrepant.fields.unit_aliases import MEAN_MONTH
from discrepant.fields.units import Conversion
from discrepant.fields.weights import shared_positions
from discrepant.io.gridded import Origin, open_gridded, opened, reading
from discrepant.io.missing import Missing


@dataclass(frozen=True, eq=False)
class Recipe:
    """How one side's values are made from its files."""

    place: str
    layout: FieldLayout
    member_dim: Hashable | None
    conversions: Mapping[str, Mapping[str, Conversion]]
    """For each variable to be read, the conversion for each label that a file gives it."""
    formula: Formula | None
    missing: Missing
    final: Conversion = Conversion()  # noqa: RUF009
    """From the formula's units."""
    error: str | None = None
    """If given, the values are this error variable's, wherever the others have a value."""
    squared: bool = False

    @property
    def cells(self) -> tuple[int, int]:
        """The number of levels and suchlike, and of horizontal cells."""
        others = np.prod([len(self.layout.kept[dim]) for dim in self.layout.others], dtype=int)
        return int(others), cell_count(self.layout.grid)


class Reader:
    """Reads some members of a record. It keeps one file open for each variable."""

    def __init__(self, record: Record, recipe: Recipe, members: slice, notes: Notes) -> None:
        self._record, self._recipe, self._members, self._notes = record, recipe, members, notes
        self._open: dict[int, tuple[Origin, xr.Dataset]] = {}
        self._member_labels: np.ndarray | None = None
        self.shape = members.stop - members.start, *recipe.cells

    def __call__(self, steps: Integers) -> Floats:
        """The values at some steps, by member, step, level and horizontal cell."""
        recipe = self._recipe
        inputs = {name: self._variable(name, steps) for name in recipe.conversions}
        values = next(iter(inputs.values()))
        if recipe.formula is not None:
            values = self._converted(self._derived(recipe.formula, inputs), recipe.final, steps)
        if recipe.error is not None:
            error = inputs[recipe.error]
            if (error < 0).any():
                raise InputError(f"The error {recipe.error} has negative values.")
            values = np.where(np.isnan(values), np.nan, np.sqrt(error) if recipe.squared else error)
        return np.broadcast_to(values, (self.shape[0], len(steps), *self.shape[1:]))

    def close(self) -> None:
        while self._open:
            self._close_oldest()

    def _close_oldest(self) -> None:
        origin, dataset = self._open.pop(next(iter(self._open)))
        with reading(origin):
            dataset.close()

    def _converted(self, values: Floats, change: Conversion, steps: Integers) -> Floats:
        if not change.months:
            return change(values)
        lengths = month_lengths(self._record.timeline)[steps, None, None]
        return change(values) * (lengths / MEAN_MONTH) ** change.months

    def _derived(self, formula: Formula, inputs: Mapping[str, Floats]) -> Floats:
        doubles = {name: inputs[name].astype(float) for name in formula.names}
        values = np.asarray(formula.evaluate(doubles), float)
        known = ~np.isnan(sum(doubles.values()))  # a comparison would turn missing into false
        if (known & ~np.isfinite(values)).any():
            self._notes.add(f"Where {formula.text} has no finite value, it was taken as missing.")
        return np.where(known & np.isfinite(values), values, np.nan)

    def _variable(self, name: str, steps: Integers) -> Floats:
        track: Track = self._record.tracks[name]
        runs = np.split(steps, np.flatnonzero(np.diff(track.piece[steps])) + 1)
        blocks = []
        for run in runs:
            piece = track.pieces[track.piece[run[0]]]
            values = self._block(name, piece, track.step[run])
            blocks.append(
                self._converted(values, self._recipe.conversions[name][piece.entry.units], run)
            )
        return blocks[0] if len(blocks) == 1 else np.concatenate(blocks, axis=1)

    def _block(self, name: str, piece: FilePart, steps: Integers) -> Floats:
        recipe, layout = self._recipe, self._recipe.layout
        with self._dataset(piece) as dataset:
            variable = dataset.variables[name]
            wanted = _positions(dataset, name, piece, recipe)
            if piece.time_dim is not None:
                wanted[piece.time_dim] = steps
            if recipe.member_dim in variable.dims:
                wanted[recipe.member_dim] = self._member_positions(dataset, piece)
            part = variable.isel({dim: _as_slice(each) for dim, each in wanted.items()})
            values = as_reals(np.asarray(part.values))
        if isinstance(piece.origin, Path):
            values = with_declared_gaps(values, variable, f"{name} in {recipe.place}", self._notes)
        values = recipe.missing.marked(values, name, recipe.place, self._notes)
        lengths = {dim: len(layout.kept[dim]) for dim in layout.order}
        order = [d for d in (recipe.member_dim, piece.time_dim, *lengths) if d in part.dims]
        order += [dim for dim in part.dims if dim not in order]
        values = values.transpose([part.dims.index(dim) for dim in order])
        leading = part.sizes.get(recipe.member_dim, 1), part.sizes.get(piece.time_dim, 1)
        values = values.reshape(*leading, *(part.sizes.get(dim, 1) for dim in lengths))
        shape = leading[0], len(steps)
        return np.broadcast_to(values, (*shape, *lengths.values())).reshape(*shape, *recipe.cells)

    def _member_positions(self, dataset: xr.Dataset, piece: FilePart) -> Integers:
        dim = self._recipe.member_dim
        positions = np.arange(self._members.start, self._members.stop)
        origins = {id(p.origin) for track in self._record.tracks.values() for p in track.pieces}
        if dim not in dataset.variables or len(origins) == 1:
            return positions
        if self._member_labels is None:
            with opened(next(iter(self._record.tracks.values())).pieces[0].origin) as first:
                self._member_labels = first.variables.get(dim, dataset.variables[dim]).values
        labels = dataset.variables[dim].values
        return _reordering(labels, self._member_labels, dim, piece)[positions]

    @contextmanager
    def _dataset(self, piece: FilePart) -> Iterator[xr.Dataset]:
        key = id(piece.origin)
        if key not in self._open:
            if len(self._open) > len(self._record.tracks) + 1:
                self._close_oldest()
            recipe = self._recipe
            needed = {*recipe.conversions, *recipe.layout.coords, recipe.member_dim}
            self._open[key] = piece.origin, open_gridded(piece.origin, needed.__contains__)
        self._open[key] = self._open.pop(key)  # the least recently used comes first
        with reading(piece.origin):
            yield self._open[key][1]


def _positions(
    dataset: xr.Dataset, name: str, piece: FilePart, recipe: Recipe
) -> dict[Hashable, Integers]:
    """What to read along each dimension but members and time, in this file's own order."""
    layout, variable = recipe.layout, dataset.variables[name]
    sizes = {
        d: n for d, n in variable.sizes.items() if d not in (recipe.member_dim, piece.time_dim)
    }
    unlike = any(size != layout.sizes.get(dim, 1) for dim, size in sizes.items())
    alone = len(recipe.conversions) == 1
    lacking = [dim for dim, size in layout.sizes.items() if size > 1 and dim not in sizes]
    if unlike or (alone and lacking):
        found, expected = (listing(f"{d} {n}" for d, n in e.items()) for e in (sizes, layout.sizes))
        raise InputError(
            f"{name} in {piece.place} has the dimensions {found or 'none'}, where the rest of "
            f"{recipe.place} has {expected or 'none'}."
        )
    positions = {dim: layout.kept[dim] for dim in sizes if dim in layout.kept}
    for key, reference in layout.coords.items():
        own = dataset.variables.get(key)
        if own is not None and reference.ndim and cf.direction(key, reference):
            own = own.isel({dim: 0 for dim in own.dims if dim not in reference.dims})
        if own is None or set(own.dims) != set(reference.dims):
            continue
        if not reference.ndim and not cf.is_vertical(key, reference):
            continue  # such as the member's own number
        values, wanted = own.transpose(*reference.dims).values, reference.values
        if cf.direction(key, reference) == "lon":
            values, wanted = folded(values), folded(wanted)
        tolerance = SAME_PLACE if cf.direction(key, reference) else None
        if _alike(values, wanted, tolerance):
            continue
        if key not in _axes(layout):
            raise _other_coordinate(key, piece)
        if (dim := reference.dims[0]) in positions:
            positions[dim] = _reordering(values, wanted, key, piece, tolerance)[layout.kept[dim]]
    return positions


def _axes(layout: FieldLayout) -> list[Hashable]:
    """The coordinates that alone describe their dimension."""
    dims = [each.dims for each in layout.coords.values()]
    return [key for key, each in layout.coords.items() if each.ndim == 1 == dims.count(each.dims)]


def _alike(values: np.ndarray, wanted: np.ndarray, tolerance: float | None) -> bool:
    if values.shape != wanted.shape or not {values.dtype.kind, wanted.dtype.kind} <= set("iuf"):
        return np.array_equal(values, wanted)
    if tolerance is None:
        return np.array_equal(values, wanted) or (not values.ndim and np.allclose(values, wanted))
    return not (abs(values - wanted) > tolerance).any()


def _reordering(
    values: np.ndarray,
    wanted: np.ndarray,
    key: Hashable,
    piece: FilePart,
    near: float | None = None,
) -> Integers:
    """The position among `values` of each wanted one."""
    if np.array_equal(values, wanted):
        return np.arange(len(wanted))
    order = shared_positions(values, wanted, tolerance=near)[0]
    if len(order) < len(wanted):
        raise _other_coordinate(key, piece)
    return order


def _other_coordinate(key: Hashable, piece: FilePart) -> InputError:
    return InputError(f"{key} in {piece.place} is not the same as in the files before it.")


def _as_slice(positions: Integers) -> slice | Integers:
    """A run of positions as a slice, which files read faster and arrays without a copy."""
    if (np.diff(positions) == 1).all():
        return slice(int(positions[0]), int(positions[-1]) + 1)
    return positions
