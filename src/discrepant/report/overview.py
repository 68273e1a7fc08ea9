"""From a result to the modules that present its kind.

`outlines/KIND.py` says what was found and what to do, and `evidence/KIND.py` picks the figures.
They are imported on demand, so a summary loads neither Matplotlib nor the other verbs.
"""

from importlib import import_module
from types import ModuleType

lazy from matplotlib.figure import Figure

from discrepant.core.result import Result
from discrepant.report.outline import Outline
lazy from discrepant.report.exhibit import Exhibit
lazy from discrepant.report.plots.panel import draw_all

_MODULES = {
    "CheckResult": "check",
    "ScreenResult": "screen",
    "GroupedScreenResult": "grouped",
    "JointScreenResult": "joint",
    "Comparison": "comparison",
    "Ranking": "ranking",
    "ConstrainResult": "constrain",
    "CalibrateResult": "calibrate",
}


def outline_of(result: Result) -> Outline:
    return _module("outlines", result).outline(result)


def evidence_of(result: Result) -> list[Exhibit]:
    return [exhibit for exhibit in _module("evidence", result).exhibits(result) if exhibit]


def main_figure(result: Result) -> Figure:

    return draw_all(_module("evidence", result).main_panels(result), None)[0].figure


def _module(package: str, result: Result) -> ModuleType:
    return import_module(f"discrepant.report.{package}.{_MODULES[type(result).__name__]}")
