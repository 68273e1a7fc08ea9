"""Values on the globe, in plain longitude and latitude, with coastlines."""

from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.cm import ScalarMappable
from matplotlib.ticker import MaxNLocator, MultipleLocator

from discrepant.core.arrays import Floats
from discrepant.core.text import degrees
from discrepant.report.plots.style import INK, cells_image

_FEW_PLACES = 500


def draw_map(ax: Axes, lat: Floats, lon: Floats, values: Floats, **colours: Any) -> ScalarMappable:
    """Draw a grid, whose values are latitude by longitude, or else cells that each have a place."""
    image: ScalarMappable
    if lat.ndim == lon.ndim == 1 and values.ndim == 2:
        image = cells_image(ax, _unbroken(lon), lat, values, **colours)
    else:
        known = np.isfinite(values) & np.isfinite(lat) & np.isfinite(lon)
        size = np.clip(60_000 / known.sum().clip(min=1), 1, 30)
        marks: dict[str, Any] = {"s": size, "marker": "s", "linewidths": 0, "rasterized": True}
        if few := known.sum() <= _FEW_PLACES:  # outlined, or a white station would not be seen
            marks |= {"marker": "o", "linewidths": 0.4, "edgecolors": INK, "zorder": 3}
        image = ax.scatter(_unbroken(lon[known]), lat[known], c=values[known], **marks, **colours)
        ax.margins(0.08 if few else 0.02)
    _frame(ax)
    return image


def tick_latitudes(axis: Axis) -> None:
    _tick_degrees(axis, 30)
    axis.set_major_formatter(lambda value, _: degrees(value, "NS"))


def _frame(ax: Axes) -> None:
    (west, east), (south, north) = ax.get_xlim(), np.clip(ax.get_ylim(), -90, 90)
    lon, lat = _coastline()
    for turn in range(int((west + 180) // 360), int((east + 180) // 360) + 1):
        ax.plot(lon + 360 * turn, lat, color=INK, linewidth=0.45, rasterized=True, zorder=1)
    ax.set(xlim=(west, east), ylim=(south, north))
    stretch = 1 / np.cos(np.radians(np.clip((south + north) / 2, -60, 60)))
    if 0.2 < stretch * (north - south) / (east - west) < 2:
        ax.set_aspect(stretch, anchor="W")
    tick_latitudes(ax.yaxis)
    _tick_degrees(ax.xaxis, 60 if east - west < 300 else 90)
    ax.xaxis.set_major_formatter(lambda value, _: degrees(value, "EW"))
    ax.spines[:].set_visible(True)
    ax.tick_params(length=2, labelsize=8)


def _tick_degrees(axis: Axis, step: int) -> None:
    wide = np.ptp(axis.get_view_interval()) > 2.5 * step
    axis.set_major_locator(MultipleLocator(step) if wide else MaxNLocator(5))


def _unbroken(lon: Floats) -> Floats:
    """Longitudes in which a region across the seam, such as 350 to 10, is in one piece."""
    ordered = np.unique(lon)
    if len(ordered) < 2:
        return lon
    gaps = np.diff(ordered)
    if gaps.max() <= 2 * max(360 - np.ptp(ordered), np.median(gaps)):
        return lon
    return np.where(lon > ordered[gaps.argmax()], lon - 360, lon)


@cache
def _coastline() -> Floats:
    """Longitudes and latitudes, with NaN between stretches of coast."""
    lines = files(__package__).joinpath("coastline.txt").read_text("ascii").splitlines()
    numbers = " nan nan ".join(line for line in lines if not line.startswith("#"))
    return np.array(numbers.split(), dtype=float).reshape(-1, 2).T
