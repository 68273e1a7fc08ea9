"""Zeros that stand for no value, as an ocean model may write on land."""

import numpy as np

from discrepant.core.arrays import Floats
from discrepant.core.errors import InputError, counted
from discrepant.fields.units import measures


def look_like_gaps(values: Floats, units: str) -> bool:
    """For values as they are written, by member, step, level and cell."""
    if values.all():
        return False
    zeros = np.count_nonzero(values == 0, axis=(2, 3))
    # The step with most zeros may hold nothing else, so it is judged beside the one with fewest.
    steps = {np.unravel_index(at, zeros.shape) for at in (zeros.argmax(), zeros.argmin())}
    others = np.concatenate([values[step][abs(values[step]) > 0] for step in steps])
    if not others.size:
        return False
    is_far = others.min() > np.ptp(others)
    # Rain is often zero, but nothing makes a temperature or a salinity exactly that.
    if not (is_far or measures(units, "K") or units.lower() in ("psu", "1e-3", "0.001")):
        return False
    counts = np.unique(others, return_counts=True)[1]
    return len(counts) > 2 and bool(is_far or zeros.max() > 5 * np.quantile(counts, 0.95))


def suspect_zeros(name: str, place: str, cells: int) -> InputError:
    """Zero may be a real value, so the user must say."""
    return InputError(
        f"{name} in {place} has exact zeros, unlike its other values, in {counted(cells, 'cell')}. "
        f"If those stand for no value, as on land, give --missing {name}=0. If they are real, "
        f"give --missing '{name}=not 0'."
    )
