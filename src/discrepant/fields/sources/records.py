"""One variable of one member, or batch of members, joined in time from its files."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from pathlib import Path

import numpy as np

from discrepant.core.arrays import Integers
from discrepant.core.errors import InputError, counted, listing
from discrepant.core.notes import Notes
from discrepant.fields.sources.entries import Entry
from discrepant.fields.sources.headers import Header
from discrepant.fields.times.interpreting import of_one_season, timeline
from discrepant.fields.times.resampling import Resampling
from discrepant.fields.times.stamps import Stamps, joined
from discrepant.fields.times.timelines import Series, Steps, Timeline
from discrepant.io.gridded import Origin


@dataclass(frozen=True, eq=False)
class FilePart:
    """A file's part of one variable."""

    origin: Origin
    place: str
    time_dim: Hashable | None
    entry: Entry


@dataclass(frozen=True, eq=False)
class Track:
    """Where each time step of one variable lies."""

    pieces: Sequence[FilePart]
    piece: Integers
    step: Integers
    """The position of each step within its piece."""


@dataclass(frozen=True, eq=False)
class Record:
    tracks: Mapping[str, Track]
    """One for each variable to be read, all with the steps of `stored`."""
    stored: Timeline
    stages: tuple[Resampling, ...] = ()
    """What makes the other side's statistic, such as a daily maximum, from the stored steps."""

    @property
    def timeline(self) -> Timeline:
        return self.stages[-1].timeline if self.stages else self.stored


class Recorder:
    """Makes the records of one side. Those with equal times share their timeline and positions."""

    def __init__(self, place: str, notes: Notes) -> None:
        self._place, self._notes = place, notes
        self._timelines: dict[Hashable, Timeline] = {}
        self._joins: dict[Hashable, tuple[Stamps, Integers, Integers]] = {}

    def record(self, headers: Sequence[Header], names: Sequence[str]) -> Record:
        """What the first variable's files all hold, such as surface pressure, comes from them."""
        holders = [header for header in headers if names[0] in header.entries]
        found = {
            name: self._track(holders if _all_hold(holders, name) else headers, name)
            for name in names
        }
        timed = [stamps for _, stamps in found.values() if stamps is not None]
        stamps = self._common([each for each in timed if each.dim is not None] or timed[:1])
        tracks = {name: _at(track, own, stamps) for name, (track, own) in found.items()}
        season = holders[0].season if len({header.season for header in holders}) == 1 else None
        method = holders[0].entries[names[0]].methods.over_step
        key = season, method, stamps and stamps.fingerprint
        if key not in self._timelines:
            self._timelines[key] = timeline(stamps, season, self._place, self._notes, method)
        line = self._timelines[key]
        files = [header.origin.name for header in holders if isinstance(header.origin, Path)]
        if isinstance(line, Series) and 1 < len(line.bounds) == sum("_climo" in f for f in files):
            raise InputError(
                f"{listing(files, most=2)} are climatologies by their names, but their time axes "
                "do not say for which months. Put DJF, MAM, JJA or SON in each name."
            )
        return Record(tracks, line)

    def _track(self, headers: Sequence[Header], name: str) -> tuple[Track, Stamps | None]:
        holders = [header for header in headers if name in header.entries]
        if not holders:
            raise InputError(f"There is no variable {name!r} in {headers[0].name}.")
        seasons = {header.season for header in holders}
        if len(seasons) > 1 and (cycle := self._a_file_a_season(holders, name)):
            return cycle
        parts = [
            of_one_season(each, header.season) if len(seasons) > 1 else each
            for header in holders
            if (each := header.stamps_of(name)) is not None
        ]
        if len(parts) < len(holders):
            piece = FilePart(holders[0].origin, holders[0].name, None, holders[0].entries[name])
            return Track([piece], np.zeros(1, int), np.zeros(1, int)), None
        pieces = [
            FilePart(header.origin, header.name, part.dim, header.entries[name])
            for header, part in zip(holders, parts, strict=True)
        ]
        key = tuple(part.fingerprint for part in parts)
        if key not in self._joins:
            stamps, lengths = joined(parts, self._place), [len(part.values) for part in parts]
            order = self._in_order(stamps, holders[0].name, split=len(parts) > 1)
            piece_of = np.repeat(np.arange(len(parts)), lengths)
            step_of = np.concatenate([np.arange(length) for length in lengths])
            self._joins[key] = stamps.take(order), piece_of[order], step_of[order]
        stamps, *positions = self._joins[key]
        return Track(pieces, *positions), stamps

    def _a_file_a_season(self, holders: Sequence[Header], name: str) -> tuple[Track, Stamps] | None:
        """A climatology, if each file is one mean for a season of its own."""
        files = {header.season: header for header in holders if header.season}
        if len(files) < len(holders):
            return None
        seasons, pieces, spans = sorted(files, key=lambda season: season.rank), [], []
        for season in seasons:
            header = files[season]
            stamps = header.stamps_of(name)
            if stamps is not None and len(stamps.values) > 1:
                return None
            line = timeline(stamps, season, self._place, self._notes)
            spans.append(None if isinstance(line, Steps) else line.span)
            dim = stamps.dim if stamps else None
            pieces.append(FilePart(header.origin, header.name, dim, header.entries[name]))
        known = [span for span in spans if span]
        years = (float(np.min(known)), float(np.max(known))) if len(known) == len(spans) else None
        names = np.array([season.name for season in seasons])
        self._notes.add(f"Took the files of {self._place} to be means for {listing(names, 17)}.")
        track = Track(pieces, np.arange(len(names)), np.zeros(len(names), int))
        return track, Stamps("season", names, years=years)

    def _in_order(self, stamps: Stamps, file: str, *, split: bool) -> Integers:
        count = len(stamps.values)
        if stamps.calendar is None and not split and stamps.units != "month":
            return np.arange(count)
        order = np.unique(stamps.keys, return_index=True)[1]
        if 2 * len(order) <= count and not split:
            raise InputError(f"Half or more of the times in {file} are repeats.")
        if len(order) < count:
            repeats = counted(count - len(order), "time step")
            self._notes.add(f"Counted once the {repeats} found twice in {self._place}.")
        return order

    def _common(self, timed: Sequence[Stamps]) -> Stamps | None:
        """The steps that every variable of a formula has."""
        if all(np.array_equal(each.keys, timed[0].keys) for each in timed):
            return timed[0] if timed else None
        keys = reduce(np.intersect1d, [each.keys for each in timed])
        if not len(keys):
            raise InputError(f"Variables of {self._place} that are needed together share no time.")
        self._notes.add(f"Used the times that all the needed variables of {self._place} have.")
        return timed[0].take(np.flatnonzero(np.isin(timed[0].keys, keys)))


def refuse_unlike_steps(records: Sequence[Record]) -> None:
    """A pattern that catches a run's daily and monthly files would make two members of it."""
    lines = {each.timeline: each for each in records[::-1]}
    steps = {line.step: each for line, each in lines.items() if isinstance(line, Series)}
    if steps and max(steps) > 1.5 * min(steps):
        long, short = (
            f"{next(iter(steps[days].tracks.values())).pieces[0].place} has steps of {days:g} days"
            for days in (max(steps), min(steps))
        )
        raise InputError(f"{long}, and {short}. Give the files of one kind of output.")


def _all_hold(headers: Sequence[Header], name: str) -> bool:
    return bool(headers) and all(name in header.entries for header in headers)


def _at(track: Track, own: Stamps | None, stamps: Stamps | None) -> Track:
    """The track at the record's steps. What has no time axis holds at all of them."""
    if stamps is None or (own is not None and np.array_equal(own.keys, stamps.keys)):
        return track
    steps = np.zeros(len(stamps.values), int)
    if own is not None and len(own.values) > 1:
        order = np.argsort(own.keys)
        steps = order[np.searchsorted(own.keys, stamps.keys, sorter=order)]
    return Track(track.pieces, track.piece[steps], track.step[steps])
