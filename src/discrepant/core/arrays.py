"""Names for the array types that the mathematics takes and returns."""

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.floating]
type Integers = NDArray[np.integer]
type Booleans = NDArray[np.bool_]
