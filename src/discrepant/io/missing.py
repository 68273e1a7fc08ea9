"""Missing values that are not marked so. Xarray masks only `_FillValue` and `missing_value`."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import xarray as xr

from discrepant.core.arrays import Booleans, Floats
from discrepant.core.notes import Notes

_NEVER_WRITTEN = 9.969209968386869e36  # the NetCDF library's default fill for real numbers
_LOW_CODES = -99, -99.9, -99.99, -999, -999.9, -999.99, -9999, -9999.9, -32767, -32768, -99999
_HUGE_CODES = 9.99e8, 2**31, 1e15, 1e20, 1e30, 9.99e33, 1e34, 1e35, 1e36, _NEVER_WRITTEN, 2.0**128
_CODES = np.sort([*_LOW_CODES, *_HUGE_CODES, *(-code for code in _HUGE_CODES)])


def is_code(values: Floats) -> Booleans:
    """Which values are customary codes for "missing", to single precision."""
    nearest = _CODES[np.searchsorted((_CODES[1:] + _CODES[:-1]) / 2, values)]
    return np.abs(values - nearest) < 1e-7 * np.abs(nearest)


def with_gaps(
    values: np.ndarray, variable: xr.Variable[Any, Any], what: str, notes: Notes, *, from_file: bool
) -> Floats:
    """Values of `variable` as real numbers, with NaN for all that is missing."""
    if values.dtype.kind != "f" or values.dtype.itemsize < 4:
        values = values.astype(float)
    # Arithmetic in xarray keeps a valid range that no longer holds, so only a file's is believed.
    valid = _valid_range(variable) if from_file else (-np.inf, np.inf)
    while fault := next(_faults(values, valid), None):
        where, reason = fault
        values = np.where(where, np.nan, values)
        notes.add(f"Values of {what} that {reason} were taken as missing.")
    return values


def _faults(values: Floats, valid: tuple[float, float]) -> Iterator[tuple[Booleans, str]]:
    if not values.size:
        return
    lowest, highest = np.fmin.reduce(values, None), np.fmax.reduce(values, None)
    if np.isinf(lowest) or np.isinf(highest):
        yield np.isinf(values), "are infinite"
    for extreme in (lowest, highest):
        if is_code(extreme) and _stands_apart(extreme, values):
            yield values == extreme, f"equal the fill value {extreme:g}"
    if lowest < valid[0] or highest > valid[1]:
        outside = (values < valid[0]) | (values > valid[1])
        yield outside, f"lie outside its valid range, {valid[0]:g} to {valid[1]:g},"


def _stands_apart(extreme: float, values: Floats) -> bool:
    others = values[values != extreme]
    if -100 < extreme < 0:  # a plausible value, unless all others are positive
        return not (others < 0).any()
    return not (others / extreme > 0.5).any()


def _valid_range(variable: xr.Variable[Any, Any]) -> tuple[float, float]:
    """The range of CF section 2.5.1, unpacked."""
    attrs, encoding = variable.attrs, variable.encoding
    stated = np.ravel(attrs.get("valid_range", []))
    ends = stated if len(stated) == 2 else (attrs.get("valid_min"), attrs.get("valid_max"))
    scale, offset = encoding.get("scale_factor", 1), encoding.get("add_offset", 0)
    packed = np.dtype(encoding.get("dtype", float)).kind in "iu"
    if scale < 0 or "_Unsigned" in encoding:
        return -np.inf, np.inf
    limits = []
    for end, side in zip(ends, (-1, 1), strict=True):
        if not isinstance(end, np.number | int | float):
            limits.append(side * np.inf)
            continue
        limit = float(end)
        if not packed or isinstance(end, np.integer | int):  # a real limit is already unpacked
            limit = limit * float(scale) + float(offset)
        limits.append(limit + side * 1e-6 * (abs(limit) + abs(float(offset))))
    return (limits[0], limits[1]) if limits[0] < limits[1] else (-np.inf, np.inf)
