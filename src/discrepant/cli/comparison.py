"""What the verbs that compare an ensemble with observations share on the command line."""

import inspect
from collections.abc import Callable
from functools import wraps
from operator import getitem
from pathlib import Path
from typing import Annotated, Any

import typer

from discrepant.cli.common import option
from discrepant.core.options import Option, declared

EnsembleArgument = Annotated[
    list[str],
    typer.Argument(
        metavar="ENSEMBLE...",
        help="A table with a row a member; or NetCDF or Zarr, in one file or a file a member.",
    ),
]
ObservationsOption = Annotated[list[str] | None, option("--obs", "FILE", "The observations.")]
LevelOption = Annotated[float, option("--level", "P", "The chance of a false rejection.")]
DesignOption = Annotated[
    str | None, option("--design", "FILE", "The members' settings. Default: in the ensemble.")
]
ParametersOption = Annotated[
    list[str] | None,
    option("--parameters", "A,B,C", "The design's columns. Default: all but labels."),
]
RangesOption = Annotated[
    Path | None, option("--ranges", "FILE", "The table given to design. Default: as the runs have.")
]
CategoricalOption = Annotated[
    list[str] | None, option("--categorical", "A,B", "Parameters whose numbers are codes.")
]
NextRunsOption = Annotated[
    int | None, option("--next-runs", "N", "Settings for a next wave. Default: ten a parameter.")
]


def with_comparison_options(verb: Callable[..., None]) -> Callable[..., None]:
    """Put those options in place of a verb's keyword-only `options`, which gets them as a dict."""

    @wraps(verb)
    def command(**arguments: Any) -> None:
        options = {name: arguments.pop(name) for name in declared()}
        verb(options=options, **arguments)

    own = list(inspect.signature(verb).parameters.values())
    at = [parameter.name for parameter in own].index("options")
    own[at : at + 1] = [_parameter(name, each) for name, each in declared().items()]
    vars(command)["__signature__"] = inspect.Signature(own)
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in own}
    return command


def _parameter(name: str, declaration: Option) -> inspect.Parameter:
    flag, _, metavar = declaration.usage.partition(" ")
    annotation = getitem(
        Annotated, (declaration.typed | None, option(flag, metavar, declaration.help))
    )
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )
