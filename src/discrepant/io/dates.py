"""Date-times from text, without guessing which of two numbers is the month."""

import re
import warnings

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from discrepant.core.errors import InputError
from discrepant.core.notes import Notes
from discrepant.io.columns import describe_row
from discrepant.io.spellings import DATE

_ZONE = r"(?<=\d) ?(Z|UTC|[-+]\d{2}:?\d{2})$"
_CLOCKS = "", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p"
_FIX = "Write dates as 2024-01-31 14:30."


def parse_dates(text: pd.Series, what: str, notes: Notes) -> np.ndarray | None:
    """The column as datetime64, or None if it does not hold dates."""
    sample = text.dropna().iloc[:50]
    dates = [cell for cell in sample if re.fullmatch(DATE, cell)]
    if 2 * len(dates) <= len(sample):
        return None
    is_iso = dates[0][:4].isdigit() and not dates[0].upper().endswith("M")  # AM or PM
    readings = _iso(text, what, notes) if is_iso else _local(text, dates[0])
    best = max(readings, key=lambda reading: int(reading.count()))
    if (unread := np.flatnonzero(best.isna() & text.notna())).size:
        raise InputError(
            f"In {what}, {text.iloc[unread[0]]!r} on {describe_row(text, unread[0])} is not a "
            f"date that can be read. {_FIX}"
        )
    for other in readings:
        if other.count() == best.count() and not other.equals(best):
            first = int(np.argmax((other != best) & text.notna()))
            raise InputError(
                f"In {what}, the date {text.iloc[first]!r} on {describe_row(text, first)} could "
                f"have the day or the month first. {_FIX}"
            )
    return best.to_numpy()


def without_zone(times: pd.Series, what: str, notes: Notes) -> np.ndarray:
    """Clock times. The first offset holds throughout, so that no hour repeats in autumn."""
    if times.dt.tz is None or times.isna().all():
        return times.dt.tz_localize(None).to_numpy()
    return _at_offset(times, times.dropna().iloc[0], what, notes).to_numpy()


def _at_offset(times: pd.Series, first: pd.Timestamp, what: str, notes: Notes) -> pd.Series:
    notes.add(f"The times of {what} are given at the first one's offset, UTC{first:%z}.")
    return times.dt.tz_convert(None) + first.utcoffset()


def _iso(text: pd.Series, what: str, notes: Notes) -> list[pd.Series]:
    text = text.str.replace(" UTC", "Z")
    times = pd.to_datetime(text, format="ISO8601", errors="coerce", utc=True)
    first = text[times.notna()].head(1).tolist()
    if first and re.search(_ZONE, first[0]):
        return [_at_offset(times, pd.Timestamp(first[0]), what, notes)]
    return [times.dt.tz_localize(None)]


def _local(text: pd.Series, example: str) -> list[pd.Series]:
    """The column under each order of day and month that its spelling allows."""
    day = re.split(r",?[ T]+(?=\d{1,2}:)", example)[0]
    if day[:4].isdigit():
        formats = [day[4].join(("%Y", "%m", "%d"))]
    elif numeric := re.fullmatch(r"\d+([-/.])\d+[-/.](\d+)", day):
        mark, year = numeric[1], "%Y" if len(numeric[2]) == 4 else "%y"
        orders = [("%d", "%m")] if mark == "." else [("%d", "%m"), ("%m", "%d")]
        formats = [mark.join((*order, year)) for order in orders]
    else:
        with warnings.catch_warnings(action="ignore"):
            formats = [guess_datetime_format(day) or "%d-%b-%y"]
    text = text.str.replace(r"(?<=\d),?[ T]+(?=\d{1,2}:)", " ", regex=True)
    return [_with_any_clock(text, day_format) for day_format in formats]


def _with_any_clock(text: pd.Series, day_format: str) -> pd.Series:
    """Spreadsheets leave out midnight and whole minutes' seconds, so one column has many forms."""
    times = pd.Series(pd.NaT, text.index, dtype="datetime64[us]")
    for clock in _CLOCKS:
        unread = times.isna() & text.notna()
        times[unread] = pd.to_datetime(text[unread], format=day_format + clock, errors="coerce")
    return times
