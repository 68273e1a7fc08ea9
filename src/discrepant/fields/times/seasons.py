"""Seasons and periods, from the words that name them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from discrepant.core.errors import InputError

MONTH_DAYS = np.array([31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31], float)
ANY_PERIOD = "any"

_MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July"),
    *("August", "September", "October", "November", "December"),
)
_INITIALS = "".join(name[0] for name in _MONTHS)
_PERIOD_END = re.compile(r"(\d{1,6})(?:-(0?[1-9]|1[0-2]))?")


@dataclass(frozen=True)
class Season:
    """Months in a row. They are counted from 0, and may run over the year's end."""

    first: int
    length: int

    @property
    def months(self) -> np.ndarray:
        return (self.first + np.arange(self.length)) % 12

    @property
    def name(self) -> str:
        if self.length == 12:
            return "ANN"
        if self.length == 1:
            return _MONTHS[self.first][:3]
        return "".join(_INITIALS[month] for month in self.months)

    @property
    def rank(self) -> tuple[int, int]:
        """What sorts months, then seasons from DJF, then the year."""
        return self.length, (self.first + self.length // 2) % 12

    @property
    def words(self) -> str:
        return "an annual mean" if self.length == 12 else self.name


YEAR = Season(0, 12)


def season_named(name: str) -> Season | None:
    word = name.strip().upper()
    if word in ("ANN", "ANNUAL", "YEAR"):
        return YEAR
    for month, full in enumerate(_MONTHS):
        if word in (full.upper(), full[:3].upper()):
            return Season(month, 1)
    first = (2 * _INITIALS).find(word)
    return Season(first, len(word)) if first >= 0 and 2 <= len(word) <= 12 else None


def parse_seasons(texts: Iterable[str]) -> tuple[Season, ...]:
    seasons = []
    for name in re.findall(r"[^,\s]+", ",".join(map(str, texts))):
        if (season := season_named(name)) is None:
            raise InputError(
                f"{name!r} is not a season. Give the initials of months in a row, such as DJF or "
                "JJAS, a month such as Jan, or ANN for the year."
            )
        seasons.append(season)
    return tuple(dict.fromkeys(seasons))


def season_in(path: Path) -> Season | None:
    """The season that a path such as `run_DJF_climo.nc`, `run_ANN.nc` or `DJF/run.nc` states."""
    words = set(re.findall(r"(?<![A-Z])(DJF|MAM|JJAS?|SON)(?![A-Z])", path.name.upper()))
    words.update(re.findall(r"_(ANN)[_.]", path.name))
    words = words or {path.parent.name} & {"DJF", "MAM", "JJA", "JJAS", "SON", "ANN"}
    return season_named(words.pop()) if len(words) == 1 else None


def parse_period(period: str | tuple[Any, Any] | None) -> tuple[float, float]:
    """A period's first month and the month after its last, as dates. Either end may be open."""
    if period is None or period == ANY_PERIOD:
        return -np.inf, np.inf
    pair = isinstance(period, tuple | list)
    text = ":".join("" if end is None else str(end) for end in period) if pair else str(period)
    ends = re.sub(r"^(\d{4})-(\d{4})$", r"\1:\2", text.replace(" ", "")).split(":")
    start, end = (_PERIOD_END.fullmatch(each) for each in (ends[0], ends[-1]))
    if len(ends) > 2 or (ends[0] and not start) or (ends[-1] and not end):
        raise InputError(f"The period {text!r} is not of the form 1990:1999 or 1990-12:2000-02.")
    first = int(start[1]) * 12 + int(start[2] or 1) - 1 if start else -np.inf
    after = int(end[1]) * 12 + int(end[2] or 12) if end else np.inf
    if first >= after:
        raise InputError(f"The period {text!r} ends before it begins.")
    return first, after
