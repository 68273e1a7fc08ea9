"""Values that a file declares missing, besides the fill values that xarray masks.

See section 2.5.1 of the CF conventions, and the NetCDF User's Guide on attribute conventions.
"""

import numpy as np
lazy import netCDF4

from discrepant.core.arrays import Floats, Variable
from discrepant.core.notes import Notes


def as_reals(values: np.ndarray) -> Floats:
    is_real = values.dtype.kind == "f" and values.dtype.itemsize >= 4
    return values if is_real else values.astype(float)


def with_declared_gaps(values: Floats, variable: Variable, what: str, notes: Notes) -> Floats:
    """For a file's variable only. Arithmetic in xarray keeps attributes that no longer hold."""
    low, high = _valid_range(variable)
    if np.isfinite([low, high]).any() and (outside := (values < low) | (values > high)).any():
        values = np.where(outside, np.nan, values)
        notes.add(
            f"Values of {what} that lie outside its valid range, {low:g} to {high:g}, were taken "
            "as missing."
        )
    stored, half_step = _stored(variable), abs(variable.encoding.get("scale_factor", 1)) / 2
    code = variable.encoding.get("missing_value")
    if stored.kind in "iu" and isinstance(code, float | np.floating):  # as it is once unpacked
        values = np.where(abs(values - code) < half_step, np.nan, values)
    if stored.kind in "iu" and stored.itemsize > 1 and "_FillValue" not in variable.encoding:
        fill = _unpacked(variable, np.array(netCDF4.default_fillvals[stored.str[1:]], stored))
        if "_Unsigned" not in variable.encoding and (blank := abs(values - fill) < half_step).any():
            values = np.where(blank, np.nan, values)
            notes.add(f"Values of {what} that were never written were taken as missing.")
    return values


def _stored(variable: Variable) -> np.dtype:
    return np.dtype(variable.encoding.get("dtype", float))


def _unpacked(variable: Variable, number: np.ndarray) -> float:
    encoding, stored = variable.encoding, _stored(variable)
    if stored.kind in "iu" and number.dtype.kind == "f":
        return float(number)  # a real limit on packed integers is already unpacked
    value = float(number)
    if str(encoding.get("_Unsigned")).lower() == "true":
        value %= 2 ** (8 * stored.itemsize)
    return value * float(encoding.get("scale_factor", 1)) + float(encoding.get("add_offset", 0))


def _valid_range(variable: Variable) -> tuple[float, float]:
    attrs, encoding = variable.attrs, variable.encoding
    stated = np.ravel(attrs.get("valid_range", []))
    ends = stated if len(stated) == 2 else (attrs.get("valid_min"), attrs.get("valid_max"))
    low, high = -np.inf, np.inf
    for end, is_least in zip(ends, (True, False), strict=True):
        if not isinstance(end, np.number | int | float):
            continue
        limit = _unpacked(variable, np.array(end))
        slack = 1e-6 * (abs(limit) + abs(float(encoding.get("add_offset", 0))))
        in_packed_units = _stored(variable).kind == "f" or isinstance(end, np.integer | int)
        if is_least != (in_packed_units and encoding.get("scale_factor", 1) < 0):
            low = limit - slack
        else:
            high = limit + slack
    return (low, high) if low < high else (-np.inf, np.inf)
