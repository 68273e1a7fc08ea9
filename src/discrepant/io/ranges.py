"""Parameter ranges, from a mapping or from a table of name, low, default, high and scale."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from discrepant.core.arrays import Floats
from discrepant.core.errors import InputError, listing, refuse_above
from discrepant.core.notes import Notes
from discrepant.io.columns import describe_row, name_key, numbers
from discrepant.io.tables import TableSource, read_table

MAX_PARAMETERS = 1_000

_HEADINGS = {
    "name": ("name", "parameter", "parameter name", "param", "variable", "index"),
    "low": ("low", "low value", "lower", "lower bound", "min", "minimum"),
    "high": ("high", "high value", "upper", "upper bound", "max", "maximum"),
    "default": ("default", "default value", "nominal"),
    "scale": ("scale", "log", "log scale"),
}
_LOG = {"log", "log10", "ln", "logarithmic", "true", "yes", "y", "x", "1", "1.0"}
_LINEAR = {"linear", "lin", "false", "no", "n", "0", "0.0", ""}


@dataclass(frozen=True)
class Range:
    """The values that one parameter may take."""

    name: str
    low: float
    high: float
    default: float = math.nan
    log: bool = False

    def __post_init__(self) -> None:
        if not (math.isfinite(self.high - self.low) and self.low < self.high):
            fault = "needs a finite low value that is below its high value"
        elif self.default < self.low or self.default > self.high:
            fault = f"does not hold its default, {self.default:g}"
        elif self.log and not (self.low > 0 or self.high < 0):
            fault = "reaches zero, so it cannot have a log scale"
        else:
            return
        raise InputError(f"The range of {self.name!r}, {self.low:g} to {self.high:g}, {fault}.")

    def values(self, shares: Floats) -> Floats:
        """The values at these shares of the way from low to high."""
        return np.clip(self.unclipped(shares), self.low, self.high)  # against rounding

    def unclipped(self, shares: Floats) -> Floats:
        if self.log:
            return self.low * (self.high / self.low) ** shares
        return self.low + (self.high - self.low) * shares

    def shares(self, values: Floats) -> Floats:
        """How far from low to high each value is."""
        if not self.log:
            return (values - self.low) / (self.high - self.low)
        if np.any(values * self.low <= 0):
            raise InputError(f"{self.name!r} has a log scale, so it cannot be 0 or change sign.")
        return np.log(values / self.low) / np.log(self.high / self.low)


def read_ranges(source: Mapping[str, Sequence[Any]] | TableSource, notes: Notes) -> list[Range]:
    """Ranges from a table, or from `{name: (low, high)}` with a default between and "log" after."""
    if isinstance(source, Mapping) and not {"low", "high"} <= set(source):
        ranges = [range_of(str(name), entry) for name, entry in source.items()]
    else:
        headings = [heading for others in _HEADINGS.values() for heading in others]
        table = read_table(source, notes=notes, expected=headings, what="the parameter ranges")
        ranges = _from_table(table, notes)
    if not ranges:
        raise InputError("There are no parameters.")
    refuse_above(MAX_PARAMETERS, len(ranges), "parameters")
    if repeats := [name for name, n in Counter(each.name for each in ranges).items() if n > 1]:
        raise InputError(f"There is more than one range for {listing(map(repr, repeats))}.")
    return ranges


def range_of(name: str, entry: Any) -> Range:
    """From `(low, high)` or `(low, default, high)`, with "log" after them for a log scale."""
    try:
        parts = list(entry)
        scale = parts.pop() if parts and isinstance(parts[-1], str) else ""
        low, *default, high = map(float, parts)
        (middle,) = default or [math.nan]
    except TypeError, ValueError:
        raise InputError(
            f'Give {name!r} as (low, high) or (low, default, high), with "log" after them for a '
            f"log scale, not as {entry!r}."
        ) from None
    return Range(name, low, high, middle, _is_log(scale, name))


def _from_table(table: pd.DataFrame, notes: Notes) -> list[Range]:
    keys = {name_key(column): column for column in table.columns}
    columns = {
        role: found[0]
        for role, headings in _HEADINGS.items()
        if (found := [keys[key] for key in map(name_key, headings) if key in keys])
    }
    if absent := [role for role in ("name", "low", "high") if role not in columns]:
        raise InputError(
            f"The parameter ranges need the columns name, low and high, and lack "
            f"{listing(absent)}. They have {listing(map(repr, table.columns))}."
        )
    if unused := [repr(column) for column in table.columns if column not in columns.values()]:
        notes.add(f"In the parameter ranges, nothing was taken from {listing(unused)}.")
    names = table[columns["name"]]
    if names.isna().any():
        raise InputError(
            f"The parameter on {describe_row(table, int(names.isna().argmax()))} has no name."
        )
    low, high, default = (
        numbers(table, columns[role]).tolist() if role in columns else [math.nan] * len(table)
        for role in ("low", "high", "default")
    )
    scales = table[columns["scale"]] if "scale" in columns else [""] * len(table)
    logs = map(_is_log, scales, names, strict=True)
    return list(map(Range, map(str, names), low, high, default, logs, strict=True))


def _is_log(scale: object, name: str) -> bool:
    word = "" if pd.isna(scale) else name_key(str(scale))
    if word not in _LOG | _LINEAR:
        raise InputError(f"The scale of {name!r} must be linear or log, not {scale!r}.")
    return word in _LOG
