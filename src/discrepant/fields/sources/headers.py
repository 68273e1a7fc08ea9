"""What each file holds, read without its data."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import numpy as np
import xarray as xr

from discrepant.core.errors import InputError, refuse_above
from discrepant.core.executor import run_tasks
from discrepant.core.notes import Notes
from discrepant.fields import cf
from discrepant.fields.history import time_operators
from discrepant.fields.sources.entries import Entry, read_entry
from discrepant.fields.times.interpreting import timeline
from discrepant.fields.times.seasons import Season, season_in
from discrepant.fields.times.stamp_reading import read_stamps
from discrepant.fields.times.stamps import Stamps
from discrepant.fields.times.timelines import Cycle, Mean
from discrepant.io.gridded import Origin, opened

MAX_LENGTH = 50_000_000
"""Of any one dimension."""

_WORDS_FOR_TIME = {"time", "t", "valid_time", "year", "month", "day_of_year"}
_FILES_A_TASK = 100
_MANY_FIELDS = 10
_MOST_LABELS = 100_000


@dataclass(frozen=True, eq=False)
class Header:
    origin: Origin
    name: str
    """The path, for messages, or a number for a dataset in memory."""
    entries: dict[str, Entry]
    fields: tuple[str, ...]
    """The variables that are data, and not part of the grid."""
    extras: tuple[str, ...]
    """Data that lie beside a grid and not on it, such as a global mean or a model constant."""
    sizes: dict[Hashable, int]
    stamps: dict[Hashable | None, Stamps]
    season: Season | None
    """The part of the year that the whole file is for, by its name or its only time."""
    horizontal: frozenset[Hashable]
    labels: dict[Hashable, np.ndarray]
    """The values of each coordinate that might name the members."""
    traits: dict[str, tuple[Hashable | None, np.ndarray]]
    """Each variable that might be a setting of the members, with its only dimension, if any."""
    readings: Stamps | None = None
    """The time of each cell, where each has its own."""

    def stamps_of(self, name: str) -> Stamps | None:
        """A variable's time axis. Without one, the file's only time is taken to be its time."""
        along = [self.stamps[dim] for dim in self.entries[name].dims if dim in self.stamps]
        if along:
            return max(along, key=lambda stamps: (len(stamps.values) > 1, bool(stamps.calendar)))
        single = [stamps for stamps in self.stamps.values() if len(stamps.values) == 1]
        return replace(single[0], dim=None) if single else None


def read_headers(
    sources: Sequence[Origin], *, mentions: str | None = None, workers: int | None = None
) -> list[Header]:
    """With `mentions`, later files skip those of the first's many fields that it does not name."""
    numbered = list(enumerate(sources))
    headers = _headers((numbered[:1], frozenset()))
    skipped: frozenset[str] = frozenset()
    if mentions is not None and headers and len(headers[0].fields) > _MANY_FIELDS:
        text = mentions.casefold()
        skipped = frozenset(name for name in headers[0].fields if name.casefold() not in text)
    starts = range(1, len(sources), _FILES_A_TASK)
    tasks = [(numbered[at : at + _FILES_A_TASK], skipped) for at in starts]
    worth_it = len(tasks) > 2 and all(isinstance(each, Path) for each in sources)
    rest = run_tasks(_headers, tasks, workers=workers) if worth_it else map(_headers, tasks)
    return _sharing(chain(headers, chain.from_iterable(rest)))


def shown(path: Path) -> str:
    """A path as the user would have typed it."""
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def _headers(task: tuple[list[tuple[int, Origin]], frozenset[str]]) -> list[Header]:
    sources, skipped = task

    def read(number: int, origin: Origin) -> Header:
        name = shown(origin) if isinstance(origin, Path) else f"dataset {number}"
        with opened(origin, lambda key: key not in skipped) as dataset:
            return _header(origin, name, dataset)

    return _sharing(read(*each) for each in sources)


def _sharing(headers: Iterable[Header]) -> list[Header]:
    """The headers with one copy of what is equal, or memory would go as members times steps."""
    kept: list[Header] = []
    axes: dict[Hashable, Stamps] = {}
    for header in headers:
        stamps = {dim: axes.setdefault(e.fingerprint, e) for dim, e in header.stamps.items()}
        alike = kept[-1] if kept and kept[-1].entries == header.entries else header
        kept.append(replace(header, entries=alike.entries, stamps=stamps))
    return kept


def _header(origin: Origin, name: str, dataset: xr.Dataset) -> Header:
    for dim, size in dataset.sizes.items():
        refuse_above(MAX_LENGTH, size, f"values of {dim} in {name}")
    stamps = {each.dim: each for each in read_stamps(dataset, name) if _is_axis(each, dataset)}
    # Iris names a statistic by what it grouped by, as in "day_of_year: year: maximum".
    axes = [(dim,) for dim in stamps]
    along = (k for k, v in dataset.variables.items() if cf.is_time(k, v) or v.dims in axes)
    times = {str(name).lower() for name in (*stamps, *along)} | _WORDS_FOR_TIME
    done = time_operators(dataset)
    entries = {str(k): read_entry(k, each, times, done) for k, each in dataset.variables.items()}
    horizontal = frozenset(cf.horizontal_dims(dataset))
    data = [each for each in cf.field_names(dataset) if not entries[each].is_flag]
    fields = tuple([each for each in data if horizontal & set(entries[each].dims)] or data)
    extras = tuple(each for each in data if each not in fields)
    if fields and not any(dataset.variables[each].size for each in fields):
        raise InputError(f"There are no values in {name}: one of its dimensions is empty.")
    labels = {
        key: np.atleast_1d(variable.values)
        for key, variable in dataset.variables.items()
        if variable.ndim <= 1 and variable.size <= _MOST_LABELS and key not in stamps
        if str(key).lower() in cf.MEMBER_NAMES or (key in dataset.dims and key not in horizontal)
    }
    traits = {
        str(key): (next(iter(variable.dims), None), np.atleast_1d(variable.values))
        for key, variable in dataset.variables.items()
        if variable.ndim <= 1 and variable.size <= _MOST_LABELS and key not in dataset.dims
        if not set(variable.dims) & {*stamps, *horizontal} and not cf.direction(key, variable)
        if not cf.is_time(key, variable) and not any(cf.is_vertical(d, None) for d in variable.dims)
    }
    sizes = dict(dataset.sizes)
    season = _season(origin, name, list(stamps.values()))
    return Header(
        origin, name, entries, fields, extras, sizes, stamps, season, horizontal, labels, traits
    )


def _is_axis(stamps: Stamps, dataset: xr.Dataset) -> bool:
    """Readings at one time and different places are cells, and not a step that is repeated."""
    places = (
        each
        for key, each in dataset.variables.items()
        if each.dims == (stamps.dim,) and cf.direction(key, each)
    )
    return not any(map(cf.spread_out, places)) or len(set(stamps.values)) == len(stamps.values)


def _season(origin: Origin, name: str, axes: Sequence[Stamps]) -> Season | None:
    named = season_in(origin) if isinstance(origin, Path) else None
    if len(axes) != 1 or len(axes[0].values) != 1:
        return named
    if not named and axes[0].calendar and not axes[0].climatological:
        return None
    line = timeline(axes[0], named, name, Notes())
    if isinstance(line, Cycle):
        return line.seasons[0]
    return line.season if isinstance(line, Mean) else named
