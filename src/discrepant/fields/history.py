"""What CDO did to a file, by its `history`.

CDO keeps a `cell_methods` that its operators have made untrue, and stamps a mean as its input was.
"""

import re
from dataclasses import dataclass

import xarray as xr

from discrepant.fields.cell_methods import LINEAR

_OVER_TIME = re.compile(
    r"(y?(?:day|mon|seas)|year|tim|timsel|run)(?:mon)?(mean|avg|max|min|range|sum|std|var|pctl)1?"
)
_OVER_SPACE = {"zon": ["lon"], "mer": ["lat"], "fld": ["lat", "lon"]}
_COMBINES = re.compile(r"(y?(day|mon|seas)|year)?(add|sub|mul|div)|merge|a?expr?f?|ens(?!mean)\w+")
_METHODS = {
    "avg": "mean",
    "max": "maximum",
    "min": "minimum",
    "std": "standard_deviation",
    "var": "variance",
    "pctl": "percentile",
}


@dataclass(frozen=True)
class Operator:
    period: str
    """As in its name, such as "mon" for each month, or "ymon" for each month of the year."""
    method: str


def time_operators(dataset: xr.Dataset) -> list[Operator]:
    """The statistics that were taken over time, the latest first."""
    found = filter(None, map(_OVER_TIME.fullmatch, _words(dataset)))
    return [Operator(each[1], _METHODS.get(each[2], each[2])) for each in found]


def time_method(operators: list[Operator], declared: str | None) -> str:
    """What to add to a variable's `cell_methods`, whose method over a step is `declared`."""
    if not operators:
        return ""
    latest, *earlier = operators
    for each in earlier:
        if each.method not in (*LINEAR, latest.method) and each.period != "day":
            return f"time: {latest.method}_of_{each.method}_by_{each.period}"
    if latest.period in ("ymon", "yseas", "yday") and latest.method != "mean":
        return f"time: {latest.method} over years"
    is_daily = latest.period == "day" and latest.method not in LINEAR
    return "" if latest.method == declared else f"time: {latest.method}{' within days' * is_daily}"


def averaged_axes(dataset: xr.Dataset) -> set[str]:
    """Those of "lat" and "lon" over which a mean was taken."""
    means = (word[:3] for word in _words(dataset) if word[3:] in ("mean", "avg"))
    return {axis for kind in means for axis in _OVER_SPACE.get(kind, [])}


def _words(dataset: xr.Dataset) -> list[str]:
    """The latest first, back to where variables were combined and so became something else."""
    words: list[str] = []
    for command in re.findall(r"\bcdo (.*)", str(dataset.attrs.get("history"))):
        for word in command.split():
            if _COMBINES.fullmatch(name := word.lstrip("-").partition(",")[0]):
                return words
            words.append(name)
    return words
