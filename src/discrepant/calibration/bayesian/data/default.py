"""The default that the best setting is compared with: a member, a setting, or a run's own file."""

from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from discrepant.calibration.emulation.training import Material
from discrepant.core.arrays import Floats
from discrepant.core.errors import InputError, counted, listing, unknown_name
from discrepant.core.names import split_names, texts
from discrepant.core.notes import Notes
from discrepant.core.options import ComparisonOptions
from discrepant.core.paths import expanded
from discrepant.ensemble.data.prepare import read_run
from discrepant.ensemble.data.problem import Block
from discrepant.io.columns import match_names
from discrepant.io.gridded import is_gridded
from discrepant.io.labels import BOOKKEEPING, label_texts, positions
from discrepant.io.quantities import names_in
from discrepant.io.ranges import Range
from discrepant.io.tables import read_table


@dataclass(frozen=True, eq=False)
class DefaultRun:
    setting: dict[str, Any]
    """The values that are known, which may be of some parameters or none."""
    values: Floats | None = None
    """The run in the problem's cells, on the scale of the tests. None if it is to be emulated."""


def read_default(source: Any, material: Material, options: ComparisonOptions) -> DefaultRun | None:
    if source is None:
        return _from_ranges(material)
    if isinstance(source, list | tuple) and len(source) == 1:
        (source,) = source
    if isinstance(source, str | int | np.integer):
        labels = material.problem.names
        if str(source) in label_texts(labels) or not (_is_path(source) or "=" in str(source)):
            return _member(source, material)
    if _is_assignments(source):
        pairs = (text.partition("=") for text in split_names(source))
        source = {name.strip(): value.strip() for name, _, value in pairs}
    if isinstance(source, np.ndarray):
        return DefaultRun({}, _run(source[np.newaxis], material, options))
    if is_gridded(source):
        return DefaultRun({}, _run(source, material, options))
    return _from_table(source, material, options)


def _is_path(source: Any) -> bool:
    text = str(source)
    return isinstance(source, PathLike) or "*" in text or expanded(text).exists()


def _is_assignments(source: Any) -> bool:
    items = source if isinstance(source, list | tuple) else [source]
    return all(isinstance(item, str) and "=" in item and not _is_path(item) for item in items)


def _from_ranges(material: Material) -> DefaultRun | None:
    axes = [axis for axis in material.settings.space.axes if isinstance(axis, Range)]
    if setting := {axis.name: axis.default for axis in axes if not np.isnan(axis.default)}:
        material.notes.add("The default setting was taken from the parameter ranges.")
        return DefaultRun(setting)
    return None


def _member(label: object, material: Material) -> DefaultRun:
    (row,) = positions([label], material.problem.names)
    found, text = material.problem.names[row], str(label)
    if row < 0 or not (text.isdigit() or text.casefold() == label_texts([found])[0].casefold()):
        raise InputError(
            f"The default {label!r} is not a member's label, a file, or a setting such as "
            f"{material.settings.space.names[0]}=1."
        )
    material.notes.add(f"The default is member {found}.")
    values = material.problem.scaled().take(np.array([row])).members()[0]
    return DefaultRun(_first_row(material.settings.table.iloc[[row]]), values.astype(float))


def _first_row(table: pd.DataFrame) -> dict[str, Any]:
    return {str(name): column.tolist()[0] for name, column in table.items()}


def _from_table(source: Any, material: Material, options: ComparisonOptions) -> DefaultRun:
    """One row, which holds the default's parameters, its outputs or both."""
    problem, space, notes = material.problem, material.settings.space, material.notes
    if isinstance(source, Mapping | pd.Series):
        source = pd.DataFrame({name: np.atleast_1d(value) for name, value in source.items()})
    table = read_table(source, notes=notes, expected=space.names, what="the default")
    if len(table) != 1:
        raise InputError(f"The default must be one row, and it has {counted(len(table), 'row')}.")
    known = match_names(space.names, table.columns)
    formulas = [text.rpartition("=")[2] for text in texts(options.get("variables"))]
    outputs = [*problem.outputs.index, *split_names(names_in(formulas))]
    has_outputs = problem.blocks[0].is_table and bool(match_names(outputs, table.columns))
    if not has_outputs:
        expected = match_names(
            table.columns, dict.fromkeys([*problem.traits.columns, *BOOKKEEPING])
        )
        for name in table.columns.difference(list(expected)):
            raise unknown_name(name, space.names, kind="parameter", place="the design")
    setting = _first_row(table[list(known.values())].set_axis(list(known), axis=1))
    if not (setting or has_outputs):
        raise InputError(f"The default gives none of the parameters, {listing(space.names)}.")
    space.inputs_of(material.settings.table.head(1).assign(**setting))  # refuses unusable values
    return DefaultRun(setting, _run(table, material, options) if has_outputs else None)


def _run(source: Any, material: Material, options: ComparisonOptions) -> Floats:
    problem, notes = material.problem.scaled(), Notes()
    try:
        read = read_run(source, material.product, options, notes)
    except InputError as error:
        raise InputError(f"The default run cannot be read as a member would be. {error}") from None
    if (count := read[0].members.shape[0]) != 1:
        raise InputError(f"The default must be one run, and it holds {count:,}.")
    material.notes.add(*(f"In the default run: {n}" for n in notes if n not in material.notes))
    by_name = {block.name: block for block in read}
    values = np.concatenate(
        [_on_cells(read[0] if b.is_table else by_name.get(b.name), b) for b in problem.blocks]
    )
    if np.isnan(values).all():
        raise InputError("The default run has no value in the cells that are compared.")
    return values


def _on_cells(run: Block | None, block: Block) -> Floats:
    if run is None:
        return np.full(len(block.tested), np.nan)
    values = run.read(np.arange(run.layout.size))[0].astype(float)
    field = run.layout.copy(data=values.reshape(run.layout.shape))
    try:
        values = field.reindex_like(block.layout).transpose(*block.layout.dims).to_numpy().ravel()
    except ValueError:
        raise InputError(f"The default run's {block.name} is not on the members' cells.") from None
    if block.least is not None:
        values = np.log(np.maximum(values, block.least))
    return values[block.tested]
