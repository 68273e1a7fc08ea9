"""The observations among the members: profiles, histograms, a conflict and a null distribution."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from discrepant.core.text import p_value
from discrepant.ensemble.result import CheckResult
from discrepant.report.outlines.check import ranked_cells
from discrepant.report.plots.fields import axis_label
from discrepant.report.plots.geography import tick_latitudes
from discrepant.report.plots.panel import Panel, chosen
from discrepant.report.plots.slices import Slice
from discrepant.report.plots.style import (
    FOUND,
    INK,
    MODEL,
    PALE_MODEL,
    SOFT,
    bare_left,
    dots,
    histogram,
    label,
    legend_above,
    name_rows,
    rows_height,
    tick_dates,
    with_units,
)

_MOST_LINES = 300
_MOST_BARS = 400
_MOST_ROWS = 20


def profile_panels(found: Iterable[Slice]) -> list[Panel]:
    """Along a numeric axis, lines over the members. For named outputs, a row each."""
    panels = []
    for part in found:
        along = _along(part)
        if along.dtype.kind in "iufM":
            panels.append(Panel(part.name, partial(_profile, part), "half", 3.0))
        else:
            height = rows_height(min(along.size, _MOST_ROWS), 0.36) + 0.2
            panels.append(Panel(part.name, partial(_rows, part), "half", height))
    return panels


def histogram_panels(result: CheckResult, cells: Iterable[str] | None = None) -> list[Panel]:
    names = chosen(cells, ranked_cells(result), "sampled cell")
    return [Panel(name, partial(_histogram, result, name), height=2.1) for name in names]


def conflict_panels(result: CheckResult) -> list[Panel]:
    pair = result.conflict_pair
    if len(pair) < 2 or not set(pair) <= set(result.output_members):
        return []
    return [Panel(" against ".join(pair), partial(_conflict, result), "half", 3.8)]


def null_panels(result: CheckResult, variables: Iterable[str] | None = None) -> list[Panel]:
    names = chosen(variables, list(map(str, result.diagnostic["variable"].values)), "variable")
    return [Panel(name, partial(_null, result, name), height=2.3) for name in names]


def _along(part: Slice) -> xr.DataArray:
    lat = part.whole.coords.get("lat")
    is_bands = lat is not None and lat.dims == part.face and bool(lat.notnull().all())
    return part.whole["lat" if is_bands else part.face[0]]


def _profile(part: Slice, ax: Axes) -> None:
    along = _along(part)
    order = np.argsort(along.to_numpy())
    cells, x = part.cells.isel({part.face[0]: order}), along.to_numpy()[order]
    crowded = len(x) > _MOST_BARS
    band: dict[str, Any] = {"color": PALE_MODEL, "alpha": 0.6, "lw": 0, "rasterized": crowded}
    ax.fill_between(x, cells["lowest"], cells["highest"], label="members", **band)
    if "members" in cells:
        members = _some_members(cells)
        lines = np.stack(np.broadcast_arrays(ax.convert_xunits(x), members), axis=-1)
        alpha = min(2 / np.sqrt(len(members)), 0.5)
        ax.add_collection(
            LineCollection(list(lines), colors=MODEL, linewidths=0.4, alpha=alpha, rasterized=True)
        )
    observed, reach = cells["observed"].to_numpy(), 2 * cells["error"].to_numpy()
    marks: dict[str, Any] = {"markersize": 5 if len(x) <= 40 else 2, "rasterized": crowded}
    for shown, colour, mark, name in _by_verdict(cells):
        bars = None if crowded else reach[shown]
        ax.errorbar(x[shown], observed[shown], bars, fmt=mark, color=colour, label=name, **marks)
    if along.name == "lat":
        tick_latitudes(ax.xaxis)
    else:
        ax.set_xlabel(axis_label(along))
        tick_dates(ax.xaxis, x)
    ax.set(title=label(part.name, 20), ylabel=label(with_units(part.variable, part.units), 34))
    legend_above(ax)


def _rows(part: Slice, ax: Axes) -> None:
    """Outputs may have different units, so each is scaled by its own spread and error."""
    cells = part.cells
    size, missed = abs(cells["z"].fillna(0)), cells["verdict"] == "inconsistent"
    order = np.lexsort([-size.to_numpy(), ~missed.to_numpy()])[:_MOST_ROWS]
    cells = cells.isel({part.face[0]: order})
    scale = np.hypot(cells["spread"].to_numpy(), cells["error"].fillna(0).to_numpy())
    scale = np.where(scale > 0, scale, np.where(cells["miss"] == 0, 1, abs(cells["miss"])))
    mean, rows = cells["mean"].to_numpy(), np.arange(len(order))
    low, high = ((cells[end].to_numpy() - mean) / scale for end in ("lowest", "highest"))
    ax.barh(rows, high - low, 0.6, left=low, color=PALE_MODEL, alpha=0.6, label="members", zorder=0)
    if "members" in cells:
        members = (_some_members(cells) - mean) / scale
        beside = np.linspace(-0.24, 0.24, len(members))[:, np.newaxis]
        dots(ax, members.ravel(), (rows + beside).ravel(), MODEL, size=0.9)
    observed, reach = -cells["miss"].to_numpy() / scale, 2 * cells["error"].to_numpy() / scale
    for shown, colour, mark, name in _by_verdict(cells):
        ax.errorbar(
            observed[shown], rows[shown], xerr=reach[shown], fmt=mark, color=colour, label=name
        )
    ax.use_sticky_edges = False
    name_rows(ax, list(cells[part.face[0]].to_index().astype(str)))
    cut = f"\n(the {len(order)} furthest of {size.size:,})" * (len(order) < size.size)
    ax.set_xlabel(f"standard deviations from the ensemble mean{cut}")
    ax.set_title("" if part.face == ("output",) else label(part.name, 14))
    legend_above(ax)


def _some_members(cells: xr.Dataset) -> np.ndarray:
    members = cells["members"].to_numpy()
    return members[:: -(-len(members) // _MOST_LINES)]


def _by_verdict(cells: xr.Dataset) -> list[tuple[np.ndarray, str, str, str]]:
    """The cells within reach and out of it, each with a colour, a marker and a name."""
    missed = cells["verdict"].to_numpy() == "inconsistent"
    kinds = [(~missed, INK, "o", "observed"), (missed, FOUND, "D", "out of reach")]
    return [kind for kind in kinds if kind[0].any()]


def _histogram(result: CheckResult, name: str, ax: Axes) -> None:
    cell = result.samples.isel(cell=list(map(str, result.samples["cell"].values)).index(name))
    weights = cell["weight"].to_numpy()
    colour = FOUND if cell["p_adjusted"] <= result.level else INK
    histogram(ax, cell["members"].to_numpy(), PALE_MODEL, weights=weights)
    if result.error is not None:
        with_error = cell["members_with_error"].to_numpy()
        histogram(ax, with_error, MODEL, weights=weights, fill=False)
        if np.isfinite(scatter := cell["observed_with_error"].to_numpy()).any():
            ax.axvspan(*np.nanpercentile(scatter, [2.5, 97.5]), color=colour, alpha=0.1, lw=0)
    ax.use_sticky_edges = False
    ax.axvline(float(cell["observed"]), color=colour, linewidth=2)
    ax.set(title=label(name, 36), xlabel=label(cell["units"].item() or ""), ylim=(0, None))
    ax.locator_params(axis="x", nbins=5)
    bare_left(ax)


def _conflict(result: CheckResult, ax: Axes) -> None:
    first, second = (row for _, row in result.outputs.loc[list(result.conflict_pair)].iterrows())
    members = result.output_members
    dots(ax, members[first.name], members[second.name], MODEL, size=1.3, label="members")
    reach = {"xerr": 2 * first["error"], "yerr": 2 * second["error"]}
    ax.errorbar(
        first["observed"], second["observed"], fmt="D", color=FOUND, label="observed", **reach
    )
    ax.set_xlabel(label(with_units(str(first.name), first["units"]), 60))
    ax.set_ylabel(label(with_units(str(second.name), second["units"])))
    legend_above(ax)


def _null(result: CheckResult, name: str, ax: Axes) -> None:
    names = list(map(str, result.diagnostic["variable"].values))
    diagnostic = result.diagnostic.isel(variable=names.index(name))
    p = float(diagnostic["p_value"])
    histogram(ax, diagnostic["null"].to_numpy(), PALE_MODEL)
    ax.use_sticky_edges = False
    ax.axvline(float(diagnostic["observed"]), color=INK, linewidth=2)
    chance = f"p = {p_value(p)}" if p else f"p < {p_value(1 / diagnostic.sizes['draw'])}"
    ax.set_title(chance, loc="right", color=SOFT, weight="normal")
    ax.set(title=label(name, 24), xlabel=label(diagnostic.attrs["statistic"]), ylim=(0, None))
    ax.locator_params(axis="x", nbins=5)
    bare_left(ax)
