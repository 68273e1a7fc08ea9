"""The outputs to predict, which the members have and the observations lack."""

from collections.abc import Mapping
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from discrepant.calibration.emulation.training import Material
from discrepant.core.errors import InputError, listing
from discrepant.core.names import split_names, texts
from discrepant.core.paths import expanded
from discrepant.gp.emulator import check_size
from discrepant.io.columns import match_names, mostly_numbers, numbers
from discrepant.io.joining import join
from discrepant.io.labels import BOOKKEEPING
from discrepant.io.quantities import Quantity
from discrepant.io.tables import read_table

_PLACE = "the members' columns and one-number variables"


def read_predicted(source: Any, material: Material) -> pd.DataFrame:
    """Members by outputs, from names and formulas or from a table. Missing is NaN."""
    if source is None:
        return pd.DataFrame(index=range(len(material.problem.positions)))
    if isinstance(source, list | tuple) and len(source) == 1:
        (source,) = source
    is_file = isinstance(source, PathLike) or (
        isinstance(source, str) and expanded(source).is_file()
    )
    by_name = isinstance(source, str | list | tuple) and not is_file
    table = _by_name(texts(source), material) if by_name else _from_table(source, material)
    table = table.where(np.isfinite(table))
    space = material.settings.space
    if clash := list(match_names(table.columns, space.names)):
        raise InputError(
            f"{listing(map(repr, clash))} cannot be both a parameter and an output to predict. "
            "Name the design's parameters."
        )
    for name, count in table.count().items():
        if count < len(table):
            material.notes.add(f"{name} is predicted from the {count:,} members that have it.")
        check_size(count, len(space.axes))
    return table


def _by_name(wanted: list[str], material: Material) -> pd.DataFrame:
    problem = material.problem
    frame = problem.traits.iloc[problem.positions].reset_index(drop=True)
    for block in problem.blocks:
        if block.is_table:
            compared = pd.DataFrame(block.members, columns=block.layout.indexes["output"])
            frame = frame.drop(columns=compared.columns, errors="ignore").join(compared)
    columns = {}
    for text in split_names(wanted, whole=frame.columns):
        name, _, formula = (part.strip() for part in text.partition("="))
        if column := match_names([text], frame.columns).get(text):
            name, formula = column, ""
        try:
            columns[name] = Quantity(formula or name, frame, place=_PLACE).numbers(frame)
        except InputError as error:
            raise InputError(
                f"{error} To predict anything else, such as the mean of a field, give a table "
                "of it with a row a member."
            ) from None
    return pd.DataFrame(columns, frame.index, dtype=float)


def _from_table(source: Any, material: Material) -> pd.DataFrame:
    problem, notes = material.problem, material.notes
    if isinstance(source, Mapping):
        source = pd.DataFrame({name: _column(values) for name, values in source.items()})
    elif isinstance(source, xr.DataArray | pd.Series):
        source = pd.DataFrame({source.name or "prediction": _column(source)})
    table = read_table(source, notes=notes, what="the outputs to predict")
    if problem.labels is None:  # so joined by order, before any member was left out
        rows, table = join(table, pd.RangeIndex(len(problem.traits)), notes)
        members = problem.positions
    else:
        rows, table = join(table, problem.labels, notes)
        members = np.arange(len(problem.labels))
    chosen = [
        name for name in table.columns if name not in BOOKKEEPING and mostly_numbers(table[name])
    ]
    if not chosen:
        raise InputError("The table of outputs to predict has no column of numbers.")
    values = pd.DataFrame({name: numbers(table, name) for name in chosen}, rows)
    return values.reindex(members).reset_index(drop=True)


def _column(values: Any) -> Any:
    if np.ndim(values) != 1:
        raise InputError("An output to predict must have one number for each member.")
    return values.to_series() if isinstance(values, xr.DataArray) else values
