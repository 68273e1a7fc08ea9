"""What every result has."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, override

from discrepant.core.result import Result
from discrepant.store.groups import NewGroup
from discrepant.store.parts import Compound, Each, Part, Scalar, Text, TextList

_EVERY_RESULT: dict[str, Part[Any]] = {
    "notes": TextList(),
    "seed": Scalar("the seed that reproduces the result"),
    "settings": Each(Text()),
    "command": Text(),
    "versions": Each(Text()),
}


@dataclass(frozen=True, kw_only=True)
class ResultLayout[R: Result](Compound[R]):
    """A result's fields, under the attributes `kind` and `summary`."""

    kind: str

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
