"""Above 400 rows the default approximates. Here it stands beside the dense, sampled posterior."""

import time
from typing import Any
from unittest import mock

import numpy as np

import discrepant
from discrepant.examples import photovoltaic
from discrepant.examples.screening_cases import CASES
from discrepant.screening.inference import landscape, solution
from studies._common import print_table
from studies._designs import Experiment, scattered

ROWS = 450


def main() -> None:
    print_table(f"{ROWS} rows", (row(name, arguments) for name, arguments in cases().items()))


def cases() -> dict[str, dict[str, Any]]:
    def made(flaw: float, **changes: Any) -> dict[str, Any]:
        experiment = Experiment(scattered(ROWS, 3), **changes)
        return experiment(np.random.default_rng(0), flaw) | {"observed": "observed"}

    five = CASES["five-wrong-input"]
    return {
        "a right model": made(0),
        "a flaw of a quarter of the noise": made(0.25),
        "a flaw of half the noise, and Student's t noise": made(
            0.5, errors=lambda rng, rows: rng.standard_t(3, rows)
        ),
        "a right model, a third censored": made(
            0,
            recorded=lambda table: table.assign(observed=table["observed"].clip(lower=1.67)),
            options={"censored": (1.67, None)},
        ),
        "five-wrong-input": {
            "data": five.draw(rows=ROWS),
            "observed": "observed",
            "inputs": five.names,
            "model": five.model,
            "parameters": dict.fromkeys(five.parameters, (0, 1)),
        },
        "the built-in plant, with serial noise": {
            "data": photovoltaic.measure(10, minutes=15).head(ROWS),
            "observed": "power",
            "inputs": photovoltaic.INPUTS,
            "model": photovoltaic.MODEL,
            "parameters": photovoltaic.PARAMETERS,
        },
    }


def row(name: str, arguments: dict[str, Any]) -> dict[str, Any]:
    def timed() -> tuple[Any, float]:
        start = time.process_time()
        return discrepant.screen(**arguments, workers=1), time.process_time() - start

    quick, seconds = timed()
    with (
        mock.patch.object(landscape, "DENSE_ROWS", ROWS),
        mock.patch.object(solution, "DENSE_ROWS", ROWS),
    ):
        exact, exact_seconds = timed()
    ours, theirs = quick.parameters, exact.parameters
    width = theirs["upper"] - theirs["lower"]
    ends = (ours[["lower", "upper"]] - theirs[["lower", "upper"]]).abs()
    return {
        "case": name,
        "approximate": ", ".join(sorted(quick.flagged)) or quick.outcome,
        "exact": ", ".join(sorted(exact.flagged)) or exact.outcome,
        "largest gap in inclusion": float((quick.inclusion - exact.inclusion).abs().max()),
        "in an interval's end, over its width": float((ends.max(axis=1) / width).max()),
        "times as fast": f"{exact_seconds / seconds:.0f}",
    }
