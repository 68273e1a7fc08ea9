"""A term: a shape, joined to the model's output or to one of its parameters."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache

from discrepant.core.formula import Formula
from discrepant.screening.repairs.shapes import TermShape


@dataclass(frozen=True, eq=False)
class Link:
    """How a sum of shapes, `s`, changes a quantity, `u`."""

    plain: str
    levelled: str | None
    """The same, with a constant `k` that moves or scales the whole."""
    neutral: float
    """The value of `k` that changes nothing."""
    order: int
    """A small `s` changes `u` in proportion to this power of `u`."""
    cost: float


ADD = Link("u + s", "u + k + s", 0, 0, 0.0)
MULTIPLY = Link("u * (1 + s)", "u * (k + s)", 1, 1, 0.0)
DIVIDE = Link("u / (1 + s)", "u / (k + s)", 1, 1, 0.5)
EXPONENTIAL = Link("u * exp(s)", "u * k * exp(s)", 1, 1, 0.5)
IN_SERIES = Link("1 / (1 / u + s)", None, 0, 2, 3.0)

ON_OUTPUT = ADD, MULTIPLY, DIVIDE, EXPONENTIAL, IN_SERIES
ON_PARAMETER = ADD, DIVIDE, EXPONENTIAL

compiled = lru_cache(maxsize=1024)(Formula)


@dataclass(frozen=True)
class Term:
    shape: TermShape
    link: Link
    parameter: int | None
    """The one that it changes. With None it changes the output."""
    levelled: bool

    @cached_property
    def constants(self) -> tuple[str, ...]:
        """The names of what is fitted: the coefficients, the shape's own constants, the level."""
        coefficients = (f"c{index}" for index in range(len(self.shape.parts)))
        return (*coefficients, *self.shape.constants, *["k"] * self.levelled)

    @cached_property
    def text(self) -> str:
        """The changed `u`, as a formula."""
        products = (f"c{index} * {part}" for index, part in enumerate(self.shape.parts))
        total = re.sub(r" \* 1(?= /|$)", "", " + ".join(products))
        text = substituted((self.levelled and self.link.levelled) or self.link.plain, {"s": total})
        return re.sub(r"exp\(c0 \* log\((.*)\)\)", r"(\1)^c0", text)

    @cached_property
    def cost(self) -> float:
        is_power_law = self.text.endswith("^c0")  # far commoner than its parts would suggest
        return self.link.cost + (0 if is_power_law else self.shape.cost)

    @property
    def stage(self) -> int:
        """Terms act in this order: on parameters, then as factors, then as additions."""
        return 0 if self.parameter is not None else 2 if self.link is ADD else 1


def substituted(text: str, replacements: Mapping[str, str]) -> str:
    """One of this package's own formulas, with some of its names replaced."""
    return re.sub(r"\b[a-z]\w*", lambda name: replacements.get(name[0], name[0]), text)
