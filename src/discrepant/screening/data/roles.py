"""What a column is, where the user has not said: an input, an identifier or the time."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from discrepant.core.errors import listing, refuse_above
from discrepant.core.notes import Notes
from discrepant.io.columns import mostly_numbers
from discrepant.io.quantities import Quantity, column_values, is_missing

MAX_INPUTS = 200
_IDENTIFIER = re.compile(r"id|index|row|record|seq(no)?|unnamed.*|.*[ _.]id", re.IGNORECASE)
_DATE_NAME = re.compile(r"date|time|date[ _]?time|time[ _]?stamp", re.IGNORECASE)
_DATE_COUNTS = (25_000, 60_000), (3e8, 3e9)  # about 1970 to 2064, in days and in seconds


def implied_time(frame: pd.DataFrame, notes: Notes) -> Quantity | None:
    """The table's only date-time column, if it has just one."""
    dates = [column for column in frame.columns if _holds_dates(frame, column)]
    if len(dates) != 1 or frame[dates[0]].isna().any():
        return None
    notes.add(f"Took the column {dates[0]!r} as the time, along which noise may be correlated.")
    return Quantity(dates[0], frame)


def _holds_dates(frame: pd.DataFrame, column: str) -> bool:
    """Date-times, or the day or second counts that spreadsheets and loggers write for them."""
    values = frame[column]
    if values.dtype.kind not in "fi" or not _DATE_NAME.fullmatch(column):
        return values.dtype.kind == "M"
    return any(values.dropna().between(*span).all() for span in _DATE_COUNTS)


def default_inputs(
    frame: pd.DataFrame, taken: Iterable[str], modelled: Iterable[str], notes: Notes
) -> list[str]:
    """Every column that is not `taken`, an identifier, a time, or mostly empty."""
    taken, modelled = set(taken), set(modelled)
    columns = [column for column in frame.columns if column not in taken]
    refuse_above(10 * MAX_INPUTS, len(columns), "columns to screen")
    reasons = {
        column: reason_to_skip(frame, column) for column in columns if column not in modelled
    }
    for reason in dict.fromkeys(filter(None, reasons.values())):
        names = listing(repr(column) for column in reasons if reasons[column] == reason)
        notes.add(f"Not screened, as {reason}: {names}. Name it among the inputs to screen it.")
    return [column for column in columns if not reasons.get(column)]


def reason_to_skip(frame: pd.DataFrame, column: str) -> str | None:
    """Why a column is no input unless it is named as one."""
    if _holds_dates(frame, column):
        return "a time"
    values = column_values(frame, column)
    if is_missing(values).mean() > 0.5:
        return "mostly empty"
    if mostly_numbers(frame[column]):
        counts_rows = values[0] in (0, 1) and (np.diff(values) == 1).all()
    else:
        counts_rows = frame[column].nunique() > len(frame) / 2
    return "an identifier" if counts_rows or _IDENTIFIER.fullmatch(column) else None
