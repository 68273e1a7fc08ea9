"""An ensemble and its observations, read and validated, as plain arrays with their labels."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import xarray as xr

from discrepant.core.arrays import Booleans, Floats, Integers
from discrepant.core.errors import InputError, counted
from discrepant.ensemble.errors.adapters import OnLogScale, Piecewise
from discrepant.ensemble.errors.models import ErrorModel, Gaussian

_GOLDEN = (5**0.5 - 1) / 2


@dataclass(frozen=True, kw_only=True, eq=False)
class Block:
    """One gridded variable, or a whole table. Arrays run over all its cells, flattened."""

    name: str
    members: Any
    """Members by cells, with NaN for what is missing. It may lie on disk: use `read`."""
    layout: xr.DataArray
    """The observation, with the cells' dimensions and coordinates."""
    observed: Floats
    area: Floats
    output: Integers
    """Each cell's row in the problem's `outputs`."""
    tested: Integers = field(default_factory=lambda: np.arange(0))
    """The positions of the cells that are tested, in the order of their outputs."""
    error: ErrorModel | None
    error_words: str = ""
    units: str = ""
    unit_labels: str = ""
    """What the files say of the units, in words. Empty if nothing, or if it was overridden."""
    turn: float = 0
    """For a direction, one whole turn in its units."""
    is_table: bool = False
    """In a table each cell is a variable of its own, with its own units."""
    least: Floats | None = None
    """On the log scale, the value that stands in for zero in each cell."""

    def read(self, cells: Integers) -> Floats:
        """Members by these cells. Do not write to it."""
        in_a_row = cells.size and (np.diff(cells) == 1).all()
        values = self.members[:, slice(int(cells[0]), int(cells[-1]) + 1) if in_a_row else cells]
        return values if self.least is None else np.log(np.maximum(values, self.least[cells]))

    def on_log_scale(self, least: Floats) -> Self:
        error = None if self.error is None else OnLogScale(self.error, least)
        observed = np.log(np.maximum(self.observed, least))
        return replace(self, observed=observed, error=error, least=least)

    def spread_out(self, values: Any, fill: Any = np.nan) -> Any:
        """Values whose last axis is the tested cells, in the observation's shape."""
        rows = values.shape[:-1]
        whole = np.full((*rows, self.layout.size), fill, values.dtype)
        whole[..., self.tested] = values
        return whole.reshape((*rows, *self.layout.shape))


@dataclass(frozen=True, kw_only=True, eq=False)
class Problem:
    """What `check` tests. The properties run over the tested cells of all blocks, in one order."""

    blocks: tuple[Block, ...]
    outputs: pd.DataFrame
    """A row for each output with a tested cell: its `units`, `variable`, `season` and `region`."""
    labels: pd.Index | None
    """The members' labels, if the ensemble has any."""
    design: pd.DataFrame | None = None
    """Each member's row of the design, without its label, if a design was given."""
    positions: Integers
    """Each member's row in the input."""
    weights: Floats
    """They sum to 1. A member with none, such as a run not from the prior, is not tested."""
    groups: Integers | None = None
    """Where members share settings, a number for each one's group."""
    correlation_known: bool
    """If not, the tests allow for a range of correlations between the errors."""
    traits: pd.DataFrame = field(default_factory=pd.DataFrame)
    """The ensemble's and the design's other columns, with a row for each member of the input."""
    least: tuple[Floats, ...] | None = None
    """If the log scale was asked for, each block's stand-in for zero."""
    notes: tuple[str, ...] = ()
    settings: dict[str, str]

    @property
    def names(self) -> pd.Index:
        """The members' labels, or else their positions."""
        labels = self.positions if self.labels is None else self.labels.to_numpy()
        return pd.Index(labels, name="member", dtype=labels.dtype)

    def voters(self) -> Booleans:
        """Which members are tested. There must be two."""
        voting = self.weights > 0
        if (count := int(voting.sum())) < 2:
            raise InputError(f"The ensemble has {counted(count, 'usable member')}; it needs two.")
        return voting

    def take(self, rows: Integers) -> Self:
        """The same, with only these members."""
        if np.array_equal(rows, np.arange(len(self.weights))):
            return self
        return replace(
            self,
            blocks=tuple(replace(b, members=b.members.take(rows, axis=0)) for b in self.blocks),
            labels=None if self.labels is None else self.labels[rows],
            design=None if self.design is None else self.design.iloc[rows],
            groups=None if self.groups is None else pd.factorize(self.groups[rows])[0],
            positions=self.positions[rows],
            weights=self.weights[rows] / (self.weights[rows].sum() or 1),
        )

    def only_voters(self) -> Self:
        """The same, without the members that have no weight."""
        return self.take(np.flatnonzero(self.voters()))

    def sample(self, most: int) -> Booleans:
        """About this many of the cells, spread evenly over every output."""
        if len(self.observed) <= most:
            return np.full(len(self.observed), True)
        counts = np.bincount(self.output)
        quota = np.clip(most // len(counts), 1, counts)
        # Steps of the golden ratio fall evenly, and never in step with a grid's rows.
        turn = np.arange(quota.sum()) - np.repeat(np.cumsum(quota) - quota, quota)
        within = (turn * _GOLDEN % 1 * np.repeat(counts, quota)).astype(int)
        kept = np.repeat(quota == counts, counts)
        kept[np.repeat(self.starts, quota) + within] = True
        return kept

    def only_cells(self, kept: Booleans) -> Self:
        """The same, testing only these of its cells. Each output must keep one."""
        if kept.all():
            return self
        pairs = zip(self.blocks, self.by_block(kept), strict=True)
        return replace(self, blocks=tuple(replace(b, tested=b.tested[own]) for b, own in pairs))

    def scaled(self) -> Self:
        """The problem on the scale on which it is tested: itself, or its logarithms."""
        if self.least is None:
            return self
        pairs = zip(self.blocks, self.least, strict=True)
        return replace(self, blocks=tuple(b.on_log_scale(low) for b, low in pairs), least=None)

    def members(self) -> Floats:
        """Members by cells, all in memory."""
        return np.hstack([block.read(block.tested) for block in self.blocks])

    @cached_property
    def observed(self) -> Floats:
        return np.concatenate([block.observed[block.tested] for block in self.blocks])

    @cached_property
    def area(self) -> Floats:
        return np.concatenate([block.area[block.tested] for block in self.blocks])

    @cached_property
    def output(self) -> Integers:
        """Each cell's row in `outputs`. It never decreases."""
        return np.concatenate([block.output[block.tested] for block in self.blocks])

    @cached_property
    def variable(self) -> Integers:
        """Each cell's variable, numbered from 0."""
        return pd.factorize(self.outputs["variable"])[0][self.output]

    @cached_property
    def error(self) -> ErrorModel:
        """The observation error, which is of size zero where none was given."""
        models = tuple((block.error or Gaussian(0.0)).take(block.tested) for block in self.blocks)
        owner = np.repeat(np.arange(len(models)), [len(block.tested) for block in self.blocks])
        return models[0] if len(models) == 1 else Piecewise(models, owner)

    @cached_property
    def starts(self) -> Integers:
        """Each output's first cell."""
        return np.flatnonzero(np.diff(self.output, prepend=-1))

    def least_by_output(self, values: Floats) -> Floats:
        return np.minimum.reduceat(values, self.starts)

    def by_block(self, values: Any) -> list[Any]:
        """Values whose last axis is the tested cells, cut into one array a block."""
        ends = np.cumsum([len(block.tested) for block in self.blocks])
        return np.split(values, ends[:-1], axis=-1)
