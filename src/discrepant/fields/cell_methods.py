"""What statistic each value is of its cell: sections 7.3 and 7.4 of the CF conventions."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

LINEAR = "mean", "point", "sum"
"""The methods whose values can be averaged."""

_METHOD = re.compile(r"((?:[\w.-]+\s*:\s*)+)(\w+)((?:\s+(?:where|over|within)\s+\w+)*)")
_HORIZONTAL = re.compile(r"area|[xy]|(r|grid_)?(lat|lon)(g?itude)?|ncol|n?cells?")
_SPELLINGS = {
    **dict.fromkeys(["average", "avg", "averaged"], "mean"),
    **dict.fromkeys(["instantaneous", "instant", "snapshot"], "point"),
    **dict.fromkeys(["accumulation", "accumulated", "total"], "sum"),
    "max": "maximum",
    "min": "minimum",
    "std": "standard_deviation",
}


@dataclass(frozen=True)
class CellMethods:
    """Each is None where the file does not say."""

    within_days: str | None = None
    over_step: str | None = None
    """Over one time step or, in a climatology, over its part of one year."""
    over_years: str | None = None
    over_area: str | None = None
    """Other than a mean or a point."""
    over_other: str | None = None
    """The same for any other dimension, such as depth."""
    where: str | None = None
    """The part of each cell that counts, such as land."""
    by_history: bool = False
    """Whether the file's history had to correct what is said of time."""

    @property
    def of_time(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.within_days, self.over_step, self.over_years)))

    @property
    def words(self) -> str:
        """As in "mean of the daily maximum"."""
        years = self.over_years not in (None, "mean") and f"{self.over_years} over years"
        parts = years, self.over_step, self.within_days and f"daily {self.within_days}"
        return " of the ".join(part for part in parts if part).replace("_", " ") or "value"


def methods_over(text: str, names: Collection[str]) -> set[str]:
    """Those that apply to an axis with any of these names."""
    wanted = {name.lower() for name in names}
    return {method for axes, method, _ in _clauses(text) if axes & wanted}


def parse_cell_methods(text: str, times: Collection[str]) -> CellMethods:
    """`times` are the names by which the file may refer to time."""
    found: dict[str, str] = {}
    for axes, method, rest in _clauses(text):
        if part := re.search(r"where (\w+)", rest):
            found["where"] = part[1]
        for axis in axes.difference(times) if method not in ("mean", "point") else ():
            found["over_area" if _HORIZONTAL.fullmatch(axis) else "over_other"] = method
        if axes.isdisjoint(times):
            continue
        key = {"within days": "within_days", "over years": "over_years"}.get(rest, "over_step")
        # Tools append their own method to the file's: a mean of what were maxima.
        if key == "over_step" and (earlier := found.get(key, method)) not in (method, *LINEAR):
            found.setdefault("within_days", earlier)
        found[key] = method
    return CellMethods(**found, by_history=False)


def _clauses(text: str) -> Iterator[tuple[set[str], str, str]]:
    """The axes, the method and any qualifiers."""
    for names, method, rest in _METHOD.findall(re.sub(r"\([^)]*\)", "", text).lower()):
        axes = set(re.findall(r"[\w.-]+", names))
        yield axes, _SPELLINGS.get(method, method), " ".join(rest.split())
