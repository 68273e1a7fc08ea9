"""The space of parameter settings, and its map to the unit cube.

A point of the cube is a setting. Points drawn evenly from it are draws from the prior.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from discrepant.core.arrays import Floats
from discrepant.core.errors import InputError, listing
from discrepant.core.notes import Notes
from discrepant.gp.emulator import MIN_RUNS
from discrepant.gp.kernel import Kind
from discrepant.io.columns import describe_row, find_column, mostly_numbers, numbers
from discrepant.io.labels import counts_runs, is_bookkeeping, positions
from discrepant.io.ranges import Choices, Range
from discrepant.io.tables import TableSource, read_table

_MOST_LEVELS = 20
_SAME_ORDER = 0.9999  # a rank correlation of 1, but for ties from rounding
_PLACE = "the design"


@dataclass(frozen=True)
class Space:
    axes: tuple[Range | Choices, ...]

    @property
    def names(self) -> list[str]:
        return [axis.name for axis in self.axes]

    @property
    def kinds(self) -> list[int]:
        return [Kind.CATEGORY if _is_category(axis) else Kind.NUMBER for axis in self.axes]

    def settings(self, points: Floats) -> pd.DataFrame:
        """The settings at points of the cube."""
        return pd.DataFrame({axis.name: axis.values(u) for axis, u in self._pairs(points)})

    def centred(self, points: Floats) -> Floats:
        """The points, moved so that those which are one setting coincide."""
        return np.column_stack(
            [
                u if isinstance(axis, Range) else axis.middles(axis.codes(u))
                for axis, u in self._pairs(points)
            ]
        )

    def inputs_at(self, points: Floats) -> Floats:
        """What the emulator takes, at points of the cube."""
        return np.column_stack(
            [
                axis.positions_at(u)
                if isinstance(axis, Range)
                else (axis.values if axis.ordered else axis.codes)(u)
                for axis, u in self._pairs(points)
            ]
        ).astype(float)

    def inputs_of(self, settings: pd.DataFrame) -> Floats:
        """What the emulator takes, for a table of settings."""
        return np.column_stack(
            [
                axis.positions(column) if isinstance(axis, Range) else column
                for axis, column in self._columns(settings)
            ]
        )

    def points_of(self, settings: pd.DataFrame) -> Floats:
        """The points of the cube at a table of settings, or at the nearest levels."""
        columns = []
        for axis, column in self._columns(settings):
            if isinstance(axis, Range):
                columns.append(axis.shares(column))
            else:
                known = axis.levels.to_numpy(float) if axis.ordered else np.arange(len(axis.levels))
                columns.append(axis.middles(np.abs(column[:, np.newaxis] - known).argmin(axis=1)))
        return np.column_stack(columns)

    def read(self, settings: TableSource) -> tuple[Floats, pd.Index]:
        """The same for settings as a user gives them, with an index for the answers."""
        table = read_table(settings, notes=Notes(), expected=self.names, what="the settings")
        index = settings.index if isinstance(settings, pd.DataFrame) else pd.RangeIndex(len(table))
        return self.inputs_of(table), index

    def _columns(self, settings: pd.DataFrame) -> Iterator[tuple[Range | Choices, Floats]]:
        """Each parameter's values or, for a category, their codes."""
        for axis in self.axes:
            name = find_column(settings, axis.name, place="the settings")
            if isinstance(axis, Choices) and not axis.ordered:
                codes = positions(settings[name], axis.levels, by_number=False)
                column: Floats = np.where(codes < 0, np.nan, codes)
            else:
                column = numbers(settings, name)
            if (bad := np.flatnonzero(~np.isfinite(column))).size:
                row = describe_row(settings, bad[0])
                raise InputError(f"Parameter {name!r} has no usable value on {row}.")
            yield axis, column

    def _pairs(self, points: Floats) -> list[tuple[Range | Choices, Floats]]:
        return list(zip(self.axes, points.T, strict=True))


def _is_category(axis: Range | Choices) -> bool:
    return isinstance(axis, Choices) and not axis.ordered


def find_space(
    design: pd.DataFrame,
    *,
    names: Sequence[str] | None,
    ranges: Sequence[Range | Choices],
    categorical: Sequence[str],
    notes: Notes,
) -> Space:
    """The space that a design explores. What is not stated is read off the design's values."""
    stated = {find_column(design, each.name, place=_PLACE): each for each in ranges}
    categories = {find_column(design, name, place=_PLACE) for name in categorical}
    if names is None:
        chosen = _parameters(design, {*stated, *categories}, notes)
    else:
        chosen = list(dict.fromkeys(find_column(design, name, place=_PLACE) for name in names))
    if fixed := [name for name in chosen if design[name].nunique() < 2]:
        notes.add(f"The design does not vary {listing(map(repr, fixed))}, so that is left out.")
    axes = [
        _axis(design, name, stated.get(name), name in categories, notes)
        for name in chosen
        if name not in fixed
    ]
    if not axes:
        raise InputError("The design has no parameter that varies.")
    if unstated := [a for a in axes if isinstance(a, Range) and a.name not in stated]:
        names = listing(repr(axis.name) for axis in unstated)
        notes.add(
            f"The least and greatest values in the design were taken as the range of {names}."
        )
    space = Space(tuple(axes))
    _note_dependence(space, design, notes)
    return space


def _parameters(design: pd.DataFrame, stated: set[str], notes: Notes) -> list[str]:
    columns = [name for name in design.columns if not is_bookkeeping(design, name)]
    labels = [name for name in columns if name not in stated and _is_label(design[name])]
    if labels:
        notes.add(f"In the design, {listing(map(repr, labels))} only labels the runs.")
    return _without_restatements(design[[n for n in columns if n not in labels]], stated, notes)


def _without_restatements(design: pd.DataFrame, stated: set[str], notes: Notes) -> list[str]:
    """A column that only rises or falls with another, as its logarithm does, is no other one."""
    numeric = design.select_dtypes("number").dropna(axis=1)
    varied = numeric.columns[numeric.nunique() >= max(MIN_RUNS, len(design) / 2)]
    names = sorted(varied, key=lambda name: name not in stated)
    ranks = np.corrcoef(numeric[names].rank().T) if len(names) > 1 else np.eye(len(names))
    copies = {}
    for later, earlier in np.argwhere(np.tril(np.abs(ranks) > _SAME_ORDER, -1))[::-1]:
        if names[later] not in stated:
            copies[names[later]] = names[earlier]
    for copy, original in copies.items():
        notes.add(
            f"In the design, {copy!r} follows from {original!r}, so it is no parameter of its own. "
            "--parameters says which to use."
        )
    return [name for name in design.columns if name not in copies]


def _is_label(column: pd.Series) -> bool:
    if counts_runs(column) or column.dtype.kind == "M":
        return True
    return not mostly_numbers(column) and 2 * column.nunique() > column.count()


def _axis(
    design: pd.DataFrame, name: str, stated: Range | Choices | None, categorical: bool, notes: Notes
) -> Range | Choices:
    column = design[name]
    if isinstance(stated, Choices):
        if len(untried := stated.levels[positions(stated.levels, column, by_number=False) < 0]):
            raise InputError(f"No run has {name!r} at {listing(map(repr, untried))}.")
        return replace(stated, name=name)
    if categorical or not (stated or (mostly_numbers(column) and column.dtype.kind != "b")):
        return Choices(name, pd.Index(sorted(column.dropna().unique())), ordered=False)
    values = numbers(design, name)
    values = np.sort(values[np.isfinite(values)])
    if stated:
        ends = stated.shares(values[[0, -1]])
        if max(abs(ends[0]), abs(1 - ends[1])) > max(0.1, 6 / len(values)):
            notes.add(
                f"The runs have {name!r} from {values[0]:g} to {values[-1]:g}, far from its "
                f"stated range, {stated.low:g} to {stated.high:g}."
            )
        return replace(stated, name=name)
    levels = np.unique(values)
    if len(levels) <= min(_MOST_LEVELS, len(values) / 4):
        notes.add(
            f"{name!r} was kept to the {len(levels)} values that the design has, and read as a "
            "quantity. If they are only codes, name it as categorical."
        )
        return Choices(name, pd.Index(levels), ordered=True)
    linear = Range(name, float(values[0]), float(values[-1]))
    if values[0] * values[-1] > 0:
        log = replace(linear, log=True)
        if _unevenness(linear, values) > _unevenness(log, values) + 1 / np.sqrt(len(values)):
            notes.add(f"{name!r} was put on a log scale, on which the design is more even.")
            return log
    return linear


def _unevenness(axis: Range, ordered: Floats) -> float:
    return float(np.max(np.abs(axis.positions(ordered) - np.linspace(0, 1, len(ordered)))))


def _note_dependence(space: Space, design: pd.DataFrame, notes: Notes) -> None:
    """A parameter derived from others leaves most of the cube unvisited."""
    numeric = [j for j, axis in enumerate(space.axes) if not _is_category(axis)]
    if len(numeric) < 2 or len(design) < 2 * len(numeric) + 5:
        return
    inputs = space.inputs_of(design)[:, numeric]
    unexplained = 1 / np.linalg.inv(np.corrcoef(inputs.T) + 1e-9 * np.eye(len(numeric))).diagonal()
    if tied := [
        repr(space.names[j]) for j, u in zip(numeric, unexplained, strict=True) if u < 0.05
    ]:
        notes.add(
            f"In the design, {listing(tied)} vary together, so the runs cannot tell their effects "
            "apart. If one is derived from others, name only those as the parameters."
        )
