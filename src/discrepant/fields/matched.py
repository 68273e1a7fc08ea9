"""One variable of an ensemble and of the observations, on the same cells."""

from dataclasses import dataclass, field

import pandas as pd
import xarray as xr

from discrepant.core.arrays import Floats
from discrepant.fields.spill import Spilled


@dataclass(frozen=True, kw_only=True, eq=False)
class Matched:
    """What the statistics need of one variable, in the observations' units. Missing is NaN."""

    name: str
    members: Floats | Spilled
    """A row a member and a column a cell, in the order of `observed.values.ravel()`.

    Single or double precision. Large values lie on disk, so ask only for `shape` and for
    `members[:, columns]`, which is an array either way. `columns` is a slice or positions.
    """
    labels: pd.Index
    """The members' labels: the member coordinate, or the part of the file names that differs."""
    observed: xr.DataArray
    """The observation, with the cells' dimensions and coordinates.

    Latitude and longitude are `lat` and `lon`, whatever the files call them. Means add `season`
    and `region`, and bands have the coordinate `lat` along `region`.
    """
    area: xr.DataArray
    """The part of each cell that has values, shaped like `observed`, as a share of the globe.

    A whole cell of unknown size has 1.
    """
    ancillary: dict[str, xr.DataArray] = field(default_factory=dict)
    """The error variables that were asked for, by name, shaped like `observed`."""
    units: str = ""
    unit_labels: str = ""
    """What the files say of the units, in words. Empty if nothing, or if it was overridden."""
    turn: float = 0
    """For a direction, one whole turn in its units."""
    one_sided: int = 0
    """The number of cells that were left out because only one side has a value."""
    traits: pd.DataFrame = field(default_factory=pd.DataFrame)
    """What the ensemble's files hold with one value a member, such as weights, a row a member."""
