"""Table ensembles: a row a member and a column an output."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from discrepant.core.arrays import Floats
from discrepant.core.errors import InputError, listing
from discrepant.core.names import split_names, texts
from discrepant.core.notes import Notes
from discrepant.core.options import ComparisonOptions
from discrepant.ensemble.data.from_arrays import table_reading
from discrepant.ensemble.data.reading import Reading, refuse_too_large
from discrepant.ensemble.data.table_members import label_column, read_members
from discrepant.ensemble.data.table_observations import (
    Observations,
    arranged,
    by_position,
)
from discrepant.ensemble.data.table_units import bare_name
from discrepant.ensemble.data.table_values import paired_values
from discrepant.ensemble.errors.specs import ErrorSpec
from discrepant.fields.options import ENSEMBLE, OBSERVATIONS
from discrepant.io.columns import (
    find_column,
    match_names,
    mostly_numbers,
    name_key,
)
from discrepant.io.labels import is_bookkeeping, is_label_name
from discrepant.io.missing import Missing
from discrepant.io.quantities import Quantity
from discrepant.io.reshaping import as_long, shares_names
from discrepant.io.tables import read_table, without_codes


def read_tables(
    ensemble: Any,
    observations: Any,
    options: ComparisonOptions,
    specs: dict[str | None, ErrorSpec],
    notes: Notes,
) -> Reading:
    chosen, obs_chosen = texts(options.get("variables")), texts(options.get("obs_variables"))
    missing, run = Missing.stated(options.get("missing")), options.get("member_dim")
    frame, labels = read_members(ensemble, observations, chosen, missing, notes)
    error_names = [spec.size for spec in specs.values() if isinstance(spec.size, str)]
    if isinstance(observations, np.ndarray | list | tuple | float | int):
        observations = by_position(observations, chosen or _columns(frame, run)[1])
    expected = [*frame.columns, *map(bare_name, frame.columns), *obs_chosen, *error_names]
    table = read_table(
        observations, notes=notes, expected=expected, missing=missing, what=OBSERVATIONS
    )
    given = [*frame.columns, *table.columns]
    frame = without_codes(frame, missing.by_name(), missing.named(frame), ENSEMBLE, notes)
    table = without_codes(table, missing.by_name(), missing.named(table), OBSERVATIONS, notes)
    wide, table = _as_wide(frame, table, run, notes)
    frame, labels = wide, labels if wide is frame else None
    label, columns = _columns(frame, run, table.columns)
    if label and not (run or is_label_name(label)):
        notes.add(f"The members were labelled by {label!r}. --member-dim names another column.")
    found, obs_chosen = arranged(table, [*columns, *chosen], obs_chosen, error_names, notes)
    missing.check_names([*given, *frame.columns, *found.row.columns], "the tables")

    chosen = split_names(chosen, whole=frame.columns)
    obs_chosen = split_names(obs_chosen, whole=found.row.columns)
    pairs = _pairs(chosen, obs_chosen, frame) or _shared(frame, columns, found, error_names, notes)
    refuse_too_large(len(frame), len(pairs))
    units, members, observed = paired_values(pairs, frame, found.row, options, notes)

    def sizes(size: Any, outputs: list[str]) -> Floats:
        if isinstance(size, str):
            values = found.sizes(size, [pairs[name][1] for name in outputs])
            return missing.marked(values, size, OBSERVATIONS, notes)
        stated = size.to_series() if hasattr(size, "to_series") else size
        row = pd.DataFrame([stated.to_numpy()], columns=stated.index.astype(str))
        return np.hstack([Quantity(name, row, place="the errors").numbers(row) for name in outputs])

    reading = table_reading(units, members, observed, specs, sizes, notes)
    traits = frame.drop(columns=[own for own, _ in pairs.values()], errors="ignore")
    return replace(reading, labels=pd.Index(frame[label]) if label else labels, traits=traits)


def _columns(
    frame: pd.DataFrame, run: str | None, observed: Collection[str] = ()
) -> tuple[str | None, list[str]]:
    """The column of labels, and those that may be outputs."""
    label = label_column(frame, run, observed)
    return label, [c for c in frame.columns if c != label and not is_bookkeeping(frame, c)]


def _as_wide(
    frame: pd.DataFrame, observed: pd.DataFrame, run: str | None, notes: Notes
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The ensemble with a row a member, if it is long in a way that the observations bear out.

    Observations that have the same keys come back with a row an output.
    """
    long = as_long(frame, run and find_column(frame, run, place=ENSEMBLE))
    if long is None:
        return frame, observed
    theirs = match_names([*long.keys, *long.values], observed.columns)
    values = [name for name in long.values if name in theirs]
    if values and all(key in theirs for key in long.keys):
        long = replace(long, values=values)
        observed = observed.rename(columns={its: own for own, its in theirs.items()})
        rest = observed.drop(columns=[*long.keys, *values])
        observed = pd.concat(
            rest.assign(output=long.output_names(observed, name), observed=observed[name])
            for name in values
        )
    elif not shares_names(long.output_names(frame, long.values[0]).unique(), observed):
        return frame, observed
    return long.widened(notes, what=ENSEMBLE), observed


def _pairs(
    chosen: list[str], obs_chosen: list[str], frame: pd.DataFrame
) -> dict[str, tuple[str, str]]:
    """For each output that the user named, its column or formula on either side."""
    chosen = chosen or obs_chosen
    if obs_chosen and len(obs_chosen) != len(chosen):
        raise InputError("Give --obs-var once for each --var, in the same order.")
    pairs = {}
    for text, partner in zip(chosen, obs_chosen or [""] * len(chosen), strict=True):
        name, _, formula = (part.strip() for part in text.partition("="))
        if column := match_names([text], frame.columns).get(text):
            name, formula = column, ""
        pairs[name] = formula or name, partner or name
    return pairs


def _partners(ours: list[str], theirs: list[str]) -> dict[str, str]:
    """Names that are the same or, failing that, the same but for their units."""
    same = match_names(ours, theirs)
    rest = [name for name in ours if name not in same], sorted({*theirs} - {*same.values()})
    bare = [pd.Series(names, list(map(bare_name, names)), object) for names in rest]
    own, its = (each[~each.index.duplicated(keep=False)] for each in bare)
    same |= {own[name]: its[other] for name, other in match_names(own.index, its.index).items()}
    return {name: same[name] for name in ours if name in same}


def _shared(
    frame: pd.DataFrame, columns: list[str], found: Observations, errors: list[str], notes: Notes
) -> dict[str, tuple[str, str]]:
    """The outputs that both sides have."""
    partners = _partners(columns, list(found.row.columns))
    partners = {
        own: its
        for own, its in partners.items()
        if mostly_numbers(frame[own]) or mostly_numbers(found.row[its])
    }
    if not partners:
        raise InputError(
            f"The ensemble ({listing(map(repr, columns), most=4)}) and the observations "
            f"({listing(map(repr, found.row.columns), most=4)}) share no column of numbers. "
            "Pair them with --var and --obs-var."
        )
    if alone := [repr(name) for name in columns if name not in partners]:
        notes.add(f"Nothing observed matches the ensemble's {listing(alone)}: not tested.")
    used = {name_key(name) for name in (*partners.values(), *errors)}
    unused = [
        n for n in found.row.columns if name_key(n) not in used and not is_bookkeeping(found.row, n)
    ]
    if unused:
        notes.add(f"No output matches the observed {listing(map(repr, unused))}: not tested.")
    return {own: (own, its) for own, its in partners.items()}
