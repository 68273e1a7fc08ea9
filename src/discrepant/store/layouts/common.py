"""What every result has."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, override

import numpy as np

from discrepant.core.result import Result
from discrepant.io.ranges import Range
from discrepant.store.groups import NewGroup, SavedGroup, file_bytes, file_in, stored_values
from discrepant.store.parts import Compound, Each, Part, Scalar, Text, TextList, number_list

_EVERY_RESULT: dict[str, Part[Any]] = {
    "notes": TextList(),
    "seed": Scalar("the seed that reproduces the result"),
    "settings": Each(Text()),
    "command": Text(),
    "versions": Each(Text()),
}
RANGE: Compound[Range] = Compound(
    Range,
    {
        "name": Text(),
        "low": Scalar("lowest value"),
        "high": Scalar("highest value"),
        "default": Scalar("default value"),
        "log": Scalar("whether the scale is logarithmic"),
        "quantiles": number_list("knot", "the prior's quantiles, as shares of the range"),
    },
)


@dataclass(frozen=True, kw_only=True)
class ResultLayout[R: Result](Compound[R]):
    """A result's fields, under the attributes `kind` and `summary`."""

    kind: str

    @override
    def write(self, value: R, group: NewGroup, label: str) -> None:
        if not group.is_file_full:
            super().write(value, group, label)
            return
        content = np.frombuffer(file_bytes(partial(self.fill, value)), np.uint8)
        about = {"long_name": "the bytes of a NetCDF file that holds this result"}
        group.variable(label, content, [f"{label} byte"], about)

    @override
    def read(self, group: SavedGroup, label: str) -> R:
        if label in group.children:
            return super().read(group, label)
        with file_in(stored_values(group.variables[label]).tobytes()) as file:
            return self.restore(SavedGroup(file))

    @override
    def fill(self, value: R, group: NewGroup) -> None:
        group.attribute("kind", self.kind)
        group.attribute("summary", value.verdict)
        super().fill(value, group)


def layout[R: Result](
    kind: str,
    result: type[R],
    parts: Mapping[str, Part[Any]],
    saved_as: Mapping[str, str] = frozendict(),
) -> ResultLayout[R]:
    """`kind` names the result in the file, so that its class may move or be renamed."""
    return ResultLayout(result, {**_EVERY_RESULT, **parts}, saved_as, kind=kind)
