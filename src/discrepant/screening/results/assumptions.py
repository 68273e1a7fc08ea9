"""The statistical model as a table, and what it put down to noise without being asked."""

from datetime import timedelta
from typing import SupportsFloat

import numpy as np
import pandas as pd

from discrepant.core.errors import counted, listing
from discrepant.core.text import number
from discrepant.screening.inference.solution import Solution
from discrepant.screening.model.priors import DefaultPrior
from discrepant.screening.model.unknowns import (
    INFLATIONS,
    OUTLIERS,
    SERIAL,
    SERIAL_RANGE,
    SERIAL_VARIANCE,
    SHARED,
    SHARED_VARIANCE,
    WHITE_VARIANCE,
)
from discrepant.screening.posing.field_data import FieldData
from discrepant.screening.posing.noise import Clock
from discrepant.screening.posing.pose import Posed
from discrepant.screening.summary.effects import Effects

MATERIAL_SHARE = 0.25
"""Of the noise's variance. A serial or shared part that carries more is a finding."""
_CORRELATED = {"shared": SHARED_VARIANCE, "serial": SERIAL_VARIANCE}
_UNITS = "days", "hours", "minutes", "seconds"


def assumption_table(
    data: FieldData, posed: Posed, solution: Solution, effects: Effects, any_discrepancy: float
) -> pd.DataFrame:
    posterior, (draws, states, _) = solution.landscape.posterior, solution.sample
    problem, layout, noise = posed.problem, posterior.layout, posed.noise
    on, values = draws.on.mean(axis=(0, 1)), posterior.values(states.on, states.positions)
    white = posterior.white_variances(values, 0 * states.grades)
    stated = 0.0 if problem.stated_variances is None else problem.stated_variances.mean()
    emulator = data.simulator.variances_at(problem.emulated_at or {}).mean() / problem.scale**2
    has_offset = np.mean(posterior.offset_sizes(draws.on) > 0)
    steady = values[:, WHITE_VARIANCE].mean()
    default = isinstance(posterior.prior, DefaultPrior)
    imitated = "the parameters can shift the output" if default else noise.reasons["serial"]

    def part(
        name: str, probability: float, variance: SupportsFloat
    ) -> tuple[bool, float, float, str]:
        return name in noise.allowed, probability, max(float(variance), 0), noise.reasons[name]

    rows = {
        "discrepancy": (
            not posed.fits_exactly,
            any_discrepancy,
            effects.whole.var() / problem.scale**2,
            f"along any of {listing(data.names)}",
        ),
        "offset": (
            problem.offset_size > 0,
            has_offset,
            has_offset * (effects.offset.mean / problem.scale) ** 2,
            "a constant bias is no input's fault" if problem.offset_size else imitated,
        ),
        "white": part("white", 1.0, steady),
        "varying": part(
            "varying",
            draws.on[..., layout.sizes].any(axis=-1).mean(),
            white.mean() - stated - steady,
        ),
        "outliers": part(
            "outliers", on[OUTLIERS], np.mean(white * (INFLATIONS[states.grades] ** 2 - 1))
        ),
        "shared": part("shared", on[SHARED], values[:, SHARED_VARIANCE].mean()),
        "serial": part("serial", on[SERIAL], values[:, SERIAL_VARIANCE].mean()),
    }
    if data.uncertainties is not None:
        rows["stated"] = True, 1.0, stated, "the uncertainty of each row is given"
    if problem.emulated_at is not None:
        rows["emulator"] = True, 1.0, emulator, "the model is known only through its runs"
    if count := int(np.count_nonzero(problem.censored)):
        limits = listing(f"{limit:g}" for limit in posed.limits if np.isfinite(limit))
        rows["censoring"] = (
            True,
            1.0,
            0.0,
            f"{counted(count, 'reading')} at {limits} may lie beyond",
        )
    table = pd.DataFrame.from_dict(
        rows, "index", columns=["allowed", "probability", "share", "reason"]
    )
    table = table.astype({"allowed": bool, "probability": float, "share": float})
    return table.assign(share=table["share"] / table["share"].sum()).rename_axis("part")


def unexplained_structure(posed: Posed, solution: Solution, *, piles: bool) -> dict[str, str]:
    """By part, the words for what the model misses and no input explains.

    `piles` says whether the censored readings were found here, not declared.
    """
    posterior, draws, noise = solution.landscape.posterior, solution.sample.draws, posed.noise
    values = posterior.values(draws.on, draws.positions)
    variances = {part: values[..., index] for part, index in _CORRELATED.items()}
    total = sum(variances.values()) + values[..., WHITE_VARIANCE] + posed.problem.typical_known
    material = {p: v > MATERIAL_SHARE * total for p, v in variances.items() if p not in noise.asked}
    parts = [part for part in material if material[part].mean() > 0.5]
    flawed = posterior.layout.has_discrepancy(draws.on)
    # No one account need be likely for it to be likely that something is there.
    if (
        material
        and not parts
        and flawed.mean() <= 0.5 < np.any([flawed, *material.values()], 0).mean()
    ):
        parts = [max(material, key=lambda part: material[part].mean())]

    words = {}
    if "shared" in parts:
        size = posed.problem.scale * np.sqrt(np.median(variances["shared"][material["shared"]]))
        words["shared"] = (
            f"something of about {number(size, 2)} that differs from setting to setting"
        )
    if "serial" in parts and noise.clock is not None:
        reach = np.median(values[..., SERIAL_RANGE][material["serial"]])
        words["serial"] = (
            f"something that changes over about {_duration(float(reach), noise.clock)}"
        )
    for side, limit in zip((-1, 1), posed.limits, strict=True):
        if piles and (count := int(np.sum(posed.problem.censored == side))):
            end = "least" if side < 0 else "greatest"
            words[end] = f"{counted(count, 'reading')} are piled at {limit:g}, the {end} value"
    return words


def _duration(steps: float, clock: Clock) -> str:
    length = steps * clock.step
    if clock.unit is not None:
        return f"{number(length, 2)} {clock.unit}"
    sizes = {unit: length / timedelta(**{unit: 1}).total_seconds() for unit in _UNITS}
    unit = next((unit for unit in _UNITS if sizes[unit] >= 2), "seconds")
    return f"{number(sizes[unit], 2)} {unit}"
