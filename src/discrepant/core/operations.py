"""The operators and functions that a formula may use."""

import ast
import re
from collections.abc import Callable
from typing import Any, Literal

import numpy as np
lazy import xarray as xr

ARITHMETIC: dict[type, np.ufunc] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.FloorDiv: np.floor_divide,
    ast.Mod: np.mod,
    ast.Pow: np.power,
    ast.UAdd: np.positive,
    ast.USub: np.negative,
}
COMPARISONS: dict[type, np.ufunc] = {
    ast.Eq: np.equal,
    ast.NotEq: np.not_equal,
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
}


def _kind(value: Any) -> str:
    kind = (value if hasattr(value, "dtype") else np.asarray(value)).dtype.kind
    return "a number" if kind in "fiub" else "a date" if kind == "M" else "text"


def as_number(value: Any) -> Any:
    """The value in floating point, where powers cannot wrap around and truths add up."""
    if isinstance(value, float):
        return value
    if not hasattr(value, "dtype"):
        value = np.asarray(value)
    if value.dtype.kind == "f":
        return value
    if _kind(value) != "a number":
        raise TypeError(f"it does arithmetic on {_kind(value)}.")
    return value.astype(float)


def as_truth(value: Any) -> Any:
    """True where the value is neither zero nor missing."""
    return np.greater(np.abs(as_number(value)), 0)


def compare(test: np.ufunc, left: Any, right: Any) -> Any:
    """Compare like with like. Quoted text is a date beside a date, and a number beside one."""
    left, right = _like(left, right), _like(right, left)
    if _kind(left) != _kind(right):
        raise TypeError(f"it compares {_kind(left)} with {_kind(right)}.")
    if _kind(left) == "text":
        return test(np.asarray(left, dtype=str), np.asarray(right, dtype=str))
    return test(left, right)


def _like(value: Any, other: Any) -> Any:
    if isinstance(value, str) and _kind(other) == "a number":
        number = {"true": "1", "false": "0"}.get(value.lower(), value)
        return float(number) if re.fullmatch(r"-?\d+(\.\d+)?", number) else value
    if not (isinstance(value, str) and _kind(other) == "a date"):
        return value
    if not re.fullmatch(r"\d{4}(-\d\d){0,2}([ T][\d:.]+)?", value):
        raise ValueError(f'write the date {value!r} in the form "2024-01-31 14:30".')
    return np.datetime64(value)


def _where(condition: Any, if_true: Any, if_false: Any) -> Any:
    arguments = as_truth(condition), as_number(if_true), as_number(if_false)
    if any(hasattr(argument, "dims") for argument in arguments):
        return xr.where(*arguments)
    return np.where(*arguments)


def _floor(time: Any, unit: str) -> Any:
    if _kind(time) != "a date":
        raise TypeError(f"it takes the date or time of {_kind(time)}.")
    return np.asarray(time).astype(f"datetime64[{unit}]")


def _elapsed(
    unit: Literal["M", "D", "h", "m", "ms"], within: str, first: int
) -> Callable[[Any], Any]:
    """The function that counts whole units since the start of a longer period."""
    return lambda time: (
        (_floor(time, unit) - _floor(time, within)) / np.timedelta64(1, unit) + first
    )


def _days(time: Any, unit: str = "us") -> Any:
    return (_floor(time, unit) - np.datetime64("1970-01-01")) / np.timedelta64(1, "D")


def _numeric(function: np.ufunc) -> tuple[Callable[..., Any], int]:
    return lambda *arguments: function(*map(as_number, arguments)), function.nin


_NUMPY_NAMES = (
    *("abs", "sign", "floor", "ceil", "sqrt", "cbrt", "hypot", "minimum", "maximum"),
    *("exp", "expm1", "log", "log2", "log10", "log1p", "radians", "degrees"),
    *("sin", "cos", "tan", "arcsin", "arccos", "arctan", "arctan2", "sinh", "cosh", "tanh"),
    *("asin", "acos", "atan", "atan2", "pow", "mod"),
)
_ALIASES = {"ln": np.log, "min": np.minimum, "max": np.maximum, "round": np.rint}

FUNCTIONS: dict[str, tuple[Callable[..., Any], int]] = {
    **{name: _numeric(getattr(np, name)) for name in _NUMPY_NAMES},
    **{name: _numeric(function) for name, function in _ALIASES.items()},
    "clip": (lambda x, *ends: np.minimum(np.maximum(as_number(x), ends[0]), ends[1]), 3),
    "where": (_where, 3),
    "date": (lambda time: _floor(time, "D"), 1),
    "year": (lambda time: (_floor(time, "Y") - np.datetime64("0")) / np.timedelta64(1, "Y"), 1),
    "month": (_elapsed("M", "Y", 1), 1),
    "day": (_elapsed("D", "M", 1), 1),
    "dayofyear": (_elapsed("D", "Y", 1), 1),
    "dayofweek": (lambda time: (_days(time, "D") + 3) % 7, 1),  # 1970 began on a Thursday
    "hour": (_elapsed("h", "D", 0), 1),
    "minute": (_elapsed("m", "h", 0), 1),
    "timeofday": (lambda time: _elapsed("ms", "D", 0)(time) / 3.6e6, 1),
    "days": (_days, 1),
}
"""Each function by name, with its number of arguments."""
