"""The parts of the observations, each of which is either sound or flawed.

A small output is one part. A large one is cut into bands of latitude or, without latitudes, into
runs of cells, so that a local flaw does not discredit all of it.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from discrepant.core.arrays import Floats, Integers
from discrepant.core.errors import refuse_above
from discrepant.core.text import degrees
from discrepant.ensemble.data.problem import Block, Problem

MAX_PARTS = 2_000

_MOST_IN_OUTPUT = 6
_FEWEST_CELLS = 8  # in a part of a larger output, on average
_BAND_WIDTHS = np.array([0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 45, 60, 90])


@dataclass(frozen=True, eq=False)
class Parts:
    cells: list[Integers]
    output: Integers
    """Each part's row among the outputs. Those of one output lie in order, side by side."""
    names: pd.Index
    """The output's, with the place within it unless that is the whole."""


def find_parts(problem: Problem, cells: Integers) -> Parts:
    """The parts of these cells of the problem, as positions among them."""
    latitudes = np.concatenate([_latitudes(block) for block in problem.blocks])[cells]
    outputs, starts = np.unique(problem.output[cells], return_index=True)
    found = [
        (own[within], output, f"{problem.outputs.index[output]} {place}".strip())
        for output, own in zip(outputs, np.split(np.arange(len(cells)), starts[1:]), strict=True)
        for within, place in _cut(latitudes[own])
    ]
    refuse_above(MAX_PARTS, len(found), "outputs, or bands of them, to calibrate on")
    members, output, names = zip(*found, strict=True)
    return Parts(list(members), np.array(output), pd.Index(names, name="part"))


def _latitudes(block: Block) -> Floats:
    if "lat" not in block.layout.coords:
        return np.zeros(len(block.tested))
    latitudes = block.layout["lat"].variable.set_dims(dict(block.layout.sizes))
    return np.nan_to_num(latitudes.to_numpy().ravel()[block.tested])


def _cut(latitudes: Floats) -> Iterator[tuple[Integers, str]]:
    count = min(_MOST_IN_OUTPUT, len(latitudes) // _FEWEST_CELLS)
    if count < 2:
        yield np.arange(len(latitudes)), ""
    elif span := np.ptp(latitudes):
        width = _BAND_WIDTHS[np.searchsorted(_BAND_WIDTHS[:-1], span / count)]
        bands = np.minimum(latitudes + 90, 180 - 1e-9, dtype=float) // width
        for band in np.unique(bands):
            edges = (degrees(round(edge * width - 90, 6), "NS") for edge in (band, band + 1))
            yield np.flatnonzero(bands == band), " to ".join(edges)
    else:
        for run in np.array_split(np.arange(len(latitudes)), count):
            yield run, f"cells {run[0] + 1} to {run[-1] + 1}"
