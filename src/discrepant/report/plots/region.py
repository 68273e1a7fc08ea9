"""The plausible region of `constrain`, and the emulator that found it."""

from collections.abc import Iterable
from functools import partial
from typing import Any, Protocol

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator
from scipy.ndimage import gaussian_filter

from discrepant.calibration.emulation.api import Emulator
from discrepant.calibration.matching.result import ConstrainResult
from discrepant.core.text import percent
from discrepant.report.outlines.constrain import ranked_parameters
from discrepant.report.plots.panel import Panel, Shape, chosen
from discrepant.report.plots.style import (
    FAINT,
    FOUND,
    INK,
    MODEL,
    PALE_MODEL,
    SOFT,
    bare_left,
    colour_bar,
    dots,
    label,
    legend_above,
    name_columns,
    name_rows,
    rows_height,
)

MOST_ROWS = 50
_MOST_IN_PAIRS = 5
_BINS = 12  # across what is plausible: few enough that one is seldom empty by chance
PLAUSIBLE = "#5ba3cf"
BEST: dict[str, Any] = {"marker": "D", "color": FOUND, "mec": "white", "ls": "", "clip_on": False}
_DENSITY = LinearSegmentedColormap.from_list("density", ["#dcecf5", MODEL, "#003a5d"])


class Cloud(Protocol):
    """Settings, and the ranges to draw them in."""

    @property
    def parameters(self) -> pd.DataFrame: ...
    @property
    def samples(self) -> pd.DataFrame: ...
    @property
    def design(self) -> pd.DataFrame: ...


def range_panel(result: ConstrainResult) -> Panel:
    parameters = ranked_parameters(result).head(MOST_ROWS)
    height = rows_height(len(parameters), 0.34) + 0.1
    return Panel("plausible ranges", partial(_ranges, result, parameters), "half", height)


def pair_panel(result: ConstrainResult, parameters: Iterable[str] | None = None) -> Panel:
    """By default, the few parameters that are most constrained."""
    return cloud_panel(result, list(ranked_parameters(result).index), parameters)


def cloud_panel(result: Cloud, ranked: list[str], parameters: Iterable[str] | None) -> Panel:
    names = chosen(parameters, ranked, "parameter")
    names = names[:_MOST_IN_PAIRS] if parameters is None else names
    if len(names) <= 3:
        return Panel("pairs", partial(_pairs, result, names), "half", 1.6 + 1.1 * len(names))
    return Panel("pairs", partial(_pairs, result, names), "wide", 7.0)


def influence_panel(result: ConstrainResult) -> Panel:
    return shares_panel(result.influence[ranked_parameters(result).index], "influence")


def shares_panel(table: pd.DataFrame, quantity: str) -> Panel:
    """Outputs by parameters: the first columns, and the rows with the largest values."""
    table = table.iloc[:, :25].astype(float)
    table = table[table.index.isin(table.max(axis=1).nlargest(MOST_ROWS).index)]
    shape: Shape = "half" if table.shape[1] <= 10 else "wide"
    return Panel(
        quantity, partial(_influence, table, quantity), shape, rows_height(len(table)) + 0.3
    )


def validation_panels(
    result: ConstrainResult | Emulator, outputs: Iterable[str] | None = None
) -> list[Panel]:
    """The outputs that are hardest to predict come first."""
    validated = result.outputs[result.outputs.index.isin(result.validation["output"])]
    names = chosen(outputs, list(validated.sort_values("skill").index), "output")
    return [Panel(name, partial(_validation, result, name), height=2.9) for name in names]


class RangeAxis:
    """One parameter's explored range, laid on the interval from 0 to 1."""

    def __init__(self, result: Cloud, name: str) -> None:
        self.row = result.parameters.to_dict("index")[name]
        self.is_discrete = self.row["scale"] in ("levels", "category")
        self.levels = pd.Index(np.unique(result.design[name]))
        bins = len(self.levels) if self.is_discrete else round(_BINS / max(0.25, self.row["kept"]))
        self.edges = np.linspace(0, 1, bins + 1)

    def place(self, values: Iterable[object]) -> np.ndarray:
        if self.is_discrete:
            found = self.levels.get_indexer(list(values))
            return np.where(found < 0, np.nan, (found + 0.5) / len(self.levels))
        numbers = np.array([self.row["low"], self.row["high"], *values], dtype=float)
        low, high, *rest = np.log(numbers) if self.row["scale"] == "log" else numbers
        return (np.array(rest) - low) / (high - low)

    def ticks(self, shown: bool) -> tuple[np.ndarray, list[str]]:
        if not shown:
            return np.empty(0), []
        ends = self.levels[:: -(-len(self.levels) // 3)] if self.is_discrete else self._inner()
        texts = [label(end, 8) if isinstance(end, str) else f"{end:.4g}" for end in ends]
        return self.place(ends), texts

    def _inner(self) -> np.ndarray:
        """Two or three round values, kept off the ends, where neighbours' labels would meet."""
        low, high = self.row["low"], self.row["high"]
        if self.row["scale"] == "log":
            ends = low * (high / low) ** np.array([0.2, 0.8])
            return np.array([float(f"{end:.2g}") for end in ends])
        values = np.array(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]).tick_values(low, high), float)
        return values[abs(self.place(values) - 0.5) < 0.42][[0, -1]]


def _ranges(result: ConstrainResult, parameters: pd.DataFrame, ax: Axes) -> None:
    for row, name in enumerate(parameters.index):
        axis = RangeAxis(result, name)
        counts, _ = np.histogram(axis.place(result.samples[name]), axis.edges)
        base = row + 0.36
        heights = np.where(counts > 0, np.maximum(0.72 * counts / counts.max(initial=1), 0.05), 0)
        ax.stairs(base - 0.72 * (counts == 0), axis.edges, baseline=base, fill=True, color=FAINT)
        ax.stairs(base - heights, axis.edges, baseline=base, fill=True, color=PLAUSIBLE)
    best = [
        RangeAxis(result, name).place([parameters["best"][name]])[0] for name in parameters.index
    ]
    ax.plot(best, np.arange(len(best)) + 0.2, **BEST)
    name_rows(ax, list(parameters.index))
    ax.set_xticks([0, 1], ["low end", "high end"])
    ax.set(xlim=(0, 1), xlabel="the range explored")
    legend_above(ax, handles=_key()[:3])


def _pairs(result: Cloud, names: list[str], frame: Axes) -> None:
    """A triangle of small axes inside the given ones."""
    frame.set_axis_off()
    ranges = [RangeAxis(result, name) for name in names]
    places = [axis.place(result.samples[name]) for name, axis in zip(names, ranges, strict=True)]
    best = [axis.place([axis.row["best"]]) for axis in ranges]
    size, width = 1 / len(names), 16 if len(names) > 3 else 18
    for row, column in zip(*np.tril_indices(len(names)), strict=True):
        ax = frame.inset_axes((column * size, 1 - (row + 1) * size, 0.93 * size, 0.93 * size))
        across, up = ranges[column], ranges[row]
        if row == column:
            counts, _ = np.histogram(places[row], up.edges)
            ax.stairs(counts, up.edges, fill=True, color=PLAUSIBLE)
            ax.set_ylim(0, 1.1 * counts.max(initial=1))
            bare_left(ax)
        else:
            counts = np.histogram2d(places[row], places[column], [up.edges, across.edges])[0]
            _shade(ax, across.edges, up.edges, counts)
            runs = across.place(result.design[names[column]]), up.place(result.design[names[row]])
            dots(ax, *runs, INK, size=0.5)
            ax.plot(best[column], best[row], **BEST)
            ax.spines[:].set_visible(False)
            ax.set_yticks(*up.ticks(column == 0))
            ax.set(ylim=(0, 1), ylabel=label(names[row], width, 2) if column == 0 else "")
        is_last = row == len(names) - 1
        ax.set_xticks(*across.ticks(is_last))
        ax.set(xlim=(0, 1), xlabel=label(names[column], width, 2) if is_last else "")
    if len(names) > 1:
        frame.legend(handles=_key(), loc="upper right")


def _shade(ax: Axes, across: Any, up: Any, counts: np.ndarray) -> None:
    """Grey where no plausible setting was found, and darker blue the more are."""
    found = counts > 0  # sampling noise is smoothed among these, so the region's edge stays put
    counts = found * gaussian_filter(counts, 0.7) / gaussian_filter(found + 1e-9, 0.7)
    colours = _DENSITY.with_extremes(under=FAINT)
    top = 1.3 * max(counts.max(), 1)
    ax.pcolormesh(across, up, counts, cmap=colours, vmin=0.5, vmax=top, rasterized=True)


def _key() -> list[Artist]:
    return [
        Patch(color=PLAUSIBLE, label="plausible"),
        Patch(color=FAINT, label="none found"),
        Line2D([], [], label="best", **BEST),
        Line2D([], [], color=INK, marker="o", markersize=2, linestyle="", label="members"),
    ]


def _influence(influence: pd.DataFrame, quantity: str, ax: Axes) -> None:
    top = max(np.nanmax(influence.to_numpy(), initial=0), 0.25)
    image = ax.imshow(
        influence, cmap="Blues", vmin=0, vmax=top, aspect="auto", interpolation="none"
    )
    name_rows(ax, list(influence.index), 22)
    name_columns(ax, list(influence.columns), most=25)
    ax.spines["bottom"].set_visible(False)
    colour_bar(ax, image, quantity)


def _validation(result: ConstrainResult | Emulator, name: str, ax: Axes) -> None:
    runs = result.validation[result.validation["output"] == name]
    runs = runs.iloc[:: max(len(runs) // 1500, 1)]
    simulated, predicted, reach = runs["simulated"], runs["predicted"], 1.96 * runs["sd"]
    missed = abs(simulated - predicted) > reach
    if len(runs) <= 400:
        ax.vlines(
            simulated, predicted - reach, predicted + reach, color=PALE_MODEL, lw=0.7, zorder=0
        )
    dots(ax, simulated[~missed], predicted[~missed], MODEL)
    ax.plot(simulated[missed], predicted[missed], "x", color=FOUND, markersize=4, mew=1.1)
    ax.axline((simulated.mean(),) * 2, slope=1, color=SOFT, linewidth=0.8)
    skill, coverage = result.outputs["skill"][name], result.outputs["coverage"][name]
    scores = f"skill {percent(max(skill, 0))}\ncoverage {percent(coverage)}"
    ax.text(0.04, 0.98, scores, transform=ax.transAxes, va="top", size=9, color=SOFT)
    ax.set(title=label(name, 34), xlabel="simulated", ylabel="emulated")
    ax.locator_params(nbins=5)
