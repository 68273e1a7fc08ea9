"""`discrepant constrain`."""

from pathlib import Path
from typing import Annotated, Any

from discrepant.cli.check import EnsembleArgument, LevelOption, with_comparison_options
from discrepant.cli.common import (
    JsonOption,
    OutOption,
    SchedulerOption,
    SeedOption,
    WorkersOption,
    option,
    run_analysis,
)
from discrepant.core.names import split_names


@with_comparison_options
def constrain(
    ensemble: EnsembleArgument,
    *,
    observations: Annotated[list[str], option("--obs", "FILE", "The observations.")],
    design: Annotated[
        str | None, option("--design", "FILE", "The members' settings. Default: in the ensemble.")
    ] = None,
    parameters: Annotated[
        list[str] | None,
        option("--parameters", "A,B,C", "The design's columns. Default: all but labels."),
    ] = None,
    ranges: Annotated[
        Path | None,
        option("--ranges", "FILE", "The table given to design. Default: as the runs have."),
    ] = None,
    categorical: Annotated[
        list[str] | None, option("--categorical", "A,B", "Parameters whose numbers are codes.")
    ] = None,
    structural: Annotated[
        str, option("--structural", "drop|tolerate|keep", "For outputs with structural error.")
    ] = "drop",
    cut: Annotated[
        float | None,
        option("--cut", "X", "The implausibility cut. Default: allow for the cell count."),
    ] = None,
    next_runs: Annotated[
        int | None,
        option("--next-runs", "N", "Settings for a next wave. Default: ten a parameter."),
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
    from discrepant.calibration.matching import api

    run_analysis(
        lambda: api.constrain(
            ensemble,
            observations,
            design=design,
            parameters=split_names(parameters),
            ranges=ranges,
            categorical=split_names(categorical),
            structural=structural.lower(),  # type: ignore[arg-type]  # checked there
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
