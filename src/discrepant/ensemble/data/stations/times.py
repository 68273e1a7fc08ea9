"""When each reading was taken: at an instant, over a stated period, or in a part of any year."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from discrepant.core.arrays import Floats
from discrepant.core.errors import InputError, listing
from discrepant.core.notes import Notes
from discrepant.ensemble.data.stations.roles import Vocabulary, column_for, heading_key
from discrepant.ensemble.data.table_units import said_of
from discrepant.fields.options import OBSERVATIONS
from discrepant.io.columns import as_label, describe_row, mostly_numbers, numbers
from discrepant.io.dates import parse_dates

MONTH = re.compile(r"(\d{4})[-/](\d\d?)")
SHORTEST_MONTH = np.timedelta64(27, "D")

_PARTS = "year", "month", "day", "dayofyear", "hour", "minute"
_COMPACT = re.compile(r"([12]\d{3})(0[1-9]|1[0-2])(\d\d)?(\d\d|\d{4}|\d{6})?")
_OFFSET = re.compile(r"\b(?:UTC|GMT|UT|Z)\b ?(?:([-+])(\d\d?):?(\d\d)?)?", re.IGNORECASE)
_OTHER_ZONE = re.compile(r"(?i:local)|\b[A-Z]{1,3}[DESM]T\b|\bLT\b|\b[A-Z][a-z]+/[A-Z][a-z]")
_MONTHS = "Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"


@dataclass(frozen=True, eq=False)
class ReadingTimes:
    columns: list[str]
    """Those of the table that they came from."""
    stamps: pd.Series
    """Date-times in UTC, names of seasons, or plain numbers."""
    ends: pd.Series | None = None
    """If each reading stands for the period from its stamp."""
    dim: str = "time"


def reading_times(table: pd.DataFrame, known: Vocabulary, notes: Notes) -> ReadingTimes | None:
    roles = "start", "end", "time", "date", "season", *_PARTS
    named = {role: name for role in roles if (name := column_for(role, table, known))}
    if {"start", "end"} <= named.keys():
        return _between(table, named["start"], named["end"], notes)
    dated = [name for name in table.columns if table[name].dtype.kind == "M"]
    dated = [name for name in dated if name not in (named.get("start"), named.get("end"))]
    clocks = [name for name in table.columns if _holds_clock_times(table[name])]
    stated = [named[role] for role in ("time", "date") if role in named]
    if len(found := [name for name in stated if name not in clocks] or dated) > 1:
        found = found[:1] if stated and table[found[0]].dtype.kind == "M" else found
    if len(found) > 1 or len(clocks) > 1:
        raise InputError(
            f"In the observations, the time could be in any of {listing(map(repr, found + clocks))}"
            ". Keep one, or a date and a time of day such as 14:30."
        )
    if found:
        return _of_column(table, found[0], clocks, named, notes)
    parts = {role: named[role] for role in _PARTS if role in named}
    if "year" in parts and "season" not in named and not clocks:
        return _of_parts(table, parts, notes)
    unused = [name for name in (*named.values(), *clocks) if heading_key(name) not in known.dims]
    column = named.get("season") or named.get("month")
    if set(unused) - {column}:
        raise InputError(
            f"In the observations, no whole date can be made of {listing(map(repr, unused))}. "
            "Give a column 'time' or, for periods, 'start' and 'end'."
        )
    if column is None:
        return None
    names = {str(number): name for number, name in enumerate(_MONTHS, 1)}
    labels = table[column].map(lambda x: names.get(as_label(x).lstrip("0"), x))
    return ReadingTimes([column], labels, dim="season")


def _holds_clock_times(column: pd.Series) -> bool:
    first = column.dropna().iloc[:20].tolist() if column.dtype.kind == "O" else []
    return len(first) > 0 and all(re.match(r"\d\d?:\d\d", str(cell)) for cell in first)


def _between(table: pd.DataFrame, start: str, end: str, notes: Notes) -> ReadingTimes:
    (first, _), (last, unit) = (_dates(table, column, notes) for column in (start, end))
    if first is None or last is None:
        raise InputError(f"In the observations, {start!r} and {end!r} must hold dates.")
    # 1 to 31 January names its last day, and 1 January to 1 February the day after.
    if unit == "month" or (
        unit == "day" and not last.isin(first).any() and (last.dt.day > 1).any()
    ):
        notes.add(f"The periods in the observations were taken to include the {unit} in {end!r}.")
        last = last + _length(unit)
    if (backwards := last <= first).any():
        row = describe_row(table, int(backwards.argmax()))
        raise InputError(f"The observation on {row} does not end after it starts.")
    return ReadingTimes([start, end], first.where(last.notna()), last)


def _of_column(
    table: pd.DataFrame, column: str, clocks: list[str], named: dict[str, str], notes: Notes
) -> ReadingTimes:
    stamps, unit = _dates(table, column, notes)
    if stamps is None:
        if column == named.get("date"):
            raise InputError(f"In the observations, write the numbers in {column!r} as 2024-01-31.")
        return ReadingTimes([column], pd.Series(numbers(table, column), table.index))
    used = [*named.values(), *clocks]
    if unit == "day" and clocks:
        text = stamps.dt.strftime("%Y-%m-%d ") + table[clocks[0]].astype("str")
        stamps, unit = _dates(table.assign(**{clocks[0]: text}), clocks[0], notes)[0], ""
        assert stamps is not None
    elif unit == "day" and "hour" in named:
        stamps, unit = _with_clock(stamps, table, named, notes), ""
    days = stamps.dropna().drop_duplicates().sort_values()
    # Dates a month or more apart stand for what their spacing says, as in a gridded file.
    if not unit or (unit == "day" and days.diff().min() >= SHORTEST_MONTH):
        return ReadingTimes([column, *used], stamps)
    return _periods([column, *used], stamps, unit, notes)


def _of_parts(table: pd.DataFrame, named: dict[str, str], notes: Notes) -> ReadingTimes:
    parts = {role: numbers(table, named[role]) for role in _PARTS[:3] if role in named}
    whole = pd.DataFrame({"month": 1, "day": 1} | parts, table.index)
    stamps = pd.to_datetime(whole, errors="coerce")
    if (wrong := stamps.isna() & whole.notna().all(axis=1)).any():
        raise InputError(f"There is no such date as on {describe_row(table, int(wrong.argmax()))}.")
    unit = "day" if named.keys() & {"day", "dayofyear"} else list(parts)[-1]
    if "dayofyear" in named and "day" not in named:
        days = numbers(table, named["dayofyear"])
        stamps = pd.to_datetime(whole.assign(month=1)) + _seconds(86_400 * (days - 1))
        unit = "" if np.any(days % 1 > 0) else unit
    if "hour" in named or not unit:
        return ReadingTimes(list(named.values()), _with_clock(stamps, table, named, notes))
    return _periods(list(named.values()), stamps, unit, notes)


def _with_clock(
    days: pd.Series, table: pd.DataFrame, named: dict[str, str], notes: Notes
) -> pd.Series:
    hours, minutes = (numbers(table, named[r]) if r in named else 0 for r in ("hour", "minute"))
    if np.any(hours > 24):
        raise InputError(f"In the observations, {named['hour']!r} must run from 0 to 24.")
    times = days + _seconds(np.zeros(len(days)) + 3600 * hours + 60 * minutes)
    return _in_utc(times, table, named.get("hour") or named["dayofyear"], notes)


def _seconds(values: Floats) -> pd.TimedeltaIndex:
    return pd.to_timedelta(np.round(values), "s").as_unit("s")


def _periods(columns: list[str], stamps: pd.Series, unit: str, notes: Notes) -> ReadingTimes:
    notes.add(
        f"Each observation was taken to stand for its whole {unit}, in UTC. Columns 'start' and "
        "'end' give other periods."
    )
    return ReadingTimes(columns, stamps, stamps + _length(unit))


def _length(unit: str) -> pd.DateOffset:
    return (
        pd.DateOffset(days=1)
        if unit == "day"
        else pd.DateOffset(months=12 if unit == "year" else 1)
    )


def _dates(table: pd.DataFrame, column: str, notes: Notes) -> tuple[pd.Series | None, str]:
    """The column in UTC, or None for numbers; and "month" or "day" if it names no more."""
    times, unit = table[column], "day"
    if times.dtype.kind != "M":
        cells = times.astype(object).map(as_label, na_action="ignore")
        filled = cells.dropna().unique()
        compact = all(_COMPACT.fullmatch(cell) for cell in filled)
        if mostly_numbers(times) and not compact:
            return None, ""
        if all(MONTH.fullmatch(cell) or (compact and len(cell) == 6) for cell in filled):
            unit = "month"
        text = pa.array(cells.map(_in_iso, na_action="ignore"), pa.large_string(), from_pandas=True)
        parsed = parse_dates(text, table.index, f"column {column!r} of {OBSERVATIONS}", notes)
        if parsed is None:
            raise InputError(f"In the observations, {column!r} holds no dates, but {filled[0]!r}.")
        times = pd.Series(parsed, table.index)
    if times.dt.tz is not None:
        return times.dt.tz_convert(None), ""
    if (times.dropna() != times.dropna().dt.normalize()).any():
        return _in_utc(times, table, column, notes), ""
    return times, unit


def _in_iso(cell: str) -> str:
    if found := MONTH.fullmatch(cell):
        return f"{found[1]}-{found[2]}-01"
    if found := _COMPACT.fullmatch(cell):
        return f"{found[1]}{found[2]}{found[3] or '01'}T{found[4] or '00'}"
    return cell


def _in_utc(times: pd.Series, table: pd.DataFrame, column: str, notes: Notes) -> pd.Series:
    """Times without a zone, by what their heading or its units say of one."""
    said = f"{column} {said_of(table, column)}".replace("_", " ")
    if found := _OFFSET.search(said):
        sign, hours, minutes = found.groups("0")
        return times - pd.Timedelta(minutes=60 * int(hours) + int(minutes)) * (
            -1 if sign == "-" else 1
        )
    if found := _OTHER_ZONE.search(said):
        raise InputError(
            f"The observations' times are in {found[0]!r}. State their offset from UTC, by a "
            "heading such as 'time (UTC+1)'."
        )
    notes.add(
        "The observations' times were taken to be in UTC. A heading such as 'time (UTC+1)' gives "
        "their zone."
    )
    return times
