"""`discrepant calibrate`."""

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
lazy from discrepant.calibration.bayesian import api

_DEFAULT = (
    "What to compare the best setting with: a member's label, NAME=VALUE,..., a table of one row, "
    "or the default run's own files."
)
_PREDICT = "An output with no observation: a column, a formula, or a table with a row a member."
_STRUCTURAL = "Learn each discrepancy; also set aside what check drops; or assume no flaw."


@with_comparison_options
def calibrate(
    ensemble: EnsembleArgument,
    *,
    observations: ObservationsOption = None,
    design: DesignOption = None,
    parameters: ParametersOption = None,
    ranges: RangesOption = None,
    categorical: CategoricalOption = None,
    default: Annotated[list[str] | None, option("--default", "RUN", _DEFAULT)] = None,
    predict: Annotated[list[str] | None, option("--predict", "NAME", _PREDICT)] = None,
    structural: Annotated[
        str, option("--structural", "tolerate|drop|keep", _STRUCTURAL)
    ] = "tolerate",
    next_runs: NextRunsOption = None,
    options: ComparisonOptions,
    level: LevelOption = 0.05,
    seed: SeedOption = 0,
    out: OutOption = None,
    as_json: JsonOption = False,
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
) -> None:
    """Find the setting to run, how sure it is, and what it predicts.

    Samples the parameters' posterior through an emulator, and learns where the model is flawed.
    """
    run_analysis(
        lambda: api.calibrate(
            ensemble,
            observations,
            design=design,
            parameters=split_names(parameters),
            ranges=ranges,
            categorical=split_names(categorical),
            default=default or None,
            predict=predict or None,
            structural=structural.lower(),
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
