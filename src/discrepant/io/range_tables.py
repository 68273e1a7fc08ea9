"""What tables and SALib's problems say of each parameter, in the forms that Python callers use."""

import math
from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, NamedTuple

import pandas as pd
lazy from scipy import stats

from discrepant.core.errors import InputError, listing
from discrepant.core.notes import Notes
from discrepant.core.paths import expanded
from discrepant.io.columns import as_label, describe_row, name_key, numbers
from discrepant.io.delimited import text_rows
from discrepant.io.spellings import is_value
from discrepant.io.tables import TableSource, read_table

_HEADINGS = {
    "name": ("name", "parameter", "parameter name", "param", "variable", "index"),
    "low": ("low", "low value", "lower", "lower bound", "min", "minimum"),
    "high": ("high", "high value", "upper", "upper bound", "max", "maximum"),
    "default": ("default", "default value", "nominal"),
    "scale": ("scale", "log", "log scale", "transform"),
    "dist": ("dist", "dists", "distribution", "prior", "prior type", "pdf", "density"),
    "mean": ("mean", "mu"),
    "sd": ("sd", "std", "stdev", "sigma", "standard deviation"),
    "meanlog": ("meanlog", "mu"),
    "sdlog": ("sdlog", "sigma"),
    "mode": ("mode", "peak"),
    "values": ("values", "levels", "categories", "choices"),
}
_WORDS = "name", "scale", "dist", "values"
_DISTRIBUTIONS = {
    "uniform": ("", "uniform", "unif", "flat"),
    "loguniform": ("loguniform", "logunif", "log"),
    "normal": ("normal", "norm", "gaussian", "truncnorm", "truncatednormal"),
    "lognormal": ("lognormal", "lognorm"),
    "triangular": ("triangular", "triang", "triangle"),
    "categorical": ("categorical", "category"),
}
_NEEDS = {
    "uniform": ("low", "high"),
    "loguniform": ("low", "high"),
    "normal": ("mean", "sd"),
    "lognormal": ("meanlog", "sdlog"),
    "triangular": ("low", "mode", "high"),
    "categorical": ("values",),
}
_LOG = {"log", "log10", "ln", "logarithmic", "true", "yes", "y", "x", "1"}
_LINEAR = {"linear", "lin", "none", "false", "no", "n", "0", ""}


class Stated(NamedTuple):
    name: str
    entry: Any
    """Its ends, a SciPy distribution or its categories."""
    default: float = math.nan
    limits: tuple[float, float] = (math.nan, math.nan)
    """Where a distribution is cut off."""


def is_log(scale: object, name: str) -> bool:
    word = name_key(as_label(scale))
    if word not in _LOG | _LINEAR:
        raise InputError(f"The scale of {name!r} must be linear or log, not {scale!r}.")
    return word in _LOG


def stated_in_table(source: TableSource, notes: Notes) -> list[Stated]:
    """From a table with headings, or from a parameter file of SALib's, which has none."""
    headings = [heading for others in _HEADINGS.values() for heading in others]
    said = Notes()
    try:
        table = read_table(source, notes=said, expected=headings, what="the parameter ranges")
        columns = _columns(table)
    except InputError:
        if not isinstance(source, str | PathLike) or not (problem := _salib_problem(source)):
            raise
        notes.add("The parameter ranges have no headings, and were read as a SALib parameter file.")
        return stated_by_salib(problem)
    notes.add(*said)
    cells = pd.DataFrame(
        {
            role: [as_label(cell) for cell in table[name].astype(object).fillna("")]
            if role in _WORDS
            else numbers(table, name)
            for role, name in columns.items()
        }
    )
    if (nameless := cells["name"] == "").any():
        row = describe_row(table, int(nameless.argmax()))
        raise InputError(f"The parameter on {row} has no name.")
    if (commented := cells["name"].str.startswith("#")).any():
        notes.add(f"Left out as comments: {listing(cells['name'][commented])}.")
    stated, used = [], {"name", "low", "high", "default", "scale", "dist"}
    for record in cells[~commented].to_dict("records"):
        given = {str(role): cell for role, cell in record.items() if cell != "" and pd.notna(cell)}
        kind = _kind(given.get("dist", "categorical" * ("values" in given)), given["name"])
        used.update(_NEEDS[kind])
        stated.append(_stated(kind, given))
    taken = {columns.get(role) for role in used}
    if unused := [repr(name) for name in table.columns if name not in taken]:
        notes.add(f"In the parameter ranges, nothing was taken from {listing(unused)}.")
    return stated


def stated_by_salib(problem: Mapping[str, Any]) -> list[Stated]:
    """In SALib's problems, what the "bounds" are depends on the distribution."""
    names, bounds = list(problem["names"]), list(problem["bounds"])
    dists = list(problem.get("dists") or ["unif"] * len(names))
    if not len(names) == len(bounds) == len(dists):
        raise InputError("A SALib problem needs as many bounds, and any dists, as names.")
    return [_from_salib(*each) for each in zip(map(str, names), bounds, dists, strict=True)]


def _from_salib(name: str, bounds: Sequence[float], dist: str) -> Stated:
    given: dict[str, Any]
    match kind := _kind(dist, name), list(bounds):
        case "normal", [low, high, mean, sd] if dist == "truncnorm":
            given = {"low": low, "high": high, "mean": mean, "sd": sd}
        case "triangular", [*low, high, peak] if len(low) < 2:
            start = low[0] if low else 0
            given = {"low": start, "high": high, "mode": start + peak * (high - start)}
        case _, [_, _] if dist != "truncnorm":
            given = dict(zip(_NEEDS[kind], bounds, strict=False))
        case _:
            raise InputError(f"The bounds of {name!r} do not fit SALib's distribution {dist!r}.")
    return _stated(kind, {"name": name, **given})


def _salib_problem(path: str | PathLike[str]) -> dict[str, Any] | None:
    """Each line is a name and two numbers, then perhaps a group, then perhaps a distribution."""
    try:
        lines = expanded(path).read_text("utf-8-sig").splitlines()
        text = "\n".join(line.strip() for line in lines if not line.lstrip().startswith("#"))
        rows = [cells for _, cells in text_rows(text, set(), "", 100_000) if cells]
        bounds = [(float(cells[1]), float(cells[2])) for cells in rows]
    except OSError, ValueError, IndexError:
        return None
    groups = [cells[3] for cells in rows if len(cells) > 3]
    # A fourth column of numbers or scales is as likely ours, with its headings left out.
    unclear = groups and all(is_value(group) or group in ("log", "linear", "") for group in groups)
    if not rows or max(map(len, rows)) > 5 or (unclear and max(map(len, rows)) == 4):
        return None
    dists = [cells[4] if len(cells) == 5 else "unif" for cells in rows]
    return {"names": [cells[0].strip() for cells in rows], "bounds": bounds, "dists": dists}


def _columns(table: pd.DataFrame) -> dict[str, str]:
    keys = {name_key(column): column for column in table.columns}
    columns = {
        role: found[0]
        for role, headings in _HEADINGS.items()
        if (found := [keys[key] for key in map(name_key, headings) if key in keys])
    }
    needed = ("name",) if columns.keys() & {"dist", "values"} else ("name", "low", "high")
    if absent := [role for role in needed if role not in columns]:
        raise InputError(
            f"The parameter ranges need the columns name, low and high, and lack "
            f"{listing(absent)}. They have {listing(map(repr, table.columns))}."
        )
    return columns


def _kind(dist: str, name: str) -> str:
    word = name_key(dist).replace("-", "")
    for kind, spellings in _DISTRIBUTIONS.items():
        if word in spellings:
            return kind
    raise InputError(
        f"The distribution of {name!r}, {dist!r}, is none of {listing(_DISTRIBUTIONS)}. "
        "In Python, any SciPy distribution can be given."
    )


def _stated(kind: str, given: dict[str, Any]) -> Stated:
    name = given["name"]
    if lacking := [role for role in _NEEDS[kind] if role not in given]:
        raise InputError(f"The {kind} distribution of {name!r} needs {listing(lacking)}.")
    limits = given.get("low", math.nan), given.get("high", math.nan)
    log = is_log(given.get("scale", ""), name)
    entry: object
    match kind, [given[role] for role in _NEEDS[kind]]:
        case "uniform" | "loguniform", ends:
            entry = *ends, "log" if log or kind == "loguniform" else "linear"
        case "lognormal", [mean, sd]:
            entry = stats.lognorm(sd, scale=math.exp(mean) if mean < 700 else math.inf)
        case _ if log:
            raise InputError(f"{name!r} cannot have both a log scale and a {kind} distribution.")
        case "normal", [mean, sd]:
            entry = stats.norm(mean, sd)
        case "triangular", [low, mode, high]:
            entry = stats.triang((mode - low) / ((high - low) or math.nan), low, high - low)
        case _:
            entry = {value.strip() for value in given["values"].replace(",", "|").split("|")}
    return Stated(name, entry, given.get("default", math.nan), limits)
