"""The design, which is the table of the settings at which the members were run."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from discrepant.core.notes import Notes
from discrepant.fields.design import read_design
from discrepant.io.gridded import is_gridded
from discrepant.io.reshaping import as_long
from discrepant.io.tables import read_table


def design_table(
    source: Any,
    notes: Notes,
    *,
    member_dim: str | None = None,
    expected: Iterable[str] = (),
) -> pd.DataFrame:
    """From a table, or from an ensemble's own file, whose stated ranges go in `attrs["ranges"]`."""
    if is_gridded(source):
        source = read_design(source, notes, member_dim=member_dim)
    expected = [*expected, "run", "member"]
    table = read_table(source, notes=notes, expected=expected, what="the design")
    if (long := as_long(table)) and len(long.traits().columns) > 1:  # runs and outputs in one
        table = long.traits()
    table.attrs["ranges"] = getattr(source, "attrs", {}).get("ranges", {})
    return table
