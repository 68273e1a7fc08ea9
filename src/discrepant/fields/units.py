"""Conversion between units as climate files spell them."""

import re
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from discrepant.core.arrays import Floats

MEAN_MONTH = 365.25 / 12

_PER_MONTH = re.compile(r"(/|per) ?mon(th)?\b|\bmon(th)?(\^|\*\*)?-1", re.IGNORECASE)
_NO_UNITS = {"", "unknown", "n/a", "na", "?"}
_LONGEST = 100
_CELSIUS = r"(deg(ree)?s?[ _.]*|°\s*)?(c|celsius|centigrade)"
_WHOLE_SPELLINGS = (
    (_CELSIUS, "degC"),
    (r"(deg(ree)?s?[ _.]*|°\s*)?(k|kelvins?)", "K"),
    (r"(deg(ree)?s?[ _.]*|°\s*)?(f|fahrenheit)", "degF"),
    (r"1|-|none|frac(tion)?|unitless|dimensionless|\(?0 ?- ?1\)?", "dimensionless"),
    (r"m of water equivalent", "m"),
)
_RATIOS = {"ppmv": "umol/mol", "ppbv": "nmol/mol", "pptv": "pmol/mol", "ppb": "1e-9"}
# Where pint reads a word otherwise than UDUNITS and meteorologists do: its mb is a millibarn.
_WORDS = {
    "%": "percent",
    "mb": "mbar",
    "hpa": "hPa",
    "pa": "Pa",
    "gpm": "m",
    "kt": "knot",
    "kts": "knot",
    "mon": "month",
    "kg": "kg",
    "w": "W",
}
_TERM = re.compile(
    r"""\s*(?:
        (?P<word>°?[^\W\d]+|%)(?:(?:\^|\*\*)?(?P<power>[-+]?\d|\([-+]?\d\))(?!\d))?
      | (?P<number>\d+(?:\.\d+)?(?:[eE][-+]?\d{1,2})?)(?:(?:\^|\*\*)(?P<exponent>[-+]?\d{1,2}))?
      | (?P<sign>[/()*.·])
    )""",
    re.VERBOSE,
)
_SUPERSCRIPTS = str.maketrans("⁻¹²³\N{MINUS SIGN}", "-123-")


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
    return _quantity(label) is not None


def is_rate(label: str) -> bool:
    return is_known(label) and _quantity(label).dimensionality.get("[time]", 0) < 0


@cache
def conversion(source: str, target: str) -> Conversion | None:
    """The change from one label to another, or None if there is none. A blank label fits all."""
    if source == target or not (has_units(source) and has_units(target)):
        return Conversion()
    old, new = _quantity(source), _quantity(target)
    if old is None or new is None:
        return Conversion() if source.lower().split() == target.lower().split() else None
    if (
        old.dimensionless
        and new.dimensionless
        and len({_share_of(source), _share_of(target)} - {None}) > 1
    ):
        return None
    registry = _registry()
    if old.check("[temperature]") and new.check("[temperature]"):
        zero, one = registry.Quantity(np.array([0.0, old.m]), old.u).to(new.u).m / new.m
        return Conversion(_tidy(one - zero), _tidy(zero))
    if old.check("[temperature]") or new.check("[temperature]"):
        return None
    water = registry.Quantity(1000.0, "kg/m^3")
    months = bool(_PER_MONTH.search(target)) - bool(_PER_MONTH.search(source))
    for power, other in (0, None), (1, old), (-1, new):
        factor = old / new * water**power
        is_depth = other is None or other.check("[length]") or other.check("[velocity]")
        if factor.dimensionless and is_depth:
            return Conversion(_tidy(factor.to("dimensionless").m), 0.0, power != 0, months)
    return None


def _share_of(label: str) -> str | None:
    """What a ratio such as kg/kg counts. One by mass is not one by volume or by molecules."""
    first = _TERM.match(_spelt_out(label))
    unit = _quantity(first["word"]) if first and first["word"] else None
    return None if unit is None or unit.dimensionless else str(unit.dimensionality)


def _spelt_out(label: str) -> str:
    return _RATIOS.get(label.strip().lower(), label.strip().translate(_SUPERSCRIPTS))


def _tidy(number: float) -> float:
    return float(f"{number:.13g}")


@cache
def _quantity(label: str) -> Any:
    """A label as a pint quantity, or None. Pint's own parser does not read `m-2`."""
    import pint

    text = _spelt_out(label)
    for pattern, name in _WHOLE_SPELLINGS:
        if re.fullmatch(pattern, text, re.IGNORECASE):
            return _registry().Quantity(1.0, name)
    terms = list(_TERM.finditer(text)) if len(text) <= _LONGEST else []
    if not terms or "".join(term[0] for term in terms) != text:
        return None
    try:
        quantity = _product(terms[::-1])
    except pint.PintError, ValueError, ArithmeticError:
        return None
    return quantity if 0 < quantity.m < np.inf else None


def _product(terms: list[re.Match[str]]) -> Any:
    """Multiply terms, taken from the end of the list, up to a closing bracket.

    As in UDUNITS, a slash divides by the next term only.
    """
    registry = _registry()
    product, power = registry.Quantity(1.0), 1
    while terms and (term := terms.pop())["sign"] != ")":
        if term["sign"] == "/" or term["word"] == "per":
            power = -1
            continue
        if term["word"]:
            word = _WORDS.get(term["word"].lower(), term["word"])
            if re.fullmatch(_CELSIUS, word, re.IGNORECASE):
                word = "K"  # within a product it is a difference
            exponent = int((term["power"] or "1").strip("()"))
            factor = registry.Quantity(1.0, registry.Unit(word)) ** exponent
        elif term["number"]:
            factor = float(term["number"]) ** int(term["exponent"] or 1)
        elif term["sign"] == "(":
            factor = _product(terms)
        else:
            continue
        product, power = product * factor**power, 1
    return product


@cache
def _registry() -> Any:
    import pint

    return pint.UnitRegistry()
