"""The sampler's draws: parameter posteriors, traces, and the reference of `rdvs`."""

from collections.abc import Iterable
from functools import partial

import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from discrepant.report.outlines.screen import ranked_inputs
from discrepant.report.plots.panel import Panel, chosen
from discrepant.report.plots.style import (
    DOUBT,
    FOUND,
    GREY,
    INK,
    MODEL,
    PALE_MODEL,
    bare_left,
    histogram,
    label,
    name_rows,
    rows_height,
)
from discrepant.screening.results.result import ScreenResult

_TRACE_POINTS = 400
_CHAIN_COLOURS = MODEL, DOUBT, "#009e73", "#cc79a7"


def posterior_panels(result: ScreenResult, parameters: Iterable[str] | None = None) -> list[Panel]:
    names = chosen(parameters, list(result.parameters.index), "parameter")
    return [Panel(name, partial(_posterior, result, name), height=2.2) for name in names]


def trace_panels(result: ScreenResult) -> list[Panel]:
    """The log posterior and the noise, then each parameter, then each input's rho."""
    posterior = _draws(result)
    traces = [("log posterior", _draws(result, "sample_stats")["lp"])]
    traces += [("noise scale", posterior["noise_scale"])]
    traces += [(n, posterior["parameter"].sel(parameter_name=n)) for n in result.parameters.index]
    traces += [(f"rho of {n}", posterior["rho"].sel(input=n)) for n in ranked_inputs(result).index]
    return [Panel(name, partial(_trace, name, each.values), height=1.9) for name, each in traces]


def reference_panels(result: ScreenResult) -> list[Panel]:
    if result.reference is None:
        return []
    height = rows_height(len(result.inputs) + 1)
    return [Panel("median rho", partial(_reference, result), "half", height)]


def _draws(result: ScreenResult, group: str = "posterior") -> xr.Dataset:
    return result.posterior.children[group].dataset


def _posterior(result: ScreenResult, name: str, ax: Axes) -> None:
    draws = _draws(result)["parameter"].sel(parameter_name=name).values.ravel()
    estimate = result.parameters.loc[name]
    histogram(ax, draws, PALE_MODEL)
    ax.plot(estimate[["lower", "upper"]], [0, 0], color=MODEL, linewidth=4, clip_on=False, zorder=4)
    ax.axvline(result.parameters["best_fit"][name], color=INK, linewidth=1, linestyle=(0, (3, 3)))
    ax.set_title(label(name, 34))
    ax.set_xlabel("" if estimate["identified"] else "not identified")
    ax.locator_params(axis="x", nbins=4)
    bare_left(ax)


def _trace(name: str, draws: np.ndarray, ax: Axes) -> None:
    shown = np.arange(0, draws.shape[1], max(draws.shape[1] // _TRACE_POINTS, 1))
    for chain, values in enumerate(draws):
        colour = _CHAIN_COLOURS[chain % len(_CHAIN_COLOURS)]
        ax.plot(shown, values[shown], color=colour, linewidth=0.6, alpha=0.8)
    ax.set(title=label(name, 34), xlabel="draw", xmargin=0)
    ax.locator_params(nbins=4)


def _reference(result: ScreenResult, ax: Axes) -> None:
    inputs = result.inputs.sort_values("median_rho")
    reference = np.asarray(result.reference)
    ax.plot(reference, np.zeros(len(reference)), "|", color=MODEL, markersize=10, alpha=0.5)
    colours = [FOUND if name in result.flagged else GREY for name in inputs.index]
    ax.scatter(inputs["median_rho"], np.arange(len(inputs)) + 1, color=colours, clip_on=False)
    name_rows(ax, ["fictitious inputs", *inputs.index])
    ax.grid(axis="y")
    ax.set(xlabel="posterior median of rho (1 is inert)")
