"""Reading blocks of a record's files as plain arrays, each file checked against the first."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from pathlib import Path

import numpy as np
import xarray as xr

from discrepant.core.arrays import Floats, Integers
from discrepant.core.errors import InputError, listing
from discrepant.core.notes import Notes
from discrepant.fields import cf
from discrepant.fields.sources.flags import ruled_out
from discrepant.fields.sources.gaps import as_reals, with_declared_gaps
from discrepant.fields.sources.layouts import FieldLayout
from discrepant.fields.sources.orders import file_orders, reordering
from discrepant.fields.sources.records import FilePart, Record
from discrepant.io.gridded import Origin, open_gridded, opened, reading
from discrepant.io.missing import Missing


class BlockReader:
    """Reads the named variables for some members. It keeps one file open for each variable."""

    def __init__(
        self,
        record: Record,
        layout: FieldLayout,
        names: Sequence[str],
        member_dim: Hashable | None,
        members: slice,
        place: str,
        notes: Notes,
    ) -> None:
        self._record, self._layout, self._names = record, layout, names
        self._member_dim, self._members = member_dim, members
        self._place, self._notes = place, notes
        self._open: dict[int, tuple[Origin, xr.Dataset]] = {}
        self._member_labels: np.ndarray | None = None

    def runs(
        self, name: str, steps: Integers, missing: Missing
    ) -> Iterator[tuple[Floats, str, Integers]]:
        """From each file: values by member, step, level and cell, their units, and their steps."""
        track = self._record.tracks[name]
        for run in np.split(steps, np.flatnonzero(np.diff(track.piece[steps])) + 1):
            piece = track.pieces[track.piece[run[0]]]
            yield self._block(name, piece, track.step[run], missing), piece.entry.units, run

    def close(self) -> None:
        while self._open:
            self._close_oldest()

    def _close_oldest(self) -> None:
        origin, dataset = self._open.pop(next(iter(self._open)))
        with reading(origin):
            dataset.close()

    def _block(self, name: str, piece: FilePart, steps: Integers, missing: Missing) -> Floats:
        layout, member_dim = self._layout, self._member_dim
        with self._dataset(piece, missing) as dataset:
            variable = dataset.variables[name]
            wanted = self._positions(dataset, name, piece)
            if piece.time_dim is not None:
                wanted[piece.time_dim] = steps
            if member_dim in variable.dims:
                wanted[member_dim] = self._member_positions(dataset, piece)
            where = {dim: _as_slice(each) for dim, each in wanted.items()}
            part = variable.isel(where)
            values, dims = as_reals(np.asarray(part.values)), list(part.dims)
            flags = {
                key: flag.isel(where, missing_dims="ignore").set_dims(dict(part.sizes)).compute()
                for key in (*piece.entry.ancillaries, *missing.named(dataset.variables))
                if key != name and (flag := dataset.variables.get(key)) is not None
                if cf.is_flag(flag) and set(flag.dims) <= set(dims)
            }
        if isinstance(piece.origin, Path):
            values = with_declared_gaps(values, variable, f"{name} in {self._place}", self._notes)
        values = missing.marked(values, name, self._place, self._notes)
        for key, flag in flags.items():
            unfit = ruled_out(key, flag, ~np.isnan(values), missing, self._notes)
            values = np.where(unfit, np.nan, values)
        if cf.LAYERS in dims:
            layers = np.moveaxis(values, dims.index(cf.LAYERS), 0)
            values = reduce(lambda first, later: np.where(np.isnan(first), later, first), layers)
            dims.remove(cf.LAYERS)
            self._notes.add(f"Merged the layers of {cf.LAYERS} in {self._place}.")
        lengths = {dim: len(layout.kept[dim]) for dim in layout.order}
        order = [dim for dim in (member_dim, piece.time_dim, *lengths) if dim in dims]
        order += [dim for dim in dims if dim not in order]
        values = values.transpose([dims.index(dim) for dim in order])
        leading = part.sizes.get(member_dim, 1), part.sizes.get(piece.time_dim, 1)
        values = values.reshape(*leading, *(part.sizes.get(dim, 1) for dim in lengths))
        shape = leading[0], len(steps)
        return np.broadcast_to(values, (*shape, *lengths.values())).reshape(*shape, *layout.cells)

    def _positions(
        self, dataset: xr.Dataset, name: str, piece: FilePart
    ) -> dict[Hashable, Integers]:
        """What to read along each dimension but members and time, in this file's own order."""
        layout, apart = self._layout, (self._member_dim, piece.time_dim, cf.LAYERS)
        sizes = {dim: n for dim, n in dataset.variables[name].sizes.items() if dim not in apart}
        unlike = any(size != layout.sizes.get(dim, 1) for dim, size in sizes.items())
        lacking = [dim for dim, size in layout.sizes.items() if size > 1 and dim not in sizes]
        if unlike or (len(self._names) == 1 and lacking):
            found, usual = (
                listing(f"{d} {n}" for d, n in e.items()) for e in (sizes, layout.sizes)
            )
            raise InputError(
                f"{name} in {piece.place} has the dimensions {found or 'none'}, where the rest of "
                f"{self._place} has {usual or 'none'}."
            )
        orders = file_orders(dataset, layout, piece)
        return {
            dim: orders[dim][kept] if dim in orders else kept
            for dim, kept in layout.kept.items()
            if dim in sizes
        }

    def _member_positions(self, dataset: xr.Dataset, piece: FilePart) -> Integers:
        dim = self._member_dim
        positions = np.arange(self._members.start, self._members.stop)
        origins = {id(p.origin) for track in self._record.tracks.values() for p in track.pieces}
        if dim not in dataset.variables or len(origins) == 1:
            return positions
        if self._member_labels is None:
            with opened(next(iter(self._record.tracks.values())).pieces[0].origin) as first:
                self._member_labels = first.variables.get(dim, dataset.variables[dim]).values
        labels = dataset.variables[dim].values
        return reordering(labels, self._member_labels, dim, piece)[positions]

    @contextmanager
    def _dataset(self, piece: FilePart, missing: Missing) -> Iterator[xr.Dataset]:
        key = id(piece.origin)
        if key not in self._open:
            if len(self._open) > len(self._record.tracks) + 1:
                self._close_oldest()
            entries = (track.pieces[0].entry for track in self._record.tracks.values())
            needed = {*self._names, *self._layout.coords, self._member_dim}
            needed.update(*(entry.ancillaries for entry in (piece.entry, *entries)))
            dataset = open_gridded(piece.origin, lambda n: n in needed or bool(missing.named([n])))
            self._open[key] = piece.origin, dataset
        self._open[key] = self._open.pop(key)  # the least recently used comes first
        with reading(piece.origin):
            yield self._open[key][1]


def _as_slice(positions: Integers) -> slice | Integers:
    """A run of positions as a slice, which files read faster and arrays without a copy."""
    if (np.diff(positions) == 1).all():
        return slice(int(positions[0]), int(positions[-1]) + 1)
    return positions
