"""Recognising a model that matches the observations as closely as they are written."""

import numpy as np

from discrepant.core.arrays import Floats

_COARSEST = 1e-3  # of the observations' spread; anything coarser is real noise, as with counts


def fits_to_rounding(observed: Floats, predicted: Floats) -> bool:
    """Whether the residual is constant, but for the last digit of the two."""
    residual = observed - predicted
    arithmetic = 1e-13 * np.abs(predicted).max() + 4 * np.spacing(np.abs(observed).max())
    written = np.minimum(
        _last_digit(observed) + _last_digit(predicted), _COARSEST * np.ptp(observed)
    )
    return bool((np.abs(residual - np.median(residual)) <= arithmetic + 0.8 * written).all())


def _last_digit(values: Floats) -> Floats:
    """The unit of each value's last digit, for fixed decimals or fixed significant digits."""
    sizes = np.abs(values)
    if not sizes.any():
        return sizes
    leading = 10.0 ** np.floor(np.log10(np.maximum(sizes, 1e-12 * sizes.max())))
    units = np.where(values == values.astype(np.float32), 2e-7 * sizes.max(), 0.0).min()
    for start in np.full_like(leading, leading.max()), leading:
        for digits in range(13):
            steps = values / (unit := start * 10.0**-digits)
            if np.abs(steps - steps.round()).max() < 1e-15 * 10.0 ** (digits + 1):
                units = np.maximum(units, unit)
                break
    return units * np.ones_like(values)
