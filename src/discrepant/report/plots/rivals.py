"""One model against another: a ranking, and what a repair does to the errors."""

from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from discrepant.core.text import number
from discrepant.report.plots.panel import Panel
from discrepant.report.plots.style import (
    FOUND,
    GREY,
    MODEL,
    dots,
    label,
    legend_above,
    name_columns,
    name_rows,
    rows_height,
    tick_dates,
)
from discrepant.screening.results.ranking import Ranking
from discrepant.screening.results.result import ScreenResult

_MOST_MODELS = 40


def ranking_panels(result: Ranking) -> list[Panel]:
    table = result.ranking.head(_MOST_MODELS)
    height = rows_height(len(table))
    return [
        Panel("score", partial(_scores, table), "half", height),
        Panel("error", partial(_errors, table, result.observed), "half", height),
    ]


def repair_panels(result: ScreenResult) -> list[Panel]:
    """The errors before and after the first repair, along each input that it uses or leaves."""
    names = [*(*repair.inputs, *result.flagged) for repair in result.repairs[:1]]
    return [
        Panel(name, partial(_mended, result, name), "half", 2.9)
        for name in list(dict.fromkeys(names))[:4]
    ]


def _scores(table: pd.DataFrame, ax: Axes) -> None:
    behind, colours = -table["difference"], _colours(table)
    rows, reach = np.arange(len(table)), 2 * table["standard_error"]
    ax.axvline(0, color=GREY, linewidth=0.8)
    ax.hlines(rows, behind - reach, behind + reach, colours, linewidth=2)
    ax.scatter(behind, rows, 30, colours, zorder=3)
    name_rows(ax, list(table.index))
    ax.set(xlabel="log score behind the first", title="Which predicts best?")


def _errors(table: pd.DataFrame, observed: str, ax: Axes) -> None:
    bars = ax.barh(range(len(table)), table["error"], 0.62, color=_colours(table))
    ax.bar_label(bars, list(map(number, table["error"])), padding=4, size=9)
    name_rows(ax, list(table.index))
    ax.set_xlim(0, 1.18 * table["error"].max() or 1)
    ax.set(xlabel=label(f"error in {observed}"), title="By how much?")


def _colours(table: pd.DataFrame) -> list[str]:
    return [MODEL if level else GREY for level in table["level"]]


def _mended(result: ScreenResult, name: str, ax: Axes) -> None:
    places = result.values[name].to_numpy()
    if places.dtype.kind == "O":
        labels, codes = np.unique(places.astype(str), return_inverse=True)
        name_columns(ax, list(labels))
        places = codes + np.linspace(-0.2, 0.2, len(codes))
    ax.axhline(0, color=GREY, linewidth=0.6)
    dots(ax, places, result.rows["observed"] - result.rows["model"], FOUND, label="as it is")
    dots(ax, places, result.repairs[0].residuals, MODEL, label="mended")
    tick_dates(ax.xaxis, places)
    legend_above(ax)
    ax.set(xlabel=label(name), ylabel="observed - model")
