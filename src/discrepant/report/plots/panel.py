"""A panel is one set of axes and how to fill it. Figures and the report both lay panels out."""

import base64
import io
import math
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
lazy import matplotlib.pyplot as plt  # picks a window system, which a report has no use for

from discrepant.core.errors import InputError, counted, refuse_above, unknown_name
from discrepant.core.names import texts
from discrepant.report.plots.style import style

Shape = Literal["third", "half", "wide"]
"""How much of the page's width a panel takes."""
type SomeAxes = Axes | Sequence[Axes] | np.ndarray | None

MOST_PANELS = 200
_NO_METADATA = dict.fromkeys(["Creator", "Date", "Format", "Type"])
_INCHES = {"third": 3.45, "half": 4.9, "wide": 8.0}


@dataclass(frozen=True)
class Panel:
    name: str
    draw: Callable[[Axes], object]
    shape: Shape = "third"
    height: float = 2.6
    margins: tuple[float, float, float, float] | None = None
    """Inches to the left, right, bottom and top, for panels that must line up on the page."""

    @property
    def width(self) -> float:
        return _INCHES[self.shape]

    @cached_property
    def data_url(self) -> str:
        """The panel as an SVG image that a page can hold."""
        svg = io.BytesIO()
        with style(alone=True), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser has its own fonts
            figure = Figure(figsize=(self.width, self.height))
            self.draw(figure.add_subplot())
            self._fit(figure)
            figure.savefig(svg, format="svg", dpi=170, metadata=_NO_METADATA)
        return f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}"

    def _fit(self, figure: Figure) -> None:
        if self.margins is None:
            figure.tight_layout(pad=0.5)
            figure.set_layout_engine(None)  # or saving would draw everything twice
        else:
            left, right, bottom, top = np.divide(self.margins, [self.width] * 2 + [self.height] * 2)
            figure.subplots_adjust(left, bottom, 1 - right, 1 - top)


def chosen(wanted: Iterable[str] | None, known: Sequence[str], kind: str) -> list[str]:
    """The names that the user asked for, or else all of them."""
    names = texts(known if wanted is None else wanted)
    for name in set(names).difference(known):
        raise unknown_name(name, known, kind=kind, place="this result")
    return names


def draw_one(panel: Panel, ax: Axes | None) -> Axes:
    return draw_all([panel], ax)[0]


def draw_all(panels: Sequence[Panel], axes: SomeAxes) -> np.ndarray:
    """Draw panels on the given axes, or on a new figure, and return the axes used."""
    if not panels:
        raise InputError("This result has nothing for this figure to show.")
    refuse_above(MOST_PANELS, len(panels), "panels")
    with style():
        used = _new_axes(panels) if axes is None else np.ravel(np.asarray(axes, dtype=object))
        if len(used) < len(panels):
            raise InputError(
                f"This figure has {counted(len(panels), 'panel')}, so it needs as many axes, "
                f"not {len(used)}."
            )
        for panel, ax in zip(panels, used, strict=False):
            panel.draw(ax)
    return used[: len(panels)]


def _new_axes(panels: Sequence[Panel]) -> np.ndarray:

    width, height = max(p.width for p in panels), max(p.height for p in panels)
    in_one_row = len(panels) * width <= 11
    columns = len(panels) if in_one_row else math.ceil(math.sqrt(len(panels)))
    rows = math.ceil(len(panels) / columns)
    figure = plt.figure(figsize=(columns * width, rows * height), layout="constrained")
    return np.array([figure.add_subplot(rows, columns, at + 1) for at in range(len(panels))])
