"""One rule for missing values that are not marked so, for every verb and every kind of file.

Infinities and the codes that the user states are missing. So is a customary code such as -999,
but only where no ordinary value comes near it, so that it cannot be a measurement.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from discrepant.core.arrays import Booleans, Floats
from discrepant.core.errors import InputError, listing, unknown_name
from discrepant.core.notes import Notes
from discrepant.io import spellings
from discrepant.io.columns import as_label, name_key

type MissingOption = float | str | Iterable[float | str] | Mapping[str, Any]
"""Such as `-99`, `[-99, "M"]`, `"sst=0"`, `{"sst": 0}`, or `"not -999"` for a real value."""

_NEVER_WRITTEN = 9.969209968386869e36  # the NetCDF library's default fill for real numbers
_NINES = [10**whole - 10**-part for whole in range(3, 8) for part in range(min(4, 8 - whole))]
_EITHER_SIGN = *_NINES, 32767, 9.99e8, 2**31, 9.99e33, _NEVER_WRITTEN, 2.0**128
_NEGATIVE = 99, 99.9, 99.99, 6999, 7777, 8888, 32768
_ROUND = 1e15, 1e20, 1e30, 1e34, 1e35, 1e36
_CUSTOMARY = np.unique([*_EITHER_SIGN, *_ROUND, *np.negative([*_EITHER_SIGN, *_ROUND, *_NEGATIVE])])
_SINGLE_PRECISION = 7e-8


@dataclass(frozen=True)
class _Statement:
    name: str
    """The column or variable, or nothing for all."""
    code: float | str
    is_missing: bool


@dataclass(frozen=True)
class Missing:
    """The rule, with what the user said in `missing=`."""

    _statements: tuple[_Statement, ...] = ()

    @classmethod
    def stated(cls, given: MissingOption | Self | None) -> Self:
        if isinstance(given, cls):
            return given
        return cls(() if given is None else tuple(_statements(given, "")))

    def check_names(self, known: Iterable[str], place: str) -> None:
        """Refuse a code that is stated for a column or variable that does not exist."""
        keys = {name_key(name): name for name in known}
        for each in self._statements:
            if each.name and name_key(each.name) not in keys:
                raise unknown_name(each.name, keys.values(), kind="variable", place=place)

    def words(self, name: str) -> list[str]:
        """The texts, such as "M", that stand for no value in this column."""
        return [each.code for each in self._about(name) if isinstance(each.code, str)]

    def settles(self, name: str, code: float) -> bool:
        """Whether the user has said that this number is missing, or that it is real."""
        return any(each.code == code for each in self._about(name))

    def marked(
        self, values: Floats, name: str, place: str, notes: Notes, *, beside: Floats | None = None
    ) -> Floats:
        """The values of one variable, with NaN for those that are missing.

        `beside` holds other values of the same quantity, such as the members for an observation.
        """
        values = self.as_stated(values, name, place, notes)
        if not values.size or not is_code(_ends(values)).any():
            return values
        real = [each.code for each in self._about(name) if not each.is_missing]
        coded = is_code(values)
        others = values[~coded] if beside is None else np.append(values[~coded], beside)
        others = others[np.isfinite(others) & ~is_code(others)]
        for code in np.unique(values[coded]):
            if any(_equal(code, number) for number in real):
                continue
            if _stands_apart(code, others):
                values = np.where(values == code, np.nan, values)
                notes.add(
                    f"Values of {name} in {place} that equal {code:.7g} were taken as missing. "
                    f"If they are real, give --missing 'not {as_label(code)}'."
                )
            elif code < np.min(others, initial=np.inf) or code > np.max(others, initial=-np.inf):
                notes.add(
                    f"Values of {name} in {place} that equal {code:.7g} were taken as real, as "
                    f"they could be. If they stand for no value, give --missing={as_label(code)}."
                )
        return values

    def as_stated(self, values: Floats, name: str, place: str, notes: Notes) -> Floats:
        """The part of the rule that needs no other values: infinities, and the stated codes."""
        if not values.size:
            return values
        if np.isinf(_ends(values)).any():
            values = np.where(np.isinf(values), np.nan, values)
            notes.add(f"Values of {name} in {place} that are infinite were taken as missing.")
        for each in self._about(name):
            if each.is_missing and (found := _equal(values, each.code)).any():
                values = np.where(found, np.nan, values)
                notes.add(
                    f"Values of {name} in {place} that equal {each.code:.7g} were taken as "
                    "missing, as asked."
                )
        return values

    def _about(self, name: str) -> list[_Statement]:
        return [s for s in self._statements if not s.name or name_key(s.name) == name_key(name)]


def is_code(values: Floats) -> Booleans:
    """Which values are customary codes for "missing", to single precision."""
    nearest = _CUSTOMARY[np.searchsorted((_CUSTOMARY[1:] + _CUSTOMARY[:-1]) / 2, values)]
    return np.abs(values - nearest) < _SINGLE_PRECISION * np.abs(nearest)


def _ends(values: Floats) -> Floats:
    return np.array([np.fmin.reduce(values, None), np.fmax.reduce(values, None)])


def _equal(values: Any, code: float | str) -> Booleans:
    if isinstance(code, str):
        return np.zeros(np.shape(values), bool)
    return np.abs(values - np.float64(code)) <= _SINGLE_PRECISION * abs(code)


def _stands_apart(code: float, others: Floats) -> bool:
    if not others.size:
        return not 0 < code < 1000  # a constant 999 is as likely the density of water
    # People type round numbers such as 1e15 as real values, so those must stand further apart.
    reach = 1e-4 if any(_equal(abs(code), number) for number in _ROUND) else 0.5
    return not (others / code > reach).any()


def _statements(given: Any, name: str) -> list[_Statement]:
    if isinstance(given, Mapping):
        return [each for key, codes in given.items() for each in _statements(codes, str(key))]
    if isinstance(given, str):
        if not name and "=" in given:
            return _named_statements(given)
        return [_statement(part.strip(), name) for part in given.split(",")]
    if isinstance(given, Iterable):
        return [each for item in given for each in _statements(item, name)]
    if isinstance(given, bool) or not isinstance(given, float | int | np.floating | np.integer):
        raise InputError(f"A code for missing values is a number or a text, not {given!r}.")
    return [_Statement(name, float(given), True)]


def _named_statements(text: str) -> list[_Statement]:
    """In "-99, sst=0,-1, ice=2", a code belongs to the last name before it."""
    found, name = [], ""
    for part in text.split(","):
        before, _, code = part.rpartition("=")
        name = before.strip() or name
        found.append(_statement(code.strip(), name))
    return found


def _statement(text: str, name: str) -> _Statement:
    code = re.sub(r"^not +", "", text)
    if re.fullmatch(spellings.PLAIN, spellings.plain(code)):
        return _Statement(name, float(spellings.plain(code)), code == text)
    if not code or code != text:
        examples = listing(["-99", "M", "sst=0", "'not -999'"])
        raise InputError(f"Cannot read {text!r} as a code for missing values, like {examples}.")
    return _Statement(name, code, True)
