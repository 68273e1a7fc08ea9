"""Catching, from the values, labels that cannot be right."""

import numpy as np

from discrepant.core.arrays import Floats
from discrepant.core.errors import InputError
from discrepant.core.notes import Notes
from discrepant.fields.unit_matching import SideUnits
from discrepant.fields.units import conversion, has_units

SUSPECT_FACTOR = 20.0
"""Sides that differ by more are refused. The least usual slip, a month for a day, is 30."""

_FREEZING = 273.15
_LEAST_PATTERN = 12  # cells, for chance to mirror a pattern about once in a thousand times


def check_magnitude(
    name: str, members: Floats, observed: Floats, sides: tuple[SideUnits, SideUnits], notes: Notes
) -> None:
    """Refuse what looks like a wrong label. The values, in one unit by now, are a sample."""
    ours, theirs = sides
    labelled = [side for side in sides if has_units(side.units)]
    if len(labelled) == 1:
        other = theirs if labelled[0] is ours else ours
        notes.add(
            f"{name} has no units in {other.place}, and was taken to be in {labelled[0].units}."
        )
    overridden = ours.override or theirs.override
    if _is_mirrored(np.nanmean(members, axis=0), observed):
        mirrored = f"For {name}, the observations are the members' pattern with the opposite sign."
        if labelled and not overridden:
            raise InputError(
                f"{mirrored} If one counts upwards and the other downwards, give "
                f"--obs-var='-({theirs.expression.text})'. If the signs are right, confirm the "
                "units with --obs-units."
            )
        notes.add(mirrored)
    finding = _mismatch(members, observed, labelled[-1].units if labelled else "")
    if finding is None:
        return
    if overridden or not labelled:
        notes.add(f"For {name}, {finding}. Make sure that the units are the same.")
        return
    said = " and ".join(f"{side.units or 'none'!r} for {side.place}" for side in sides)
    raise InputError(
        f"For {name}, {finding}, which looks like a mistake in the units, or anomalies on one "
        f"side. The labels are {said}. Give the true units with --units (the ensemble's) or "
        "--obs-units, even if the labels are right."
    )


def _is_mirrored(typical: Floats, observed: Floats) -> bool:
    if len(observed) < _LEAST_PATTERN or not (np.ptp(typical) and np.ptp(observed)):
        return False
    alike = np.mean(abs(observed + typical)) < 0.5 * np.mean(abs(typical))
    return bool(alike and np.corrcoef(typical, observed)[0, 1] < -0.8)


def _mismatch(members: Floats, observed: Floats, units: str) -> str | None:
    """How the observations differ, if they are the members' pattern shifted or scaled."""
    outside = (observed < np.fmin.reduce(members)) | (observed > np.fmax.reduce(members))
    if outside[observed != 0].sum() <= 0.5 * np.count_nonzero(observed):
        return None
    typical = np.nanmean(members, axis=0)
    gap, scatter = np.mean(observed - typical), np.std(observed - typical)
    if conversion(units, "K") is not None and abs(abs(gap) - _FREEZING) < 30 and scatter < 30:
        side = "above" if gap > 0 else "below"
        return f"the observations lie {abs(gap):.0f} degrees {side} the members"
    seen, usual = np.mean(abs(observed)), np.nanmean(abs(members))
    if not usual or max(seen / usual, usual / seen) < SUSPECT_FACTOR:
        return None
    if np.mean(abs(observed * usual / seen - typical)) > 0.8 * usual:
        return None
    factor = float(f"{max(seen / usual, usual / seen):.3g}")
    side = "larger" if seen > usual else "smaller"
    return f"the observations are about {factor:,.0f} times {side} than the members"
