"""The talk's Table 1, its three five-input scenarios and its days of a plant, redone."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import discrepant
from discrepant.examples import photovoltaic
from discrepant.examples.screening_cases import CASES, Case
from studies._common import OUTPUT, print_table, replicate
from studies._screening import MAX_DRAWS, PRECISION, inclusions, screen_case

REPLICATIONS, PUBLISHED_REPLICATIONS, DAYS = 20, 10, 20
SCENARIOS = "five-spurious-input", "five-wrong-input", "five-forgotten-input"

Flags = list[tuple[Case, pd.DataFrame]]


def main() -> None:
    default: Flags = []
    for calibrated in False, True:
        title = f"Eight inputs, parameters {'calibrated' if calibrated else 'fixed'}: share flagged"
        print_table(title, table_one(calibrated, default))
    print_table("Five inputs, parameters calibrated: share flagged", scenarios(default))
    active = np.concatenate([flags[list(c.mishandled)].to_numpy().ravel() for c, flags in default])
    inert = np.concatenate([f.drop(columns=list(c.mishandled)).stack() for c, f in default])
    print(f"\nThe default flags {active.sum()} of {len(active)} active inputs", end=" ")
    print(f"and {inert.sum()} of {len(inert)} inert ones.")
    print_table(f"{DAYS} days of the plant: share of days flagged", plant())


def table_one(calibrated: bool, default: Flags) -> Iterator[dict[str, Any]]:
    case = CASES["eight-inputs"]
    decisions = replicate(partial(rdvs_flags, case, calibrated), PUBLISHED_REPLICATIONS)
    for percentile, shares in (sum(decisions) / len(decisions)).items():
        yield {"method": f"rdvs, {percentile}%", **shares}
    pips = inclusions(
        case, PUBLISHED_REPLICATIONS, calibrated=calibrated, method="pips", min_draws=100
    )
    for threshold in 0.1, 0.5, 0.9:
        yield {"method": f"pips, above {threshold}", **(pips > threshold).mean()}
    default.append((case, inclusions(case, REPLICATIONS, calibrated=calibrated) > 0.5))
    yield {"method": "default", **default[-1][1].mean()}


def rdvs_flags(case: Case, calibrated: bool, rng: np.random.Generator) -> pd.DataFrame:
    return screen_case(case, rng, calibrated=calibrated, method="rdvs").rdvs_flags().astype(float)


def scenarios(default: Flags) -> Iterator[dict[str, Any]]:
    for name in SCENARIOS:
        case = CASES[name]
        pips = inclusions(
            case, PUBLISHED_REPLICATIONS, calibrated=True, method="pips", min_draws=100
        )
        default.append((case, inclusions(case, REPLICATIONS, calibrated=True) > 0.5))
        for method, flags in {"pips": pips > 0.5, "default": default[-1][1]}.items():
            label = {"scenario": name, "mishandled": ", ".join(case.mishandled), "method": method}
            yield label | dict(flags.mean())


def plant() -> Iterator[dict[str, Any]]:
    record = photovoltaic.measure(DAYS, minutes=5)
    methods: dict[str, dict[str, Any]] = {
        "pips": {"published": discrepant.Published(scale_output=True), "min_draws": 100},
        "exact": {},
    }
    for method, options in methods.items():
        result = discrepant.screen(
            record,
            observed="power",
            inputs=photovoltaic.INPUTS,
            model=photovoltaic.MODEL,
            parameters=photovoltaic.PARAMETERS,
            by="time",
            method=method,
            precision=PRECISION,
            max_draws=MAX_DRAWS,
            **options,
        )
        result.save(OUTPUT / f"plant-{method}")  # the report has the box plots
        either = [
            day.at_least_one("air_temperature", "panel_temperature") > 0.5
            for day in result.results.values()
        ]
        shares = (result.inclusion > 0.5).mean()
        yield {"method": method, **shares, "either temperature": float(np.mean(either))}
