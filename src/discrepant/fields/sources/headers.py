"""What each file holds, read without its data."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import xarray as xr

from discrepant.core.errors import InputError, refuse_above
from discrepant.core.executor import run_tasks
from discrepant.fields import cf
from discrepant.fields.times.stamps import Stamps, read_stamps
from discrepant.io.gridded import Origin, opened

MAX_LENGTH = 50_000_000
"""Of any one dimension."""

_FILES_A_TASK = 100
_MANY_FIELDS = 10
_MOST_LABELS = 100_000


@dataclass(frozen=True)
class Entry:
    """One variable of a file."""

    dims: tuple[Hashable, ...]
    units: str
    dtype: np.dtype
    is_total: bool
    """Whether each value is a sum over its time step, and not a mean."""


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
    horizontal: frozenset[Hashable]
    labels: dict[Hashable, np.ndarray]
    """The values of each coordinate that might name the members."""
    traits: dict[str, tuple[Hashable | None, np.ndarray]]
    """Each variable that might be a setting of the members, with its only dimension, if any."""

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
    for batch in run_tasks(_headers, tasks, workers=workers) if worth_it else map(_headers, tasks):
        headers += batch
    return headers


def shown(path: Path) -> str:
    """A path as the user would have typed it."""
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def _headers(task: tuple[list[tuple[int, Origin]], frozenset[str]]) -> list[Header]:
    sources, skipped = task
    headers: list[Header] = []
    for number, origin in sources:
        name = shown(origin) if isinstance(origin, Path) else f"dataset {number}"
        with opened(origin, lambda key: key not in skipped) as dataset:
            header = _header(origin, name, dataset)
        if headers and header.entries == headers[-1].entries:  # many files, one copy
            header = replace(header, entries=headers[-1].entries)
        headers.append(header)
    return headers


def _entry(variable: xr.Variable) -> Entry:
    is_total = "time: sum" in cf.attribute(variable, "cell_methods")
    return Entry(variable.dims, cf.units_of(variable), variable.dtype, is_total)


def _header(origin: Origin, name: str, dataset: xr.Dataset) -> Header:
    for dim, size in dataset.sizes.items():
        refuse_above(MAX_LENGTH, size, f"values of {dim} in {name}")
    entries = {str(key): _entry(variable) for key, variable in dataset.variables.items()}
    horizontal = frozenset(cf.horizontal_dims(dataset))
    data = cf.field_names(dataset)
    fields = tuple([each for each in data if horizontal & set(entries[each].dims)] or data)
    extras = tuple(each for each in data if each not in fields)
    if fields and not any(dataset.variables[each].size for each in fields):
        raise InputError(f"There are no values in {name}: one of its dimensions is empty.")
    stamps = {each.dim: each for each in read_stamps(dataset, name)}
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
    return Header(origin, name, entries, fields, extras, sizes, stamps, horizontal, labels, traits)
