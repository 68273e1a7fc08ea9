"""A user's array, list or masked array as floating-point numbers."""

import numpy as np
from numpy.typing import ArrayLike

from discrepant.core.arrays import Floats
from discrepant.core.errors import InputError


def as_floats(values: ArrayLike, what: str) -> Floats:
    """Single precision stays so, and masked values become NaN."""
    try:
        array = np.ma.asarray(values)
        if array.dtype.kind in "cmM":
            raise TypeError(f"they are {array.dtype}")
        precision = np.float32 if array.dtype == np.float32 else np.float64
        return np.ma.filled(array.astype(precision, copy=False), np.nan)
    except (TypeError, ValueError) as error:
        raise InputError(f"The {what} cannot be read as an array of numbers: {error}.") from None
