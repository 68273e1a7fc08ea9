"""The two sides' names and limits, and the fields of error that go with the observations."""

from dataclasses import dataclass

import xarray as xr

# What messages call the two sides.
ENSEMBLE = "the ensemble"
OBSERVATIONS = "the observations"

MAX_MEMBERS = 50_000
MAX_CELLS = 20_000_000
BLOCK = 2**22
"""The number of values to read at once."""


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
