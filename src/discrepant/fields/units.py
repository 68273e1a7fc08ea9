"""Conversion between units, by UDUNITS, which the CF conventions name as their authority."""

import re
from dataclasses import dataclass
from functools import cache

import numpy as np
lazy import cf_units

from discrepant.core.arrays import Floats
from discrepant.fields.unit_aliases import are_salinities, in_udunits, substance

_PER_MONTH = re.compile(r"(/|per) ?mo(n|nth)?\b|\bmo(n|nth)?(\^|\*\*)?-1", re.IGNORECASE)
_NO_UNITS = {"", "unknown", "n/a", "na", "?"}
_LONGEST = 400
_WATER = "1000 kg m-3"


@dataclass(frozen=True)
class Conversion:
    """A change of units. It is false if it changes nothing."""

    scale: float = 1.0
    offset: float = 0.0
    through_water: bool = False
    """Whether a mass of water was taken as a depth, or the reverse."""
    months: int = 0
    """1 into a rate per month and -1 out of one. `scale` takes a month to be `MEAN_MONTH` days."""

    def __bool__(self) -> bool:
        return self.scale != 1 or self.offset != 0

    def __call__(self, values: Floats) -> Floats:
        return values.astype(float) * self.scale + self.offset if self else values


def has_units(label: str) -> bool:
    return label.strip().lower() not in _NO_UNITS


def is_known(label: str) -> bool:
    return _unit(in_udunits(label)) is not None


def measures(label: str, like: str) -> bool:
    """Whether a label is a unit of the same quantity as another, such as "Pa" or "m"."""
    change = conversion(label, like) if has_units(label) else None
    return change is not None and not change.through_water


def is_rate(label: str) -> bool:
    unit = _unit(in_udunits(label))
    return unit is not None and bool(re.search(r"\bs-\d", unit.definition))


def square_of(label: str) -> str:
    return f"({in_udunits(label)})^2"


@cache
def conversion(source: str, target: str) -> Conversion | None:
    """The change from one label to another, or None if there is none. A blank label fits all."""
    if source == target or not (has_units(source) and has_units(target)):
        return Conversion()
    if are_salinities(source, target):
        return Conversion()
    if not (is_known(source) and is_known(target)):
        alike = source.lower().split() == target.lower().split()
        return Conversion() if alike else None
    if len({_share_of(in_udunits(label)) for label in (source, target)} - {None}) > 1:
        return None
    substances = {substance(source), substance(target)} - {None}
    change = _between(in_udunits(source), in_udunits(target))
    if change is None:  # beside mSv, an Sv is a sievert after all
        return None if substances else _between(source, target)
    if len(substances) > 1 or (substances and change.through_water):
        return None
    months = bool(_PER_MONTH.search(target)) - bool(_PER_MONTH.search(source))
    return Conversion(change.scale, change.offset, change.through_water, months)


def _between(source: str, target: str) -> Conversion | None:
    old, new = _unit(source), _unit(target)
    if old is None or new is None:
        return None
    if (scale := _number(f"({source})/({target})")) is not None:
        return Conversion(scale, _tidy(round(old.convert(0.0, new), 12)))
    for depth, power in (old, 1), (new, -1):
        if depth.definition.rpartition(" ")[2] in ("m", "m.s-1"):
            scale = _number(f"({source})/({target}) ({_WATER})^{power}")
            if scale is not None:
                return Conversion(scale, through_water=True)
    return None


def _number(text: str) -> float | None:
    """What units that cancel come to. UDUNITS would also convert reciprocals, and drop angles."""
    unit = _unit(text)
    if unit is None or unit.definition.rpartition(" ")[2] != "1":
        return None
    return _tidy(unit.convert(1.0, "1"))


def _tidy(number: float) -> float:
    return float(f"{number:.13g}")


def _share_of(text: str) -> str | None:
    """What a ratio such as kg/kg counts. One by mass is not one by volume or by molecules."""
    word = re.search(r"(?<![\d.])[^\W\d]+", text)
    if word is None or _number(text) is None or _number(word[0]) is not None:
        return None
    if (unit := _unit(word[0])) is None:
        return None
    return unit.definition.rpartition(" ")[2].rstrip("23")  # a litre is a cubic metre


@cache
def _unit(text: str) -> cf_units.Unit | None:
    """A positive multiple of SI units, perhaps with its own zero. Anything else is None."""
    try:
        with cf_units.suppress_errors():
            unit = cf_units.Unit(text if len(text) < _LONGEST else "?")
    except ValueError:
        return None
    if not unit.is_udunits() or re.search("re |UTC", unit.definition):  # logarithms and dates
        return None
    factor = re.match(r"\(?(-?(?:\d[\d.e+-]*|inf|nan)) ", unit.definition)
    return unit if factor is None or 0 < float(factor[1]) < np.inf else None
