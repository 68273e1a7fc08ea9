"""A record's values as they are compared: converted, derived, sampled and interpolated."""

import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from discrepant.core.arrays import Floats, Integers
from discrepant.core.errors import InputError
from discrepant.core.formula import Formula
from discrepant.core.notes import Notes
from discrepant.fields.options import BLOCK
from discrepant.fields.sources.blocks import BlockReader
from discrepant.fields.sources.layouts import FieldLayout
from discrepant.fields.sources.records import Record
from discrepant.fields.sources.zeros import look_like_gaps
from discrepant.fields.space.grids import is_map
from discrepant.fields.space.interpolation import Interpolation
from discrepant.fields.times.timelines import Timeline, month_lengths
from discrepant.fields.unit_aliases import MEAN_MONTH
from discrepant.fields.units import Conversion
from discrepant.fields.weights import Weights
from discrepant.io.missing import Missing


@dataclass(frozen=True, eq=False)
class Sampling:
    """Where each observed place lies in the ensemble."""

    cells: Integers
    """The horizontal cell of each, or -1."""
    steps: Mapping[Timeline, Weights] | None = None
    """If each has a time of its own: the weight of each step (a column) in each (a row)."""

    @property
    def blends(self) -> bool:
        """Whether any reading takes more than one step."""
        return any(np.diff(each.indptr).max() > 1 for each in (self.steps or {}).values())


@dataclass(frozen=True, eq=False)
class Recipe:
    """How one side's values are made from its files."""

    place: str
    layout: FieldLayout
    member_dim: Hashable | None
    conversions: Mapping[str, Mapping[str, Conversion]]
    """For each variable to be read, the conversion for each label that a file gives it."""
    formula: Formula | None
    missing: Missing
    final: Conversion = Conversion()  # noqa: RUF009
    """From the formula's units."""
    error: str | None = None
    """If given, the values are this error variable's, wherever the others have a value."""
    squared: bool = False
    levels: Interpolation | None = None
    sampling: Sampling | None = None

    @property
    def cells(self) -> tuple[int, int]:
        """The number of levels and suchlike, and of horizontal cells, that it gives."""
        others, cells = self.layout.cells
        return (
            others if self.levels is None else self.levels.count,
            cells if self.sampling is None else len(self.sampling.cells),
        )

    @property
    def size(self) -> int:
        """The most values that one member has at one time, as read or as given."""
        return max(math.prod(self.layout.cells), math.prod(self.cells))


class Reader:
    """Reads some members of a record."""

    def __init__(self, record: Record, recipe: Recipe, members: slice, notes: Notes) -> None:
        self._record, self._recipe, self._notes = record, recipe, notes
        self._terms = recipe.levels.terms if recipe.levels else {}
        names = [*recipe.conversions, *self._terms.values()]
        self._blocks = BlockReader(
            record, recipe.layout, names, recipe.member_dim, members, recipe.place, notes
        )
        self.shape = members.stop - members.start, *recipe.cells
        self.suspects: set[str] = set()
        """The variables in which it has met zeros that seem to stand for no value."""
        self._most = max(1, BLOCK // (self.shape[0] * recipe.size))

    def __call__(self, steps: Integers) -> Floats:
        """The values at some steps, by member, step, level and horizontal cell."""
        sampling = self._recipe.sampling
        if sampling is not None and sampling.steps is not None:
            return self._at_own_times(sampling.cells, sampling.steps[self._record.timeline])
        read = self._stored
        for stage in self._record.stages:
            read = partial(stage, read, most=self._most)
        return read(steps)

    def close(self) -> None:
        self._blocks.close()

    def _stored(self, steps: Integers) -> Floats:
        levels, sampling = self._recipe.levels, self._recipe.sampling
        if levels is None and sampling is None:
            return self._values(steps)
        blocks = []
        for start in range(0, len(steps), self._most):
            values, terms = self._columns(steps[start : start + self._most])
            if sampling is not None:
                values = np.where(sampling.cells >= 0, values[..., sampling.cells], np.nan)
                terms = {term: each[..., sampling.cells] for term, each in terms.items()}
            blocks.append(values if levels is None else levels(values, terms))
        return np.concatenate(blocks, axis=1)

    def _at_own_times(self, cells: Integers, weights: Weights) -> Floats:
        """One step that holds every reading of a track."""
        levels, by_step = self._recipe.levels, weights.tocsc()
        total = np.zeros((self.shape[0], 1, *self.shape[1:]))
        total[..., (cells < 0) | (np.diff(weights.indptr) == 0)] = np.nan
        used = np.flatnonzero(np.diff(by_step.indptr))
        for start in range(0, len(used), self._most):
            steps = used[start : start + self._most]
            part = by_step[:, steps].tocoo()
            field, terms = self._columns(steps)
            values, *picked = (
                np.moveaxis(each[:, part.col, :, cells[part.row]], 0, -1)[:, None]
                for each in (field, *terms.values())
            )
            if levels is not None:
                values = levels(values, dict(zip(terms, picked, strict=True)), part.row)
            np.add.at(total.T, part.row, (values * part.data).T)
        return total

    def _columns(self, steps: Integers) -> tuple[Floats, dict[str, Floats]]:
        """The values, and the terms that say where their levels lie."""
        values = self._values(steps)
        terms = {
            term: np.concatenate([e for e, *_ in self._blocks.runs(name, steps, Missing())], axis=1)
            for term, name in self._terms.items()
        }
        return values, {term: np.broadcast_to(each, values.shape) for term, each in terms.items()}

    def _values(self, steps: Integers) -> Floats:
        recipe = self._recipe
        inputs = {name: self._variable(name, steps) for name in recipe.conversions}
        values = next(iter(inputs.values()))
        if recipe.formula is not None:
            values = self._converted(self._derived(recipe.formula, inputs), recipe.final, steps)
        if recipe.error is not None:
            error = inputs[recipe.error]
            if (error < 0).any():
                raise InputError(f"The error {recipe.error} has negative values.")
            values = np.where(np.isnan(values), np.nan, np.sqrt(error) if recipe.squared else error)
        return np.broadcast_to(values, (self.shape[0], len(steps), *recipe.layout.cells))

    def _variable(self, name: str, steps: Integers) -> Floats:
        recipe, blocks = self._recipe, []
        is_settled = name == recipe.error or recipe.missing.settles(name, 0)
        for values, units, run in self._blocks.runs(name, steps, recipe.missing):
            looked_for = is_map(recipe.layout.grid) and not (is_settled or name in self.suspects)
            if looked_for and look_like_gaps(values, units):
                self.suspects.add(name)
            blocks.append(self._converted(values, recipe.conversions[name][units], run))
        return blocks[0] if len(blocks) == 1 else np.concatenate(blocks, axis=1)

    def _converted(self, values: Floats, change: Conversion, steps: Integers) -> Floats:
        if not change.months:
            return change(values)
        lengths = month_lengths(self._record.stored)[steps, None, None]
        return change(values) * (lengths / MEAN_MONTH) ** change.months

    def _derived(self, formula: Formula, inputs: Mapping[str, Floats]) -> Floats:
        doubles = {name: inputs[name].astype(float) for name in formula.names}
        values = np.asarray(formula.evaluate(doubles), float)
        known = ~np.isnan(sum(doubles.values()))  # a comparison would turn missing into false
        if (known & ~np.isfinite(values)).any():
            self._notes.add(f"Where {formula.text} has no finite value, it was taken as missing.")
        return np.where(known & np.isfinite(values), values, np.nan)
