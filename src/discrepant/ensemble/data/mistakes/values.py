"""Mistakes in the values: a sign, a factor or an offset."""

import math
from dataclasses import replace

import numpy as np

from discrepant.ensemble.data.mistakes.changes import Rescaling
from discrepant.ensemble.data.mistakes.contrast import Contrast, Suspect
from discrepant.fields.circle import turned_towards

FREEZING = 273.15
GROSS_FACTOR = 20.0
"""No model is wrong throughout by more. The least usual slip, a month for a day, is 30."""

_ROUND = 1e3, 100, 86_400, 8.64e7, 1e6, 1e9, 10
# Hours and minutes; days in a month and a year; gravity; seconds in a month and a year; and such.
_CUSTOMARY = *_ROUND, 3_600, 24, 60, 30.4375, 365.25, 12, 9.80665, 2_629_800, 31_557_600, 1e4, 1e12
_MODEL_BIAS = 1.35  # how far a fitted factor may be from the customary one that is behind it
_DEGREES_OF_BIAS = 30
_FEWEST_TO_FIT = 6  # cells; any factor or offset explains a single number
# A model can be biased throughout, so a fitted change must remove nearly all of a large miss.
_FITTED_LEFT = 0.15
_FITTED_MISS = 1  # times the reach
_MOST = 0.75  # of the cells, which a fitted change must bring into the members' range
_PATTERN = 30  # cells
_BETTER_THAN_ZERO = 0.8


def value_suspects(sides: Contrast, *, fit_any: bool = False) -> list[Suspect]:
    """The best factor, offset and scale. `fit_any` fits them even to very few cells."""
    can_fit = fit_any or len(sides) >= _FEWEST_TO_FIT
    found = (
        _offset(sides, can_fit),
        _factor(sides, can_fit),
        _fahrenheit(sides) if can_fit else None,
    )
    suspects = [suspect for suspect in found if suspect]
    return suspects if can_fit else [_as_it_lands(suspect, sides) for suspect in suspects]


def _as_it_lands(suspect: Suspect, sides: Contrast) -> Suspect:
    """Every fit to one number is perfect, so rank by the change itself. Near misses tie."""
    (change,) = (each for each in suspect.changes if isinstance(each, Rescaling))
    distance = sides.distance(change.factor * sides.observed + change.offset)
    return suspect._replace(distance=max(distance, 3 * sides.average(sides.highest - sides.lowest)))


def opposite_direction(sides: Contrast, turn: float) -> Suspect:
    values = turned_towards(sides.observed + turn / 2, sides.mean, turn)
    finding = "point the opposite way, as between where a wind comes from and where it goes"
    change = Rescaling(offset=turn / 2)
    return Suspect((change,), sides.share_left(values), sides.distance(values), "sign", finding)


def _offset(sides: Contrast, can_fit: bool) -> Suspect | None:
    gap = sides.average(sides.mean - sides.observed)
    distance, side = sides.distance(sides.observed + gap), "below" if gap > 0 else "above"
    kelvin = math.copysign(FREEZING, gap)
    if abs(gap - kelvin) < _DEGREES_OF_BIAS and distance < _DEGREES_OF_BIAS:
        celsius = sides.observed if gap > 0 else sides.mean
        if sides.average(np.abs(celsius)) < 100:
            return Suspect(
                (Rescaling(offset=kelvin),),
                sides.share_left(sides.observed + kelvin),
                distance / _MODEL_BIAS,
                "kelvin",
                f"lie {abs(gap):.0f} degrees {side} the members, as between kelvin and Celsius",
            )
    if np.all(sides.reach):  # the cells that the members agree on tell the most
        precision = sides.weight / (sides.reach**2 + sides.average(sides.reach**2) / 100)
        gap = float(np.average(sides.mean - sides.observed, weights=precision))
    if not (can_fit and gap and sides.mostly_in_range(sides.observed + gap, _MOST)):
        return None
    return Suspect(
        (Rescaling(offset=_rounded(gap, sides.average(sides.reach) or distance)),),
        sides.share_left(sides.observed + gap, least=_FITTED_MISS),
        distance,
        "offset",
        f"lie about {abs(gap):.3g} {side} the members throughout",
        is_likely=False,
        most_left=_FITTED_LEFT,
    )


def _fahrenheit(sides: Contrast) -> Suspect:
    zero = FREEZING if sides.average(sides.mean) > FREEZING / 2 else 0
    changes = Rescaling(factor=5 / 9), Rescaling(offset=zero - 32 * 5 / 9)
    values = (sides.observed - 32) * 5 / 9 + zero
    distance, finding = sides.distance(values) / _MODEL_BIAS, "seem to be in degrees Fahrenheit"
    return Suspect(changes, sides.share_left(values), distance, "fahrenheit", finding)


def _factor(sides: Contrast, can_fit: bool) -> Suspect | None:
    seen, usual = (sides.average(np.abs(each)) for each in (sides.observed, sides.mean))
    if not (seen and usual):
        return None
    fitted = min((usual / seen, -usual / seen), key=lambda f: sides.distance(f * sides.observed))
    distance = sides.distance(fitted * sides.observed)
    if distance > _BETTER_THAN_ZERO * usual:
        return None
    # An error that came with the observations would shrink with them.
    sides = replace(sides, error=sides.error * min(1, abs(fitted)))
    customary = _customary(sides, fitted, can_fit)
    if customary is None and not can_fit:
        return None
    ratio = max(usual / seen, seen / usual)
    # A model may be out by a modest factor on the whole, but then its pattern is wrong too.
    fits = sides.mostly_in_range(fitted * sides.observed, _MOST)
    is_alike = customary and len(sides) >= _PATTERN and sides.likeness(sides.observed) > 0.98
    is_gross = ratio >= GROSS_FACTOR
    if customary != -1 and not (sides.stands_apart and (fits or is_alike or is_gross)):
        return None
    is_likely = customary is not None or is_gross
    factor = customary or _rounded(fitted, abs(fitted) * sides.average(sides.reach) / usual)
    # Either side may be the wrong one, so the miss is measured halfway between their scales.
    left = sides.share_left(
        (factor if abs(factor) == 1 or not can_fit else fitted) * sides.observed,
        stretch=math.sqrt(abs(factor)),
        least=0 if is_likely else _FITTED_MISS,
    )
    size = f"about {float(f'{ratio:.3g}'):,.10g} times {'larger' if seen > usual else 'smaller'}"
    finding = f"are {size} than the members" + ", with the opposite sign" * (factor < 0)
    suspect = Suspect(
        (Rescaling(factor=factor),),
        left,
        distance / (_MODEL_BIAS if is_likely else 1),
        "sign" if factor == -1 else "factor",
        "are like the members, but with the opposite sign" if factor == -1 else finding,
    )
    return suspect if is_likely else suspect._replace(is_likely=False, most_left=_FITTED_LEFT)


def _customary(sides: Contrast, fitted: float, can_fit: bool) -> float | None:
    """The usual factor behind a fitted one. Advising the fitted one would hide a real bias."""
    sizes = [1.0] * (fitted < 0) + [*(_CUSTOMARY if can_fit else _ROUND)]
    factors = [math.copysign(size if abs(fitted) > 1 else 1 / size, fitted) for size in sizes]
    if not can_fit:  # one value, times some factor, is bound to land in a wide range
        factors = [factor for factor in factors if _is_narrow(sides, factor)]
    in_range = [f for f in factors if sides.mostly_in_range(f * sides.observed, 0.9)]
    near = [f for f in factors if max(f / fitted, fitted / f) < _leeway(f)]
    if not can_fit and 1 / GROSS_FACTOR < abs(fitted) < GROSS_FACTOR:
        near = []  # one number may well be wrong by that much, and so must fit closely
    if not (choices := near or in_range):
        return None
    # They are listed commonest first, and a rarer one must fit clearly better.
    distances = [sides.distance(factor * sides.observed) for factor in choices]
    good_enough = 1.2 * max(min(distances), sides.average(sides.reach))
    return next(
        f for f, distance in zip(choices, distances, strict=True) if distance <= good_enough
    )


def _is_narrow(sides: Contrast, factor: float) -> bool:
    """Whether the members keep one sign, and span at most a third of the factor on a log scale."""
    ends = np.sort(np.abs([sides.lowest, sides.highest]), axis=0)
    allowed = np.inf if factor == -1 else np.cbrt(max(abs(factor), abs(1 / factor)))
    return bool(np.all(sides.lowest * sides.highest > 0) and np.all(ends[1] < allowed * ends[0]))


def _leeway(factor: float) -> float:
    """The customary factors below 100 lie too close together to allow for much bias."""
    return 1.1 if 1 < max(abs(factor), abs(1 / factor)) < 99 else _MODEL_BIAS


def _rounded(value: float, doubt: float) -> float:
    """To the digits that matter: a twentieth of the doubt, or six figures."""
    return round(value, -math.floor(math.log10(max(doubt / 20, 1e-6 * abs(value)))))
