"""Whole commands, from a cold start: their time, their peak memory, and how both grow."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks._process import COMMAND, measure
from discrepant.examples.screening_cases import CASES
from studies._common import print_table

ROWS = 100, 1_000, 10_000
STARTS = {
    '`python -c "import xarray"`': ("-c", "import xarray"),
    "`discrepant --help`": (*COMMAND, "--help"),
    "`discrepant demo`": (*COMMAND, "demo"),
    "`discrepant demo --out DIR`": (*COMMAND, "demo", "--out", "demo"),
}


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        print_table("Medians of three runs", starts(Path(name)))
        print_table("`discrepant screen` on five inputs", growth(Path(name)))


def starts(folder: Path) -> Iterator[dict[str, Any]]:
    for command, arguments in STARTS.items():
        seconds, peak = map(
            median, zip(*(measure(arguments, folder) for _ in range(3)), strict=True)
        )
        yield {"command": command, "seconds": seconds, "peak memory, GB": peak / 1e9}


def growth(folder: Path) -> Iterator[dict[str, Any]]:
    before = None
    for rows in ROWS:
        CASES["five-forgotten-input"].draw(rows=rows).to_csv(folder / "field.csv", index=False)
        words = "screen", "field.csv", "--observed", "observed", "--predicted", "predicted"
        seconds, peak = measure((*COMMAND, *words), folder)
        yield {
            "rows": f"{rows:,}",
            "seconds": f"{seconds:.1f}",
            "times the row above": f"{seconds / before:.1f}" if before else "",
            "peak memory, GB": peak / 1e9,
        }
        before = seconds
