"""Gridded ensembles: `fields` matches them to the observations, and each variable makes a block."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from discrepant.core.arrays import Floats
from discrepant.core.errors import InputError, listing
from discrepant.core.notes import Notes
from discrepant.core.options import ComparisonOptions
from discrepant.ensemble.data.names import outputs_of
from discrepant.ensemble.data.problem import Block
from discrepant.ensemble.data.reading import Reading, refuse_too_large
from discrepant.ensemble.errors.models import LogNormal, Relative
from discrepant.ensemble.errors.specs import ErrorSpec, specs_for
from discrepant.fields.match import match
from discrepant.fields.matched import Matched
from discrepant.fields.options import Ancillary


def read_grids(
    ensemble: Any,
    observations: Any,
    options: ComparisonOptions,
    specs: dict[str | None, ErrorSpec],
    notes: Notes,
    workers: int | None,
) -> Reading:
    wanted = {spec: _ancillary(name, spec) for name, spec in specs.items()}
    matched = match(
        ensemble,
        observations,
        options,
        notes,
        ancillary=[each for each in wanted.values() if each],
        workers=workers,
        admit=refuse_too_large,
    )
    stated = specs_for(specs, [each.name for each in matched])
    _note_errors(matched, stated, notes)
    blocks, tables = [], list[pd.DataFrame]()
    for each, spec in zip(matched, stated, strict=True):
        table, output = outputs_of(each.name, each.observed, each.units)
        ancillary = wanted[spec] if spec else None
        sizes = each.ancillary[ancillary.name] if ancillary else None
        blocks.append(_block(each, output + sum(map(len, tables)), spec, sizes))
        tables.append(table)
    return Reading(blocks, pd.concat(tables), matched[0].labels, matched[0].traits)


def _ancillary(variable: str | None, spec: ErrorSpec) -> Ancillary | None:
    """The field of error sizes that must be brought to the compared cells, if there is one."""
    if not isinstance(spec.size, str | xr.DataArray):
        return None
    if isinstance(spec.model, Relative | LogNormal):
        raise InputError("On a grid, a relative or log-normal error is a number or a plain array.")
    if isinstance(spec.size, str):
        return Ancillary(spec.size, spec.squared, variable)
    return Ancillary(f"{variable or ''} error".strip(), spec.squared, variable, spec.size)


def _block(matched: Matched, output: Any, spec: ErrorSpec | None, sizes: Any) -> Block:
    layout = matched.observed

    def flat(field: Any) -> Floats:
        if isinstance(field, xr.DataArray):
            field = field.transpose(*layout.dims)
        return np.asarray(field, float).ravel()

    def look_up(size: Any) -> Floats:
        return flat(size if sizes is None else sizes)

    return Block(
        name=matched.name,
        members=matched.members,
        layout=layout,
        observed=flat(layout),
        area=flat(matched.area),
        output=output,
        error=spec.on_cells(layout, look_up, matched.units) if spec else None,
        error_words=spec.words if spec else "",
        units=matched.units,
        unit_labels=matched.unit_labels,
        turn=matched.turn,
    )


def _note_errors(matched: list[Matched], specs: list[ErrorSpec | None], notes: Notes) -> None:
    pairs = list(zip(matched, specs, strict=True))
    if any(specs) and (lacking := [each.name for each, spec in pairs if not spec]):
        notes.add(f"No error was given for {listing(lacking)}, so it was taken as zero there.")
    for each, spec in pairs:
        if spec and spec.assumes_units and each.units:
            notes.add(
                f"The error of {each.name} was taken in the observations' units, {each.units}."
            )
