"""Mistakes in a table that would look just like structural error, or would hide it.

Tables carry no units and no mark for what is missing, so only the values can betray them.
"""

import numpy as np

from discrepant.core.arrays import Booleans, Floats
from discrepant.core.errors import InputError, listing
from discrepant.core.notes import Notes

_FAR = 10  # widths of the members' range
_KELVIN = 273.15
_FACTORS = 100, 1_000, 86_400, 86_400_000


def check_units(names: list[str], members: Floats, observed: Floats, notes: Notes) -> None:
    """Refuse kelvin against degrees Celsius, and point out a miss by a customary factor."""
    low, high = _range(members)

    def within(values: Floats, widths: float) -> Booleans:
        return (values >= low - widths * (high - low)) & (values <= high + widths * (high - low))

    far = ~within(observed, _FAR) & (high > low)
    for sign, celsius in (("+", observed), ("-", high)):
        shifted = observed + float(f"{sign}{_KELVIN}")
        if (odd := far & (np.abs(celsius) < 100) & within(shifted, 2)).any():
            raise InputError(
                f"For {_named(names, odd)}, one side seems to be in kelvin and the other in "
                f"degrees Celsius. Convert one, as with --obs-var 'NAME {sign} {_KELVIN}'."
            )
    apart = ~within(observed, 0) & ((low > 0) | (high < 0))
    for factor in _FACTORS:
        if (odd := apart & (within(observed * factor, 0) | within(observed / factor, 0))).any():
            notes.add(
                f"The observation of {_named(names, odd)} differs from the members by a factor "
                f"of about {factor:,}. Make sure that both are in the same units."
            )


def _range(values: Floats) -> tuple[Floats, Floats]:
    return np.fmin.reduce(values), np.fmax.reduce(values)


def _named(names: list[str], chosen: Booleans) -> str:
    return listing(repr(names[at]) for at in np.flatnonzero(chosen))
