"""A fitted term in the user's own names: as a change to the model, and in words."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import NamedTuple

import numpy as np

from discrepant.core.arrays import Floats
from discrepant.core.formula import quoted_name
from discrepant.io.columns import name_key
from discrepant.screening.repairs.fitting import TermFit
from discrepant.screening.repairs.terms import Term, substituted

_ROOM = 8  # standard errors on each side of a new constant, for its bounds
_MOST_SPELT = 3  # categories
_ON_OUTPUT = {
    r"u \+ -([^ ]+(?: [*/] .*)?)": "subtract {}",
    r"u \+ (.*)": "add {}",
    r"u \* \(([-\d.e+]+ [-+] .*)\)": "multiply by {}",
    r"u \* (.*)": "multiply by {}",
    r"u / \((.*)\)": "divide by {}",
    r"1 / \(1 / u \+ (.*)\)": "add {} to the model's reciprocal",
}


class Worded(NamedTuple):
    words: str
    changes: tuple[str, ...]
    """Each is "NAME = FORMULA", and applies to the model as the earlier ones left it."""
    values: dict[str, float]
    """Of the new constants."""
    bounds: dict[str, tuple[float, float]]


def worded(
    fit: TermFit,
    errors: Floats,
    *,
    parameters: Sequence[str],
    output: str,
    spellings: Mapping[str, str],
    taken: Iterable[str],
) -> Worded:
    """`spellings` holds a formula for each of the shapes' variables; `taken`, the names in use."""
    used = set(map(name_key, taken))
    places = count(len(parameters))
    phrases, changes, values, bounds = [], [], {}, {}
    for term in fit.terms:
        names, numbers = {}, {}
        for constant, at in zip(term.constants, places, strict=False):
            name = next(name for name in _names(term, constant) if name_key(name) not in used)
            used.add(name_key(name))
            value, limits = float(fit.point.unknowns[at]), fit.limits[:2, at]
            names[constant], numbers[constant] = name, _number(value, errors[at])
            values[name], bounds[name] = value, _bounds(value, errors[at], *limits)
        subject = output if term.parameter is None else quoted_name(parameters[term.parameter])
        spelt = {**spellings, "u": subject}
        changes.append(f"{subject} = {substituted(term.text, spelt | names)}")
        phrases.append(substituted(_phrase(term, numbers), spelt))

    # A later change to a parameter wraps the earlier one, and so acts before it.
    stages = [term.stage for term in fit.terms]
    acting = sorted(range(len(stages)), key=stages.__getitem__)
    wrapping = sorted(acting, key=lambda i: 0 if stages[i] else -1 - i)
    words = ", then ".join(phrases[i] for i in acting)
    return Worded(words, tuple(changes[i] for i in wrapping), values, bounds)


def _names(term: Term, constant: str) -> Iterator[str]:
    stem = "c"
    if constant in term.shape.constants:
        yield (stem := term.shape.constants[constant].role)
    yield from (f"{stem}{number}" for number in count(1 if stem == "c" else 2))


def _phrase(term: Term, numbers: Mapping[str, str]) -> str:
    shape = term.shape
    if shape.by_category is not None and len(shape.parts) > _MOST_SPELT:
        slopes = [numbers[f"c{k}"] for k in range(len(shape.parts))]
        if shape.by_category == "1":  # the commonest category has no part
            slopes.append("0")
        one = replace(term, shape=replace(shape, parts=(shape.by_category,)))
        return (
            f"{_phrase(one, {**numbers, 'c0': 'c'})}, with a c for each x{shape.inputs[0]}, "
            f"from {min(slopes, key=float)} to {max(slopes, key=float)}"
        )
    text = substituted(term.text, numbers)
    if term.parameter is not None:
        return _tidy(f"replace u by {text}")
    is_single = len(term.shape.parts) == 1 and not term.levelled
    forms = list(_ON_OUTPUT.items())[not is_single :]
    return next(
        _tidy(words.format(found[1]))
        for form, words in forms
        if (found := re.fullmatch(form, text))
    )


def _tidy(text: str) -> str:
    return text.replace("+ -", "- ").replace("- -", "+ ")


def _number(value: float, error: float) -> str:
    """To about its standard error, with at least two digits."""
    known = math.log10(abs(value) / error) if value and error > 0 else 0
    return f"{float(f'{value:.{int(np.clip(known + 1.5, 2, 8))}g}'):.8g}"


def _bounds(value: float, error: float, low: float, high: float) -> tuple[float, float]:
    """Round bounds that leave the data, not the prior, to fix a constant."""
    room = max(_ROOM * error, abs(value) / 10) or 1.0
    if np.isfinite(high - low):  # a place or a period has other optima, not far off
        room = min(room, max(_ROOM * error, (high - low) / 50))
    else:
        room = max(room, abs(value) / 2)
    step = 10.0 ** math.floor(math.log10(room))
    ends = (
        max(math.floor((value - room) / step) * step, low),
        min(math.ceil((value + room) / step) * step, high),
    )
    return float(f"{ends[0]:.12g}"), float(f"{ends[1]:.12g}")
