"""One reading of a time for every verb: a day, the time elapsed in it, and any offset from UTC.

Times with a zone are instants. A table shows them all on one clock, a fixed offset from UTC, so
that no hour repeats in autumn. Times without a zone are taken as they are written.
"""

import re
import warnings
from collections.abc import Iterable
from datetime import timedelta, timezone

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.tseries.api import guess_datetime_format

from discrepant.core.arrays import Booleans, Floats
from discrepant.core.errors import InputError
from discrepant.core.notes import Notes
from discrepant.io.columns import describe_row
from discrepant.io.spellings import DATE, DAY

_PARTS = (
    rf"^(?P<day>{DAY}|\d{{8}})(?:,?[ T_]+(?P<hour>\d{{1,2}})"
    r"(?::?(?P<minute>[0-5]\d)(?::?(?P<second>(?:[0-5]\d|60)(?:[.,]\d+)?))?)?"
    r" ?(?P<half>(?i:am|pm))? ?(?P<utc>Z|UTC|GMT)?"
    r"(?:(?P<sign>[-+])(?P<zone_hour>[01]?\d):?(?P<zone_minute>[0-5]\d)?(?:\[[\w/+-]+\])?)?)?$"
)
_FIX = "Write dates as 2024-01-31 14:30, with any zone as an offset such as +01:00."


def parse_dates(
    cells: pa.Array, index: pd.Index, what: str, notes: Notes
) -> pd.DatetimeIndex | None:
    """The column as date-times, or None if it does not hold dates."""
    sample = cells.drop_null()[:50].to_pylist()
    if 2 * sum(re.fullmatch(DATE, cell) is not None for cell in sample) <= len(sample):
        return None

    def refuse(faulty: Booleans, fault: str) -> None:
        if (faulty := faulty & cells.is_valid().to_numpy(zero_copy_only=False)).any():
            at = int(faulty.argmax())
            row = describe_row(index.to_series(), at)
            raise InputError(f"In {what}, {cells[at].as_py()!r} on {row} {fault}. {_FIX}")

    found = pc.extract_regex(cells, _PARTS)
    parts = dict(zip(found.type.names, found.flatten(), strict=True))
    elapsed, offset = _seconds_into_day(parts), _offset_seconds(parts)
    refuse(np.isnan(elapsed), "is not a date that can be read")
    days, *others = _days(parts["day"], what, notes)
    refuse(np.asarray(days.isna()), "is not a date that can be read")
    for other in others:
        if len(other.dropna()) == len(days.dropna()):
            refuse(other != days, "could have the day or the month first")
    times = days + pd.to_timedelta(np.rint(elapsed * 1e6), "us").as_unit("us")
    if np.isnan(offset).all():
        return times
    refuse(np.isnan(offset), "has no time zone, though others have")
    instants = (times - pd.to_timedelta(offset, "s").as_unit("us")).tz_localize("UTC")
    return instants.tz_convert(timezone(timedelta(seconds=offset[instants.argmin()])))


def on_one_clock(frame: pd.DataFrame, place: str, notes: Notes) -> pd.DataFrame:
    """The table with all its zoned times at the offset of the earliest."""
    starts = [frame[name].min() for name in _zoned(frame) if frame[name].notna().any()]
    if not starts:
        return frame
    first = min(starts)
    notes.add(f"The times in {place} are given at the earliest one's offset, UTC{first:%z}.")
    return on_clock(frame, first.utcoffset() / timedelta(hours=1))


def utc_offset(frame: pd.DataFrame) -> float | None:
    """The hours by which a table's clock is ahead of UTC, or None if its times have no zone."""
    times = (frame[name].dropna() for name in _zoned(frame))
    return next((t.iloc[0].utcoffset() / timedelta(hours=1) for t in times if len(t)), None)


def on_clock(
    frame: pd.DataFrame, offset: float | None, used: Iterable[str] | None = None
) -> pd.DataFrame:
    """The table with its times on the clock of another, whose `utc_offset` is given.

    If the other had no zone, a zone in the `used` columns of this one cannot be honoured.
    """
    zoned = _zoned(frame)
    if offset is not None:
        clock = timezone(timedelta(hours=offset))
        return frame.assign(**{name: frame[name].dt.tz_convert(clock) for name in zoned})
    for name in zoned if used is None else set(zoned).intersection(used):
        raise InputError(
            f"The times in {name!r} have a zone, and those that they go with have none. "
            "Give both a zone, or write both as the same clock's times without one."
        )
    return frame


def _zoned(frame: pd.DataFrame) -> list[str]:
    return [
        str(name) for name, kind in frame.dtypes.items() if isinstance(kind, pd.DatetimeTZDtype)
    ]


def _number(part: pa.Array) -> Floats:
    """A part that is left out is zero, and that of a cell that cannot be read is NaN."""
    digits = pc.if_else(pc.equal(part, ""), "0", pc.replace_substring(part, ",", "."))
    return digits.cast(pa.float64()).to_numpy(zero_copy_only=False)


def _is(part: pa.Array, *texts: str) -> Booleans:
    return pc.is_in(pc.ascii_lower(part), pa.array(texts, part.type)).to_numpy(zero_copy_only=False)


def _seconds_into_day(parts: dict[str, pa.Array]) -> Floats:
    """As in ISO 8601, 24:00 is the end of the day."""
    hour, half = _number(parts["hour"]), parts["half"]
    twelve_hour = np.where(hour <= 12, hour % 12 + 12 * _is(half, "pm"), np.nan)
    hour = np.where(_is(half, "am", "pm"), twelve_hour, hour)
    seconds = 3600 * hour + 60 * _number(parts["minute"]) + _number(parts["second"])
    return np.where(seconds <= 86_400, seconds, np.nan)


def _offset_seconds(parts: dict[str, pa.Array]) -> Floats:
    size = 3600 * _number(parts["zone_hour"]) + 60 * _number(parts["zone_minute"])
    unzoned = _is(parts["utc"], "") & _is(parts["sign"], "")
    return np.where(unzoned, np.nan, np.where(_is(parts["sign"], "-"), -size, size))


def _days(text: pa.Array, what: str, notes: Notes) -> list[pd.DatetimeIndex]:
    """The days under each order of day and month that their spelling allows, the fullest first."""
    example, cells = text.drop_null()[0].as_py(), pd.Index(text.to_pandas())
    if example[:4].isdigit():
        formats = ["ISO8601"]
    elif numeric := re.fullmatch(r"\d+([-/.])\d+[-/.](\d+)", example):
        mark, year = numeric[1], "%Y" if len(numeric[2]) == 4 else "%y"
        orders = [("%d", "%m")] if mark == "." else [("%d", "%m"), ("%m", "%d")]
        formats = [mark.join((*order, year)) for order in orders]
    else:
        with warnings.catch_warnings(action="ignore"):
            formats = [guess_datetime_format(example) or "%d-%b-%y"]
    readings = [
        pd.to_datetime(cells, format=each, errors="coerce").as_unit("us") for each in formats
    ]
    readings.sort(key=lambda days: -len(days.dropna()))
    assumed = formats[0].endswith("%y") or (formats == ["%d.%m.%Y"] and readings[0].day.max() <= 12)
    if assumed and readings[0].notna().any():
        day = readings[0][cells == example][0]
        notes.add(f"In {what}, {example!r} was read as {day.date()}, and the others likewise.")
    return readings
