"""`discrepant design`."""

from pathlib import Path
from typing import Annotated

import typer

from discrepant.cli.common import SeedOption, option, print_json, tell
from discrepant.core.errors import counted
lazy from discrepant.calibration.parameters import designs
lazy from discrepant.store.csv import csv_text, write_csv


def design(
    parameters: Annotated[
        Path,
        typer.Argument(
            metavar="PARAMETERS",
            help="A table of name, low and high, with default and scale (linear or log) if wanted.",
        ),
    ],
    runs: Annotated[int, option("--runs", "N", "Runs in each Latin hypercube.")],
    batches: Annotated[int, option("--batches", "N", "The number of Latin hypercubes.")] = 1,
    one_at_a_time: Annotated[
        bool,
        typer.Option(
            "--one-at-a-time",
            help="Add the default run, and each parameter at its low and its high value.",
        ),
    ] = False,
    seed: SeedOption = 0,
    out: Annotated[
        Path | None,
        option("--out", "DIR", "Write DIR/design.csv, or this file if it ends in .csv."),
    ] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print one JSON object in place of the CSV.")
    ] = False,
) -> None:
    """Choose which runs to make, from parameter ranges.

    Without --out, the design is printed as CSV.
    """

    table = designs.design(
        parameters, runs=runs, batches=batches, one_at_a_time=one_at_a_time, seed=seed
    )
    notes = list(table.attrs["notes"])
    for note in notes:
        tell(f"Note: {note}")
    if out is not None:
        path = out if out.suffix.lower() == ".csv" else out / "design.csv"
        write_csv(table, path)
        tell(f"The design of {counted(len(table), 'run')} is {path}")
    if as_json:
        print_json({"runs": table.reset_index().to_dict("records"), "notes": notes})
    elif out is None:
        typer.echo(csv_text(table), nl=False)
