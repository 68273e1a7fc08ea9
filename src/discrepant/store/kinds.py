"""What ties a saved result to today's classes: the names of their kinds, and the upgrades.

A file names no class or module, so those may move: only `_CLASSES` follows them. It does name a
result's fields, their columns and the keys of their dicts. When one of those is renamed, removed
or changes its meaning, append a function to `UPGRADES`, which also raises the format's version.
"""

import pkgutil
from collections.abc import Callable
from typing import Any

from discrepant.core.result import Result

Fields = dict[str, Any]

UPGRADES: list[Callable[[str, Fields], Fields]] = []
"""The first takes a result's kind and its fields in format 1, and returns them in format 2."""

_CLASSES = {
    "check": "discrepant.ensemble.result:CheckResult",
    "screen": "discrepant.screening.result:ScreenResult",
    "grouped-screen": "discrepant.screening.groups:GroupedScreenResult",
    "comparison": "discrepant.screening.compare:Comparison",
    "constrain": "discrepant.calibration.matching.result:ConstrainResult",
}
_KINDS = {place: kind for kind, place in _CLASSES.items()}


def current_format() -> int:
    return len(UPGRADES) + 1


def kind_of(result: Result) -> str:
    return _KINDS[f"{type(result).__module__}:{type(result).__name__}"]


def result_from(kind: str, fields: Fields, saved_format: int) -> Result:
    for upgrade in UPGRADES[saved_format - 1 :]:
        fields = upgrade(kind, fields)
    return pkgutil.resolve_name(_CLASSES[kind])(**fields)
