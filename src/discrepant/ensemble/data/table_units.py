"""The units that a table states: in a row below its header, or as in `flow (m3/s)`."""

import re
from collections.abc import Iterable

import pandas as pd

from discrepant.core.arrays import Floats
from discrepant.core.errors import InputError
from discrepant.core.notes import Notes
from discrepant.fields.units import conversion, is_known
from discrepant.io.columns import name_key

_WITH_UNITS = re.compile(r"(.*?\S)\s*(?:\((.+)\)|\[(.+)\])")
_HEADINGS = "unit", "units"


def split_units(heading: str) -> tuple[str, str]:
    """A heading's name, and whatever follows it in brackets."""
    found = _WITH_UNITS.fullmatch(heading)
    return (found[1], (found[2] or found[3]).strip()) if found else (heading, "")


def bare_name(heading: str) -> str:
    """A heading without its units. Brackets that hold something else are part of the name."""
    name, units = split_units(heading)
    return name if units and is_known(units) else heading


def units_of(table: pd.DataFrame, column: str) -> str:
    in_heading = split_units(column)[1] if bare_name(column) != column else ""
    return table.attrs.get("units", {}).get(column, in_heading)


def said_of(table: pd.DataFrame, column: str) -> str:
    """Whatever stands in the place of a column's units, even if it is none, as "UTC+1" is not."""
    return table.attrs.get("units", {}).get(column) or split_units(column)[1]


def units_column(columns: Iterable[str]) -> str | None:
    """The column that holds each row's units, if there is one."""
    return next((name for name in columns if name_key(name) in _HEADINGS), None)


def converted(members: Floats, name: str, ours: str, theirs: str, notes: Notes) -> Floats:
    """One output's members in the observations' units."""
    change = conversion(ours, theirs)
    if change is None:
        raise InputError(
            f"{name} is in {ours} in the ensemble and in {theirs} in the observations, and those "
            "cannot be converted. State the true units with --units or --obs-units."
        )
    if change:
        shifted = " If it is a difference, give both the same units." * bool(change.offset)
        notes.add(f"Converted the ensemble's {name} from {ours} to {theirs}.{shifted}")
    return change(members)
