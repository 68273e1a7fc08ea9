"""Bringing both sides to the observations' units."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from discrepant.core.errors import InputError, unknown_name
from discrepant.core.names import Texts, texts
from discrepant.core.notes import Notes
from discrepant.fields.options import ENSEMBLE
from discrepant.fields.sources.entries import Entry
from discrepant.fields.sources.records import Record
from discrepant.fields.sources.variables import Expression
from discrepant.fields.times.timelines import step_length
from discrepant.fields.units import Conversion, conversion, has_units, is_known, is_rate, square_of

SINGLE = 2.0**-22
"""The relative error of a few operations in single precision."""


@dataclass(frozen=True, eq=False)
class SideUnits:
    """What one side's files say of a variable's units, and what the user says."""

    place: str
    expression: Expression
    labels: Mapping[str, Sequence[str]]
    """The distinct labels of each input."""
    override: str | None
    inputs: Mapping[str, Entry]
    """What the first member's files say of each input."""
    step: float | None
    """The days that one value stands for."""

    @property
    def entries(self) -> list[Entry]:
        return list(self.inputs.values())

    @property
    def declared(self) -> Entry | None:
        """What the files say of the values, unless a formula makes something else of them."""
        return self.entries[0] if self.expression.formula is None else None

    @property
    def is_single(self) -> bool:
        return all(entry.dtype == np.float32 for entry in self.entries)

    def blur(self, target: str) -> float:
        """How far packing, or rounding before a shift of zero, can have moved a value."""
        if not self.expression.keeps_units:
            return 0.0
        changes = [conversion(self.override or each.units, target) for each in self.entries]
        blurs = (
            entry.packing * change.scale + SINGLE * abs(change.offset)
            for entry, change in zip(self.entries, changes, strict=True)
            if change is not None
        )
        return max(blurs, default=0.0)

    @property
    def units(self) -> str:
        if self.override is not None:
            return self.override
        labels = (label for each in self.labels.values() for label in each)
        return _first(list(labels)) if self.expression.keeps_units else ""

    def conversions(
        self, target: str, other: SideUnits, notes: Notes
    ) -> tuple[dict[str, dict[str, Conversion]], Conversion]:
        """The conversion of each input under each label, and that of a formula's result."""
        if self.override is not None:
            notes.add(f"Took {self.expression.text} in {self.place} to be in {self.override}.")
        keeps = self.expression.keeps_units
        against_difference = other.declared is not None and other.declared.is_difference
        sign = self._sign(other, notes)

        def of_input(name: str, label: str) -> Conversion:
            source = (self.override or label or self.units) if keeps else label
            wanted = target if keeps else _first(self.labels[name])
            by_scale = self.inputs[name].is_difference or (keeps and against_difference)
            found = self.change(name, source, wanted, notes, by_scale=by_scale)
            return replace(found, scale=sign * found.scale)

        inputs = {
            name: {label: of_input(name, label) for label in labels}
            for name, labels in self.labels.items()
        }
        if keeps:
            return inputs, Conversion()
        text = self.expression.text
        return inputs, self.change(text, self.units, target, notes, by_scale=against_difference)

    def _sign(self, other: SideUnits, notes: Notes) -> int:
        """-1 for an ensemble whose flux counts the other way from the observations'."""
        ways = [side.declared and side.declared.positive for side in (self, other)]
        if self.place != ENSEMBLE or set(ways) != {"up", "down"}:
            return 1
        notes.add(
            f"Turned the sign of {self.expression.text} in the ensemble, which is positive "
            f"{ways[0]} where the observations are positive {ways[1]}."
        )
        return -1

    def change(
        self, name: str, source: str, target: str, notes: Notes, *, by_scale: bool = False
    ) -> Conversion:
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
        if by_scale and found.offset:
            notes.add(
                f"Converted {name} in {self.place} from {source} to {target} as a difference, "
                "with no change of zero."
            )
            return replace(found, offset=0.0)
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
    override, first = next((overrides[key] for key in keys), None), records[0]
    inputs = {each: first.tracks[each].pieces[0].entry for each in labels}
    return SideUnits(place, expression, labels, override, inputs, step_length(first.timeline))


def refuse_unlike_totals(ours: SideUnits, theirs: SideUnits) -> None:
    """Rain in mm over three hours and in mm over a day have one label, but not one meaning."""
    running = [side for side in (ours, theirs) if any(e.is_running_total for e in side.entries)]
    if len(running) == 1 and running[0].override is None and running[0].expression.keeps_units:
        raise InputError(
            f"{running[0].expression.text} in {running[0].place} is a total since the start of the "
            "run. Take its differences in time first. If that is done, give the units that it now "
            "has with --units or --obs-units."
        )
    unlike = ours.step and theirs.step and not 0.8 < ours.step / theirs.step < 1.25
    totals = (
        entry.is_total and side.override is None and not is_rate(entry.units)
        for side in (ours, theirs)
        for entry in side.entries
        if side.expression.keeps_units
    )
    if unlike and any(totals):
        raise InputError(
            f"The values are totals over time steps, of {ours.step:g} days in the ensemble and "
            f"{theirs.step:g} in the observations. Give them as rates, such as mm/day or "
            "mm/month, with --units and --obs-units."
        )


def labels_of(records: Sequence[Record], name: str) -> list[str]:
    return list(
        dict.fromkeys(piece.entry.units for each in records for piece in each.tracks[name].pieces)
    )


def error_conversion(
    name: str, label: str, observed: SideUnits, target: str, *, squared: bool, notes: Notes
) -> Conversion:
    """An error converts by scale alone. A variance may be labelled as its root or its square."""
    if not has_units(label) or any(label in labels for labels in observed.labels.values()):
        label = observed.units
    as_root = conversion(label, observed.units) == Conversion()
    if squared and not as_root and (square := conversion(label, square_of(target))) is not None:
        found = Conversion(square.scale)
    else:
        change, power = observed.change(name, label, target, Notes()), 2 if squared else 1
        found = Conversion(change.scale**power, months=change.months * power)
    if found:
        notes.add(f"Converted the error {name} from {label} to the observations' units.")
    return found


def _first(labels: Sequence[str]) -> str:
    return next((label for label in labels if has_units(label)), "")
