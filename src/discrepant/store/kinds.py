"""The name under which each class of result is saved. Classes may move; these names never do."""

import pkgutil

from discrepant.core.result import Result

_CLASSES = {
    "check": "discrepant.ensemble.result:CheckResult",
    "screen": "discrepant.screening.result:ScreenResult",
    "grouped-screen": "discrepant.screening.groups:GroupedScreenResult",
    "comparison": "discrepant.screening.compare:Comparison",
    "constrain": "discrepant.calibration.result:ConstrainResult",
}
_KINDS = {place: kind for kind, place in _CLASSES.items()}


def kind_of(result: Result) -> str:
    return _KINDS[f"{type(result).__module__}:{type(result).__name__}"]


def class_of(kind: str) -> type[Result]:
    return pkgutil.resolve_name(_CLASSES[kind])
