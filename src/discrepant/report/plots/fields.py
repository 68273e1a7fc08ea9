"""Maps and sections of what `check` found in each cell."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap

from discrepant.report.plots.geography import draw_map, tick_latitudes
from discrepant.report.plots.panel import Panel, chosen
from discrepant.report.plots.slices import Slice
from discrepant.report.plots.style import (
    AMOUNT,
    CONCERN,
    FAINT,
    SIGNED,
    cells_image,
    colour_bar,
    label,
    name_columns,
    with_units,
)

QUANTITIES = {
    "miss": "mean minus observed",
    "discrepancy": "discrepancy",
    "significance": "cells out of reach",
    "mean": "ensemble mean",
    "observed": "observed",
    "spread": "ensemble spread",
    "error": "observation error",
    "z": "miss over spread and error",
    "p_value": "p-value",
    "p_published": "p-value of Algorithm 2",
    "emd": "earth mover's distance",
    "kl": "symmetric Kullback-Leibler",
    "bhattacharyya": "Bhattacharyya coefficient",
}
_PLACE = "lat", "lon"
_IN_UNITS = "miss", "discrepancy", "mean", "observed", "spread", "error", "emd"
_VERDICTS = {
    "too low": "#2166ac",
    "maybe low": "#b3d5e8",
    "in reach": "#ffffff",
    "maybe high": "#f9cfb0",
    "too high": "#c2410c",
}
_PRESSURE_NAMES = "plev", "lev", "level", "pressure", "depth"
_PRESSURE_UNITS = "pa", "hpa", "mb", "mbar", "millibar", "millibars"


def field_panels(found: Iterable[Slice], quantities: Iterable[str]) -> list[Panel]:
    """A panel for each slice and quantity. The distances are absent without observation error."""
    quantities = chosen(quantities, list(QUANTITIES), "quantity")
    return [
        _panel(part, name)
        for part in found
        for name in quantities
        if name == "significance" or name in part.whole
    ]


def _panel(part: Slice, quantity: str) -> Panel:
    name, draw = f"{part.name}: {QUANTITIES[quantity]}", partial(_field, part, quantity)
    if _is_map(part):
        return Panel(name, draw, "half", 2.35, margins=(0.45, 1.0, 0.25, 0.3))
    if part.face[-1] == "lat" and part.whole[part.face[0]].dtype.kind in "iuf":
        return Panel(name, draw, "half", 2.6, margins=(0.7, 1.0, 0.3, 0.3))
    return Panel(name, draw, "half", 2.8)


def _is_map(part: Slice) -> bool:
    coords = part.whole.coords
    return all(name in coords and set(coords[name].dims) & set(part.face) for name in _PLACE)


def _field(part: Slice, quantity: str, ax: Axes) -> None:
    cells = part.cells
    values = _signed_verdict(cells) if quantity == "significance" else cells[quantity].to_numpy()
    colours = _colours(part.whole, quantity)
    ax.set_facecolor(FAINT)
    if _is_map(part):
        image = draw_map(ax, cells["lat"].to_numpy(), cells["lon"].to_numpy(), values, **colours)
    else:
        up, across = (cells[dim] for dim in part.face)
        image = _section(ax, up, across, values, **colours)
    ax.set_title(f"{label(part.name, 30)}: {QUANTITIES[quantity]}")
    if quantity == "significance":
        key = colour_bar(ax, image, "")
        key.set_ticks(range(-2, 3), labels=list(_VERDICTS), size=8.5)
        key.ax.tick_params(length=0)
        key.outline.set(visible=True, linewidth=0.4)
    else:
        units = part.units if quantity in _IN_UNITS else ""
        colour_bar(ax, image, units, extend=_overflow(values, colours))


def _signed_verdict(cells: xr.Dataset) -> np.ndarray:
    verdict = cells["verdict"].to_numpy()
    kinds = [verdict == name for name in ("consistent", "suspect", "inconsistent")]
    return np.select(kinds, [0, 1, 2], np.nan) * np.where(cells["miss"] < 0, -1, 1)


def _colours(whole: xr.Dataset, quantity: str) -> dict[str, Any]:
    """One scale for all slices of a variable, not stretched by a few extreme cells."""
    if quantity == "significance":
        return {"cmap": ListedColormap(list(_VERDICTS.values())), "vmin": -2.5, "vmax": 2.5}
    if quantity in ("bhattacharyya", "p_value", "p_published"):
        return {"cmap": f"{CONCERN}_r", "vmin": 0, "vmax": 0.5 if quantity == "p_published" else 1}
    together = ["mean", "observed"] if quantity in ("mean", "observed") else [quantity]
    values = np.concatenate([whole[name].to_numpy().ravel() for name in together])
    values = values[np.isfinite(values)] if np.isfinite(values).any() else np.zeros(1)
    if len(together) == 2:
        low, high = np.percentile(values, [0.5, 99.5])
        return {"cmap": AMOUNT, "vmin": low, "vmax": high}
    top = np.percentile(abs(values), 98.5) or abs(values).max() or 1
    if quantity in ("miss", "discrepancy", "z"):
        return {"cmap": SIGNED, "vmin": -top, "vmax": top}
    return {"cmap": CONCERN if quantity in ("emd", "kl") else AMOUNT, "vmin": 0, "vmax": top}


def _overflow(values: np.ndarray, colours: dict[str, Any]) -> str:
    below, above = (values < colours["vmin"]).any(), (values > colours["vmax"]).any()
    return "both" if below and above else "min" if below else "max" if above else "neither"


def _section(
    ax: Axes, up: xr.DataArray, across: xr.DataArray, values: np.ndarray, **colours: Any
) -> ScalarMappable:
    if up.attrs.get("units") == "Pa":
        up = (up / 100).assign_attrs(up.attrs | {"units": "hPa"})
    x, y = _positions(across), _positions(up)
    image = cells_image(ax, x, y, values, **colours)
    if across.name == "lat":
        tick_latitudes(ax.xaxis)
    else:
        ax.set_xlabel(axis_label(across))
    if across.dtype.kind not in "iuf":
        name_columns(ax, list(across.to_index().astype(str)), most=6)
    if up.dtype.kind not in "iuf":
        rows = y[:: max(len(y) // 6, 1)]
        ax.set_yticks(rows, [label(name, 16) for name in up.to_index().astype(str)[rows]])
    if _increases_downward(up):
        ax.invert_yaxis()
    ax.set_ylabel(axis_label(up))
    ax.spines[:].set_visible(True)
    return image


def axis_label(coordinate: xr.DataArray) -> str:
    return label(with_units(coordinate.name, coordinate.attrs.get("units")), 30)


def _positions(coordinate: xr.DataArray) -> np.ndarray:
    return coordinate.to_numpy() if coordinate.dtype.kind in "iuf" else np.arange(coordinate.size)


def _increases_downward(coordinate: xr.DataArray) -> bool:
    if "positive" in coordinate.attrs:
        return str(coordinate.attrs["positive"]).lower() == "down"
    if "units" in coordinate.attrs and coordinate.name != "depth":
        return str(coordinate.attrs["units"]).lower() in _PRESSURE_UNITS
    return coordinate.name in _PRESSURE_NAMES
