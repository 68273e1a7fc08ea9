"""The shape of the discrepancy: curves, interaction surfaces and the fit that it brings."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm

from discrepant.report.outlines.screen import ranked_inputs
from discrepant.report.plots.panel import Panel, chosen
from discrepant.report.plots.style import (
    FOUND,
    GREY,
    INK,
    MODEL,
    SIGNED,
    SOFT,
    colour_bar,
    dots,
    label,
    legend_above,
    name_columns,
    name_rows,
    tick_dates,
)
from discrepant.screening.results.grouped import GroupedScreenResult
from discrepant.screening.results.result import ScreenResult

_FEW_LEVELS = 8


def curve_panels(result: ScreenResult, inputs: Iterable[str] | None = None) -> list[Panel]:
    """A panel an input, all on one vertical scale so that their sizes compare."""
    known = [name for name in ranked_inputs(result).index if name in result.curves]
    names = chosen(inputs, known, "input")
    limits = _common_limits(result, names)
    return [Panel(name, partial(_curve, result, name, limits), height=2.7) for name in names]


def group_curve_panels(result: GroupedScreenResult, inputs: Iterable[str] | None) -> list[Panel]:
    names = chosen(inputs, list(result.inclusion.columns), "input")
    return [Panel(name, partial(_group_curves, result, name)) for name in names]


def surface_panels(result: ScreenResult, pairs: Iterable[str] | None = None) -> list[Panel]:
    names = chosen(pairs, list(result.surfaces), "pair")
    return [Panel(name, partial(_surface, result, name), "half", 3.4) for name in names]


def fit_panels(result: ScreenResult) -> list[Panel]:
    return [
        Panel("observed against predicted", partial(_fit, result), "half", 3.2),
        Panel("errors", partial(_errors, result), "half", 3.2),
    ]


def _common_limits(result: ScreenResult, names: list[str]) -> tuple[float, float] | None:
    """Limits that hold every band and the residuals, but not the wildest outliers."""
    if not names:
        return None
    bands = pd.concat([result.curves[name][["lower", "upper"]] for name in names])
    first, third = np.nanpercentile(result.partial_residuals[names], [5, 95])
    reach = 1.5 * (third - first)
    residuals = result.partial_residuals[names].to_numpy().ravel()
    near = residuals[(residuals >= first - reach) & (residuals <= third + reach)]
    shown = np.concatenate([near, bands.to_numpy().ravel()])
    low, high = np.nanmin(shown), np.nanmax(shown)
    return (low - 0.05 * (high - low), high + 0.05 * (high - low)) if low < high else None


def _curve(result: ScreenResult, name: str, limits: tuple[float, float] | None, ax: Axes) -> None:
    curve, values = result.curves[name], result.values[name]
    residuals = result.partial_residuals[name].to_numpy()
    flagged = name in result.flagged
    colour = FOUND if flagged else SOFT
    ax.axhline(0, color=GREY, linewidth=0.6)
    if _is_category(curve["value"]):
        levels = pd.Index(curve["value"].astype(str))
        places = np.arange(len(levels))
        beside = np.linspace(-0.25, 0.25, len(values))
        dots(ax, levels.get_indexer(pd.Index(values.astype(str))) + beside, residuals)
        ax.vlines(places, curve["lower"], curve["upper"], color=colour, linewidth=2, zorder=3)
        ax.plot(places, curve["effect"], "o", color=colour, markersize=5, zorder=3)
        name_columns(ax, list(levels))
    else:
        along = curve["value"].to_numpy()
        dots(ax, values.to_numpy(), residuals)
        ax.fill_between(along, curve["lower"], curve["upper"], color=colour, alpha=0.25, lw=0)
        mark = "o" if len(along) <= _FEW_LEVELS else ""  # nothing was measured between them
        ax.plot(along, curve["effect"], color=colour, linewidth=1.8, marker=mark, ms=5, zorder=3)
        tick_dates(ax.xaxis, along)
    ax.set_title("Flagged" if flagged else "Not flagged", color=FOUND if flagged else SOFT)
    ax.set_xlabel(label(name, 36), color=INK, weight="bold")
    ax.set(ylabel=_missing(result.observed), ylim=limits)


def _group_curves(result: GroupedScreenResult, name: str, ax: Axes) -> None:
    screenings = [each for each in result.results.values() if name in each.curves]
    curves = [each.curves[name] for each in screenings]
    values = pd.concat(curves)["value"]
    levels = pd.Index(values.unique()) if _is_category(values) else None
    ax.axhline(0, color=GREY, linewidth=0.6)
    for each, curve in zip(screenings, curves, strict=True):
        along = curve["value"].to_numpy() if levels is None else levels.get_indexer(curve["value"])
        colour = FOUND if name in each.flagged else GREY
        ax.plot(along, curve["effect"], color=colour, linewidth=1, alpha=0.6)
    if levels is not None:
        name_columns(ax, list(levels))
    tick_dates(ax.xaxis, values.to_numpy())
    ax.set_xlabel(label(name, 36), color=INK, weight="bold")
    ax.set_ylabel(_missing(screenings[0].observed))


def _surface(result: ScreenResult, pair: str, ax: Axes) -> None:
    first, second = result.interactions.loc[pair, ["first", "second"]]
    grid = result.surfaces[pair].pivot_table(
        index="second", columns="first", values="effect", observed=True
    )
    across, up = _places(grid.columns), _places(grid.index)
    colours = colormaps[SIGNED].reversed()  # red is a model that is too high, as on the maps
    image = ax.pcolormesh(across, up, grid, cmap=colours, norm=CenteredNorm(), rasterized=True)
    if _is_category(grid.columns):
        name_columns(ax, list(grid.columns))
    if _is_category(grid.index):
        name_rows(ax, list(grid.index), 18)
    if not (_is_category(grid.columns) or _is_category(grid.index)):
        ax.set(xlim=ax.get_xlim(), ylim=ax.get_ylim())  # no margin around the surface
        dots(ax, result.values[first].to_numpy(), result.values[second].to_numpy(), INK, size=0.6)
    tick_dates(ax.xaxis, across)
    tick_dates(ax.yaxis, up)
    ax.set(xlabel=label(first), ylabel=label(second, 36))
    colour_bar(ax, image, f"discrepancy in {result.observed}")


def _fit(result: ScreenResult, ax: Axes) -> None:
    rows = result.rows
    dots(ax, rows["model"], rows["observed"], FOUND, label="model")
    dots(ax, rows["corrected"], rows["observed"], MODEL, label="corrected")
    ax.axline((rows["observed"].mean(),) * 2, slope=1, color=SOFT, linewidth=0.8)
    ax.set(title=label(result.observed, 26), xlabel="predicted", ylabel="observed")
    legend_above(ax, markerscale=2)


def _errors(result: ScreenResult, ax: Axes) -> None:
    rows = result.rows
    ax.axhline(0, color=SOFT, linewidth=0.8)
    for column, colour in ("model", FOUND), ("corrected", MODEL):
        dots(ax, rows["model"], rows["observed"] - rows[column], colour, label=column)
    ax.set(title="What is left", xlabel="predicted by the model", ylabel="observed - predicted")
    legend_above(ax, markerscale=2)


def _missing(observed: str) -> str:
    return label(f"discrepancy in {observed}", 28, lines=2)


def _is_category(values: pd.Series | pd.Index) -> bool:
    return values.dtype.kind not in "iufM"


def _places(values: pd.Index) -> Any:
    return np.arange(len(values)) if _is_category(values) else values.to_numpy()
