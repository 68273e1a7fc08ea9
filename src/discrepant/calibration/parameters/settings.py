"""The members' settings: reading the design, and finding the space that it explores."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from discrepant.calibration.parameters.ranges import Range, read_ranges
from discrepant.calibration.parameters.space import Space, find_space
from discrepant.core.arrays import Booleans, Floats, Integers
from discrepant.core.errors import InputError, listing
from discrepant.core.names import Texts, names
from discrepant.core.notes import Notes
from discrepant.ensemble.data.members import member_weights
from discrepant.fields.design import read_design
from discrepant.gp.emulator import MIN_RUNS, check_size
from discrepant.io.columns import match_names
from discrepant.io.gridded import is_gridded
from discrepant.io.joining import join
from discrepant.io.tables import TableSource, read_table

type Ranges = Mapping[str, Sequence[Any]] | TableSource
type Parameters = Texts | Mapping[str, Sequence[Any]]


@dataclass(frozen=True)
class Design:
    """A design as the user gave it, with what they said about its columns."""

    table: pd.DataFrame
    parameters: list[str]
    """Empty if they are to be found."""
    ranges: list[Range]
    categorical: list[str]


@dataclass(frozen=True)
class Settings:
    """The design's rows for the members that have one."""

    members: Integers
    """Their positions in the ensemble."""
    space: Space
    table: pd.DataFrame
    inputs: Floats
    """What the emulator takes."""
    from_prior: Booleans

    def take(self, rows: Integers) -> Settings:
        table, inputs = self.table.iloc[rows], self.inputs[rows]
        return Settings(self.members[rows], self.space, table, inputs, self.from_prior[rows])


def open_design(
    source: Any,
    *,
    parameters: Parameters,
    ranges: Ranges | None,
    categorical: Texts,
    member_dim: str | None,
    notes: Notes,
) -> Design:
    """Read a design from a table, or from the variables of an ensemble's file."""
    if ranges is None and isinstance(parameters, Mapping):  # as `design` and `screen` take them
        ranges = parameters
    chosen, categories = names(parameters), names(categorical)
    stated = [] if ranges is None else read_ranges(ranges, notes)
    if is_gridded(source):
        source = read_design(source, notes, member_dim=member_dim)
        if ranges is None:
            stated = [Range(name, *ends) for name, ends in source.attrs.get("ranges", {}).items()]
    expected = [*chosen, *categories, *(each.name for each in stated), "run", "member"]
    table = read_table(source, notes=notes, expected=expected, what="the design")
    return Design(table, chosen, stated, categories)


def settings_of(design: Design, labels: pd.Index, outputs: Iterable[str], notes: Notes) -> Settings:
    """Join a design to the members with these labels. No one of `outputs` is a parameter."""
    members, table = join(design.table, labels, notes)
    check_size(len(members), 1)
    shared = match_names(outputs, table.columns).values()
    chosen = design.parameters or ([each.name for each in design.ranges] if shared else [])
    if shared and not chosen:
        others = listing((name for name in table.columns if name not in shared), most=30)
        hint = f" They may be among {others}." if others else ""
        raise InputError(f"The design holds outputs too, so name its parameters.{hint}")
    from_prior = member_weights(None, None, table, notes) > 0
    space = find_space(
        table[from_prior] if from_prior.sum() >= MIN_RUNS else table,
        names=chosen or None,
        ranges=design.ranges,
        categorical=design.categorical,
        notes=notes,
    )
    check_size(len(members), len(space.axes))
    return Settings(members, space, table[space.names], space.inputs_of(table), from_prior)
