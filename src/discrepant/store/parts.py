"""The parts that a layout is declared with. Each stores one shape of value in a NetCDF group.

`labelled` has those for pandas and xarray objects.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from discrepant.store.groups import NewGroup, SavedGroup, as_texts
from discrepant.store.variables import read_values, write_values

type About = str | dict[str, str]
"""A variable's `long_name`, or else all of its attributes."""


def pure(long_name: str) -> About:
    """Describes a number that has no units."""
    return {"long_name": long_name, "units": "1"}


def attributes(about: About | None) -> dict[str, str]:
    return {"long_name": about} if isinstance(about, str) else about or {}


class Part[T](ABC):
    @abstractmethod
    def write(self, value: T, group: NewGroup, label: str) -> None: ...

    @abstractmethod
    def read(self, group: SavedGroup, label: str) -> T: ...

    def absent(self) -> T | None:
        """What it means that nothing was written."""
        return None


class Text(Part[str]):
    """A string, as an attribute."""

    def write(self, value: str, group: NewGroup, label: str) -> None:
        group.attribute(label, str(value))

    def read(self, group: SavedGroup, label: str) -> str:
        return str(group.attributes[label])


class TextList(Part[tuple[str, ...]]):
    """A tuple of strings, as an attribute."""

    def write(self, value: tuple[str, ...], group: NewGroup, label: str) -> None:
        if value:
            group.attribute(label, list(value))

    def read(self, group: SavedGroup, label: str) -> tuple[str, ...]:
        return tuple(as_texts(group.attributes[label]))

    def absent(self) -> tuple[str, ...]:
        return ()


@dataclass(frozen=True)
class Scalar(Part[object]):
    """One number, truth value or string, as a variable without dimensions."""

    about: About

    def write(self, value: object, group: NewGroup, label: str) -> None:
        write_values(group, label, np.asarray(value), (), attributes(self.about))

    def read(self, group: SavedGroup, label: str) -> object:
        return read_values(group.variables[label]).item()


@dataclass(frozen=True)
class Array(Part[np.ndarray]):
    """A NumPy array. A dimension has one size throughout a group and the groups within it."""

    dims: Sequence[str]
    about: About

    def write(self, value: np.ndarray, group: NewGroup, label: str) -> None:
        write_values(group, label, np.asarray(value), self.dims, attributes(self.about))

    def read(self, group: SavedGroup, label: str) -> np.ndarray:
        return read_values(group.variables[label])


@dataclass(frozen=True)
class Each[T](Part[Mapping[str, T]]):
    """A dict of like values under any strings, as a group."""

    part: Part[T]

    def write(self, value: Mapping[str, T], group: NewGroup, label: str) -> None:
        if value:
            inner = group.child(label)
            for key, item in value.items():
                self.part.write(item, inner, str(key))

    def read(self, group: SavedGroup, label: str) -> dict[str, T]:
        inner = group.child(label)
        keys = [*inner.attributes, *inner.children, *inner.variables]
        return {key: self.part.read(inner, key) for key in keys}

    def absent(self) -> dict[str, T]:
        return {}


@dataclass(frozen=True)
class Compound[T](Part[T]):
    """An object's fields, or a dict's keys, as a group. One that is None is left out.

    `build` takes them back as keywords. `saved_as` renames any in the file.
    """

    build: Callable[..., T]
    parts: Mapping[str, Part[Any]]
    saved_as: Mapping[str, str] = frozendict()

    def write(self, value: T, group: NewGroup, label: str) -> None:
        self.fill(value, group.child(label))

    def read(self, group: SavedGroup, label: str) -> T:
        return self.restore(group.child(label))

    def fill(self, value: T, group: NewGroup) -> None:
        for name, part in self.parts.items():
            item = value.get(name) if isinstance(value, Mapping) else getattr(value, name)
            if item is not None:
                part.write(item, group, self.saved_as.get(name, name))

    def restore(self, group: SavedGroup) -> T:
        fields = {}
        for name, part in self.parts.items():
            label = self.saved_as.get(name, name)
            fields[name] = part.read(group, label) if label in group else part.absent()
        return self.build(**fields)


@dataclass(frozen=True)
class Converted[T, S](Part[T]):
    """Any other value, by way of one that a part can store."""

    part: Part[S]
    save: Callable[[T], S]
    load: Callable[[S], T]

    def write(self, value: T, group: NewGroup, label: str) -> None:
        self.part.write(self.save(value), group, label)

    def read(self, group: SavedGroup, label: str) -> T:
        return self.load(self.part.read(group, label))

    def absent(self) -> T | None:
        nothing = self.part.absent()
        return None if nothing is None else self.load(nothing)


def in_order[T](part: Part[T]) -> Part[tuple[T, ...]]:
    """A tuple, as the groups `item_0`, `item_1` and so on."""

    def numbered(items: tuple[T, ...]) -> Mapping[str, T]:
        return {f"item_{place}": item for place, item in enumerate(items)}

    def ordered(items: Mapping[str, T]) -> tuple[T, ...]:
        return tuple(items[f"item_{place}"] for place in range(len(items)))

    return Converted(Each(part), save=numbered, load=ordered)


def number_list(dim: str, about: str) -> Part[tuple[float, ...]]:
    return Converted(Array([dim], pure(about)), save=np.array, load=lambda a: tuple(a.tolist()))
