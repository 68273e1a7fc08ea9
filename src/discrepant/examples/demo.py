"""The verbs on simulators whose flaws are known, with what was planted and what was found."""

from collections.abc import Callable
from typing import NamedTuple

import pandas as pd

from discrepant.calibration.bayesian.api import calibrate
from discrepant.core.errors import counted, listing
from discrepant.core.result import Result
from discrepant.core.text import degrees
from discrepant.ensemble.api import check
from discrepant.examples import photovoltaic, precipitation
from discrepant.screening.api import screen

_MEMBERS = 200
_EMULATED = 60


class Demonstration(NamedTuple):
    subject: str
    planted: str
    found: str
    result: Result


def check_precipitation(seed: int) -> Demonstration:
    ensemble = precipitation.simulate(precipitation.draw_design(_MEMBERS, seed=seed), seed=seed)
    result = check(ensemble, precipitation.observe(seed=seed), error="10%", seed=seed)
    missed = result.cells["lat"].where(result.cells["verdict"] == "inconsistent")
    found = counted(result.cells_inconsistent, "inconsistent cell")
    if result.cells_inconsistent:
        south, north = (degrees(round(end.item()), "NS") for end in (missed.min(), missed.max()))
        found += f", all between {south} and {north}"
    subject = f"{_MEMBERS} runs of a precipitation model, against observations with 10% error"
    return Demonstration(subject, precipitation.PLANTED, found, result)


def calibrate_precipitation(seed: int) -> Demonstration:
    design, truth = precipitation.draw_design(_EMULATED, seed=seed), precipitation.TRUTH
    result = calibrate(
        precipitation.simulate(design, seed=seed),
        precipitation.observe(seed=seed),
        design=design,
        ranges=precipitation.PARAMETERS,
        error="10%",
        default={name: (low + high) / 2 for name, (low, high) in precipitation.PARAMETERS.items()},
        predict=precipitation.monsoon_gain(design),
        seed=seed,
    )
    gain = precipitation.monsoon_gain(pd.DataFrame([truth])).item()
    planted = f"the same rain belt, at a known setting whose monsoon_gain is {gain:.2f}"
    held = pd.Series(truth).between(result.parameters["lower"], result.parameters["upper"])
    found = (
        f"{held.sum()} of the {len(held)} true values within their intervals, and a discrepancy in "
        f"{listing(result.flawed_parts) or 'no part'}"
    )
    subject = f"{_EMULATED} runs of that precipitation model, against the same observations"
    return Demonstration(subject, planted, found, result)


def screen_plant(seed: int) -> Demonstration:
    result = screen(
        photovoltaic.measure(seed=seed),
        observed="power",
        model=photovoltaic.MODEL,
        parameters=photovoltaic.PARAMETERS,
        seed=seed,
    )
    subject = f"a week at a photovoltaic plant, against the model {photovoltaic.MODEL}"
    found = f"a discrepancy along {listing(result.flagged) or 'no input'}"
    return Demonstration(subject, photovoltaic.PLANTED, found, result)


DEMONSTRATIONS: dict[str, Callable[[int], Demonstration]] = {
    "check": check_precipitation,
    "calibrate": calibrate_precipitation,
    "screen": screen_plant,
}
