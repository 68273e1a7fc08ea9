"""Reducing every member within one cover, in memory that does not grow with the record."""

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
from discrepant.fields.options import BLOCK, ENSEMBLE, OBSERVATIONS
from discrepant.fields.reduction import FieldReduction, Reduced, Share, Tally, reduce_members
from discrepant.fields.sources.reading import Recipe
from discrepant.fields.sources.records import Record
from discrepant.fields.sources.zeros import suspect_zeros
from discrepant.fields.space.meshes import LEAST_COVER, TOUCHING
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
    thin: Booleans
    """The cells of which too little is covered for a test."""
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
    """Reads the observations of one slab, and then the members within their cover."""

    def __init__(self, job: Job, time: TimePlan, workers: int | None, notes: Notes) -> None:
        self._job, self._time, self._workers, self._notes = job, time, workers, notes
        self.one_sided = 0
        """The cells in which only one side has a value, once the members are read."""
        record, recipe = job.observed
        self._share = Share(record, slice(0, 1), time.weights[record.timeline])
        self._observing = FieldReduction(recipe, job.space.observed, time.times)
        self._running = FieldReduction(job.recipe, job.space.ensemble, time.times)
        self._maps = self._observing.maps(self._share, notes)
        if self._maps.gaps:
            self._go_by_parts()
            self._maps = self._observing.maps(self._share, notes)
        self._cover = self._maps.cover[0]

    def members(self) -> Iterator[tuple[slice, Floats]]:
        """Runs of members, with their values. A later run of the same rows replaces an earlier."""
        space = self._job.space
        observed = space.ensemble.carried(self._cover)
        tally = yield from self._pass(observed)
        self._refuse_zeros(tally)
        shared = np.minimum(observed, np.minimum(tally.most, tally.least))
        uneven = int((np.minimum(observed, tally.most) > shared + TOUCHING).sum())
        if uneven and space.ensemble.regions is not None:
            self._notes.add(
                f"For {self._job.name}, left what only some members have, in "
                f"{counted(uneven, 'cell')}, out of every region's mean."
            )
            yield from self._pass(shared)
        self.one_sided = int(((tally.most > 0) != (observed > 0)).sum())
        self._cover = np.minimum(self._cover, space.observed.carried(shared))

    def slab(self) -> Slab:
        """The observations within the cover that the members share. Call it after `members`."""
        space, errors = self._job.space, {}
        for name, recipe in self._job.errors.items():
            maps = replace(self._observing, recipe=recipe).maps(self._share, self._notes)
            values = self._observing.cells(maps, self._cover)[0]
            errors[name] = np.square(values) if recipe.squared else values
        observed = self._observing.cells(self._maps, self._cover)[0]
        return Slab(observed, space.area(self._cover), space.thinly_covered(self._cover), errors)

    def _refuse_zeros(self, tally: Tally) -> None:
        """Suspect zeros do no harm where the other side has no value, or has them too."""
        space, theirs = self._job.space, self._observing.touched_by_zeros(self._share, self._maps)
        for place, zeros, side, cover, others in (
            (ENSEMBLE, tally.zeros, space.ensemble, self._cover, theirs),
            (OBSERVATIONS, theirs, space.observed, tally.most, tally.zeros),
        ):
            for name, touched in zeros.items():
                real = (cover > 0) & ~np.any(list(others.values()), axis=0)
                if count := int((touched & side.carried(real)).any(axis=0).sum()):
                    raise suspect_zeros(name, place, count)

    def _go_by_parts(self) -> None:
        """Observations with gaps in time: the members skip the same months, if they have months."""
        shared = self._time.ensemble_has_parts and len(self._time.times) > self._time.count
        least = 0.5, 0.0 if shared else COMPLETE
        self._observing = replace(self._observing, by_parts=True, least=least)
        if shared:
            blocks = self._observing.parts(self._share, self._notes)
            carried = self._job.space.ensemble.carried
            masks = (carried(each.cover[0] >= LEAST_COVER) for _, each in blocks)
            valid = np.concatenate([np.packbits(each.reshape(len(each), -1), 1) for each in masks])
            self._running = replace(self._running, by_parts=True, valid_parts=valid)
        self._notes.add(
            f"The observations of {self._job.name} have gaps in time. A month counts if half of "
            "its values are there, and "
            + ("the members skip the same months." if shared else "a mean needs all its months.")
        )

    def _pass(self, cover: Floats) -> Generator[tuple[slice, Floats], None, Tally]:
        rows, shares, absent = self._shares()
        for each in absent:
            yield each, np.full((1, 1, 1, 1), np.nan)
        tally = Tally()
        with progress_bar(f"Reading {self._job.name}", show=len(shares) > 50) as report:
            done = 0
            for reduced in self._reduced(shares, cover):
                tally.add(reduced.tally)
                self._notes.add(*reduced.notes)
                yield from zip(rows[done:], reduced.values, strict=False)
                done += len(reduced.values)
                report(done / len(shares))
        return tally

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

    def _reduced(self, shares: list[Share], cover: Floats) -> Iterator[Reduced]:
        members = max(share.members.stop - share.members.start for share in shares)
        length = int(np.clip(BLOCK // (members * self._size(self._time.count)), 1, _SHARES_A_TASK))
        tasks = [
            (self._running, cover, shares[at : at + length], self._job.dtype)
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
