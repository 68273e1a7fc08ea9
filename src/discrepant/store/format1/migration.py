"""From the fields of a result in format 1 to today's result.

Each function gets the fields by the names that they had in release 0.1.0, with any result among
them already migrated. It renames them, and fills what has been added since.
"""

import math
from collections.abc import Callable
from typing import Any

import pandas as pd

from discrepant.calibration.matching.result import ConstrainResult
from discrepant.core.result import Result
from discrepant.ensemble.result import CheckResult
from discrepant.screening.results.compare import Comparison
from discrepant.screening.results.grouped import GroupedScreenResult
from discrepant.screening.results.result import ScreenResult
from discrepant.store.format1.screen import screen_fields

type OldFields = dict[str, Any]


def _check(old: OldFields) -> CheckResult:
    return CheckResult(**old | {"outputs": old["outputs"].assign(detectable_miss=math.nan)})


def _constrain(old: OldFields) -> ConstrainResult:
    outputs = old["outputs"].assign(weight=(old["outputs"]["cells_used"] > 0).astype(float))
    next_wave = old["next_wave"].assign(from_prior=False)
    return ConstrainResult(**old | {"outputs": outputs, "next_wave": next_wave})


def _screen(old: OldFields) -> ScreenResult:
    return ScreenResult(**old | screen_fields(old))


def _grouped_screen(old: OldFields) -> GroupedScreenResult:
    return GroupedScreenResult(**old)


def _comparison(old: OldFields) -> Comparison:
    columns: dict[str, type] = dict.fromkeys(["score", "difference", "standard_error"], float)
    columns |= {"level": bool, "error": float, "outcome": str}
    unranked = {name: pd.Series(dtype=kind) for name, kind in columns.items()}
    return Comparison(**old, ranking=pd.DataFrame(unranked, pd.Index([], dtype=str, name="model")))


MIGRATIONS: dict[str, Callable[[OldFields], Result]] = {
    "check": _check,
    "constrain": _constrain,
    "screen": _screen,
    "grouped-screen": _grouped_screen,
    "comparison": _comparison,
}
