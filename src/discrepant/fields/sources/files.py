"""Which files make up each side."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import xarray as xr

from discrepant.core.errors import InputError, counted, listing
from discrepant.core.names import texts
from discrepant.core.notes import Notes
from discrepant.core.options import ComparisonOptions
from discrepant.fields import cf
from discrepant.fields.sources.geometries import are_readings_of_a_map, readings_header
from discrepant.fields.sources.headers import Header, read_headers, shown
from discrepant.fields.sources.members import clash, find_members
from discrepant.fields.sources.variables import choose_variables
from discrepant.fields.times.stamp_reading import from_years
from discrepant.fields.times.stamps import Stamps
from discrepant.io.gridded import GriddedSource, Origin, opened, origins


def headers_of(
    ensemble: GriddedSource,
    observations: GriddedSource | np.ndarray,
    options: ComparisonOptions,
    workers: int | None,
    notes: Notes,
) -> tuple[list[Header], list[Header]]:
    if isinstance(observations, np.ndarray):
        runs = read_headers(_each_once(origins(ensemble), [], notes), workers=workers)
        return runs, read_headers([_by_position(observations, runs, options)])
    observed = origins(observations)
    files = _each_once(origins(ensemble), observed, notes)
    if are_readings_of_a_map(observed[0], files[0]):
        seen = [readings_header(observed, notes)]
    else:
        seen = read_headers(observed, workers=workers)
    named = texts(options.get("variables")) or {name for header in seen for name in header.entries}
    runs = read_headers(files, mentions=" ".join(named), workers=workers)
    return _dated_like(runs, seen[0]), _dated_like(seen, runs[0])


def _dated_like(headers: list[Header], other: Header) -> list[Header]:
    """Against dates, a row of years such as 1990 or 1990.042 is dates too."""
    if not any(stamps.calendar for stamps in other.stamps.values()):
        return headers

    def dated(header: Header) -> Header:
        axes = {dim: each for dim, each in header.stamps.items() if dim} or {
            dim: Stamps(dim, years, units="year")
            for dim, years in header.labels.items()
            if cf.bare(dim) in ("year", "years") and dim in header.sizes and dim not in other.sizes
        }
        found = {dim: dates for dim, each in axes.items() if (dates := from_years(each))}
        return replace(header, stamps=header.stamps | found) if found else header

    return [dated(header) for header in headers]


def is_one_record(
    ensemble: GriddedSource, sources: Sequence[GriddedSource], options: ComparisonOptions
) -> bool:
    """Whether sources of observations each hold other variables or seasons of those compared.

    If not, they are rival products.
    """
    parts = [read_headers(origins(source), workers=1) for source in sources]
    kinds = [frozenset((name, e.season) for e in part for name in e.fields) for part in parts]
    if len(set(kinds)) < len(kinds):
        return False
    seen = [header for part in parts for header in part]
    files = _each_once(origins(ensemble), [each.origin for each in seen], Notes())
    runs = read_headers(files, workers=1)
    try:
        pairs = choose_variables(runs, seen, options, Notes())
    except InputError:
        return False
    read = {name for pair in pairs for name in pair.observed.inputs}
    held = [{(name, e.season) for e in part for name in read & set(e.entries)} for part in parts]
    disjoint = len(set().union(*held)) == sum(map(len, held))
    return all(held) and disjoint and not clash(seen, read)


def _each_once(runs: list[Origin], observed: list[Origin], notes: Notes) -> list[Origin]:
    """The ensemble's files, without those that a pattern caught twice or by accident."""
    paths = [each for each in runs if isinstance(each, Path)]
    if len(paths) < len(runs) or len(runs) == 1:
        return runs
    distinct = list({path.resolve(): path for path in paths}.values())
    if repeats := len(paths) - len(distinct):
        notes.add(f"Counted once the {counted(repeats, 'file')} given twice.")
    theirs = {each.resolve() for each in observed if isinstance(each, Path)}
    kept: list[Origin] = [path for path in distinct if path.resolve() not in theirs]
    if kept and len(kept) < len(distinct):
        first = next(path for path in distinct if path.resolve() in theirs)
        notes.add(f"Left {shown(first)} out of the ensemble, because it holds the observations.")
    return kept or list(distinct)


def with_terms(names: Sequence[str], headers: Sequence[Header]) -> list[str]:
    """The names, and those that their hybrid levels need from other files, such as `ps`."""
    terms = (
        term
        for entries in {id(header.entries): header.entries for header in headers}.values()
        for name in entries.keys() & names
        for dim in entries.keys() & entries[name].dims
        for term in entries[dim].terms
        if term not in entries
    )
    return list(dict.fromkeys([*names, *terms]))


def holding(headers: list[Header], names: Sequence[str], notes: Notes) -> list[Header]:
    kept = [header for header in headers if any(name in header.entries for name in names)]
    if others := [header.name for header in headers if set(names).isdisjoint(header.entries)]:
        notes.add(f"Left out files with none of the compared variables: {listing(others, most=3)}.")
    return kept


def _by_position(
    values: np.ndarray, runs: Sequence[Header], options: ComparisonOptions
) -> xr.Dataset:
    """A plain array of observations, on the coordinates of one member."""
    (pair, *more) = choose_variables(runs, runs, options | {"obs_variables": None}, Notes())
    name = pair.ensemble.inputs[0]
    header = next(header for header in runs if name in header.entries)
    dims = header.entries[name].dims
    shapes = {dim: tuple(header.sizes[d] for d in dims if d != dim) for dim in dims}
    fitting = [dim for dim in dims if shapes[dim] == values.shape]
    if options.get("member_dim") or len(fitting) != 1:
        dim = find_members(runs, [name], options.get("member_dim"), (), Notes()).dim
    else:
        dim = fitting[0]
    if more or shapes.get(dim, tuple(header.sizes[d] for d in dims)) != values.shape:
        raise InputError(
            f"A plain array of observations must have the shape of one member of one variable, "
            f"and {values.shape} is not that. Give an xarray object."
        )
    with opened(header.origin) as dataset:
        frame = dataset.drop_vars(header.fields).drop_dims([dim], errors="ignore").load()
    reals = np.ma.asarray(values, float)
    return frame.assign({pair.name: ([d for d in dims if d != dim], np.ma.filled(reals, np.nan))})
