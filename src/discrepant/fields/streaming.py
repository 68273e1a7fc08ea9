"""Reducing every member under one mask, in memory that does not grow with the record."""

import shutil
import tempfile
from collections.abc import Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from discrepant.core.arrays import Booleans, Floats
from discrepant.core.errors import InputError, counted
from discrepant.core.executor import run_tasks
from discrepant.core.notes import Notes
from discrepant.core.progress import progress_bar
from discrepant.fields.options import BLOCK
from discrepant.fields.reduction import FieldReduction, Reduced, Share, reduce_members
from discrepant.fields.sources.reading import Recipe
from discrepant.fields.sources.records import Record
from discrepant.fields.space.plan import SpacePlan
from discrepant.fields.spill import Spilled
from discrepant.fields.times.plan import COMPLETE, TimePlan

IN_MEMORY = 2**28
"""Bytes of members' values above which they go to a temporary file."""

_ALONE = 2**26  # values that one process reads faster than several could start
_MOST_AT_ONCE = 2**25
_SHARES_A_TASK = 25
_TASKS_AT_ONCE = 32


@dataclass(frozen=True, eq=False)
class Job:
    """Everything that is settled about one variable before its values are read."""

    name: str
    records: Sequence[tuple[Record, int]]
    """The ensemble's records, each with its number of members."""
    recipe: Recipe
    observed: tuple[Record, Recipe]
    errors: Mapping[str, Recipe]
    """For the observations' record."""
    time: TimePlan
    space: SpacePlan
    dtype: np.dtype
    chunk: int
    """The number of members that the files store together."""


@dataclass(frozen=True, eq=False)
class Slab:
    """The observations at some of the compared times, each by time, level and cell."""

    observed: Floats
    area: Floats
    errors: dict[str, Floats]


def time_slabs(job: Job) -> list[TimePlan]:
    """The compared times, in runs that are small enough to hold for one member."""
    per_time = max(recipe.size for recipe in (job.recipe, job.observed[1]))
    length = max(1, BLOCK // per_time)
    return [job.time.between(start, start + length) for start in range(0, job.time.count, length)]


def empty_members(shape: tuple[int, int], dtype: np.dtype) -> Floats | Spilled:
    needed = shape[0] * shape[1] * dtype.itemsize
    if needed <= IN_MEMORY:
        return np.empty(shape, dtype)
    folder = tempfile.gettempdir()
    if needed > (free := shutil.disk_usage(folder).free):
        raise InputError(
            f"The members need {needed / 1e9:,.1f} GB in {folder}, which has {free / 1e9:,.1f} GB "
            "free. Point TMPDIR at a larger disk, or compare means with --seasons or --bands."
        )
    return Spilled(shape, dtype)


class SlabReader:
    """Reads the observations of one slab, and then the members under their mask."""

    def __init__(self, job: Job, time: TimePlan, workers: int | None, notes: Notes) -> None:
        self._job, self._time, self._workers, self._notes = job, time, workers, notes
        self.one_sided = 0
        """The cells in which only one side has a value, once the members are read."""
        record, recipe = job.observed
        self._share = Share(record, slice(0, 1), time.weights[record.timeline])
        self._observing = FieldReduction(recipe, job.space.observed, time.times)
        self._running = FieldReduction(job.recipe, job.space.ensemble, time.times)
        self._fields, gaps = self._observing.fields(self._share, notes)
        if gaps:
            self._go_by_parts()
            self._fields = self._observing.fields(self._share, notes)[0]
        self._valid: Booleans = ~np.isnan(self._fields[0])
        self._running = replace(self._running, valid=job.space.ensemble.carried(self._valid))

    def members(self) -> Iterator[tuple[slice, Floats]]:
        """Runs of members, with their values. A later run of the same rows replaces an earlier."""
        in_any, in_all = yield from self._pass()
        observed = self._running.valid
        assert observed is not None
        shared = in_any & observed
        if self._job.space.ensemble.regions is not None:
            if uneven := int((shared & ~in_all).sum()):
                self._notes.add(
                    f"For {self._job.name}, left {counted(uneven, 'cell')} that only some members "
                    "have out of every region's mean."
                )
                self._running = replace(self._running, valid=shared & in_all)
                yield from self._pass()
            in_any = in_any & in_all
        self.one_sided = int(((in_any & ~observed) | (observed & ~in_any)).sum())
        self._valid &= self._job.space.observed.carried(in_any)

    def slab(self) -> Slab:
        """The observations under the mask that the members share. Call it after `members`."""
        reduction = replace(self._observing, valid=self._valid)
        errors = {}
        for name, recipe in self._job.errors.items():
            each = replace(reduction, recipe=recipe)
            values = each.cells(each.fields(self._share, self._notes)[0])[0]
            errors[name] = np.square(values) if recipe.squared else values
        return Slab(reduction.cells(self._fields)[0], self._job.space.area(self._valid), errors)

    def _go_by_parts(self) -> None:
        """Observations with gaps in time: the members skip the same months, if they have months."""
        shared = self._time.ensemble_has_parts and len(self._time.times) > self._time.count
        least = 0.5, 0.0 if shared else COMPLETE
        self._observing = replace(self._observing, by_parts=True, least=least)
        if shared:
            blocks = self._observing.parts(self._share, self._notes)
            masks = (self._job.space.ensemble.carried(~np.isnan(each[0])) for _, each, _ in blocks)
            valid = np.concatenate([np.packbits(each.reshape(len(each), -1), 1) for each in masks])
            self._running = replace(self._running, by_parts=True, valid_parts=valid)
        self._notes.add(
            f"The observations of {self._job.name} have gaps in time. A month counts if half of "
            "its values are there, and "
            + ("the members skip the same months." if shared else "a mean needs all its months.")
        )

    def _pass(self) -> Generator[tuple[slice, Floats], None, tuple[Booleans, Booleans]]:
        rows, shares, absent = self._shares()
        for each in absent:
            yield each, np.full((1, 1, 1, 1), np.nan)
        in_any, in_all = np.zeros((), bool), np.ones((), bool)
        with progress_bar(f"Reading {self._job.name}", show=len(shares) > 50) as report:
            done = 0
            for reduced in self._reduced(shares):
                in_any, in_all = in_any | reduced.in_any, in_all & reduced.in_all
                self._notes.add(*reduced.notes)
                yield from zip(rows[done:], reduced.values, strict=False)
                done += len(reduced.values)
                report(done / len(shares))
        return in_any, in_all

    def _shares(self) -> tuple[list[slice], list[Share], list[slice]]:
        """The rows of each share, the shares, and the rows of members that are left out."""
        size = self._size(self._time.count)
        chunks = -(-max(1, BLOCK // size) // self._job.chunk) * self._job.chunk
        step = min(chunks, max(1, _MOST_AT_ONCE // size))
        rows, shares, absent, first = [], [], [], 0
        for record, count in self._job.records:
            weights = self._time.weights.get(record.timeline)
            for start in range(0, count, step):
                stop = min(start + step, count)
                if weights is None:
                    absent.append(slice(first + start, first + stop))
                else:
                    rows.append(slice(first + start, first + stop))
                    shares.append(Share(record, slice(start, stop), weights))
            first += count
        return rows, shares, absent

    def _reduced(self, shares: list[Share]) -> Iterator[Reduced]:
        members = max(share.members.stop - share.members.start for share in shares)
        length = int(np.clip(BLOCK // (members * self._size(self._time.count)), 1, _SHARES_A_TASK))
        tasks = [
            (self._running, shares[at : at + length], self._job.dtype)
            for at in range(0, len(shares), length)
        ]
        tracks = [track for share in shares for track in share.record.tracks.values()]
        on_disk = all(isinstance(track.pieces[0].origin, Path) for track in tracks)
        read = members * self._size(sum(share.weights.nnz for share in shares))
        if not on_disk or (read < _ALONE and len(shares) < 10 * _SHARES_A_TASK):
            yield from map(reduce_members, tasks)  # dask-backed arrays bring their own scheduler
            return
        for start in range(0, len(tasks), _TASKS_AT_ONCE):  # or results would pile up unread
            wave = tasks[start : start + _TASKS_AT_ONCE]
            yield from run_tasks(reduce_members, wave, workers=self._workers)

    def _size(self, times: int) -> int:
        return times * self._job.recipe.size
