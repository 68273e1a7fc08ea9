"""What is said about a result, apart from how it is shown.

The terminal, the notebook and the page all show one outline. Making it needs no Matplotlib.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from discrepant.core.text import MISSING, first_sentence

Tone = Literal["found", "clear", "unsure"]
"""Something is wrong with the model; nothing was found; or the analysis could not tell."""


@dataclass(frozen=True)
class Fact:
    """A headline number and what it counts."""

    value: str
    label: str


@dataclass(frozen=True)
class Step:
    """Something to do next: a short imperative, then how or why."""

    action: str
    detail: str
    code: str = ""
    """Text to copy, which is never broken into lines."""


@dataclass(frozen=True)
class Column:
    heading: str
    cells: Sequence[str]
    is_text: bool = False
    is_aside: bool = False
    """Whether it is background, which goes first where there is no room."""


@dataclass(frozen=True, kw_only=True)
class Table:
    """A table whose cells are already text, most important rows first. Empty columns go."""

    title: str
    caption: str
    columns: Sequence[Column]
    marked: Sequence[bool] = ()
    """The rows that hold a finding."""

    def __post_init__(self) -> None:
        first, *others = self.columns
        filled = [column for column in others if not set(column.cells) <= {"", MISSING}]
        object.__setattr__(self, "columns", [first, *filled])

    def __len__(self) -> int:
        return len(self.columns[0].cells)

    def rows(self, most: int) -> list[tuple[bool, tuple[str, ...]]]:
        """The first rows, each with whether it is marked."""
        cells = zip(*(column.cells[:most] for column in self.columns), strict=True)
        return list(zip(self.marked or [False] * len(self), cells, strict=False))


@dataclass(frozen=True, kw_only=True)
class Outline:
    subject: str
    """What was analysed, in a few words."""
    tone: Tone
    status: str
    """The tone in two or three words."""
    verdict: str
    names: Sequence[object]
    """The user's names that the verdict may quote."""
    facts: Sequence[Fact]
    steps: Sequence[Step]
    tables: Sequence[Table]
    """The few tables that a summary shows."""

    @property
    def headline(self) -> str:
        return first_sentence(self.verdict, self.names)[0]

    @property
    def explanation(self) -> str:
        return first_sentence(self.verdict, self.names)[1]


def words(heading: str, values: Iterable[object]) -> Column:
    return Column(heading, [str(value) for value in values], is_text=True)


def aside(column: Column) -> Column:
    return replace(column, is_aside=True)


def shares_of(heading: str, parts: Iterable[int], wholes: Iterable[int]) -> Column:
    return Column(heading, [f"{a:,} of {b:,}" for a, b in zip(parts, wholes, strict=True)])


def figures(heading: str, values: Iterable[Any], form: Callable[[Any], str]) -> Column:
    return Column(heading, [form(value) for value in values])
