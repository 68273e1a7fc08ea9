"""Screening problems with known answers. Inputs lie in [0, 1] and the noise's size is 0.05.

Barbillon, Forte and Paulo (2022) name the flaws of their five- and eight-input cases, but not the
formulas, so those here are reconstructions. The ten-input ones are Linkletter and others' (2006).
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from discrepant.core.formula import Formula
from discrepant.core.seeds import Seed

NOISE = 0.05


@dataclass(frozen=True, kw_only=True)
class Case:
    """A model and a reality, both as formulas of x1, x2, ..."""

    inputs: int
    rows: int = 100
    model: str = "0"
    parameters: dict[str, float] = field(default_factory=dict)
    """The true values. Each lies in (0, 1)."""
    reality: str
    mishandled: tuple[str, ...]
    x5_follows_x3: bool = False

    @property
    def names(self) -> list[str]:
        return [f"x{j + 1}" for j in range(self.inputs)]

    def draw(self, *, rows: int | None = None, seed: Seed = 0) -> pd.DataFrame:
        """The inputs, `observed`, and `predicted` by the model at its true parameters."""
        rng, rows = np.random.default_rng(seed), rows or self.rows
        columns = dict(zip(self.names, rng.random((self.inputs, rows)), strict=True))
        if self.x5_follows_x3:
            columns["x5"] = columns["x3"] + 0.2 * rng.standard_normal(rows)
        known = columns | self.parameters
        observed = Formula(self.reality).evaluate(known) + NOISE * rng.standard_normal(rows)
        return pd.DataFrame(columns).assign(
            observed=observed, predicted=Formula(self.model).evaluate(known)
        )


def _kink(x: str, t: str | float) -> str:
    return f"(abs(4 * {x} - 2) + {t}) / (1 + {t})"


def _sum(term: Callable[[int], str], count: int) -> str:
    return " + ".join(term(j) for j in range(1, count + 1))


def _kinks(count: int) -> str:
    return _sum(lambda j: _kink(f"x{j}", f"t{j}"), count)


def _five(*others: str, mishandled: tuple[str, ...]) -> Case:
    shapes = {"x2": 0.5, "x3": 0.6, "x4": 0.7, "x5": 0.8}
    return Case(
        inputs=5,
        model=_kinks(3),
        parameters={"t1": 0.4, "t2": 0.5, "t3": 0.6},
        reality=" + ".join([_kink("x1^2", 0.4), *(_kink(x, shapes[x]) for x in others)]),
        mishandled=mishandled,
        x5_follows_x3=True,
    )


def _ten(reality: str, active: int) -> Case:
    mishandled = tuple(f"x{j + 1}" for j in range(active))
    return Case(inputs=10, rows=54, reality=reality, mishandled=mishandled)


CASES = {
    "five-spurious-input": _five("x3", mishandled=("x1", "x2")),
    "five-wrong-input": _five("x2", "x5", mishandled=("x1", "x3", "x5")),
    "five-forgotten-input": _five("x2", "x3", "x4", mishandled=("x1", "x4")),
    "eight-inputs": Case(
        inputs=8,
        model=_kinks(4),
        parameters={"t1": 0.3, "t2": 0.4, "t3": 0.5, "t4": 0.6},
        reality=f"{_kinks(4)} + sin(2 * pi * x1 * x5) + x2^3 + (1 - x6)^3",
        mishandled=("x1", "x2", "x5", "x6"),
    ),
    "ten-linear": _ten("0.2 * (x1 + x2 + x3 + x4)", 4),
    "ten-decreasing": _ten(_sum(lambda j: f"0.2 * x{j} / {2 ** (j - 1)}", 8), 8),
    "ten-sinusoidal": _ten("sin(x1) + sin(5 * x2)", 2),
}
