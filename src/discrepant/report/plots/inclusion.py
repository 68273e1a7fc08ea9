"""Which inputs are flagged: in one screening, across groups, and before and after a repair."""

from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from discrepant.core.text import number, probability
from discrepant.report.outlines.grouped import open_questions
from discrepant.report.outlines.screen import ranked_inputs
from discrepant.report.plots.panel import Panel
from discrepant.report.plots.style import (
    CONCERN,
    FAINT,
    FOUND,
    GREY,
    MODEL,
    SOFT,
    colour_bar,
    label,
    legend_above,
    name_columns,
    name_rows,
    rows_height,
)
from discrepant.screening.results.compare import Comparison
from discrepant.screening.results.grouped import GroupedScreenResult
from discrepant.screening.results.joint import JointScreenResult
from discrepant.screening.results.result import ScreenResult

_MOST_ROWS = 60


def inclusion_panels(result: ScreenResult, most: int = _MOST_ROWS) -> list[Panel]:
    """Two panels with the same rows: how sure, and how large."""
    inputs = ranked_inputs(result).head(most)
    height = rows_height(len(inputs))
    return [
        Panel("inclusion", partial(_inclusion, result, inputs), "half", height),
        Panel("effect size", partial(_effect_size, result, inputs), "half", height),
    ]


def group_panel(result: GroupedScreenResult) -> Panel:
    boxes = pd.concat([_likeliest(result), open_questions(result)], axis=1)
    height = rows_height(boxes.shape[1], 0.42) + 0.3
    return Panel("inclusion by group", partial(_boxes, result, boxes), "half", height)


def group_grid_panel(result: GroupedScreenResult) -> Panel:
    draw = partial(_grid, _likeliest(result), result.by, "group")
    return Panel("each group", draw, "half", group_panel(result).height)


def output_grid_panel(result: JointScreenResult) -> Panel:
    inclusion = _likeliest(result)
    draw = partial(_grid, inclusion, "output", "output")
    return Panel("each output", draw, "half", rows_height(inclusion.shape[1], 0.42) + 0.3)


def comparison_panels(result: Comparison) -> list[Panel]:
    inputs = result.inputs.sort_values("effect_before", ascending=False).head(_MOST_ROWS)
    height = rows_height(len(inputs))
    axes = {"effect": f"effect on {result.observed}", "inclusion": "inclusion probability"}
    return [
        Panel(measure, partial(_before_and_after, inputs, measure, text), "half", height)
        for measure, text in axes.items()
    ]


def _likeliest(result: GroupedScreenResult | JointScreenResult) -> pd.DataFrame:
    inclusion = result.inclusion
    return inclusion[inclusion.mean().nlargest(_MOST_ROWS).index]


def _inclusion(result: ScreenResult, inputs: pd.DataFrame, ax: Axes) -> None:
    rows = np.arange(len(inputs))
    ax.barh(rows, 1, 0.62, color=FAINT, alpha=0.5)
    ax.barh(rows, inputs["inclusion"], 0.62, color=_colours(result, inputs))
    name_rows(ax, list(inputs.index))
    part = f" (top {len(inputs)} of {len(result.inputs)})" * (len(inputs) < len(result.inputs))
    ax.set_title(f"Is it mishandled?{part}")
    if result.method == "rdvs":
        ax.set_xticks([0, 1], ["inert", "active"])
        ax.set(xlim=(0, 1), xlabel="decision")
        return
    for row, value in enumerate(inputs["inclusion"]):
        ax.text(1.02, row, probability(value), va="center_baseline", size=9)
    ax.axvline(result.threshold, color=SOFT, linewidth=0.8, linestyle=(0, (3, 3)))
    ax.set(xlim=(0, 1), xlabel="inclusion probability")


def _effect_size(result: ScreenResult, inputs: pd.DataFrame, ax: Axes) -> None:
    bars = ax.barh(range(len(inputs)), inputs["effect"], 0.62, color=_colours(result, inputs))
    flagged = inputs.index.isin(result.flagged)
    sizes = [
        number(size) if shown else "" for size, shown in zip(inputs["effect"], flagged, strict=True)
    ]
    ax.bar_label(bars, sizes, padding=4, size=9, bbox={"fc": "white", "lw": 0, "pad": 1})
    noise = result.noise["mean"]
    ax.axvline(noise, color=MODEL, linewidth=1, label="noise")
    legend_above(ax)
    name_rows(ax, list(inputs.index))
    ax.set_xlim(0, 1.18 * np.nanmax([*inputs["effect"], noise, 0]) or 1)
    ax.set(xlabel=label(f"effect on {result.observed}"), title="By how much?")


def _colours(result: ScreenResult, inputs: pd.DataFrame) -> list[str]:
    return [FOUND if above else GREY for above in inputs["inclusion"] > result.threshold]


def _boxes(result: GroupedScreenResult, boxes: pd.DataFrame, ax: Axes) -> None:
    for row, (_, column) in enumerate(boxes.items()):
        values = column.dropna().to_numpy()
        if not len(values):
            continue
        colour = FOUND if np.median(values) > result.threshold else SOFT
        low, first, median, third, high = np.percentile(values, [0, 25, 50, 75, 100])
        ax.hlines(row, low, high, color=colour, linewidth=0.8)
        ax.barh(row, third - first, 0.6, left=first, color=colour, alpha=0.25)
        ax.vlines(median, row - 0.3, row + 0.3, color=colour, linewidth=2.2)
        beside = row + np.linspace(-0.2, 0.2, len(values) + 2)[1:-1]
        ax.plot(values, beside, "o", color=colour, markersize=2.5, markeredgewidth=0, alpha=0.7)
    ax.axvline(result.threshold, color=SOFT, linewidth=0.8, linestyle=(0, (3, 3)))
    name_rows(ax, list(boxes.columns), lines=2 if boxes.shape[1] <= 12 else 1)
    ax.set(xlim=(-0.02, 1.02), xlabel="inclusion probability", title="Over all groups")


def _grid(inclusion: pd.DataFrame, by: str, kind: str, ax: Axes) -> None:
    image = ax.imshow(
        inclusion.T, cmap=CONCERN, vmin=0, vmax=1, aspect="auto", interpolation="none"
    )
    name_rows(ax, list(inclusion.columns), 20)
    name_columns(ax, list(inclusion.index), most=8)
    ax.set(xlabel=label(by), title=f"In each {kind}")
    colour_bar(ax, image, "probability")


def _before_and_after(inputs: pd.DataFrame, measure: str, text: str, ax: Axes) -> None:
    rows = np.arange(len(inputs))
    ax.barh(rows - 0.18, inputs[f"{measure}_before"], 0.34, color=GREY, label="before")
    ax.barh(rows + 0.18, inputs[f"{measure}_after"], 0.34, color=MODEL, label="after")
    name_rows(ax, list(inputs.index))
    legend_above(ax)
    ax.set_xlim(0, 1 if measure == "inclusion" else None)
    ax.set_xlabel(label(text))
