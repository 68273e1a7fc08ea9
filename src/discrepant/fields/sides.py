"""What one side's files hold of a variable."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from discrepant.core.errors import InputError, listing, refuse_above
from discrepant.core.notes import Notes
from discrepant.fields.cell_methods import CellMethods
from discrepant.fields.sources import layouts
from discrepant.fields.sources.headers import Header
from discrepant.fields.sources.layouts import FieldLayout
from discrepant.fields.sources.reading import Recipe
from discrepant.fields.sources.records import Record, Recorder
from discrepant.fields.sources.variables import Expression
from discrepant.fields.space.grids import Scattered
from discrepant.fields.times.statistics import Statistic, stages_towards
from discrepant.fields.times.timelines import Timeline
from discrepant.fields.unit_matching import SideUnits, side_units
from discrepant.io.gridded import opened
from discrepant.io.missing import Missing

MAX_STEP = 100_000_000
"""Values of one member at one time, as read."""


@dataclass(frozen=True, eq=False)
class SideFiles:
    records: list[Record]
    layout: FieldLayout
    units: SideUnits
    member_dim: Hashable | None
    chunk: int
    """The number of members that the files store together."""
    file_order: tuple[Hashable, ...]

    def like(self, other: SideFiles, notes: Notes) -> SideFiles:
        """With records that give the other side's statistic over time."""
        wanted = other._statistic(other.records[0].stored)
        stages = {
            line: stages_towards(self._statistic(line), wanted, notes)
            for line in dict.fromkeys(record.stored for record in self.records)
        }
        return replace(self, records=[replace(e, stages=stages[e.stored]) for e in self.records])

    def recipe(
        self, layout: FieldLayout, units: str, other: SideFiles, missing: Missing, notes: Notes
    ) -> Recipe:
        conversions, final = self.units.conversions(units, other.units, notes)
        if isinstance(layout.grid, Scattered):  # every task carries a copy
            layout = replace(layout, grid=replace(layout.grid, corners=None))
        place, formula = self.units.place, self.units.expression.formula
        return Recipe(place, layout, self.member_dim, conversions, formula, missing, final)

    def _statistic(self, line: Timeline) -> Statistic:
        methods = self.units.declared.methods if self.units.declared else CellMethods()
        return Statistic(self.units.expression.text, self.units.place, methods, line)


def read_side(
    place: str,
    name: str,
    expression: Expression,
    groups: Sequence[Sequence[Header]],
    member_dim: Hashable | None,
    overrides: Mapping[str | None, str],
    notes: Notes,
    beside: Sequence[str] = (),
) -> SideFiles:
    """`beside` are more variables to read at the same times, such as errors."""
    names, recorder = expression.inputs, Recorder(place, notes)
    records = [recorder.record(group, [*names, *beside]) for group in groups]
    layout, chunk, file_order = _layout(records[0], names, member_dim, place, notes)
    units = side_units(place, name, expression, records, overrides)
    return SideFiles(records, layout, units, member_dim, chunk, file_order)


def _layout(
    record: Record, names: Sequence[str], member_dim: Hashable | None, place: str, notes: Notes
) -> tuple[FieldLayout, int, tuple[Hashable, ...]]:
    """The layout of the input with most cells, its members to a chunk, and all its dimensions."""
    found = []
    for name in names:
        piece = record.tracks[name].pieces[0]
        apart = member_dim, piece.time_dim
        with opened(piece.origin) as dataset:
            variable = dataset.variables[name]
            cells = math.prod(size for dim, size in variable.sizes.items() if dim not in apart)
            refuse_above(MAX_STEP, cells, f"values of {name} at one time")
            stored = variable.encoding.get("preferred_chunks", {}).get(member_dim, 1)
            chunk = np.max(variable.chunksizes.get(member_dim, stored))
            layout = layouts.read_layout(dataset, name, apart, place, notes)
            found.append((cells, member_dim in variable.dims, (layout, int(chunk), variable.dims)))
    if member_dim is not None and not any(varies for _, varies, _ in found):
        raise InputError(f"{listing(names)} in the ensemble does not vary along {member_dim}.")
    return max(found, key=lambda each: each[:2])[2]
