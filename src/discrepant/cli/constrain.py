"""`discrepant constrain`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from discrepant.cli.check import EnsembleArgument, LevelOption, with_comparison_options
from discrepant.cli.common import (
    JsonOption,
    OutOption,
    SchedulerOption,
    SeedOption,
    WorkersOption,
    run_analysis,
)


@with_comparison_options
def constrain(
    ensemble: EnsembleArgument,
    *,
    observations: Annotated[
        list[str], typer.Option("--obs", metavar="FILE", help="The observations.")
    ],
    design: Annotated[
        str | None,
        typer.Option(
            "--design", metavar="FILE", help="The members' settings. Default: in the ensemble."
        ),
    ] = None,
    parameters: Annotated[
        str,
        typer.Option(
            "--parameters", metavar="A,B,C", help="The design's columns. Default: all but labels."
        ),
    ] = "",
    ranges: Annotated[
        Path | None,
        typer.Option(
            "--ranges", metavar="FILE", help="The table given to design. Default: as the runs have."
        ),
    ] = None,
    categorical: Annotated[
        str,
        typer.Option("--categorical", metavar="A,B", help="Parameters whose numbers are codes."),
    ] = "",
    structural: Annotated[
        str,
        typer.Option(
            "--structural", metavar="drop|tolerate|keep", help="For outputs with structural error."
        ),
    ] = "drop",
    cut: Annotated[
        float | None,
        typer.Option(
            "--cut", metavar="X", help="The implausibility cut. Default: allow for the cell count."
        ),
    ] = None,
    next_runs: Annotated[
        int | None,
        typer.Option(
            "--next-runs", metavar="N", help="Settings for a next wave. Default: ten a parameter."
        ),
    ] = None,
    options: Any,
    level: LevelOption = 0.05,
    seed: SeedOption = 0,
    out: OutOption = None,
    as_json: JsonOption = False,
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
) -> None:
    """Find the parameter values that the observations leave plausible.

    Runs check, sets aside the outputs with structural error, and matches an emulator to the rest.
    """
    from discrepant.calibration import api

    run_analysis(
        lambda: api.constrain(
            ensemble,
            observations,
            design=design,
            parameters=parameters,
            ranges=ranges,
            categorical=categorical,
            structural=structural,  # type: ignore[arg-type]  # checked there
            cut=cut,
            next_runs=next_runs,
            level=level,
            seed=seed,
            workers=workers,
            **options,
        ),
        out=out,
        as_json=as_json,
        scheduler=scheduler,
    )
