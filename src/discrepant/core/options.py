"""The options that say what to compare, declared once.

The signatures and docstrings of the verbs, the command's flags and the reference are all made from
`ComparisonOptions`. To add an option, add its line there, and read it where it is used. This module
loads no numerical library, so that `--help` stays quick.
"""

import inspect
import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from os import PathLike
from typing import Annotated, Any, Literal, TypedDict, get_type_hints

lazy import xarray as xr

from discrepant.core.errors import InputError, listing, unknown_name
from discrepant.core.names import Texts

type Field = str | PathLike[str] | xr.DataArray | xr.Dataset
type Form = Literal["a grid", "a table", "an array"]

GRIDS: tuple[Form, ...] = ("a grid",)
LABELLED: tuple[Form, ...] = (*GRIDS, "a table")

_OPTIONS_LINE = "    options: What to compare."


@dataclass(frozen=True)
class Option:
    usage: str
    """The flag on the command line, and what follows it."""
    help: str
    typed: Any = list[str]
    """What the command line passes. A list means that the flag may be repeated."""
    forms: tuple[Form, ...] = (*LABELLED, "an array")
    """The kinds of ensemble to which it applies."""
    in_python: str = ""
    """What else Python takes."""


class ComparisonOptions(TypedDict, total=False):
    """Each takes the command line's text, and None for no value."""

    variables: Annotated[
        Texts | None,
        Option(
            "--var NAME",
            "A variable, column or formula to compare, such as `rain = PRECC + PRECL`. "
            "Default: all that both sides have.",
            forms=LABELLED,
        ),
    ]
    obs_variables: Annotated[
        Texts | None,
        Option(
            "--obs-var NAME",
            "The variables' names or formulas in the observations, in the same order.",
            forms=LABELLED,
        ),
    ]
    targets: Annotated[
        Any,
        Option(
            "--targets FILE",
            "A table with a row a variable: its formula, file of observations, seasons, regions, "
            "levels and error.",
            typed=str,
            forms=LABELLED,
        ),
    ]
    stations: Annotated[
        Any,
        Option(
            "--stations FILE",
            "A table of station, lat and lon, for observations that only name their stations.",
            typed=str,
            forms=GRIDS,
        ),
    ]
    member_dim: Annotated[
        str | None,
        Option(
            "--member-dim NAME",
            "The members' dimension, or a table's column of labels.",
            typed=str,
            forms=LABELLED,
        ),
    ]
    error: Annotated[
        Any,
        Option(
            "--error [NAME=]SPEC",
            "Observation error: 0.05, 0.5 mm/day, 10% (of each member), 10%obs (of the observed "
            "value), max(10%obs, 0.5), sd:NAME, variance:NAME, uniform:NAME or lognormal:0.2. "
            "Default: none.",
            in_python="an error model, or a mapping of variables to errors",
        ),
    ]
    error_correlation: Annotated[
        str | float | None,
        Option(
            "--error-correlation KIND",
            "How the errors vary together: independent, shared, or a length such as 500km. "
            "Default: allow for a range.",
            typed=str,
        ),
    ]
    weights: Annotated[
        Any,
        Option(
            "--weights NAME",
            "The column that holds the members' weights.",
            typed=str,
            in_python="the weights themselves",
        ),
    ]
    exclude: Annotated[
        Any, Option("--exclude LABELS", "The members to leave out.", in_python="a mask")
    ]
    missing: Annotated[
        Any,
        Option(
            "--missing [NAME=]CODE",
            "A code that stands for no value, such as -99 or sst=0. 'not -999' keeps a real one.",
            in_python="a mapping of variables to codes",
        ),
    ]
    group_by: Annotated[
        str | None,
        Option(
            "--group-by NAME",
            "The column that tells which members share a setting, or none. "
            "Default: as the design, or else the members' values, show.",
            typed=str,
        ),
    ]
    log: Annotated[bool | None, Option("--log", "Test on the log scale.", typed=bool)]
    seasons: Annotated[
        Texts | None,
        Option("--seasons DJF,JJA", "Compare seasonal means. ANN is the year.", forms=GRIDS),
    ]
    period: Annotated[
        str | tuple[Any, Any] | None,
        Option(
            "--period FIRST:LAST",
            "The time to use, such as 1990:1999 or 1990-12:2000-02, with both ends included.",
            typed=str,
            forms=GRIDS,
        ),
    ]
    bands: Annotated[
        float | None,
        Option(
            "--bands DEGREES",
            "Compare the means of zonal bands this many degrees wide.",
            typed=float,
            forms=GRIDS,
        ),
    ]
    boxes: Annotated[
        Texts | Mapping[str, Sequence[float]] | None,
        Option(
            "--box NAME=S:N,W:E",
            "Compare the mean of a box, written NAME=SOUTH:NORTH,WEST:EAST.",
            forms=GRIDS,
            in_python="a mapping of names to those four numbers",
        ),
    ]
    masks: Annotated[
        Field | Sequence[Field] | Mapping[str, Field] | None,
        Option(
            "--mask FILE[:VAR]",
            "Compare the means of the regions in FILE or FILE:VARIABLE.",
            forms=GRIDS,
            in_python="labelled arrays",
        ),
    ]
    select: Annotated[
        Texts | Mapping[str, Any] | None,
        Option(
            "--select DIM=VALUE",
            "Use part of a dimension, such as plev=50000 or plev=20000:85000.",
            forms=GRIDS,
        ),
    ]
    units: Annotated[
        Texts | Mapping[str, str] | None,
        Option(
            "--units [NAME=]UNITS",
            "What the ensemble really holds, whatever its label says.",
            forms=LABELLED,
        ),
    ]
    obs_units: Annotated[
        Texts | Mapping[str, str] | None,
        Option("--obs-units [NAME=]UNITS", "What the observations really hold.", forms=LABELLED),
    ]
    corrections: Annotated[
        Texts | None,
        Option(
            "--correct 'NAME CHANGE'",
            "Undo a mistake in the observations, as a verdict advises: `pr times 1000`, "
            "`t plus 273.15`, `t reverse lat`, `t shift time 1`, `t roll lon 48` or "
            "`t swap season DJF JJA`.",
        ),
    ]
    cell_areas: Annotated[
        Field | None,
        Option(
            "--cell-areas FILE[:VAR]",
            "The cells' areas, places and corners, for a model's own grid that lacks them.",
            typed=str,
            forms=GRIDS,
        ),
    ]


@cache
def declared() -> Mapping[str, Option]:
    hints = get_type_hints(ComparisonOptions, include_extras=True)
    return frozendict({name: hint.__metadata__[0] for name, hint in hints.items()})


def shows_options[Verb: Callable[..., Any]](verb: Verb) -> Verb:
    """Spell out a verb's `**options` in its signature, and in its docstring's `options:` line."""
    signature, types = inspect.signature(verb), get_type_hints(ComparisonOptions)
    *own, _ = signature.parameters.values()
    keywords = (
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=hint)
        for name, hint in types.items()
    )
    vars(verb)["__signature__"] = signature.replace(parameters=[*own, *keywords])
    if verb.__doc__:
        verb.__doc__ = verb.__doc__.replace(_OPTIONS_LINE, "\n".join(_described()))
    return verb


def _described() -> list[str]:
    texts = (
        f"{name}: {each.help}" + f" It may also be {each.in_python}." * bool(each.in_python)
        for name, each in declared().items()
    )
    return [textwrap.fill(t, 96, initial_indent=" " * 4, subsequent_indent=" " * 8) for t in texts]


def stated_options(options: ComparisonOptions, form: Form) -> dict[str, object]:
    """The options that have a value. All must exist, and apply to this form of ensemble."""
    for name in options.keys() - declared().keys():
        raise unknown_name(name, declared(), kind="option", place="this function")
    values = {name: value for name, value in options.items() if _is_given(value)}
    if useless := [name for name in values if form not in declared()[name].forms]:
        raise InputError(f"The ensemble is {form}, so {listing(useless)} cannot be used.")
    return values


def _is_given(value: object) -> bool:
    return not (value is None or value is False or (isinstance(value, list | tuple) and not value))
