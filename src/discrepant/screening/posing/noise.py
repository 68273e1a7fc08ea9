"""Which parts of the noise the design allows, and why. The data then say which are there."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from discrepant.core.arrays import Floats
from discrepant.core.errors import listing
from discrepant.core.notes import Notes
from discrepant.gp.kernel import Kind
from discrepant.screening.data.order import RowOrder
from discrepant.screening.data.replicates import Replicates, find_replicates
from discrepant.screening.data.scaling import Scale
from discrepant.screening.posing.field_data import FieldData
from discrepant.screening.posing.request import NOISE_PARTS, Request

_FEWEST_SETTINGS, _FEWEST_TIMES = 8, 5


class Clock(NamedTuple):
    steps: Floats
    """Each row's time, in typical steps."""
    step: float
    unit: str | None
    """What a step is measured in. None stands for the seconds of date-times."""


@dataclass(frozen=True, kw_only=True)
class NoisePlan:
    allowed: frozenset[str]
    asked: frozenset[str]
    """The parts that the user named, and so calls noise."""
    reasons: dict[str, str]
    """Why each part is allowed or not."""
    replicates: Replicates | None = None
    clock: Clock | None = None

    @classmethod
    def white(cls, reason: str) -> NoisePlan:
        reasons = dict.fromkeys(NOISE_PARTS, reason) | {"white": "always"}
        return cls(allowed=frozenset({"white"}), asked=frozenset(), reasons=reasons)


def plan_noise(
    data: FieldData, request: Request, named: tuple[str, ...] | None, notes: Notes
) -> NoisePlan:
    asked = frozenset(named or ())
    allowed = set(NOISE_PARTS) if named is None else {"white", *asked}
    reasons = {
        "white": "always",
        "varying": "noise that grows along an input looks like a flaw along it",
        "outliers": "a few wild rows look like a flaw along whatever sets them apart",
    }
    replicates = clock = None
    if "shared" in allowed:
        replicates, reasons["shared"] = _replicates(data, "shared" in asked)
    if "serial" in allowed:
        clock, reasons["serial"] = _clock(data, request, "serial" in asked)
    reasons |= {part: "not named in noise" for part in NOISE_PARTS if part not in allowed}
    for part, found in ("shared", replicates), ("serial", clock):
        if found is None:
            allowed.discard(part)
        if found or part in asked:
            notes.add(f"The noise {'may' if found else 'cannot'} be {part}: {reasons[part]}.")
    return NoisePlan(
        allowed=frozenset(allowed), asked=asked, reasons=reasons, replicates=replicates, clock=clock
    )


def _replicates(data: FieldData, asked: bool) -> tuple[Replicates | None, str]:
    by_range = [
        (Scale.of_numbers(values, ranked=False) if scale.kind == Kind.NUMBER else scale)(values)
        for scale, values in zip(data.scales.values(), data.values.values(), strict=True)
    ]
    categorical = np.array([scale.kind == Kind.CATEGORY for scale in data.scales.values()])
    found = find_replicates(np.transpose(by_range), categorical)
    if found is None:
        return None, "the rows repeat no settings"
    designed = listing(np.array(data.names)[found.inputs])
    reason = f"the rows repeat {found.distinct:,} settings of {designed}"
    if found.distinct < _FEWEST_SETTINGS and not asked:
        return None, f"{reason}, too few to tell an error at each from a flaw"
    return found, reason


def _clock(data: FieldData, request: Request, asked: bool) -> tuple[Clock | None, str]:
    swept = "the inputs explain the order of the rows"
    times = data.places * 1.0 if data.times is None else data.times
    order = RowOrder.of(data.points[np.lexsort([data.places, times])])
    unit: str | None
    if request.time is not None:
        if request.time_is_implied and order.is_swept and not (order.wanders or asked):
            return None, swept
        dates = request.time.values(data.frame).dtype.kind == "M"
        reason, unit = (
            f"{request.time.name} is the time",
            None if dates else f"in {request.time.name}",
        )
    elif asked:
        reason, unit = "with no time named, the rows were taken to be in time order", "rows"
    elif order.wanders and not order.is_sorted:
        reason, unit = "the inputs drift from row to row, as they would in time order", "rows"
    else:
        return None, swept if order.is_swept else "there is no time, and the inputs do not drift"
    steps = np.diff(np.unique(times))
    if len(steps) < _FEWEST_TIMES - 1:
        return None, f"there are fewer than {_FEWEST_TIMES} distinct times"
    step = float(np.median(steps))
    return Clock((times - times.min()) / step, step, unit), reason
