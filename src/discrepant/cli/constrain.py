"""`discrepant constrain`."""

from typing import Annotated

from discrepant.cli.common import (
    JsonOption,
    OutOption,
    SchedulerOption,
    SeedOption,
    WorkersOption,
    option,
    run_analysis,
)
from discrepant.cli.comparison import (
    CategoricalOption,
    DesignOption,
    EnsembleArgument,
    LevelOption,
    NextRunsOption,
    ObservationsOption,
    ParametersOption,
    RangesOption,
    with_comparison_options,
)
from discrepant.core.names import split_names
from discrepant.core.options import ComparisonOptions
lazy from discrepant.calibration.matching import api


@with_comparison_options
def constrain(
    ensemble: EnsembleArgument,
    *,
    observations: ObservationsOption = None,
    design: DesignOption = None,
    parameters: ParametersOption = None,
    ranges: RangesOption = None,
    categorical: CategoricalOption = None,
    structural: Annotated[
        str, option("--structural", "drop|tolerate|keep", "For outputs with structural error.")
    ] = "drop",
    cut: Annotated[
        float | None,
        option("--cut", "X", "The implausibility cut. Default: allow for the cell count."),
    ] = None,
    next_runs: NextRunsOption = None,
    options: ComparisonOptions,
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
    run_analysis(
        lambda: api.constrain(
            ensemble,
            observations,
            design=design,
            parameters=split_names(parameters),
            ranges=ranges,
            categorical=split_names(categorical),
            structural=structural.lower(),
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
