"""The changes that undo a mistake in the observations, and how `corrections` spells them.

A correction is `[NAME] CHANGE`, in words that split as a shell's do.
"""

import math
import re
import shlex
from dataclasses import dataclass

import numpy as np

from discrepant.core.arrays import Integers
from discrepant.core.errors import InputError, unknown_name

NOWHERE = -1
_FORMS = "times X, plus X, reverse DIM, shift DIM STEPS, roll DIM STEPS or swap DIM LABEL LABEL"


@dataclass(frozen=True)
class Rescaling:
    """A change of every value."""

    factor: float = 1.0
    offset: float = 0.0

    @property
    def words(self) -> list[str]:
        verb, amount = ("plus", self.offset) if self.offset else ("times", self.factor)
        return [verb, f"{amount:.10g}"]


@dataclass(frozen=True)
class Reversal:
    dim: str

    @property
    def words(self) -> list[str]:
        return ["reverse", self.dim]

    def sources(self, labels: list[str]) -> Integers:
        """For each place along the dimension, the place whose observations go there."""
        return np.arange(len(labels))[::-1]


@dataclass(frozen=True)
class Shift:
    dim: str
    steps: int
    wraps: bool
    """Whether what leaves at one end comes back at the other."""

    @property
    def words(self) -> list[str]:
        return ["roll" if self.wraps else "shift", self.dim, str(self.steps)]

    def sources(self, labels: list[str]) -> Integers:
        places = np.arange(len(labels)) - self.steps
        wrapped = places % len(labels)
        return wrapped if self.wraps else np.where(places == wrapped, places, NOWHERE)


@dataclass(frozen=True)
class Swap:
    dim: str
    cycle: tuple[str, ...]
    """Each label takes the observations of the next, and the last takes those of the first."""

    @property
    def words(self) -> list[str]:
        return ["swap", self.dim, *self.cycle]

    def sources(self, labels: list[str]) -> Integers:
        for label in set(self.cycle).difference(labels):
            raise unknown_name(label, labels, kind="label", place=self.dim)
        places, cycle = np.arange(len(labels)), [labels.index(label) for label in self.cycle]
        places[cycle] = np.roll(cycle, -1)
        return places


type Move = Reversal | Shift | Swap
type Change = Rescaling | Move


@dataclass(frozen=True)
class Correction:
    variable: str | None
    """None for all of them."""
    change: Change

    def __str__(self) -> str:
        name = [] if self.variable is None else [self.variable]
        return " ".join(map(_quoted, [*name, *self.change.words]))


def parse_correction(text: str) -> Correction:
    try:
        words = shlex.split(text)
        if change := _change(words[1:]):
            return Correction(words[0], change)
        if change := _change(words):
            return Correction(None, change)
    except ValueError:
        pass
    raise InputError(
        f"{text!r} is not a correction. Write a variable's name, in double quotes if it has "
        f"spaces, and then one of: {_FORMS}."
    )


def _change(words: list[str]) -> Change | None:
    match words:
        case ["times", factor] if 0 < abs(float(factor)) < math.inf:
            return Rescaling(factor=float(factor))
        case ["plus", offset] if math.isfinite(float(offset)):
            return Rescaling(offset=float(offset))
        case ["reverse", dim]:
            return Reversal(dim)
        case ["shift" | "roll" as verb, dim, steps]:
            return Shift(dim, int(steps), wraps=verb == "roll")
        case ["swap", dim, *cycle] if len(set(cycle)) == len(cycle) > 1:
            return Swap(dim, tuple(cycle))
    return None


def _quoted(word: str) -> str:
    if re.fullmatch(r"""[^\s"'\\]+""", word):
        return word
    return '"{}"'.format(re.sub(r'(["\\])', r"\\\1", word))
