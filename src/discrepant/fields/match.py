"""From climate files, or xarray objects, to members and observations on the same cells."""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from discrepant.core.errors import InputError, counted, listing, unknown_name
from discrepant.core.names import texts
from discrepant.core.notes import Notes
from discrepant.core.options import ComparisonOptions
from discrepant.fields.assembly import assemble
from discrepant.fields.matched import Matched
from discrepant.fields.options import ENSEMBLE, OBSERVATIONS, Ancillary
from discrepant.fields.planning import FieldRequest, plan_variable
from discrepant.fields.sources.files import headers_of, holding, with_terms
from discrepant.fields.sources.headers import Header
from discrepant.fields.sources.layouts import parse_selection
from discrepant.fields.sources.members import Members, clash, find_members
from discrepant.fields.sources.variables import Pair, choose_variables
from discrepant.fields.space.masks import read_masks
from discrepant.fields.space.regions import Regions, parse_boxes, zonal_bands
from discrepant.fields.times.matching import TimeRequest
from discrepant.fields.times.seasons import ANY_PERIOD, parse_period, parse_seasons
from discrepant.fields.unit_matching import check_overrides, parse_overrides
from discrepant.io.gridded import GriddedSource
from discrepant.io.missing import Missing


def match(
    ensemble: GriddedSource,
    observations: GriddedSource | np.ndarray,
    options: ComparisonOptions,
    notes: Notes,
    *,
    ancillary: Sequence[Ancillary] = (),
    workers: int | None = None,
    admit: Callable[[int, int], None] = lambda members, cells: None,
) -> list[Matched]:
    """Each variable of the ensemble and of the observations, on shared cells and in one unit.

    Every variable is planned before any is read, so that a mistake is refused at once. `admit`
    is then told the number of members and of cells, and may refuse them too.
    """
    request = _request(options, ancillary, notes)
    runs, seen = headers_of(ensemble, observations, options, workers, notes)
    pairs = choose_variables(runs, seen, options, notes, ancillary)
    names = with_terms([name for pair in pairs for name in pair.ensemble.inputs], runs)
    runs = holding(runs, names, notes)
    members = _members(runs, names, seen, pairs, options, notes)
    if not texts(options.get("variables")):
        pairs = _varying(pairs, members, notes)
    _check_names(request, pairs, members, seen)
    _refuse_leads(runs[0], seen[0])
    plans = [plan_variable(pair, members, seen, request, notes) for pair in pairs]
    admit(len(members.labels), sum(math.prod(plan.sizes.values()) for plan in plans))
    matched = [assemble(plan, members.labels, workers, notes) for plan in plans]
    if lost := [f"{counted(e.one_sided, 'cell')} of {e.name}" for e in matched if e.one_sided]:
        notes.add(f"Left out {listing(lost)}, where only one side has a value.")
    traits = members.traits
    return [replace(each, traits=traits) for each in matched]


def _request(
    options: ComparisonOptions, ancillary: Sequence[Ancillary], notes: Notes
) -> FieldRequest:
    seasons = parse_seasons(texts(options.get("seasons")))
    period = options.get("period")
    time = TimeRequest(seasons, parse_period(period), period == ANY_PERIOD)
    boxes = options.get("boxes")
    masks = read_masks(options.get("masks"), notes)
    return FieldRequest(
        time,
        Regions(
            zonal_bands(options.get("bands")),
            parse_boxes(boxes if isinstance(boxes, Mapping) else texts(boxes)),
            masks,
        ),
        parse_selection(options.get("select")),
        parse_overrides(options.get("units")),
        parse_overrides(options.get("obs_units")),
        options.get("cell_areas"),
        ancillary,
        Missing.stated(options.get("missing")),
    )


def _members(
    runs: Sequence[Header],
    names: Sequence[str],
    seen: Sequence[Header],
    pairs: Sequence[Pair],
    options: ComparisonOptions,
    notes: Notes,
) -> Members:
    observed = [name for pair in pairs for name in pair.observed.inputs]
    if twice := clash(seen, observed):
        raise InputError(
            f"{twice[0].name} and {twice[1].name} both hold {twice[2]} for the same times, so "
            "they are not one record. Give each observation product its own --obs."
        )
    entries = (each.entries[name] for each in seen for name in observed if name in each.entries)
    dims = {dim for entry in entries for dim in entry.dims}
    return find_members(runs, names, options.get("member_dim"), dims, notes)


def _varying(pairs: list[Pair], members: Members, notes: Notes) -> list[Pair]:
    """The pairs without fixed fields, such as orography, that lack the member dimension."""
    entries = {name: e for header in members.groups[0] for name, e in header.entries.items()}
    fixed = [
        pair.name
        for pair in pairs
        if (entry := entries.get(pair.ensemble.text)) and members.dim not in (None, *entry.dims)
    ]
    if fixed and len(fixed) < len(pairs):
        notes.add(f"Left out what is the same in every member: {listing(fixed)}.")
        return [pair for pair in pairs if pair.name not in fixed]
    return pairs


def _refuse_leads(*headers: Header) -> None:
    """Forecasts by start and lead are dated by their start, which only fits others like them."""
    laid_out = [
        f"valid_time in {header.name} varies along {listing(entry.dims)}"
        for header in headers
        if (entry := header.entries.get("valid_time")) and len(entry.dims) > 1
    ]
    if len(laid_out) == 1:
        raise InputError(f"{laid_out[0]}. Keep one start, or one lead, and drop that dimension.")


def _check_names(
    request: FieldRequest, pairs: Sequence[Pair], members: Members, seen: Sequence[Header]
) -> None:
    """An option that names nothing would otherwise do nothing, in silence."""
    names = [pair.name for pair in pairs]
    check_overrides(request.units, [*names, *(pair.ensemble.text for pair in pairs)], ENSEMBLE)
    theirs = [*names, *(pair.observed.text for pair in pairs)]
    check_overrides(request.obs_units, theirs, OBSERVATIONS)
    read = {name for pair in pairs for name in (*pair.ensemble.inputs, *pair.observed.inputs)}
    flags = [n for h in (*seen, *members.groups[0]) for n, e in h.entries.items() if e.is_flag]
    request.missing.check_names([*read, *flags, *(e.name for e in request.ancillary)], "the files")
    dims: dict[Hashable, bool] = {
        dim: dim in header.stamps or dim in header.horizontal or dim == members.dim
        for header in (*seen, *members.groups[0])
        for name in read & set(header.entries)
        for dim in header.entries[name].dims
    }
    for dim in request.selection:
        if dim not in dims:
            raise unknown_name(dim, dims, kind="dimension", place="the compared variables")
        if dims[dim]:
            raise InputError(
                f"--select is for levels and the like, not for {dim}. Choose times with --period "
                "or --seasons, and places with --box."
            )
