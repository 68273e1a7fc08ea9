"""Numbers and users' names as text for people to read."""

import math
import re
from collections.abc import Iterable

MISSING = "-"

# Control characters other than the line feed, and the marks that reverse the direction of text.
_INVISIBLE = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: object) -> str:
    """Text with its control characters spelt out, so that a name cannot drive a terminal."""
    return _INVISIBLE.sub(lambda match: ascii(match[0])[1:-1], str(text))


def number(value: float, digits: int = 3) -> str:
    """A number to so many significant digits, with an exponent only when it is far from 1."""
    if math.isnan(value):
        return MISSING
    if value == 0 or not 1e-4 <= abs(value) < 10 ** max(7, digits + 1):
        return f"{value + 0:.{digits}g}"
    places = digits - 1 - math.floor(math.log10(abs(float(f"{value:.{digits}g}"))))
    return f"{value:,.{max(places, 0)}f}"


def digits_to_part(lower: float, upper: float) -> int:
    """The significant digits that tell two numbers apart, as 1,000,002 from 1,000,007."""
    width = abs(upper - lower)
    if not 0 < width < math.inf:
        return 3
    return min(max(3, math.ceil(math.log10(max(abs(lower), abs(upper)) / width)) + 1), 15)


def span(lower: float, upper: float) -> str:
    if math.isnan(lower) or math.isnan(upper):
        return MISSING
    if all(float(end).is_integer() and abs(end) < 1e7 for end in (lower, upper)):
        return f"{lower + 0:,.0f} to {upper + 0:,.0f}"
    digits = digits_to_part(lower, upper)
    return f"{number(lower, digits)} to {number(upper, digits)}"


def probability(value: float) -> str:
    """An estimated probability, which is never shown as certain."""
    if math.isnan(value):
        return MISSING
    return "<0.01" if value < 0.005 else ">0.99" if value >= 0.995 else f"{value:.2f}"


def p_value(value: float) -> str:
    return MISSING if math.isnan(value) else f"{value:.2g}"


def percent(share: float) -> str:
    """A share in per cent. Only none is 0%, and only all is 100%."""
    if math.isnan(share):
        return MISSING
    if 0 < share < 0.1:
        return f"{100 * share:.2g}%" if share >= 1e-6 else "<0.0001%"
    return ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def degrees(value: float, sides: str, *, sign: str = "°") -> str:
    """A latitude with the sides "NS", or a longitude with "EW"."""
    value = value - 360 * round(value / 360)
    return f"{abs(value):.5g}{sign}{'' if abs(value) in (0, 180) else sides[int(value < 0)]}"


def first_sentence(text: str, names: Iterable[object] = ()) -> tuple[str, str]:
    """The first sentence and the rest. The stop in a name such as "Max. load" ends nothing."""
    masked = text
    for name in map(str, names):
        masked = masked.replace(name, name.replace(". ", "__"))
    stop = re.search(r"\.\s", masked)
    return (text[: stop.end()].strip(), text[stop.end() :].strip()) if stop else (text, "")
