"""Mistakes in a table of observations that would look just like structural error.

Tables carry no units and no mark for what is missing, so only the values can betray them.
"""

import numpy as np

from discrepant.core.arrays import Floats
from discrepant.core.errors import InputError, listing
from discrepant.core.notes import Notes

_FILL_VALUES = -99.0, -99.9, -99.99, -999.0, -999.9, -999.99, -9999.0, -99999.0, 1e20, 9.96921e36
_FAR = 10  # widths of the members' range
_KELVIN = 273.15
_FACTORS = 100, 1_000, 86_400, 86_400_000


def screen_observations(
    names: list[str], members: Floats, observed: Floats, notes: Notes
) -> Floats:
    """The observations without fill values, after a look for mismatched units."""
    finite = np.where(np.isfinite(members), members, np.nan)
    low, high = np.fmin.reduce(finite), np.fmax.reduce(finite)
    labels = np.array([repr(name) for name in names])

    def within(values: Floats, widths: float) -> np.ndarray:
        return (values >= low - widths * (high - low)) & (values <= high + widths * (high - low))

    far = ~within(observed, _FAR) & np.isfinite(observed) & (high > low)
    filled = far & np.isclose(observed[:, np.newaxis], _FILL_VALUES, rtol=1e-6).any(axis=1)
    if filled.any():
        notes.add(
            f"The observation of {listing(labels[filled])} is a customary mark for a missing "
            f"value ({observed[filled][0]:g}), and was taken as missing."
        )
    far &= ~filled
    for sign, celsius in (("+", observed), ("-", high)):
        shifted = observed + float(f"{sign}{_KELVIN}")
        if (odd := far & (np.abs(celsius) < 100) & within(shifted, 2)).any():
            raise InputError(
                f"For {listing(labels[odd])}, one side seems to be in kelvin and the other in "
                f"degrees Celsius. Convert one, as with --obs-var 'NAME {sign} {_KELVIN}'."
            )
    apart = ~within(observed, 0) & ~filled & (low * high > 0)
    for factor in _FACTORS:
        if (odd := apart & (within(observed * factor, 0) | within(observed / factor, 0))).any():
            notes.add(
                f"The observation of {listing(labels[odd])} differs from the members by a factor "
                f"of about {factor:,}. Make sure that both are in the same units."
            )
    return np.where(filled, np.nan, observed)
