"""The nearest-neighbour likelihood against the dense one, on 1,000 rows."""

import time
from contextlib import nullcontext
from typing import Any
from unittest import mock

import discrepant
from discrepant.examples import photovoltaic
from discrepant.examples.screening_cases import CASES
from discrepant.gp.blocks import one_block
from studies._common import print_table

ROWS = 1000


def main() -> None:
    columns = {"observed": "observed", "predicted": "predicted"}
    problems = {
        name: {"data": case.draw(rows=ROWS), **columns}
        for name, case in CASES.items()
        if not name.startswith("ten")
    }
    problems["the built-in plant, with serial noise"] = {
        "data": photovoltaic.measure(21, minutes=15).head(ROWS),
        "observed": "power",
        "model": photovoltaic.MODEL,
        "parameters": photovoltaic.PARAMETERS,
    }
    print_table("Flags", (compare(*problem) for problem in problems.items()))


def compare(name: str, arguments: dict[str, Any]) -> dict[str, Any]:
    dense = mock.patch(
        "discrepant.screening.warm_up.nearest_neighbour_blocks", return_value=one_block(ROWS)
    )
    row, inclusions, seconds = {"case": name}, [], []
    for likelihood, context in {"nearest neighbours": nullcontext(), "dense": dense}.items():
        start = time.process_time()
        with context:
            result = discrepant.screen(**arguments, precision=0.1, min_draws=20, workers=1)
        row[likelihood] = ", ".join(sorted(result.flagged))
        inclusions.append(result.inclusion)
        seconds.append(time.process_time() - start)
    return row | {
        "largest gap in inclusion": float((inclusions[0] - inclusions[1]).abs().max()),
        "times as fast": f"{seconds[1] / seconds[0]:.1f}",
    }
