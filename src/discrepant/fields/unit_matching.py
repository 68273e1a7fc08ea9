"""Bringing both sides to the observations' units, and catching labels that cannot be right."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from discrepant.core.arrays import Floats
from discrepant.core.errors import InputError, unknown_name
from discrepant.core.notes import Notes
from discrepant.fields.options import Texts, texts
from discrepant.fields.sources.records import Record
from discrepant.fields.sources.variables import Expression
from discrepant.fields.units import Conversion, conversion, has_units, is_known

SUSPECT_FACTOR = 20.0
"""Sides that differ by more are refused. The least usual slip, a month for a day, is 30."""

_FREEZING = 273.15


@dataclass(frozen=True, eq=False)
class SideUnits:
    """What one side's files say of a variable's units, and what the user says."""

    place: str
    expression: Expression
    labels: Mapping[str, Sequence[str]]
    """The distinct labels of each input."""
    override: str | None

    @property
    def units(self) -> str:
        if self.override is not None:
            return self.override
        labels = (label for each in self.labels.values() for label in each)
        return _first(list(labels)) if self.expression.keeps_units else ""

    def conversions(
        self, target: str, notes: Notes
    ) -> tuple[dict[str, dict[str, Conversion]], Conversion]:
        """The conversion of each input under each label, and that of a formula's result."""
        if self.override is not None:
            notes.add(f"Took {self.expression.text} in {self.place} to be in {self.override}.")
        if self.expression.keeps_units:
            return {
                name: {
                    each: self.change(name, self.override or each or self.units, target, notes)
                    for each in labels
                }
                for name, labels in self.labels.items()
            }, Conversion()
        inputs = {
            name: {each: self.change(name, each, _first(labels), notes) for each in labels}
            for name, labels in self.labels.items()
        }
        return inputs, self.change(self.expression.text, self.units, target, notes)

    def change(self, name: str, source: str, target: str, notes: Notes) -> Conversion:
        found = conversion(source, target)
        if found is None:
            unknown = [label for label in (source, target) if not is_known(label)]
            cause = (
                f"{unknown[0]!r} is not a known unit"
                if unknown
                else "they measure different things"
            )
            raise InputError(
                f"{name} in {self.place} is in {source!r}, which cannot be converted to "
                f"{target!r}: {cause}. If a label is wrong, give the true units with --units (the "
                "ensemble's) or --obs-units."
            )
        if found:
            water = ", taking water as 1000 kg m-3" if found.through_water else ""
            months = ", by each month's length" if found.months else ""
            notes.add(f"Converted {name} in {self.place} from {source} to {target}{water}{months}.")
        return found


def parse_overrides(given: Texts | Mapping[str, str] | None) -> dict[str | None, str]:
    """The true units by variable, with those for all variables under None."""
    if isinstance(given, Mapping):
        return {name: str(units) for name, units in given.items()}
    parts = (text.rpartition("=") for text in texts(given))
    return {name.strip() or None: units.strip() for name, _, units in parts}


def check_overrides(overrides: Mapping[str | None, str], known: Sequence[str], place: str) -> None:
    for name in overrides:
        if name is not None and name not in known:
            raise unknown_name(name, known, kind="compared variable", place=place)


def side_units(
    place: str,
    name: str,
    expression: Expression,
    records: Sequence[Record],
    overrides: Mapping[str | None, str],
) -> SideUnits:
    labels = {each: labels_of(records, each) for each in expression.inputs}
    keys = (key for key in (expression.text, name, None) if key in overrides)
    return SideUnits(place, expression, labels, next((overrides[key] for key in keys), None))


def labels_of(records: Sequence[Record], name: str) -> list[str]:
    return list(
        dict.fromkeys(piece.units for each in records for piece in each.tracks[name].pieces)
    )


def error_conversion(
    name: str, label: str, observed: SideUnits, target: str, *, squared: bool, notes: Notes
) -> Conversion:
    """An error converts by scale alone. A variance may be labelled as its root or its square."""
    if not has_units(label) or any(label in labels for labels in observed.labels.values()):
        label = observed.units
    if squared and has_units(target) and conversion(label, target) is None:
        squared, target = False, f"({target}) ({target})"
    change, power = observed.change(name, label, target, Notes()), 2 if squared else 1
    if change.scale != 1:
        notes.add(f"Converted the error {name} from {label} to the observations' units.")
    return Conversion(change.scale**power, months=change.months * power)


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
    finding = _mismatch(members, observed, labelled[-1].units if labelled else "")
    if finding is None:
        return
    if not labelled or ours.override or theirs.override:
        notes.add(f"For {name}, {finding}. Make sure that the units are the same.")
        return
    said = " and ".join(f"{side.units or 'none'!r} for {side.place}" for side in sides)
    raise InputError(
        f"For {name}, {finding}, which looks like a mistake in the units. The labels are {said}. "
        "Give the true units with --units (the ensemble's) or --obs-units, even if the labels are "
        "right."
    )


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


def _first(labels: Sequence[str]) -> str:
    return next((label for label in labels if has_units(label)), "")
