"""Every figure in the reports, as a Matplotlib function.

Each takes a result and, optionally, the axes to draw on. A figure of one panel takes `ax` and
returns it. A figure of several takes `axes`, at least as many as it has panels, and returns an
array of those it used. Without axes, a new pyplot figure is made.
"""

from collections.abc import Iterable

import numpy as np
from matplotlib.axes import Axes

from discrepant.calibration.bayesian.result import CalibrateResult
from discrepant.calibration.emulation.api import Emulator
from discrepant.calibration.matching.result import ConstrainResult
from discrepant.ensemble.result import CheckResult
from discrepant.report.plots import chains, decisions, effects, fields, members, posterior, region
from discrepant.report.plots.inclusion import (
    comparison_panels,
    group_grid_panel,
    group_panel,
    inclusion_panels,
)
from discrepant.report.plots.panel import SomeAxes, draw_all, draw_one
from discrepant.report.plots.rivals import ranking_panels, repair_panels
from discrepant.report.plots.slices import slices
from discrepant.screening.results.compare import Comparison
from discrepant.screening.results.grouped import GroupedScreenResult
from discrepant.screening.results.ranking import Ranking
from discrepant.screening.results.result import ScreenResult

Names = Iterable[str] | None
"""One name or several. None means all."""


def maps(
    result: CheckResult,
    quantities: Iterable[str] = "miss",
    *,
    variables: Names = None,
    axes: SomeAxes = None,
) -> np.ndarray:
    """Maps with coastlines: a panel for each variable, season or level, and quantity.

    The quantities are "mean", "observed", "spread", "error", "miss", "z", "significance",
    "p_value", "p_published", and the distances "emd", "kl" and "bhattacharyya".
    """
    return draw_all(fields.field_panels(slices(result, "map", variables), quantities), axes)


def sections(
    result: CheckResult,
    quantities: Iterable[str] = "miss",
    *,
    variables: Names = None,
    axes: SomeAxes = None,
) -> np.ndarray:
    """As `maps`, for cells on latitude and height or any other two dimensions."""
    return draw_all(fields.field_panels(slices(result, "section", variables), quantities), axes)


def profiles(result: CheckResult, *, variables: Names = None, axes: SomeAxes = None) -> np.ndarray:
    """The observations over the members, along zonal bands or a table's outputs."""
    return draw_all(members.profile_panels(slices(result, "profile", variables)), axes)


def histograms(result: CheckResult, *, cells: Names = None, axes: SomeAxes = None) -> np.ndarray:
    """The members and the observation in cells of `result.samples`: by default the 12 worst."""
    panels = members.histogram_panels(result, cells)
    return draw_all(panels[:12] if cells is None else panels, axes)


def null_distributions(
    result: CheckResult, *, variables: Names = None, axes: SomeAxes = None
) -> np.ndarray:
    """Algorithm 3's statistic under a right model, and its observed value."""
    return draw_all(members.null_panels(result, variables), axes)


def conflict(result: CheckResult, *, ax: Axes | None = None) -> Axes:
    """The members and the observation on the two outputs that conflict."""
    return draw_all(members.conflict_panels(result), ax)[0]


def keep_or_drop(result: CheckResult, *, ax: Axes | None = None) -> Axes:
    """The decision on each output, by season."""
    return draw_one(decisions.decision_panel(result), ax)


def inclusion(result: ScreenResult, *, axes: SomeAxes = None) -> np.ndarray:
    """Two panels: each input's inclusion probability, and the size of its effect."""
    return draw_all(inclusion_panels(result), axes)


def effect_curves(
    result: ScreenResult, *, inputs: Names = None, axes: SomeAxes = None
) -> np.ndarray:
    """The discrepancy along each input, with its 95% band, over the partial residuals."""
    return draw_all(effects.curve_panels(result, inputs), axes)


def interactions(result: ScreenResult, *, pairs: Names = None, axes: SomeAxes = None) -> np.ndarray:
    """The discrepancy over pairs of inputs, named as in `result.interactions`."""
    return draw_all(effects.surface_panels(result, pairs), axes)


def fit(result: ScreenResult, *, axes: SomeAxes = None) -> np.ndarray:
    """Two panels: leave-one-out predictions and their errors, with and without the correction."""
    return draw_all(effects.fit_panels(result), axes)


def posteriors(
    result: ScreenResult, *, parameters: Names = None, axes: SomeAxes = None
) -> np.ndarray:
    """The posterior of each calibrated parameter."""
    return draw_all(chains.posterior_panels(result, parameters), axes)


def traces(result: ScreenResult, *, axes: SomeAxes = None) -> np.ndarray:
    """The chains: log posterior, noise, each parameter and each input's rho."""
    return draw_all(chains.trace_panels(result), axes)


def reference_distribution(result: ScreenResult, *, ax: Axes | None = None) -> Axes:
    """For `rdvs`, each input's median rho against those of the fictitious inputs."""
    return draw_all(chains.reference_panels(result), ax)[0]


def box_plots(result: GroupedScreenResult, *, ax: Axes | None = None) -> Axes:
    """Each input's inclusion probability over the groups."""
    return draw_one(group_panel(result), ax)


def group_inclusion(result: GroupedScreenResult, *, ax: Axes | None = None) -> Axes:
    """Each input's inclusion probability in each group, as a grid of colours."""
    return draw_one(group_grid_panel(result), ax)


def group_curves(
    result: GroupedScreenResult, *, inputs: Names = None, axes: SomeAxes = None
) -> np.ndarray:
    """The discrepancy along each input, with a line for each group."""
    return draw_all(effects.group_curve_panels(result, inputs), axes)


def before_and_after(result: Comparison, *, axes: SomeAxes = None) -> np.ndarray:
    """Two panels: effect and inclusion, before and after a change to the model."""
    return draw_all(comparison_panels(result), axes)


def repair(result: ScreenResult, *, axes: SomeAxes = None) -> np.ndarray:
    """The errors before and after the first repair, along each input concerned."""
    return draw_all(repair_panels(result), axes)


def ranking(result: Ranking, *, axes: SomeAxes = None) -> np.ndarray:
    """Two panels: each rival model's score against the first, and its error."""
    return draw_all(ranking_panels(result), axes)


def ranges(result: ConstrainResult, *, ax: Axes | None = None) -> Axes:
    """The plausible part of each parameter's range."""
    return draw_one(region.range_panel(result), ax)


def pair_plot(result: ConstrainResult, *, parameters: Names = None, ax: Axes | None = None) -> Axes:
    """The plausible region, two parameters at a time: by default the five most constrained.

    The small axes are the returned one's `child_axes`.
    """
    return draw_one(region.pair_panel(result, parameters), ax)


def influence(result: ConstrainResult, *, ax: Axes | None = None) -> Axes:
    """Which outputs constrain which parameters."""
    return draw_one(region.influence_panel(result), ax)


def emulator_validation(
    result: ConstrainResult | Emulator, *, outputs: Names = None, axes: SomeAxes = None
) -> np.ndarray:
    """The emulator's leave-one-out predictions against the runs."""
    return draw_all(region.validation_panels(result, outputs), axes)


def calibrated_ranges(result: CalibrateResult, *, ax: Axes | None = None) -> Axes:
    """Each parameter's posterior within its range, with the best setting and the default."""
    return draw_one(posterior.parameter_panel(result), ax)


def posterior_pairs(
    result: CalibrateResult, *, parameters: Names = None, ax: Axes | None = None
) -> Axes:
    """As `pair_plot`, for the posterior."""
    return draw_one(posterior.posterior_pair_panel(result, parameters), ax)


def output_errors(result: CalibrateResult, *, ax: Axes | None = None) -> Axes:
    """Each output's error at the default and at the best setting."""
    return draw_one(posterior.error_panel(result), ax)


def predictions(
    result: CalibrateResult, *, outputs: Names = None, axes: SomeAxes = None
) -> np.ndarray:
    """Each predicted output's interval, before the observations and after them."""
    return draw_all(posterior.prediction_panels(result, outputs), axes)


def flaws(result: CalibrateResult, *, ax: Axes | None = None) -> Axes:
    """The probability that each part of the observations has a discrepancy."""
    return draw_one(posterior.flaw_panel(result), ax)


def discrepancy_maps(
    result: CalibrateResult, *, variables: Names = None, axes: SomeAxes = None
) -> np.ndarray:
    """Reality minus the model, as maps and sections."""
    return draw_all(posterior.discrepancy_panels(result, variables), axes)


def sensitivity(result: CalibrateResult, *, ax: Axes | None = None) -> Axes:
    """Total Sobol indices, outputs by parameters."""
    return draw_one(posterior.sensitivity_panel(result), ax)
