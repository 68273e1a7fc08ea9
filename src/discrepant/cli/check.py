"""`discrepant check`, and the options that say what to compare, which `constrain` shares."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from discrepant.cli.common import (
    JsonOption,
    OutOption,
    SchedulerOption,
    SeedOption,
    WorkersOption,
    option,
    run_analysis,
)

EnsembleArgument = Annotated[
    list[str],
    typer.Argument(
        metavar="ENSEMBLE...",
        help="A table with a row a member; or NetCDF or Zarr, in one file or a file a member.",
    ),
]
LevelOption = Annotated[float, option("--level", "P", "The chance of a false rejection.")]


def _optional(kind: Any, flag: str, metavar: str, help: str) -> tuple[Any, None]:
    return Annotated[kind | None, option(flag, metavar, help)], None


_Many = list[str]
_COMPARISON = {
    "variables": _optional(
        _Many, "--var", "NAME", "A variable, column or formula to compare. Default: all shared."
    ),
    "obs_variables": _optional(
        _Many, "--obs-var", "NAME", "Its name in the observations, once for each --var."
    ),
    "member_dim": _optional(
        str, "--member-dim", "NAME", "The members' dimension, or a table's column of labels."
    ),
    "error": _optional(
        _Many,
        "--error",
        "[NAME=]SPEC",
        "Observation error: 10%, 0.05, sd:NAME, variance:NAME, uniform:NAME or lognormal:0.2. "
        "Default: none.",
    ),
    "error_correlation": _optional(
        str,
        "--error-correlation",
        "KIND",
        "independent, shared, or a length such as 500km. Default: allow for any.",
    ),
    "weights": _optional(str, "--weights", "NAME", "The column that holds the members' weights."),
    "exclude": _optional(_Many, "--exclude", "LABELS", "Members to leave out."),
    "log": (Annotated[bool, typer.Option("--log", help="Test on the log scale.")], False),
    "seasons": _optional(_Many, "--seasons", "DJF,JJA", "Compare seasonal means. ANN is the year."),
    "period": _optional(str, "--period", "FIRST:LAST", "The years to use, such as 1990:1999."),
    "bands": _optional(float, "--bands", "DEGREES", "Compare the means of zonal bands this wide."),
    "boxes": _optional(_Many, "--box", "NAME=S:N,W:E", "Compare the mean of this box."),
    "masks": _optional(_Many, "--mask", "FILE[:VAR]", "Compare the means of this file's regions."),
    "select": _optional(_Many, "--select", "DIM=VALUE", "Use part of a dimension, as plev=50000."),
    "units": _optional(_Many, "--units", "[NAME=]UNITS", "Override the ensemble's units label."),
    "obs_units": _optional(_Many, "--obs-units", "[NAME=]UNITS", "The same for the observations."),
    "cell_areas": _optional(
        str, "--cell-areas", "FILE[:VAR]", "Areas, for a grid that lacks them."
    ),
}


def with_comparison_options(verb: Callable[..., None]) -> Callable[..., None]:
    """Put those options in place of a verb's keyword-only `options`, which gets them as a dict."""

    @wraps(verb)
    def command(**arguments: Any) -> None:
        options = {name: arguments.pop(name) for name in _COMPARISON}
        verb(options=options, **arguments)

    own = list(inspect.signature(verb).parameters.values())
    at = [parameter.name for parameter in own].index("options")
    own[at : at + 1] = [
        own[at].replace(name=name, annotation=annotation, default=default)
        for name, (annotation, default) in _COMPARISON.items()
    ]
    command.__signature__ = inspect.Signature(own)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in own}
    return command


@with_comparison_options
def check(
    ensemble: EnsembleArgument,
    *,
    observations: Annotated[
        list[str], option("--obs", "FILE", "The observations. Repeat for other products.")
    ],
    options: Any,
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
    from discrepant.ensemble import api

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
