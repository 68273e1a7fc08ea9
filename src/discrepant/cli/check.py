"""`discrepant check`."""

from pathlib import Path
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
from discrepant.cli.comparison import EnsembleArgument, LevelOption, with_comparison_options
from discrepant.core.options import ComparisonOptions
lazy from discrepant.ensemble import api


@with_comparison_options
def check(
    ensemble: EnsembleArgument,
    *,
    observations: Annotated[
        list[str] | None, option("--obs", "FILE", "The observations. Repeat for other products.")
    ] = None,
    options: ComparisonOptions,
    design: Annotated[
        Path | None,
        option("--design", "FILE", "Leave out the runs whose from_prior is false here."),
    ] = None,
    level: LevelOption = 0.05,
    statistic: Annotated[
        str, option("--statistic", "rmse|abs", "For the published Algorithm 3.")
    ] = "rmse",
    draws: Annotated[
        int | None, option("--draws", "N", "For Algorithm 3. Default: 5,000; fewer on maps.")
    ] = None,
    seed: SeedOption = 0,
    out: OutOption = None,
    as_json: JsonOption = False,
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
) -> None:
    """Test whether an ensemble reaches the observations, and where not."""
    run_analysis(
        lambda: api.check(
            ensemble,
            observations,
            design=design,
            level=level,
            statistic=statistic.lower(),
            draws=draws,
            seed=seed,
            workers=workers,
            **options,
        ),
        out=out,
        as_json=as_json,
        scheduler=scheduler,
    )
