"""The members' settings: reading the design, and finding the space that it explores."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from discrepant.calibration.parameters.space import Space, find_space
from discrepant.core.arrays import Floats
from discrepant.core.errors import InputError, listing
from discrepant.core.names import Texts, names
from discrepant.core.notes import Notes
from discrepant.ensemble.data.designs import design_table
from discrepant.ensemble.data.members import drawn_from_prior
from discrepant.gp.emulator import MIN_RUNS, check_size
from discrepant.io.columns import match_names
from discrepant.io.ranges import Choices, Range, read_priors
from discrepant.io.tables import TableSource

type Ranges = Mapping[str, Any] | TableSource
type Parameters = Texts | Mapping[str, Any]


@dataclass(frozen=True)
class Design:
    """A design as the user gave it, with what they said about its columns."""

    table: pd.DataFrame
    parameters: list[str]
    """Empty if they are to be found."""
    ranges: list[Range | Choices]
    categorical: list[str]


@dataclass(frozen=True)
class RunSettings:
    """The settings at which the members were run."""

    space: Space
    table: pd.DataFrame
    inputs: Floats
    """What the emulator takes."""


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
    stated = [] if ranges is None else read_priors(ranges, notes)
    expected = [*chosen, *categories, *(each.name for each in stated)]
    table = design_table(source, notes, member_dim=member_dim, expected=expected)
    if ranges is None:
        stated = [Range(name, *ends) for name, ends in table.attrs["ranges"].items()]
    return Design(table, chosen, stated, categories)


def settings_of(
    design: Design,
    table: pd.DataFrame,
    outputs: Iterable[str],
    notes: Notes,
    weights: object = None,
) -> RunSettings:
    """`table` holds each member's row of the design. No one of `outputs` is a parameter.

    Nor is a column that `weights` names, unless it was named as one too.
    """
    if isinstance(weights, str) and not match_names([weights], design.parameters):
        table = table.drop(columns=list(match_names([weights], table.columns).values()))
    check_size(len(table), 1)
    shared = match_names(outputs, table.columns).values()
    chosen = design.parameters or ([each.name for each in design.ranges] if shared else [])
    if shared and not chosen:
        others = listing((name for name in table.columns if name not in shared), most=30)
        hint = f" They may be among {others}." if others else ""
        raise InputError(f"The design holds outputs too, so name its parameters.{hint}")
    from_prior = drawn_from_prior(table)
    space = find_space(
        table[from_prior] if from_prior.sum() >= MIN_RUNS else table,
        names=chosen or None,
        ranges=design.ranges,
        categorical=design.categorical,
        notes=notes,
    )
    check_size(len(table), len(space.axes))
    return RunSettings(space, table[space.names], space.inputs_of(table))
