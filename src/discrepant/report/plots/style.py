"""Colours, type and labels that all figures share."""

import math
import textwrap
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.cm import ScalarMappable
from matplotlib.colorbar import Colorbar
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

from discrepant.core.text import printable

# Okabe and Ito's colours, which stay distinct under the common kinds of colour blindness.
FOUND = "#d55e00"
MODEL = "#0072b2"
DOUBT = "#e69f00"
PALE_MODEL = "#b3d5e8"
INK = "#1b2430"
SOFT = "#566170"
GREY = "#9aa4b1"
FAINT = "#e4e7eb"

AMOUNT = "YlGnBu"
SIGNED = "RdBu_r"
CONCERN = "YlOrBr"

_SETTINGS: dict[Any, Any] = {
    "font.family": "sans-serif",
    "font.sans-serif": ["Arial", "Liberation Sans", "DejaVu Sans"],
    "font.size": 9.5,
    "figure.facecolor": "white",
    "axes.facecolor": "white",
    "text.color": INK,
    "text.usetex": False,
    "text.parse_math": True,
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.titley": 1.0,  # a fixed place spares Matplotlib a slow search for one
    "axes.labelcolor": SOFT,
    "axes.edgecolor": GREY,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.limits": (-4, 6),
    "grid.color": FAINT,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": SOFT,
    "ytick.labelcolor": SOFT,
    "xtick.labelsize": 9,
    "ytick.labelsize": 9,
    "legend.frameon": False,
    "legend.fontsize": 9,
    "legend.handlelength": 1.2,
    "legend.handletextpad": 0.5,
    "legend.columnspacing": 1.2,
    "svg.fonttype": "none",  # text stays text, and the browser finds a font for any script
    "svg.hashsalt": "discrepant",  # one result gives one page, byte for byte
    "svg.image_inline": True,
    "savefig.bbox": "standard",
}


def style(*, alone: bool = False) -> AbstractContextManager[None]:
    """Our settings for the time being: over the user's own, or else `alone`."""
    return matplotlib.style.context(_SETTINGS, after_reset=alone)


def label(name: object, width: int = 44, lines: int = 1) -> str:
    """A user's name, cut to fit, that Matplotlib will not take for mathematics."""
    text = " ".join(printable(name).split())
    room = width * lines
    if len(text) > room:  # long names tend to differ at their ends, so the middle goes
        text = f"{text[: room // 2]}…{text[-(room // 2 - 1) :]}"
    return "\n".join(textwrap.wrap(text, width)).replace("$", r"\$")


def with_units(name: object, units: str | None) -> str:
    return f"{name} ({units})" if units and units != "1" else str(name)


def name_rows(ax: Axes, names: Sequence[object], width: int = 26, lines: int = 1) -> None:
    """Put names down the left, the first at the top, at heights 0, 1, 2 and so on."""
    ax.set_yticks(range(len(names)), [label(name, width, lines) for name in names], color=INK)
    ax.set_ylim(len(names) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)


def name_columns(ax: Axes, names: Sequence[object], most: int = 14) -> None:
    """Put names along the bottom, at 0, 1, 2 and so on. Crowded ones slant, then thin out."""
    places = range(0, len(names), math.ceil(len(names) / most))
    shown = [label(names[place], 18) for place in places]
    crowded = len(shown) * max(map(len, shown)) > 32
    slant: dict[str, Any] = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"}
    ax.set_xticks(places, shown, **(slant if crowded else {}))


def tick_dates(axis: Axis, values: np.ndarray) -> None:
    if values.dtype.kind == "M":
        locator = AutoDateLocator(minticks=2, maxticks=5)
        axis.set_major_locator(locator)
        axis.set_major_formatter(ConciseDateFormatter(locator))


def rows_height(count: int, each: float = 0.3) -> float:
    """The height in inches of a panel with so many named rows."""
    return 1.15 + count * (each if count <= 12 else 0.2)


def legend_above(ax: Axes, **options: Any) -> None:
    """A key in one line over the top right corner, where it cannot hide any data."""
    ax.legend(
        loc="lower right",
        bbox_to_anchor=(1, 1),
        borderaxespad=0.35,
        borderpad=0,
        ncols=4,
        **options,
    )


def colour_bar(ax: Axes, image: ScalarMappable, text: str, **options: Any) -> Colorbar:
    bar = ax.figure.colorbar(image, cax=ax.inset_axes((1.025, 0, 0.028, 1)), **options)
    bar.set_label(label(text, 30, lines=2))
    bar.outline.set_visible(False)
    bar.ax.tick_params(length=2)
    return bar


def cells_image(ax: Axes, x: Any, y: Any, values: np.ndarray, **colours: Any) -> ScalarMappable:
    """Values on y by x, given the cells' centres in any order. An image is quick at any size."""
    rows, columns = np.argsort(y), np.argsort(x)
    return ax.pcolorfast(
        _edges(x[columns]), _edges(y[rows]), values[np.ix_(rows, columns)], **colours
    )


def _edges(centres: np.ndarray) -> np.ndarray:
    beyond = np.pad(centres.astype(float), 1, "reflect", reflect_type="odd")
    return (beyond[:-1] + beyond[1:]) / 2


def dots(
    ax: Axes, x: Any, y: Any, colour: str = GREY, *, size: float = 1.0, **options: Any
) -> None:
    """A cloud of points, smaller and fainter the more there are."""
    count = max(len(x), 1)
    ax.plot(
        x,
        y,
        "o",
        color=colour,
        markersize=size * min(max(10 * count**-0.22, 1.2), 4.5),
        markeredgewidth=0,
        alpha=min(max(3 * count**-0.27, 0.2), 0.85),
        rasterized=count > 400,
        zorder=1,
        **options,
    )


def histogram(
    ax: Axes, values: np.ndarray, colour: str, *, weights: Any = None, fill: bool = True
) -> None:
    """A density, in as many bins as suit the number of values."""
    known = np.isfinite(values)
    if not known.any():
        return
    low, high = values[known].min(), values[known].max()
    if high - low <= 1e-12 * max(abs(low), abs(high)):
        ax.axvline(low, color=colour, linewidth=4)
        return
    edges = np.linspace(low, high, min(max(math.isqrt(known.sum()) + 3, 6), 40))
    weights = None if weights is None else np.asarray(weights)[known]
    heights, _ = np.histogram(values[known].astype(float), edges, weights=weights, density=True)
    ax.stairs(heights, edges, color=colour, fill=fill)


def bare_left(ax: Axes) -> None:
    """Drop a vertical axis whose numbers mean nothing to the reader."""
    ax.set_yticks([])
    ax.spines["left"].set_visible(False)
