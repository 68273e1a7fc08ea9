"""What `calibrate` found: the parameters, the errors, the predictions and the flaws."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from discrepant.calibration.bayesian.result import FLAWED, CalibrateResult
from discrepant.report.outlines.calibrate import ranked_outputs, ranked_parameters
from discrepant.report.plots.fields import field_panels
from discrepant.report.plots.panel import Panel, chosen
from discrepant.report.plots.region import (
    BEST,
    MOST_ROWS,
    PLAUSIBLE,
    RangeAxis,
    cloud_panel,
    shares_panel,
)
from discrepant.report.plots.slices import slices
from discrepant.report.plots.style import (
    FAINT,
    FOUND,
    GREY,
    INK,
    MODEL,
    label,
    legend_above,
    name_rows,
    rows_height,
)

_DEFAULT: dict[str, Any] = {"marker": "o", "mfc": "white", "color": INK, "ls": "", "clip_on": False}


@dataclass(frozen=True, eq=False)
class _CloseUp:
    """The draws, with each range cut down to what they reach."""

    parameters: pd.DataFrame
    samples: pd.DataFrame
    design: pd.DataFrame


def parameter_panel(result: CalibrateResult) -> Panel:
    parameters = ranked_parameters(result).head(MOST_ROWS)
    height = rows_height(len(parameters), 0.34) + 0.1
    return Panel("posterior", partial(_parameters, result, parameters), "half", height)


def posterior_pair_panel(result: CalibrateResult, parameters: Iterable[str] | None = None) -> Panel:
    table, samples = result.parameters.assign(kept=0.7), result.samples
    ranged = table.index[table["scale"].isin(["linear", "log"])]
    table.loc[ranged, "low"], table.loc[ranged, "high"] = (
        samples[ranged].min(),
        samples[ranged].max(),
    )
    ranked = list(ranked_parameters(result).index)
    return cloud_panel(_CloseUp(table, samples, result.design), ranked, parameters)


def error_panel(result: CalibrateResult) -> Panel:
    outputs = ranked_outputs(result).query("error_members > 0").head(MOST_ROWS)
    return Panel("errors", partial(_errors, outputs), "half", rows_height(len(outputs)) + 0.1)


def prediction_panels(result: CalibrateResult, names: Iterable[str] | None = None) -> list[Panel]:
    names = chosen(names, list(result.predictions.index), "prediction")
    return [
        Panel(name, partial(_prediction, result.predictions, name), height=1.7) for name in names
    ]


def flaw_panel(result: CalibrateResult) -> Panel:
    chances = result.parts["probability_flawed"]
    chances = chances.iloc[np.sort(np.argsort(-chances.to_numpy(), kind="stable")[:MOST_ROWS])]
    return Panel("flaws", partial(_flaws, chances), "half", rows_height(len(chances), 0.22))


def discrepancy_panels(
    result: CalibrateResult, variables: Iterable[str] | None = None
) -> list[Panel]:
    """Maps and sections, the most probably flawed first."""
    found = [
        replace(part, whole=result.fields[part.variable])
        for form in ("map", "section")
        for part in slices(result.check, form, variables)
    ]
    found.sort(key=lambda part: -float(part.cells["probability_flawed"].fillna(0).max()))
    return field_panels(found, "discrepancy")


def sensitivity_panel(result: CalibrateResult) -> Panel:
    return shares_panel(result.sensitivity[ranked_parameters(result).index], "total Sobol index")


def _parameters(result: CalibrateResult, parameters: pd.DataFrame, ax: Axes) -> None:
    samples = result.samples
    for place, (name, row) in enumerate(parameters.iterrows()):
        axis, base = RangeAxis(result, str(name)), place + 0.3
        edges = (
            axis.edges if axis.is_discrete else np.linspace(0, 1, round(20 / max(row["kept"], 0.1)))
        )
        counts, _ = np.histogram(axis.place(samples[str(name)]), edges)
        ax.axhline(base, color=FAINT, zorder=0)
        ax.stairs(
            base - 0.7 * counts / counts.max(), edges, baseline=base, fill=True, color=PLAUSIBLE
        )
        if pd.notna(row["default"]):
            ax.plot(np.clip(axis.place([row["default"]]), 0, 1), base, **_DEFAULT)
        ax.plot(axis.place([row["best"]]), base, markersize=5, **BEST)
    name_rows(ax, list(parameters.index))
    ax.set_xticks([0, 1], ["low end", "high end"])
    ax.set(xlim=(0, 1), xlabel="the range explored")
    key = [Patch(color=PLAUSIBLE, label="posterior"), Line2D([], [], label="best", **BEST)]
    if parameters["default"].notna().any():
        key.append(Line2D([], [], label="default", **_DEFAULT))
    legend_above(ax, handles=key)


def _errors(outputs: pd.DataFrame, ax: Axes) -> None:
    errors = outputs.filter(like="error_").div(outputs["error_members"], axis=0)
    rows = np.arange(len(errors))
    ax.axvline(1, color=GREY, linewidth=0.8, zorder=0)
    for name, marker, shift in (("default", _DEFAULT, -0.14), ("best", BEST, 0.14)):
        value, reach = errors[f"error_{name}"], 2 * errors[f"error_{name}_sd"]
        if value.notna().any():
            ends = np.maximum(value - reach, 0), value + reach
            ax.hlines(rows + shift, *ends, color=marker["color"], linewidth=1)
            ax.plot(value, rows + shift, label=name, markersize=5, **marker)
    name_rows(ax, list(errors.index))
    ax.set_xlim(left=0)
    ax.set_xlabel("error, over a typical member's")
    legend_above(ax)


def _prediction(table: pd.DataFrame, name: str, ax: Axes) -> None:
    for place, (prefix, colour) in enumerate({"prior_": GREY, "": MODEL}.items()):
        lower, mean, upper = (table[prefix + each][name] for each in ("lower", "mean", "upper"))
        ax.plot([lower, upper], [place] * 2, color=colour, linewidth=7, solid_capstyle="butt")
        ax.plot(mean, place, "|", color=INK, markersize=13, mew=1.5)
    name_rows(ax, ["before", "after"])
    ax.set_title(label(name, 34))
    ax.locator_params("x", nbins=5)


def _flaws(chances: pd.Series, ax: Axes) -> None:
    colours = [FOUND if chance >= FLAWED else GREY for chance in chances]
    ax.barh(np.arange(len(chances)), chances, 0.7, color=colours)
    name_rows(ax, list(chances.index), 30)
    ax.set(xlim=(0, 1), xlabel="probability of a discrepancy")
