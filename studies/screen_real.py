"""The real field data, each set with a random column that must stay unflagged."""

import time
from functools import partial
from typing import Any

import discrepant
from studies import _field_cases as cases
from studies._common import print_table

DATA_SETS = {
    "one photovoltaic module": cases.module,
    "20 modules, pooled": cases.pooled_modules,
    "a photovoltaic plant at midday": cases.plant,
    "a falling ball": cases.wiffle_ball,
    "spot welds, through 35 runs": cases.spot_weld,
    "nuclear masses, a sample": partial(cases.nuclei, 400),
    "nuclear masses": cases.nuclei,
    "a wind turbine": cases.wind_turbine,
}


def main() -> None:
    print_table("Default settings", (row(name, case()) for name, case in DATA_SETS.items()))


def row(name: str, arguments: dict[str, Any]) -> dict[str, Any]:
    start = time.perf_counter()
    result = discrepant.screen(**arguments)
    return {
        "data": name,
        "rows": f"{result.rows_used:,}",
        "inclusion": ", ".join(f"{name} {p:.2f}" for name, p in result.inclusion.items()),
        "converged": "yes" if result.converged else "no",
        "seconds": f"{time.perf_counter() - start:.0f}",
    }
