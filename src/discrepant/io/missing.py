"""One rule for missing values that are not marked so, for every verb and every kind of file.

Infinities and the codes that the user states are missing. So is a customary code such as -999,
but only where no ordinary value comes near it, so that it cannot be a measurement.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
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
    _customary: bool = True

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

    def also(self, name: str, code: float) -> Self:
        """With one more code for no value."""
        return type(self)((*self._statements, _Statement(name, code, True)), self._customary)

    def named(self, names: Iterable[Any]) -> list[str]:
        """Those of the names for which a code was stated."""
        keys = {name_key(each.name) for each in self._statements if each.name}
        return [name for name in names if name_key(name) in keys] if keys else []

    def for_names(self, names: Iterable[str]) -> Self:
        """Without what was said of other variables."""
        keys = {"", *map(name_key, names)}
        return type(self)(tuple(each for each in self._statements if name_key(each.name) in keys))

    def by_name(self) -> Self:
        """Only what was said of named variables, which is safe to apply to any column."""
        return type(self)(tuple(each for each in self._statements if each.name), False)

    def marked(self, values: Floats, name: str, place: str, notes: Notes) -> Floats:
        """The values of one variable, with NaN for those that are missing."""
        values, remarks = self._marked(values, name, values.ravel()[:0])
        notes.add(*(f"Values of {name} in {place} {remark}" for remark in remarks))
        return values

    def marked_columns(
        self,
        values: Floats,
        names: Sequence[str],
        place: str,
        notes: Notes,
        *,
        beside: Floats | None = None,
    ) -> Floats:
        """The same for a variable a column.

        `beside` has more rows of the same quantities, such as the members for an observation.
        """
        beside = values[:0] if beside is None else beside
        ends = np.array([np.fmin.reduce(values), np.fmax.reduce(values)])
        suspect = (np.isinf(ends) | _is_code(ends)).any(axis=0) | bool(self._statements)
        values, said = values.copy() if suspect.any() else values, dict[str, list[str]]()
        for at in np.flatnonzero(suspect).tolist():
            values[:, at], remarks = self._marked(values[:, at], names[at], beside[:, at])
            for remark in remarks:
                said.setdefault(remark, []).append(names[at])
        notes.add(*(f"Values of {listing(said[remark])} in {place} {remark}" for remark in said))
        return values

    def _marked(self, values: Floats, name: str, beside: Floats) -> tuple[Floats, list[str]]:
        remarks: list[str] = []
        if not values.size:
            return values, remarks
        if np.isinf(ends := _ends(values)).any():
            values = np.where(np.isinf(values), np.nan, values)
            remarks.append("that are infinite were taken as missing.")
        for each in self._about(name):
            if each.is_missing and (found := _equal(values, each.code)).any():
                values = np.where(found, np.nan, values)
                remarks.append(f"that equal {each.code:.7g} were taken as missing, as asked.")
        if not (self._customary and _is_code(_ends(values) if remarks else ends).any()):
            return values, remarks
        real = [each.code for each in self._about(name) if not each.is_missing]
        coded = _is_code(values)
        others = np.append(values[~coded], beside[~_is_code(beside)])
        others = others[np.isfinite(others)]
        for code in np.unique(values[coded]):
            if any(_equal(code, number) for number in real):
                continue
            if _stands_apart(code, others):
                values = np.where(values == code, np.nan, values)
                remarks.append(
                    f"that equal {code:.7g} were taken as missing. "
                    f"If they are real, give --missing 'not {as_label(code)}'."
                )
            elif code < np.min(others, initial=np.inf) or code > np.max(others, initial=-np.inf):
                remarks.append(
                    f"that equal {code:.7g} were taken as real, as they could be. "
                    f"If they stand for no value, give --missing={as_label(code)}."
                )
        return values, remarks

    def _about(self, name: str) -> list[_Statement]:
        return [s for s in self._statements if not s.name or name_key(s.name) == name_key(name)]


def _is_code(values: Floats) -> Booleans:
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
    if isinstance(given, Missing):
        return list(given._statements)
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
