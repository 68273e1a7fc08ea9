"""The keep and drop table as a figure."""

from functools import partial

import pandas as pd
from matplotlib.axes import Axes

from discrepant.ensemble.result import CheckResult
from discrepant.report.plots.panel import Panel
from discrepant.report.plots.style import (
    FAINT,
    FOUND,
    INK,
    PALE_MODEL,
    label,
    name_rows,
    rows_height,
)

_MOST_ROWS = 30
_COLOURS = {"keep": (PALE_MODEL, INK), "drop": (FOUND, "white"), "uninformative": (FAINT, INK)}


def decision_panel(result: CheckResult) -> Panel:
    whole = decision_grid(result)
    drops = (whole == "drop").sum(axis=1)
    grid = whole[whole.index.isin(drops.nlargest(_MOST_ROWS).index)]
    cut = f"the {len(grid)} rows with most drops, of {len(whole):,}" * (len(grid) < len(whole))
    height = rows_height(len(grid)) - 0.6
    return Panel("keep or drop", partial(_decisions, grid, cut), "half", height)


def decision_grid(result: CheckResult) -> pd.DataFrame:
    """Decisions with a column a season."""
    outputs = result.outputs[["variable", "region", "season", "decision"]].fillna("")
    places = outputs["variable"].str.cat(outputs["region"], sep=", ").str.strip(", ")
    rows = places.where(outputs["season"] != "", outputs.index.to_series())
    grid = outputs.groupby([rows, "season"], sort=False)["decision"].first().unstack()
    return grid.loc[rows.unique(), outputs["season"].unique()]


def _decisions(grid: pd.DataFrame, footnote: str, ax: Axes) -> None:
    for column, (_, decisions) in enumerate(grid.items()):
        for row, decision in enumerate(decisions):
            if decision in _COLOURS:
                fill, ink = _COLOURS[decision]
                ax.fill_between([column - 0.49, column + 0.49], row - 0.45, row + 0.45, fc=fill)
                word = decision if grid.shape[1] <= 4 else decision[0]
                ax.text(column, row, word, color=ink, ha="center", va="center", size=8.5)
    name_rows(ax, list(grid.index))
    ax.set_xticks(range(grid.shape[1]), [label(season, 12) for season in grid.columns], color=INK)
    ax.set(xlim=(-0.5, grid.shape[1] - 0.5), xlabel=footnote)
    ax.tick_params(axis="x", length=0, labeltop=True, labelbottom=False)
    ax.spines["bottom"].set_visible(False)
