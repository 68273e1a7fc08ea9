"""The simple functions of the inputs from which terms are built.

A shape is written once, in the formula language, so what is fitted is what the user is shown.
Input 2 is `x2`, the indicator of its category 3 is `x2_3`, and `a` and `b` are constants.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations, count, permutations, product

import numpy as np

from discrepant.core.arrays import Floats

MOST_CATEGORIES = 24
MOST_PAIRED = 4
_MOST_CYCLES = 12

# A cost is -2 log of a prior weight: it settles ties in favour of what laws of nature often hold.
_POWERS = {1: 0.0, 2: 1.0, -1: 1.5, 0.5: 3.0, 3: 3.0, -2: 3.0, 4: 4.0, -0.5: 4.0}
_PAIRED_POWERS = 1, 2, -1, 0.5, -2
_PAIR_COST, _FLEXIBLE_COST = 2.0, 3.0


@dataclass(frozen=True)
class Regressor:
    """An input as numbers. Categories are numbered from 0, the commonest first."""

    values: Floats
    categories: int = 0
    period: float | None = None


@dataclass(frozen=True)
class ShapeConstant:
    """A number inside a shape, such as a threshold or a period."""

    role: str
    starts: Floats
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class TermShape:
    inputs: tuple[int, ...]
    parts: tuple[str, ...]
    """Each gets a coefficient."""
    cost: float
    constants: dict[str, ShapeConstant] = field(default_factory=dict)
    by_category: str | None = None
    """What each category of the first input has its own multiple of."""

    def starts(self) -> Floats:
        """(start, constant): every combination of the constants' starting values."""
        return np.array(list(product(*(each.starts for each in self.constants.values()))))


def variables(regressors: Sequence[Regressor]) -> dict[str, Floats]:
    """The values of the names that shapes use."""
    named = {}
    for j, each in enumerate(regressors):
        named[f"x{j}"] = each.values
        named |= {f"x{j}_{k}": 1.0 * (each.values == k) for k in range(each.categories)}
    return named


def library(regressors: Sequence[Regressor], among: Sequence[int]) -> list[TermShape]:
    """The shapes of the inputs `among`, which come most suspect first."""
    shapes = [TermShape((), ("1",), 0.0), *(*_single(j, regressors[j]) for j in among)]
    paired = among[:MOST_PAIRED]
    numeric = [j for j in paired if not regressors[j].categories and regressors[j].period is None]
    for i, j in combinations(numeric, 2):
        shapes += _pairs(i, j, regressors[i].values, regressors[j].values)
    for i, j in permutations(paired, 2):
        if 0 < regressors[i].categories <= MOST_CATEGORIES and j in numeric:
            x = _less(f"x{j}", _reference(regressors[j].values))
            slopes = tuple(f"x{i}_{k} * {x}" for k in range(regressors[i].categories))
            shapes.append(TermShape((i, j), slopes, _PAIR_COST, by_category=x))
    return shapes


def roundest(low: float, high: float) -> float:
    """The number with the fewest digits between two others."""
    if low <= 0 <= high:
        return 0.0
    for power in count(math.ceil(math.log10(max(abs(low), abs(high)))), -1):
        for step in 10.0**power, 10.0**power / 2:
            if low <= (value := float(f"{round((low + high) / 2 / step) * step:.15g}")) <= high:
                return value
        if 10.0**power < 1e-14 * abs(low):
            break
    return low


def _single(j: int, regressor: Regressor) -> Iterator[TermShape]:
    x, values = f"x{j}", regressor.values
    if regressor.categories:
        if regressor.categories <= MOST_CATEGORIES:
            yield TermShape(
                (j,),
                tuple(f"{x}_{k}" for k in range(1, regressor.categories)),
                0.0,
                by_category="1",
            )
        return
    if regressor.period is not None:
        for harmonic in 1, 2:
            angle = f"{2 * harmonic} * pi * {x} / {regressor.period:.15g}"
            yield TermShape((j,), (f"cos({angle})", f"sin({angle})"), harmonic - 1.0)
        return
    distinct, usual = len(np.unique(values)), _reference(values)
    far_from_zero = np.abs(values).min() > np.ptp(values) / 4
    if far_from_zero:
        yield TermShape((j,), (_less(x, usual),), -0.1)
    for power in _powers(values):
        yield TermShape((j,), (_power(x, power),), _POWERS[power])
    if distinct > 2 and values.min() > 0:
        yield TermShape((j,), (f"log({_over(x, usual)})",), 1.5)
        if far_from_zero:  # as in Arrhenius's law
            yield TermShape((j,), (f"(1 / {x} - 1 / {usual:.15g})",), _POWERS[-1] - 0.1)
    if distinct > 2 and values.min() < 0 < values.max():
        yield TermShape((j,), (f"abs({x})",), 3.0)
        yield TermShape((j,), (f"sign({x})",), 3.0)
        yield TermShape((j,), (f"{x} * abs({x})",), 3.0)
    for text, cost, constants in _flexible(x, values):
        if distinct > 2 * len(constants) + 2:
            yield TermShape((j,), (text,), _FLEXIBLE_COST + cost, constants)


def _flexible(x: str, values: Floats) -> Iterator[tuple[str, float, dict[str, ShapeConstant]]]:
    """Shapes with constants of their own. A place or a period costs more, for the many tried."""
    low, high = float(values.min()), float(values.max())
    span = high - low
    origin = roundest(low - span / 4, low + span / 20)
    moved = _less(x, origin)

    def place(role: str, tried: int = 12) -> ShapeConstant:
        return ShapeConstant(role, np.quantile(values, np.linspace(0.08, 0.92, tried)), low, high)

    def length(role: str, *shares: float) -> ShapeConstant:
        return ShapeConstant(role, span * np.array(shares), span / 500, span * 5)

    if low >= 0:
        exponents = np.array([0.3, 0.7, 1.5, 2.5, 5, *([-0.7, -1.5, -3] if low else [])])
        exponent = ShapeConstant("exponent", exponents, -12 if low else 0.05, 12)
        yield f"({_over(x, roundest(high / 2, high))})^a", 0, {"a": exponent}
        yield f"{x} / (a + {x})", 1, {"a": length("half", 0.03, 0.1, 0.3, 1)}
    yield f"exp(-{moved} / a)", 0, {"a": length("scale", 0.04, 0.1, 0.25, 0.6)}
    yield f"exp({moved} / a)", 1, {"a": length("scale", 0.1, 0.25, 0.6)}
    yield f"({x} - a)^2", 1, {"a": place("centre")}
    yield f"max({x} - a, 0)", 2, {"a": place("threshold", 24)}
    yield f"max(a - {x}, 0)", 3, {"a": place("threshold", 24)}
    step = {"a": place("threshold"), "b": length("width", 0.01, 0.05)}
    yield f"1 / (1 + exp((a - {x}) / b))", 3, step
    peak = {"a": place("centre"), "b": length("width", 0.04, 0.12)}
    yield f"exp(-(({x} - a) / b)^2)", 3, peak
    yield f"1 / (1 + (({x} - a) / b)^2)", 3, peak
    cycles = np.arange(1, max(min(_MOST_CYCLES, len(np.unique(values)) / 4), 1.1), 1 / 3)
    period = ShapeConstant("period", span / cycles, span / (2 * _MOST_CYCLES), span * 1.5)
    phase = ShapeConstant("phase", np.arange(3) * np.pi / 3, -2 * np.pi, 3 * np.pi)
    yield f"sin(2 * pi * {moved} / a + b)", 3, {"a": period, "b": phase}


def _pairs(i: int, j: int, first: Floats, second: Floats) -> Iterator[TermShape]:
    x, y = f"x{i}", f"x{j}"
    for p, q in product(_powers(first), _powers(second)):
        if p in _PAIRED_POWERS and q in _PAIRED_POWERS:
            (top, upper), (other, power) = sorted([(x, p), (y, q)], key=lambda pair: pair[1] < 0)
            text = f"{_power(top, upper)} {'*' if power > 0 else '/'} {_power(other, abs(power))}"
            yield TermShape((i, j), (text,), _PAIR_COST + _POWERS[p] + _POWERS[q])
    if 1 / 3 < np.ptp(first) / np.ptp(second) < 3:  # then they may share their units
        middle = roundest(*np.quantile(first + second, [0.4, 0.6]))
        yield TermShape((i, j), (f"({x} - {y})",), _PAIR_COST + 1)
        yield TermShape((i, j), (f"({_less(f'{x} + {y}', middle).strip('()')})",), _PAIR_COST + 2)


def _powers(values: Floats) -> list[float]:
    """Those that are defined on these values, and that they can tell apart."""
    if len(np.unique(values)) < 3:
        return [1]
    low, one_sign = values.min(), values.min() > 0 or values.max() < 0
    return [p for p in _POWERS if (p > 0 or one_sign) and (p % 1 == 0 or low >= 0)]


def _power(x: str, power: float) -> str:
    if power < 0:
        return f"1 / {_power(x, -power)}"
    return {1: x, 0.5: f"sqrt({x})"}.get(power, f"{x}^{power}")


def _reference(values: Floats) -> float:
    """A round and typical value: the standard condition of a design, if it has one."""
    levels, counts = np.unique(values, return_counts=True)
    if len(levels) <= len(values) / 3 and np.count_nonzero(counts == counts.max()) == 1:
        commonest, slack = levels[counts.argmax()], np.ptp(values) / 100
        return roundest(commonest - slack, commonest + slack) or commonest
    return roundest(*np.quantile(values, [0.25, 0.75]))


def _less(x: str, value: float) -> str:
    return f"({x} {'-' if value > 0 else '+'} {abs(value):.15g})" if value else x


def _over(x: str, value: float) -> str:
    return x if value == 1 else f"{x} / {value:.15g}"
