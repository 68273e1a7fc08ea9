"""Refusing, before any test, a slip so gross that no model could be meant by it."""

from collections.abc import Iterable, Sequence

import numpy as np

from discrepant.core.arrays import Integers
from discrepant.core.errors import InputError, listing
from discrepant.core.notes import Notes
from discrepant.ensemble.data.mistakes.changes import Correction, Rescaling
from discrepant.ensemble.data.mistakes.contrast import Contrast, Suspect, spread_over
from discrepant.ensemble.data.mistakes.correcting import cells_of, labels_along
from discrepant.ensemble.data.mistakes.search import in_single_outputs
from discrepant.ensemble.data.mistakes.values import FREEZING, GROSS_FACTOR, value_suspects
from discrepant.ensemble.data.mistakes.wording import as_option
from discrepant.ensemble.data.problem import Block
from discrepant.fields.units import conversion

_SAMPLE = 500_000  # values of the members
_LEAST_PATTERN = 12  # cells, for chance to mirror a pattern about once in a thousand times
_WIDTHS = 3  # of the members' range: how near their mean a table's converted temperature must come


def refuse_gross_slips(
    blocks: Sequence[Block], corrections: Iterable[Correction], notes: Notes
) -> None:
    """Where the user has stated the units, or there are none to doubt, a slip is only noted."""
    rescaled = [each.variable for each in corrections if isinstance(each.change, Rescaling)]
    for block in (block for block in blocks if not block.turn):
        unsettled = ~np.isnan(block.observed)
        for name in rescaled:
            unsettled &= ~cells_of(block, name)
        (_in_table if block.is_table else _in_field)(block, np.flatnonzero(unsettled), notes)


def _in_field(block: Block, cells: Integers, notes: Notes) -> None:
    sides = _sides(block, spread_over(cells, max(_SAMPLE // block.members.shape[0], 100)))
    sides = sides.take(~np.isnan(sides.mean))
    suspects = value_suspects(sides, fit_any=True) if len(sides) else []
    for slip in (each for each in suspects if _is_gross(each, sides, block.units)):
        finding = f"For {block.name}, the observations {slip.finding}."
        if block.unit_labels:
            raise InputError(f"{finding} {_advice(block, slip)}")
        notes.add(f"{finding} Make sure that the units are the same.")
        return


def _in_table(block: Block, cells: Integers, notes: Notes) -> None:
    """A table has no units, so only kelvin against Celsius is beyond doubt."""
    members, observed = block.members, block.observed
    outside = (observed < np.fmin.reduce(members)) | (observed > np.fmax.reduce(members))
    cells = cells[outside[cells]]
    sides, names = _sides(block, cells), labels_along(block.layout[cells], "output")
    slips = dict(in_single_outputs(sides, names))
    kelvin = [
        name
        for name, slip in slips.items()
        if slip.kind == "kelvin" and _must_be_kelvin(sides, names.index(name))
    ]
    if kelvin:
        options = as_option(str(Correction(name, *slips[name].changes)) for name in kelvin)
        raise InputError(
            f"For {listing(kelvin)}, one side seems to be in kelvin and the other in degrees "
            f"Celsius. To convert the observations, give {options}."
        )
    scaled: dict[int, list[str]] = {}
    for name, slip in slips.items():
        if slip.kind == "factor" and isinstance(change := slip.changes[0], Rescaling):
            size = abs(change.factor)
            scaled.setdefault(round(max(size, 1 / size)), []).append(name)
    notes.add(
        *(
            f"The observation of {listing(names)} differs from the members by a factor of about "
            f"{factor:,}. Make sure that the units are the same."
            for factor, names in scaled.items()
        )
    )


def _must_be_kelvin(sides: Contrast, cell: int) -> bool:
    """Whether the gap is closely 273 degrees, and no swap with another output accounts for it."""
    own = sides.take(np.array([cell]))
    width, gap = (own.highest - own.lowest).item(), abs(own.observed - own.mean).item()
    swaps = own.within_range(sides.observed) & sides.within_range(own.observed)
    return abs(gap - FREEZING) <= _WIDTHS * width and width < FREEZING / 10 and not swaps.any()


def _is_gross(suspect: Suspect, sides: Contrast, units: str) -> bool:
    if not suspect.explains:
        return False
    if suspect.kind == "sign":
        return len(sides) >= _LEAST_PATTERN and sides.likeness(sides.observed) < -0.8
    if not sides.stands_apart:
        return False
    if suspect.kind == "kelvin":
        return conversion(units, "K") is not None
    if len(sides) < _LEAST_PATTERN and sides.average(sides.observed * sides.mean) < 0:
        return False
    sizes = np.hypot(sides.mean, (sides.highest - sides.lowest) / 5)  # a mean may be near zero
    ratio = sides.average(np.abs(sides.observed)) / sides.average(sizes)
    return suspect.kind == "factor" and max(ratio, 1 / ratio) >= GROSS_FACTOR


def _sides(block: Block, cells: Integers) -> Contrast:
    """With no reach: a gross slip is judged by the values' sizes alone."""
    members = block.read(cells).astype(float)
    with np.errstate(invalid="ignore"):
        mean = np.nansum(members, axis=0) / np.count_nonzero(~np.isnan(members), axis=0)
    lowest, highest, zero = np.fmin.reduce(members), np.fmax.reduce(members), np.zeros(len(cells))
    return Contrast(block.observed[cells], mean, lowest, highest, zero, zero, zero + 1)


def _advice(block: Block, slip: Suspect) -> str:
    option = as_option([str(Correction(block.name, *slip.changes))])
    if slip.kind == "sign":
        return (
            f"If one side counts upwards and the other downwards, give {option}. If the signs are "
            "right, confirm the units with --obs-units."
        )
    return (
        f"That looks like a mistake in the units, or anomalies on one side. The labels are "
        f"{block.unit_labels}. Give the true units with --units (the ensemble's) or --obs-units, "
        f"even if the labels are right, or else give {option}."
    )
