"""What to compare, and which means to take first."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any

import xarray as xr

from discrepant.core.names import Texts

type Field = str | PathLike[str] | xr.DataArray | xr.Dataset

# What messages call the two sides.
ENSEMBLE = "the ensemble"
OBSERVATIONS = "the observations"

MAX_MEMBERS = 50_000
MAX_CELLS = 20_000_000


@dataclass(frozen=True, eq=False)
class Ancillary:
    """A field of observation errors. Means treat the errors as fully shared."""

    name: str
    """A variable beside the observations, and the key in `Matched.ancillary`."""
    squared: bool = False
    """Whether it is a variance, which stays one, and not a standard deviation or half-width."""
    variable: str | None = None
    """The compared variable that it belongs to, or None for all."""
    values: xr.DataArray | None = None
    """The field itself, on the observations' coordinates, if it does not lie beside them."""


@dataclass(frozen=True, kw_only=True, eq=False)
class FieldOptions:
    """Each option takes the command line's text as well as Python values."""

    variables: Texts = ()
    """`precip`, `PRECC + PRECL` or `rain = PRECC + PRECL`. By default, all that both sides have."""
    obs_variables: Texts = ()
    """The observations' names or formulas, in the same order, where they differ."""
    member_dim: str | None = None
    """By default, the dimension that only the ensemble has, or a file a member."""
    seasons: Texts = ()
    """Such as `DJF,JJA`. `ANN` is the year, and `Jan` one month."""
    period: str | tuple[Any, Any] | None = None
    """Such as `1990:1999` or `1990-12:2000-02`, with both ends included."""
    bands: float | None = None
    """The width of zonal bands, in degrees."""
    boxes: Texts | Mapping[str, Sequence[float]] = ()
    """`NAME=SOUTH:NORTH,WEST:EAST`, or names to those four numbers."""
    masks: Field | Sequence[Field] | Mapping[str, Field] = ()
    """Regions, as `FILE` or `FILE:VARIABLE`: fractions from 0 to 1, or a number a region."""
    select: Texts | Mapping[str, Any] = ()
    """`plev=50000` or `plev=20000:85000`: part of any other dimension."""
    units: Texts | Mapping[str, str] = ()
    """`mm/day` or `NAME=mm/day`: what the ensemble really holds, whatever its label says."""
    obs_units: Texts | Mapping[str, str] = ()
    """The same for the observations."""
    cell_areas: Field | None = None
    """`FILE` or `FILE:VARIABLE`, for an unstructured or curvilinear grid that lacks them."""
    ancillary: Sequence[Ancillary] = ()
