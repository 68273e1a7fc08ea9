"""Reading an ensemble against a table of targets, whose rows each have options of their own."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from itertools import groupby
from typing import Any

import pandas as pd

from discrepant.core.errors import InputError, listing
from discrepant.core.notes import Notes
from discrepant.core.options import ComparisonOptions, Form, stated_options
from discrepant.ensemble.data.contents import Contents
from discrepant.ensemble.data.reading import Reading, refuse_too_large
from discrepant.ensemble.data.targets import Target, read_targets
from discrepant.ensemble.errors.specs import ErrorSpec, error_specs, specs_for
from discrepant.fields.unit_matching import check_overrides, parse_overrides
from discrepant.fields.units import conversion
from discrepant.io.missing import Missing
from discrepant.io.quantities import names_in

type Specs = dict[str | None, ErrorSpec]
type Reader = Callable[[Any, ComparisonOptions, Specs], Reading]
"""Reads the ensemble against some observations."""

_NUMBER = r"-?\d+(?:\.\d*)?(?:[eE][-+]?\d+)?"
_BANDS = re.compile(rf"(?:bands?[ =]*)?({_NUMBER})(?: ?(?:°|deg\w*))?(?: bands)?", re.IGNORECASE)
_LEVELS = re.compile(rf"({_NUMBER}(?:\s*[:, ]\s*{_NUMBER})*)\s*([A-Za-z]*)")
_MASK = re.compile(r"\.(nc\d?|cdf|zarr)(:[^:]+)?$", re.IGNORECASE)


def read_with_targets(
    ensemble: Any,
    observations: Any,
    form: Form,
    options: ComparisonOptions,
    notes: Notes,
    read: Reader,
) -> Reading:
    if options.get("variables") or options.get("obs_variables"):
        raise InputError("The targets name the variables, so leave out --var and --obs-var.")
    targets = read_targets(options["targets"], notes)
    names = [each.name for each in targets]
    errors = dict(zip(names, specs_for(error_specs(options.get("error")), names), strict=True))
    check_overrides(parse_overrides(options.get("units")), names, "the targets")
    check_overrides(parse_overrides(options.get("obs_units")), names, "the targets")
    Missing.stated(options.get("missing")).check_names(_names_used(targets), "the targets")
    contents = cache(lambda: Contents.of(ensemble))

    def shared(target: Target) -> tuple[object, ...]:
        """Rows that agree in this are read in one pass."""
        unnamed = form == "a grid" and not _obs_name(target, form)
        where = target.seasons, target.period, target.regions, target.levels, target.stations
        return target.file, bool(target.value), unnamed, *where

    groups = [list(rows) for _, rows in groupby(targets, shared)]
    if form == "a table" and len({(each.file, bool(each.value)) for each in targets}) > 1:
        raise InputError("The targets of a table must all be values, or all be in one file.")
    readings = []
    for rows in groups:
        try:
            own = options | _variables(rows, form, options) | _extent(rows[0], form, contents)
            stated_options(own, form)
            stated = {row.name: _error(row) or errors[row.name] for row in rows}
            specs: Specs = {name: spec for name, spec in stated.items() if spec}
            readings.append(read(_observed(rows, observations), own, specs))
        except InputError as error:
            more = " or just below" * (len(rows) > 1)
            raise InputError(f"On {rows[0].where}{more}: {error}") from None
    return _combined(readings, notes)


def _names_used(rows: list[Target]) -> list[str]:
    return names_in(text for row in rows for text in (row.formula, row.obs_variable, row.variable))


def _obs_name(target: Target, form: Form) -> str:
    """Nothing, if the observations' only variable or the same formula may serve."""
    if target.value:
        return target.name
    renamed = target.formula and target.name != target.variable
    return target.obs_variable or (target.variable if renamed or form == "a table" else "")


def _observed(rows: list[Target], observations: Any) -> Any:
    if rows[0].value:
        return {row.name: row.value for row in rows}
    if not rows[0].file and observations is None:
        raise InputError("Give its file or its value, or give the observations with --obs.")
    return rows[0].path(rows[0].file) if rows[0].file else observations


def _error(target: Target) -> ErrorSpec | None:
    return error_specs({target.name: target.error})[target.name] if target.error else None


def _variables(rows: list[Target], form: Form, options: ComparisonOptions) -> ComparisonOptions:
    def units(given: Any, cells: list[str]) -> dict[str, str]:
        general = parse_overrides(given)
        found = {
            row.name: cell or general.get(row.name) or general.get(None)
            for row, cell in zip(rows, cells, strict=True)
        }
        return {name: unit for name, unit in found.items() if unit}

    plain = {row.name for row in rows if row.name == row.variable and not row.formula}
    codes = {_obs_name(row, form) or row.variable: row.missing for row in rows if row.missing}
    return {
        "variables": [
            row.name if row.name in plain else f"{row.name} = {row.formula or row.variable}"
            for row in rows
        ],
        "obs_variables": [name for row in rows if (name := _obs_name(row, form))],
        "units": units(options.get("units"), [row.units for row in rows]),
        "obs_units": units(options.get("obs_units"), [row.obs_units for row in rows]),
        "missing": [Missing.stated(options.get("missing")).for_names(_names_used(rows)), codes],
    }


def _extent(target: Target, form: Form, contents: Callable[[], Contents]) -> ComparisonOptions:
    """The options that say when and where."""
    own: ComparisonOptions = {}
    if target.seasons:
        own["seasons"] = target.seasons.replace(";", ",")
    if target.period:
        own["period"] = target.period
    if target.stations:
        own["stations"] = target.path(target.stations)
    if target.regions:
        own |= _regions(target)
    if target.levels:
        parts = [part.strip() for part in target.levels.split(";")]
        own["select"] = parts if form == "a table" else [_level(p, contents()) for p in parts]
    return own


def _regions(target: Target) -> ComparisonOptions:
    """They take the place of any in the options, so `cells` asks for none."""
    bands, boxes, masks = None, [], []
    for part in map(str.strip, target.regions.split(";")):
        if found := _BANDS.fullmatch(part):
            bands = float(found[1])
        elif _MASK.search(part):
            masks.append(target.path(part))
        elif part.lower() != "cells":
            boxes.append("global=-90:90" if part.lower() == "global" else part)
    return {"bands": bands, "boxes": boxes, "masks": masks or None}


def _level(text: str, contents: Contents) -> str:
    """Such as "850 hPa" or "200:850 hPa" as a selection in the ensemble's own units."""
    if "=" in text:
        return text
    if not (found := _LEVELS.fullmatch(text)):
        raise InputError(f"Write the levels {text!r} as 850 hPa, 200:850 hPa or DIM=VALUE.")
    changes = {dim: conversion(found[2], units) for dim, units in contents.levels.items()}
    fitting = {dim: change.scale for dim, change in changes.items() if change is not None}
    if len(fitting) != 1:
        has = listing(f"{dim} ({units or 'no units'})" for dim, units in contents.dims.items())
        raise InputError(
            f"The levels {text!r} do not tell which of the ensemble's dimensions is meant: "
            f"it has {has or 'none but time and the grid'}. Write them as DIM=VALUE."
        )
    ((dim, scale),) = fitting.items()
    values = (f"{float(number) * scale:.10g}" for number in re.findall(_NUMBER, found[1]))
    return f"{dim}={(':' if ':' in text else ',').join(values)}"


def _combined(readings: list[Reading], notes: Notes) -> Reading:
    first, blocks, offset = readings[0], [], 0
    for each in readings:
        if not _members(each).equals(_members(first)):
            raise InputError(
                f"{first.blocks[0].name} and {each.blocks[0].name} are not in the same members. "
                "Give the files of members that have both."
            )
        blocks += [replace(block, output=block.output + offset) for block in each.blocks]
        offset += len(each.outputs)
    refuse_too_large(len(_members(first)), sum(block.layout.size for block in blocks))
    lacking = [block.name for block in blocks if block.error is None]
    if 0 < len(lacking) < len(blocks):
        notes.add(f"No error was given for {listing(lacking)}, so it was taken as zero there.")
    return replace(first, blocks=blocks, outputs=pd.concat(each.outputs for each in readings))


def _members(reading: Reading) -> pd.Index:
    count = reading.blocks[0].members.shape[0]
    return pd.RangeIndex(count) if reading.labels is None else reading.labels
