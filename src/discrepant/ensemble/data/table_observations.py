"""A table of observations in any of its arrangements, brought to one row."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from discrepant.core.arrays import Floats
from discrepant.core.errors import InputError, counted, listing
from discrepant.core.notes import Notes
from discrepant.ensemble.data.table_units import bare_name, units_column, units_of
from discrepant.fields.options import OBSERVATIONS
from discrepant.io.arrays import as_floats
from discrepant.io.columns import (
    as_label,
    describe_row,
    find_column,
    match_names,
    mostly_numbers,
    name_key,
    numbers,
)
from discrepant.io.labels import is_bookkeeping
from discrepant.io.quantities import Quantity
from discrepant.io.tables import ColumnUnits

_VALUE_NAMES = "observed", "observation", "observations", "obs", "value", "measured", "mean"


@dataclass(frozen=True, eq=False)
class Observations:
    row: pd.DataFrame
    """One row, with a column for each output."""
    by_output: pd.DataFrame | None = None
    """The whole table, in the same order, if it has a row for each output."""

    def sizes(self, name: str, outputs: list[str]) -> Floats:
        """The error sizes that a column holds for these outputs."""
        table = self.row if self.by_output is None else self.by_output
        sizes = Quantity(name, table, place=OBSERVATIONS).numbers(table)
        if self.by_output is None:
            return np.repeat(sizes, len(outputs))
        row = pd.DataFrame([sizes], columns=self.row.columns)
        return np.hstack([numbers(row, find_column(row, o, place=OBSERVATIONS)) for o in outputs])


def by_position(observations: Any, names: list[str]) -> pd.DataFrame:
    values = as_floats(observations, "observations").ravel()
    if len(values) != len(names):
        raise InputError(
            f"There are {counted(len(values), 'observation')} without names, "
            f"and {counted(len(names), 'output')}: {listing(names)}."
        )
    return pd.DataFrame([values], columns=names)


def arranged(
    table: pd.DataFrame, outputs: list[str], chosen: list[str], errors: list[str], notes: Notes
) -> tuple[Observations, list[str]]:
    """The observations as one row, and those of the chosen names that are still to be used."""
    own = set(map(_key, outputs))
    known = own.union(map(_key, chosen))
    labels = {
        column: table[column].astype(object).map(as_label)
        for column in table.columns
        if table[column].dtype.kind != "f" and _key(column) not in own
    }
    hits = {column: sum(_key(x) in known for x in each) for column, each in labels.items()}
    in_header = sum(_key(column) in known for column in table.columns)
    if len(table) == 1 and (in_header > 1 or not any(hits.values())):
        return Observations(table), chosen
    if any(hits.values()):
        key = max(hits, key=hits.__getitem__)
        if (nameless := np.flatnonzero(table[key].isna())).size:
            raise InputError(f"The observation on {describe_row(table, nameless[0])} has no name.")
        by_output = table.drop(columns=key).set_axis(table.index)
        names = list(labels[key])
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
    row.attrs["units"] = _stated_units(table, by_output, value, names)
    return Observations(row, by_output), [name for name in chosen if name not in dict(named[:1])]


def _key(name: str) -> str:
    return name_key(bare_name(name))


def _stated_units(
    table: pd.DataFrame, by_output: pd.DataFrame, value: str, names: list[str]
) -> ColumnUnits:
    """From a column of units, or else from the heading of the values or of each output."""
    if column := units_column(by_output.columns):
        stated = list(map(str, by_output[column].fillna("")))
    else:
        common, own = units_of(table, value), table.attrs.get("units", {})
        stated = [common or own.get(name, "") for name in names]
    return ColumnUnits({name: unit for name, unit in zip(names, stated, strict=True) if unit})


def _refuse_repeats(names: list[str]) -> None:
    index = pd.Index(names)
    if index.has_duplicates:
        repeats = listing(map(repr, index[index.duplicated()].unique()))
        raise InputError(f"The observations have more than one row for {repeats}.")


def _value_column(table: pd.DataFrame, errors: list[str], notes: Notes) -> str:
    taken = {
        column for text in errors for column in Quantity(text, table, place=OBSERVATIONS).columns
    }
    columns = [
        name
        for name in table.columns
        if name not in taken and not is_bookkeeping(table, name) and mostly_numbers(table[name])
    ]
    if len(columns) == 1:
        return columns[0]
    likely = [name for name in columns if _key(name) in _VALUE_NAMES]
    if len(likely) != 1:
        choice = f"one of {listing(map(repr, columns))}" if columns else "a column of numbers"
        raise InputError(f"Say with --obs-var which holds the observed values: {choice}.")
    unused = listing(repr(name) for name in columns if name not in likely)
    notes.add(f"The observed values were taken from {likely[0]!r}, and {unused} was not used.")
    return likely[0]
