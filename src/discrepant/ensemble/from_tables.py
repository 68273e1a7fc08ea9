"""Table ensembles: a row a member and a column an output."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from discrepant.core.arrays import Floats
from discrepant.core.errors import InputError, counted, listing
from discrepant.core.formula import Formula
from discrepant.core.notes import Notes
from discrepant.ensemble.error_specs import ErrorSpec
from discrepant.ensemble.from_arrays import table_reading
from discrepant.ensemble.members import is_bookkeeping, label_column
from discrepant.ensemble.reading import Reading, as_floats, refuse_too_large
from discrepant.ensemble.table_checks import check_units
from discrepant.io.columns import (
    describe_row,
    find_column,
    match_names,
    mostly_numbers,
    name_key,
    numbers,
)
from discrepant.io.tables import read_table

_ENSEMBLE, _OBSERVATIONS = "the ensemble", "the observations"
_VALUE_NAMES = "observed", "observation", "observations", "obs", "value", "measured", "mean"


@dataclass(frozen=True, eq=False)
class _Observations:
    row: pd.DataFrame
    """One row, with a column for each output."""
    by_output: pd.DataFrame | None = None
    """The whole table, in the same order, if it has a row for each output."""


def read_tables(
    ensemble: Any,
    observations: Any,
    options: Mapping[str, Any],
    specs: dict[str | None, ErrorSpec],
    notes: Notes,
) -> Reading:
    chosen, obs_chosen = (_texts(options.get(name)) for name in ("variables", "obs_variables"))
    frame = _read_ensemble(ensemble, chosen, notes)
    label = label_column(frame, options.get("member_dim"))
    columns = [name for name in frame.columns if name != label and not is_bookkeeping(frame, name)]
    error_names = [spec.size for spec in specs.values() if isinstance(spec.size, str)]
    if isinstance(observations, np.ndarray | list | tuple | float | int):
        observations = _by_position(observations, chosen or columns)
    expected = [*frame.columns, *obs_chosen, *error_names]
    table = read_table(observations, notes=notes, expected=expected, what=_OBSERVATIONS)
    found, obs_chosen = _arranged(table, [*columns, *chosen], obs_chosen, error_names, notes)

    chosen = _split_lists(chosen, frame)
    obs_chosen = _split_lists(obs_chosen, found.row)
    pairs = _pairs(chosen, obs_chosen, frame) or _shared(frame, columns, found, error_names, notes)
    refuse_too_large(len(frame), len(pairs))
    members = np.column_stack([_values(frame, own, _ENSEMBLE) for own, _ in pairs.values()])
    observed = np.hstack([_values(found.row, its, _OBSERVATIONS) for _, its in pairs.values()])

    def sizes(size: Any, outputs: list[str]) -> Floats:
        if isinstance(size, str):
            return _named_sizes(found, size, [pairs[name][1] for name in outputs])
        stated = size.to_series() if hasattr(size, "to_series") else size
        row = pd.DataFrame([stated.to_numpy()], columns=stated.index.astype(str))
        return np.hstack([_values(row, name, "the errors") for name in outputs])

    reading = table_reading(list(pairs), members, observed, specs, sizes, notes)
    check_units(list(pairs), reading.blocks[0].members, reading.blocks[0].observed, notes)
    traits = frame.drop(columns=[own for own, _ in pairs.values()], errors="ignore")
    return replace(reading, labels=_labels(frame, label, ensemble), traits=traits)


def _read_ensemble(source: Any, expected: list[str], notes: Notes) -> pd.DataFrame:
    """The table, or the rows of several files that have the same columns."""
    paths = isinstance(source, list | tuple) and all(isinstance(s, str | PathLike) for s in source)
    first, *others = (
        read_table(each, notes=notes, expected=expected, what=_ENSEMBLE)
        for each in (source if paths else [source])
    )
    if not others:
        return first
    for number, frame in enumerate(others):
        spelling = match_names(frame.columns, first.columns)
        if odd := {*spelling.values()} ^ {*first.columns} | {*frame.columns} - spelling.keys():
            raise InputError(
                f"{source[0]} and {source[number + 1]} cannot be stacked as one ensemble: "
                f"only one of them has {listing(sorted(map(repr, odd)))}."
            )
        others[number] = frame.rename(columns=spelling)
    notes.add(f"The rows of {len(source):,} tables were stacked as one ensemble.")
    return pd.concat([first, *others])


def _labels(frame: pd.DataFrame, column: str | None, source: Any) -> pd.Index | None:
    if column is not None:
        return pd.Index(frame[column])
    own_index = isinstance(source, pd.DataFrame) and source.index.dtype.kind in "iu"
    return (
        source.index if own_index and not source.index.equals(pd.RangeIndex(len(frame))) else None
    )


def _by_position(observations: Any, names: list[str]) -> pd.DataFrame:
    values = as_floats(observations, "observations").ravel()
    if len(values) != len(names):
        raise InputError(
            f"There are {counted(len(values), 'observation')} without names, "
            f"and {counted(len(names), 'output')}: {listing(names)}."
        )
    return pd.DataFrame([values], columns=names)


def _arranged(
    table: pd.DataFrame, outputs: list[str], chosen: list[str], errors: list[str], notes: Notes
) -> tuple[_Observations, list[str]]:
    """The observations as one row, and those of the chosen names that are still to be used."""
    own = set(map(name_key, outputs))
    known = own.union(map(name_key, chosen))
    labels = {
        column: table[column].map(str)
        for column in table.columns
        if table[column].dtype.kind != "f" and name_key(column) not in own
    }
    hits = {column: sum(name_key(x) in known for x in each) for column, each in labels.items()}
    in_header = sum(name_key(column) in known for column in table.columns)
    if len(table) == 1 and (in_header > 1 or not any(hits.values())):
        return _Observations(table), chosen
    if any(hits.values()):
        key = max(hits, key=hits.__getitem__)
        if (nameless := np.flatnonzero(table[key].isna())).size:
            raise InputError(f"The observation on {describe_row(table, nameless[0])} has no name.")
        by_output = table.drop(columns=key).set_axis(table.index)
        names = list(table[key].map(str))
    elif in_header and (keys := [c for c in labels if not mostly_numbers(table[c])]):
        # The outputs are columns, and rows such as "mean" and "sd" are named.
        names = [column for column in table.columns if column != keys[0]]
        by_output = table[names].set_axis(labels[keys[0]]).T.reset_index(drop=True)
        _refuse_repeats(list(by_output.columns))
    else:
        raise InputError(
            f"The observations have {counted(len(table), 'row')} and the columns "
            f"{listing(map(repr, table.columns))}. They need one row with the ensemble's column "
            f"names ({listing(map(repr, outputs), most=4)}), or a row for each of those names."
        )
    _refuse_repeats(names)
    named = list(match_names(chosen, by_output.columns).items())
    value = named[0][1] if named else _value_column(by_output, errors, notes)
    row = pd.DataFrame([numbers(by_output, value)], columns=names)
    return _Observations(row, by_output), [name for name in chosen if name not in dict(named[:1])]


def _refuse_repeats(names: list[str]) -> None:
    index = pd.Index(names)
    if index.has_duplicates:
        repeats = listing(map(repr, index[index.duplicated()].unique()))
        raise InputError(f"The observations have more than one row for {repeats}.")


def _value_column(table: pd.DataFrame, errors: list[str], notes: Notes) -> str:
    taken = {
        column for text in errors for column in _columns_in(table, text, _OBSERVATIONS).values()
    }
    columns = [
        name
        for name in table.columns
        if name not in taken and not is_bookkeeping(table, name) and mostly_numbers(table[name])
    ]
    if len(columns) == 1:
        return columns[0]
    likely = [name for name in columns if name_key(name) in _VALUE_NAMES]
    if len(likely) != 1:
        choice = f"one of {listing(map(repr, columns))}" if columns else "a column of numbers"
        raise InputError(f"Say with --obs-var which holds the observed values: {choice}.")
    unused = listing(repr(name) for name in columns if name not in likely)
    notes.add(f"The observed values were taken from {likely[0]!r}, and {unused} was not used.")
    return likely[0]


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


def _shared(
    frame: pd.DataFrame, columns: list[str], found: _Observations, errors: list[str], notes: Notes
) -> dict[str, tuple[str, str]]:
    """The outputs that both sides have."""
    partners = match_names(columns, found.row.columns)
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


def _columns_in(frame: pd.DataFrame, text: str, place: str) -> dict[str, str]:
    """The column that a text names or, if it is a formula, the column for each of its names."""
    names: Sequence[str] = [text]
    if text not in frame.columns and set(text) & set("+-*/^(") and not match_names(names, frame):
        with suppress(InputError):  # then it is a misspelt name
            names = Formula(text).names
    return {name: find_column(frame, name, place=place) for name in names}


def _values(frame: pd.DataFrame, text: str, place: str) -> Floats:
    """A column, or a formula of columns."""
    values = {name: numbers(frame, c) for name, c in _columns_in(frame, text, place).items()}
    if text in values:
        return values[text]
    return np.broadcast_to(Formula(text).evaluate(values), len(frame)).astype(float)


def _named_sizes(found: _Observations, name: str, outputs: list[str]) -> Floats:
    if found.by_output is None:
        return np.repeat(_values(found.row, name, _OBSERVATIONS), len(outputs))
    row = pd.DataFrame([_values(found.by_output, name, _OBSERVATIONS)], columns=found.row.columns)
    return np.hstack([numbers(row, find_column(row, o, place=_OBSERVATIONS)) for o in outputs])


def _texts(given: Any) -> list[str]:
    return [given] if isinstance(given, str) else [str(x) for x in (() if given is None else given)]


def _split_lists(texts: list[str], frame: pd.DataFrame) -> list[str]:
    """`a,b` as two names, unless it is a column's name or a formula."""
    return [
        name.strip()
        for text in texts
        for name in ([text] if text in frame.columns or "(" in text else text.split(","))
    ]
