"""Directions as numbers that the statistics can take."""

import numpy as np

from discrepant.core.arrays import Floats
from discrepant.fields.spill import Spilled
from discrepant.fields.units import Conversion, conversion


def whole_turn(units: str) -> float:
    return 360 * (conversion("degree", units) or Conversion()).scale


def turned_towards(values: Floats, centre: Floats, turn: float) -> Floats:
    """The same directions within half a turn of the centre. With no turn, nothing changes."""
    return values - turn * np.nan_to_num(np.round((values - centre) / turn)) if turn else values


def unwrap(members: Floats | Spilled, observed: Floats, units: str) -> None:
    """Move members by whole turns, to cut each cell's circle opposite its mean direction.

    The observation counts in that mean like a member, so that it stays exchangeable with them.
    """
    turn = whole_turn(units)
    rows = [slice(row, row + 1) for row in range(members.shape[0])]
    resultant = np.exp(2j * np.pi * observed / turn)
    for row in rows:
        resultant += np.nan_to_num(np.exp(2j * np.pi * members[row, :][0] / turn))
    centre = np.angle(resultant) / (2 * np.pi) * turn
    centre += turn * np.round((observed - centre) / turn)
    for row in rows:
        members[row, :] = turned_towards(members[row, :], centre, turn)
