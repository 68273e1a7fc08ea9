"""Names for the array types that the mathematics takes and returns."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy import xarray as xr

type Floats = NDArray[np.floating]
type Integers = NDArray[np.integer]
type Booleans = NDArray[np.bool_]
type Variable = xr.Variable[Any, np.dtype[Any]]
"""An xarray variable of any shape and type."""
