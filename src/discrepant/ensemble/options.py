"""The options that say what to compare, which `check` and `constrain` share."""

from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

from discrepant.core.errors import unknown_name
from discrepant.core.names import Texts
from discrepant.fields.options import Field


class Options(TypedDict, total=False):
    """`check` describes each. Every one takes the command line's text, and None for no value."""

    variables: Texts | None
    obs_variables: Texts | None
    member_dim: str | None
    error: Any
    error_correlation: str | float | None
    weights: Any
    exclude: Any
    log: bool | None
    seasons: Texts | None
    period: str | tuple[Any, Any] | None
    bands: float | None
    boxes: Texts | Mapping[str, Sequence[float]] | None
    masks: Field | Sequence[Field] | Mapping[str, Field] | None
    select: Texts | Mapping[str, Any] | None
    units: Texts | Mapping[str, str] | None
    obs_units: Texts | Mapping[str, str] | None
    cell_areas: Field | None


FOR_GRIDS = (
    "seasons",
    "period",
    "bands",
    "boxes",
    "masks",
    "select",
    "units",
    "obs_units",
    "cell_areas",
)


def given(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that have a value."""
    for name in options.keys() - Options.__annotations__.keys():
        raise unknown_name(name, Options.__annotations__, kind="option", place="this function")
    return {
        name: value
        for name, value in options.items()
        if not (value is None or value is False or (isinstance(value, list | tuple) and not value))
    }


def as_settings(options: Mapping[str, Any]) -> dict[str, str]:
    """The options as short texts."""

    def text(value: Any) -> str:
        if isinstance(value, list | tuple):
            return ", ".join(map(text, value[:20])) + ", ..." * (len(value) > 20)
        if isinstance(value, Mapping):
            return text([f"{key}={text(item)}" for key, item in value.items()])
        words = str(value)
        return words if len(words) < 200 and "\n" not in words else f"({type(value).__name__})"

    return {name: text(value) for name, value in options.items()}
